"""The report, in a real browser."""

import os
import shutil

import polars as pl
import pytest
from builders import sail
from playwright.sync_api import expect, sync_playwright
from pyproj import Transformer

from wakeline import write_report

MARKUP = "</script><img src=x onerror=alert(1)><b>A&B</b>"
MERCATOR = Transformer.from_crs(4326, 3857, always_xy=True)


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not found:
        pytest.skip("no Chromium was found on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=found,
            chromium_sandbox=os.name != "posix" or os.geteuid() != 0,
            args=["--disable-background-networking"],
        )


@pytest.fixture
def visit(browser):
    """Opens a page. No request leaves the browser, and any complaint fails the test."""
    context, problems, requests = browser.new_context(), [], []

    def intercept(route):
        requests.append(route.request.url)
        route.fulfill(
            content_type="image/svg+xml",
            headers={"Access-Control-Allow-Origin": "*"},
            body="<svg xmlns='http://www.w3.org/2000/svg' width='256' height='256'/>",
        )

    def open_page(path, width=1366):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.route(lambda url: not url.startswith("file:"), intercept)
        page.on(
            "console", lambda said: said.type in ("error", "warning") and problems.append(said.text)
        )
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]", timeout=60_000)
        return page, requests

    yield open_page
    context.close()
    assert problems == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Synthetic: a lane, one ship going the wrong way in it, and one far away."""
    lane = [
        sail(219000100 + n, (-30, 40 + n / 2000), [(90, 14, 120)], name=f"SHIP {n}")
        for n in range(30)
    ]
    wrong = sail(219000001, (-29.5, 40.007), [(270, 14, 60)], name="CONTRARY")
    remote = sail(219000002, (-28, 41), [(0, 10, 60)], name=MARKUP)
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(pl.concat([*lane, wrong, remote]), path, title=MARKUP)
    return path


def view(page):
    return [float(side) for side in page.get_attribute("#map", "data-view").split(",")]


def sees(page, lon, lat):
    (left, bottom, right, top), (x, y) = view(page), MERCATOR.transform(lon, lat)
    return left < x < right and bottom < y < top


def test_the_map_follows_the_chosen_vessel_route_and_anomaly(visit, report):
    page, requests = visit(report)
    assert sees(page, -28, 41.1) and sees(page, -29.7, 40)

    page.fill("#search", "219000002")
    page.click("tbody tr")
    assert sees(page, -28, 41.1) and not sees(page, -29.7, 40)
    assert page.evaluate("Bokeh.documents[1].get_model_by_name('speeds').data.y.at(-1)") == 10

    page.click("#anomalies-tab")
    page.click("tbody tr:has-text('CONTRARY')")
    assert sees(page, -29.7, 40) and not sees(page, -28, 41.1)
    expect(page.locator("#about")).to_contain_text("heading 270°")

    page.click("#routes-tab")
    page.click("tbody tr")
    expect(page.locator("#about")).to_contain_text("30 trips by 30 vessels")
    assert requests == []


def test_clicking_a_track_chooses_its_vessel(visit, report):
    page, _ = visit(report)
    (left, bottom, right, top), (x, y) = view(page), MERCATOR.transform(-28, 41.08)
    box = page.locator("#map").bounding_box()
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
    expect(page.locator("#about h2")).to_contain_text("219000002")


def test_markup_stays_text_and_tables_sort(visit, report):
    page, _ = visit(report)
    page.click("th:text-is('Vessel')")
    assert page.locator("tbody td:first-child").all_inner_texts()[:3] == [
        MARKUP,
        "CONTRARY",
        "SHIP 0",
    ]
    page.click("tbody tr")
    assert page.inner_text("h1") == MARKUP
    assert page.inner_text("#about h2").startswith(MARKUP)
    assert page.locator("img, main b").count() == 0


def test_the_street_map_is_asked_for_only_after_a_click(visit, report):
    page, requests = visit(report)
    expect(page.locator("#attribution")).to_be_hidden()
    assert requests == []
    with page.expect_request("https://tile.openstreetmap.org/**"):
        page.check("#streets")
    expect(page.locator("#attribution")).to_contain_text("OpenStreetMap contributors")


def test_one_moored_ship_still_makes_a_page_that_fits_a_phone(visit, tmp_path):
    write_report(sail(start=(180, 10), legs=[(0, 0, 1)]), tmp_path / "one.html")
    page, _ = visit(tmp_path / "one.html", width=375)
    page.click("tbody tr")
    expect(page.locator("#about")).to_contain_text("never moved enough")
    page.click("#routes-tab")
    expect(page.locator("#rest")).to_contain_text("too little traffic")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_demo_shows_all_three_answers(visit, run, tmp_path):
    result = run("demo", "-o", tmp_path / "demo.html")
    assert all(
        word in result.stdout for word in ("declared_type", "passenger", "Routes", "Anomalies")
    )
    page, requests = visit(tmp_path / "demo.html")
    for tab in ("vessels", "routes", "anomalies"):
        before = view(page)
        page.click(f"#{tab}-tab")
        page.click("tbody tr")
        assert view(page) != before
    assert requests == []
