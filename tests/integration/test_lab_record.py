"""One board and all its tests: typed, imported, replayed and saved into a watched folder, and its statistics."""
import getpass
import io
import time
from datetime import datetime, timezone
from statistics import mean, stdev, variance

import openpyxl
import pytest

from programs import eventually, refusal
from running_service import Service

HOUR = 3600
NOW = int(time.time()) // 60 * 60 - 59
SITE = """timezone: UTC
tags: {glue: {period: 5min}, recipe: {period: 5min}}
lines:
  press:
    product: {tag: recipe}
    products: {thin: {codes: [1]}, wet: {codes: [2]}}
    inputs: [glue]
    period: PERIOD
    lab: {reported_after: 1h WATCH}
    properties:
      IB: {units: N/mm2}
      TS: {units: "%"}
    specification:
      thin: {IB: {low: 0.35}, TS: {high: 14}}
      wet: {IB: {low: 0.45}, TS: {high: 10}}
"""
HEADER = "Sample ID,time,product,IB1,IB2,TS"


def config(period="100ms", watch=""):
    return SITE.replace("PERIOD", period).replace(" WATCH", watch and f", watch: {watch}")


@pytest.fixture
def site(tmp_path):
    return Service(tmp_path, config())


def ago(hours):
    return time.strftime("%FT%TZ", time.gmtime(NOW - hours * HOUR))


def saved(site, rows, name="sheet.csv", header=HEADER):
    (site.folder / name).write_text("\n".join([header, *rows]) + "\n")
    return site.folder / name


def imported(site, *rows, words=(), **options):
    counts = site.json("import", "--lab", saved(site, rows, **options), *words)["lab_results"]
    return {name: count for name, count in counts.items() if count}


def samples(site):
    return [(sample["sample_id"], sample["sampled"], {entry["property"]: entry["value"] for entry in sample["results"]})
            for sample in site.json("lab", "samples")]


def held(site):
    return [entry["doubt"] for entry in site.json("lab", "list", "--held")]


def history(site, hours=100):
    """The line makes thin, and wet from 50 to 40 hours ago."""
    rows = [f"{ago(k / 12)},{10 + k % 7},{2 if 40 * 12 < k <= 50 * 12 else 1}" for k in range(hours * 12, 0, -1)]
    return saved(site, rows, "history.csv", "time,glue,recipe")


def test_a_sample_is_entered_moved_and_withdrawn_once(site):
    with site:
        first = site.json("lab", "add", "IB", "0.44, 0.46", "TS", 12, "--at", ago(5), "--sample-id", "B1")["entries"]
        site.command("lab", "add", "IB", 0.5, "--at", ago(3), "--sample-id", "B2", "--product", "2")
        assert "OVER the limit of 10" in site.command("lab", "add", "press.TS", 11, "--sample-id", "B2")
        moved = site.json("lab", "correct", first[0]["id"], "--at", ago(6))
        assert samples(site) == [("B1", ago(6), {"IB": 0.45, "TS": 12}), ("B2", ago(3), {"IB": 0.5, "TS": 11})]
        site.command("lab", "withdraw", moved["id"], "--sample", "--note", "edge piece")
        assert [name for name, *_ in samples(site)] == ["B2"]
        gone = site.json("lab", "list", "TS", "--all")[-1]
        assert (gone["withdrawn_by"], gone["changes"][-1]["note"]) == (getpass.getuser(), "edge piece")
        assert "was withdrawn by" in refusal("-c", site.config, "lab", "correct", moved["id"], 0.47)
        site.command("lab", "confirm", moved["id"], "--sample")
        assert len(samples(site)[0][2]) == 2
        assert "no sample 'B9'" in refusal("-c", site.config, "lab", "add", "TS", 9, "--sample-id", "B9")
        assert "not a number" in refusal("-c", site.config, "lab", "add", "IB", 0.4, "TS", "9x", "--at", "now")
        assert len(samples(site)) == 2


