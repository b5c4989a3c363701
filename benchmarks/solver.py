"""The solver beside FISTA and adelie on a path of 30 alphas, and beside IGHT and abess under a cap of 10 features.

The peers are optional. adelie needs NumPy 1, so give them an environment of their own:

    uv venv /tmp/peers && uv pip install --python /tmp/peers adelie abess
    uv run python benchmarks/solver.py --peers /tmp/peers/bin/python
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from common import DATA, measure, show
from solver_baselines import Stacked, fista_path, ight, lengths
from solver_problems import real, simulated

import groundswell as gs

MOST_FEATURES = 10
PRECISION = 1e-5


def run_peer(name, stacked, given, **problem):
    """The seconds and the weights, or the reason why there are none."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sp.save_npz(folder / "X.npz", sp.csr_matrix(stacked.X), compressed=False)
        np.savez(folder / "given.npz", y=stacked.y, n_tasks=stacked.n_tasks, **problem)
        command = [given.peers, Path(__file__).with_name("solver_peers.py"), name, folder]
        try:
            subprocess.run(command, check=True, timeout=given.seconds)
        except subprocess.TimeoutExpired:
            return f"stopped after {given.seconds:g} s"
        if not (folder / "found.npz").exists():
            return "skipped: not installed (see --help)"
        with np.load(folder / "found.npz") as found:
            return float(found["seconds"]), found["weights"].reshape(-1, *stacked.start.shape)


def race_path(rows, stacked, given):
    start = stacked.start
    alphas = lengths(stacked.slope(start, stacked.X @ start.ravel(), 0)).max() * np.logspace(0, -2, 30)

    def ours(**options):
        coefs, intercepts = gs.multitask_path(rows.X, rows.y, rows.task, alphas, **options)
        return np.concatenate([intercepts[:, None], coefs.transpose(0, 2, 1)], axis=1)

    def objectives(path):
        return np.array([stacked.objective(weights, alpha) for weights, alpha in zip(path, alphas, strict=False)])

    def excess(path):
        return np.max(objectives(path) / least - 1) if len(path) == len(alphas) else np.inf

    def quality(path):
        return {"last objective": f"{objectives(path)[-1]:.6f}", "worst excess": f"{excess(path):.1e}"}

    least = objectives(ours(tol=1e-10))
    results = {
        "groundswell": measure(ours),
        "FISTA": measure(lambda: fista_path(stacked, alphas, least * (1 + PRECISION), given.seconds)),
    }
    for tol in (1e-7, 1e-8, 1e-9, 1e-10, 1e-11):  # from its default, until it is as precise as the others
        found = results[f"adelie, tol {tol:g}"] = run_peer("adelie", stacked, given, alphas=alphas, tol=tol)
        if isinstance(found, str) or excess(found[1]) <= PRECISION:
            break
    return compare(results, quality)


def race_cap(rows, stacked, given):
    ridge, table = 1 / len(rows.y), rows.table()
    model = gs.MultiTaskLogisticRegression(0, ridge=ridge, max_features=MOST_FEATURES, task_column=-1)

    def ours():
        model.fit(table, rows.y)
        return [np.vstack([model.intercept_, model.coef_.T])]

    ours()
    results = {
        "groundswell": measure(ours),
        "IGHT": measure(lambda: [ight(stacked, MOST_FEATURES, ridge, given.seconds)]),
        "abess": run_peer("abess", stacked, given, most=MOST_FEATURES, ridge=ridge),
    }
    return compare(results, lambda found: {"objective": f"{stacked.objective(found[0], ridge=ridge):.6f}"})


def compare(results, quality):
    for solver, result in results.items():
        if isinstance(result, str):
            yield {"solver": solver, "note": result}
        else:
            seconds, found = result
            ratio = seconds / results["groundswell"][0]
            yield {"solver": solver, "seconds": seconds, "times ours": ratio, **quality(found)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has adelie and abess")
    parser.add_argument("--large", action="store_true", help="also flu, and ten times the simulated rows")
    parser.add_argument("--seconds", type=float, help="the most time for each rival; default 20, or 300 with --large")
    given = parser.parse_args()
    given.seconds = given.seconds or (300 if given.large else 20)

    problems = {"simulated": simulated(200, 10, 300), "simulated x10": simulated(200, 30, 1000)}
    if given.large:
        problems["simulated x100"] = simulated(200, 300, 1000)
    if DATA:
        problems |= {name: real(name) for name in ["unrest/venezuela", *["flu"] * given.large]}
    for name, everything in problems.items():
        rows = everything.with_both_outcomes()
        stacked = Stacked(rows)
        show(f"Path, {name}: {rows}", race_path(rows, stacked, given))
        show(f"At most {MOST_FEATURES} features, {name}", race_cap(rows, stacked, given))


if __name__ == "__main__":
    main()
