"""The commands that talk to the service."""
import getpass
import json
import subprocess
import time

import pytest

from programs import BIN, eventually, millwatch, refusal
from running_service import Service
from small_press import bond, iso, make_board, press_config, seconds, teach


def refused(service, *words):
    return refusal("-c", service.config, *words)


@pytest.mark.parametrize("command",
                         "status lab alerts ack shelve models retrain rollback pin exclude baseline reload".split())
def test_help(command):
    assert f"Usage: millwatch {command}" in millwatch(command, "--help")


def test_a_result_is_answered_with_the_estimate_of_its_board(press, device):
    cut = make_board(press, device, glue=10)
    make_board(press, device, glue=7)
    entry = press.json("lab", "add", "bond", "0,58", "0.62", "--at", cut, "--note", "wet\n\x1b[31m'; --")
    assert entry["value"] == pytest.approx(0.6) and entry["specimens"] == [0.58, 0.62]
    assert entry["estimated"]["estimate"] == pytest.approx(bond(10, 10), abs=0.02)
    assert (entry["author"], entry["standing"], entry["note"]) == (getpass.getuser(), "accepted", "wet  [31m'; --")
    assert "nothing can be learnt" in press.command("lab", "add", "bond", 0.5, "--at", "-3h")
    by_web = press.result(command="lab_add", monitor="bond", values=[" 0,51 "], at="-2h", user="anna")
    assert by_web["author"] == f"anna (via {getpass.getuser()})"

    press.stop()
    assert [entry["value"] for entry in press.json("lab", "list", "bond")] == pytest.approx([0.6, 0.5, 0.51])
    assert len(press.json("lab", "list", "--from", "-150min", "--to", "-1h")) == 1
    assert "0.58 0.62" in press.command("lab", "list")


def test_wrong_entries_are_refused_with_the_cause(press):
    for words, cause in ((("bond", 0.5), "--at is required"),
                         (("bond", 0.5, "--at", iso(time.time() + 3600)), "future"),
                         (("bond", "0.4x", "--at", "now"), "not a number"),
                         (("bond", "nan", "--at", "now"), "not a number"),
                         (("bond", "1,234", "--at", "now"), "1.234 or 1234"), (("bnod", 0.5, "--at", "now"), "bnod"),
                         (("bond", 0.5, "--at", "teatime"), "teatime"), (("bond", *[0.5] * 33, "--at", "now"), "32"),
                         (("bond", 0.5, "--at", "now", "--note", "x" * 300), "255"),
                         (("bond", 0.5, "--at", "2020-01-02"), "no time of day"),
                         (("bond", 0.5, "--at", "2020-01-02", "08:20"), "in quotes"),
                         (("bond", 0.5, "--at", "now", "--all"), "takes no --all")):
        assert cause in refused(press, "lab", "add", *words)
    assert "bnod" in refused(press, "lab", "list", "bnod")
    assert "99" in refused(press, "lab", "withdraw", 99)
    assert press.json("lab", "list", "bond") == []


def test_a_typed_product_is_one_of_the_lines(tmp_path, device):
    yaml = device.config() + """lines: {press1: {product: {tag: moisture}, products: {P2-18: {codes: [10]}}}}
monitors: {bond: {line: press1, target: lab, inputs: [glue]}}
"""
    with Service(tmp_path, yaml) as service:
        for typed in ("p2-18", "10"):
            assert service.json("lab", "add", "bond", 0.5, "--at", "now", "--product", typed)["product"] == "P2-18"
        assert "P2-18" in refused(service, "lab", "add", "bond", 0.5, "--at", "now", "--product", "P2-81")
        assert "P2-18" in refused(service, "lab", "correct", 1, "--product", "P2-81")


def test_a_repeated_entry_is_recognised(press):
    def add(*words):
        entry = press.json("lab", "add", "bond", *words)
        return entry["id"], entry["repeated"]

    cut = iso(time.time() - 600)
    assert [add(0.5, "--at", cut), add("0,5", "--at", cut), add(0.51, "--at", cut), add(0.5, "--at", cut, "--again")] \
        == [(1, False), (1, True), (2, False), (3, False)]
    assert [add(0.52, "--at", "-3h"), add(0.52, "--at", "-3h"), add(0.52, "--at", "-2h")] \
        == [(4, False), (4, True), (5, False)]
    assert [add(0.49, "--at", "-5h", "--sample-id", "A7"), add(0.49, "--at", "-4h", "--sample-id", "A7")] \
        == [(6, False), (6, True)]
    assert "result 6" in refused(press, "lab", "add", "bond", 0.48, "--at", "-5h", "--sample-id", "A7")


def test_slips_are_held_and_every_change_stays_on_record(press, device):
    teach(press, device, 12)
    cut = make_board(press, device, glue=8)
    slip = press.json("lab", "add", "bond", 5.0, "--at", cut)
    assert slip["standing"] == "held" and slip["doubt"]
    fixed = press.json("lab", "correct", slip["id"], 0.5)
    assert (fixed["standing"], fixed["replaces"], fixed["sampled"]) == ("accepted", slip["id"], slip["sampled"])
    assert "corrected already" in refused(press, "lab", "correct", slip["id"], 0.51)
    assert "as it is" in refused(press, "lab", "correct", fixed["id"], 0.5)
    assert press.json("lab", "withdraw", fixed["id"])["standing"] == "withdrawn"
    assert len(press.json("lab", "list", "bond")) == 12
    old, new = press.json("lab", "list", "bond", "--all")[-2:]
    assert (old["value"], old["standing"], new["standing"]) == (5, "corrected", "withdrawn")
    assert new["changes"][-1]["author"] == getpass.getuser()
    held = press.json("lab", "add", "bond", 50, "--at", "now")
    assert (held["standing"], press.json("lab", "confirm", held["id"])["standing"]) == ("held", "accepted")


