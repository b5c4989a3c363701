"""Products with a feature matrix, in the column layout of `design.Design`.

A *cell* is one feature within one task. Its entries are `values[starts[c]:starts[c + 1]]`, in the rows
`rows[starts[c]:starts[c + 1]]`, where `c = feature * n_tasks + task`. Positions are unsigned, which spares Numba
the test for a negative index.
"""

import numpy as np

from groundswell.core.jit import kernel

Columns = tuple[np.ndarray, np.ndarray, np.ndarray]  # starts, rows, values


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


@kernel
def correlate(columns: Columns, features: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Write each cell's inner product with `vector` to `out` (features, tasks)."""
    starts, rows, values = columns
    n_tasks = out.shape[1]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            total = 0.0
            for entry in range(starts[cell], starts[cell + 1]):
                total += values[entry] * vector[rows[entry]]
            out[k, task] = total


@kernel
def moments(columns: Columns, features: np.ndarray, vector: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Write each cell's product with `vector`, weighted sum and weighted squares to `out` (3, features, tasks)."""
    starts, rows, values = columns
    n_tasks = out.shape[2]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            product = total = squares = 0.0
            for entry in range(starts[cell], starts[cell + 1]):
                value, row = values[entry], rows[entry]
                product += value * vector[row]
                total += value * weights[row]
                squares += value * weights[row] * value
            out[0, k, task] = product
            out[1, k, task] = total
            out[2, k, task] = squares


@kernel
def accumulate(columns: Columns, features: np.ndarray, coef: np.ndarray, out: np.ndarray) -> None:
    """Add the columns `features`, times `coef` (features, tasks), to `out`."""
    starts, rows, values = columns
    n_tasks = coef.shape[1]
    for k in range(len(features)):
        for task in range(n_tasks):
            cell = features[k] * n_tasks + task
            weight = coef[k, task]
            for entry in range(starts[cell], starts[cell + 1]):
                out[rows[entry]] += weight * values[entry]


@kernel
def densify(columns: Columns, cells: np.ndarray, first_row: np.uint64, scale: np.ndarray, out: np.ndarray) -> None:
    """Write some cells of one task, times each row's `scale`, to the zeros `out` (cells, the task's rows)."""
    starts, rows, values = columns
    for k in range(len(cells)):
        for entry in range(starts[cells[k]], starts[cells[k] + 1]):
            out[k, rows[entry] - first_row] = values[entry] * scale[rows[entry]]


@kernel
def cross(columns: Columns, cells: np.ndarray, first_row: np.uint64, block: np.ndarray, out: np.ndarray) -> None:
    """Add the products of some cells of one task with `block` (the task's rows, width) to `out` (cells, width)."""
    starts, rows, values = columns
    for k in range(len(cells)):
        for entry in range(starts[cells[k]], starts[cells[k] + 1]):
            value, row = values[entry], rows[entry] - first_row
            for column in range(block.shape[1]):
                out[k, column] += value * block[row, column]
