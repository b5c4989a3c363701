"""Lays out pages with the report's templates, styles and scripts, and the desk's own after them."""

import re
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from groundswell.core import words
from groundswell.core.files import fingerprint
from groundswell.core.kinds import KINDS
from groundswell.desk.forms import LONGEST_FIELD, analyst
from groundswell.desk.memory import Shown
from groundswell.output.report import page as report
from groundswell.store.marks import LONGEST_NAME, LONGEST_NOTE

_STATIC = Path(__file__).with_name("static")


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates().get_template(template).render({"shown": None, "data": {}, **values}), status)


def page(request: Request, shown: Shown, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """A page with the workspace's name, the state of its runs and the analyst's name."""
    frame = {"shown": shown, "results": shown.results, "request": request, "analyst": analyst(request)}
    return render(template, status, **frame | values)


def problem(status: int, text: str) -> HTMLResponse:
    title = {400: "That cannot be done", 404: "Not found", 503: "No results yet"}.get(status, HTTPStatus(status).phrase)
    return render("problem.html", status, title=title, text=text, waits=status == 503)


def static_file(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _files():
        raise HTTPException(404)
    text, kind = _files()[name]
    return Response(text, media_type=kind, headers={"Cache-Control": "max-age=86400"})


@cache
def _files() -> dict[str, tuple[str, str]]:
    """The text and the media type of each. The desk's figures go before the report's last script, which draws them."""
    own = {path.name: path.read_text(encoding="utf-8") for path in _STATIC.glob("*.*")}
    definitions, start = report.static(report.SCRIPTS[:-1]), report.static(report.SCRIPTS[-1:])
    return {
        "desk.css": ("\n".join([report.static(report.STYLES), own["desk.css"]]), "text/css"),
        "desk.js": (
            "\n".join([definitions, own["parts.js"], start, own["live.js"], own["keys.js"]]),
            "text/javascript",
        ),
        "icon.svg": (own["icon.svg"], "image/svg+xml"),
    }


def address(path: str, *given: Any, **changed: Any) -> str:
    """A link with the fields of the mappings given and these changes, but for those that are empty."""
    query = {key: value for fields in (*given, changed) for key, value in fields.items()}
    return f"{path}?{urlencode({key: value for key, value in query.items() if value})}".rstrip("?")


def split_at(text: str, wanted: list[str]) -> list[str]:
    """The text in pieces, of which every second is one of the wanted words."""
    pattern = "|".join(map(re.escape, sorted(wanted, key=len, reverse=True)))
    return re.split(rf"(?i)(?<!\w)({pattern})(?!\w)", text) if wanted else [text]


def load_templates() -> None:
    """Compile them now, so that no page waits for that."""
    for name in _templates().list_templates():
        _templates().get_template(name)


@cache
def _templates() -> jinja2.Environment:
    environment = report.templates(jinja2.PackageLoader(__package__))
    environment.auto_reload = False
    environment.filters |= {"web_link": words.web_link, "split_at": split_at}
    environment.globals |= {
        "address": address,
        "time_of": words.time_of,
        "kinds": KINDS,
        "longest": {"field": LONGEST_FIELD, "note": LONGEST_NOTE, "name": LONGEST_NAME},
        "static_version": fingerprint(_files()),
    }
    return environment
