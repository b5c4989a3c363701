"""A method's model of events and the model of values, as one fit whose two answers agree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from groundswell.core.schema import LEVELS, REMAINDER
from groundswell.forecast.methods.base_rate import BaseRate, fit_base_rate
from groundswell.forecast.methods.default.reasons import LEAST_EFFECT
from groundswell.forecast.methods.protocol import CannotFit, Model, Reason
from groundswell.forecast.methods.registry import fit_method
from groundswell.forecast.methods.usual import usual_rates
from groundswell.forecast.panel import Floats, Horizon, Integers, Mask, Panel
from groundswell.forecast.revisions import corrected
from groundswell.forecast.values.distribution import agreeing, exceedance
from groundswell.forecast.values.fitting import ValueModel, fit_values

# The share of the values in the log-odds of an event. It is less where they are coarse: levels, or small counts.
# Chosen on ILINet before October 2016, admissions before July 2024, flu levels of 2012 and protests.
FINE_SHARE, COARSE_SHARE = 0.75, 0.25
MOST_TIES = 0.1  # the chance that two values other than zero are equal, above which they are coarse


@dataclass(frozen=True)
class Recipe:
    """What to fit. `signals` are for the default method and for the values."""

    method: str
    signals: tuple[str, ...]
    horizon: Horizon
    with_values: bool = True


@dataclass(frozen=True)
class Forecasts:
    chances: Floats  # (locations, steps)
    quantiles: Floats | None = None  # (locations, steps, `LEVELS`)

    def where(self, cells: Mask) -> "Forecasts":
        """A row for each of these cells."""
        return Forecasts(self.chances[cells], None if self.quantiles is None else self.quantiles[cells])

    @classmethod
    def joined(cls, parts: list["Forecasts"]) -> "Forecasts":
        """Those of consecutive steps. They have quantiles only if all parts do."""
        quantiles = [part.quantiles for part in parts if part.quantiles is not None]
        return cls(
            np.hstack([part.chances for part in parts]), np.hstack(quantiles) if len(quantiles) == len(parts) else None
        )


@dataclass(frozen=True)
class Forecaster:
    """If the method could not be fitted, `refusal` says why, and `events` is the base rate."""

    recipe: Recipe
    events: Model
    values: ValueModel | None
    refusal: str | None
    value_share: float = 0.0  # in the log-odds of an event

    @property
    def is_default(self) -> bool:
        return self.recipe.method == "default" and not self.refusal

    def reads(self, panel: Panel) -> tuple[str, ...]:
        """The signals that the default method or the model of values kept, and "series.NAME" for each series."""
        series = {series.name for series in panel.series}
        kept = (f"series.{name}" if name in series else name for name in (self.values.used if self.values else ()))
        return tuple(dict.fromkeys([*self.events.reads(), *kept]))

    def forecast(self, panel: Panel, steps: Integers) -> Forecasts:
        """Each step from the versions that held at its origin."""
        return Forecasts.joined([self._forecast(*view) for view in as_known_for(panel, steps, self.recipe.horizon)])

    def usual(self, panel: Panel, step: int) -> Floats:
        """Each location's usual rate at that time of year."""
        if isinstance(self.events, BaseRate):
            return self.events.rates
        return usual_rates(panel.known_for(step, self.recipe.horizon), np.array([step]))[:, 0]

    def reasons(self, panel: Panel, step: int, chances: Floats, usual: Floats) -> list[list[Reason]]:
        """For each location, the reasons that lead from its `usual` rate to its forecast, the strongest first."""
        panel = self._for_events(panel.as_known(step - self.recipe.horizon.lead), step)
        by_values = logit(chances) - logit(self.events.predict(panel, np.array([step]))[:, 0])
        gaps = logit(chances) - logit(usual)
        return [_completed(*own) for own in zip(self.events.reasons(panel, step), by_values, gaps, strict=True)]

    def _for_events(self, panel: Panel, step: int) -> Panel:
        return corrected(panel, step - self.recipe.horizon.lead) if self.is_default else panel

    def _forecast(self, panel: Panel, steps: Integers) -> Forecasts:
        chances = self.events.predict(self._for_events(panel, steps[0]), steps)
        if self.values is None:
            return Forecasts(chances)
        quantiles = self.values.quantiles(panel, steps, LEVELS)
        if panel.thresholds is None:
            if panel.is_list:  # a sum is above zero only if there is an event
                least = np.full(chances.shape, np.spacing(1.0))
                quantiles = agreeing(quantiles, least, np.minimum(chances, exceedance(quantiles, least)))
            return Forecasts(chances, quantiles)
        thresholds = np.broadcast_to(panel.thresholds[:, None], chances.shape)
        if self.value_share:
            reached = exceedance(quantiles, thresholds)
            pooled = expit((1 - self.value_share) * logit(chances) + self.value_share * logit(reached))
            chances = np.where(np.isnan(reached), chances, pooled)
        return Forecasts(chances, agreeing(quantiles, thresholds, chances))


def fit_forecaster(recipe: Recipe, training: Panel) -> Forecaster:
    """`training` is `Panel.known_for` the first step to forecast."""
    events: Model
    records = corrected(training, training.shape[1] - 1) if recipe.method == "default" else training
    try:
        events, refusal = fit_method(recipe.method, records, recipe.horizon, recipe.signals), None
    except CannotFit as error:
        events, refusal = fit_base_rate(training, recipe.horizon), str(error)
    if not recipe.with_values or training.values is None:
        return Forecaster(recipe, events, None, refusal)
    share = FINE_SHARE if _is_fine(training.values) else COARSE_SHARE
    has_share = recipe.method == "default" and not refusal and "history" in recipe.signals
    return Forecaster(recipe, events, fit_values(training, recipe.horizon, recipe.signals), refusal, share * has_share)


def as_known_for(panel: Panel, steps: Integers, horizon: Horizon) -> Iterator[tuple[Panel, Integers]]:
    """The steps in order, in groups that may be forecast from one panel, each with that panel."""
    if not panel.is_revised:
        yield panel, steps
        return
    for step in steps:
        yield panel.as_known(step - horizon.lead), np.array([step])


def _is_fine(values: Floats) -> bool:
    counts = np.unique(values[np.abs(values) > 0], return_counts=True)[1]
    return bool(0 < counts @ counts <= MOST_TIES * counts.sum() ** 2)


def _completed(reasons: list[Reason], by_values: float, gap: float) -> list[Reason]:
    if abs(by_values) >= LEAST_EFFECT:
        phrase = f"the forecast of the value makes it {'more' if by_values > 0 else 'less'} likely"
        reasons = sorted([*reasons, Reason.of(phrase, by_values)], key=lambda reason: -abs(reason.effect))[:4]
    rest = gap - sum(reason.effect for reason in reasons)
    if abs(rest) >= LEAST_EFFECT:
        reasons = [*reasons, Reason.of(REMAINDER if reasons else "several weak signs together", rest)]
    return reasons or [Reason("nothing stands out from the usual", 0.0)]
