"""The regularisation path of the convex model."""

from typing import Any

import numpy as np

from groundswell.forecast.problem import Problem
from groundswell.forecast.solver import solve_path


def multitask_path(X: Any, y: Any, task: Any, alphas: Any, ridge: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Weights (alphas, tasks, features) and intercepts (alphas, tasks)."""
    fits = list(solve_path(Problem(X, y, np.unique(task, return_inverse=True)[1]), alphas, ridge))
    return np.array([fit.coef for fit in fits]), np.array([fit.intercept for fit in fits])
