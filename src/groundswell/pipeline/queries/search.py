"""Finds posts by their words, place, kind and time."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from groundswell.core.answers import Found
from groundswell.core.clock import micros, moment
from groundswell.core.errors import InputError
from groundswell.core.kinds import KINDS
from groundswell.core.schema import stack
from groundswell.detect.protocol import Array
from groundswell.pipeline.index import Index
from groundswell.pipeline.queries.arguments import When, read_kind, read_span
from groundswell.pipeline.queries.snapshot import LISTED, Snapshot
from groundswell.pipeline.queries.wanted import Wanted, read_words

MOST_POSTS = 1000  # on a page
# Words that fewer posts have are matched only in those that may be quoted. Otherwise the counts would give away an
# opted-out post's text, word by word. Set by judgement.
COMMON = 5


@dataclass(frozen=True)
class Criteria:
    wanted: Wanted
    locations: Collection[str] | None
    kind: str | None
    start: int  # in microseconds
    end: int
    only_quotable: bool = False

    def periods(self, snapshot: Snapshot) -> range:
        """From the first to the last that has posts, as far as they lie in the span."""
        if not snapshot.periods or self.start >= self.end:
            return range(0)
        clock, first, last = snapshot.clock, snapshot.periods[0], snapshot.periods[-1]
        end = min(self.end, snapshot.timeline.span(last)[1])
        return range(max(first, clock.period(moment(self.start))), clock.period(moment(end - 1)) + 1)

    def matches(self, snapshot: Snapshot) -> Iterator[tuple[int, Index, Array]]:
        """Each period with matching posts, the latest first, with its index and their rows."""
        for period in filter(self.periods(snapshot).__contains__, reversed(snapshot.periods)):
            index = snapshot.index(period)
            found = np.ones(len(index.ids), np.bool_)
            for phrases in self.wanted:
                found &= index.rows_with(phrases)
            if self.kind:
                found &= index.kinds == KINDS.index(self.kind)
            if not len(rows := np.flatnonzero(found & index.quotable if self.only_quotable else found)):
                continue
            if self.locations is not None:
                rows = rows[np.array([name in self.locations for name in index.locations])[index.places[rows]]]
            times = index.times[rows]
            if len(rows := rows[(times >= self.start) & (times < self.end)]):
                yield period, index, rows

    def discreet(self, snapshot: Snapshot) -> "Criteria":
        """Without the opted-out posts, unless the words are `COMMON`."""
        total = 0
        for *_, rows in self.matches(snapshot) if self.wanted else ():
            if (total := total + len(rows)) >= COMMON:
                return self
        return replace(self, only_quotable=bool(self.wanted))


def search(
    snapshot: Snapshot,
    words: str | Sequence[str],
    place: str | None,
    kind: str | None,
    since: When | None,
    until: When | None,
    limit: int,
    offset: int,
) -> Found:
    if not 0 <= limit <= MOST_POSTS or offset < 0:
        raise InputError(f"The limit must be from 0 to {MOST_POSTS:,}, and the offset 0 or more.")
    start = micros(read_span(since, snapshot.clock.timezone)[0]) if since else 0
    end = micros(read_span(until, snapshot.clock.timezone)[1]) if until else snapshot.end
    if until and start > end:
        raise InputError(f"The search would end ({until}) before it begins ({since}).")
    locations = (
        set(snapshot.locations_in(place)) if place and place.strip() and not snapshot.is_whole_area(place) else None
    )
    criteria = Criteria(read_words(words, snapshot.store), locations, read_kind(kind), start, min(end, snapshot.end))
    criteria = criteria.discreet(snapshot)

    by_period, by_place, listed, page = {}, Counter[str](), 0, []
    for period, index, rows in criteria.matches(snapshot):
        by_period[period] = len(rows)
        counts = np.bincount(index.places[rows])
        by_place.update({index.locations[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist()})
        rows = rows[index.quotable[rows] & snapshot.settings.detect.examples]
        first, last = max(offset - listed, 0), min(offset + limit - listed, len(rows))
        if first < last:
            times = index.times[rows]
            newest = snapshot.listed(period, index, rows[times >= np.partition(times, -last)[-last]])
            page.append(newest.sort("time", "digest", "location", "id", descending=True)[first:last])
        listed += len(rows)
    places = pl.DataFrame(
        [(name or None, posts) for name, posts in sorted(by_place.items(), key=lambda item: (-item[1], item[0]))],
        {"location": pl.String, "posts": pl.Int64},
        orient="row",
    )
    total, dates = by_place.total(), _by_date(snapshot, criteria.periods(snapshot), by_period)
    return Found(total, total - listed, snapshot.quoted(stack(page, LISTED)), dates, places)


def _by_date(snapshot: Snapshot, periods: range, counts: dict[int, int]) -> pl.DataFrame:
    known = {*snapshot.periods, *snapshot.results.coverage.filter(pl.col("share") > 0)["period"]}
    posts = [counts.get(period, 0) if period in known else None for period in periods]
    table = pl.DataFrame({"period": periods, "posts": posts}, {"period": pl.Int32, "posts": pl.Int64})
    return table.select(snapshot.clock.dates(pl.col("period")).alias("date"), "posts")
