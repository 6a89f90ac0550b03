"""`why` and `explain` on a made-up record whose last week is wet, and has a weaker resin that no sensor shows."""
import random
import time

import pytest

from programs import eventually
from running_service import Device, Service
from small_press import iso

DAY = 86400
CONFIG = """lines:
  press: {settle: {start: 0, change: 0}, product: {tag: recipe}, products: {thin: {codes: [1]}, tough: {codes: [2]}}}
monitors:
  bond: {line: press, target: lab, units: N/mm2, period: 100ms, inputs: [glue, moisture, heat], retrain: {every: 1d}}
"""


def bond(glue, moisture):
    return 0.45 + 0.02 * (glue - 40) - 0.03 * (moisture - 7)


def write_record(folder, end):
    """The tough product takes more glue, and most of the last week."""
    dice, history, results = random.Random(1), ["time,glue,moisture,heat,recipe"], ["time,reported,value"]
    for step, when in enumerate(range(end - 35 * DAY, end, 600)):
        if step % 6 == 0:
            wander = [dice.gauss(0, 1) for _ in range(3)]
        last_week = when >= end - 7 * DAY
        tough = (step // 60 % 3 == 1) != last_week
        glue, moisture = 40 + 12 * tough + 2 * wander[0], 7 + wander[1] + 2 * last_week
        history.append(f"{iso(when)},{glue:.2f},{moisture:.2f},{200 + 3 * wander[2] + 6 * last_week:.1f},{1 + tough}")
        if step % 24 == 3:
            value = bond(glue, moisture) - 0.03 * last_week + dice.gauss(0, 0.01)
            results.append(f"{iso(when)},{iso(when + 600)},{value:.3f}")
    (folder / "history.csv").write_text("\n".join(history) + "\n")
    (folder / "lab.csv").write_text("\n".join(results) + "\n")


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder, end = tmp_path_factory.mktemp("why"), int(time.time()) - 600
    write_record(folder, end)
    with Device(glue=40, moisture=9, heat=206, recipe=1) as device:
        service = Service(folder, device.config("50ms") + CONFIG)
        service.command("import", folder / "history.csv", "--lab", f"bond={folder / 'lab.csv'}")
        assert "no models yet" in service.run("why", "bond", "--from", "-7d").stderr
        with service:
            eventually(lambda: service.monitor("bond")["influences"])
            yield service, iso(end - 7 * DAY), iso(end)


def test_why_splits_a_week_into_its_causes_and_the_rest(line):
    service, start, end = line
    service.command("note", "resin from a new supplier", "--at", "-6d")
    why = service.json("why", "bond", "--from", start, "--to", end)
    first = why["causes"][0]
    assert first["input"] == "moisture" and first["effect"] == pytest.approx(-0.06, abs=0.015)
    assert (first["level"], first["usual"]) == pytest.approx((9, 7), abs=0.3)
    assert all(abs(cause["effect"]) < 0.01 for cause in why["causes"][1:])
    assert why["unexplained"] == pytest.approx(-0.03, abs=0.015) and why["uncertainty"] < 0.01
    assert why["change"] == pytest.approx(why["unexplained"] + sum(cause["effect"] for cause in why["causes"]))
    assert [product["product"] for product in why["products"]] == ["tough", "thin"]
    assert all(product["change"] == pytest.approx(-0.09, abs=0.02) for product in why["products"])
    text = service.command("why", "bond", "--from", start, "--to", end)
    assert "moisture accounts for most" in text and "no sensor sees" in text and "new supplier" in text


@pytest.mark.parametrize("words, reason", [
    ([], "--from"),
    (["--from", "-2d", "--to", "-3d"], "must start before"),
    (["--from", "-90d", "--to", "-80d"], "no running is on record"),
    (["--from", "-40d"], "nothing to compare with"),
])
def test_why_says_what_it_lacks(line, words, reason):
    done = line[0].run("why", "bond", *words)
    assert done.returncode and reason in done.stderr


def test_explain_gives_the_causes_that_the_status_gave(line):
    service = line[0]
    service.result(command="lab_add", monitor="bond", values=[0.34], at="now")
    said = eventually(lambda: (now := service.monitor("bond"))["bias"] and now)
    service.result(command="lab_add", monitor="bond", values=[0.40], at="now")
    told = service.json("explain", "bond", "--at", said["time"])
    assert said["influences"][0]["input"] == "moisture" and len(told["influences"]) == len(said["influences"])
    for then, live in zip(told["influences"], said["influences"]):
        assert then == {**live, **{key: pytest.approx(live[key], rel=1e-4) for key in ("effect", "level", "usual")}}


def test_a_property_goes_by_its_short_name_unless_two_lines_have_it(tmp_path):
    with Device(glue=40) as device:
        config = device.config() + """lines:
  press1: {inputs: [glue], properties: {IB: {}, TS: {}}}
  press2: {inputs: [glue], properties: {TS: {}}}
"""
        with Service(tmp_path, config) as service:
            for command, *options in (["why", "--from", "-1d"], ["advise"], ["ack"], ["models"], ["retrain"],
                                      ["alerts"], ["shelve", "--for", "1h", "--reason", "trial"]):
                done = service.run(command, "IB", *options)
                assert "'IB'" not in done.stderr, command
                assert "may be press1.TS or press2.TS" in service.run(command, "TS", *options).stderr
            assert "press1.IB" in done.stdout
