"""Holds, a board's page and the report, on simulated lines."""
import csv
import io
import time

import pytest

from programs import eventually, millwatch, millwatch_json, refusal
from running_service import Device, Service
from small_press import bond, iso, seconds


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def line(tmp_path, model_file):
    with Device(glue=8, moisture=10, stack=41, order=7001, output=3600) as device:
        config = device.config() + f"""  dose: {{expr: "2 * glue"}}
lines:
  press: {{stack: {{tag: stack}}, order: {{tag: order}}, volume: {{tag: output}}}}
monitors:
  bond: {{line: press, target: lab, inputs: [glue, moisture], period: 20ms, models: [{model_file}],
         limits: {{low: 0.4}}}}
"""
        with Service(tmp_path, config) as service:
            eventually(lambda: service.monitor("bond")["estimate"])
            yield service, device


def test_a_failed_test_holds_its_board_until_a_named_person_closes_the_hold(line):
    service, _ = line
    assert service.command("holds") == "No board is on hold.\n"
    service.command("lab", "add", "bond", 0.5, "--at", "-3h")
    service.command("lab", "add", "bond", 0.33, "--at", "now")
    [hold] = service.json("holds")
    assert (hold["state"], hold["line"], hold["property"]) == ("held", "press", "bond")
    assert (hold["stacks"], hold["orders"], hold["retest"]["stack"]) == (["41"], ["7001"], "41")
    assert "failed with 0.33" in hold["reason"] and "did not see the board from" in hold["reason"]
    assert hold["unwatched"]["from"] == hold["from"] and 2.5 < (time.time() - seconds(hold["from"])) / 3600 < 3.5
    assert hold["volume"] == pytest.approx(seconds(hold["to"]) - seconds(hold["unwatched"]["to"]), rel=0.5)
    assert "1 open hold" in service.command("status") and service.status()["lines"]["press"]["holding"]

    service.kill()
    assert [kept["id"] for kept in service.json("holds", "--line", "press")] == [hold["id"]]
    service.start()
    assert "--by NAME" in refusal("-c", service.config, "holds", "release", hold["id"])
    assert "no line is called" in refusal("-c", service.config, "holds", "--line", "pres")
    assert "no line is called" in refusal("-c", service.config, "export", "holds", "pres")
    service.command("holds", "scrap", hold["id"], "--by", "Ann", "--note", "=1+1")
    assert "was scrapped" in refusal("-c", service.config, "holds", "release", hold["id"], "--by", "Bo")
    service.kill()
    assert hold["id"] not in [kept["id"] for kept in service.json("holds")]
    exported = rows(service.command("export", "holds"))[0]
    assert (exported["state"], exported["note"], exported["stacks"]) == ("scrapped", "'=1+1", "41")
    assert exported["by"].startswith("Ann (via ") and "did not see" in exported["reason"]


def test_a_name_that_the_login_starts_with_is_recorded_as_it_was_given(line):
    service, _ = line
    service.command("lab", "add", "bond", 0.33, "--at", "now")
    [hold] = service.json("holds")
    assert service.request(command="scrap", id=hold["id"], by="Jo", user="Joanna")["status"] == 0
    [closed] = [kept for kept in service.json("holds", "--all") if kept["id"] == hold["id"]]
    assert closed["closed_by"].startswith("Jo (via Joanna")


def test_a_release_does_not_cover_the_board_that_is_made_afterwards(line):
    service, device = line
    device.values["glue"] = 3
    [hold] = eventually(lambda: service.status()["holds"])
    closed = service.json("holds", "release", hold["id"], "--by", "Ann")["hold"]
    [later] = eventually(lambda: service.status()["holds"])
    assert later["state"] == "pending" and seconds(later["from"]) == pytest.approx(seconds(closed["to"]), abs=0.1)


