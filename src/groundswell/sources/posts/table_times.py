"""The time of a post in a table, which may be spread over a date, a time of day and an offset."""

import polars as pl

from groundswell.sources.layouts import with_translations
from groundswell.sources.tables import dates
from groundswell.sources.tables.rows import spelling
from groundswell.sources.tables.table import Table

DAY = with_translations("date", "day", "@date")

_CLOCK = r"(?i)^\d\d?:\d\d"
_ROUNDED_EPOCH = r"^\d[.,]?\d{0,5}E\+\d+$"
_TWITTER_EPOCH = 1_288_834_974_657  # in milliseconds. Ids have counted from it since November 2010.
_QUARTER = 900


def written_time(table: Table, rows: pl.DataFrame, time: pl.Series, clock: pl.Series | None) -> pl.Series:
    """The time's cells, joined from a column of dates and one of times of day where the table has them apart."""
    if time.dtype.is_nested() or time.dtype == pl.Duration:
        return pl.Series(time.name, dtype=pl.String).clear(len(time))
    if time.dtype == pl.String and time.str.contains("E+", literal=True).any():
        time = time.set(time.str.contains(_ROUNDED_EPOCH).fill_null(False), None)
    day = table.find(*DAY) if spelling(time.name) == "time" else time.name
    if clock is None or day is None or day == clock.name or day not in rows.columns or dates.are_exact(time):
        return time
    clock = clock.cast(pl.String).str.replace(r"^1899-12-3[01] ", "")  # Excel's day zero
    if not clock.str.contains(_CLOCK).any() and clock.null_count() < len(clock):
        return time
    date = rows[day].cast(pl.String).str.replace(r"[ T]00?:00(:00(\.0+)?)?Z?$", "")
    joined = (date + " " + clock.fill_null("")).str.strip_chars()
    return date.zip_with(date.str.contains(r"\d:\d\d").fill_null(False), joined).alias(day)


def moments(table: Table, written: pl.Series, offsets: pl.Series | None) -> pl.Series:
    """Times in UTC. `offsets` may be those of another season, so a zone's name within an hour of them comes first."""
    if offsets is None or written.dtype != pl.String or dates.are_exact(written, named=False):
        return table.times(written)
    number = offsets.cast(pl.String).str.replace(":", "", literal=True).cast(pl.Float64, strict=False)
    hours, minutes = number.abs() // 100, number.abs() % 100  # a spreadsheet makes -700 of -0700
    is_offset = (hours <= 14) & minutes.is_in([0.0, 30.0, 45.0])
    shift = pl.select(pl.when(is_offset).then(number.sign() * (hours * 60 + minutes)).cast(pl.Int64)).to_series()
    if not shift.count():
        return table.times(written)
    is_iso = written.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [^AP]|^.{20}[AP][^M]").fill_null(False)
    named = written.str.slice(20).str.to_lowercase().replace_strict(dates.zone_minutes("UTC"), default=None)
    shift = named.zip_with(((named - shift).abs() <= 60).fill_null(False), shift)
    wall = table.times(written.str.head(19).zip_with(is_iso, written), "UTC")
    times = pl.select(wall - pl.duration(minutes=pl.lit(shift))).to_series()
    rest = shift.is_null().arg_true()
    return times.scatter(rest, table.times(written.gather(rest))) if len(rest) else times


def correct_by_tweet_ids(posts: pl.DataFrame) -> pl.DataFrame:
    """A tweet's id holds its moment. A time that is off by whole quarters of an hour was read in a wrong zone."""
    seconds = (pl.col("id").cast(pl.Int64, strict=False) // 2**22 + _TWITTER_EPOCH) // 1000
    error = pl.col("time").dt.epoch("s") - seconds
    quarters = (error + _QUARTER // 2) // _QUARTER
    of_zone = (quarters.abs() <= 26 * 4) & ((error - quarters * _QUARTER).abs() <= 1)
    shift = pl.when(of_zone).then(quarters * _QUARTER).otherwise(0)
    return posts.with_columns(time=pl.col("time") - pl.duration(seconds=shift))
