"""The backtest of one topic: which fits to make, and the tables of their results."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from math import ceil
from typing import Literal

import numpy as np

from groundswell.core.errors import InputError
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.results import Backtest
from groundswell.core.words import count
from groundswell.forecast.backtest.replay import Replay, Trial, replay
from groundswell.forecast.backtest.scoring import LEAST_EVENTS
from groundswell.forecast.backtest.tables import Replayed
from groundswell.forecast.backtest.tested import tested_topic
from groundswell.forecast.backtest.verdict import versions_used
from groundswell.forecast.forecaster import Recipe
from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.past import TopicPast
from groundswell.forecast.schedule import cutoff_of, with_true_delay
from groundswell.forecast.topic import Topic

# Set by judgement.
LEAST_OVERLAP = 42  # periods with both text and records, for the default test span to lie among them
LEAST_RECORDS, LEAST_DAYS = 8, 3  # the least to score: times at which records end, and the days that they cover


@dataclass(frozen=True)
class Plan:
    """The `[backtest]` settings of these names."""

    test_from: date | None
    test_to: date | None
    refit: Literal["never"] | int | None
    methods: list[str]


def backtest_topic(past: TopicPast, plan: Plan, workers: Workers) -> tuple[Backtest, list[Note]]:
    """Replay a topic's past with each method and lead. What cannot be scored is in the result's `refusals`."""
    topic, longest = past.topic, past.horizons[-1]
    try:
        periods = _test_periods(past, plan)
    except InputError as error:
        return Backtest.refused(topic.name, str(error)), []
    panel, notes = past.panel(periods.stop - 1, periods.start - longest.lead, periods.start - longest.lag)
    steps = range(periods.start - panel.first, periods.stop - panel.first)
    if problem := _too_little(panel, steps, longest):
        return Backtest.refused(topic.name, f"The topic {topic.name!r} cannot be scored: {problem}"), notes
    methods = list(dict.fromkeys(plan.methods or [topic.method, "base-rate"]))
    trials = dict(_trials(past, panel, steps, methods, plan.refit))
    replays = dict(zip(trials, workers.map(replay, list(trials.values()), f"Backtesting {topic.name}"), strict=True))
    parts = []
    for horizon in past.horizons:
        folds = _by_method(replays, horizon)
        fitted = [method for method in methods if _is_fitted(method, folds[method])]
        if topic.method in methods:
            failed = [] if topic.method in fitted else [topic.method]
        else:
            failed = [] if fitted else methods
        parts += [_not_fitted(topic, method, horizon, folds[method]) for method in failed]
        notes += [
            note for method in methods if method not in failed for note in _fallbacks(topic, method, folds[method])
        ]
        if fitted:
            parts.append(_tables(past, Replayed(topic.name, panel, horizon, steps, folds), fitted))
    backtest = Backtest.joined(parts)
    if backtest.predictions.height:
        backtest.tested = tested_topic(past, backtest.predictions)
    return backtest, notes


def _too_little(panel: Panel, steps: range, horizon: Horizon) -> str | None:
    """Why the records allow no meaningful score, and the remedy."""
    first, last = (panel.clock.label(panel.first + step) for step in (steps[0], steps[-1]))
    if np.isnan(panel.known_for(steps.start, horizon).events).all():
        return f"no usable record was known before {first}. Add older records, or set backtest.test_from later."
    outcomes, ends = panel.events[:, steps.start : steps.stop], panel.ends[:, steps.start : steps.stop]
    known = ~np.isnan(outcomes)
    records, days = len(np.unique(ends[known])), known.any(axis=0).sum() * panel.clock.days
    events, quiet = int(np.sum(outcomes == 1)), int(np.sum(outcomes == 0))
    if records < LEAST_RECORDS:
        lack = f"has records for {count(records, 'date')}, and needs {LEAST_RECORDS}"
    elif round(days, 6) < LEAST_DAYS:
        lack = f"has records for under {LEAST_DAYS} days"
    elif panel.values is not None and _varies(panel.values[:, steps.start : steps.stop][known]):
        return None
    elif events < LEAST_EVENTS:
        lack = f"has {count(events, 'event')}, and needs {LEAST_EVENTS}"
    elif quiet < LEAST_EVENTS:
        lack = f"has {count(quiet, 'record')} without an event, and needs {LEAST_EVENTS}"
    else:
        return None
    return (
        f"its test, from {first} to {last}, {lack}. Add records, widen backtest.test_from and test_to, "
        "or change what counts as an event."
    )


def _varies(values: Floats) -> bool:
    """Whether at least a few values differ from the commonest."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(counts.sum() - counts.max(initial=0) >= LEAST_EVENTS)


def _is_fitted(method: str, folds: list[Replay]) -> bool:
    """The default still has its values to show where nearly every period has an event."""
    return any(not fold.refusal or (method == "default" and fold.forecasts.quantiles is not None) for fold in folds)


def _not_fitted(topic: Topic, method: str, horizon: Horizon, folds: list[Replay]) -> Backtest:
    text = (
        f"The {method} method cannot be scored for the topic {topic.name!r} at lead {horizon.lead}: "
        f"{folds[-1].refusal}. Add that data, set backtest.test_from later, or choose another method."
    )
    return Backtest.refused(topic.name, text)


