"""Reads the reports of pools: what they name, where and when they were written, and how strong that makes each pool."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from groundswell.core.kinds import HAZARDS
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.evidence import agreement_evidence, burst_evidence
from groundswell.detect.terms.groups import first_largest, groups_of, paired, ranges, running_sums
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.pools import Pool
from groundswell.detect.terms.regions import regions_of_reports, watched_names
from groundswell.detect.terms.reports import KIND_OF, WEIGHT_FOR, Reports, by_subkind, main_subkinds
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows

# Chosen one by one with `benchmarks/hazards.py`, on its open half.
POOL_WEIGHT = 2.0  # see `hazards.CLUSTER_WEIGHT`
MAX_EVIDENCE = 3.0  # that timing and agreement add, as a multiple of the pool's score

# Set by judgement.
_MIN_NAMED_SHARE = 0.6  # of a pool's weight: that of the reports that name its kind or a related one


@dataclass(frozen=True)
class Pooled:
    """Pools and their reports. A pool's are adjacent, and those of an earlier period have -1 for their `posts`."""

    pool_of: Array  # for each of `reports`
    reports: Reports
    pools: Array  # the `Pool`s. This and the rest have an item per pool.
    period_of: Array
    kinds: Array
    lengths: Array
    seen: Array
    expected: Array
    scores: Array
    locations: Array  # lists of names, or None where nothing is watched
    subkinds: Array

    def where(self, chosen: Array) -> "Pooled":
        """The pools that a mask chooses."""
        columns = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[2:]}
        kept = chosen[self.pool_of]
        return Pooled((np.cumsum(chosen) - 1)[self.pool_of[kept]], self.reports.take(kept), **columns)

    def with_reports(self, chosen: Array) -> "Pooled":
        return replace(self, pool_of=self.pool_of[chosen], reports=self.reports.take(chosen))

    def weights(self) -> Array:
        """What each report weighs for its pool's kind."""
        return self.reports.weights_for(self.kinds[self.pool_of]) / ONE

    def tell_of_kind(self) -> Array:
        return self.reports.tell_of(self.kinds[self.pool_of])

    def sums(self, values: Array) -> Array:
        """For each pool, from a value for each report."""
        return np.bincount(self.pool_of, values, len(self.pools))

    def onsets(self, period_seconds: int) -> Array:
        """The time of the report from which on they came faster than usual. Earlier ones are the ordinary few."""
        pool_of, weights = self.pool_of, self.weights()
        order = np.lexsort((weights, self.reports.seconds, pool_of))
        seconds, weights = self.reports.seconds[order], weights[order]
        ratio, elapsed = (
            np.maximum(self.seen / self.expected, 2.0)[pool_of],
            seconds - seconds[pool_of.searchsorted(pool_of)],
        )
        usual = self.expected[pool_of] * elapsed / (self.lengths[pool_of] * period_seconds)
        after = running_sums(pool_of, weights) * np.log(ratio) - (ratio - 1) * usual  # the log-likelihood ratio so far
        depths = np.maximum.accumulate(paired(pool_of, weights * np.log(ratio) - after))  # of its lowest point before
        return seconds[np.searchsorted(depths, depths[first_largest(pool_of, after + depths.imag)])]


def places_of(pools: Sequence[Pool] | Array) -> tuple[Array, Array]:
    """Each pair of a pool and one of its places."""
    places = np.array([place for pool in pools for place in pool.places], np.int64)
    return groups_of(np.array([len(pool.places) for pool in pools], np.int64)), places


