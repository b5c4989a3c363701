"""Finds the places that a post or a profile names.

Each sense of a name is weighed by how often it should occur, given the place's size and the text's language. What the
word's real frequency has beyond that is the weight of its other uses: "reading" is far too common to be Reading, but
"Boston" is about as common as a city of that size should be. Context then shifts the weights, and the mentions of a
text vote for its country, its state and its city.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places import kernels
from groundswell.places.cues import Surroundings
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import CODE, LANGUAGES, MAIN_LANGUAGES, NAME, RARE, STATE
from groundswell.places.search import Search
from groundswell.text import AFTER_COMMA, Tokens, tokenise

# The numbers in this file were chosen together by judgement, with benchmarks/geocoding.py as the measure: 50,000 of its
# Reddit posts for running text, and its written cases for profiles.
_HOME_FACTOR = 30  # how much likelier a place is for being in the configured countries
_HOME_PLACE_FACTOR = 2  # how much likelier their names are to mean a place than in the language at large
_WHOLE_CLAUSE = 2.0  # powers of ten in favour of a name that fills a clause of a profile
_IN_PROFILE = 0.7  # and of any other name in a profile
_FAMOUS_ZIPF = 4.0  # a name that is expected this often may be three times as common and still have no other use
_CODE_ZIPF = 4.0  # the highest frequency of a code's other uses when it stands out in capitals
_UNLISTED_ZIPF = 2.0  # the frequency of a name's uses for streets, shops and places too small to be listed
_LEAST_CHANCE = 0.2  # for a mention to vote
_LEAST_VOTES, _LEAST_LEAD = 0.65, 1.8  # the winning area's votes, and their ratio to the runner-up's
_MAIN_PRIORS = (20, 12, 12)  # tenths of a power of ten in favour of each of `MAIN_LANGUAGES` as a text's language
_HOME_PRIOR = 40  # the same for the first languages of the configured countries

_PIECE = 1 << 19  # tokens read at a time, which bounds the memory used


class Mentions:
    """The mentions in some texts. Arrays have an item per mention, or per sense of a mention.

    Mention m has the senses from `bounds[m]` to `bounds[m + 1]`. For each of those, `mention` is m, `senses` is its row
    in the gazetteer, and `places` is its place.
    """

    def __init__(self, tokens: Tokens, search: Search, countries: tuple[int, ...], profiles: bool) -> None:
        self.tokens, self.countries, self.profiles = tokens, countries, profiles
        self.world, self.words = gazetteer(), search.words
        self.texts, self.first, self.last, self.entries = search.mentions(tokens)
        self.around = Surroundings(tokens, search.cues, self.texts, self.first, self.last)
        starts = self.world.sense_starts[self.entries]
        counts = self.world.sense_starts[self.entries + 1] - starts
        self.bounds = np.append(0, np.cumsum(counts))
        self.mention = np.repeat(np.arange(len(counts)), counts)
        self.senses = np.arange(len(self.mention)) + (starts - self.bounds[:-1])[self.mention]
        self.places = self.world.place[self.senses]

    @cached_property
    def languages(self) -> NDArray[np.int32]:
        """The language of each mention's text."""
        prior = np.zeros(len(LANGUAGES), np.int32)
        prior[: len(MAIN_LANGUAGES)] = _MAIN_PRIORS
        spoken = self.world.language[list(self.countries)]
        prior[spoken[spoken >= 0]] = _HOME_PRIOR
        languages = np.empty(len(self.tokens), np.int32)
        kernels.guess_languages(self.tokens.offsets, self.tokens.terms, self.words, self.world.zipf, prior, languages)
        return languages[self.texts]

    def _frequencies(self) -> NDArray[np.float64]:
        """The Zipf frequency of each mention. A pair of words is taken to be 100 times as common as by chance."""
        zipf = self.world.zipf[self.words[self.tokens.terms[self.first]], self.languages] / 10
        for step in range(1, (self.last - self.first).max() + 1):
            at = np.flatnonzero(self.first + step <= self.last)
            word = self.world.zipf[self.words[self.tokens.terms[self.first[at] + step]], self.languages[at]] / 10
            together = zipf[at] + word - (7 if step == 1 else 8)  # 9 would be chance. A later word gains tenfold.
            zipf[at] = np.minimum(together, np.minimum(zipf[at], word))
        return np.maximum(zipf, RARE - 1)

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether a mention comes straight after another."""
        gap = self.first - np.roll(self.last, 1)
        return (self.texts == np.roll(self.texts, 1)) & (gap == 1)

    def _any_sense(self, of_senses: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(of_senses, self.bounds[:-1])

    def _allowed(self, zipf: NDArray[np.float64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The senses that the way of writing allows, and those that pair up with a neighbour's: "Paris, TX"."""
        around, mention, style = self.around, self.mention, self.world.style[self.senses]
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

    def _other_uses(
        self, zipf: NDArray[np.float64], weights: NDArray[np.float32], paired: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """The weight of each mention's uses for anything but a place."""
        around, expected = self.around, np.add.reduceat(weights, self.bounds[:-1])
        is_code = around.stands_out & self._any_sense((self.world.style[self.senses] != NAME) & (weights > 0))
        uses = 10 ** np.where(is_code, np.minimum(zipf - 1, _CODE_ZIPF), zipf)
        unexplained = np.maximum(uses - expected * np.where(expected > 10**_FAMOUS_ZIPF, 3, 1), uses / 20)
        against = around.evidence_against()
        if self.profiles:
            whole = (around.opens_clause & around.ends_clause) | self._any_sense(paired)
            against = np.where(whole, -_WHOLE_CLAUSE, against - _IN_PROFILE)
        return (unexplained + 10**_UNLISTED_ZIPF) * 10**against

    @cached_property
    def _weighed(self) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.float64]]:
        """Each sense's weight, whether it pairs up with a neighbour's, and the weight of each mention's other uses."""
        world, zipf, country = self.world, self._frequencies(), self.world.country[self.places]
        allowed, paired = self._allowed(zipf)
        boost = world.boost[country, self.languages[self.mention]]
        boost = np.where(country == self.places, np.maximum(boost + 0.5, 0), boost)  # any language names countries
        weights = np.exp((world.expected_zipf[self.senses] + boost) * np.float32(np.log(10))) * allowed
        others = self._other_uses(zipf, weights, paired)
        cue_of_next = self.around.is_cue & np.roll(self.follows, -1) & ~self._any_sense(paired)
        weights[(self.around.names_street | cue_of_next)[self.mention]] = 0
        weights[paired & (world.kind[self.places] == STATE)] *= 3  # "Washington, USA" is the state
        if self.countries:
            weights[world.inside(self.countries, self.places)] *= _HOME_FACTOR
            others *= _HOME_FACTOR / _HOME_PLACE_FACTOR
        return weights, paired, others

    @property
    def used_as_place(self) -> NDArray[np.bool_]:
        """Whether the words beside a mention say that it is a place: "in Hope", "Hope police", "Hope, AR"."""
        return self.around.has_place_cue | self._any_sense(self._weighed[1])

    def resolve(self, favour: NDArray[np.float32] | None = None) -> tuple[Ids, NDArray[np.float32]]:
        """Each mention's place, and the four `chances` of `kernels.choose_senses`.

        `favour` multiplies the weight of each sense, for what is known from outside the text.
        """
        places, chances = np.full(len(self.texts), -1, np.int32), np.zeros((len(self.texts), 4), np.float32)
        if not len(self.texts):
            return places, chances
        weights, paired, others = self._weighed
        weights = weights if favour is None else weights * favour
        fixed = (self.texts, self.entries, self.bounds, self.places, weights, paired, others, self.world.areas)
        for _ in range(2):  # first without context
            context = (places, chances)
            places, chances = np.empty_like(places), np.zeros_like(chances)
            kernels.choose_senses(*fixed, *context, places, chances)
        return places, chances

    def profile_votes(self, places: Ids, chances: NDArray[np.float32]) -> NDArray[np.float32]:
        """In a profile, a place name wins with its likeliest sense, unless the area after it rules that out."""
        sure, kind = chances[:, 3] > 0.5, self.world.kind[places]
        area = np.roll(np.where(sure & self.follows & self.around.ends_clause & (kind <= STATE), places, -1), -1)
        ruled_out = (area >= 0) & (kind > self.world.kind[area]) & ~self.world.holds(area, places)
        may_vote = (chances > _LEAST_CHANCE) & (sure & ~ruled_out)[:, None]
        return np.where(may_vote, _LEAST_VOTES + chances, 0)


