"""The calibrated scan's loops."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.graph.adjacency import Array

_MIN_BELIEF = 0.02  # below this, what a node sent is too small to subtract from what comes back; set by judgement


@kernel
def _root(parent: Array, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def percolate(
    indptr: Array,
    indices: Array,
    nodes: Array,
    logs: Array,
    levels: Array,
    rank: Array,
    parent: Array,
    size: Array,
    total: Array,
    heaviest: Array,
    in_heaviest: Array,
) -> None:
    """Add nodes in order of p-value, and note the heaviest component at each level.

    Each row of `nodes` and `logs` (their log p-values, ascending) is a case. At the log level a, a component weighs
    the sum of 1 + a - log p over its nodes. `heaviest` is cases x levels. `in_heaviest` is set for the last case's
    heaviest component at the last level. `rank` is scratch space per node: all -1, and left so. The next
    three are scratch space for a case's nodes.
    """
    width = nodes.shape[1]
    added = best = 0
    for case in range(len(nodes)):
        added = 0
        for level in range(len(levels)):
            while added < width and logs[case, added] <= levels[level]:
                node, root = nodes[case, added], added
                rank[node], parent[added], size[added], total[added] = added, added, 1.0, logs[case, added]
                for edge in range(indptr[node], indptr[node + 1]):
                    if rank[indices[edge]] >= 0:
                        other = _root(parent, np.int64(rank[indices[edge]]))
                        if other != root:
                            root, other = min(root, other), max(root, other)
                            parent[other] = root
                            size[root] += size[other]
                            total[root] += total[other]
                added += 1
            for at in range(added):
                weight = size[at] * (1 + levels[level]) - total[at]
                if parent[at] == at and weight > heaviest[case, level]:
                    heaviest[case, level], best = weight, at
        for at in range(added):
            rank[nodes[case, at]] = -1
    for at in range(added):
        in_heaviest[at] = _root(parent, at) == best


@kernel
def draw_nodes(uniform: Array, pool: Array, nodes: Array) -> None:
    """Fill each row of `nodes` from `pool` without replacement, by as many steps of a Fisher-Yates shuffle."""
    for case in range(len(nodes)):
        for at in range(nodes.shape[1]):
            pick = at + int(uniform[case, at] * (len(pool) - at))
            pool[at], pool[pick] = pool[pick], pool[at]
            nodes[case, at] = pool[at]


@kernel
def pass_messages(
    one: Array, other: Array, degree: Array, belief: Array, odds: Array, weights: Array, sent: Array, received: Array
) -> None:
    """Along each edge, send each end's probability of membership, leaving out what it received from the other end.

    `odds` is each node's log-odds without its neighbours' messages, and `weights` are those of the log of the flow and
    of the share. `sent` (edges x 2) holds the messages. `received` is 2 x 2 x nodes: the flow and the share of the last
    round, and those of this one, which are added to.
    """
    for edge in range(len(one)):
        ends, incoming = (one[edge], other[edge]), (sent[edge, 1], sent[edge, 0])
        needs_correction = min(belief[ends[0]], belief[ends[1]], max(incoming[0], incoming[1])) > _MIN_BELIEF
        for side in range(2):
            sender, receiver = ends[side], ends[1 - side]
            message = belief[sender]
            if needs_correction:
                flow = max(received[0, 0, sender] - incoming[side] / degree[receiver], 1e-12)
                share = received[0, 1, sender] - incoming[side] / degree[sender]
                message = 1 / (1 + np.exp(-odds[sender] - weights[0] * np.log(flow) - weights[1] * share))
            sent[edge, side] = message
            received[1, 0, receiver] += message / degree[sender]
            received[1, 1, receiver] += message / degree[receiver]


@kernel
def spanning_forest(one: Array, other: Array, parent: Array, links: Array, linked: Array) -> None:
    """Kruskal's forest of edges in the order given, as each node's number of links and the XOR of their ends.

    In `parent`, each node begins as its own.
    """
    for edge in range(len(one)):
        first, second = np.int64(one[edge]), np.int64(other[edge])
        low, high = _root(parent, first), _root(parent, second)
        if low != high:
            parent[high] = low
            links[first] += 1
            links[second] += 1
            linked[first] ^= second
            linked[second] ^= first


@kernel
def prune(links: Array, linked: Array, gain: Array, root: int, folded: Array, kept: Array) -> None:
    """Set `kept` for the subtree at `root` with the most gain, folding leaves into parents. Changes all arrays."""
    count = 0
    for start in range(len(links)):
        leaf = start
        while links[leaf] == 1 and leaf != root:
            parent = linked[leaf]
            links[leaf] = 0
            links[parent] -= 1
            linked[parent] ^= leaf
            gain[parent] += max(gain[leaf], 0.0)
            folded[count] = leaf
            count += 1
            leaf = parent
    kept[root] = True
    for at in range(count - 1, -1, -1):
        kept[folded[at]] = gain[folded[at]] > 0 and kept[linked[folded[at]]]