def read_pools(current: ScanInput, past: Past, reports: Reports, pools: Sequence[Pool], windows: Windows) -> Pooled:
    """The pools that name a kind and are in a watched place, with the reports that are shown as their posts."""
    pooled = _gather(current, past, reports, pools, windows)
    weights, is_shown_now = pooled.weights(), pooled.tell_of_kind() & (pooled.reports.posts >= 0)
    names_a_kind = pooled.sums(weights * (pooled.reports.subkinds >= 0)) >= _MIN_NAMED_SHARE * pooled.sums(weights)
    pooled = pooled.where(names_a_kind & (pooled.sums(is_shown_now) > 0))

    own, size, shown = pooled.reports, len(pooled.pools), pooled.with_reports(pooled.tell_of_kind())
    cells = shown.pool_of * len(HAZARDS) + KIND_OF[shown.reports.subkinds]
    kinds = np.bincount(cells, shown.reports.reports, size * len(HAZARDS)).reshape(-1, len(HAZARDS)).argmax(axis=1)
    named = by_subkind(pooled.pool_of, own.subkinds, own.reports, size)
    subkinds, excess = main_subkinds(named, kinds), pooled.seen - pooled.expected

    def share_of_subkind(weights: Array) -> Array:
        weights = weights * WEIGHT_FOR[KIND_OF[:-1]].T[pooled.kinds]
        return weights[np.arange(size), subkinds] / np.cumsum(weights, axis=1)[:, -1]

    evidence = agreement_evidence(
        share_of_subkind(named), share_of_subkind(past.subkinds[pooled.period_of] + 1), excess
    )
    now = pooled.with_reports(own.posts >= 0)
    evidence += burst_evidence(current.times, now.period_of, excess, now.pool_of, now.reports.seconds, now.weights())
    scores = POOL_WEIGHT * (pooled.scores + np.minimum(evidence, MAX_EVIDENCE * pooled.scores))
    locations = _locations(current, shown.with_reports(shown.reports.posts >= 0))
    is_watched = np.array([names is not None for names in locations], np.bool_)
    return replace(shown, scores=scores, subkinds=subkinds, locations=locations).where(is_watched)


def _gather(current: ScanInput, past: Past, reports: Reports, pools: Sequence[Pool], windows: Windows) -> Pooled:
    """The pools as found, with all the reports that count for them: the period's own, and then the earlier."""
    stack, history, (pool_of, places) = current.stack, past.history, places_of(pools)
    kinds, lengths = np.array([(pool.kind, pool.length) for pool in pools], np.int64).reshape(-1, 2).T
    seen, expected, scores = np.array([(pool.seen, pool.expected, pool.score) for pool in pools]).reshape(-1, 3).T
    period_of = stack.period_of[np.array([pool.places[0] for pool in pools], np.int64)]

    def between(table: Reports, owners: Array, lowest: Array, highest: Array) -> tuple[Array, Reports]:
        order = np.lexsort((lowest, owners))
        firsts = np.searchsorted(table.places, lowest[order])
        counts = np.searchsorted(table.places, highest[order], "right") - firsts
        return np.repeat(owners[order], counts), table.take(ranges(firsts, counts))

    is_area = stack.is_area[places]
    owners, now = between(reports, pool_of, np.where(is_area, stack.first_places[period_of[pool_of]], places), places)
    n_earlier = lengths[pool_of] - windows.span
    pair = groups_of(n_earlier)
    periods = ranges(stack.periods[period_of[pool_of]] - lengths[pool_of] + 1, n_earlier)
    keys = history.report_keys(periods, current.uses.places[places[pair]])
    ends = np.where(is_area[pair], [periods << 32, (periods + 1 << 32) - 1], keys)
    earlier_owners, earlier = between(history.reports, pool_of[pair], *ends)

    owners = np.append(owners, earlier_owners)
    found = Reports.joined([now, replace(earlier, posts=np.full(len(earlier_owners), -1))])
    kept = np.flatnonzero(found.weights_for(kinds[owners]))
    kept, size = kept[np.argsort(owners[kept], kind="stable")], len(pools)
    by_pool = (np.fromiter(pools, object, size), period_of, kinds, lengths, seen, expected, scores)
    return Pooled(owners[kept], found.take(kept), *by_pool, np.full(size, None), np.full(size, -1))


def _locations(current: ScanInput, pooled: Pooled) -> Array:
    pool_of, places = places_of(pooled.pools)
    locations = watched_names(current, pool_of, places, len(pooled.pools))
    is_wide = np.bincount(pool_of, current.stack.is_area[places], len(locations)) > 0
    wide = pooled.where(is_wide)
    locations[is_wide] = regions_of_reports(current, wide.period_of, wide.pool_of, wide.reports.posts)
    return locations
