"""The posts that announce a gathering: read in each period, cached, kept when they expire, and counted."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock
from groundswell.core.files import atomic
from groundswell.core.schema import PLACES, TIME, conform, declare, stack
from groundswell.places import Locator
from groundswell.places.venues import find_venues
from groundswell.store import Store
from groundswell.store.retention import expired_name
from groundswell.store.timeline import Timeline
from groundswell.text.period import PeriodPosts
from groundswell.text.plans.reading import read_plan
from groundswell.text.plans.selection import may_announce

KIND = "plans"  # of cache entry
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


def announcers(among: pl.Expr) -> pl.Expr:
    """How many people stand behind some `PLAN_POSTS`: their authors or their wordings, whichever are fewer."""
    distinct = (pl.col(name).filter(among).drop_nulls().n_unique() for name in ("author", "wording"))
    return pl.max_horizontal(pl.min_horizontal(distinct), among.any()).cast(pl.Int64)


def read_plans(
    period: PeriodPosts, locator: Locator, timezone: str, unmuted: NDArray[np.bool_] | None = None
) -> pl.DataFrame | None:
    """`PLAN_POSTS`, or None if there are none. Those outside the countries are left out."""
    rows = may_announce(period.tokens)
    rows = rows if unmuted is None else rows[unmuted[rows]]
    if not len(rows):
        return None
    days = period.posts["time"].gather(rows).dt.convert_time_zone(timezone).dt.date()
    read = zip(rows.tolist(), map(read_plan, period.posts["text"].gather(rows), days), strict=True)
    if not (plans := {row: plan for row, plan in read if plan}):
        return None
    found, posts = pl.DataFrame(list(plans.values())), period.posts[list(plans)]
    own = posts["location"].zip_with(posts["placed_by"].is_in(_OWN), posts["location"].clear(len(posts)))
    venues, is_abroad = find_venues(found["place_text"], own.to_list(), locator)
    is_original = pl.col("repost_of").is_null()
    table = posts.with_columns(*found, *venues).with_columns(
        period=period.period,
        author=pl.when(is_original).then(pl.coalesce("author", "id_check", "id")),
        wording=pl.when(is_original).then("wording"),
        quotable=pl.col("quoting").is_null(),
    )
    is_abroad |= (table["placed_by"].eq("abroad") & table["country"].is_null()).to_numpy()
    return conform(table.filter(~is_abroad), PLAN_POSTS)


def save(plans: pl.DataFrame | None, path: Path) -> None:
    """Most periods have none, and get a file of one byte, which is quicker than Parquet to write and to pass over."""
    with atomic(path, durable=False) as temporary:
        if plans is None:
            temporary.write_bytes(b"-")
        else:
            plans.write_parquet(temporary, statistics=False)


def _load(paths: Collection[Path]) -> pl.DataFrame:
    filled = [path for path in paths if path.stat().st_size != 1]
    return pl.read_parquet(filled, glob=False) if filled else PLAN_POSTS.to_frame()


def carry_over(timeline: Timeline, paths: Mapping[int, Path]) -> None:
    """After a service's notices: take out the deleted posts. A period in which a plan lost its place is read again."""
    for period, path in paths.items():
        if before := timeline.before_losses(period):
            name, noticed = before
            earlier = path.with_name(path.name.replace(timeline.entry_name(period), name))
            if earlier.exists():
                plans = _load([earlier]).join(noticed.filter("removed"), ["id", "time"], "anti")
                if plans.join(noticed, ["id", "time"], "semi").is_empty():
                    save(plans if plans.height else None, path)


def gather(store: Store, paths: Collection[Path]) -> pl.DataFrame:
    """`PLAN_POSTS` of the expired periods and of these entries."""
    return stack([store.kept(EXPIRED_PLANS, PLAN_POSTS), _load(paths)], PLAN_POSTS)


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
    as_given, areas = locator.level == "as-given", ["country", "state", "county", "city"]
    first = (seen if as_given else plans).drop_nulls("location").group_by("location").agg(first=pl.min("period"))
    labels = locator.describe(first["location"].sort()).join(first, "location")
    plans, is_named = plans.with_row_index("number"), pl.col("country").is_not_null()
    named = plans.filter(is_named)
    if as_given:
        pairs = named.join(labels, "country", suffix="_of").filter(
            *(pl.col(f"{area}_of").is_null() | (pl.col(f"{area}_of") == pl.col(area)) for area in areas[1:]),
            (pl.col("first") < pl.col("period")) | (pl.col("location_of") == pl.col("location")),
        )
        size = pl.sum_horizontal(pl.col(f"{area}_of").is_null() for area in areas[1:])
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
