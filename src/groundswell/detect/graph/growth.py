"""Chen and Neill's search (KDD 2014): seed and grow, scored by Berk-Jones."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from groundswell.detect.graph.adjacency import Array, edges_among, from_edges
from groundswell.detect.graph.calibration import MIN_P_VALUE, Null, replicates_for
from groundswell.detect.graph.growth_kernels import grow_seeds

_HIGHEST_LEVEL = 0.15  # of the p-values that can count as significant
_SEEDS = 15  # in each component of the significant nodes; set by judgement, like the next
_STEPS = 64  # unless a set stops growing sooner. The published log2(nodes) cuts long clusters short.


def best_grown(graph: sp.csr_array, pvalues: Array) -> tuple[float, Array] | None:
    """The best score that seed and grow reaches, and its nodes. None if no node is significant.

    Adding a node above the level can only lower the score, so a set never leaves its component of significant nodes.
    """
    nodes = np.flatnonzero(pvalues <= _HIGHEST_LEVEL)
    if not len(nodes):
        return None
    one, other = edges_among(graph, nodes)
    count, component = connected_components(from_edges(one, other, len(nodes)), connection="strong")
    order = np.lexsort((pvalues[nodes], component))
    position = np.argsort(order)
    inner, nodes, component = from_edges(position[one], position[other], len(nodes)), nodes[order], component[order]
    bounds = np.searchsorted(component, np.arange(count + 1))
    scores, chosen = np.zeros(count), np.zeros(len(nodes), bool)
    ordered, state = np.maximum(pvalues[nodes], MIN_P_VALUE), np.empty(len(nodes), np.int8)
    grow_seeds(inner.indptr, inner.indices, ordered, bounds, _SEEDS, _STEPS, state, scores, chosen)
    best = np.lexsort((nodes[bounds[:-1]], -scores))[0]
    return float(scores[best]), np.sort(nodes[chosen & (component == best)])


class GrowthSearch:
    """Seed and grow, with p-values from scans of noise."""

    def __init__(self, graph: sp.csr_array, rng: np.random.Generator, replicates: int | None) -> None:
        self._graph, size = graph, graph.shape[0]
        replicates = replicates or replicates_for(1e5 + 10 * size + graph.nnz)
        found = (self.best(rng.random(size)) for _ in range(replicates))
        self.null = Null(np.array([best[0] if best else 0.0 for best in found]))

    def best(self, pvalues: Array) -> tuple[float, Array] | None:
        return best_grown(self._graph, pvalues)

    def members(self, core: Array, pvalues: Array, taken: Array) -> Array:
        """The grown set is the cluster."""
        return core
