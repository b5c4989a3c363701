"""The model of a topic's values, which gives quantiles for any location and step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from groundswell.forecast.panel import Cells, Floats, Horizon, Integers, Panel
from groundswell.forecast.values.distribution import is_whole
from groundswell.forecast.values.history import by_end
from groundswell.forecast.values.regressed import Regressed, fit_regressed
from groundswell.forecast.values.scale import Scale
from groundswell.forecast.values.spread import GRID

# Set by judgement.
RECENT_RECORDS = 12
LEAST_AT_TOP = 5, 0.005  # if so many records, and such a share, have the highest value, it is the top of a scale

_POOLS = ThreadpoolController()  # BLAS is held to one thread, since its sums round differently with more


@dataclass(frozen=True)
class ValueModel:
    """With too few records to regress on, and where a location has none, the forecast is `usual`."""

    horizon: Horizon
    regressed: Regressed | None
    usual: Floats  # (locations, GRID)
    least: float | None
    most: float | None
    whole: bool

    @property
    def used(self) -> tuple[str, ...]:
        """The inputs that validation kept: "text", "plans" and the names of series."""
        effects = self.regressed and self.regressed.effects
        return tuple(dict.fromkeys(one.label for one in effects.inputs)) if effects else ()

    def quantiles(self, panel: Panel, steps: Integers, levels: Sequence[float] | Floats) -> Floats:
        """As (locations, steps, levels). If the panel is revised, it is `as_known` at the origin of the one step."""
        levels, shape = np.asarray(levels), (len(panel.locations), len(steps))
        where, when = np.indices(shape).reshape(2, -1)
        values = np.array([np.interp(levels, GRID, own) for own in self.usual])[where]
        if self.regressed and len(steps):
            with _POOLS.limit(limits=1, user_api="blas"):
                fitted = self.regressed.quantiles(panel, self.horizon, Cells(where, np.asarray(steps)[when]), levels)
            values = np.where(np.isnan(fitted), values, fitted)
        values = np.clip(values, self.least, self.most)
        return (np.round(values) + 0.0 if self.whole else values).reshape(*shape, len(levels))  # adding 0 turns -0 to 0


def fit_values(training: Panel, horizon: Horizon, signals: Collection[str]) -> ValueModel:
    """`training` is `Panel.known_for` the first step to forecast, with its values as they were reported."""
    records = by_end(training)
    values = records[~np.isnan(records)]
    if not len(values):
        return ValueModel(horizon, None, np.zeros((len(records), len(GRID))), None, None, True)
    at_top, whole = np.count_nonzero(values == values.max()), is_whole(values)
    is_capped = not training.is_list and at_top >= max(LEAST_AT_TOP[0], LEAST_AT_TOP[1] * len(values))
    with _POOLS.limit(limits=1, user_api="blas"):
        regressed = fit_regressed(training, horizon, signals)
    return ValueModel(
        horizon,
        regressed,
        _usual(records, training.populations if whole and not is_capped else None),
        least=float(values.min()) if is_capped and whole else 0.0 if values.min() >= 0 else None,
        most=float(values.max()) if is_capped else None,
        whole=whole,
    )


def _usual(records: Floats, populations: Floats | None) -> Floats:
    """The spread of all locations' recent records, around each one's own. Without any, that of all records.

    Those are taken per head where the populations are known.
    """
    known = ~np.isnan(records)
    usual = np.tile(np.quantile(records[known], GRID), (len(records), 1))
    if populations is not None and not np.isnan(rates := records / populations[:, None]).all():
        usual = np.where(np.isnan(populations)[:, None], usual, populations[:, None] * np.nanquantile(rates, GRID))
    scale, recorded = Scale.learn(records), np.flatnonzero(known.any(axis=1))
    is_recent = np.cumsum(known[:, ::-1], axis=1)[:, ::-1] <= RECENT_RECORDS
    recent = np.where(is_recent, scale.scores(records), np.nan)[recorded]
    own, counts = np.nanmean(recent, axis=1, keepdims=True), np.sum(~np.isnan(recent), axis=1, keepdims=True)
    departures = (recent - own)[~np.isnan(recent)]
    widening = 1 if scale.sparse else 1 + 3 / counts  # a few records understate the spread
    usual[recorded] = scale.values(own + widening * np.quantile(departures, GRID), recorded[:, None])
    return usual
