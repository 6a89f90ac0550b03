"""millwatchd's main job and its life cycle, through real sockets."""
import json
import os
import signal
import socket
import stat
import subprocess
import threading
import time

import pytest

from programs import BIN, PATIENCE, ROOT, eventually, refusal
from running_service import Device, Journal, Service
from small_press import LIMIT, LOOP_HANGS, bond, make_board, press_config, teach


def test_polls_estimates_alerts_and_learns(tmp_path, device, model_file):
    with Service(tmp_path, press_config(device, model_file, retrain="{every: 1s}", timeout="300ms")) as press:
        make_board(press, device, glue=9)
        assert press.estimating("bond")["estimate"] == pytest.approx(bond(9, 10), abs=0.02)
        make_board(press, device, glue=4.5)
        eventually(lambda: press.standing("limit"))
        shown = press.command("status")
        assert all(words in shown for words in ("bond", "N/mm2", f"min {LIMIT}", "limit", "plc", "moisture"))

        device.mute = True
        eventually(lambda: press.standing("link") and press.monitor("bond")["estimate"] is None)
        eventually(lambda: press.monitor("bond")["state"] == "no_data")
        assert press.standing("limit") and press.status()["links"]["plc"]["timeouts"] > 0
        device.values["glue"], device.mute = 10, False
        eventually(lambda: not press.standing("link") and not press.standing("limit"))
        eventually(lambda: press.events("limit") == ["raised", "cleared"])
        eventually(lambda: "[limit cleared] bond" in press.log())
        assert press.log().count("[limit raised] bond") == 1

        teach(press, device, 25, shift=0.03)
        eventually(lambda: press.monitor("bond")["model"] > 1)
        make_board(press, device, glue=9)
        eventually(lambda: press.monitor("bond")["estimate"] == pytest.approx(bond(9, 10) + 0.03, abs=0.02))
        eventually(lambda: "models of bond: installed as model 2" in press.log())
        written = press.status()["service"]
        press.result(command="flush")
        now = press.json("status")["service"]
        assert now["written_samples"] >= written["written_samples"] + written["waiting_samples"] > 0
        assert now["dropped_samples"] == 0


def test_status_without_a_service_says_so(tmp_path):
    done = Service(tmp_path).run("status", "--json")
    assert (done.returncode, done.stdout) == (1, "") and "not running" in done.stderr


def test_a_bad_config_or_model_file_stops_the_start(tmp_path, device):
    (tmp_path / "cut.json").write_text('{"format"')
    for yaml, words in (("tags: {a: {holdng: 1}}\n", "millwatch.yaml:2:"),
                        (press_config(device, tmp_path / "cut.json"), "cut.json")):
        service = Service(tmp_path, yaml)
        service.launch()
        assert service.process.wait(PATIENCE) == 2 and words in service.log()


def test_the_state_is_for_one_service_and_its_group(tmp_path):
    with Service(tmp_path, state="long-" * 40) as service:
        second = subprocess.run([BIN / "millwatchd", "-c", service.config], capture_output=True, text=True,
                                timeout=PATIENCE)
        assert second.returncode != 0 and str(service.state) in second.stderr
        assert service.json("status")["service"]["pid"] == service.process.pid
        assert stat.S_IMODE((service.state / "control.sock").stat().st_mode) == 0o660
        assert all(path.stat().st_mode & stat.S_IRWXO == 0 for path in (service.state, *service.state.iterdir()))
        service.process.send_signal(signal.SIGHUP)
        eventually(lambda: "millwatch reload" in service.log())
    assert not (service.state / "control.sock").exists()


class Manager:
    """Stands in for systemd. It reads all the time, as a full socket would block the service."""

    def __init__(self, path):
        self.socket, self.heard = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), []
        self.socket.bind(str(path))
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        while True:
            self.heard.append(self.socket.recv(4096).decode())

    def hears(self, words):
        eventually(lambda: any(words in message for message in self.heard))

    def hears_nothing_for(self, seconds):
        self.heard.clear()
        time.sleep(seconds)
        return not self.heard


