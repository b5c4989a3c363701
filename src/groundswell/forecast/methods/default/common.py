"""The weights that all locations share: ridge fits, averaged by how well each validates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.methods.default.sample import Fold, Sample
from groundswell.forecast.multitask.problem import Fit, Problem
from groundswell.forecast.multitask.solver import solve
from groundswell.forecast.panel import Floats, Mask

RIDGES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)  # against the summed loss. A grid set by judgement.
# Chosen by validation on the training years of benchmarks/forecasts.py.
TOLERANCE = 0.02  # a candidate that validates this much worse than the best gets 1/e of its share


@dataclass(frozen=True)
class Regression:
    """A logistic regression on a sample's rows. Its weights are an array with the intercept last."""

    X: Floats
    offset: Floats
    signed: Mask

    def margin(self, weights: Floats) -> Floats:
        return self.offset + self.X @ weights[:-1] + weights[-1]

    def path(self, sample: Sample, rows: Mask, subsets: Sequence[Mask]) -> Floats:
        """The weights for each subset of the columns and each ridge, a candidate in each row.

        Where the sample has a severity, that sets the proportions of the weights, since every row has a severity
        and only a few have events. The events then set their size and the intercept.
        """
        part, offset = sample.where(rows), self.offset[rows]
        target = part.y if part.severity is None else part.severity
        total = float(part.weights.sum())
        weights = np.zeros((len(subsets), len(RIDGES), self.X.shape[1] + 1))
        for columns, path in zip(subsets, weights, strict=True):
            X = self.X[rows][:, columns]
            problem = Problem(X, target, weights=part.weights, offset=offset)
            fit = None
            for ridge, candidate in zip(RIDGES, path, strict=True):
                fit = solve(problem, 0.0, ridge / total, positive=~self.signed[columns], start=fit, tol=1e-6)
                sized = fit if part.severity is None else _resized(fit, X, offset, part, ridge / total)
                candidate[np.append(columns, True)] = np.append(sized.coef[0], sized.intercept[0])
        return weights.reshape(-1, weights.shape[-1])

    def losses(self, sample: Sample, fold: Fold, subsets: Sequence[Mask]) -> Floats:
        """Each candidate's loss on a block, when fitted without it."""
        rows = fold.tests(sample)
        block, held_out = sample.where(rows), Regression(self.X[rows], self.offset[rows], self.signed)
        candidates = self.path(sample, fold.trains(sample), subsets)
        return np.array([block.loss(held_out.margin(weights)) for weights in candidates])


def _resized(fit: Fit, X: Floats, offset: Floats, sample: Sample, ridge: float) -> Fit:
    """The ridge fit to the events, among the positive multiples of `fit`'s weights."""
    direction = fit.coef / (np.linalg.norm(fit.coef) or 1)
    problem = Problem(X @ direction.T, sample.y, weights=sample.weights, offset=offset)
    size = solve(problem, 0.0, ridge, positive=True, tol=1e-6)
    return Fit(size.coef * direction, size.intercept)


def shares(losses: Floats) -> Floats:
    """Each candidate's share of the average. Near ties are common, and averaging is steadier than picking.

    Stronger ridges are favoured, since a block resembles the rest of the past more than the future will.
    """
    support = np.exp((losses.min() - losses) / (TOLERANCE * losses.min() + 1)) * np.resize(np.sqrt(RIDGES), len(losses))
    return support / support.sum()
