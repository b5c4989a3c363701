"""An alert's page, and its posts as a file."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from groundswell.core.words import name
from groundswell.desk.forms import Paging
from groundswell.desk.memory import Shown
from groundswell.desk.rendering import page
from groundswell.output.alert_wording import headline
from groundswell.output.report.cards import alert_cards
from groundswell.output.sheets import write_csv
from groundswell.pipeline.queries.mute_offer import MuteOffer

_PAGE, _MOST_SILENCED = 200, 8
MOST_EXPORTED = 100_000


def known_id(request: Request, shown: Shown) -> str:
    if (id := request.path_params["id"]) not in shown.alerts["id"]:
        why = "An alert that nobody was sent and nobody judged can go when late posts or new settings arrive."
        raise HTTPException(404, f"There is no alert {name(id)!r}. {why}")
    return id


def alert(request: Request) -> Response:
    shown: Shown = request.app.state.memory.current()
    id, paging = known_id(request, shown), Paging.of(request, _PAGE)
    story, card = request.app.state.memory.show(id), _card(shown, id)
    offer = request.app.state.memory.mute_offer(id) if card["mark"] == "irrelevant" else None
    return page(
        request,
        shown,
        "alert.html",
        alert=card,
        story=story,
        posts=story.posts.slice(paging.offset, _PAGE).to_dicts(),
        paging=paging,
        most_exported=MOST_EXPORTED,
        offer=offer,
        silenced=offer and _silenced(shown, offer),
    )


def _card(shown: Shown, id: str) -> dict[str, Any]:
    results = shown.results
    [card] = alert_cards(replace(results, alerts=results.alerts.filter(pl.col("id") == id)), 1)
    return card


def _silenced(shown: Shown, offer: MuteOffer) -> list[dict[str, Any]]:
    """The first of the other alerts that an offer would silence. Those marked right lead, as they matter most."""
    losses = pl.DataFrame(offer.other_alerts, {"id": pl.String, "lost": pl.Int64, "all": pl.Int64}, orient="row")
    rows = shown.alerts.join(losses, "id").sort(pl.col("mark").eq_missing("right"), "lost", "id", descending=True)
    return [row | {"headline": headline(row)} for row in rows.head(_MOST_SILENCED).iter_rows(named=True)]


def export(request: Request) -> Response:
    id = known_id(request, request.app.state.memory.current())
    with TemporaryDirectory() as folder:
        write_csv(request.app.state.memory.show(id).posts.head(MOST_EXPORTED), path := Path(folder, "posts.csv"))
        headers = {"Content-Disposition": f'attachment; filename="alert-{id}.csv"'}
        return Response(path.read_bytes(), media_type="text/csv", headers=headers)
