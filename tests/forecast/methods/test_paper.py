from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from groundswell.core.clock import Clock
from groundswell.forecast.methods.base_rate import fit_base_rate
from groundswell.forecast.methods.paper.training import Training, counts_at
from groundswell.forecast.methods.protocol import CannotFit
from groundswell.forecast.methods.registry import METHODS, fit_method
from groundswell.forecast.methods.saving import load_model, save_model
from groundswell.forecast.panel import Horizon, Panel

PAPER_METHODS = [name for name in METHODS if name not in ("default", "base-rate")]
PLACES, DAYS, SPLIT, GAP = 6, 300, 220, 250
HORIZON = Horizon(lead=2, report_delay=2)
TEST = np.arange(SPLIT, DAYS)
DYNAMIC_ONLY, STATIC_ONLY = {"dqef", "rmtfl-d"}, {"lasso-k", "rmtfl-k"}


def simulate(strength=1.0):
    """Events follow "strike" and the top three dynamic keywords by two days. The last place has no records."""
    rng = np.random.default_rng(0)
    static = rng.poisson(rng.gamma(0.7, 3, (DAYS, PLACES, 10))).astype(float)
    dynamic = rng.poisson(rng.gamma(0.3, 6, (DAYS, PLACES, 20))).cumsum(axis=2).astype(float)
    static[GAP] = dynamic[GAP] = 0
    push = 1.8 * (np.log1p(static[:, :, 0]) - 0.8) + 1.8 * (np.log1p(dynamic[:, :, 2]) - 1.4)
    events = (rng.random((PLACES, DAYS)) < expit(strength * np.roll(push.T, 2, axis=1) - 1.5)).astype(float)
    events[-1] = np.nan
    return Panel(
        clock=Clock(),
        first=18_000,
        locations=tuple("ABCDEF"),
        countries=(None,) * PLACES,
        keywords=("strike", *(f"word{at}" for at in range(9))),
        static=sparse.csr_array(static.reshape(DAYS * PLACES, -1)),
        dynamic=sparse.csr_array(dynamic.reshape(DAYS * PLACES, -1)),
        covered=np.arange(DAYS) != GAP,
        events=events,
        values=None,
        ends=np.tile(np.arange(DAYS), (PLACES, 1)),
        neighbours=sparse.csr_array((PLACES, PLACES)),
    )


PANEL = simulate()


def fit(name, panel=PANEL, split=SPLIT):
    return fit_method(name, panel.known_for(split, HORIZON), HORIZON, ())


def score(metric, model, panel=PANEL):
    return metric(panel.events[:-1, TEST].ravel(), model.predict(panel, TEST)[:-1].ravel())


@pytest.fixture(scope="module", params=PAPER_METHODS)
def fitted(request):
    return request.param, fit(request.param)


def test_it_forecasts_better_than_the_base_rate(fitted):
    name, model = fitted
    assert score(roc_auc_score, model) > (0.6 if name in DYNAMIC_ONLY | STATIC_ONLY else 0.75)
    assert score(log_loss, model) < score(log_loss, fit_base_rate(PANEL, HORIZON))


def test_it_selects_the_planted_features_of_its_kinds(fitted):
    name, model = fitted
    features = set(model.weights(PANEL)["feature"])
    dynamic = {feature for feature in features if "dynamic" in feature}
    assert ("strike" in features) == (name not in DYNAMIC_ONLY)
    assert ("any of the top 3 dynamic keywords" in dynamic) == (name not in STATIC_ONLY)
    assert len(dynamic) == 1 or name not in {"dqef", "dqef-lasso", "cmtfl-ii", "cmtfl-iii"}


def test_it_gives_a_probability_and_a_reason_everywhere(fitted):
    _, model = fitted
    chances = model.predict(PANEL, np.arange(DAYS + 5))
    assert ((chances > 0) & (chances < 1)).all()
    rates = fit_base_rate(PANEL.known_for(SPLIT, HORIZON), HORIZON).rates
    assert np.allclose(chances[:, GAP + 2], rates, atol=1e-3)
    assert all("missing" in reasons[0].text for reasons in model.reasons(PANEL, GAP + 2))
    assert all(1 <= len(reasons) <= 4 for reasons in model.reasons(PANEL, SPLIT))


def test_it_needs_nothing_past_its_horizon_and_survives_saving(fitted, tmp_path):
    _, model = fitted
    save_model(model, tmp_path / "model.npz")
    loaded, known, step = load_model(tmp_path / "model.npz"), PANEL.known_for(270, HORIZON), np.array([270])
    assert np.array_equal(loaded.predict(known, step), model.predict(PANEL, step))
    assert loaded.reasons(known, 270) == model.reasons(PANEL, 270)


