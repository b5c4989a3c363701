"""Weighted ridge regression, with validation on blocks of time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Integers

FOLDS = 6  # set by judgement
Solver = Callable[[Floats, Floats], Floats]  # from X'WX and X'Wy to the coefficients


@dataclass(frozen=True)
class Rows:
    """The training rows, in order of their `steps`, with `weights` of mean 1 and the `starts` of their blocks."""

    weights: Floats
    steps: Integers
    starts: Integers

    @classmethod
    def of(cls, steps: Integers, weights: Floats) -> "Rows":
        firsts = steps[len(steps) * np.arange(FOLDS) // FOLDS]
        return cls(weights / weights.mean(), steps, np.unique(np.searchsorted(steps, firsts)))

    def fit(self, columns: Floats, targets: Floats, solve: Solver) -> tuple[Floats, Floats]:
        """The coefficients from all rows, and each row's prediction from the rows of the other blocks."""
        blocks = np.split(columns, self.starts[1:])
        weighted = np.split(columns * self.weights[:, None], self.starts[1:])
        grams = np.array([left.T @ right for left, right in zip(weighted, blocks, strict=True)])
        sums = np.array(
            [left.T @ right for left, right in zip(weighted, np.split(targets, self.starts[1:]), strict=True)]
        )
        gram, total = grams.sum(axis=0), sums.sum(axis=0)
        held_out = [block @ solve(gram - grams[at], total - sums[at]) for at, block in enumerate(blocks)]
        return solve(gram, total), np.concatenate(held_out)


def ridge(penalties: Floats) -> Solver:
    return lambda gram, total: np.linalg.solve(gram + np.diag(penalties + 1e-9), total)


def stacked(columns: Sequence[Floats]) -> Floats:
    """As a matrix, with zero for what is unknown."""
    return np.nan_to_num(np.array(columns, np.float64)).T
