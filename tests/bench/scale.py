#!/usr/bin/python3
"""Every command, page and step of the service on a small simulated site, a usual one, and two that are ten times as
large: in their past, and in their lines. Times are processor time, of a command and the service together.

--keep=FOLDER keeps the sites there, and uses them again. --sites=A,B and --parts=A,B choose among SITES and PARTS."""
import csv
import json
import math
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path

import xlsxwriter
import yaml

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from measuring import cpu_seconds, cpu_seconds_of_children, megabytes  # noqa: E402
from programs import BIN, ROOT, eventually, free_port  # noqa: E402
from running_service import Service  # noqa: E402

# Days of past; presses, each with three belts.
SITES = {"small": (4, 1), "usual": (36, 1), "10x past": (365, 1), "10x lines": (36, 10)}
PRESS, BELT = "press0.internal_bond", "belt0.power"
figures = {}


def example(name):
    return yaml.safe_load((ROOT / "config/examples" / name).read_text())


def site_config(presses, port, period=None):
    """The example configs, repeated. `period` replaces theirs."""
    press, belt = example("press.yaml"), example("conveyor.yaml")["templates"]["belt"]
    del press["monitors"]["internal_bond"]["line"]
    press["tags"]["output"] = {"expr": "2.1 * thickness * line_speed * 0.0036", "units": "m3/h"}
    press["lines"]["press1"] |= {"order": {"tag": "order", "at": "former"}, "stack": {"tag": "stack", "at": "saw"},
                                 "volume": {"tag": "output"}}
    belt["monitors"] = {"power": belt["monitors"]["power"]}
    belt["monitors"]["power"]["baseline"]["learn"] = "2d"
    templates = {"press": {**press["lines"]["press1"], "tags": press["tags"], "monitors": press["monitors"]},
                 "belt": belt}
    lines = {f"press{k}": {"template": "press", "unit_id": 1} for k in range(presses)}
    lines |= {f"belt{k}": {"template": "belt", "unit_id": 2 + k % 12} for k in range(3 * presses)}
    for template in templates.values():
        for monitor in template["monitors"].values():
            monitor["period"] = period or monitor["period"]
    links = {"plc": {"tcp": f"127.0.0.1:{port}", "period": period or "1s"}}
    return yaml.safe_dump({"links": links, "templates": templates, "lines": lines}, sort_keys=False)


