"""Finds the places that a post or a profile names.

Each sense of a name is weighed by how often it should occur, given the place's size and the text's language. The uses
of the word that no place accounts for are its other senses: "reading" is far too common to be Reading, but "Boston" is
about as common as a city of that size should be. Context then shifts the weights.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places import kernels
from groundswell.places.cache import once
from groundswell.places.cues import Surroundings
from groundswell.places.gazetteer import Ids, gazetteer, positions
from groundswell.places.lookup import CODE, COUNTRY, LANGUAGES, NAME, RARE, STEP
from groundswell.text import AFTER_COMMA, AFTER_PUNCTUATION, CAPITAL, HASHTAG, Tokens, tokenise
from groundswell.text.kernels import fill_slots

_AT_HOME = 1.0  # powers of ten in favour of the configured countries
_OWN_FIELD = 2.0  # and of a name that fills a clause of a profile
_IN_CAPITALS = 1.0  # and of a code that stands out in capitals
_HOPELESS = 2.5  # a word this much more common than its best place needs a capital to be considered
_LEAST, _LEAD = 0.5, 1.8  # the winning area's votes: their least number, and their ratio to the runner-up's


@once
def _slots() -> NDArray[np.int32]:
    keys = gazetteer().keys
    slots = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32)
    fill_slots(keys, slots)
    return slots


def _word_hashes(tokens: Tokens) -> NDArray[np.uint64]:
    """Each term's hash, with a hashtag read as its word."""
    tags = np.flatnonzero(tokens.kinds == HASHTAG)
    words = tokenise(tokens.vocabulary.gather(tags).str.slice(1))
    single = np.diff(words.offsets) == 1
    hashes = tokens.hashes.copy()
    hashes[tags[single]] = words.hashes[words.terms[words.offsets[:-1][single]]]
    return hashes


