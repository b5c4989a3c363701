"""The errors around a forecast: their size in each cell, and their shape."""

from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats

GRID = np.r_[0.001, 0.004, 0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99, 0.996, 0.999]
# Both in rows. Chosen so that the 95% intervals of single locations held, in the nowcasts of benchmarks/values.py.
PENALTY = 60
WIDENING = 8  # errors from few rows are too small, since their size was fitted to the same rows
# Set by judgement.
LEAST_IN_BAND = 30
BAND_SHARE = 0.3  # of the rows that lower bands leave


@dataclass(frozen=True)
class Size:
    """The expected absolute error: log-linear in columns that are held within their range in training."""

    lows: Floats
    highs: Floats
    weights: Floats
    most: float

    @classmethod
    def learn(cls, columns: Floats, errors: Floats) -> "Size":
        mean, deviation = columns.mean(axis=0), columns.std(axis=0) + 1e-9
        design, sizes = np.column_stack([np.ones(len(errors)), (columns - mean) / deviation]), np.abs(errors) + 1e-9
        sizes += 0.05 * sizes.mean()
        penalties = np.r_[0, np.full(len(mean), PENALTY)]
        inverse = np.linalg.inv(design.T @ design + np.diag(penalties))
        weights = inverse @ (design.T @ np.log(sizes))
        for _ in range(8):  # Fisher scoring for a gamma regression, with outliers capped
            weights += inverse @ (
                design.T @ (np.minimum(sizes / np.exp(design @ weights), 6) - 1) - penalties * weights
            )
        slopes = weights[1:] / deviation
        return cls(
            columns.min(axis=0),
            columns.max(axis=0),
            np.r_[weights[0] - slopes @ mean, slopes],
            float(np.quantile(design @ weights, 0.995)),
        )

    def of(self, columns: Floats) -> Floats:
        return np.exp(
            np.minimum(self.weights[0] + np.clip(columns, self.lows, self.highs) @ self.weights[1:], self.most)
        )


@dataclass(frozen=True)
class Shape:
    """The quantiles at `GRID` of the errors, in units of their size, in bands around some `centres`."""

    centres: Floats
    errors: Floats

    @classmethod
    def learn(cls, centres: Floats, errors: Floats, banded: bool) -> "Shape":
        order, count = np.argsort(centres, kind="stable"), len(centres)
        # The bands narrow towards the top, where mostly zero values differ most.
        tops = count * (1 - BAND_SHARE) ** np.arange(1, 30 if banded else 1)
        bands = np.split(order, (count - tops[tops * BAND_SHARE >= LEAST_IN_BAND]).astype(int))
        table = [np.quantile(errors[band], GRID, method="weibull") for band in bands]
        return cls(np.array([centres[band].mean() for band in bands]), (1 + WIDENING / count) * np.array(table))

    def of(self, centres: Floats, levels: Floats) -> Floats:
        table = np.array([np.interp(levels, GRID, band) for band in self.errors])
        return np.array([np.interp(centres, self.centres, column) for column in table.T]).T
