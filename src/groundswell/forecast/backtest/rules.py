"""The simple rules that a forecast must beat to be worth having. They know what it knew, and no more."""

import numpy as np

from groundswell.core.schema import LEVELS
from groundswell.core.words import count
from groundswell.forecast.forecaster import Forecasts, as_known_for
from groundswell.forecast.methods.base_rate import fit_base_rate
from groundswell.forecast.methods.usual import usual_rates
from groundswell.forecast.panel import Floats, Horizon, Integers, Panel
from groundswell.forecast.signals.history import last_status, reported
from groundswell.forecast.signals.series import carried, periods

BASE_RATE, LAST_RECORD = "the base rate", "repeating the last record"
RECENT_WEEKS = (4, 12)


def simple_rules(panel: Panel, training: Panel, horizon: Horizon, steps: Integers) -> dict[str, Forecasts]:
    """Each rule's forecasts of `steps`, by its name. Those of the recent past have quantiles, if there are values."""
    rates = fit_base_rate(training, horizon).rates
    views = [_recent(view, training, horizon, own, rates) for view, own in as_known_for(panel, steps, horizon)]
    return {
        BASE_RATE: Forecasts(np.repeat(rates[:, None], len(steps), axis=1)),
        "the usual rate for the time of year": Forecasts(usual_rates(training, steps)),
        **{name: Forecasts.joined([view[name] for view in views]) for name in views[0]},
    }


def _recent(panel: Panel, training: Panel, horizon: Horizon, steps: Integers, rates: Floats) -> dict[str, Forecasts]:
    events, last = reported(panel.events, panel, horizon), last_status(panel, horizon)[:, steps]
    values = None if training.values is None or panel.values is None else reported(panel.values, panel, horizon)
    repeated = None if values is None else _last_value(values, training, horizon, steps)
    rules = {LAST_RECORD: Forecasts(np.where(np.isnan(last), rates[:, None], last), repeated)}
    for weeks in RECENT_WEEKS:
        length, unit = round(periods(7 * weeks, panel.clock)), panel.clock.unit
        window = _window(events, steps, length)
        # One more record at the base rate, so that a quiet spell does not make an event impossible.
        chances = (np.nansum(window, axis=-1) + rates[:, None]) / (np.sum(~np.isnan(window), axis=-1) + 1)
        name = f"the mean of the last {count(weeks, 'week') if unit == 'day' else count(length, unit)}"
        rules[name] = Forecasts(chances, None if values is None else _quantiles(_window(values, steps, length)))
    return rules


def _window(series: Floats, steps: Integers, length: int) -> Floats:
    """As (locations, steps, length): each step's value and those before it."""
    earlier = steps[:, None] - np.arange(length)
    return np.where(earlier >= 0, series[:, np.maximum(earlier, 0)], np.nan)


def _last_value(values: Floats, training: Panel, horizon: Horizon, steps: Integers) -> Floats:
    """The last value, give or take the location's past changes over such a lag, as the CDC's baseline has it."""
    assert training.values is not None
    changes = training.values - carried(reported(training.values, training, horizon), training.shape[1])
    spread = np.nan_to_num(_quantiles(np.hstack([changes, -changes])))
    quantiles = carried(values, values.shape[1])[:, steps, None] + spread[:, None]
    return quantiles if (training.values < 0).any() else np.maximum(quantiles, 0)


def _quantiles(samples: Floats) -> Floats:
    """At `LEVELS`, of the known values along the last axis. `numpy.nanquantile` would take each row in turn."""
    known = np.sum(~np.isnan(samples), axis=-1, keepdims=True)
    return np.take_along_axis(np.sort(samples, axis=-1), (np.array(LEVELS) * known).astype(np.int64), axis=-1)
