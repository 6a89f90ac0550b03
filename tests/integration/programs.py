"""Finding and running the built programs."""
import json
import os
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("MILLWATCH_BIN", ROOT / "build/bin"))
SANITIZED = bool(os.environ.get("MILLWATCH_SANITIZE"))
# In seconds. It only ends a test that would hang, and must cover a sanitized program on a busy machine.
PATIENCE = 240
RESERVATIONS = []


def run(*words, **options):
    return subprocess.run([BIN / "millwatch", *map(str, words)], capture_output=True, text=True, timeout=300, **options)


def millwatch(*words, **options):
    """The standard output of a command that must succeed."""
    done = run(*words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def millwatch_json(*words):
    return json.loads(millwatch(*words, "--json"))


def refusal(*words):
    """The message of a command that must be refused."""
    done = run(*words)
    assert done.returncode == 2, done.stdout + done.stderr
    return done.stderr


def eventually(condition, seconds=PATIENCE):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return value


def free_port():
    """It stays bound, so the kernel gives it to no other test. A server that sets SO_REUSEADDR can listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    RESERVATIONS.append(reservation)
    return reservation.getsockname()[1]
