"""Evidence beside the counts: more authors in a place, posts close in time, and a rare subkind."""

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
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


def timing_evidence(current: ScanInput, cluster_of: Array, posts: Array, weighted_authors: Array) -> Array:
    """The binomial log-likelihood ratio of each cluster's authors having first posted within one short interval.

    Time is measured in posts of the whole area, so the interval may last longer at night.
    """
    uses, times = current.uses, current.times
    if not len(posts) or not len(times) or times[0] == times[-1]:  # posts that have only a date
        return np.zeros(len(weighted_authors))
    firsts = np.flatnonzero(first_of_authors(cluster_of, uses.authors[posts]))
    cluster_of, seconds = cluster_of[firsts], np.minimum.reduceat(uses.seconds[posts], firsts)
    positions = np.sort(cluster_of * 2 * len(times) + np.searchsorted(times, seconds))
    within = np.searchsorted(positions, positions + int(INTERVAL_SHARE * len(times)), "right") - np.arange(
        len(positions)
    )
    most = np.zeros(len(weighted_authors), np.int64)
    np.maximum.at(most, np.sort(cluster_of), within)
    divergence = _divergence(most / np.bincount(cluster_of), INTERVAL_SHARE)
    return INTERVAL_WEIGHT * np.maximum(weighted_authors * divergence - INTERVAL_COST, 0)


def burst_evidence(times: Array, seconds: Array, weights: Array, excess: float) -> float:
    """As `timing_evidence`, for one pool's reports with their weights. `times` are those of all posts, ascending."""
    if not len(times) or times[0] == times[-1]:
        return 0.0
    order, shares = np.lexsort((weights, seconds)), np.array(BURST_SHARES)
    positions, sums = np.searchsorted(times, seconds[order]) / len(times), np.append(0, np.cumsum(weights[order]))
    most = (sums[np.searchsorted(positions, positions + shares[:, None], "right")] - sums[:-1]).max(axis=1)
    # The first report only says where the interval lies.
    first = weights.max()
    divergence = _divergence((most - first) / max(sums[-1] - first, 1e-9), shares).max()
    return BURST_WEIGHT * max(float((min(sums[-1], excess) - first) * divergence), 0.0)


def agreement_evidence(share: float, usual: float, excess: float) -> float:
    """The surprise at the share of a pool's reports that name its subkind. Rail accidents are rarer than accidents."""
    return AGREEMENT_WEIGHT * excess * float(_divergence(np.array(share), usual))