def test_static_counts_are_averaged_over_the_periods_covered():
    static, dynamic = (part.toarray().reshape(DAYS, PLACES, -1) for part in (PANEL.static, PANEL.dynamic))
    found = counts_at(PANEL, np.array([1, 4]), np.array([1, GAP + 1]), 3).toarray()
    assert np.allclose(found[0], [*static[:2, 1].mean(axis=0), *dynamic[1, 1]])
    assert np.allclose(found[1], [*static[[GAP - 1, GAP + 1], 4].mean(axis=0), *dynamic[GAP + 1, 4]])


@pytest.mark.parametrize("name", ["lasso-k", "rmtfl-k"])
def test_a_slow_signal_chooses_the_longer_window(name):
    waves = np.sin(np.arange(DAYS) / 10 + np.arange(PLACES)[:, None])
    counts = np.random.default_rng(0).poisson(np.exp(waves.T).reshape(-1, 1)).astype(float)
    slow = replace(PANEL, keywords=("strike",), static=sparse.csr_array(counts), events=(waves > 0.5).astype(float))
    assert "averaged over 7 days" in fit(name, slow).reasons(slow, SPLIT)[0][0].text


@pytest.mark.parametrize("name", ["rmtfl", "cmtfl-i"])
def test_places_without_events_or_records_borrow_from_the_rest(name):
    events = PANEL.events.copy()
    events[0] = 0
    chances = fit(name, replace(PANEL, events=events)).predict(PANEL, TEST)
    assert roc_auc_score(PANEL.events[0, TEST], chances[0]) > 0.8
    assert chances[0].mean() < 0.05 < chances[-1].mean()


def test_a_reason_has_the_sign_of_its_effect(fitted):
    reasons = [reason for own in fitted[1].reasons(PANEL, SPLIT) for reason in own]
    assert any(effect for _, effect in reasons)
    assert all(effect >= 0 for text, effect in reasons if "raises" in text)
    assert all(effect <= 0 for text, effect in reasons if "lowers" in text)


def test_a_reason_gives_the_count_and_its_direction():
    counts = PANEL.static[:, [0]].toarray().reshape(DAYS, PLACES)[:, 0]
    reason, effect = fit("rmtfl-k").reasons(PANEL, counts.argmax() + 2)[0][0]
    assert reason.startswith(f"“strike”: {counts.max():.1f} against a usual") and "raises" in reason
    assert effect > 0


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_given_counts_alone_it_says_so_or_explains(name):
    counts = replace(PANEL, dynamic=None)
    if name in DYNAMIC_ONLY:
        with pytest.raises(CannotFit, match="posts and seeds"):
            fit(name, counts)
    else:
        model = fit(name, counts)
        assert ("static features only" in model.basis()) == (name not in STATIC_ONLY)
        assert score(roc_auc_score, model, counts) > 0.65


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_without_static_keywords_it_uses_the_dynamic_ones(name):
    panel = replace(PANEL, keywords=(), static=PANEL.static[:, :0])
    if name in STATIC_ONLY:
        with pytest.raises(CannotFit, match="keywords"):
            fit(name, panel)
    else:
        assert score(roc_auc_score, fit(name, panel), panel) > 0.6


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_too_little_data_is_explained(name):
    with pytest.raises(CannotFit, match="at least 7 days"):
        fit(name, split=9)
    with pytest.raises(CannotFit, match="periods with an event"):
        fit(name, replace(PANEL, events=0 * PANEL.events))


@pytest.mark.parametrize("name", ["lasso", "rmtfl", "cmtfl-i", "cmtfl-ii", "cmtfl-iii"])
def test_tuning_keeps_noise_from_costing_much(name):
    noise = simulate(strength=0.0)
    base = fit_base_rate(noise.known_for(SPLIT, HORIZON), HORIZON)
    assert score(log_loss, fit(name, noise), noise) < 1.03 * score(log_loss, base, noise)


def test_folds_train_only_on_records_known_by_their_test_block():
    weekly = replace(PANEL, ends=PANEL.ends // 7 * 7 + 6).known_for(SPLIT, HORIZON)
    locations, steps, _ = weekly.labelled()
    locations, steps = locations[steps >= 2], steps[steps >= 2]
    for train, test in Training.of(weekly, HORIZON, "both").folds:
        assert weekly.ends[locations[train], steps[train]].max() <= steps[test].min() - HORIZON.lag
