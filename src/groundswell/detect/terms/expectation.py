"""What count each node, and how many authors each place, would have in an ordinary period."""

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.search import surprises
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


def raised_nodes(current: ScanInput, past: Past, windows: Windows, shapes: Array, least: float) -> tuple[Array, Array]:
    """The nodes whose surprise is at least `least`, given each place's `shapes`, and their ordinary counts.

    A term is expected at its place's own rate, shrunk to the whole area's, or at its rate in another of the sets if
    that is higher; and its rise in the other places is added.
    """
    stack, nodes, volumes = current.stack, current.nodes, past.by_set(past.volume)
    history, place, area_of = past.history, nodes.places, stack.area_of
    exposures = [volume.sum(axis=0) for volume in volumes]
    stretches = np.where(current.usable[:, None], past.sets, -1)

    def sum_past(chosen: Array, which: int) -> Array:
        found, places = np.empty((2, len(chosen))), place[chosen]
        rows = past.rows[chosen], past.columns[places], stack.period_of[places]
        _sum_past(history.starts, history.columns, history.counts, *rows, stretches, which, found)
        return found

    chosen, is_area = np.arange(len(place)), stack.is_area[place]
    own, sums = exposures[0][place], sum_past(chosen, 0)[0]
    area, overall = np.maximum(exposures[0][area_of], 1.0)[place], np.zeros(len(nodes.totals))
    overall[nodes.terms[is_area]] = sums[is_area]
    overall = overall[nodes.terms]  # per node: its term's past count in the whole area
    rate = (sums + PRIOR_COUNT + PRIOR_VOLUME * overall / area) / (own + PRIOR_VOLUME)

    # The term's rate in the other places, now and in the past.
    elsewhere = np.maximum(nodes.volume[area_of] - nodes.volume, PRIOR_VOLUME)
    now = (nodes.totals[nodes.terms] - nodes.counts) / elsewhere[place]
    rise = np.maximum(now - (overall - sums) / np.maximum(area - own, PRIOR_VOLUME), 0)
    ordinary = exposures[0] * windows.span / np.maximum(np.count_nonzero(volumes[0], axis=0), 1)
    floor = FLOOR * np.maximum(ordinary / FLOOR_VOLUME, 0.1) ** FLOOR_POWER

    # Each further set can only raise an expectation, so it is summed only for the nodes that are still raised.
    for which, (members, exposure) in enumerate(zip(past.sets, exposures, strict=True)):
        places = place[chosen]
        if which:
            firsts = np.unique(members[members >= 0], return_index=True)[1]
            n_stretches = np.logical_or.reduceat(volumes[which][:, stack.areas] > 0, firsts).sum(axis=0)[
                stack.period_of
            ]
            # The largest stretch is left out, so that a single event is not expected again.
            (total, peak), several = sum_past(chosen, which), n_stretches > 1
            rest = np.where(several, exposure * (n_stretches - 1) / np.maximum(n_stretches, 1), exposure)
            rate = np.maximum(rate, (total - peak * several[places]) / np.maximum(rest, nodes.volume / 2 + 1)[places])
        expected = nodes.volume[places] * (rate + rise[chosen]) + floor[places]
        kept = surprises(nodes.counts[chosen], expected, shapes[places]) >= least
        chosen, rate, expected = chosen[kept], rate[kept], expected[kept]
    return chosen, expected


@kernel
def _sum_past(
    starts: Array,
    columns: Array,
    counts: Array,
    rows: Array,
    now: Array,
    period_of: Array,
    stretches: Array,
    which: int,
    found: Array,
) -> None:
    """For each row, the sum of its counts in one set and that of its largest stretch.

    `stretches` are the comparison sets of each period, without its unusable lags.
    """
    for node in range(len(rows)):
        # Bisect for the first column in the window: a row may be many windows long.
        first, last = starts[rows[node]], starts[rows[node] + 1]
        while first < last:
            middle = (first + last) >> 1
            if now[node] - columns[middle] >= stretches.shape[2]:
                first = middle + 1
            else:
                last = middle
        stretch, running, total, peak = -1, 0.0, 0.0, 0.0
        for at in range(first, starts[rows[node] + 1]):
            if columns[at] >= now[node]:
                break
            number = stretches[period_of[node], which, now[node] - columns[at]]
            if number >= 0:
                running = counts[at] + (running if number == stretch else 0.0)
                stretch, total, peak = number, total + counts[at], max(peak, running)
        found[0, node], found[1, node] = total, peak


def usual_authors(current: ScanInput, past: Past) -> Array:
    """Each place's ordinary number of authors, given how busy the others are now.

    It is infinite where there are no other posts to compare with, as for the whole area.
    """
    stack, usual = current.stack, np.zeros(len(current.watched))
    for by_lag in past.by_set(past.authors)[:2]:
        own = (by_lag * ~stack.is_area).T
        now = np.where(own.any(axis=1), current.nodes.authors, 0)
        others = ((stack.totals(own)[stack.period_of] - own) * (own > 0)).sum(axis=1)  # when the place had posts
        share = np.divide(own.sum(axis=1), others, out=np.zeros(len(own)), where=others > 0)
        usual = np.maximum(usual, share * (stack.totals(now)[stack.period_of] - now))
    return np.where(usual > 0, usual, np.inf)


def growth_divisors(current: ScanInput, past: Past, windows: Windows) -> Array:
    """What a period's scores are divided by when it has many more authors than usual, and so more chance clusters."""
    areas, members = current.stack.areas, past.sets[:2, :, None] >= 0
    counted = members & current.usable.T
    usual = ((counted * past.authors[:, areas]).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)).max(axis=0)
    growth = current.nodes.authors[areas] / np.maximum(usual * windows.span, 1.0)
    return np.maximum(1.0, growth / ORDINARY_GROWTH) ** GROWTH_POWER
