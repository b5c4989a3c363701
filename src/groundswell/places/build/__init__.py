"""Builds the gazetteer's tables from the installed libraries. It is imported only when the cache lacks them."""

import polars as pl

from groundswell.places.build.geonames import read_places
from groundswell.places.build.hierarchy import arrange
from groundswell.places.build.names import index_names
from groundswell.places.build.words import language_reach, word_frequencies

_KEPT = ["kind", "name", "label", "code", "country", "state", "county", "city", "latitude", "longitude", "population"]


def build_tables() -> dict[str, pl.DataFrame]:
    """The tables that `Gazetteer` describes."""
    places = arrange(read_places())
    reach = language_reach(places)
    nodes, readings, words = index_names(places, reach, word_frequencies())
    return {"places": places.select(_KEPT), "nodes": nodes, "readings": readings, "words": words, "reach": reach}
