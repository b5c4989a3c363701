"""Reads the polygons of a GeoJSON file."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from groundswell.core.errors import InputError
from groundswell.sources.files import Source, as_file
from groundswell.sources.streams import HEAD_BYTES, Content

_REMEDY = "Export the areas as GeoJSON polygons, in longitude and latitude (WGS 84)."


def read_polygons(path: Source) -> list[Any]:
    """A Shapely shape for each Polygon and MultiPolygon, be it bare, a Feature or in a collection."""
    content = Content(as_file(path), None)
    try:
        document = json.loads(b"".join(content.chunks(HEAD_BYTES)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{content.name} is not GeoJSON: {error}. {_REMEDY}") from None
    shapes = list(_shapes(document, content.name))
    if not shapes:
        raise InputError(f"{content.name} holds no polygon. {_REMEDY}")
    return shapes


def _shapes(item: Any, where: str) -> Iterator[Any]:
    match item:
        case {"type": "FeatureCollection", "features": list(members)} | list(members):
            for number, member in enumerate(members, 1):
                yield from _shapes(member, f"{where}, feature {number}")
        case {"type": "GeometryCollection", "geometries": list(members)}:
            for member in members:
                yield from _shapes(member, where)
        case {"type": "Feature", "geometry": geometry}:
            yield from _shapes(geometry, where)
        case {"type": "Polygon" | "MultiPolygon"}:
            yield _shape(item, where)
        case {"type": "Point" | "MultiPoint" | "LineString" | "MultiLineString" as kind}:
            raise InputError(
                f"{where} is a {kind}, which has no area. Draw a polygon around it, or watch a radius: "
                '{ near = "Dayton, OH", km = 40 }.'
            )
        case {"type": str(kind)} if kind not in ("Feature", "FeatureCollection", "GeometryCollection"):
            raise InputError(f"{where} has the type {kind[:40]!r}, which is not one of GeoJSON's. {_REMEDY}")
        case _:
            raise InputError(f"{where} has no GeoJSON geometry. {_REMEDY}")


def _shape(geometry: dict[str, Any], where: str) -> Any:
    import shapely  # slow to import, and most workspaces have no polygons

    try:
        with np.errstate(invalid="ignore"):
            shape = shapely.geometry.shape(geometry)
    except (ValueError, TypeError, LookupError, OverflowError, shapely.errors.ShapelyError):
        raise InputError(f"{where}: a polygon's coordinates must be rings of [longitude, latitude] numbers.") from None
    points = shapely.get_coordinates(shape)
    if len(wrong := points[~(np.abs(points) <= (180, 90)).all(axis=1)]):
        raise InputError(f"{where}: {wrong[0].tolist()} is no [longitude, latitude]. {_REMEDY}")
    shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)  # drawn by hand, it may cross itself
    if shape.is_empty:
        raise InputError(f"{where}: the polygon has no area. Give it three or more corners that are not in a line.")
    return shape
