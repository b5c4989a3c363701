"""The page in Chromium. Every test also fails on a console error or a request for anything but the page."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from output.report.samples import MADE, frame, place, sample
from playwright.sync_api import expect, sync_playwright

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.results import Backtest, Results
from groundswell.output.report.page import render

SIDES = (("x", "width"), ("y", "height"))
MARKUP = '</script><img src=x onerror="alert(1)"><!--'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the browser tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser, tmp_path):
    path, faults, pages = tmp_path / "report.html", [], []

    def open_page(results, **options):
        path.write_text(render(results), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.set_default_timeout(15_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def spot(page, name):
    return page.locator(f"[data-spot='{page.evaluate('name => page.places.indexOf(name)', name)}']")


def column(table, number=0):
    return table.locator(f"tbody:visible > tr:first-child > :nth-child({number + 1})").all_inner_texts()


def test_the_slider_moves_from_today_back_through_the_backtest(visit):
    page = visit(sample())
    expect(page.locator("#map-date")).to_have_text("11 Mar 2024")
    expect(spot(page, "Ohio")).to_contain_class("shade-4")
    expect(spot(page, "Boston")).to_contain_class("has-alert")
    for _ in range(4):
        page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("#map-date")).to_have_text("7 Mar 2024")
    expect(spot(page, "Texas")).to_contain_class("shade-6 has-event")
    expect(spot(page, "Boston")).not_to_contain_class("has-alert")
    page.locator("#map-alerts").get_by_role("link", name="Talk of election").click()
    expect(page.locator("#alert-news [data-figure=history] svg")).to_be_visible()


def test_the_map_shows_each_lead_and_names_the_place_under_the_pointer(visit):
    page = visit(sample())
    page.get_by_label("Forecast to show").select_option("Chance of flu, 2 days ahead")
    expect(page.locator("#map-date")).to_have_text("12 Mar 2024")
    spot(page, "Ohio").hover()
    expect(page.locator("#tip")).to_have_text("Ohio: 15%")


def test_an_alert_is_ringed_at_its_site(visit):
    page = visit(sample())
    expect(page.locator(".marks")).to_contain_text("Moab, Utah")
    utah, rings = spot(page, "Utah").bounding_box(), page.locator(".marks .ring:not(.past)").all()
    boxes = (ring.bounding_box() for ring in rings)
    centres = [[(b[at] + b[size] / 2 - utah[at]) / utah[size] for at, size in SIDES] for b in boxes]
    [(east, south)] = [centre for centre in centres if min(centre) > 0 and max(centre) < 1]
    assert east > 0.75 and south > 0.6


def test_a_place_opens_from_the_map_the_grid_and_the_keyboard(visit):
    page = visit(sample())
    panel = page.locator(".place")
    for name in ("Texas", "Nowhere"):
        spot(page, name).click()
        expect(panel).to_contain_text(f"posts about fever have doubled in {name}")
    page.locator(".forecast-table").get_by_role("button", name="Ohio").press("Enter")
    expect(panel.get_by_role("img")).to_have_accessible_name("Forecasts for Ohio against what happened")


def test_tables_sort_and_filter(visit):
    page = visit(sample())
    table = page.locator(".forecast-table")
    assert column(table)[:2] == ["Boston", "Ohio"]
    table.get_by_role("button", name="Place").click()
    assert column(table)[:2] == ["Alaska", "Boston"]
    table.get_by_role("button", name="Chance").click()
    assert column(table, 1)[:3] == ["62%", "30%", "4%"]
    page.get_by_label("Filter by place or reason").fill("wásh")
    assert column(table) == ["Washington"]
    page.locator("#alerts").get_by_role("button", name="Show all 14").click()
    assert len(column(page.locator("#alert-table"))) == 14
    page.get_by_label("Filter by place, kind, term or topic").fill("word12")
    assert column(page.locator("#alert-table")) == ["Talk of word12 in Nowhere"]


def test_markup_stays_text(visit):
    page = visit(replace(sample(boston=MARKUP, text=MARKUP, url="javascript:alert(1)"), title=MARKUP))
    spot(page, MARKUP).hover()
    for part in ("h1", "#tip", "#alert-leak h3", "#alert-leak .examples", ".place h4", "#map-alerts", "#data table"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("img, a:not([href^='#'])")).to_have_count(0)


def test_the_page_reads_without_a_script(visit):
    page = visit(sample(), java_script_enabled=False)
    text = page.locator("body").inner_text()
    for words in ("Leak or spill in Boston", "Smells of gas", "Washington", "62%", "0.961", "The text helped."):
        assert words in text


def test_a_phone_never_scrolls_sideways(visit):
    page = visit(sample(boston="B" * 90, text="long" * 200), viewport={"width": 340, "height": 700})
    page.locator("#alert-news").get_by_role("button").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def workspaces():
    full, empty = sample(), Results("new", MADE, Clock())
    forecasting = {name: getattr(full, name) for name in ("topics", "places", "forecasts", "outcomes")}
    unknown = frame(schema.PLACES, [place(name) for name in full.places["location"]])
    watched = full.topics.with_columns(basis=pl.lit(None, pl.String))
    return {
        "hours": (sample("hour"), "10 Mar 2024, 13:00"),
        "weeks": (sample("week"), "week of 17 Mar 2024"),
        "nothing": (empty, "Add a topic"),
        "no history": (replace(empty, volumes=full.volumes, places=full.places), "once there is enough history"),
        "counts only": (replace(empty, **forecasting), "groundswell backtest"),
        "posts only": (replace(full, topics=watched, forecasts=empty.forecasts, backtest=Backtest()), "not forecast"),
        "backtest only": (replace(full, forecasts=empty.forecasts), "No forecast has been issued"),
        "no coordinates": (replace(full, places=unknown), "Boston"),
    }


@pytest.mark.parametrize(("results", "words"), workspaces().values(), ids=workspaces())
def test_every_kind_of_workspace_has_a_page(visit, results, words):
    page = visit(results)
    expect(page.locator("main")).to_contain_text(words)
    assert page.locator("[data-figure]:visible").count() == page.locator("[data-figure] > svg:visible").count()