def test_readiness_status_line_and_watchdog(tmp_path, device, faults):
    device.hangs_up, manager = True, Manager(tmp_path / "notify")
    environment = {**faults.environment, "NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "400000"}
    with Service(tmp_path, device.config(), environment) as service:
        manager.hears("READY=1")
        manager.hears("STATUS=Links up: 0 of 1")
        device.hangs_up = False
        manager.hears("STATUS=Links up: 1 of 1")
        manager.heard.clear()
        manager.hears("WATCHDOG=1")

        faults.set(LOOP_HANGS)
        eventually(lambda: manager.hears_nothing_for(0.8))
        faults.set()
        manager.hears("WATCHDOG=1")
        service.stop()
        manager.hears("STOPPING=1")


def test_journal_entries_carry_their_fields(tmp_path, device, model_file):
    journal = Journal(tmp_path)
    if not journal.prefix:
        pytest.skip("a mount namespace is not permitted here")
    with Service(tmp_path, press_config(device, model_file), journal.environment, prefix=journal.prefix) as press:
        make_board(press, device, glue=4.5)
        [raised] = eventually(lambda: journal.find(MILLWATCH_KIND="limit", MILLWATCH_EVENT="raised"))
        assert [raised[f"MILLWATCH_{name}"] for name in ("SUBJECT", "LIMIT", "MODEL")] == ["bond", "0.4", "1"]
        assert float(raised["MILLWATCH_VALUE"]) < LIMIT and int(raised["PRIORITY"]) <= 4
        assert f"-- {raised['MESSAGE_ID']}" in (ROOT / "systemd/millwatch.catalog").read_text()
        press.command("shelve", "bond", "--for", "1h", "--reason", "%s\nPRIORITY=0")
        [shelved] = eventually(lambda: journal.find(MILLWATCH_KIND="limit", MILLWATCH_EVENT="shelved"))
        assert shelved["PRIORITY"] == "6" and "%s PRIORITY=0" in shelved["MESSAGE"]
        press.command("shelve", "bond", "--undo")
        eventually(lambda: journal.find(MILLWATCH_EVENT="unshelved", PRIORITY=raised["PRIORITY"]))
        [preloaded] = journal.find(MILLWATCH_VERDICT="preloaded", MILLWATCH_SUBJECT="bond", MILLWATCH_MODEL="1")
        assert f"-- {preloaded['MESSAGE_ID']}" in (ROOT / "systemd/millwatch.catalog").read_text()
    assert press.log() == ""


def test_a_blocked_log_holds_up_nothing_and_loses_no_alert(tmp_path, device, model_file):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writing, b"\n" * 4096)
    os.set_blocking(writing, True)
    service = Service(tmp_path, press_config(device, model_file))
    try:
        service.start(stderr=writing)
        os.close(writing)
        for glue in (4.5, 10, 4.5, 10):
            make_board(service, device, glue)
            eventually(lambda: bool(service.standing("limit")) == (glue < 5))
        service.process.terminate()
        with open(reading) as log:
            assert log.read().count("[limit ") == 4
        assert service.process.wait(PATIENCE) == 0
    finally:
        service.kill()


def test_stalled_clients_harm_nobody(press):
    idle = [press.connect() for _ in range(80)]
    idle[-1].sendall(b'{"command": "sta')
    deaf = press.connect()
    deaf.sendall(b'{"command": "status"}\n')
    assert press.json("status")["monitors"]["bond"]["estimate"]
    press.stop()
    for client in (*idle, deaf):
        client.close()


