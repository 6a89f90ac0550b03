#!/usr/bin/python3
"""What the service costs on a usual simulated site, and with 100,000 tags, and how promptly it alerts while it
retrains. --only=NAME runs one of BENCHMARKS."""
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from measuring import cpu_seconds, megabytes  # noqa: E402
from programs import eventually, millwatch  # noqa: E402
from running_service import Device, Journal, Service  # noqa: E402
from small_press import iso, seconds  # noqa: E402

SECONDS = 300 if "--long" in sys.argv else 35
INPUTS = [f"t{k}" for k in range(8)]
dice = random.Random(1)


def report(what, figure, unit, target):
    print(f"{what:<62} {figure:9.3f} {unit:<3} target {target:g}  {'ok' if figure <= target else 'MISSED'}", flush=True)


def quality(row):
    return 0.5 + 0.04 * row[0] + 0.01 * row[1] * row[2] + dice.gauss(0, 0.01)


def write_table(path, heading, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in (heading, *rows)))
    return path


def random_rows(count):
    return [[round(dice.uniform(-4, 4), 3) for _ in INPUTS] for _ in range(count)]


def train_models(folder):
    table = write_table(folder / "trials.csv", [*INPUTS, "bond"], [[*row, quality(row)] for row in random_rows(300)])
    for method in ("svr", "nn"):
        millwatch("train", table, "--target", "bond", "--method", method, "--out", folder / f"{method}.json")
    return f"[{folder / 'svr.json'}, {folder / 'nn.json'}]"


def import_history(service, folder, monitors, results, spacing):
    """A lab result for every tenth row."""
    start = time.time() // 60 * 60 - 10 * results * spacing - 3600
    rows = [(iso(start + k * spacing), row) for k, row in enumerate(random_rows(10 * results))]
    history = write_table(folder / "history.csv", ["time", *INPUTS], [[stamp, *row] for stamp, row in rows])
    lab = write_table(folder / "lab.csv", ["time", "reported", "value"],
                      [[stamp, stamp, round(quality(row), 4)] for stamp, row in rows[9::10]])
    service.command("import", history, *(word for name in monitors for word in ("--lab", f"{name}={lab}")))


def median_milliseconds(action):
    def once():
        start = time.perf_counter()
        action()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(100))


def usual_site(folder, results=0, formula=False):
    """Its monitors train on so many lab results each, or else have preloaded models."""
    names = [f"bond{k}" for k in range(4)]
    settings = f"target: lab, inputs: [{', '.join(INPUTS)}], period: 1s, limits: {{low: 0.1}}"
    settings += "" if results else f", models: {train_models(folder)}"
    monitors = "".join(f"  {name}: {{{settings}}}\n" for name in names)
    with Device(**{f"t{k}": 0 for k in range(200)}) as device:
        derived = "  total: {expr: t0 + t1}\n" if formula else ""
        service = Service(folder, device.config(period="1s") + derived + "monitors:\n" + monitors)
        if results:
            import_history(service, folder, names, results, spacing=60)
        with service:
            eventually(lambda: all(monitor["model"] and not monitor["training"]
                                   for monitor in service.status()["monitors"].values()), 600)
            pid, started = service.process.pid, time.monotonic()
            before = cpu_seconds(pid)
            while time.monotonic() - started < SECONDS:
                device.values = {name: dice.uniform(-3, 3) for name in device.values}
                time.sleep(0.5)
            share = (cpu_seconds(pid) - before) / (time.monotonic() - started)
            print("200 tags at 1 s,", *["a formula,"] * formula, "4 lab monitors",
                  f"trained on {results} results:" if results else "preloaded:")
            report("  of a core", 100 * share, "%", 0.5)
            report(f"  resident memory, {megabytes(pid, 'RssFile'):.1f} MB of it program and library files",
                   megabytes(pid, "VmRSS"), "MB", 12)
            report("  a status request on the socket", median_milliseconds(service.status), "ms", 10)
            whole = median_milliseconds(lambda: service.command("status"))
            report("  millwatch status, the whole process", whole, "ms", 10)


