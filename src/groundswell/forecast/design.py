"""A feature matrix, laid out for fitting a model per task."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from groundswell.forecast import kernels


class Design:
    """Rows sorted by task, and sparse columns with a pointer per (feature, task).

    Vectors over rows are in the sorted order: `vector[design.order]` brings one there.

    Parameters
    ----------
    X : array or sparse matrix (rows, features)
    task : integers (rows,), from 0
    n_tasks : int
    """

    def __init__(self, X: Any, task: np.ndarray, n_tasks: int) -> None:
        X = sp.csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        self.n_tasks, self.n_features = n_tasks, X.shape[1]
        self.order = np.argsort(task, kind="stable")
        self.task = task[self.order]
        self.sizes = np.bincount(task, minlength=n_tasks)

        indptr, indices = X.indptr.astype(np.uint64), X.indices.astype(np.uint32)
        counts = np.zeros((n_tasks, self.n_features), np.int64)
        kernels.count_cells(indptr, indices, task, counts)
        starts = np.concatenate([[0], np.cumsum(counts.T)])
        cursors = starts[:-1].reshape(self.n_features, n_tasks).T.copy()
        rows, values = np.empty(X.nnz, np.uint32), np.empty(X.nnz)
        kernels.fill_cells(indptr, indices, X.data, task, self.order, cursors, rows, values)
        self.columns = (starts.astype(np.uint64), rows, values)
        self.entries = counts.sum(axis=0)

    def correlate(self, features: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """The inner product of `vector` with each of these columns within each task: (features, tasks)."""
        out = np.empty((len(features), self.n_tasks))
        kernels.correlate(*self.columns, features, vector, out)
        return out

    def moments(self, features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sums and sums of squares of these columns within each task: (features, tasks) each."""
        sums, squares = np.empty((2, len(features), self.n_tasks))
        kernels.moments(*self.columns, features, weights, sums, squares)
        return sums, squares

    def multiply(self, features: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """Each row's linear predictor, given the weights (features, tasks) of these columns."""
        out = np.repeat(intercept, self.sizes)
        kernels.accumulate(*self.columns, features, np.ascontiguousarray(coef), out)
        return out

    def task_sums(self, vector: np.ndarray) -> np.ndarray:
        """The sum of `vector` within each task."""
        sums, present = np.zeros(self.n_tasks), self.sizes > 0
        sums[present] = np.add.reduceat(vector, (np.cumsum(self.sizes) - self.sizes)[present])
        return sums
