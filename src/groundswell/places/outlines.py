"""The outlines of US counties."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.gazetteer import Ids, read_table
from groundswell.places.once import once

STEPS = 1000  # to a degree


def polygons(outlines: pl.DataFrame) -> tuple[pl.DataFrame, NDArray[Any]]:
    """The first row of each polygon in a part of the `outlines` table, and those polygons for Shapely."""
    import shapely  # slow to import, and only counties need it

    closed = [shapely.LinearRing(ring) for ring in rings(outlines)]
    return outlines.filter(~pl.col("hole")), shapely.polygons(closed, indices=(~outlines["hole"]).cum_sum() - 1)


def rings(outlines: pl.DataFrame) -> list[NDArray[np.float64]]:
    """The longitudes and latitudes of each row of the `outlines` table, as (n, 2)."""
    steps = np.column_stack([outlines[axis].explode().drop_nulls().to_numpy() for axis in "xy"])
    return [piece.cumsum(0) / STEPS for piece in np.split(steps, outlines["x"].list.len().cum_sum().to_numpy())[:-1]]


@once
def county_outlines() -> pl.DataFrame:
    """The rows of `outlines` that are those of a place in the gazetteer, with that `place`."""
    return read_table("outlines").join(read_table("fips").filter("same"), on="fips", maintain_order="left")


@once
def _index() -> tuple[Ids, Any]:
    import shapely

    rows, shapes = polygons(county_outlines())
    return rows["place"].to_numpy(), shapely.STRtree(shapes)


def counties_at(latitudes: NDArray[np.float64], longitudes: NDArray[np.float64]) -> Ids:
    """The county whose outline holds each point, or -1."""
    import shapely

    (places, tree), found = _index(), np.full(len(latitudes), -1, np.int32)
    points, shapes = tree.query(shapely.points(longitudes, latitudes))
    inside = shapely.intersects_xy(tree.geometries[shapes], longitudes[points], latitudes[points])
    np.maximum.at(found, points[inside], places[shapes[inside]])
    return found
