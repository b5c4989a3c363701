"""Dates and times as people and programs write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache

import polars as pl

from groundswell.core.clock import localise
from groundswell.core.errors import InputError
from groundswell.core.schema import TIME
from groundswell.sources.tables.options import DateOrder
from groundswell.sources.tables.rows import first_cell, header
from groundswell.sources.tables.zones import zone_minutes
from groundswell.text.languages import table_words

Order = Callable[[], DateOrder]  # asked only if a cell such as 03/04/2020 needs it

# What programs write, with its zone. Polars is several times quicker on a format of fixed width.
_FORMATS = {
    "%Y-%m-%dT%H:%M:%S+00:00": "UTC",
    "%Y-%m-%dT%H:%M:%SZ": "UTC",
    "%Y-%m-%dT%H:%M:%S.%3fZ": "UTC",
    "%Y-%m-%d %H:%M:%S+00:00": "UTC",
    "%a %b %d %H:%M:%S +0000 %Y": "UTC",
    "%Y-%m-%dT%H:%M:%S%.f%#z": "UTC",
    "%Y-%m-%d %H:%M:%S%.f%#z": "UTC",
    "%Y-%m-%d %H:%M:%S %#z": "UTC",
    "%Y-%m-%d": None,
    "%Y-%m-%d %H:%M": None,
    "%d-%b-%Y %I:%M%p": None,
    "%Y-%m-%d %H:%M:%S": None,
    "%Y-%m-%dT%H:%M:%S": None,
}
_SPREADSHEET_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = {
    header(name): number
    for words in table_words()
    for number, spellings in enumerate(words.months, 1)
    for name in spellings.split("/")
}
_NOT_ZONES = [word for words in table_words() for word in words.after_clock]
_AMONG_NUMBERS = {word for words in table_words() for word in words.within_date}
_AROUND_NUMBERS = re.compile(r"^(\D*)(.*\d)?")
_CLOCK = (
    r"(?:^|[\st,_])(?<hour>\d{1,2})[:h](?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r"\s*(?:(?<half>[ap])\.?\s?m\b\.?)?"
    r"\s*(?<zone>[a-z]{1,5}\b)?\s*(?:(?<sign>[+-])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?\b)?"
)
_WITH_ZONE_NAME = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [A-Z]{3,4}$"
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)"  # 20200304
_EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119
_EXCEL_EPOCH = 25_569
_WALL = pl.Datetime("us")
_FARTHEST_MILLIS = 250 * 365 * 86_400_000  # from 1970, in either direction


def parse_times(cells: pl.Series, timezone: str, order: Order) -> pl.Series:
    """Moments in UTC, or null. A time without an offset is in `timezone`."""
    if cells.dtype == pl.Date or isinstance(cells.dtype, pl.Datetime):
        return _in_utc(cells, timezone)
    times = _parse_usual(cells, timezone, order)
    rest = (times.is_null() & cells.is_not_null()).arg_true()
    if rest.is_empty():
        return times
    written = _parse_any(cells.gather(rest).cast(pl.String, strict=False), timezone, order)
    exact = _in_utc(written["wall"] - written["offset"], "UTC")
    return times.scatter(rest, exact.zip_with(written["offset"].is_not_null(), _in_utc(written["wall"], timezone)))


def parse_dates(cells: pl.Series, timezone: str, order: Order) -> pl.Series:
    """Calendar dates as written, or null. An epoch time has its date in `timezone`, unless it is a UTC midnight."""
    if cells.dtype == pl.Date or isinstance(cells.dtype, pl.Datetime):
        return cells.dt.date()
    text = cells.cast(pl.String, strict=False)
    distinct, wall = text.drop_nulls().unique(), pl.col("wall")
    if distinct.str.contains(r"^\d{4}-\d\d-\d\d$").all():
        return text.replace_strict(
            distinct, distinct.str.to_date("%Y-%m-%d", strict=False), default=None, return_dtype=pl.Date
        )
    local = wall.dt.replace_time_zone("UTC").dt.convert_time_zone(timezone).dt.date()
    day = pl.when("is_epoch", wall.dt.truncate("1d") != wall).then(local).otherwise(wall.dt.date())
    days = _parse_any(distinct, timezone, order).select(day).to_series()
    return text.replace_strict(distinct, days, default=None, return_dtype=pl.Date)


def are_exact(cells: pl.Series, named: bool = True) -> bool:
    """Whether the first time is an epoch time or has an offset; or, with `named`, a zone's abbreviation."""
    if cells.dtype.is_temporal() or cells.dtype.is_nested():
        return bool(getattr(cells.dtype, "time_zone", None))
    zone = r"Z|[+-]\d\d|UTC|GMT" + (r"|[A-Z]{2,4}T\b" if named else "")
    return bool(re.search(rf"^1\d{{9}}(\d{{3}})*(\.\d*)?$|\d:\d\d[\d:.]*( ?[AP]M)? ?({zone})", first_cell(cells)))


