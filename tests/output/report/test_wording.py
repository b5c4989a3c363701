from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from output.report.samples import MADE, alert, frame, sample

from groundswell.core import schema, words
from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.output import track_record
from groundswell.output.alert_wording import about, rarity, size
from groundswell.output.episodes import alert_rows, episodes
from groundswell.output.headlines import headline_texts
from groundswell.output.outlook import latest_forecasts, peaks
from groundswell.output.tables import alerts_table
from groundswell.output.terminal import backtest_summary, run_summary

PATH = Path("out/report.html")


def test_the_opening_tells_what_where_how_sure_and_why():
    trouble, new, continuing, forecast, ended = headline_texts(sample())
    assert new.startswith("Leak or spill in Boston. New alert to check. First reported 10 Mar 2024, 12:00.")
    assert "gas, leak" in new
    assert "30 authors, against 2 expected; stronger than any in the 39 days compared" in new
    assert "Earthquake near Moab, Utah" in continuing
    assert "Talk of election across the whole area" in ended
    assert forecast.startswith("Raised chance of flu in Boston and Ohio, 1 and 2 days ahead.")
    assert "Boston: 62% on 11 Mar 2024 (usually 5%)." in forecast
    assert "posts about fever have doubled" in forecast
    assert "The collector has gone quiet." in trouble


def test_a_quiet_day_says_so():
    results = sample()
    usual = results.forecasts.with_columns(probability=pl.col("base_rate"))
    lines = headline_texts(replace(results, last_scanned=results.last_scanned + 10, forecasts=usual))
    assert lines[1] == "No new alert on 20 Mar 2024."
    assert "nowhere clearly above usual" in lines[2]


def test_a_reader_who_was_away_is_told_of_the_strongest_recent_hazard():
    results = sample()
    now = results.last_scanned + 1
    begun = results.coverage.tail(1).with_columns(period=now, share=0.85)
    _, quiet, _, recent, others = headline_texts(replace(results, last_scanned=now, coverage=begun))
    assert quiet == "No new alert so far on 11 Mar 2024."
    assert recent.startswith("Earthquake in Utah and Colorado. Recent alert.")
    assert others.startswith("2 other alerts ended in the last 7 days:")


@pytest.mark.parametrize(
    ("days", "text"),
    [(0, "10 Mar 2024"), (2, "8 to 10 Mar 2024"), (10, "29 Feb to 10 Mar 2024"), (70, "31 Dec 2023 to 10 Mar 2024")],
)
def test_a_span_says_the_month_and_year_once(days, text):
    last = Clock().period(date(2024, 3, 10))
    assert words.span(Clock(), last - days, last) == text


def test_too_little_history_is_not_called_a_quiet_day():
    assert headline_texts(Results("new", MADE, Clock()))[0].startswith("No alerts yet.")


def test_places_rank_by_their_rise_above_usual():
    results = sample()
    always_busy = pl.when(location="Boston").then(0.7).otherwise("base_rate")
    results = replace(results, forecasts=results.forecasts.with_columns(base_rate=always_busy))
    assert peaks(latest_forecasts(results))["location"].head(2).to_list() == ["Ohio", "Boston"]


def test_a_topic_that_is_no_longer_forecast_has_no_latest_forecast():
    results = sample()
    watched = results.topics.with_columns(basis=pl.lit(None, pl.String))
    assert latest_forecasts(replace(results, topics=watched)).is_empty()
    assert latest_forecasts(replace(results, topics=results.topics.clear())).is_empty()


def test_forecasts_that_are_set_aside_are_not_the_latest():
    results = sample()
    both = pl.concat([results.forecasts, results.forecasts.with_columns(probability=0.99, set_aside=True)])
    assert latest_forecasts(replace(results, forecasts=both)).equals(latest_forecasts(results))


def test_an_alert_shows_its_latest_period_and_once_over_its_strongest():
    results = sample()
    shown = [episodes(replace(results, last_scanned=results.last_scanned + n)).filter(id="quake") for n in (0, 1)]
    assert [rows.select("state", "score").row(0) for rows in shown] == [("continuing", 40), ("over", 90)]


