"""Finds the place of an event from its names, codes and coordinates."""

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.places import fips, labels
from groundswell.places.coordinates import places_at
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import COUNTRY, COUNTY, EARTH_RADIUS_KM, STATE, TOWN, unit_vectors

# Set by judgement.
_NAMESAKE_KM = 50  # a named town further than this from the event's coordinates is another of the same name
_OBSCURE = 2.5  # where no area confines a name, a sense so many powers of ten rarer than its likeliest is left out


def places_of(events: pl.DataFrame, level: str, countries: tuple[int, ...], kind: int | None) -> Ids:
    """The smallest known place of each row of `schema.PLACES`. `kind` is what a bare `location` is likely to be.

    Names go before coordinates, which may fall on the wrong side of a border. Coordinates refine them.
    """
    world = gazetteer()
    latitudes, longitudes = events["latitude"].to_numpy(), events["longitude"].to_numpy()
    at_point = places_at(latitudes, longitudes, level)
    found = np.full(events.height, -1, np.int32)
    repeated = pl.any_horizontal(pl.col("state", "county").eq_missing(pl.col("location")), pl.col("city").is_not_null())
    events = events.with_columns(location=pl.when(~repeated).then("location"))
    for column, wanted in {
        "country": COUNTRY,
        "state": STATE,
        "county": COUNTY,
        "location": kind,
        "city": TOWN,
    }.items():
        names, confined = events[column], world.kind[found] >= STATE
        if column == "county" and level == "city":  # it would shut out a city that reaches over the county's border
            continue
        if column == "location":  # beside a state that is unknown, the name may be that of a place anywhere
            names = names.set(events["state"].is_not_null() & pl.Series(~confined), None)
        named = _named(names, found, at_point, countries, wanted, only=column in ("country", "county"))
        centres = world.described(named).select("latitude", "longitude").to_numpy()
        apart = np.linalg.norm(unit_vectors(*centres.T) - unit_vectors(latitudes, longitudes), axis=1)
        may_be_namesake = (at_point >= 0) & (world.kind[named] > np.where(confined, COUNTY, STATE))
        found = np.where((named >= 0) & ~(may_be_namesake & (apart * EARTH_RADIUS_KM > _NAMESAKE_KM)), named, found)
    refines = (found < 0) | (world.holds(found, at_point) & (world.kind[found] < TOWN))
    return np.where(refines & (at_point >= 0), at_point, found)


def with_codes_spelt_out(events: pl.DataFrame, countries: tuple[int, ...], as_states: bool) -> pl.DataFrame:
    """Each column whose numbers are FIPS codes says so. A `country` column counts as `countries` does."""
    of_countries = labels.senses(events["country"].drop_nulls().unique())
    named = {labels.likeliest(options, (), COUNTRY) for options in of_countries} - {-1}
    known = countries or [int(gazetteer().country[place]) for place in named]
    for column in ("location", "state", "county"):
        names = events[column].drop_nulls().unique().to_list()
        events = events.with_columns(pl.col(column).replace(names, fips.spelt_out(names, known, as_states)))
    return events


def _named(
    names: pl.Series, areas: Ids, at_point: Ids, countries: tuple[int, ...], kind: int | None, only: bool
) -> Ids:
    """The place of each name inside the area beside it, if there is one. `only` puts all senses of the `kind` first."""
    world = gazetteer()
    asked = pl.DataFrame({"name": names, "area": areas, "point_country": world.country[at_point]})
    distinct = asked.drop_nulls().unique()
    answers = []
    for (name, area, point_country), options in zip(distinct.rows(), labels.senses(distinct["name"]), strict=True):
        if area >= 0 and fips.place_of(name) < 0:  # a code needs no area to confine it
            options = [sense for sense in options if area in world.areas[sense.place]]
        elif kind != COUNTRY:
            options = [sense for sense in options if world.country[sense.place] == point_country] or options
        if only:
            options = [sense for sense in options if world.kind[sense.place] == kind] or options
        elif area < 0:
            options = [s for s in options if s.expected_zipf >= options[0].expected_zipf - _OBSCURE or s.by_code]
        answers.append(labels.likeliest(options, countries, kind))
    answered = distinct.with_columns(place=pl.Series(answers, dtype=pl.Int32))
    return asked.join(answered, on=asked.columns, how="left", maintain_order="left")["place"].fill_null(-1).to_numpy()


def as_places(events: pl.DataFrame | pl.Series | list[str]) -> pl.DataFrame:
    """Events, or bare names, with the columns of `schema.PLACES`."""
    if not isinstance(events, pl.DataFrame):
        events = pl.DataFrame({"location": pl.Series(events, dtype=pl.String)})
    return schema.conform(events, schema.PLACES)
