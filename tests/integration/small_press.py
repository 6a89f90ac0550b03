"""What the service's tests share: a tiny simulated press whose bond follows glue and moisture, and faults to inject."""
import csv
import os
import random
import struct
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import pytest

from programs import eventually, millwatch
from running_service import Device, Service

LONG = os.environ.get("MILLWATCH_LONG") == "1"
LIMIT = 0.4
DISK_STALLS, LOOP_HANGS, TRAINER_CRASHES, TRAINER_HANGS, TRAINER_SWELLS = 1, 2, 4, 8, 16


def bond(glue, moisture):
    return 0.5 + 0.05 * (glue - 8) - 0.01 * (moisture - 10)


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def iso(when):
    return datetime.fromtimestamp(when, timezone.utc).isoformat()


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    folder, dice = tmp_path_factory.mktemp("model"), random.Random(1)
    settings = [(dice.uniform(3, 13), dice.uniform(6, 14)) for _ in range(40)]
    with open(folder / "trials.csv", "w", newline="") as file:
        csv.writer(file).writerows([("glue", "moisture", "bond")]
                                   + [(*setting, bond(*setting) + dice.gauss(0, 0.01)) for setting in settings])
    millwatch("train", folder / "trials.csv", "--target", "bond", "--method", "ridge", "--out", folder / "bond.json")
    return folder / "bond.json"


@pytest.fixture
def device():
    with Device(glue=8, moisture=10) as serving:
        yield serving


def press_config(device, model_file, limit=LIMIT, retrain="{every: 1d}", more="", timeout="20s"):
    return device.config(timeout=timeout) + f"""monitors:
  bond:
    target: lab
    units: N/mm2
    inputs: [glue, moisture]
    period: 20ms
    models: [{model_file}]
    limits: {{low: {limit}}}
    retrain: {retrain}
alerts: {{on_delay: 100ms, off_delay: 100ms}}
{more}"""


@pytest.fixture
def press(tmp_path, device, model_file):
    with Service(tmp_path, press_config(device, model_file)) as service:
        eventually(lambda: service.monitor("bond")["estimate"])
        yield service


def make_board(service, device, glue, moisture=10):
    """Runs the press at a setting until that is estimated, and returns the time of the estimate."""
    device.values = {"glue": glue, "moisture": moisture}

    def read_at():
        tag = service.status()["tags"]["glue"]
        return tag["value"] == pytest.approx(glue, abs=1e-5) and tag["time"]

    def estimated_at():
        monitor = service.monitor("bond")
        return monitor["estimate"] is not None and seconds(monitor["time"]) > since and monitor["time"]

    since = seconds(eventually(read_at))
    return eventually(estimated_at)


def teach(service, device, count, seed=0, shift=0.0):
    dice = random.Random(seed)
    for _ in range(count):
        setting = dice.uniform(7, 11), dice.uniform(8, 12)
        cut = make_board(service, device, *setting)
        value = bond(*setting) + shift + dice.gauss(0, 0.005)
        service.result(command="lab_add", monitor="bond", values=[value], at=cut)


@pytest.fixture(scope="session")
def fault_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, Path(__file__).with_name("faults.c")],
                   check=True)
    return library


class Faults:
    def __init__(self, path, library):
        self.path = path
        path.write_bytes(bytes(16))
        sanitizer_options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.environment = {"LD_PRELOAD": str(library), "FAULTS": str(path), "ASAN_OPTIONS": sanitizer_options}

    def set(self, flags=0, clock_step=0):
        with open(self.path, "r+b") as file:
            file.write(struct.pack("qq", clock_step, flags))


@pytest.fixture
def faults(tmp_path, fault_library):
    return Faults(tmp_path / "faults", fault_library)
