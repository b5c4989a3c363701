"""The page in Chromium. Every test also fails on a console error or a request for anything but the page."""

import re
from dataclasses import replace
from math import log

import polars as pl
import pytest
from output.report.samples import MADE, alert, frame, place, sample, with_values
from playwright.sync_api import expect

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.results import HOLDERS, MARKS, Backtest, Results
from groundswell.output.report.page import render

SIDES = (("x", "width"), ("y", "height"))
MARKUP = '</script><img src=x onerror="alert(1)"><!--'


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
    expect(page.locator("#tip")).to_have_text("Ohio: 15% Raised 1 and 2 days ahead")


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
    page.locator("#alerts").get_by_role("button", name="Show all 16").click()
    assert len(column(page.locator("#alert-table"))) == 14
    page.get_by_label("Filter by place, kind, term or topic").fill("word12")
    assert column(page.locator("#alert-table")) == ["Talk of word12 in Nowhere"]


def shown_alerts(page):
    return {
        id[6:] for id in page.locator("#alerts :is(article, tbody):visible").evaluate_all("all => all.map(e => e.id)")
    }


def with_alerts(*alerts, **more):
    results = sample()
    rows = [{**row, "period": results.last_scanned + row["period"]} for row in alerts]
    return replace(results, alerts=pl.concat([results.alerts, frame(schema.ALERTS, rows)]), **more)


def test_the_filter_finds_whole_names_the_places_inside_them_and_sites(visit):
    holders = {"Kansas City": ["Missouri"], "Wichita": ["Kansas"], "Olathe, Kansas": ["Olathe", "Kansas"]}
    page = visit(
        with_alerts(
            *(alert(name, -20, [name], ["hail"]) for name in ("Arkansas", "Wichita", "Virginia")),
            alert("west", -20, ["West Virginia"], ["hail"]),
            alert("city", -20, ["Kansas City"], ["kansas"]),
            alert("site", 0, ["Kansas City"], ["smoke"], site="Olathe, Kansas", is_town=True, kind="fire"),
            holders=frame(HOLDERS, [{"name": name, "holders": within} for name, within in holders.items()]),
        )
    )
    assert page.locator("article#alert-site").count() == 1
    for typed, found in {
        "Kansas": {"Wichita", "site"},
        "kansas hail": {"Wichita"},
        "Kansas City, Missouri": {"city", "site"},
        "Virginia": {"Virginia"},
        "West Virg": {"west"},
        "Olathe": {"site"},
        "colorado earthquake": {"quake"},
        "Atlantis": set(),
    }.items():
        page.get_by_label("Filter by place, kind, term or topic").fill(typed)
        assert shown_alerts(page) == found, typed


def test_an_alert_of_several_days_tells_of_them_all(visit):
    card = visit(sample()).locator("#alert-quake")
    expect(card).to_contain_text("Seen in Utah and Colorado.")
    first, second = card.locator(".story li").all_inner_texts()
    assert first.startswith("9 Mar 2024 Earthquake in Utah and Colorado: 30 authors")
    assert second.startswith("10 Mar 2024 Earthquake near Moab, Utah") and "aftershock" in second


@pytest.mark.parametrize("width", [1280, 380])
def test_links_lead_to_alerts_in_a_page_that_is_open(visit, width):
    recent = (alert(f"r{n}", -2, ["Ohio"], [f"rumour{n}"], score=20.0 - n) for n in range(6))
    page = visit(with_alerts(*recent), viewport={"width": width, "height": 700})
    page.get_by_label("Filter by place, kind, term or topic").fill("Atlantis")
    for id in ("old12", "leak"):
        page.evaluate("anchor => { location.hash = anchor }", f"#alert-{id}")
        link = page.locator(f"#alert-{id}").get_by_role("link", name="Link to this alert")
        expect(link).to_have_attribute("href", f"#alert-{id}")
        expect(page.locator(f"#alert-{id} .terms")).to_be_in_viewport()
    for part, more, number in ((".headlines", 4, 4), ("#map-alerts", 6, 5)):
        page.locator(part).get_by_role("button", name=f"and {more} more").click()
        page.locator(part).get_by_role("link", name=f"rumour{number}").click()
        expect(page.locator(f"#alert-r{number} .terms")).to_be_in_viewport()


