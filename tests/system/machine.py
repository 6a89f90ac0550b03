"""The container as its administrator sees it."""
import json
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

CONFIG = Path("/etc/millwatch/millwatch.yaml")
STATE = Path("/var/lib/millwatch")
PACKAGE = "/test/millwatch.deb"


def attempt(*words, user=None):
    prefix = ["setpriv", "--reuid", user, "--regid", "users", "--init-groups"] if user else []
    return subprocess.run([*prefix, *map(str, words)], capture_output=True, text=True, timeout=120, cwd="/tmp")


def run(*words, user=None):
    done = attempt(*words, user=user)
    assert done.returncode == 0, done.stdout + done.stderr + attempt("journalctl", "-n", "15").stdout
    return done.stdout


def millwatch_json(*words, user=None):
    return json.loads(run("millwatch", *words, "--json", user=user))


def status():
    return millwatch_json("status")


def unit_property(name, unit="millwatch"):
    return run("systemctl", "show", "--value", "--property", name, unit).strip()


def journal(*matches):
    run("journalctl", "--sync")
    return [json.loads(line) for line in attempt("journalctl", "--all", "-o", "json", *matches).stdout.splitlines()]


def stored(query):
    with closing(sqlite3.connect(f"file:{STATE}/millwatch.db?mode=ro", uri=True)) as store:
        return store.execute(query).fetchall()


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true\n" + attempt("journalctl", "-n", "15").stdout
        time.sleep(0.1)
    return value


def reload_with(config):
    CONFIG.write_text(config)
    run("systemctl", "reload", "millwatch")
