"""Holds, a board's history and the report, in Chromium with touch."""
import re
import time

import pytest

from dashboards import NAME, dashboard
from made_up_mill import COLLEAGUE, DAY, HOUR, MINUTE, Mill
from programs import eventually
from small_press import iso
from tablet import tablet


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with tablet(tmp_path_factory.mktemp("tablet")) as opened:
        yield opened
        assert opened.script_errors() == []


def fail_a_board(mill):
    """Returns its hold."""
    mill.service.result(command="lab_add", monitor="press1.bond", values=[0.33], at="now")
    return eventually(lambda: mill.service.status()["holds"])[0]


@pytest.mark.parametrize("action, state", [("Release", "released"), ("Downgrade", "downgraded"), ("Scrap", "scrapped")])
def test_a_hold_appears_and_is_closed_under_the_login(tmp_path, screen, action, state):
    with Mill(tmp_path, properties=1, belts=0) as mill, dashboard(mill.service) as web:
        screen.open(web, "holds")
        screen.shows("No board is on hold")
        hold = fail_a_board(mill)
        screen.shows("Retest stack 41")
        screen.tap("Overview")
        screen.tap("Hold this board")
        screen.tap(action, row=f"{hold['id']} held")
        screen.submit(action, note="<b>seen</b>")
        screen.give_password()
        screen.shows(f"{hold['id']} {state}")
        assert f"by {NAME}, " in screen.text() and "<b>seen</b>" in screen.text() and screen.fits()


def test_nobody_closes_a_hold_in_anothers_name(tmp_path):
    with Mill(tmp_path, properties=1, belts=0) as mill, dashboard(mill.service) as web:
        release = {"command": "release", "id": fail_a_board(mill)["id"], "by": COLLEAGUE}
        assert web.call("/api/change", release)[0] == 401
        web.log_in()
        code, reply = web.call("/api/change", release)
        assert code == 200 and NAME in reply and COLLEAGUE not in reply


def test_a_complaint_and_a_report(tmp_path, screen):
    with Mill(tmp_path, belts=0, days=8) as mill, dashboard(mill.service) as web:
        mill.service.command("note", "New resin", "--at", iso(mill.dip - DAY))
        screen.open(web, "board")
        screen.submit("Find", made="2001-01-01 06:00")
        screen.until(lambda: screen.texts(".problem"))
        screen.submit("Find", made=iso(mill.dip + 7 * MINUTE))
        screen.shows("3.50 low")
        assert re.search(r"0\.[23]\d\d N/mm2", screen.text(".chip.urgent")) and screen.fits()
        assert all(words in screen.text() for words in ("recomputed", "New resin", "under the limit of 0.35"))
        screen.submit("Find", made=iso(mill.dip + 5 * MINUTE))
        screen.shows("given then")
        stack = mill.row_at(mill.dip - 5 * HOUR)["stack"]
        screen.submit("Find", made="", stack=str(stack))
        screen.shows(f"stack {stack},")

        period = iso(mill.now - 7 * DAY), iso(mill.now - DAY)
        [line] = mill.service.json("report", "--from", period[0], "--to", period[1])["lines"]
        screen.tap("Reports")
        screen.submit("Show", **dict(zip(("from", "to"), period)))
        screen.shows(f"from {time.strftime('%Y-%m-%d %H:%M', time.localtime(mill.now - 7 * DAY))}")
        for product in line["products"]:
            assert f"{product['product']}\t{product['hours']:.1f}\t{product['volume']:.0f}" in screen.text()
            assert f"{product['properties'][0]['mean']:.3f} N/mm2" in screen.text()
        assert screen.fits()
        screen.tool("Emulation.setEmulatedMedia", {"media": "print"})
        screen.matches("^Made on press1")
        assert screen.fits()
        screen.tool("Emulation.setEmulatedMedia", {"media": ""})


def test_the_call_for_a_sample_leads_to_the_labs_form(tmp_path, screen):
    with Mill(tmp_path, properties=1, belts=0) as mill, dashboard(mill.service) as web:
        screen.open(web)
        screen.shows("in spec")
        assert "Cut a sample" not in screen.text()
        # The service calls for one only after hours of running, so its replies are altered on the way.
        screen.script("""const plain = window.fetch;
            window.fetch = async (...request) => {
                const reply = await plain(...request), text = await reply.text();
                const altered = text.replace('"wanted":false,"reason":null', '"wanted":true,"reason":"due"');
                return new Response(altered, reply);
            }""")
        screen.tap("Cut a sample now: due")
        screen.shows("When was it cut?")
        assert "Cut a sample now" in screen.text()


def test_open_holds_stay_in_sight_while_the_service_is_down(tmp_path, screen):
    with Mill(tmp_path, properties=1, belts=0) as mill, dashboard(mill.service) as web:
        fail_a_board(mill)
        screen.open(web)
        screen.shows("Hold this board")
        mill.service.flush()
        mill.service.kill()
        for _ in range(2):
            screen.shows("No live data")
            screen.shows("open hold", ".call")
            assert screen.texts(".faded .call") == [] and "Hold this board" not in screen.text()
            screen.until(lambda: screen.texts("nav [href='#holds'] .count"))
            screen.driver.refresh()
