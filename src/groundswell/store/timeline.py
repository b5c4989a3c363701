"""The stored posts as periods of one clock, known from the manifest alone."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import polars as pl

from groundswell.core.clock import Clock, micros, moment
from groundswell.core.files import fingerprint
from groundswell.core.schema import TIME
from groundswell.store import Store
from groundswell.store.manifest import QUARTER, QUARTERS


class Timeline:
    def __init__(self, store: Store, clock: Clock) -> None:
        self.store, self.clock = store, clock
        days = store.manifest.days
        table = pl.DataFrame(
            {"day": list(days), "posts": [day.quarters for day in days.values()]},
            schema={"day": pl.Int64, "posts": pl.List(pl.Int64)},
        )
        quarters = table.with_columns(quarter=pl.int_ranges(pl.col("day") * QUARTERS, (pl.col("day") + 1) * QUARTERS))
        self.quarters = (
            quarters.explode("posts", "quarter")
            .filter(pl.col("posts") > 0)
            .with_columns(period=clock.of_times((pl.col("quarter") * QUARTER).cast(TIME)))
            .sort("quarter")
        )
        periods = self.quarters.group_by("period", maintain_order=True).agg(
            pl.col("posts").sum(), pl.col("day").unique(maintain_order=True)
        )
        self.posts: dict[int, int] = dict(periods.select("period", "posts").iter_rows())  # with the expired
        self._days: dict[int, list[int]] = dict(periods.select("period", "day").iter_rows())

    @cached_property
    def first_live(self) -> int:
        """The first period whose posts have not expired."""
        return self.clock.period(moment(self.store.manifest.expired_before))

    @cached_property
    def live(self) -> list[int]:
        return [period for period in self.posts if period >= self.first_live]

    def span(self, period: int) -> tuple[int, int]:
        return micros(self.clock.start(period)), micros(self.clock.start(period + 1))

    def files(self, period: int) -> list[str]:
        return [name for day in self._days[period] for name in self.store.manifest.days[day].files]

    def entry_name(self, period: int, holds_posts: bool = True) -> str:
        """Names what is cached about the period's posts, by the content of the days that hold them."""
        return self.store.entry_name(period, self._days[period], holds_posts)

    def before_losses(self, period: int) -> tuple[str, pl.DataFrame] | None:
        """If this writer has applied notices to the period's days: its earlier `entry_name`, and its `Loss.posts`."""
        name, losses = self.store.before_losses(period, self._days[period])
        if not losses:
            return None
        return name, pl.concat(loss.posts for loss in losses).filter(within(self.span(period)))

    def entries_before_losses(self, paths: Mapping[int, Path]) -> Iterator[tuple[int, Path, Path, pl.DataFrame]]:
        """For the cache entries whose period has `before_losses`: the period, the path now and before, the posts."""
        for period, path in paths.items():
            if before := self.before_losses(period):
                name, noticed = before
                yield period, path, path.with_name(path.name.replace(self.entry_name(period), name)), noticed

    def revisions(self) -> dict[int, object]:
        """For each period, what changes when the scans that saw it have to be made again."""
        days = self.store.manifest.days
        return {period: [days[day].revision for day in numbers] for period, numbers in self._days.items()}


def within(span: tuple[int, int]) -> pl.Expr:
    """True for the posts of a `Timeline.span`."""
    start, end = (pl.lit(bound).cast(TIME) for bound in span)
    return (pl.col("time") >= start) & (pl.col("time") < end)


def window_fingerprints(
    contents: Mapping[int, object], periods: Iterable[int], window: int, *settings: object
) -> dict[int, str]:
    """For each period, a fingerprint of its own content and that of the `window` periods before it."""
    if not contents:
        return {}
    first, base = min(contents) - window, fingerprint(*settings)
    digests = (int(fingerprint(p, contents[p]), 16) if p in contents else 0 for p in range(first, max(contents) + 1))
    sums = [0, *accumulate(digests)]
    return {period: f"{base}{sums[period - first + 1] - sums[period - first - window]:x}" for period in periods}
