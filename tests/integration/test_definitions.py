"""Edits of the config, gauges and imports: what is carried over, what is asked, and what is said beforehand."""
import time

import pytest

from changing_plant import HOUR, Plant, Plc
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
    eventually(lambda: "definition of glue changed" in (plant.monitor("bond")["reason"] or ""))
    assert "settle glue convert    (times 1.28)" in plant.command("settle")
    assert "settle" in refusal("-c", plant.config, "replay") and len(plant.export("samples", "glue@1")) > 2880
    assert min(eventually(plant.readings)) > plant.plc.born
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
    assert values and values == pytest.approx([1000 * plant.plc.true_bond(time.time())] * len(values), rel=0.05)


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
    assert said - plant.plc.true_bond(time.time()) == pytest.approx(0.045, abs=0.015)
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
    rows = [f"{iso(now - 50 * HOUR)},8", f"{iso(int(time.time()) + 100)},8"]
    report = plant.json("import", plant.write("time,glue", rows))
    assert report["rows"]["in_the_future"] == 1 and max(plant.readings()) < time.time()


def rewrite(plant, *edits):
    text = plant.config.read_text()
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    plant.config.write_text(text)
    return plant.command("reload")


def subjects(plant):
    return [question["subject"] for question in plant.json("settle")["questions"]]


def imported(plant):
    return [error for when, error in plant.readings().items() if when < plant.plc.born - 60]


@pytest.mark.parametrize("answer, choice", [("convert", "too"), ("convert", "keep"), ("discard", "too")])
def test_an_answer_on_a_register_says_what_becomes_of_imported_history(plant, answer, choice):
    plant.edit(scale=2, per_litre=2 if choice == "too" else 1)
    plant.command("reload")
    assert "--imported" in plant.command("settle")
    assert "--imported" in refusal("-c", plant.config, "settle", "glue", answer)
    said = plant.command("settle", "glue", answer, "--imported", choice)
    assert ("but the imported ones are right" in said) == (choice == "keep")
    errors = imported(plant)
    assert max(map(abs, errors)) < 1e-6 if answer == "convert" else not errors


def test_a_limit_that_stays_in_the_old_units_is_asked_about(plant):
    plant.edit(bond_units="kPa")
    said = plant.command("check")
    assert "a limit still has the number that it had in N/mm2" in said and "is right" not in said
    plant.command("reload")
    plant.command("settle", "bond", "convert")
    assert "a limit still has" in plant.trouble("definitions") and plant.monitor("bond")["estimate"] is None
    assert "write them in kPa" in refusal("-c", plant.config, "settle", "bond", "convert")
    plant.edit(per_mpa=1000)
    plant.command("reload")
    plant.estimate()
    eventually(lambda: not plant.system())


def test_a_measured_limit_is_asked_about_when_its_tag_is_converted(plant):
    rewrite(plant, ("monitors:\n", "monitors:\n  flow: {target: {tag: glue}, period: 50ms, limits: {low: 20}}\n"))
    eventually(lambda: plant.standing("limit"))
    rewrite(plant, ("scale: 1, units: L/min", "scale: 60, units: L/h"))
    plant.judge_for("flow", 1)
    assert subjects(plant) == ["flow"] and plant.events("limit") == ["raised"]
    plant.command("settle", "flow", "keep")
    assert not subjects(plant) and eventually(lambda: not plant.standing("limit"))


def test_taking_back_a_monitors_units_answers_its_question(plant):
    model = plant.estimate()["model"]
    for units in ("kPa", "N/mm2"):
        plant.edit(bond_units=units)
        plant.command("reload")
    assert not subjects(plant) and len(plant.json("lab", "list", "bond")) == 40 and plant.estimate()["model"] == model


def test_another_link_is_another_register_but_a_new_name_for_a_link_is_not(plant):
    plant.command("shelve", "plc", "--for", "1h", "--reason", "trial")
    rewrite(plant, ("plc:", "press:"))
    assert not subjects(plant) and plant.status()["shelves"][0]["subject"] == "press"
    with Plc() as other:
        said = rewrite(plant, ("links:\n", f"links:\n  dosing: {{tcp: '127.0.0.1:{other.port}', unit_id: 1}}\n"),
                       ("glue: {", "glue: {link: dosing, "), ("count: {", "count: {link: press, "))
        assert "glue was on link press and is on link dosing" in said and subjects(plant) == ["glue"]


