"""Test error on Yeh's concrete strength table (UCI), over random 90/10 splits, and what each search gains there.

Usage: concrete.py --table=PATH [--long]. The table is a CSV file with the target in its last column; it is not part of
this project. --long adds the genetic algorithms, which take some minutes.
"""
import csv
import math
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from programs import millwatch_json  # noqa: E402

SPLITS, TARGET_RMSE = 20, 4.82
SVR = ["--method", "svr", "--screen", "off"]
# The paper's single small network, and an average of ten.
ONE = ["--method", "nn", "--screen", "off", "--hidden", "4", "--decay", "0.01", "--epochs", "200", "--folds", "2"]


def held_out_errors(header, rows, folder, words):
    errors = []
    for split in range(SPLITS):
        shuffled = random.Random(split).sample(rows, len(rows))
        with open(folder / "split.csv", "w", newline="") as file:
            csv.writer(file).writerows([header, *shuffled])
        found = millwatch_json("train", folder / "split.csv", "--target", header[-1], "--out", folder / "model.json",
                               "--holdout", 0.1, "--seed", split + 1, "--threads", 1, *words)
        errors.append(found["holdout"]["rmse"])
    return errors


def main():
    paths = [word.removeprefix("--table=") for word in sys.argv if word.startswith("--table=")]
    if not paths:
        print("skipped: give the concrete table as --table=PATH")
        return
    with open(paths[0], newline="") as file:
        header, *rows = csv.reader(file)

    def measure(name, words, against=None):
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            errors = held_out_errors(header, rows, Path(folder), words)
        line = f"{name:36} test RMSE {mean(errors):6.3f}  {(time.monotonic() - start) / SPLITS:6.2f} s a run"
        if against:
            changes = [error - other for error, other in zip(errors, against)]
            line += f"  change {mean(changes):+.3f} +- {stdev(changes) / math.sqrt(SPLITS):.3f}"
        print(line, flush=True)
        return errors

    measure(f"auto (target {TARGET_RMSE})", [])
    measure("ridge", ["--method", "ridge"])
    measure("network", ["--method", "nn"])
    grid = measure("SVR, grid", SVR)
    measure("  with screening", ["--method", "svr"], grid)
    for search in ("fast", "fish"):
        measure(f"  --search {search}", [*SVR, "--search", search], grid)
    for networks in ("1", "10") if "--long" in sys.argv else ():
        words = [*ONE, "--networks", networks]
        plain = measure(f"{networks} of 4 neurons", words)
        for evolve in ("weights", "split", "both"):
            measure(f"  --evolve {evolve}", [*words, "--evolve", evolve], plain)


if __name__ == "__main__":
    main()
