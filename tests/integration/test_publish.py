"""`millwatch publish` between the real service and the real Mosquitto and mbpoll."""
import contextlib
import getpass
import json
import math
import re
import shutil
import signal
import socket
import sqlite3
import struct
import subprocess
import threading

from modbus_devices import listening
from programs import BIN, PATIENCE, eventually, free_port, millwatch
from running_service import Device, Service
from side_by_side import SideBySide

scenario = SideBySide()
MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


def start(cleanup, *words, **options):
    process = cleanup.enter_context(subprocess.Popen(list(map(str, words)), **options))
    cleanup.callback(process.kill)
    return process


class Site:
    """A service whose monitor `bond` estimates twice the tag `glue`, and alerts below 8."""

    def __init__(self, folder, cleanup, outputs):
        self.folder, self.cleanup, self.outputs = folder, cleanup, outputs
        (folder / "rows.csv").write_text("glue,bond\n" + "".join(f"{k % 11},{k % 11 * 2}\n" for k in range(66)))
        millwatch("train", folder / "rows.csv", "--target", "bond", "--method", "ridge", "--out", folder / "model.json")
        self.device = cleanup.enter_context(Device(glue=7))
        self.service = Service(folder, self.config("bond"))
        cleanup.callback(self.service.start().kill)

    def config(self, *monitors):
        keys = "{target: lab, inputs: [glue], period: 50ms, models: [model.json], limits: {low: 8}, units: MPa}"
        lines = "".join(f"  {name}: {keys}\n" for name in monitors)
        return (f"{self.device.config()}monitors:\n{lines}"
                f"alerts: {{on_delay: 50ms, off_delay: 50ms}}\n{self.outputs}\n")

    def publish(self):
        with open(self.folder / "publish.log", "a") as log:
            self.publisher = start(self.cleanup, BIN / "millwatch", "-c", self.service.config, "publish", stderr=log)

    def log(self):
        return (self.folder / "publish.log").read_text()

    def stop_publishing(self):
        self.publisher.terminate()
        assert self.publisher.wait(PATIENCE) == 0, self.log()

    def alert(self, raised):
        self.device.values["glue"] = 2 if raised else 7
        eventually(lambda: self.service.events("limit")[-1:] == ["raised" if raised else "cleared"])


