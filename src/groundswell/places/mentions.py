"""Finds the places that a post or a profile names.

Each sense of a name is weighed by how often it should occur, given the place's size and the text's language. The uses
of the word that no place accounts for are its other senses: "reading" is far too common to be Reading, but "Boston" is
about as common as a city of that size should be. Context then shifts the weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places import kernels
from groundswell.places.cues import Surroundings
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import CODE, LANGUAGES, NAME, RARE, STATE
from groundswell.places.search import Search
from groundswell.text import AFTER_COMMA, Tokens, tokenise

_AT_HOME = 30  # how much likelier a place is for being in the configured countries
_OWN_FIELD = 2.0  # powers of ten in favour of a name that fills a clause of a profile
_FAMOUS = 4.0  # from this fame on, a name that is three times as common as expected is still just a name
_CODE_ZIPF = 4.0  # the most that a code's other senses amount to when it stands out in capitals
_PIECE = 1 << 19  # tokens read at a time
_LOCAL = 2  # how much likelier the configured countries' names are to be places than in the language at large
_UNLISTED = 2.0  # the Zipf frequency of a name's uses for streets, shops and places too small to be listed
_LEAST, _LEAD = 0.65, 1.8  # the winning area's votes: their least number, and their ratio to the runner-up's


@dataclass
class _Reading:
    """One pass over some texts. Arrays have an item per mention, or per reading of a mention."""

    tokens: Tokens
    search: Search
    countries: tuple[int, ...]
    profiles: bool

    def __post_init__(self) -> None:
        self.world = gazetteer()
        self.words = self.search.words
        self.texts, self.first, self.last, self.nodes = self.search.mentions(self.tokens)
        self.around = Surroundings(self.tokens, self.search.cues, self.texts, self.first, self.last)
        counts = self.world.starts[self.nodes + 1] - self.world.starts[self.nodes]
        self.bounds = np.append(0, np.cumsum(counts))
        self.mention = np.repeat(np.arange(len(counts)), counts)
        self.readings = np.arange(len(self.mention)) + (self.world.starts[self.nodes] - self.bounds[:-1])[self.mention]
        self.places = self.world.place[self.readings]

    @cached_property
    def languages(self) -> NDArray[np.int32]:
        prior = np.zeros(len(LANGUAGES), np.int32)  # in tenths of a power of ten
        prior[:3] = 20, 12, 12
        spoken = self.world.language[list(self.countries)]
        prior[spoken[spoken >= 0]] = 40
        languages = np.empty(len(self.tokens), np.int32)
        kernels.guess_languages(self.tokens.offsets, self.tokens.terms, self.words, self.world.zipf, prior, languages)
        return languages[self.texts]

    def _frequencies(self) -> NDArray[np.float64]:
        """The Zipf frequency of each mention. A pair of words is a hundred times as common as by chance."""
        zipf = self.world.zipf[self.words[self.tokens.terms[self.first]], self.languages] / 10
        for step in range(1, (self.last - self.first).max() + 1):
            at = np.flatnonzero(self.first + step <= self.last)
            word = self.world.zipf[self.words[self.tokens.terms[self.first[at] + step]], self.languages[at]] / 10
            zipf[at] = np.minimum(zipf[at] + word - (7 if step == 1 else 8), np.minimum(zipf[at], word))
        return np.maximum(zipf, RARE - 1)

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether a mention comes straight after another."""
        gap = self.first - np.roll(self.last, 1)
        return (self.texts == np.roll(self.texts, 1)) & (gap == 1)

    def _any(self, of_readings: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(of_readings, self.bounds[:-1])

    def _admitted(self, zipf: NDArray[np.float64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The readings that the way of writing allows, and those that pair up with a neighbour's: "Paris, TX"."""
        around, mention, style = self.around, self.mention, self.world.style[self.readings]
        after_comma, own_clause = around.flags & AFTER_COMMA > 0, around.opens_clause & around.ends_clause
        may_be_code = around.stands_out | (own_clause & self.profiles) | (zipf < _CODE_ZIPF)
        may_qualify = may_be_code | around.all_caps | (around.ends_clause & (after_comma | self.profiles))
        usable = (style == NAME) | ((style == CODE) & may_be_code[mention])
        paired, fits = np.zeros_like(usable), usable | may_qualify[mention]
        kernels.mark_pairs(
            np.flatnonzero(self.follows), self.bounds, self.places, usable, fits, self.world.areas, paired
        )
        if self.profiles:  # the town may be unlisted: "Smallville, OR"
            usable |= (own_clause & after_comma & around.all_caps)[mention] & (self.world.kind[self.places] == STATE)
        return usable | paired, paired

    def _other_senses(
        self, zipf: NDArray[np.float64], weights: NDArray[np.float32], paired: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """The weight of each mention's senses that are no place."""
        around, expected = self.around, np.add.reduceat(weights, self.bounds[:-1])
        is_code = around.stands_out & self._any((self.world.style[self.readings] != NAME) & (weights > 0))
        uses = 10 ** np.where(is_code, np.minimum(zipf - 1, _CODE_ZIPF), zipf)
        unexplained = np.maximum(uses - expected * np.where(expected > 10**_FAMOUS, 3, 1), uses / 20)
        doubt = around.doubt()
        if self.profiles:
            whole = (around.opens_clause & around.ends_clause) | self._any(paired)
            doubt = np.where(whole, -_OWN_FIELD, doubt - 0.7)
        return (unexplained + 10**_UNLISTED) * 10**doubt

    def resolve(self) -> tuple[Ids, NDArray[np.float32]]:
        """Each mention's place, and the chances of its country, its state, itself, and any place."""
        world, zipf, country = self.world, self._frequencies(), self.world.country[self.places]
        admitted, paired = self._admitted(zipf)
        reach = world.reach[country, self.languages[self.mention]]
        reach = np.where(country == self.places, np.maximum(reach + 0.5, 0), reach)  # countries are known abroad
        weights = np.exp((world.fame[self.readings] + reach) * np.float32(np.log(10))) * admitted
        others = self._other_senses(zipf, weights, paired)
        leads_in = self.around.is_cue & np.roll(self.follows, -1) & ~self._any(paired)
        weights *= ~(self.around.names_street | leads_in)[self.mention]
        weights[paired & (world.kind[self.places] == STATE)] *= 3  # "Washington, USA" is the state
        if self.countries:
            weights[world.inside(self.countries, self.places)] *= _AT_HOME
            others *= _AT_HOME / _LOCAL
        fixed = (self.texts, self.nodes, self.bounds, self.places, weights, paired, others, world.areas)
        places, chances = np.full(len(others), -1, np.int32), np.zeros((len(others), 4), np.float32)
        for _ in range(2):  # first without context
            context = (places, chances)
            places, chances = np.empty_like(places), np.zeros_like(chances)
            kernels.weigh(*fixed, *context, places, chances)
        return places, chances

    def profile_votes(self, places: Ids, chances: NDArray[np.float32]) -> NDArray[np.float32]:
        """A profile means one of a name's bearers. The largest will do, unless the next area rules it out."""
        sure, kind = chances[:, 3] > 0.5, self.world.kind[places]
        area = np.roll(np.where(sure & self.follows & self.around.ends_clause & (kind <= STATE), places, -1), -1)
        ruled_out = (area >= 0) & (kind > self.world.kind[area]) & ~self.world.holds(area, places)
        return (_LEAST + chances) * (chances > 0.2) * (sure & ~ruled_out)[:, None]


def _elect(size: int, texts: NDArray[np.int32], areas: Ids, votes: NDArray[np.float32]) -> Ids:
    winners, tally = np.full(size, -1, np.int32), np.zeros(len(gazetteer().kind), np.float32)
    cast = (areas >= 0) & (votes > 0.2)
    kernels.elect(texts[cast], areas[cast], votes[cast].astype(np.float32), tally, _LEAST, _LEAD, winners)
    return winners


def _decide(reading: _Reading) -> Ids:
    world, size = reading.world, len(reading.tokens)
    result = np.full(size, -1, np.int32)
    if not len(reading.texts):
        return result
    places, chances = reading.resolve()
    if reading.profiles:
        chances = reading.profile_votes(places, chances)
    else:
        chances *= world.inside(reading.countries, places)[:, None]
    for level, areas in enumerate((world.country, world.state, world.city)):
        votes = chances[:, level] * ((level == 0) | world.holds(result[reading.texts], places))
        winners = _elect(size, reading.texts, areas[places], votes)
        result = np.where(winners >= 0, winners, result)
    return result


def _pieces(tokens: Tokens) -> Iterator[Tokens]:
    """Runs of whole texts, which bound the memory that their mentions take."""
    cuts = np.searchsorted(tokens.offsets, np.arange(0, len(tokens.terms) + 1, _PIECE))
    for first, end in pairwise([*np.unique(cuts), len(tokens)]):
        offsets = tokens.offsets[first : end + 1]
        span = slice(offsets[0], offsets[-1])
        yield replace(tokens, offsets=offsets - offsets[0], terms=tokens.terms[span], flags=tokens.flags[span])


def places_named(tokens: Tokens, countries: tuple[int, ...], profiles: bool = False) -> Ids:
    """The smallest area that each text surely points to: a city, a state or a country.

    A post's mentions of places outside `countries` are passed over. A profile may well point there.
    """
    if not len(tokens.terms):
        return np.full(len(tokens), -1, np.int32)
    search = Search(tokens, profiles)
    return np.concatenate([_decide(_Reading(piece, search, countries, profiles)) for piece in _pieces(tokens)])


def places_in_profiles(profiles: pl.Series, countries: tuple[int, ...]) -> Ids:
    """`places_named` for profile locations, each distinct one read once."""
    numbers = profiles.fill_null("").cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    rows = np.zeros(int(numbers.max(initial=0)) + bool(len(numbers)), np.int64)
    rows[numbers] = np.arange(len(numbers))
    return places_named(tokenise(profiles.gather(rows)), countries, profiles=True)[numbers]
