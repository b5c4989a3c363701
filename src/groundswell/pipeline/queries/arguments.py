"""Reads the kinds and times that users give."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from groundswell.core.errors import InputError, suggestion
from groundswell.core.kinds import KINDS, SUBKINDS
from groundswell.core.words import listing

When = str | date | datetime


def read_kind(name: str | None) -> str | None:
    kind = (name or "").strip().lower()
    if kind and kind not in KINDS:
        hint = f" It belongs to {SUBKINDS[kind].kind!r}." if kind in SUBKINDS else suggestion(kind, KINDS)
        raise InputError(f"{kind[:60]!r} is no kind.{hint} The kinds are {listing(KINDS, len(KINDS))}.")
    return kind or None


def read_span(when: When, timezone: str) -> tuple[datetime, datetime]:
    """The start and the end of a day, or a time twice, in UTC. A time without an offset is in the zone."""
    if isinstance(when, str):
        text = when.strip()
        try:
            when = date.fromisoformat(text) if len(text) <= len("2024-01-31") else datetime.fromisoformat(text)
        except ValueError:
            raise InputError(f"{text[:60]!r} is no date or time. Write 2024-01-31 or '2024-01-31 14:30'.") from None
    if not isinstance(when, date) or not 1970 <= when.year <= 2200:
        raise InputError(f"{when} is no date or time from 1970 to 2200.")
    start = end = when if isinstance(when, datetime) else datetime.combine(when, time())
    if not isinstance(when, datetime):
        end += timedelta(1)
    zone = start.tzinfo or ZoneInfo(timezone)
    return start.replace(tzinfo=zone).astimezone(UTC), end.replace(tzinfo=zone).astimezone(UTC)
