"""The paper's two solvers, FISTA and iterative group hard thresholding (IGHT), in NumPy and SciPy.

Both work on the model as one logistic regression with a column per (feature, task). Weights are (1 + features, tasks),
with the intercepts first.
"""

import time

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit


class Stacked:
    def __init__(self, rows):
        self.y, self.n_tasks = rows.y, rows.task.max() + 1
        X = sp.hstack([np.ones((len(rows.y), 1)), rows.X], format="csr")
        columns = X.indices * self.n_tasks + np.repeat(rows.task, np.diff(X.indptr))
        self.X = sp.csr_array((X.data, columns, X.indptr), shape=(len(rows.y), X.shape[1] * self.n_tasks))
        self.start = np.zeros((X.shape[1], self.n_tasks))
        self.start[0] = logit(np.bincount(rows.task, rows.y) / np.bincount(rows.task))

    def smooth(self, weights, margins, ridge):
        """The log-loss and the ridge."""
        losses = np.log1p(np.exp(-np.abs(margins))) + np.maximum(margins, 0) - self.y * margins
        return losses.mean() + (ridge / 2 * np.sum(weights[1:] ** 2) if ridge else 0)

    def slope(self, weights, margins, ridge):
        slope = ((expit(margins) - self.y) / len(self.y) @ self.X).reshape(weights.shape)
        if ridge:
            slope[1:] += ridge * weights[1:]
        return slope

    def objective(self, weights, alpha=0.0, ridge=0.0):
        return self.smooth(weights, self.X @ weights.ravel(), ridge) + alpha * lengths(weights).sum()


def lengths(weights):
    return np.sqrt(np.einsum("ij,ij->i", weights[1:], weights[1:]))


def accelerated(stacked, weights, ridge, project):
    """Accelerated proximal gradient steps, with a step that grows and backtracks, and restarts. Never ends."""
    margins = stacked.X @ weights.ravel()
    point, point_margins, step, run = weights, margins, 1e3, 0
    while True:
        height, slope = stacked.smooth(point, point_margins, ridge), stacked.slope(point, point_margins, ridge)
        step *= 2.2
        bound, reached = 0, 1
        while reached > bound + 1e-15:
            step /= 2
            trial = project(point - step * slope, step)
            trial_margins, change = stacked.X @ trial.ravel(), trial - point
            reached, bound = (
                stacked.smooth(trial, trial_margins, ridge),
                height + np.vdot(slope + change / step / 2, change),
            )
        run = 0 if np.vdot(change, trial - weights) < 0 else run + 1
        inertia = run / (run + 3)
        point, point_margins = trial + inertia * (trial - weights), trial_margins + inertia * (trial_margins - margins)
        weights, margins = trial, trial_margins
        yield weights, reached


def fista_path(stacked, alphas, goals, seconds):
    """Stops at each alpha the moment that it reaches the goal there, which no real stopping rule could."""
    deadline, path = time.perf_counter() + seconds, [stacked.start]
    for alpha, goal in zip(alphas, goals, strict=True):

        def shrink(weights, step, alpha=alpha):
            weights[1:] *= (1 - step * alpha / np.maximum(lengths(weights), step * alpha))[:, None]
            return weights

        for weights, smooth in accelerated(stacked, path[-1], 0.0, shrink):
            if smooth + alpha * lengths(weights).sum() <= goal or time.perf_counter() > deadline:
                break
        path.append(weights)
    return path[1:]


def ight(stacked, most, ridge, seconds):
    """Stops when twenty steps have gained less than one part in a million."""

    def keep_longest(weights, step):
        weights[1 + np.argsort(-lengths(weights))[most:]] = 0
        return weights

    deadline, values = time.perf_counter() + seconds, [np.inf] * 20
    steps = accelerated(stacked, stacked.start, ridge, keep_longest)
    while True:
        weights, value = next(steps)
        values.append(value)
        if abs(values[-21] - value) < 1e-6 * value or time.perf_counter() > deadline:
            return weights
