import csv
import io
import math
import random
import sqlite3
from contextlib import closing
from datetime import datetime, timezone

import pytest

from programs import eventually, millwatch, millwatch_json, refusal, run
from running_service import Device, Service
from small_press import seconds

ORIGIN, ROWS, STEP = 1_700_000_000 + 17, 900, 420


def iso(row):
    return datetime.fromtimestamp(ORIGIN + STEP * row, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """A simulated record whose rows are off the multiples of their spacing. Quality follows feed two rows late."""
    folder, chance = tmp_path_factory.mktemp("plant"), random.Random(5)
    feed = [math.sin(row / 9) + chance.gauss(0, 0.3) for row in range(ROWS)]
    heat = [chance.gauss(80, 2) for _ in range(ROWS)]
    quality = [10 + 2 * feed[max(row - 2, 0)] + 0.3 * (heat[row] - 80) + chance.gauss(0, 0.1) for row in range(ROWS)]
    history = ["time,feed,heat,operator"] + [f"{iso(k)},{feed[k]:.4f},{heat[k]:.3f},A" for k in range(ROWS)]
    lab = ["time,reported,value"] + [f"{iso(k)},{iso(k + 5)},{quality[k]:.3f}" for k in range(0, ROWS, 4)]
    (folder / "history.csv").write_text("\n".join(history) + "\n")
    (folder / "lab.csv").write_text("\n".join(lab) + "\n")
    (folder / "site.yaml").write_text(
        "state_dir: state\ntags: {feed: , heat: }\n"
        "monitors:\n  quality: {target: lab, inputs: [feed, heat], period: 7min, limits: {low: 8.27}}\n")
    return folder


def replay_words(plant, start=600):
    return "replay", plant / "history.csv", "--lab", plant / "lab.csv", "--start", iso(start)


def test_it_answers_at_each_row_and_beats_the_last_lab_value(plant, tmp_path):
    score = millwatch_json(*replay_words(plant), "--out", tmp_path / "out.csv")["monitors"]["lab"]
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert [row["time"] for row in rows] == [iso(k) for k in range(600, ROWS)]
    assert all(float(row["low"]) < float(row["estimate"]) < float(row["high"]) for row in rows)
    assert score["results"] == score["estimated"] == 74
    assert score["rmse"] < 0.5 * score["rmse_last_lab"] and score["rmse_never_retrained"] < score["rmse_last_lab"]
    assert score["coverage"] > 0.75


def test_it_is_blind_to_the_future(plant, tmp_path):
    whole = rows_of(millwatch(*replay_words(plant), "--out", "-"))
    history, lab = ((plant / name).read_text().splitlines() for name in ("history.csv", "lab.csv"))
    (tmp_path / "history.csv").write_text("\n".join(history[:702]))
    (tmp_path / "lab.csv").write_text("\n".join(lab[:1] + [r for r in lab[1:] if r.split(",")[1] <= iso(700)]))
    assert rows_of(millwatch(*replay_words(tmp_path), "--out", "-")) == whole[:101]


def test_a_config_adds_alerts_risks_and_a_report(plant, tmp_path):
    summary = millwatch_json("-c", plant / "site.yaml", *replay_words(plant), "--alerts", tmp_path / "alerts.csv",
                             "--report", tmp_path / "report.html")
    events = [row["event"] for row in rows_of((tmp_path / "alerts.csv").read_text()) if row["kind"] == "limit"]
    assert events[:4] == ["raised", "cleared"] * 2
    risks = summary["monitors"]["quality"]["risks"]
    assert risks[0]["failures"] >= risks[0]["caught"] > risks[-1]["caught"]
    assert risks[0]["caught"] >= 0.9 * risks[0]["failures"], "an on_delay shorter than the period hides no failure"
    report = (tmp_path / "report.html").read_text()
    assert report.count("<svg") >= 4 and "low limit" in report and "high limit" not in report


def test_a_mean_that_misses_the_limit_only_by_rounding_is_no_failure(plant, tmp_path):
    at_limit = math.nextafter(8.27, 0)
    lab = [f"{row['time']},{row['reported']},{max(float(row['value']), at_limit)!r}"
           for row in rows_of((plant / "lab.csv").read_text())]
    (tmp_path / "lab.csv").write_text("\n".join(["time,reported,value"] + lab))
    summary = millwatch_json("-c", plant / "site.yaml", "replay", plant / "history.csv", "--lab", tmp_path / "lab.csv",
                             "--start", iso(600))
    assert summary["monitors"]["quality"]["risks"][0]["failures"] == 0


def test_a_config_s_periods_meet_the_rows_too(plant):
    with_config = millwatch_json("-c", plant / "site.yaml", *replay_words(plant))["monitors"]["quality"]
    assert with_config["rmse"] < 0.2 and with_config["coverage"] > 0.75


def test_a_derived_input_is_learnt_from_the_columns_behind_it(plant, tmp_path):
    (tmp_path / "site.yaml").write_text(
        "tags: {feed: , heat: , dose: {expr: 2 * feed}}\n"
        "monitors: {quality: {target: lab, inputs: [dose, heat], period: 7min}}\n")
    assert millwatch_json("-c", tmp_path / "site.yaml", *replay_words(plant))["monitors"]["quality"]["rmse"] < 0.2


def test_the_store_replays_as_the_files_do(plant):
    config = plant / "site.yaml"
    millwatch("-c", config, "import", plant / "history.csv", "--lab", plant / "lab.csv")
    from_files = millwatch("-c", config, *replay_words(plant), "--out", "-")
    assert millwatch("-c", config, "replay", "--start", iso(600), "--out", "-") == from_files
    store = next(plant.rglob("*.db"))
    assert "would overwrite" in refusal("-c", config, "replay", "--out", store)


@pytest.mark.parametrize("source", ["files", "store"])
def test_a_sample_id_that_comes_round_again_corrects_nothing(tmp_path, source):
    chance, day = random.Random(2), 86400 // STEP
    feed = [chance.gauss(0, 1) for _ in range(20 * day)]
    (tmp_path / "history.csv").write_text("time,feed\n" + "".join(f"{iso(k)},{x:.3f}\n" for k, x in enumerate(feed)))
    (tmp_path / "site.yaml").write_text(
        "state_dir: state\ntags: {feed: }\nmonitors: {quality: {target: lab, inputs: [feed], period: 7min}}\n")
    words = [tmp_path / "history.csv"]
    for first in (0, 10 * day):
        rows = range(first, first + 9 * day, 60)
        (tmp_path / f"{first}.csv").write_text("time,reported,value,sample_id\n" + "".join(
            f"{iso(k)},{iso(k + 5)},{10 + feed[k]:.3f},S{number}\n" for number, k in enumerate(rows)))
        words += ["--lab", tmp_path / f"{first}.csv"]
    if source == "store":
        millwatch("-c", tmp_path / "site.yaml", "import", *words)
        # Typed results may share an id from one day to the next.
        with closing(sqlite3.connect(tmp_path / "state/millwatch.db")) as store, store:
            store.execute("UPDATE lab SET sample_id = 'S' || (id % 4)")
    summary = millwatch_json("-c", tmp_path / "site.yaml", "replay", *(words if source == "files" else []))
    assert summary["monitors"]["quality"]["results"] == 2 * len(rows)


def test_saved_models_can_be_preloaded_only_under_the_same_inputs(plant, tmp_path):
    millwatch(*replay_words(plant), "--save-models", tmp_path)
    config = tmp_path / "site.yaml"
    config.write_text((plant / "site.yaml").read_text().replace("target: lab,", "target: lab, models: [lab.json],"))
    rows = rows_of(millwatch("-c", config, "replay", plant / "history.csv", "--start", iso(800), "--out", "-"))
    assert all(5 < float(row["estimate"]) < 15 for row in rows)
    config.write_text(config.read_text().replace("[feed,", "[{tag: feed, delay: 1h},"))
    assert "feed delay 3600 s" in refusal("-c", config, "check")
    saved = tmp_path / "lab.json"
    saved.write_text(saved.read_text().replace("from feed,", "from feed delay 3600 s,"))
    assert "edited or damaged" in refusal("-c", config, "check")


def test_mistakes_are_named_and_nothing_is_overwritten(plant):
    history = plant / "history.csv"
    before = history.read_text()
    assert "after the history's end" in refusal(*replay_words(plant, ROWS + 1))
    assert "no column 'power'" in refusal("replay", history, "--target", "power")
    assert "holds no numbers" in refusal("replay", history, "--target", "operator")
    assert "takes no files" in refusal(*replay_words(plant), "--as-recorded")
    assert "history.csv" in refusal(*replay_words(plant), "--out", history)
    assert history.read_text() == before


def test_several_monitors_each_tell_their_alerts(plant):
    told = millwatch("replay", plant / "history.csv", "--target", "feed", "--target", "heat", "--start", iso(800))
    assert told.count("Its alerts a week:") == 2


def test_a_lack_of_results_is_put_down_to_its_cause(plant, tmp_path):
    words = "-c", plant / "site.yaml", "replay", plant / "history.csv", "--start", iso(890)
    assert "give them with --lab" in run(*words).stderr
    (tmp_path / "lab.csv").write_text((plant / "lab.csv").read_text().replace("2023-", "2022-"))
    assert "none of the 225 lab results of quality, from 2022-" in run(*words, "--lab", tmp_path / "lab.csv").stderr
    assert "lab results" not in run(*words, "--lab", plant / "lab.csv").stderr


def test_a_slip_in_one_specimen_is_held_before_the_start_too(plant, tmp_path):
    rows = [f"{iso(k)},{iso(k + 5)},{10 + k % 3 / 10},{1.01 if k == 40 else 10.1}\n" for k in range(0, 48, 4)]
    (tmp_path / "lab.csv").write_text("time,reported,a,b\n" + "".join(rows))
    config = tmp_path / "site.yaml"
    columns = "lab: {columns: {time: time, reported: reported, value: [a, b]}},"
    config.write_text((plant / "site.yaml").read_text().replace("target: lab,", "target: lab, " + columns))
    summary = millwatch_json("-c", config, "replay", plant / "history.csv", "--lab", tmp_path / "lab.csv",
                             "--start", iso(890))
    assert summary["monitors"]["quality"]["held"] == 1


def enter_results(service, device, chance, count):
    for _ in range(count):
        device.values = {"glue": chance.uniform(5, 10), "moisture": chance.uniform(6, 9)}
        eventually(lambda: service.status()["tags"]["glue"]["value"] == pytest.approx(device.values["glue"], rel=1e-6))
        value = 0.05 * device.values["glue"] + 0.01 * device.values["moisture"] + chance.gauss(0, 0.005)
        entry = service.result(command="lab_add", monitor="bond", values=[value], at="now")
    return entry["id"]


def test_as_recorded_matches_the_service_exactly_and_explain_tells_why(tmp_path):
    chance = random.Random(2)
    monitor = "monitors:\n  bond: {target: lab, inputs: [glue, moisture], period: 20ms, retrain: {every: 500ms}}\n"
    with Device(glue=7.0, moisture=8.0) as device, Service(tmp_path, device.config("10ms") + monitor) as service:
        while service.monitor("bond")["estimate"] is None:
            last = enter_results(service, device, chance, 10)
        service.result(command="lab_correct", id=last, values=[0.4])
        service.result(command="lab_withdraw", id=last - 1)
        service.stop()
        service.start()
        enter_results(service, device, chance, 20)
        service.configure(device.config("10ms") + monitor.replace("period:", "limits: {low: 0.45}, period:"))
        service.command("reload")
        enter_results(service, device, chance, 10)
        eventually(lambda: service.monitor("bond")["model"] > 1 or not enter_results(service, device, chance, 1))
        service.command("rollback", "bond")
        # The summary is to have over 80 ticks to compare.
        since = seconds(service.estimating("bond")["time"])
        said = eventually(lambda: seconds((now := service.estimating("bond"))["time"]) > since + 81 * 0.02 and now)
        told = service.json("explain", "bond", "--at", said["time"])
        assert told["estimate"] == pytest.approx(said["estimate"], rel=1e-12) and told["members"]
        assert told["inputs"]["glue"]["value"] == pytest.approx(device.values["glue"], rel=1e-6)
        assert "MEMBER" in service.command("explain", "bond", "--at", said["time"])
        service.stop()
        summary = service.json("replay", "--as-recorded")
    assert summary["monitors"]["bond"]["answered"] > 40
    assert summary["as_recorded"]["different"] == 0 and summary["as_recorded"]["compared"] > 80
