"""A wrong clock may affect only what was recorded while it was wrong."""
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from changing_plant import DAY, HOUR, Plant, Plc
from programs import eventually, refusal
from running_service import Service, in_mount_namespace
from small_press import iso, seconds


@pytest.fixture
def plant(tmp_path, faults):
    with Plc() as plc, Plant(tmp_path, plc, faults).commission() as running:
        running.estimate()
        yield running


def test_a_clock_that_is_set_back_by_mistake_moves_nothing(plant):
    plant.set_clock(-2 * HOUR)
    assert "2 h behind the record" in plant.trouble("clock")
    assert plant.reads_time(0)
    plant.set_clock(0)
    eventually(lambda: not plant.system())
    assert plant.worst_time_error() < 3 and plant.json("note") == []


def test_a_shelf_and_an_absolute_time_outlast_a_fast_clock(plant):
    plant.set_clock(400 * DAY)
    eventually(plant.on_time)
    cut = iso(int(time.time()) - HOUR)
    plant.result(command="lab_add", monitor="bond", values=[0.5], at=cut)
    plant.command("shelve", "bond", "--for", "8h", "--reason", "trial")
    plant.set_clock(0)
    eventually(plant.on_time)
    assert seconds(plant.status()["shelves"][0]["until"]) == pytest.approx(time.time() + 8 * HOUR, abs=120)
    entry = plant.json("lab", "list")[-1]
    assert seconds(entry["sampled"]) == seconds(cut)
    assert seconds(entry["reported"]) == pytest.approx(time.time(), abs=120)
    assert plant.worst_time_error() < 3 and "set back by 400 days" in plant.json("note")[-1]["text"]


def test_a_clock_that_was_fast_before_a_restart_is_followed(plant):
    plant.set_clock(5 * HOUR)
    eventually(plant.on_time)
    plant.stop()
    plant.set_clock(0)
    plant.start()
    assert plant.on_time() and not plant.system()
    plant.estimate()


def test_a_person_settles_what_the_record_cannot_tell(plant):
    assert "nothing to settle" in refusal("-c", plant.config, "settle", "--clock")
    rows = len(plant.export("samples", "count"))
    plant.set_clock(-HOUR)
    assert "sets that much of the record aside" in plant.trouble("clock")
    plant.command("settle", "--clock")
    assert plant.on_time() and len(plant.export("samples", "count", "--set-aside")) >= rows
    assert plant.export("estimates", "--set-aside")
    eventually(lambda: not plant.system())


def test_a_dead_clock_takes_no_bare_time_and_sets_no_record_aside(plant):
    plant.stop()
    plant.set_clock(-3650 * DAY)
    plant.start()
    assert "clock is wrong" in plant.request(command="lab_add", monitor="bond", values=[0.5], at="11:45")["error"]
    assert "clock is wrong" in plant.request(command="lab_add", monitor="bond", values=[0.5],
                                             at=iso(int(time.time()) + HOUR))["error"]
    assert "set the clock" in refusal("-c", plant.config, "settle", "--clock")


def restart_with_clock(plant, error):
    plant.stop()
    time.sleep(6)  # longer than the smallest step of the clock that the service follows
    plant.set_clock(error)
    plant.start()
    eventually(lambda: plant.status()["tags"]["count"]["value"])


@pytest.mark.parametrize("error", [-HOUR, -3650 * DAY])
def test_a_long_stop_before_it_is_no_reason_to_follow_a_step_back(tmp_path, faults, error):
    with Plc() as plc, Plant(tmp_path, plc, faults) as plant:
        eventually(lambda: plant.status()["tags"]["count"]["value"])
        plant.set_clock(error)
        assert "behind the record" in plant.trouble("clock")
        restart_with_clock(plant, 0)
        assert plant.worst_time_error() < 3


def test_a_wrong_answer_on_the_clock_is_undone_after_a_restart(tmp_path, faults):
    with Plc() as plc, Plant(tmp_path, plc, faults) as plant:
        eventually(lambda: plant.status()["tags"]["count"]["value"])
        plant.set_clock(-3650 * DAY)
        plant.trouble("clock")
        plant.command("settle", "--clock")
        restart_with_clock(plant, 0)
        assert plant.worst_time_error() < 3


def test_a_dead_clock_that_is_set_in_a_later_run_moves_what_it_recorded(plant):
    for error in (-3650 * DAY, -3650 * DAY, 0):
        restart_with_clock(plant, error)
    eventually(lambda: not plant.system())
    assert plant.worst_time_error() < 3


def test_times_that_a_reboot_left_unknown_raise_an_alert(plant):
    restart_with_clock(plant, -3650 * DAY)
    plant.stop()
    with closing(sqlite3.connect(plant.state / "millwatch.db")) as store, store:
        store.execute("UPDATE clock SET boot = 'an earlier one'")
    plant.set_clock(0)
    plant.start()
    assert "too early" in plant.trouble("times") and "too early" in plant.command("settle")
    plant.command("settle", "--clock")
    eventually(lambda: not plant.system())


def test_lab_results_that_the_clock_is_set_back_over_keep_their_spacing(plant):
    for at in ("-20min", iso(int(time.time()) - 600), "now"):
        plant.command("lab", "add", "bond", 0.5, "--at", at, "--again")
    before = [seconds(entry["sampled"]) for entry in plant.json("lab", "list")[-3:]]
    plant.set_clock(-HOUR)
    plant.trouble("clock")
    assert "export samples --set-aside" in plant.command("settle", "--clock")
    after = [seconds(entry["sampled"]) for entry in plant.json("lab", "list") if entry["author"] != "import"]
    assert after == pytest.approx([when - HOUR for when in before], abs=1)


def test_a_change_of_the_systems_zone_is_seen(tmp_path, monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    zone = shutil.copy("/usr/share/zoneinfo/UTC", tmp_path / "zone")
    os.utime(zone, (0, 0))  # glibc knows the file by its time, in whole seconds
    prefix = in_mount_namespace("--bind", zone, "/etc/localtime")
    if not prefix:
        pytest.skip("needs a mount namespace")
    with Service(tmp_path, "tags: {glue: }\nmonitors: {bond: {target: lab, inputs: [glue]}}\n", prefix=prefix) as site:
        def stored_for(typed):
            return site.result(command="lab_add", monitor="bond", values=[0.5], at=typed)["sampled"]

        assert stored_for("2026-01-05 12:00") == "2026-01-05T12:00:00Z"
        shutil.copy("/usr/share/zoneinfo/Asia/Tokyo", zone)
        assert stored_for("2026-01-06 12:00") == "2026-01-06T03:00:00Z"
