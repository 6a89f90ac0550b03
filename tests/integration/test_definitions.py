"""Edits of the config, gauges and imports: what is carried over, what is asked, and what is said beforehand."""
import time

import pytest

from changing_plant import HOUR, Plant, Plc, true_bond
from programs import eventually, refusal
from small_press import iso


@pytest.fixture
def plant(tmp_path, faults):
    with Plc() as plc, Plant(tmp_path, plc, faults).commission() as running:
        running.estimate()
        yield running


def test_new_names_keep_the_models_and_an_acknowledged_alert(plant):
    plant.edit(low=0.9)
    plant.command("reload")
    eventually(lambda: plant.standing("limit"))
    plant.command("ack", "bond")
    model, rows = plant.estimate()["model"], len(plant.readings())
    plant.edit(glue="core_glue", bond="ib")
    assert "core_glue was glue and is core_glue: its history is carried over" in plant.command("check")
    assert "ib was bond" in plant.command("reload")
    assert plant.estimate()["model"] == model and len(plant.readings()) >= rows
    assert [(alert["subject"], alert["acknowledged"]) for alert in plant.standing("limit")] == [("ib", True)]
    assert plant.events("limit") == ["raised", "acknowledged"] and len(plant.json("lab", "list", "ib")) == 40
    assert len(plant.export("samples", "glue")) >= rows


def test_a_doubt_withholds_the_estimate_under_one_alert_until_it_is_settled(plant):
    model = plant.estimate()["model"]
    plant.edit(units="kg/min", scale=1.28, per_litre=1.28)
    assert "bond: it gives no estimate until that is settled" in plant.command("check")
    assert "reload" in refusal("-c", plant.config, "import", plant.history(plant.plc.born - HOUR, plant.plc.born))
    plant.command("reload")
    assert [alert["subject"] for alert in eventually(lambda: plant.status()["alerts"])] == ["definitions"]
    assert "definition of glue changed" in plant.monitor("bond")["reason"]
    assert "settle glue convert    (times 1.28)" in plant.command("settle")
    assert "settle" in refusal("-c", plant.config, "replay") and len(plant.export("samples", "glue@1")) > 2880
    assert min(plant.readings()) > plant.plc.born
    plant.command("settle", "glue", "convert")
    assert plant.estimate()["model"] > model and max(map(abs, plant.readings().values())) < 0.02
    assert "no question" in refusal("-c", plant.config, "settle", "glue", "keep")
    assert [note["kind"] for note in plant.json("note")] == ["definition", "definition"]


def test_a_wrong_label_is_mended_without_a_new_model(plant):
    model = plant.estimate()["model"]
    plant.edit(units="kg/min", bond_units="kPa")
    plant.command("reload")
    assert plant.json("lab", "list", "bond") == [] and len(plant.json("settle")["questions"]) == 2
    plant.command("settle", "--all", "keep")
    assert plant.estimate()["model"] == model and len(plant.json("lab", "list", "bond")) == 40


def test_earlier_estimates_follow_the_lab_into_new_units(plant):
    plant.edit(bond_units="kPa", per_mpa=1000)
    plant.command("reload")
    assert not [row for row in plant.export("estimates", "bond") if row["estimate"]]
    plant.command("settle", "bond", "convert")
    values = [float(row["estimate"]) for row in plant.export("estimates") if row["estimate"]]
    assert values and all(value == pytest.approx(1000 * true_bond(time.time()), rel=0.05) for value in values)


def test_a_tag_with_a_new_name_and_a_new_address_is_asked_about(plant):
    plant.edit(glue="resin", address=4)
    assert "resin was glue, unit 1 holding 0 float32 and is resin, unit 1 holding 4" in plant.command("reload")
    assert "--factor" in refusal("-c", plant.config, "settle", "resin", "convert")
    plant.command("settle", "resin", "discard")
    assert not plant.readings() and len(plant.export("samples", "glue@1")) > 2880


def test_a_gauge_change_is_learnt_at_once_and_can_be_undone(plant):
    plant.stop()
    plant.plc.error = 0.9
    note = plant.json("gauge", "glue", "--from", "now", "--higher", 0.9, "--reason", "new meter")
    plant.start()
    plant.estimate()
    assert plant.readings()[plant.plc.born // 60 * 60 - HOUR] == pytest.approx(0, abs=1e-6)
    plant.command("note", "new resin supplier", "--at", "-2h")
    assert [entry["text"] for entry in plant.json("note")] == ["new resin supplier", "reads 0.9 higher: new meter"]
    plant.command("gauge", "--undo", note["id"])
    said = eventually(lambda: plant.monitor("bond")["estimate"])
    assert said - true_bond(time.time()) == pytest.approx(0.045, abs=0.015)
    assert "no tag called" in refusal("-c", plant.config, "gauge", "gleu", "--from", "now", "--lower", 1)


def test_an_import_is_listed_undone_and_made_again(plant):
    start = plant.plc.born // 60 * 60 - 70 * HOUR
    files = [plant.history(start, start + 25 * HOUR, error=1), "--lab", plant.sheet([start + HOUR, start + 2 * HOUR])]
    before = {when: error for when, error in plant.readings().items() if when < plant.plc.born}
    assert plant.json("import", *files)["import"] == 2 and plant.json("import", *files)["import"] is None
    listed = plant.json("import", "--list")
    assert [(entry["samples"], entry["lab_results"]) for entry in listed] == [(2880, 40), (1500, 2)]
    plant.command("import", "--undo", 2)
    assert {when: error for when, error in plant.readings().items() if when < plant.plc.born} == before
    assert len(plant.export("lab")) == 40 and "undone already" in refusal("-c", plant.config, "import", "--undo", 2)
    plant.estimate()
    assert plant.json("import", *files)["lab_results"]["added"] == 2


def test_a_history_that_runs_into_the_future_is_refused(plant):
    now = int(time.time())
    assert "future" in refusal("-c", plant.config, "import", plant.history(now - HOUR, now + HOUR))
    report = plant.json("import", plant.write("time,glue", [f"{iso(now - 50 * HOUR)},8", f"{iso(now + 100)},8"]))
    assert report["rows"]["in_the_future"] == 1 and max(plant.readings()) < time.time()
