"""Analysts' judgements of alerts."""

from datetime import UTC, datetime

import polars as pl

from groundswell.core.errors import InputError, suggestion
from groundswell.core.files import fingerprint
from groundswell.core.kinds import HAZARDS, OTHER, are_related
from groundswell.core.results import MARKS
from groundswell.core.schema import WORDS, conform, declare
from groundswell.core.words import unaccented
from groundswell.store import Store

# In format 1 an alert could change its id after it was marked. Its period, places and terms' digests find it again.
_KEPT = declare({**MARKS, "period": pl.Int32, "locations": WORDS, "terms": WORDS})


def record(store: Store, alerts: pl.DataFrame, id: str, right: bool, note: str | None) -> None:
    """Add a mark to the earlier ones, with the next commit."""
    rows = alerts.filter(pl.col("id") == id)
    if rows.is_empty():
        hint = suggestion(id, alerts["id"].unique())
        raise InputError(f"There is no alert {id!r}.{hint} The ids are in the report and in out/alerts.csv.")
    alert = rows.sort("score").row(-1, named=True)
    mark = (id, right, note, datetime.now(UTC), alert["period"], alert["locations"], term_digests(alert["terms"]))
    store.keep("marks", pl.concat([store.kept("marks", _KEPT), pl.DataFrame([mark], schema=_KEPT, orient="row")]))


def current(store: Store, alerts: pl.DataFrame) -> pl.DataFrame:
    """Every mark in order, under the id that its alert has now."""
    marks, ids = store.kept("marks", _KEPT), set(alerts["id"])
    found = [
        id if id in ids else successor(period, locations, terms, None, alerts) or id
        for id, period, locations, terms in marks["id", "period", "locations", "terms"].iter_rows()
    ]
    return conform(marks.with_columns(id=pl.Series(found, dtype=pl.String)), MARKS)


def successor(
    period: int, locations: list[str], digests: list[str], kind: str | None, alerts: pl.DataFrame
) -> str | None:
    """The id of the alert that tells of the same event as an earlier one, which had these `term_digests`.

    A hazard succeeds only an alert of a related kind, or one of its own period from a release that knew no kinds.
    """
    related = [hazard for hazard in HAZARDS if are_related(hazard, kind or OTHER)]
    fits = pl.col("period") == period if kind is None else pl.col("kind").is_in(related)
    is_hazard = pl.col("kind").is_in(HAZARDS).fill_null(False)
    near = alerts.filter((pl.col("period") - period).abs() <= 1, fits | ~is_hazard).sort("score", descending=True)
    for id, places, terms in near.select("id", "locations", "terms").iter_rows():
        same_place = set(places) & set(locations) or places == locations
        if same_place and 2 * len(set(term_digests(terms)) & set(digests)) >= min(len(terms), len(digests)):
            return id
    return None


def term_digests(terms: list[str]) -> list[str]:
    return [fingerprint(unaccented(term)) for term in terms]
