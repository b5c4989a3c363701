"""Scans the map of neighbouring places for a rise in a topic's counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.graph.adjacency import Array, from_edges
from groundswell.detect.kinds import with_kinds_of_terms
from groundswell.detect.locations import is_watched
from groundswell.detect.regional import expectation
from groundswell.detect.regional.table import CountTable
from groundswell.detect.scanner import GraphScanner

# All set by judgement. benchmarks/regional_scan.py measures the result.
_MAX_REGIONS = 5
_MAX_TERMS = 8
_MIN_SCORE = 7  # of a candidate: about 3.7 standard deviations. Among dozens of places, weaker ones are common.
_HISTORY_SHOWN = 14  # periods of history in a candidate


@dataclass(frozen=True)
class _Baseline:
    lags: Array  # the earlier periods that a period is compared with. The latest are left out: a rise takes time.
    cycles: tuple[int, ...]  # periods after which ordinary activity repeats: a day, a week
    warm_up: int


_BASELINES = {
    "hour": _Baseline((24 * np.arange(1, 15)[:, None] + [-1, 0, 1]).ravel(), (24, 168), 96),
    "day": _Baseline(np.arange(3, 29), (7,), 12),
    "week": _Baseline(np.arange(2, 17), (), 6),
}


def regional_window(clock: Clock) -> int:
    """How many periods a scan looks back."""
    return int(_BASELINES[clock.unit].lags.max())


def regional_warm_up(clock: Clock) -> int:
    """How many periods of the window must have data for a scan to be made."""
    return _BASELINES[clock.unit].warm_up


def scan_regions(
    counts: pl.DataFrame,
    totals: pl.DataFrame | None,
    coverage: pl.DataFrame,
    neighbours: pl.DataFrame,
    clock: Clock,
    periods: Sequence[int],
    topic: str,
    watch: Sequence[str] = (),
) -> pl.DataFrame:
    """`CANDIDATES` for the regions in which a topic rose, and for the whole area where it rose everywhere.

    A score is a Poisson log-likelihood ratio, divided by the usual variance over the mean.

    Parameters
    ----------
    counts : `COUNTS`
    totals : period, location, posts
        Posts on any subject, if `counts` are of a topic's authors. None for a count file.
    coverage : period, share
        A period without a row is a gap.
    periods
        Those to scan. Gaps and periods without their warm-up give no candidates.
    watch
        If any are given, a region must hold one of these places.
    """
    if not len(periods) or counts.is_empty():
        return pl.DataFrame(schema=schema.CANDIDATES)
    table = CountTable(counts, totals, coverage, min(periods) - regional_window(clock), max(periods))
    scanners, baseline = _Scanners(table, neighbours), _BASELINES[clock.unit]
    rows = [
        {"period": period, "topic": topic, "detector": "regional", **found}
        for period in periods
        if _can_scan(table, period - table.first, baseline)
        for found in _Period(table, period - table.first, baseline).candidates(scanners)
        if is_watched(found["locations"], watch)
    ]
    return with_kinds_of_terms(pl.DataFrame(rows, schema=schema.CANDIDATES))


def _can_scan(table: CountTable, row: int, baseline: _Baseline) -> bool:
    has_data = table.share > 0
    return bool(
        has_data[row]
        and table.seen[row].any()
        and has_data[row - baseline.lags.max() : row].sum() >= baseline.warm_up
        and (has_data[row - baseline.lags] & table.exposure[row - baseline.lags].any(axis=1)).sum() >= 3
    )


class _Scanners:
    """The scanner for each set of places. A period's map holds only the places with data in its own window."""

    def __init__(self, table: CountTable, neighbours: pl.DataFrame) -> None:
        self._graph = from_edges(*table.links(neighbours), len(table.places))
        self.of_places = lru_cache(1)(self._scanner)

    def _scanner(self, columns: tuple[int, ...]) -> GraphScanner:
        return GraphScanner(self._graph[list(columns)][:, list(columns)], replicates=39)


