"""The dashboard's pages and forms, in Chromium with touch."""
import pytest

from dashboards import NAME, dashboard, make_certificate
from made_up_mill import ACTION, COLLEAGUE, Mill
from programs import free_port
from tablet import tablet

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with tablet(tmp_path_factory.mktemp("tablet")) as opened:
        yield opened


@pytest.fixture
def mill(tmp_path, screen):
    with Mill(tmp_path) as running:
        yield running
    assert screen.script_errors() == [] and screen.driver.title == "millwatch"
    screen.driver.get("about:blank")


def test_a_fault_from_its_start_to_its_end(mill, screen):
    bond = ".tile[href$=bond]"
    with dashboard(mill.service) as web:
        screen.open(web)
        screen.shows("in spec", bond)
        mill.set(glue=4)
        screen.shows(ACTION, bond + ".urgent")
        screen.matches(rf"^bond\s+out of spec\s+{ACTION}\s+limit alert since [^.]+\s0\.\d{{3}}N/mm2", bond)
        screen.shows("in spec", ".tile[href$=swelling]")

        screen.tap("Alerts")
        screen.tap("Acknowledge", row="press1.bond")
        screen.submit("Log in", name=NAME, password="not the password")
        screen.shows("Wrong name or password")
        screen.give_password("Lab1 ")
        screen.shows(f"acknowledged by {NAME}")
        screen.tap("Shelve", row="press1.bond")
        screen.submit("Shelve", **{"for": "8h", "reason": MARKUP})
        screen.shows("Unshelve")
        screen.tap("Overview")
        assert "out of spec" in screen.shows("shelved until", bond + ".marked")

        screen.tap("Alerts")
        screen.tap("Unshelve")
        screen.shows(f"limit unshelved\t{NAME}\t")
        assert f"limit shelved\t{NAME}\t" in screen.text() and MARKUP in screen.text() and "(via" not in screen.text()
        assert screen.fits()

        mill.service.configure(mill.config("100ms").replace("off_delay: 100ms", "off_delay: 1h"))
        mill.service.command("reload")
        mill.set()
        screen.tap("Overview")
        screen.matches(r"in spec\s+limit alert, recovering", bond)


def test_episodes_are_closed_in_each_way(tmp_path, screen):
    closings = {"cv02": ("Repaired", "repaired"), "cv05": ("Benign", "benign"), "cv07": ("Sensor", "a sensor's fault")}
    with Mill(tmp_path, properties=1, belts=8, days=8, worn=closings) as mill, dashboard(mill.service) as web:
        screen.open(web, "machines")
        screen.log_in()
        screen.shows("drifting")
        screen.until(lambda: sorted(screen.texts("td a")[:3]) == [belt + ".power" for belt in closings])
        assert web.log_in() == 200
        assert web.call("/api/change", {"command": "baseline", "action": "start", "subject": "cv02"})[0] == 403
        for belt, (label, closed) in closings.items():
            screen.tap("Machines")
            screen.tap(belt)
            screen.shows("Episode since")
            screen.shows("No episode has been closed")
            screen.shows("It can find a shift of")
            assert screen.fits()
            screen.tap(label)
            screen.tap("Close it")
            screen.shows(f"%\t{closed}")
            screen.drops("Episode since")
        screen.tap("Alerts")
        screen.shows(f"closed as benign by {NAME}")
    assert screen.script_errors() == []


def test_a_hold_without_stacks_fits_with_its_buttons(tmp_path, screen):
    class WithoutStacks(Mill):
        def config(self, period):
            return super().config(period).replace("stack: {tag: stack}", "")

    with WithoutStacks(tmp_path, properties=1, belts=0) as mill, dashboard(mill.service) as web:
        mill.service.result(command="lab_add", monitor="press1.bond", values=[0.33], at="now")
        screen.open(web, "holds")
        assert "Stacks" not in screen.shows("Downgrade") and screen.fits()


