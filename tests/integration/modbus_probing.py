"""Running `millwatch probe` against a device whose true values are known."""
import json
import math
import subprocess
import time

from modbus_devices import NetworkDevice, SerialDevice
from programs import BIN, PATIENCE, run

APART = {10: 111, 300: 222, 600: 333}  # requests of one length, so that each reply could pass for another's
TIMEOUT = 0.2
QUICK, PATIENT = "timeout: 200ms, period: 40ms, max_backoff: 200ms", "timeout: 20s, period: 40ms"


def make_device(folder, transport, memory, spoil=None):
    if transport == "serial":
        return SerialDevice(memory, folder / "port", spoil)
    return NetworkDevice(memory, spoil, transport)


def word_tags(memory, unit=1):
    """{name: (keys, true value)}"""
    return {f"u{unit}a{address}": (f"unit_id: {unit}, holding: {address}, type: uint16", value)
            for address, value in memory.items()}


def write_config(folder, link, tags, settings):
    lines = "".join(f"  {name}: {{{keys}}}\n" for name, (keys, _) in tags.items())
    path = folder / "site.yaml"
    path.write_text(f"state_dir: state\nlinks:\n  plc: {{{link}, {settings}}}\ntags:\n{lines}")
    return path


def check_truth(cycle, tags):
    for name, (_, truth) in tags.items():
        sample = cycle["tags"][name]
        if sample["quality"] != "good":
            assert sample["value"] is None and sample["reason"], name
        elif truth is not ...:
            assert sample["value"] == truth or math.isclose(sample["value"], truth, rel_tol=1e-7), name


def probe(folder, link, tags, settings=PATIENT, count=1):
    done = run("-c", write_config(folder, link, tags, settings), "probe", "--json", "--count", count)
    cycles = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(cycles) == count, done.stderr
    for cycle in cycles:
        check_truth(cycle, tags)
    assert done.returncode == (0 if all_good(cycles[-1]) else 1), done.stderr
    assert "Sanitizer" not in done.stderr, done.stderr
    return cycles


def qualities(cycle):
    return {sample["quality"] for sample in cycle["tags"].values()}


def all_good(cycle):
    return qualities(cycle) == {"good"}


def link_reason(cycle):
    return cycle["links"]["plc"]["reason"] or ""


class Watch:
    """A probe that goes on polling. Every cycle that is read is checked for wrong values."""

    def __init__(self, folder, cleanup, link, tags, settings=QUICK):
        self.tags = tags
        config = write_config(folder, link, tags, settings)
        self.process = cleanup.enter_context(subprocess.Popen(
            [BIN / "millwatch", "-c", config, "probe", "--json", "--count", "100000"], stdout=subprocess.PIPE))
        cleanup.callback(self.process.kill)

    def until(self, condition, times=1):
        deadline, run_length = time.monotonic() + PATIENCE, 0
        while run_length < times:
            cycle = json.loads(self.process.stdout.readline())
            check_truth(cycle, self.tags)
            assert time.monotonic() < deadline, cycle
            run_length = run_length + 1 if condition(cycle) else 0
        return cycle
