"""`millwatch init`, on one simulated mill's exports in the shapes that plants save them in."""
import csv
import json
import shlex
from datetime import datetime

import openpyxl
import pytest

from programs import millwatch, refusal, run

CODES = {"P2-12": "102", "P2-18": "104", "P2-22": "106", "P2-28": "108"}
LIMITS = {"P2-12": 0.4, "P2-18": 0.35, "P2-22": 0.3, "P2-28": 0.25}


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    """The history's rows and the lab's boards, each as a dict."""
    folder = tmp_path_factory.mktemp("mill")
    millwatch("simulate", "--out", folder, "--start", "2026-01-05T00:00Z", "--for", "16d", "--every", "5min",
              "--belts", 1)
    return [list(csv.DictReader((folder / name).open())) for name in ("history.csv", "boards.csv")]


def moment(text):
    return datetime.fromisoformat(text.rstrip("Z"))


def specimens(board, name):
    return [float(value) for key, value in board.items() if key.startswith(name) and key[-1].isdigit() and value]


def save(path, rows, delimiter=","):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


class Guess:
    """Runs init, and then each command that it suggests."""

    def __init__(self, folder, *words, replay=False):
        report = json.loads(millwatch("init", *words, "--json", cwd=folder))
        self.said = "\n".join(f"{guess['about']}: {guess['guess']}" for guess in report["guesses"])
        self.text = (folder / "millwatch.yaml").read_text()
        self.inputs = [word.strip() for word in self.text.split("how late\n")[1].split("]")[0].strip(" [").split(",")]
        check, replaying, importing = (shlex.split(command)[1:] for command in report["next"])
        monitors = json.loads(millwatch(*check, "--json", cwd=folder))["monitors"]
        self.properties = [name.removeprefix("line1.") for name in monitors]
        if replay:
            millwatch(*replaying, "--out", "estimates.csv", cwd=folder)
            self.estimates = [row for row in csv.DictReader((folder / "estimates.csv").open()) if row["estimate"]]
        millwatch(*importing, cwd=folder)
        self.stored = list(csv.DictReader(millwatch(*check[:2], "export", "lab", cwd=folder).splitlines()))

    def results(self, name):
        return [float(row["value"]) for row in self.stored if row["monitor"] == f"line1.{name}"]

    def has_the_codes(self):
        return all(f"{name}: {{codes: {code}}}" in self.text for name, code in CODES.items())


def means(boards, name):
    return pytest.approx([sum(found) / len(found) for board in boards if (found := specimens(board, name))])


def test_the_simulators_own_files(mill, tmp_path):
    history, boards = mill
    save(tmp_path / "history.csv", history)
    save(tmp_path / "boards.csv", boards)
    guess = Guess(tmp_path, "history.csv", "--lab", "boards.csv", replay=True)
    assert guess.properties == ["internal_bond", "bending_strength", "swelling", "density", "formaldehyde"]
    assert all(guess.results(name) == means(boards, name) for name in guess.properties)
    assert 'running: "run > 0.5"' in guess.text and guess.has_the_codes() and "GUESS" not in guess.said
    assert "order: {tag: order}" in guess.text and "stack: {tag: stack}" in guess.text
    assert "moisture" in guess.inputs and not {"run", "recipe", "order", "stack"} & set(guess.inputs)
    bonds = [float(row["estimate"]) for row in guess.estimates if row["monitor"] == "line1.internal_bond"]
    assert len(bonds) > 1500 and 0.2 < min(bonds) < 0.4 and 0.5 < max(bonds) < 0.8


def test_semicolons_decimal_commas_and_names_that_say_nothing(mill, tmp_path):
    history, boards = mill
    names = {"core_glue": "Leim Mittelschicht [L/min]", "moisture": "Feuchte (%)", "line_speed": "Größe 7",
             "recipe": "DB10.DBW4", "order": "DB10.DBW6"}

    def local(text):
        return dict(zip(("Datum", "Uhrzeit"), moment(text).strftime("%d.%m.%Y %H:%M").split()))

    save(tmp_path / "h.csv", [local(row["time"]) | {names.get(key, key): value.replace(".", ",") for key, value in
                                                    row.items() if key not in ("time", "run")} for row in history], ";")
    save(tmp_path / "l.csv", [
        local(board["time"]) | {"Schicht": 1 + place % 3, "Sorte": board["product"], "Dicke": board["product"][3:]}
        | {f"QZ {k} [N/mm²]": board[f"internal_bond_{k}"].replace(".", ",") for k in range(1, 9)}
        | {"Mittel": f"{sum(specimens(board, 'internal_bond')) / 8:.3f}".replace(".", ","), "Bemerkung": "i.O."}
        for place, board in enumerate(boards)], ";")
    guess = Guess(tmp_path, "h.csv", "--lab", "l.csv", "--timezone", "Europe/Berlin")
    assert guess.properties == ["QZ"] and guess.results("QZ") == means(boards, "internal_bond")
    assert guess.stored[0]["time"] == "2026-01-04T23:30:00Z" and "after 4 h, which is a GUESS" in guess.said
    assert "product: {tag: DB10.DBW4}" in guess.text and guess.has_the_codes()
    assert 'history: "Leim Mittelschicht [L/min]", units: L/min' in guess.text and "Feuchte" in guess.inputs
    assert "running: " in guess.said and "8 other tags fall to zero" in guess.said


