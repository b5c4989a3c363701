"""What count each node, and how many authors each place, would have in an ordinary period."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.nodes import Nodes
from groundswell.detect.terms.windows import Windows

# Chosen together on planted events, as in `benchmarks/detection.py days`.
PRIOR_VOLUME = 1000.0  # with this much past volume, a place's own rate weighs as much as the whole area's
PRIOR_COUNT = 0.25  # added to every node's past count
# Even a rare word is used by a few people at once now and then, and by more in larger places. So every expectation is
# raised by FLOOR * (the place's usual volume / FLOOR_VOLUME) ** FLOOR_POWER. FLOOR_VOLUME is about thirty posts.
FLOOR, FLOOR_VOLUME, FLOOR_POWER = 0.02, 300.0, 0.75

# Set by judgement.
# With over ORDINARY_GROWTH times the usual authors, scores are divided by the further growth to the GROWTH_POWER.
ORDINARY_GROWTH, GROWTH_POWER = 1.5, 0.6


def expected_counts(nodes: Nodes, past: Past, windows: Windows) -> Array:
    """Each node's ordinary count.

    A term is expected at its place's own rate, shrunk to the whole area's, or at its rate in another of the sets if
    that is higher; and its rise in the other places is added.
    """
    history, volume, sets = past.history, past.volume, past.sets
    sums, peaks = np.zeros((2, len(sets), len(past.rows)))
    _sum_past(history.starts, history.columns, history.counts, past.rows, past.column, sets, sums, peaks)
    place, local = nodes.places, nodes.bounds[-2]  # the first `local` nodes are the places', the rest the whole area's
    exposures = [volume[:, members >= 0].sum(axis=1) for members in sets]
    own, area = exposures[0][place], max(exposures[0][-1], 1.0)
    overall = np.zeros(len(nodes.totals))
    overall[nodes.terms[local:]] = sums[0, local:]
    overall = overall[nodes.terms]  # per node: its term's past count in the whole area
    rate = (sums[0] + PRIOR_COUNT + PRIOR_VOLUME * overall / area) / (own + PRIOR_VOLUME)

    for members, total, peak, exposure in zip(sets[1:], sums[1:], peaks[1:], exposures[1:], strict=True):
        n_stretches = len(set(members[(members >= 0) & (volume[-1] > 0)].tolist()))
        if n_stretches > 1:  # leave out the largest stretch, so that a single event is not expected again
            total, exposure = total - peak, exposure * (n_stretches - 1) / n_stretches
        rate = np.maximum(rate, total / np.maximum(exposure, nodes.volume / 2 + 1)[place])

    # The term's rate in the other places, now and in the past.
    now = (nodes.totals[nodes.terms] - nodes.counts) / np.maximum(nodes.volume[-1] - nodes.volume, PRIOR_VOLUME)[place]
    before = (overall - sums[0]) / np.maximum(area - own, PRIOR_VOLUME)
    ordinary = exposures[0] * windows.span / np.maximum(np.count_nonzero(volume[:, sets[0] >= 0], axis=1), 1)
    floor = FLOOR * np.maximum(ordinary / FLOOR_VOLUME, 0.1) ** FLOOR_POWER
    return nodes.volume[place] * (rate + np.maximum(now - before, 0)) + floor[place]


@kernel
def _sum_past(
    starts: Array, columns: Array, counts: Array, rows: Array, now: int, sets: Array, sums: Array, peaks: Array
) -> None:
    """For each set and row, sum the counts and find the largest stretch."""
    for node in range(len(rows)):
        first, last = starts[rows[node]], starts[rows[node] + 1]
        while first < last and now - columns[first] >= sets.shape[1]:
            first += 1
        while first < last and columns[last - 1] >= now:
            last -= 1
        for which in range(len(sets)):
            stretch, running, total, peak = -1, 0.0, 0.0, 0.0
            for at in range(first, last):
                number = sets[which, now - columns[at]]
                if number >= 0:
                    running = counts[at] + (running if number == stretch else 0.0)
                    stretch, total, peak = number, total + counts[at], max(peak, running)
            sums[which, node], peaks[which, node] = total, peak


def usual_authors(nodes: Nodes, authors: Array, sets: Array) -> Array:
    """Each place's ordinary number of authors, given how busy the others are now. `authors` is the past's, by lag.

    It is infinite where there are no other posts to compare with, as for the whole area.
    """
    usual = np.zeros(len(nodes.authors) - 1)
    for members in sets[:2]:
        past = authors[:-1, members >= 0]
        now = np.where(past.any(axis=1), nodes.authors[:-1], 0)
        others = ((past.sum(axis=0) - past) * (past > 0)).sum(axis=1)  # in the periods when the place had posts
        share = np.divide(past.sum(axis=1), others, out=np.zeros(len(past)), where=others > 0)
        usual = np.maximum(usual, share * (now.sum() - now))
    return np.append(np.where(usual > 0, usual, np.inf), np.inf)


def growth_divisor(nodes: Nodes, authors: Array, sets: Array, windows: Windows) -> float:
    """What scores are divided by when there are many more authors than usual, and so more chance clusters."""
    usual = max(authors[-1, members >= 0].mean() if members.max() >= 0 else 0.0 for members in sets[:2]) * windows.span
    return float(max(1.0, nodes.authors[-1] / max(usual, 1.0) / ORDINARY_GROWTH) ** GROWTH_POWER)
