"""The outlines of countries and states, from Natural Earth, as simplified by scripts/derive_outlines.py."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

OUTLINES = Path(__file__).with_name("outlines.parquet")
STEPS = 200  # to a degree

Points = NDArray[np.float64]  # (n, 2): longitude and latitude, or x and y once projected


@dataclass(eq=False)
class Shape:
    """A country, a state or a county. `part` is 0 on the mainland, and numbers each group of far-off states."""

    names: list[str]
    part: int
    rings: list[Points] = field(default_factory=list)  # the largest first

    @cached_property
    def _bounds(self) -> list[list[float]]:
        return [[*ring.min(0).tolist(), *ring.max(0).tolist()] for ring in self.rings]

    def is_near(self, longitude: float, latitude: float) -> bool:
        """Whether the point is within a degree of the bounds of one of its rings."""
        return any(
            west - 1 <= longitude <= east + 1 and south - 1 <= latitude <= north + 1
            for west, south, east, north in self._bounds
        )


@cache
def countries() -> dict[str, Shape]:
    """By ISO alpha-2 code."""
    return {country: shapes[0] for country, shapes in _read(pl.col("state").is_null()).items()}


def states(codes: set[str]) -> dict[str, list[Shape]]:
    """The states of these countries. A country without any has an empty list."""
    return _read(pl.col("state").is_not_null() & pl.col("country").is_in(list(codes)))


@cache
def counties() -> dict[tuple[str, str | None, str], Shape]:
    """The US counties, from the gazetteer, by their country's code, their state and their name."""
    from groundswell.places.gazetteer import gazetteer  # slow to import, and most maps have no county
    from groundswell.places.outlines import county_outlines, rings

    outlines, found = county_outlines(), dict[tuple[str, str | None, str], Shape]()
    ids = outlines["place"].to_numpy()
    keys = gazetteer().names(ids).select("country", "state", gazetteer().column("name", ids)).rows()
    for key, ring in sorted(zip(keys, rings(outlines), strict=True), key=lambda pair: -np.ptp(pair[1], 0).prod()):
        found.setdefault(key, Shape([key[2]], 0)).rings.append(ring)
    return found


def find_state(name: str, longitude: float, latitude: float, shapes: list[Shape]) -> Shape | None:
    """The state near a point that is called so, or nearly so: gazetteers spell names differently."""
    wanted = _fold(name)
    exact = [(at, shape) for shape in shapes for at, alias in enumerate(shape.names) if _fold(alias) == wanted]
    for _, shape in sorted(exact, key=lambda match: match[0]):
        if shape.is_near(longitude, latitude):
            return shape
    likeness = {
        shape: max((_likeness(wanted, _fold(alias)) for alias in shape.names), default=0.0)
        for shape in shapes
        if shape.is_near(longitude, latitude)
    }
    return max((shape for shape in likeness if likeness[shape] >= 0.75), key=likeness.__getitem__, default=None)


def _likeness(one: str, other: str) -> float:
    within = f" {one} " in f" {other} " or f" {other} " in f" {one} "
    return max(0.8 * within, SequenceMatcher(None, one, other).ratio())


@cache
def _fold(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().replace("-", " "))
    return "".join(letter for letter in letters if letter.isalnum() or letter == " ")


def _read(wanted: pl.Expr) -> dict[str, list[Shape]]:
    rings = pl.scan_parquet(OUTLINES).filter(wanted).collect()
    steps = np.column_stack([rings[axis].explode().drop_nulls().to_numpy() for axis in "xy"])
    pieces = np.split(steps, rings["x"].list.len().cum_sum().to_numpy())
    found: dict[str, dict[int | None, Shape]] = defaultdict(dict)
    for (country, state, names, part), piece in zip(rings.drop("x", "y").iter_rows(), pieces, strict=False):
        found[country].setdefault(state, Shape(names or [], part or 0)).rings.append(piece.cumsum(0) / STEPS)
    return defaultdict(list, {country: list(shapes.values()) for country, shapes in found.items()})