def test_typing_habits(site):
    def add(text, **members):
        return site.request(command="lab_add", monitor="IB", values=[text], **{"at": "now", **members})

    with site:
        for text in ("0.44, 0.45, 0.46", "0,44; 0,45; 0,46", "0.44,0.45,0.46", "0,44, 0,45 / 0,46,"):
            assert add(text)["result"]["specimens"] == [0.44, 0.45, 0.46]
        assert len(site.json("lab", "list")) == 1
        for text in ("0,44,0,45", "1,234.5", "<0.05", " "):
            assert add(text)["status"] == 2
        assert "still to come" in add("0.4", at=time.strftime("%H:%M", time.gmtime(time.time() + 300)))["error"]
        sent = add("0.5", request_id="a", again=True)["result"]
        fixed = site.result(command="lab_correct", id=sent["id"], values=[0.51], request_id="b")
    with site:
        assert add("0.5", request_id="a", again=True)["result"]["id"] == sent["id"]
        assert site.result(command="lab_correct", id=sent["id"], values=[0.51], request_id="b")["id"] == fixed["id"]


def test_the_first_result_is_judged_by_the_rows_of_the_model_files(press):
    assert press.json("lab", "add", "bond", 5, "--at", "now")["standing"] == "held"


def test_which_row_corrects_which(site):
    for day in (3, 2, 1):
        assert imported(site, f"1,{ago(day * 24)},,0.4{day},,", f"2,{ago(day * 24 - 4)},,0.5,,") == {"added": 2}
    assert imported(site, f"1,{ago(23)},,0.47,,") == {"corrected": 1}
    twins = [f",{ago(9)},,0.41,,", f",{ago(9)},,0.42,,"]
    assert imported(site, *twins) == {"added": 2}
    assert imported(site, twins[0], twins[1].replace("0.42", "0.43")) == {"known": 1, "corrected": 1}
    assert imported(site, *twins) == {"known": 1, "corrected_or_withdrawn_since": 1}
    assert imported(site, *twins, words=["--resaved"]) == {"known": 1, "corrected": 1}
    assert imported(site, f"7,{ago(200)},,0.4,,", f"7,{ago(192)},,0.5,,") == {"added": 2}
    assert imported(site, f"8,{ago(200)},,0.4,,", f"7,{ago(192)},,0.5,,") == {"known": 1, "corrected": 1}


@pytest.mark.parametrize("name", ["B1", ""])
def test_a_sheet_does_not_undo_what_was_done_by_hand(site, name):
    with site:
        imported(site, f"{name},{ago(30)},thin,0.4,0.5,")
        site.command("lab", "correct", 1, "--at", ago(50))
        assert imported(site, f"{name},{ago(30)},thin,0.4,0.5,12", words=["--resaved"]) == {"known": 1, "added": 1}
        assert imported(site, f"{name},{ago(30)},thin,0.5,0.5,12") == {"known": 1, "corrected": 1}
        assert samples(site) == [(name or None, ago(50), {"IB": 0.5, "TS": 12})]
        site.command("lab", "withdraw", 4)
        assert imported(site, f"{name},{ago(30)},thin,0.5,0.6,12")["held"] == 1
        assert "was withdrawn" in held(site)[0]


def test_one_sheet_moves_what_another_gave(site):
    swelling = dict(name="ts.csv", header="Sample ID,time,TS", words=["--resaved"])
    imported(site, f"B1,{ago(9)},0.4", header="Sample ID,time,IB")
    imported(site, f"B1,{ago(9)},12", **swelling)
    assert imported(site, f"B1,{ago(8)},0.4", header="Sample ID,time,IB")["moved_with_their_sample"] == 1
    assert imported(site, f"B1,{ago(9)},12", **swelling) == {"known": 1}
    assert samples(site) == [("B1", ago(8), {"IB": 0.4, "TS": 12})]