def test_the_map_works_from_the_keyboard(visit):
    page = visit(sample())
    page.get_by_label("Forecast to show").press("Tab")
    expect(spot(page, "Alaska")).to_be_focused()
    for key, name in (("u", "Utah"), ("ArrowRight", "Colorado"), ("t", "Texas")):
        page.keyboard.press(key)
        expect(spot(page, name)).to_be_focused()
    expect(page.locator("#tip")).to_have_text("Texas: 4%")
    page.keyboard.press("Enter")
    expect(page.locator(".place h4")).to_have_text("Texas")
    page.keyboard.press("Tab")
    expect(page.get_by_role("slider")).to_be_focused()


def test_a_place_has_the_reasons_and_numbers_of_the_date_shown(visit):
    results = sample()
    earlier = pl.col("period") - pl.col("lead") < results.last_scanned
    forecasts = results.forecasts.with_columns(reasons=pl.when(earlier).then(["a calm week"]).otherwise("reasons"))
    page = visit(replace(results, forecasts=forecasts))
    panel, slider = page.locator(".place"), page.get_by_role("slider")
    expect(panel).to_contain_text("11 Mar 2024: 62% chance, forecast 1 day ahead; usually 5%.")
    slider.press("ArrowLeft")
    spot(page, "Texas").click()
    expect(panel).to_contain_text("10 Mar 2024: 1% chance")
    expect(panel.locator(".reasons")).to_have_text("a calm week")
    for _ in range(3):
        slider.press("ArrowLeft")
    spot(page, "Texas").click()
    expect(panel).to_contain_text("7 Mar 2024: 80% chance, forecast 1 day ahead. An event happened.")
    expect(panel.locator(".reasons")).to_have_count(0)
    weights = "all => all.filter(e => getComputedStyle(e).fontWeight > 400).map(e => e.textContent)"
    assert page.locator(".forecast-table tbody th").evaluate_all(weights) == ["Boston", "Ohio"]


def test_the_chart_of_values_has_the_records_the_threshold_and_the_fan_on_one_scale(visit):
    page = visit(with_values(sample()))
    chart = page.get_by_role("img", name="Observed and forecast in Boston")
    box = "(e) => [e.getBBox().y + e.getBBox().height, e.getBBox().y]"
    zero, threshold = (chart.locator(part).first.evaluate(box)[0] for part in (".grid", ".threshold"))
    for part, values in {
        "recorded": [260, 490],
        "outer": [520, 820],
        "inner": [570, 770],
        "median": [620, 720],
    }.items():
        drawn = [500 * (zero - y) / (zero - threshold) for y in chart.locator(f".{part}").first.evaluate(box)]
        assert drawn == pytest.approx(values, abs=0.1), part
    assert column(page.locator(".forecast-table"), 3)[0] == "620 (520 to 720)"
    expect(page.locator("#forecasts .lede")).to_contain_text("An event is a value of at least 500.")
    expect(page.locator(".value-scores tbody")).to_have_text("default41.352%93%")


def test_a_later_lead_that_is_raised_heads_the_table_the_map_and_the_panel(visit):
    results = sample()
    later = (pl.col("location") == "Utah") & (pl.col("lead") == 2)
    forecasts = results.forecasts.with_columns(
        probability=pl.when(later).then(0.2).otherwise(0.05),
        reasons=["a rise nearby", "a calm week"],
        effects=pl.when(later).then([log(9.5), log(0.5)]).otherwise([0.0, 0.0]),
    )
    page = visit(replace(results, forecasts=forecasts))
    expect(page.locator(".forecast-table tbody").first).to_contain_text("12 Mar 2024: a rise nearby")
    expect(page.locator("#map-date")).to_have_text("12 Mar 2024")
    steps = ["usual for the time of year 5%", "a rise nearby → 33%", "a calm week → 20%"]
    expect(page.locator(".place .steps li")).to_have_text(steps)
    page.locator(".place").get_by_role("button", name="11 Mar 2024").click()
    expect(page.locator(".place")).to_contain_text("11 Mar 2024: 5% chance")
    page.get_by_label("Forecast to show").select_option("Chance of flu, 1 day ahead")
    expect(page.locator(".spot.is-raised")).to_have_accessible_name(re.compile("Utah: 5% Raised 2 days ahead"))