def test_a_double_click_lifts_one_shelf(mill, screen):
    for subject, kind in (("press1.bond", None), ("press1.bond", "limit"), ("cv01", None)):
        mill.service.result(command="shelve", subject=subject, kind=kind, reason="trial", **{"for": "1h"})
    with dashboard(mill.service) as web:
        screen.open(web, "alerts")
        screen.log_in()
        screen.finish_loading()
        x, y = screen.place("//button[.='Unshelve']")
        for count in (1, 2):
            for action in ("mousePressed", "mouseReleased"):
                screen.tool("Input.dispatchMouseEvent",
                            {"type": action, "x": x, "y": y, "button": "left", "clickCount": count})
            screen.until(lambda: screen.texts("button").count("Unshelve") == 2)
        screen.tap("Log out")
        screen.shows("Log in")
        assert [(shelf["subject"], shelf["kind"]) for shelf in mill.service.status()["shelves"]] == [
            ("press1.bond", "limit"), ("cv01", None)]


def test_a_redraw_takes_neither_focus_nor_text(mill, screen):
    with dashboard(mill.service) as web:
        screen.open(web, "health")
        screen.shows("cv02_kw")
        screen.finish_loading()
        screen.touch(screen.place("//input"))
        screen.until(lambda: screen.script("return document.activeElement.type === 'search'"))
        screen.driver.switch_to.active_element.send_keys("Gl")
        mill.set(glue=8.25)
        screen.shows("8.25 %")
        screen.driver.switch_to.active_element.send_keys("ue ")
        assert screen.script("return document.activeElement.value") == "Glue " and "cv02_kw" not in screen.text()


def test_every_page_comes_back_after_an_outage(mill, screen):
    port = free_port()
    with dashboard(mill.service, port=port) as web:
        screen.open(web)
        screen.shows("in spec")
    screen.shows("the dashboard's server does not answer", ".outage")
    assert set(screen.texts(".figure")) == {"no value"} and "in spec" not in screen.text()
    screen.go("monitor/press1.bond")
    screen.shows("does not answer", ".problem")
    with dashboard(mill.service, port=port):
        screen.until(lambda: screen.texts("canvas") and not screen.texts(".problem, .outage"))

        mill.service.stop()
        screen.shows("the service is not running", ".outage")
        assert str(mill.service.state) not in screen.text()
        screen.go("lab")
        screen.driver.refresh()
        screen.shows("None in this span")
        assert screen.texts("form")
        mill.service.start()
        screen.until(lambda: not screen.texts(".problem, .outage"))

        mill.device.hangs_up = True
        screen.tap("Overview")
        screen.shows("plc: link alert")


def test_a_page_that_cannot_be_drawn_shows_no_old_numbers(mill, screen):
    with dashboard(mill.service) as web:
        screen.open(web)
        screen.shows("in spec")
        screen.script("window.plain = Number.prototype.toFixed; Number.prototype.toFixed = null")
        screen.shows("This page cannot be shown")
        assert "in spec" not in screen.text()
        screen.script("Number.prototype.toFixed = plain")
        screen.shows("in spec")
        assert screen.script_errors()


def test_typed_text_outlasts_a_lapsed_login_and_other_pages(mill, screen, tmp_path):
    mill.settings = "web: {host_names: [line.example], certificate_file: certificate.pem, key_file: key.pem}\n"
    mill.service.configure(mill.config("100ms"))
    port, tls = free_port(), make_certificate(tmp_path)
    with dashboard(mill.service, tls, port) as web:
        screen.open(web, "lab")
        screen.shows("takes a login")
        screen.give_password()
        screen.fill(at="now", note="half done")
        screen.tap("Health")
        screen.shows("Links")
        screen.driver.refresh()
        screen.tap("Lab")
        assert screen.typed("note") == "half done"
    with dashboard(mill.service, tls, port):
        screen.shows("takes a login")
        screen.give_password(COLLEAGUE)
        assert (screen.typed("at"), screen.typed("note")) == ("now", "half done")
        assert "password" not in screen.script("return JSON.stringify(sessionStorage)")
