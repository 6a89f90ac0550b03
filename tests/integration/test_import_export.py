"""History and lab sheets into the store and out again, with and without the service."""
import csv
import io
import math
import time

import pytest

from programs import eventually, millwatch, refusal
from running_service import Service

SITE = """
timezone: Europe/Warsaw
tags: {glue: {history: DB10_Glue}, speed: , grade: {type: text}, resin: {expr: glue / speed}}
monitors:
  bond:
    target: lab
    inputs: [glue, speed]
    period: 1s
    lab: {columns: {time: [Date, Cut], value: [IB1, IB2], id: Sample}, reported_after: 4h}
"""
HISTORY = """Press 1, March

Date;Time;DB10_Glue;Speed;Grade;Spare
14.03.2024;06:12;-200;1.250,5;=P3;1
14.03.2024;06:11;Bad;1200;P2;1
14.03.2024;06:10;12,5;;P2;1
Total;;;;;3
"""
SHEET_HEADER = "Sample,Date,Cut,IB1,IB2\n"
SHEET = SHEET_HEADER + "S1,2024-03-14,06:10,0.4,0.5\nS2,2024-03-14,10:10,0.5,\nS3,2024-03-14,14:10,,\n"


@pytest.fixture
def site(tmp_path):
    return Service(tmp_path, SITE)


def saved(site, name, text):
    (site.folder / name).write_text(text)
    return site.folder / name


def exported(site, *words):
    return list(csv.DictReader(io.StringIO(site.command("export", *words))))


def entries(site):
    return [(row["sample_id"], float(row["value"]), row["standing"]) for row in exported(site, "lab", "--all")]


def test_a_tag_with_no_column_is_named(site):
    words = "import", saved(site, "renamed.csv", HISTORY.replace("DB10_Glue", "Glue1")), "--dry-run"
    assert site.json(*words)["tags_without_column"] == ["glue"]
    assert "No column    for glue\n" in site.command(*words)
    assert "No column" not in site.command("import", saved(site, "whole.csv", HISTORY), "--dry-run")


def test_a_history_is_counted_stored_once_and_exported(site):
    words = "import", saved(site, "march.csv", HISTORY), "--missing", "-200"
    report = site.json(*words)
    assert report["rows"] == {"read": 4, "used": 3, "without_time": 1, "cut_short": 0, "repeated": 0, "unmatched": 0}
    assert report["cells"] == {"good": 6, "empty": 1, "not_numbers": 1, "missing_codes": 1, "bad_quality": 0}
    assert report["unmatched_columns"] == ["Spare"] and report["samples"]["added"] == 9
    assert "0 added, 9 known" in site.command(*words)
    assert site.command("export", "samples") == (
        "time,glue,speed,grade\n2024-03-14T05:10:00Z,12.5,,P2\n2024-03-14T05:11:00Z,,1200,P2\n"
        "2024-03-14T05:12:00Z,,1250.5,\"'=P3\"\n")
    assert exported(site, "samples", "glue", "--long", "--from", "2024-03-14 06:11", "--to", "2024-03-14 06:11") == [
        {"time": "2024-03-14T05:11:00Z", "tag": "glue", "value": "", "quality": "invalid"}]


@pytest.mark.parametrize("form", [[], ["--long"]])
def test_an_export_imports_as_it_was(site, tmp_path_factory, form):
    site.command("import", saved(site, "march.csv", HISTORY))
    other = Service(tmp_path_factory.mktemp("other"), SITE)
    millwatch("-c", other.config, "import", "-", input=site.command("export", "samples", *form))
    assert other.command("export", "samples") == site.command("export", "samples")


def test_a_refusal_or_a_dry_run_stores_nothing(site):
    good, bad = saved(site, "good.csv", HISTORY), saved(site, "bad.csv", "time,speed\n01/02/2024,1\n")
    assert "bad.csv:2" in refusal("-c", site.config, "import", good, bad)
    assert "the columns are x" in refusal("-c", site.config, "import", saved(site, "x.csv", "time,x\n2024-03-14,1\n"))
    assert "give --missing -200" in site.run("import", good, "--dry-run").stderr
    assert not site.state.exists()


