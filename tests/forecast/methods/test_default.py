import re
from dataclasses import replace

import numpy as np
import pytest
from forecast.fits import fit_once
from forecast.simulated import simulate
from scipy.special import logit

from groundswell.forecast.backtest import metrics
from groundswell.forecast.methods.base_rate import fit_base_rate
from groundswell.forecast.methods.default.fitting import fit_default
from groundswell.forecast.methods.protocol import CannotFit
from groundswell.forecast.methods.registry import fit_method
from groundswell.forecast.methods.usual import usual_rates
from groundswell.forecast.panel import Horizon
from groundswell.forecast.signals.history import ValueHistory

NEXT, ALL, NO_TEXT = Horizon(), ("text", "history", "calendar"), ("history", "calendar")
SPLIT, DAYS = 200, 300
TEST = np.arange(SPLIT, DAYS)


def fitted(panel, signals=ALL):
    return fit_once("default", panel.known_for(SPLIT, NEXT), NEXT, signals)


def loss(panel, model):
    return metrics.log_loss(panel.events[:, TEST].ravel(), model.predict(panel, TEST).ravel())


@pytest.fixture(scope="module")
def world():
    return simulate(16, DAYS)


@pytest.fixture(scope="module")
def panel(world):
    return world.panel()


@pytest.fixture(scope="module")
def model(panel):
    return fitted(panel)


def test_history_beats_the_base_rate_and_text_beats_history(panel, model):
    base_rate, history = fit_base_rate(panel.known_for(SPLIT, NEXT), NEXT), fitted(panel, NO_TEXT)
    assert loss(panel, model) < 0.8 * loss(panel, history) < 0.8 * loss(panel, base_rate)
    assert "text" in model.reads()


def test_a_graded_history_says_more_than_a_binary_one(world, panel):
    graded = world.panel(graded=True)
    assert loss(graded, fitted(graded, NO_TEXT)) < 0.98 * loss(panel, fitted(panel, NO_TEXT))


def test_near_misses_teach_where_events_are_few(monkeypatch):
    panels = [simulate(12, DAYS, seed, level=-2.2).panel(graded=True) for seed in range(6)]
    from_severity = sum(loss(panel, fitted(panel, NO_TEXT)) for panel in panels)
    monkeypatch.setattr(ValueHistory, "severity", lambda *_: None)
    assert from_severity < sum(
        loss(panel, fit_default(panel.known_for(SPLIT, NEXT), NEXT, NO_TEXT)) for panel in panels
    )


@pytest.mark.parametrize("change", [np.reciprocal, np.flipud, lambda values: values + 300], ids=["low", "other", "far"])
def test_values_of_another_kind_cost_little(world, panel, change):
    graded = replace(world, values=change(world.values)).panel(graded=True)
    assert loss(graded, fitted(graded, NO_TEXT)) < 1.02 * loss(panel, fitted(panel, NO_TEXT))


def test_a_record_without_a_value_is_as_severe_as_its_outcome(world):
    values = world.values.copy()
    values[:, ::20] = np.nan
    panel = replace(world, values=values).panel(graded=True)
    severity = ValueHistory.learn(panel).severity(panel)
    assert np.array_equal(severity[:, ::20], world.events[:, ::20])
    assert severity[:, 1] == pytest.approx(np.minimum(values[:, 1] / 1.5, 1), abs=0.02)


@pytest.mark.parametrize("graded", [False, True])
def test_probabilities_are_calibrated(world, graded):
    panel = world.panel(graded=graded)
    chances, y = fitted(panel).predict(panel, TEST).ravel(), panel.events[:, TEST].ravel()
    for band in (chances < 0.1, (chances >= 0.1) & (chances < 0.5), chances >= 0.5):
        error = np.sqrt(np.sum(chances[band] * (1 - chances[band])))
        assert abs(chances[band].sum() - y[band].sum()) < 3 * error


@pytest.mark.parametrize("seed", range(4))
def test_text_without_signal_costs_nothing(seed):
    panel = simulate(12, DAYS, seed, signal=0).panel()
    model = fitted(panel)
    assert np.array_equal(model.predict(panel, TEST), fitted(panel, NO_TEXT).predict(panel, TEST))
    assert "text" not in model.reads()


def test_the_precursor_is_the_selected_word(world):
    panel = replace(world.panel(), dynamic=None)
    features = fitted(panel).weights(panel)
    assert set(features["feature"]) & set(panel.keywords) == {"march"}
    assert features.filter(feature="march")["location"].n_unique() == 16


