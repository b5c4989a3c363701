"""The default detector, which summarises periods and scans them in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from math import ceil
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import polars as pl

from groundswell.core.clock import Clock
from groundswell.detect.locations import adjacency_of
from groundswell.detect.protocol import Array, Remainder, Summaries, Summary
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.describe import describe, tabulate
from groundswell.detect.terms.hazards import HazardScan
from groundswell.detect.terms.history import read_history
from groundswell.detect.terms.nodes import find_nodes
from groundswell.detect.terms.platforms import comparable, included_posts, posts_by_platform
from groundswell.detect.terms.reports import Reports
from groundswell.detect.terms.revision import revise
from groundswell.detect.terms.scan import find_clusters
from groundswell.detect.terms.summary import Uses, merge, summarise
from groundswell.detect.terms.windows import WINDOWS, Windows

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

# Periods are scanned in batches that share one reading of the past. These bound a batch's memory.
BATCH_USES = 10_000_000
BATCH_PERIODS = 500


@dataclass(frozen=True)
class TermDetector:
    """Finds unusually many reports of a hazard, and terms that unusually many authors use together.

    Parameters
    ----------
    clock
        The periods: hours, days or weeks.
    watch
        The locations that give candidates; all if empty. The others still set expectations.
    candidates_per_day
        How many of the best clusters to keep, of all posts and of each topic's. Several times the alert budget.
    neighbours
        `NEIGHBOURS`, over which reports of one kind are pooled.
    """

    clock: Clock
    watch: Sequence[str] = ()
    candidates_per_day: int = 40
    neighbours: pl.DataFrame | None = field(default=None, repr=False, compare=False)
    reads_text: ClassVar[bool] = False

    @classmethod
    def create(cls, clock: Clock, alerts_per_day: float, watch: Sequence[str], neighbours: pl.DataFrame | None) -> Self:
        return cls(clock, watch, max(40, ceil(4 * alerts_per_day)), neighbours)

    @property
    def window(self) -> int:
        return self._windows.window

    @property
    def warm_up(self) -> int:
        return self._windows.warm_up

    @property
    def span(self) -> int:
        return self._windows.span

    @property
    def _windows(self) -> Windows:
        return WINDOWS[self.clock.unit]

    def summarise(self, posts: "PeriodPosts", topics: Mapping[str, Array]) -> Summary:
        uses, runs = summarise(posts, topics)
        return {**vars(uses), "runs": runs[:, 0], "run_ids": uses.ids[runs[:, 1]]}

    def revise(self, summary: Summary, remainder: Remainder) -> Summary | None:
        return revise(summary, remainder, lambda posts: self.summarise(posts, {}))

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        batch: list[ScanInput] = []
        batch_excluded, size = frozenset[str](), 0
        for current, excluded in self.inputs(periods, summaries):
            if batch and (excluded != batch_excluded or current.period - batch[0].period >= BATCH_PERIODS):
                yield from self._scan_batch(batch, summaries, batch_excluded)
                batch, size = [], 0
            batch.append(current)
            batch_excluded, size = excluded, size + len(current.uses.terms)
            if size >= BATCH_USES or current.period == periods[-1]:
                yield from self._scan_batch(batch, summaries, batch_excluded)
                batch, size = [], 0

    def inputs(self, periods: Sequence[int], summaries: Summaries) -> Iterator[tuple[ScanInput, frozenset[str]]]:
        """Each period's nodes, and the platforms that its scan leaves out."""
        windows = self._windows
        platforms = cache(lambda period: posts_by_platform(summaries(period)))
        load = lru_cache(windows.span)(lambda period: None if (found := summaries(period)) is None else Uses.of(found))
        for period in periods:
            excluded, usable = comparable([platforms(period - lag) for lag in range(windows.window + 1)], windows)
            uses = merge([part for part in map(load, range(period - windows.span + 1, period + 1)) if part])
            included = included_posts(uses.platform_names, uses.platforms, excluded)
            watched = np.isin(uses.places, list(self.watch)) if self.watch else np.ones(len(uses.places), np.bool_)
            start = int(self.clock.start(period).timestamp())
            nodes = find_nodes(uses, included, watched)
            yield (
                ScanInput(period, start, round(self.clock.days * 86_400), uses, nodes, included, watched, usable),
                excluded,
            )

    def _scan_batch(
        self, batch: Sequence[ScanInput], summaries: Summaries, excluded: frozenset[str]
    ) -> Iterator[pl.DataFrame]:
        windows = self._windows
        max_clusters = ceil(self.candidates_per_day * max(self.clock.days * windows.span, 1 / 4))
        window = range(batch[0].period - windows.window, batch[-1].period + 1)
        history, rows = read_history([(current.uses, current.nodes) for current in batch], window, summaries, excluded)
        adjacency, parts = adjacency_of(self.neighbours), []
        reports = lru_cache(max(windows.pooled))(partial(read_reports, summaries, excluded))
        for current, row in zip(batch, rows, strict=True):
            past = history.past_of(current, row, windows)
            hazards = HazardScan(current, past, reports, adjacency, windows)
            of_all_posts, *of_topics = map(hazards.with_kinds, find_clusters(current, past, windows, max_clusters))
            pooled, left = hazards.describe(of_all_posts, max_clusters)
            parts += pooled + [describe(current, own, past, windows) for own in (left, *of_topics) if len(own.scores)]
        table = tabulate(parts)
        ends = np.searchsorted(table["period"].to_numpy(), [current.period for current in batch], "right").tolist()
        for begin, end in zip([0, *ends], ends, strict=False):
            yield table[begin:end]


def read_reports(summaries: Summaries, excluded: frozenset[str], period: int) -> Reports | None:
    """A period's reports, without those of the `excluded` platforms."""
    if (summary := summaries(period)) is None:
        return None
    return Reports.of(summary, included_posts(summary["platform_names"], summary["platforms"], excluded))
