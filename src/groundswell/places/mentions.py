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
from groundswell.places.lookup import CODE, LANGUAGES, NAME, RARE, STATE
from groundswell.text import AFTER_COMMA, HASHTAG, Tokens, tokenise
from groundswell.text.kernels import fill_slots

_AT_HOME = 10  # how much likelier a place is for being in the configured countries
_OWN_FIELD = 2.0  # powers of ten in favour of a name that fills a clause of a profile
_FAMOUS = 4.0  # from this fame on, a name that is three times as common as expected is still just a name
_CODE_ZIPF = 4.0  # the most that a code's other senses amount to when it stands out in capitals
_HOPELESS = 2.5  # a word this much more common than its best place is a name only within an address
_LOCAL = 2  # how much likelier the configured countries' names are to be places than in the language at large
_UNLISTED = 2.0  # the Zipf frequency of a name's uses for streets, shops and places too small to be listed
_LEAST, _LEAD = 0.65, 1.8  # the winning area's votes: their least number, and their ratio to the runner-up's


@once
def _hash_table() -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The nodes' slots, and a bit set, small enough to stay in the processor's cache, that turns most strangers away."""
    keys = gazetteer().keys
    slots, sieve = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32), np.zeros(1 << kernels.SIEVE_BITS, np.bool_)
    fill_slots(keys, slots)
    sieve[(keys >> np.uint64(64 - kernels.SIEVE_BITS)).view(np.int64)] = True
    return slots, np.packbits(sieve, bitorder="little")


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
        search = (tokens.offsets, tokens.terms, tokens.flags, self.hashes, self._roles(nodes), nodes)
        index = (world.keys, *_hash_table(), world.longer, world.starts)
        found = np.empty((4, len(tokens.terms) // 4), np.int32)
        count = kernels.find_mentions(*search, *index, found)
        if count > found.shape[1]:
            found = np.empty((4, count), np.int32)
            kernels.find_mentions(*search, *index, found)
        return found[:, :count].copy()

    def _roles(self, nodes: NDArray[np.int32]) -> NDArray[np.uint8]:
        world, known = self.world, np.flatnonzero(nodes >= 0)
        first, end = world.starts[nodes[known]], world.starts[nodes[known] + 1]
        zipf = world.zipf[self.words[known], :3].max(axis=1) / 10
        hopeful = self.profiles | (zipf < world.fame.take(first, mode="clip") + _HOPELESS)
        roles = np.where(self.tokens.vocabulary.str.len_bytes().to_numpy() <= 3, kernels.SHORT, 0)
        roles[known] += np.where(hopeful, kernels.NAMES, kernels.MAY_NAME) * (end > first)
        roles[known] += kernels.BEGINS * world.longer[nodes[known]]
        return roles.astype(np.uint8)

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
        reach = world.reach[country, self.languages[self.mention]] * (country != self.places)
        weights = np.exp((world.fame[self.readings] + reach) * np.float32(np.log(10))) * admitted
        others = self._other_senses(zipf, weights, paired)
        weights *= ~self.around.names_street[self.mention]
        if self.countries:
            weights[world.mask(self.countries)[country]] *= _AT_HOME
            others *= _AT_HOME / _LOCAL
        fixed = (self.texts, self.nodes, self.bounds, self.places, weights, paired, others, world.areas)
        places, chances = np.full(len(others), -1, np.int32), np.zeros((len(others), 4), np.float32)
        for _ in range(2):  # first without context
            context = (places, chances)
            places, chances = np.empty_like(places), np.zeros_like(chances)
            kernels.weigh(*fixed, *context, places, chances)
        return places, chances

    def profile_votes(self, places: Ids, chances: NDArray[np.float32]) -> NDArray[np.float32]:
        """A profile means one of a name's bearers, so the largest will do, unless the area that follows rules it out."""
        sure, kind = chances[:, 3] > 0.5, self.world.kind[places]
        area = np.roll(np.where(sure & self.follows & self.around.ends_clause & (kind <= STATE), places, -1), -1)
        ruled_out = (area >= 0) & (kind > self.world.kind[area]) & ~self.world.holds(area, places)
        return (_LEAST + chances) * (chances > 0.2) * (sure & ~ruled_out)[:, None]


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
    if profiles:
        chances = reading.profile_votes(places, chances)
    else:
        chances *= world.mask(countries)[world.country[places]][:, None]
    for level, areas in enumerate((world.country, world.state, world.city)):
        votes = chances[:, level] * ((level == 0) | world.holds(result[reading.texts], places))
        winners = _elect(size, reading.texts, areas[places], votes)
        result = np.where(winners >= 0, winners, result)
    return result


def places_in_profiles(profiles: pl.Series, countries: tuple[int, ...]) -> Ids:
    """`places_named` for profile locations, each distinct one read once."""
    numbers = profiles.fill_null("").cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    rows = np.zeros(int(numbers.max(initial=0)) + bool(len(numbers)), np.int64)
    rows[numbers] = np.arange(len(numbers))
    return places_named(tokenise(profiles.gather(rows)), countries, profiles=True)[numbers]
