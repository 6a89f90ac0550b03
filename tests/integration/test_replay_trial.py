"""`replay` tries the drift alerts on a machine's record: with its known events, and with a fault added."""
import random
from datetime import datetime, timedelta

import pytest

from programs import millwatch, millwatch_json, refusal

ORIGIN = datetime(2026, 1, 1)


@pytest.fixture
def replay(tmp_path):
    """Forty days of a belt that stands at night, and drew 10% more on the 21st and 22nd of January."""
    rng, lines = random.Random(1), ["time,speed,load,power"]
    for step in range(40 * 48):
        runs, load = step % 48 >= 12, rng.uniform(300, 900)
        power = (20 + 0.04 * load) * (1 + 0.1 * (20 <= step / 48 < 22) + rng.gauss(0, 0.01)) * runs
        speed = rng.gauss(2.5, 0.01) * runs
        lines.append(f"{ORIGIN + timedelta(minutes=30 * step):%Y-%m-%dT%H:%MZ},{speed:.3f},{load:.1f},{power:.2f}")
    (tmp_path / "belt.csv").write_text("\n".join(lines) + "\n")
    return ("replay", tmp_path / "belt.csv", "--target", "power", "--start", "2026-01-15T00:00Z",
            "--running", "speed > 1")


def test_an_alert_is_false_unless_a_known_event_explains_it(replay, tmp_path):
    machine, = millwatch_json(*replay)["machines"]
    assert machine["false_alerts"] == 1 and 0.1 < machine["time_in_drift"] < 0.25
    assert 17 < machine["healthy_s"] / 86400 < 20 and "name it with --events" in millwatch(*replay)

    events = tmp_path / "events.csv"
    events.write_text("Start;End;Label\n2026-01-21T00:00Z;2026-01-27T00:00Z;idler\n2026-02-05T00:00Z;;scraper\n")
    machine, = millwatch_json(*replay, "--events", events)["machines"]
    idler, scraper = machine["events"]
    assert machine["false_alerts"] == 0 and machine["time_in_drift"] == 0
    assert 6 < idler["delay_s"] / 3600 < 10 and scraper["delay_s"] is None
    text = millwatch(*replay, "--events", events)
    assert "It can find " in text and "0 false alerts" in text and "missed" in text and "--events" not in text


@pytest.mark.parametrize("option, size, hours", [("--step", "8%", (1, 4)), ("--step", "power=-3", (1, 4)),
                                                 ("--creep", "15%", (24, 120))])
def test_an_added_fault_is_timed(replay, option, size, hours):
    machine, = millwatch_json(*replay, option, size, "--onset", "2026-02-01T12:00Z")["machines"]
    assert hours[0] <= machine["events"][0]["delay_s"] / 3600 <= hours[1]


def test_mistakes_are_named(replay, tmp_path):
    assert "such as 2.5 or 5%" in refusal(*replay, "--step", "5 kW")
    assert "called speed" in refusal(*replay, "--step", "speed=5")
    assert "--onset must lie between" in refusal(*replay, "--step", "5", "--onset", "2030-01-01")
    (tmp_path / "events.csv").write_text("start,end\n2026-01-21,2026-01-20\n")
    assert "events.csv:2: it ends before it starts" in refusal(*replay, "--events", tmp_path / "events.csv")


def test_gaps_in_the_record_raise_nothing_and_stray_rows_stand_for_no_time(replay, tmp_path):
    """For a week only a few wrong rows were kept. Later the power alone is missing for a day."""
    head, *rows = replay[1].read_text().splitlines()
    kept = rows[:28 * 48] + [rows[28 * 48 + step].rsplit(",", 1)[0] + ",90" for step in (14, 50, 110, 200)]
    kept += [row.rsplit(",", 1)[0] + "," for row in rows[36 * 48:37 * 48]] + rows[37 * 48:]
    replay[1].write_text("\n".join([head, *kept]) + "\n")
    millwatch(*replay, "--alerts", tmp_path / "alerts.csv", "--out", tmp_path / "out.csv")
    unguarded = [line for line in (tmp_path / "alerts.csv").read_text().splitlines() if ",unguarded," in line]
    assert unguarded and all(line >= "2026-02-06" for line in unguarded)
    assert (tmp_path / "out.csv").read_text().count(",90,") <= 4 * 3
