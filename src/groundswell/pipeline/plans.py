"""The posts that announce a gathering: read in each period, cached, kept when they expire, and counted."""

from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock, moment
from groundswell.core.files import atomic
from groundswell.core.schema import PLACES, TIME, conform, declare
from groundswell.places import Locator
from groundswell.places.venues import find_venues
from groundswell.store import Store
from groundswell.store.retention import expired_name
from groundswell.store.timeline import Timeline
from groundswell.text.period import PeriodPosts
from groundswell.text.plans.reading import read_plan
from groundswell.text.plans.selection import may_announce

KIND = "plans"  # of cache entry
AREAS = ("country", "state", "county", "city")
EXPIRED_PLANS = expired_name("plans", "posts")

# A row per post that announces a gathering or calls one off. The place is as `find_venues` gives it.
PLAN_POSTS = declare(
    {
        "period": pl.Int32,
        "id": pl.UInt64,
        "time": TIME,
        "author": pl.UInt64,  # null for a repost, as is `wording`
        "wording": pl.UInt64,
        "quotable": pl.Boolean,
        "date": pl.Date,
        "kind": pl.String,
        "called_off": pl.Boolean,
        **PLACES,
    }
)
# The ways of placing a post that rest on no other post. Its text is read anew, for the gathering's place.
_OWN = ("as-given", "coordinates", "place", "community", "profile")


class Read(NamedTuple):
    """What is cached of such a post. A period has few, for which plain rows are far quicker than a table."""

    period: int
    id: int
    time: int  # in microseconds
    author: int | None
    wording: int | None
    quotable: bool
    date: date
    kind: str
    called_off: bool
    location: str | None  # the post's own
    is_abroad: bool  # the post is outside the countries
    place_text: str


def announcers(among: pl.Expr) -> pl.Expr:
    """How many people stand behind some `PLAN_POSTS`. All copies of a text count as one, and reposts alone too."""
    pairs = pl.struct("author", "wording").filter(among & pl.col("author").is_not_null()).unique(maintain_order=True)
    author, wording = pairs.struct.field("author"), pairs.struct.field("wording")
    distinct = author.filter(wording.is_unique()).n_unique() + wording.filter(wording.is_duplicated()).n_unique()
    return pl.max_horizontal(pl.min_horizontal(distinct, author.n_unique()), among.any()).cast(pl.Int64)


def read_plans(period: PeriodPosts, timezone: str, unmuted: NDArray[np.bool_] | None = None) -> list[Read]:
    rows, zone, found = may_announce(period.tokens), ZoneInfo(timezone), []
    rows, times = rows if unmuted is None else rows[unmuted[rows]], period.posts["time"].to_physical()
    for row, text in zip(rows.tolist(), period.texts(rows), strict=True):
        if plan := read_plan(text, moment(times[row]).astimezone(zone).date()):
            post = period.posts.row(row, named=True)
            is_original = post["repost_of"] is None
            read = Read(
                post["period"],
                post["id"],
                times[row],
                author=post["author"] or post["id_check"] or post["id"] if is_original else None,
                wording=plan.wording if is_original else None,
                quotable=post["quoting"] is None,
                date=plan.date,
                kind=plan.kind,
                called_off=plan.called_off,
                location=post["location"] if post["placed_by"] in _OWN else None,
                is_abroad=post["placed_by"] == "abroad",
                place_text=plan.place_text,
            )
            found.append(read)
    return found


def with_venues(read: list[Read], locator: Locator) -> pl.DataFrame:
    """`PLAN_POSTS`, without the gatherings outside the countries."""
    if not read:
        return PLAN_POSTS.to_frame()
    types = {name: PLAN_POSTS[name] for name in ("id", "author", "wording", "location")}
    plans = pl.DataFrame(read, Read._fields, schema_overrides=types, orient="row")
    venues, is_abroad = find_venues(plans["place_text"], plans["location"].to_list(), locator)
    elsewhere = pl.lit(pl.Series(is_abroad)) | (pl.col("is_abroad") & pl.col("country").is_null())
    return conform(plans.with_columns(venues).remove(elsewhere), PLAN_POSTS)


