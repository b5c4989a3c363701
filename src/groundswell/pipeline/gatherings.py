"""Joins the posts about one gathering, and makes the calendar of the coming days."""

from collections import defaultdict
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core.notes import Note
from groundswell.core.results import CALENDAR
from groundswell.core.schema import PLACES, conform
from groundswell.core.words import count
from groundswell.pipeline.count import Counts
from groundswell.pipeline.plans import AREAS, announcers
from groundswell.places.gazetteer import gazetteer
from groundswell.settings import Settings
from groundswell.store.retention import end_of_posts

_Place = tuple[Any, ...]  # the names of `AREAS`, as far as they are known


def with_gatherings(plans: pl.DataFrame) -> pl.DataFrame:
    """Located plans in order of time, each with the number of its `gathering`. None depends on a later post.

    Posts about one day and place are joined. So are those about a town and about the state or county that holds it,
    unless that has several gatherings that day. Posts without a place are joined only to their copies.
    """
    plans = plans.sort("time", "date", *PLACES, "kind", "wording", maintain_order=True)
    places, on_day, numbers = list[_Place](), defaultdict[date, list[int]](list), []
    for day, location, wording, *areas in plans.select("date", "location", "wording", *AREAS).iter_rows():
        place = tuple(areas) if areas[0] else (None, location or wording)
        while place and place[-1] is None:
            place = place[:-1]
        same = [number for number in on_day[day] if places[number] == place]
        nested = same or [n for n in on_day[day] if _holds(places[n], place) or _holds(place, places[n])]
        if len(nested) != 1:
            nested = [len(places)]
            on_day[day] += nested
            places.append(place)
        places[nested[0]] = max(places[nested[0]], place, key=len)
        numbers.append(nested[0] + 1)
    return plans.with_columns(gathering=pl.Series(numbers, dtype=pl.Int64))


def _holds(area: _Place, place: _Place) -> bool:
    """A whole country is too wide to show that two posts mean one gathering."""
    return len(area) > 1 and place[: len(area)] == area


def calendar(
    settings: Settings, counts: Counts, watched: pl.DataFrame | None, until: datetime | None
) -> tuple[pl.DataFrame | None, list[Note]]:
    """`CALENDAR` from the day of `until`, or else that of the last posts. `watched` are `PLACES`, or None for all."""
    manifest, timezone, announces = counts.posts.timeline.store.manifest, settings.timezone, ~pl.col("called_off")
    if not settings.privacy.gatherings:
        return None, []
    if not manifest.posts:
        return CALENDAR.to_frame(), []
    today = (until or min(datetime.now(UTC), end_of_posts(manifest))).astimezone(ZoneInfo(timezone)).date()
    plans = counts.located_plans.with_columns(written=pl.col("time").dt.convert_time_zone(timezone).dt.date())
    coming = with_gatherings(plans.filter(pl.col("written") <= today, pl.col("date") >= today))
    has_place = pl.col("location").is_not_null() | pl.col("country").is_not_null()
    known = pl.sum_horizontal(pl.col(*AREAS).is_not_null())
    gatherings = coming.group_by("date", pl.when(has_place).then("gathering")).agg(
        pl.col(*PLACES).get(known.arg_max()),
        kinds=pl.col("kind").filter(announces).unique(maintain_order=True),
        authors=announcers(announces),
        called_off=announcers(~announces),
        since=pl.col("written").filter(announces).min(),
        quotable=pl.col("quotable").filter(announces).any(),
    )
    gatherings = gatherings.filter(pl.col("authors") > 0, True if watched is None else _concerns(watched))
    shown = gatherings.filter("quotable").with_columns(place=_place_name())
    shown = shown.sort("date", -pl.col("authors"), "place", *PLACES, "since", nulls_last=True)
    hidden = count(gatherings.height - shown.height, "announced gathering")
    notes = [Note(f"The calendar leaves out {hidden}, known only from posts that may not be quoted.")]
    return conform(shown, CALENDAR), notes if shown.height < gatherings.height else []


def _place_name() -> pl.Expr:
    """Such as "Lansing, Michigan", with the country if the calendar has several. A label that is no place stays."""
    country = pl.col("country").replace(*gazetteer().countries.select("code", "name"))
    smallest = pl.coalesce("city", "county", "state", country, "location")
    state = pl.when(pl.col("state") != smallest).then("state")
    abroad = pl.when(pl.col("country").drop_nulls().n_unique() > 1, country != smallest).then(country)
    return pl.concat_str(smallest, state, abroad, separator=", ", ignore_nulls=True).replace("", None)


def _concerns(watched: pl.DataFrame) -> pl.Expr:
    """True for a gathering in a watched location, or in an area that is too wide to be a location and holds one."""
    names = pl.concat_str(*AREAS, separator="|", ignore_nulls=True)
    holders = pl.concat(watched.select(pl.concat_str(AREAS[:size], separator="|")).to_series() for size in (1, 2, 3))
    is_too_wide = pl.col("location").is_null() & names.is_in(holders.implode())
    return pl.col("location").is_in(watched["location"].implode()) | is_too_wide
