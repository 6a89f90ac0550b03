"""`millwatch import` and `export` on a simulated history of 10 million values, beside Python's csv module reading it.

--long adds a history ten times as long, to show that memory does not grow.
"""
import csv
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from programs import BIN  # noqa: E402

TAGS, START, KINDS_OF_ROW = [f"tag{k}" for k in range(20)], 1_600_000_000, 5003
TARGET_RATE, TARGET_MB = 1e6, 100


def write_history(path, values, layout):
    rng = random.Random(1)
    cells = [[f"{10 * k + math.sin(row / 300 + k) * 5 + rng.gauss(0, 0.3):.3f}" for k in range(len(TAGS))]
             for row in range(KINDS_OF_ROW)]
    rows = range(values // len(TAGS))
    if layout == "long":
        header, stamp = "tag,time,value,quality", "%F %T"
        lines = ["".join(f"{tag},@,{cell},192\n" for tag, cell in zip(TAGS, row)) for row in cells]
    elif layout == "newest first":
        header, stamp, rows = ";".join(["date", "time", *TAGS]), "%d.%m.%Y;%T", reversed(rows)
        lines = [";".join(["@", *row]).replace(".", ",") + "\r\n" for row in cells]
    else:
        header, stamp = ",".join(["time", *TAGS]), "%FT%TZ"
        lines = [",".join(["@", *row]) + "\n" for row in cells]
    with open(path, "w") as file:
        print(header, file=file)
        for row in rows:
            file.write(lines[row % KINDS_OF_ROW].replace("@", time.strftime(stamp, time.gmtime(START + 5 * row))))


def cost(*words):
    """Seconds on the clock and of CPU, and the peak of memory in MB."""
    began = time.monotonic()
    child = subprocess.Popen([BIN / "millwatch", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def report(title, values, seconds, cpu, megabytes, target=""):
    print(f"{title:<28} {values / seconds / 1e6:5.1f} million values/s ({values / cpu / 1e6:.1f} by CPU time)"
          f" in {megabytes:3.0f} MB{target}")


def python_rate(path, values):
    began = time.process_time()
    with open(path, newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for row in rows:
            list(map(float, row[1:]))
    return values / (time.process_time() - began)


def measure(layout, values, with_peers):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        config, history = Path(name, "site.yaml"), Path(name, "history.csv")
        config.write_text(f"state_dir: state\ntimezone: UTC\ntags: {{{': , '.join(TAGS)}: }}\n")
        write_history(history, values, layout)
        spent = cost("-c", config, "import", history)
        met = values / spent[0] >= TARGET_RATE and spent[2] <= TARGET_MB
        report(f"import, {layout}, {values // 10 ** 6} M", values, *spent,
               f"; target 1 in {TARGET_MB} MB: {'met' if met else 'MISSED'}")
        if with_peers:
            peer = python_rate(history, values)
            print(f"  Python only parsing it      {peer / 1e6:5.1f}; ratio {values / spent[1] / peer:.2f}")
            report("  the same file again", values, *cost("-c", config, "import", history))
            report("  export", values, *cost("-c", config, "export", "samples"))


for layout in ("wide", "newest first", "long"):
    measure(layout, 10 ** 7, layout == "wide")
if "--long" in sys.argv:
    measure("newest first", 10 ** 8, False)
