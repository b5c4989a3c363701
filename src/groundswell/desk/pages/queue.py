"""The queue of alerts, beside the map."""

from datetime import timedelta
from typing import Any

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from groundswell.core.errors import InputError
from groundswell.core.words import name
from groundswell.desk.forms import Paging, fields
from groundswell.desk.memory import Shown
from groundswell.desk.rendering import page
from groundswell.output import alert_wording, episodes
from groundswell.pipeline.queries.arguments import read_span
from groundswell.pipeline.workspace import Workspace

_PAGE = 30
_EARLIER = 3  # the group after those of `Shown.alerts`
_GROUPS = ("Hazards to check", "Other alerts to check", "Judged", "Earlier")
_STATES = {
    "unjudged": pl.col("mark").is_null(),
    **{state: pl.col("state") == state for state in ("new", "continuing", "over")},
    **{mark: pl.col("mark") == mark for mark in ("right", "wrong", "irrelevant")},
}


def queue(request: Request) -> Response:
    shown: Shown = request.app.state.memory.current()
    filters, paging = fields(request, "place", "kind", "since", "until", "state"), Paging.of(request, _PAGE)
    try:
        alerts, refusal = _chosen(request.app.state.memory, shown, filters), None
    except InputError as error:
        alerts, refusal = shown.alerts.clear(), str(error)
    sizes, clock = dict(alerts["group"].value_counts().iter_rows()), shown.results.clock
    groups: dict[str, list[dict[str, Any]]] = {title: [] for title in _GROUPS[: 0 if any(filters.values()) else 1]}
    for row in alerts.slice(paging.offset, _PAGE).iter_rows(named=True):
        wording = {
            "headline": alert_wording.headline(row),
            "first_report": alert_wording.first_report(row, clock),
            "size": alert_wording.size(row),
            "about": alert_wording.about(row, 6),
        }
        groups.setdefault(_GROUPS[row["group"]], []).append(row | wording)
    return page(
        request,
        shown,
        "queue.html",
        400 if refusal else 200,
        filters=filters,
        refusal=refusal,
        states=_STATES,
        groups={title: rows for title, rows in groups.items() if rows or (paging.number == 1 and 0 not in sizes)},
        sizes={_GROUPS[group]: size for group, size in sizes.items()},
        total=alerts.height,
        paging=paging,
        scanned=episodes.latest_period(shown.results),
        recent=episodes.RECENT[clock.unit],
        data=map_of(shown.run.alert_map, alerts) | {"opensAt": alerts["last"].max() if any(filters.values()) else None},
    )


def _chosen(workspace: Workspace, shown: Shown, filters: dict[str, str]) -> pl.DataFrame:
    """The alerts in the order of the queue. Without a filter, those that are not recent come last, by date."""
    alerts, state = shown.alerts, filters["state"]
    if not any(filters.values()):
        alerts = alerts.with_columns(group=pl.when("recent").then("group").otherwise(_EARLIER))
    if state and state not in _STATES:
        raise InputError(f"There is no state {name(state)!r}. The states are {', '.join(_STATES)}.")
    if filters["place"] or filters["kind"]:
        alerts = alerts.filter(pl.col("id").is_in(workspace.alerts(filters["place"], filters["kind"])["id"].implode()))
    clock = shown.results.clock
    if filters["since"]:
        alerts = alerts.filter(pl.col("last") >= clock.period(read_span(filters["since"], clock.timezone)[0]))
    if filters["until"]:
        end = read_span(filters["until"], clock.timezone)[1]
        alerts = alerts.filter(pl.col("first") <= clock.period(end - timedelta.resolution))
    return alerts.filter(_STATES.get(state, True)).sort("group", maintain_order=True)


def map_of(data: dict[str, Any], alerts: pl.DataFrame) -> dict[str, Any]:
    """A map's data with only these alerts, as they are marked now, each leading to its page."""
    dismissed = dict(alerts.select("id", pl.when("dismissed").then("mark")).iter_rows())
    marked = [{**alert, "dismissed": dismissed[alert["id"]]} for alert in data["alerts"] if alert["id"] in dismissed]
    return {**data, "alerts": marked, "alertPages": "/alerts/"}
