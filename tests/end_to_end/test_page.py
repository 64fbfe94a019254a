"""The status page, in headless Chromium. Each test waits for what it expects, and none for a length of time."""

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import eventually
from wire import Gateway, names

pytestmark = pytest.mark.optimised

SETTINGS = "defaults: {window: 200, components: 2}"

# For each plot that is shown, how many columns and how many rows of pixels have a colour that is no grey.
COLOURED_EXTENTS = """
return [...document.querySelectorAll(".lane")].filter(lane => lane.checkVisibility()).map(lane => {
  const [columns, rows] = [new Set(), new Set()];
  for (const canvas of lane.querySelectorAll("canvas")) {
    const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    for (let pixel = 0; 4 * pixel < data.length; ++pixel) {
      const [red, green, blue, alpha] = data.subarray(4 * pixel, 4 * pixel + 4);
      if (alpha < 128 || Math.max(red, green, blue) - Math.min(red, green, blue) < 60) continue;
      columns.add(pixel % width);
      rows.add(Math.floor(pixel / width));
    }
  }
  return [columns.size, rows.size];
});
"""

# The red, green, blue and alpha in the middle of each of the heat map's cells.
CELL_COLOURS = """
const canvas = document.querySelector("#heat-map canvas");
const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
const middles = Array.from({length: arguments[0]}, (_, cell) => Math.floor((cell + 0.5) * width / arguments[0]));
return middles.map(y => middles.map(x => [...data.subarray(4 * (y * width + x), 4 * (y * width + x + 1))]));
"""