class _Period:
    """One period beside its baseline. Rows are the periods shown or compared with, the last being the one scanned."""

    def __init__(self, table: CountTable, row: int, baseline: _Baseline) -> None:
        self._table = table
        rows = np.union1d(row - baseline.lags, np.arange(row - _HISTORY_SHOWN + 1, row + 1))
        self._rows = rows = rows[table.share[rows] > 0]
        self._usual = usual = np.isin(row - rows, baseline.lags)
        self._last_cycles = [np.flatnonzero(usual & ((row - rows) % cycle == 0))[-2:] for cycle in baseline.cycles]
        self._columns = np.flatnonzero((table.exposure if table.has_totals else table.seen)[rows].any(axis=0))
        self._seen, exposure = table.seen[rows][:, self._columns], table.exposure[rows][:, self._columns]
        self._by_keyword = table.by_keyword(rows)
        volumes = None if table.has_totals else expectation.collection_volumes(self._by_keyword, usual)
        if volumes is not None:
            exposure = np.broadcast_to(volumes[:, None], exposure.shape)
        self._expected = exposure * expectation.usual_rates(self._seen[usual], exposure[usual])

    def candidates(self, scanners: _Scanners) -> Iterator[dict[str, Any]]:
        seen, expected, usual = self._seen, self._expected, self._usual
        lifts = seen.sum(axis=1) / np.maximum(expected.sum(axis=1), 1e-9)
        dispersion = expectation.dispersions(seen[usual], expected[usual] * lifts[usual, None], expected[-1])
        lifts[-1] = lift = expectation.lift_elsewhere(seen[-1], expected[-1], dispersion)
        deviations = expectation.deviations(
            seen[-1], expected[-1] * lift, expectation.grown_dispersion(dispersion, lift)
        )
        placed = np.flatnonzero(self._columns < len(self._table.places))
        elsewhere = np.ones(len(self._columns), bool)
        scanner = scanners.of_places(tuple(self._columns[placed].tolist()))
        for cluster in scanner.scan(ndtr(-deviations[placed]), _MAX_REGIONS):
            region = cluster.nodes[deviations[cluster.nodes] > -1]
            region = region[np.argsort(-deviations[region], kind="stable")]
            elsewhere[region] = cluster.p_value > 0.05
            yield from self._candidate(region, expected[:, region].sum(axis=1) * lifts, self._columns[region])
        yield from self._candidate(np.flatnonzero(elsewhere), expected[:, elsewhere].sum(axis=1), None)

    def _candidate(self, region: Array, expected: Array, columns: Array | None) -> Iterator[dict[str, Any]]:
        """The region's row, if it is above its expectation. `columns` are its places, or None for the whole area."""
        seen, usual = self._seen[:, region].sum(axis=1), self._usual
        repeated_rises = [
            np.min(seen[rows] / np.maximum(expected[rows], 0.5)) for rows in self._last_cycles if len(rows)
        ]
        expected[-1] *= max([1, *repeated_rises])  # what happened in both of the last two cycles is to be expected
        if seen[-1] <= expected[-1] or seen[-1] < 2:
            return
        dispersion = expectation.dispersions(seen[usual, None], expected[usual, None], expected[-1:])[0]
        score = float(expectation.log_ratio(seen[-1], expected[-1]) / dispersion)
        if score < _MIN_SCORE:
            return
        by_keyword = self._by_keyword if columns is None else self._table.by_keyword(self._rows, columns)
        yield {
            "locations": [] if columns is None else self._table.places.gather(columns).to_list(),
            "terms": self._rising_keywords(by_keyword, expected[-1] / max(expected[usual].sum(), 1)),
            "score": score,
            "posts": round(seen[-1]),
            "authors": round(seen[-1]) if self._table.has_totals else None,
            "expected": float(expected[-1]),
            "observed_history": self._history(seen),
            "expected_history": self._history(expected),
            "edges": [],
            "examples": [],
        }

    def _rising_keywords(self, by_keyword: Array, scale: float) -> list[str]:
        """The keywords that rose most, given this period's expected size against the whole baseline's."""
        rise = expectation.log_ratio(by_keyword[-1], (by_keyword[self._usual].sum(axis=0) + 0.5) * scale)
        strongest = np.argsort(-rise, kind="stable")[:_MAX_TERMS]
        return self._table.keywords.gather(strongest[rise[strongest] > max(rise.max() / 20, 0)]).to_list()

    def _history(self, values: Array) -> list[float | None]:
        known = dict(zip((self._rows[-1] - self._rows).tolist(), values.tolist(), strict=True))
        return [known.get(lag) for lag in reversed(range(_HISTORY_SHOWN))]
