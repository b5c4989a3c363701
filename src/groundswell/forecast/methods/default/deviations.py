"""How each location differs from the common model. A location with little data of its own keeps the common model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.methods.default.sample import Fold, Sample, Table
from groundswell.forecast.multitask.problem import Fit, Problem
from groundswell.forecast.multitask.solver import largest_alpha, solve
from groundswell.forecast.panel import Floats, Mask

# Chosen by validation on the training years of benchmarks/forecasts.py.
SLOPE_PENALTIES = ((0.5, 6.0), (0.25, 0.5))  # a share of the group penalty that leaves no slope, and a ridge
# Set by judgement.
INTERCEPT_RIDGES = (30.0, 6.0, 1.0)  # against the summed loss
LEAST_GAIN = 0.002  # of the validation loss, for each step towards a richer model


@dataclass(frozen=True)
class _Penalty:
    """Without a `sparsity`, only the intercepts deviate."""

    intercept_ridge: float
    sparsity: float = 0.0
    ridge: float = 0.0


def fit_deviations(
    table: Table, directions: Floats, offset: Floats, sample: Sample, folds: Sequence[Fold], n_locations: int
) -> Fit:
    """An intercept per location, and weights on the table's columns that are a mix of `directions` (rows).

    The multi-task group penalty frees only a few directions to differ, and validation may find that none should.
    """
    X = table.X @ directions.T

    def fit(rows: Mask, penalty: _Penalty | None) -> Fit:
        if penalty is None:
            return Fit(np.zeros((n_locations, X.shape[1])), np.zeros(n_locations))
        part, columns = sample.where(rows), X.shape[1] if penalty.sparsity else 0
        total = float(part.weights.sum())
        problem = Problem(
            X[rows, :columns],
            part.y,
            part.locations,
            n_tasks=n_locations,
            weights=part.weights,
            offset=offset[rows],
            intercept_ridge=penalty.intercept_ridge / total,
        )
        alpha = penalty.sparsity * largest_alpha(problem) if columns else 0.0
        found = solve(problem, alpha, penalty.ridge / total, tol=1e-6)
        return Fit(np.pad(found.coef, ((0, 0), (0, X.shape[1] - columns))), found.intercept)

    def validate(penalty: _Penalty | None) -> float:
        loss = 0.0
        for fold in folds:
            rows = fold.tests(sample)
            shift = fit(fold.trains(sample), penalty).margin(X[rows], sample.locations[rows])
            loss += sample.where(rows).loss(offset[rows] + shift)
        return loss

    ridges = {ridge: validate(_Penalty(ridge)) for ridge in INTERCEPT_RIDGES}
    ridge = min(ridges, key=ridges.__getitem__)
    losses = {None: validate(None) * (1 - LEAST_GAIN), _Penalty(ridge): ridges[ridge]}
    if X.any():
        richer = (_Penalty(ridge, *slopes) for slopes in SLOPE_PENALTIES)
        losses |= {penalty: validate(penalty) * (1 + LEAST_GAIN) for penalty in richer}
    best = fit(np.ones(len(offset), bool), min(losses, key=losses.__getitem__))
    return Fit(best.coef @ directions, best.intercept)
