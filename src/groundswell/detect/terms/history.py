"""The past of the nodes of several periods, read from each earlier summary once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundswell.core.jit import kernel
from groundswell.core.kinds import HAZARDS, SUBKINDS
from groundswell.detect.protocol import Array, Summaries
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.nodes import Nodes
from groundswell.detect.terms.platforms import included_posts
from groundswell.detect.terms.reports import Reports, by_subkind
from groundswell.detect.terms.summary import PER_POST, Uses, count_authors, is_independent
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows


@dataclass(frozen=True)
class History:
    """A sparse matrix of counts, with a row per (place, term) and a column per period from `first` on.

    Row r has `counts[starts[r]:starts[r + 1]]`, in ascending `columns`. The whole area is the last place.
    """

    first: int
    places: Array  # sorted names
    starts: Array
    columns: Array
    counts: Array
    volume: Array  # (places, periods); 0 in a gap
    authors: Array  # (places, periods)
    kinds: Array  # (places, periods, kinds of hazard): the weighted authors who report each
    subkinds: Array  # (periods, subkinds): the weight of the whole area's reports

    def past_of(self, current: ScanInput, rows: Array, windows: Windows) -> "Past":
        """`rows` are those of the period's nodes."""
        places = np.append(np.searchsorted(self.places, current.uses.places), len(self.places))
        now = current.period - self.first
        by_lag = (
            table[places, now - windows.window : now + 1][:, ::-1] for table in (self.volume, self.authors, self.kinds)
        )
        subkinds = self.subkinds[now - windows.window : now + 1 - max(windows.pooled)].sum(axis=0)
        return Past(self, rows, now, windows.comparison_sets(current.usable), subkinds, *by_lag)


@dataclass(frozen=True)
class Past:
    """The history as one period sees it. Its tables have a row for each of that period's places, and go by lag."""

    history: History
    rows: Array  # of the period's nodes
    column: int  # of the period
    sets: Array  # see `Windows.comparison_sets`
    subkinds: Array  # summed over the periods before any that are pooled
    volume: Array
    authors: Array
    kinds: Array


def _positions(known: Array, wanted: Array) -> Array:
    """Where each wanted value is among the sorted known ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


def read_history(
    scans: Sequence[tuple[Uses, Nodes]], periods: range, summaries: Summaries, excluded: frozenset[str]
) -> tuple[History, list[Array]]:
    """Count the posts of `periods`, without the `excluded` platforms. Also returns the rows of each scan's nodes."""
    places = np.unique(np.concatenate([uses.places for uses, _ in scans]))
    common = [nodes.terms[nodes.bounds[-2] :] for _, nodes in scans]
    hashes = _distinct(np.concatenate([uses.hashes[terms] for (uses, _), terms in zip(scans, common, strict=True)]))
    keys = []
    for (uses, nodes), terms in zip(scans, common, strict=True):
        number = np.zeros(len(uses.hashes), np.int64)
        number[terms] = np.searchsorted(hashes, uses.hashes[terms])
        place = np.append(np.searchsorted(places, uses.places), len(places))
        keys.append(place[nodes.places] << 32 | number[nodes.terms])
    pairs = _distinct(np.concatenate(keys))
    wanted = np.searchsorted(pairs, np.arange(len(places) + 2) << 32), (pairs & 0xFFFFFFFF).astype(np.int32)

    volume, authors = np.zeros((2, len(periods), len(places) + 1))
    kinds = np.zeros((len(periods), len(places) + 1, len(HAZARDS)), np.float32)
    subkinds = np.zeros((len(periods), len(SUBKINDS)))
    found, rows, counts = [], np.empty(len(pairs), np.int32), np.empty(len(pairs), np.float32)
    starts = np.zeros(len(pairs) + 2, np.int64)
    for column, period in enumerate(periods):
        if (summary := summaries(period)) is None:
            continue
        arrays = {name: summary[name] for name in ("places", "bounds", *PER_POST)}
        included = included_posts(summary["platform_names"], summary["platforms"], excluded)
        posts = (arrays["bounds"], included, summary["starts"], summary["terms"], summary["weights"])
        numbers = _positions(places, arrays["places"]), _positions(hashes, summary["hashes"])
        size = _count(*posts, *numbers, *wanted, volume[column], starts[2:], rows, counts)
        rows_there = np.append(numbers[0], len(places))
        known, independent = rows_there >= 0, included & is_independent(arrays["shares"])
        authors[column, rows_there[known]] = count_authors(arrays["bounds"], arrays["authors"], independent)[known]
        reports = Reports.of(arrays, included)
        kinds[column, rows_there[known]] = reports.by_kind()[known]
        subkinds[column] = by_subkind(reports.subkinds, reports.reports)
        found.append((column, rows[:size].copy(), counts[:size].copy()))
    np.cumsum(starts, out=starts)
    columns, counts = np.empty(starts[-1], np.int16), np.empty(starts[-1], np.float32)
    for column, rows, values in found:
        _append(column, rows, values, starts[1:], columns, counts)
    history = History(
        periods.start, places, starts[:-1], columns, counts, volume.T / ONE, authors.T, kinds.swapaxes(0, 1), subkinds
    )
    return history, [np.searchsorted(pairs, key) for key in keys]


def _distinct(values: Array) -> Array:
    """As `np.unique`, which is several times slower on integers."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


@kernel
def _count(
    posts: Array,
    included: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    place_numbers: Array,
    term_numbers: Array,
    bounds: Array,
    wanted: Array,
    volume: Array,
    lengths: Array,
    rows: Array,
    counts: Array,
) -> int:
    """List one period's count for each row that has any. Place j wants `wanted[bounds[j]:bounds[j + 1]]`."""
    area = len(volume) - 1
    n_terms = bounds[-1] - bounds[area]
    local, overall = np.zeros(n_terms + 1, np.int64), np.zeros(n_terms + 1, np.int64)  # the last for all other terms
    size = 0
    for place in range(len(place_numbers) + 1):
        number, sums = area, overall
        if place < len(place_numbers):
            number, sums = place_numbers[place], local
            weight = 0
            for post in range(posts[place], posts[place + 1]):
                if included[post]:
                    for at in range(starts[post], starts[post + 1]):
                        local[term_numbers[terms[at]]] += weights[at]
                        overall[term_numbers[terms[at]]] += weights[at]
                        weight += weights[at]
            volume[area] += weight
            if number >= 0:
                volume[number] = weight
        if number >= 0:
            for row in range(bounds[number], bounds[number + 1]):
                if sums[wanted[row]]:
                    rows[size], counts[size] = row, sums[wanted[row]] / ONE
                    lengths[row] += 1
                    size += 1
        if place < len(place_numbers):
            for at in range(starts[posts[place]], starts[posts[place + 1]]):
                local[term_numbers[terms[at]]] = 0
    return size


@kernel
def _append(column: int, rows: Array, values: Array, ends: Array, columns: Array, counts: Array) -> None:
    """Add one period's values at the `ends` of their rows, and move those ends on."""
    for at in range(len(rows)):
        end = ends[rows[at]]
        columns[end], counts[end] = column, values[at]
        ends[rows[at]] = end + 1
