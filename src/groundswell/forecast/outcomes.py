"""From event records to an outcome for each location and period."""

from datetime import timedelta

import polars as pl

from groundswell.core.clock import Clock

# `end` is the last period of the record that settles the outcome.
OUTCOMES = pl.Schema(
    {"location": pl.String, "period": pl.Int32, "end": pl.Int32, "event": pl.Int8, "value": pl.Float64}
)
LEAST_HISTORY = 10  # the records that a location needs for a percentile. Set by judgement.
_SATURDAY = 6
# A grouped mean adds in whichever order its threads finish, which would change a forecast's last digits.
_MEAN = pl.col("value").list.sort().list.mean()


def with_periods(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Adds the first `period` of each record and its `end`."""
    moment = clock.of_times(pl.col("time"))
    first, after = clock.of_dates(pl.col("date")), clock.of_dates(pl.col("last_date") + timedelta(1))
    if clock.unit == "hour":
        return records.with_columns(period=moment.fill_null(first), end=moment.fill_null(after - 1))
    return records.with_columns(period=first, end=clock.of_dates(pl.col("last_date")))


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
    changes = records.sort("date").filter(changed)["date"].unique().sort().head(8)
    if not spread or len(changes) < 6 or changes.dt.weekday().n_unique() > 1:
        return None
    first = day - pl.duration(days=(day - changes[0]).dt.total_days() % 7)
    finished = records.filter(first + timedelta(6) <= day.max())
    return finished.with_columns(date=first, last_date=first + timedelta(6))


def totals(records: pl.DataFrame, covered: pl.DataFrame | None) -> pl.DataFrame:
    """Counts, added up by location and date. The locations and dates of the `covered` records that have none get 0."""
    span, value = ["date", "last_date", "period", "end"], pl.col("value")
    sums = records.group_by("location", *span).agg(pl.when(value.count() > 0).then(value.sum()), pl.max("event"))
    if covered is not None:
        cells = covered.select("location").unique().join(covered.select(span).unique(), how="cross")
        absent = cells.join(sums, ["location", *span], "anti").with_columns(value=0.0)
        sums = pl.concat([sums, absent], how="diagonal")
    return sums.sort("location", "date")


def above_percentile(records: pl.DataFrame, percentile: float, until: int) -> pl.DataFrame:
    """Records whose value exceeds a percentile of their location's records that end by period `until` are events.

    Regions that share a location are averaged first. A location with too few records gets no outcomes.
    """
    keys = "location", "date", "last_date", "period", "end"
    records = records.group_by(keys).agg("value").with_columns(_MEAN)
    history = pl.col("value").filter(pl.col("end") <= until)
    limit = pl.when(history.count() >= LEAST_HISTORY).then(history.quantile(percentile / 100, "linear"))
    return records.with_columns(event=(pl.col("value") > limit.over("location")).cast(pl.Int8))


def of_status(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """A period had an event if any of its records did. Its value is their mean."""
    span = _all_periods()
    if clock.unit == "week":  # a record that straddles two weeks belongs to the one that holds its middle
        middle = clock.of_dates(pl.col("date") + timedelta(3))
        span = (
            pl.when(pl.col("last_date") - pl.col("date") == timedelta(6)).then(pl.concat_list(middle)).otherwise(span)
        )
    cells = records.with_columns(period=span).explode("period")
    return cells.group_by("location", "period").agg(pl.col("end", "event").max(), "value").with_columns(_MEAN)


def of_list(records: pl.DataFrame, locations: list[str], covered: pl.DataFrame) -> pl.DataFrame:
    """Every location had no event in the `covered` periods (period, end), but for those of its records."""
    happened = records.select("location", period=_all_periods(), event=pl.lit(1, pl.Int8)).explode("period").unique()
    cells = pl.DataFrame({"location": locations}, {"location": pl.String}).join(covered, how="cross")
    return cells.join(happened, on=["location", "period"], how="left").with_columns(pl.col("event").fill_null(0))


def covered_periods(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """The periods from a list's first record to its last, with the `end` of each: among hours, that of its day."""
    periods = records.select(period=pl.int_range(pl.col("period").min(), pl.col("end").max() + 1, dtype=pl.Int32))
    if clock.unit == "hour" and records["time"].has_nulls():
        return periods.with_columns(end=pl.col("period").max().over(clock.dates(pl.col("period")).dt.date()))
    return periods.with_columns(end="period")


def settled(outcomes: pl.DataFrame, records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Without the last week if the records end before it does: an event may yet come."""
    if clock.unit != "week" or records["date"].dt.weekday().n_unique() == 1:  # one weekday names whole weeks
        return outcomes
    unfinished = records.select(clock.of_dates(pl.col("last_date").max() + timedelta(1))).item()
    return outcomes.filter(pl.col("period") < unfinished)


def _all_periods() -> pl.Expr:
    return pl.int_ranges("period", pl.col("end") + 1, dtype=pl.Int32)
