"""The forecast where there are enough records: a centre, what the inputs add, and the errors around their sum."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Cells, Floats, Horizon, Panel
from groundswell.forecast.revisions import corrected
from groundswell.forecast.values.centre import Centre, fit_centre
from groundswell.forecast.values.effects import Effects, fit_effects
from groundswell.forecast.values.history import Features, History, by_end
from groundswell.forecast.values.inputs import candidates
from groundswell.forecast.values.regression import Rows, stacked
from groundswell.forecast.values.spread import Shape, Size

# Set by judgement.
LEAST_PERIODS, LEAST_RECORDS = 6, 20
MOST_ROWS = 20_000  # more are sampled, for speed
REVISED_RECORDS = 12  # of each location, which tell how uncertain its newest record is
# Rows with high values carry most of the score. A row's weight is its share of the location's size to this power.
EMPHASIS = 0.3  # 0.2 to 0.4 did alike on the development series of benchmarks/values.py


@dataclass(frozen=True)
class Regressed:
    """`doubts` are the mean errors, in scores, that remain in each location's newest record after its correction."""

    history: History
    centre: Centre
    effects: Effects | None
    size: Size
    shape: Shape
    doubts: Floats

    def quantiles(self, panel: Panel, horizon: Horizon, cells: Cells, levels: Floats) -> Floats:
        """A row for each cell. NaN where the location has no record yet."""
        panel = corrected(panel, int(cells.steps.min()) - horizon.lead)
        features = self.history.features(panel, horizon, cells)
        columns = self.centre.columns(features)
        centres = features.latest + columns @ self.centre.weights
        if self.effects:
            centres += self.effects.of(panel, horizon, features, columns)
        sizes = self.size.of(_noise(features, centres)) * _staleness(panel, features)
        scores = centres[:, None] + np.hypot(sizes, self.doubts[cells.locations])[:, None] * self.shape.of(
            centres, levels
        )
        return self.history.scale.values(scores, cells.locations[:, None])


def fit_regressed(reported: Panel, horizon: Horizon, signals: Collection[str]) -> Regressed | None:
    """None if there are too few records."""
    training = corrected(reported, reported.shape[1] - 1)
    known = ~np.isnan(by_end(training))
    if training.values is None or not known.any():
        return None
    history = History.learn(training, "calendar" in signals)
    scores = history.scale.scores(training.values)
    has_past = np.arange(scores.shape[1]) >= np.argmax(known, axis=1)[:, None] + horizon.lag
    if (known & has_past).sum() < LEAST_RECORDS or (known & has_past).any(axis=0).sum() < LEAST_PERIODS:
        return None
    steps, locations = np.nonzero((~np.isnan(scores) & has_past & known.any(axis=1, keepdims=True)).T)
    chosen = np.sort(np.random.default_rng(0).choice(len(steps), min(len(steps), MOST_ROWS), replace=False))
    cells = Cells(locations[chosen], steps[chosen])
    features = history.features(training, horizon, cells)
    changes = scores[cells.locations, cells.steps] - features.latest
    is_even = history.scale.power == 1 or history.scale.sparse
    rows = Rows.of(cells.steps, np.ones(len(changes)) if is_even else history.scale.shares(features.latest) ** EMPHASIS)

    centre, expected = fit_centre(history, features, changes, rows)
    effects = None
    if inputs := list(candidates(training, horizon, signals, history.span)):
        columns = np.hstack([one.columns(training, horizon, features) for one in inputs])
        effects, added = fit_effects(inputs, columns, centre.columns(features), changes - expected, rows)
        expected = expected + added
    errors, centres = (changes - expected) / _staleness(training, features), features.latest + expected
    noise = _noise(features, centres)
    size = Size.learn(noise, errors)
    shape = Shape.learn(centres, errors / size.of(noise), banded=history.scale.sparse)
    return Regressed(history, centre, effects, size, shape, _doubts(reported, horizon, history))


def _noise(features: Features, centres: Floats) -> Floats:
    return stacked([*features.noise, centres]) if features.noise else np.zeros((len(centres), 0))


def _staleness(panel: Panel, features: Features) -> Floats:
    """Errors are taken to grow when records are missed, up to twofold, unless training shows otherwise."""
    return np.sqrt(1 + np.minimum(np.floor(features.missed), 0 if panel.is_list else 3))


def _doubts(reported: Panel, horizon: Horizon, history: History) -> Floats:
    """How far recent revisions of records, from the age at which a forecast first knows them, lay from their mean."""
    if reported.versions is None or reported.values is None or reported.is_list:
        return np.zeros(reported.shape[0])
    versions = reported.versions
    first_used = reported.ends[versions.locations, versions.steps] + horizon.lag - horizon.lead
    first = versions.where((versions.since <= first_used) & (first_used < versions.until))
    revisions = history.scale.scores(reported.values) - history.scale.scores(first.put(reported.values, first.values))
    stop = max(reported.shape[1] - history.span - horizon.lag + horizon.lead, 0)
    revisions = revisions[:, max(stop - REVISED_RECORDS * history.span, 0) : stop]
    counts = np.maximum(np.sum(~np.isnan(revisions), axis=1), 1)
    own = np.nansum(np.abs(revisions - (np.nansum(revisions, axis=1) / counts)[:, None]), axis=1) / counts
    return (own + own.mean()) / 2
