"""The past of the nodes of several periods, read from each earlier summary once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundswell.core.jit import kernel
from groundswell.core.kinds import HAZARDS, SUBKINDS
from groundswell.detect.protocol import Array, Summaries
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.groups import distinct, positions
from groundswell.detect.terms.reports import Reports, by_subkind
from groundswell.detect.terms.stacks import STACK_USES, Stack, packed
from groundswell.detect.terms.summary import Uses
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
    volume: Array  # (periods, places); 0 in a gap
    authors: Array  # (periods, places)
    kinds: Array  # (periods, places, kinds of hazard): the weighted authors who report each
    subkinds: Array  # (periods, subkinds): the weight of the whole area's reports
    reports: Reports  # of the periods that can be pooled. Their `places` are `report_keys`.

    def report_keys(self, periods: Array, names: Array) -> Array:
        return _report_keys(self.places, periods, names)


class Past:
    """The history as the periods of a stack see it. Its tables go by lag, and then by the stack's places."""

    def __init__(self, history: History, current: ScanInput, rows: Array, windows: Windows) -> None:
        stack, now = current.stack, current.stack.periods - history.first
        self.history, self.rows = history, rows  # those of the nodes
        self.columns = now[stack.period_of]  # per place: that of its period
        self.sets, self.usable = windows.comparison_sets(), current.usable.T[:, stack.period_of]
        cells = (self.columns - np.arange(windows.window + 1)[:, None]) * history.volume.shape[1]
        cells += _numbers(history.places, stack)
        self.volume, self.authors = history.volume.take(cells), history.authors.take(cells)
        self.kinds = history.kinds.reshape(-1, len(HAZARDS)).take(cells, axis=0)
        # Per period: summed over the periods before any that are pooled.
        before = np.cumsum(history.subkinds, axis=0) - history.subkinds
        self.subkinds = before[now + 1 - max(windows.pooled)] - before[now - windows.window]

    def by_set(self, table: Array) -> list[Array]:
        """For each of the `sets`, its lags of one of the tables, with zeros where they are not usable."""
        if not self.usable.all():
            table = (table.T * self.usable.T).T
        return [table[members] for members in self.sets >= 0]


def _numbers(places: Array, stack: Stack) -> Array:
    """The position of each of a stack's places among a history's, or -1."""
    return np.where(stack.is_area, len(places), positions(places, stack.uses.places))


def _report_keys(places: Array, periods: Array, names: Array) -> Array:
    """Numbers that ascend with the period and then the name. Each of `places` has one of its own in each period."""
    return (periods << 32) + np.searchsorted(places, names) + np.searchsorted(places, names, "right")


def read_history(
    scans: Sequence[ScanInput], windows: Windows, summaries: Summaries, excluded: frozenset[str]
) -> tuple[History, list[Array]]:
    """Count the posts of the scans' windows, without the `excluded` platforms. Also returns their nodes' rows."""
    periods = range(scans[0].stack.periods[0] - windows.window, scans[-1].stack.periods[-1] + 1)
    first_pooled = scans[0].stack.periods[0] - max(windows.pooled) + 1
    places, hashes, pairs, keys = _wanted(scans)
    wanted = np.searchsorted(pairs, np.arange(len(places) + 2) << 32), (pairs & 0xFFFFFFFF).astype(np.uint32) + 1

    volume, authors = np.zeros((2, len(periods), len(places) + 1))
    kinds = np.zeros((len(periods), len(places) + 1, len(HAZARDS)), np.float32)
    subkinds = np.zeros((len(periods), len(SUBKINDS)))
    found, pooled, starts = [], [], np.zeros(len(pairs) + 2, np.int64)
    sums = np.zeros((2, len(hashes) + 1), np.int64)
    parts = ((period, Uses.of_past(own)) for period in periods if (own := summaries(period)) is not None)
    for run in packed(parts, lambda part: len(part[1].terms), STACK_USES):
        stack = Stack.of([period for period, _ in run], [uses for _, uses in run], excluded)
        uses, numbers, period_of = stack.uses, _numbers(places, stack), stack.periods[stack.period_of]
        columns, capacity = period_of - periods.start, min(2 * len(uses.terms), len(run) * len(pairs)) + 1
        entries = np.empty(capacity, np.int32), np.empty(capacity, np.int16), np.empty(capacity, np.float32)
        posts = (uses.bounds, stack.included, uses.starts, uses.terms, uses.weights)
        terms = (positions(hashes, uses.hashes) + 1).astype(np.uint32)
        size = _count(*posts, columns, numbers, terms, *wanted, sums, volume, starts[2:], *entries)
        found.append([array[:size].copy() for array in entries])

        known, reports = numbers >= 0, Reports.of(stack)
        authors[columns[known], numbers[known]] = stack.count_authors()[known]
        kinds[columns[known], numbers[known]] = reports.by_kind(stack)[known]
        by_period = by_subkind(stack.period_of[reports.places], reports.subkinds, reports.reports, len(run))
        subkinds[columns[stack.areas]] = by_period
        reports = reports.take(period_of[reports.places] >= first_pooled)
        pooled.append(replace(reports, places=_report_keys(places, period_of, uses.places)[reports.places]))
    np.cumsum(starts, out=starts)
    matrix = np.empty(starts[-1], np.int16), np.empty(starts[-1], np.float32)
    while found:
        _append(*found.pop(0), starts[1:], *matrix)
    history = History(
        periods.start, places, starts[:-1], *matrix, volume / ONE, authors, kinds, subkinds, Reports.joined(pooled)
    )
    return history, [np.searchsorted(pairs, key) for key in keys]


