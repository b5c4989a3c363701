"""Frames in, a panel out: the one place where a topic's tables become arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy  # it loads `sparse` on first use, which a run without forecasts is spared

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.forecast.panel import Floats, Integers, Panel, Plans, Series, Versions
from groundswell.forecast.versions import PRESENT, earlier_states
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
    *,
    series: Mapping[str, tuple[pl.DataFrame, int]] = {},
    plans: pl.DataFrame | None = None,
    is_list: bool = False,
) -> Panel:
    """Rows of the frames that lie outside `periods`, or outside the locations of `places`, are left out.

    Parameters
    ----------
    places : location, country, and optionally population and threshold
    outcomes : location, period, end, event, value. With `since` and `until`, its rows are versions.
    series : for each name, a table like `outcomes`, and its delay
    plans : period, location, planned, authors
    """
    text, grid = text or _NO_TEXT, _Grid(places["location"].to_list(), periods)
    shares = np.zeros(len(periods))
    covered = covered_text_periods(text).filter(grid.during)
    shares[covered["period"].to_numpy() - periods.start] = covered["share"].to_numpy()

    def matrix(counts: pl.DataFrame, column: str, names: Sequence[str]) -> "scipy.sparse.csr_array":
        counts, where, when = grid.cells(
            counts.filter(pl.col("period").is_in(covered["period"].implode()), pl.col("count") > 0)
        )
        at = when.astype(np.int64) * grid.shape[0] + where, _positions(counts[column].cast(pl.String), names)
        return scipy.sparse.csr_array(
            (counts["count"].to_numpy() / shares[when], at), (np.prod(grid.shape), len(names))
        )

    def by_place(column: str) -> Floats | None:
        return places[column].cast(pl.Float64).to_numpy() if column in places and places[column].count() else None

    outcomes, where, when = grid.cells(outcomes)
    ends = np.tile(np.arange(len(periods), dtype=np.int32), (grid.shape[0], 1))
    ends[where, when] = outcomes["end"].to_numpy() - periods.start
    keywords = text.counts["keyword"].unique().sort().to_list()
    return Panel(
        clock,
        periods.start,
        tuple(grid.locations),
        tuple(places["country"]),
        tuple(keywords),
        static=matrix(text.counts, "keyword", keywords),
        dynamic=None if text.dynamic is None else matrix(text.dynamic, "k", [str(k + 1) for k in range(TOP)]),
        covered=shares > 0,
        events=grid.present(outcomes, "event"),
        values=grid.present(outcomes, "value") if outcomes["value"].count() else None,
        ends=ends,
        neighbours=_adjacency(neighbours, grid.locations),
        versions=grid.versions(outcomes),
        thresholds=by_place("threshold"),
        populations=by_place("population"),
        series=tuple(grid.series(name, *series[name]) for name in sorted(series)),
        plans=None if plans is None else grid.plans(plans),
        is_list=is_list,
    )


@dataclass(frozen=True)
class _Grid:
    locations: list[str]
    periods: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.locations), len(self.periods)

    @property
    def during(self) -> pl.Expr:
        return pl.col("period").is_between(self.periods.start, self.periods.stop - 1)

    def cells(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, Integers, Integers]:
        """The rows that lie in the grid, with their locations and steps."""
        frame = frame.filter(self.during, pl.col("location").is_in(self.locations))
        return frame, _positions(frame["location"], self.locations), frame["period"].to_numpy() - self.periods.start

    def present(self, outcomes: pl.DataFrame, column: str) -> Floats:
        outcomes, where, when = self.cells(outcomes.filter(PRESENT) if "until" in outcomes else outcomes)
        cells = np.full(self.shape, np.nan)
        cells[where, when] = outcomes[column].to_numpy()
        return cells

    def versions(self, outcomes: pl.DataFrame) -> Versions | None:
        if "until" not in outcomes or (earlier := earlier_states(outcomes)).is_empty():
            return None
        earlier, where, when = self.cells(earlier)
        since, until = (earlier[end].to_numpy() - self.periods.start for end in ("since", "until"))
        events, values = (earlier[column].cast(pl.Float64).to_numpy() for column in ("event", "value"))
        return Versions(where, when, since, until, events, values)

    def series(self, name: str, table: pl.DataFrame, delay: int) -> Series:
        table = table.filter(pl.col("period") == pl.col("end"))
        return Series(name, self.present(table, "value"), delay, self.versions(table))

    def plans(self, table: pl.DataFrame) -> Plans | None:
        table = table.select("location", "authors", posted="period", period="planned").sort(pl.all())
        table, where, when = self.cells(table)
        posted, authors = table["posted"].to_numpy() - self.periods.start, table["authors"].cast(pl.Float64).to_numpy()
        return Plans(where, when, posted, authors) if table.height else None


def _positions(labels: pl.Series, names: Sequence[str]) -> Integers:
    return labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)


def _adjacency(pairs: pl.DataFrame, locations: list[str]) -> "scipy.sparse.csr_array":
    one, other = pl.col("location"), pl.col("neighbour")
    pairs = pairs.filter(one.is_in(locations), other.is_in(locations), one != other)
    ends = tuple(_positions(pairs[column], locations) for column in ("location", "neighbour"))
    links = scipy.sparse.csr_array((np.ones(pairs.height), ends), (len(locations), len(locations)))
    return (links + links.T).sign()
