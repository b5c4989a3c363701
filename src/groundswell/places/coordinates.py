"""The place at a point."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import EARTH_RADIUS_KM, TOWN, unit_vectors
from groundswell.places.once import once
from groundswell.places.outlines import counties_at

_CITY_KM, _STATE_KM = 25, 200  # how far the nearest town may be; set by judgement


@once
def _towns() -> tuple[int, Any]:
    """The id of the first town, and a tree of all of them."""
    from scipy.spatial import KDTree  # slow to import, and most posts have no coordinates

    places = gazetteer().places
    towns = places.filter(kind=TOWN)
    points = unit_vectors(towns["latitude"].to_numpy(), towns["longitude"].to_numpy())
    return places.height - towns.height, KDTree(points, balanced_tree=False, compact_nodes=False)


def places_at(latitudes: NDArray[np.float64], longitudes: NDArray[np.float64], level: str = "") -> Ids:
    """The nearest town; only its state if it is far; nothing on the open sea. NaN and (0, 0) mean missing.

    At the `level` of counties, a point takes the county whose outline holds it, if the town is in another.
    """
    result = np.full(len(latitudes), -1, np.int32)
    valid = (np.abs(latitudes) <= 90) & (np.abs(longitudes) <= 180) & ((latitudes != 0) | (longitudes != 0))
    if valid.any():
        first, tree = _towns()
        distances, towns = tree.query(unit_vectors(latitudes[valid], longitudes[valid]))
        km, towns = distances * EARTH_RADIUS_KM, towns + first
        result[valid] = np.select([km <= _CITY_KM, km <= _STATE_KM], [towns, gazetteer().at_level("state", towns)], -1)
        if level == "county":
            county, world = counties_at(latitudes[valid], longitudes[valid]), gazetteer()
            elsewhere = (county >= 0) & (county != world.at_level(level, result[valid]))
            result[valid] = np.where(elsewhere, county, result[valid])
    return result