def test_a_name_that_is_given_to_another_register_leaves_the_history_to_be_claimed(plant):
    model, rows = plant.estimate()["model"], len(plant.readings())
    plant.edit(glue="core_glue")
    rewrite(plant, ("  count:", "  glue: {holding: 2, type: float32, units: L/min}\n  count:"))
    assert subjects(plant) == ["core_glue"] and "while glue names another register" in plant.command("settle")
    plant.command("settle", "core_glue", "keep")
    assert plant.estimate()["model"] == model and len(plant.readings()) >= rows


def test_a_replaced_input_is_asked_about_though_another_is_added(plant):
    plant.edit(glue="resin", address=4)
    rewrite(plant, ("[resin]", "[wax, resin]"), ("  resin:", "  wax: {holding: 6}\n  resin:"))
    assert subjects(plant) == ["resin"]


def test_a_line_and_a_product_keep_their_shelf_and_alert_under_new_names(plant):
    plant.edit(low=0.9)
    rewrite(plant, ("monitors:\n", "lines:\n  hot: {settle: {start: 0, change: 0}, product: {tag: recipe},"
                    " products: {thin: {codes: [1]}}}\nmonitors:\n"),
            ("  count:", "  recipe: {expr: 'count * 0 + 1'}\n  count:"), ("target: lab", "target: lab\n    line: hot"))
    eventually(lambda: [alert for alert in plant.standing("limit") if alert["product"] == "thin"])
    plant.command("ack", "bond")
    plant.command("shelve", "hot", "--for", "1h", "--reason", "trial")
    events = plant.events("limit")
    assert "calls product thin P2 now" in rewrite(plant, ("hot", "press1"), ("thin", "P2"))
    plant.estimate()
    [alert] = plant.standing("limit")
    assert alert["product"] == "P2" and alert["acknowledged"] and alert["shelved_until"]
    assert plant.events("limit") == events
    assert "no longer lists code 1 under product P2" in rewrite(plant, ("[1]", "[11]"))


def test_the_loss_of_pinned_models_is_told(plant):
    plant.command("pin", "bond")
    assert "bond is pinned, but" in plant.command("gauge", "glue", "--from", "now", "--higher", 0.1)
    assert "is pinned" in plant.json("note")[-1]["text"]


def test_a_preloaded_set_must_fit_its_inputs_and_the_refusal_names_the_way_out(plant):
    plant.result(command="flush")
    plant.command("models", "export", "bond", "--out", plant.folder / "set.json")
    rewrite(plant, ("target: lab", "target: lab\n    models: [set.json]"))
    model, text = plant.estimate()["model"], plant.config.read_text()
    for old, new, cause in (("L/min", "kg/min", "made with glue in L/min"), ("glue", "resin", "made for")):
        plant.config.write_text(text.replace(old, new))
        said = refusal("-c", plant.config, "reload")
        assert cause in said and "out of `models:`" in said and said.count("millwatch.yaml:") == 1
    rewrite(plant, ("models: [set.json]", ""))
    assert plant.estimate()["model"] == model


def test_an_input_with_no_history_is_unguarded_and_clears_no_alert(plant):
    plant.edit(low=0.9)
    plant.command("reload")
    eventually(lambda: plant.standing("limit"))
    plant.edit(low=0.1)
    rewrite(plant, ("[glue]", "[glue, count]"))
    eventually(lambda: plant.standing("unguarded", "cannot see a fault in count"))
    plant.judge_for("bond", 1)
    assert plant.events("limit") == ["raised"] and not plant.standing("novelty")


def test_an_exclusion_that_takes_the_models_away_says_so(plant):
    done = plant.run("exclude", "bond", "--from", "-9d", "--reason", "trial")
    assert "only 0 of the 40 lab results of bond" in done.stderr
    eventually(lambda: plant.standing("unguarded", "excluded"))
    plant.flush()
    assert not any(entry["in_use"] for entry in plant.json("models", "bond"))
    plant.command("exclude", "--undo", 1)
    plant.estimate()
    eventually(lambda: not plant.standing("unguarded"))
    assert not plant.run("exclude", "bond", "--from", "-3h", "--reason", "trial").stderr


def test_there_is_no_estimate_while_the_line_starts(plant):
    rewrite(plant, ("monitors:\n", "lines: {hot: {running: 'glue > 1', settle: {start: 1h}}}\nmonitors:\n"),
            ("target: lab", "target: lab\n    line: hot"))
    plant.plc.gain = 0
    eventually(lambda: plant.monitor("bond")["state"] == "stopped")
    plant.plc.gain = 1
    assert eventually(lambda: (now := plant.monitor("bond"))["state"] == "settling" and now)["estimate"] is None
