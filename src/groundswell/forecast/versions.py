"""Tables whose rows are versions: each holds for the origins from period `since` to before period `until`."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from groundswell.core.clock import Clock

ALWAYS, NEVER = -(2**30), 2**30  # as `since` and `until`: before and after every origin
PRESENT = pl.col("until") == NEVER


def holding_at(origin: int | pl.Expr) -> pl.Expr:
    return (pl.col("since") <= origin) & (pl.col("until") > origin)


def with_spans(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Adds `since` and `until`, from the dates `as_of` and `replaced`. A forecast knows the days up to its origin's.

    Nothing tells when the rows of the earliest release first came out, so they count as rows without an `as_of` do.
    """

    def period(day: pl.Expr) -> pl.Expr:
        return clock.of_dates(day + timedelta(1)) - 1 if clock.unit == "hour" else clock.of_dates(day)

    as_of = pl.col("as_of")
    after_first = pl.when((as_of > as_of.min()) | as_of.has_nulls()).then(as_of)
    spans = records.with_columns(
        since=period(after_first).fill_null(ALWAYS), until=period(pl.col("replaced")).fill_null(NEVER)
    )
    return spans.filter(pl.col("since") < pl.col("until"))


def grouped(rows: pl.DataFrame, keys: Sequence[str], *aggregations: pl.Expr) -> pl.DataFrame:
    """Aggregate the rows of each group, once for each span of origins in which the same rows hold."""
    if _has_one_version(rows):
        return rows.group_by(*keys, "since", "until").agg(aggregations)
    changes = pl.concat(rows.select(*keys, start=end) for end in ("since", "until")).unique().sort("start")
    spans = changes.with_columns(stop=pl.col("start").shift(-1).over(keys)).drop_nulls("stop")
    holding = spans.join(rows, on=keys, nulls_equal=True).filter(holding_at(pl.col("start")))
    return holding.group_by(*keys, since="start", until="stop").agg(aggregations)


def gaps(cells: pl.DataFrame) -> pl.DataFrame:
    """For the versions of cells (location, period), the spans in which none of a cell's holds."""
    cells, cell = cells.sort("location", "period", "since"), ("location", "period")
    before = cells.select(*cell, since=pl.col("until").shift(fill_value=ALWAYS).over(cell), until="since")
    after = cells.group_by(cell).agg(since=pl.max("until"), until=NEVER)
    return pl.concat([before, after], how="vertical_relaxed").filter(pl.col("since") < pl.col("until"))


def earlier_states(cells: pl.DataFrame) -> pl.DataFrame:
    """The versions of cells that hold no more, and a row of nulls for each of their `gaps` that is over."""
    if _has_one_version(cells):
        return cells.clear()
    return pl.concat([cells, gaps(cells)], how="diagonal_relaxed").remove(PRESENT).sort("location", "period", "since")


def _has_one_version(rows: pl.DataFrame) -> bool:
    return bool(rows.select((PRESENT & (pl.col("since") == ALWAYS)).all()).item())