@lru_cache(1024)
def month_of(name: str) -> int | None:
    """The month that a name or its first letters can only mean."""
    named = {number for full, number in _MONTHS.items() if len(name) > 2 and full.startswith(header(name))}
    return named.pop() if len(named) == 1 else None


def doubtful_dates(cells: pl.Series) -> pl.DataFrame:
    """Each `date` that is three numbers and may begin with its day or month, with those numbers as `a`, `b` and `c`."""
    days = cells.drop_nulls().str.replace(r"\s\d\d?:\d\d(:\d\d)?( [AP]M)?$", "").unique()  # far fewer than the times
    parts = ((written.strip(), *_date_parts(written)) for written in _split(days)["date"].unique())
    rows = [(written, *map(int, numbers)) for written, numbers, month in parts if _is_doubtful(numbers, month)]
    return pl.DataFrame(rows, {"date": pl.String, "a": pl.Int64, "b": pl.Int64, "c": pl.Int64}, orient="row")


def settle_order(doubtful: pl.DataFrame, setting: DateOrder | None, where: str) -> DateOrder:
    """The order of day and month that a column's `doubtful_dates` show, else the one that is set."""
    parts, a, b = doubtful.sort("date"), pl.col("a"), pl.col("b")
    short_years = (parts["c"] < 100).all()
    day_first = parts.filter(a > 12, b <= 12)["date"]
    month_first = parts.filter(b.is_between(13, 31), a <= 12)["date"]
    either = parts.filter(a != b, a <= 12, b <= 12)["date"]
    choices = '"dmy" or "mdy"'
    if short_years and setting == "ymd":
        return setting
    # Years that change more often than days are more likely days themselves: 20-03-14, 20-03-15.
    if short_years and parts["c"].n_unique() > parts["a"].n_unique() and (parts["b"] <= 12).all() and not setting:
        cause, choices = f"{parts['date'][0]!r} could begin or end with its year", '"dmy", "mdy" or "ymd"'
    elif day_first.is_empty() != month_first.is_empty():
        return "dmy" if len(day_first) else "mdy"
    elif setting in ("dmy", "mdy"):
        return setting
    elif len(day_first):
        cause = f"{day_first[0]!r} has its day first, but {month_first[0]!r} its month"
    elif len(either):
        cause = f"{either[0]!r} could have its day or its month first, and no other date tells"
    else:
        return "dmy"  # both orders read every cell alike
    raise InputError(f"{where}: {cause}. Say which is meant in the settings: [tables] date_order = {choices}.")


def _in_utc(times: pl.Series, timezone: str) -> pl.Series:
    """Dates or times as moments. Those centuries away are null: %Y also takes a year of two digits."""
    time: pl.Expr = pl.when(pl.first().dt.epoch("ms").abs() <= _FARTHEST_MILLIS).then(pl.first())
    if getattr(times.dtype, "time_zone", None) or timezone == "UTC":
        time = time.cast(TIME)
    else:
        time = localise(time.cast(_WALL), timezone)
    return times.to_frame().select(time).to_series()


def _parse_usual(cells: pl.Series, timezone: str, order: Order) -> pl.Series:
    """The cells that are written as the first is, if that is an epoch time or has a usual format."""
    if cells.head(1).cast(pl.Float64, strict=False).count():
        numbers = cells.cast(pl.Float64, strict=False).to_frame()
        return _in_utc(numbers.select(_epoch_time(pl.first())).to_series(), "UTC")
    text = cells.cast(pl.String, strict=False)
    first, formats = text.drop_nulls().head(1), _FORMATS
    if first.str.contains(_WITH_ZONE_NAME).any():
        wall = text.str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False)
        names = text.str.slice(19).str.strip_prefix(" ").str.to_lowercase()
        minutes = names.replace_strict(zone_minutes(timezone), default=None, return_dtype=pl.Int64)
        return _in_utc(pl.select(wall - pl.duration(minutes=pl.lit(minutes))).to_series(), "UTC")
    if mark := first.str.extract(r"^\d\d?([/.-])\d\d?[/.-]\d{4}").max():
        day = str(mark).join(["%m", "%d", "%Y"] if order() == "mdy" else ["%d", "%m", "%Y"])
        formats = dict.fromkeys(day + clock for clock in _SPREADSHEET_CLOCKS)
    for form, zone in formats.items():
        if first.str.to_datetime(form, time_zone=zone, strict=False).count():
            times = text.str.to_datetime(form, time_unit="us", time_zone=zone, strict=False, cache=False)
            return _in_utc(times, timezone)
    return text.clear(len(text)).cast(TIME)


