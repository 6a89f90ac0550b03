"""A simulated press whose truth is known at every instant, with the real service on it."""
import csv
import math
import random
import time

from programs import eventually
from running_service import Device, Service
from small_press import iso, seconds

HOUR, DAY = 3600, 86400


class Plc(Device):
    """Its second register counts true seconds, so each stored row says when it was really read."""

    def __init__(self):
        self.born, self.gain, self.error = int(time.time()), 1, 0
        super().__init__(glue=0, count=0)

    def true_glue(self, when):
        """Whatever the date, a test has the same history and starts in the middle of its range."""
        age = when - self.born // 60 * 60
        return 8 + 2 * math.sin(age / 3000) + math.sin(age / 470)

    def true_bond(self, when):
        return 0.5 + 0.05 * (self.true_glue(when) - 8)

    def answer(self, request):
        now = time.time()
        self.values = {"glue": (self.true_glue(now) + self.error) * self.gain, "count": now - self.born}
        return super().answer(request)


class Plant(Service):
    """`glue` and `bond` are the config's names for them; `per_litre` and `per_mpa` turn the truth into its units."""

    def __init__(self, folder, plc, faults):
        self.plc, self.faults, self.clock, self.files = plc, faults, 0, 0
        self.glue, self.units, self.scale, self.address, self.per_litre = "glue", "L/min", 1, 0, 1
        self.bond, self.bond_units, self.per_mpa, self.low = "bond", "N/mm2", 1, 0.2
        super().__init__(folder, environment=faults.environment)
        self.edit()

    def edit(self, **changes):
        vars(self).update(changes)
        self.configure(f"""timezone: UTC
links:
  plc: {{tcp: "127.0.0.1:{self.plc.port}", period: 50ms, timeout: 20s, unit_id: 1}}
tags:
  {self.glue}: {{holding: {self.address}, type: float32, scale: {self.scale}, units: {self.units}}}
  count: {{holding: 2, type: float32}}
monitors:
  {self.bond}:
    target: lab
    units: {self.bond_units}
    period: 50ms
    inputs: [{self.glue}]
    limits: {{low: {self.low * self.per_mpa}}}
alerts: {{on_delay: 100ms, off_delay: 100ms}}
""")

    def set_clock(self, error):
        self.clock = error
        self.faults.set(clock_step=error)

    def reads_time(self, error):
        """Whether the service's time is the true one plus `error`."""
        before = time.time()
        return before - 3 < seconds(self.status()["time"]) - error < time.time() + 3

    def on_time(self):
        return self.reads_time(self.clock)

    def judge_for(self, monitor, duration):
        """Waits until the monitor has had so many seconds of ticks with a reading of the glue."""
        read = eventually(lambda: (tag := self.status()["tags"][self.glue])["value"] is not None and tag["time"])
        eventually(lambda: (tick := self.monitor(monitor)["time"]) and seconds(tick) > seconds(read) + duration)

    def write(self, header, rows):
        self.files += 1
        path = self.folder / f"{self.files}.csv"
        path.write_text("\n".join([header, *rows]) + "\n")
        return path

    def history(self, start, end, error=0):
        return self.write(f"time,{self.glue}", [f"{iso(t)},{(self.plc.true_glue(t) + error) * self.per_litre!r}"
                                                for t in range(start, end, 60)])

    def sheet(self, times):
        dice, truth = random.Random(0), self.plc.true_bond
        return self.write("time,reported,value",
                          [f"{iso(t)},{iso(t + 60)},{(truth(t) + dice.gauss(0, 0.002)) * self.per_mpa:.5g}"
                           for t in times])

    def commission(self):
        """Imports two days that end now, with 40 lab results."""
        end = self.plc.born // 60 * 60
        self.command("import", self.history(end - 2 * DAY, end), "--lab", self.sheet(range(end - 40 * HOUR, end, HOUR)))
        return self

    def estimate(self):
        """Waits for one, and checks it against the truth."""
        said = self.estimating(self.bond)
        assert abs(said["estimate"] / self.per_mpa / self.plc.true_bond(time.time()) - 1) < 0.05, said
        return said

    def system(self):
        return {alert["subject"]: alert["message"] for alert in self.standing("system")}

    def trouble(self, subject):
        """Waits for that system alert, and returns its message."""
        return eventually(lambda: self.system().get(subject))

    def export(self, *words):
        return list(csv.DictReader(self.command("export", *words).splitlines()))

    def worst_time_error(self):
        rows = self.export("samples", "count")
        return max(abs(seconds(row["time"]) - self.plc.born - float(row["count"])) for row in rows if row["count"])

    def readings(self):
        """Each stored glue reading, in litres, less the truth at its stored time."""
        return {seconds(row["time"]): float(row[self.glue]) / self.per_litre - self.plc.true_glue(seconds(row["time"]))
                for row in self.export("samples", self.glue) if row[self.glue]}
