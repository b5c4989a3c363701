"""The places of the world and their names, read from the tables that scripts/gazetteer builds.

`places`
    A row per country, state, county and town, in that order. A place's id is its row. Its `country`, `state`, `county`
    and `city` are the ids of the areas that hold it, itself included, or -1. A district is a town whose `city` is
    another.
`entries`
    A row per name, or first words of a name, sorted by `key` (see `prefix_keys`). `continues` says that a longer name
    begins so, and `is_other` that the entry is a phrase
    that holds no place. An entry's senses are the rows of `senses` from the previous entry's `end` to its own.
`senses`
    The places that a name may mean, the likeliest first: a `place`, the `style` of the name, and `expected_zipf`, the
    Zipf frequency (log10 of uses in a billion words) to expect of the name in that sense. A `translated` name is in
    Latin script, and not known to be the place's own or its English one.
`words`
    A row per word, sorted by `key`, its hash. `zipf` is ten times its real Zipf frequency in each of `LANGUAGES`.
`languages`
    A row per country: its first `language`, or -1, and the `boost` that each language adds to `expected_zipf` there.
`borders`
    The ids of areas that share a border, with `one` less than `other`.
`fips`
    The `place` of each `fips` code, or -1. `same` is false for a former county, whose place has most of its people.
`outlines`
    A row per ring of a US county: its `fips` code, whether it is a `hole` in the ring before, and `x` and `y`, steps
    in longitude and latitude (see `outlines.rings`).
`samples`
    Some names with the `key` that they had in the build, for a test that the tokeniser still gives the same.
"""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.counties import county_labels, county_locations
from groundswell.places.lookup import COUNTRY, LANGUAGES, MAIN_LANGUAGES, RARE, US_TERRITORIES
from groundswell.places.once import once

DATA = Path(__file__).with_name("data")

Ids = NDArray[np.int32]  # rows of `Gazetteer.places`; -1 for none


def read_table(name: str) -> pl.DataFrame:
    return pl.read_parquet(DATA / f"{name}.parquet", glob=False)


class Gazetteer:
    """The tables as arrays. Entry n has the senses from `sense_starts[n]` to `sense_starts[n + 1]`.

    The arrays over places end with -1, and `zipf` with a row of rare words, so that they can be indexed with -1.
    """

    def __init__(
        self,
        places: pl.DataFrame,
        entries: pl.DataFrame,
        senses: pl.DataFrame,
        words: pl.DataFrame,
        languages: pl.DataFrame,
    ) -> None:
        self.places = places
        self.kind, self.country, self.state, self.county, self.city = (
            np.append(places[column].to_numpy().astype(np.int32), np.int32(-1))
            for column in ("kind", "country", "state", "county", "city")
        )
        self.keys, self.continues = (entries[column].to_numpy(writable=True) for column in ("key", "continues"))
        self.is_other = entries["is_other"].to_numpy()
        self.sense_starts = np.append(0, entries["end"].to_numpy()).astype(np.int32)
        self.place, self.style, self.expected_zipf = (
            senses[column].to_numpy(writable=True) for column in ("place", "style", "expected_zipf")
        )
        self.translated = senses["translated"].to_numpy(writable=True)
        self.word_keys = words["key"].to_numpy(writable=True)
        self.zipf = np.vstack([words["zipf"].to_numpy(), np.full(len(LANGUAGES), 10 * RARE, np.uint8)])
        self.language, self.boost = languages["language"].to_numpy(), languages["boost"].to_numpy()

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

    def highest_zipf(self, words: NDArray[np.int32]) -> NDArray[np.float64]:
        """The highest Zipf frequency that each row of `zipf` has in one of `MAIN_LANGUAGES`."""
        return self.zipf[words, : len(MAIN_LANGUAGES)].max(axis=1) / 10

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

    def described_with_county(self, ids: Ids) -> pl.DataFrame:
        return self.described(ids).with_columns(county=self.column("name", self.county[ids]))

    def at_level(self, level: str, ids: Ids) -> Ids:
        """The location of each place. A country without states, such as Singapore, is its own state."""
        if level == "county":
            return self._county_locations[ids]
        if level != "state":
            return getattr(self, level)[ids]
        country = self.country[ids]
        return np.where(self._has_states[country], self.state[ids], country)

    def labels(self, level: str) -> pl.Series:
        """The label of each place that is a location of the level."""
        return self._county_labels if level == "county" else self.places["label"]

    @cached_property
    def _county_locations(self) -> Ids:
        return np.append(county_locations(self.places).to_numpy(), np.int32(-1))

    @cached_property
    def _county_labels(self) -> pl.Series:
        return county_labels(self.places, pl.Series(self._county_locations[:-1]))

    @cached_property
    def _has_states(self) -> NDArray[np.bool_]:
        return np.bincount(self.country[self.state >= 0], minlength=self.countries.height + 1) > 0

    def holds(self, areas: Ids, ids: Ids) -> NDArray[np.bool_]:
        """Whether each place lies in the area beside it, or is that area."""
        return (areas >= 0) & ((self.areas[ids, self.kind[areas]] == areas) | (areas == ids))

    def inside(self, countries: Collection[int], ids: Ids) -> NDArray[np.bool_]:
        """Whether each place is in one of the countries or their territories. If none is given, every place is."""
        if not countries:
            return self.country[ids] >= 0
        chosen = np.zeros(self.countries.height + 1, np.bool_)
        chosen[list(countries)] = True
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


@once
def gazetteer() -> Gazetteer:
    """The one gazetteer, read at the first call."""
    return Gazetteer(*map(read_table, ("places", "entries", "senses", "words", "languages")))