# The addresses that the page asks for at once, when it is hidden or shown and then given a reason to ask.
REQUESTS_ON_HIDING = """
const [asked, realFetch] = [[], fetch];
window.fetch = (address, options) => (asked.push(address), realFetch(address, options));
Object.defineProperty(document, "hidden", {value: arguments[0], configurable: true});
document.dispatchEvent(new Event("visibilitychange"));
document.querySelector("#span [value='200']").click();
window.fetch = realFetch;
return asked;
"""


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def open(self, daemon, stream=""):
        self.browser.get(f"http://{daemon.http}/#{stream}")

    def texts(self, selector):
        """Of the elements that are shown. In one script, since the page may replace them at any time."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(element => element.checkVisibility()).map(element => element.textContent)", selector)

    def says(self, selector, text):
        return any(text in shown for shown in self.texts(selector))

    def hover(self, selector):
        element = self.browser.find_element(By.CSS_SELECTOR, selector)
        webdriver.ActionChains(self.browser, duration=0).move_to_element(element).perform()

    def complaints(self):
        return [entry["message"] for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for switch in ("headless=new", "no-sandbox", "no-proxy-server", "disable-background-networking",
                   "disable-component-update", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                   "disable-gpu", "disable-dev-shm-usage", "window-size=1400,1400"):
        options.add_argument(f"--{switch}")
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as running:
        yield running


@pytest.fixture
def daemon(serve):
    return serve(SETTINGS)


@pytest.fixture
def page(browser, daemon):
    """Leaves before the daemon stops, or the next test would hear its complaints."""
    page = Page(browser)
    yield page
    browser.get("about:blank")
    page.complaints()


def send(daemon, stream, tags, rows=600, run=1):
    """The even tags follow one driver and the odd tags another."""
    random = np.random.default_rng(run)
    values = random.normal(size=(rows, 2))[:, np.arange(len(tags)) % 2] + 0.2 * random.normal(size=(rows, len(tags)))
    Gateway(daemon, stream, tags, run=run).rows(values).acknowledged().close()


def publish(daemon, stream, tags):
    send(daemon, stream, tags)
    eventually(lambda: daemon.status(stream)["rows_published"] == 600)


def test_the_plots_and_the_heat_map_are_drawn(page, daemon):
    publish(daemon, "reactor", names(10))
    page.open(daemon)
    tags = eventually(lambda: page.texts(".row-names span"))
    eventually(lambda: page.texts(".lane h3") == ["z1", "z2", "residual"])

    extents = np.array(page.run(COLOURED_EXTENTS))
    assert extents.shape == (3, 2) and (extents > [250, 20]).all()

    groups = np.array([int(tag[1:]) % 2 for tag in tags])
    assert sorted(tags) == names(10) and np.count_nonzero(np.diff(groups)) == 1
    colours = np.array(page.run(CELL_COLOURS, 10))
    assert (colours[..., 3] == 255).all()
    lightness, related = colours[..., :3].mean(axis=2), groups[:, None] == groups
    assert abs(lightness[related][:, None] - lightness[~related]).min() > 50

    assert page.texts("#components h3") == ["z1", "z2"] and len(page.texts("#components .name")) == 12
    assert page.texts("#levels .bar") == [""] * 8
    assert page.complaints() == []


def test_names_stay_text(page, daemon):
    tags = ["<script>", 'a"b\\', "<img src=x>", "&amp;", "<b>bold</b>"]
    publish(daemon, "reactor", tags)
    Gateway(daemon, "single", tags, source="<i>gateway").readings([(0, 10 ** 18, 1.0)]).acknowledged().close()
    page.open(daemon, "single")
    eventually(lambda: page.texts("#sources .name") == ["<i>gateway"])
    page.open(daemon, "reactor")
    eventually(lambda: page.texts(".row-names span"))
    for place in (".row-names span", ".column-names span", "#components .name"):
        assert set(page.texts(place)) == set(tags)

    middle = page.texts(".row-names span")[2]
    eventually(lambda: page.hover("#heat-map canvas") or page.says("#heat-map .read-out", f"{middle} × {middle}"))
    assert page.run("return document.querySelectorAll('main :is(script, img, b, i:not(.dot))').length") == 0
    assert page.complaints() == []


def test_the_address_keeps_the_chosen_stream(page, daemon):
    publish(daemon, "wide", names(320))
    send(daemon, "young", names(4), rows=37)
    page.open(daemon, "young")
    eventually(lambda: page.says("#findings li", "37 of 200"))
    assert page.texts("h1") == ["young"] and page.texts("#heat-map .empty") == ["No model yet"]

    page.browser.find_element(By.CSS_SELECTOR, "#streams [href='#wide']").click()
    eventually(lambda: page.says("#heat-map .read-out", "320 tags"))
    assert page.texts("h1") == ["wide"] and page.browser.current_url.endswith("#wide")
    eventually(lambda: page.hover("#heat-map canvas") or page.says("#heat-map .read-out", "and 1 more ×"))

    page.browser.back()
    eventually(lambda: page.texts("h1") == ["young"])
    assert page.texts(".lane, .matrix, #components h3") == []
    assert page.complaints() == []


def test_it_says_when_the_daemon_is_away_and_recovers(page, daemon):
    publish(daemon, "reactor", names(10))
    page.open(daemon)
    eventually(lambda: page.texts(".lane"))
    daemon.restart(between=lambda: eventually(lambda: page.says("#unreachable", "cannot be reached")))
    send(daemon, "reactor", names(10), rows=5000, run=2)
    eventually(lambda: page.says("#rows .figure", "5,600") and page.says("#trace .read-out", "Row 5,"))
    eventually(lambda: not page.texts("#unreachable"))
    assert [complaint for complaint in page.complaints() if "net::ERR_" not in complaint] == []


def test_it_asks_for_nothing_while_hidden(page, daemon):
    publish(daemon, "reactor", names(10))
    page.open(daemon)
    eventually(lambda: page.texts(".lane") and page.texts(".matrix"))
    assert page.run(REQUESTS_ON_HIDING, True) == []
    assert page.run(REQUESTS_ON_HIDING, False) == [
        "api/v1/streams", "api/v1/streams/reactor/trace?rows=200", "api/v1/streams/reactor/structure"]
