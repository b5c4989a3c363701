import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from forecast.simulated import FIRST, day, simulate
from sklearn.metrics import brier_score_loss, roc_auc_score

from groundswell.core import results, schema
from groundswell.core.clock import Clock
from groundswell.forecast.backtest.rules import simple_rules
from groundswell.forecast.backtest.scoring import Truth
from groundswell.forecast.backtest.verdict import verdict
from groundswell.forecast.forecaster import Forecasts
from groundswell.forecast.panel import Horizon
from groundswell.places import Locator
from groundswell.text.topic_text import TopicText

WORLD = simulate(8, 180)
FROM_120 = f"test_from = {day(120)}\n"


def chances(backtest, until=None, method="default"):
    rows = backtest.predictions.filter(method=method).sort("lead", "period", "location")
    return rows.filter(pl.col("period") <= FIRST + (until or 10**5))["probability"].to_numpy()


def in_words(backtest):
    return " ".join(f"{point} {detail}" for point, detail in backtest.verdicts.select("point", "detail").rows())


def as_list(world):
    return world.status_table().filter(event=1).drop("event")


def weekly(world):
    """A row per week, dated by its Sunday."""
    return world.status_table(graded=True).filter(pl.col("date").dt.weekday() == 7)


def test_scores_are_those_of_the_predictions(study):
    found = study.backtest(WORLD.status_table(), WORLD.text(), "lead = [1, 3]", FROM_120 + f"test_to = {day(169)}")
    assert found.predictions.schema == results.PREDICTIONS
    assert found.scores.select("method", "lead").rows() == [
        (m, lead) for lead in (1, 3) for m in ("default", "base-rate")
    ]
    for score in found.scores.iter_rows(named=True):
        rows = found.predictions.filter(method=score["method"], lead=score["lead"])
        assert (score["rows"], score["events"]) == (8 * 50, WORLD.events[:, 120:170].sum())
        assert score["auc"] == pytest.approx(roc_auc_score(rows["event"], rows["probability"]))
        assert score["brier"] == pytest.approx(brier_score_loss(rows["event"], rows["probability"]))
        assert score["auc_low"] < score["auc"] < score["auc_high"]
        assert score["brier_low"] < score["brier"] < score["brier_high"]


def test_the_verdict_answers_each_question(study):
    text = in_words(study.backtest(WORLD.status_table(), WORLD.text(), backtest=FROM_120))
    for claim in ("better than the best simple rule", "onsets well", "The text helped", "only revised records"):
        assert claim in text
    intervals = re.findall(r"(\d+)% less error, 95% interval (\d+)% to (\d+)%", text)
    assert len(intervals) == 2
    assert all(0 < int(low) <= int(gain) <= int(high) < 100 for gain, low, high in intervals)


def test_the_verdict_does_not_credit_noise(study):
    world = simulate(8, 180, signal=0)
    assert "text added nothing" in in_words(study.backtest(world.status_table(), world.text()))


@pytest.mark.parametrize("step", [120, 139, 140])
def test_rolling_refits_know_nothing_of_the_future(study, step):
    def replayed(world):
        settings = FROM_120 + f'test_to = {day(159)}\nrefit = 20\nmethods = ["default", "base-rate"]'
        return study.backtest(world.status_table(graded=True), world.text(), "report_delay = 4", settings)

    before, after = replayed(WORLD), replayed(WORLD.scrambled(step, step - 3))
    for method in ("default", "base-rate"):
        assert np.array_equal(chances(before, step, method), chances(after, step, method))
    assert not np.allclose(chances(before), chances(after))
    assert before.predictions.filter(method="base-rate", location="place 00")["probability"].n_unique() == 2


