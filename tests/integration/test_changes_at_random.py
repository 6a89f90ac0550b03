"""Random edits, clock steps, imports and restarts: afterwards every number and every time is still true."""
import random
import time

import pytest

from changing_plant import DAY, HOUR, Plant, Plc
from programs import eventually
from small_press import LONG, iso, seconds


def take_up(plant, dice, **changes):
    plant.edit(**changes)
    if dice.random() < 0.5:
        plant.command("reload")
    else:
        plant.stop()
        plant.start()


def answer(plant, subject, *words):
    assert "millwatch settle" in plant.trouble("definitions")
    assert plant.monitor(plant.bond)["estimate"] is None
    plant.command("settle", subject, *words)


def rename_tag(plant, dice):
    take_up(plant, dice, glue=f"glue{dice.randrange(1000)}")


def rename_monitor(plant, dice):
    take_up(plant, dice, bond=f"bond{dice.randrange(1000)}")


def change_tag_units(plant, dice):
    choices = [("L/min", 1), ("L/h", 60), ("kg/min", 1.28)]
    units, factor = dice.choice([choice for choice in choices if choice[0] != plant.units])
    certain = "kg/min" not in (units, plant.units)
    take_up(plant, dice, units=units, scale=factor / plant.plc.gain, per_litre=factor)
    if not certain:
        answer(plant, plant.glue, "convert")


def rescale_in_the_plc(plant, dice):
    plant.stop()
    plant.plc.gain = dice.choice([gain for gain in (1, 4, 10) if gain != plant.plc.gain])
    plant.edit(scale=plant.per_litre / plant.plc.gain)
    plant.start()
    answer(plant, plant.glue, "keep")


def slip_and_take_it_back(plant, dice):
    right = plant.scale
    take_up(plant, dice, scale=10 * right)
    eventually(lambda: plant.status()["tags"][plant.glue]["value"])
    assert plant.monitor(plant.bond)["estimate"] is None
    take_up(plant, dice, scale=right)


def change_lab_units(plant, dice):
    units, factor = ("kPa", 1000) if plant.per_mpa == 1 else ("N/mm2", 1)
    take_up(plant, dice, bond_units=units, per_mpa=factor)
    answer(plant, plant.bond, "convert")


def clock_is_fast_for_a_while(plant, dice):
    offline = dice.random() < 0.5
    if offline:
        plant.stop()
    plant.set_clock(dice.choice([20 * 60, 5 * HOUR, 4000 * DAY]))
    if offline:
        plant.start()
    eventually(plant.on_time)
    enter_result(plant, "now")
    plant.set_clock(0)
    eventually(plant.on_time)


def boot_with_a_dead_clock(plant, dice):
    plant.stop()
    plant.set_clock(-dice.choice([3 * DAY, 3650 * DAY]))
    time.sleep(6)
    plant.start()
    assert "behind the record" in plant.trouble("clock")
    eventually(lambda: plant.status()["tags"]["count"]["value"])
    plant.set_clock(0)
    eventually(plant.on_time)


def enter_result(plant, at):
    value = plant.plc.true_bond(time.time()) * plant.per_mpa
    plant.command("lab", "add", plant.bond, f"{value:.4g}", "--at", at, "--again")


def crash(plant, dice):
    enter_result(plant, iso(int(time.time())))
    plant.kill()
    plant.start()


def import_more(plant, dice):
    start = plant.plc.born // 60 * 60 - dice.randrange(30, 90) * HOUR
    plant.command("import", plant.history(start, start + 10 * HOUR))


def import_wrongly_and_undo(plant, dice):
    start = plant.plc.born // 60 * 60 - dice.randrange(20, 60) * HOUR
    wrong = plant.json("import", plant.history(start, start + 10 * HOUR, error=3))["import"]
    plant.command("import", plant.history(start + 8 * HOUR, start + 12 * HOUR))
    plant.command("import", "--undo", wrong)


CHANGES = [rename_tag, rename_monitor, change_tag_units, rescale_in_the_plc, slip_and_take_it_back, change_lab_units,
           clock_is_fast_for_a_while, boot_with_a_dead_clock, crash, import_more, import_wrongly_and_undo]


@pytest.mark.parametrize("seed", range(12 if LONG else 2))
def test_the_record_and_the_estimate_stay_true(tmp_path, faults, seed):
    dice = random.Random(seed)
    with Plc() as plc, Plant(tmp_path, plc, faults).commission() as plant:
        known = len(plant.readings())
        for change in dice.sample(CHANGES, len(CHANGES)) + dice.choices(CHANGES, k=3):
            print(change.__name__)
            plant.estimate()
            change(plant, dice)
        plant.estimate()
        eventually(lambda: not plant.status()["alerts"])
        errors, results = plant.readings(), plant.export("lab")
        assert len(errors) > known and max(map(abs, errors.values())) < 0.02
        assert plant.worst_time_error() < 3
        assert len(results) > 40 and {result["monitor"] for result in results} == {plant.bond}
        for result in results:
            truth = plc.true_bond(seconds(result["time"]))
            assert float(result["value"]) / plant.per_mpa == pytest.approx(truth, abs=0.01)
