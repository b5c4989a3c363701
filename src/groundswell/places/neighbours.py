"""Which places are next to each other. The answer for two places never depends on a third."""

import numpy as np
import polars as pl

from groundswell.places.cache import Tables, cached, once
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import EARTH_RADIUS_KM, STATE, unit_vectors

_NEAR_KM = 30  # for two small towns; it grows with their size, to about 160 km for two cities of a million


def _build() -> Tables:
    from groundswell.places.build.borders import build_borders

    return build_borders(gazetteer().places)


@once
def _borders() -> pl.DataFrame:
    return cached("borders", ("borders",), _build)["borders"]


def adjacent(ids: Ids) -> pl.DataFrame:
    """Pairs `one`, `other` in both directions: areas with a border, a place and an area that holds it, near towns."""
    world, ids = gazetteer(), np.unique(ids[ids >= 0])
    given = pl.Series(ids).implode()
    inner, outer = np.repeat(ids, 3), world.areas[ids, 1:].ravel()
    nested = pl.DataFrame({"one": inner, "other": outer}).filter(pl.col("other").is_in(given))
    pairs = [nested, nested.select(one="other", other="one"), _near(ids[world.kind[ids] > STATE])]
    if (world.kind[ids] <= STATE).sum() > 1:
        pairs.append(_borders().filter(pl.col("one").is_in(given), pl.col("other").is_in(given)))
    return pl.concat(pairs).filter(pl.col("one") != pl.col("other"))


def _near(ids: Ids) -> pl.DataFrame:
    places = gazetteer().places[ids]
    points = unit_vectors(places["latitude"].to_numpy(), places["longitude"].to_numpy())
    reach = (_NEAR_KM / 2 + 6.5 * np.cbrt(places["population"].to_numpy().clip(0, 4e6) / 1000)) / EARTH_RADIUS_KM
    pairs = [np.empty((2, 0), np.int32)]
    for start in range(0, len(ids), 256):
        block = slice(start, start + 256)
        one, other = np.nonzero(points[block] @ points.T >= 1 - (reach[block, None] + reach) ** 2 / 2)
        pairs.append(np.array([ids[block][one], ids[other]]))
    one, other = np.hstack(pairs)
    return pl.DataFrame({"one": one, "other": other})
