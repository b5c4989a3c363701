"""Text, announcements and other series, as columns that tell how each has moved since the latest record."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.signals.series import carried, means
from groundswell.forecast.values.history import Features, at, smoothed, spacing
from groundswell.forecast.values.regression import stacked
from groundswell.forecast.values.scale import Scale

# For speed, only the commonest keywords are tried one by one.
MOST_KEYWORDS = 100
MOST_CELLS = 500_000  # of all those keywords together
HALF_LIVES = (2, 26)  # in records
LARGEST_SCORE = 8


@dataclass(frozen=True)
class Input:
    """One array of numbers. `kind` is "text", "plans" or "series". Text without a `name` is all keywords together.

    `span` is the steps of its own records or of those that are forecast, whichever are longer.
    """

    kind: str
    name: str
    scale: Scale
    span: int

    @property
    def label(self) -> str:
        return self.name if self.kind == "series" else self.kind

    def columns(self, panel: Panel, horizon: Horizon, features: Features) -> Floats:
        """Its change since the latest record here, nearby and everywhere, and its excess over its means until then."""
        numbers, lag = _numbers(panel, horizon, self.kind, self.name)
        scores = np.clip(self.scale.scores(numbers), -LARGEST_SCORE, LARGEST_SCORE)
        level = carried(scores, 2 * self.span)
        if self.span > 1:  # days that stand for a week
            level = np.where(np.isnan(level), np.nan, smoothed(scores, self.span / 3))
        where, now = features.cells.locations, features.cells.steps - lag
        then = np.minimum(features.made, now - self.span)
        changes = [at(area, where, now) - at(area, where, then) for area in means(level, panel)]
        usual = (at(smoothed(scores, half_life * self.span), where, then) for half_life in HALF_LIVES)
        return stacked([*changes, *(at(level, where, now) - mean for mean in usual)])


def candidates(training: Panel, horizon: Horizon, signals: Collection[str], span: int) -> Iterator[Input]:
    names = [("series", name) for name in sorted(series.name for series in training.series)]
    if "plans" in signals and training.plans:
        names.append(("plans", ""))
    if "text" in signals and training.static.nnz:
        totals = training.static.sum(axis=0)
        commonest = np.argsort(-totals, kind="stable")[: min(MOST_KEYWORDS, MOST_CELLS // training.static.shape[0])]
        names += [("text", ""), *(("text", training.keywords[at]) for at in commonest if totals[at])]
    for kind, name in names:
        numbers, _ = _numbers(training, horizon, kind, name)
        if not np.isnan(numbers).all():
            yield Input(kind, name, Scale.learn(numbers), max(span, spacing(numbers)))


def _numbers(panel: Panel, horizon: Horizon, kind: str, name: str) -> tuple[Floats, int]:
    """As (locations, steps), with their lag. An input that the panel has lost is unknown."""
    if kind == "plans":
        return panel.announced(horizon), 0
    if kind == "text" and (not name or name in panel.keywords):
        chosen = np.array([name in ("", keyword) for keyword in panel.keywords], np.float64)
        counts = (panel.static @ chosen).reshape(panel.shape[::-1]).T
        return np.where(panel.covered, counts, np.nan), horizon.lead
    for series in panel.series:
        if (kind, name) == ("series", series.name):
            return series.values, horizon.lag_of(series.delay)
    return np.full(panel.shape, np.nan), 0