@pytest.mark.parametrize("shape", ["a row a week", "dated by Saturdays", "rates", "a row a day"])
def test_no_day_of_a_week_sees_that_weeks_label(study, shape):
    def replayed(world):
        table = weekly(world)
        if shape == "dated by Saturdays":
            table = table.with_columns(pl.col("date") + timedelta(6))
        if shape == "rates":
            table = table.drop("event")
        if shape == "a row a day":
            table = table.with_columns(pl.date_ranges("date", pl.col("date") + timedelta(6))).explode("date")
        return study.backtest(table, WORLD.text(), backtest=f"test_from = {day(122)}")

    before = replayed(WORLD)
    assert study.said("is weekly")
    truth = before.predictions.group_by("location", (pl.col("period") - FIRST) // 7).agg(pl.col("event").n_unique())
    assert truth["event"].max() == 1
    for sunday in (119, 140):
        after = replayed(WORLD.scrambled(10**5, sunday))
        assert np.array_equal(chances(before, sunday + 6), chances(after, sunday + 6))
        assert not np.array_equal(chances(before, sunday + 7), chances(after, sunday + 7))


def test_places_and_words_that_turn_up_later_change_nothing_before(study):
    text, events = WORLD.text(), as_list(WORLD)
    newcomer = pl.DataFrame([(FIRST + 150, "new place", "new word", 9.0)], schema.COUNTS, orient="row")
    later_events = pl.DataFrame({"location": ["new place", "other place"], "date": day(150)})
    before = study.backtest(events, text, backtest=FROM_120)
    after = study.backtest(
        pl.concat([events, later_events]), replace(text, counts=pl.concat([text.counts, newcomer])), backtest=FROM_120
    )
    assert after.predictions["location"].n_unique() == 10
    after.predictions = after.predictions.filter(pl.col("location").is_in(WORLD.locations))
    assert chances(after, 150) == pytest.approx(chances(before, 150), abs=1e-9)


def test_the_order_of_rows_changes_nothing(study):
    text, events = WORLD.text(), WORLD.status_table(graded=True)
    shuffled = replace(text, counts=text.counts.sample(fraction=1, shuffle=True, seed=1))
    assert np.array_equal(chances(study.backtest(events, text)), chances(study.backtest(events.reverse(), shuffled)))


def test_a_list_is_a_status_table_within_its_span_and_unknown_after(study):
    events = WORLD.events.copy()
    events[0, [0, 169]] = 1
    world = replace(WORLD, events=events)
    listed = study.backtest(as_list(world.until(170)), WORLD.text(), backtest=FROM_120)
    table = study.backtest(world.until(170).status_table(), WORLD.text(), backtest=FROM_120)
    assert listed.predictions["event"].equals(table.predictions["event"])
    assert np.corrcoef(chances(listed), chances(table))[0, 1] > 0.95
    assert listed.predictions.filter(pl.col("period") >= FIRST + 170)["event"].is_null().all()


def test_partly_covered_periods_are_scaled_or_unknown(study):
    text, events, thin = WORLD.text(), WORLD.status_table(), pl.col("period") % 6 == 0

    def covered_for(share):
        scaled = [
            t.with_columns(count=pl.when(thin).then(share).otherwise(1) * pl.col("count"))
            for t in (text.counts, text.dynamic)
        ]
        return TopicText(scaled[0], text.coverage.with_columns(share=pl.when(thin).then(share).otherwise(1)), scaled[1])

    assert np.array_equal(chances(study.backtest(events, covered_for(0.5))), chances(study.backtest(events, text)))
    gaps = replace(text, coverage=text.coverage.filter(~thin))
    assert np.array_equal(chances(study.backtest(events, covered_for(0.1))), chances(study.backtest(events, gaps)))


def test_weeks_gather_daily_events_and_leave_an_unfinished_one_out(study):
    world = simulate(8, 403, level=-2.5)
    found = study.backtest(world.status_table(), None, 'period = "week"').predictions.filter(method="default")
    weeks = world.events[:, :399].reshape(8, 57, 7).max(axis=2)
    known = found.drop_nulls("event").sort("location", "period")
    assert known["period"].max() == Clock("week").period(day(398))
    assert np.array_equal(known["event"], weeks[:, -known.height // 8 :].ravel())


def test_hours_learn_the_time_of_day(study):
    rng, start = np.random.default_rng(0), datetime(2021, 1, 1, tzinfo=UTC)
    hours = [
        (place, hour) for place in "abc" for hour in range(720) if rng.random() < (0.5 if hour % 24 > 17 else 0.03)
    ]
    events = pl.DataFrame(
        [(place, start + timedelta(hours=hour, minutes=20)) for place, hour in hours],
        ["location", "date"],
        orient="row",
    )
    assert study.backtest(events, None, 'period = "hour"').scores.filter(method="default")["auc"].item() > 0.8


@pytest.mark.parametrize(
    ("own", "listed", "scored", "refused"),
    [
        ("dqef", [], {"base-rate"}, True),
        ("dqef", ["dqef", "default"], {"default"}, True),
        ("default", ["dqef"], set(), True),
        ("default", ["dqef", "default"], {"default"}, False),
        ("default", ["dqef", "lasso-k"], {"lasso-k"}, False),
    ],
)
def test_a_method_that_cannot_be_fitted_is_refused_or_left_out(study, own, listed, scored, refused):
    text = replace(WORLD.text(), dynamic=None)
    found = study.backtest(WORLD.status_table(), text, f'method = "{own}"', f"methods = {listed}")
    assert set(found.predictions["method"]) == set(found.scores["method"]) == scored
    if refused:
        assert re.search("dqef method cannot be scored.*needs dynamic keywords", found.refusals["text"].item())
    else:
        assert found.refusals.is_empty()
        assert study.said("leaves out dqef: it needs")


def test_the_default_test_periods_are_the_last_third_before_test_to(study):
    found = study.backtest(WORLD.status_table(), None, backtest=f'test_to = {day(89)}\nmethods = ["base-rate"]')
    assert sorted(set(found.predictions["period"] - FIRST)) == list(range(60, 90))


@pytest.mark.parametrize(
    ("events", "settings", "cause"),
    [
        (WORLD.status_table(), "test_from = 2030-01-01", r"backtest\.test_from.*2021-01-03 to 2021-07-01"),
        (WORLD.status_table(), "test_from = 2020-01-01", "no usable record was known before"),
        (WORLD.until(2).status_table(), "", "records for 1 date, and needs 8"),
        (WORLD.status_table(), f"test_from = {day(173)}", "records for 7 dates"),
        (weekly(WORLD), f"test_from = {day(154)}", "records for 4 dates"),
        (replace(WORLD, events=WORLD.events * (np.arange(180) < 120)).status_table(), FROM_120, "has 0 events"),
        (WORLD.status_table().with_columns(event=1), "", "has 0 records without an event"),
    ],
)
def test_too_little_to_score_is_refused_even_for_the_base_rate(study, events, settings, cause):
    found = study.backtest(events, None, 'method = "base-rate"', settings)
    assert re.search(cause, found.refusals["text"].item())
    assert found.scores.is_empty() and found.verdicts.is_empty()


def test_two_days_of_hours_are_too_little_to_score(study):
    events = pl.DataFrame({"location": "a", "date": [datetime(2021, 1, 1) + timedelta(hours=2 * n) for n in range(24)]})
    assert "under 3 days" in study.backtest(events, None, 'period = "hour"').refusals["text"].item()


def test_countries_are_scored_apart(study):
    states = ["Ohio", "Texas", "Utah", "Iowa", "Jalisco", "Oaxaca", "Sonora", "Chiapas"]
    events = WORLD.status_table().with_columns(pl.col("location").replace(WORLD.locations, states))
    found = study.backtest(events, None, locator=Locator("state"))
    rows = found.predictions.filter(pl.col("location").is_in(states[:4]), method="default")
    score = found.country_scores.filter(method="default", country="US")["auc"].item()
    assert score == pytest.approx(roc_auc_score(rows["event"], rows["probability"]))


def said_of(ours, rules, last=0.0):
    """The verdict on forecasts of an event at every tenth step."""
    steps = np.arange(400)
    truth = Truth(steps * 0, steps, (steps % 10 == 0) * 1.0, steps * np.nan, steps * 0 + last, 1)
    as_forecasts = {name: Forecasts(np.resize(chances, 400)) for name, chances in rules.items()}
    return verdict(truth, "default", Forecasts(np.resize(ours, 400)), as_forecasts)


def test_a_tiny_gain_is_given_in_figures_but_not_called_better():
    said = said_of(0.1, {"the base rate": 0.115})[0]
    assert "not clearly different" in said.point
    assert "0.25% less error" in said.detail


def test_the_verdict_is_against_the_best_rule():
    ours = [0.3, 0.1, 0.1, 0.1, 0.4, 0.1, 0.1, 0.1, 0.1, 0.1]
    events, onsets = said_of(ours, {"the base rate": 0.6, "a recent mean": [0.8] + [0.05] * 9})
    assert events.point == "The default method was worse than the best simple rule, a recent mean."
    assert onsets.point == "It foresaw onsets no better than a simple rule."


def test_the_simple_rules_are_what_their_names_say():
    panel, horizon, steps = WORLD.panel(graded=True), Horizon(2, 3), np.array([150, 160])
    rules = simple_rules(panel, panel.known_for(150, horizon), horizon, steps)
    rates = rules["the base rate"].chances[:, 1]
    assert rates == pytest.approx(WORLD.events[:, :147].mean(axis=1), abs=0.005)
    recent = rules["the mean of the last 12 weeks"]
    assert recent.chances[:, 1] == pytest.approx((WORLD.events[:, 73:157].sum(axis=1) + rates) / 85)
    assert recent.quantiles[:, 1, 11] == pytest.approx(np.quantile(WORLD.values[:, 73:157], 0.5, 1, method="higher"))
    assert np.array_equal(rules["repeating the last record"].chances, WORLD.events[:, steps - 4])


def test_by_default_it_replays_the_forecasts_that_runs_issued(study):
    world = simulate(4, 135)
    replayed = study.backtest(world.status_table(graded=True), None, backtest=FROM_120, as_run=True).predictions
    for last in (121, 126, 133):
        issued = study.run(world.until(last + 1).status_table(graded=True), None).forecasts
        issued, same = (rows.filter(period=FIRST + last + 1) for rows in (issued, replayed.filter(method="default")))
        assert issued["probability"].to_numpy() == pytest.approx(same["probability"].to_numpy(), abs=0.01)
