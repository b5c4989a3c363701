"""How each location differs from the common model. One without evidence of its own does not."""

from collections.abc import Sequence

import numpy as np

from groundswell.forecast.default.sample import Fold, Sample, Table
from groundswell.forecast.problem import Fit, Problem
from groundswell.forecast.solver import largest_alpha, solve
from groundswell.panel import Floats, Mask

RIDGES = (30.0, 6.0, 1.0)  # against the summed loss
SPARSITIES = (0.5, 0.15)  # shares of the group penalty at which only the intercepts deviate
LEAST_GAIN = 0.002  # of the validation loss


def fit_deviations(
    table: Table, directions: Floats, offset: Floats, sample: Sample, folds: Sequence[Fold], n_locations: int
) -> Fit:
    """An intercept per location, and weights on the table's columns that are a mix of `directions` (rows).

    The multi-task group penalty frees only a few directions to differ, and validation may find that none should.
    """
    X = table.X @ directions.T

    def fit(rows: Mask, ridge: float, sparsity: float | None) -> Fit:
        part, columns = sample.where(rows), X.shape[1] if sparsity else 0
        ridge /= part.weights.sum()
        problem = Problem(
            X[rows, :columns],
            part.y,
            part.locations,
            n_tasks=n_locations,
            weights=part.weights,
            offset=offset[rows],
            intercept_ridge=ridge,
        )
        found = solve(problem, sparsity * largest_alpha(problem, ridge) if sparsity else 0.0, ridge, tol=1e-6)
        return Fit(np.pad(found.coef, ((0, 0), (0, X.shape[1] - columns))), found.intercept)

    def validate(choice: tuple[float, float | None] | None) -> float:
        loss = 0.0
        for fold in folds:
            rows = fold.tests(sample)
            shift = fit(fold.trains(sample), *choice).margin(X[rows], sample.locations[rows]) if choice else 0.0
            loss += sample.where(rows).loss(offset[rows] + shift)
        return loss

    losses: dict[tuple[float, float | None] | None, float] = {None: validate(None) * (1 - LEAST_GAIN)}
    by_ridge = {ridge: validate((ridge, None)) for ridge in RIDGES}
    ridge = min(by_ridge, key=by_ridge.__getitem__)
    losses[ridge, None] = by_ridge[ridge]
    if X.any():
        losses |= {(ridge, sparsity): validate((ridge, sparsity)) * (1 + LEAST_GAIN) for sparsity in SPARSITIES}
    if best := min(losses, key=losses.__getitem__):
        found = fit(np.ones(len(offset), bool), *best)
        return Fit(found.coef @ directions, found.intercept)
    return Fit(np.zeros((n_locations, len(table.names))), np.zeros(n_locations))
