"""The lab's and the quality engineer's pages, in Chromium with touch."""
import time

import pytest

from dashboards import NAME, dashboard
from made_up_mill import COLLEAGUE, DAY, HOUR, Mill
from small_press import iso
from tablet import tablet

MARKUP = '<img src=x onerror="document.title=1">'
BOND, SWELLING = "result press1.bond", "result press1.swelling"

# A change reaches the server at once, and its reply waits for the test to pass it on or lose it.
HOLD_REPLY = """const plain = window.fetch;
window.fetch = async (url, options) => {
    const reply = await plain(url, options);
    if (!url.endsWith('change')) return reply;
    window.fetch = plain;
    return new Promise((pass, fail) => window.held = {pass: () => pass(reply), lose: () => fail(new TypeError())});
};
window.held = null;"""


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with tablet(tmp_path_factory.mktemp("tablet")) as opened:
        yield opened


@pytest.fixture
def service(tmp_path, screen):
    with Mill(tmp_path, belts=0) as mill, dashboard(mill.service) as mill.service.web:
        screen.open(mill.service.web, "lab")
        screen.log_in()
        yield mill.service
        assert screen.script_errors() == [] and screen.driver.title == "millwatch"
        screen.driver.get("about:blank")


def standing(service, name="press1.bond"):
    return [entry for entry in service.json("lab", "list", name) if entry["standing"] in ("accepted", "held")]


def enter_boards(service, values, product="P2-18"):
    for k, value in enumerate(values):
        service.result(command="lab_add", monitor="press1.bond", values=[value - 0.01, value + 0.01], product=product,
                       at=iso(time.time() - (len(values) - k + 1) * 6 * HOUR))


def test_a_board_with_every_field_and_dialog_filled(service, screen):
    screen.submit("Add results", at="now", sample_id="S1", product="P2-18", note=MARKUP,
                  **{BOND: "0.44, 0.45, 0.41", SWELLING: "11,5 12"})
    screen.shows(f"entered by {NAME}", ".detail")
    assert "0.4333 " in screen.text(".detail") and MARKUP in screen.text(".detail") and screen.fits()
    assert "0.43333333" not in screen.text() and "(via" not in screen.text() and screen.typed(BOND) == ""

    screen.tap("Correct", row="bond")
    screen.submit("Correct", specimen1="", specimen3="0,47", specimen4="0.48 0.49", note="misread")
    screen.shows("misread", ".detail")
    assert standing(service)[0]["specimens"] == [0.45, 0.47, 0.48, 0.49]

    last_year = int(time.time()) - 365 * DAY
    screen.tap("Change time")
    screen.submit("Correct", at=iso(last_year), sample_id="S2", product="P5-22")
    screen.shows("S2", "table")
    for name in ("press1.bond", "press1.swelling"):
        [entry] = standing(service, name)
        assert (entry["sample_id"], entry["product"], entry["sampled"][:13]) == ("S2", "P5-22", iso(last_year)[:13])

    screen.tap("Withdraw the board")
    screen.submit("Withdraw", note="wrong year")
    screen.shows("wrong year", ".detail")
    assert standing(service) == standing(service, "press1.swelling") == []
    screen.tap("Restore", row="swelling")
    screen.submit("Restore", note="that one was right")
    screen.shows("that one was right", ".detail")
    assert len(standing(service, "press1.swelling")) == 1 and standing(service) == []


def test_a_later_test_needs_only_the_boards_id(service, screen):
    screen.submit("Add results", **{BOND: "0.45"})
    screen.shows("Say when the board was cut")
    screen.submit("Add results", at=time.strftime("%H:%M", time.localtime(time.time() + 600)))
    screen.shows("is still to come", "form .problem")
    screen.submit("Add results", at="-3h", sample_id="S1")
    screen.shows("is stored")
    screen.submit("Add results", sample_id="S1", **{SWELLING: "16"})
    screen.shows("16 failed", "table")
    assert standing(service)[0]["sampled"] == standing(service, "press1.swelling")[0]["sampled"]


