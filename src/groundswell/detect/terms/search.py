"""Kernels that grow clusters of terms which share authors, and score them."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.weights import ONE

# Authors and nodes, linked both ways: (author_starts, nodes, author_weights, node_starts, node_authors, node_weights).
# Author a has `nodes[author_starts[a]:author_starts[a + 1]]`, and each node has its `node_authors` in the same way.
Graph = tuple[Array, ...]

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


@kernel
def _graph(
    posts: Array,
    post_authors: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    node_of: Array,
    n_nodes: int,
    author_numbers: Array,
) -> Graph:
    """Link the authors of the posts with the nodes, and fill `author_numbers` with the number of each post's author."""
    capacity = 0
    for post in posts:
        for at in range(starts[post], starts[post + 1]):
            capacity += node_of[terms[at]] >= 0
    author_starts = np.zeros(len(posts) + 1, np.int64)
    nodes, author_weights = np.zeros(capacity, np.int32), np.zeros(capacity, np.int32)
    latest, node_starts = np.zeros(n_nodes, np.int64), np.zeros(n_nodes + 2, np.int64)
    n_authors = end = 0
    for index in range(len(posts)):
        post, author_numbers[index] = posts[index], n_authors
        for at in range(starts[post], starts[post + 1]):
            node = node_of[terms[at]]
            if node >= 0:
                if latest[node] <= author_starts[n_authors]:
                    nodes[end] = node
                    end += 1
                    latest[node] = end
                    node_starts[node + 2] += 1
                author_weights[latest[node] - 1] = min(ONE, author_weights[latest[node] - 1] + weights[at])
        if index + 1 == len(posts) or post_authors[posts[index + 1]] != post_authors[post]:
            n_authors += 1
            author_starts[n_authors] = end
    for node in range(n_nodes):
        node_starts[node + 2] += node_starts[node + 1]
    node_authors, node_weights = np.zeros(end, np.int32), np.zeros(end, np.int32)
    for author in range(n_authors):
        for at in range(author_starts[author], author_starts[author + 1]):
            to = node_starts[nodes[at] + 1]
            node_authors[to], node_weights[to] = author, author_weights[at]
            node_starts[nodes[at] + 1] = to + 1
    return author_starts[: n_authors + 1], nodes, author_weights, node_starts[:-1], node_authors, node_weights


@kernel
def _grow(
    seed: int,
    graph: Graph,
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
    in_cluster = np.zeros(len(taken), np.int32)  # each author's weight in the cluster
    # Per node: the weight that it shares with the cluster, and with the node that was added last.
    shared, in_common = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.int64)
    similarity = np.zeros(len(counts))  # each node's highest Jaccard similarity to a node of the cluster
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
        for other in range(len(counts)):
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
def search(
    groups: Array,
    posts: Array,
    post_authors: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    n_terms: int,
    bounds: Array,
    node_terms: Array,
    expected: Array,
    shapes: Array,
    slots: Array,
    found: Array,
    shown: Array,
    labels: Array,
) -> None:
    """Find clusters in each place j, which share no author, for the rows from `slots[j]` to `slots[j + 1]`.

    Place j has `posts[groups[j]:groups[j + 1]]`, sorted by author, and the nodes from `bounds[j]` to `bounds[j + 1]`.
    Fills `found` (rows, 3) with the score, the weighted authors and their expectation; `shown` with the
    nodes that describe each cluster; and `labels` with the cluster of each post's author, counting from 1.
    """
    node_of = np.zeros(n_terms, np.int32)
    node_of[:] = -1
    for place in range(len(groups) - 1):
        first, size = bounds[place], bounds[place + 1] - bounds[place]
        if not size or groups[place + 1] - groups[place] < MIN_AUTHORS:
            continue
        for node in range(size):
            node_of[node_terms[first + node]] = node
        here, label = posts[groups[place] : groups[place + 1]], labels[groups[place] : groups[place + 1]]
        graph = _graph(here, post_authors, starts, terms, weights, node_of, size, label)
        for node in range(size):
            node_of[node_terms[first + node]] = -1
        row, end = slots[place], slots[place + 1]
        taken = _clusters(graph, expected[first : first + size], found[row:end], shown[row:end], shapes[place])
        for index in range(len(label)):
            label[index] = taken[label[index]]


@kernel
def _clusters(graph: Graph, expected: Array, found: Array, shown: Array, shape: float) -> Array:
    """Take the best cluster and its authors out of the graph, again and again. Returns each author's cluster."""
    author_starts, nodes, author_weights, node_starts, node_authors, node_weights = graph
    size = len(expected)
    counts, before, taken = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(len(author_starts), np.int32)
    own_surprise, priority = np.zeros(size), np.zeros(size)
    trial, core = np.zeros(MAX_TERMS, np.int64), np.zeros(MAX_TERMS, np.int64)
    for node in range(size):
        for link in range(node_starts[node], node_starts[node + 1]):
            counts[node] += node_weights[link]
    whole = counts.copy()
    for cluster in range(len(found)):
        for node in range(size):
            value = surprise(counts[node] / ONE, expected[node], shape)
            mostly_left = counts[node] >= MIN_REMAINING * whole[node]
            own_surprise[node] = priority[node] = value if value >= MIN_SURPRISE and mostly_left else 0.0
            before[node] = counts[node]
        length = 0
        for _ in range(SEEDS):
            seed = _pop_best(priority)
            if seed < 0:
                break
            grown, score, seen, usual = _grow(seed, graph, counts, expected, own_surprise, taken, trial, shape)
            if score > found[cluster, 0] and seen >= MIN_AUTHORS:
                found[cluster, 0], found[cluster, 1], found[cluster, 2] = score, seen, usual
                core, trial, length = trial, core, grown
                for at in range(grown):
                    priority[core[at]] = 0.0
        if not length:
            break
        for node in core[:length]:
            for author in node_authors[node_starts[node] : node_starts[node + 1]]:
                if not taken[author]:
                    taken[author] = cluster + 1
                    for at in range(author_starts[author], author_starts[author + 1]):
                        counts[nodes[at]] -= author_weights[at]
        # A cluster is described by its scored terms, and then by others that mostly its authors used.
        for node in range(size):
            inside = (before[node] - counts[node]) / ONE
            enough = inside > 1 + found[cluster, 1] / 30 and 2 * counts[node] <= before[node]
            priority[node] = surprise(inside, expected[node], shape) if own_surprise[node] > 0 and enough else 0.0
        for node in core[:length]:
            priority[node] = 2 * own_surprise[node]
        for at in range(MAX_TERMS):
            shown[cluster, at] = _pop_best(priority)
    return taken


@kernel
def _pop_best(priority: Array) -> int:
    """The position of the largest positive value, which is then cleared; or -1."""
    best, highest = -1, 0.0
    for at in range(len(priority)):
        if priority[at] > highest:
            best, highest = at, priority[at]
    if best >= 0:
        priority[best] = 0.0
    return best
