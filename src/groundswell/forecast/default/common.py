"""The weights that all locations share: ridge fits, averaged by how well each validates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.default.sample import Fold, Sample
from groundswell.forecast.problem import Problem
from groundswell.forecast.solver import solve
from groundswell.panel import Floats, Mask

RIDGES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)  # against the summed loss
TOLERANCE = 0.02  # a candidate that validates this much worse than the best counts e times less


@dataclass(frozen=True)
class Regression:
    """A logistic regression on a sample's rows. Its weights are an array with the intercept last."""

    X: Floats
    offset: Floats
    signed: Mask

    def margin(self, weights: Floats) -> Floats:
        return self.offset + self.X @ weights[:-1] + weights[-1]

    def path(self, sample: Sample, rows: Mask, subsets: Sequence[Mask]) -> Floats:
        """The weights for each subset of the columns and each ridge, a candidate in each row."""
        part = sample.where(rows)
        total = part.weights.sum()
        weights = np.zeros((len(subsets), len(RIDGES), self.X.shape[1] + 1))
        for columns, path in zip(subsets, weights, strict=True):
            problem = Problem(self.X[rows][:, columns], part.y, weights=part.weights, offset=self.offset[rows])
            fit = None
            for ridge, candidate in zip(RIDGES, path, strict=True):
                fit = solve(problem, 0.0, ridge / total, positive=~self.signed[columns], start=fit, tol=1e-6)
                candidate[np.append(columns, True)] = np.append(fit.coef[0], fit.intercept[0])
        return weights.reshape(-1, weights.shape[-1])

    def losses(self, sample: Sample, fold: Fold, subsets: Sequence[Mask]) -> Floats:
        """Each candidate's loss on a block, when fitted without it."""
        rows = fold.tests(sample)
        block, held_out = sample.where(rows), Regression(self.X[rows], self.offset[rows], self.signed)
        candidates = self.path(sample, fold.trains(sample), subsets)
        return np.array([block.loss(held_out.margin(weights)) for weights in candidates])


def shares(losses: Floats) -> Floats:
    """Each candidate's share of the average. Near ties are common, and averaging is steadier than picking.

    Stronger ridges are favoured, since a block resembles the rest of the past more than the future will.
    """
    support = np.exp((losses.min() - losses) / (TOLERANCE * losses.min() + 1)) * np.resize(np.sqrt(RIDGES), len(losses))
    return support / support.sum()
