"""`millwatch optimize` against a small program that logs its calls."""
import json
import os

import pytest

from programs import run

# Call number FAULT_AT runs FAULT instead of measuring.
RIG = """#!/bin/sh
[ "$(wc -l < calls)" = "${FAULT_AT:--1}" ] && eval "$FAULT"
echo "$*" >> calls
echo "measuring..."
awk -v "$2" -v "$3" 'BEGIN {print 100 + 40 * (x - 0.3) ^ 2 + (y - 7) ^ 2 + 4 * (x - 0.3) * (y - 7)}'
"""
SEARCH = "optimize", "--vary", "x=0:1", "--vary", "y=2:10", "--json"


class Rig:
    def __init__(self, folder):
        self.folder = folder
        (folder / "rig").write_text(RIG)
        (folder / "rig").chmod(0o755)
        (folder / "calls").write_text("")

    def run(self, *words, **variables):
        environment = {**os.environ, "XDG_STATE_HOME": str(self.folder / "state"), **variables}
        return run(*SEARCH, *words, "--", "./rig", "$HOME;", cwd=self.folder, env=environment)

    def result(self, *words):
        done = self.run(*words)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


def test_it_ends_at_the_goal_near_the_optimum_and_prints_each_round(rig):
    done = rig.run("--minimize", "--budget", 40)
    result = json.loads(done.stdout)
    assert result["ended_by"] == "goal" and result["evaluations"] == len(rig.calls()) == done.stderr.count("/40 ")
    assert result["measured"] < 100.05 and result["predicted"] == pytest.approx(result["measured"], rel=0.0099)
    assert "$HOME; x={x} y={y}".format(**result["settings"]) in rig.calls()


def test_a_finished_run_is_measured_anew(rig):
    for _ in range(2):
        assert rig.result("--maximize", "--budget", 12)["settings"] == {"x": 1, "y": 10}
    assert rig.calls()[:len(rig.calls()) // 2] == rig.calls()[len(rig.calls()) // 2:]


@pytest.mark.parametrize("fault, message", [
    ("exit 3", "./rig failed with status 3"), ("exit 0", "printed no number"), ("echo 5 kg; exit", "'5 kg'"),
    ("echo nan; exit", "'nan'"), ("kill -9 $$", "ended by a signal"), ("kill -9 $PPID; exit", "")])
def test_a_run_that_was_stopped_goes_on_as_if_it_never_was(rig, tmp_path_factory, fault, message):
    words = "--minimize", "--budget", 12, "--goal", 0
    stopped = rig.run(*words, FAULT_AT="8", FAULT=fault)
    assert stopped.returncode == (1 if message else -9) and message in stopped.stderr and not stopped.stdout
    assert rig.result(*words)["evaluations"] == 12
    unbroken = Rig(tmp_path_factory.mktemp("unbroken"))
    unbroken.result(*words)
    assert rig.calls() == unbroken.calls()


def test_a_named_journal_survives_a_torn_line_and_takes_a_larger_budget(rig):
    rig.result("--minimize", "--budget", 6, "--journal", "j.csv")
    with open(rig.folder / "j.csv", "a") as journal:
        journal.write("0.5,5,1")
    assert rig.result("--minimize", "--budget", 9, "--journal", "j.csv")["measured"] >= 100
    assert len(set(rig.calls())) == len(rig.calls()) == 9


def test_it_starts_from_a_table_of_earlier_trials(rig):
    rows = "".join(f"{y};{x};{100 + 40 * (x - 0.3) ** 2 + (y - 7) ** 2 + 4 * (x - 0.3) * (y - 7)}\n"
                   for x in (0, 0.5, 1) for y in (2, 5, 8, 10))
    (rig.folder / "old.csv").write_text("Y;X;Energy\n" + rows.replace(".", ",") + "3;0,1;failed\n")
    result = rig.result("--minimize", "--budget", 3, "--trials", "old.csv")
    assert result["measured"] < 100.1 and len(rig.calls()) == 3


@pytest.mark.parametrize("words, message", [
    (["--budget", 5], "--minimize or --maximize"), (["--minimize"], "--budget is required"),
    (["--minimize", "--budget", 5, "--vary", "z=3:1"], "LO must be below HI"),
    (["--minimize", "--budget", 5, "--vary", "z=3"], "NAME=LO:HI"),
    (["--minimize", "--budget", 5, "--vary", "x=0:2"], "is taken"),
    (["--minimize", "--budget", 5, "--journal", "rig"], "not the journal of these settings")])
def test_wrong_usage_measures_nothing(rig, words, message):
    done = rig.run(*words)
    assert done.returncode == 2 and message in done.stderr
    assert not rig.calls() and (rig.folder / "rig").read_text() == RIG