def test_a_result_is_called_held_only_while_it_is(service, screen):
    enter_boards(service, [0.45 + 0.01 * (k % 3) for k in range(10)])
    for action, values in (("Confirm", {}), ("Correct", {"specimen1": "0.45"})):
        screen.submit("Add results", at="now", **{BOND: "4.5" if values else "1043"})
        screen.shows("It is held", "[role=status]")
        screen.tap(action)
        screen.submit(action, note="looked again", **values)
        screen.until(lambda: not screen.texts("dialog") and "held" not in screen.text())
    assert [entry["standing"] for entry in standing(service)] == ["accepted"] * 12


def test_two_people_at_once(service, screen, tmp_path):
    screen.submit("Add results", at="now", **{BOND: "0.45"})
    screen.tap("Correct")
    screen.fill(specimen1="0.46")
    with tablet(tmp_path) as other:
        other.open(service.web, "lab")
        other.log_in(COLLEAGUE)
        other.tap("Open")
        other.tap("Withdraw", row="bond")
        other.submit("Withdraw", note="cracked")
        screen.shows(f"withdrawn by {COLLEAGUE}", ".detail")
    screen.tap("Correct")
    screen.shows(f"was withdrawn by {COLLEAGUE} at", "dialog")
    assert screen.typed("specimen1") == "0.46" and standing(service) == []


def test_a_lost_reply_stores_nothing_twice_and_a_slow_one_takes_no_text(service, screen):
    screen.script(HOLD_REPLY)
    screen.submit("Add results", at="now", **{BOND: "0.45"})
    screen.until(lambda: screen.script("return held"))
    screen.script("held.lose()")
    screen.shows("may not have been saved")

    screen.driver.refresh()
    screen.script(HOLD_REPLY)
    screen.tap("Add results")
    screen.until(lambda: screen.script("return held"))
    screen.fill(**{SWELLING: "11"})
    screen.script("held.pass()")
    screen.shows("was on record already")
    assert (screen.typed(BOND), screen.typed(SWELLING), len(standing(service))) == ("", "11", 1)


def test_quality_finds_a_product_whose_boards_all_pass(service, screen):
    enter_boards(service, [0.36, 0.45, 0.37, 0.50, 0.36, 0.38])
    [row] = service.json("quality", "press1.bond")
    screen.tap("Quality")
    screen.shows("A 5% value is past its limit: P2-18 bond")
    assert f"{row['lower']:.4f}" in screen.text("table") and len(screen.texts(".chart")) == 2 and screen.fits()
    screen.tap("1 week")
    screen.shows("1 week", "[aria-pressed=true]")
    screen.until(lambda: not screen.texts("[aria-busy]") and "6 boards, cut from" in screen.text())


@pytest.mark.parametrize("mistake", [{"at": "now", BOND: "much"}, {BOND: "0.45"}])
def test_an_error_does_not_stand_beside_the_word_that_an_earlier_board_is_stored(service, screen, mistake):
    screen.submit("Add results", at="-1h", **{BOND: "0.44"})
    screen.shows("is stored")
    screen.until(lambda: screen.typed(BOND) == "")
    screen.submit("Add results", **mistake)
    screen.until(lambda: screen.texts(".problem"))
    assert "is stored" not in screen.text()
    screen.script("sessionStorage.clear()")


def test_a_note_is_added_under_a_trend_and_stored_once(service, screen):
    screen.go("monitor/press1.bond")
    screen.tap("Add a note")
    screen.submit("Add", text=MARKUP, **{"from": "2100-01-01 06:00"})
    screen.shows("is in the future")
    screen.script(HOLD_REPLY)
    screen.submit("Add", **{"from": "-1h"})
    screen.until(lambda: screen.script("return window.held"))
    screen.script("held.lose()")
    screen.shows("safe to send it again")
    screen.tap("Add")
    screen.drops("What changed?")
    screen.shows(MARKUP, ".notes")
    [note] = service.json("note")
    assert note["text"] == MARKUP and note["author"].startswith(NAME)
