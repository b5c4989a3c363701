"""The locations that lie in an area: a named place, a circle or polygons.

The gazetteer has towns, not outlines. So an area is the towns in it, and its share of a location is that of the people.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.errors import InputError, suggestion
from groundswell.core.words import listing, unaccented
from groundswell.places import fips, labels
from groundswell.places.coordinates import places_at
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import COUNTRY, COUNTY, EARTH_RADIUS_KM, STATE, TOWN, unit_vectors
from groundswell.places.once import once

# Set by judgement. The first three are shares of a location's people.
_MOST = 0.5  # an area with this much of a location holds it
_ALL = 0.95  # a place with this much of its location is the same area, as Berlin is both a city and a state
_SLIVER = 0.05  # a shape with less of a location, which is also less of the shape's own people, only grazes it
_RIVAL = 1.0  # powers of ten by which a name's other sense may be rarer, and still be worth a remark

_LEVELS = ("country", "state", "county", "city")
_MOST_NAMED = 8


@dataclass(frozen=True)
class Circle:
    centre: str
    km: float

    def __repr__(self) -> str:
        return f"the circle of {self.km:g} km around {self.centre!r}"


@dataclass(frozen=True)
class Polygons:
    file: str
    shapes: Sequence[Any]  # of Shapely, in longitude and latitude

    def __repr__(self) -> str:
        return f"the area in {self.file}"


Watched = str | Circle | Polygons


class Cover(NamedTuple):
    locations: list[str]
    remarks: list[str]  # sentences on how these differ from what was asked for


@dataclass(frozen=True)
class Scope:
    """A level, the `kind` of its locations, and the `known` locations with their places."""

    level: str
    kind: int | None
    countries: tuple[int, ...]
    known: list[str]
    ids: Ids

    def cover(self, area: Watched) -> Cover:
        if isinstance(area, str):
            return self._label(area) if self.level == "as-given" else self._name(area)
        parts = [self._in_circle(area)] if isinstance(area, Circle) else [*map(self._in_shape, area.shapes)]
        parts = [part[gazetteer().inside(self.countries, part)] for part in parts]
        if not any(map(len, parts)):
            where = "in places.countries" if self.countries else "on inhabited land"
            hint = " GeoJSON puts the longitude first." if isinstance(area, Polygons) else ""
            raise InputError(f"no part of {area!r} is {where}.{hint}")
        return self._labels_in(area, parts) if self.level == "as-given" else self._locations_in(area, parts)

    def inside(self, name: str) -> list[str]:
        """The known names that spell this one or lie in its place, however fine that is."""
        same = [label for label in self.known if unaccented(label) == unaccented(name)]
        place = int(self.ids[self.known.index(same[0])]) if same else self._place_among_labels(name)
        if place < 0 and not same:
            place = self._known_place(name, None)
        inside = self._known_among(self.ids[gazetteer().holds(np.full_like(self.ids, place), self.ids)])
        return [*same, *inside, *self._known_among(self._equal_to(place))]

    def _equal_to(self, place: int) -> Ids:
        """The known places that hold this one and are the same area."""
        holders = self.ids[gazetteer().holds(self.ids, np.full_like(self.ids, place)) & (self.ids != place)]
        return holders[_shares("as-given", self._in_place(place))[holders] >= _ALL] if len(holders) else holders

    def _place(self, name: str, kind: int | None) -> int:
        """The place that a name means, or -1. A label means its location, unless a wider area has that name."""
        world = gazetteer()
        (options,) = labels.senses(fips.spelt_out([name], self.countries or [world.country_of_code["US"]]))
        options = [sense for sense in options if world.inside(self.countries, np.array([sense.place]))[0]]
        if options and world.kind[options[0].place] == COUNTRY:  # though a state is called Mexico, or has the code UK
            return options[0].place
        place = labels.likeliest(options, self.countries, kind)
        if self.kind is None or kind is None or (place >= 0 and world.kind[place] < min(self.kind, COUNTY)):
            return place
        labelled = (world.labels(self.level) == name).arg_true().to_numpy().astype(np.int32)
        return int(next(iter(labelled[world.locations(self.level, self.countries, labelled) == labelled]), place))

    def _known_place(self, name: str, kind: int | None) -> int:
        if (place := self._place(name, kind)) >= 0:
            return place
        if self.countries and labels.senses([name])[0]:
            raise InputError(f"{name!r} is outside places.countries. Add its country there.")
        large = gazetteer().places.filter(pl.col("population") >= 100_000)["label"].drop_nulls()
        hint = suggestion(name, self.known) or suggestion(name, large)
        raise InputError(f"{name!r} is no place that the gazetteer knows.{hint}")

    def _name(self, name: str) -> Cover:
        world = gazetteer()
        place = self._known_place(name, STATE if self.kind == COUNTY else self.kind)
        here, towns = np.array([place], np.int32), self._in_place(place)
        remarks = _reading(name, place, self.countries)
        (location,) = world.at_level(self.level, here)
        if location >= 0:
            if location != place and _shares(self.level, towns)[location] < _ALL:
                raise self._too_fine(name, [location], _own_level(place))
            return Cover(self._known_among(world.at_level(self.level, np.append(towns, here))), remarks)
        cover = self._locations_in(name, [towns]) if len(towns) else Cover([], [])
        held = self._known_among(self.ids[world.holds(np.full_like(self.ids, place), self.ids)])
        return Cover(sorted({*cover.locations, *held}), remarks + cover.remarks)

    def _label(self, name: str) -> Cover:
        """A name among labels that are taken as given, which need not be places."""
        world, spelt = gazetteer(), unicodedata.normalize("NFC", name)
        same = [spelt] if spelt in self.known else [label for label in self.known if label.lower() == spelt.lower()]
        place = int(self.ids[self.known.index(same[0])]) if same else self._place_among_labels(name)
        area = np.full_like(self.ids, place)
        inside = sorted({*same, *self._known_among(self.ids[world.holds(area, self.ids)])})
        if place < 0 or inside:
            return Cover(inside, [] if same or place < 0 else _reading(name, place, self.countries))
        if len(equal := self._equal_to(place)):
            return Cover(self._known_among(equal), [])
        if len(holders := self.ids[world.holds(self.ids, area)]):
            raise self._too_fine(name, holders, _own_level(place))
        return Cover([], [])

    def _place_among_labels(self, name: str) -> int:
        """Its likeliest sense in the labels' own countries; none if the labels are no places."""
        places = self.ids[self.ids >= 0]
        if not len(places):
            return -1
        countries = self.countries or tuple(np.unique(gazetteer().country[places]).tolist())
        return Scope(self.level, None, countries, [], places)._place(name, STATE)

    def _locations_in(self, area: Watched, parts: list[Ids]) -> Cover:
        """Every location with a town in one of the parts, but for those that the parts only graze."""
        world, towns = gazetteer(), np.unique(np.concatenate(parts))
        shares, touched = _shares(self.level, towns), np.setdiff1d(world.at_level(self.level, towns), -1)
        chosen = set(touched[shares[touched] >= _SLIVER].tolist())
        for part in parts:
            locations, which = np.unique(world.at_level(self.level, part), return_inverse=True)
            people = np.bincount(which, _people()[part])
            chosen.update(locations[(people >= _SLIVER * people.sum()) & (locations >= 0)].tolist())
        if shares.max() < _MOST and (level := _fitting_level(towns)) != self.level:
            raise self._too_fine(area, sorted(chosen), level)
        remarks = []
        if widened := [location for location in sorted(chosen) if shares[location] < _MOST]:
            remarks.append(f"{area!r} holds a lesser part of these, which are watched whole: {self._listed(widened)}.")
        if grazed := sorted(set(touched.tolist()) - chosen):
            remarks.append(f"{area!r} only grazes these, which are not watched: {self._listed(grazed)}.")
        return Cover(self._known_among(sorted(chosen)), remarks)

    def _labels_in(self, area: Watched, parts: list[Ids]) -> Cover:
        """The labels that are mostly in the parts. Labels may nest, so a city's is taken without its state's."""
        towns = np.unique(np.concatenate(parts))
        shares = _shares("as-given", towns)[self.ids]
        inside, partly = self.ids[shares >= _MOST], self.ids[(shares > 0) & (shares < _MOST)]
        if len(partly) and not len(inside):
            raise self._too_fine(area, partly, _fitting_level(towns))
        remark = f"{area!r} holds a lesser part of these, which are not watched: {self._listed(partly)}."
        return Cover(self._known_among(inside), [remark] if len(partly) else [])

    def _too_fine(self, area: Watched, locations: Sequence[int] | Ids, level: str | None) -> InputError:
        size = "the labels, which are taken as given" if self.level == "as-given" else f'level = "{self.level}"'
        remedy = f'Set places.level = "{level}", or watch' if level else "No level is that fine, so watch"
        return InputError(f"{area!r} is finer than {size}. {remedy} all of {self._listed(locations)}.")

    def _known_among(self, places: Sequence[int] | Ids) -> list[str]:
        return [self.known[at] for at in np.flatnonzero(np.isin(self.ids, places) & (self.ids >= 0))]

    def _listed(self, places: Sequence[int] | Ids) -> str:
        names = (
            self._known_among(places) if self.level == "as-given" else gazetteer().labels(self.level).gather([*places])
        )
        return listing(sorted(map(repr, names)), _MOST_NAMED)

    @cached_property
    def _towns(self) -> tuple[Ids, NDArray[np.float64], NDArray[np.float64]]:
        """Their ids, latitudes and longitudes, from west to east."""
        towns = gazetteer().places.select("kind", "latitude", "longitude", id=pl.int_range(pl.len(), dtype=pl.Int32))
        towns = towns.filter(kind=TOWN).sort("longitude")
        return towns["id"].to_numpy(), towns["latitude"].to_numpy(), towns["longitude"].to_numpy()

    def _in_place(self, place: int) -> Ids:
        ids = self._towns[0]
        return ids[gazetteer().holds(np.full_like(ids, place), ids)]

    def _in_circle(self, circle: Circle) -> Ids:
        centre = gazetteer().places[self._known_place(circle.centre, None)]
        ids, *towns = self._towns
        north, east = centre["latitude"].to_numpy(), centre["longitude"].to_numpy()
        inside = ids[unit_vectors(*towns) @ unit_vectors(north, east)[0] >= np.cos(circle.km / EARTH_RADIUS_KM)]
        return inside if len(inside) else places_at(north, east, self.level)

    def _in_shape(self, shape: Any) -> Ids:
        """The towns inside, and for each polygon without one the place at which a post from there would be put."""
        import shapely

        (ids, north, east), found = self._towns, []
        for polygon in shapely.get_parts(shape):
            span = slice(*np.searchsorted(east, polygon.bounds[::2]))
            inside = ids[span][shapely.contains_xy(polygon, east[span], north[span])]
            point = polygon.representative_point()
            found.append(inside if len(inside) else places_at(np.array([point.y]), np.array([point.x]), self.level))
        return np.unique(np.concatenate(found))