def alerts_while_retraining(folder):
    journal = Journal(folder)
    if not journal.prefix:
        sys.exit("timing the journal's entries takes a mount namespace, which is not permitted here")
    monitors = f"""monitors:
  fast: {{target: lab, inputs: [{', '.join(INPUTS)}], period: 10ms, models: {train_models(folder)},
         limits: {{low: 0.5}}}}
  busy: {{target: lab, inputs: [{', '.join(INPUTS)}], period: 1s}}
alerts: {{on_delay: 0s, off_delay: 0s}}
"""
    with Device(**dict.fromkeys(INPUTS, 0)) as device:
        service = Service(folder, device.config(period="10ms") + monitors, journal.environment, prefix=journal.prefix)
        import_history(service, folder, ["busy"], results=1000, spacing=60)
        with service:
            eventually(lambda: service.monitor("busy")["model"], 600)
            before, started, training = service.status()["links"]["plc"], time.monotonic(), []
            while time.monotonic() - started < SECONDS:
                device.values["t0"] = dice.uniform(2.5, 3) * (-1) ** len(training)
                training.append(service.monitor("busy")["training"])
                if not training[-1]:
                    service.request(command="retrain", monitor="busy")
                time.sleep(0.04)
            after = service.status()["links"]["plc"]
        ticks = [seconds(event["time"]) for event in service.json("alerts", "fast", "--kind", "limit")]
    entries = journal.find(MILLWATCH_KIND="limit", MILLWATCH_SUBJECT="fast")
    delays = [1000 * (entry["sent"] - tick) for entry, tick in zip(entries, ticks, strict=True)]
    print(f"A 10 ms period, retraining {statistics.mean(training):.0%} of the time, {len(delays)} alert entries:")
    report("  from a tick to its journal entry, median", statistics.median(delays), "ms", 2)
    report("  99th percentile", statistics.quantiles(delays, n=100)[98], "ms", 2)
    polls, late, missed = (after[counter] - before[counter] for counter in ("polls", "late_polls", "missed_polls"))
    report(f"  of {polls} polls, lost to a late wake-up", late, "", 0)
    print(f"  and {missed} to the simulated device answering late")


@contextmanager
def peak_during(what, pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    before = cpu_seconds(pid)
    yield
    report(f"  {what}, in {cpu_seconds(pid) - before:.2f} s of processor time: the peak", megabytes(pid, "VmHWM"),
           "MB", 64)


def many_tags(folder, links=10, each=10_000):
    def polls():
        return min(link["polls"] for link in service.result(command="status", tags=False)["links"].values())

    def poll(times):
        wanted = polls() + times
        eventually(lambda: time.sleep(0.5) or polls() >= wanted, 600)

    with ExitStack() as running:
        devices = [running.enter_context(Device(**{f"t{k}": k for k in range(each)})) for _ in range(links)]
        body = cache(lambda question, answer=devices[0].answer: answer(bytes(2) + question)[2:])
        for device in devices:
            device.answer = lambda request: request[:2] + body(request[2:])
        config = "links:\n" + "".join(f'  plc{k}: {{tcp: "127.0.0.1:{device.port}", unit_id: 1}}\n'
                                      for k, device in enumerate(devices))
        config += "tags:\n" + "".join(f"  t{k}: {{link: plc{k // each}, holding: {2 * (k % each)}, type: float32}}\n"
                                      for k in range(links * each))
        with Service(folder, config) as service:
            pid = service.process.pid
            print(f"{links * each:,} tags at 1 s, on {links} links:")
            report(f"  start, in {cpu_seconds(pid):.2f} s of processor time: the peak", megabytes(pid, "VmHWM"),
                   "MB", 64)
            with peak_during("10 polls", pid):
                poll(10)
            for words in (["status"], ["status", "--tags"], ["reload"]):
                with peak_during(" ".join(words), pid):
                    service.command(*words)
                poll(2)
            with peak_during("every tag reads NaN", pid):
                devices[0].values = dict.fromkeys(devices[0].values, float("nan"))
                body.cache_clear()
                poll(int(SECONDS))
            with peak_during("status of those", pid):
                service.command("status")
            with peak_during("every link is lost", pid):
                for device in devices:
                    device.mute = True
                eventually(lambda: time.sleep(1) or len(service.json("alerts", "--kind", "link")) >= links, 600)


BENCHMARKS = {"preloaded": usual_site, "trained": lambda folder: usual_site(folder, results=300),
              "formula": lambda folder: usual_site(folder, results=300, formula=True),
              "retraining": alerts_while_retraining, "tags": many_tags}
for name in [word.removeprefix("--only=") for word in sys.argv if word.startswith("--only=")] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        BENCHMARKS[name](Path(scratch))
