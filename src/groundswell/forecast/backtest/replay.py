"""One fit, and the forecasts that it would have issued."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
import polars as pl

from groundswell.forecast.backtest.rules import simple_rules
from groundswell.forecast.forecaster import Forecasts, Recipe, fit_forecaster
from groundswell.forecast.panel import Floats, Panel


@dataclass(frozen=True)
class Trial:
    """Fit a recipe on what was known at the step `cutoff`, and forecast `steps`.

    Attributes
    ----------
    first_seen : for a list of events, the steps of each location's first post and first event, as (2, locations)
    tested : the inputs whose worth is to be shown, by the names of `Forecaster.reads`
    """

    panel: Panel
    recipe: Recipe
    cutoff: int
    steps: range
    first_seen: Floats | None = None
    tested: tuple[str, ...] = ()
    wants_rules: bool = False
    wants_weights: bool = False


@dataclass(frozen=True)
class Replay:
    """If the method could not be fitted, `refusal` says why, and the chances are base rates."""

    forecasts: Forecasts
    without: dict[str, Forecasts]  # by tested input
    rules: dict[str, Forecasts]
    reads: tuple[str, ...]
    seconds: float
    refusal: str | None
    weights: pl.DataFrame | None


def replay(trial: Trial) -> Replay:
    panel, recipe, steps = _without_unseen_locations(trial), trial.recipe, np.array(trial.steps)

    def training(panel: Panel) -> Panel:
        return panel.known_for(trial.cutoff + recipe.horizon.lead, recipe.horizon)

    panel = panel.with_keywords_of(training(panel))
    started = perf_counter()
    forecaster = fit_forecaster(recipe, training(panel))
    seconds = perf_counter() - started
    forecasts, reads = forecaster.forecast(panel, steps), forecaster.reads(panel)
    without = dict.fromkeys(trial.tested, forecasts)
    for name in trial.tested:
        if name in reads or not only_that_differs(recipe):
            rest = replace(panel, series=tuple(one for one in panel.series if f"series.{one.name}" != name))
            without[name] = fit_forecaster(_without(name, recipe), training(rest)).forecast(rest, steps)
    return Replay(
        forecasts,
        without,
        simple_rules(panel, training(panel), recipe.horizon, steps) if trial.wants_rules else {},
        reads,
        seconds,
        forecaster.refusal,
        forecaster.events.weights(panel) if trial.wants_weights else None,
    )


def only_that_differs(recipe: Recipe) -> bool:
    """Whether a recipe is compared with itself less one input. Others meet the default on history and calendar."""
    return recipe.method == "default" and {"history", "calendar"} <= set(recipe.signals)


def _without(name: str, recipe: Recipe) -> Recipe:
    if name == "text" and not only_that_differs(recipe):
        return replace(recipe, method="default", signals=("history", "calendar"))
    return replace(recipe, signals=tuple(signal for signal in recipe.signals if signal != name))


def _without_unseen_locations(trial: Trial) -> Panel:
    """A list implies quiet periods in every location, but not in one that has had no post and no event yet."""
    panel, horizon = trial.panel, trial.recipe.horizon
    if trial.first_seen is None:
        return panel
    posted, happened = trial.first_seen
    late = np.minimum(posted + horizon.lead, happened + horizon.lag) > trial.steps.start
    unseen = late[:, None] & (np.arange(panel.shape[1]) < np.minimum(posted, happened)[:, None])
    return replace(
        panel,
        events=np.where(unseen, np.nan, panel.events),
        values=None if panel.values is None else np.where(unseen, np.nan, panel.values),
        versions=panel.versions and panel.versions.where(~unseen[panel.versions.locations, panel.versions.steps]),
    )
