"""rMTFL and CMTFL-I, II and III. Each is a path of fits, from the simplest to the richest."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from groundswell.forecast.base_rate import fit_base_rate
from groundswell.forecast.capped import Cap, solve_capped
from groundswell.forecast.paper.model import Linear
from groundswell.forecast.paper.training import Kinds, Training, best_on_path
from groundswell.forecast.problem import Fit, Penalty, Problem
from groundswell.forecast.solver import largest_alpha, solve_path
from groundswell.panel import Horizon, Integers, Mask, Panel

ALPHAS = np.geomspace(1, 0.002, 16)  # shares of the largest useful alpha
SIZES = (0, 1, 2, 4, 8, 16, 32, 64)  # the paper's r and u
RIDGES = (1.0, 10.0, 100.0)  # times 1 / rows, so each is the precision of a normal prior on a weight
MOST_DYNAMIC = 1  # the paper's v
TOL = 1e-5


@dataclass(frozen=True)
class Grid:
    """What a path needs besides its rows. It is the same for every fold."""

    alphas: np.ndarray
    ridge: float
    dynamic: Mask


Path = Callable[[Problem, Grid], Iterator[Fit]]


def rmtfl(problem: Problem, grid: Grid) -> Iterator[Fit]:
    """Eq. 3: the group penalty on every feature."""
    return solve_path(problem, grid.alphas, grid.ridge, tol=TOL)


def cmtfl_i(problem: Problem, grid: Grid) -> Iterator[Fit]:
    """Eq. 4: at most r features."""
    return _capped_path(problem, grid, [(0.0, [Cap(np.arange(len(grid.dynamic)), r)]) for r in SIZES])


def cmtfl_ii(problem: Problem, grid: Grid) -> Iterator[Fit]:
    """Eq. 5: at most u static and v dynamic features."""
    static, dynamic = np.flatnonzero(~grid.dynamic), Cap(np.flatnonzero(grid.dynamic), MOST_DYNAMIC)
    return _capped_path(problem, grid, [(0.0, [Cap(static, u), dynamic]) for u in SIZES])


def cmtfl_iii(problem: Problem, grid: Grid) -> Iterator[Fit]:
    """Eq. 6: the group penalty on the static features, and at most v dynamic ones."""
    dynamic = Cap(np.flatnonzero(grid.dynamic), MOST_DYNAMIC)
    return _capped_path(problem, grid, [(alpha, [dynamic]) for alpha in grid.alphas])


def _capped_path(problem: Problem, grid: Grid, settings: Sequence[tuple[float, list[Cap]]]) -> Iterator[Fit]:
    fit = None
    for alpha, caps in settings:
        penalty = Penalty.of(len(grid.dynamic), alpha, grid.ridge, ~grid.dynamic)
        fit = solve_capped(problem, penalty, caps, start=fit, tol=TOL)
        yield fit


def fit_multitask(panel: Panel, horizon: Horizon, path: Path, kinds: Kinds) -> Linear:
    """Choose the ridge and the point on `path` with the least log-loss on held-out blocks, and refit on all rows."""
    training = Training.of(panel, horizon, kinds)
    X, y, locations = training.X, training.y, training.locations

    def problem_of(rows: Integers) -> Problem:
        return Problem(X[rows], y[rows], locations[rows], n_tasks=len(panel.locations))

    def losses(fits: Iterator[Fit], rows: Integers) -> Iterator[float]:
        held_out, signs = X[rows], 1 - 2 * y[rows]
        return (np.logaddexp(0, signs * fit.margin(held_out, locations[rows])).sum() for fit in fits)

    def validate(grid: Grid) -> tuple[float, int]:
        return best_on_path([losses(path(problem, grid), test) for problem, test in folds])

    whole = problem_of(np.arange(len(y)))
    folds = [(problem_of(train), test) for train, test in training.folds]
    alphas = largest_alpha(whole) * ALPHAS
    grids = [Grid(alphas, ridge / len(y), training.dynamic) for ridge in RIDGES]
    with ThreadPoolExecutor() as pool:
        (_, position), grid = min(zip(pool.map(validate, grids), grids, strict=True), key=lambda pair: pair[0])
    fit = next(islice(path(whole, grid), position, None))
    return Linear.of(fit, training, horizon, fit_base_rate(panel, horizon), "selected for all places together")
