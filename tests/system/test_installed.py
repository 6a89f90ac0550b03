"""One machine's life with millwatch, from the first install to the purge. The tests run in order."""
import grp
import os
import random
import re
import shutil
import signal
import socket
import stat
import struct
import time
import urllib.request
import zipfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from devices import SerialDevice, TcpDevice
from machine import (CONFIG, PACKAGE, STATE, attempt, eventually, journal, millwatch_json, reload_with, run, status,
                     stored, unit_property)

UNITS = ("millwatch", "millwatch-web", "millwatch-publish")
PLC = TcpDevice()


def site(links="", tags="", monitor="bond"):
    return f"""
links:
  plc: {{tcp: "{PLC.address}", unit_id: 1, period: 100ms, timeout: 20s}}
  dead: {{tcp: "127.0.0.1:9", unit_id: 1, period: 100ms}}
{links}
tags:
  glue: {{link: plc, holding: 0, type: uint16}}
  unreachable: {{link: dead, holding: 0, type: uint16}}
{tags}
monitors:
  {monitor}: {{target: lab, inputs: [glue], period: 1s}}
alerts: {{on_delay: 200ms, off_delay: 2s}}
web: {{listen: "127.0.0.1:8080"}}
hmi: {{listen: "127.0.0.1:502"}}
"""


def link_alert(link):
    return [alert for alert in status()["alerts"] if (alert["kind"], alert["subject"]) == ("link", link)]


def lab_values(monitor="bond", user=None):
    return [result["value"] for result in millwatch_json("lab", "list", monitor, user=user)]


def await_new_process(old):
    eventually(lambda: unit_property("ActiveState") == "active" and unit_property("MainPID") not in ("0", old))


def test_the_package_installs_and_its_config_polls_nothing():
    # A limit this low drops nearly everything of a unit that is subject to it.
    with open("/etc/systemd/journald.conf", "a") as settings:
        settings.write("RateLimitBurst=2\nRateLimitIntervalSec=1h\n")
    run("systemctl", "restart", "systemd-journald")
    run("dpkg", "--install", PACKAGE)
    assert [unit_property("ActiveState", unit) for unit in UNITS] == ["active", "inactive", "inactive"]
    assert [unit_property("UnitFileState", unit) for unit in UNITS] == ["enabled", "disabled", "disabled"]
    assert (status()["tags"], status()["links"]) == ({}, {})
    assert Path(f"/proc/{unit_property('MainPID')}").owner() == Path("/run/millwatch").owner() == "millwatch"
    files = run("dpkg", "--listfiles", "millwatch")
    for name in ("millwatch.1", "millwatchd.8", "millwatch.yaml.5", "completions/millwatch", "millwatch.catalog"):
        assert name in files
    for example in ("press", "conveyor"):
        run("millwatch", "-c", f"/usr/share/doc/millwatch/examples/{example}.yaml", "check")


@pytest.mark.parametrize("unit", UNITS)
def test_exposure(unit):
    exposure = float(re.search(r"Overall exposure level for .*: ([\d.]+)", run("systemd-analyze", "security", unit))[1])
    print(exposure, end=" ")
    assert exposure <= 1.5


def test_ready_waits_for_no_device_and_an_alert_reaches_the_journal():
    CONFIG.write_text(site())
    run("systemctl", "restart", "millwatch")
    eventually(lambda: status()["tags"]["glue"]["value"] == 42)
    entry, = eventually(lambda: journal("MILLWATCH_KIND=link", "MILLWATCH_SUBJECT=dead"))
    assert (entry["MILLWATCH_EVENT"], entry["_SYSTEMD_UNIT"]) == ("raised", "millwatch.service")
    assert int(entry["PRIORITY"]) <= 4 and "dead" in entry["MESSAGE"]
    assert entry["MESSAGE_ID"] in run("journalctl", "--list-catalog", entry["MESSAGE_ID"])


