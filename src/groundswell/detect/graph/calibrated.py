"""The calibrated search: a core that stands out from what noise makes on this graph, and then its members."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from groundswell.detect.graph import kernels, membership
from groundswell.detect.graph.adjacency import Array, bridged, edges_among, surroundings
from groundswell.detect.graph.calibration import MIN_P_VALUE, Standardiser, replicates_for

# These bound the work on a large graph, and are set by judgement.
_MAX_SIGNIFICANT = 50_000  # nodes under the highest level, in noise
# In a graph of over _NEARBY nodes, members are sought among about that many within _HOPS edges of the core, and among
# that many with the smallest p-values.
_NEARBY, _HOPS = 10_000, 25


def significance_levels(size: int, mean_degree: float) -> Array:
    """Log levels, ascending. They stop where most of the nodes that are significant by chance would be connected."""
    highest = min(np.clip(2 / max(mean_degree, 1), 0.05, 0.35), _MAX_SIGNIFICANT / size)
    steps = np.arange(max(np.log(highest * size), 0) * 2 + 3)
    return np.log(highest) - steps[::-1] / 2


class CalibratedSearch:
    """Simulates the noise of one graph, once."""

    def __init__(self, graph: sp.csr_array, rng: np.random.Generator, replicates: int | None) -> None:
        self._graph, self._size = graph, graph.shape[0]
        self._degree = np.diff(graph.indptr)
        self._levels = significance_levels(self._size, graph.nnz / self._size)
        replicates = replicates or replicates_for(np.exp(self._levels[-1]) * (5 * self._size + graph.nnz))
        self._standardise = Standardiser(self._percolate(*self._noise(rng, replicates), self._levels)[0])
        self.null = self._standardise.null()

    def best(self, pvalues: Array) -> tuple[float, Array] | None:
        """The highest score and the component that has it. None if no node is significant at any level."""
        nodes = np.flatnonzero(pvalues <= np.exp(self._levels[-1]))
        nodes = nodes[np.argsort(pvalues[nodes], kind="stable")]
        case = nodes[None], np.log(np.maximum(pvalues[nodes], MIN_P_VALUE))[None]
        heaviest = self._percolate(*case, self._levels)[0][0]
        if not heaviest.any():
            return None
        scores = np.where(heaviest > 0, self._standardise(heaviest), -np.inf)
        level = scores.argmax()
        return float(scores[level]), nodes[self._percolate(*case, self._levels[level : level + 1])[1]]

    def members(self, core: Array, pvalues: Array, taken: Array) -> Array:
        """The cluster around a core, without the nodes that are `taken`."""
        around = strong = np.ones(self._size, bool)
        if self._size > _NEARBY:
            around = surroundings(self._graph, core, _NEARBY, _HOPS)
            strong = bridged(self._graph, np.flatnonzero(pvalues <= min(_NEARBY / self._size, 0.05)))
        near = np.flatnonzero((around | strong) & ~taken)
        one, other = self._edges if len(near) == self._size else edges_among(self._graph, near)
        in_core = np.zeros(len(near), bool)
        in_core[np.searchsorted(near, core)] = True
        belief = membership.beliefs(one, other, self._degree[near], pvalues[near], in_core, around[near])
        return near[membership.likely_members(one, other, belief, int(np.argmax(belief + in_core)))]

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        return edges_among(self._graph, np.arange(self._size))

    def _noise(self, rng: np.random.Generator, replicates: int) -> tuple[Array, Array]:
        """The smallest of independent uniform p-values, as logs, and their nodes. The rest can change no score."""
        usual = np.exp(self._levels[-1]) * self._size
        count = min(int(usual + 5 * np.sqrt(usual)) + 5, self._size)
        arrivals = rng.standard_exponential((replicates, count)).cumsum(axis=1)
        arrivals /= arrivals[:, -1:] + rng.standard_gamma(self._size + 1 - count, (replicates, 1))
        nodes = np.empty((replicates, count), np.int64)
        kernels.draw_nodes(rng.random(nodes.shape), np.arange(self._size), nodes)
        return nodes, np.log(arrivals, out=arrivals)

    def _percolate(self, nodes: Array, logs: Array, levels: Array) -> tuple[Array, Array]:
        heaviest, where = np.zeros((len(nodes), len(levels))), np.zeros(nodes.shape[1], bool)
        scratch = np.full(self._size, -1, np.int32), np.empty(len(where), np.int64), *np.empty((2, len(where)))
        kernels.percolate(self._graph.indptr, self._graph.indices, nodes, logs, levels, *scratch, heaviest, where)
        return heaviest, where
