"""Chromium and Firefox, headless and kept off the network, and a page to work with in either."""

import os
import shutil
import time

import pytest

webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium")
Keys = webdriver.Keys

# Selenium fetches a driver, and reports its use, only if it is given none. It is always given one.
os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.folderList": 2,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}
# It runs before a page's own scripts. The page's policy turns any request into an error.
WATCH = """() => {
  const note = (text) => (sessionStorage.trouble = `${sessionStorage.trouble ?? ""}${text};`);
  addEventListener("error", (event) => note(event.message ?? event.target.src), true);
  addEventListener("unhandledrejection", (event) => note(event.reason));
  addEventListener("securitypolicyviolation", (event) => note(event.blockedURI));
  for (const level of ["log", "warn", "error"]) console[level] = note;
}"""


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"needs {names[0]} on PATH")


def start(name, downloads):
    """The driver of "chromium" or "firefox", which saves files in `downloads`."""
    if name == "chromium":
        options, service = webdriver.ChromeOptions(), webdriver.ChromeService
        options.binary_location = _program("chromium", "chromium-browser", "chrome")
        # Chromium will not start as root with its sandbox on.
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        kind, program = webdriver.Chrome, _program("chromedriver")
    else:
        options, service = webdriver.FirefoxOptions(), webdriver.FirefoxService
        options.binary_location = _program("firefox-esr", "firefox")
        options.add_argument("-headless")
        options.preferences.update(FIREFOX_PREFERENCES, **{"browser.download.dir": str(downloads)})
        kind, program = webdriver.Firefox, _program("geckodriver")
    options.enable_bidi = True
    driver = kind(options=options, service=service(program))
    driver.set_window_size(1400, 900)
    driver.script.pin(WATCH)
    return driver


def eventually(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + 20
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Page:
    """A report in a browser. Reading it waits until it has finished its work."""

    def __init__(self, driver, path):
        self.driver, self.path, self.script = driver, path, driver.execute_script

    def open(self, address=None):
        self.driver.get("about:blank")
        self.driver.get(address or self.path.as_uri())
        return self.settled()

    def settled(self):
        self.driver.execute_async_script(
            """const done = arguments[0];
            const check = () => document.querySelector("[aria-busy=true]") ? wait() : done();
            const wait = () => requestAnimationFrame(() => setTimeout(check));
            wait();"""
        )
        return self

    def all(self, selector):
        return self.settled().driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        """The text of each such element that is not hidden."""
        return self.settled().script(
            """return [...document.querySelectorAll(arguments[0])]
              .filter((node) => !node.closest("[hidden]")).map((node) => node.innerText.trim());""",
            selector,
        )

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def value(self, selector):
        return self.one(selector).get_property("value")

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def press(self, *keys):
        """Types without waiting in between, and returns the title of the step on screen."""
        self.actions().send_keys(*keys).perform()
        return self.text("#step-title")

    def chord(self, modifier, key):
        self.actions().key_down(modifier).send_keys(key).key_up(modifier).perform()

    def choose(self, function):
        self.settled().driver.find_element("xpath", f"//option[.='{function}']").click()

    def is_in_sight(self, selector):
        """Whether the first such element is what is seen at its own place."""
        return self.script(
            """const [node] = arguments, {x, y, width, height} = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));""",
            self.one(selector),
        )

    def pasted(self):
        """What pasting into a text box gives."""
        self.settled().script('document.body.prepend(document.createElement("textarea"))')
        box = self.one("textarea")
        box.send_keys(Keys.CONTROL, "v")
        text = eventually(lambda: box.get_property("value"))
        self.script("arguments[0].remove()", box)
        return text

    def trouble(self):
        """The errors, console messages and requests since the last call."""
        return self.settled().script(
            """const found = sessionStorage.trouble ?? "";
            sessionStorage.clear();
            return found + performance.getEntriesByType("resource").map(({name}) => name).join();"""
        )
