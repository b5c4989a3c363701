"""Finds the places that a post or a profile names.

Each sense of a name is weighed by how often it should occur, given the place's size and the text's language. What the
word's real frequency has beyond that is the weight of its other uses: "reading" is far too common to be Reading, but
"Boston" is about as common as a city of that size should be. Context then shifts the weights, and the mentions of a
text vote for its country, its state and its city.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places import kernels, sense_kernels
from groundswell.places.affixes import affixes
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.index import index
from groundswell.places.lookup import CODE, DEMONYM, LANGUAGES, MAIN_LANGUAGES, NAME, QUALIFIER, RARE, STATE
from groundswell.places.search import Search, Texts
from groundswell.places.surroundings import Surroundings
from groundswell.text import AFTER_COMMA, Tokens, tokenise

# The numbers in this file were chosen together by judgement, with benchmarks/geocoding.py as the measure: 50,000 of its
# Reddit posts for running text, and its written cases for profiles.
_HOME_FACTOR = 30  # how much likelier a place is for being in the configured countries
_HOME_PLACE_FACTOR = 2  # how much likelier their names are to mean a place than in the language at large
_WHOLE_CLAUSE = 2.0  # powers of ten in favour of a name that fills a clause of a profile
_IN_PROFILE = 0.7  # and of any other name in a profile
_FAMOUS_ZIPF = 4.0  # the expected frequency of a famous name
_FAMOUS_LEEWAY = 3  # so many times as common as expected, such a name may still have no other use
_KNOWN_ZIPF, _KNOWN_LEEWAY = 3.5, 10  # the same in other languages than English, which talk of fewer places
_ORDINARY = 10  # how much likelier than any place a word of the `ordinary_words` is taken to be
_CODE_ZIPF = 4.0  # the highest frequency of a code's other uses when it stands out in capitals
_UNLISTED_ZIPF = 2.0  # the frequency of a name's uses for streets, shops and places too small to be listed
_CHARACTERS_MEET = 0.3  # powers of ten by which characters meet across words more often than by chance
# A long word that no list has hardly spells a name by accident. Each letter beyond a few is evidence, in powers of ten.
_FEW_LETTERS, _LETTER, _MOST_FOR_LETTERS = 4, 0.3, 1.5
_LISTED_ZIPF = 2.7  # from this frequency on, a word is taken to be part of the language
# The name of a minor place in Chinese or Japanese is often a person's or a word, if it is short or frequent.
_MINOR_ZIPF, _MINOR_UNSPACED = 3.3, 0.9
_LEAST_CHANCE = 0.2  # for a mention to vote
_LEAST_VOTES, _LEAST_LEAD = 0.65, 1.8  # the winning area's votes, and their ratio to the runner-up's
_MAIN_PRIORS = (20, 12, 12)  # tenths of a power of ten in favour of each of `MAIN_LANGUAGES` as a text's language
_HOME_PRIOR = 40  # the same for the first languages of the configured countries

_ENGLISH = LANGUAGES.index("en")
_PIECE = 1 << 19  # words read at a time, which bounds the memory used

Floats = NDArray[np.float64]


class Mentions:
    """The mentions in some texts. Arrays have an item per mention, or per sense of a mention.

    Mention m has the senses from `bounds[m]` to `bounds[m + 1]`. For each of those, `mention` is m, and `places` is
    its place.
    """

    def __init__(self, search: Search, texts: Texts, countries: tuple[int, ...], profiles: bool = False) -> None:
        self.search, self.words, self.size = search, texts.words, len(texts)
        self.world, self.countries, self.profiles = gazetteer(), countries, profiles
        self.texts, self.first, self.last, self.entries, self.forms = found = search.mentions(texts)
        self.languages = self._languages(texts)
        self.around = Surroundings(search, texts, found, self.languages)
        self._starts = self.world.sense_starts[self.entries]
        self.bounds = np.append(0, np.cumsum(self.world.sense_starts[self.entries + 1] - self._starts))

    @cached_property
    def mention(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.texts)), np.diff(self.bounds))

    @cached_property
    def places(self) -> Ids:
        return self.world.place[np.arange(self.bounds[-1]) + (self._starts - self.bounds[:-1])[self.mention]]

    def _languages(self, texts: Texts) -> NDArray[np.int32]:
        """The language of each mention's text."""
        prior = np.zeros(len(LANGUAGES), np.int32)
        prior[: len(MAIN_LANGUAGES)] = _MAIN_PRIORS
        spoken = self.world.language[list(self.countries)]
        prior[spoken[spoken >= 0]] = _HOME_PRIOR
        languages = np.empty(len(self.texts), np.int32)
        words = (texts.offsets, texts.words, self.search.rows, self.world.zipf)
        kernels.guess_languages(self.texts, *words, prior, np.empty_like(prior), languages)
        return languages

    def _frequencies(self) -> Floats:
        """The Zipf frequency of each mention. A pair of words is taken to be 100 times as common as by chance."""
        rows, table, words = self.search.rows, self.world.zipf, self.words[self.first]
        zipf, chance = table[rows[words, 0], self.languages] / 10, np.zeros(len(words))
        base = np.flatnonzero(self.forms & 1)
        zipf[base] = np.maximum(table[rows[words[base], 1], self.languages[base]] / 10, zipf[base])
        chance += zipf
        for step in range(1, (self.last - self.first).max() + 1):
            at = np.flatnonzero(self.first + step <= self.last)
            word = table[rows[self.words[self.first[at] + step], 0], self.languages[at]] / 10
            together = zipf[at] + word - (7 if step == 1 else 8)  # 9 would be chance. A later word gains tenfold.
            zipf[at] = np.minimum(together, np.minimum(zipf[at], word))
            chance[at] += word - 9
        # In Chinese and Japanese the whole name is a word, and its characters also meet by chance.
        at = np.flatnonzero(self.search.is_unspaced[words])
        whole = table[index().words.rows(self.world.keys[self.entries[at]]), self.languages[at]] / 10
        zipf[at] = np.maximum(whole, chance[at] + _CHARACTERS_MEET)
        return np.maximum(zipf, RARE - 1)

    @property
    def _wrong_affix(self) -> NDArray[np.bool_]:
        """Whether a mention was found by taking off an affix that its text's language lacks."""
        wrong = np.zeros(len(self.texts), np.bool_)
        for bit, word in ((1, self.first), (2, self.last)):
            at = np.flatnonzero(self.forms & bit)
            allowed = affixes().languages[self.search.affix[self.words[word[at]]]]
            wrong[at] |= allowed >> self.languages[at] & 1 == 0
        return wrong & ~self.around.has_apostrophe

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether a mention comes straight after another. A hashtag that repeats the name does not: "Lima #Lima"."""
        gap = self.first - np.roll(self.last, 1)
        repeats = self.around.in_hashtag & (self.entries == np.roll(self.entries, 1))
        return (self.texts == np.roll(self.texts, 1)) & (gap == 1) & ~repeats

    def _styles(self, zipf: Floats) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """A bit for each style of name that the way of writing allows: by itself, and after a place that it holds."""
        around = self.around
        after_comma, own_clause = around.flags & AFTER_COMMA > 0, around.opens_clause & around.ends_clause
        may_be_code = (
            around.stands_out | (own_clause & self.profiles) | ((zipf < _CODE_ZIPF) & (self.first == self.last))
        )
        may_qualify = (
            may_be_code
            | (around.all_caps & ~around.is_stop_word)
            | (around.ends_clause & (after_comma | self.profiles))
        )
        possible = ~(self._wrong_affix | around.is_fragment)
        alone = ((1 << NAME | 1 << DEMONYM) | may_be_code * np.uint8(1 << CODE)) * possible
        return alone, alone | (may_qualify & possible) * np.uint8(1 << CODE | 1 << QUALIFIER)

    def _rules(self, zipf: Floats) -> NDArray[np.int64]:
        """The `rules` of `sense_kernels.weigh_senses`."""
        around = self.around
        english = (self.languages == _ENGLISH) & (zipf > _LISTED_ZIPF) & (self.first == self.last)
        if not self.profiles:
            return sense_kernels.ENGLISH_WORD * english | sense_kernels.IN_TEXT
        # The town may be unlisted: "Smallville, OR".
        return sense_kernels.ANY_STATE * ((around.flags & AFTER_COMMA > 0) & around.ends_clause & around.all_caps)

    def _other_uses(self, zipf: Floats, expected: Floats, marks: NDArray[np.uint8]) -> Floats:
        """The weight of each mention's uses for anything but a place. `expected` is that of all its senses."""
        around = self.around
        is_code = around.stands_out & (marks & sense_kernels.HAS_CODE > 0)
        uses = 10 ** np.where(is_code, np.minimum(zipf - 1, _CODE_ZIPF), zipf)
        beyond_english = (self.languages != _ENGLISH) & ~around.lower_case & (expected > 10**_KNOWN_ZIPF)
        leeway = np.select([beyond_english, expected > 10**_FAMOUS_ZIPF], [_KNOWN_LEEWAY, _FAMOUS_LEEWAY], 1)
        unexplained = np.maximum(uses - expected * leeway, uses / 20)
        unexplained = np.where(around.is_ordinary, np.maximum(uses, expected) * _ORDINARY, unexplained)
        against = around.evidence_against()
        if self.profiles:
            whole = (around.opens_clause & around.ends_clause) | (marks & sense_kernels.PAIRED > 0)
            against = np.where(whole, -_WHOLE_CLAUSE, against - _IN_PROFILE)
        return (unexplained + 10**_UNLISTED_ZIPF) * 10 ** (against + self._accident(zipf, expected))

    def _accident(self, zipf: Floats, expected: Floats) -> Floats:
        """By how many powers of ten a mention is likelier than others to spell a name by accident."""
        words = self.words[self.first]
        unlisted = (zipf <= RARE) & ~self.around.lower_case & (self.first == self.last)
        length = np.clip(_LETTER * (self.search.letters[words] - _FEW_LETTERS), 0, _MOST_FOR_LETTERS)
        minor = self.search.is_unspaced[words] & (expected < 10**_MINOR_ZIPF)
        return _MINOR_UNSPACED * (minor & ((self.last == self.first + 1) | (zipf > _LISTED_ZIPF))) - unlisted * length

    @cached_property
    def _weighed(self) -> tuple[NDArray[np.float32], NDArray[np.bool_], Floats, NDArray[np.bool_]]:
        """Each sense's weight and whether it is paired, as in "Paris, TX"; each mention's other uses, and the same."""
        world, known, zipf = self.world, index(), self._frequencies()
        (alone, after_place), senses = self._styles(zipf), (self._starts, self.bounds, known.senses)
        paired, weights = np.zeros(self.bounds[-1], np.bool_), np.empty(self.bounds[-1], np.float32)
        sense_kernels.mark_pairs(np.flatnonzero(self.follows), *senses, alone, after_place, world.areas, paired)
        at_home = np.ones(world.countries.height, np.float32)
        if self.countries:
            at_home[world.inside(self.countries, np.arange(len(at_home), dtype=np.int32))] = _HOME_FACTOR
        expected, marks = np.empty(len(zipf)), np.empty(len(zipf), np.uint8)
        context = (self.languages, known.language_factors, self._rules(zipf), at_home)
        sense_kernels.weigh_senses(*senses, alone, paired, *context, weights, expected, marks)
        others, has_pair = self._other_uses(zipf, expected, marks), marks & sense_kernels.PAIRED > 0
        cue_of_next = self.around.is_cue & np.roll(self.follows, -1) & ~has_pair
        weights[np.repeat(self.around.names_street | cue_of_next, np.diff(self.bounds))] = 0
        return weights, paired, others * (_HOME_FACTOR / _HOME_PLACE_FACTOR if self.countries else 1), has_pair

    @property
    def is_place_name(self) -> NDArray[np.bool_]:
        """False for "Texans" and "Boston Celtics", which only hint at a place."""
        return (self.world.style[self._starts] != DEMONYM) & ~self.around.names_team

    @property
    def used_as_place(self) -> NDArray[np.bool_]:
        """Whether the words beside a mention say that it is a place: "in Hope", "Hope police", "Hope, AR"."""
        return self.around.has_place_cue | self._weighed[3]

    def resolve(self, favour: NDArray[np.float32] | None = None) -> tuple[Ids, NDArray[np.float32]]:
        """Each mention's place, and the `chances` of `sense_kernels.choose_senses`.

        `favour` multiplies the weight of each sense, for what is known from outside the text.
        """
        chosen, chances = np.empty(len(self.texts), np.int32), np.empty((len(self.texts), 5), np.float32)
        if len(chosen):
            weights, paired, others, _ = self._weighed
            senses = (self._starts, self.bounds, index().senses, weights if favour is None else weights * favour)
            first = np.empty_like(chosen), np.empty((len(chosen), 2), np.float32)
            scratch = (np.empty_like(weights), np.empty(2 * sense_kernels.NEARBY + 1, np.int64), *first)
            sense_kernels.choose_senses(self.texts, self.entries, *senses, paired, others, chosen, chances, scratch)
        return self.world.place[chosen], chances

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
    sense_kernels.elect(
        texts[cast], areas[cast], votes[cast].astype(np.float32), tally, _LEAST_VOTES, _LEAST_LEAD, winners
    )
    return winners


