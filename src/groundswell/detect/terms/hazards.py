"""Makes one candidate of each pool of reports and the clusters of terms that tell of the same event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundswell.core.kinds import HAZARDS
from groundswell.detect.locations import Adjacency
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.describe import MIN_HAZARD_SCORE, Columns, chart, describe_posts, earliest
from groundswell.detect.terms.expectation import PRIOR_COUNT, PRIOR_VOLUME
from groundswell.detect.terms.groups import distinct, lists, positions, ranks
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.pooled import Pooled, places_of, read_pools
from groundswell.detect.terms.pools import Pool, find_pools
from groundswell.detect.terms.report_rates import by_stretch, report_rates
from groundswell.detect.terms.reports import KIND_OF, WEIGHT_FOR, Reports
from groundswell.detect.terms.search import MAX_TERMS
from groundswell.detect.terms.subjects import subkinds_of
from groundswell.detect.terms.summary import first_of_authors
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows

# Chosen one by one with `benchmarks/hazards.py`, on its open half.
# A cluster is the best of far more that were tried, so its score weighs less than a pool's. Their sum is on about the
# scale of a cluster of no kind.
CLUSTER_WEIGHT = 0.5
MIN_NOVELTY = 0.25  # a cluster's score is multiplied by the share of its kind's reports that are unexpected, or by this
MIN_POOL_SCORE = 0.7

# Set by judgement.
# Ratios of a pool's reports to those expected. Below the first, most are about other things, so a cluster that the pool
# backs is shown by itself. From the second on, the kind is rare there.
_MIXED_RATIO, _RARE_RATIO = 3, 10
_FEW_TERMS = 3  # with fewer shared terms, the posts' own words for the hazard are shown too
_MIN_TERM_RATIO = 4.0  # of a shown term's share of the pool's weight to its share of the other posts'


class HazardScan:
    """The reports of a stack of periods against their past."""

    def __init__(self, current: ScanInput, past: Past, adjacency: Adjacency, windows: Windows) -> None:
        self._current, self._past, self._windows, self._reports = current, past, windows, Reports.of(current.stack)
        self._now = now = self._reports.by_kind(current.stack)
        self._rates = report_rates(now, current, past)
        self._novelty = np.maximum(
            1 - self._rates * current.nodes.authors[:, None] / np.maximum(now, 1e-9), MIN_NOVELTY
        )
        pools = find_pools(current, now, past, self._rates, windows, adjacency)
        self._pools = [pool for pool in pools if pool.score >= MIN_POOL_SCORE and pool.seen > 1]

    def with_kinds(self, clusters: Clusters) -> Clusters:
        """Hazards' scores are weighed too. They fall if the kind is no more reported than usual, as in a long story."""
        subkinds = subkinds_of(self._current.uses, clusters, self._rates)
        weights = np.column_stack([CLUSTER_WEIGHT * self._novelty, np.ones(len(self._novelty))])
        return replace(
            clusters, subkinds=subkinds, scores=clusters.scores * weights[clusters.places, KIND_OF[subkinds]]
        )

    def describe(self, clusters: Clusters, limit: int) -> tuple[list[Columns], Clusters]:
        """The candidates of each period's `limit` best pools, and the clusters that none of them took in."""
        pooled, free = self._read(self._best_pools(limit)), defaultdict(list)
        for at in np.flatnonzero(clusters.subkinds >= 0).tolist():
            free[clusters.places[at]].append(at)
        scores, is_left = clusters.scores.copy(), np.ones(len(clusters.scores), np.bool_)
        is_candidate, members = np.zeros(len(pooled.pools), np.bool_), []
        for at, (pool, score) in enumerate(zip(pooled.pools, pooled.scores.tolist(), strict=True)):
            taken = _take_same_event(clusters, free, pool, pooled.subkinds[at])
            if taken and pool.seen < _MIXED_RATIO * pool.expected:
                scores[taken[0]] += score
            elif (total := score + sum(scores[one] for one in taken)) >= MIN_HAZARD_SCORE:
                is_candidate[at], pooled.scores[at], is_left[taken] = True, total, False
                members.append(taken)
        left = replace(clusters, scores=scores).take(np.flatnonzero(is_left & (scores >= MIN_HAZARD_SCORE)))
        return [self._columns(pooled.where(is_candidate), clusters, members)] if members else [], left

    def figures(self, kind: int, places: Array) -> tuple[int, float, float]:
        """The authors who report a kind in these places, those expected, and the best score of a pool there."""
        reports = self._reports
        authors = len(np.unique(reports.authors[reports.tell_of(kind) & np.isin(reports.places, places)]))
        counts = self._now, self._current.nodes.authors[:, None], self._past, self._rates, self._windows
        pools = [pool for pool in self._pools if WEIGHT_FOR[pool.kind, kind] and np.isin(pool.places, places).any()]
        score = self._read(pools).scores.max(initial=0.0)
        return authors, float(by_stretch(*counts)[1][places, kind, 0].sum()), float(score)

    def _read(self, pools: Sequence[Pool]) -> Pooled:
        return read_pools(self._current, self._past, self._reports, pools, self._windows)

    def _best_pools(self, limit: int) -> list[Pool]:
        """Each period's first pools, but for those of the whole area whose excess lies mostly in the others."""
        stack, pools = self._current.stack, self._pools
        places, kinds = np.array([(pool.places[0], pool.kind) for pool in pools], np.int64).reshape(-1, 2).T
        excess, period_of = np.array([pool.seen - pool.expected for pool in pools]), stack.period_of[places]
        explained, is_local = np.zeros((len(stack.periods), len(HAZARDS))), ~stack.is_area[places]
        np.add.at(explained, period_of, WEIGHT_FOR[kinds] * (excess * is_local)[:, None])
        kept = np.flatnonzero(is_local | (2 * explained[period_of, kinds] < excess))
        kept = kept[np.argsort(period_of[kept], kind="stable")]
        return [pools[at] for at in kept[ranks(period_of[kept]) < limit].tolist()]

    def _columns(self, pooled: Pooled, clusters: Clusters, taken: Sequence[list[int]]) -> Columns:
        """The candidates of the pools, each with the clusters that it has `taken`."""
        current, uses, reports, size = self._current, self._current.uses, pooled.reports, len(taken)
        onsets, is_now = pooled.onsets(current.period_seconds), reports.posts >= 0
        owners, more = _further_posts(pooled, clusters, taken)
        in_time = uses.seconds[more] >= onsets[owners]  # earlier ones share a word by chance
        owners, more = owners[in_time], more[in_time]

        pool_of, posts = np.append(pooled.pool_of[is_now], owners), np.append(reports.posts[is_now], more)
        order = np.lexsort((uses.authors[posts], pool_of))
        pool_of, posts = pool_of[order], posts[order]
        terms, spare = _terms(current, pooled.period_of, pool_of, posts, clusters, taken)
        columns = describe_posts(current, pool_of, posts, terms, prefer_reports=True)

        # The posts of all the pools' periods.
        pool_of, authors = np.append(pooled.pool_of, owners), np.append(reports.authors, uses.authors[more])
        order = np.lexsort((authors, pool_of))
        n_authors = np.bincount(pool_of[order], first_of_authors(pool_of[order], authors[order])).astype(np.int64)
        ids, seconds = np.append(reports.ids, uses.ids[more]), np.append(reports.seconds, uses.seconds[more])
        observed, usual = self._charts(pooled)
        observed[:, -1] = columns["authors"]
        return columns | {
            "topic": np.full(size, None),
            "locations": pooled.locations,
            "spare_terms": spare,
            "subkind": pooled.subkinds,
            "score": pooled.scores,
            "posts": np.bincount(pool_of),
            "authors": n_authors,
            "expected": pooled.expected * np.minimum(n_authors / pooled.seen, 1),
            "observed_history": observed,
            "expected_history": usual,
            "members": earliest(pool_of, ids, seconds),
            "pooled_hours": pooled.lengths * current.period_seconds // 3600 * (pooled.lengths > self._windows.span),
            "first_post": onsets,
        }

    def _charts(self, pooled: Pooled) -> tuple[Array, Array]:
        """The past reports in each pool's places, and those expected."""
        past, (pool_of, places) = self._past, places_of(pooled.pools)
        kinds, starts = pooled.kinds[pool_of], np.searchsorted(pool_of, np.arange(len(pooled.pools)))
        seen, usual = (
            chart(past, places[starts], np.add.reduceat(by_lag, starts, axis=1), self._windows)
            for by_lag in (past.kinds[:, places, kinds], past.authors[:, places] * self._rates[places, kinds])
        )
        return np.ceil(seen), usual


