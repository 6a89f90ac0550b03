"""A made-up press and belts with weeks of estimates behind them, and a real service that carries on from there."""
import contextlib
import csv
import math
import random
import subprocess
import time

from dashboards import NAME, PASSWORD
from programs import BIN, eventually, millwatch
from running_service import Device, Service
from small_press import iso

MINUTE, HOUR, DAY = 60, 3600, 86400
COLLEAGUE = "lab2"
ACTION = "Check the glue flow."

# Units, the level at the usual settings, its change with glue and with moisture, and the limit.
PROPERTIES = {
    "bond": ("N/mm2", 0.5, 0.05, -0.01, "low: 0.35"),
    "swelling": ("%", 11, -0.1, 0.4, "high: 15"),
    "bending": ("N/mm2", 14, 0.3, -0.1, "low: 11"),
    "stiffness": ("N/mm2", 2300, 40, -10, "low: 1600"),
    "density": ("kg/m3", 650, 1, 3, "low: 600, high: 700"),
    "formaldehyde": ("mg/100g", 5.5, 0.3, 0.05, "high: 8"),
}


def truth(name, glue, moisture):
    _, level, by_glue, by_moisture, _ = PROPERTIES[name]
    return level + by_glue * (glue - 8) + by_moisture * (moisture - 10)


def write_table(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


class Mill:
    """Its past has a quarter of an hour without enough glue, at `dip`, and then the first belt has a short jam.

    The belts that are `worn` have drawn a tenth more power for two days.
    """

    def __init__(self, folder, properties=2, belts=2, days=0, settings="", worn=()):
        self.folder, self.properties, self.days, self.settings = folder, list(PROPERTIES)[:properties], days, settings
        self.wear = {belt + "_kw": 4 for belt in worn}
        self.belts = [f"cv{k + 1:02}" for k in range(belts)]
        self.dice, self.now = random.Random(1), int(time.time()) // HOUR * HOUR
        self.dip = self.now - 3 * DAY
        self.usual = {"glue": 8, "moisture": 10, "recipe": 102, "load": 50, "stack": 41, "output": 30,
                      **{belt + "_kw": 44 if belt in worn else 40 for belt in self.belts}}

    def config(self, period):
        tags = self.device.config("50ms").replace("type: float32", "type: float32, steady: true")
        for tag, units in (("glue", "'%'"), ("moisture", "'%'"), *((belt + "_kw", "kW") for belt in self.belts)):
            tags = tags.replace(f"  {tag}: {{", f"  {tag}: {{units: {units}, ")
        properties = "".join(
            f"      {name}: {{units: '{PROPERTIES[name][0]}', models: [{name}.json], alerts: {{action: {ACTION}}},"
            f" limits: {{{PROPERTIES[name][4]}}}}}\n" for name in self.properties)
        belts = "".join(
            f"  {belt}:\n    monitors:\n      power: {{target: {{tag: {belt}_kw}}, inputs: [load], period: {period},"
            " baseline: {learn: 2d}, limits: {high: 70}}\n" for belt in self.belts)
        return f"""{self.settings}{tags}alerts: {{on_delay: 100ms, off_delay: 100ms}}
lines:
  press1:
    product: {{tag: recipe}}
    products: {{P2-18: {{codes: 102}}, P5-22: {{codes: 104}}}}
    settle: {{start: 0s, change: 0s}}
    stack: {{tag: stack}}
    volume: {{tag: output}}
    inputs: [glue, moisture]
    period: {period}
    retrain: {{every: 300d}}
    lab: {{reported_after: 1h}}
    properties:
{properties}{belts}"""

    def train(self):
        settings = [(self.dice.uniform(3, 13), self.dice.uniform(6, 14)) for _ in range(40)]
        for name in self.properties:
            write_table(self.folder / "trials.csv", [
                {"glue": glue, "moisture": moisture, name: self.tested(name, glue, moisture)}
                for glue, moisture in settings])
            millwatch("train", self.folder / "trials.csv", "--target", name, "--method", "ridge",
                      "--out", self.folder / f"{name}.json")

    def tested(self, name, glue, moisture):
        return round(truth(name, glue, moisture) * (1 + self.dice.gauss(0, 0.02)), 3)

    def row_at(self, when):
        """It goes by the time before `now`, so that the past is the same on any date."""
        age = self.now - when
        faulty, load = self.dip <= when < self.dip + 15 * MINUTE, 50 + 20 * math.sin(age / 5000)
        row = {"glue": 3.5 if faulty else 8 + 0.8 * math.sin(age / 30000) + self.dice.gauss(0, 0.1),
               "moisture": 10 + 2 * math.sin(age / 47000), "recipe": 102 + 2 * ((age - 1) // (14 * HOUR) % 2),
               "load": load, "stack": 4000 - (age - 1) // HOUR, "output": 30,
               **{belt + "_kw": 15 + load / 2 + self.dice.gauss(0, 0.4) for belt in self.belts}}
        for tag, wear in self.wear.items():
            row[tag] += wear * (when > self.now - 2 * DAY)
        if faulty and self.belts:
            row["cv01_kw"] = 90
        return row

    def live_the_past(self):
        rows = {when: self.row_at(when) for when in range(self.now - self.days * DAY, self.now, 5 * MINUTE)}
        write_table(self.folder / "history.csv", [{"time": iso(when), **row} for when, row in rows.items()])
        self.service.configure(self.config("5min"))
        write_table(self.folder / "lab.csv", [
            {"time": iso(when), "id": f"B{k}", **{f"{name}{specimen}": self.tested(name, row["glue"], row["moisture"])
                                                  for name in self.properties for specimen in (1, 2, 3)}}
            for k, (when, row) in enumerate(list(rows.items())[30:-30:96])])
        self.service.command("import", self.folder / "history.csv", "--lab", self.folder / "lab.csv")
        subprocess.run([BIN.parent / "tests/estimate-past", self.service.config], check=True)

    def set(self, **values):
        self.device.values = {**self.usual, **values}

    def __enter__(self):
        with contextlib.ExitStack() as parts:
            self.device, self.service = parts.enter_context(Device(**self.usual)), Service(self.folder)
            self.train()
            if self.days:
                self.live_the_past()
            self.service.configure(self.config("100ms"))
            parts.enter_context(self.service)
            for user in (NAME, COLLEAGUE):
                millwatch("-c", self.service.config, "web", "user", user, input=PASSWORD + "\n")
            eventually(lambda: self.service.monitor("press1.bond")["estimate"])
            self.parts = parts.pop_all()
        return self

    def __exit__(self, *failure):
        return self.parts.__exit__(*failure)