@pytest.mark.parametrize(
    ("shares", "states"),
    [
        ([0.3], ["new", "continuing"]),
        ([0, 0, 0.1], ["new", "continuing"]),
        ([0.9], ["over", "over"]),
        ([0.5, 0.4], ["over", "over"]),
    ],
)
def test_an_alert_goes_on_until_nearly_a_whole_period_of_posts_has_followed(shares, states):
    results = sample()
    later = [{"period": results.last_scanned + 1 + n, "share": share} for n, share in enumerate(shares)]
    coverage = pl.concat([results.coverage, frame(results.coverage.schema, later)])
    found = dict(episodes(replace(results, last_scanned=later[-1]["period"], coverage=coverage))["id", "state"].rows())
    assert [found["leak"], found["quake"], found["news"]] == [*states, "over"]


@pytest.mark.parametrize(
    ("locations", "more", "text"),
    [
        (["Ohio"], {"kind": "storm", "subkind": "tornado", "site": "Xenia", "is_town": True}, "Tornado near Xenia"),
        (["Xenia"], {"kind": "fire", "site": "Xenia", "is_town": True}, "Fire in Xenia"),
        (["Ohio", "Iowa"], {"kind": "flood", "site": "Ohio", "is_town": False}, "Flooding in Ohio and Iowa"),
        ([], {"kind": "protest", "subkind": "strike", "site": "Ohio", "is_town": False}, "Strike in Ohio"),
        (["Ohio"], {}, "Talk of parade, floats and beads in Ohio"),
        (["Ohio"], {"detector": "regional", "topic": "flu", "kind": "disease"}, "Rise in posts about flu in Ohio"),
    ],
)
def test_a_headline_says_what_and_where(locations, more, text):
    alerts = frame(schema.ALERTS, [alert("a", 1, locations, ["parade", "floats", "beads", "band"], **more)])
    assert alerts_table(Results("", MADE, Clock(), alerts=alerts))["headline"].to_list() == [text]


@pytest.mark.parametrize(
    ("terms", "text"),
    [
        ("courthouse courthouses bexar jury", "courthouse, bexar and jury"),
        ("cancelled canceled #cancel classes class", "cancelled and classes"),
        ("party parties ohio café cafe", "party and café"),
        ("ohio", "ohio"),
        ("11 1 bus", "11, 1 and bus"),
    ],
)
def test_a_headline_repeats_no_word(terms, text):
    alerts = frame(schema.ALERTS, [alert("a", 1, ["Ohio"], terms.split())])
    assert alerts_table(Results("", MADE, Clock(), alerts=alerts))["headline"][0] == f"Talk of {text} in Ohio"


def test_a_hazard_without_terms_is_no_rise_in_posts():
    assert about({"terms": [], "kind": "fire", "detector": "default", "topic": None}) == "reports in differing words"


def test_a_row_has_the_earliest_first_post_so_far_in_the_workspaces_zone():
    times = [None, MADE, None, MADE + timedelta(1), MADE - timedelta(1)]
    alerts = frame(schema.ALERTS, [alert("a", n, [], ["x"], first_post=time) for n, time in enumerate(times)])
    shown = alerts_table(Results("", MADE, Clock("day", "Asia/Tokyo"), alerts=alerts))["first_post"]
    assert shown.to_list() == [None, MADE, MADE, MADE, MADE - timedelta(1)]
    assert shown[1].hour == 21


def test_hazards_and_rules_come_before_stronger_alerts():
    rows = [("talk", 90, {}), ("fire", 9, {"kind": "fire"}), ("asked", 1, {"rule": "x", "kind": "other"})]
    alerts = frame(schema.ALERTS, [alert(id, 1, [], ["x"], score=score, **more) for id, score, more in rows])
    assert episodes(Results("", MADE, Clock(), alerts=alerts))["id"].to_list() == ["fire", "asked", "talk"]


@pytest.mark.parametrize(
    ("p_value", "compared", "rule", "text"),
    [
        (1 / 29, 28, None, "stronger than any in the 28 days compared"),
        (4 / 29, 28, None, "3 of the 28 days compared had a signal as strong"),
        (0.025, None, None, "about 1 ordinary day in 40 has a signal this strong"),
        (None, None, "hail", 'it meets the rule "hail"'),
    ],
)
def test_rarity_counts_the_periods_compared(p_value, compared, rule, text):
    assert rarity({"p_value": p_value, "compared": compared, "rule": rule}, Clock()) == text


