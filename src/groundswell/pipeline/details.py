"""The step that reads the typical posts of the raised alerts, for their sites and their terms as written."""

from pathlib import Path

import polars as pl

from groundswell.core.files import atomic, fingerprint
from groundswell.core.parallel import Workers, runs_of
from groundswell.core.schema import ALERTS, SITES, WORDS, conform, declare, stack
from groundswell.pipeline.examples import by_period_of_posts, with_ids
from groundswell.places import Locator
from groundswell.places.sites import find_sites
from groundswell.store import code_version
from groundswell.store.retention import expired_name
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline
from groundswell.text.written import spellings

# A row for each row of the alerts that has posts. `key` names it even once they have expired, `made_from` is a
# fingerprint of what was read, and `written` has a spelling for each of `terms`.
DETAILS = declare(
    {"period": pl.Int32, "key": pl.String, "made_from": pl.String, **SITES, "terms": WORDS, "written": WORDS}
)
EXPIRED_DETAILS = expired_name("details", "posts")


def read_details(
    timeline: Timeline, alerts: pl.DataFrame, locator: Locator, places: pl.DataFrame, workers: Workers
) -> pl.DataFrame:
    """`DETAILS` of the alerts, reading posts only for those that the cache lacks. `places` describes all locations."""
    store, revisions = timeline.store, timeline.revisions()
    expired = store.kept(EXPIRED_DETAILS, DETAILS)
    live = _keyed(alerts).filter(pl.col("period").is_in(timeline.live), pl.col("examples").list.len() > 0)
    live = live.join(expired, "key", "anti", maintain_order="left").unique("key", keep="first", maintain_order=True)
    made_by, meanings = fingerprint(locator, code_version("text", "places")), {row[0]: row for row in places.rows()}
    prints = [
        fingerprint(made_by, revisions[period], [meanings.get(name) for name in locations], row)
        for period, locations, *row in live.select("period", "locations", "key", "examples", "terms").iter_rows()
    ]
    live = live.with_columns(made_from=pl.Series(prints, dtype=pl.String))

    path = store.cache.path("details", "all", fingerprint(DETAILS))
    cached = pl.read_parquet(path, glob=False) if path.exists() else DETAILS.to_frame()
    known, missing = cached.join(live, "made_from", "semi"), live.join(cached, "made_from", "anti")
    tasks = []
    for run in runs_of(missing["period"].unique().sort().to_list(), workers.count):
        rows = missing.filter(pl.col("period").is_in(run))
        periods = set(by_period_of_posts(rows, timeline.clock)["period"]).intersection(timeline.live)
        files = sorted({name for period in periods for name in timeline.files(period)})
        tasks.append((store.root, files, rows, locator, list(meanings)))
    details = stack([known, *(workers.map(_read, tasks, "Finding sites") if tasks else [])], DETAILS)
    if tasks or known.height < cached.height:
        with atomic(path, durable=False) as temporary:
            details.write_parquet(temporary)
    return pl.concat([expired, details]).sort("period", "key")


def _read(task: tuple[Path, list[str], pl.DataFrame, Locator, list[str]]) -> pl.DataFrame:
    root, files, alerts, locator, locations = task
    return details_from(scan_posts(root, files), alerts, locator, locations)


def details_from(posts: pl.LazyFrame, alerts: pl.DataFrame, locator: Locator, locations: list[str]) -> pl.DataFrame:
    """`DETAILS` of the alerts, from stored posts that include their `examples`."""
    found = posts.filter(with_ids(alerts["examples"].to_list())).select("id", "text").collect()
    listed = alerts.select(id="examples").with_row_index("row").explode("id")
    texts = listed.join(found.unique("id", keep="none"), "id", maintain_order="left")
    sites = find_sites(texts["text"], texts["row"], alerts["locations"].to_list(), locator, locations)
    by_row = dict(texts.group_by("row").agg("text").iter_rows())
    written = [spellings(terms, by_row.get(row, [])) for row, terms in enumerate(alerts["terms"].to_list())]
    return conform(_keyed(alerts).with_columns(*sites, written=pl.Series(written, dtype=WORDS)), DETAILS)


def _keyed(alerts: pl.DataFrame) -> pl.DataFrame:
    """With a `key` that depends on a row's main candidate alone, so that another budget leaves it as it is."""
    leading = pl.col("locations", "terms").list.first()
    keys = map(fingerprint, alerts.select("period", "detector", "topic", "score", "first_post", leading).iter_rows())
    return alerts.with_columns(key=pl.Series(list(keys), dtype=pl.String))


def with_details(alerts: pl.DataFrame, details: pl.DataFrame) -> pl.DataFrame:
    """`ALERTS` with their sites, and with their terms as written, also in `edges`."""
    own = details.unique("key", keep="first").select("key", *SITES, "written", read="terms")
    rows = _keyed(alerts.drop(*SITES)).join(own, "key", "left", maintain_order="left")
    respelt = []
    for terms, edges, read, written in rows.select("terms", "edges", "read", "written").iter_rows():
        spelling = dict(zip(read or [], written or [], strict=True))
        ends = ({end: spelling.get(edge[end], edge[end]) for end in ("one", "other")} for edge in edges or [])
        respelt.append(
            {
                "terms": list(dict.fromkeys(spelling.get(term, term) for term in terms)),
                "edges": [edge | named for edge, named in zip(edges or [], ends, strict=True)],
            }
        )
    return conform(rows.with_columns(*pl.DataFrame(respelt, {n: ALERTS[n] for n in ("terms", "edges")})), ALERTS)


def with_location_as_site(alerts: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """`ALERTS` in which one without a site has its strongest location as that. `places` are `PLACES`."""
    own = places.select("latitude", "longitude", site="location", is_town=pl.col("city").is_not_null())
    rows = alerts.with_columns(
        pl.col("site").fill_null(pl.col("locations").list.first()), lacked=pl.col("site").is_null()
    )
    rows = rows.join(own.with_columns(lacked=True), ["site", "lacked"], "left", suffix="_own", maintain_order="left")
    return conform(rows.with_columns(pl.coalesce(name, f"{name}_own") for name in SITES if name != "site"), ALERTS)