def test_only_the_group_gets_in():
    run("useradd", "--no-user-group", "--groups", "millwatch", "anna")
    run("useradd", "--no-user-group", "stranger")
    assert millwatch_json("lab", "add", "bond", 0.45, "--at", "now", user="anna")["author"] == "anna"
    assert lab_values(user="anna") == [0.45]
    run("millwatch", "backup", "/tmp/anna.db", user="anna")
    for words in (["status"], ["export", "lab"], ["backup", "/tmp/stranger.db"]):
        done = attempt("millwatch", *words, user="stranger")
        assert done.returncode and "group" in done.stderr and not done.stdout, words
    for path in (STATE, *STATE.iterdir()):
        assert path.group() == "millwatch" and not path.stat().st_mode & stat.S_IRWXO, path


def test_a_second_service_is_refused():
    done = attempt("millwatchd")
    assert done.returncode == 1 and "already running" in done.stderr
    assert link_alert("dead")


def test_a_reload_keeps_links_alerts_and_a_renamed_monitors_data():
    before = unit_property("MainPID"), PLC.connections, link_alert("dead")[0]["since"]
    reload_with(site(monitor="strength"))
    assert list(status()["monitors"]) == ["strength"]
    assert "0.45" in run("millwatch", "export", "lab", "bond")
    reload_with(site())
    assert lab_values() == [0.45]
    assert (unit_property("MainPID"), PLC.connections, link_alert("dead")[0]["since"]) == before
    assert len(journal("MILLWATCH_SUBJECT=dead")) == 1


def test_a_bad_config_fails_the_reload_and_the_old_one_runs_on():
    process = unit_property("MainPID")
    CONFIG.write_text(site().replace("inputs: [glue]", "inputs: [gluu]"))
    assert attempt("systemctl", "reload", "millwatch").returncode
    assert any(re.search(r"millwatch.yaml:\d+: .*gluu", entry["MESSAGE"]) for entry in journal("-u", "millwatch"))
    PLC.value = 43
    eventually(lambda: status()["tags"]["glue"]["value"] == 43)
    assert (unit_property("MainPID"), unit_property("ActiveState")) == (process, "active")
    CONFIG.write_text(site())


def test_serial_ports_work_and_other_devices_are_closed():
    """No device stands behind these numbers, so the error tells whether the unit's policy let the driver be asked."""
    numbers = {"ttyS190": (4, 254), "ttyUSB200": (188, 200), "ttyACM200": (166, 200), "other": (61, 200)}
    for name, number in numbers.items():
        os.mknod(f"/dev/{name}", stat.S_IFCHR, os.makedev(*number))
        os.chown(f"/dev/{name}", 0, grp.getgrnam("dialout").gr_gid)
        os.chmod(f"/dev/{name}", 0o660)
    ports = {name: f"/dev/{name}" for name in numbers} | {"bus": SerialDevice().path}
    reload_with(site(
        "".join(f"  {name}: {{serial: {{device: {path}, baud: 19200, parity: none}}, unit_id: 1}}\n"
                for name, path in ports.items()),
        "".join(f"  on_{name}: {{link: {name}, holding: 0, type: uint16}}\n" for name in ports)))
    eventually(lambda: status()["tags"]["on_bus"]["value"] == 77)
    for name in numbers:
        trouble = eventually(lambda: status()["links"][name]["reason"])
        assert ("permission" in trouble or "DeviceAllow" in trouble) == (name == "other"), trouble


def test_no_alert_is_lost_to_the_rate_limit():
    names = [f"burst{number}" for number in range(60)]
    reload_with(site(
        "".join(f"  {name}: {{tcp: '127.0.0.{number + 2}:9', unit_id: 1}}\n" for number, name in enumerate(names)),
        "".join(f"  on_{name}: {{link: {name}, holding: 0, type: uint16}}\n" for name in names)))
    eventually(lambda: {entry["MILLWATCH_SUBJECT"] for entry in journal("MILLWATCH_EVENT=raised")} >= set(names))
    reload_with(site())
    eventually(lambda: len(journal(*(f"MILLWATCH_KIND={kind}" for kind in ("link", "sensor", "lab", "system"))))
               == stored("SELECT count(*) FROM alerts")[0][0])


