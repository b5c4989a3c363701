"""Makes one candidate of each pool of reports and the clusters of terms that tell of the same event."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundswell.core.kinds import HAZARDS
from groundswell.detect.locations import Adjacency
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.describe import MIN_HAZARD_SCORE, Columns, chart, describe_posts, earliest
from groundswell.detect.terms.evidence import agreement_evidence, burst_evidence
from groundswell.detect.terms.expectation import PRIOR_COUNT, PRIOR_VOLUME
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.pools import Pool, find_pools
from groundswell.detect.terms.report_rates import by_stretch, report_rates
from groundswell.detect.terms.reports import KIND_OF, WEIGHT_FOR, Reports, by_subkind, main_subkind
from groundswell.detect.terms.scan import region_of
from groundswell.detect.terms.search import MAX_TERMS
from groundswell.detect.terms.subjects import subkinds_of
from groundswell.detect.terms.summary import UNPLACED
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows

# Chosen one by one with `benchmarks/hazards.py`, on its open half.
# A cluster is the best of far more that were tried, so its score weighs less than a pool's. Their sum is on about the
# scale of a cluster of no kind.
POOL_WEIGHT, CLUSTER_WEIGHT = 2.0, 0.5
MIN_NOVELTY = 0.25  # a cluster's score is multiplied by the share of its kind's reports that are unexpected, or by this
MIN_POOL_SCORE = 0.7
MAX_EVIDENCE = 3.0  # that timing and agreement add, as a multiple of the pool's score

# Set by judgement.
_MIN_NAMED_SHARE = 0.6  # of a pool's weight: that of the reports that name its kind or a related one
# Ratios of a pool's reports to those expected. Below the first, most are about other things, so a cluster that the pool
# backs is shown by itself. From the second on, the kind is rare there.
_MIXED_RATIO, _RARE_RATIO = 3, 10
_FEW_PLACES = 3
_FEW_TERMS = 3  # with fewer shared terms, the posts' own words for the hazard are shown too
_MIN_TERM_RATIO = 4.0  # of a shown term's share of the pool's weight to its share of the other posts'

EarlierReports = Callable[[int], Reports | None]  # by period; None for a gap


@dataclass(frozen=True)
class _Hazard:
    """A pool, with the clusters that it took in."""

    pool: Pool
    locations: list[str]
    subkind: int
    score: float
    posts: Array  # of the period itself: positions in `Uses`
    terms: list[int]
    ids: Array  # of each post in all the pool's periods, as are the rest
    authors: Array
    seconds: Array
    weights: Array  # as a report; 0 for a post that only a cluster brought


class HazardScan:
    """The reports of one period against their past."""

    def __init__(
        self, current: ScanInput, past: Past, earlier: EarlierReports, adjacency: Adjacency, windows: Windows
    ) -> None:
        self._current, self._past, self._earlier, self._windows = current, past, earlier, windows
        self._reports = Reports.of(vars(current.uses), current.included)
        now = self._reports.by_kind()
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
        """The candidates of the best pools, and the clusters that none of them took in."""
        free, is_left = set(np.flatnonzero(clusters.subkinds >= 0).tolist()), np.ones(len(clusters.scores), np.bool_)
        hazards, scores = [], clusters.scores.copy()
        for pool in self._distinct_pools()[:limit]:
            if not (pooled := self._read(pool)):
                continue
            taken = _same_event(clusters, free, pool, pooled.subkind)
            free -= set(taken)
            if taken and pool.seen < _MIXED_RATIO * pool.expected:
                scores[taken[0]] += pooled.score
            elif pooled.score + scores[taken].sum() >= MIN_HAZARD_SCORE:
                hazards.append(self._with_clusters(pooled, clusters, taken))
                is_left[taken] = False
        left = replace(clusters, scores=scores).take(np.flatnonzero(is_left & (scores >= MIN_HAZARD_SCORE)))
        return [self._columns(hazards)] if hazards else [], left

    def figures(self, kind: int, places: Array) -> tuple[int, float, float]:
        """The authors who report a kind in these places, those expected, and the best score of a pool there."""
        current, reports = self._current, self._reports.within(self._current.uses.places[places], kind)
        authors = len(np.unique(reports.authors[reports.tell_of(kind)]))
        counts = self._reports.by_kind(), current.nodes.authors[:, None], self._past, self._rates, self._windows
        pools = (pool for pool in self._pools if WEIGHT_FOR[pool.kind, kind] and np.isin(pool.places, places).any())
        score = max((hazard.score for hazard in map(self._read, pools) if hazard), default=0.0)
        return authors, float(by_stretch(*counts)[1][places, kind, 0].sum()), score

    def _distinct_pools(self) -> list[Pool]:
        """The pools, but for those of the whole area whose excess lies mostly in the others."""
        area = [len(self._current.uses.places)]
        local = [pool for pool in self._pools if pool.places != area]
        explained = sum((WEIGHT_FOR[pool.kind] * (pool.seen - pool.expected) for pool in local), np.zeros(len(HAZARDS)))
        return [
            pool for pool in self._pools if pool.places != area or 2 * explained[pool.kind] < pool.seen - pool.expected
        ]

    def _read(self, pool: Pool) -> _Hazard | None:
        """The pool by itself, without terms. None unless it names a kind, and is in a watched place."""
        current, uses = self._current, self._current.uses
        names = None if pool.places == [len(uses.places)] else uses.places[pool.places]
        now = self._reports.within(names, pool.kind)
        periods = range(current.period - pool.length + 1, current.period - self._windows.span + 1)
        parts = [now, *(found.within(names, pool.kind) for found in map(self._earlier, periods) if found)]
        subkinds, reports = _joined(parts, "subkinds"), _joined(parts, "reports")
        weights = _joined(parts, "weights")[:, pool.kind] / ONE
        is_shown = np.concatenate([part.tell_of(pool.kind) for part in parts])
        posts = now.posts[is_shown[: len(now.posts)]]
        if not len(posts) or weights[subkinds >= 0].sum() < _MIN_NAMED_SHARE * weights.sum():
            return None
        locations = _region(current, posts) if names is None else names[current.watched[pool.places]].tolist() or None
        if locations is None:
            return None
        kind = int(np.bincount(KIND_OF[subkinds[is_shown]], reports[is_shown]).argmax())
        subkind, excess = main_subkind(subkinds, reports, kind), pool.seen - pool.expected
        counts_for = WEIGHT_FOR[KIND_OF[:-1], pool.kind]
        named, usual = by_subkind(subkinds, reports) * counts_for, (self._past.subkinds + 1) * counts_for
        evidence = agreement_evidence(named[subkind] / named.sum(), usual[subkind] / usual.sum(), excess)
        evidence += burst_evidence(current.times, now.seconds, weights[: len(now.posts)], excess)
        return _Hazard(
            pool=pool,
            locations=locations,
            subkind=subkind,
            score=POOL_WEIGHT * (pool.score + min(evidence, MAX_EVIDENCE * pool.score)),
            posts=posts,
            terms=[],
            ids=_joined(parts, "ids")[is_shown],
            authors=_joined(parts, "authors")[is_shown],
            seconds=_joined(parts, "seconds")[is_shown],
            weights=weights[is_shown],
        )

    def _with_clusters(self, pooled: _Hazard, clusters: Clusters, taken: list[int]) -> _Hazard:
        current, uses = self._current, self._current.uses
        more = np.setdiff1d(clusters.posts[np.isin(clusters.cluster_of, taken)], pooled.posts)
        more = more[uses.seconds[more] >= _onset(pooled, current.period_seconds)]  # earlier ones share a word by chance
        posts = np.append(pooled.posts, more)
        terms = clusters.terms(current.nodes)[taken].ravel().tolist() or _shared_terms(current, posts)
        return replace(
            pooled,
            score=pooled.score + clusters.scores[taken].sum(),
            posts=posts[np.argsort(uses.authors[posts], kind="stable")],
            terms=[term for term in dict.fromkeys(terms) if term >= 0][:MAX_TERMS],
            ids=np.append(pooled.ids, uses.ids[more]),
            authors=np.append(pooled.authors, uses.authors[more]),
            seconds=np.append(pooled.seconds, uses.seconds[more]),
            weights=np.append(pooled.weights, np.zeros(len(more))),
        )

    def _columns(self, hazards: Sequence[_Hazard]) -> Columns:
        current, past = self._current, self._past
        cluster_of = np.repeat(np.arange(len(hazards)), [len(hazard.posts) for hazard in hazards])
        posts = np.concatenate([hazard.posts for hazard in hazards])
        terms = np.array([hazard.terms + [-1] * (MAX_TERMS - len(hazard.terms)) for hazard in hazards])
        columns = describe_posts(current, cluster_of, posts, terms, prefer_reports=True)
        spare = np.full(len(hazards), None)
        for at, hazard in enumerate(hazards):
            if len(hazard.terms) < _FEW_TERMS:
                spare[at] = current.uses.spell(np.unique(current.uses.terms[current.uses.uses_of(hazard.posts)]))
        pools = [hazard.pool for hazard in hazards]
        seen, expected = np.array([(pool.seen, pool.expected) for pool in pools]).T
        lengths = np.array([pool.length for pool in pools])
        authors = np.array([len(np.unique(hazard.authors)) for hazard in hazards])
        by_lag = np.array([past.kinds[pool.places, :, pool.kind].sum(axis=0) for pool in pools])
        usual = np.array([self._rates[pool.places, pool.kind] @ past.authors[pool.places] for pool in pools])
        observed = np.ceil(chart(current, by_lag, self._windows))
        observed[:, -1] = columns["authors"]
        return columns | {
            "topic": np.full(len(hazards), None),
            "locations": np.fromiter((hazard.locations for hazard in hazards), object),
            "spare_terms": spare,
            "subkind": np.array([hazard.subkind for hazard in hazards]),
            "score": np.array([hazard.score for hazard in hazards]),
            "posts": np.array([len(hazard.authors) for hazard in hazards]),
            "authors": authors,
            "expected": expected * np.minimum(authors / seen, 1),
            "observed_history": observed,
            "expected_history": chart(current, usual, self._windows),
            "members": np.fromiter((earliest(hazard.ids, hazard.seconds) for hazard in hazards), object),
            "pooled_hours": lengths * current.period_seconds // 3600 * (lengths > self._windows.span),
            "first_post": np.array([_onset(hazard, current.period_seconds) for hazard in hazards]),
        }


def _joined(parts: Sequence[Reports], name: str) -> Array:
    return np.concatenate([getattr(part, name) for part in parts])


def _region(current: ScanInput, posts: Array) -> list[str] | None:
    """As `region_of`, which needs several posts in a place. A few reports from a few places are of those places."""
    places, counts = np.unique(current.uses.place_of_post[posts], return_counts=True)
    if len(places) > _FEW_PLACES or UNPLACED in current.uses.places[places]:
        return region_of(current, posts)
    places = places[np.argsort(-counts, kind="stable")]
    return current.uses.places[places[current.watched[places]]].tolist() or None


def _same_event(clusters: Clusters, free: set[int], pool: Pool, subkind: int) -> list[int]:
    """The best free cluster of the pool's kind, or a related one, in each of its places.

    Where reports of the kind are rare, the other clusters of the same subkind are taken to be the same event too.
    """
    taken, places, is_rare = [], set(), pool.seen >= _RARE_RATIO * pool.expected
    for at in sorted(free, key=lambda at: (-clusters.scores[at], at)):
        place, own = clusters.places[at], clusters.subkinds[at]
        if (
            place in pool.places
            and WEIGHT_FOR[KIND_OF[own], pool.kind]
            and (place not in places or (is_rare and own == subkind))
        ):
            taken.append(at)
            places.add(place)
    return taken


def _shared_terms(current: ScanInput, posts: Array) -> list[int]:
    """The terms that several of these posts have, and few others do, the most telling first."""
    uses = current.uses
    at = uses.uses_of(posts)
    terms, term_of, counts = np.unique(uses.terms[at], return_inverse=True, return_counts=True)
    inside = np.bincount(term_of, uses.weights[at]) / ONE
    others = max(current.nodes.volume[-1] - inside.sum(), 0) + PRIOR_VOLUME
    ratios = inside / max(inside.sum(), 1) * others / (current.nodes.totals[terms] - inside + PRIOR_COUNT)
    chosen = np.flatnonzero((counts > max(1, len(posts) / 8)) & (ratios >= _MIN_TERM_RATIO))
    return terms[chosen[np.argsort(-inside[chosen] * np.log(ratios[chosen]), kind="stable")]].tolist()


def _onset(hazard: _Hazard, period_seconds: int) -> int:
    """The time of the report from which on they came faster than usual. Earlier ones are the ordinary few."""
    pool, order = hazard.pool, np.lexsort((hazard.weights, hazard.seconds))
    order = order[hazard.weights[order] > 0]
    seconds, weights = hazard.seconds[order], hazard.weights[order]
    ratio = max(pool.seen / pool.expected, 2.0)
    usual = pool.expected * (seconds - seconds[0]) / (pool.length * period_seconds)
    after = np.cumsum(weights) * np.log(ratio) - (ratio - 1) * usual  # the log-likelihood ratio up to each report
    before = after - weights * np.log(ratio)
    end = np.argmax(after - np.minimum.accumulate(before))
    return int(seconds[np.argmin(before[: end + 1])])