def decide(mentions: Mentions, places: Ids, chances: NDArray[np.float32]) -> Ids:
    """Elect each text's country, then a state in it, then a city in that, or else a county."""
    world, size = mentions.world, mentions.size
    result = np.full(size, -1, np.int32)
    if not len(mentions.texts):
        return result
    if mentions.profiles:
        chances = mentions.profile_votes(places, chances)
    else:
        chances = chances * world.inside(mentions.countries, places)[:, None]
    for level, areas in enumerate((world.country, world.state, world.city)):
        votes = chances[:, level]
        if level > 0:
            votes = np.where(world.holds(result[mentions.texts], places), votes, 0)
        winners = _elect(size, mentions.texts, areas[places], votes)
        result = np.where(winners >= 0, winners, result)
    counties = _elect(size, mentions.texts, world.county[places], votes)
    return np.where((counties >= 0) & (world.kind[result] <= STATE), counties, result)


def pieces(texts: Texts) -> Iterator[tuple[int, Texts]]:
    """Runs of whole texts, of about `_PIECE` words, each with the number of its first text."""
    cuts = np.searchsorted(texts.offsets, np.arange(0, len(texts.words) + 1, _PIECE))
    for first, end in pairwise([*np.unique(cuts).tolist(), len(texts)]):
        yield first, texts.between(first, end)


def places_named(tokens: Tokens, countries: tuple[int, ...], profiles: bool = False) -> Ids:
    """The smallest area that each text surely points to: a city, a county, a state or a country.

    A post's mentions of places outside `countries` are passed over. A profile may well point there.
    """
    search = Search(tokens, profiles)
    found = (Mentions(search, part, countries, profiles) for _, part in pieces(search.texts))
    return np.concatenate([decide(mentions, *mentions.resolve()) for mentions in found])


def places_in_profiles(profiles: pl.Series, countries: tuple[int, ...]) -> Ids:
    """`places_named` for profile locations, each distinct one read once."""
    numbers = profiles.fill_null("").cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    if not len(numbers):
        return np.empty(0, np.int32)
    rows = np.zeros(int(numbers.max()) + 1, np.int64)  # a row that has each distinct profile
    rows[numbers] = np.arange(len(numbers))
    return places_named(tokenise(profiles.gather(rows)), countries, profiles=True)[numbers]
