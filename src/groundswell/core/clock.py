"""Periods. Inside the program a period is an integer, and consecutive periods differ by one."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

Unit = Literal["hour", "day", "week", "month"]

EPOCH = date(1970, 1, 1)
_EPOCH_TIME = datetime(1970, 1, 1, tzinfo=UTC)
_DAYS_FROM_SUNDAY = 4  # the epoch is a Thursday


@dataclass(frozen=True)
class Clock:
    """Numbers the hours, days, weeks (from Sunday) or months of a time zone, counting from 1970."""

    unit: Unit = "day"
    timezone: str = "UTC"

    @property
    def days(self) -> float:
        """The length of a period in days. That of a month is the mean."""
        return {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 365.25 / 12}[self.unit]

    def of_times(self, times: pl.Expr) -> pl.Expr:
        """The period that holds each zone-aware time."""
        if self.unit == "hour":
            return ((times.dt.epoch("s") + self._hour_shift) // 3600).cast(pl.Int32)
        return self.of_dates(times.dt.convert_time_zone(self.timezone).dt.date())

    def of_dates(self, dates: pl.Expr) -> pl.Expr:
        """The period in which each calendar date begins."""
        if self.unit == "hour":
            return self.of_times(localise(dates.cast(pl.Datetime("us")), self.timezone))
        if self.unit == "month":
            return (dates.dt.year() - EPOCH.year) * 12 + dates.dt.month() - 1
        days = dates.cast(pl.Int32)
        return days if self.unit == "day" else (days + _DAYS_FROM_SUNDAY) // 7

    def dates(self, periods: pl.Expr) -> pl.Expr:
        """What users call each period: its first day, or the local time at which its hour begins."""
        if self.unit == "hour":
            micros = (periods.cast(pl.Int64) * 3600 - self._hour_shift) * 1_000_000
            return micros.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.timezone)
        if self.unit == "month":
            return pl.date(periods // 12 + EPOCH.year, periods % 12 + 1, 1).alias(periods.meta.output_name())
        return (periods if self.unit == "day" else periods * 7 - _DAYS_FROM_SUNDAY).cast(pl.Int32).cast(pl.Date)

    def labels(self, periods: pl.Expr) -> pl.Expr:
        """`dates` as ISO 8601 text."""
        return self.dates(periods).dt.to_string("%Y-%m-%dT%H:%M:%S%:z" if self.unit == "hour" else "%Y-%m-%d")

    def period(self, moment: date | datetime) -> int:
        """The period of one zone-aware time, or the one in which a date begins."""
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time(), ZoneInfo(self.timezone))
        if self.unit == "hour":
            return int(moment.timestamp() + self._hour_shift) // 3600
        day = moment.astimezone(ZoneInfo(self.timezone)).date()
        if self.unit == "month":
            return (day.year - EPOCH.year) * 12 + day.month - 1
        days = (day - EPOCH).days
        return days if self.unit == "day" else (days + _DAYS_FROM_SUNDAY) // 7

    def start(self, period: int) -> datetime:
        """The UTC time at which a period begins."""
        if self.unit == "hour":
            return datetime.fromtimestamp(int(period) * 3600 - self._hour_shift, UTC)
        if self.unit == "month":
            day = date(EPOCH.year + int(period) // 12, int(period) % 12 + 1, 1)
        else:
            day = EPOCH + timedelta(int(period) if self.unit == "day" else int(period) * 7 - _DAYS_FROM_SUNDAY)
        return datetime.combine(day, time(), ZoneInfo(self.timezone)).astimezone(UTC)

    def label(self, period: int) -> str:
        """`labels` for one period."""
        start = self.start(period).astimezone(ZoneInfo(self.timezone))
        return start.isoformat() if self.unit == "hour" else start.date().isoformat()

    @property
    def _hour_shift(self) -> int:
        """Seconds by which the zone's hours begin before UTC's, such as 1800 in India."""
        offset = ZoneInfo(self.timezone).utcoffset(datetime(2020, 1, 1))
        return int(offset.total_seconds()) % 3600 if offset else 0


def localise(wall: pl.Expr, timezone: str) -> pl.Expr:
    """The UTC time of each time on a zone's wall clocks.

    A time that the clocks showed twice is the first. One that they skipped is read by the offset before the change.
    """

    def in_utc(times: pl.Expr) -> pl.Expr:
        zoned = times.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        return zoned.dt.convert_time_zone("UTC")

    longer_than_a_change = timedelta(hours=3)
    return pl.coalesce(in_utc(wall), in_utc(wall - longer_than_a_change) + longer_than_a_change)


def micros(when: datetime) -> int:
    """Microseconds since 1970."""
    return (when - _EPOCH_TIME) // timedelta(microseconds=1)


def moment(microseconds: int) -> datetime:
    """The UTC time so many microseconds after 1970 began."""
    return _EPOCH_TIME + timedelta(microseconds=microseconds)
