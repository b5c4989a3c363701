from dataclasses import replace
from math import log
from pathlib import Path

import polars as pl
import pytest
from output.report.samples import MADE, frame, sample, with_values

from groundswell.core.clock import Clock
from groundswell.core.results import TOPICS, Results
from groundswell.output.forecast_wording import ahead, amount, event_of, main_reason, steps
from groundswell.output.headlines import headline_texts
from groundswell.output.terminal import backtest_summary, run_summary

PATH = Path("out/report.html")
LIST, TABLE = {"is_list": True}, {"is_list": False, "measure": "value"}


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        (TABLE | {"threshold": 1500.0}, "a weekly value of at least 1,500"),
        (TABLE | {"threshold": 0.25, "unit": "month", "measure": "rate"}, "a monthly value (rate) of at least 0.25"),
        (TABLE | {"percentile": 90.0, "unit": "day"}, "a value above the place's 90th percentile"),
        (TABLE | {"percentile": 92.0}, "a weekly value above the place's 92nd percentile"),
        (TABLE | {"file": "flu.csv"}, "what flu.csv marks as one"),
        (LIST | {"types": ["Protests", "Riots"]}, "at least one record of type Protests or Riots in a week"),
        (LIST | {"threshold": 5.0, "unit": "hour"}, "at least 5 records in an hour"),
        (LIST | {"threshold": 5.0, "measure": "fatalities"}, "a total (fatalities) of at least 5 in a week"),
        (LIST | {"threshold": 1.0, "file": "/data/riots.csv"}, "at least one record of riots.csv in a week"),
        (LIST | {"percentile": 11.0}, "a number of records in a week above the place's 11th percentile"),
        ({}, None),
    ],
)
def test_an_event_is_stated(topic, text):
    topics = frame(TOPICS, [{"topic": "a", "unit": "week", **topic}])
    assert event_of(Results("", MADE, Clock(), topics=topics), "a") == text


@pytest.mark.parametrize(
    ("leads", "text"),
    [
        ([1], "1 month ahead"),
        ([4, 3, 2, 2], "2 to 4 months ahead"),
        ([1, 3, 6], "1, 3 and 6 months ahead"),
        ([0, 1], "for the month just ended (a nowcast) and 1 month ahead"),
    ],
)
def test_leads_are_worded(leads, text):
    assert ahead(leads, "month") == text


def test_amounts_have_no_exponent():
    assert list(map(amount, [123456.7, 99.96, 12.34, 3.0, 0.01234, -1e-9])) == [
        "123,457",
        "100",
        "12.3",
        "3",
        "0.0123",
        "0",
    ]


def opening(results, **columns):
    return headline_texts(replace(results, forecasts=results.forecasts.with_columns(**columns)))[3]


def test_the_opening_tells_of_a_later_lead_with_the_event_and_how_many():
    chance = pl.when(location="Ohio", lead=2).then(0.2).otherwise(0.05)
    assert opening(with_values(sample("week")), probability=chance) == (
        "Raised chance of flu in Ohio, 2 weeks ahead. An event is a weekly value of at least 500. Ohio: 20% in the "
        "week of 24 Mar 2024 (usually 5%), median value 720 (95% interval 620 to 820). Main reason: posts about "
        "fever have doubled in Ohio."
    )


@pytest.mark.parametrize(("usual", "chance", "raised"), [(0.01, 0.04, True), (0.94, 0.97, False), (0.9, 0.97, True)])
def test_a_few_points_are_no_rise_where_an_event_is_usual(usual, chance, raised):
    assert opening(sample(), probability=chance, base_rate=usual).startswith("Raised") == raised


def test_a_finding_that_all_leads_share_is_given_once():
    results = sample()
    scores, verdicts = results.backtest.scores, results.backtest.verdicts
    later = pl.concat([verdicts, verdicts.with_columns(point=pl.lit("It was poor."))])
    results.backtest.scores = pl.concat([scores, scores.with_columns(pl.col("lead") + 1)])
    results.backtest.verdicts = pl.concat([verdicts, later.with_columns(pl.col("lead") + 1)])
    text = backtest_summary(results, PATH)
    assert text.count("The text helped.") == 1 and text.index("2 days ahead") < text.index("It was poor.")


def test_where_an_event_is_nearly_sure_the_opening_names_the_place_with_most():
    is_utah = pl.col("location") == "Utah"
    text = opening(
        with_values(sample()),
        probability=0.99 - is_utah / 50,
        base_rate=0.99,
        quantiles=pl.col("quantiles") + is_utah.cast(int),
    )
    assert "nowhere clearly above usual for the time of year, 1 and 2 days ahead" in text
    assert "Utah: 97% on 12 Mar 2024 (usually 99%), median value 721" in text


def test_reasons_lead_from_the_usual_rate_and_the_main_one_goes_the_forecasts_way():
    lower = {"base_rate": 0.5, "probability": 0.2, "reasons": ["a", "b", "c"], "effects": [log(4), -log(2), -log(8)]}
    assert steps(lower) == [("a", 0.8), ("b", 0.6667), ("c", 0.2)]
    assert main_reason(lower) == "c"
    assert main_reason(lower | {"reasons": ["a", "b", "all else together (odds ÷8.0)"]}) == "b"
    assert steps(lower | {"probability": 0.3}) == steps(lower | {"effects": None}) == [(text, None) for text in "abc"]


def test_the_terminal_has_how_many_and_the_scores_of_the_values():
    results = with_values(sample())
    run, backtest = (" ".join(summary(results, PATH).split()) for summary in (run_summary, backtest_summary))
    assert "flu Boston 11 Mar 2024 62% 5% 620 520 to 720" in run
    assert backtest.startswith("An event of flu is a value of at least 500.") and "default 41.3 52% 93%" in backtest
