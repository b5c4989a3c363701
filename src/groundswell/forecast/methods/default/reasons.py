"""Picks the reasons of a forecast. Each is the effect of one theme on the odds, against its usual effect."""

import numpy as np
from scipy.special import expit, logit

from groundswell.forecast.methods.protocol import Reason
from groundswell.forecast.panel import Floats
from groundswell.forecast.signals.source import Phrases

# Set by judgement.
MOST_REASONS = 4
LEAST_EFFECT = np.log(1.1)


def against_usual(effects: dict[str, Floats], intercept: float, usual_rates: Floats) -> dict[str, Floats]:
    """The effects at one step, less their usual ones. `effects` are (locations, steps): that step, then usual steps.

    Most steps are quieter than the usual rate, which a few busy ones raise. So the usual effects lie between their
    plain mean and their mean in the run-up to events, at the point where they add up to the usual rate.
    """
    sizes = np.array(list(effects.values()))
    now, usual = sizes[..., 0], sizes[..., 1:]
    chances = expit(intercept + usual.sum(axis=0))
    plain, busy = usual.mean(axis=-1), (usual * chances).sum(axis=-1) / chances.sum(axis=-1)
    wanted, reach = logit(usual_rates) - intercept - plain.sum(axis=0), (busy - plain).sum(axis=0)
    share = np.clip(wanted / np.maximum(reach, 1e-9), -1, 1)
    return dict(zip(effects, now - plain - share * (busy - plain), strict=True))


def explain(effects: dict[str, Floats], phrases: Phrases, endings: dict[str, list[str]]) -> list[list[Reason]]:
    """Each location's largest effects on the log-odds. `endings` extend a theme's raising phrase, by location."""
    themes, sizes = list(effects), np.column_stack(list(effects.values()))

    def reason(location: int, theme: str, effect: float) -> Reason:
        raising, lowering = phrases[theme]
        ending = endings[theme][location] if theme in endings else ""
        return Reason.of(lowering if effect < 0 else raising + ending, effect)

    largest = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :MOST_REASONS]
    return [
        [reason(location, themes[at], float(row[at])) for at in order if abs(row[at]) >= LEAST_EFFECT]
        for location, (row, order) in enumerate(zip(sizes, largest, strict=True))
    ]
