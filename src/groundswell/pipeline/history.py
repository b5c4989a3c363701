"""Which periods a scan looks back on, and which have enough of them."""

from bisect import bisect_left
from collections.abc import Sequence


def history(periods: Sequence[int], restarts: Sequence[int], window: int) -> dict[int, int]:
    """For each period, how many of the others its scan can look back on."""
    counts = {}
    for position, period in enumerate(periods):
        earliest = max([period - window, *(restart + 1 for restart in restarts if restart <= period)])
        counts[period] = max(0, position - bisect_left(periods, earliest))
    return counts


def ready_periods(periods: Sequence[int], restarts: Sequence[int], window: int, warm_up: int) -> list[int]:
    """The periods with enough history to be scanned."""
    return [period for period, past in history(periods, restarts, window).items() if past >= warm_up]


def in_windows(periods: list[int], ends: list[int], window: int) -> set[int]:
    """The periods in the window of any of the `ends`, which ascend."""
    return {p for p in periods if (at := bisect_left(ends, p)) < len(ends) and ends[at] - p <= window}