def test_a_changed_lab_row_is_a_correction_that_an_old_copy_does_not_undo(site):
    old, new = saved(site, "old.csv", SHEET), saved(site, "new.csv", SHEET.replace("0.4,0.5", "0.4,0.4"))
    report = site.json("import", "--lab", old)
    assert (report["lab_results"]["added"], report["lab_rows"]["without_value"]) == (2, 1)
    assert site.json("import", "--lab", f"bond={new}")["lab_results"]["corrected"] == 1
    expected = [("S1", 0.45, "corrected"), ("S1", 0.4, "accepted"), ("S2", 0.5, "accepted")]
    for sheet in (new, old):
        site.command("import", "--lab", sheet)
        assert entries(site) == expected
    assert [row["specimens"] for row in exported(site, "lab")] == ["0.4 / 0.4", "0.5"]


def test_an_id_that_comes_round_again_next_year_corrects_nothing(site):
    site.command("import", "--lab", saved(site, "a.csv", SHEET))
    site.command("import", "--lab", saved(site, "b.csv", SHEET.replace("2024", "2025").replace("0.5", "0.6")))
    assert [standing for *_, standing in entries(site)] == ["accepted"] * 4


def test_a_slip_in_a_sheet_is_held_wherever_it_stands_but_a_low_result_is_not(site):
    values = [4.4, *(0.4 + 0.01 * (k % 9) for k in range(40)), 4.5, 0.25]
    rows = "".join(f"S{k},2024-03-{1 + k // 2:02},{k % 2}8:00,{value},\n" for k, value in enumerate(values))
    assert site.json("import", "--lab", saved(site, "a.csv", SHEET_HEADER + rows))["lab_results"]["held"] == 2
    assert [value for _, value, standing in entries(site) if standing == "held"] == [4.4, 4.5]


def test_a_running_service_trains_on_what_is_imported(site):
    def spelt(seconds, format):
        return time.strftime(format, time.gmtime(seconds))

    start = (int(time.time()) // 60 - 3000) * 60
    made = [(start + 60 * k, 10 + math.sin(k / 50), 5 + math.cos(k / 37)) for k in range(2700)]
    history = "".join(f"{spelt(at, '%FT%TZ')},{glue},{speed}\n" for at, glue, speed in made)
    sheet = "".join(f"S{at},{spelt(at, '%F,%R')},{glue / speed / 5},\n" for at, glue, speed in made[100::40])
    with site:
        assert site.monitor("bond")["model"] is None
        report = site.json("import", saved(site, "h.csv", "time,glue,speed\n" + history), "--timezone", "UTC",
                           "--lab", saved(site, "l.csv", SHEET_HEADER + sheet))
        assert report["service_told"]
        eventually(lambda: site.monitor("bond")["model"])
        eventually(lambda: any(row["model"] for row in exported(site, "estimates", "bond")))


def test_alerts_are_exported(tmp_path):
    with Service(tmp_path, 'alerts: {on_delay: 0}\nlinks: {plc: {serial: {device: absent, baud: 9600}, period: 50ms}}\n'
                           "tags: {a: {unit_id: 1, holding: 0, type: int16}}") as site:
        first = eventually(lambda: exported(site, "alerts", "plc"))[0]
        assert (first["kind"], first["subject"], first["event"]) == ("link", "plc", "raised")
        assert site.json("export", "alerts", "other", "--out", tmp_path / "none.csv") == {"rows": 0}


def test_wrong_usage_is_named(site):
    site.command("import", saved(site, "march.csv", HISTORY))
    assert "samples, estimates, lab, alerts or holds" in refusal("-c", site.config, "export", "tags")
    assert "no tag" in refusal("-c", site.config, "export", "samples", "rosin")
    assert "dmy, mdy or ymd" in refusal("-c", site.config, "import", "x.csv", "--dates", "us")
    assert "x.csv: No such file" in refusal("-c", site.config, "import", "x.csv")
