"""Search, and why a place raised no alert."""

import re
from datetime import date, datetime
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from groundswell.core import words
from groundswell.core.answers import Found
from groundswell.core.clock import Clock
from groundswell.core.errors import InputError
from groundswell.desk.forms import Paging, fields
from groundswell.desk.rendering import address, page

_PAGE, _MOST_PAGES = 50, 200
_MOST_BARS = 400  # beyond this, a bar stands for several periods, so that each is at least a pixel wide


def search(request: Request) -> Response:
    shown, workspace = request.app.state.memory.current(), request.app.state.memory
    asked, paging = fields(request, "q", "place", "kind", "since", "until"), Paging.of(request, _PAGE, _MOST_PAGES)
    found, refusal = None, None
    try:
        if any(asked.values()):
            found = workspace.search(*asked.values(), limit=_PAGE, offset=paging.offset)
    except InputError as error:
        refusal = str(error)
    wanted = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', asked["q"])]
    return page(
        request,
        shown,
        "search.html",
        400 if refusal else 200,
        asked=asked,
        refusal=refusal,
        found=found,
        wanted=wanted,
        paging=paging,
        most_listed=_PAGE * _MOST_PAGES,
        bars=found and _bars(found, asked, shown.results.clock),
    )


def _bars(found: Found, asked: dict[str, str], clock: Clock) -> list[dict[str, Any]]:
    """The counts over time, each with its dates in words and a link to its own posts."""
    rows, bars = found.by_date.rows(), []
    step = -(-len(rows) // _MOST_BARS) or 1
    for at in range(0, len(rows), step):
        dates, counts = zip(*rows[at : at + step], strict=True)
        first, last = clock.period(dates[0]), clock.period(dates[-1])
        known = [posts for posts in counts if posts is not None]
        link = address("/search", asked, since=_day(dates[0]), until=_last_day(clock, last))
        bars.append({"when": words.span(clock, first, last), "posts": sum(known) if known else None, "link": link})
    return bars


def _day(start: date | datetime) -> str:
    return start.isoformat()[:10]


def _last_day(clock: Clock, period: int) -> str:
    days = Clock("day", clock.timezone)
    return days.label(days.period(clock.start(period)) + (6 if clock.unit == "week" else 0))


def why(request: Request) -> Response:
    shown, asked = request.app.state.memory.current(), fields(request, "place", "date", "word")
    answer, refusal = None, None
    try:
        if asked["place"] and asked["date"]:
            answer = request.app.state.memory.why(*asked.values())
    except InputError as error:
        refusal = str(error)
    text = " ".join(answer.sentences) if answer else ""
    named = [id for id in shown.alerts["id"] if id in text]
    return page(
        request, shown, "why.html", 400 if refusal else 200, asked=asked, refusal=refusal, answer=answer, named=named
    )
