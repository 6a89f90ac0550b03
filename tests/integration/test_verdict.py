"""A replay's verdict on made-up mills with several products, whose quality also wanders for unseen reasons."""
import random

import pytest

from programs import millwatch, millwatch_json
from small_press import LONG, iso

ORIGIN, HOUR = 1_700_000_000 // 3600 * 3600, 3600
CONFIG = """state_dir: state
tags: {a: {period: 1h}, b: {period: 1h}, recipe: {period: 1h}}
lines: {press: {settle: {start: 0, change: 0}, product: {tag: recipe}}}
monitors: {bond: {line: press, target: lab, inputs: [a, b], period: 1h}}
"""


def replay_words(folder, seed, effect, hours=2400):
    dice, product, unseen = random.Random(seed), 1, 0
    history, results = ["time,a,b,recipe"], ["time,reported,value"]
    for hour in range(hours):
        product, when = dice.randint(1, 6) if hour % 10 == 0 else product, ORIGIN + hour * HOUR
        a, b, unseen = dice.gauss(0, 1), dice.gauss(0, 1), 0.99 * unseen + dice.gauss(0, 0.005)
        history.append(f"{iso(when)},{a:.3f},{b:.3f},{product}")
        if hour % 5 == 3:
            value = 0.3 + 0.08 * product + effect * b + unseen + dice.gauss(0, 0.02)
            results.append(f"{iso(when)},{iso(when + 2 * HOUR)},{value:.3f}")
    (folder / "history.csv").write_text("\n".join(history) + "\n")
    (folder / "lab.csv").write_text("\n".join(results) + "\n")
    (folder / "mill.yaml").write_text(CONFIG)
    return ("-c", folder / "mill.yaml", "replay", folder / "history.csv", "--lab", folder / "lab.csv",
            "--start", iso(ORIGIN + 600 * HOUR))


@pytest.mark.parametrize("seed", range(20 if LONG else 2))
def test_random_numbers_beat_the_last_lab_value_and_do_not_pass(tmp_path, seed):
    score = millwatch_json(*replay_words(tmp_path, seed, 0))["monitors"]["bond"]
    assert score["rmse"] < 0.5 * score["rmse_last_lab"]
    assert score["sensors"]["verdict"] in ("no", "unclear") and score["sensors"]["gain_low"] < 0.03


def test_a_telling_sensor_passes_and_is_ranked_first(tmp_path):
    words = replay_words(tmp_path, 1, 0.03)
    score = millwatch_json(*words, "--report", tmp_path / "report.html")["monitors"]["bond"]
    sensors = score["sensors"]
    assert sensors["verdict"] == "yes" and 0.1 < sensors["gain_low"] < sensors["gain"] < sensors["gain_high"] < 0.5
    assert sensors["rmse_lab_alone"] <= score["rmse_product_mean"]
    assert score["inputs"][0]["input"] == "b" and score["inputs"][0]["effect"] == pytest.approx(0.024, abs=0.01)
    assert len(score["products"]) == 6 and all(abs(product["bias"]) < 0.015 for product in score["products"].values())
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("The sensors add to", "Predicted against measured", "BIAS", "Inputs, by"))


def test_a_short_record_gets_no_verdict(tmp_path):
    assert "cannot be told whether the sensors add" in millwatch(*replay_words(tmp_path, 1, 0.03, hours=660))


def test_the_verdicts_on_several_properties_come_last(tmp_path):
    words = replay_words(tmp_path, 1, 0.03, hours=1000)
    assert "Verdicts" not in millwatch(*words)
    second = "monitors: {blind: {line: press, target: lab, inputs: [a], period: 1h}, "
    (tmp_path / "mill.yaml").write_text(CONFIG.replace("monitors: {", second))
    lab = tmp_path / "lab.csv"
    words = [*(f"bond={lab}" if word == lab else word for word in words), "--lab", f"blind={lab}"]
    said = [f"  {name}: {score['sensors']['message']}" for name, score in millwatch_json(*words)["monitors"].items()]
    assert millwatch(*words).splitlines()[-3:] == ["Verdicts:", *said]
