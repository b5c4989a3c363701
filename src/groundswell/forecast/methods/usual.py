"""The usual rate of events: a location's base rate, moved by what earlier years had at that time of year."""

import numpy as np
from scipy.special import expit, logit

from groundswell.forecast.methods.base_rate import fit_base_rate
from groundswell.forecast.panel import Floats, Horizon, Integers, Panel
from groundswell.forecast.signals.calendar import YEAR

SEASON_DAYS = 21  # the standard deviation of the window around a day. 14 to 28 did alike on ILINet to 2016.
# Set by judgement.
PRIOR_EVENTS = 2  # at the base rate, in each window
PRIOR_YEARS = 0.5  # without a season: one year's wave may have been chance
USUAL_STEPS = 100


def usual_rates(training: Panel, steps: Integers) -> Floats:
    """As (locations, steps). The locations of a country share their season."""
    rates, known = fit_base_rate(training, Horizon()).rates, ~np.isnan(training.events)
    window, trust = _same_season(training, steps)
    seen, records = np.nan_to_num(training.events) @ window, known @ window
    margins = np.repeat(logit(rates)[:, None], len(steps), axis=1)
    countries = np.array([country or "" for country in training.countries])
    for own in countries == np.unique(countries)[:, None]:
        total = records[own].sum(axis=0)
        expected = (rates[own] @ records[own] + 1e-9 * rates[own].mean()) / (total + 1e-9)
        prior = PRIOR_EVENTS / np.minimum(expected, 1 - expected)
        margins[own] += trust * (logit((seen[own].sum(axis=0) + prior * expected) / (total + prior)) - logit(expected))
    return expit(margins)


def usual_steps(training: Panel, step: int) -> Integers:
    """A sample of recorded steps that stands for what is usual at the time of year of `step`."""
    recorded = ~np.isnan(training.events).all(axis=0)
    window, trust = _same_season(training, np.array([step]))
    weights = trust * window[:, 0] / max(float(window.sum()), 1e-9) + (1 - trust) * recorded / recorded.sum()
    return np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(USUAL_STEPS) + 0.5) / USUAL_STEPS)


def _same_season(training: Panel, steps: Integers) -> tuple[Floats, Floats]:
    """The weight of each recorded step of earlier years, as (its steps, `steps`), and how far to trust them."""
    days = training.clock.days
    width, ago = max(SEASON_DAYS, days / 2), (steps - np.arange(training.shape[1])[:, None]) * days
    apart = (ago + YEAR / 2) % YEAR - YEAR / 2
    recorded = ~np.isnan(training.events).all(axis=0, keepdims=True).T
    window = np.exp(-0.5 * (apart / width) ** 2) * ((ago > YEAR / 2) & (np.abs(apart) < 3 * width) & recorded)
    years = window.sum(axis=0) * days / (width * np.sqrt(2 * np.pi))
    return window, years / (years + PRIOR_YEARS)
