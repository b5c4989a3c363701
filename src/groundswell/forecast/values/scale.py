"""Puts the numbers of large and small places on one scale, on which their errors are of about one size."""

from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Integers
from groundswell.forecast.values.distribution import is_whole

POWER = 0.25
OFFSET = 0.01  # as a share of the location's size
COUNT_OFFSET = 0.375  # Anscombe's, which steadies the variance of small counts


@dataclass(frozen=True)
class Scale:
    """A *score* is `((value + offset) / size) ** power`, centred and scaled over all locations."""

    offsets: Floats
    sizes: Floats
    power: float
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def learn(cls, values: Floats, populations: Floats | None = None) -> "Scale":
        """From (locations, steps) with some known value. Numbers that can be negative are only shifted and scaled."""
        known = ~np.isnan(values)
        pooled = values[known]

        def own_mean(cells: Floats) -> Floats:
            return (np.nansum(cells, axis=1) + np.nanmean(cells)) / (known.sum(axis=1) + 1)

        means = own_mean(values)
        if pooled.min() < 0:
            sizes = own_mean(np.abs(values - means[:, None]))
            scale = cls(-means, np.where(sizes > 0, sizes, 1), 1.0)
        else:
            if np.mean(pooled == 0) > 0.5:  # a location's mean says little of the size of its next value
                means = np.full(len(means), pooled[pooled > 0].mean() if pooled.any() else 1)
            elif populations is not None and not np.isnan(populations).any() and is_whole(pooled):
                means = populations * means.sum() / populations.sum()
            scale = cls(OFFSET * means + COUNT_OFFSET * is_whole(pooled), means, POWER)
        scores = scale.scores(values)[known]
        deviation = float(scores.std())
        return cls(scale.offsets, scale.sizes, scale.power, float(scores.mean()), deviation if deviation > 1e-9 else 1)

    def scores(self, values: Floats) -> Floats:
        shares = (values + self.offsets[:, None]) / self.sizes[:, None]
        return ((shares if self.power == 1 else np.maximum(shares, 0) ** self.power) - self.mean) / self.deviation

    def values(self, scores: Floats, locations: Integers) -> Floats:
        roots = scores * self.deviation + self.mean
        shares = roots if self.power == 1 else np.maximum(roots, 0) ** (1 / self.power)
        return shares * self.sizes[locations] - self.offsets[locations]
