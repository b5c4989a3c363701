"""What text, announcements and other series add to the forecast from history."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Cells, Floats, Horizon, Integers, Mask, Panel
from groundswell.forecast.signals.series import carried, means
from groundswell.forecast.values.history import at, smoothed, spacing
from groundswell.forecast.values.regression import Rows, ridge
from groundswell.forecast.values.scale import Scale

MOST_KEYWORDS = 100
MOST_CELLS = 1_500_000  # of all keywords together, for speed
VIEWS = 5
LEAST_EVIDENCE = 1.0


@dataclass(frozen=True)
class Input:
    """One array of numbers. `kind` is "text", "plans" or "series". Text without a `name` is all keywords together."""

    kind: str
    name: str
    scale: Scale
    span: int

    @property
    def label(self) -> str:
        return self.name if self.kind == "series" else self.kind

    def views(self, panel: Panel, horizon: Horizon, cells: Cells, made: Integers, record_span: int) -> Floats:
        """How the newest numbers differ from those at the step `made` of the latest record, and from earlier ones."""
        numbers, lag = _numbers(panel, horizon, self.kind, self.name)
        scores, span = np.clip(self.scale.scores(numbers), -8, 8), max(self.span, record_span)
        level = carried(scores, 2 * span)
        if self.span < record_span and self.kind != "plans":
            level = smoothed(scores, record_span / 3) + 0 * level
        now = cells.steps - lag
        then = np.minimum(made, now - span)
        areas = list(means(level, panel))
        views = [at(area, cells.locations, now) - at(area, cells.locations, then) for area in areas]
        latest = at(level, cells.locations, now)
        views += [latest - at(smoothed(scores, life * span), cells.locations, then) for life in (2, 26)]
        return np.nan_to_num(np.array(views).T)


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


def _candidates(training: Panel, horizon: Horizon, signals: Collection[str]) -> Iterator[Input]:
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
            yield Input(kind, name, Scale.learn(numbers), spacing(numbers))


@dataclass(frozen=True)
class Effects:
    """The inputs add their views times `weights`, less what the history had told of that already."""

    inputs: tuple[Input, ...]
    weights: Floats  # (inputs, VIEWS)
    foreseen: Floats  # weights of the history's columns

    def of(self, panel: Panel, horizon: Horizon, cells: Cells, made: Integers, span: int, history: Floats) -> Floats:
        pairs = zip(self.inputs, self.weights, strict=True)
        return sum((one.views(panel, horizon, cells, made, span) @ own for one, own in pairs), -history @ self.foreseen)


def fit_effects(
    training: Panel,
    horizon: Horizon,
    signals: Collection[str],
    cells: Cells,
    made: Integers,
    span: int,
    history: Floats,
    errors: Floats,
    rows: Rows,
) -> tuple[Effects | None, Floats]:
    """The inputs that lessen the held-out `errors`, if any, and their held-out effect on each row."""
    inputs = list(_candidates(training, horizon, signals))
    if not inputs:
        return None, np.zeros(len(errors))
    views = np.hstack([one.views(training, horizon, cells, made, span) for one in inputs])
    weighted = history.T * rows.weights
    told = ridge(1e-3 * np.diag(weighted @ history))(weighted @ history, weighted @ views)
    news = views - history @ told
    sizes = np.sqrt(rows.weights @ news**2 / len(news)) + 1e-6
    variance = float(rows.weights @ errors**2 / len(errors)) + 1e-12

    def solve(gram: Floats, total: Floats) -> Floats:
        evidence = total / np.sqrt(variance * (np.diag(gram) + 1e-9))
        prior = np.maximum(evidence**2 - 4, 0)
        prior *= 0.3 / max(prior.sum(), 10)
        kept = prior > 0
        weights = np.zeros(len(total))
        weights[kept] = ridge(1 / prior[kept])(gram[np.ix_(kept, kept)], total[kept])
        return weights

    def fit(chosen: Mask) -> tuple[Floats, Floats, bool]:
        weights = np.zeros(len(sizes))
        weights[chosen], effect = rows.fit(news[:, chosen] / sizes[chosen], errors, solve)
        gains = rows.weights * (errors**2 - (errors - effect) ** 2)
        blocks = np.array([part.sum() for part in np.array_split(gains, 20)])
        return weights / sizes, effect, bool(blocks.sum() > LEAST_EVIDENCE * np.sqrt(np.sum(blocks**2)))

    kinds = np.repeat([one.kind for one in inputs], VIEWS)
    helpful = [kind for kind in np.unique(kinds) if fit(kinds == kind)[2]]
    if not helpful:
        return None, np.zeros(len(errors))
    weights, effect, _ = fit(np.isin(kinds, helpful))
    table = weights.reshape(-1, VIEWS)
    kept = np.flatnonzero(table.any(axis=1))
    return Effects(tuple(inputs[at] for at in kept), table[kept], told @ weights), effect