def test_alerts_are_followed_acknowledged_and_shelved(press, device):
    with subprocess.Popen([BIN / "millwatch", "-c", press.config, "alerts", "bond", "--kind", "limit", "--follow",
                           "--json"], stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert "no standing" in refused(press, "ack", "bond", "--kind", "limit")
            make_board(press, device, glue=4.5)
            assert json.loads(follower.stdout.readline())["event"] == "raised"
            press.command("ack", "bond", "--kind", "limit")
            assert json.loads(follower.stdout.readline())["author"] == getpass.getuser()
        finally:
            follower.kill()
    assert "--reason" in refused(press, "shelve", "bond", "--for", "1h")
    press.command("shelve", "bond", "--for", "1h", "--reason", "gauge\nPRIORITY=0")
    assert seconds(press.standing("limit")[0]["shelved_until"]) == pytest.approx(time.time() + 3600, abs=120)
    assert "gauge PRIORITY=0" in press.command("alerts", "--standing")
    two_hours_ago = time.strftime("%H:%M", time.localtime(time.time() - 7200))
    press.command("shelve", "bond", "--until", two_hours_ago, "--reason", "until tomorrow")
    assert seconds(press.standing("limit")[0]["shelved_until"]) == pytest.approx(time.time() + 22 * 3600, abs=3800)
    press.command("shelve", "bond", "--undo")
    assert not press.standing("limit")[0]["shelved"]

    press.stop()
    assert press.events("limit") == ["raised", "acknowledged", "shelved", "shelved", "unshelved"]
    assert [event["event"] for event in press.json("alerts", "--kind", "limit", "--count", 1)] == ["unshelved"]
    assert "acknowledged" in press.command("alerts", "bond") and "No alerts" in press.command("alerts", "--to", "-1d")


def train(service):
    """Runs a round, and returns its verdict."""
    eventually(lambda: not service.monitor("bond")["training"])
    service.flush()
    before = len(service.json("models"))
    eventually(lambda: service.run("retrain", "bond").returncode == 0)
    return eventually(lambda: service.json("models", "bond")[before:])[0]["verdict"]


def test_models_are_approved_pinned_rolled_back_and_exported(tmp_path, device, model_file):
    with Service(tmp_path, press_config(device, model_file, retrain="{every: 1d, needs_approval: true}")) as press:
        assert "nothing to go back to" in refused(press, "rollback", "bond")
        assert "await" in refused(press, "models", "approve", "bond")
        teach(press, device, 16)
        for model in (2, 3):
            assert train(press) == "awaiting_approval" and press.monitor("bond")["model"] == model - 1
            assert press.json("models", "approve", "bond")["model"] == model
        assert "back to model 2" in press.command("rollback", "bond", "--reason", "trial")
        assert "back to model 1" in press.command("rollback", "bond")
        assert press.json("rollback", "bond", "--model", 3)["model"] == 6
        assert "no model 9" in refused(press, "rollback", "bond", "--model", 9)
        press.command("pin", "bond")
        assert train(press) == "pinned" and press.monitor("bond")["model"] == 6
        press.command("pin", "bond", "--undo")
        assert not press.monitor("bond")["pinned"]

    assert [round["model"] for round in press.json("models") if round["in_use"]] == [6]
    assert "trial" in press.command("models", "list", "bond")
    press.command("models", "export", "bond", "--out", tmp_path / "set.json")
    assert press.json("models", "show", tmp_path / "set.json") == press.json("models", "show", "bond", "--model", 3)
    assert "glue" in millwatch("models", "show", model_file)
    (tmp_path / "other").mkdir()
    with Service(tmp_path / "other", press_config(device, tmp_path / "set.json")) as other:
        make_board(other, device, glue=9)
        assert other.monitor("bond")["estimate"] == pytest.approx(bond(9, 10), abs=0.04)


def test_exclusions_are_listed_and_undone(press):
    made = press.json("exclude", "moisture", "--from", "-2h", "--to", "-1h", "--reason", "dirty gauge")
    press.kill()
    press.start()
    assert "dirty gauge" in press.command("exclude")
    press.command("exclude", "--undo", made["id"])
    assert press.json("exclude")[0]["lifted"]
    assert "nothing" in refused(press, "exclude", "nothing", "--from", "-1h", "--reason", "x")


def test_a_line_stands_for_its_measured_targets(tmp_path, device):
    yaml = device.config() + """lines: {dryer: {running: "glue > 1"}}
monitors:
  wet: {line: dryer, target: {tag: moisture}, inputs: [glue], period: 20ms, limits: {high: 12}}
  sticky: {line: dryer, target: {tag: glue}, inputs: [moisture], period: 20ms}
alerts: {on_delay: 0s}
"""
    with Service(tmp_path, yaml) as service:
        before = time.time()
        assert len(service.command("baseline", "start", "dryer").splitlines()) == 2
        assert seconds(service.json("baseline", "wet")["baseline"]["from"]) >= before - 1
        assert "takes no lab results" in refused(service, "lab", "add", "wet", 1, "--at", "now")
        device.values["moisture"] = 15
        assert eventually(lambda: service.json("alerts", "dryer", "--kind", "limit"))[0]["subject"] == "wet"
        assert service.json("alerts", "we") == []
