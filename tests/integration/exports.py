"""A store to import files into, and what it then holds."""
import csv
from datetime import datetime, timedelta

from programs import millwatch, refusal

CONFIG = """
state_dir: state
timezone: {zone}
tags: {{power: , load: , grade: {{type: text}}}}
lines: {{cv01: {{tags: {{power: {{history: cv01.power}}}}}}}}
monitors:
  bond: {{target: lab, inputs: [power], lab: {lab}}}
"""
START = datetime(2026, 3, 16)


def hours(count, first=0):
    """Each hour's number and time."""
    return [(hour, START + timedelta(hours=hour)) for hour in range(first, first + count)]


def ramp(count, first=0):
    """The samples of a power that is 40 plus the hour's number."""
    return {f"{time:%F %T}": str(40 + hour) for hour, time in hours(count, first)}


class Site:
    def __init__(self, folder, zone="UTC", lab="{reported_after: 4h}"):
        self.folder, self.config = folder, folder / "site.yaml"
        self.config.write_text(CONFIG.format(zone=zone, lab=lab))

    def save(self, *lines):
        (self.folder / "export.csv").write_text("\n".join(lines) + "\n")
        return self.folder / "export.csv"

    def rows(self, *words):
        return list(csv.DictReader(millwatch("-c", self.config, "export", *words).splitlines()))

    def stored(self, tag="power"):
        return {row["time"].replace("T", " ").rstrip("Z"): row["value"] for row in self.rows("samples", "--long")
                if (row["tag"], row["quality"]) == (tag, "good")}

    def read(self, *words, tag="power"):
        millwatch("-c", self.config, "import", *words)
        return self.stored(tag)

    def results(self, path):
        millwatch("-c", self.config, "import", "--lab", path)
        return [(row["time"][5:16], round(float(row["value"]), 9)) for row in self.rows("lab")]

    def refusal(self, *words):
        return refusal("-c", self.config, "import", *words)
