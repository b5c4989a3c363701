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
    if rows.select((PRESENT & (pl.col("since") == ALWAYS)).all()).item():
        return rows.group_by(*keys, "since", "until").agg(aggregations)
    changes = pl.concat(rows.select(*keys, start=end) for end in ("since", "until")).unique().sort("start")
    spans = changes.with_columns(stop=pl.col("start").shift(-1).over(keys)).drop_nulls("stop")
    holding = spans.join(rows, on=keys, nulls_equal=True).filter(holding_at(pl.col("start")))
    return holding.group_by(*keys, since="start", until="stop").agg(aggregations)


def earlier_states(cells: pl.DataFrame) -> pl.DataFrame:
    """The versions of cells (location, period) that hold no more, and rows of nulls for the spans before or between."""
    cells = cells.sort("location", "period", "since")
    gaps = cells.select(
        "location", "period", since=pl.col("until").shift(fill_value=ALWAYS).over("location", "period"), until="since"
    )
    states = pl.concat([cells.remove(PRESENT), gaps.filter(pl.col("since") < pl.col("until"))], how="diagonal")
    return states.sort("location", "period", "since")