def test_a_workbook_with_merged_titles_and_limits(mill, tmp_path):
    history, boards = mill
    book = openpyxl.Workbook()
    book.active.title = "Trend"
    book.active.append(["Time", "Glue", "Feed", "Speed", "Grade"])
    grades = {code: name for name, code in CODES.items()}
    for row in history:
        book.active.append([moment(row["time"]), *(float(row[key]) for key in ("core_glue", "core_feed", "line_speed")),
                            grades[row["recipe"]]])
    lab = book.create_sheet("Lab")
    lab.append(["Sample No", "Cut", "Product", "IB", None, None, "IB min", "TS2", "TS24"])
    lab.append([None, None, None, 1, 2, 3])
    for cells in ("D1:F1", "A1:A2", "B1:B2", "C1:C2", "G1:G2", "H1:H2", "I1:I2"):
        lab.merge_cells(cells)
    for place, board in enumerate(boards):
        swelling = specimens(board, "swelling") or [None, None]
        lab.append([place + 1, moment(board["time"]), board["product"], *specimens(board, "internal_bond")[:3],
                    LIMITS[board["product"]], *swelling[:2]])
    book.save(tmp_path / "mill's data.xlsx")
    guess = Guess(tmp_path, "mill's data.xlsx#Trend", "--lab", "mill's data.xlsx#Lab", "--reported-after", "3h")
    assert guess.properties == ["IB", "TS2", "TS24"] and len(guess.results("IB")) == len(boards)
    assert 'running: "Speed > ' in guess.text and "product: {tag: Grade}" in guess.text
    assert all(f"{name}: {{IB: {{low: {low}}}}}" in guess.text for name, low in LIMITS.items())
    assert guess.stored[0]["sample_id"] == "1" and "GUESS" not in guess.said


def test_long_forms_of_both(mill, tmp_path):
    history, boards = mill
    tags = {"core_glue": "Line1/Glue", "core_feed": "Line1/Feed", "moisture": "Line1/Moisture", "recipe": "Line1/Nr"}
    save(tmp_path / "h.csv", [row for sample in history for row in (
        *({"TagName": tag, "DateTime": sample["time"], "Value": sample[key]} for key, tag in tags.items()),
        {"TagName": "Line1/Mode", "DateTime": sample["time"], "Value": 3 if sample["run"] == "1" else 7})])
    save(tmp_path / "l.csv", [
        {"Sampled": board["time"], "Approved": board[f"{name}_reported"], "Grade": board["product"], "Test": test,
         "Result": sum(found) / len(found), "Unit": unit} for board in boards
        for name, test, unit in (("internal_bond", "Internal bond", "N/mm2"), ("swelling", "Swelling 24 h", "%"))
        if (found := specimens(board, name))])
    guess = Guess(tmp_path, "h.csv", "--lab", "l.csv")
    assert guess.properties == ["internal_bond", "swelling_24_h"] and 'units: "%"' in guess.text
    assert guess.results("swelling_24_h") == means(boards, "swelling") and "as Approved says" in guess.said
    assert 'running: "line1_mode == 3"' in guess.text and guess.has_the_codes()


@pytest.mark.parametrize("spelling", ["{thickness}mm", "{code},0", "0{code}", "R-{code}", "{name}"])
def test_a_products_codes_are_those_that_the_service_will_see(mill, tmp_path, spelling):
    history, boards = mill
    spelt = {code: spelling.format(name=name, code=code, thickness=name[3:]) for name, code in CODES.items()}
    save(tmp_path / "h.csv", [{"time": row["time"], "glue": row["core_glue"].replace(".", ","),
                               "Recipe": spelt[row["recipe"]]} for row in history], ";")
    save(tmp_path / "l.csv", [{key: board[key] for key in ("time", "product", "density_1")} for board in boards])
    millwatch("init", "h.csv", "--lab", "l.csv", cwd=tmp_path)
    scores = millwatch("-c", "millwatch.yaml", "replay", "h.csv", "--lab", "l.csv", "--start", "2026-01-10T00:00Z",
                       cwd=tmp_path)
    assert all(f"\n{name} " in scores for name in CODES)


def test_a_sheet_for_each_property(mill, tmp_path):
    history, boards = mill
    save(tmp_path / "h.csv", history)
    save(tmp_path / "a.csv", [{"time": board["time"], "value": board["internal_bond_1"]} for board in boards])
    save(tmp_path / "b.csv", [{"Cut": board["time"], "Specimen a": board["density_1"], "Specimen b": board["density_2"]}
                              for board in boards])
    guess = Guess(tmp_path, "h.csv", "--lab", "IB=a.csv", "--lab", "density=b.csv")
    assert guess.results("IB") == [float(board["internal_bond_1"]) for board in boards]
    assert guess.results("density") == [sum(specimens(board, "density")[:2]) / 2 for board in boards]


