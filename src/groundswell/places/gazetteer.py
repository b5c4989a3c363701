"""The places of the world and their names, loaded once in each process."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.cache import Tables, cached, once
from groundswell.places.lookup import COUNTRY, LANGUAGES, RARE, US_TERRITORIES

Ids = NDArray[np.int32]  # rows of `Gazetteer.places`; -1 for none


class Gazetteer:
    """Arrays over places and names.

    `places` has a row per country, state, county and town, in that order. Its `country`, `state`, `county` and
    `city` are the rows of the areas that hold it, itself included, or -1. A district is a town whose `city` is another.

    A *node* is a name or the start of one, sorted by its hash. Node n has the *readings* from `starts[n]` to
    `starts[n + 1]`, the likeliest first: each a `place`, a `style` and a `fame`, which is the Zipf frequency to expect
    of the name in that sense. `reach[country, language]` adds to the fame, and `zipf[word, language]` is ten times the
    frequency that a word really has.
    """

    def __init__(self, tables: Tables) -> None:
        self.places, nodes, readings = tables["places"], tables["nodes"], tables["readings"]
        self.kind, self.country, self.state, self.county, self.city = (
            np.append(self.places[column].to_numpy().astype(np.int32), np.int32(-1))  # so that -1 leads to -1
            for column in ("kind", "country", "state", "county", "city")
        )
        self.keys, self.longer = nodes["key"].to_numpy(writable=True), nodes["longer"].to_numpy(writable=True)
        self.starts = np.append(0, nodes["end"].to_numpy()).astype(np.int32)
        self.place, self.style, self.fame = (readings[c].to_numpy(writable=True) for c in ("place", "style", "fame"))
        self.word_keys = tables["words"]["key"].to_numpy(writable=True)
        self.zipf = np.vstack([tables["words"]["zipf"].to_numpy(), np.full(len(LANGUAGES), 10 * RARE, np.uint8)])
        self.reach, self.language = (
            tables["reach"]["reach"].to_numpy(writable=True),
            tables["reach"]["language"].to_numpy(),
        )

    @cached_property
    def countries(self) -> pl.DataFrame:
        return self.places.filter(kind=COUNTRY)

    @cached_property
    def country_of_code(self) -> dict[str, int]:
        return {code: number for number, code in enumerate(self.countries["code"])}

    @cached_property
    def areas(self) -> NDArray[np.int32]:
        """The country, state, county and city of each place, side by side."""
        return np.column_stack([self.country, self.state, self.county, self.city])

    def commonness(self, words: NDArray[np.int32]) -> NDArray[np.float64]:
        """The highest Zipf frequency that each row of `zipf` has in English, Spanish or Portuguese."""
        return self.zipf[words, :3].max(axis=1) / 10

    def column(self, name: str, ids: Ids) -> pl.Series:
        """A column of `places` for each id; null for -1."""
        return self.places[name].gather(pl.Series(ids).cast(pl.UInt32, strict=False))

    def names(self, ids: Ids) -> pl.DataFrame:
        """The `country` (its code), `state` and `city` that hold each place."""
        return pl.DataFrame(
            {
                "country": self.column("code", self.country[ids]),
                "state": self.column("name", self.state[ids]),
                "city": self.column("name", self.city[ids]),
            }
        )

    def described(self, ids: Ids) -> pl.DataFrame:
        """`names`, with the `latitude` and `longitude` of each place."""
        return self.names(ids).with_columns(self.column("latitude", ids), self.column("longitude", ids))

    def at_level(self, level: str, ids: Ids) -> Ids:
        """The city, state or country of each place. A country without states, such as Singapore, is its own state."""
        if level != "state":
            return getattr(self, level)[ids]
        country = self.country[ids]
        return np.where(self._has_states[country], self.state[ids], country)

    @cached_property
    def _has_states(self) -> NDArray[np.bool_]:
        return np.bincount(self.country[self.state >= 0], minlength=self.countries.height + 1) > 0

    def holds(self, areas: Ids, ids: Ids) -> NDArray[np.bool_]:
        """Whether each place lies in the area beside it, or is that area."""
        return (areas >= 0) & ((self.areas[ids, self.kind[areas]] == areas) | (areas == ids))

    def inside(self, countries: Collection[int], ids: Ids) -> NDArray[np.bool_]:
        """Whether each place is in one of the countries or their territories. If none is given, every place is."""
        chosen = np.zeros(self.countries.height + 1, np.bool_)
        chosen[list(countries) or slice(-1)] = True
        if chosen[self.country_of_code["US"]]:
            chosen[[self.country_of_code[code] for code in US_TERRITORIES]] = True
        return chosen[self.country[ids]]

    def locations(self, level: str, countries: Collection[int], ids: Ids) -> Ids:
        """`at_level` for the places inside the countries."""
        return np.where(self.inside(countries, ids), self.at_level(level, ids), np.int32(-1))


def positions(sorted_keys: NDArray[np.uint64], keys: NDArray[np.uint64]) -> NDArray[np.int32]:
    """Where each key is among the sorted ones, or -1."""
    order, at = np.argsort(keys), np.empty(len(keys), np.int32)  # searching in order is several times faster
    at[order] = np.minimum(np.searchsorted(sorted_keys, keys[order]), len(sorted_keys) - 1)
    return np.where(sorted_keys[at] == keys, at, np.int32(-1))


def _build() -> Tables:
    from groundswell.places.build import build_tables

    return build_tables()


@once
def gazetteer() -> Gazetteer:
    """The one gazetteer. The first call on a machine builds it, which takes a few seconds."""
    return Gazetteer(cached("gazetteer", ("places", "nodes", "readings", "words", "reach"), _build))
