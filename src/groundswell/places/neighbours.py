"""Which places are next to each other. The answer for two places never depends on a third."""

import numpy as np
import polars as pl

from groundswell.places.gazetteer import Ids, gazetteer, read_table
from groundswell.places.lookup import EARTH_RADIUS_KM, TOWN, unit_vectors

# Two towns are neighbours if their circles touch: at 30 km for the smallest, and 160 km for two of a million people.
# These were set by judgement.
_LEAST_RADIUS_KM = 15
_GROWTH_KM = 6.5  # added to the radius, times the cube root of the population in thousands
_MOST_PEOPLE = 4e6  # a larger population adds no more

_BLOCK = 256  # towns compared with all others at a time


def adjacent(ids: Ids) -> pl.DataFrame:
    """Pairs `one`, `other` in both directions: areas with a border, a place and an area that holds it, near towns."""
    world, ids = gazetteer(), np.unique(ids[ids >= 0])
    given = pl.Series(ids).implode()
    inner, outer = np.repeat(ids, 3), world.areas[ids, 1:].ravel()
    nested = pl.DataFrame({"one": inner, "other": outer}).filter(pl.col("other").is_in(given))
    bordering = read_table("borders").filter(pl.col("one").is_in(given), pl.col("other").is_in(given))
    pairs = pl.concat([nested, bordering, _near(ids[world.kind[ids] == TOWN])]).filter(pl.col("one") != pl.col("other"))
    return pl.concat([pairs, pairs.select(one="other", other="one")]).unique()


def _near(ids: Ids) -> pl.DataFrame:
    places = gazetteer().places[ids]
    points = unit_vectors(places["latitude"].to_numpy(), places["longitude"].to_numpy())
    thousands = places["population"].to_numpy().clip(0, _MOST_PEOPLE) / 1000
    radii = (_LEAST_RADIUS_KM + _GROWTH_KM * np.cbrt(thousands)) / EARTH_RADIUS_KM
    pairs = [np.empty((2, 0), np.int32)]
    for start in range(0, len(ids), _BLOCK):
        block = slice(start, start + _BLOCK)
        one, other = np.nonzero(points[block] @ points.T >= 1 - (radii[block, None] + radii) ** 2 / 2)
        pairs.append(np.array([ids[block][one], ids[other]]))
    one, other = np.hstack(pairs)
    return pl.DataFrame({"one": one, "other": other})
