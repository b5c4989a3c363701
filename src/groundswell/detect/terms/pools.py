"""Pools the reports of each kind of hazard over related places and the last few periods.

Witnesses of one event use different words, a city and its state each hold some of them, and a storm builds over days.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import log

import numpy as np

from groundswell.core.kinds import HAZARDS, WIDE
from groundswell.detect.locations import Adjacency
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.report_rates import by_stretch
from groundswell.detect.terms.reports import WEIGHT_FOR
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

_Counts = list[tuple[float, float]]  # weighted authors and their expectation, for each stretch of `Windows.pooled`


@dataclass(frozen=True)
class Pool:
    kind: int  # a position in `HAZARDS`
    places: list[int]  # strongest first; the whole area is one more than the last
    length: int  # in periods
    seen: float
    expected: float
    score: float


def find_pools(
    current: ScanInput, now: Array, past: Past, rates: Array, windows: Windows, adjacency: Adjacency
) -> Iterator[Pool]:
    """Pools that share no reports, the strongest first. See `report_rates` for the arguments."""
    seen, usual = by_stretch(now, current.nodes.authors[:, None], past, rates, windows)
    names, area = current.uses.places.tolist(), len(current.uses.places)
    numbers = {name: place for place, name in enumerate(names) if name != UNPLACED}
    raised = (now > usual[:, :, 0]) & np.append(current.uses.places != UNPLACED, True)[:, None]
    free: list[dict[int, _Counts]] = [{} for _ in HAZARDS]
    for place, kind, counts, expectations in zip(
        *np.nonzero(raised), seen[raised].tolist(), usual[raised].tolist(), strict=True
    ):
        free[kind][int(place)] = list(zip(counts, expectations, strict=True))

    def may_grow(place: int, own: Mapping[int, _Counts]) -> bool:
        """Most raised places have a single report, and no neighbour with another."""
        if max(own[place])[0] > 1:
            return True
        return place < area and any(numbers.get(name) in own for name in adjacency.get(names[place], ()))

    def grown(kind: int, seed: int) -> Pool:
        if seed == area:
            return _pool(kind, [area], free[kind][area], 0.0, OVERALL_SHAPE, windows)
        return _grow(kind, seed, free[kind], names, numbers, adjacency, windows)

    seeds = [
        (kind, place)
        for kind, own in enumerate(free)
        for place, counts in own.items()
        if may_grow(place, own) and _score(counts, LOCAL_SHAPE)[0] >= MIN_SEED
    ]
    for first in sorted((grown(*seed) for seed in seeds), key=lambda pool: (-pool.score, pool.kind, pool.places)):
        if left := [place for place in first.places if place in free[first.kind]]:
            pool = first if left == first.places else grown(first.kind, left[0])
            for kind in np.flatnonzero(WEIGHT_FOR[pool.kind]).tolist():
                for place in pool.places:
                    free[kind].pop(place, None)
            yield pool


def _grow(
    kind: int,
    seed: int,
    counts: Mapping[int, _Counts],
    names: list[str],
    numbers: Mapping[str, int],
    adjacency: Adjacency,
    windows: Windows,
) -> Pool:
    """Add the adjacent place that raises the score most, while there is one."""
    beside = WIDE_COST if HAZARDS[kind] in WIDE else NARROW_COST
    places, total, cost, costs = [seed], counts[seed], 0.0, dict[int, float]()
    while len(places) < MAX_PLACES:
        for name, is_nested in adjacency.get(names[places[-1]], {}).items():
            if (place := numbers.get(name, -1)) in counts and place not in places:
                costs[place] = min(costs.get(place, beside), NESTED_COST if is_nested else beside)
        sums = {
            place: [(one[0] + other[0], one[1] + other[1]) for one, other in zip(total, counts[place], strict=True)]
            for place in sorted(costs)
        }
        scores = {place: _score(sums[place], LOCAL_SHAPE)[0] - costs[place] for place in sums}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] <= _score(total, LOCAL_SHAPE)[0]:
            break
        places, total, cost = [*places, best], sums[best], cost + costs.pop(best)
    places.sort(key=lambda place: (-_score(counts[place], LOCAL_SHAPE)[0], place))
    return _pool(kind, places, total, cost, LOCAL_SHAPE, windows)


def _pool(kind: int, places: list[int], counts: _Counts, cost: float, shape: float, windows: Windows) -> Pool:
    score, stretch = _score(counts, shape)
    return Pool(kind, places, windows.pooled[stretch], *counts[stretch], score - cost)


def _score(counts: _Counts, shape: float) -> tuple[float, int]:
    """The best stretch's log-likelihood ratio, and its position."""
    best, stretch, most = 0.0, 0, 0.0
    for at, (seen, usual) in enumerate(counts):
        if seen > usual:
            ratio = seen * log(seen / usual) - (seen + shape) * log((seen + shape) / (usual + shape))
            most = most if at else MAX_EARLIER_GAIN * ratio
            if (score := min(ratio - EARLIER_COST * at, most)) > best:
                best, stretch = score, at
    return best, stretch
