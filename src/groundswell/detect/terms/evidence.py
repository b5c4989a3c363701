"""Evidence beside the counts: more authors in a place, posts close in time, and a rare subkind."""

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput, Times
from groundswell.detect.terms.groups import paired
from groundswell.detect.terms.search import surprises
from groundswell.detect.terms.summary import first_of_authors

# Chosen together on planted events, as in `benchmarks/detection.py days`.
AUTHORS_SHAPE = 50.0  # of the negative binomial distribution of a place's authors
AUTHORS_PER_EXCESS = 3.0  # extra authors in its place that each unexpected author of a cluster can explain
INTERVAL_SHARE = 0.15  # the length of an interval, as a share of the period's posts: two or three hours of a day
INTERVAL_COST = 4.0  # subtracted for having chosen the best of many possible intervals
INTERVAL_WEIGHT = 0.5  # below 1, because people who see each other's posts do not choose their time independently
# The same for reports of a hazard. Chosen with `benchmarks/hazards.py`, on its open half.
BURST_SHARES, BURST_WEIGHT = (0.05, 0.15, 0.4), 0.75
AGREEMENT_WEIGHT = 0.5


def _divergence(share: Array, usual: Array | float) -> Array:
    """The binomial log-likelihood ratio for each trial, of a share that is above the usual."""
    share = np.clip(share, usual, 1 - 1e-9)
    return share * np.log(share / usual) + (1 - share) * np.log((1 - share) / (1 - usual))


def activity_evidence(authors: Array, usual: Array, excess: Array) -> Array:
    """The surprise at a place's number of authors, as far as its cluster's `excess` weighted authors explain it."""
    return surprises(np.minimum(authors, usual + AUTHORS_PER_EXCESS * excess), usual, AUTHORS_SHAPE)


def timing_evidence(current: ScanInput, clusters: Clusters) -> Array:
    """The binomial log-likelihood ratio of each cluster's authors having first posted within one short interval.

    Time is measured in posts of the whole area, so the interval may last longer at night.
    """
    uses, times, period_of = current.uses, current.times, current.stack.period_of[clusters.places]
    firsts = np.flatnonzero(first_of_authors(clusters.cluster_of, uses.authors[clusters.posts]))
    cluster_of, seconds = clusters.cluster_of[firsts], np.minimum.reduceat(uses.seconds[clusters.posts], firsts)
    positions = np.sort((cluster_of << 32) + times.earlier(period_of[cluster_of], seconds))
    lengths = (INTERVAL_SHARE * times.counts[period_of]).astype(np.int64)[positions >> 32]
    within = np.searchsorted(positions, positions + lengths, "right") - np.arange(len(positions))
    most = np.zeros(len(period_of), np.int64)
    np.maximum.at(most, positions >> 32, within)
    divergence = _divergence(most / np.bincount(cluster_of), INTERVAL_SHARE)
    evidence = INTERVAL_WEIGHT * np.maximum(clusters.weighted_authors * divergence - INTERVAL_COST, 0)
    return evidence * times.differ[period_of]


def burst_evidence(
    times: Times, period_of: Array, excess: Array, pool_of: Array, seconds: Array, weights: Array
) -> Array:
    """As `timing_evidence`, for pools. The last three arrays are their reports', sorted by pool. Each pool has some."""
    order, shares = np.lexsort((weights, seconds, pool_of)), np.array(BURST_SHARES)[:, None]
    positions = times.earlier(period_of[pool_of], seconds[order]) / np.maximum(times.counts, 1)[period_of[pool_of]]
    ends = np.searchsorted(paired(pool_of, positions), paired(pool_of, positions + shares), "right")
    sums, starts = np.append(0, np.cumsum(weights[order])), np.searchsorted(pool_of, np.arange(len(excess)))
    most, total = np.maximum.reduceat(sums[ends] - sums[:-1], starts, axis=1), np.add.reduceat(weights, starts)
    first = np.maximum.reduceat(weights, starts)  # the first report only says where the interval lies
    divergence = _divergence((most - first) / np.maximum(total - first, 1e-9), shares).max(axis=0)
    return BURST_WEIGHT * np.maximum((np.minimum(total, excess) - first) * divergence, 0.0) * times.differ[period_of]


def agreement_evidence(share: Array, usual: Array, excess: Array) -> Array:
    """The surprise at the share of a pool's reports that name its subkind. Rail accidents are rarer than accidents."""
    return AGREEMENT_WEIGHT * excess * _divergence(share, usual)
