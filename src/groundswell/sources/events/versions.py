"""Records and their versions. A row holds from its `as_of` until the day on which it is `replaced`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

import numpy as np
import polars as pl

from groundswell.core.schema import TIME, declare
from groundswell.sources.layouts import Measure

Shape = Literal["list", "status"]

RECORDS = declare(
    {
        "location": pl.String,
        "date": pl.Date,
        "last_date": pl.Date,  # of a week or a month; otherwise the same as `date`
        "time": TIME,  # null unless the file gives times of day
        "event": pl.Int8,  # 1 throughout a list; null where unknown, or where a threshold must decide
        "value": pl.Float64,  # in a list, a number that each event carries, such as its fatalities
        "type": pl.String,
        "subtype": pl.String,
        "title": pl.String,
        "country": pl.String,
        "state": pl.String,
        "county": pl.String,  # a name or a FIPS code
        "city": pl.String,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
        "as_of": pl.Date,  # the day from which the row was known; null if that is unknown
        "replaced": pl.Date,  # the day from which it was revised or withdrawn; null while it holds
    }
)
CONTENT = [name for name in RECORDS if name not in ("as_of", "replaced")]
_DAYS = 2**23  # half as many days before and after 1970 reach beyond the years 1 and 9999


@dataclass(frozen=True)
class Events:
    """An event file's `RECORDS`, and what is known of its publisher."""

    records: pl.DataFrame  # those that hold now
    shape: Shape
    publisher: str | None
    delay_days: int | None  # from a record's last day to its publication
    measure: Measure | None
    threshold: float | None  # the value from which the publisher speaks of an event
    warnings: tuple[str, ...]
    credit: str | None = None  # the attribution that the publisher asks for
    zeros_omitted: bool = False  # whether a place and period without a record has a count of 0
    headers: Mapping[str, str] = field(default_factory=dict)  # the column that each field was read from
    earlier: pl.DataFrame = field(default_factory=RECORDS.to_frame)  # the rows that were replaced

    @property
    def has_several_series(self) -> bool:
        """Whether values of different types share a place and date, and can be neither added up nor averaged."""
        records, cell = self.records, ["location", "date"]
        if self.measure == "count" or records["event"].count() or not records.height:
            return False
        return records.n_unique([*cell, "type"]) > records.n_unique(cell)

    @property
    def versions(self) -> pl.DataFrame:
        """The earlier rows, and those that hold."""
        return pl.concat([self.earlier, self.records])

    def with_versions(self, versions: pl.DataFrame) -> Self:
        holds = pl.col("replaced").is_null()
        return replace(self, records=versions.filter(holds), earlier=versions.filter(~holds))

    def known_on(self, day: date) -> Self:
        """As the file stood on that day."""
        known = self.versions.filter((pl.col("as_of") <= day).fill_null(True))
        return self.with_versions(known.with_columns(pl.when(pl.col("replaced") <= day).then("replaced")))


def within_dates(records: pl.DataFrame) -> pl.Expr:
    """True for the rows from the first date of these records to the last."""
    return (
        pl.col("date").is_between(*records.select(pl.min("date").alias("first"), pl.max("date")).row(0))
        if records.height
        else pl.lit(False)
    )


def followed_by(
    known: pl.DataFrame, read: pl.DataFrame, day: date, covered: pl.Expr, is_history: pl.Expr | bool = False
) -> pl.DataFrame:
    """The `known` versions, and after them those that were `read` on a day.

    Known rows that are `covered` and were not read again are withdrawn. New rows are known from that day, unless they
    are history. Rows with an `as_of` of their own say all there is to know of their record from then on.
    """
    as_of, replaced, since = pl.col("as_of"), pl.col("replaced"), pl.col("since")
    record = pl.struct(pl.exclude("event", "value", "as_of", "replaced")).hash().alias("record")
    is_dated = as_of.is_not_null() | replaced.is_not_null()
    own = read.filter(is_dated).group_by(record).agg(since=as_of.fill_null(date.min).min())
    known = known.with_columns(record).join(own, "record", "left", maintain_order="left")
    known = known.with_columns(replaced=pl.min_horizontal(replaced, since.fill_null(pl.when(covered).then(day))))
    known = known.filter(pl.when(as_of.is_null()).then(since.is_null()).otherwise((as_of < replaced).fill_null(True)))
    read = read.with_columns(as_of=pl.when(is_dated | is_history).then(as_of).otherwise(day))
    return without_repeats(pl.concat([known.drop("record", "since"), read]))


def without_repeats(versions: pl.DataFrame) -> pl.DataFrame:
    """The fewest rows that say the same of every day. A row that is replaced by its like goes on holding.

    Among equal rows, a start and an end on the same day cancel out, and the rest are paired in order. So equal rows
    that hold together, such as two protests in one town, stay two.
    """
    content = versions.select(CONTENT).hash_rows().rank("dense").cast(pl.Int64) * _DAYS + _DAYS // 2
    starts = (content + versions["as_of"].to_physical().fill_null(-_DAYS // 2)).to_numpy()
    ends = (content + versions["replaced"].to_physical().fill_null(_DAYS // 2 - 1)).to_numpy()
    first, last = _uncancelled(starts, ends), _uncancelled(ends, starts)
    order = np.argsort(last)
    return versions[last[order]].with_columns(versions["as_of"].gather(first[order]))


def _uncancelled(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The positions of the numbers, from the least, without one for each equal number among the others."""
    order, others = np.argsort(numbers, kind="stable"), np.sort(others)
    numbers = numbers[order]
    equal_before = np.arange(len(numbers)) - np.searchsorted(numbers, numbers)
    return order[equal_before >= np.searchsorted(others, numbers, "right") - np.searchsorted(others, numbers)]