def test_a_row_with_words_is_held_until_the_sheet_is_mended(site):
    assert imported(site, f"1,{ago(9)},,0.4,<0.05,12", f"2,{ago(8)},,blown,,") == {"added": 3, "held": 2}
    with site:
        assert "has no number" in refusal("-c", site.config, "lab", "confirm", 3)
        assert "held" in eventually(lambda: site.standing("lab"))[0]["message"]
        assert imported(site, f"1,{ago(9)},,0.4,0.05,12", f"2,{ago(8)},,0.1,,") == {"known": 1, "corrected": 2}
    assert held(site) == []


def test_typing_import_and_replay_hold_the_same_results(tmp_path):
    site = Service(tmp_path, config("5min"))
    boards = [(96 - 2 * k, "wet" if 23 <= k < 28 else "thin", 0.5 + k % 5 / 100) for k in range(46)]
    boards[10], boards[30], boards[33] = (76, "thin", 5.1), (36, "wet", 0.5), (30, "thin", 1043)
    boards[28] = (39.9, "wet", 0.5)
    sheet = saved(site, [f",{ago(hours)},{product},{value},," for hours, product, value in boards])
    replayed = site.json("replay", history(site), "--lab", sheet, "--start", ago(4))
    assert replayed["monitors"]["press.IB"]["held"] == 3
    number = site.json("import", history(site)) and site.json("import", "--lab", sheet)["import"]
    by_import = [entry["sampled"] for entry in site.json("lab", "list", "--held")]
    assert by_import == [ago(76), ago(36), ago(30)] and "the line made thin then, not wet" in held(site)[1]
    site.command("import", "--undo", number)
    with site:
        for hours, product, value in boards:
            site.result(command="lab_add", monitor="IB", values=[value], at=ago(hours), product=product)
    assert [entry["sampled"] for entry in site.json("lab", "list", "--held")] == by_import


def test_a_failure_stands_until_it_is_acknowledged(site):
    def add(value, hours, product):
        site.command("lab", "add", "IB", value, "--at", ago(hours), "--product", product)

    with site:
        add(0.33, 9, "thin")
        add(0.6, 8, "wet")
        add(0.35, 7, "thin")
    with site:
        assert "0.33 N/mm2 in thin" in eventually(lambda: site.standing("lab"))[0]["message"]
        site.command("ack", "press.IB", "--kind", "lab")
        eventually(lambda: not site.standing("lab"))
        add(0.44, 6, "wet")
        add(0.5, 5, "wet")
        assert "0.44 N/mm2 in wet" in eventually(lambda: site.standing("lab"))[0]["message"]
        site.command("lab", "withdraw", 4)
        eventually(lambda: not site.standing("lab"))


def test_quality_of_a_product_with_no_failed_board(site):
    pairs = [(0.352 + k * 7 % 11 / 60, 0.36 + k * 7 % 11 / 50) for k in range(34)]
    rows = [f"<b>{k},{ago(38 - k)},,{a},{b}," for k, (a, b) in enumerate(pairs)]
    rows += [f"w{k},{ago(48 - k)},,{value},,{8 + k}" for k, value in enumerate((0.6, 0.62, 0.61))]
    site.command("import", history(site), "--lab", saved(site, rows))
    thin, wet = site.json("quality", "IB")
    means = [mean(pair) for pair in pairs[-30:]]
    assert (thin["product"], thin["boards"], thin["failed"], thin["conforms"]) == ("thin", 30, 0, False)
    assert thin["lower"] == pytest.approx(mean(means) - 1.699127 * stdev(means), abs=1e-6)
    assert thin["within"] == pytest.approx(mean(map(variance, pairs[-30:])) ** 0.5)
    steps = [abs(a - b) for a, b in zip(means, means[1:])]
    assert thin["chart"]["high"] == pytest.approx(mean(means) + 2.66 * mean(steps), abs=1e-3)
    assert thin["chart"]["points"][0]["deviation_limit"] == pytest.approx(2.606 * thin["within"], rel=1e-3)
    assert (wet["upper"], wet["within"], wet["conforms"]) == (pytest.approx(0.6392, abs=1e-4), None, True)
    assert site.json("quality", "press.TS")[0]["conforms"] is False
    assert site.json("quality", "--product", "1", "--from", ago(60))[0]["boards"] == 34
    assert site.json("quality", "--boards", 6)[0]["t"] == pytest.approx(2.015, abs=1e-3)
    assert "PAST THE LIMIT" in site.command("quality", "press", "--report", site.folder / "q.html")
    page = (site.folder / "q.html").read_text()
    assert page.count("<svg") == 4 and "<b>" not in page
    assert ">PAST THE LIMIT</td>" in page and "<pre" not in page
    with site:
        alert = eventually(lambda: site.standing("quality"))[0]
        assert "lower 5% value of the last 30 boards of thin" in alert["message"]
        imported(site, *(f"n{k},{ago(4 - k / 10)},thin,0.45,0.46," for k in range(30)))
        eventually(lambda: site.events("quality") == ["raised", "cleared"])


