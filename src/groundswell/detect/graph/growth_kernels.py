"""The loops of seed and grow. Nodes are numbered by component, and within it by ascending p-value."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.graph.adjacency import Array

OUTSIDE, BESIDE, JOINING, INSIDE = range(4)


@kernel
def berk_jones(significant: int, size: int, level: float) -> float:
    """size x KL(significant / size, level), or 0 if no more nodes are significant than expected at the level."""
    share = significant / size
    if share <= level:
        return 0.0
    rest = (size - significant) * np.log((1 - share) / (1 - level)) if significant < size else 0.0
    return significant * np.log(share / level) + rest


@kernel
def _best_level(pvalues: Array, state: Array, start: int, end: int, size: int) -> tuple[float, float]:
    """The best score of the set with all its neighbours up to some level, and that level."""
    best = chosen = 0.0
    significant, changed = 0, False
    for node in range(start, end):
        if state[node] != OUTSIDE:
            significant, changed = significant + 1, True
            size += state[node] == BESIDE
        if changed and (node + 1 == end or pvalues[node + 1] > pvalues[node]):
            score, changed = berk_jones(significant, size, pvalues[node]), False
            if score > best:
                best, chosen = score, pvalues[node]
    return best, chosen


@kernel
def _grow(indptr: Array, indices: Array, pvalues: Array, state: Array, start: int, end: int, steps: int) -> float:
    """Grow the set of nodes whose state is JOINING, and return its score."""
    score, size = 0.0, 0
    for step in range(steps + 1):
        before = size
        for node in range(start, end):
            if state[node] == JOINING:
                state[node] = INSIDE
                size += 1
                for edge in range(indptr[node], indptr[node + 1]):
                    state[indices[edge]] = max(state[indices[edge]], BESIDE)
        if size == before or step == steps:
            break
        score, level = _best_level(pvalues, state, start, end, size)
        for node in range(start, end):
            if state[node] == BESIDE and pvalues[node] <= level:
                state[node] = JOINING
    return score


@kernel
def grow_seeds(
    indptr: Array,
    indices: Array,
    pvalues: Array,
    bounds: Array,
    seeds: int,
    steps: int,
    state: Array,
    scores: Array,
    chosen: Array,
) -> None:
    """Grow the first `seeds` nodes of each component. Write its best score, and set `chosen` for that set."""
    for component in range(len(scores)):
        start, end = bounds[component], bounds[component + 1]
        for seed in range(start, min(start + seeds, end)):
            for node in range(start, end):
                state[node] = JOINING if node == seed else OUTSIDE
            score = _grow(indptr, indices, pvalues, state, start, end, steps)
            if score > scores[component]:
                scores[component] = score
                for node in range(start, end):
                    chosen[node] = state[node] == INSIDE
