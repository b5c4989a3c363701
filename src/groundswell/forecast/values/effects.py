"""What the inputs add to the forecast from history, where validation supports them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Mask, Panel
from groundswell.forecast.values.history import Features
from groundswell.forecast.values.inputs import Input
from groundswell.forecast.values.regression import Rows, ridge

# Chosen on nowcasts of simulated searches and of real keyword counts: see benchmarks/values.py.
STRENGTHS = (0.02, 0.1, 0.5)  # the prior variance of the whole effect, for errors of variance 1; validation picks one
COLUMN_EVIDENCE, INPUT_EVIDENCE = 2, 5  # the squared t statistic that a column needs, and that an input's best needs
TOLD_PENALTY = 20  # in steps
LEAST_GAIN = 0.5  # a t statistic of the held-out gain, over so many stretches of time
STRETCHES = 20


@dataclass(frozen=True)
class Effects:
    """The inputs add their columns times `weights`, less the part of that which the history had told already."""

    inputs: tuple[Input, ...]
    weights: Floats  # a row for each input
    told: Floats  # weights of the history's columns

    def of(self, panel: Panel, horizon: Horizon, features: Features, history: Floats) -> Floats:
        pairs = zip(self.inputs, self.weights, strict=True)
        return sum((one.columns(panel, horizon, features) @ own for one, own in pairs), -history @ self.told)


def fit_effects(
    inputs: Sequence[Input], columns: Floats, history: Floats, errors: Floats, rows: Rows
) -> tuple[Effects | None, Floats]:
    """The inputs whose `columns` lessen the held-out `errors`, if any, and their held-out effect on each row.

    Text, announcements and series are each validated as a whole, and those that pass are fitted together.
    """
    weighted, rows_in_step = history.T * rows.weights, len(errors) / len(np.unique(rows.steps))
    told = ridge(TOLD_PENALTY * rows_in_step * history.var(axis=0))(weighted @ history, weighted @ columns)
    news, width = columns - history @ told, columns.shape[1] // len(inputs)
    sizes = np.sqrt(rows.weights @ news**2 / len(errors)) + 1e-6
    variance = float(rows.weights @ errors**2 / len(errors)) + 1e-12

    def gains(effect: Floats) -> Floats:
        return rows.weights * (np.abs(errors) - np.abs(errors - effect))

    def fit(chosen: Mask) -> tuple[Floats, Floats]:
        solutions, effects = rows.fit(news[:, chosen] / sizes[chosen], errors, partial(_solve, variance, width))
        best = int(np.argmax([gains(effect).sum() for effect in effects.T]))
        weights = np.zeros(len(sizes))
        weights[chosen] = solutions[:, best]
        return weights / sizes, effects[:, best]

    def helps(effect: Floats) -> bool:
        stretches = np.array([part.sum() for part in np.array_split(gains(effect), STRETCHES)])
        return bool(stretches.sum() > LEAST_GAIN * np.linalg.norm(stretches))

    kinds = np.repeat([one.kind for one in inputs], width)
    fits = {kind: fit(kinds == kind) for kind in np.unique(kinds)}
    helpful = [kind for kind, (_, effect) in fits.items() if helps(effect)]
    if not helpful:
        return None, np.zeros(len(errors))
    weights, effect = fit(np.isin(kinds, helpful)) if len(helpful) > 1 else fits[helpful[0]]
    table = weights.reshape(-1, width)
    kept = np.flatnonzero(table.any(axis=1))
    return Effects(tuple(inputs[at] for at in kept.tolist()), table[kept], told @ weights), effect


def _solve(variance: float, width: int, gram: Floats, total: Floats) -> Floats:
    """Ridge coefficients for each of `STRENGTHS`. A column's prior variance grows with the evidence for it alone."""
    evidence = (total**2 / (variance * (np.diag(gram) + 1e-9))).reshape(-1, width)
    priors = (
        np.maximum(evidence - COLUMN_EVIDENCE, 0) * (evidence.max(axis=1, keepdims=True) > INPUT_EVIDENCE)
    ).ravel()
    kept, weights = priors > 0, np.zeros((len(total), len(STRENGTHS)))
    for at, strength in enumerate(STRENGTHS):
        weights[kept, at] = ridge(priors.sum() / (strength * priors[kept]))(gram[np.ix_(kept, kept)], total[kept])
    return weights