@dataclass
class _Reading:
    """One pass over some texts. Arrays have an item per mention, or per reading of a mention."""

    tokens: Tokens
    countries: tuple[int, ...]
    profiles: bool

    def __post_init__(self) -> None:
        self.world = gazetteer()
        self.hashes = _word_hashes(self.tokens)
        self.words = positions(self.world.word_keys, self.hashes)
        self.texts, self.first, self.last, self.nodes = self._find()
        self.around = Surroundings(self.tokens, self.texts, self.first, self.last)
        counts = self.world.starts[self.nodes + 1] - self.world.starts[self.nodes]
        self.bounds = np.append(0, np.cumsum(counts))
        self.mention = np.repeat(np.arange(len(counts)), counts)
        self.readings = np.arange(len(self.mention)) + (self.world.starts[self.nodes] - self.bounds[:-1])[self.mention]
        self.places = self.world.place[self.readings]

    def _find(self) -> NDArray[np.int32]:
        world, tokens = self.world, self.tokens
        nodes = positions(world.keys, self.hashes)
        fame = world.fame[np.minimum(world.starts[nodes], len(world.fame) - 1)]
        opens = self.profiles | (world.zipf[self.words, :3].max(axis=1) / 10 < fame + _HOPELESS)
        abbreviated = tokens.vocabulary.str.len_bytes().to_numpy() <= 3  # "St. Louis" goes on past its full stop
        breaks = np.where(abbreviated, AFTER_COMMA, AFTER_PUNCTUATION).astype(np.uint8)
        search = (tokens.offsets, tokens.terms, tokens.flags, self.hashes, nodes, opens)
        index = (world.keys, _slots(), world.longer, world.starts, STEP, breaks, CAPITAL)
        found = np.empty((4, len(tokens.terms) // 4), np.int32)
        count = kernels.find_mentions(*search, *index, found)
        if count > found.shape[1]:
            found = np.empty((4, count), np.int32)
            kernels.find_mentions(*search, *index, found)
        return found[:, :count].copy()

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
        """The Zipf frequency of each mention. A phrase is a hundred times as common as chance would make it."""
        zipf = self.world.zipf[self.words[self.tokens.terms[self.first]], self.languages] / 10
        for step in range(1, (self.last - self.first).max() + 1):
            at = np.flatnonzero(self.first + step <= self.last)
            word = self.world.zipf[self.words[self.tokens.terms[self.first[at] + step]], self.languages[at]] / 10
            zipf[at] = np.minimum(zipf[at] + word - 7, np.minimum(zipf[at], word))
        return np.maximum(zipf, RARE - 1)

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether a mention comes straight after another."""
        gap = self.first - np.roll(self.last, 1)
        return (self.texts == np.roll(self.texts, 1)) & (gap == 1)

    def _weights(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]:
        """The weight of each reading, that of each mention's other senses, and the readings that pair up."""
        world, around, mention = self.world, self.around, self.mention
        country, style = world.country[self.places], world.style[self.readings]
        reach = world.reach[country, self.languages[mention]]
        reach[world.kind[self.places] == COUNTRY] = 0
        weights = 10 ** (world.fame[self.readings] + reach)

        alone = around.opens_clause & around.ends_clause
        stands_out = around.all_caps & ~around.shouted
        zipf = self._frequencies()
        may_be_code = stands_out | (alone & self.profiles) | (zipf < 4.0)
        may_qualify = self.follows & (may_be_code | around.all_caps | (around.ends_clause & self.profiles))
        may_qualify |= self.follows & around.ends_clause & (around.flags & AFTER_COMMA > 0)
        usable = (style == NAME) | ((style == CODE) & may_be_code[mention])
        paired = np.zeros(len(weights), np.uint8)
        kernels.mark_pairs(
            np.flatnonzero(self.follows), self.bounds, self.places, weights * usable, world.areas, paired
        )
        stray = (paired & 2 > 0) & ~usable & ~may_qualify[mention]
        paired[np.isin(mention, np.append(mention[stray], mention[stray] - 1))] = 0
        closes_address = self.profiles & may_qualify & (world.fame[self.readings] > 3)[self.bounds[:-1]]
        weights *= usable | (paired > 0) | (closes_address[mention] & (style != NAME))

        expected = np.bincount(mention, weights, len(zipf))
        doubt = around.doubt() - _IN_CAPITALS * (stands_out & (np.bincount(mention, style != NAME, len(zipf)) > 0))
        if self.profiles:
            whole = (around.opens_clause | self.follows) & (around.ends_clause | np.roll(self.follows, -1))
            doubt = np.where(whole, -_OWN_FIELD, doubt - 0.7)
        others = np.maximum(10**zipf - expected, 10**zipf / 20) * 10**doubt
        weights *= ~around.names_street[mention]
        if self.countries:
            weights *= np.where(world.mask(self.countries)[country], 10**_AT_HOME, 1)
            others *= 10**_AT_HOME / 2
        return weights.astype(np.float32), others, paired

    def resolve(self) -> tuple[Ids, NDArray[np.float32]]:
        """Each mention's place, and the chances of its country, its state, itself, and any place."""
        weights, others, paired = self._weights()
        fixed = (self.texts, self.nodes, self.bounds, self.places, weights, paired, others, self.world.areas)
        places, chances = np.full(len(others), -1, np.int32), np.zeros((len(others), 4), np.float32)
        for _ in range(2):  # first without context
            context = (places, chances)
            places, chances = np.empty_like(places), np.zeros_like(chances)
            kernels.weigh(*fixed, *context, places, chances)
        return places, chances


def _elect(size: int, texts: NDArray[np.int32], areas: Ids, votes: NDArray[np.float32]) -> Ids:
    winners, tally = np.full(size, -1, np.int32), np.zeros(len(gazetteer().kind), np.float32)
    cast = (areas >= 0) & (votes > 0.2)
    kernels.elect(texts[cast], areas[cast], votes[cast].astype(np.float32), tally, _LEAST, _LEAD, winners)
    return winners


def places_named(tokens: Tokens, countries: tuple[int, ...], profiles: bool) -> Ids:
    """The smallest area that each text surely points to: a city, a state or a country.

    A post's mentions of places outside `countries` are passed over. A profile may well point there.
    """
    world, size = gazetteer(), len(tokens)
    result = np.full(size, -1, np.int32)
    if not len(tokens.terms):
        return result
    reading = _Reading(tokens, countries, profiles)
    if not len(reading.texts):
        return result
    places, chances = reading.resolve()
    if profiles:  # a profile surely means one of its namesakes, so the largest will do
        chances = np.repeat(chances[:, 3:], 3, axis=1) * np.where(chances[:, :3] > 0.2 * chances[:, 3:], 1, 0.5)
    else:
        chances *= world.mask(countries)[world.country[places]][:, None]
    for level, areas in enumerate((world.country, world.state, world.city)):
        votes = chances[:, level] * ((level == 0) | world.holds(result[reading.texts], places))
        winners = _elect(size, reading.texts, areas[places], votes)
        result = np.where(winners >= 0, winners, result)
    return result


def places_in_profiles(profiles: pl.Series, countries: tuple[int, ...]) -> Ids:
    """`places_named` for profile locations, each distinct one read once."""
    distinct = profiles.drop_nulls().unique()
    found = places_named(tokenise(distinct), countries, profiles=True)
    return profiles.replace_strict(distinct, pl.Series(found), default=-1, return_dtype=pl.Int32).to_numpy()
