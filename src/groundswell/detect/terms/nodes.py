"""The (place, term) pairs of a period that could be part of an event."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.summary import UNPLACED, Uses, count_authors, is_independent
from groundswell.detect.terms.weights import ONE

# Chosen together on planted events, as in `benchmarks/detection.py days`.
MIN_LOCAL_COUNT = 1.2  # weighted authors of a term in a place
MIN_OVERALL_COUNT = 2.5  # and in the whole area
MIN_RATE_RATIO = 2.0  # of a term's rate in a place to its rate elsewhere


@dataclass(frozen=True)
class Nodes:
    """Place j has `terms[bounds[j]:bounds[j + 1]]`, ascending. The whole area comes last, as one more place."""

    bounds: Array
    terms: Array
    counts: Array  # per node
    totals: Array  # per term: its count in the whole area
    volume: Array  # per place
    authors: Array  # per place: distinct authors of independent posts

    @cached_property
    def places(self) -> Array:
        return np.repeat(np.arange(len(self.volume)), np.diff(self.bounds))


def find_nodes(uses: Uses, included: Array, watched: Array) -> Nodes:
    """Terms that several authors used, and in a place more than elsewhere. Only the `included` posts count."""
    n_places, capacity = len(uses.places), len(uses.terms) // 2 + 1
    totals, volume = np.zeros(len(uses.hashes), np.int64), np.zeros(n_places + 1)
    authors = count_authors(uses.bounds, uses.authors, included & is_independent(uses.shares)).astype(np.float64)
    bounds, terms, counts = np.zeros(n_places + 2, np.int64), np.empty(capacity, np.int32), np.empty(capacity)
    posts = (uses.bounds, included, uses.starts, uses.terms, uses.weights)
    _local_nodes(*posts, watched & (uses.places != UNPLACED), totals, volume, bounds, terms, counts)
    local = bounds[-2]
    # Every term of a place is also a node of the whole area, whose past is needed to judge it.
    overall = totals >= MIN_OVERALL_COUNT * ONE
    overall[terms[:local]] = True
    common = np.flatnonzero(overall).astype(np.int32)
    bounds[-1] = local + len(common)
    order = np.argsort(np.repeat(np.arange(n_places) << 32, np.diff(bounds[:-1])) | terms[:local])
    counts = np.concatenate([counts[order], totals[common]])
    return Nodes(bounds, np.concatenate([terms[order], common]), counts / ONE, totals / ONE, volume / ONE, authors)


@kernel
def _local_nodes(
    posts: Array,
    included: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    watched: Array,
    totals: Array,
    volume: Array,
    bounds: Array,
    found: Array,
    counts: Array,
) -> None:
    """Fill `totals` and `volume`, and list the nodes of each watched place in `found` and `counts`."""
    for place in range(len(watched)):
        for post in range(posts[place], posts[place + 1]):
            if included[post]:
                for at in range(starts[post], starts[post + 1]):
                    totals[terms[at]] += weights[at]
                    volume[place] += weights[at]
        volume[-1] += volume[place]
    sums, end = np.zeros(len(totals), np.int64), 0
    for place in range(len(watched)):
        if watched[place]:
            for post in range(posts[place], posts[place + 1]):
                for at in range(starts[post], starts[post + 1] if included[post] else 0):
                    sums[terms[at]] += weights[at]
            for at in range(starts[posts[place]], starts[posts[place + 1]]):
                term, count = terms[at], sums[terms[at]]
                sums[term] = 0
                if count >= MIN_LOCAL_COUNT * ONE:
                    elsewhere = (totals[term] - count) / max(volume[-1] - volume[place], 1.0)
                    if count > MIN_RATE_RATIO * elsewhere * volume[place]:
                        found[end], counts[end] = term, count
                        end += 1
        bounds[place + 1] = end
