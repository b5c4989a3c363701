from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from forecast.simulated import FIRST, day, simulate

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.places import Locator
from groundswell.store import Store

WORLD = simulate(8, 180)
REFIT_DAY = 140 + (-FIRST - 140) % 7  # the schedule counts from 1970


def run_after(study, last_day, topic="", world=WORLD):
    known = world.until(last_day + 1)
    return study.run(known.status_table(), known.text(), topic)


def test_every_location_and_lead_gets_a_forecast_with_reasons(study):
    found = run_after(study, 150, "lead = [1, 3]")
    assert found.forecasts.schema == schema.FORECASTS
    assert found.forecasts.select("period", "lead").unique().sort("lead").rows() == [(FIRST + 151, 1), (FIRST + 153, 3)]
    assert found.forecasts.height == 16
    assert found.forecasts["probability"].is_between(0, 1, closed="none").all()
    assert found.forecasts["reasons"].list.len().min() > 0
    rates = found.forecasts.filter(lead=1)["base_rate"].to_numpy()
    assert rates == pytest.approx(WORLD.events[:, :151].mean(axis=1), abs=0.005)
    assert not study.notes


def test_a_run_issues_what_the_backtest_replays(study):
    issued = run_after(study, REFIT_DAY + 3).forecasts
    replayed = study.backtest(WORLD.status_table(), WORLD.text(), backtest=f"test_from = {day(REFIT_DAY + 1)}")
    same_day = replayed.predictions.filter(method="default", period=FIRST + REFIT_DAY + 4)
    assert issued["probability"].to_numpy() == pytest.approx(same_day["probability"].to_numpy())


def test_forecasts_are_kept_and_scored_once_the_truth_arrives(study):
    first = run_after(study, 150)
    assert first.scores.is_empty()
    assert run_after(study, 150).forecasts.equals(first.forecasts)
    later = run_after(study, 152)
    settled = later.forecasts.filter(period=FIRST + 151)
    assert settled.drop("event").equals(first.forecasts.drop("event"))
    assert np.array_equal(settled["event"], WORLD.events[:, 151])
    brier = np.mean((first.forecasts["probability"].to_numpy() - WORLD.events[:, 151]) ** 2)
    assert later.scores.filter(method="issued")["brier"].item() == pytest.approx(brier)


def test_models_are_refitted_on_schedule_and_when_settings_or_the_past_change(study):
    def model_after(*arguments, **options):
        run_after(study, *arguments, **options)
        (model,) = study.models()
        return model

    first = model_after(REFIT_DAY)
    assert model_after(REFIT_DAY + 6) == first
    revised = WORLD.events.copy()
    revised[0, 30] = 1 - revised[0, 30]
    others = {
        model_after(REFIT_DAY + 7),
        model_after(REFIT_DAY + 6, 'signals = ["history"]'),
        model_after(REFIT_DAY + 6, world=replace(WORLD, events=revised)),
    }
    assert len(others - {first}) == 3


def test_a_saved_model_is_not_fitted_again(study, monkeypatch):
    run_after(study, REFIT_DAY)
    monkeypatch.setattr("groundswell.forecast.models.fit_forecaster", None)
    assert run_after(study, REFIT_DAY + 1).forecasts.height == 16


def test_late_records_are_reported_and_the_last_one_is_used(study):
    def forecasts(last_outcome):
        events = WORLD.events.copy()
        events[:, 139] = last_outcome
        table = replace(WORLD, events=events).until(140).status_table()
        return study.run(table, WORLD.until(145).text(), 'signals = ["history"]').forecasts

    quiet, busy = forecasts(0), forecasts(1)
    assert study.said(f"last usable record is of {day(139)}")
    assert set(busy["period"]) == {FIRST + 145}
    assert busy["probability"].mean() > quiet["probability"].mean()


def test_weekly_records_on_time_are_not_called_late(study):
    weeks = WORLD.until(140).status_table().filter(pl.col("date").dt.weekday() == 7)
    study.run(weeks, WORLD.until(146).text())
    assert not study.said("last usable record")
    study.run(weeks, WORLD.until(147).text())
    assert study.said("last usable record")


