"""The solver's inner loops, over the column layout of `design.Design`.

A *cell* is one feature within one task. Its entries are `values[starts[c]:starts[c + 1]]`, in the rows
`rows[starts[c]:starts[c + 1]]`, where `c = feature * n_tasks + task`. Positions are unsigned, which spares Numba
the test for a negative index.
"""

import numpy as np

from groundswell.jit import kernel

SUMS = {"reassoc", "contract"}  # lets sums be vectorised; infinities and NaN keep their meaning


@kernel
def count_cells(indptr: np.ndarray, indices: np.ndarray, task: np.ndarray, counts: np.ndarray) -> None:
    """Add the number of entries of a CSR matrix in each cell to `counts` (tasks, features)."""
    for row in range(len(task)):
        own = counts[task[row]]
        for entry in range(indptr[row], indptr[row + 1]):
            own[indices[entry]] += 1


@kernel
def fill_cells(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    task: np.ndarray,
    order: np.ndarray,
    cursors: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
) -> None:
    """Copy the rows `order` of a CSR matrix into their cells, which begin at `cursors` (tasks, features)."""
    for position in range(len(order)):
        row = order[position]
        own = cursors[task[row]]
        for entry in range(indptr[row], indptr[row + 1]):
            place = own[indices[entry]]
            own[indices[entry]] += 1
            rows[place] = position
            values[place] = data[entry]


@kernel(fastmath=SUMS)
def correlate(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, features: np.ndarray, vector: np.ndarray, out: np.ndarray
) -> None:
    """Write each cell's inner product with `vector` to `out` (features, tasks)."""
    n_tasks = out.shape[1]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            total = 0.0
            for entry in range(starts[cell], starts[cell + 1]):
                total += values[entry] * vector[rows[entry]]
            out[k, task] = total


@kernel(fastmath=SUMS)
def moments(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Write each cell's weighted sum and sum of squares to `sums` and `squares` (features, tasks)."""
    n_tasks = sums.shape[1]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            first = second = 0.0
            for entry in range(starts[cell], starts[cell + 1]):
                weighted = values[entry] * weights[rows[entry]]
                first += weighted
                second += weighted * values[entry]
            sums[k, task] = first
            squares[k, task] = second


@kernel(fastmath=SUMS)
def accumulate(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, features: np.ndarray, coef: np.ndarray, out: np.ndarray
) -> None:
    """Add the columns `features`, times `coef` (features, tasks), to `out`."""
    n_tasks = coef.shape[1]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            weight = coef[k, task]
            if weight != 0.0:
                for entry in range(starts[cell], starts[cell + 1]):
                    out[rows[entry]] += weight * values[entry]


@kernel(fastmath=SUMS)
def block_step(
    coef: np.ndarray, gradient: np.ndarray, curvature: np.ndarray, lasso: float, ridge: float, step: np.ndarray
) -> float:
    """Minimise the quadratic model over one feature's weights, one per task.

    Updates `coef`, writes its change to `step`, and returns a lower bound on the decrease. The tasks have disjoint
    rows, so the Hessian is diagonal, and all that is unknown is the norm of the solution. Newton's method finds it
    from the secular equation, which is concave and nearly linear.
    """
    pull = size = 0.0
    for task in range(len(coef)):
        step[task] = curvature[task] * coef[task] - gradient[task] if curvature[task] > 0.0 else 0.0
        pull += step[task] * step[task]
        size += coef[task] * coef[task]
    size = np.sqrt(size)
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
            change = (np.sqrt(total) - 1.0) * total / slope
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


@kernel(fastmath=SUMS)
def sweep_columns(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    totals: np.ndarray,
    shift: np.ndarray,
    weighted_shift: np.ndarray,
    order: np.ndarray,
    coef: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """One pass of block coordinate descent on the quadratic model, with columns centred on `means`.

    `shift` is the change in each row's margin so far, before centring, and `weighted_shift` its weighted sum per
    task. Both are updated along with `coef`. Returns the sum of the steps' decreases.
    """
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
        decrease += block_step(coef[k], slope, curvature[k], lasso[k], ridge[k], step)
        for task in range(n_tasks):
            change = step[task]
            if change != 0.0:
                weighted_shift[task] += change * means[k, task] * totals[task]
                for entry in range(starts[first + task], starts[first + task + 1]):
                    shift[rows[entry]] += change * values[entry]
    return decrease