class Broker:
    def __init__(self, folder, cleanup, settings="allow_anonymous true", login=()):
        self.folder, self.cleanup, self.login, self.port = folder, cleanup, login, free_port()
        self.configure(settings)

    def configure(self, settings):
        (self.folder / "broker.conf").write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {self.folder}/\nlog_dest none\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n")

    def start(self):
        self.process = start(self.cleanup, MOSQUITTO, "-c", self.folder / "broker.conf")
        eventually(lambda: listening(self.port))
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def client(self, *words):
        return ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(self.port), *map(str, self.login), *words]

    def heard(self, topic):
        """What a new subscriber gets within a second, which on a busy machine may be nothing."""
        return subprocess.run(self.client("-t", topic, "-C", "1", "-W", "1"), capture_output=True, text=True).stdout

    def retained(self, topic):
        return json.loads(eventually(lambda: self.heard(topic)))

    def keep_events(self):
        """Opens a lasting session, so that the broker keeps events for take_events()."""
        subprocess.run(self.client("-t", "mill/alerts/events", "-q", "1", "-c", "-i", "historian", "-E"), check=True)

    def take_events(self):
        """A list that fills with the limit alerts' events, each id once, in the order of their first arrival."""
        events, ids = [], set()
        words = self.client("-t", "mill/alerts/events", "-q", "1", "-c", "-i", "historian")
        process = start(self.cleanup, *words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

        def gather():
            with contextlib.suppress(ValueError):
                for event in map(json.loads, process.stdout):
                    self.repeats += event["id"] in ids
                    if event["kind"] == "limit" and event["id"] not in ids:
                        events.append(event)
                    ids.add(event["id"])

        self.repeats = 0
        threading.Thread(target=gather, daemon=True).start()
        return events

    def section(self, more=""):
        return f'mqtt: {{broker: "127.0.0.1:{self.port}", topic: mill, {more}}}'


def estimate_at(broker, monitor="bond"):
    return broker.retained(f"mill/monitors/{monitor}")["estimate"]


def kinds(events):
    assert [event["id"] for event in events] == sorted(event["id"] for event in events)
    return [event["event"] for event in events]


@scenario()
def state_is_retained_and_withdrawn_with_the_service(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    site.publish()
    message = eventually(lambda: (now := broker.retained("mill/monitors/bond"))["estimate"] and now)
    assert math.isclose(message["estimate"], 14, abs_tol=0.5)
    assert message["units"] == "MPa" and message["limits"]["low"] == 8 and message["valid_until"] > message["time"]
    eventually(lambda: broker.retained("mill/status") == {"online": True, "service": True})
    site.alert(True)
    eventually(lambda: "limit" in [alert["kind"] for alert in broker.retained("mill/alerts/active")])

    site.service.kill()
    eventually(lambda: broker.retained("mill/status") == {"online": True, "service": False})
    message = eventually(lambda: (now := broker.retained("mill/monitors/bond"))["estimate"] is None and now)
    assert message["state"] == "unknown"
    assert "limit" in [alert["kind"] for alert in broker.retained("mill/alerts/active")]

    site.service.configure(site.config("core"))
    site.service.start()
    eventually(lambda: estimate_at(broker, "core") and not broker.heard("mill/monitors/bond"))
    site.stop_publishing()
    eventually(lambda: broker.retained("mill/status")["online"] is False and estimate_at(broker, "core") is None)


@scenario()
def a_killed_publisher_leaves_its_will_and_its_estimate_expires(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    site.publish()
    eventually(lambda: estimate_at(broker))
    assert "another 'millwatch publish'" in site.service.run("publish").stderr
    site.publisher.kill()
    eventually(lambda: broker.retained("mill/status") == {"online": False, "service": False})
    eventually(lambda: not broker.heard("mill/monitors/bond"))


@scenario()
def alerts_follow_in_order_after_the_broker_or_the_publisher_was_away(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    site.alert(True)
    site.alert(False)  # before the first run, so they are history
    broker.keep_events()
    site.publish()
    eventually(lambda: estimate_at(broker))

    broker.stop()
    site.alert(True)
    site.alert(False)
    broker.start()
    events = broker.take_events()
    eventually(lambda: len(events) == 2)
    cursor = site.service.state / "publish/mqtt-cursor.json"
    eventually(lambda: json.loads(cursor.read_text())["id"] >= events[-1]["id"])

    site.stop_publishing()
    site.alert(True)
    for _ in range(50):  # more than go out at once
        site.service.result(command="shelve", subject="bond", reason='a "trial"', **{"for": "1h"})
        site.service.result(command="unshelve", subject="bond")
    site.alert(False)
    site.publish()
    eventually(lambda: len(events) == 104)
    assert kinds(events) == ["raised", "cleared", "raised", *["shelved", "unshelved"] * 50, "cleared"]
    assert broker.repeats == 0 and events[0]["subject"] == "bond" and events[0]["limit"] == 8
    site.stop_publishing()


@scenario()
def alerts_that_a_frozen_broker_never_confirmed_are_sent_again(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    broker.keep_events()
    broker.stop()  # which saves the session
    broker.start()
    site.publish()
    eventually(lambda: estimate_at(broker))
    broker.process.send_signal(signal.SIGSTOP)
    site.alert(True)
    site.alert(False)
    site.stop_publishing()
    broker.process.kill()
    broker.process.wait()
    site.publish()
    events = broker.start().take_events()
    eventually(lambda: kinds(events) == ["raised", "cleared"])


@scenario()
def alerts_of_a_new_store_are_not_taken_for_old_ones(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    broker.keep_events()
    site.publish()
    eventually(lambda: estimate_at(broker))
    site.alert(True)
    site.alert(False)
    first = broker.take_events()
    eventually(lambda: len(first) == 2)
    site.service.stop()
    for file in site.service.state.glob("millwatch.*"):
        file.unlink()
    site.service.start()
    site.alert(True)
    eventually(lambda: broker.repeats or len(first) == 3)


@scenario()
def alerts_are_not_skipped_after_the_record_moved_back_with_the_clock(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    broker.keep_events()
    site.alert(True)
    site.publish()
    eventually(lambda: estimate_at(broker))
    site.stop_publishing()
    site.alert(False)
    with contextlib.closing(sqlite3.connect(site.service.state / "millwatch.db", timeout=PATIENCE)) as store, store:
        store.execute("UPDATE alerts SET time = time - 3600000000, since = since - 3600000000")
    site.publish()
    events = broker.take_events()
    eventually(lambda: kinds(events) == ["cleared"])


@scenario()
def an_unreachable_broker_holds_up_neither_the_hmi_nor_the_stop(folder, cleanup):
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    cleanup.enter_context(socket.create_connection(listener.getsockname()))  # fills its queue
    panel = Panel(folder, cleanup, more=f'mqtt: {{broker: "127.0.0.1:{listener.getsockname()[1]}"}}')
    valid = panel.map()["bond", "valid"]
    eventually(lambda: panel.read(valid))
    panel.site.stop_publishing()


@scenario()
def a_broker_that_speaks_only_the_old_protocol(folder, cleanup):
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(PATIENCE)
    site = Site(folder, cleanup, f'mqtt: {{broker: "127.0.0.1:{listener.getsockname()[1]}", topic: mill}}')
    site.publish()
    for version, answer in ((5, 1), (4, 0)):
        peer = cleanup.enter_context(listener.accept()[0])
        assert b"MQTT" + bytes([version]) in peer.recv(999)
        peer.sendall(bytes([0x20, 2, 0, answer]))
    eventually(lambda: re.search(b'mill/monitors/bond..{"monitor":"bond"', peer.recv(9999), re.S))


@scenario()
def a_monitor_that_is_renamed_while_the_publisher_is_stopped_loses_its_topic(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    site = Site(folder, cleanup, broker.section())
    site.publish()
    eventually(lambda: estimate_at(broker))
    site.stop_publishing()
    site.service.stop()
    site.service.configure(site.config("core"))
    site.publish()
    eventually(lambda: broker.retained("mill/status") == {"online": True, "service": False})
    eventually(lambda: broker.retained("mill/monitors/bond")["state"] == "unknown")
    site.service.start()
    eventually(lambda: estimate_at(broker, "core") and not broker.heard("mill/monitors/bond"))
    eventually(lambda: "bond" not in (site.service.state / "publish/mqtt-topics.json").read_text())


TOPICS = ["mill/status", "mill/monitors/bond", "mill/alerts/active", "mill/alerts/events"]
ALL_TOPICS = {*TOPICS, "mill/holds/open", "mill/lines"}


@scenario(range(len(TOPICS)))
def a_forbidden_topic_is_named_and_holds_up_no_other(folder, cleanup, number):
    denied = TOPICS[number]
    (folder / "access").write_text("topic read #\n" + "".join(f"topic write {t}\n" for t in ALL_TOPICS - {denied}))
    broker = Broker(folder, cleanup, f"allow_anonymous true\nacl_file {folder}/access").start()
    site = Site(folder, cleanup, broker.section())
    broker.keep_events()
    events = broker.take_events()
    site.publish()
    eventually(lambda: (site.service.state / "publish/mqtt-cursor.json").exists())
    site.alert(True)

    def arrived(topic):
        return kinds(events) == ["raised"] if topic.endswith("events") else broker.heard(topic)

    eventually(lambda: f"{denied}: the broker refused" in site.log())
    eventually(lambda: all(arrived(topic) for topic in TOPICS if topic != denied))
    (folder / "access").write_text("topic readwrite #\n")
    broker.process.send_signal(signal.SIGHUP)
    eventually(lambda: arrived(denied) and f"{denied}: working again" in site.log())
    assert site.log().count("refused") == 1 and "\nMQTT broker" not in site.log()


@scenario(["", "retain: false"])
def a_broker_without_retain_gets_the_state_again_and_again(folder, cleanup, setting):
    broker = Broker(folder, cleanup, "allow_anonymous true\nretain_available false").start()
    site = Site(folder, cleanup, broker.section(setting))
    site.publish()
    eventually(lambda: estimate_at(broker))
    heard = subprocess.run(broker.client("-t", "mill/status", "-C", "1"), capture_output=True, timeout=PATIENCE)
    assert json.loads(heard.stdout)["online"] and "\nMQTT" not in site.log()


class StrictBroker:
    """Of version 5. It refuses a login whose will is on the denied topic, and hangs up on a message to it."""

    def __init__(self, cleanup, denied, farewell):
        self.denied, self.farewell, self.topics = denied.encode(), farewell, set()
        self.listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as peer, contextlib.suppress(OSError, IndexError):
                    stream = peer.makefile("rb")
                    while self.answer(stream, peer):
                        pass
                    peer.shutdown(socket.SHUT_WR)
                    stream.read()

    def answer(self, stream, peer):
        kind, size, shift = stream.read(1)[0], 0, 0
        while (byte := stream.read(1)[0]) & 0x80:
            size, shift = size | (byte & 0x7F) << shift, shift + 7
        body = stream.read(size | byte << shift)
        if kind == 0x10:
            peer.sendall(bytes([0x20, 3, 0, 0x87 * (self.denied in body), 0]))
            return self.denied not in body
        if kind >> 4 == 3:
            topic, rest = body[2:2 + body[1]], body[2 + body[1]:]
            if topic == self.denied:
                peer.sendall(self.farewell)
                return False
            self.topics.add(topic.decode())
            peer.sendall(bytes([0x40, 2]) + rest[:2] if kind & 2 else b"")
        return True


@scenario(range(len(TOPICS)), ["with a reason", "without"])
def a_broker_that_hangs_up_on_a_forbidden_topic_still_gets_the_others(folder, cleanup, number, farewell):
    denied = TOPICS[number]
    broker = StrictBroker(cleanup, denied, b"" if farewell == "without" else bytes([0xE0, 2, 0x87, 0]))
    site = Site(folder, cleanup, f'mqtt: {{broker: "127.0.0.1:{broker.listener.getsockname()[1]}", topic: mill}}')
    site.publish()
    eventually(lambda: (site.service.state / "publish/mqtt-cursor.json").exists())
    site.alert(True)
    eventually(lambda: f"{denied}: the broker refused" in site.log() and broker.topics == ALL_TOPICS - {denied})
    assert ("last will" in site.log()) == (denied == "mill/status")


@scenario()
def a_password_leaves_this_machine_only_with_tls_or_by_consent(folder, cleanup):
    (folder / "password").write_text("secret\n")

    def outcome(command, broker, more=""):
        return Service(folder, f'mqtt: {{broker: "{broker}", user: a, password_file: password, {more}}}').run(command)

    # This address is not a loopback one, yet leads to no other machine.
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    elsewhere = f"0.0.0.0:{listener.getsockname()[1]}"
    for done in (outcome("check", elsewhere), outcome("publish", elsewhere)):
        assert done.returncode == 2 and "allow_clear_password" in done.stderr
    for broker, more in ((elsewhere, "allow_clear_password: true"), (elsewhere, "ca_file: ca.pem"),
                         ("0.0.0.0:8883", ""), ("localhost", ""), ("127.0.0.2", ""), ("[::1]", "")):
        assert outcome("check", broker, more).returncode == 0


def make_certificate(folder, name, names="IP:127.0.0.1"):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", f"subjectAltName={names}", "-keyout", folder / f"{name}.key",
                    "-out", folder / f"{name}.pem"], check=True, capture_output=True)


@scenario(["right", "wrong password", "wrong authority", "wrong name", "no tls", "broker starts late"])
def tls_with_a_password_and_a_client_certificate(folder, cleanup, case):
    make_certificate(folder, "broker", "DNS:elsewhere.test" if case == "wrong name" else "IP:127.0.0.1")
    make_certificate(folder, "line")
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "users", "line", "sécret 1"], check=True)
    (folder / "password").write_text("guess\n" if case == "wrong password" else "\ufeffsécret 1\r\n", "utf-8")
    broker = Broker(folder, cleanup,
                    f"certfile {folder}/broker.pem\nkeyfile {folder}/broker.key\ncafile {folder}/line.pem\n"
                    f"require_certificate true\npassword_file {folder}/users",
                    ["--cafile", folder / "broker.pem", "--cert", folder / "line.pem", "--key", folder / "line.key",
                     "-u", "line", "-P", "sécret 1"])
    authority = "line.pem" if case == "wrong authority" else "broker.pem"
    tls = "" if case == "no tls" else f"ca_file: {authority}, certificate_file: line.pem, key_file: line.key"
    site = Site(folder, cleanup, broker.section(f"user: line, password_file: password, {tls}"))
    if case == "broker starts late":
        site.publish()
        eventually(lambda: "refused" in site.log())
        broker.start()
    else:
        broker.start()
        site.publish()
    cause = {"wrong password": "refused the login", "wrong authority": "ca_file signed",
             "wrong name": "names this host", "no tls": "may need TLS"}.get(case)
    eventually(lambda: cause in site.log() if cause else estimate_at(broker))
    site.stop_publishing()
    assert "sécret" not in site.log()


@scenario()
def mistakes_are_refused_before_it_starts(folder, cleanup):
    (folder / "two-lines").write_text("user\npassword\n")
    for outputs, cause in (("", "nowhere to publish"),
                           ("mqtt: {broker: 127.0.0.1, user: a, password_file: absent}", "absent"),
                           ("mqtt: {broker: 127.0.0.1, user: a, password_file: two-lines}", "one line"),
                           ("mqtt: {broker: 127.0.0.1, ca_file: two-lines}", "PEM")):
        done = Service(folder, re.sub(r"127\.0\.0\.1", f'"127.0.0.1:{free_port()}"', outputs)).run("publish")
        assert done.returncode == 2 and cause in done.stderr


class Panel:
    """An HMI, played by mbpoll, that was set up from `millwatch publish --map`."""

    def __init__(self, folder, cleanup, order="ABCD", more=""):
        self.port, self.order = free_port(), order
        self.site = Site(folder, cleanup, f'hmi: {{listen: "127.0.0.1:{self.port}", order: {order}}}\n{more}')
        self.start()

    def start(self):
        self.site.publish()
        eventually(lambda: listening(self.port))

    def map(self):
        return {(field["monitor"], field["name"]): field for field in self.site.service.json("publish", "--map")}

    def mbpoll(self, *words):
        command = ["mbpoll", "-1", "-0", "-o10", "-p", self.port, *words]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True)

    def read(self, field):
        is_float = field["type"] == "float32"
        kind = ["-t3:float", *["-B"] * (self.order == "ABCD")] if is_float else ["-t4:hex", "-c", field["registers"]]
        values = re.findall(r"^\[\d+\]:\s+(\S+)", self.mbpoll(*kind, "-r", field["address"], "127.0.0.1").stdout, re.M)
        if is_float:
            return float(values[0])
        words = [int(value, 16) for value in values]
        return words[0] if field["type"] == "uint16" else struct.pack(f">{len(words)}H", *words).rstrip(b"\0").decode()


@scenario()
def a_hold_goes_out_until_it_is_closed_and_stands_without_the_service(folder, cleanup):
    broker = Broker(folder, cleanup).start()
    panel = Panel(folder, cleanup, more=broker.section())
    fields, service = panel.map(), panel.site.service
    eventually(lambda: broker.retained("mill/holds/open") == [])
    service.command("lab", "add", "bond", 7.5, "--at", "now")
    [hold] = eventually(lambda: broker.retained("mill/holds/open"))
    assert hold["state"] == "held" and "failed with 7.5 MPa" in hold["reason"]
    eventually(lambda: panel.read(fields["bond", "holding"]))
    service.kill()
    eventually(lambda: broker.retained("mill/lines")["bond"]["holding"] is None)
    eventually(lambda: not panel.read(fields[None, "service"]))
    assert (panel.read(fields[None, "holds"]), panel.read(fields["bond", "holds"])) == (1, 1)
    service.start().command("holds", "release", hold["id"], "--by", "Ann")
    eventually(lambda: hold["id"] not in [other["id"] for other in broker.retained("mill/holds/open")])


@scenario(["ABCD", "CDAB"])
def the_hmi_reads_estimates_and_alerts_but_cannot_write(folder, cleanup, order):
    panel = Panel(folder, cleanup, order)
    fields = panel.map()
    stalled = cleanup.enter_context(socket.create_connection(("127.0.0.1", panel.port)))
    stalled.sendall(b"\0\1\0")
    eventually(lambda: math.isclose(panel.read(fields["bond", "estimate"]), 14, abs_tol=0.5))
    assert math.isclose(panel.read(fields[None, "test_pattern"]), 1234.567, abs_tol=0.01)
    assert [panel.read(fields["bond", name]) for name in ("name", "low_limit", "model")] == ["bond", 8, 1]
    panel.site.alert(True)
    eventually(lambda: panel.read(fields["bond", "unacknowledged_bits"]) & 1)
    panel.site.service.result(command="ack", subject="bond")
    eventually(lambda: not panel.read(fields["bond", "unacknowledged_bits"]) & 1)
    for write in (["-t4", "127.0.0.1", 0], ["-t4", "127.0.0.1", 0, 0], ["-t0", "127.0.0.1", 0]):
        assert "Illegal function" in panel.mbpoll("-r", fields["bond", "alert_bits"]["address"], *write).stderr
    assert panel.read(fields["bond", "alert_bits"]) & 1
    assert re.search(r"100 +400101 +float32 +2 +bond +estimate", panel.site.service.command("publish", "--map"))
    panel.site.stop_publishing()


@scenario(["killed", "frozen"])
def the_hmi_gets_no_old_estimate(folder, cleanup, fate):
    panel = Panel(folder, cleanup)
    fields = panel.map()
    panel.site.alert(True)
    eventually(lambda: panel.read(fields["bond", "valid"]) and panel.read(fields["bond", "alert_bits"]) & 1)
    panel.site.service.process.send_signal(signal.SIGKILL if fate == "killed" else signal.SIGSTOP)
    eventually(lambda: not panel.read(fields[None, "service"]))
    beat = panel.read(fields[None, "heartbeat"])
    assert math.isnan(panel.read(fields["bond", "estimate"]))
    assert [panel.read(fields["bond", name]) for name in ("valid", "state", "age")] == [0, 0, 65535]
    assert panel.read(fields["bond", "alert_bits"]) & 0x81 == 0x81
    panel.site.service.kill()
    assert panel.read(fields[None, "heartbeat"]) == beat
    panel.site.service.start()
    eventually(lambda: panel.read(fields["bond", "valid"]) and panel.read(fields[None, "heartbeat"]) != beat)


@scenario()
def hmi_addresses_stay_when_the_config_gains_a_monitor(folder, cleanup):
    panel = Panel(folder, cleanup)
    before = panel.map()
    panel.site.service.configure(panel.site.config("added", "bond"))
    panel.site.service.result(command="reload")
    after = panel.map()
    assert before.items() <= after.items()
    eventually(lambda: panel.read(after["added", "valid"]))
    panel.site.stop_publishing()
    panel.site.service.configure(panel.site.config("another", "added"))
    panel.site.service.result(command="reload")
    panel.start()
    assert [panel.read(after[name, "name"]) for name in ("bond", "added")] == ["bond", "added"]
    assert panel.read(after["bond", "valid"]) == 0 and panel.map()["another", "estimate"]["address"] == 200


test_scenario = scenario.as_test(at_once=10)
