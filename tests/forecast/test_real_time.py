"""Revisions, other series, nowcasts and announcements: what they add, and that none of them leaks."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from forecast.simulated import FIRST, day, simulate

from groundswell.core.clock import Clock
from groundswell.core.errors import InputError
from groundswell.core.schema import LEVELS

WORLD = simulate(6, 170, level=-0.6)
SPLIT = 130
FROM_SPLIT = f"test_from = {day(SPLIT)}\n"
ABOVE_ONE = "threshold = 1\n"


def rates(world=WORLD):
    return world.status_table(graded=True).drop("event")


def published(table, share=0.5, days=3):
    """Each value comes out on its own day at `share` of the truth, and in full some days later."""
    first = table.with_columns(pl.col("value") * share, as_of="date")
    return pl.concat([first, table.with_columns(as_of=pl.col("date") + timedelta(days))])


def forecasts(backtest, until=10**5):
    """Each forecast's probability and quantiles, for the days up to `until`."""
    rows = backtest.predictions.filter(pl.col("period") <= FIRST + until, method="default")
    return np.array(
        rows.sort("lead", "period", "location").select(pl.concat_list("probability", "quantiles")).to_series().to_list()
    )


def assert_moves_only_after(last, before, after):
    assert np.array_equal(forecasts(before, last), forecasts(after, last))
    assert not np.array_equal(forecasts(before, last + 1), forecasts(after, last + 1))


def brier(backtest):
    return backtest.scores.filter(method="default")["brier"].item()


def points(backtest):
    return backtest.verdicts["point"].to_list()


@pytest.mark.parametrize("limit", [ABOVE_ONE, "percentile = 70"])
@pytest.mark.parametrize("unknown_from", [SPLIT, SPLIT + 9])
def test_no_forecast_knows_a_later_version(study, limit, unknown_from):
    table, later = published(rates()), pl.col("as_of") >= day(unknown_from)
    revised_again = (
        table.filter(pl.col("date") < day(100))
        .unique(["location", "date"])
        .with_columns(value=9.0, as_of=day(unknown_from))
    )
    changed = pl.concat(
        [table.with_columns(value=pl.when(later).then(3 * pl.col("value")).otherwise("value")), revised_again]
    )
    before, after = (study.backtest(rows, None, limit, f"{FROM_SPLIT}refit = 20") for rows in (table, changed))
    assert_moves_only_after(unknown_from, before, after)


def test_short_first_reports_are_corrected_and_the_verdict_says_which_records_it_had(study):
    revised, real_time = (study.backtest(rows, None, ABOVE_ONE, FROM_SPLIT) for rows in (rates(), published(rates())))
    assert brier(real_time) == pytest.approx(brier(revised), rel=0.03)
    assert "The backtest had only revised records." in points(revised)
    assert "The backtest used the records as they were published at the time." in points(real_time)
    late = (
        published(rates())
        .with_columns(pl.col("as_of").clip(day(150)))
        .unique(["location", "date", "as_of"], keep="last")
    )
    assert f"Before {day(150)}, the backtest had only revised records." in points(
        study.backtest(late, None, ABOVE_ONE, FROM_SPLIT)
    )


def test_an_event_of_a_list_is_unknown_until_it_is_declared(study):
    events = WORLD.status_table().filter(event=1).select("location", "date", as_of=pl.col("date") + timedelta(10))
    extra = pl.DataFrame({"location": "place 00", "date": [day(n) for n in range(120, 135)], "as_of": day(145)})
    before, after = (study.backtest(rows, None, backtest=FROM_SPLIT) for rows in (events, pl.concat([events, extra])))
    assert_moves_only_after(145, before, after)


def test_a_run_uses_a_release_of_today(study):
    today = datetime.now(UTC).date()
    table = rates().with_columns(pl.col("date") + (today - day(170))).with_columns(as_of=pl.col("date") + timedelta(1))

    def chance(last_value):
        rows = table.with_columns(value=pl.when(pl.col("as_of") == today).then(last_value).otherwise("value"))
        return study.run(rows, None, ABOVE_ONE).forecasts["probability"].mean()

    assert chance(4.0) > chance(0.1) + 0.1
    assert not study.said("last usable record")


def gauge(world=WORLD, ahead=0, seed=0):
    """A number of either sign that falls as the value of `ahead` days later rises."""
    noise = np.random.default_rng(seed).normal(0, 0.3, world.values.shape)
    return rates(replace(world, values=noise - np.log(np.roll(world.values, -ahead, axis=1))))


