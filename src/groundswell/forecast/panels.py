"""Frames in, a panel out: the one place where a topic's tables become arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.forecast.panel import Integers, Panel
from groundswell.text.expansion import TOP
from groundswell.text.topic_text import TopicText

# The text of a period with less coverage is unknown, since part of a day is unlike the rest. Set by judgement.
LEAST_COVERAGE = 0.5
_NO_TEXT = TopicText(pl.DataFrame(schema=schema.COUNTS), pl.DataFrame(schema={"period": pl.Int32, "share": pl.Float64}))


def covered_text_periods(text: TopicText | None) -> pl.DataFrame:
    """The periods whose text is known, with the `share` by which to scale it."""
    return (text or _NO_TEXT).coverage.filter(pl.col("share") >= LEAST_COVERAGE)


def build_panel(
    clock: Clock,
    periods: range,
    places: pl.DataFrame,
    text: TopicText | None,
    outcomes: pl.DataFrame,
    neighbours: pl.DataFrame,
) -> Panel:
    """Rows of the frames that lie outside `periods`, or outside the locations of `places`, are left out."""
    text, locations = text or _NO_TEXT, places["location"].to_list()
    shape = len(locations), len(periods)
    during = pl.col("period").is_between(periods.start, periods.stop - 1)
    shares = np.zeros(len(periods))
    covered = covered_text_periods(text).filter(during)
    shares[covered["period"].to_numpy() - periods.start] = covered["share"].to_numpy()

    def cells(frame: pl.DataFrame) -> tuple[pl.DataFrame, Integers, Integers]:
        frame = frame.filter(during, pl.col("location").is_in(locations))
        return frame, _positions(frame["location"], locations), frame["period"].to_numpy() - periods.start

    def matrix(counts: pl.DataFrame, column: str, names: Sequence[str]) -> sparse.csr_array:
        counts, where, when = cells(
            counts.filter(pl.col("period").is_in(covered["period"].implode()), pl.col("count") > 0)
        )
        at = when.astype(np.int64) * len(locations) + where, _positions(counts[column].cast(pl.String), names)
        return sparse.csr_array((counts["count"].to_numpy() / shares[when], at), (shape[0] * shape[1], len(names)))

    outcomes, where, when = cells(outcomes)
    events, values = np.full((2, *shape), np.nan)
    events[where, when], values[where, when] = outcomes["event"].to_numpy(), outcomes["value"].to_numpy()
    ends = np.tile(np.arange(len(periods), dtype=np.int32), (len(locations), 1))
    ends[where, when] = outcomes["end"].to_numpy() - periods.start
    keywords = text.counts["keyword"].unique().sort().to_list()
    return Panel(
        clock,
        periods.start,
        tuple(locations),
        tuple(places["country"]),
        tuple(keywords),
        static=matrix(text.counts, "keyword", keywords),
        dynamic=None if text.dynamic is None else matrix(text.dynamic, "k", [str(k + 1) for k in range(TOP)]),
        covered=shares > 0,
        events=events,
        values=None if np.isnan(values).all() else values,
        ends=ends,
        neighbours=_adjacency(neighbours, locations),
    )


def _positions(labels: pl.Series, names: Sequence[str]) -> Integers:
    return labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)


def _adjacency(pairs: pl.DataFrame, locations: list[str]) -> sparse.csr_array:
    one, other = pl.col("location"), pl.col("neighbour")
    pairs = pairs.filter(one.is_in(locations), other.is_in(locations), one != other)
    ends = tuple(_positions(pairs[column], locations) for column in ("location", "neighbour"))
    links = sparse.csr_array((np.ones(pairs.height), ends), (len(locations), len(locations)))
    return (links + links.T).sign()