class Site:
    def __init__(self, name, folder):
        self.name, (self.days, self.presses), self.folder, self.port = name, SITES[name], folder, free_port()
        self.service = Service(folder, site_config(self.presses, self.port))

    def note(self, what, figure, unit="ms"):
        figures.setdefault((what, unit), {})[self.name] = figure

    def service_seconds(self):
        process = self.service.process
        running = process and process.returncode is None
        return cpu_seconds(process.pid) + cpu_seconds_of_children(process.pid) if running else 0

    def spent(self):
        """By the service, its trainers, and the commands that have ended."""
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + self.service_seconds()

    def once(self, words, config=None):
        """Seconds, and the peak in MB. GNU time stands between, as a child inherits its parent's peak."""
        line = ["/usr/bin/time", "-qf%M", BIN / "millwatch", "-c", config or self.service.config, *map(str, words)]
        start = self.spent()
        done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, cwd=self.folder)
        took = self.spent() - start
        assert done.returncode == 0, done.stderr
        return took, int(done.stderr.split()[-1]) / 1024

    def command(self, what, *words, repeat=False, config=None):
        runs = [self.once(words, config)]
        while repeat and len(runs) < 9 and sum(took for took, _ in runs) < 0.2:
            runs.append(self.once(words, config))
        self.note(what, 1000 * statistics.median(took for took, _ in runs))
        self.note(what, max(peak for _, peak in runs), "MB")

    def query(self, *words):
        self.command(" ".join(words).replace(PRESS, "PRESS").replace(BELT, "BELT"), *words, repeat=True)

    @contextmanager
    def timed(self, what):
        start = self.spent()
        yield
        self.note(what, 1000 * (self.spent() - start))

    @contextmanager
    def beside(self, *words):
        with subprocess.Popen([BIN / "millwatch", "-c", self.service.config, *words], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            try:
                yield process
            finally:
                process.terminate()

    def settle(self):
        def idle():
            monitors = self.service.result(command="status", tags=False)["monitors"].values()
            time.sleep(0.3)
            return not any(monitor["training"] or "reading" in (monitor["reason"] or "") for monitor in monitors)

        eventually(lambda: all(idle() for _ in range(4)), 1800)


def record_past(site):
    past = site.folder / "past"
    if not (past / "tick").exists():
        past.mkdir()
        config = Service(past, site_config(site.presses, site.port, period="20s")).config
        (past / "tick").write_bytes(subprocess.check_output([BIN.parent / "tests/record-past", config, str(site.days)]))
    tick, advice = map(float, (past / "tick").read_text().split())
    site.note("engine: a monitor's tick, with its share of training", 1e6 * tick, "us")
    site.note("engine: advice, the slowest of a day", 1e3 * advice)
    shutil.rmtree(site.service.state, ignore_errors=True)
    shutil.copytree(past / "state", site.service.state)
    site.note("the store", (site.service.state / "millwatch.db").stat().st_size / 1e6, "MB")


def write_training_table(path, rows):
    dice = random.Random(rows)
    with open(path, "w") as table:
        table.write(",".join("abcdefghy") + "\n")
        for _ in range(rows):
            x = [dice.random() for _ in range(8)]
            y = math.sin(3 * x[0]) + x[1] * x[2] + 0.3 * x[3] + dice.gauss(0, 0.1)
            table.write(",".join(f"{value:.4f}" for value in (*x, y)) + "\n")


def write_workbook(path, table, rows):
    with open(table) as text, xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet, stamp, lines = book.add_worksheet(), book.add_format({"num_format": 22}), csv.reader(text)
        sheet.write_row(0, 0, next(lines)[:9])
        for k, line in enumerate(islice(lines, rows), 1):
            sheet.write_datetime(k, 0, datetime.fromisoformat(line[0]), stamp)
            sheet.write_row(k, 1, [float(cell) if cell else None for cell in line[1:9]])


def empty_service(site):
    (site.folder / "fresh").mkdir(exist_ok=True)
    fresh = Service(site.folder / "fresh", site_config(site.presses, site.port, period="1min"))
    shutil.rmtree(fresh.state, ignore_errors=True)
    return fresh


def lab_options(site):
    return [word for k in range(site.presses) for word in ("--lab", f"press{k}.internal_bond=lab.csv")]


def time_exports(site):
    for kind in ("samples", "estimates", "alerts", "holds"):
        site.command(f"export {kind}", "export", kind, "--out", f"{kind}.csv")
    site.command("export lab", "export", "lab", PRESS, "--out", "lab.csv")
    (site.folder / "backup.db").unlink(missing_ok=True)
    site.command("backup", "backup", "backup.db")
    site.command("backup --restore", "backup", "--restore", "backup.db", config=empty_service(site).config)


def time_imports(site):
    """Of what time_exports wrote."""
    site.command("init", "init", "samples.csv", "--lab", "lab.csv", "--out", "-")
    fresh = empty_service(site)
    site.command("import", "import", "samples.csv", *lab_options(site), config=fresh.config)
    site.command("import, the same again", "import", "samples.csv", *lab_options(site), config=fresh.config)
    site.command("import --undo", "import", "--undo", 1, config=fresh.config)
    if not (site.folder / "samples.xlsx").exists():
        write_workbook(site.folder / "samples.xlsx", site.folder / "samples.csv", 144 * site.days * site.presses)
    site.command("import, a workbook of 8 tags", "import", "samples.xlsx", config=empty_service(site).config)


def time_replay(site):
    """Of what time_exports wrote."""
    site.command("replay, with its report", "replay", "samples.csv", *lab_options(site), "--out", "replayed.csv",
                 "--report", "replay.html", config=empty_service(site).config)


def time_tables(site):
    site.query("check")
    table = "table.csv"
    write_training_table(site.folder / table, rows=8 * site.days * site.presses)
    site.command("train, on as many rows as lab results", "train", table, "--target", "y", "--out", "model.json")
    write_training_table(site.folder / table, rows=1440 * site.days * site.presses)
    site.command("predict, a row a minute", "predict", "model.json", table)
    site.command("simulate --out", "simulate", "--out", "simulated", "--for", f"{site.days}d", "--belts",
                 min(3 * site.presses, 12))


def time_queries(site):
    for words in (["status"], ["status", "--json"], ["alerts"], ["alerts", "--json"], ["alerts", "--standing"],
                  ["lab", "list"], ["models"], ["models", "show", PRESS], ["explain", PRESS], ["explain", BELT],
                  ["explain", PRESS, "--at", "-2d", "--cut"], ["baseline", BELT], ["probe"],
                  ["publish", "--map"], ["lab", "samples"], ["holds"], ["holds", "--all"], ["quality"],
                  ["board", "press0", "--at", "-1d"], ["report", "press0", "--shift", "-9h"],
                  ["why", PRESS, "--from", "-1d"], ["note"], ["settle"], ["exclude"],
                  ["import", "--list"]):
        site.query(*words)
    start = f"-{site.days}d"
    site.command("quality --report, the whole past", "quality", "--from", start, "--report", "page.html")
    site.command("report --report, the whole past", "report", "press0", "--from", start, "--report", "page.html")
    site.command("why PRESS, a tenth of the past", "why", PRESS, "--from", f"-{int(2.4 * site.days)}h")
    stack = site.service.json("board", "press0", "--at", "-3d")["stack"]
    site.command("board --stack", "board", "press0", "--stack", stack, "--report", "page.html")


def time_changes(site):
    site.command("lab add", "lab", "add", PRESS, "0.51", "--at", "-30min")
    newest = site.service.json("lab", "list", PRESS)[-1]["id"]
    site.command("lab correct", "lab", "correct", newest, "0.52")
    site.command("lab withdraw", "lab", "withdraw", newest + 1)
    site.command("lab add, of a slip that is held", "lab", "add", PRESS, "51", "--at", "-20min")
    eventually(lambda: any(alert["subject"] == PRESS for alert in site.service.standing("lab")))
    site.command("ack", "ack", PRESS, "--kind", "lab")
    site.command("shelve", "shelve", "belt0", "--for", "1h", "--reason", "a test")
    site.command("models export", "models", "export", PRESS, "--out", "models.json")
    site.settle()
    with site.timed("retrain, until the new models are in use"):
        site.service.command("retrain", PRESS)
        site.settle()
    site.command("rollback", "rollback", PRESS)
    site.command("pin", "pin", PRESS)
    site.command("reload", "reload")
    site.command("exclude SUBJECT", "exclude", PRESS, "--from", "-2d", "--to", "-1d", "--reason", "a test")
    site.settle()
    with site.timed("note TEXT, until the models have followed"):
        site.service.command("note", "a test")
        site.settle()
    with site.timed("baseline start, until it is learnt"):
        site.service.command("baseline", "start", BELT, "--from", "-3d", "--to", "-1h")
        site.settle()
    with site.timed("gauge, until the models have followed"):
        site.service.command("gauge", "press0.moisture", "--from", "-1d", "--higher", "0.1")
        site.settle()


def time_pages(site):
    port, now = free_port(), int(1000 * time.time())

    def fetch(path):
        start = cpu_seconds(web.pid) + site.service_seconds()
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}").read()
        except urllib.error.HTTPError as refusal:
            sys.exit(f"{path}: {json.load(refusal)}")
        except OSError:
            return None
        return 1000 * (cpu_seconds(web.pid) + site.service_seconds() - start)

    whole = f"?monitor={PRESS}&from={now - site.days * 86400_000}&to={now}"
    day = f"?monitor={PRESS}&line=press0&from=-2d&to=-1d&at=-1d"
    with site.beside("web", "--listen", f"127.0.0.1:{port}") as web:
        eventually(lambda: fetch("/"))
        views = [f"/api/{view}{whole}"
                 for view in ("trend", "results", "samples", "quality", "holds", "report", "notes")]
        views += [f"/api/{view}{day}" for view in ("why", "explain", "board")]
        for path in ("/", "/metrics", "/api/status", "/api/plant", "/api/alert-log", f"/api/long-trend?monitor={BELT}",
                     *views):
            times = [fetch(path) for _ in range(3)]
            site.note("web " + path.replace(whole, ", the whole past").replace(day, ""), statistics.median(times))
        site.note("web", megabytes(web.pid, "VmHWM"), "MB")