def test_locations_without_events_or_records_borrow_from_the_rest(world):
    events = world.events.copy()
    quiet, new = np.argsort(events[:, SPLIT:].sum(axis=1))[-2:]
    events[quiet, :SPLIT], events[new, :SPLIT] = 0, np.nan
    panel = replace(world, events=events).panel()
    chances = fitted(panel).predict(panel, TEST)
    assert min(metrics.auc(events[at, TEST], chances[at]) for at in (quiet, new)) > 0.8


def test_a_location_may_have_its_own_week(world):
    events = world.events.copy()
    events[:3, ::7] = 1
    panel = replace(world, events=events).panel()
    sundays = fitted(panel, NO_TEXT).predict(panel, TEST[TEST % 7 == 0]).mean(axis=1)
    assert sundays[:3].min() > 0.55 > sundays[3:].mean() + 0.2


def test_text_is_added_once_there_is_enough_of_it(world):
    models = [fitted(replace(world, covered=np.arange(DAYS) >= SPLIT - days).panel()) for days in (-5, 8, 60)]
    assert "no text" in models[0].basis()
    assert "not used yet" in models[1].basis()
    assert ["text" in model.reads() for model in models] == [False, False, True]


def test_a_gap_is_not_read_as_silence(world, panel, model):
    gap = replace(world, covered=np.arange(DAYS) < SPLIT + 20).panel()
    late = TEST[50:]
    assert np.array_equal(model.predict(gap, late), fitted(panel, NO_TEXT).predict(panel, late))
    assert not any("posts" in reason.text for reasons in model.reasons(gap, DAYS - 1) for reason in reasons)


def test_reasons_lead_from_the_usual_rate_to_the_forecast(panel, model):
    gaps, explained = [], []
    for step in (SPLIT + 10, SPLIT + 40, SPLIT + 70):
        usual = usual_rates(panel.known_for(step, NEXT), np.array([step]))
        gaps += list(logit(model.predict(panel, np.array([step])))[:, 0] - logit(usual[:, 0]))
        for reasons in model.reasons(panel, step):
            explained.append(sum(reason.effect for reason in reasons))
            for text, effect in reasons:
                sign, size = re.search(r"odds ([×÷])([\d.]+)", text).groups()
                assert (sign == "×", float(size)) == (effect > 0, pytest.approx(np.exp(abs(effect)), abs=0.05))
    assert np.abs(np.array(gaps) - explained).mean() < 0.15 * np.abs(gaps).mean()


def test_a_surge_of_the_precursor_is_the_first_reason(world, model):
    counts = world.counts.copy()
    counts[3, SPLIT + 9, 1] = 25
    reasons = model.reasons(replace(world, counts=counts).panel(), SPLIT + 10)[3]
    assert reasons[0].text.startswith("posts on the topic are up here, led by “march”")


def test_recent_events_are_never_given_as_a_reason_where_there_were_none(world, model):
    events = world.events.copy()
    events[:, 60:] = 0
    reasons = model.reasons(replace(world, events=events).panel(), DAYS - 1)
    assert not any(reason.text.startswith("more recent events") for found in reasons for reason in found)


def test_each_location_may_have_its_own_threshold(world):
    scales = 1 + np.arange(16.0)
    history = ValueHistory.learn(replace(world, values=world.values * scales[:, None]).panel(graded=True))
    assert np.median(history.thresholds / scales) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("days", "outcome", "lack"), [(10, None, "14 days"), (60, 0.0, "recorded events"), (60, 1.0, "without an event")]
)
def test_too_little_data_is_refused_with_the_reason(days, outcome, lack):
    world = simulate(8, days)
    if outcome is not None:
        world = replace(world, events=np.full_like(world.events, outcome))
    with pytest.raises(CannotFit, match=lack):
        fit_default(world.panel(), NEXT, ALL)


def test_each_country_has_its_own_model_and_small_ones_borrow(world):
    countries = ["MX"] * 7 + ["BR"] * 7 + ["PY", None]
    panel = world.panel(countries)
    model = fit_method("default", panel.known_for(SPLIT, NEXT), NEXT, NO_TEXT)
    mexico, chances = panel.within(np.arange(7)), model.predict(panel, TEST)
    assert np.array_equal(chances[:7], fitted(mexico, NO_TEXT).predict(mexico, TEST))
    assert np.array_equal(chances[14:], fitted(panel, NO_TEXT).predict(panel, TEST)[14:])
    assert model.reasons(panel, SPLIT)[:7] == fitted(mexico, NO_TEXT).reasons(mexico, SPLIT)
    assert model.weights(panel)["location"].n_unique() == 16