def test_what_would_mislead_a_model_is_no_input(mill, tmp_path):
    history, boards = mill
    rows = []
    for place, row in enumerate(history):
        last = [board for board in boards if moment(board["time"]).timestamp() < moment(row["time"]).timestamp() + 300]
        rows.append({"time": row["time"], "moisture": row["moisture"], "fan_running": place // 500 % 9 != 3,
                     "metres": 7 * place, "spare": 0, "void": "", "operator": "AB"[place // 96 % 2], "noise": place % 7,
                     "bond": last[-1]["internal_bond_1"] if last else ""})
    save(tmp_path / "h.csv", rows)
    save(tmp_path / "l.csv", [{"time": board["time"], "value": board["internal_bond_1"]} for board in boards])
    guess = Guess(tmp_path, "h.csv", "--lab", "IB=l.csv", "--ignore", "noise")
    assert guess.inputs == ["moisture", "fan_running"] and guess.properties == ["IB"]
    assert "bond (a copy of the lab's results)" in guess.said and "metres (a counter" in guess.said
    assert "No tag shows stops" in guess.said


def test_any_heading_stays_text(mill, tmp_path):
    history, boards = mill
    odd = ['a: {b}, #c', 'say "no"', "back\\slash", "two\nlines", "line\u2028end", "温度", "null", "*x", "7", "p", "P",
           "a b", "a-b", "x" * 150, "$(date)", "`q`"]
    save(tmp_path / "h.csv", [{"time": row["time"], "min": row["run"]} | dict.fromkeys(odd, row["core_glue"])
                              for row in history])
    save(tmp_path / "l.csv", [{"time": board["time"], "bond: 'dry' #": board["internal_bond_1"]} for board in boards])
    guess = Guess(tmp_path, "h.csv", "--lab", "l.csv")
    assert len(guess.inputs) == len(odd) and len(guess.results("bond_dry")) == len(boards)
    exported = millwatch("-c", "millwatch.yaml", "export", "samples", cwd=tmp_path).splitlines()
    assert all(next(csv.reader(exported[1:2]))) and "`min` > 0.5" in guess.text


def test_120_tags_take_under_200_lines(mill, tmp_path):
    history, boards = mill
    save(tmp_path / "h.csv", [row | {f"frame{k}": row["core_pressure"] for k in range(96)} for row in history[:2000]])
    save(tmp_path / "l.csv", boards)
    done = run("init", "h.csv", "--lab", "l.csv", "--out", "-", cwd=tmp_path)
    assert "120, with a row every 5 min" in done.stderr and 120 < len(done.stdout.splitlines()) < 200


def test_it_replaces_nothing_and_names_what_it_lacks(mill, tmp_path):
    history, boards = mill
    history_file, sheet, config = tmp_path / "h.csv", tmp_path / "l.csv", tmp_path / "ours.yaml"
    save(history_file, history[:100])
    save(sheet, boards)
    config.write_text("# ours\n")
    assert "exists" in refusal("-c", config, "init", history_file, "--lab", sheet) and config.read_text() == "# ours\n"
    config.unlink()
    assert "--lab" in refusal("-c", config, "init", history_file)
    assert "no column 'colour'" in refusal("-c", config, "init", history_file, "--lab", sheet, "--ignore", "colour")
    assert "again" in refusal("-c", config, "init", history_file, "--lab", sheet, "--lab", sheet)
    assert "several properties" in refusal("-c", config, "init", history_file, "--lab", f"IB={sheet}")
    save(sheet, [{"time": board["time"], "verdict": "good"} for board in boards])
    assert "no column holds results" in refusal("-c", config, "init", history_file, "--lab", sheet)
    assert not config.exists()
    save(sheet, boards)
    assert "Only 2 results of internal_bond" in millwatch("-c", config, "init", history_file, "--lab", sheet)


@pytest.mark.parametrize("naming", [["lab.xlsx", "--sheet", "Results"], ["lab.xlsx#Results"]])
def test_the_config_reads_the_sheet_without_options_as_a_watched_folder_must(mill, tmp_path, naming):
    history, boards = mill
    save(tmp_path / "h.csv", [{"time": row["time"], "glue": row["core_glue"], "Air [m³/h]": row["core_current"],
                               "Output [m³/h]": row["core_feed"]} for row in history])
    book = openpyxl.Workbook()
    for title in ("Last year", "Results"):
        sheet = book.create_sheet(title)
        sheet.append(["Cut", "IB"])
        for place, board in enumerate(boards):
            sheet.append([moment(board["time"]), specimens(board, "internal_bond")[0] if place else -1])
    book.save(tmp_path / "lab.xlsx")
    millwatch("init", "h.csv", "--lab", *naming, "--missing", "-1", "--missing", "none", cwd=tmp_path)
    millwatch("-c", "millwatch.yaml", "import", "--watched", "--lab", "lab.xlsx", cwd=tmp_path)
    assert len(millwatch("-c", "millwatch.yaml", "export", "lab", cwd=tmp_path).splitlines()) == len(boards)
    assert "volume: {tag: Output}" in (tmp_path / "millwatch.yaml").read_text()