def _epoch_time(number: pl.Expr) -> pl.Expr:
    """Seconds since 1970, or their thousandths, millionths or billionths. The size tells which."""
    per_second = (1, 1e3, 1e6, 1e9)
    micros = (pl.when((number / unit).is_between(1e8, 1e10)).then(number * (1e6 / unit)) for unit in per_second)
    return pl.coalesce(micros).round().cast(pl.Int64).cast(_WALL)


def _parse_any(text: pl.Series, timezone: str, order: Order) -> pl.DataFrame:
    """The time on the clock (`wall`), its `offset` from UTC if it has one, and whether it `is_epoch`."""
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    is_count = number.is_not_null() & ~text.str.contains(_COMPACT + r"(\d{6}|\.0)?$")
    parts = _split(text.set(is_count, None)).with_columns(number=number)
    order = cache(order)
    days = {written: _day(written, order) for written in parts["date"].drop_nulls().unique()}
    midnight = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Date).cast(_WALL)

    def part(name: str) -> pl.Expr:
        return pl.col(name).fill_null("0").cast(pl.Int64, strict=False)

    hour, half = part("hour"), pl.col("half").replace_strict({"a": 0, "p": 12}, default=None)
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + half)
    seconds = hour * 3600 + part("minute") * 60 + part("second")
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    signed = (part("zone_hours") * 60 + part("zone_minutes")) * (pl.col("sign") + "1").cast(pl.Int64)
    zones = zone_minutes(timezone)
    named = pl.col("zone").replace_strict(zones, default=None, return_dtype=pl.Int64)
    valid = (seconds <= 86_400) & (part("minute") < 60) & (part("second") <= 60)
    valid &= (signed.fill_null(0).abs() <= 15 * 60) & pl.col("zone").is_in([*zones, *_NOT_ZONES]).fill_null(True)
    written = pl.when(valid).then(midnight + pl.duration(seconds=seconds, microseconds=fraction))
    excel_days = pl.when(pl.col("number").is_between(*_EXCEL_DAYS)).then(pl.col("number") - _EXCEL_EPOCH)
    excel, epoch = ((excel_days * 86_400).round().cast(pl.Int64) * 10**6).cast(_WALL), _epoch_time(pl.col("number"))
    return parts.select(
        wall=pl.coalesce(written, excel, epoch),
        offset=pl.duration(minutes=pl.coalesce(signed, named, pl.when(epoch.is_not_null()).then(0))),
        is_epoch=epoch.is_not_null(),
    )


def _split(text: pl.Series) -> pl.DataFrame:
    """The parts of the time of day, and the rest as `date`."""
    cell = text.str.to_lowercase().str.replace(r"\s*[(\[].*[)\]]$", "")  # a zone's name after its offset
    cell = cell.str.replace(_COMPACT + r"[t ]?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
    cell = cell.str.replace(_COMPACT + r"(?:\.0$|$|([t ]))", "$1-$2-$3$4")
    cell = cell.str.replace(r"(^|\s)(\d\d?)\s?([ap]\.?m\b)", "$1$2:00 $3")
    return cell.str.extract_groups(_CLOCK).struct.unnest().with_columns(date=cell.str.replace(_CLOCK, " "))


def _date_parts(written: str) -> tuple[list[str], int | None]:
    """A date's numbers, and its month if it names one. A weekday such as the Spanish "mar" comes before the month.

    The month never follows the last number, and no other word stands among the numbers: "1 day 5 hours ago" has none.
    """
    numbers = re.findall(r"[0-9]+", written)
    before, among = (re.findall("[a-z]+", part) for part in _AROUND_NUMBERS.findall(header(written))[0])
    month = next(filter(None, map(month_of, reversed(before + among))), None)
    is_date = all(month and (word in _AMONG_NUMBERS or month_of(word)) for word in among)
    return numbers if is_date and all(len(number) in (1, 2, 4) for number in numbers) else [], month


def _is_doubtful(numbers: list[str], month: int | None) -> bool:
    return not month and len(numbers) == 3 and not _is_year(numbers[0])


def _is_year(number: str) -> bool:
    return len(number) == 4 or int(number) > 31


def _day(written: str, order: Order) -> date | None:
    """The day that a date names. A year of two digits is from 1969 to 2068."""
    numbers, month = _date_parts(written)
    if month and numbers:
        fields, numbers = "myd" if _is_year(numbers[0]) else "mdy", [str(month), *numbers]
    else:
        fields = order() if _is_doubtful(numbers, month) else "ymd"
    with suppress(ValueError):
        parts = dict(zip(fields, numbers, strict=True))
        year = int(parts["y"]) if len(parts["y"]) == 4 else 1969 + (int(parts["y"]) - 69) % 100
        if len(parts["y"]) > 1 and len(parts["m"]) <= 2 and len(parts["d"]) <= 2:
            return date(year, int(parts["m"]), int(parts["d"]))
    return None