@pytest.mark.parametrize(("lead", "delay", "lag"), [(0, 0, 0), (0, 1, 1), (1, 0, 1), (2, 3, 4)])
def test_a_series_is_known_only_after_its_delay_and_the_verdict_credits_it(study, lead, delay, lag):
    table, topic = (
        gauge(ahead=lag),
        f'{ABOVE_ONE}lead = {lead}\nseries = {{ gauge = {{ file = "gauge.csv", delay = {delay} }} }}',
    )
    changed = table.with_columns(value=pl.when(pl.col("date") >= day(140)).then(-5).otherwise("value"))
    before, after = (study.backtest(rates(), None, topic, FROM_SPLIT, series=rows) for rows in (table, changed))
    assert_moves_only_after(139 + lag, before, after)
    assert "The series “gauge” helped." in points(before)


def test_a_series_is_replayed_in_its_versions(study):
    table, topic = published(gauge(ahead=1), days=5), ABOVE_ONE + 'series = { gauge = { file = "gauge.csv" } }'
    changed = table.with_columns(value=pl.when(pl.col("as_of") >= day(140)).then(-5).otherwise("value"))
    assert_moves_only_after(
        140, *(study.backtest(rates(), None, topic, FROM_SPLIT, series=rows) for rows in (table, changed))
    )


def test_a_series_of_noise_costs_little_and_gets_no_credit(study):
    topic = ABOVE_ONE + 'series = { gauge = { file = "gauge.csv" } }'
    noise = study.backtest(rates(), None, topic, FROM_SPLIT, series=gauge(simulate(6, 170, seed=5)))
    assert brier(noise) < 1.03 * brier(study.backtest(rates(), None, ABOVE_ONE, FROM_SPLIT))
    assert "The series “gauge” helped." not in points(noise)
    with pytest.raises(InputError, match=r"series\.gauge: no place in gauge\.csv"):
        study.run(rates(), None, topic, series=gauge().with_columns(pl.col("location") + "x"))


def test_a_nowcast_reads_its_own_periods_text_but_not_its_record(study):
    world = replace(WORLD, counts=np.roll(WORLD.counts, 1, axis=1))

    def nowcasts(world):
        return study.backtest(rates(world), world.text(), ABOVE_ONE + "lead = 0", FROM_SPLIT)

    before = nowcasts(world)
    assert "The text helped." in points(before)
    assert_moves_only_after(139, before, nowcasts(world.scrambled(140, 10**5)))
    assert_moves_only_after(140, before, nowcasts(world.scrambled(10**5, 140)))
    issued = study.run(rates(world.until(150)), world.until(151).text(), ABOVE_ONE + "lead = [0, 1]").forecasts
    assert issued.select("lead", pl.col("period") - FIRST).unique().sort("lead").rows() == [(0, 150), (1, 151)]


def announcements(world, ahead=3):
    """Half of the events are announced some days before."""
    events = world.cells(event=world.events).filter(event=1).gather_every(2)
    return events.select("location", period=pl.col("period") - ahead, planned="period", authors=2)


def test_an_announcement_counts_for_the_day_that_it_names_from_the_day_that_it_was_posted(study):
    world = simulate(6, 170, level=-1.6)
    plans, events = announcements(world), world.status_table().filter(event=1).drop("event")
    before = study.backtest(events, None, backtest=FROM_SPLIT, plans=plans)
    assert "Announced gatherings helped." in points(before)
    more = pl.DataFrame({"location": world.locations, "period": FIRST + 140, "planned": FIRST + 143, "authors": 5})
    more = pl.concat([plans, more], how="vertical_relaxed")
    assert_moves_only_after(142, before, study.backtest(events, None, backtest=FROM_SPLIT, plans=more))
    too_early = [study.backtest(events, None, "lead = 4", FROM_SPLIT, plans=rows) for rows in (plans, more)]
    assert np.array_equal(*map(forecasts, too_early))


def test_announcements_that_foretell_nothing_are_left_out(study):
    plans = announcements(simulate(6, 170, seed=7))
    assert "Announced gatherings added nothing." in points(
        study.backtest(rates(), None, ABOVE_ONE, FROM_SPLIT, plans=plans)
    )


@pytest.mark.parametrize("method", ["default", "rmtfl-k"])
def test_quantiles_agree_with_the_probability_and_reasons_with_the_usual_rate(study, method):
    issued = study.run(rates(), WORLD.text(), f'{ABOVE_ONE}lead = [1, 2]\nmethod = "{method}"').forecasts
    for row in issued.iter_rows(named=True):
        assert [value >= 1 for value in row["quantiles"]] == [level > 1 - row["probability"] for level in LEVELS]
        odds, usual = (row[name] / (1 - row[name]) for name in ("probability", "base_rate"))
        assert usual * np.exp(sum(row["effects"])) == pytest.approx(odds, rel=0.1)


def test_usual_follows_the_season(study):
    days = pl.date_range(date(2017, 1, 1), date(2021, 1, 9), "1w", eager=True)
    table = pl.DataFrame({"date": days}).join(pl.DataFrame({"location": list("abcdefgh")}), how="cross")
    table = table.with_columns(event=(pl.col("date").dt.month() <= 2) & (pl.int_range(pl.len()) % 5 > 0)).cast(
        {"event": pl.Int8}
    )
    winter = study.run(table, None, 'period = "week"\nlead = 4').forecasts
    summer = study.run(table.filter(pl.col("date") < date(2020, 7, 1)), None, 'period = "week"').forecasts
    assert winter["base_rate"].mean() > 0.55
    assert summer.filter(lead=1)["base_rate"].max() < 0.03


