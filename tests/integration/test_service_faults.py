"""The service keeps its promises while its trainer, its disk, its clock or it itself fails."""
import os
import random
import re
import subprocess
import threading
import time
from pathlib import Path

import pytest

from programs import SANITIZED, eventually
from running_service import Service, in_mount_namespace
from small_press import (DISK_STALLS, LONG, TRAINER_CRASHES, TRAINER_HANGS, TRAINER_SWELLS, make_board,
                         press_config, teach)


def children(service):
    found = subprocess.run(["pgrep", "--parent", str(service.process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def retrain(service):
    eventually(lambda: not service.monitor("bond")["training"] and service.run("retrain", "bond").returncode == 0)


def test_a_failing_trainer_costs_one_alert_and_no_model(tmp_path, device, model_file, faults):
    faults.set(TRAINER_CRASHES)
    with Service(tmp_path, press_config(device, model_file), faults.environment) as press:
        def fails_with(words):
            retrain(press)
            eventually(lambda: any(words in (round["reason"] or "") for round in press.json("models")))

        teach(press, device, 16)
        fails_with("crashed: Segmentation fault")
        if not SANITIZED:  # a sanitizer's allocator reports it in its own words
            faults.set(TRAINER_SWELLS)
            fails_with("ran out of memory")

        faults.set(TRAINER_HANGS)
        retrain(press)
        child = eventually(lambda: children(press))[0]
        eventually(lambda: os.getpriority(os.PRIO_PROCESS, child) == min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19))
        make_board(press, device, glue=9)
        assert press.status()["service"]["training"] == "bond"
        press.configure(press_config(device, model_file, more="trainer: {timeout: 1s}"))
        press.command("reload")
        eventually(lambda: child not in children(press))
        fails_with("was stopped after 1 s")

        make_board(press, device, glue=8)
        assert press.monitor("bond")["model"] == 1 and press.events("system") == ["raised"]
        faults.set()
        press.configure(press_config(device, model_file))
        press.command("reload")
        retrain(press)
        eventually(lambda: press.monitor("bond")["model"] > 1 and press.events("system") == ["raised", "cleared"])

        eventually(lambda: not press.monitor("bond")["training"])
        faults.set(TRAINER_HANGS)
        retrain(press)
        child = eventually(lambda: children(press))[0]
    assert not Path(f"/proc/{child}").exists()


def test_nothing_confirmed_is_lost_to_sigkill(tmp_path, device, model_file):
    dice, confirmed, exclusions, model = random.Random(7), {}, set(), 1
    service = Service(tmp_path, press_config(device, model_file, retrain="{every: 1s}"))
    for turn in range(1000 if LONG else 8):
        service.launch()
        killer = threading.Timer(dice.uniform(0, 0.5), service.process.kill)
        killer.start()
        while killer.is_alive():
            device.values["glue"], value = dice.uniform(4, 11), dice.uniform(0.45, 0.55)
            try:
                entry = service.result(command="lab_add", monitor="bond", values=[value], at="now")
                assert entry["id"] not in confirmed
                confirmed[entry["id"]] = value
                if dice.random() < 0.1:
                    exclusions.add(service.result(command="exclude", subject="glue", reason="test",
                                                  **{"from": "-2d", "to": "-1d"})["id"])
                    rollback = service.request(command="rollback", monitor="bond")
                    model = rollback["result"]["model"] if rollback["status"] == 0 else model
            except (OSError, ValueError):
                pass
            time.sleep(0.03)
        assert service.process.wait() == -9, service.log()
    with service:
        confirmed[service.result(command="lab_add", monitor="bond", values=[0.5], at="now")["id"]] = 0.5
        service.kill()
        service.start()
        stored = {entry["id"]: entry["value"] for entry in service.json("lab", "list", "bond")}
        assert {id: stored.get(id) for id in confirmed} == pytest.approx(confirmed)
        assert exclusions <= {entry["id"] for entry in service.json("exclude")}
        assert service.monitor("bond")["model"] >= model
        events = service.events("limit")
        assert all(first != second for first, second in zip(events, events[1:]))
    assert subprocess.run(["sqlite3", service.state / "millwatch.db", "pragma integrity_check"], capture_output=True,
                          text=True).stdout == "ok\n"


def limit_alert_comes_and_goes(service, device):
    make_board(service, device, glue=4.5)
    eventually(lambda: service.standing("limit"))
    make_board(service, device, glue=10)
    eventually(lambda: not service.standing("limit"))


def system_alerts_logged(service):
    return re.findall(r"\[system (\w+)\]", service.log())


def test_a_full_disk_stops_only_the_writing(tmp_path, device, model_file):
    (tmp_path / "disk").mkdir()
    mounting = in_mount_namespace("-t", "tmpfs", "-o", "size=4m", "none", tmp_path / "disk")
    if not mounting:
        pytest.skip("a mount namespace is not permitted here")
    press = Service(tmp_path, press_config(device, model_file), state="disk/state", prefix=mounting)
    press.launch()
    try:
        press.state = Path(f"/proc/{press.process.pid}/root{press.state}")
        eventually(press.answers)
        ballast = press.state.parent / "ballast"
        with pytest.raises(OSError):
            ballast.write_bytes(bytes(5 << 20))

        entries = []

        def entry_fails():
            entries.append(press.request(command="lab_add", monitor="bond", values=[0.5], at="now"))
            return entries[-1]["status"]

        assert eventually(entry_fails) == 1 and "not stored" in entries[-1]["error"] and "full" in entries[-1]["error"]
        eventually(lambda: press.standing("system"))
        limit_alert_comes_and_goes(press, device)
        assert "would not survive" in press.request(command="pin", monitor="bond")["error"]
        assert "old config runs on" in press.request(command="reload")["error"]

        ballast.unlink()
        eventually(lambda: not press.standing("system"))
        assert press.result(command="lab_add", monitor="bond", values=[0.5], at="now")["id"] == len(entries)
        press.stop()
        assert system_alerts_logged(press) == ["raised", "cleared"]
    finally:
        press.kill()


def test_a_stalled_disk_stops_only_the_writing(tmp_path, device, model_file, faults):
    with Service(tmp_path, press_config(device, model_file), faults.environment) as press:
        faults.set(DISK_STALLS)
        limit_alert_comes_and_goes(press, device)
        eventually(lambda: press.standing("system"))
        reply = press.request(command="lab_add", monitor="bond", values=[0.5], at="now")
        assert reply["status"] == 1 and "not stored" in reply["error"]
        faults.set()
        eventually(lambda: press.events("system") == ["raised", "cleared"])
        assert press.events("limit") == ["raised", "cleared"] and press.json("lab", "list") == []
        assert press.status()["service"]["dropped_samples"] == 0