def _take_same_event(clusters: Clusters, free: dict[int, list[int]], pool: Pool, subkind: int) -> list[int]:
    """Take the best cluster of the pool's kind, or a related one, from those that are `free` in each of its places.

    Where reports of the kind are rare, the other clusters of the same subkind are taken to be the same event too.
    """
    taken, places, is_rare = [], set(), pool.seen >= _RARE_RATIO * pool.expected
    near = (at for place in pool.places for at in free.get(place, ()))
    for at in sorted(near, key=lambda at: (-clusters.scores[at], at)):
        place, own = clusters.places[at], clusters.subkinds[at]
        if WEIGHT_FOR[KIND_OF[own], pool.kind] and (place not in places or (is_rare and own == subkind)):
            taken.append(at)
            places.add(place)
            free[place].remove(at)
    return taken


def _further_posts(pooled: Pooled, clusters: Clusters, taken: Sequence[list[int]]) -> tuple[Array, Array]:
    """Each pair of a pool and a post that only its clusters have, sorted."""
    owners = np.full(len(clusters.scores), -1)
    for pool, own in enumerate(taken):
        owners[own] = pool
    pairs = distinct((owners[clusters.cluster_of] << 32 | clusters.posts)[owners[clusters.cluster_of] >= 0])
    pairs = pairs[positions(np.sort(pooled.pool_of << 32 | pooled.reports.posts), pairs) < 0]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _terms(
    current: ScanInput, period_of: Array, pool_of: Array, posts: Array, clusters: Clusters, taken: Sequence[list[int]]
) -> tuple[Array, Array]:
    """Each pool's terms, padded with -1, and all the words of its posts if those terms are few.

    They are its clusters' terms. Without any, they are those that several of its posts have and few others do.
    """
    uses, nodes, size = current.uses, current.nodes, len(taken)
    at = uses.uses_of(posts)
    keys = np.repeat(pool_of, uses.starts[posts + 1] - uses.starts[posts]) << 32 | uses.terms[at]
    pairs, pair_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    owners, terms, inside = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(pair_of, uses.weights[at]) / ONE
    volume = np.bincount(owners, inside, size)
    others = np.maximum(nodes.volume[current.stack.areas[period_of]] - volume, 0) + PRIOR_VOLUME
    ratios = inside / np.maximum(volume, 1)[owners] * others[owners] / (nodes.totals[terms] - inside + PRIOR_COUNT)
    shared = np.flatnonzero((counts > np.maximum(1, np.bincount(pool_of) / 8)[owners]) & (ratios >= _MIN_TERM_RATIO))
    shared = shared[np.lexsort((-inside[shared] * np.log(ratios[shared]), owners[shared]))]  # the most telling first

    shown, of_clusters = np.full((size, MAX_TERMS), -1), clusters.terms(nodes).tolist()
    for pool, (own, fallback) in enumerate(zip(taken, lists(owners[shared], terms[shared], size), strict=True)):
        chosen = list(dict.fromkeys(term for one in own for term in of_clusters[one] if term >= 0)) if own else fallback
        shown[pool, : len(chosen)] = chosen[:MAX_TERMS]
    has_few = (shown[:, _FEW_TERMS - 1] < 0)[owners]
    return shown, lists(owners[has_few], uses.spell(terms[has_few]), size)
