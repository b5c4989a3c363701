"""Kernels that grow clusters of terms which share authors, and score them."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.summary import Uses
from groundswell.detect.terms.weights import ONE

# Authors and nodes, linked both ways: (author_starts, nodes, author_weights, node_starts, node_authors, node_weights).
# Author a has `nodes[author_starts[a]:author_starts[a + 1]]`, and each node has its `node_authors` in the same way.
Graph = tuple[Array, ...]
# Scratch space for `_grow`: each author's weight in the cluster; and per node, the weight that it shares with the
# cluster, that which it shares with the node added last, and its highest Jaccard similarity to a node of the cluster.
Overlaps = tuple[Array, ...]

MAX_TERMS = 10  # of a cluster

# Chosen together on planted events, as in `benchmarks/detection.py days`.
MIN_AUTHORS = 2  # weighted, of a cluster
MIN_SURPRISE = 2.0  # of a term by itself
SEEDS = 3  # nodes from which each cluster is tried
MIN_OVERLAP = 0.3  # the share of a term's count that must be in a cluster already for the term to join
TERM_COST = 1.0  # subtracted for each added term, for having chosen it among many
MIN_GAIN = 1.03  # the factor by which an added term must raise the score
OWN_WEIGHT = 0.35  # the weight of the terms' own surprises; the rest goes to the union of their authors
MIN_REMAINING = 0.75  # a term is dropped once earlier clusters have left less than this share of its count


@kernel
def surprise(seen: float, expected: float, shape: float) -> float:
    """The log-likelihood ratio of a raised rate, for a negative binomial count. It is Poisson's for a large shape."""
    if seen <= expected:
        return 0.0
    return seen * np.log(seen / expected) - (seen + shape) * np.log((seen + shape) / (expected + shape))


def surprises(seen: Array, expected: Array, shape: Array | float) -> Array:
    """`surprise` for arrays."""
    values = np.empty(len(seen))
    _each_surprise(seen, expected, np.full(len(seen), shape), values)
    return values


@kernel
def _each_surprise(seen: Array, expected: Array, shapes: Array, values: Array) -> None:
    for at in range(len(values)):
        values[at] = surprise(seen[at], expected[at], shapes[at])


def search(
    groups: Array, posts: Array, uses: Uses, bounds: Array, terms: Array, expected: Array, shapes: Array, slots: Array
) -> tuple[Array, Array, Array]:
    """Find clusters in each place, which share no author.

    Place j has `posts[groups[j]:groups[j + 1]]`, sorted by author, and the nodes from `bounds[j]` to `bounds[j + 1]`,
    each with one of `terms` and its `expected` count. Its clusters get the rows from `slots[j]` to `slots[j + 1]`.

    Returns each row's score (0 without a cluster), weighted authors and their expectation; the nodes that describe it,
    counted from its place's first; and the cluster of each post's author in its place, counting from 1.
    """
    is_node = np.zeros(len(uses.hashes), np.bool_)
    is_node[terms] = True
    n_posts, n_nodes = np.diff(groups).max() + 1, np.diff(bounds).max() + 2
    links = np.empty((4, np.count_nonzero(is_node[uses.terms])), np.int32)
    graph = (np.zeros(n_posts, np.int64), *links[:2], np.empty(n_nodes, np.int64), *links[2:])
    overlaps = (np.empty(n_posts, np.int32), *np.empty((2, n_nodes), np.int64), np.empty(n_nodes))
    by_node = (*np.empty((3, n_nodes), np.int64), *np.empty((2, n_nodes)))
    scratch = (np.full(len(is_node), -1, np.int32), np.empty(n_posts, np.int32), *np.empty((2, MAX_TERMS), np.int64))
    results = np.zeros((slots[-1], 3)), np.empty((slots[-1], MAX_TERMS), np.int64), np.zeros(len(posts), np.int32)
    text = (uses.authors, uses.starts, uses.terms, uses.weights)
    _search(groups, posts, text, bounds, terms, expected, shapes, slots, graph, overlaps, by_node, scratch, results)
    return results


