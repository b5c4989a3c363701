"""Fits the default method."""

from collections.abc import Collection
from pkgutil import resolve_name

import numpy as np

from groundswell.forecast.methods.default.base import Base, fit_base
from groundswell.forecast.methods.default.model import DefaultModel, Linear
from groundswell.forecast.methods.default.sample import Sample
from groundswell.forecast.methods.default.text import TextStage, helps
from groundswell.forecast.methods.protocol import CannotFit
from groundswell.forecast.panel import Horizon, Panel
from groundswell.forecast.signals.history import record_length
from groundswell.forecast.signals.registry import FIRST_STAGE
from groundswell.forecast.signals.series import periods
from groundswell.forecast.signals.text import TextIndex, fresh_text

# The least for a fit. Set by judgement.
LEAST_EVENTS = 5  # and as many periods without one
LEAST_PERIODS = 14


def fit_default(panel: Panel, horizon: Horizon, signals: Collection[str]) -> DefaultModel:
    if shortfall := _shortfall(Sample.draw(panel, np.ones(panel.shape[1], bool)), panel):
        raise CannotFit(f"it needs {shortfall}")
    learners = [resolve_name(path) for name, path in FIRST_STAGE.items() if name in (*signals, "series")]
    sources = tuple(source for learn in learners for source in learn(panel))
    # The age, on average, of the middle of the latest known record: rows closer than this share information.
    age = horizon.lag + record_length(panel) - 1
    base = fit_base(panel, horizon, sources, age)
    with_text, remark = _add_text(panel, horizon, base, age, "history" in signals) if "text" in signals else (None, "")
    return DefaultModel(horizon, base.linear(), with_text, remark)


def _add_text(panel: Panel, horizon: Horizon, base: Base, age: int, history: bool) -> tuple[Linear | None, str]:
    if not panel.static.nnz and (panel.dynamic is None or not panel.dynamic.nnz):
        return None, "There is no text on the topic yet to learn from."
    sample = Sample.draw(panel, fresh_text(panel, horizon))
    if shortfall := _shortfall(sample, panel):
        return None, f"Text is not used yet: to be tested, it must overlap {shortfall}."
    reference = max(age, horizon.lead + round(periods(7, panel.clock)))
    all_words = TextIndex("all words", np.arange(len(panel.keywords)), reference, levels=not history)
    stage, folds = TextStage(panel, horizon, base, sample, all_words), sample.folds(age)
    without_text, losses = stage.validate(folds)
    return (stage.fit(losses, folds) if helps(without_text, float(losses.min())) else None), ""


def _shortfall(sample: Sample, panel: Panel) -> str | None:
    """What the rows lack for a fit that can be validated."""
    length = record_length(panel)
    steps, events = len(np.unique(sample.steps)), round(sample.events / length)
    quiet = round((sample.weights.sum() - sample.events) / length)
    if steps < LEAST_PERIODS:
        return f"records of at least {LEAST_PERIODS} {panel.clock.unit}s, and has {steps}"
    if events < LEAST_EVENTS:
        return f"at least {LEAST_EVENTS} recorded events, and has {events}"
    if quiet < LEAST_EVENTS:
        return f"at least {LEAST_EVENTS} records without an event, and has {quiet}"
    if len(sample.folds(0)) < 2 or len(np.unique(sample.steps[sample.y > 0])) <= length:
        return "events at several different times"
    return None
