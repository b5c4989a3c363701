"""Proximal Newton for the convex multi-task model."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from groundswell.forecast.design import Design
from groundswell.forecast.problem import Fit, Penalty, Problem
from groundswell.forecast.quadratic import Quadratic

PATH_TOL = 4e-6
UNSEEN = 0.02  # the share of a step's decrease that is taken to remain, for features that it may have made useful
ROUNDING = 1e-14


class Screen:
    """Finds the unused features that break the optimality conditions, reading as few columns as it can.

    A gradient's norm can have grown by no more than the Cauchy-Schwarz bound since it was last computed.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.slope = np.zeros(len(design.task))
        self.bounds = np.full(design.n_features, np.inf)

    def violators(self, slope: np.ndarray, lasso: np.ndarray, used: np.ndarray) -> np.ndarray:
        """A mask of the features, given the loss's derivative by each margin and a mask of those in use."""
        self.bounds += np.sqrt(self.design.squares @ self.design.task_sums((slope - self.slope) ** 2))
        self.slope = slope
        doubtful = np.flatnonzero((self.bounds > lasso) & (lasso > 0) & ~used)
        self.bounds[doubtful] = np.linalg.norm(self.design.correlate(doubtful, slope), axis=1)
        return self.bounds > lasso


def descend(
    problem: Problem, penalty: Penalty, start: Fit, tol: float, max_iter: int, screen: Screen | None = None
) -> Fit:
    """Take Newton steps from `start` until the objective is estimated to be within a share `tol` of its least."""
    screen = screen or Screen(problem.design)
    coef = np.where(np.isfinite(penalty.lasso)[:, None], start.coef.T, 0.0)
    intercept, used = start.intercept, coef.any(axis=1)
    margin = problem.margin(Fit(coef.T, intercept))
    value = problem.loss(margin, intercept) + penalty[used](coef[used])
    n_iter, residual = 0, np.inf
    while n_iter < max_iter and residual > tol:
        n_iter += 1
        slope, weights = problem.derivatives(margin)
        features = np.flatnonzero(used | screen.violators(slope, penalty.lasso, used))
        own, old = penalty[features], coef[features]
        model = Quadratic(problem, features, intercept, slope, weights)
        step, shift, left = model.minimise(old, own, tol * value / 2)
        move = model.intercept_step(step)
        shift += np.repeat(move, problem.design.sizes)
        for size in 0.5 ** np.arange(60):
            reached = problem.loss(margin + size * shift, intercept + size * move) + own(old + size * step)
            if reached <= value * (1 + ROUNDING):
                break
        coef[features] = old + size * step
        intercept, margin, used = intercept + size * move, margin + size * shift, coef.any(axis=1)
        # The loss's third derivative is at most its second, which bounds what the quadratic model has missed.
        missed = np.sum(weights * shift**2 * np.minimum(shift**2 / 8, 1))
        residual = float(left + missed + UNSEEN * (value - reached)) / max(reached, ROUNDING)
        value = reached
    return Fit(coef.T, intercept, value, n_iter, residual, residual <= tol)


def solve(
    problem: Problem,
    alpha: float,
    ridge: ArrayLike = 0.0,
    *,
    factors: ArrayLike = 1.0,
    positive: ArrayLike = False,
    start: Fit | None = None,
    tol: float = 1e-8,
    max_iter: int = 100,
) -> Fit:
    """Minimise the loss plus, for each feature's weights `w`, `alpha * factor * ||w|| + ridge / 2 * ||w||^2`.

    `ridge`, `factors` and `positive` (no negative weights, also in `start`) hold for all features or have a value for
    each. With one task this is the elastic net.
    """
    penalty = Penalty.of(problem.design.n_features, alpha, ridge, factors, positive)
    return descend(problem, penalty, start or problem.empty(), tol, max_iter)


def solve_path(
    problem: Problem,
    alphas: Iterable[float],
    ridge: ArrayLike = 0.0,
    *,
    factors: ArrayLike = 1.0,
    tol: float = PATH_TOL,
    max_iter: int = 100,
) -> Iterator[Fit]:
    """`solve` for each alpha in turn, on demand, starting from an extrapolation of the last two solutions."""
    screen = Screen(problem.design)
    earlier = last = problem.empty()
    before = latest = 0.0
    for alpha in alphas:
        falling = before > latest > alpha > 0
        start = _extrapolate(earlier, last, np.log(latest / alpha) / np.log(before / latest)) if falling else last
        penalty = Penalty.of(problem.design.n_features, alpha, ridge, factors)
        earlier, last = last, descend(problem, penalty, start, tol, max_iter, screen)
        before, latest = latest, alpha
        yield last


def _extrapolate(earlier: Fit, last: Fit, reach: float) -> Fit:
    """Go on in the direction of the last step, by at most its length. A feature that would pass zero stops there."""
    reach = min(reach, 1.0)
    coef = last.coef + reach * (last.coef - earlier.coef)
    coef *= np.einsum("ij,ij->j", coef, last.coef) > 0
    return Fit(coef, last.intercept + reach * (last.intercept - earlier.intercept))


def largest_alpha(problem: Problem, ridge: ArrayLike = 0.0, *, factors: ArrayLike = 1.0) -> float:
    """The least alpha at which every penalised feature has weight zero."""
    factors = np.ones(problem.design.n_features) * factors
    penalised = np.flatnonzero(factors)
    fit = solve(problem, 1.0, ridge, factors=np.where(factors, np.inf, 0.0))
    gradient = problem.design.correlate(penalised, problem.derivatives(problem.margin(fit))[0])
    return float(np.max(np.linalg.norm(gradient, axis=1) / factors[penalised], initial=0.0)) * (1 + 1e-9)