@kernel
def _link(posts: Array, text: tuple[Array, ...], node_of: Array, graph: Graph, latest: Array, numbers: Array) -> int:
    """Link the authors of the posts with the nodes, and fill `numbers` with each post's author. Returns how many.

    `latest` is scratch space, with an item for each node.
    """
    post_authors, starts, terms, weights = text
    author_starts, nodes, author_weights, node_starts, node_authors, node_weights = graph
    node_starts[0] = node_starts[1] = 0
    for node in range(len(latest)):
        latest[node] = node_starts[node + 2] = 0
    n_authors = end = 0
    for index in range(len(posts)):
        post, numbers[index] = posts[index], n_authors
        for at in range(starts[post], starts[post + 1]):
            node = node_of[terms[at]]
            if node >= 0:
                if latest[node] <= author_starts[n_authors]:
                    nodes[end], author_weights[end] = node, 0
                    end += 1
                    latest[node] = end
                    node_starts[node + 2] += 1
                author_weights[latest[node] - 1] = min(ONE, author_weights[latest[node] - 1] + weights[at])
        if index + 1 == len(posts) or post_authors[posts[index + 1]] != post_authors[post]:
            n_authors += 1
            author_starts[n_authors] = end
    for node in range(len(latest)):
        node_starts[node + 2] += node_starts[node + 1]
    for author in range(n_authors):
        for at in range(author_starts[author], author_starts[author + 1]):
            to = node_starts[nodes[at] + 1]
            node_authors[to], node_weights[to] = author, author_weights[at]
            node_starts[nodes[at] + 1] = to + 1
    return n_authors


@kernel
def _grow(
    seed: int,
    graph: Graph,
    overlaps: Overlaps,
    counts: Array,
    expected: Array,
    own_surprise: Array,
    taken: Array,
    chosen: Array,
    shape: float,
) -> tuple[int, float, float, float]:
    """Add the node that raises the score most, while there is one. Fills `chosen`.

    The words of one post are not independent evidence, so the score is mostly the surprise at the union of the terms'
    authors. Each term adds some of its own surprise, as far as its authors differ from those of any term before it:
    the words of a name or a phrase count once.

    Returns the number of nodes, the score, the weighted authors of their union and its expectation.
    """
    author_starts, nodes, author_weights, node_starts, node_authors, node_weights = graph
    in_cluster, shared, in_common, similarity = overlaps
    for author in range(len(taken)):
        in_cluster[author] = 0
    for node in range(len(expected)):
        shared[node] = in_common[node] = similarity[node] = 0
    seen, usual, own_total, score, best = 0, 0.0, 0.0, 0.0, seed
    for size in range(len(chosen)):
        chosen[size], node = best, best
        seen, usual = seen + counts[node] - shared[node], usual + expected[node]
        own_total += own_surprise[node] * (1 - similarity[node])
        score = (1 - OWN_WEIGHT) * surprise(seen / ONE, usual, shape) + OWN_WEIGHT * own_total - TERM_COST * size
        for link in range(node_starts[node], node_starts[node + 1]):
            author = node_authors[link]
            if not taken[author]:
                old, in_cluster[author] = in_cluster[author], max(in_cluster[author], node_weights[link])
                for at in range(author_starts[author], author_starts[author + 1]):
                    shared[nodes[at]] += min(author_weights[at], in_cluster[author]) - min(author_weights[at], old)
                    in_common[nodes[at]] += min(author_weights[at], node_weights[link])
        best, best_score = -1, score * MIN_GAIN
        for other in range(len(expected)):
            if in_common[other]:
                jaccard = in_common[other] / (counts[node] + counts[other] - in_common[other])
                similarity[other] = max(similarity[other], jaccard)
                in_common[other] = 0
            if own_surprise[other] and similarity[other] < 1 and shared[other] >= MIN_OVERLAP * counts[other]:
                union = surprise((seen + counts[other] - shared[other]) / ONE, usual + expected[other], shape)
                trial = (
                    (1 - OWN_WEIGHT) * union
                    + OWN_WEIGHT * (own_total + own_surprise[other] * (1 - similarity[other]))
                    - TERM_COST * (size + 1)
                )
                if trial > best_score:
                    best, best_score = other, trial
        if best < 0:
            break
    return size + 1, score, seen / ONE, usual


