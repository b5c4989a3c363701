"""How far the detector looks back, for each length of period."""

from dataclasses import dataclass

import numpy as np

from groundswell.detect.protocol import Array


@dataclass(frozen=True)
class Windows:
    """All in periods, and set by judgement."""

    span: int  # scanned together, so that evidence adds up
    window: int  # the past that sets expectations
    warm_up: int  # how much of it must have posts
    new_for: int  # a place is new until it has posts from this long ago
    ongoing: int  # the latest periods, which may belong to the event itself
    recent: int  # the periods before those; a rate that has lasted through them is expected
    cycles: tuple[int, ...]  # after which ordinary activity repeats: a day, a week
    shown: int  # in a candidate's history
    aftermath: int  # the reports of this long ago are expected to be followed by some now
    pooled: tuple[int, ...]  # the lengths of the stretches over which reports of one kind are counted together

    def comparison_sets(self) -> Array:
        """The sets of earlier periods to compare with, as (sets, lags): a stretch's number, or -1 outside the set.

        A stretch is up to `span` adjacent periods. The sets are the whole window; the same stretch of each earlier day
        or week; the last two such weeks; and the recent past.
        """
        lags = np.arange(self.window + 1)
        cyclic = [np.where(lags % cycle < self.span, lags // cycle, -1) for cycle in self.cycles]
        last_two_cycles = [np.where(stretches <= 2, stretches, -1) for stretches in cyclic[-1:]]
        recent = np.where((lags > self.ongoing) & (lags <= self.ongoing + self.recent), lags // self.span, -1)
        return np.where(lags >= self.span, [lags, *cyclic, *last_two_cycles, recent], -1)


WINDOWS = {
    "hour": Windows(
        span=4,
        window=340,
        warm_up=72,
        new_for=48,
        ongoing=12,
        recent=72,
        cycles=(24, 168),
        shown=24,
        aftermath=24,
        pooled=(4, 12),
    ),
    "day": Windows(
        span=1,
        window=56,
        warm_up=10,
        new_for=7,
        ongoing=3,
        recent=7,
        cycles=(7,),
        shown=14,
        aftermath=1,
        pooled=(1, 2, 3),
    ),
    "week": Windows(
        span=1, window=12, warm_up=3, new_for=2, ongoing=1, recent=3, cycles=(), shown=8, aftermath=1, pooled=(1,)
    ),
}
