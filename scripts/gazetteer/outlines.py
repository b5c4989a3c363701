"""Derives what the build needs from two sets of outlines, which are not on PyPI. It is run only when they change:

    uv run --group gazetteer python -m scripts.gazetteer.outlines STATES.shp counties-10m.json

The first is Natural Earth's ne_10m_admin_1_states_provinces_lakes.shp, as in conda-forge's cartopy_offlinedata 0.25.0.
The second is in the npm package us-atlas 3.0.1. It writes the gazetteer's `outlines` table, and `TRUE_BORDERS`: the
pairs `one` and `other` that share a border, by their ISO or FIPS codes. Each area with an outline
is also paired with itself. Neither file holds an id, so both outlast a rebuild. Rebuild afterwards.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapefile
import shapely

from groundswell.places.gazetteer import DATA, read_table
from groundswell.places.lookup import TOWN
from groundswell.places.outlines import STEPS
from scripts.gazetteer.__main__ import write_table
from scripts.gazetteer.borders import TRUE_BORDERS

CREDIT = (
    "Adapted by groundswell from the US Census Bureau's cartographic boundary files (public domain), as simplified in "
    "us-atlas, copyright 2013-2019 Michael Bostock (ISC licence). See CREDITS.md."
)
_AGREEING = 0.75  # of a state's towns and of its outline's, for the outline to be that state's; set by judgement
_CORNER = 0.01  # degrees: states with less border in common meet only at a corner


def state_borders(path: str) -> set[tuple[str, str]]:
    """Natural Earth's divisions are often finer or older than the gazetteer's, so their towns say which is which."""
    shapes = shapely.make_valid([shapely.geometry.shape(shape) for shape in shapefile.Reader(path).shapes()])
    places = read_table("places")
    towns = places.with_columns(code=pl.col("code").gather(pl.col("state").clip(0)))
    towns = towns.filter(pl.col("state") >= 0, kind=TOWN)
    points = shapely.points(towns["longitude"], towns["latitude"])
    shape, town = shapely.STRtree(points).query(shapes, "contains")
    held = towns[town].select("state", "code", shape=shape)
    held = held.with_columns(owner=pl.col("state").mode().min().over("shape"))
    own = pl.col("state") == pl.col("owner")
    fits = (own.mean().over("state") >= _AGREEING) & (own.mean().over("owner") >= _AGREEING)
    code_of = dict(held.filter(own & fits).drop_nulls("code").select("shape", "code").unique().rows())
    pairs = {(code, code) for code in code_of.values()}
    for one, other in shapely.STRtree(shapes).query(shapes, "intersects").T.tolist():
        if one < other and one in code_of and other in code_of:
            pair = code_of[one], code_of[other]
            in_us = all(code.startswith("US-") for code in pair)  # the Census Bureau's outlines are finer
            if not in_us and pair not in pairs and shapes[one].intersection(shapes[other]).length > _CORNER:
                pairs |= {pair, pair[::-1]}
    return pairs


def _polygons(topology: dict[str, Any]) -> Iterator[tuple[str, list[list[int]]]]:
    """The FIPS code and the rings of each polygon. A ring lists its arcs, with ~n for arc n backwards."""
    for county in topology["objects"]["counties"]["geometries"]:
        for rings in county["arcs"] if county["type"] == "MultiPolygon" else [county["arcs"]]:
            yield county["id"], rings


def county_borders(topology: dict[str, Any]) -> set[tuple[str, str]]:
    """Those of US counties and states. In TopoJSON, two areas with a border share its arc."""
    sharing = defaultdict(set)
    for fips, rings in _polygons(topology):
        for arc in (arc for ring in rings for arc in ring):
            sharing[max(arc, ~arc)].add(fips)
    pairs = {(one, other) for counties in sharing.values() for one, other in product(counties, repeat=2)}
    return pairs | {(one[:2], other[:2]) for one, other in pairs}


def county_rings(topology: dict[str, Any]) -> pl.DataFrame:
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.round((np.cumsum(arc, axis=0) * scale + shift) * STEPS).astype(int) for arc in topology["arcs"]]
    rows = []
    for fips, rings in sorted(_polygons(topology)):
        for number, ring in enumerate(rings):
            points = np.concatenate([(arcs[arc] if arc >= 0 else arcs[~arc][::-1])[:-1] for arc in ring])
            if len(np.unique(points, axis=0)) < 3:  # simplifying has left nothing of it
                break
            rows.append((fips, number > 0, *np.diff(points, axis=0, prepend=0).T.tolist()))
    steps = pl.List(pl.Int32)
    return pl.DataFrame(rows, {"fips": pl.String, "hole": pl.Boolean, "x": steps, "y": steps}, orient="row")


def main(states: str, counties: str) -> None:
    topology = json.loads(Path(counties).read_text(encoding="utf-8"))
    write_table(county_rings(topology), DATA / "outlines.parquet", CREDIT)
    pairs = pl.DataFrame(sorted(state_borders(states) | county_borders(topology)), ["one", "other"], orient="row")
    write_table(pairs, TRUE_BORDERS, f"From Natural Earth (public domain). {CREDIT}")


if __name__ == "__main__":
    main(*sys.argv[1:])
