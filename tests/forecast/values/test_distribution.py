import numpy as np
import pytest
from scipy import stats

from groundswell.core.schema import LEVELS
from groundswell.forecast.values.distribution import agreeing, exceedance, interval_score

NORMAL, POISSON = stats.norm(10, 2), stats.poisson(6)


def test_exceedance_matches_known_distributions():
    thresholds = np.linspace(0, 20, 81)
    found = exceedance(np.tile(NORMAL.ppf(LEVELS), (81, 1)), thresholds)
    assert found == pytest.approx(NORMAL.sf(thresholds), abs=0.004)
    assert (np.diff(found) <= 0).all() and 0 < found.min() < 1e-3 and found.max() < 1
    counts = np.arange(15)
    assert exceedance(np.tile(POISSON.ppf(LEVELS), (15, 1)), counts) == pytest.approx(POISSON.sf(counts - 1), abs=0.03)


def test_a_count_that_is_always_zero_seldom_reaches_one():
    rare, unknown = exceedance(np.zeros((2, len(LEVELS))), np.array([1, np.nan]))
    assert 0 < rare < 0.01 and np.isnan(unknown)


@pytest.mark.parametrize("distribution", [NORMAL, POISSON])
def test_agreeing_moves_only_the_quantiles_on_the_wrong_side(distribution):
    rng = np.random.default_rng(0)
    quantiles, thresholds, chances = (
        np.tile(distribution.ppf(LEVELS), (200, 1)),
        rng.integers(1, 15, 200),
        rng.random(200),
    )
    moved, should_reach = agreeing(quantiles, thresholds, chances), np.array(LEVELS) > 1 - chances[:, None]
    assert np.array_equal(moved >= thresholds[:, None], should_reach)
    was_right = (quantiles >= thresholds[:, None]) == should_reach
    assert moved[was_right] == pytest.approx(quantiles[was_right], rel=2e-3)
    assert np.abs(moved - thresholds[:, None])[~was_right].max() <= 1 and (np.diff(moved) >= 0).all()
    assert (moved == moved.round()).all() == (distribution is POISSON)
    assert np.array_equal(agreeing(quantiles, thresholds * np.nan, chances), quantiles)


def test_agreeing_with_a_tiny_threshold_makes_nothing_negative():
    assert agreeing(NORMAL.ppf(LEVELS), np.spacing(1.0), 0.5).min() >= 0


@pytest.mark.parametrize("truth", [2.0, 10.3, 13.0])
def test_the_interval_score_is_the_weighted_sum_over_intervals(truth):
    total = abs(truth - NORMAL.median()) / 2
    for alpha in 2 * np.array(LEVELS[:11]):
        low, high = NORMAL.interval(1 - alpha)
        total += alpha / 2 * (high - low) + max(low - truth, 0) + max(truth - high, 0)
    assert interval_score(NORMAL.ppf(LEVELS), truth) == pytest.approx(total / 11.5)