def test_a_flapping_link_does_not_flood_the_journal():
    before, connections = len(journal("-u", "millwatch")), PLC.connections
    flaps = 0

    def has_flapped():
        nonlocal flaps
        for PLC.mute in (True, False):
            time.sleep(0.3)
        flaps += 1
        return min(flaps, PLC.connections - connections) >= 12

    eventually(has_flapped)
    eventually(lambda: not link_alert("plc"))
    assert len(journal("-u", "millwatch")) - before <= 6


def test_imported_history_trains_inside_the_sandbox():
    start, numbers = datetime.now(timezone.utc) - timedelta(days=9), random.Random(1)
    rows = [((start + timedelta(hours=hour)).isoformat(), numbers.uniform(30, 50)) for hour in range(200)]
    Path("/tmp/history.csv").write_text("time,glue\n" + "".join(f"{at},{glue}\n" for at, glue in rows))
    Path("/tmp/lab.csv").write_text("time,reported,value\n" + "".join(
        f"{at},{at},{glue / 100 + numbers.gauss(0, 0.01)}\n" for at, glue in rows[20:]))
    run("millwatch", "import", "/tmp/history.csv", "--lab", "/tmp/lab.csv", user="anna")
    assert eventually(lambda: status()["monitors"]["bond"]["estimate"]) == pytest.approx(0.43, abs=0.05)
    assert eventually(lambda: journal("MILLWATCH_VERDICT=installed")) and not journal("MILLWATCH_VERDICT=failed")


def test_a_killed_service_comes_back_with_what_it_confirmed():
    process = unit_property("MainPID")
    run("millwatch", "lab", "add", "bond", 0.4321, "--at", "now")
    os.kill(int(process), signal.SIGKILL)
    await_new_process(process)
    assert 0.4321 in lab_values() and link_alert("dead") and status()["monitors"]["bond"]["model"]


def test_the_watchdog_is_fed_only_while_the_loop_turns():
    assert unit_property("WatchdogUSec") == "30s"
    drop_in = Path("/run/systemd/system/millwatch.service.d/quick.conf")
    drop_in.parent.mkdir()
    drop_in.write_text("[Service]\nWatchdogSec=3s\nWatchdogSignal=SIGKILL\n")
    run("systemctl", "daemon-reload")
    run("systemctl", "restart", "millwatch")
    process = unit_property("MainPID")
    time.sleep(4)
    assert unit_property("MainPID") == process
    os.kill(int(process), signal.SIGSTOP)
    await_new_process(process)
    assert journal("UNIT_RESULT=watchdog")
    drop_in.unlink()
    run("systemctl", "daemon-reload")
    run("systemctl", "restart", "millwatch")


def fetch(path):
    with urllib.request.urlopen(f"http://127.0.0.1:8080{path}", timeout=30) as page:
        return page.read()


def hmi_answers():
    with socket.create_connection(("127.0.0.1", 502), timeout=5) as hmi:
        hmi.sendall(struct.pack(">HHHBBHH", 1, 0, 6, 1, 3, 0, 1))
        return hmi.recv(100)[7] == 3


def test_the_publisher_runs_in_its_unit_and_outlives_the_service():
    run("systemctl", "enable", "--now", "millwatch-publish")
    assert hmi_answers()
    run("systemctl", "stop", "millwatch")
    assert hmi_answers()
    assert 0.45 in lab_values(user="anna")
    run("systemctl", "start", "millwatch")


def test_the_dashboard_reads_the_store_from_its_read_only_unit():
    run("systemctl", "enable", "--now", "millwatch-web")
    assert b"millwatch_" in fetch("/metrics") and b"Dygraph" in fetch("/dygraph.min.js")
    run("millwatch", "lab", "add", "bond", 0.4567, "--at", "-1min")
    results = f"/api/results?monitor=bond&from=0&to={time.time() * 1000:.0f}"
    assert b"0.4567" in fetch(results)
    run("systemctl", "stop", "millwatch", "millwatch-publish")
    assert b"0.4567" in fetch(results)
    run("systemctl", "start", "millwatch", "millwatch-publish")


