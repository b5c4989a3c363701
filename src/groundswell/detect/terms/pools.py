"""Pools the reports of each kind of hazard over related places and the last few periods.

Witnesses of one event use different words, a city and its state each hold some of them, and a storm builds over days.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from math import log
from operator import add
from typing import NamedTuple

import numpy as np

from groundswell.core.kinds import HAZARDS, WIDE
from groundswell.detect.locations import Adjacency
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.report_rates import by_stretch
from groundswell.detect.terms.reports import WEIGHT_FOR
from groundswell.detect.terms.search import surprises
from groundswell.detect.terms.stacks import Stack
from groundswell.detect.terms.summary import UNPLACED
from groundswell.detect.terms.windows import Windows

# Set by judgement. Other shapes and costs did no better in `benchmarks/hazards.py`, on its open half.
LOCAL_SHAPE, OVERALL_SHAPE = 10.0, 4.0  # of the negative binomial distribution of reports
# What is subtracted for each place that is added: one that holds another or lies in it, or else a neighbour, for a
# kind that covers a wide area and for one that does not.
NESTED_COST, WIDE_COST, NARROW_COST = 0.3, 1.0, 2.5
EARLIER_COST = 0.7  # and for each longer stretch of periods
MAX_EARLIER_GAIN = 2.0  # the earlier periods can raise a score by this factor at most
MIN_SEED = 0.5  # the score of a place by itself, for a pool to be grown from it
MAX_PLACES = 10

_Counts = Sequence[float]  # the weighted authors in each stretch of `Windows.pooled`, and then their expectations
_Links = Callable[[int], Sequence[tuple[int, bool]]]  # a place's neighbours, and whether one of the two holds the other
_RELATED = [np.flatnonzero(weights).tolist() for weights in WEIGHT_FOR]


class Pool(NamedTuple):
    kind: int  # a position in `HAZARDS`
    places: list[int]  # strongest first, or a whole area
    length: int  # in periods
    seen: float
    expected: float
    score: float


def find_pools(
    current: ScanInput, now: Array, past: Past, rates: Array, windows: Windows, adjacency: Adjacency
) -> Iterator[Pool]:
    """Pools that share no reports, the strongest first. See `report_rates` for the arguments."""
    stack, names = current.stack, current.uses.places.tolist()
    seen, usual = by_stretch(now, current.nodes.authors[:, None], past, rates, windows)
    raised = (now > usual[:, :, 0]) & ((current.uses.places != UNPLACED) | stack.is_area)[:, None]
    areas, links = set(stack.areas.tolist()), _links(stack, names, raised.any(axis=1), adjacency)

    def alone(kind: int, place: int) -> Pool:
        return _pool(kind, [place], free[kind][place], 0.0, OVERALL_SHAPE if place in areas else LOCAL_SHAPE, windows)

    # Most raised places have a single report, and no neighbour with another. Or no stretch of theirs is surprising.
    several, free, seeds = seen.max(axis=2) > 1, [], []
    raised &= several | np.array([name in adjacency for name in names])[:, None]
    for kind in range(len(HAZARDS)):
        places = np.flatnonzero(raised[:, kind])
        own_seen, own_usual = seen[places, kind], usual[places, kind]
        free.append(own := dict(zip(places.tolist(), np.hstack([own_seen, own_usual]).tolist(), strict=True)))
        ratios = surprises(own_seen.ravel(), own_usual.ravel(), LOCAL_SHAPE).reshape(own_seen.shape)
        places = places[np.minimum(ratios.max(axis=1), MAX_EARLIER_GAIN * ratios[:, 0]) >= MIN_SEED]
        for place, has_several in zip(places.tolist(), several[places, kind].tolist(), strict=True):
            if has_several or any(other in own for other, _ in links(place)):
                seed = alone(kind, place)
                if (_score(own[place], LOCAL_SHAPE)[0] if place in areas else seed.score) >= MIN_SEED:
                    seeds.append(_grow(seed, own, links, windows))
    for first in sorted(seeds, key=lambda pool: (-pool.score, pool.kind, pool.places)):
        if left := [place for place in first.places if place in free[first.kind]]:
            pool = first
            if left != first.places:
                pool = _grow(alone(first.kind, left[0]), free[first.kind], links, windows)
            for kind in _RELATED[pool.kind]:
                for place in pool.places:
                    free[kind].pop(place, None)
            yield pool


def _links(stack: Stack, names: list[str], raised: Array, adjacency: Adjacency) -> _Links:
    """The links to the `raised` places of each place's own period."""
    period_of, numbers = stack.period_of.tolist(), [dict[str, int]() for _ in stack.periods]
    for place in np.flatnonzero(raised & ~stack.is_area).tolist():
        numbers[period_of[place]][names[place]] = place

    @cache
    def links(place: int) -> list[tuple[int, bool]]:
        own, near = numbers[period_of[place]], adjacency.get(names[place])
        if not near or stack.is_area[place]:
            return []
        return [(own[name], near[name]) for name in own.keys() & near.keys()]

    return links


def _grow(seed: Pool, counts: Mapping[int, _Counts], links: _Links, windows: Windows) -> Pool:
    """Add the adjacent place that raises the score most, while there is one."""
    beside = WIDE_COST if HAZARDS[seed.kind] in WIDE else NARROW_COST
    places, total, score, cost, costs = seed.places, counts[seed.places[0]], seed.score, 0.0, dict[int, float]()
    while len(places) < MAX_PLACES:
        for place, is_nested in links(places[-1]):
            if place in counts and place not in places:
                costs[place] = min(costs.get(place, beside), NESTED_COST if is_nested else beside)
        if not costs:
            break
        sums = {place: list(map(add, total, counts[place])) for place in sorted(costs)}
        scores = {place: _score(sums[place], LOCAL_SHAPE)[0] for place in sums}
        best = max(scores, key=lambda place: scores[place] - costs[place])
        if scores[best] - costs[best] <= score:
            break
        places, total, score, cost = [*places, best], sums[best], scores[best], cost + costs.pop(best)
    if len(places) == 1:
        return seed
    places.sort(key=lambda place: (-_score(counts[place], LOCAL_SHAPE)[0], place))
    return _pool(seed.kind, places, total, cost, LOCAL_SHAPE, windows)


def _pool(kind: int, places: list[int], counts: _Counts, cost: float, shape: float, windows: Windows) -> Pool:
    score, at = _score(counts, shape)
    return Pool(kind, places, windows.pooled[at], counts[at], counts[at + len(windows.pooled)], score - cost)


def _score(counts: _Counts, shape: float) -> tuple[float, int]:
    """The best stretch's log-likelihood ratio, and its position."""
    best, stretch, most, size = 0.0, 0, 0.0, len(counts) // 2
    for at in range(size):
        seen, usual = counts[at], counts[at + size]
        if seen > usual:
            ratio = seen * log(seen / usual) - (seen + shape) * log((seen + shape) / (usual + shape))
            most = most if at else MAX_EARLIER_GAIN * ratio
            if (score := min(ratio - EARLIER_COST * at, most)) > best:
                best, stretch = score, at
    return best, stretch
