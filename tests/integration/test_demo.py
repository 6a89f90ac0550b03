"""`millwatch demo`, from a copy of the programs and with nothing else of the checkout."""
import csv
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from programs import BIN, PATIENCE, eventually, millwatch, millwatch_json, run
from tablet import tablet

BOND = "simulated_press.internal_bond"


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if str(folder).encode() in (process / "cmdline").read_bytes():
                found.append(process.name)
        except OSError:
            pass
    return found


@pytest.fixture
def demo(tmp_path):
    for name in ("bin", "tmp"):
        (tmp_path / name).mkdir()
    for program in ("millwatch", "millwatchd", "millwatch-web"):
        shutil.copy(BIN / program, tmp_path / "bin")
    with subprocess.Popen([tmp_path / "bin/millwatch", "demo", "--keep", "--json"], stdout=subprocess.PIPE, text=True,
                          cwd="/", env={**os.environ, "TMPDIR": str(tmp_path / "tmp")}) as process:
        yield process
        process.kill()


def events_until(demo, last):
    events = {}
    while last not in events:
        line = json.loads(demo.stdout.readline())
        assert line["simulated"]
        events[line["event"]] = line["message"]
    return events


def kinds_standing(config, subject):
    return [alert["kind"] for alert in millwatch_json("-c", config, "status")["alerts"] if alert["subject"] == subject]


def start_a_fault(folder, events, config):
    with tablet(folder) as screen:
        screen.driver.get(events["dashboard"])
        screen.shows("formaldehyde")
        assert not kinds_standing(config, "cv01.speed")
        screen.tap("stall")
        screen.fill(name="demo", password=events["login"].split()[-1] + "\n")
        eventually(lambda: kinds_standing(config, "cv01.speed"))
        screen.tap("mend stall")
        screen.drops("mend stall")
        assert screen.fits() and screen.script_errors() == []


def test_it_shows_the_whole_job_and_leaves_nothing(demo, tmp_path):
    events = events_until(demo, "kept")
    assert [event for event in events if event in ("estimate", "raised", "cleared", "retrained")] == [
        "estimate", "raised", "cleared", "retrained"]
    assert "N/mm2" in events["estimate"] and "kW" in events["estimate"] and "core_resin" in events["raised"]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(events["dashboard"]) as page:
        assert b"millwatch" in page.read()

    config = re.search(r"-c (\S+)", events["kept"])[1]
    # There is no advice while the line settles after a change of product.
    advice = eventually(lambda: run("-c", config, "advise", BOND, "--json").stdout)
    assert 6 <= json.loads(advice)["inputs"]["core_resin"]["setting"] <= 10
    outside = eventually(lambda: (done := run("-c", config, "advise", BOND, "--set=core_resin=20")).returncode != 1
                         and done)
    assert outside.returncode == 2 and "outside what the models have seen" in outside.stderr

    past = list(csv.DictReader(millwatch("-c", config, "export", "estimates", BOND, "--from=-2h", "--to=-10min")
                               .splitlines()))
    assert len({row["product"] for row in past if row["estimate"]}) == 4
    eventually(lambda: "drift" in kinds_standing(config, "cv03.power"))
    start_a_fault(tmp_path, events, config)

    demo.send_signal(signal.SIGINT)
    assert demo.wait(PATIENCE) == 0
    assert not processes_in(tmp_path / "bin") + processes_in(tmp_path / "tmp")
    assert not list((tmp_path / "tmp").iterdir())


def test_its_programs_end_even_if_it_is_killed(demo, tmp_path):
    events_until(demo, "dashboard")
    eventually(lambda: len(processes_in(tmp_path)) >= 3)
    demo.kill()
    eventually(lambda: not processes_in(tmp_path))
