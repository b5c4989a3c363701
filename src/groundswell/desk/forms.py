"""Reads and bounds what a browser sends."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from groundswell.core.errors import InputError
from groundswell.core.words import name

LONGEST_FIELD = 200  # characters in a query, a place or a date
_LARGEST_FORM = 32_768  # bytes; the longest note fits, in any script
_ANALYST = "groundswell_analyst"


async def read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            raise HTTPException(413, "That form is too large, so nothing was recorded.")
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def fields(request: Request, *names: str) -> dict[str, str]:
    """These fields of the address, each empty if it is not given."""
    values = {key: request.query_params.get(key, "").strip() for key in names}
    for key, value in values.items():
        if len(value) > LONGEST_FIELD:
            raise InputError(f"The field {key!r} may have {LONGEST_FIELD} characters, and it has {len(value):,}.")
    return values


@dataclass(frozen=True)
class Paging:
    """A page of a list, counted from 1."""

    number: int
    size: int

    @classmethod
    def of(cls, request: Request, size: int, most: int = 9999) -> "Paging":
        given = request.query_params.get("page") or "1"
        if not re.fullmatch("[1-9][0-9]{0,3}", given) or int(given) > most:
            raise InputError(f"A page is a number from 1 to {most:,}, not {name(given)!r}.")
        return cls(int(given), size)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


def own_path(given: str) -> str:
    """Where to go after a form: a page of the desk, and never another site."""
    return given if re.fullmatch(r"/(?![/\\])[!-~]*", given) else "/"


def set_cookie(request: Request, response: Response, key: str, value: str, seconds: int) -> Response:
    is_tls = request.headers.get("origin", "").startswith("https://")
    response.set_cookie(key, value, seconds, secure=is_tls, httponly=True, samesite="lax")
    return response


def analyst(request: Request) -> str:
    """The name with which this browser last judged an alert."""
    return name(unquote(request.cookies.get(_ANALYST, "")))


def remember_analyst(request: Request, response: Response, given: str) -> Response:
    return set_cookie(request, response, _ANALYST, quote(given, safe=""), 365 * 86_400)
