"""Chromium and Firefox under Selenium, and the page as a person handles it."""

import os
import shutil
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

TOOLS = Path(os.environ.get("GSUM_TEST_BROWSER_TOOLS", "/var/tmp/gsum-browser"))
AXE = TOOLS / "node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = (1280, 760), (360, 640)
# Both browsers take this name for 127.0.0.1, but do not trust its pages as they do localhost's.
OTHER_HOST = "laptop.test"

# Neither browser looks up any name, so neither reaches its maker.
CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--disable-dev-shm-usage",
    f"--host-resolver-rules=MAP {OTHER_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.forceResolve": "127.0.0.1",
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.allPointerCapabilities": 6,  # a mouse, which a machine with no screen lacks
    "ui.primaryPointerCapabilities": 6,
}

KEPT = """return new Promise(done => {
    indexedDB.open("gsum").onsuccess = ({ target: { result: database } }) => {
        const reading = database.transaction("work").objectStore("work").index("used").getAll();
        reading.onsuccess = () => (database.close(), done(reading.result.reverse()));
    }})"""


def launch(name, downloads, missing):
    """Each program is named, so that Selenium downloads none."""

    def program(*names):
        path = f"{os.environ['PATH']}{os.pathsep}{TOOLS / 'gecko/bin'}"
        found = (shutil.which(each, path=path) for each in names)
        return next(filter(None, found), None) or missing(f"{names[0]}: run .ci/install-browser")

    if name == "chromium":
        start, options = webdriver.Chrome, webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        options.arguments.extend(CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0))
        options.add_argument("--blink-settings=primaryHoverType=2,availableHoverTypes=2")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        service = webdriver.ChromeService(program("chromedriver"))
    else:
        start, options = webdriver.Firefox, webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr", "firefox")
        options.add_argument("--headless")
        options.preferences.update(FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)})
        service = webdriver.FirefoxService(program("geckodriver"))
    options.enable_bidi = True  # for a viewport narrower than any window
    options.unhandled_prompt_behavior = "ignore"
    driver = start(options=options, service=service)
    driver.set_script_timeout(120)
    driver.set_window_size(1400, 1000)
    return driver


def until(read, wanted=bool):
    """Waits for `read()` to equal `wanted`, or to pass it if that is a function."""
    deadline = time.monotonic() + 90
    while not (wanted(got := read()) if callable(wanted) else (got := read()) == wanted):
        assert time.monotonic() < deadline, f"got {got!r}, wanted {wanted!r}"
        time.sleep(0.1)
    return got


class Page:
    def __init__(self, driver, url, size):
        self.driver, self.run = driver, driver.execute_script
        self.url, self.size, self.is_phone = url, size, size == PHONE
        self.window = driver.current_window_handle
        viewport = {"width": size[0], "height": size[1]}
        driver.browsing_context.set_viewport(driver.current_window_handle, viewport)
        driver.get(url)
        self.await_start()

    def await_start(self):
        until(lambda: self.all("main:not([inert])"))

    def await_saving(self):
        until(lambda: self.run("return import('./static/store.js').then(it => !it.isSaving())"))

    def kept(self):
        self.await_saving()
        return self.run(KEPT)

    def come_back(self):
        self.driver.switch_to.window(self.window)

    @contextmanager
    def another_tab(self):
        self.await_saving()
        self.driver.switch_to.new_window("tab")
        other = Page(self.driver, self.url, self.size)
        try:
            yield other
        finally:
            other.come_back()
            other.await_saving()
            self.driver.close()
            self.come_back()

    def reload(self):
        self.await_saving()
        self.driver.refresh()
        self.await_start()

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return until(lambda: self.all(selector))[0]

    def texts(self, selector):
        """Of those that are shown."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(each => each.checkVisibility()).map(each => each.textContent.trim())"""
        return self.run(script, selector)

    def expect(self, selector, *texts):
        until(lambda: self.texts(selector), list(texts))

    def expect_part(self, selector, part):
        until(lambda: self.texts(selector), lambda texts: part in " ".join(texts))

    def press(self, label):
        """The button or the fold whose text starts so."""
        path = f'//*[self::button or self::summary][starts-with(normalize-space(), "{label}")]'
        named = partial(self.driver.find_elements, By.XPATH, path)

        def is_pressed():
            # A list of buttons can be drawn anew between finding one and pressing it.
            with suppress(StaleElementReferenceException):
                shown = [each for each in named() if each.is_displayed()]
                return shown and (shown[0].click() or True)

        until(is_pressed)

    def touch(self, element):
        """With a finger or the mouse, on its first line."""
        script = """arguments[0].scrollIntoView({block: "nearest"});
            const { x, y, width, height } = arguments[0].getClientRects()[0];
            return [x + width / 2, y + height / 2].map(Math.round)"""
        kind = "touch" if self.is_phone else "mouse"
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(*self.run(script, element))
        actions.pointer_action.pointer_down().pointer_up()
        actions.perform()

    def keys(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def fill(self, name, text):
        """At once, as by pasting."""
        if name not in ("text", "focus") and not self.find(f"#{name}").is_displayed():
            self.find("#checking" if name == "claims" else "#more").click()
        script = """const [field, value] = arguments;
            if (!field.checkVisibility()) throw new Error(`${field.id} is hidden`);
            Object.assign(field, { value }).focus();
            field.dispatchEvent(new Event("input", { bubbles: true }))"""
        self.run(script, self.find(f"#{name}"), text)

    def paste(self, text):
        self.fill("text", text)
        self.find("#editor .primary").click()
        self.find("#reader:not([hidden])")

    def ask(self, question):
        self.fill("focus", question)
        self.find("#go").click()

    def value(self, name):
        return self.find(f"#{name}").get_property("value")

    def open(self, *paths):
        self.find("#file").send_keys("\n".join(map(str, paths)))

    def saved(self, label, suffix):
        self.press(label)
        files = partial(self.driver.downloads.glob, f"* - answers{suffix}")
        file = until(lambda: [each for each in files() if each.stat().st_size])[0]
        content = file.read_bytes()
        file.unlink()
        return content

    def clipboard(self):
        self.fill("claims", "")
        self.keys(Keys.CONTROL, "v")
        return until(lambda: self.value("claims"))

    def small_targets(self):
        """What a finger can press, and is under 44 pixels either way."""
        script = """return [...document.querySelectorAll(
            "button, a, summary, textarea, input:not([type=checkbox]), label:has([type=checkbox])")]
            .filter(each => each.checkVisibility())
            .filter(each => Math.min(each.offsetWidth, each.offsetHeight) < 44)
            .map(each => each.outerHTML)"""
        return self.run(script)

    def is_in_sight(self, element):
        """Its first line is on the screen, and nothing covers it or cuts it off."""
        script = """const { x, y, width, height } = arguments[0].getClientRects()[0];
            const seen = document.elementFromPoint(x + width / 2, y + height / 2);
            return arguments[0].contains(seen)"""
        return self.run(script, element)

    def violations(self):
        """Of any of axe-core's rules, however slight."""
        script = """return axe.run().then(({ violations }) =>
            violations.map(({ id, nodes }) => [id, nodes.map(each => each.html)]))"""
        return self.run(f"if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }}\n{script}")