def test_a_failed_test_of_board_from_before_the_start_is_held_by_the_product_on_record(tmp_path):
    def held_at(when):
        return [(hold["state"], hold["product"]) for hold in service.status()["holds"]
                if seconds(hold["from"]) < when < seconds(hold["to"])]

    now = int(time.time())
    (tmp_path / "history.csv").write_text(
        "time,glue,recipe\n" + "".join(f"{iso(now - 60 * age)},8,2\n" for age in range(300, 60, -1)))
    with Device(glue=8, recipe=1) as device:
        config = device.config() + """lines:
  press: {product: {tag: recipe}, products: {A: {codes: [1]}, B: {codes: [2]}}}
monitors:
  bond: {line: press, target: lab, inputs: [glue], limits: {products: {A: {low: 0.3}, B: {low: 0.4}}}}
"""
        with Service(tmp_path, config) as service:
            service.command("import", tmp_path / "history.csv")
            assert "UNDER the limit of 0.4" in service.command("lab", "add", "bond", 0.35, "--at", "-3h")
            assert eventually(lambda: held_at(now - 3 * 3600)) == [("held", "B")]
            assert {hold["product"] for hold in service.json("holds") if hold["unwatched"]} == {"B"}
            [alert] = eventually(lambda: [alert for alert in service.json("board", "--at", "-3h")["alerts"]
                                          if alert["kind"] == "lab"])
            assert "0.35" in alert["message"]
            assert not service.json("board", "--at", "-270min")["alerts"]

            assert "lab correct 2 --product" in service.command("lab", "add", "bond", 0.28, "--at", "-60h")
            service.command("lab", "correct", 2, "--product", "A")
            eventually(lambda: held_at(now - 60 * 3600) == [("held", "A")])
            service.command("lab", "add", "bond", 0.27, "--at", "-5h", "--product", "A", "--sample-id", "S9")
            assert any("sample S9 of A failed too" in hold["reason"] for hold in service.status()["holds"])


