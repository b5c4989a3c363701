from dataclasses import replace

import numpy as np
import pytest
from forecast.arrays import panel_of, versions_of, wandering
from scipy import stats
from threadpoolctl import threadpool_limits

from groundswell.core.schema import LEVELS
from groundswell.forecast.methods.saving import load_model, save_model
from groundswell.forecast.panel import Horizon, Plans, Series
from groundswell.forecast.values.distribution import interval_score
from groundswell.forecast.values.fitting import fit_values

ALL, NEXT, NOW = ("history", "calendar", "text", "plans"), Horizon(1), Horizon(0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def forecast(panel, start, horizon=NEXT, signals=ALL):
    model = fit_values(panel.known_for(start, horizon), horizon, signals)
    quantiles = model.quantiles(panel, np.arange(start, panel.shape[1]), LEVELS)
    assert np.isfinite(quantiles).all() and (np.diff(quantiles) >= 0).all()
    return model, quantiles


def error(quantiles, panel):
    return interval_score(quantiles, panel.values[:, -quantiles.shape[1] :]).mean()


@pytest.mark.parametrize("locations", [1, 20])
def test_negative_values_are_forecast_almost_as_by_their_true_process(rng, locations):
    panel = panel_of(wandering(rng, (locations, 600)) - 1, "day")
    _, quantiles = forecast(panel, 300)
    best = 0.8 * (panel.values[:, 299:-1, None] + 1) - 1 + stats.norm.ppf(LEVELS)
    truth = panel.values[:, 300:]
    assert error(quantiles, panel) < 1.08 * error(best, panel)
    assert 0.92 < np.mean((quantiles[..., 1] <= truth) & (truth <= quantiles[..., -2])) < 0.985


@pytest.mark.parametrize(
    ("unit", "cycle", "steps", "size"),
    [("hour", 24, 900, 2), ("day", 7, 400, -2.5), ("day", 7, 400, 1), ("week", 52.18, 300, 3), ("month", 12, 120, 2)],
)
def test_counts_are_whole_and_follow_the_calendar(rng, unit, cycle, steps, size):
    rates = np.exp(rng.normal(size, 1, (20, 1)) + 0.7 * np.sin(2 * np.pi * np.arange(steps) / cycle))
    panel, start = panel_of(rng.poisson(rates), unit, is_list=True), steps * 2 // 3
    _, quantiles = forecast(panel, start)
    assert (quantiles == quantiles.round()).all() and quantiles.min() >= 0
    assert error(quantiles, panel) < 1.15 * error(stats.poisson.ppf(LEVELS, rates[:, start:, None]), panel)


def test_weekly_levels_among_days_stay_on_their_scale_and_do_as_well_as_by_week(rng):
    levels = np.clip(np.round(4 + wandering(rng, (10, 100), 0.9)), 1, 7)
    weekly = panel_of(levels)
    daily = panel_of(levels.repeat(7, axis=1), "day", ends=np.tile(np.arange(700) // 7 * 7 + 6, (10, 1)))
    _, quantiles = forecast(daily, 490)
    assert (quantiles.min(), quantiles.max()) == (1, 7)
    assert error(quantiles, daily) == pytest.approx(error(forecast(weekly, 70)[1], weekly), rel=0.06)


@pytest.mark.parametrize("start", [1, 2, 5, 12, 40])
def test_few_records_or_none_still_give_a_forecast(rng, start):
    values = rng.poisson([[20], [2000], [200]], (3, 60)) * np.array([[1], [1], [np.nan]])
    _, quantiles = forecast(panel_of(values, populations=np.array([1e3, 1e5, 1e4])), start)
    assert quantiles[:, 0, 11] == pytest.approx([20, 2000, 200], rel=0.35)


def test_constant_values_stay_constant():
    for value in (0, 3.5, -2):
        assert forecast(panel_of(np.full((2, 60), value)), 40)[1] == pytest.approx(value, abs=1e-6)


def test_a_location_that_stopped_reporting_gets_a_wider_forecast(rng):
    values = np.exp(0.1 * wandering(rng, (10, 100), 0.95))
    stopped = np.where((np.arange(10) == 0)[:, None] & (np.arange(100) > 94), np.nan, values)
    widths = [np.ptp(forecast(panel_of(cells), 99)[1][0]) for cells in (values, stopped)]
    assert widths[1] > 1.5 * widths[0]


def test_a_nowcast_finds_the_few_useful_keywords_of_one_place(rng):
    level = 0.3 * wandering(rng, (1, 300))
    logs = 4 + level[..., None] * (np.arange(40) < 4) + rng.normal(0, 0.25, (1, 300, 40))
    panel = panel_of(np.exp(level), counts=rng.poisson(np.exp(logs)))
    (model, with_text), (plain, without) = (forecast(panel, 150, NOW, signals) for signals in (ALL, ("history",)))
    assert (model.used, plain.used) == (("text",), ())
    assert error(with_text, panel) < 0.65 * error(without, panel)


def test_a_series_helps_by_its_delay_whatever_its_sign_and_gaps(rng):
    level = wandering(rng, (8, 200))
    visits = np.where(rng.random(level.shape) < 0.1, np.nan, -1e4 * level + rng.normal(0, 3e3, level.shape))

    def panel(delay):
        return panel_of(
            level, series=(Series("noise", rng.normal(size=level.shape), 0), Series("visits", visits, delay))
        )

    model, early = forecast(panel(0), 120, NOW)
    plain, late = (error(forecast(other, 120, NOW)[1], other) for other in (panel_of(level), panel(1)))
    assert model.used == ("visits",) and error(early, panel(0)) < 0.6 * plain
    assert late == pytest.approx(plain, rel=0.01)


def test_announcements_raise_the_count_of_their_day(rng):
    planned = rng.random((20, 300)) < 0.04
    where, when = np.nonzero(planned)
    plans = Plans(where, when, when - 2, np.full(len(when), 3.0))
    panel = panel_of(rng.poisson(0.1 + 2 * planned), "day", plans=plans, is_list=True)
    model, quantiles = forecast(panel, 200)
    assert model.used == ("plans",) and forecast(panel, 200, Horizon(3))[0].used == ()
    assert np.median(quantiles[planned[:, 200:], 11]) == 2 and not quantiles[~planned[:, 200:], 11].any()


def test_useless_text_costs_next_to_nothing(rng):
    panels = [panel_of(wandering(rng, (1, 250)), counts=rng.poisson(20, (1, 250, 30))) for _ in range(8)]
    text, plain = (sum(error(forecast(one, 150, NOW, signals)[1], one) for one in panels) for signals in (ALL, ALL[:2]))
    assert text < 1.01 * plain


def rich_panel(rng, locations=6):
    """Text, a series and announcements all foretell the values, whose first reports run short."""
    causes = rng.poisson(4, (3, locations, 160)) * 1.0
    values = 5.5 + sum(np.roll(cause, shift, axis=1) for cause in causes for shift in range(4))
    where, when = np.nonzero(causes[2])
    early = np.roll(causes[1], -1, axis=1)
    series = Series("other", early, 1, versions_of(0.9 * early, 0.95 * early))
    plans = Plans(where, when, when - 2, causes[2][where, when])
    versions = versions_of(*(values * rng.uniform(least, 1, values.shape) for least in (0.7, 0.8, 0.9)))
    return panel_of(values, counts=causes[0][..., None], series=(series,), plans=plans, versions=versions)


@pytest.mark.parametrize("horizon", [Horizon(0, 1), Horizon(1, 2), Horizon(2, 1)])
def test_nothing_later_than_the_horizon_allows_moves_a_forecast(rng, horizon):
    panel, step, steps = rich_panel(rng), 140, np.arange(160)
    origin = step - horizon.lead

    def scrambled(cells, later):
        return np.where(later, rng.normal(0, 50, cells.shape), cells)

    def scrambled_records(records, lag):
        old = records.versions
        replaced_later = np.zeros(records.values.shape, bool)
        replaced_later[old.at(origin).locations, old.at(origin).steps] = True
        versions = replace(old, values=scrambled(old.values, (old.since > origin) | (old.steps > step - lag)))
        return replace(
            records, values=scrambled(records.values, replaced_later | (steps > step - lag)), versions=versions
        )

    counts = panel.static.toarray()
    counts[(origin + 1) * 6 :] = 99
    other = replace(
        scrambled_records(panel, horizon.lag),
        static=type(panel.static)(counts),
        series=(scrambled_records(panel.series[0], horizon.lag_of(1)),),
        plans=replace(panel.plans, authors=scrambled(panel.plans.authors, panel.plans.posted > origin)),
    )
    models = [fit_values(one.known_for(step, horizon), horizon, ALL) for one in (panel, other)]
    assert set(models[0].used) == {"text", "plans", "other"}
    found = [
        model.quantiles(one.as_known(origin), [step], LEVELS) for model, one in zip(models, (panel, other), strict=True)
    ]
    assert np.array_equal(*found)


def test_a_model_is_the_same_once_saved_and_on_any_threads(rng, tmp_path):
    panel, found = rich_panel(rng, 200), []
    for threads in (1, 4):
        with threadpool_limits(threads):
            model = fit_values(panel.known_for(150, NEXT), NEXT, ALL)
            save_model(model, tmp_path / "model")
            for one in (model, load_model(tmp_path / "model")):
                found.append(one.quantiles(panel.as_known(149), [150], LEVELS))
    assert all(np.array_equal(found[0], other) for other in found)
