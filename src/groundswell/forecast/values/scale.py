"""Puts the numbers of large and small places on one scale, on which their errors are of about one size."""

from dataclasses import dataclass, replace

import numpy as np

from groundswell.forecast.panel import Floats, Integers
from groundswell.forecast.values.distribution import is_whole

POWER = 0.25  # 0.1 did as well on the development series of benchmarks/values.py, and 0.4 worse
OFFSET = 0.01  # as a share of the location's size; 0.1 did no better
COUNT_OFFSET = 0.375  # Anscombe's, which steadies the variance of small counts


@dataclass(frozen=True)
class Scale:
    """A *score* is `((value + offset) / size) ** power`, centred and scaled over all locations.

    A location's size is its mean. Numbers that can be negative are only shifted and scaled.
    `sparse` numbers are mostly zero. There a mean says little of how large the next will be, so all share one size.
    """

    offsets: Floats
    sizes: Floats
    power: float
    sparse: bool
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def learn(cls, values: Floats) -> "Scale":
        """From (locations, steps), with at least one known value."""
        known = ~np.isnan(values)
        pooled, counts = values[known], known.sum(axis=1)

        def own_mean(cells: Floats) -> Floats:
            sums = np.nansum(cells, axis=1)
            usable = (counts > 0) & (sums != 0)
            means = sums / np.maximum(counts, 1)
            return np.where(usable, means, np.median(means[usable]) if usable.any() else 1)

        means, sparse = own_mean(values), bool(np.mean(pooled == 0) > 0.5)
        if pooled.min() < 0:
            scale = cls(-means, own_mean(np.abs(values - means[:, None])), 1.0, sparse)
        else:
            sizes = np.full(len(means), pooled[pooled > 0].mean()) if sparse and pooled.any() else means
            scale = cls(OFFSET * sizes + COUNT_OFFSET * is_whole(pooled), sizes, POWER, sparse)
        scores = scale.scores(values)[known]
        return replace(scale, mean=float(scores.mean()), deviation=max(float(scores.std()), 1e-6))

    def scores(self, values: Floats) -> Floats:
        shares = (values + self.offsets[:, None]) / self.sizes[:, None]
        return ((shares if self.power == 1 else np.maximum(shares, 0) ** self.power) - self.mean) / self.deviation

    def shares(self, scores: Floats) -> Floats:
        """Values with their offset, in units of the location's size."""
        roots = scores * self.deviation + self.mean
        return roots if self.power == 1 else np.maximum(roots, 0) ** (1 / self.power)

    def values(self, scores: Floats, locations: Integers) -> Floats:
        return self.shares(scores) * self.sizes[locations] - self.offsets[locations]
