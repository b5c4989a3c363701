"""When posts were arriving. Collectors say so; for files it is read from silences too long to be chance."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock
from groundswell.core.results import COVERAGE
from groundswell.core.schema import SPANS, TIME, conform
from groundswell.store import Store
from groundswell.store.inbox import RETIRED
from groundswell.store.manifest import QUARTER, QUARTERS
from groundswell.store.timeline import Timeline

_PROFILE_DAYS, _LEAST_DAYS = 14, 3  # the past days that say how many posts to expect at each time of day
_SILENT_POSTS, _SILENT_QUARTERS = 40, 4  # a silence is a gap if it lasts this long and should have held this many posts
_MOST_STRAYS = 20  # more posts than this after a silence are taken to be dated rightly; set by judgement

Array = NDArray[Any]


def record(store: Store, spans: pl.DataFrame) -> None:
    """Keep new spans, joining those that touch within an hour of the clock."""
    rows = pl.concat([store.kept("coverage", SPANS), spans]).sort("source", "start", "end")
    start, end, reached = pl.col("start"), pl.col("end"), pl.col("end").cum_max().shift().over("source")
    fresh = ((end - pl.max_horizontal(start, reached)) / (end - start)).fill_nan(1).clip(0, 1)  # not a replay
    rows = rows.with_columns(
        heard=(pl.col("heard") * fresh).round(),
        hour=start.dt.truncate("1h"),
        run=(start > reached).fill_null(True).cum_sum(),
    )
    joined = rows.group_by("source", "filter", "hour", "run").agg(
        pl.col("start").min(), pl.col("end").max(), pl.col("heard").sum()
    )
    store.keep("coverage", conform(joined, SPANS).sort("source", "start"))


def filter_changes(store: Store, clock: Clock) -> list[tuple[int, str, str]]:
    """Each change of a source's filter: its period, and the filter before and after."""
    spans = store.kept("coverage", SPANS).sort("start", "end")
    changes = spans.with_columns(before=pl.col("filter").shift().over("source")).filter(
        pl.col("filter") != pl.col("before")
    )
    return changes.select(clock.of_times(pl.col("start")), "before", "filter").rows()


def filtered_sources(store: Store) -> list[str]:
    """The collectors that now keep only what matches the topics."""
    latest = store.kept("coverage", SPANS).sort("start").group_by("source").last()
    return latest.filter(pl.col("filter") != "")["source"].sort().to_list()


def _without_strays(filled: pl.DataFrame) -> pl.DataFrame:
    """`Timeline.quarters` without a last few posts that are dated ahead of the rest.

    Posts after a silence count once they outnumber a quarter of what it would have held, in a day at most.
    """
    quarters, posts = filled["quarter"].to_numpy(), filled["posts"].to_numpy()
    sure = int(np.searchsorted(np.cumsum(posts), max(posts.sum() - _MOST_STRAYS, posts.sum() / 2)))
    first = int(np.searchsorted(quarters, quarters[sure] - _PROFILE_DAYS * QUARTERS))
    rate = posts[first : sure + 1].sum() / (quarters[sure] - quarters[first] + QUARTERS)
    silences = np.diff(quarters[sure:]) - 1
    missed = np.where(silences >= _SILENT_QUARTERS, np.minimum(silences, QUARTERS) * rate, 0)
    return filled.head(sure + 1 + int(np.argmax(np.cumsum([0, *(posts[sure + 1 :] - missed / 4)]))))


