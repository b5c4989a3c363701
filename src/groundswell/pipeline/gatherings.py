"""Joins the posts about one gathering, and makes the calendar of the coming days."""

from collections import defaultdict
from datetime import date, datetime
from typing import Any

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.notes import Note
from groundswell.core.results import CALENDAR
from groundswell.core.schema import PLACES, conform
from groundswell.core.words import count
from groundswell.pipeline.plans import announcers

_AREAS = ("country", "state", "county", "city")

_Place = tuple[Any, ...]  # the names of `_AREAS`, as far as they are known


def with_gatherings(plans: pl.DataFrame) -> pl.DataFrame:
    """Located plans in order of time, each with the number of its `gathering`. None depends on a later post.

    Posts about one day and place are joined. So are those about a town and about the state or county that holds it,
    unless that has several gatherings that day. Posts without a place are joined only to their copies.
    """
    plans = plans.sort("time", "date", *PLACES, "kind", "wording", maintain_order=True)
    places, on_day, numbers = list[_Place](), defaultdict[date, list[int]](list), []
    for day, location, wording, *areas in plans.select("date", "location", "wording", *_AREAS).iter_rows():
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
    plans: pl.DataFrame, now: datetime, timezone: str, watched: pl.DataFrame | None
) -> tuple[pl.DataFrame, list[Note]]:
    """`CALENDAR` from the day of `now` on. `watched` are the `PLACES` to show, or None for all."""
    days, announces = Clock("day", timezone), ~pl.col("called_off")
    coming = with_gatherings(plans.filter(days.of_dates(pl.col("date")) >= days.period(now)))
    has_place = pl.col("location").is_not_null() | pl.col("country").is_not_null()
    known = pl.sum_horizontal(pl.col(*_AREAS).is_not_null())
    gatherings = coming.group_by("date", pl.when(has_place).then("gathering")).agg(
        pl.col(*PLACES).get(known.arg_max()),
        kinds=pl.col("kind").filter(announces).unique(maintain_order=True),
        authors=announcers(announces),
        called_off=announcers(~announces),
        since=pl.col("time").filter(announces).min().dt.convert_time_zone(timezone).dt.date(),
        quotable=pl.col("quotable").filter(announces).any(),
    )
    gatherings = gatherings.filter(pl.col("authors") > 0, True if watched is None else _concerns(watched))
    smallest = pl.coalesce("city", "county", "state")
    holder = pl.when(pl.col("state") != smallest).then("state")
    place = pl.when(smallest.is_not_null()).then(pl.concat_str(smallest, holder, separator=", ", ignore_nulls=True))
    shown = gatherings.filter("quotable").with_columns(place=pl.coalesce(place, "location", "country"))
    shown = shown.sort("date", -pl.col("authors"), "place", *PLACES, "since", nulls_last=True)
    hidden = count(gatherings.height - shown.height, "announced gathering")
    notes = [Note(f"The calendar leaves out {hidden}, known only from posts that may not be quoted.")]
    return conform(shown, CALENDAR), notes if shown.height < gatherings.height else []


def _concerns(watched: pl.DataFrame) -> pl.Expr:
    """True for a gathering in a watched location, or in an area that is too wide to be a location and holds one."""
    names = pl.concat_str(*_AREAS, separator="|", ignore_nulls=True)
    holders = pl.concat(watched.select(pl.concat_str(_AREAS[:size], separator="|")).to_series() for size in (1, 2, 3))
    is_too_wide = pl.col("location").is_null() & names.is_in(holders.implode())
    return pl.col("location").is_in(watched["location"].implode()) | is_too_wide
