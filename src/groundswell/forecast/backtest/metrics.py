"""Scores of probability forecasts. `y` holds 0 and 1, and a score that it cannot define is NaN.

They equal those of scikit-learn, whose import would add a second to every run that scores its forecasts.
"""

import numpy as np

from groundswell.forecast.panel import Floats, Integers

# Set by judgement.
RESAMPLES = 1000
_BINS = 1024  # the bootstrap's AUC ties forecasts that lie this close in rank
_POINTS = 100  # the most in a curve


def _divide(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def _tallies(y: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """The events and the non-events at each distinct forecast, from the lowest."""
    levels = np.unique(chances, return_inverse=True)[1]
    events = np.bincount(levels, y).astype(np.float64)
    return events, np.bincount(levels) - events


def _auc_of_tallies(events: Floats, others: Floats) -> Floats:
    """Along the last axis."""
    beaten = np.cumsum(others, axis=-1) - others / 2
    return _divide(np.sum(events * beaten, axis=-1), events.sum(axis=-1) * others.sum(axis=-1))


def auc(y: Floats, chances: Floats) -> float:
    return float(_auc_of_tallies(*_tallies(y, chances)))


def auc_within(y: Floats, chances: Floats, groups: Integers) -> float:
    """The mean AUC of the groups that had both outcomes. Differences between the groups' rates do not raise it."""
    order = np.argsort(groups, kind="stable")
    scores = [auc(y[rows], chances[rows]) for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)]
    return np.nan if np.isnan(scores).all() else float(np.nanmean(scores))


def _alarms(y: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """The true and the false alarms at each threshold, from one that raises none."""
    events, others = _tallies(y, chances)
    return np.append(0, np.cumsum(events[::-1])), np.append(0, np.cumsum(others[::-1]))


def average_precision(y: Floats, chances: Floats) -> float:
    true, false = _alarms(y, chances)
    return float(_divide(np.diff(true) @ _divide(true, true + false)[1:], true[-1]))


def log_loss(y: Floats, chances: Floats) -> float:
    return float(-np.mean(np.log(np.maximum(np.where(y, chances, 1 - chances), np.finfo(float).eps))))


def brier(y: Floats, chances: Floats) -> float:
    return float(np.mean((chances - y) ** 2))


def curves(y: Floats, chances: Floats) -> dict[str, tuple[Floats, Floats]]:
    """The x and y of the calibration, ROC and precision-recall curves. `y` must hold both outcomes."""
    tenths = np.unique(np.searchsorted(np.linspace(0, 1, 11)[1:-1], chances), return_inverse=True)[1]
    forecast, observed = (np.bincount(tenths, values) / np.bincount(tenths) for values in (chances, y))
    true, false = _alarms(y, chances)
    false_alarms, recall = false / false[-1], true / true[-1]
    kept = np.unique(np.searchsorted(false_alarms + recall, np.linspace(0, 2, _POINTS)))
    return {
        "calibration": (forecast, observed),
        "roc": (false_alarms[kept], recall[kept]),
        "pr": (recall[kept[1:]], _divide(true, true + false)[kept[1:]]),
    }


class BlockBootstrap:
    """Resamples whole blocks of time, all locations together: neighbouring days and places are not independent.

    A block is at least `least_length` periods long, and otherwise the root of their number. Intervals hold 95%, and
    are NaN with fewer than four blocks.
    """

    def __init__(self, periods: Integers, least_length: int) -> None:
        distinct, ranks = np.unique(periods, return_inverse=True)
        self.size = max(len(distinct) // max(least_length, round(len(distinct) ** 0.5)), 1)
        self.blocks = ranks * self.size // len(distinct)
        draws = np.random.default_rng(0).multinomial(self.size, np.full(self.size, 1 / self.size), RESAMPLES)
        self.draws = draws.astype(np.float64)

    def of_mean(self, values: Floats) -> tuple[float, float]:
        return self.of_ratio(values, np.ones(len(values)))

    def of_ratio(self, top: Floats, bottom: Floats) -> tuple[float, float]:
        """For the sum of `top` over the sum of `bottom`."""
        return self._interval(_divide(*(self.draws @ np.bincount(self.blocks, values) for values in (top, bottom))))

    def of_auc(self, y: Floats, chances: Floats) -> tuple[float, float]:
        edges = np.unique(np.quantile(chances, np.linspace(0, 1, _BINS), method="lower"))
        cells = self.blocks * len(edges) + np.searchsorted(edges, chances)
        tallies = (np.bincount(cells, part, self.size * len(edges)).reshape(self.size, -1) for part in (y, 1 - y))
        return self._interval(_auc_of_tallies(*(self.draws @ tally for tally in tallies)))

    def _interval(self, scores: Floats) -> tuple[float, float]:
        if self.size < 4 or np.isnan(scores).all():
            return np.nan, np.nan
        low, high = np.nanquantile(scores, (0.025, 0.975))
        return float(low), float(high)
