"""Which nodes belong to a cluster, given its core.

Members' z-scores are about N(shift, 1) and the others' N(0, 1). A node's prior log-odds of membership are linear in
four features of its neighbourhood. Belief propagation gives the memberships. Expectation-maximisation gives the shift,
a histogram that corrects the normal shape, and the four weights, so that the scan learns from each case whether its
cluster is compact or elongated.
"""

import numpy as np
from scipy.special import expit, ndtr, ndtri

from groundswell.detect.graph import kernels
from groundswell.detect.graph.adjacency import Array

# Chosen on simulated clusters of the kinds in benchmarks/graph_scan.py, not on its published cases.
# The features are the log of the flow, which is what a step of a random walk from each member would bring; the share
# of members among the neighbours; the log of the degree; and a constant.
_PRIOR_WEIGHTS = np.array([1.1, 3.5, 0.0, -0.8])
_PRIOR_PRECISION = np.array([3.0, 1.0, 20.0, 3.0])  # of a Gaussian prior around those weights
_BASE_MEMBERS = 0.002  # assumed beside every node. The core's nodes share one more.
_SHIFT_RANGE = (1.5, 4.5)
_BINS = -ndtri([1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-4, 1e-6, 0])
_WEAK_BINS = 3  # for p above 0.05 the histogram may only lower the evidence, or a cluster's growth would feed itself
_NORMAL_MEMBERS = 50  # the weight of the normal shape against the histogram
_ROUNDS, _ROUNDS_BEFORE_HISTOGRAM = 20, 3  # beliefs must first spread beyond the core
_MIN_EDGE_BELIEF = 0.001  # an edge is ignored if the product of its ends' beliefs is no higher


def beliefs(one: Array, other: Array, degree: Array, pvalues: Array, core: Array, unbiased: Array) -> Array:
    """The probability that each node is a member.

    `one` and `other` list each edge once. `core` is a mask of the core, and `unbiased` of the nodes to learn from:
    those that were not included for their small p-values alone.
    """
    z = np.clip(-ndtri(pvalues), -4, 8)
    degree = np.maximum(degree, 1.0)
    base_members = _BASE_MEMBERS + core / core.sum()
    base_messages = np.stack([base_members / degree.mean(), base_members / degree])
    features = np.ones((4, len(z)))
    features[2] = np.log(degree / degree.mean())
    weights, belief, shift = _PRIOR_WEIGHTS.copy(), core.astype(float), _shift(z[core].mean() - 1)
    sent, received = np.zeros((len(one), 2)), np.zeros((2, 2, len(z)))
    bins = np.searchsorted(_BINS, z) - 1
    for done in range(_ROUNDS):
        evidence = _evidence(z, shift, bins, belief * unbiased * (done >= _ROUNDS_BEFORE_HISTOGRAM))
        received[0], received[1] = received[1], base_messages
        kernels.pass_messages(
            one, other, degree, belief, evidence + weights[2:] @ features[2:], weights, sent, received
        )
        features[0], features[1] = np.log(received[1, 0]), received[1, 1]
        prior = weights @ features
        earlier, belief = belief, expit(prior + evidence)
        if np.abs(belief - earlier).max() < 0.005:
            break
        weights += _newton_step(weights, features, expit(prior) * unbiased, belief * unbiased)
        shift = _shift(np.average(z, weights=belief * unbiased + 1e-12))
    return belief


def _evidence(z: Array, shift: float, bins: Array, belief: Array) -> Array:
    """The log-likelihood ratio of each z-score, for a member against any other node."""
    normal = np.diff(ndtr(_BINS - shift))
    members = np.bincount(bins, belief, len(normal))
    correction = (members / normal + _NORMAL_MEMBERS) / (members.sum() + _NORMAL_MEMBERS)
    correction[:_WEAK_BINS] = np.minimum(correction[:_WEAK_BINS], 1)
    return shift * (z - shift / 2) + np.log(correction)[bins]


def _shift(estimate: float) -> float:
    return min(max(estimate, _SHIFT_RANGE[0]), _SHIFT_RANGE[1])


def _newton_step(weights: Array, features: Array, prior: Array, belief: Array) -> Array:
    gradient = features @ (belief - prior) - _PRIOR_PRECISION * (weights - _PRIOR_WEIGHTS)
    curvature = (features * (prior * (1 - prior))) @ features.T + np.diag(_PRIOR_PRECISION)
    step = np.linalg.solve(curvature, gradient)
    return step / max(np.abs(step).max(), 1)


def likely_members(one: Array, other: Array, belief: Array, root: int) -> Array:
    """A mask of the connected set around `root` that has about the best expected F-score.

    A node raises the expected F-score if its probability exceeds half of that score.
    """
    plausible = np.flatnonzero(belief[one] * belief[other] > _MIN_EDGE_BELIEF)
    one, other = one[plausible], other[plausible]
    reached = np.sort(belief[heaviest_connected(one, other, belief, root)])[::-1]
    half_f_score = np.max(np.cumsum(reached) / (np.arange(1, len(reached) + 1) + reached.sum()))
    return heaviest_connected(one, other, belief - half_f_score, root)


def heaviest_connected(one: Array, other: Array, gain: Array, root: int) -> Array:
    """A mask of a connected set that holds `root` and has nearly the greatest total gain: exactly so in a forest."""
    losses = np.minimum(gain, 0)
    order = np.lexsort((-gain[one] - gain[other], -losses[one] - losses[other]))
    links, linked, folded = np.zeros((3, len(gain)), np.int64)
    kept = np.zeros(len(gain), bool)
    kernels.spanning_forest(one[order], other[order], np.arange(len(gain)), links, linked)
    kernels.prune(links, linked, gain.copy(), root, folded, kept)
    return kept