@kernel
def _search(
    groups: Array,
    posts: Array,
    text: tuple[Array, ...],
    bounds: Array,
    node_terms: Array,
    all_expected: Array,
    shapes: Array,
    slots: Array,
    graph: Graph,
    overlaps: Overlaps,
    by_node: tuple[Array, ...],
    scratch: tuple[Array, ...],
    results: tuple[Array, ...],
) -> None:
    """In each place, take the best cluster and its authors out of the graph, again and again."""
    author_starts, nodes, author_weights, node_starts, node_authors, node_weights = graph
    counts, before, whole, own_surprise, priority = by_node
    (node_of, all_taken, trial, core), (found, shown, labels) = scratch, results
    for place in range(len(groups) - 1):
        first, size, begin, end = bounds[place], bounds[place + 1] - bounds[place], groups[place], groups[place + 1]
        if not size or end - begin < MIN_AUTHORS:
            continue
        for node in range(size):
            node_of[node_terms[first + node]] = node
        n_authors = _link(posts[begin:end], text, node_of, graph, before[:size], labels[begin:end])
        taken, expected, shape = all_taken[:n_authors], all_expected[first : first + size], shapes[place]
        for author in range(n_authors):
            taken[author] = 0
        for node in range(size):
            node_of[node_terms[first + node]], counts[node] = -1, 0
            for link in range(node_starts[node], node_starts[node + 1]):
                counts[node] += node_weights[link]
            whole[node] = counts[node]
        for cluster in range(slots[place], slots[place + 1]):
            for node in range(size):
                value = surprise(counts[node] / ONE, expected[node], shape)
                mostly_left = counts[node] >= MIN_REMAINING * whole[node]
                own_surprise[node] = priority[node] = value if value >= MIN_SURPRISE and mostly_left else 0.0
                before[node] = counts[node]
            length = 0
            for _ in range(SEEDS):
                seed = _pop_best(priority, size)
                if seed < 0:
                    break
                grown, score, seen, usual = _grow(
                    seed, graph, overlaps, counts, expected, own_surprise, taken, trial, shape
                )
                if score > found[cluster, 0] and seen >= MIN_AUTHORS:
                    found[cluster, 0], found[cluster, 1], found[cluster, 2] = score, seen, usual
                    length = grown
                    for rank in range(grown):
                        core[rank], priority[trial[rank]] = trial[rank], 0.0
            if not length:
                break
            for rank in range(length):
                for link in range(node_starts[core[rank]], node_starts[core[rank] + 1]):
                    author = node_authors[link]
                    if not taken[author]:
                        taken[author] = cluster - slots[place] + 1
                        for at in range(author_starts[author], author_starts[author + 1]):
                            counts[nodes[at]] -= author_weights[at]
            # A cluster is described by its scored terms, and then by others that mostly its authors used.
            for node in range(size):
                inside = (before[node] - counts[node]) / ONE
                enough = inside > 1 + found[cluster, 1] / 30 and 2 * counts[node] <= before[node]
                priority[node] = surprise(inside, expected[node], shape) if own_surprise[node] > 0 and enough else 0.0
            for rank in range(length):
                priority[core[rank]] = 2 * own_surprise[core[rank]]
            for at in range(MAX_TERMS):
                shown[cluster, at] = _pop_best(priority, size)
        for index in range(begin, end):
            labels[index] = taken[labels[index]]


@kernel
def _pop_best(priority: Array, size: int) -> int:
    """The position of the largest positive value among the first `size`, which is then cleared; or -1."""
    best, highest = -1, 0.0
    for at in range(size):
        if priority[at] > highest:
            best, highest = at, priority[at]
    if best >= 0:
        priority[best] = 0.0
    return best