def shares_of(timeline: Timeline, *, strays: bool = True) -> pl.DataFrame:
    """`COVERAGE`: the share of each period's posts that arrived. It rests on nothing after the period, but that the
    posts begin with the first and end with the last. Without `strays`, a few posts dated ahead do not move that end."""
    if not timeline.posts:
        return COVERAGE.to_frame()
    filled = timeline.quarters if strays else _without_strays(timeline.quarters)
    first = timeline.span(filled["period"][0])[0] // QUARTER
    quarters = np.arange(first, timeline.span(filled["period"][-1])[1] // QUARTER)
    periods = pl.select(timeline.clock.of_times(pl.lit(pl.Series(quarters * QUARTER).cast(TIME))))[:, 0].to_numpy()
    cell = periods - periods[0]
    posts = np.bincount(filled["quarter"] - first, filled["posts"], len(quarters))
    expected = _expected(posts)
    listening, collected = _listening(timeline.store.kept("coverage", SPANS), quarters)
    stored, collected = np.bincount(cell, posts), np.bincount(cell, collected)
    from_collectors = collected >= stored / 2
    share = np.where(from_collectors[cell], listening, _not_silent(posts, expected, cell))
    weight = expected + 1e-9
    due = np.bincount(cell, weight)
    shares = np.bincount(cell, share * weight) / due
    # Files that hold a period's usual number of posts have all of it, even if their times have moved.
    usual = np.where(from_collectors | (due < 1), 0, stored / due)
    shares = np.maximum(shares, usual)
    # Counts are never scaled up more than a hundredfold.
    shares = np.where(stored + collected > 0, shares.clip(0.01, 1).round(4), 0)
    return pl.DataFrame({"period": np.unique(periods), "share": shares}, schema=COVERAGE)


def _expected(posts: Array) -> Array:
    """The mean of the posts at the same time on the days before, where enough of those had any; else 0."""
    days = np.pad(posts, (0, -len(posts) % QUARTERS)).reshape(-1, QUARTERS)

    def before(values: Array) -> Array:
        sums = np.cumsum(np.concatenate([np.zeros((_PROFILE_DAYS + 1, *values.shape[1:])), values]), axis=0)
        return sums[_PROFILE_DAYS:-1] - sums[: -_PROFILE_DAYS - 1]

    known = before(days.sum(axis=1) > 0)[:, None]
    return np.where(known >= _LEAST_DAYS, before(days) / np.maximum(known, 1), 0).ravel()[: len(posts)]


def _not_silent(posts: Array, expected: Array, cell: NDArray[np.int32]) -> Array:
    """1 for the quarters of an hour in which files were being filled, and 0 for the others."""
    empty = posts == 0
    run = np.cumsum(np.concatenate([[True], (empty[1:] != empty[:-1]) | (cell[1:] != cell[:-1])]))
    gap = empty & (np.bincount(run, expected) >= _SILENT_POSTS)[run] & (np.bincount(run) >= _SILENT_QUARTERS)[run]
    filled = np.flatnonzero(posts)
    dated = len(filled) > 1 and filled[1] - filled[0] >= QUARTERS - 4  # one time stands for a whole day
    gap[: filled[0] - filled[0] % QUARTERS * dated] = gap[filled[-1] + 1 + QUARTERS * dated :] = True
    return 1.0 - gap


def _listening(spans: pl.DataFrame, quarters: NDArray[np.int64]) -> tuple[Array, Array]:
    """For each quarter of an hour: the share that collectors covered, each weighed by its rate, and their posts."""
    edges = np.append(quarters, quarters[-1] + 1).astype(float)
    covered, due, posts = np.zeros((3, len(quarters)))
    for source in spans.sort("source", "start").partition_by("source"):
        start, end = (source[name].dt.epoch("us").to_numpy() / QUARTER for name in ("start", "end"))
        end = np.maximum.accumulate(end)
        start = np.minimum(np.maximum(start, np.concatenate([[0], end[:-1]])), end)
        times = np.column_stack([start, end]).ravel()
        time, count = (
            np.diff(np.interp(edges, times, np.repeat(np.concatenate([[0], np.cumsum(amounts)]), 2)[1:-1]))
            for amounts in (end - start, source["heard"].to_numpy())
        )
        rate = np.cumsum(count) / np.maximum(np.cumsum(time), 1e-9)
        last_covered = np.maximum.accumulate(np.where(time > 0, quarters, -np.inf))
        covered += rate * time
        due += rate * (quarters - last_covered < RETIRED * QUARTERS)
        posts += count
    return covered / np.maximum(due, 1e-9), posts


def gaps(shares: pl.DataFrame) -> list[tuple[int, int]]:
    """The first and last period of each stretch of `COVERAGE` without posts."""
    silent = shares.with_columns(run=(pl.col("share") == 0).rle_id()).filter(pl.col("share") == 0)
    stretches = silent.group_by("run", maintain_order=True).agg(first=pl.min("period"), last=pl.max("period"))
    return stretches.select("first", "last").rows()
