"""A month of a made-up mill with six properties and twelve belts, in Chromium with touch."""
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dashboards import dashboard
from made_up_mill import DAY, HOUR, MINUTE, Mill
from small_press import iso
from tablet import tablet

ZONE = ZoneInfo("Asia/Kolkata")
# The small charts below the trend have their own requests, and may be drawn before it.
TREND = "//div[@class='chart']/div[@class='canvas']"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("month")
    with Mill(folder, properties=6, belts=12, days=33, settings=f"timezone: {ZONE.key}\n") as mill:
        mill.service.command("note", "New <b>resin</b>", "--at", iso(mill.dip - DAY))
        mill.service.command("gauge", "load", "--higher", 0.01, "--from", iso(mill.dip + DAY))
        with dashboard(mill.service) as web, tablet(folder) as screen:
            screen.tool("Emulation.setTimezoneOverride", {"timezoneId": "America/Denver"})
            screen.open(web)
            yield mill, screen, web
            assert screen.script_errors() == []


def show_trend(screen, monitor, start, end):
    screen.go("health")
    screen.shows("Links")
    screen.go(f"monitor/{monitor}?from={start * 1000}&to={end * 1000}")
    screen.until(lambda: labels(screen, "x"))


def labels(screen, axis):
    return screen.texts(f".chart:not(.small) .dygraph-axis-label-{axis}")


def local(when):
    return datetime.fromtimestamp(when, ZONE).strftime("%Y-%m-%d %H:%M")


def test_the_overview_fits_one_screen_and_the_worst_belt_leads(site):
    mill, screen, _ = site
    mill.set(cv07_kw=80)
    screen.resize(1920, 1080)
    screen.go("overview")
    screen.shows("cv07", ".tile.urgent")
    assert len(screen.texts(".tile")) == 18
    screen.until(lambda: screen.script("return innerHeight === 1080 && document.body.scrollHeight <= innerHeight"))
    screen.resize(768, 1024)
    screen.tap("Machines")
    screen.until(lambda: screen.texts("td a")[:1] == ["cv07.power"])
    mill.set()


@pytest.mark.parametrize("monitor, units, worst", [("press1.bond", "N/mm2", 0.3), ("cv01.power", "kW", 80)])
def test_a_month_shows_a_short_fault_with_units_and_notes(site, monitor, units, worst):
    mill, screen, _ = site
    show_trend(screen, monitor, mill.now - 31 * DAY, mill.now)
    ticks = list(map(float, labels(screen, "y")))
    assert min(ticks) <= worst <= max(ticks) and screen.text(".chart:not(.small) .units") == units
    screen.shows(f"{local(mill.dip - DAY)} New <b>resin</b>", ".notes")
    assert f"{local(mill.dip + DAY)} gauge load" in screen.text(".notes")


@pytest.mark.parametrize("span", [2 * MINUTE, HOUR, 8 * HOUR, DAY, 7 * DAY, 31 * DAY, 366 * DAY])
def test_time_labels_differ_and_are_round_in_the_plants_zone(site, span):
    mill, screen, _ = site
    show_trend(screen, "press1.bond", mill.now - span, mill.now)
    found = labels(screen, "x")
    assert 3 <= len(found) == len(set(found))
    assert span < 8 * HOUR or all(re.fullmatch(r"\d\d:00|\d+ \w{3}|\w{3} \d{4}", label) for label in found), found


def test_a_finger_zooms_reads_and_scrolls(site):
    mill, screen, _ = site
    show_trend(screen, "press1.bond", mill.dip - 5 * HOUR, mill.dip + 5 * HOUR)
    screen.finish_loading()
    before = labels(screen, "x")
    screen.drag(screen.place(TREND, 0.45), screen.place(TREND, 0.65))
    screen.until(lambda: labels(screen, "x") != before)
    screen.until(lambda: not screen.texts("[aria-busy]") and re.search(r"glue\s+3.50 %.*\s−0.2", screen.text()))
    assert any(local(mill.dip + k * 5 * MINUTE) in screen.text(".influences") for k in range(4))

    screen.touch(screen.place(TREND, 0.95))
    screen.matches(r"glue\s+[78]\.\d\d %", ".influences")
    screen.matches(r"estimate 0\.[45]\d\d N/mm2 \(0\.\d+ to 0\.\d+\)", ".readout")

    screen.resize(768, 700)
    screen.until(lambda: screen.script("return innerHeight") == 700)
    address, (x, y) = screen.driver.current_url, screen.place(TREND)
    scrolled = screen.script("return scrollY")
    screen.drag((x, y + 100), (x, y - 150))
    screen.until(lambda: screen.script("return scrollY") > scrolled)
    assert screen.driver.current_url == address
    screen.resize(768, 1024)
    screen.tap("Back to now")
    screen.shows("What moves the estimate now")


def test_why_names_the_cause_of_a_dragged_period(site):
    mill, screen, _ = site
    show_trend(screen, "press1.bond", mill.dip, mill.dip + 14 * MINUTE)
    why = screen.shows("Each product is compared with itself").partition("Why this period differs")[2]
    assert re.search(r"Effect, N/mm2\s+glue\s+3\.50 % \([78]\.\d\d\)\s+−0\.2", why) and screen.fits(), why


def test_no_page_is_wider_than_a_tablet(site):
    _, screen, _ = site
    screen.until(lambda: "Lab" in screen.texts("nav a"))
    for page in screen.script("return [...document.querySelectorAll('nav a')].map(link => link.hash)"):
        screen.go(f"{page}?last={31 * DAY * 1000}")
        screen.until(lambda: screen.texts(f"nav a[href='{page}'][aria-current]") and "Reading…" not in screen.text())
        assert screen.fits() and not screen.texts(".problem"), page
