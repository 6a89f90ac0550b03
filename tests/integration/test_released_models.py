"""Model sets that millwatch 0.1.0 wrote still give its estimates.

The files in released/ come from its `replay --save-models` over the first eight days of the record below.
estimates.json has what it then said of some hours of the ninth, with those files under `models:` and no
retraining.
"""
import csv
import json
import math
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from programs import millwatch, refusal

RELEASED = Path(__file__).parent / "released"
START, STEP = datetime(2025, 3, 1, tzinfo=timezone.utc), timedelta(minutes=30)
CONFIG = """timezone: UTC
tags: {glue: {period: 30min}, heat: {period: 30min}, power: {period: 30min}, grade: {period: 30min, steady: true}}
lines: {press: {product: {tag: grade}}}
monitors:
  bond: {line: press, target: lab, units: %s, inputs: [glue, heat], retrain: {every: 300d}, %s}
  drive: {line: press, target: {tag: power}, inputs: [glue, heat], baseline: {learn: 4d}, retrain: {max_rows: 100}, %s}
"""


def stamp(row):
    return (START + row * STEP).strftime("%Y-%m-%dT%H:%M:%SZ")


def replay(folder, days, models, *options, units="MPa", command=millwatch):
    history, lab = ["time,glue,heat,power,grade"], ["time,reported,value"]
    for row in range(48 * days):
        glue, heat, grade = 10 + math.sin(row / 3.1), 200 + 5 * math.sin(row / 7.3), 1 + row // 20 % 2
        noise = math.sin(row * row)
        history.append(f"{stamp(row)},{glue:.4f},{heat:.3f},{30 + 2 * glue + 4 * grade + 0.3 * noise:.3f},{grade}")
        if row % 8 == 5:
            lab.append(f"{stamp(row)},{stamp(row + 2)},{0.04 * glue + 0.001 * heat + 0.1 * grade + 0.01 * noise:.4f}")
    listed = [f"models: [{RELEASED / name}.json]" if models else "" for name in ("bond", "drive")]
    for name, lines in ("history.csv", history), ("lab.csv", lab), ("c.yaml", [CONFIG % (units, *listed)]):
        (folder / name).write_text("\n".join(lines) + "\n")
    return command("-c", folder / "c.yaml", "replay", folder / "history.csv", "--lab", folder / "lab.csv",
                   "--start", stamp(48 * (days - 1)), *options)


def ninth_day(folder):
    replay(folder, 9, True, "--out", folder / "out.csv")
    with open(folder / "out.csv") as file:
        return {f"{row['monitor']} {row['time']}": [float(row[key]) for key in ("estimate", "low", "high")]
                for row in csv.DictReader(file) if row["estimate"]}


def test_they_give_the_estimates_and_intervals_that_they_gave(tmp_path):
    then, now = json.loads((RELEASED / "estimates.json").read_text()), ninth_day(tmp_path)
    assert {key.split()[0] for key in then} == {"bond", "drive"}
    for key, (value, low, high) in then.items():
        assert now[key] == pytest.approx([value, low, high], abs=0.02 * (high - low)), key


def test_they_can_be_shown():
    shown = millwatch("models", "show", RELEASED / "bond.json")
    assert all(name in shown for name in ("gp_sharp", "gp_smooth", "svr", "nn", "ridge", "their blend"))


def test_a_set_in_other_units_is_refused(tmp_path):
    assert "it estimates in MPa, but monitor bond is in kPa" in replay(tmp_path, 9, True, units="kPa", command=refusal)
