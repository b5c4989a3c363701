"""Operations on series over steps, along the last axis. None of them reads a later step."""

from collections.abc import Iterator

import numpy as np

from groundswell.core.clock import Clock
from groundswell.forecast.panel import Floats, Panel


def periods(days: float, clock: Clock) -> float:
    """A time scale in periods. A day of it is two hours in an hourly topic, and a week is a month in a monthly."""
    return days * 2 if clock.unit == "hour" else days / min(clock.days, 7)


def duration(days: float, clock: Clock) -> str:
    """A time scale in words."""
    return f"{days:.0f} days" if clock.unit in ("day", "week") else f"{periods(days, clock):.2g} {clock.unit}s"


def decayed(series: Floats, half_life: float) -> Floats:
    """Running sums in which each step's weight halves every `half_life` steps."""
    sums = np.array(series.T, np.float64, order="C")
    keep = 0.5 ** (1 / half_life)
    for step in range(1, len(sums)):
        sums[step] += keep * sums[step - 1]
    return sums.T


def delayed(series: Floats, steps: int, fill: float = np.nan) -> Floats:
    """At each step, the value of `steps` earlier."""
    moved = np.full_like(series, fill, dtype=np.float64)
    moved[..., steps:] = series[..., : max(series.shape[-1] - steps, 0)]
    return moved


def ratio(top: Floats, bottom: Floats, least: float = 0.0) -> Floats:
    """`top / bottom`, unknown unless `bottom` exceeds `least`."""
    return top / np.where(bottom > least, bottom, np.nan)


def carried(series: Floats, limit: int) -> Floats:
    """The last known value of each row, for at most `limit` steps after it."""
    steps = np.arange(series.shape[1])
    last = np.maximum.accumulate(np.where(np.isnan(series), 0, steps), axis=1)
    return np.where(steps - last <= limit, np.take_along_axis(series, last, axis=1), np.nan)


def totals(series: Floats, panel: Panel) -> Iterator[Floats]:
    """Each location's series, its sum with its neighbours', and the sum of all: one for each of `AREAS`."""
    yield series
    yield panel.neighbours @ series + series
    yield series.sum(axis=0)


def means(series: Floats, panel: Panel) -> Iterator[Floats]:
    """Like `totals`, but the mean of the values that are known."""
    known = (~np.isnan(series)).astype(np.float64)
    return map(ratio, totals(np.nan_to_num(series), panel), totals(known, panel))
