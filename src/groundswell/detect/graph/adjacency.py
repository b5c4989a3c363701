"""Graphs as symmetric sparse matrices without loops."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from groundswell.errors import InputError

Array = NDArray[Any]


def from_edges(one: Array, other: Array, size: int) -> sp.csr_array:
    """The undirected graph with these edges. Loops and repeats are dropped."""
    proper = one != other
    ends = (one[proper].astype(np.int32), other[proper].astype(np.int32))
    return _undirected(sp.csr_array((np.ones(len(ends[0]), bool), ends), shape=(size, size)))


def read_graph(graph: Any) -> tuple[sp.csr_array, list[Any] | None]:
    """A user's graph as a matrix, and the names of its nodes if it is a NetworkX graph."""
    if hasattr(graph, "nodes") and hasattr(graph, "edges"):
        number = {node: position for position, node in enumerate(graph.nodes)}
        edges = np.array([(number[one], number[other]) for one, other in graph.edges()], np.int32).reshape(-1, 2)
        return from_edges(edges[:, 0], edges[:, 1], len(number)), list(number)
    matrix = graph if sp.issparse(graph) else np.asarray(graph)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            "The graph must be a NetworkX graph or a square adjacency matrix of numbers, "
            f"not a {type(graph).__name__} of shape {matrix.shape} and type {matrix.dtype}."
        )
    linked = sp.csr_array(matrix).astype(bool)
    if linked.diagonal().any():
        linked = sp.csr_array(sp.triu(linked, 1) + sp.tril(linked, -1))
    return _undirected(linked), None


def _undirected(linked: sp.csr_array) -> sp.csr_array:
    if linked.nnz < 2**30:
        linked.indices, linked.indptr = sp.safely_cast_index_arrays(linked, np.int32)
    return linked + linked.T


def neighbours_of(graph: sp.csr_array, nodes: Array) -> tuple[Array, Array]:
    """Every edge that leaves the nodes: the position in `nodes` of its start, and its end."""
    starts = graph.indptr[nodes]
    degrees = graph.indptr[nodes + 1] - starts
    positions = np.repeat(starts - (np.cumsum(degrees) - degrees), degrees) + np.arange(degrees.sum())
    return np.repeat(np.arange(len(nodes), dtype=np.int32), degrees), graph.indices[positions]


def edges_among(graph: sp.csr_array, nodes: Array) -> tuple[Array, Array]:
    """Each edge between two of the nodes once, as their positions in `nodes`."""
    position = np.full(graph.shape[0], -1, np.int32)
    position[nodes] = np.arange(len(nodes))
    one, ends = neighbours_of(graph, nodes)
    other = position[ends]
    forward = other > one
    return one[forward], other[forward]


def surroundings(graph: sp.csr_array, nodes: Array, size: int, hops: int) -> Array:
    """The nodes and whole rings of their neighbours, until there are `size` nodes or `hops` rings."""
    inside = np.zeros(graph.shape[0], bool)
    inside[nodes] = True
    ring, count = nodes, len(nodes)
    for _ in range(hops):
        ends = neighbours_of(graph, ring)[1]
        ring = np.unique(ends[~inside[ends]])
        inside[ring] = True
        count += len(ring)
        if count >= size or not len(ring):
            break
    return np.flatnonzero(inside)
