"""Which nodes belong to a cluster, given its core.

Members' z-scores are about N(shift, 1) and the others' N(0, 1). A node's prior log-odds of membership are linear in
four features of its neighbourhood. Belief propagation gives the memberships. Expectation-maximisation gives the shift,
a histogram that corrects the normal shape, and the four weights, so that the scan learns from each case whether its
cluster is a blob or a thread.
"""

import numpy as np
from scipy.special import expit, ndtr, ndtri

from groundswell.detect.graph import kernels
from groundswell.detect.graph.adjacency import Array

# The features are the log of the flow, which is what a step of a random walk from each member would bring; the share
# of members among the neighbours; the log of the degree; and a constant.
_USUAL_WEIGHTS = np.array([1.1, 3.5, 0.0, -0.8])
_FIRMNESS = np.array([3.0, 1.0, 20.0, 3.0])  # the precision of a Gaussian prior around the usual weights
_STRAY = 0.002  # members that any node is taken to touch. The core's nodes touch one more between them.
_SHIFTS = (1.5, 4.5)
_BINS = -ndtri([1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-4, 1e-6, 0])
_PLAIN_BINS = 3  # above 0.05, the histogram may only lower the evidence, or a cluster could talk itself into growing
_NORMAL_MEMBERS = 50  # the weight of the normal shape against the histogram
_ROUNDS, _SETTLING = 20, 3  # the histogram waits until beliefs have spread beyond the core
_PLAUSIBLE = 0.001  # an edge whose ends are less likely than this to be members both connects nothing


def beliefs(one: Array, other: Array, degree: Array, pvalues: Array, core: Array, fair: Array) -> Array:
    """The probability that each node is a member.

    `one` and `other` list each edge once. `core` marks the core, and `fair` the nodes to learn from: those that are
    not here just for their p-values.
    """
    z = np.clip(-ndtri(pvalues), -4, 8)
    degree = np.maximum(degree, 1.0)
    stray = _STRAY + core / core.sum()
    unprompted = np.stack([stray / degree.mean(), stray / degree])
    features = np.ones((4, len(z)))
    features[2] = np.log(degree / degree.mean())
    weights, belief, shift = _USUAL_WEIGHTS.copy(), core.astype(float), _shift(z[core].mean() - 1)
    sent, heard = np.zeros((len(one), 2)), np.zeros((2, 2, len(z)))
    bins = np.searchsorted(_BINS, z) - 1
    for done in range(_ROUNDS):
        evidence = _evidence(z, shift, bins, belief * fair * (done >= _SETTLING))
        heard[0], heard[1] = heard[1], unprompted
        kernels.pass_messages(one, other, degree, belief, evidence + weights[2:] @ features[2:], weights, sent, heard)
        features[0], features[1] = np.log(heard[1, 0]), heard[1, 1]
        prior = weights @ features
        earlier, belief = belief, expit(prior + evidence)
        if np.abs(belief - earlier).max() < 0.005:
            break
        weights += _newton_step(weights, features, expit(prior) * fair, belief * fair)
        shift = _shift(np.average(z, weights=belief * fair + 1e-12))
    return belief


def _evidence(z: Array, shift: float, bins: Array, belief: Array) -> Array:
    """The log-likelihood ratio of each z-score, for a member against any other node."""
    normal = np.diff(ndtr(_BINS - shift))
    members = np.bincount(bins, belief, len(normal))
    correction = (members / normal + _NORMAL_MEMBERS) / (members.sum() + _NORMAL_MEMBERS)
    correction[:_PLAIN_BINS] = np.minimum(correction[:_PLAIN_BINS], 1)
    return shift * (z - shift / 2) + np.log(correction)[bins]


def _shift(estimate: float) -> float:
    return min(max(estimate, _SHIFTS[0]), _SHIFTS[1])


def _newton_step(weights: Array, features: Array, prior: Array, belief: Array) -> Array:
    gradient = features @ (belief - prior) - _FIRMNESS * (weights - _USUAL_WEIGHTS)
    curvature = (features * (prior * (1 - prior))) @ features.T + np.diag(_FIRMNESS)
    step = np.linalg.solve(curvature, gradient)
    return step / max(np.abs(step).max(), 1)


def likely_members(one: Array, other: Array, belief: Array, root: int) -> Array:
    """Mark the connected set around `root` that has about the best expected F-score.

    A node raises the expected F-score if its probability exceeds half of that score.
    """
    plausible = np.flatnonzero(belief[one] * belief[other] > _PLAUSIBLE)
    one, other = one[plausible], other[plausible]
    reached = np.sort(belief[heaviest_connected(one, other, belief, root)])[::-1]
    half_f_score = np.max(np.cumsum(reached) / (np.arange(1, len(reached) + 1) + reached.sum()))
    return heaviest_connected(one, other, belief - half_f_score, root)


def heaviest_connected(one: Array, other: Array, gain: Array, root: int) -> Array:
    """Mark a connected set that holds `root` and has nearly the greatest total gain: exactly so in a forest."""
    losses = np.minimum(gain, 0)
    order = np.lexsort((-gain[one] - gain[other], -losses[one] - losses[other]))
    links, linked = np.zeros((2, len(gain)), np.int64)
    kept = np.zeros(len(gain), bool)
    kernels.spanning_forest(one[order], other[order], links, linked)
    kernels.prune(links, linked, gain.copy(), root, kept)
    return kept
