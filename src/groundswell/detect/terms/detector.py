"""The default detector, which summarises periods and scans them in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from groundswell.core.clock import Clock
from groundswell.detect.locations import Adjacency, adjacency_of
from groundswell.detect.protocol import Array, Remainder, Summaries, Summary
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.describe import describe, tabulate
from groundswell.detect.terms.hazards import HazardScan
from groundswell.detect.terms.history import Past, read_history
from groundswell.detect.terms.nodes import find_nodes
from groundswell.detect.terms.platforms import comparable, posts_by_platform
from groundswell.detect.terms.revision import revise
from groundswell.detect.terms.scan import find_clusters
from groundswell.detect.terms.stacks import STACK_USES, Stack, packed
from groundswell.detect.terms.summary import Uses, merge, summarise
from groundswell.detect.terms.windows import WINDOWS, Windows

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

# Periods are scanned in batches that share one reading of the past. These bound a batch's memory.
BATCH_USES = 10_000_000
BATCH_PERIODS = 500
_USES_IN_A_CELL = 4  # a place's past takes about as much memory, for each lag, as so many uses


class _Period(NamedTuple):
    number: int
    uses: Uses
    excluded: frozenset[str]  # the platforms that its scan leaves out
    usable: Array  # per lag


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
        return next(self.summarise_each(posts, topics, [0, posts.posts.height]))

    def summarise_each(
        self, posts: "PeriodPosts", topics: Mapping[str, Array], bounds: Sequence[int]
    ) -> Iterator[Summary]:
        return summarise(posts, topics, bounds)

    def revise(self, summary: Summary, remainder: Remainder) -> Summary | None:
        return revise(summary, remainder, lambda posts: self.summarise(posts, {}))

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        adjacency = adjacency_of(self.neighbours)
        for excluded, inputs in self.inputs(periods, summaries):
            for batch in packed(inputs, lambda current: len(current.uses.terms), BATCH_USES):
                yield self._scan_batch(batch, summaries, excluded, adjacency)

    def inputs(
        self, periods: Sequence[int], summaries: Summaries
    ) -> Iterator[tuple[frozenset[str], Iterator[ScanInput]]]:
        """Stretches of the periods whose scans leave out the same platforms: those platforms, and the stacks."""
        windows = self._windows
        platforms = cache(lambda period: posts_by_platform(summaries(period)))
        load = lru_cache(windows.span)(lambda period: None if (found := summaries(period)) is None else Uses.of(found))

        def read(period: int) -> _Period:
            compared = comparable([platforms(period - lag) for lag in range(windows.window + 1)], windows)
            parts = map(load, range(period - windows.span + 1, period + 1))
            return _Period(period, merge([part for part in parts if part]), *compared)

        def size(period: _Period) -> int:
            return max(len(period.uses.terms), _USES_IN_A_CELL * (len(period.uses.places) + 1) * windows.window)

        alike = groupby(map(read, periods), lambda own: (own.excluded, (own.number - periods[0]) // BATCH_PERIODS))
        for (excluded, _), stretch in alike:
            yield excluded, map(self._stacked, packed(stretch, size, STACK_USES))

    def _stacked(self, run: Sequence[_Period]) -> ScanInput:
        periods, parts, excluded, usable = zip(*run, strict=True)
        stack = Stack.of(periods, parts, excluded[0])
        watched = ~stack.is_area & (np.isin(stack.uses.places, list(self.watch)) if self.watch else True)
        starts = np.array([int(self.clock.start(period).timestamp()) for period in periods])
        seconds = round(self.clock.days * 86_400)
        return ScanInput(stack, find_nodes(stack, watched), watched, seconds, starts, np.array(usable))

    def _scan_batch(
        self, batch: Sequence[ScanInput], summaries: Summaries, excluded: frozenset[str], adjacency: Adjacency
    ) -> pl.DataFrame:
        windows, parts = self._windows, []
        max_clusters = ceil(self.candidates_per_day * max(self.clock.days * windows.span, 1 / 4))
        history, rows = read_history(batch, windows, summaries, excluded)
        for current, own_rows in zip(batch, rows, strict=True):
            past = Past(history, current, own_rows, windows)
            hazards = HazardScan(current, past, adjacency, windows)
            of_all_posts, *of_topics = map(hazards.with_kinds, find_clusters(current, past, windows, max_clusters))
            pooled, left = hazards.describe(of_all_posts, max_clusters)
            parts += pooled + [describe(current, own, past, windows) for own in (left, *of_topics) if len(own.scores)]
        return tabulate(parts)
