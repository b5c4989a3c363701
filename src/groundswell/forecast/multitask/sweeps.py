"""Passes of block coordinate descent on the quadratic model of `quadratic.Quadratic`.

Arrays are (features, tasks) unless noted. A pass updates `coef` in `order` and returns the sum of its steps' decreases.
"""

import math

import numpy as np

from groundswell.core.jit import kernel
from groundswell.forecast.multitask.kernels import Columns

SUMS = {"reassoc", "contract"}  # lets sums be vectorised; infinities and NaN keep their meaning
Blocks = tuple[np.ndarray, ...]  # coef and curvature; the lasso, ridge and positive of a `Penalty`


@kernel(fastmath=SUMS)
def block_step(
    coef: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    lasso: float,
    ridge: float,
    positive: bool,
    step: np.ndarray,
) -> float:
    """Minimise the quadratic model over one feature's weights, one per task.

    Updates `coef`, writes its change to `step`, and returns a lower bound on the decrease. The tasks have disjoint
    rows, so the Hessian is diagonal, and all that is unknown is the norm of the solution. Newton's method finds it
    from the secular equation, which is concave and nearly linear. A column without curvature gets weight zero.
    """
    pull = size = 0.0
    for task in range(len(coef)):
        step[task] = curvature[task] * coef[task] - gradient[task] if curvature[task] > 0.0 else 0.0
        if positive:
            step[task] = max(step[task], 0.0)
        pull += step[task] * step[task]
        size += coef[task] * coef[task]
    size = math.sqrt(size)
    if lasso == 0.0:
        size = 1.0
    elif pull <= lasso * lasso:
        size = 0.0
    else:
        for _ in range(50):
            total = slope = 0.0
            for task in range(len(coef)):
                inverse = 1.0 / ((curvature[task] + ridge) * size + lasso)
                term = step[task] * inverse * step[task] * inverse
                total += term
                slope += term * inverse * (curvature[task] + ridge)
            change = (math.sqrt(total) - 1.0) * total / slope
            size = max(size + change, 0.0)
            if abs(change) <= 1e-5 * size:
                break
    decrease = 0.0
    for task in range(len(coef)):
        new = step[task] * size / ((curvature[task] + ridge) * size + lasso) if step[task] != 0.0 else 0.0
        step[task] = new - coef[task]
        coef[task] = new
        decrease += (curvature[task] + ridge) * step[task] * step[task]
    return decrease / 2


@kernel
def sweep_columns(
    columns: Columns,
    features: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    sums: np.ndarray,
    shift: np.ndarray,
    weighted_shift: np.ndarray,
    blocks: Blocks,
    order: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """A pass over the sparse columns, which are centred on `means` implicitly.

    Keeps `shift` (rows,), the change in the margins before centring, and `weighted_shift` (tasks,), its weighted sum.
    """
    starts, rows, values = columns
    coef, curvature, lasso, ridge, positive = blocks
    n_tasks = coef.shape[1]
    slope, step = scratch[0], scratch[1]
    decrease = 0.0
    for k in order:
        first = features[k] * n_tasks
        for task in range(n_tasks):
            total = gradient[k, task] - means[k, task] * weighted_shift[task]
            for entry in range(starts[first + task], starts[first + task + 1]):
                total += values[entry] * weights[rows[entry]] * shift[rows[entry]]
            slope[task] = total
        decrease += block_step(coef[k], slope, curvature[k], lasso[k], ridge[k], positive[k], step)
        for task in range(n_tasks):
            change = step[task]
            if change != 0.0:
                weighted_shift[task] += change * sums[k, task]
                for entry in range(starts[first + task], starts[first + task + 1]):
                    shift[rows[entry]] += change * values[entry]
    return decrease


@kernel
def sweep_hessian(
    hessian: np.ndarray, gradient: np.ndarray, blocks: Blocks, order: np.ndarray, scratch: np.ndarray
) -> float:
    """A pass that reads only `hessian` (tasks, features, features). Keeps `gradient` (tasks, features) current."""
    coef, curvature, lasso, ridge, positive = blocks
    n_features, n_tasks = coef.shape
    slope, step = scratch[0], scratch[1]
    decrease = 0.0
    for k in order:
        for task in range(n_tasks):
            slope[task] = gradient[task, k]
        decrease += block_step(coef[k], slope, curvature[k], lasso[k], ridge[k], positive[k], step)
        for task in range(n_tasks):
            change = step[task]
            if change != 0.0:
                for other in range(n_features):
                    gradient[task, other] += change * hessian[task, k, other]
    return decrease