def test_a_live_board_has_the_estimate_that_was_given_and_derived_tags_are_exported(line):
    service, device = line
    device.values["glue"] = 10
    eventually(lambda: service.monitor("bond")["estimate"] > 0.55)
    made = service.monitor("bond")["time"]
    [said] = service.json("board", "--at", made)["properties"]
    assert said["estimate"] == pytest.approx(bond(10, 10), abs=0.02) and not said["recomputed"]
    samples = rows(service.command("export", "samples", "glue", "dose"))
    assert samples and all(float(row["dose"]) == 2 * float(row["glue"]) for row in samples)
    assert "no tag called 'dos'" in refusal("-c", service.config, "export", "samples", "dos")


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    """Twenty days of a line, in files and imported. The bond follows the dose, which was low on stack 1200."""
    folder = tmp_path_factory.mktemp("mill")
    start = (int(time.time()) // 86400 - 40) * 86400  # in a month that is over
    history, lab = ["time,dose,recipe,run,stack,output,resin"], ["time,reported,value,sample_id"]
    for row in range(20 * 288):
        when, recipe, run = start + 300 * row, 1 + row // 144 % 2, int(row % 288 >= 12)
        dose = 6 if 4790 <= row < 4820 else 7 + recipe + 0.05 * (row // 24 * 7 % 11 - 5)
        history.append(f"{iso(when)},{dose},{recipe},{run},{row // 4},10,{100 * dose}")
        if row % 24 == 18:
            lab.append(f"{iso(when)},{iso(when + 3600)},{0.05 * dose + 0.002 * (row * 5 % 7 - 3):.4f},<b>{row}")
    (folder / "history.csv").write_text("\n".join(history))
    (folder / "lab.csv").write_text("\n".join(lab))
    (folder / "mill.yaml").write_text("""state_dir: state
timezone: UTC
tags: {dose: &t {period: 5min}, recipe: *t, run: *t, stack: *t, output: *t, resin: *t}
lines:
  press:
    running: run
    product: {tag: recipe}
    products: {A: {codes: [1]}, B: {codes: [2]}}
    stack: {tag: stack}
    volume: {tag: output}
    resin: {tag: resin, dose: dose, price: 0.5}
monitors:
  bond: {line: press, target: lab, inputs: [dose], limits: {products: {A: {low: 0.38}, B: {low: 0.35}}}}
""")
    words = "-c", folder / "mill.yaml"
    millwatch(*words, "import", folder / "history.csv", "--lab", folder / "lab.csv")
    return folder, words, start


def test_a_board_of_a_product_that_was_never_tested_starts_from_its_limit(tmp_path):
    start, limits = (int(time.time()) // 86400 - 40) * 86400, {1: 0.2, 2: 0.3, 3: 0.6}
    history, lab = ["time,dose,recipe"], ["time,reported,value"]
    for row in range(300):
        when, recipe, dose = start + 1800 * row, 3 if row >= 280 else 1 + row // 20 % 2, 8 + 0.05 * (row * 7 % 11 - 5)
        history.append(f"{iso(when)},{dose},{recipe}")
        if row % 4 == 2 and recipe != 3:
            lab.append(f"{iso(when)},{iso(when + 3600)},{1.5 * limits[recipe] * dose / 8 + 0.002 * (row % 3 - 1):.4f}")
    (tmp_path / "history.csv").write_text("\n".join(history))
    (tmp_path / "lab.csv").write_text("\n".join(lab))
    (tmp_path / "mill.yaml").write_text("""state_dir: state
tags: {dose: &t {period: 30min}, recipe: *t}
lines: {press: {product: {tag: recipe}, products: {A: {codes: [1]}, B: {codes: [2]}, C: {codes: [3]}}}}
monitors:
  bond: {line: press, target: lab, inputs: [dose], limits: {products: {A: {low: 0.2}, B: {low: 0.3}, C: {low: 0.6}}}}
""")
    words = "-c", tmp_path / "mill.yaml"
    millwatch(*words, "import", tmp_path / "history.csv", "--lab", tmp_path / "lab.csv")
    [said] = millwatch_json(*words, "board", "--at", iso(start + 1800 * 290))["properties"]
    assert said["recomputed"] and said["estimate"] == pytest.approx(1.5 * limits[3], rel=0.1)


def test_a_complaint_about_imported_history(mill):
    folder, words, start = mill
    note = millwatch_json(*words, "note", "nozzle <script>", "--at", iso(start + 300 * 4700))
    board = millwatch_json(*words, "board", "--stack", 1200, "--report", folder / "board.html")
    assert seconds(board["time"]) == pytest.approx(start + 300 * 4802, abs=600)
    assert (board["product"], board["stack"], board["state"]) == ("B", "1200", "running")
    [said], [dose] = board["properties"], board["inputs"]
    assert said["recomputed"] and said["estimate"] == pytest.approx(0.3, abs=0.03)
    assert [(test["sample_id"], test["passes"]) for test in said["tests"]] == [("<b>4794", False), ("<b>4818", False)]
    assert (dose["value"], dose["unusual"]) == (6, True) and dose["usual"] == pytest.approx(9, abs=0.1)
    page = (folder / "board.html").read_text()
    assert "recomputed" in page and "nozzle" in page and "<script>" not in page and "<b>" not in page
    assert millwatch_json(*words, "board", "--at", iso(start + 86400 + 600))["state"] == "stopped"
    assert "outside the history" in refusal(*words, "board", "--at", "2001-01-01")
    assert "no stack '9999'" in refusal(*words, "board", "--stack", 9999)
    # A replay of the store follows its notes, and is later compared with one of the files.
    millwatch(*words, "note", "--undo", note["id"])


def test_a_report_adds_up_what_was_made(mill):
    folder, words, start = mill
    [line] = millwatch_json(*words, "report", "--from", iso(start), "--to", iso(start + 10 * 86400))["lines"]
    second, first = line["products"]
    assert [(each["product"], round(each["hours"], 6)) for each in (first, second)] == [("A", 110), ("B", 120)]
    assert (first["volume"], first["resin"]) == pytest.approx((1100, 110 * 800), rel=0.01)
    [tests] = first["properties"]
    assert (tests["tests"], tests["failed"], tests["rmse"]) == (60, 0, None)
    assert tests["margin"] == pytest.approx(0.02, abs=0.002) and 0 < tests["spare"] < tests["margin"]
    [shift] = millwatch_json(*words, "report", "--shift", iso(start + 86400 + 6 * 3600))["lines"]
    assert [(each["product"], round(each["hours"], 6)) for each in shift["products"]] == [("A", 6), ("B", 2)]
    month = iso(start)[:7]
    assert f"Production from {month}-01 00:00" in millwatch(*words, "report", "--month", month)
    for asked in ("report", "--month", month), ("board", "--at", iso(start + 86400)):
        assert millwatch(*words, *asked, "--report", folder / "page.html") == millwatch(*words, *asked)
        assert "<table" in (folder / "page.html").read_text()
        (folder / "page.html").unlink()
    assert "such as 2027-01" in refusal(*words, "report", "--month", "2027-13")
    assert "one period" in refusal(*words, "report")


def test_a_replay_gives_the_holds_and_the_report(mill):
    folder, words, start = mill
    replay = *words, "replay", "--start", iso(start + 10 * 86400)
    millwatch(*replay, folder / "history.csv", "--lab", folder / "lab.csv", "--holds", folder / "holds.csv",
              "--production", folder / "production.html", "--report", folder / "replay.html")
    holds = rows((folder / "holds.csv").read_text())
    report = (folder / "replay.html").read_text()
    assert f"Holds that would have been made: {len(holds)}," in report and "The holds that would" in report
    [hold] = [hold for hold in holds if hold["product"] == "B"]
    assert list(hold)[:4] == ["from", "to", "line", "product"] and "1200" in hold["stacks"]
    assert start + 300 * 4770 <= seconds(hold["from"]) <= start + 300 * 4790
    assert start + 300 * 4820 <= seconds(hold["to"]) <= start + 300 * 4842
    page = (folder / "production.html").read_text()
    assert "2 failed" in page and "2 had their board on hold before" in page and "worth: an estimate" in page
    millwatch(*replay, "--holds", folder / "again.csv")
    assert rows((folder / "again.csv").read_text()) == holds