def _elect(size: int, texts: NDArray[np.int32], areas: Ids, votes: NDArray[np.float32]) -> Ids:
    winners, tally = np.full(size, -1, np.int32), np.zeros(len(gazetteer().kind), np.float32)
    cast = (areas >= 0) & (votes > _LEAST_CHANCE)
    kernels.elect(texts[cast], areas[cast], votes[cast].astype(np.float32), tally, _LEAST_VOTES, _LEAST_LEAD, winners)
    return winners


def _decide(mentions: Mentions) -> Ids:
    """Elect each text's country, then a state in it, then a city in that, or else a county."""
    world, size = mentions.world, len(mentions.tokens)
    result = np.full(size, -1, np.int32)
    if not len(mentions.texts):
        return result
    places, chances = mentions.resolve()
    if mentions.profiles:
        chances = mentions.profile_votes(places, chances)
    else:
        chances *= world.inside(mentions.countries, places)[:, None]
    for level, areas in enumerate((world.country, world.state, world.city)):
        votes = chances[:, level]
        if level > 0:
            votes = np.where(world.holds(result[mentions.texts], places), votes, 0)
        winners = _elect(size, mentions.texts, areas[places], votes)
        result = np.where(winners >= 0, winners, result)
    counties = _elect(size, mentions.texts, world.county[places], votes)
    return np.where((counties >= 0) & (world.kind[result] <= STATE), counties, result)


