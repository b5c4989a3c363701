"""Makes one candidate of each pool of reports and the clusters of terms that tell of the same event."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundswell.core.kinds import HAZARDS
from groundswell.detect.locations import Adjacency
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.describe import Columns, chart, describe_posts
from groundswell.detect.terms.evidence import agreement_evidence, burst_evidence
from groundswell.detect.terms.expectation import PRIOR_COUNT, PRIOR_VOLUME
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.pools import Pool, expected_reports, find_pools
from groundswell.detect.terms.reports import KIND_OF, WEIGHT_FOR, Reports, by_subkind, main_subkind
from groundswell.detect.terms.scan import region_of
from groundswell.detect.terms.search import MAX_TERMS
from groundswell.detect.terms.summary import reordered
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows

# Chosen together with `benchmarks/hazards.py`, on its open half.
POOL_WEIGHT = 4.0  # of a pool's score beside a cluster's, which is the best of far more that were tried
MIN_NOVELTY = 0.25  # a cluster's score is multiplied by the share of its kind's reports that are unexpected, or by this
MIN_POOL_SCORE = 0.7
MAX_EVIDENCE = 3.0  # that timing and agreement add, as a multiple of the pool's score

# Set by judgement.
_MIN_SHOWN_WEIGHT = 0.3  # of a report, for it to be one of the candidate's posts
_MIN_NAMED_SHARE = 0.6  # of a pool's weight: that of the reports that name its kind or a related one
_RARE_RATIO = 10  # of a pool's reports to those expected
_MIN_TERM_RATIO = 4.0  # of a shown term's share of the pool's weight to its share of the other posts'

EarlierReports = Callable[[int], Reports | None]  # by period; None for a gap


@dataclass(frozen=True)
class _Hazard:
    """A pool, with the clusters that it took in."""

    pool: Pool
    locations: list[str]
    subkind: int
    posts: Array  # positions in `Uses`, sorted by author
    terms: list[int]
    score: float
    authors: int  # in all the pool's periods, as are `n_posts` and `first_post`
    n_posts: int
    first_post: int


class HazardScan:
    """The reports of one period against their past."""

    def __init__(
        self, current: ScanInput, past: Past, earlier: EarlierReports, adjacency: Adjacency, windows: Windows
    ) -> None:
        self._current, self._past, self._earlier, self._windows = current, past, earlier, windows
        self._reports = Reports.of(vars(current.uses), current.included)
        now = self._reports.by_kind()
        self._rates = expected_reports(now, current, past)
        self._novelty = np.maximum(
            1 - self._rates * current.nodes.authors[:, None] / np.maximum(now, 1e-9), MIN_NOVELTY
        )
        pools = find_pools(current, now, past, self._rates, windows, adjacency)
        self._pools = [pool for pool in pools if pool.score >= MIN_POOL_SCORE]

    def discounted(self, clusters: Clusters) -> Clusters:
        """Lower the scores of hazards whose kind is no more reported than usual, such as a turn in a long story."""
        novelty = np.column_stack([self._novelty, np.ones(len(self._novelty))])
        return replace(clusters, scores=clusters.scores * novelty[clusters.places, KIND_OF[clusters.subkinds]])

    def describe(self, clusters: Clusters, limit: int) -> tuple[list[Columns], Clusters]:
        """The candidates of the best pools, and the clusters that none of them took in."""
        free = set(np.flatnonzero(clusters.subkinds >= 0).tolist())
        hazards = [found for pool in self._distinct_pools()[:limit] for found in self._hazard(pool, clusters, free)]
        left = clusters.take(np.union1d(np.flatnonzero(clusters.subkinds < 0), np.array(list(free), np.int64)))
        return [self._columns(hazards)] if hazards else [], left

    def _distinct_pools(self) -> list[Pool]:
        """The pools, but for those of the whole area whose excess lies mostly in the others."""
        area = [len(self._current.uses.places)]
        local = [pool for pool in self._pools if pool.places != area]
        explained = sum((WEIGHT_FOR[pool.kind] * (pool.seen - pool.expected) for pool in local), np.zeros(len(HAZARDS)))
        return [
            pool for pool in self._pools if pool.places != area or 2 * explained[pool.kind] < pool.seen - pool.expected
        ]

    def _hazard(self, pool: Pool, clusters: Clusters, free: set[int]) -> Iterator[_Hazard]:
        """The pool as a candidate, if it names a kind and is watched. The clusters that it takes leave `free`."""
        current, uses = self._current, self._current.uses
        names = None if pool.places == [len(uses.places)] else uses.places[pool.places]
        now = self._reports.within(names, pool.kind)
        periods = range(current.period - pool.length + 1, current.period - self._windows.span + 1)
        parts = [now, *(found.within(names, pool.kind) for found in map(self._earlier, periods) if found)]
        subkinds, reports = _joined(parts, "subkinds"), _joined(parts, "reports")
        weights = _joined(parts, "weights")[:, pool.kind] / ONE
        is_shown = (subkinds >= 0) & (weights >= _MIN_SHOWN_WEIGHT)
        posts = now.posts[is_shown[: len(now.posts)]]
        if not len(posts) or weights[subkinds >= 0].sum() < _MIN_NAMED_SHARE * weights.sum():
            return
        locations = region_of(current, posts) if names is None else names[current.watched[pool.places]].tolist() or None
        if locations is None:
            return
        kind = int(np.bincount(KIND_OF[subkinds[is_shown]], reports[is_shown]).argmax())
        subkind, excess = main_subkind(subkinds, reports, kind), pool.seen - pool.expected
        taken = _same_event(clusters, free, pool, subkind)
        free -= set(taken)
        terms = clusters.terms(current.nodes)[taken].ravel().tolist()
        more = np.setdiff1d(clusters.posts[np.isin(clusters.cluster_of, taken)], posts)
        posts = np.append(posts, more)
        terms = [term for term in dict.fromkeys(terms or _shared_terms(current, posts)) if term >= 0][:MAX_TERMS]
        named, usual = (
            own * WEIGHT_FOR[KIND_OF[:-1], pool.kind]
            for own in (by_subkind(subkinds, reports), self._past.subkinds + 1)
        )
        evidence = agreement_evidence(named[subkind] / named.sum(), usual[subkind] / usual.sum(), excess)
        evidence += burst_evidence(current.times, now.seconds, weights[: len(now.posts)], excess)
        yield _Hazard(
            pool=pool,
            locations=locations,
            subkind=subkind,
            posts=posts[np.argsort(uses.authors[posts], kind="stable")],
            terms=terms,
            score=POOL_WEIGHT * (pool.score + min(evidence, MAX_EVIDENCE * pool.score)) + clusters.scores[taken].sum(),
            authors=len(np.union1d(_joined(parts, "authors")[is_shown], uses.authors[more])),
            n_posts=int(is_shown.sum()) + len(more),
            first_post=_onset(_joined(parts, "seconds")[is_shown], weights[is_shown], pool, current.period_seconds),
        )

    def _columns(self, hazards: Sequence[_Hazard]) -> Columns:
        current, past = self._current, self._past
        cluster_of = np.repeat(np.arange(len(hazards)), [len(hazard.posts) for hazard in hazards])
        posts = np.concatenate([hazard.posts for hazard in hazards])
        terms = np.array([hazard.terms + [-1] * (MAX_TERMS - len(hazard.terms)) for hazard in hazards])
        columns = describe_posts(current, cluster_of, posts, terms, prefer_reports=True)
        pools = [hazard.pool for hazard in hazards]
        seen, expected = np.array([(pool.seen, pool.expected) for pool in pools]).T
        authors = np.array([hazard.authors for hazard in hazards])
        by_lag = np.array([past.kinds[pool.places, :, pool.kind].sum(axis=0) for pool in pools])
        usual = np.array([self._rates[pool.places, pool.kind] @ past.authors[pool.places] for pool in pools])
        observed = np.ceil(chart(current, by_lag, self._windows))
        observed[:, -1] = columns["authors"]
        return columns | {
            "topic": np.full(len(hazards), None),
            "locations": np.fromiter((hazard.locations for hazard in hazards), object),
            "subkind": np.array([hazard.subkind for hazard in hazards]),
            "score": np.array([hazard.score for hazard in hazards]),
            "posts": np.array([hazard.n_posts for hazard in hazards]),
            "authors": authors,
            "expected": expected * np.minimum(authors / seen, 1),
            "observed_history": observed,
            "expected_history": chart(current, usual, self._windows),
            "first_post": np.array([hazard.first_post for hazard in hazards]),
        }


def _joined(parts: Sequence[Reports], name: str) -> Array:
    return np.concatenate([getattr(part, name) for part in parts])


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
    at = reordered(np.diff(uses.starts), posts)[1]
    terms, term_of, counts = np.unique(uses.terms[at], return_inverse=True, return_counts=True)
    inside = np.bincount(term_of, uses.weights[at]) / ONE
    others = max(current.nodes.volume[-1] - inside.sum(), 0) + PRIOR_VOLUME
    ratios = inside / max(inside.sum(), 1) * others / (current.nodes.totals[terms] - inside + PRIOR_COUNT)
    chosen = np.flatnonzero((counts > max(1, len(posts) / 8)) & (ratios >= _MIN_TERM_RATIO))
    return terms[chosen[np.argsort(-inside[chosen] * np.log(ratios[chosen]), kind="stable")]].tolist()


def _onset(seconds: Array, weights: Array, pool: Pool, period_seconds: int) -> int:
    """The time of the report from which on they came faster than usual. Earlier ones are the ordinary few."""
    order = np.lexsort((weights, seconds))
    seconds, weights = seconds[order], weights[order]
    ratio = max(pool.seen / pool.expected, 2.0)
    usual = pool.expected * (seconds - seconds[0]) / (pool.length * period_seconds)
    after = np.cumsum(weights) * np.log(ratio) - (ratio - 1) * usual  # the log-likelihood ratio up to each report
    before = after - weights * np.log(ratio)
    end = np.argmax(after - np.minimum.accumulate(before))
    return int(seconds[np.argmin(before[: end + 1])])
