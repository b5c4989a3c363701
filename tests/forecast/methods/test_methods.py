"""What holds for every method."""

import json
from typing import get_args

import numpy as np
import pytest
from forecast.fits import fit_once
from forecast.simulated import simulate

from groundswell.forecast.backtest.replay import Trial, replay
from groundswell.forecast.forecaster import Recipe
from groundswell.forecast.methods.registry import fit_method
from groundswell.forecast.methods.saving import load_model, save_model
from groundswell.forecast.panel import Horizon
from groundswell.settings.topics import Method

ALL = ("text", "history", "calendar")
WORLD = simulate(6, 120)
each_method = pytest.mark.parametrize("method", get_args(Method))


@each_method
@pytest.mark.parametrize("horizon", [Horizon(1, 5), Horizon(3, 2)], ids=["late records", "long lead"])
def test_a_forecast_is_unmoved_by_what_it_may_not_know(method, horizon):
    def forecasts(world):
        recipe = Recipe(method, ALL, horizon, with_values=method == "default")
        found = replay(Trial(world.panel(graded=True), recipe, 90 - horizon.lead, range(90, 120)))
        assert found.refusal is None
        return found.forecasts.chances

    before = forecasts(WORLD)
    for step in (90, 104):
        after = forecasts(WORLD.scrambled(step - horizon.lead + 1, step - horizon.lead - horizon.report_delay + 2))
        assert np.array_equal(before[:, : step - 89], after[:, : step - 89])
        if method == "default" or (method != "base-rate" and horizon.lead == 1):
            assert not np.allclose(before, after)


@each_method
def test_a_second_fit_that_is_saved_and_loaded_forecasts_and_explains_alike(method, tmp_path):
    panel, steps = WORLD.panel(graded=True), np.arange(100, 120)
    arguments = method, panel.known_for(90, Horizon(3, 1)), Horizon(3, 1), ALL
    model = fit_once(*arguments)
    save_model(fit_method(*arguments), tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert np.array_equal(loaded.predict(panel, steps), model.predict(panel, steps))
    assert loaded.reasons(panel, 110) == model.reasons(panel, 110)
    assert any(loaded.reasons(panel, 110))
    assert loaded.basis() == model.basis()


def test_loading_builds_nothing_but_models(tmp_path):
    layout = {"module": "pathlib", "class": "Path", "fields": {}}
    np.savez(tmp_path / "model.npz", layout=json.dumps(layout))
    with pytest.raises(ValueError, match="holds no model"):
        load_model(tmp_path / "model.npz")