def test_events_alone_are_forecast_from_the_last_record_or_from_today(study):
    found = study.run(WORLD.status_table(), None, "report_delay = 3")
    assert set(found.forecasts["period"]) == {FIRST + 182}
    assert "past records and the calendar" in found.basis
    today = Clock().period(datetime.now(UTC))
    recent = WORLD.status_table().with_columns(pl.col("date") + pl.duration(days=today - FIRST - 185))
    assert study.run(recent, None).forecasts["period"].max() - today in (0, 1)


def test_too_few_events_fall_back_on_the_base_rate_and_say_so_every_time(study):
    for _ in range(2):
        found = run_after(study, 6)
        assert study.said("fall back on the base rate")
        assert "base rate" in found.basis
        assert found.forecasts["probability"].equals(found.forecasts["base_rate"])


def test_no_record_gives_no_forecast(study):
    found = study.run(WORLD.status_table().filter(pl.col("date") > day(100)), WORLD.until(50).text())
    assert found.forecasts.is_empty()
    assert study.said("No forecasts yet")


def test_daily_rows_of_an_unfinished_week_settle_no_later_day(study):
    weeks = replace(WORLD, events=np.repeat(WORLD.events[:, ::7], 7, axis=1)[:, :180])
    found = run_after(study, 143, world=weeks)
    assert study.said("is weekly")
    assert found.forecasts["event"].is_null().all()


def test_forecasts_of_another_level_are_not_mixed_in(study):
    events = pl.DataFrame({"location": "Houston, TX", "date": [day(n) for n in range(0, 90, 4)]})
    for level, label in (("state", "Texas"), ("city", "Houston")):
        assert study.run(events, None, locator=Locator(level)).forecasts["location"].to_list() == [label]


def run_with_limit(study, last_day, limit):
    return study.run(WORLD.until(last_day + 1).status_table(graded=True), None, f'method = "base-rate"\n{limit}')


def as_issued(forecasts):
    return forecasts.select("location", "period", "issued", "probability", "event")


@pytest.mark.parametrize("other", ["threshold = 0.1", "percentile = 20", ""])
def test_a_forecast_is_settled_and_scored_under_its_own_definition_only(study, other):
    run_with_limit(study, 150, "threshold = 0.5")
    before = run_with_limit(study, 151, "threshold = 0.5")
    assert run_with_limit(study, 151, other).scores.is_empty()
    assert study.said("Set aside: 16 forecasts")
    changed = run_with_limit(study, 152, other)
    assert as_issued(changed.forecasts.filter("set_aside")).equals(as_issued(before.forecasts))
    assert changed.scores["rows"].to_list() == [8, 8]

    back = run_with_limit(study, 153, "threshold = 0.50")
    own = back.forecasts.filter(~pl.col("set_aside")).drop_nulls("event").sort("location", "period")
    assert np.array_equal(own["event"], (WORLD.values[:, 151:153] >= 0.5).ravel())
    assert as_issued(back.forecasts.filter("set_aside")).equals(
        as_issued(changed.forecasts.filter(~pl.col("set_aside")))
    )
    assert back.forecasts.height == 40


def test_other_types_are_another_definition_but_their_order_and_case_are_not(study):
    events = (
        WORLD.status_table()
        .filter(event=1)
        .select("location", "date", type=pl.format("t{}", pl.int_range(pl.len()) % 3))
    )

    def set_aside(types):
        return study.run(events, None, f'method = "base-rate"\ntypes = {types}').forecasts["set_aside"].sum()

    assert [set_aside(types) for types in (["t0", "t1"], ["T1", "t0"], ["t0"])] == [0, 0, 8]


def test_forecasts_without_a_definition_adopt_one_that_their_outcomes_agree_with(study):
    run_with_limit(study, 150, "threshold = 0.5")
    before = run_with_limit(study, 151, "threshold = 0.5")
    store = Store(study.folder / "store")
    with store.writing():
        (table,) = (name for name in store.manifest.kept if name.startswith("forecasts"))
        store.keep(table, before.forecasts.drop("effects", "definition", "set_aside"))
        store.commit()

    refused = run_with_limit(study, 151, "threshold = 0.01")
    assert refused.scores.is_empty()
    assert as_issued(refused.forecasts.filter("set_aside")).equals(as_issued(before.forecasts))
    adopted = run_with_limit(study, 151, "threshold = 0.5")
    assert as_issued(adopted.forecasts.filter(~pl.col("set_aside"))).equals(as_issued(before.forecasts))
    assert adopted.scores.equals(before.scores)
