"""A real millwatchd in a folder of its own, and a small Modbus device on loopback for it to poll."""
import json
import os
import shlex
import socket
import socketserver
import struct
import subprocess
import threading
from pathlib import Path

from programs import BIN, PATIENCE, eventually, free_port, millwatch, millwatch_json, run


class Device:
    """Serves `values`, a dict, as float32 holding registers in the dict's order.

    While `mute` it answers nothing, and while it `hangs_up` it ends each connection at its next request.
    """

    def __init__(self, **values):
        self.values, self.mute, self.hangs_up, self.connections = values, False, False, 0
        device = self

        class Conversation(socketserver.StreamRequestHandler):
            def handle(self):
                device.connections += 1
                try:
                    while len(request := self.rfile.read(12)) == 12 and not device.hangs_up:
                        if not device.mute:
                            self.wfile.write(device.answer(request))
                except OSError:
                    pass

        class Server(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True

        self.port = free_port()
        self.server = Server(("127.0.0.1", self.port), Conversation)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        unit, function, first, count = struct.unpack_from(">BBHH", request, 6)
        memory = struct.pack(f">{len(self.values)}f", *self.values.values())
        wanted = memory[2 * first:2 * (first + count)]
        known = function == 3 and len(wanted) == 2 * count
        body = bytes([unit, function, len(wanted)]) + wanted if known else bytes([unit, function | 0x80, 2])
        return request[:4] + struct.pack(">H", len(body)) + body

    def config(self, period="20ms", timeout="20s"):
        """The sections `links` and `tags` of a config that polls it, as the link "plc".

        With a short timeout, a busy machine causes link alerts and stale tags.
        """
        tags = "".join(f"  {name}: {{link: plc, unit_id: 1, holding: {2 * k}, type: float32}}\n"
                       for k, name in enumerate(self.values))
        return f'links:\n  plc: {{tcp: "127.0.0.1:{self.port}", period: {period}, timeout: {timeout}}}\ntags:\n{tags}'

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Service:
    """`with Service(tmp_path, yaml) as service:` starts it, and at the end checks that it stops cleanly.

    `yaml` is the config without `state_dir`. `prefix` is a command to run the service under.
    """

    def __init__(self, folder, yaml="", environment=None, state="state", prefix=()):
        self.folder, self.environment, self.prefix = Path(folder), environment or {}, prefix
        self.config, self.state, self.process = self.folder / "millwatch.yaml", self.folder / state, None
        self.configure(yaml)

    def configure(self, yaml):
        self.config.write_text(f"state_dir: {self.state}\n{yaml}")

    def launch(self, **options):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen([*self.prefix, BIN / "millwatchd", "-c", self.config],
                                            env={**os.environ, **self.environment}, **{"stderr": log, **options})

    def answers(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.request(command="status", tags=False)["status"] == 0
        except (OSError, ValueError):
            return False

    def start(self, **options):
        self.launch(**options)
        eventually(self.answers)
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, failure, *_):
        try:
            if not failure and self.process.returncode is None:
                self.stop()
        finally:
            self.kill()
            if failure:
                print(self.log()[-4000:])

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def run(self, *words):
        return run("-c", self.config, *words)

    def command(self, *words):
        return millwatch("-c", self.config, *words)

    def json(self, *words):
        return millwatch_json("-c", self.config, *words)

    def connect(self):
        folder = os.open(self.state, os.O_PATH)
        client = socket.socket(socket.AF_UNIX)
        try:
            client.connect(f"/proc/self/fd/{folder}/control.sock")
        except OSError:
            client.close()
            raise
        finally:
            os.close(folder)
        client.settimeout(PATIENCE)
        return client

    def request(self, **members):
        """The whole reply to a request on the control socket."""
        with self.connect() as client, client.makefile("rb") as reply:
            client.sendall(json.dumps(members).encode() + b"\n")
            return json.loads(reply.readline())

    def result(self, **members):
        reply = self.request(**members)
        assert reply["status"] == 0, reply
        return reply["result"]

    def status(self):
        return self.result(command="status")

    def monitor(self, name):
        return self.status()["monitors"][name]

    def estimating(self, name):
        """Waits until the monitor has an estimate, and returns its status of that moment."""
        return eventually(lambda: (now := self.monitor(name))["estimate"] is not None and now)

    def standing(self, kind, words=""):
        return [alert for alert in self.status()["alerts"] if alert["kind"] == kind and words in alert["message"]]

    def flush(self):
        """The store is written by another thread, a little after `status` shows a change."""
        if self.process.poll() is None:
            self.request(command="flush")

    def events(self, kind):
        """What happened to the stored alerts of a kind, such as ["raised", "cleared"]."""
        self.flush()
        return [event["event"] for event in self.json("alerts", "--kind", kind)]


def in_mount_namespace(*mount):
    """A `prefix` that runs `mount` for the service alone, or None where that is not permitted."""
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    prefix = [*unshare, "sh", "-c", shlex.join(["mount", *map(str, mount)]) + ' && exec "$@"', "sh"]
    return None if subprocess.run([*prefix, "true"], capture_output=True).returncode else prefix


class Journal:
    """Stands in for journald: a Service in the same folder takes its `environment` and `prefix`, if not None."""

    SO_TIMESTAMP = 29

    def __init__(self, folder):
        (folder / "run/systemd/journal").mkdir(parents=True)
        (folder / "log").touch()
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, self.SO_TIMESTAMP, 1)
        self.socket.bind(str(folder / "run/systemd/journal/socket"))
        self.prefix = in_mount_namespace("--bind", folder / "run", "/run")
        self.environment = {"JOURNAL_STREAM": f"{(folder / 'log').stat().st_dev}:{(folder / 'log').stat().st_ino}"}
        self.entries = []
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        """Adds each entry's fields to `entries`, with the kernel's time of its sending as "sent"."""
        while True:
            data, [(_, _, stamp)], _, _ = self.socket.recvmsg(65536, 64)
            whole, micro = struct.unpack("qq", stamp)
            fields = (line.split("=", 1) for line in data.decode().splitlines())
            self.entries.append(dict(fields, sent=whole + micro / 1e6))

    def find(self, **fields):
        return [entry for entry in self.entries if fields.items() <= entry.items()]
