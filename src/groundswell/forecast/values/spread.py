"""The errors around a forecast: their size in each cell, and their shape."""

from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats
from groundswell.forecast.values.regression import with_intercept

GRID = np.r_[0.001, 0.004, 0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99, 0.996, 0.999]
PENALTY = 20.0  # in rows
LEAST_IN_BAND = 400
WIDENING = 1.0


@dataclass(frozen=True)
class Size:
    """The expected absolute error: log-linear in columns that are held within their range in training."""

    lows: Floats
    highs: Floats
    weights: Floats

    @classmethod
    def learn(cls, columns: Floats, errors: Floats) -> "Size":
        mean, deviation = columns.mean(axis=0), columns.std(axis=0) + 1e-9
        design, sizes = with_intercept((columns - mean) / deviation), np.abs(errors) + 1e-9
        sizes += 0.05 * sizes.mean()
        penalties = np.r_[0, np.full(len(mean), PENALTY)]
        inverse = np.linalg.inv(design.T @ design + np.diag(penalties))
        weights = inverse @ (design.T @ np.log(sizes))
        for _ in range(8):  # Fisher scoring for a gamma regression, with outliers capped
            weights += inverse @ (
                design.T @ (np.minimum(sizes / np.exp(design @ weights), 6) - 1) - penalties * weights
            )
        slopes = weights[1:] / deviation
        return cls(columns.min(axis=0), columns.max(axis=0), np.r_[weights[0] - slopes @ mean, slopes])

    def of(self, columns: Floats) -> Floats:
        return np.exp(with_intercept(np.clip(columns, self.lows, self.highs)) @ self.weights)


@dataclass(frozen=True)
class Shape:
    """The quantiles at `GRID` of the errors, in units of their size, in bands around some `centres`."""

    centres: Floats
    errors: Floats

    @classmethod
    def learn(cls, centres: Floats, errors: Floats, banded: bool) -> "Shape":
        order, count = np.argsort(centres, kind="stable"), len(centres)
        # The bands narrow towards the top, where mostly zero values differ most.
        tops = count * 0.7 ** np.arange(1, 30 if banded else 1)
        bands = np.split(order, (count - tops[tops * 0.3 >= LEAST_IN_BAND / 4]).astype(int))
        table = [np.quantile(errors[band], GRID, method="weibull") for band in bands]
        return cls(np.array([centres[band].mean() for band in bands]), WIDENING * np.array(table))

    def of(self, centres: Floats, levels: Floats) -> Floats:
        table = np.array([np.interp(levels, GRID, band) for band in self.errors])
        return np.array([np.interp(centres, self.centres, column) for column in table.T]).T
