"""Proximal Newton for the convex multi-task model."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from groundswell.forecast import kernels
from groundswell.forecast.problem import Fit, Problem


def solve(
    problem: Problem,
    alpha: float,
    ridge: ArrayLike = 0.0,
    *,
    factors: ArrayLike = 1.0,
    start: Fit | None = None,
    tol: float = 1e-7,
    max_iter: int = 100,
) -> Fit:
    """Minimise the loss plus, over features, `alpha * factor * ||w|| + ridge / 2 * ||w||^2`."""
    design = problem.design
    everything = np.arange(design.n_features)
    lasso = alpha * np.broadcast_to(np.asarray(factors, float), design.n_features)
    ridge = np.broadcast_to(np.asarray(ridge, float), design.n_features)
    start = start or problem.empty()
    coef, intercept = start.coef.T.copy(), start.intercept.copy()
    margin = problem.offset + design.multiply(everything, coef, intercept)
    rng = np.random.default_rng(0)

    def penalty(coef: np.ndarray, features: np.ndarray) -> float:
        squares = np.sum(coef**2, axis=1)
        return float(lasso[features] @ np.sqrt(squares) + ridge[features] @ squares / 2)

    value = problem.loss(margin, intercept) + penalty(coef, everything)
    n_iter, residual = 0, np.inf
    while n_iter < max_iter and residual > tol:
        n_iter += 1
        slope, weights = problem.derivatives(margin)
        gradient = design.correlate(everything, slope)
        features = np.flatnonzero(coef.any(axis=1) | (np.linalg.norm(gradient, axis=1) > lasso))
        totals = np.maximum(design.task_sums(weights) + problem.intercept_ridge, 1e-300)
        pull = design.task_sums(slope) + problem.intercept_ridge * intercept
        sums, squares = design.moments(features, weights)
        means = sums / totals
        curvature = squares - sums * means
        curvature[curvature <= 1e-12 * squares] = 0
        centred = gradient[features] - means * pull
        old = coef[features]
        new, shift, weighted_shift = old.copy(), np.zeros(len(margin)), np.zeros(design.n_tasks)
        scratch, total = np.empty((2, design.n_tasks)), 0.0
        for _ in range(200):
            decrease = kernels.sweep_columns(
                *design.columns,
                features,
                weights,
                means,
                totals,
                shift,
                weighted_shift,
                rng.permutation(len(features)),
                new,
                centred,
                curvature,
                lasso[features],
                ridge[features],
                scratch,
            )
            total += decrease
            if decrease <= max(1e-3 * total, 0.01 * tol * value):
                break
        move = -(pull + weighted_shift) / totals
        shift += move[design.task]
        for size in 0.5 ** np.arange(40):
            trial = old + size * (new - old)
            reached = problem.loss(margin + size * shift, intercept + size * move) + penalty(trial, features)
            if reached <= value * (1 + 1e-14):
                break
        residual = (total + np.sum(pull**2 / totals) / 2) / value
        coef[features], intercept, margin, value = trial, intercept + size * move, margin + size * shift, reached
    return Fit(coef.T, intercept, value, n_iter, residual, residual <= tol)


def solve_path(
    problem: Problem, alphas: Iterable[float], ridge: ArrayLike = 0.0, *, factors: ArrayLike = 1.0, tol: float = 1e-6
) -> Iterator[Fit]:
    """Solve for each alpha in turn, starting from the last solution."""
    fit = None
    for alpha in alphas:
        fit = solve(problem, alpha, ridge, factors=factors, start=fit, tol=tol)
        yield fit


def largest_alpha(problem: Problem, ridge: ArrayLike = 0.0, *, factors: ArrayLike = 1.0) -> float:
    """The least alpha at which every penalised feature has weight zero."""
    design = problem.design
    factors = np.broadcast_to(np.asarray(factors, float), design.n_features)
    fit = solve(problem, 1e100, ridge, factors=factors)
    margin = problem.offset + design.multiply(np.arange(design.n_features), fit.coef.T, fit.intercept)
    penalised = np.flatnonzero(factors)
    gradient = design.correlate(penalised, problem.derivatives(margin)[0])
    return float(np.max(np.linalg.norm(gradient, axis=1) / factors[penalised], initial=0.0))