def save(read: list[Read], path: Path) -> None:
    with atomic(path, durable=False) as temporary:
        temporary.write_bytes(msgspec.json.encode(read))


def _load(path: Path) -> list[Read]:
    return msgspec.json.decode(path.read_bytes(), type=list[Read])


def carry_over(timeline: Timeline, paths: Mapping[int, Path]) -> None:
    """After a service's notices: take out the deleted posts. A period in which a plan lost its place is read again."""
    for _, path, earlier, noticed in timeline.entries_before_losses(paths):
        if earlier.exists():
            notices = noticed.select("id", pl.col("time").to_physical(), "removed").iter_rows()
            removed = {(id, time): is_removed for id, time, is_removed in notices}
            left = [row for row in _load(earlier) if not removed.get((row.id, row.time))]
            if not any((row.id, row.time) in removed for row in left):
                save(left, path)


def gather(store: Store, paths: Collection[Path], locator: Locator) -> pl.DataFrame:
    """`PLAN_POSTS` of the expired periods and of these entries."""
    read = [row for path in paths for row in _load(path)]
    return pl.concat([store.kept(EXPIRED_PLANS, PLAN_POSTS), with_venues(read, locator)])


def keep(store: Store, expiring: pl.DataFrame, timezone: str) -> None:
    """Keep what counts need of `PLAN_POSTS`. Authors and wordings become numbers that mean nothing for another day."""
    hours = Clock("hour", timezone)
    numbered = pl.col("author", "wording").rank("dense").over("date")
    hour = hours.dates(hours.of_times(pl.col("time"))).dt.convert_time_zone("UTC")
    store.keep(EXPIRED_PLANS, conform(expiring.drop("id").with_columns(numbered, time=hour), PLAN_POSTS))


def located(plans: pl.DataFrame, locator: Locator, seen: pl.DataFrame) -> pl.DataFrame:
    """The plans with their places in full. `seen` has the `period` and `location` of all posts.

    As given, a named place gets the smallest label that holds it, of its post's own and those of earlier periods.
    """
    if plans.is_empty():
        return plans
    as_given = locator.level == "as-given"
    first = (seen if as_given else plans).drop_nulls("location").group_by("location").agg(first=pl.min("period"))
    labels = locator.describe(first["location"].sort()).join(first, "location")
    plans, is_named = plans.with_row_index("number"), pl.col("country").is_not_null()
    named = plans.filter(is_named)
    if as_given:
        pairs = named.join(labels, "country", suffix="_of").filter(
            *(pl.col(f"{area}_of").is_null() | (pl.col(f"{area}_of") == pl.col(area)) for area in AREAS[1:]),
            (pl.col("first") < pl.col("period")) | (pl.col("location_of") == pl.col("location")),
        )
        size = pl.sum_horizontal(pl.col(f"{area}_of").is_null() for area in AREAS[1:])
        holders = pairs.sort(size, "location_of").unique("number", keep="first").select("number", "location_of")
        is_no_place = pl.col("location").is_in(labels.remove(is_named)["location"].implode())
        location = pl.coalesce("location_of", pl.when(is_no_place).then("location"))
        named = named.join(holders, "number", "left").with_columns(location=location)
    unnamed = plans.remove(is_named).drop(set(PLACES) - {"location"}).join(labels, "location", "left")
    return pl.concat(part.select(plans.columns) for part in (named, unnamed)).sort("number").drop("number")


def by_period(plans: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """The `authors` who wrote in each `period` that a gathering in a `location` is `planned` for another."""
    periods = {"period": clock.of_times(pl.col("time")), "planned": clock.of_dates(pl.col("date"))}
    announced = plans.remove("called_off").drop_nulls("location").with_columns(**periods)
    keys = ["period", "location", "planned"]
    return announced.group_by(keys).agg(authors=announcers(~pl.col("called_off"))).sort(keys)
