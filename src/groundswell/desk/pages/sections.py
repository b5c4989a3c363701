"""The report's sections on forecasts, the calendar, the track record and the data, as pages."""

from collections import Counter
from datetime import datetime

from starlette.requests import Request
from starlette.responses import Response

from groundswell.desk.memory import Shown
from groundswell.desk.pages.queue import map_of
from groundswell.desk.rendering import page
from groundswell.output import track_record


def _section(request: Request, shown: Shown, template: str, **values: object) -> Response:
    return page(request, shown, template, **shown.run.report | {"data": {}} | values)


def forecasts(request: Request) -> Response:
    shown = request.app.state.memory.current()
    return _section(request, shown, "forecasts_page.html", data=map_of(shown.run.report["data"], shown.alerts))


def calendar(request: Request) -> Response:
    return _section(request, request.app.state.memory.current(), "calendar_page.html")


def record(request: Request) -> Response:
    shown = request.app.state.memory.current()
    judged = shown.alerts.drop_nulls("mark")
    by_kind = {kind: Counter(own) for kind, own in judged.group_by("kind").agg("mark").sort("kind").iter_rows()}
    precision = track_record.precision(shown.results)
    return _section(request, shown, "record_page.html", precision=precision, by_kind=by_kind)


def health(request: Request) -> Response:
    shown = request.app.state.memory.current()
    return _section(request, shown, "health_page.html", read_time=datetime.fromisoformat)