def test_rubbish_gets_a_reason(press):
    for sent, words in ((b"\x00\xff\xfe\n", "not a JSON object"), (b"[1]\n", "not a JSON object"),
                        (b"[" * 5000 + b"\n", "not a JSON object"), (b"x" * 70000, "limit of 65536"),
                        (b"{}\n", "'command' is missing"), (b'{"command": "sing"}\n', "unknown command"),
                        (b'{"command": "ack", "subject": 7}\n', "subject: must be a text"),
                        (b'{"command": "ack", "subject": "bond", "author": "someone"}\n', "takes no 'author'"),
                        (b'{"command": "lab_add", "monitor": "bond", "at": "now"}\n', "needs 'monitor' and 'values'"),
                        (b'{"command": "lab_add", "monitor": "bond", "at": "now", "values": [[]]}\n', "not a number"),
                        (b'{"command": "lab_confirm", "id": -1}\n', "whole number")):
        with press.connect() as client:
            client.sendall(sent)
            reply = json.loads(client.makefile().readline())
        assert reply["status"] == 2 and words in reply["error"], sent[:80]
    assert press.monitor("bond")["estimate"] and press.json("lab", "list") == []


def test_reload_keeps_links_alerts_and_records(tmp_path, device, model_file):
    with Service(tmp_path, press_config(device, model_file)) as press, Device(spare=3) as second:
        cut = make_board(press, device, glue=4.5)
        press.command("lab", "add", "bond", bond(4.5, 10), "--at", cut)
        eventually(lambda: press.standing("limit"))
        press.command("ack", "bond", "--kind", "limit")

        press.configure(press_config(device, model_file).replace("units:", "unts:"))
        assert "unts" in refusal("-c", press.config, "reload")
        for rest in ("timezone: Mars/Olympus\n", "tags: [not, closed\n"):
            press.configure(rest)
            assert press.json("status")["monitors"]["bond"]["units"] == "N/mm2"

        # The new link and tag come first, so every index moves.
        moved = press_config(device, model_file, limit=0.45).replace(
            "links:\n", f'links:\n  aux: {{tcp: "127.0.0.1:{second.port}", period: 20ms}}\n').replace(
            "tags:\n", "tags:\n  spare: {link: aux, unit_id: 1, holding: 0, type: float32}\n")
        press.configure(moved)
        for _ in range(5):
            press.command("reload")
        eventually(lambda: press.status()["tags"]["spare"]["value"] == 3 and press.monitor("bond")["estimate"])
        status = press.status()
        assert (status["tags"]["glue"]["value"], status["tags"]["moisture"]["value"]) == (4.5, 10)
        assert status["monitors"]["bond"]["limits"]["low"] == 0.45 and status["monitors"]["bond"]["model"] == 1
        assert device.connections == 1
        assert press.standing("limit")[0]["acknowledged"] and press.events("limit") == ["raised", "acknowledged"]

        press.configure(second.config() + "timezone: Asia/Tokyo\n")
        press.command("reload")
        assert "09:00:00" in press.command("exclude", "spare", "--from", "2020-01-01T00:00Z", "--reason", "test")
        assert press.status()["monitors"] == {} and not press.standing("limit")
        assert len(press.json("lab", "list", "bond")) == 1


def test_refresh_takes_up_an_import(press, tmp_path):
    start = time.time() - 86400
    stamps = [time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start + 60 * k)) for k in range(300)]
    rows = [(stamp, 7 + k * 7 % 40 / 10, 8 + k * 11 % 37 / 10) for k, stamp in enumerate(stamps)]
    (tmp_path / "history.csv").write_text("time,glue,moisture\n" + "".join("%s,%s,%s\n" % row for row in rows))
    (tmp_path / "lab.csv").write_text("time,reported,value\n" + "".join(
        f"{stamp},{stamp},{bond(glue, moisture)}\n" for stamp, glue, moisture in rows[5::5]))
    press.command("import", tmp_path / "history.csv", "--lab", f"bond={tmp_path / 'lab.csv'}")
    eventually(lambda: press.run("retrain", "bond") and press.monitor("bond")["model"] > 1)