def _pieces(tokens: Tokens) -> Iterator[Tokens]:
    """Runs of whole texts, of about `_PIECE` tokens."""
    cuts = np.searchsorted(tokens.offsets, np.arange(0, len(tokens.terms) + 1, _PIECE))
    for first, end in pairwise([*np.unique(cuts), len(tokens)]):
        offsets = tokens.offsets[first : end + 1]
        span = slice(offsets[0], offsets[-1])
        yield replace(tokens, offsets=offsets - offsets[0], terms=tokens.terms[span], flags=tokens.flags[span])


def places_named(tokens: Tokens, countries: tuple[int, ...], profiles: bool = False) -> Ids:
    """The smallest area that each text surely points to: a city, a county, a state or a country.

    A post's mentions of places outside `countries` are passed over. A profile may well point there.
    """
    if not len(tokens.terms):
        return np.full(len(tokens), -1, np.int32)
    search = Search(tokens, profiles)
    return np.concatenate([_decide(Mentions(piece, search, countries, profiles)) for piece in _pieces(tokens)])


def places_in_profiles(profiles: pl.Series, countries: tuple[int, ...]) -> Ids:
    """`places_named` for profile locations, each distinct one read once."""
    numbers = profiles.fill_null("").cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    if not len(numbers):
        return np.empty(0, np.int32)
    rows = np.zeros(int(numbers.max()) + 1, np.int64)  # a row that has each distinct profile
    rows[numbers] = np.arange(len(numbers))
    return places_named(tokenise(profiles.gather(rows)), countries, profiles=True)[numbers]
