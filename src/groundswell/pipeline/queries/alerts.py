"""Lists alerts, and tells one's story."""

from typing import Any

import numpy as np
import polars as pl

from groundswell.core.answers import Story
from groundswell.core.errors import InputError, suggestion
from groundswell.core.results import Results
from groundswell.core.schema import stack
from groundswell.output.alert_wording import headline
from groundswell.output.episodes import episodes
from groundswell.output.tables import alerts_table
from groundswell.pipeline.queries.arguments import When, read_kind, read_span
from groundswell.pipeline.queries.snapshot import LISTED, LONGEST_PLACE, Snapshot

_POOLED = {"hour": 24, "day": 3, "week": 1}  # no detector takes a candidate's posts from more periods before its own


def matching(snapshot: Snapshot, place: str | None, kind: str | None, since: When | None) -> pl.DataFrame:
    """The rows of `alerts.csv` from `since` on, of the alerts that were ever in the place and of the kind."""
    results, clock = snapshot.results, snapshot.clock
    table = alerts_table(results)
    if kind := read_kind(kind):
        table = table.filter((pl.col("kind") == kind).any().over("id"))
    if place and place.strip():
        inside = snapshot.locator.names_in(place.strip()[:LONGEST_PLACE], results.holders)
        there = results.alerts.filter(results.alert_places().list.eval(pl.element().is_in(inside)).list.any())
        table = table.filter(pl.col("id").is_in(there["id"].implode()))
    if since:
        first = clock.period(read_span(since, clock.timezone)[0])
        table = table.filter(pl.col("date") >= clock.dates(pl.lit(first)))
    return table


def overviews(results: Results, ids: pl.Series) -> list[dict[str, Any]]:
    """Each of these alerts over all its periods, in the order of `episodes`."""
    clock, chosen = results.clock, pl.col("id").is_in(ids.implode())
    lists = results.alerts.filter(chosen).sort("period").group_by("id")
    whole = lists.agg(pl.col("locations", "terms").explode().drop_nulls().unique(maintain_order=True))
    rows = episodes(results).filter(chosen)
    rows = rows.with_columns(headline=pl.Series(map(headline, rows.iter_rows(named=True)), dtype=pl.String))
    rows = rows.drop("locations", "terms").join(whole, "id", maintain_order="left")
    return rows.select(
        *("id", "headline", "kind", "state", pl.col("first_post").dt.convert_time_zone(clock.timezone)),
        *(clock.dates(pl.col(end)).alias(end) for end in ("first", "last")),
        pl.when(pl.col("locations").list.len() > 0).then("locations").otherwise(pl.lit([results.area])),
        *("terms", "site", "latitude", "longitude", "topic", "rule", "detector", "score", "p_value"),
        *("posts", "authors", "expected", "mark", "note"),
    ).to_dicts()


def show(snapshot: Snapshot, id: str) -> Story:
    results, id = snapshot.results, id.strip()
    rows = results.alerts.filter(id=id)
    if rows.is_empty():
        hint = suggestion(id[:60], results.alerts["id"].unique())
        raise InputError(f"No alert has the id {id[:60]!r}.{hint} `groundswell alerts` lists them.")
    members = members_of(snapshot, rows)
    posts = snapshot.quoted(members)
    (alert,) = overviews(results, rows["id"])
    return Story(alert, alerts_table(results).filter(id=id), posts, members.height, members.height - posts.height)


def members_of(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    """The stored posts of an alert's rows as `LISTED`, the earliest first.

    Tables may share ids. An id is then taken for the latest post in the row's places, and is not quoted if that
    leaves a choice.
    """
    ids = rows.select("locations", last="period", id=pl.coalesce("members", "examples")).explode("id").drop_nulls("id")
    reach = _POOLED[snapshot.clock.unit]
    periods = {period - lag for period in rows["period"] for lag in range(reach + 1)}.intersection(snapshot.periods)
    parts = []
    for period in periods:
        index = snapshot.index(period)
        found = pl.Series(index.ids).is_in(ids["id"].implode()).to_numpy() & (index.times < snapshot.end)
        parts.append(snapshot.listed(period, index, np.flatnonzero(found)))
    posts = stack(parts, LISTED).with_row_index().join(ids, "id")
    posts = posts.filter((pl.col("last") - pl.col("period")).is_between(0, reach))
    is_there = pl.col("locations").list.contains(pl.col("location")).fill_null(False)
    for best in (is_there, pl.col("period")):
        posts = posts.filter(best == best.max().over("id", "last"))
    posts = posts.with_columns(pl.col("quotable") & (pl.col("index").n_unique().over("id", "last") == 1))
    return posts.unique(["id", "period"]).sort("time", "digest", "location").select(*LISTED)
