"""From event records to an outcome for each location and period. Rows are versions: see `versions`."""

from datetime import timedelta

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.schema import declare
from groundswell.forecast.versions import ALWAYS, NEVER, gaps, grouped

# `end` is the last period of the record that settles the outcome.
OUTCOMES = declare(
    {
        "location": pl.String,
        **dict.fromkeys(("period", "end", "since", "until"), pl.Int32),
        "event": pl.Int8,
        "value": pl.Float64,
    }
)
_SPAN = ("date", "last_date", "period", "end")
_SATURDAY = 6
# A grouped mean adds in whichever order its threads finish, which would change a forecast's last digits.
_MEAN, _SUM = pl.col("value").list.sort().list.mean(), pl.col("value").list.sort().list.sum()


def with_periods(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Adds the first `period` of each record and its `end`."""
    moment = clock.of_times(pl.col("time"))
    first, after = clock.of_dates(pl.col("date")), clock.of_dates(pl.col("last_date") + timedelta(1))
    if clock.unit == "hour":
        return records.with_columns(period=moment.fill_null(first), end=moment.fill_null(after - 1))
    return records.with_columns(period=first, end=clock.of_dates(pl.col("last_date")))


def overhang(clock: Clock) -> pl.Expr:
    """The days by which a record of a week runs past the week or month that holds its middle; null for others."""
    after = clock.dates(clock.of_dates(pl.col("date") + timedelta(3)) + 1)
    days = (pl.col("last_date") - after).dt.total_days() + 1
    return pl.when(clock.days > 1, pl.col("last_date") - pl.col("date") == timedelta(6)).then(days)


def with_whole_weeks(records: pl.DataFrame, clock: Clock, most_overhang: int = 3) -> pl.DataFrame:
    """A record of a week belongs to the week or month that holds its middle, unless it overhangs by more."""
    if clock.days <= 1:
        return records
    middle = clock.of_dates(pl.col("date") + timedelta(3))
    return records.with_columns(
        period=pl.when(overhang(clock) <= most_overhang)
        .then(middle)
        .when(overhang(clock) > 0)
        .then("end")
        .otherwise("period"),
        end=pl.when(overhang(clock) <= most_overhang).then(middle).otherwise("end"),
    )


def as_weeks(records: pl.DataFrame, spread: bool) -> pl.DataFrame | None:
    """The rows of a status table as records of weeks, if that is what they are.

    They are if nine in ten fall on one weekday: a Saturday closes its week and any other day opens it. A stray date
    counts as the nearest such day. With `spread`, so are daily rows whose outcome changes on one weekday only. The
    earliest rows decide, so later ones change nothing.
    """
    day = pl.col("date")
    if (records["date"] != records["last_date"]).any() or records["time"].is_not_null().any():
        return None
    dates = records["date"].unique().sort().head(30)
    usual = dates.filter(dates.dt.weekday() == dates.dt.weekday().mode().min())
    if len(usual) > 2 and len(usual) >= 0.9 * len(dates) and usual.diff().min() == timedelta(7):
        nearest = day - pl.duration(days=((day - usual[0]).dt.total_days() + 3) % 7 - 3)
        first = nearest - timedelta(6) if usual[0].isoweekday() == _SATURDAY else nearest
        return records.with_columns(date=first, last_date=first + timedelta(6))
    changed = (pl.col("event").diff().over("location") != 0) & (day.diff().over("location") == timedelta(1))
    changes = records.filter(pl.col("replaced").is_null()).sort("date").filter(changed)["date"].unique().sort().head(8)
    if not spread or len(changes) < 6 or changes.dt.weekday().n_unique() > 1:
        return None
    first = day - pl.duration(days=(day - changes[0]).dt.total_days() % 7)
    finished = records.filter(first + timedelta(6) <= day.max())
    return finished.with_columns(date=first, last_date=first + timedelta(6))


def totals(records: pl.DataFrame, covered: pl.DataFrame | None) -> pl.DataFrame:
    """Counts, added up by location and date. The locations and dates of the `covered` records that have none get 0."""
    rows = records.select("location", *_SPAN, "since", "until", "event", "value", implied=False)
    if covered is not None:
        dates = covered.group_by(_SPAN).agg(pl.min("since"), until=NEVER, implied=True)
        rows = pl.concat([rows, covered.select("location").unique().join(dates, how="cross")], how="diagonal")
    known = (pl.col("value").count() > 0) | pl.col("implied").all()
    sums = grouped(rows, ["location", *_SPAN], pl.max("event"), pl.col("value"), known.alias("known"))
    return sums.with_columns(pl.when("known").then(_SUM)).drop("known").sort("location", "date")


def averaged(records: pl.DataFrame) -> pl.DataFrame:
    """One record for each location and date, with the mean value of the regions that share the location."""
    return grouped(records, ["location", *_SPAN], pl.col("value")).with_columns(_MEAN)


def of_status(records: pl.DataFrame) -> pl.DataFrame:
    """A period had an event if any of its records did. Its value is their mean."""
    cells = records.with_columns(period=_all_periods()).explode("period")
    return grouped(cells, ["location", "period"], pl.col("end", "event").max(), pl.col("value")).with_columns(_MEAN)


def of_list(records: pl.DataFrame, locations: list[str], covered: pl.DataFrame, has_values: bool) -> pl.DataFrame:
    """Every location had no event in the `covered` periods (period, end), but for those of its records.

    A period's value is the number of its records, or the sum of the values of those that began in it.
    """
    rows = records.with_columns(began="period", period=_all_periods()).explode("period")
    value = pl.when(pl.col("period") == pl.col("began")).then("value") if has_values else pl.lit(1.0)
    rows = rows.filter(pl.col("location").is_in(locations)).select("location", "period", "since", "until", value=value)
    sums = grouped(rows.join(covered, "period", "semi"), ["location", "period"], pl.col("value"))
    sums = sums.with_columns(_SUM, event=pl.lit(1, pl.Int8))
    cells = pl.DataFrame({"location": locations}, {"location": pl.String}).join(covered.select("period"), how="cross")
    empty = cells.join(sums, ["location", "period"], "anti").with_columns(since=ALWAYS, until=NEVER)
    quiet = pl.concat([empty, gaps(sums)]).with_columns(value=0.0, event=pl.lit(0, pl.Int8))
    return pl.concat([sums, quiet], how="diagonal").join(covered, "period")


def with_ends(periods: range, records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """A list's `period`s with the `end` of each: among hours that of its day, unless all records have times."""
    table = pl.select(period=pl.int_range(periods.start, periods.stop, dtype=pl.Int32))
    if clock.unit == "hour" and records["time"].has_nulls():
        return table.with_columns(end=pl.col("period").max().over(clock.dates(pl.col("period")).dt.date()))
    return table.with_columns(end="period")


def finished_periods(records: pl.DataFrame, clock: Clock) -> range:
    """The periods of a status table, without a last week or month whose records are not all there yet."""
    first, last, last_day = records.select(pl.min("period"), pl.max("end"), pl.max("last_date")).row(0)
    if clock.days <= 1:
        return range(first, last + 1)
    if records.select(overhang(clock).is_not_null().any()).item():
        last_day += timedelta(3)  # to the day before the next record's middle
    elif clock.unit == "week" and records["date"].dt.weekday().n_unique() == 1:  # one weekday names whole weeks
        return range(first, last + 1)
    return range(first, clock.period(last_day + timedelta(1)))


def _all_periods() -> pl.Expr:
    return pl.int_ranges("period", pl.col("end") + 1, dtype=pl.Int32)