def test_an_alert_marked_wrong_does_not_lead(visit):
    page = visit(replace(sample(), marks=frame(MARKS, [{"id": "leak", "right": False, "marked": MADE}])))
    expect(page.locator(".headlines .alert")).to_have_text(["1 earlier alert continues: Earthquake near Moab, Utah"])
    expect(page.locator(".headlines li").last).to_contain_text("marked wrong or irrelevant: Leak or spill in Boston")
    expect(page.locator("article.alert")).to_have_id("alert-quake")
    expect(page.locator("tbody#alert-leak .badge")).to_have_text("marked wrong")
    expect(spot(page, "Boston")).not_to_contain_class("has-alert")


def test_a_gap_does_not_look_calm_on_the_map(visit):
    page = visit(sample())
    gaps = []
    for _ in range(12):
        page.get_by_role("slider").press("ArrowLeft")
        gaps += [page.locator("#map-date").inner_text()] * page.get_by_text("Gap: no posts arrived").is_visible()
    assert gaps == ["2 Mar 2024", "1 Mar 2024"]


TEXTS = """all("body :not(title, script)")
  .filter((e) => e.getBoundingClientRect().width && [...e.childNodes].some((node) => node.data?.trim()))"""
# The least contrast (WCAG) of any of them with the background behind it, and the lightness of the page.
CONTRAST = r"""(texts) => {
  const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part, at) =>
    sum + [0.2126, 0.7152, 0.0722][at] * ((part / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const own = (e) => getComputedStyle(e).backgroundColor;
  const behind = (e) => (own(e) === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : own(e));
  const ratios = texts.map((e) => light(getComputedStyle(e)[e.getCTM ? "fill" : "color"]) / light(behind(e)));
  return [Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))), light(behind(document.body))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_themes_are_legible(visit, scheme):
    contrast, lightness = visit(with_values(sample()), color_scheme=scheme).evaluate(f"({CONTRAST})({TEXTS})")
    assert contrast >= 4.5
    assert (lightness < 0.5) == (scheme == "dark")


def test_print_is_dark_on_light_and_legible(visit):
    page = visit(sample(), color_scheme="dark")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    expect(page.locator("h1")).to_have_css("color", "rgb(28, 37, 48)")
    scale = "(e.getCTM ? Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b) : e.currentCSSZoom)"
    points = f"(e) => 0.75 * parseFloat(getComputedStyle(e).fontSize) * {scale}"
    expect(page.locator("[data-figure=volume] svg")).to_have_attribute("viewBox", re.compile(r"0 0 6\d\d "))
    assert page.evaluate(f"Math.min(...{TEXTS}.map({points}))") >= 8
    assert page.evaluate("document.documentElement.scrollWidth") == 688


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
    page = visit(with_values(sample(boston="B" * 90, text="long" * 200)), viewport={"width": 340, "height": 700})
    page.locator("#alert-news").get_by_role("button").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def workspaces():
    full, empty = sample(), Results("new", MADE, Clock())
    forecasting = {name: getattr(full, name) for name in ("topics", "places", "forecasts", "outcomes")}
    unknown = frame(schema.PLACES, [place(name) for name in full.places["location"]])
    watched = full.topics.with_columns(basis=pl.lit(None, pl.String))
    nowcasts = full.forecasts.with_columns(pl.col("period", "lead") - 1)
    return {
        "hours": (sample("hour"), "10 Mar 2024, 13:00"),
        "weeks": (sample("week"), "week of 17 Mar 2024"),
        "nowcasts": (with_values(replace(full, forecasts=nowcasts)), "for the day just ended (a nowcast)"),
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
