"""How the AUC on the last third of the days depends on alpha, ridge, r, u and v (the paper's Figure 5).

The evaluation sets hold no dynamic features, so u and v are varied on simulated counts alone.
"""

import numpy as np
from common import DATA, measure, show
from sklearn.metrics import log_loss, roc_auc_score
from solver_problems import real, simulated

import groundswell as gs

SIZES = (1, 2, 5, 10, 20, 50)


def settings(dynamic):
    """The model, the parameter that varies and its value, and the estimator's arguments."""
    yield from (("rMTFL", "alpha", alpha, {"alpha": alpha}) for alpha in (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5))
    yield from (("rMTFL", "ridge", ridge, {"alpha": 3e-4, "ridge": ridge}) for ridge in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5))
    yield from (("CMTFL-I", "r", r, {"max_features": r}) for r in SIZES)
    if dynamic:
        yield from (("CMTFL-II", "u", u, {"max_features": u, "dynamic": dynamic, "max_dynamic": 1}) for u in SIZES)
        for v in (0, 1, 2, 5, 10, 20):
            yield "CMTFL-II", "v", v, {"max_features": 10, "dynamic": dynamic, "max_dynamic": v}
        for v in (0, 1, 2, 5, 10, 20):
            yield "CMTFL-III", "v", v, {"alpha": 2e-3, "dynamic": dynamic, "max_dynamic": v}


def study(rows, dynamic):
    days = np.unique(rows.day)
    later = rows.day >= days[len(days) * 2 // 3]
    train, test = rows[~later], rows[later]
    X, held_out = train.table(), test.table()
    for name, parameter, value, arguments in settings(dynamic):
        model = gs.MultiTaskLogisticRegression(**{"alpha": 0, "ridge": 3e-4, "task_column": -1, **arguments})
        seconds, _ = measure(lambda model=model: model.fit(X, train.y))
        chances = model.predict_proba(held_out)[:, 1]
        yield {
            "model": name,
            "parameter": parameter,
            "value": value,
            "features": int(model.coef_.any(axis=0).sum()),
            "AUC": roc_auc_score(test.y, chances),
            "log-loss": log_loss(test.y, chances),
            "seconds": seconds,
        }


def main():
    rows = simulated(200, 20, 900, dynamic=20)
    show(f"Simulated, 10 static features and 1 dynamic one matter: {rows}", study(rows, list(range(200, 220))))
    for name in ("flu", "unrest/venezuela") if DATA else ():
        rows = real(name)
        show(f"{name}: {rows}", study(rows, None))


if __name__ == "__main__":
    main()
