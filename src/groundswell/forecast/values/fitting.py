"""The model of values: pooled autoregressions give the centre, and their held-out errors the quantiles around it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Cells, Floats, Horizon, Integers, Panel
from groundswell.forecast.revisions import corrected
from groundswell.forecast.values.distribution import is_whole
from groundswell.forecast.values.history import History, by_end
from groundswell.forecast.values.inputs import Effects, fit_effects
from groundswell.forecast.values.regression import Rows, ridge, with_intercept
from groundswell.forecast.values.spread import GRID, Shape, Size

LEAST_ROWS, MOST_ROWS = 20, 20_000
PENALTY = 5.0


@dataclass(frozen=True)
class Regression:
    history: History
    weights: Floats
    effects: Effects | None
    size: Size
    shape: Shape

    def quantiles(self, panel: Panel, horizon: Horizon, cells: Cells, levels: Floats) -> Floats:
        """A row for each cell. NaN where the location has no record yet."""
        features = self.history.features(panel, horizon, cells)
        columns = with_intercept(*features.groups.values())
        centres = features.latest + columns @ self.weights
        if self.effects:
            centres += self.effects.of(panel, horizon, cells, features.made, self.history.span, columns)
        sizes = self.size.of(np.column_stack([features.noise, centres]))
        scores = centres[:, None] + sizes[:, None] * self.shape.of(centres, levels)
        return self.history.scale.values(scores, cells.locations[:, None])


@dataclass(frozen=True)
class ValueModel:
    """Without a `regression`, and where a location has no record, the forecast is `usual`: quantiles at `GRID`."""

    horizon: Horizon
    regression: Regression | None
    usual: Floats  # (locations, GRID)
    least: float | None
    most: float | None
    whole: bool

    @property
    def used(self) -> tuple[str, ...]:
        """The inputs that validation kept: "text", "plans" and the names of series."""
        effects = self.regression and self.regression.effects
        return tuple(dict.fromkeys(one.label for one in effects.inputs)) if effects else ()

    def quantiles(self, panel: Panel, steps: Integers, levels: Sequence[float] | Floats) -> Floats:
        """As (locations, steps, levels). If the panel is revised, it is `as_known` at the origin of the one step."""
        levels, shape = np.asarray(levels), (len(panel.locations), len(steps))
        where, when = np.indices(shape).reshape(2, -1)
        values = np.array([np.interp(levels, GRID, own) for own in self.usual])[where]
        if self.regression and len(steps):
            panel = corrected(panel, int(np.min(steps)) - self.horizon.lead)
            fitted = self.regression.quantiles(panel, self.horizon, Cells(where, np.asarray(steps)[when]), levels)
            values = np.where(np.isnan(fitted), values, fitted)
        values = np.clip(values, self.least, self.most)
        return (np.round(values) + 0.0 if self.whole else values).reshape(*shape, len(levels))


def fit_values(training: Panel, horizon: Horizon, signals: Collection[str]) -> ValueModel:
    """`training` is `Panel.known_for` the first step to forecast, with its values as they were reported."""
    records = by_end(training)
    values = records[~np.isnan(records)]
    if not len(values):
        return ValueModel(horizon, None, np.zeros((len(records), len(GRID))), None, None, True)
    usual = np.tile(np.quantile(values, GRID), (len(records), 1))
    at_top = np.count_nonzero(values == values.max())
    is_capped = not training.is_list and at_top >= max(5, 0.005 * len(values))
    return ValueModel(
        horizon,
        _fit_regression(corrected(training, training.shape[1] - 1), horizon, signals),
        usual,
        least=0.0 if values.min() >= 0 else None,
        most=float(values.max()) if is_capped else None,
        whole=is_whole(values),
    )


def _fit_regression(training: Panel, horizon: Horizon, signals: Collection[str]) -> Regression | None:
    if training.values is None or np.isnan(by_end(training)).all():
        return None
    history = History.learn(training, "calendar" in signals)
    scores = history.scale.scores(training.values)
    begun = np.argmax(~np.isnan(by_end(training)), axis=1)
    steps, locations = np.nonzero((~np.isnan(scores) & (np.arange(scores.shape[1]) >= begun[:, None] + horizon.lag)).T)
    if len(steps) < LEAST_ROWS * history.span:
        return None
    chosen = np.sort(np.random.default_rng(0).permutation(len(steps))[:MOST_ROWS])
    cells = Cells(locations[chosen], steps[chosen])
    features = history.features(training, horizon, cells)
    changes = np.nan_to_num(scores[cells.locations, cells.steps] - features.latest)
    columns = with_intercept(*features.groups.values())
    rows = Rows.of(cells.steps, np.ones(len(changes)))
    weights, held_out = rows.fit(columns, changes, ridge(PENALTY * columns.var(axis=0)))
    effects, added = fit_effects(
        training, horizon, signals, cells, features.made, history.span, columns, changes - held_out, rows
    )
    errors, centres = changes - held_out - added, np.nan_to_num(features.latest) + held_out + added
    noise = np.column_stack([features.noise, centres])
    size = Size.learn(noise, errors)
    shape = Shape.learn(centres, errors / size.of(noise), banded=bool(np.mean(training.values == 0) > 0.3))
    return Regression(history, weights, effects, size, shape)
