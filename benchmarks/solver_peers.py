"""Runs adelie or abess for solver.py. It is a process of its own, since adelie needs an older NumPy than ours."""

import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import scipy.sparse as sp


def run_adelie(adelie, X, given):
    """The intercepts are the first group, which has no penalty."""
    groups = np.arange(0, X.shape[1], given["n_tasks"])
    state = adelie.grpnet(
        adelie.matrix.sparse(X),
        adelie.glm.binomial(given["y"]),
        groups=groups,
        penalty=np.sign(groups).astype(float),
        lmda_path=given["alphas"],
        tol=float(given["tol"]),
        irls_tol=float(given["tol"]),
        intercept=False,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()


def run_abess(abess, X, given):
    """Its ridge multiplies the squared norm in a sum of losses, and also falls on the tasks' intercepts."""
    n_tasks = int(given["n_tasks"])
    model = abess.LogisticRegression(
        support_size=[int(given["most"]) + 1],
        group=np.arange(X.shape[1]) // n_tasks,
        always_select=[0],
        alpha=[float(given["ridge"]) * X.shape[0] / 2],
    ).fit(X, given["y"], is_normal=False)
    weights = np.ravel(model.coef_).copy()
    weights[:n_tasks] += model.intercept_
    return weights


def main():
    name, folder = sys.argv[1], Path(sys.argv[2])
    try:
        peer = import_module(name)
    except ImportError:
        return
    X, given = sp.csc_matrix(sp.load_npz(folder / "X.npz")), dict(np.load(folder / "given.npz"))
    start = time.perf_counter()
    weights = {"adelie": run_adelie, "abess": run_abess}[name](peer, X, given)
    np.savez(folder / "found.npz", seconds=time.perf_counter() - start, weights=weights)


if __name__ == "__main__":
    main()
