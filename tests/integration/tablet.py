"""Chromium as a tablet that is 768 px wide, worked by touch."""
import contextlib
import os
import re
import shutil
import time

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service as Driver
from selenium.webdriver.common.by import By

from dashboards import NAME, PASSWORD
from programs import eventually, free_port

# Where an element is, once it is in sight and nothing covers it.
FIND = """const found = document.evaluate(arguments[0], document, null, 9).singleNodeValue;
found?.scrollIntoView({block: 'nearest'});
const box = found?.getBoundingClientRect();
return box && found.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) ? box : null;"""

# A finger's click counts only on the element that is aimed at, and only once, however late the browser makes it.
AIM = """if (!window.aim)
    addEventListener('click', event => {
        if (event.pointerType !== 'touch') return;
        const wanted = document.evaluate(aim.path, document, null, 9).singleNodeValue;
        if (!aim.hit && event.detail === 1 && wanted?.contains(event.target)) return void (aim.hit = true);
        event.preventDefault();
        event.stopPropagation();
    }, true);
window.aim = {path: arguments[0], hit: false};"""


def point_in(box, across=0.5):
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2


class Tablet:
    def __init__(self, driver):
        self.driver, self.script, self.tool = driver, driver.execute_script, driver.execute_cdp_cmd
        self.resize(768, 1024)
        self.tool("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def resize(self, width, height):
        self.tool("Emulation.setDeviceMetricsOverride",
                  {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, web, page=""):
        self.driver.get(f"{'https' if web.tls else 'http'}://127.0.0.1:{web.port}/#{page}")

    def go(self, page):
        self.script("location.hash = arguments[0]", page)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)

    def text(self, selector="body"):
        return "\n".join(self.texts(selector))

    def until(self, condition):
        try:
            return eventually(condition)
        except AssertionError:
            raise AssertionError("the page never came to that. It says:\n" + self.text()) from None

    def shows(self, words, within="body"):
        """Returns the text that had them."""
        return self.until(lambda: words in (text := self.text(within)) and text)

    def matches(self, pattern, within="body"):
        self.until(lambda: re.search(pattern, self.text(within)))

    def finish_loading(self):
        """Until then, an answer that arrives may move what is on the page."""
        self.until(lambda: "Lab" in self.texts("nav a") and not self.texts("[aria-busy]"))

    def drops(self, words, within="body"):
        self.until(lambda: words not in self.text(within))

    def place(self, path, across=0.5):
        return point_in(self.until(lambda: self.script(FIND, path)), across)

    def touch(self, *points):
        """Puts a finger down at the first point, and lifts it at the last."""
        for k, (x, y) in enumerate(points):
            self.tool("Input.dispatchTouchEvent",
                      {"type": "touchMove" if k else "touchStart", "touchPoints": [{"x": x, "y": y}]})
        self.tool("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def drag(self, start, end):
        self.touch(*([a + (b - a) * k / 5 for a, b in zip(start, end)] for k in range(6)))

    def tap(self, label, row=""):
        """Taps a button or link, in the table row with that text. A tap that a redraw moved it from under is redone."""
        path = f"//*[self::button or self::a][starts-with(., '{label}')]"
        path = f"//tr[not(.//tr)][contains(., '{row}')]{path}" if row else path
        path = f"(//dialog[last()]{path} | //body[not(dialog)]{path})[1]"
        self.script(AIM, path)

        def tapped():
            if box := self.script(FIND, path):
                self.touch(point_in(box))
            for _ in range(20 if box else 0):
                if self.script("return aim.hit"):
                    return True
                time.sleep(0.03)
        self.until(lambda: self.script("return aim.hit") or tapped())
        # The page holds a redraw back for 40 ms after a tap. Its timers run in order, however busy the machine is.
        self.driver.execute_async_script("setTimeout(arguments[0], 100)")

    def field(self, name):
        path = f"(//dialog[last()]//*[@name='{name}'] | //body[not(dialog)]//*[@name='{name}'])[1]"
        return self.until(lambda: self.driver.find_elements(By.XPATH, path))[0]

    def typed(self, name):
        with contextlib.suppress(StaleElementReferenceException):
            return self.field(name).get_property("value")

    def fill(self, **values):
        for name, value in values.items():
            field = self.field(name)
            field.send_keys(*([value] if field.tag_name == "select" else ["\ue009a\ue000\ue003", value]))

    def submit(self, label, **values):
        self.fill(**values)
        self.tap(label)

    def log_in(self, name=NAME):
        self.tap("Log in")
        self.give_password(name)

    def give_password(self, name=NAME):
        """For a page that asks for a login by itself."""
        self.fill(name=name, password=PASSWORD + "\n")
        self.shows(f"Log out {name.strip().lower()}")
        self.drops("Password")

    def fits(self):
        """Whether nothing sticks out sideways."""
        return self.script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")

    def script_errors(self):
        return [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]


@contextlib.contextmanager
def tablet(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.accept_insecure_certs = True
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "no-proxy-server", f"user-data-dir={folder}/browser",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Driver(shutil.which("chromedriver"), port=free_port()), options=options) as chromium:
        yield Tablet(chromium)
