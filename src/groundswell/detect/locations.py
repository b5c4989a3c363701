"""Rules about locations that several parts of detection share. An empty list of locations is the whole area."""

from collections.abc import Mapping, Sequence

import polars as pl

from groundswell.core.schema import NEIGHBOURS, conform

Adjacency = Mapping[str, Mapping[str, bool]]  # each location's neighbours, and whether one of the two holds the other


def both_ways(neighbours: pl.DataFrame | None) -> pl.DataFrame:
    """`NEIGHBOURS` with each pair once in each order."""
    pairs = pl.DataFrame(schema=NEIGHBOURS) if neighbours is None else conform(neighbours, NEIGHBOURS)
    pairs = pl.concat([pairs, pairs.select(location="neighbour", neighbour="location", holds=False)])
    return pairs.group_by("location", "neighbour", maintain_order=True).agg(pl.col("holds").any())


def adjacency_of(neighbours: pl.DataFrame | None) -> Adjacency:
    adjacency: dict[str, dict[str, bool]] = {}
    for location, neighbour, holds in both_ways(neighbours).iter_rows():
        for one, other in ((location, neighbour), (neighbour, location)):
            own = adjacency.setdefault(one, {})
            own[other] = own.get(other, False) or holds
    return adjacency


def is_watched(locations: Sequence[str], watch: Sequence[str]) -> bool:
    """Whether a candidate has a watched location or is the whole area's. An empty `watch` watches everything."""
    return not watch or not locations or not set(watch).isdisjoint(locations)
