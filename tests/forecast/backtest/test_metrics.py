import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from groundswell.forecast.backtest import metrics


@pytest.fixture(params=[1, 6], ids=["ties", "distinct"])
def forecasts(request):
    rng = np.random.default_rng(0)
    chances = rng.beta(1, 3, 3000).round(request.param).clip(0.01, 0.99)
    return (rng.random(3000) < chances) * 1.0, chances


def test_scores_follow_their_definitions(forecasts):
    y, chances = forecasts
    wins = np.sign(chances[y == 1][:, None] - chances[y == 0]) / 2 + 0.5
    assert metrics.auc(y, chances) == pytest.approx(wins.mean())
    precisions = [y[chances >= chance].mean() for chance in chances[y == 1]]
    assert metrics.average_precision(y, chances) == pytest.approx(np.mean(precisions))
    assert metrics.brier(y, chances) == pytest.approx(np.mean((chances - y) ** 2))
    assert metrics.log_loss(y, chances) == pytest.approx(-np.log(np.where(y, chances, 1 - chances)).mean())


def test_scores_equal_those_of_scikit_learn(forecasts):
    y, chances = forecasts[0], np.append([0.0, 1.0], forecasts[1][2:])
    assert metrics.auc(y, chances) == pytest.approx(reference.roc_auc_score(y, chances))
    assert metrics.average_precision(y, chances) == pytest.approx(reference.average_precision_score(y, chances))
    assert metrics.log_loss(y, chances) == pytest.approx(reference.log_loss(y, chances))
    calibration = metrics.curves(y, chances)["calibration"]
    np.testing.assert_allclose(calibration[::-1], calibration_curve(y, chances, n_bins=10))


def test_the_precision_recall_curve_has_the_precision_at_each_recall(forecasts):
    y, chances = forecasts
    points = {(y[chances >= level].sum() / y.sum(), y[chances >= level].mean()) for level in np.unique(chances)}
    assert set(zip(*metrics.curves(y, chances)["pr"], strict=True)) <= points


def test_auc_within_averages_the_groups_with_both_outcomes(forecasts):
    y, chances = forecasts
    groups = np.arange(len(y)) % 4
    y = y * (groups != 2)
    expected = np.mean([reference.roc_auc_score(y[groups == g], chances[groups == g]) for g in (0, 1, 3)])
    assert metrics.auc_within(y, chances, groups) == pytest.approx(expected)


def test_one_class_has_no_ranking_scores():
    y, chances = np.zeros(5), np.linspace(0.1, 0.5, 5)
    assert np.isnan([metrics.auc(y, chances), metrics.average_precision(y, chances)]).all()
    assert metrics.brier(y, chances) == pytest.approx(0.11)
    assert metrics.brier(1 - y, chances) == pytest.approx(0.51)
    assert metrics.log_loss(y, chances) == pytest.approx(-np.log1p(-chances).mean())


def test_curves_are_short_and_enclose_the_auc(forecasts):
    curves = metrics.curves(*forecasts)
    assert all(len(x) == len(y) <= 100 for x, y in curves.values())
    assert np.trapezoid(*curves["roc"][::-1]) == pytest.approx(metrics.auc(*forecasts), abs=0.002)
    assert np.abs(np.subtract(*curves["calibration"]))[:4].max() < 0.05


def test_block_intervals_cover_the_mean_of_a_sticky_series():
    periods, rng = np.arange(900), np.random.default_rng(0)
    bootstrap = metrics.BlockBootstrap(periods, 10)
    series = (np.convolve(rng.normal(size=909), np.ones(10), "valid") for _ in range(200))
    assert 0.86 <= np.mean([low < 0 < high for low, high in map(bootstrap.of_mean, series)]) <= 0.99


def test_auc_interval_matches_a_plain_resampling(forecasts):
    y, chances = forecasts
    bootstrap = metrics.BlockBootstrap(np.arange(len(y)) // 10, 1)
    scores = [
        reference.roc_auc_score(y, chances, sample_weight=draw[bootstrap.blocks]) for draw in bootstrap.draws[:300]
    ]
    assert bootstrap.of_auc(y, chances) == pytest.approx(np.quantile(scores, (0.025, 0.975)), abs=0.004)


def test_a_short_test_has_no_interval():
    assert np.isnan(metrics.BlockBootstrap(np.arange(30), 14).of_mean(np.ones(30))).all()
