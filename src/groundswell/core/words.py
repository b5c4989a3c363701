"""How numbers, dates and lists are worded, alike in the report, the terminal and messages."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from groundswell.core.clock import Clock

MISSING = "–"

# Control characters, which a terminal would obey, and the marks that reverse the text after them.
_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f'’]")  # with Arabic's short vowels, and apostrophes


def plain(text: str, limit: int = 2000) -> str:
    """Text from outside as one harmless line of at most `limit` characters."""
    line = _UNSAFE.sub(" ", text).strip()
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def name(text: str) -> str:
    """The name of a place, a topic or a term."""
    return plain(text, 60)


def web_link(url: str | None) -> str | None:
    """A post's link, if it leads to a web page: an address from a stranger could also be a script."""
    return url if url and url.startswith(("https://", "http://")) else None


def unaccented(term: str) -> str:
    """A term in lower case and without accents, by which two spellings of it are compared."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", term.casefold())))


def percent(share: float | None) -> str:
    """A share, never rounded to certainty."""
    if share is None or math.isnan(share):
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def figure(value: float | None, decimals: int = 3) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:,.{decimals}f}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun. By default the plural ends in s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], limit: int = 3, comma: str = ", ", last: str = " and ") -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    shown = [*items[:limit], f"{len(items) - limit:,} more"] if len(items) > limit else list(items)
    return last.join(filter(None, [comma.join(shown[:-1]), *shown[-1:]]))


def places(locations: Sequence[str], limit: int) -> str:
    """A listing of names. One over the limit is named too, since "and 1 more" is no shorter."""
    return listing([name(location) for location in locations], limit + (len(locations) == limit + 1))


def when(clock: Clock, period: int) -> str:
    """Such as "17 Apr 2020", "17 Apr 2020, 14:00", "week of 12 Apr 2020" or "Apr 2020"."""
    start = clock.start(period).astimezone(ZoneInfo(clock.timezone))
    day = f"{start.day} {start:%b %Y}"
    return {"hour": f"{day}, {start:%H:%M}", "day": day, "week": f"week of {day}", "month": f"{start:%b %Y}"}[
        clock.unit
    ]


def time_of(clock: Clock, moment: datetime) -> str:
    """Such as "17 Apr 2020, 14:35", in the clock's zone."""
    local = moment.astimezone(ZoneInfo(clock.timezone))
    return f"{local.day} {local:%b %Y, %H:%M}"


def during(clock: Clock, period: int) -> str:
    """`when`, to follow a verb."""
    return {"hour": "in the hour from ", "day": "on ", "week": "in the ", "month": "in "}[clock.unit] + when(
        clock, period
    )


def span(clock: Clock, first: int, last: int) -> str:
    """Such as "3 to 5 Apr 2020", or "30 Mar to 5 Apr 2020"."""
    start, end = when(clock, first), when(clock, last)
    if first == last:
        return start
    for shared in (end[-9:], end[-5:]):  # the month and the year, or the year
        if clock.unit == "day" and start.endswith(shared):
            return f"{start.removesuffix(shared)} to {end}"
    return f"{start} to {end}"