def save_workbook(path, rows):
    cells = "".join("<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) + "</row>"
                    for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/workbook.xml",
                      '<workbook xmlns:r="r"><sheets><sheet name="Lab" r:id="1"/></sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels",
                      '<Relationships><Relationship Id="1" Type="/worksheet" Target="lab.xml"/></Relationships>')
        book.writestr("xl/lab.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")


def test_the_unit_reads_a_workbook_from_a_watched_folder_and_names_one_that_it_may_not():
    def troubles():
        return [alert["message"] for alert in status()["alerts"] if alert["subject"] == "lab_files"]

    folder, cut = Path("/srv/lab"), datetime.now(timezone.utc) - timedelta(minutes=7)
    folder.mkdir(mode=0o755)
    save_workbook(folder / "lab.xlsx", [["time", "value"], [f"{cut:%FT%TZ}", 0.4321]])
    (folder / "lab.xlsx").chmod(0o600)
    reload_with(site().replace("target: lab,", f"target: lab, lab: {{watch: {folder}}},"))
    assert "lab.xlsx: Permission denied" in eventually(troubles)[0]
    (folder / "lab.xlsx").chmod(0o644)
    eventually(lambda: 0.4321 in lab_values() and not troubles())
    reload_with(site())


def test_an_upgrade_keeps_config_and_data():
    run("dpkg-deb", "--raw-extract", PACKAGE, "/tmp/newer")
    control = Path("/tmp/newer/DEBIAN/control")
    control.write_text(re.sub(r"(?m)^(Version: .*)$", r"\1+1", control.read_text()))
    run("dpkg-deb", "--build", "-Znone", "/tmp/newer", "/tmp/newer.deb")
    results, processes = lab_values(), [unit_property("MainPID", unit) for unit in UNITS]
    run("dpkg", "--install", "/tmp/newer.deb")
    for unit, process in zip(UNITS, processes):
        assert unit_property("MainPID", unit) not in ("0", process), unit
    assert CONFIG.read_text() == site() and lab_values() == results and link_alert("dead")


def test_a_damaged_store_stops_the_service_until_a_backup_is_restored():
    results = lab_values()
    run("millwatch", "backup", "/tmp/good.db")
    run("systemctl", "stop", *UNITS)
    with open(STATE / "millwatch.db", "r+b") as store:
        store.truncate(8192)
    assert attempt("systemctl", "start", "millwatch").returncode
    assert unit_property("ActiveState") == "failed"
    assert any("millwatch.db is damaged" in entry["MESSAGE"] for entry in journal("-u", "millwatch"))
    run("millwatch", "backup", "--restore", "/tmp/good.db")
    run("systemctl", "start", "millwatch")
    run("millwatch", "lab", "add", "bond", 0.44, "--at", "now")
    assert lab_values() == results + [0.44]


def test_the_demo_runs_for_any_user():
    assert "cleared" in run("millwatch", "demo", user="stranger")


def test_a_purge_stops_every_unit_and_keeps_the_data():
    run("systemctl", "start", *UNITS)
    run("dpkg", "--purge", "millwatch")
    assert not CONFIG.exists() and not shutil.which("millwatchd") and attempt("pgrep", "millwatch").returncode
    assert stored("SELECT count(*) FROM lab")[0][0] > 100


@pytest.mark.skipif(not Path("/test/from-source").exists(), reason="no build directory was given")
def test_an_install_from_source_runs_without_the_checkout():
    shutil.rmtree(STATE)
    shutil.copytree("/test/from-source/usr/local", "/usr/local", dirs_exist_ok=True)
    shutil.copytree("/test/from-source/etc/millwatch", "/etc/millwatch", dirs_exist_ok=True)
    run("systemd-sysusers")
    run("systemctl", "daemon-reload")
    run("systemctl", "enable", "--now", "millwatch")
    assert os.readlink(f"/proc/{unit_property('MainPID')}/exe") == "/usr/local/bin/millwatchd"
    reload_with(site())
    eventually(lambda: status()["tags"]["glue"]["value"] == 43)
    assert "cleared" in run("/usr/local/bin/millwatch", "demo", user="stranger")
