"""Alerts that were sent or marked. They stay as they were, whatever is recomputed later."""

from collections.abc import Collection, Iterable

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.files import fingerprint
from groundswell.core.kinds import HAZARDS, OTHER, are_related
from groundswell.core.schema import ALERTS, TIME, conform, declare, stack
from groundswell.core.words import unaccented
from groundswell.store.store import Store

NAME = "alerts"
# `middle` is the middle of the row's period, and `unit` that period's length, since the settings for both may change.
# A row is `open` while its period is the latest, in which more posts may arrive.
_KEPT = declare({**ALERTS, "middle": TIME, "unit": pl.String, "open": pl.Boolean})


def keep(store: Store, alerts: pl.DataFrame, ids: Collection[str], clock: Clock, latest: int | None) -> bool:
    """Keep the alerts with these ids, and the new rows of those kept before. Returns whether there is any to commit.

    `alerts` is a result of `restore`, and `latest` the last period that was scanned.
    """
    stored = store.kept(NAME, _KEPT)
    kept = stored.with_columns(_still_open(clock))
    in_other_periods = set(kept.filter(pl.col("unit") != clock.unit)["id"])
    rows = alerts.filter(pl.col("id").is_in(list({*ids, *kept["id"]} - in_other_periods)))
    closed = _by_clock(kept.remove("open"), clock).select("id", "period")
    rows = rows.join(closed, ["id", "period"], "anti", maintain_order="left")
    updated = pl.concat([kept.remove("open"), as_kept(rows, clock, latest)]).sort("middle", "id")
    if updated.equals(stored):
        return False
    store.keep(NAME, updated)
    return True


def as_kept(rows: pl.DataFrame, clock: Clock, latest: int | None) -> pl.DataFrame:
    """Rows of alerts in the form in which they are kept."""
    middles = [clock.start(period) + (clock.start(period + 1) - clock.start(period)) / 2 for period in rows["period"]]
    rows = rows.with_columns(
        middle=pl.Series(middles, dtype=TIME), unit=pl.lit(clock.unit), open=pl.col("period") >= (latest or 0)
    )
    return conform(rows, _KEPT)


def add(store: Store, alerts: Iterable[pl.DataFrame]) -> None:
    """Keep each of these alerts, given `as_kept`, with the next commit. One that is kept already stays as it is."""
    kept = store.kept(NAME, _KEPT)
    for rows in alerts:
        kept = pl.concat([kept, conform(rows, _KEPT).join(kept, "id", "anti")])
    store.keep(NAME, kept.sort("middle", "id"))


def restore(store: Store, alerts: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """The alerts just raised, with the kept ones in place of those that tell of the same events.

    A kept alert still gains rows for later periods, and an open row gives way to one with more posts.
    """
    kept = _by_clock(store.kept(NAME, _KEPT), clock)
    if kept.is_empty():
        return alerts
    alerts = alerts.with_columns(pl.col("id").replace(_set_apart(kept, alerts)))
    alerts = alerts.with_columns(pl.col("id").replace(_renamed(kept, alerts)))
    alerts = alerts.filter(pl.col("score").rank("ordinal", descending=True).over("id", "period") == 1)
    first = kept.group_by("id").agg(first=pl.min("period"))
    then = kept.select("id", "period", "open", posts_then="posts", state_then="state")
    new = (
        alerts.join(first, "id", "left", maintain_order="left")
        .join(then, ["id", "period"], "left", maintain_order="left")
        .remove(pl.col("period") < pl.col("first"))
        .filter(pl.col("open").is_null() | (pl.col("open") & (pl.col("posts") > pl.col("posts_then"))))
        .with_columns(
            state=pl.coalesce("state_then", pl.when(pl.col("first").is_null()).then("state"), pl.lit("continuing"))
        )
    )
    rows = [new, kept.join(new, ["id", "period"], "anti", maintain_order="left")]
    return stack((conform(part, ALERTS) for part in rows), ALERTS).sort("period", maintain_order=True)


def _still_open(clock: Clock) -> pl.Expr:
    return pl.col("open") & (pl.col("unit") == clock.unit)


def _by_clock(kept: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """The rows in the present periods. A history in periods of another length is left out."""
    histories = pl.when(pl.col("unit") == clock.unit).then(pl.col("observed_history", "expected_history"))
    rows = kept.with_columns(histories, _still_open(clock), period=clock.of_times(pl.col("middle")))
    return rows.unique(["id", "period"], keep="first", maintain_order=True)


def _set_apart(kept: pl.DataFrame, alerts: pl.DataFrame) -> dict[str, str]:
    """Another id for each alert that has a kept one's, as they began on one day in one place, but is another event."""
    then, now = (
        rows.sort("period").unique("id", keep="first").select("id", "kind", "terms") for rows in (kept, alerts)
    )
    ids = {}
    for id, kind, terms, kept_kind, kept_terms in now.join(then, "id").iter_rows():
        shares_no_term = set(term_digests(terms)).isdisjoint(term_digests(kept_terms))
        alike = (kind or OTHER) == (kept_kind or OTHER) or are_related(kind or OTHER, kept_kind or OTHER)
        if not alike and (shares_no_term or (kind in HAZARDS and kept_kind)):
            ids[id] = f"{id.partition('-')[0]}-{fingerprint(id, kind)[:6]}"
    return ids


def _renamed(kept: pl.DataFrame, alerts: pl.DataFrame) -> dict[str, str]:
    """The kept id for each new id of the same event."""
    unclaimed = alerts.remove(pl.col("id").is_in(kept["id"].implode()))
    lost = kept.remove(pl.col("id").is_in(alerts["id"].implode()))
    found = [
        (successor(period, places, term_digests(terms), kind, unclaimed), id)
        for id, period, places, terms, kind in lost.select("id", "period", "locations", "terms", "kind").iter_rows()
    ]
    return {new: old for new, old in found if new}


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