def _test_periods(past: TopicPast, plan: Plan) -> range:
    clock, recorded, with_text = past.events.clock, past.events.periods, past.text_periods
    stop = end = max(recorded.stop, with_text.stop)
    if plan.test_to:
        midnight = clock.period(plan.test_to + timedelta(1))
        stop = min(midnight if clock.unit == "hour" else clock.period(plan.test_to) + 1, end)
    if plan.test_from:
        first = clock.period(plan.test_from)
    else:
        usable = range(recorded.start, min(recorded.stop, stop))
        overlap = range(max(usable.start, with_text.start), min(usable.stop, with_text.stop))
        usable = overlap if len(overlap) >= LEAST_OVERLAP else usable
        first, stop = usable.stop - ceil(len(usable) / 3), usable.stop
    if first >= stop:
        key = "test_from" if plan.test_from else "test_to"
        raise InputError(
            f"backtest.{key} leaves nothing to test for the topic {past.topic.name!r}, whose data runs from "
            f"{clock.label(recorded.start)} to {clock.label(end - 1)}. Choose a day between them."
        )
    return range(first, stop)


def _trials(
    past: TopicPast, panel: Panel, steps: range, methods: list[str], refit: Literal["never"] | int | None
) -> Iterator[tuple[tuple[int, str, int], Trial]]:
    """Each fit, by its lead, method and first step."""
    first_seen, signals = past.first_seen(panel), tuple(past.topic.signals)
    for horizon in past.horizons:
        for cutoff, true_horizon, fold in _folds(past, panel, steps, horizon, refit):
            for method in dict.fromkeys([*methods, "base-rate"]):
                recipe = Recipe(
                    method, signals, true_horizon, with_values=method == "default" or method == past.topic.method
                )
                tested = _tested(recipe, panel) if method in _subjects(past.topic, methods) else ()
                wants = method == "base-rate", fold.stop == steps.stop
                yield (horizon.lead, method, fold.start), Trial(panel, recipe, cutoff, fold, first_seen, tested, *wants)


def _folds(
    past: TopicPast, panel: Panel, steps: range, horizon: Horizon, refit: Literal["never"] | int | None
) -> Iterator[tuple[int, Horizon, range]]:
    """The runs of steps that one fit forecasts, with its cutoff and the delay that the records then had."""

    def fit_for(step: int) -> tuple[int, Horizon]:
        origin = step - horizon.lead
        if refit is None:
            cutoff = cutoff_of(past, panel.first + origin) - panel.first
        else:
            cutoff = origin - (step - steps.start) % (len(steps) if refit == "never" else refit)
        return cutoff, with_true_delay(panel, origin, horizon) if panel.versions else horizon

    for (cutoff, true_horizon), group in groupby(steps, fit_for):
        fold = list(group)
        yield cutoff, true_horizon, range(fold[0], fold[-1] + 1)


def _subjects(topic: Topic, methods: list[str]) -> list[str]:
    """The methods that the verdict may be about."""
    return [topic.method] if topic.method in methods else methods


def _tested(recipe: Recipe, panel: Panel) -> tuple[str, ...]:
    """The inputs whose worth the verdict gives."""
    has_text = bool(panel.static.nnz)
    if recipe.method != "default":
        return ("text",) if has_text and recipe.method != "base-rate" else ()
    signals = [name for name, there in (("text", has_text), ("plans", panel.plans)) if there and name in recipe.signals]
    return *signals, *(f"series.{series.name}" for series in panel.series)


def _by_method(replays: dict[tuple[int, str, int], Replay], horizon: Horizon) -> dict[str, list[Replay]]:
    folds: dict[str, list[Replay]] = {}
    for (lead, method, _), fold in replays.items():
        if lead == horizon.lead:
            folds.setdefault(method, []).append(fold)
    return folds


def _tables(past: TopicPast, replayed: Replayed, methods: list[str]) -> Backtest:
    topic, horizon = past.topic, replayed.horizon
    subject = topic.method if topic.method in methods else min(methods, key=lambda method: method == "base-rate")
    findings = replayed.verdict(Recipe(subject, tuple(topic.signals), horizon))
    first_day = date.fromisoformat(
        topic.clock.label(replayed.panel.first + replayed.steps.start - horizon.lead + 1)[:10]
    )
    return replayed.tables(methods, [*findings, versions_used(topic.events, past.events.first_release, first_day)])


def _fallbacks(topic: Topic, method: str, folds: list[Replay]) -> list[Note]:
    """Where the method could not be fitted."""
    refusals = [fold.refusal for fold in folds if fold.refusal]
    if not refusals:
        return []
    if not _is_fitted(method, folds):
        return [topic.trouble(f"The backtest leaves out {method}: {refusals[-1]}.")]
    fits = f"{len(refusals)} of the {len(folds)} fits of {method}"
    return [topic.info(f"In the backtest, {fits} are the base rate: {refusals[-1]}.")]
