"""The centre of a forecast: the mean of three ridge autoregressions, which all locations share."""

from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats
from groundswell.forecast.values.history import Features, History
from groundswell.forecast.values.regression import Rows, ridge, stacked

# The penalty of each group of columns is the number of observations that count as much as the prior that it has no
# effect. They were chosen, with the shares below, on the development series of benchmarks/values.py.
# A location's own columns are observed in each row.
OWN = {"own change": 50, "own level": 500, "context": 200, "own cycles": 200, "own season": 300}
# The others are observed once in each period of records, however many locations there are.
SHARED = {"shared change": 5, "shared usual": 20, "shared level": 15, "cycles": 2}
# Those of the year have a fixed scale, since a few months of records would understate their variance.
YEARLY = {"season": 5, "holidays": 2, "fine season": 10, "after holidays": 4}

_DETAIL = ("own season", "fine season", "after holidays")
# Each regression's share, and the groups that it leaves out. The last follows the trend, whatever the level and season.
MEMBERS = ((0.4, ()), (0.4, _DETAIL), (0.2, (*_DETAIL, "shared level", "shared usual", "season")))
DETAIL_YEARS = 2  # with fewer years of records, no regression has the details of the season


@dataclass(frozen=True)
class Centre:
    """Columns are held within their range in training, so that no effect grows beyond any that was seen."""

    lows: Floats
    highs: Floats
    weights: Floats

    def columns(self, features: Features) -> Floats:
        return np.clip(_columns(features), self.lows, self.highs)


def fit_centre(history: History, features: Features, changes: Floats, rows: Rows) -> tuple[Centre, Floats]:
    """The model of the `changes` from the latest record, and its held-out forecast of each."""
    columns = _columns(features)
    names = np.array(["", *(name for name, group in features.groups.items() for _ in group)])
    rows_in_period = len(changes) / len(np.unique(features.cells.steps)) * history.span
    penalties = np.array(
        [
            (OWN.get(name, 0) * history.span + SHARED.get(name, 0) * rows_in_period) * variance
            + YEARLY.get(name, 0) * rows_in_period
            for name, variance in zip(names, columns.var(axis=0), strict=True)
        ]
    )

    def solve(gram: Floats, total: Floats) -> Floats:
        weights = np.zeros(len(total))
        for share, left_out in MEMBERS:
            kept = ~np.isin(names, left_out + _DETAIL * (history.years < DETAIL_YEARS))
            weights[kept] += share * ridge(penalties[kept])(gram[np.ix_(kept, kept)], total[kept])
        return weights

    weights, held_out = rows.fit(columns, changes, solve)
    return Centre(columns.min(axis=0), columns.max(axis=0), weights), held_out


def _columns(features: Features) -> Floats:
    return stacked([np.ones(len(features.latest)), *(column for group in features.groups.values() for column in group)])