def usual_share_of_a_core(pid):
    """The median of several spans, as the first may still be rebuilding the lab results' rows."""
    readings = [cpu_seconds(pid)]
    for _ in range(5):
        time.sleep(4)
        readings.append(cpu_seconds(pid))
    return statistics.median(later - earlier for earlier, later in zip(readings, readings[1:])) / 4


def time_service(site):
    service = site.service
    with site.beside("simulate", "--listen", f"127.0.0.1:{site.port}"):
        with service:
            site.settle()
        with ExitStack() as running:
            with site.timed("service: start, until it answers"):
                running.enter_context(service)
            site.settle()
            site.note("service: CPU time in a usual second", 1000 * usual_share_of_a_core(service.process.pid))
            site.note("service", megabytes(service.process.pid, "VmRSS"), "MB")
            time_queries(site)
            time_pages(site)
            time_changes(site)
            site.note("service, its peak", megabytes(service.process.pid, "VmHWM"), "MB")
            with site.timed("service: stop"):
                service.stop()


PARTS = {"exports": time_exports, "imports": time_imports, "replay": time_replay, "tables": time_tables,
         "service": time_service}


def print_figures(sites):
    print(f"{'':<58}" + "".join(f"{name:>11}" for name in sites))
    for (what, unit), by_site in sorted(figures.items(), key=lambda item: item[0][1] == "MB"):
        steep = max(by_site.values()) > 12 * by_site.get("usual", float("inf"))
        print(f"{what + ', ' + unit:<58}" + "".join(f"{by_site[name]:11.1f}" for name in by_site),
              "over 12 times the usual" if steep else "")


def option(name, default=None):
    return next((word.partition("=")[2] for word in sys.argv if word.startswith(f"--{name}=")), default)


def main():
    sites, parts = option("sites", ",".join(SITES)).split(","), option("parts", ",".join(PARTS)).split(",")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for name in sites:
                folder = Path(option("keep", scratch)).resolve() / name.replace(" ", "-")
                os.makedirs(folder, exist_ok=True)
                site = Site(name, folder)
                record_past(site)
                for part in parts:
                    PARTS[part](site)
        finally:
            print_figures(sites)


if __name__ == "__main__":
    main()
