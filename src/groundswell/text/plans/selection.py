"""Selects the few posts that may announce a gathering, from their tokens, so that only those are read."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import AFTER_COMMA, AFTER_PUNCTUATION, HASHTAG, OPENS_SENTENCE, Tokens, tokenise
from groundswell.text.languages import languages
from groundswell.text.plans.words import codes, spellings

_FIRST_WORDS = 150  # of a post, among which its gathering must be named; by judgement
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PARTED = AFTER_COMMA | AFTER_PUNCTUATION | OPENS_SENTENCE  # from the word before

Hashes = NDArray[np.uint64]


class _Keys(NamedTuple):
    words: Hashes  # that name a gathering by themselves
    pairs: Hashes  # of adjacent words, for the phrases that have no such word
    begin_pairs: Hashes
    sure_pairs: Hashes  # the phrases of two words
    other_senses: Hashes  # pairs
    months: Hashes
    in_hashtags: list[str]


def _hashes(phrases: list[str]) -> list[list[int]]:
    tokens = tokenise(pl.Series(phrases, dtype=pl.String))
    hashes, offsets = tokens.hashes[tokens.terms].tolist(), tokens.offsets.tolist()
    return [hashes[start:end] for start, end in pairwise(offsets)]


def _pairs(phrases: list[list[int]]) -> Hashes:
    first, second = np.array(phrases, np.uint64).reshape(-1, 2).T
    return np.unique(first * _MIXER + second)


@cache
def _keys() -> _Keys:
    chosen = [languages()[code] for code in codes()]
    named = spellings(entry for each in chosen for entries in each.plans.gatherings.values() for entry in entries)
    phrases, others = _hashes(named), _hashes(spellings(entry for each in chosen for entry in each.plans.other_senses))
    words = {phrase[0] for phrase in phrases if len(phrase) == 1}
    pairs = [phrase[-2:] for phrase in phrases if words.isdisjoint(phrase)]
    months = [hashes[0] for hashes in _hashes(spellings(name for each in chosen for name in each.tables.months))]
    return _Keys(
        np.array(sorted(words), np.uint64),
        _pairs(pairs),
        np.unique(np.array([first for first, _ in pairs], np.uint64)),
        _pairs([phrase for phrase in phrases if len(phrase) == 2]),
        _pairs([phrase for phrase in others if len(phrase) == 2]),
        np.unique(np.array(months, np.uint64)),
        [
            name.replace(" ", "")
            for name, phrase in zip(named, phrases, strict=True)
            if len(phrase) == 1 or words.isdisjoint(phrase)
        ],
    )


def _among(hashes: Hashes, keys: Hashes) -> NDArray[np.bool_]:
    """`np.isin` for sorted keys, which does not sort the hashes."""
    return keys.take(np.searchsorted(keys, hashes), mode="clip") == hashes


def may_announce(tokens: Tokens) -> NDArray[np.intp]:
    """The texts with a word for a gathering, unless a word beside it gives it another sense: "in March", "March 3"."""
    keys, tags = _keys(), np.flatnonzero(tokens.kinds == HASHTAG)
    is_name = _among(tokens.hashes, keys.words)
    if len(tags):
        letters = tokens.vocabulary.gather(tags).str.replace_all("_", "", literal=True)
        is_name[tags] = letters.str.contains_any(keys.in_hashtags).to_numpy()
    at = np.flatnonzero((is_name | _among(tokens.hashes, keys.begin_pairs)).take(tokens.terms))
    rows, terms = np.searchsorted(tokens.offsets, at, "right") - 1, tokens.terms[at]

    def pair_ending(at: NDArray[np.intp]) -> Hashes:
        """0 where the two words are parted."""
        first, second = (tokens.hashes[tokens.terms.take(at + step, mode="clip")] for step in (-1, 0))
        within = (at > tokens.offsets[rows]) & (at < tokens.offsets[rows + 1])
        return (first * _MIXER + second) * (within & (tokens.flags.take(at, mode="clip") & _PARTED == 0))

    left, right = pair_ending(at), pair_ending(at + 1)
    is_other = _among(left, keys.other_senses) | _among(right, keys.other_senses)
    months = np.flatnonzero(_among(tokens.hashes[terms], keys.months) & (right > 0) & ~_among(left, keys.sure_pairs))
    if len(months):
        following = tokens.vocabulary.gather(tokens.terms[at[months] + 1])
        is_other[months] |= following.str.contains(r"^\d\d?([^ap\d]\w)?$").to_numpy()  # but not "5pm"
    chosen = (is_name[terms] & ~is_other) | _among(right, keys.pairs)
    return np.unique(rows[chosen & (at - tokens.offsets[rows] < _FIRST_WORDS)])