def _wanted(scans: Sequence[ScanInput]) -> tuple[Array, Array, Array, list[Array]]:
    """The nodes' sorted places and hashes, each distinct `place << 32 | term` by those, and each scan's nodes so."""
    places = np.unique(np.concatenate([scan.uses.places for scan in scans]))
    common = [scan.nodes.terms[scan.stack.is_area[scan.nodes.places]] for scan in scans]
    hashes = distinct(np.concatenate([scan.uses.hashes[terms] for scan, terms in zip(scans, common, strict=True)]))
    keys = []
    for scan, terms in zip(scans, common, strict=True):
        number = np.zeros(len(scan.uses.hashes), np.int64)
        number[terms] = np.searchsorted(hashes, scan.uses.hashes[terms])
        keys.append(_numbers(places, scan.stack)[scan.nodes.places] << 32 | number[scan.nodes.terms])
    return places, hashes, distinct(np.concatenate(keys)), keys


@kernel
def _count(
    posts: Array,
    included: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    place_columns: Array,
    place_numbers: Array,
    term_numbers: Array,
    bounds: Array,
    wanted: Array,
    sums: Array,
    volume: Array,
    lengths: Array,
    rows: Array,
    columns: Array,
    counts: Array,
) -> int:
    """List a stack's counts that are not zero. Place j of the history wants `wanted[bounds[j]:bounds[j + 1]]`.

    `sums` is all zeros. It is for a place's terms and the whole area's, with a first column for all unwanted terms.
    """
    area, size = volume.shape[1] - 1, 0
    for place in range(len(place_numbers)):
        column, number, weight = place_columns[place], place_numbers[place], 0
        for post in range(posts[place], posts[place + 1]):
            if included[post]:
                for at in range(starts[post], starts[post + 1]):
                    term, own = term_numbers[np.uint32(terms[at])], weights[at]
                    sums[0, term] += own
                    sums[1, term] += own
                    weight += own
        volume[column, area] += weight
        if number >= 0:
            volume[column, number] += weight
            which = 1 if number == area else 0
            for row in range(bounds[number], bounds[number + 1]):
                total, sums[which, wanted[row]] = sums[which, wanted[row]], 0
                rows[size], columns[size], counts[size] = row, column, total / ONE
                lengths[row] += total > 0  # a branch could not be predicted
                size += total > 0
        for at in range(starts[posts[place]], starts[posts[place + 1]]):
            sums[0, term_numbers[np.uint32(terms[at])]] = 0
    return size


@kernel
def _append(rows: Array, new_columns: Array, values: Array, ends: Array, columns: Array, counts: Array) -> None:
    """Add the values at the `ends` of their rows, and move those ends on."""
    for at in range(len(rows)):
        end = ends[rows[at]]
        columns[end], counts[end] = new_columns[at], values[at]
        ends[rows[at]] = end + 1
