"""The day, week or month of each record, from whichever columns a table has for it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

import polars as pl
from epiweeks import Week

from groundswell.sources.events.sheet import Sheet
from groundswell.sources.tables.dates import month_of

_YEAR_AND_NUMBER = r"(?i)^((?:19|20)\d\d)[-/ ]?(?:w|ew|m)?(\d\d?)(?:\.0)?$"  # 2024-W01, 202401, 2024-01
SATURDAY = 6


def read_periods(sheet: Sheet) -> None:
    """Set `date`, and `last_date` where records are longer than a day. Rows without a period are skipped."""
    in_parts = "year" in sheet and "month" in sheet
    weak = sheet.layout.signature or sheet.headers.get("date") in map(sheet.headers.get, ("day", "clock"))
    if in_parts and "day" in sheet and weak and "date" not in sheet.named and _is_numeric(sheet, "day"):
        sheet.drop("date")  # the parts say more than a column that is called "day" or "time"
    field = next((name for name in ("date", "week_start", "week_end", "week", "month") if name in sheet), None)
    if field != "date" and in_parts and "day" in sheet:
        _read_months(sheet, sheet.numbers("year"), sheet.text("month"))
    elif field in ("date", "week", "month") and mostly(sheet.text(field).head(1000).str.contains(_YEAR_AND_NUMBER)):
        _read_numbered(sheet, field)
    elif field == "week" and "year" in sheet and _is_numeric(sheet, "week"):
        _read_weeks(sheet, sheet.numbers("year"), sheet.numbers("week"))
    elif field == "month" and in_parts:
        _read_months(sheet, sheet.numbers("year"), sheet.text("month"))
    elif field in ("week_start", "week_end", "week"):
        _read_dated_weeks(sheet, field)
    elif field == "month":
        sheet.headers["date"] = sheet.headers["month"]
        sheet.put(date=pl.col("month"))
        sheet.read_dates()
    else:
        sheet.require("date")
        sheet.read_dates()
        if "week" not in sheet:
            skip_other_years(sheet, may_be_season=True)


def skip_other_years(sheet: Sheet, may_be_season: bool = False) -> None:
    """Skip dates that contradict the year column. One that often differs may be a season or a fiscal year instead."""
    differs = sheet.numbers("year") != sheet.frame["date"].dt.year()
    if not may_be_season or differs.sum() <= max(1, len(differs) // 10):
        sheet.skip(differs, "date {} contradicts the year column", "date")


def mostly(holds: pl.Series) -> bool:
    return 2 * holds.sum() > holds.count()


def _is_numeric(sheet: Sheet, field: str) -> bool:
    return sheet.frame.is_empty() or mostly(sheet.text(field).head(1000).str.contains(r"^\d\d?(\.0)?$"))


def _read_numbered(sheet: Sheet, field: str) -> None:
    """A year with the number of a week or of a month in one cell."""
    written = sheet.text(field)
    year, number = written.str.extract_groups(_YEAR_AND_NUMBER).struct.unnest().cast(pl.Float64)
    iso = written.str.contains(r"(?i)\d[-/ ]?w").any()
    if field == "week" or (field == "date" and (iso or sheet.layout.weeks or (number > 12).any())):
        _read_weeks(sheet, year, number, iso)
    else:
        sheet.drop("day")
        _read_months(sheet, year, number.cast(pl.Int64).cast(pl.String))


def _read_weeks(sheet: Sheet, years: pl.Series, weeks: pl.Series, iso: bool = False) -> None:
    """ISO weeks begin on Monday, and MMWR weeks on Sunday. The layout, the header or a week 53 may show the former."""
    sheet.put(year=years, week=weeks)
    long_years = sheet.frame.filter(week=53)["year"].drop_nulls().unique()
    valid = {system: sum(bool(first_day_of_week(year, 53, system)) for year in long_years) for system in ("iso", "cdc")}
    iso |= "iso" in sheet.headers.get("week", "") + sheet.headers.get("year", "") or valid["iso"] > valid["cdc"]
    system = "iso" if (sheet.layout.weeks == "iso" if sheet.layout.weeks else iso) else "cdc"
    _date_by(sheet, ["year", "week"], lambda year, week: first_day_of_week(year, week, system))
    sheet.skip(pl.col("date").is_null(), "its year has no week '{}'", "week")
    sheet.put(last_date=pl.col("date").dt.offset_by("6d"))


def first_day_of_week(year: float, week: float, system: str) -> date | None:
    with suppress(ValueError, OverflowError):
        return Week(int(year), int(week), system).startdate()
    return None


def _read_months(sheet: Sheet, years: pl.Series, months: pl.Series) -> None:
    """Whole months, or their days where the table has a column for those. A missing day is not taken for the first."""
    daily = "day" in sheet
    sheet.put(year=years, month=months, day=sheet.numbers("day") if daily else pl.lit(1))
    _date_by(sheet, ["year", "month", "day"], _day)
    sheet.skip(pl.col("date").is_null(), f"no readable year{', month and day' if daily else ' and month'}")
    if not daily:
        sheet.put(last_date=pl.col("date").dt.month_end())


def _day(year: float, month: str, day: float) -> date | None:
    with suppress(ValueError, OverflowError):
        return date(int(year), month_of(month) or int(float(month)), int(day))
    return None


def _date_by(sheet: Sheet, fields: list[str], day: Callable[..., date | None]) -> None:
    distinct = sheet.frame.select(fields).drop_nulls().unique()
    dated = distinct.with_columns(date=pl.Series([day(*row) for row in distinct.rows()], dtype=pl.Date))
    sheet.frame = sheet.frame.drop("date", strict=False).join(dated, on=fields, how="left", maintain_order="left")


def _read_dated_weeks(sheet: Sheet, field: str) -> None:
    """Where the header does not say which end of the week a date is, a Saturday closes it and other days open it."""
    sheet.put(date=sheet.table.dates(sheet.cells(field)))
    sheet.skip(pl.col("date").is_null(), "no readable date in '{}'", field)
    if field == "week_end" or (field == "week" and mostly(sheet.frame["date"].dt.weekday() == SATURDAY)):
        sheet.put(date=pl.col("date").dt.offset_by("-6d"))
    sheet.put(last_date=pl.col("date").dt.offset_by("6d"))