def test_precision_counts_each_alert_once_by_its_latest_mark():
    results = sample()
    assert "3 of 4" in track_record.precision(results)
    second_thought = results.marks.tail(1).with_columns(right=False, marked=pl.col("marked") + timedelta(1))
    assert "2 of 4" in track_record.precision(replace(results, marks=pl.concat([second_thought, results.marks])))


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.0, "0%"), (0.0002, "<0.1%"), (0.004, "0.4%"), (0.0099, "1%"), (0.62, "62%"), (0.998, ">99%"), (None, "–")],
)
def test_a_share_is_never_rounded_to_certainty(share, text):
    assert words.percent(share) == text


def test_listing():
    expected = ["", "a", "a and b", "a, b and c", "a, b, c and 1 more"]
    assert [words.listing("abcd"[:length]) for length in range(5)] == expected


@pytest.mark.parametrize("summary", [run_summary, backtest_summary])
@pytest.mark.parametrize("results", [sample(), sample("hour"), Results("new", MADE, Clock())])
def test_a_summary_is_short_and_ends_with_the_path(summary, results):
    lines = summary(results, PATH).splitlines()
    assert lines[-1].endswith(str(PATH))
    assert len(lines) <= 25
    assert max(map(len, lines)) <= 100


def test_posts_cannot_command_the_terminal():
    text = run_summary(sample(boston="\x1b[2JBos\x9bton\u202e", text="\x1b]0;title\x07\r\n"), PATH)
    assert all(line.isprintable() for line in text.split("\n"))


def test_columns_align_beside_wide_characters():
    rows = [line for line in run_summary(sample(boston="東京"), PATH).splitlines() if line.startswith("  flu ")]
    assert len({len(row.replace("東京", "wide")) for row in rows}) == 1


def test_the_backtest_summary_has_the_scores_and_the_verdict():
    text = backtest_summary(sample(), PATH)
    assert text.index("default") < text.index("0.961") < text.index("base-rate") < text.index("The text helped.")


def test_only_watched_places_are_named():
    results = sample()
    results = replace(results, places=results.places.filter(location="Ohio"))
    assert set(latest_forecasts(results)["location"]) == {"Ohio"}
    assert "Raised chance of flu in Ohio," in run_summary(results, PATH)


@pytest.mark.parametrize(("effects", "ending"), [([-0.7, 0.4], "Boston: winter."), ([0.0, -0.4], "%)."), (None, "%).")])
def test_the_main_reason_for_a_raised_chance_raises_it(effects, ending):
    results = sample()
    forecasts = results.forecasts.with_columns(reasons=["calm", "winter"], effects=effects)
    assert headline_texts(replace(results, forecasts=forecasts))[3].endswith(ending)


def test_a_run_tells_of_skipped_records_and_of_posts_without_places():
    results = sample()
    assert "posts with a place" not in run_summary(results, PATH)
    inputs = results.inputs.head(1).with_columns(file=pl.lit("a.csv"), skipped=3, example=pl.lit("line 9: no time"))
    volumes = results.volumes.with_columns(location=pl.lit(None, pl.String))
    summary = run_summary(replace(results, inputs=inputs, volumes=volumes), PATH)
    assert "Skipped 3 records in 1 file, such as a.csv, line 9: no time." in summary
    assert "posts with a place is 0%" in summary


def test_an_alert_keeps_its_town_while_it_stays_in_one_place():
    town = {"site": "Nashville, Tennessee", "is_town": True, "latitude": 36.2, "longitude": -86.8}
    state = {"site": "Tennessee", "is_town": False, "latitude": 35.8, "longitude": -86.3}
    rows = [alert("a", 1, ["Tennessee"], [], **town), alert("a", 2, ["Tennessee"], [], **state)]
    rows.append(alert("a", 3, ["Kentucky"], [], **state | {"site": "Kentucky"}))
    found = alert_rows(Results("", MADE, Clock(), alerts=frame(schema.ALERTS, rows)))
    assert found["site", "latitude"].rows() == [(town["site"], 36.2)] * 2 + [("Kentucky", 35.8)]


@pytest.mark.parametrize(("hours", "text"), [(None, ""), (12, " over 12 hours"), (48, " over 2 days")])
def test_a_pooled_size_says_its_span(hours, text):
    assert size(alert("a", 1, [], [], pooled_hours=hours)) == f"30 authors{text}, against 2 expected"
