"""`millwatch train` and `predict`, on simulated boards."""
import csv
import json
import math
import os
import pty
import random
import subprocess
from html.parser import HTMLParser

import pytest
from programs import BIN, millwatch, millwatch_json, refusal, run

QUICK = ["--search", "fast", "--networks", 2, "--epochs", 60, "--hidden", 4]


def boards(count, seed=1):
    draw = random.Random(seed)
    rows = []
    for minute in range(count):
        glue, speed, noise = draw.uniform(6, 10), draw.uniform(200, 300), draw.random()
        rows.append({"time": f"2027-01-04T{minute // 60:02}:{minute % 60:02}:00Z", "glue": glue, "speed": speed,
                     "noise": noise, "width": 2.8, "shift": "ABC"[minute % 3],
                     "bond": 0.3 + 0.1 * math.sin(glue) + speed / 1000 + draw.gauss(0, 0.004)})
    return rows


def write(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def train(tmp_path, model):
    """The words that train on these rows."""
    return lambda rows, *words: ["train", write(tmp_path / "rows.csv", rows), "--target", "bond", "--out", model,
                                 *QUICK, *words]


def predictions(model, rows):
    return list(csv.DictReader(millwatch("predict", model, write(model.with_name("new.csv"), rows)).splitlines()))


@pytest.mark.parametrize("words", [["--method", "svr"], ["--method", "svr", "--search", "fish"], ["--method", "nn"], [],
                                   ["--method", "nn", "--evolve", "weights", "--generations", 3]], ids=str)
def test_a_model_predicts_new_rows_by_name(train, model, words):
    found = millwatch_json(*train(boards(120), *words))
    assert {"glue", "speed"} <= set(found["inputs"]) <= {"glue", "speed", "noise"}
    assert found["constant_inputs"] == ["width"] and "holdout" not in found
    assert found["cv"]["rmse"] < 0.015 and all(found["cv"][key] > 0 for key in ("mae", "mre", "tic", "mape", "r2"))
    new = [{name: row[name] for name in ("noise", "bond", "speed", "glue")} for row in boards(30, seed=2)]
    estimates = predictions(model, new)
    assert len(estimates) == 30
    assert max(abs(float(row["estimate"]) - board["bond"]) for row, board in zip(estimates, new)) < 0.05


def test_the_summary_names_grades_settings_and_scores_and_models_show_repeats_it(train, model):
    done = run(*train(boards(80), "--method", "svr", "--c", "4", "--gamma", "2,3", "--epsilon", "0.01"))
    for words in ("Grey grade", "Dropped as constant: width", "C 4, gamma", "RMSE", "TIC", "screened out"):
        assert words in done.stdout
    assert "'shift' holds text" in done.stderr and "%" not in done.stderr
    assert millwatch("models", "show", model) == done.stdout


def test_held_out_rows_touch_nothing(train, model):
    rows = boards(100)
    honest = millwatch_json(*train(rows, "--holdout", 0.2))
    saved = model.read_bytes()
    spoilt = rows[:80] + [{**row, "glue": 99, "bond": 5} for row in rows[80:]]
    assert millwatch_json(*train(spoilt, "--holdout", 0.2))["holdout"]["rmse"] > 1
    assert model.read_bytes() == saved
    assert honest["holdout"]["rows"] == 20 and honest["holdout"]["rmse"] < 0.02


def test_a_table_with_the_newest_row_first_gives_the_same_model(train):
    rows = boards(40)
    assert millwatch_json(*train(rows, "--holdout", 0.2)) == millwatch_json(*train(rows[::-1], "--holdout", 0.2))


@pytest.mark.parametrize("method", ["nn", "auto"])
def test_several_targets(train, model, method):
    rows = [{**row, "swell": 20 - row["glue"] + row["speed"] / 50} for row in boards(80)]
    found = millwatch_json(*train(rows, "--target", "swell", "--method", method))
    assert [target["name"] for target in found["targets"]] == ["bond", "swell"] and "swell" not in found["inputs"]
    first = predictions(model, rows)[0]
    assert float(first["estimate_swell"]) == pytest.approx(rows[0]["swell"], abs=0.3)
    assert float(first["estimate_bond"]) == pytest.approx(rows[0]["bond"], abs=0.05)


def test_ignore_and_pin(train):
    found = millwatch_json(*train(boards(80), "--method", "svr", "--ignore", "speed", "--pin", "noise"))
    assert found["inputs"] == ["glue", "noise"]


def test_gaps_are_named_and_never_taken_for_zero(train, model):
    rows = boards(40)
    rows[6]["speed"] = "NaN"
    assert "rows.csv:8: 'speed' has no number" in refusal(*train(rows))
    assert not model.exists()
    assert millwatch_json(*train(rows, "--skip-incomplete", "--screen", "off"))["rows"] == 39
    assert [row["row"] for row in predictions(model, rows) if not row["estimate"]] == ["7"]
    assert millwatch_json("predict", model, model.with_name("new.csv"))[6] == {"row": 7, "estimate": None}


def test_predict_names_a_missing_column_and_values_far_from_the_training_rows(train, model):
    millwatch(*train(boards(40), "--method", "ridge", "--screen", "off"))
    table = model.with_name("new.csv")
    assert "speed" in refusal("predict", model, write(table, [{"glue": 7, "noise": 0.5}]))
    done = run("predict", model, write(table, [{"glue": 7, "noise": 0.5, "speed": 2500}]))
    assert done.returncode == 0 and "new.csv:2: 'speed' is far outside" in done.stderr


def test_a_zero_target_leaves_relative_errors_unknown(train):
    rows = boards(30)
    rows[3]["bond"] = 0
    assert millwatch_json(*train(rows, "--method", "ridge"))["cv"]["mre"] is None
    assert "MRE and MAPE are undefined" in millwatch(*train(rows, "--method", "ridge"))


@pytest.mark.parametrize("words, message", [
    (["--method", "forest"], "svr, nn, ridge or auto"), (["--c", "1,,2"], "--c takes numbers"),
    (["--gamma", "-1"], "gamma must be"), (["--hidden", "2.5"], "whole number"), (["--folds", 1], "--folds"),
    (["--target", "bnod"], "bnod"), (["--target", "shift"], "needs a column of numbers"),
    (["--ignore", "bond"], "only one of"), (["--holdout", 0.9], "too few rows")], ids=str)
def test_wrong_usage_is_refused(train, model, words, message):
    assert message in refusal(*train(boards(30), *words))
    assert not model.exists()


def test_a_header_alone_is_too_few_rows(train):
    words = train(boards(1))
    words[1].write_text("glue,bond\n")
    assert "too few rows" in refusal(*words)


def test_no_output_overwrites_an_input(train, model):
    words = train(boards(30))
    table = words[1]
    before = table.read_bytes()
    assert "would overwrite" in refusal(*words, "--out", table)
    assert "would overwrite" in refusal(*words, "--report", model)
    assert "would overwrite" in refusal(*words, "--report", f"{model.parent}/./{model.name}")
    millwatch(*words)
    assert "would overwrite" in refusal("predict", model, table, "--out", table)
    assert table.read_bytes() == before and json.loads(model.read_text())["version"] == 1


def test_a_folder_as_output_is_refused_before_the_work(train, tmp_path):
    assert "cannot write" in refusal(*train(boards(1), "--out", tmp_path))


def test_predict_keeps_the_order_of_a_long_table_in_both_forms(train, model):
    millwatch(*train(boards(40), "--method", "ridge"))
    estimates = [float(row["estimate"]) for row in predictions(model, boards(7) * 150)]
    assert estimates == estimates[:7] * 150 and len(set(estimates)) == 7
    assert millwatch_json("predict", model, model.with_name("new.csv")) == [
        {"row": row + 1, "estimate": pytest.approx(estimate, rel=1e-13)} for row, estimate in enumerate(estimates)]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.text += text


def test_the_report_draws_its_charts_and_keeps_names_as_text(train, tmp_path):
    name = "<script>alert('&')</script>"
    rows = [{**row, name: 2 * row["bond"]} for row in boards(60)]
    done = run(*train(rows, "--method", "nn", "--evolve", "split", "--generations", 3, "--holdout", 0.2,
                      "--report", tmp_path / "report.html"))
    assert "almost determines" in done.stderr
    page = Page(tmp_path / "report.html")
    assert page.tags.count("svg") == 3 and page.tags.count("circle") > 40 and "script" not in page.tags
    for words in (name, "Predicted against measured", "Grey relational grades", "evolution", "almost determines"):
        assert words in page.text


def test_progress_shows_on_a_terminal(train):
    screen, terminal = pty.openpty()
    words = [str(word) for word in train(boards(30), "--method", "svr")]
    subprocess.run([BIN / "millwatch", *words], stdout=subprocess.DEVNULL, stderr=terminal, check=True, timeout=300)
    assert b"SVR search: " in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