def workbook(*boards):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Sample ID", "time", "IB 1", "IB 2", "TS (%)"])
    for name, hours, *values in boards:
        cut = datetime.fromtimestamp(NOW - hours * HOUR, timezone.utc).replace(tzinfo=None)
        book.active.append([name, cut, *values])
    book.save(stream)
    return stream.getvalue()


def test_a_workbook_saved_in_the_folder_arrives_by_itself(tmp_path):
    def save(*boards):
        path.write_bytes(workbook(*boards))

    def arrives(*expected):
        eventually(lambda: [results for *_, results in samples(site)] == list(expected))

    site, path = Service(tmp_path, config(watch="inbox")), tmp_path / "inbox" / "March, week=1.xlsx"
    path.parent.mkdir()
    (path.parent / "~$March.xlsx").write_text("lock")
    path.write_bytes(workbook(("B1", 9, 0.4, 0.5))[:900])
    with site:
        assert "not whole" in eventually(lambda: site.standing("system"))[0]["message"]
        save(("B1", 9, 0.4, 0.5))
        arrives({"IB": 0.45})
        save(("B1", 9, 0.5, 0.5, 12), ("B2", 5))
        arrives({"IB": 0.5, "TS": 12})
        assert "libzip" not in open(f"/proc/{site.process.pid}/maps").read()
    save(("B1", 9, 0.4, 0.5, 12))
    with site:
        arrives({"IB": 0.45, "TS": 12})
        eventually(lambda: "imported" in site.log().rsplit(" runs ", 1)[1])
    site.command("import", "--undo", 3)
    with site:
        (path.parent / "other.csv").write_text(f"time,IB\n{ago(2)},0.6\n,0.7\n")
        arrives({"IB": 0.5, "TS": 12}, {"IB": 0.6})
        eventually(lambda: any("row 3 was left out" in alert["message"] for alert in site.standing("system")))


def test_one_new_row_brings_no_training(tmp_path):
    site = Service(tmp_path, config("5min"))
    rows = [f"{k},{ago(99 - k)},,{0.5 + (99 - k) * 12 % 7 / 50},," for k in range(90)]
    site.command("import", history(site), "--lab", saved(site, rows))
    with site:
        model = eventually(lambda: site.monitor("press.IB")["model"])
        assert imported(site, *rows, f"90,{ago(3)},,0.52,,") == {"known": 90, "added": 1}
        eventually(lambda: site.monitor("press.IB")["results"]["since_training"] == 1)
        assert site.monitor("press.IB")["model"] == model and not site.status()["service"]["training"]


def test_a_correction_that_drops_specimens_says_so(site):
    with site:
        site.command("lab", "add", "IB", 0.44, 0.45, 0.47, "--at", "-1h")
        assert "specimens" not in site.command("lab", "correct", 1, 0.44, 0.45, 0.46)
        assert "specimens" not in site.command("lab", "correct", 2, "--at", "-2h")
        assert "had 3 specimens, and this has only 1" in site.command("lab", "correct", 3, 0.48)
