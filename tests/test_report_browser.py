"""The report, driven in headless Chromium."""

import csv
import os
import shutil

import pytest

from made_up_runs import example_of, run_of
from squad_reader.analysis.report import render_report

webdriver = pytest.importorskip("selenium.webdriver")
from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

PATIENCE_SECONDS = 120
MARKUP = "🙂 </script><img src=x onerror=alert(1)> &amp; $\\x$ 水 \x1b Ada <b>Reyes</b> won."
MILL = "The mill opened in 1871. It burned in 1902."
FIRST, SECOND = "=first<i>'", "_second"
CASES = [  # an example, and each run's answer
    (example_of("markup", "Who <b>won</b> $5 or $_^ \ud83d?", MARKUP, "Ada <b>Reyes</b>"), "Reyes</b> won", "Ada"),
    (example_of("formula", '=1+1, "so" what?', "@SUM(A1) is -2.", "-2"), "-2", "@SUM(A1)"),
    *((example_of(f"mill-{n}", "When did it open?", MILL, "1871"), "1871", "1871") for n in range(23)),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def browser(folder):
    program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    examples, first, second = zip(*CASES, strict=True)
    runs = [run_of(FIRST, examples, first, steps=9, inspect=True), run_of(SECOND, examples, second)]
    (folder / "report.html").write_bytes(render_report(runs))

    options = webdriver.ChromeOptions()
    options.binary_location = program
    for argument in (
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", f"--user-data-dir={folder / 'profile'}"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        yield browser


@pytest.fixture
def page(browser, folder):
    """A fresh page, whose console must stay empty."""
    browser.get("about:blank")
    browser.get((folder / "report.html").as_uri())
    WebDriverWait(browser, PATIENCE_SECONDS, 0.05).until(lambda _: find(browser, "article"))
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_elements("css selector", selector)


def texts(page, selector):
    script = "return Array.from(document.querySelectorAll(arguments[0]), (found) => found.textContent)"
    return page.execute_script(script, selector)


def shown(page):
    return [note.split(" · ")[1] for note in texts(page, "article .note")]


def choose(page, **choices):
    for name, text in choices.items():
        Select(find(page, f"#{name}")[0]).select_by_visible_text(text)


def download(page, button, path):
    find(page, button)[0].click()
    WebDriverWait(page, PATIENCE_SECONDS, 0.05).until(lambda _: path.exists() and path.stat().st_size)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_filters(page):
    assert (len(shown(page)), texts(page, "#count")) == (20, ["25 of 25 questions"])
    find(page, "#more")[0].click()
    assert len(shown(page)) == 25 and not find(page, "#more")[0].is_displayed()
    choose(page, type="What")
    assert shown(page) == ["formula"]
    choose(page, type="Any", kind="Overlapping")
    assert shown(page) == ["markup"]
    choose(page, experiment=SECOND)
    assert shown(page) == []
    choose(page, kind="Any error")
    assert shown(page) == ["markup", "formula"]
    choose(page, kind="Any")
    find(page, "#disagree")[0].click()
    assert shown(page) == ["formula"]


@pytest.mark.parametrize(("words", "expected"), [("REYES who\n", ["markup"]), ("mill-2", ["mill-2"]), ("(.*", [])])
def test_search(page, words, expected):
    find(page, "#search")[0].send_keys(words)
    assert shown(page) == expected


def test_markup_shows_as_text_with_both_spans_marked(page):
    assert texts(page, ".passage")[0] == MARKUP
    assert "".join(texts(page, "article:first-child u")) == "Ada <b>Reyes</b>"
    assert texts(page, "article:first-child mark") == ["Reyes</b> won"]
    assert texts(page, "h1") == [f"{FIRST}, {SECOND}"]
    assert not find(page, "article img, article b, .asked b, i")


def test_the_spans_can_be_told_apart_without_colour(page):
    assert find(page, "article u")[0].value_of_css_property("text-decoration-line") == "underline"
    assert find(page, "article mark")[0].value_of_css_property("border-top-style") == "solid"


def test_every_figure_shows_and_nothing_is_fetched(page):
    assert page.execute_script("return Array.from(document.images).every((image) => image.naturalWidth > 0)")
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_curves_switch_to_time(page):
    figures = find(page, "[data-name^=loss-by]")
    assert [figure.is_displayed() for figure in figures] == [True, False]
    find(page, "[value=time]")[0].click()
    assert [figure.is_displayed() for figure in figures] == [False, True]


def test_figures_can_be_saved(page, folder):
    for suffix, signature in {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}.items():
        saved = download(page, f"[data-name=loss-by-step] [data-save={suffix}]", folder / f"loss-by-step.{suffix}")
        assert saved.read_bytes().startswith(signature)


def test_csv_keeps_text_as_text_and_numbers_as_numbers(page, folder):
    assert read_csv(download(page, "[data-name=experiments] button", folder / "experiments.csv"))[0][1] == f"'{FIRST}"
    header, row = read_csv(download(page, "[data-name=differences] button", folder / "differences.csv"))
    assert float(row[header.index("EM")]) == -4
    choose(page, type="What")
    _, row = read_csv(download(page, "#save-examples", folder / "examples.csv"))
    assert row[:7] == ["formula", "What", '\'=1+1, "so" what?', "'-2", "'-2", "Right", "100"]
    assert row[-1] == "'@SUM(A1) is -2."


def test_a_narrow_screen_does_not_scroll_sideways(page):
    screen = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    width = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 320
