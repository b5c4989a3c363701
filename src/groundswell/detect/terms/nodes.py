"""The (place, term) pairs of a period that could be part of an event."""

from dataclasses import dataclass

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.stacks import Stack
from groundswell.detect.terms.summary import UNPLACED
from groundswell.detect.terms.weights import ONE

# Chosen together on planted events, as in `benchmarks/detection.py days`.
MIN_LOCAL_COUNT = 1.2  # weighted authors of a term in a place
MIN_OVERALL_COUNT = 2.5  # and in the whole area
MIN_RATE_RATIO = 2.0  # of a term's rate in a place to its rate elsewhere


@dataclass(frozen=True)
class Nodes:
    """Sorted by place and term. Every term of a place is also a node of its whole area, whose past is needed too."""

    places: Array  # per node, as are the next two
    terms: Array
    counts: Array
    totals: Array  # per term: its count in the whole area
    volume: Array  # per place
    authors: Array  # per place: distinct authors of independent posts


def find_nodes(stack: Stack, watched: Array) -> Nodes:
    """Terms that several authors used, and in a place more than elsewhere. Only the included posts count."""
    uses, capacity = stack.uses, len(stack.uses.terms) // 2 + 1
    (totals, sums), volume = np.zeros((2, len(uses.hashes)), np.int64), np.zeros(len(uses.places))
    keys, counts = np.empty(capacity, np.int64), np.empty(capacity)
    posts = (uses.bounds, stack.included, uses.starts, uses.terms, uses.weights)
    size = _local_nodes(*posts, stack.area_of, watched & (uses.places != UNPLACED), totals, volume, sums, keys, counts)
    common = totals >= MIN_OVERALL_COUNT * ONE
    nodes = with_areas(stack, keys[:size], counts[:size] / ONE, totals / ONE, common)
    return Nodes(*nodes, totals / ONE, volume / ONE, stack.count_authors())


def with_areas(stack: Stack, keys: Array, counts: Array, totals: Array, common: Array) -> tuple[Array, Array, Array]:
    """The `places`, `terms` and `counts` of these nodes, and of the whole areas' for their terms and the `common` ones.

    A node's key is `place << 32 | term`.
    """
    common = common.copy()
    common[keys & 0xFFFFFFFF] = True
    terms = np.flatnonzero(common)
    keys = np.append(keys, stack.areas[np.searchsorted(stack.first_terms, terms, "right") - 1] << 32 | terms)
    order = np.argsort(keys)
    return keys[order] >> 32, keys[order] & 0xFFFFFFFF, np.append(counts, totals[terms])[order]


@kernel
def _local_nodes(
    posts: Array,
    included: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    area_of: Array,
    watched: Array,
    totals: Array,
    volume: Array,
    sums: Array,
    keys: Array,
    counts: Array,
) -> int:
    """Fill `totals` and `volume`, and list the watched places' nodes in `keys` and `counts`. Returns how many."""
    for place in range(len(watched)):
        weight = 0
        for post in range(posts[place], posts[place + 1]):
            if included[post]:
                for at in range(starts[post], starts[post + 1]):
                    totals[terms[at]] += weights[at]
                    weight += weights[at]
        volume[place] += weight
        volume[area_of[place]] += weight
    size = 0
    for place in range(len(watched)):
        if watched[place]:
            for post in range(posts[place], posts[place + 1]):
                for at in range(starts[post], starts[post + 1] if included[post] else 0):
                    sums[terms[at]] += weights[at]
            for at in range(starts[posts[place]], starts[posts[place + 1]]):
                term, count = terms[at], sums[terms[at]]
                sums[term] = 0
                if count >= MIN_LOCAL_COUNT * ONE:
                    elsewhere = (totals[term] - count) / max(volume[area_of[place]] - volume[place], 1.0)
                    if count > MIN_RATE_RATIO * elsewhere * volume[place]:
                        keys[size], counts[size] = place << 32 | term, count
                        size += 1
    return size
