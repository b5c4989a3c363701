"""The desk in Chromium. Every test also fails on a console error or a request to anywhere else."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from desk.samples import MARKUP, POSTS
from output.report.samples import sample, with_values
from playwright.sync_api import expect

from groundswell.pipeline.folders import STORE
from groundswell.pipeline.saved import save_results
from groundswell.store import Store

PHONE = {"viewport": {"width": 340, "height": 700}, "color_scheme": "dark"}


@pytest.fixture
def visit(browser):
    faults, pages = [], []
    expect.set_options(timeout=15_000)

    def open_page(desk, path="/", **options):
        pages.append(page := browser.new_page(base_url=(url := str(desk.base_url)), **options))
        page.set_default_timeout(15_000)
        page.on("console", lambda message: "CONNECTION_REFUSED" in message.text or faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def test_two_analysts_judge_during_a_run_and_see_each_other(desk, space, visit):
    quake = space.ids["Birch"]
    first, second = visit(desk), visit(desk, f"/alerts/{quake}", **PHONE)
    with Store(space.folder / "store").writing():
        first.get_by_label("Your name").fill("Day shift")
        first.get_by_label("Your name").press("Enter")
        for key in ("Escape", "j", "r"):
            first.keyboard.press(key)
        second.get_by_label("Your name").fill("Équipe de nuit")
        second.get_by_label("Note").fill(MARKUP)
        expect(second.locator(".judgements")).to_contain_text("right Day shift")
        second.get_by_role("button", name="Wrong").click()
        expect(second.locator(".judgements li")).to_contain_text([MARKUP, "Day shift"])
        expect(first.locator(".queue li").first).to_contain_text("Day shift says right")
    second.reload()
    expect(second.get_by_label("Your name")).to_have_value("Équipe de nuit")
    assert space.last_results().marks["right", "analyst"].rows() == [(True, "Day shift"), (False, "Équipe de nuit")]


def test_a_new_run_shows_by_itself_and_a_stopped_desk_says_so(desk, space, visit):
    queue, reading = visit(desk), visit(desk, f"/alerts/{space.ids['Birch']}")
    queue.keyboard.press("j")
    reading.get_by_label("Note").fill("half a thought")
    POSTS.write_parquet(space.folder / "in/first.parquet")
    space.run()
    expect(queue.locator(".queue li").first).to_contain_text("Flooding in Elm")
    expect(queue.get_by_role("link", name="Earthquake in Birch").first).to_be_focused()
    expect(reading.locator("#notice")).to_contain_text("A new run has ended")
    desk.stop()
    expect(reading.locator("#notice")).to_contain_text("does not answer")
    reading.get_by_role("button", name="Right").click()
    expect(reading.locator("#notice")).to_contain_text("Not recorded")
    expect(reading.get_by_label("Note")).to_have_value("half a thought")


def test_the_keyboard_goes_through_the_queue_and_back_works(desk, space, visit):
    page = visit(desk)
    page.get_by_label("State").select_option("unjudged")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("h1")).to_have_text("3 matching alerts")
    page.wait_for_load_state()
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/alerts/{space.ids['Cedar']}")
    page.keyboard.press("i")
    expect(page.locator("#offer")).to_contain_text("removed 20 of its 20 posts")
    page.keyboard.press("n")
    page.wait_for_url(f"**/alerts/{space.ids['Alder']}")
    expect(page.locator(".post")).to_have_count(10)
    page.go_back()
    expect(page.locator(".judgements")).to_contain_text("irrelevant")
    page.go_back()
    expect(page.get_by_label("State")).to_have_value("unjudged")
    expect(page.locator("h1")).to_have_text("2 matching alerts")
    assert "mute" not in (space.folder / "groundswell.toml").read_text()


def test_posts_stay_text_and_a_phone_never_scrolls_sideways(desk, space, visit):
    page = visit(desk, **PHONE)
    expect(page.locator(".queue li").first).to_be_in_viewport(ratio=1)
    for path in (
        "/",
        "/forecasts",
        "/calendar",
        "/record",
        "/health",
        "/search?q=earthquake",
        f"/alerts/{space.ids['Birch']}",
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
    expect(page.locator(".posts")).to_contain_text(MARKUP)
    expect(page.locator("img, .posts script")).to_have_count(0)
    links = page.locator(".posts a").evaluate_all("links => links.map(({ href, rel }) => [href, rel])")
    assert links == [["https://example.org/0", "noreferrer noopener"]]


def test_judging_and_search_need_no_script(desk, space, visit):
    page = visit(desk, "/?kind=earthquake", java_script_enabled=False)
    page.get_by_role("button", name="Right").click()
    expect(page.locator(".queue li .badge.right")).to_have_count(1)
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Words").fill("carnival")
    page.get_by_label("Words").press("Enter")
    expect(page.locator("h1")).to_have_text("32 posts")
    page.locator(".tallies").get_by_role("link", name="Elm").click()
    expect(page.locator(".post")).to_have_count(2)
    page.locator(".post").get_by_role("link", name="Why no alert?").first.click()
    expect(page.locator(".answer")).to_contain_text("Elm")


def test_the_forecasts_open_at_a_raised_later_lead_with_the_fan(serve, space, visit):
    results = with_values(sample())
    forecasts = results.forecasts.with_columns(probability=pl.when(location="Utah", lead=2).then(0.2).otherwise(0.05))
    save_results(replace(results, forecasts=forecasts), Store(space.folder / STORE).cache)
    page = visit(serve(space.folder), "/forecasts")
    expect(page.locator("#map-date")).to_have_text("12 Mar 2024")
    expect(page.get_by_label("Forecast to show")).to_have_value("Chance of flu, 2 days ahead")
    expect(page.get_by_role("img", name="Observed and forecast in Utah").locator(".outer")).to_be_visible()


def test_the_maps_have_addresses_and_lead_to_alerts(serve, demo, visit, tmp_path):
    page = visit(serve(shutil.copytree(demo, tmp_path / "demo")), "/forecasts")
    page.get_by_label("Forecast to show").select_option(index=1)
    page.get_by_role("slider").press("ArrowLeft")
    date = page.locator("#map-date").inner_text()
    page.goto(page.url)
    expect(page.locator("#map-date")).to_have_text(date)
    expect(page.locator("#map-layer option").nth(1)).to_have_js_property("selected", True)
    page.goto("/")
    page.locator(f"[data-spot='{page.evaluate('page.places.indexOf(`Pennsylvania`)')}']").press("Enter")
    expect(page.get_by_label("Place", exact=True)).to_have_value("Pennsylvania")
    page.locator("#map-alerts").get_by_role("link", name="Rail accident").click()
    expect(page.locator("[data-figure=history] svg")).to_be_visible()
