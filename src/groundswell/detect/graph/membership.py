"""Which nodes belong to a cluster, given its core.

Members' z-scores are N(shift, 1) and the others' N(0, 1). A node's prior log-odds of membership are linear in five
features of its neighbours' membership. Belief propagation gives the memberships, and expectation-maximisation the
shift and the five weights, so that the scan learns from each case whether its cluster is a blob or a thread.
"""

import numpy as np
from scipy.special import expit, ndtri

from groundswell.detect.graph import kernels
from groundswell.detect.graph.adjacency import Array

# The features: a constant; the log of the flow, which is what a random walk from the members would bring; the log of
# the number of members among the neighbours; their share of the neighbours; and the log of the degree.
_USUAL_WEIGHTS = np.array([-0.5, 1.0, 0.0, 2.0, 0.0])
_FIRMNESS = np.array([2.0, 10.0, 10.0, 1.0, 10.0])  # the precision of a Gaussian prior around the usual weights
_STRAY = 0.003  # members that a node is taken to touch, wherever it lies
_ROUNDS = 20
_SHIFTS = (1.2, 4.5)
_CORE = 1.0
_CUT = 0.5
_LEAST = 0.02


def beliefs(one: Array, other: Array, degree: Array, pvalues: Array, core: Array) -> Array:
    """The probability that each node is a member. `one` and `other` list each edge once, and `core` marks nodes."""
    z = np.clip(-ndtri(pvalues), -4, 6)
    degree = np.maximum(degree, 1.0)
    stray = _STRAY + core * _CORE / core.sum()
    unprompted = np.stack([stray / degree.mean(), stray])
    weights, belief, heard = _USUAL_WEIGHTS.copy(), core.astype(float), unprompted
    features = np.ones((5, len(z)))
    odds = np.zeros((2, len(z)))
    features[4] = odds[1] = np.log(degree / degree.mean())
    sent = np.zeros((len(one), 2))
    shift = np.clip(z[core].mean() - 1, *_SHIFTS)
    for done in range(_ROUNDS):
        odds[0] = shift * (z - shift / 2) if done else 50
        before, heard = heard, unprompted.copy()
        kernels.pass_messages(one, other, degree, odds, belief, weights, before, sent, heard)
        features[1:3], features[3] = np.log(heard), heard[1] / degree
        prior = np.minimum(weights @ features, kernels.SUREST)
        earlier, belief = belief, expit(prior + shift * (z - shift / 2))
        weights += _newton_step(weights, features, expit(prior), belief)
        shift = np.clip(belief @ z / belief.sum(), *_SHIFTS)
        if np.abs(belief - earlier).max() < 0.005:
            break
    return belief


def _newton_step(weights: Array, features: Array, prior: Array, belief: Array) -> Array:
    gradient = features @ (belief - prior) - _FIRMNESS * (weights - _USUAL_WEIGHTS)
    curvature = (features * (prior * (1 - prior))) @ features.T + np.diag(_FIRMNESS)
    step = np.linalg.solve(curvature, gradient)
    return step / max(np.abs(step).max(), 1)


def likely_members(one: Array, other: Array, belief: Array, root: int) -> Array:
    """Mark the connected set around `root` that has about the best expected F-score."""
    plausible = np.flatnonzero((belief[one] > _LEAST) & (belief[other] > _LEAST))
    one, other = one[plausible], other[plausible]
    return heaviest_connected(one, other, belief - _CUT, root)


def heaviest_connected(one: Array, other: Array, gain: Array, root: int) -> Array:
    """Mark a connected set that holds `root` and has nearly the greatest total gain: exactly so in a forest."""
    losses = np.minimum(gain, 0)
    order = np.lexsort((-gain[one] - gain[other], -losses[one] - losses[other]))
    links, linked = np.zeros((2, len(gain)), np.int64)
    kept = np.zeros(len(gain), bool)
    kernels.spanning_forest(one[order], other[order], links, linked)
    kernels.prune(links, linked, gain.copy(), root, kept)
    return kept