def daily_list(first, last, most=4):
    """A row for each event, one to `most` a day in each of three places."""
    days = pl.DataFrame({"date": pl.date_range(first, last, eager=True)}).join(
        pl.DataFrame({"location": list("abc")}), how="cross"
    )
    counts = pl.Series(np.random.default_rng(0).integers(1, most + 1, days.height))
    return days.with_columns(deaths=pl.int_ranges(counts), type=pl.lit("Riots")).explode("deaths")


@pytest.mark.parametrize(("period", "every"), [("day", "1d"), ("month", "1mo")])
def test_a_list_is_counted_and_may_have_a_threshold(study, period, every):
    events = daily_list(date(2016, 1, 1) if period == "month" else date(2020, 9, 1), date(2020, 12, 31))
    totals = (
        events.group_by("location", pl.col("date").dt.truncate(every))
        .agg(pl.len(), pl.sum("deaths"))
        .sort("location", "date")
    )
    limit = totals["len"].median()
    counted = study.run(events, None, f'period = "{period}"\nthreshold = {limit}').outcomes
    assert counted["value"].to_list() == totals["len"].to_list()
    assert counted["event"].to_list() == (totals["len"] >= limit).to_list()
    summed = study.run(events, None, f'period = "{period}"\ncolumns = {{ value = "deaths" }}')
    assert summed.outcomes["value"].to_list() == totals["deaths"].to_list()
    high = summed.forecasts.remove("set_aside")["quantiles"].list.get(LEVELS.index(0.9)).mean()
    assert high == pytest.approx(totals["deaths"].quantile(0.9), rel=0.25)


def test_values_are_scored_where_every_period_has_an_event(study):
    found = study.backtest(daily_list(date(2020, 1, 1), date(2020, 6, 30)), None)
    assert found.refusals.is_empty()
    assert points(found)[0].startswith("Nearly every period had an event")
    rows = found.predictions.filter(method="default")
    errors = rows["value"].to_numpy()[:, None] - np.array(rows["quantiles"].to_list())
    pinball = np.where(errors > 0, np.array(LEVELS), np.array(LEVELS) - 1) * errors
    score = found.scores.filter(method="default").row(0, named=True)
    assert score["wis"] == pytest.approx(2 * pinball.mean())
    assert score["coverage_95"] == pytest.approx(np.mean((errors[:, 1] >= 0) & (errors[:, -2] <= 0)))


def test_an_export_that_ends_on_a_friday_keeps_its_last_week_and_forecasts_the_next(study):
    events = daily_list(day(0), day(145)).rename({"date": "event_date", "type": "event_type"})
    found = study.run(events.with_columns(country=pl.lit("Kenya"), admin1="location"), None, 'period = "week"')
    assert day(145).strftime("%A") == "Friday"
    last = found.outcomes["period"].max()
    assert found.outcomes.filter(period=last)["value"].sum() == events.filter(pl.col("event_date") >= day(140)).height
    assert set(found.forecasts["period"]) == {last + 1}
    assert not study.said("last usable record")


def test_a_week_of_which_a_list_has_only_two_days_is_still_to_be_forecast(study):
    found = study.run(daily_list(day(0), day(141)), None, 'period = "week"')
    assert set(found.forecasts["period"]) == {Clock("week").period(day(141))}


def test_a_usual_silence_at_the_end_of_a_list_is_quiet_and_a_long_one_is_trouble(study):
    events = pl.DataFrame({"location": "place 00", "date": [day(n) for n in (0, 9, 12, 30, 41, 47, 66, 70, 85, 100)]})
    found = study.run(events, WORLD.until(112).text())
    assert study.said("count as quiet") and not study.said("last usable record")
    assert found.outcomes["period"].max() == FIRST + 100
    study.run(events, WORLD.text())
    assert study.said(f"last usable record is of {day(100)}")


def test_one_event_gives_the_rate_over_the_time_watched_or_no_forecast(study):
    event = pl.DataFrame({"location": "place 00", "date": [day(168)]})
    assert study.run(event, None).forecasts.is_empty()
    found = study.run(event, WORLD.text()).forecasts
    assert found["probability"].max() == pytest.approx(1 / 170, rel=0.05)
    assert found["probability"].equals(found["base_rate"])


def test_weeks_from_monday_are_forecast_from_the_week_before(study):
    mondays = rates().filter(pl.col("date").dt.weekday() == 1)
    found = study.run(mondays, None, ABOVE_ONE + 'period = "week"')
    assert found.outcomes.height == mondays.height
    assert set(found.forecasts["period"]) == {found.outcomes["period"].max() + 1}