@once
def _people() -> NDArray[np.float64]:
    """Of each town, and at least one. An area has next to none of its own."""
    places = gazetteer().places
    return np.where(places["kind"].to_numpy() == TOWN, places["population"].fill_null(0).to_numpy() + 1.0, 1e-3)


def _shares(level: str, towns: Ids) -> NDArray[np.float64]:
    """For each place that is a location, the share of its people who live in the towns. It can be indexed with -1."""
    world, people = gazetteer(), _people()
    every = np.arange(len(people), dtype=np.int32)
    if level == "as-given":  # any place may be one, even a district
        holders = [*world.areas[:-1].T, np.where((world.kind[:-1] == TOWN) & (world.city[:-1] != every), every, -1)]
    else:
        holders = [world.at_level(level, every)]
    inside, total = (
        sum(np.bincount(holder[rows] + 1, people[rows], len(people) + 1) for holder in holders)
        for rows in (towns, every)
    )
    return np.append((inside / np.maximum(total, 1e-9))[1:], 0)


def _own_level(place: int) -> str | None:
    """The level at which a place is a location. A district has none."""
    level = _LEVELS[gazetteer().kind[place]]
    return level if gazetteer().at_level(level, np.array([place]))[0] == place else None


def _fitting_level(towns: Ids) -> str:
    """The widest level at which the towns hold a location; failing that, the finest."""
    return next((level for level in _LEVELS if _shares(level, towns).max() >= _MOST), "city")


def _reading(name: str, place: int, countries: tuple[int, ...]) -> list[str]:
    """A remark on which place a name is taken for, if one elsewhere is nearly as likely."""
    world = gazetteer()
    (options,) = labels.senses([name])
    own = max((sense.expected_zipf for sense in options if sense.place == place), default=np.inf)
    rivals = [s.place for s in options if s.expected_zipf > own - _RIVAL and world.state[s.place] != world.state[place]]
    kind = world.kind[place]
    rivals = [rival for rival in rivals if kind > STATE or world.kind[rival] <= STATE]
    if not world.inside(countries, np.array(rivals, np.int32)).any():
        return []
    country, state = world.column("name", np.array([world.country[place], world.state[place]]))
    meant = "the country" if kind == COUNTRY else f"the one in {state if state and kind > STATE else country}"
    return [f"{name!r} is taken for {meant}. For another, add its state or country after a comma, or give its code."]
