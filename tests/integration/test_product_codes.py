"""Products get other codes: whether the PLC or the config changed, old board and its results keep the right product."""
import time

import pytest

from programs import eventually, refusal
from running_service import Device, Service
from small_press import iso

HOUR = 3600
OLD = {"thin": [1], "thick": [2], "rare": [3]}
SWAPPED = {"thin": [2], "thick": [3]}


class Press(Service):
    """It made codes 1, 2 and 3 for two hours each, and the lab tested each once without naming the product."""

    def __init__(self, folder, device):
        super().__init__(folder)
        self.device, self.began = device, int(time.time()) // 60 * 60 - 8 * HOUR
        self.list_codes(OLD)
        rows = "".join(f"{iso(self.began + 60 * k)},5,{1 + k // 120}\n" for k in range(360))
        (folder / "history.csv").write_text("time,glue,recipe\n" + rows)
        tests = "".join(f"{self.made(code)},{self.made(code)},0.{4 + code}\n" for code in (1, 2, 3))
        (folder / "lab.csv").write_text("time,reported,value\n" + tests)
        self.command("import", folder / "history.csv", "--lab", folder / "lab.csv")

    def made(self, code):
        return iso(self.began + (2 * code - 1) * HOUR)

    def list_codes(self, codes):
        products = ", ".join(f"{name}: {{codes: {listed}}}" for name, listed in codes.items())
        self.configure(f"""timezone: UTC
links: {{plc: {{tcp: "127.0.0.1:{self.device.port}", period: 100ms, timeout: 20s, unit_id: 1}}}}
tags: {{glue: {{holding: 0, type: float32}}, recipe: {{holding: 2, type: float32}}}}
lines: {{press: {{product: {{tag: recipe}}, products: {{{products}}}}}}}
monitors: {{bond: {{line: press, target: lab, period: 100ms, inputs: [glue]}}}}
alerts: {{on_delay: 100ms, off_delay: 100ms}}
""")

    def renumber(self, codes):
        self.list_codes(codes)
        return self.command("reload")

    def products(self):
        return [self.json("board", "--at", self.made(code))["product"] for code in (1, 2, 3)]

    def questions(self):
        return self.json("settle")["questions"]


@pytest.fixture
def press(tmp_path):
    with Device(glue=5, recipe=2) as device, Press(tmp_path, device) as running:
        yield running


def test_a_renumbered_plc_is_asked_about_and_old_board_keeps_its_product(press):
    press.list_codes(SWAPPED)
    assert "thin was 1 and is 2, thick was 2 and is 3, rare was 3 and is gone" in press.command("check")
    assert "calls product" not in press.command("reload")
    eventually(lambda: "definition of recipe changed" in (press.monitor("bond")["reason"] or ""))
    assert eventually(lambda: press.standing("system"))
    assert "not settled" in refusal("-c", press.config, "board", "--at", press.made(1))
    assert "settle recipe convert" in press.command("settle")
    assert "no --factor" in refusal("-c", press.config, "settle", "recipe", "convert", "--factor", 2)
    press.command("settle", "recipe", "convert")
    assert press.products() == ["thin", "thick", None]
    means = {row["product"]: row["mean"] for row in press.json("quality") if row["product"]}
    assert means == {"thin": 0.5, "thick": 0.6}
    eventually(lambda: press.monitor("bond")["product"] == "thin" and not press.standing("system"))
    assert press.command("export", "samples", "recipe").splitlines()[1].endswith(",1")

    press.renumber({"thin": [3], "thick": [2]})
    press.command("settle", "--all", "convert")
    assert press.products() == ["thin", "thick", None]


def test_codes_that_changed_before_the_config_did(press):
    press.renumber(SWAPPED)
    press.command("settle", "recipe", "convert", "--from", iso(press.began + 2 * HOUR))
    assert press.products() == ["thin", "thin", "thick"]


def test_a_config_that_had_the_codes_wrong(press):
    press.renumber({**OLD, "thin": [2], "thick": [1]})
    press.command("settle", "recipe", "keep")
    assert press.products() == ["thick", "thin", "rare"]


@pytest.mark.parametrize("thin", [[1], [11, 1]])
def test_listing_the_old_code_again_answers_the_question(press, thin):
    press.renumber({**OLD, "thin": [11]})
    assert [question["codes"] for question in press.questions()] == [True]
    press.renumber({**OLD, "thin": thin})
    assert press.questions() == [] and press.products() == list(OLD)


def test_a_further_code_or_product_asks_nothing(press):
    press.renumber({**OLD, "thin": [1, 11], "new": [4]})
    assert press.questions() == [] and press.products() == list(OLD)
