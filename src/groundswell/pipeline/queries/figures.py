"""Gives the default detector's `Explainer` the summaries that the last run left in the cache."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from groundswell.core.arrays import ArrayReader
from groundswell.detect.protocol import Summary
from groundswell.detect.registry import make_detector
from groundswell.detect.terms import TermDetector
from groundswell.detect.terms.explain import Explainer
from groundswell.pipeline.inputs import read_queries
from groundswell.pipeline.periods import Recipe, plan
from groundswell.pipeline.queries.snapshot import Snapshot
from groundswell.pipeline.summaries import SavedSummary, revised
from groundswell.sources.live.filters import changed_words
from groundswell.store import authors, coverage

_MOST_POSTS = 2_000_000  # whose summaries are made in memory where the cache lacks them: some tens of seconds' work


def explainer(
    snapshot: Snapshot, period: int, locations: Sequence[str], neighbours: pl.DataFrame, reader: ArrayReader
) -> Explainer | None:
    """None for another detector, or where the cache lacks too much."""
    settings, timeline, method = snapshot.settings, snapshot.timeline, snapshot.settings.detect.method
    detector = make_detector(method, snapshot.clock, settings.detect.alerts_per_day)
    if not isinstance(detector, TermDetector) or period not in snapshot.periods:
        return None
    mute, queries = tuple(settings.detect.mute), read_queries(snapshot.folder, settings)
    recipe = Recipe(snapshot.locator, queries, {method: detector}, mute, authors.owners(snapshot.store, mute))
    changes = coverage.filter_changes(snapshot.store, snapshot.clock)
    restarts = [when + 1 for when, *filters in changes if when < period and changed_words(*filters) != set()]
    window, paths = range(max([period - detector.window, *restarts]), period + 1), {}
    for each, entries in plan(timeline, recipe).items():
        whole = entries.summaries[method]
        choices = [whole, revised(whole)] if each <= period - detector.span else [whole]
        if each in window:
            is_cut = timeline.span(each)[1] > snapshot.end
            paths[each] = None if is_cut else next((path for path in choices if path.exists()), None)
    if sum(timeline.posts[each] for each, path in paths.items() if not path) > _MOST_POSTS:
        return None

    @cache
    def summary(each: int) -> Summary | None:
        if each not in paths:
            return None
        if path := paths[each]:
            return SavedSummary(path, reader)
        posts, kept = snapshot.prepared(each)
        return detector.summarise(posts if kept is None else posts.where(kept), {})

    return Explainer(replace(detector, neighbours=neighbours), period, summary, locations)
