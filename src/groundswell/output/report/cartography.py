"""Lays out the map: an outline or a dot for each place, with insets for far-off states such as Alaska."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from groundswell.output.report import atlas
from groundswell.output.report.atlas import Points, Shape
from groundswell.output.report.projection import Box, View

WIDTH = 1000
MARGIN = 34
INSET_WIDTH, INSET_HEIGHT, INSET_GAP = 164, 112, 8
MOST_INSETS = 5
SMALLEST_OUTLINE = 9  # anything smaller is drawn as a dot
_OVERSEAS = {"PR": "Caribbean", "VI": "Caribbean", "GU": "Marianas", "MP": "Marianas", "AS": "Samoa"}  # of the US


@dataclass
class _Place:
    """A place with coordinates. `home` is the state that it lies in; `rings` its own outline, unless it is a dot."""

    number: int
    country: str | None
    point: Points
    home: Shape | None
    rings: list[Points]


def draw_map(places: pl.DataFrame, sites: pl.DataFrame | None = None) -> dict[str, Any] | None:
    """The map's size and its views, the main one first; None if no place has coordinates.

    Each view has its box, SVG paths of its land and borders, and a spot for each of its places, by row number.
    It also has the row number, x and y of those of the alerts' `sites` that it shows.
    """
    placed = places.with_row_index("place").drop_nulls(["latitude", "longitude"])
    if placed.is_empty():
        return None
    states = atlas.states(set(placed["country"].drop_nulls()))
    main, insets = _split(_places(placed, states))
    marked = np.empty((0, 2)) if sites is None else sites.select("longitude", "latitude").to_numpy()
    focus = _focus(main)
    view = View(focus)
    height = int(np.clip((WIDTH - 2 * MARGIN) * view.span[1] / view.span[0] + 2 * MARGIN, 500, 720))
    height += _make_room(view, focus, height, len(insets))
    divided = {place.country for place in main if place.home and not view.is_world}
    inland = [shape for country in sorted(filter(None, divided)) for shape in states[country]]
    views = [_view(view, (0, 0, WIDTH, height), main, list(atlas.countries().values()), inland, marked)]
    for number, (label, far) in enumerate(insets.items()):
        box = (INSET_GAP + number * (INSET_WIDTH + INSET_GAP), height - INSET_HEIGHT - INSET_GAP)
        views.append({**_inset((*box, INSET_WIDTH, INSET_HEIGHT), far, marked), "label": label})
    return {"width": WIDTH, "height": height, "views": views}


def _places(placed: pl.DataFrame, states: dict[str, list[Shape]]) -> list[_Place]:
    named = placed.drop_nulls(["country", "state"]).unique(["country", "state"], keep="first")
    homes = {
        (country, state): atlas.find_state(state, longitude, latitude, states[country])
        for country, state, longitude, latitude in named.select("country", "state", "longitude", "latitude").rows()
    }
    places, claims = [], defaultdict(list)
    for row in placed.iter_rows(named=True):
        country, home = row["country"], homes.get((row["country"], row["state"]))
        places.append(_Place(row["place"], country, np.array([[row["longitude"], row["latitude"]]]), home, []))
        if row["county"] and not row["city"]:
            claims[atlas.counties().get((country, row["state"], row["county"]))].append(places[-1])
        elif not row["city"]:
            claims[home if row["state"] else atlas.countries().get(country)].append(places[-1])
    for shape, (place, *rivals) in claims.items():
        if shape and not rivals:  # an outline can show only one forecast
            place.rings = shape.rings
    return places


def _split(places: list[_Place]) -> tuple[list[_Place], dict[str, list[_Place]]]:
    """The places of the main view, and those of each far-off part of the country that holds most of them."""
    ((country, held),) = Counter(place.country for place in places).most_common(1)
    main, parts, overseas = [], defaultdict(list), defaultdict(list)
    for place in places:
        if place.country == country and place.home and place.home.part:
            parts[place.home.part].append(place)
        elif country == "US" and place.country in _OVERSEAS:
            overseas[_OVERSEAS[place.country]].append(place)
            held += 1
        else:
            main.append(place)
    if held < 0.9 * len(places) or len(main) <= len(places) / 2 or len(parts) + len(overseas) > MOST_INSETS:
        return places, {}
    names = {part: {place.home.names[0] for place in parts[part] if place.home} for part in sorted(parts)}
    return main, {", ".join(sorted(names[part])): parts[part] for part in names} | dict(sorted(overseas.items()))


def _focus(places: list[_Place]) -> Points:
    """What a view must show: its places, with the bulk of their states or countries."""
    outlines = [home.rings for home in {place.home for place in places} if home]
    outlines += [place.rings[:1] for place in places if place.rings]
    bulk = [ring for rings in outlines for ring in rings if np.ptp(ring, 0).max() > np.ptp(rings[0], 0).max() / 5]
    return np.concatenate([*(place.point for place in places), *bulk])


def _make_room(view: View, focus: Points, height: int, insets: int) -> int:
    """Fit the view, and return how much taller the map must be for the insets to hide nothing of the focus."""
    view.fit((0, 0, WIDTH, height), MARGIN)
    x, y = view.project(focus).T
    lowest = y[x < insets * (INSET_WIDTH + INSET_GAP) + INSET_GAP].max(initial=0)
    return max(0, int(lowest) + INSET_HEIGHT + 2 * INSET_GAP - height) if insets else 0


def _inset(box: Box, places: list[_Place], sites: Points) -> dict[str, Any]:
    view = View(_focus(places))
    view.fit((*box[:3], box[3] - 16), 9)  # above its label
    return _view(view, box, places, [], [home for home in dict.fromkeys(place.home for place in places) if home], sites)


def _view(
    view: View, box: Box, places: list[_Place], countries: list[Shape], states: list[Shape], sites: Points
) -> dict[str, Any]:
    points = view.project(np.concatenate([place.point for place in places]))
    return {
        "box": box,
        "sites": [
            [number, round(x), round(y)]
            for number, (x, y) in enumerate(view.project(sites).tolist())
            if 0 <= x - box[0] <= box[2] and 0 <= y - box[1] <= box[3]
        ],
        "land": view.path((ring for shape in countries for ring in shape.rings), box),
        "states": view.path((ring for shape in states for ring in shape.rings), box),
        "spots": [_spot(view, box, place, point) for place, point in zip(places, points, strict=True)],
    }


def _spot(view: View, box: Box, place: _Place, point: Points) -> list[Any]:
    """The place's number, the x and y at which it is marked, and its outline if it has one."""
    if place.rings and np.ptp(ring := view.project(place.rings[0]), 0).min() >= SMALLEST_OUTLINE:
        return [place.number, *_centroid(ring).round().astype(int).tolist(), view.path(place.rings, box)]
    return [place.number, *point.round().astype(int).tolist()]


def _centroid(ring: Points) -> Points:
    following = np.roll(ring, -1, axis=0)
    areas = ring[:, 0] * following[:, 1] - following[:, 0] * ring[:, 1]
    return areas @ (ring + following) / (3 * areas.sum())
