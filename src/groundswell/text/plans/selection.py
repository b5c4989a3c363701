"""Selects the few posts that may announce a gathering, from their tokens, so that only those are read."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import AFTER_COMMA, AFTER_PUNCTUATION, HASHTAG, OPENS_SENTENCE, Tokens, tokenise
from groundswell.text.languages import languages
from groundswell.text.plans.words import codes, spellings

_FIRST_WORDS = 100  # of a post, among which its gathering must be named; by judgement
_PARTED = AFTER_COMMA | AFTER_PUNCTUATION | OPENS_SENTENCE  # from the word before
_MIXER = 0x9E3779B97F4A7C15  # makes one key of the hashes of two words

# What a word, or a pair of words, is. A longer phrase is sought by one word, its anchor, and a pair that holds it.
_GATHERING, _WEAK, _ANCHOR, _PART, _CAUSE, _OTHER_SENSE = (1 << bit for bit in range(6))


def _hashes(phrases: list[str]) -> list[tuple[int, ...]]:
    tokens = tokenise(pl.Series(phrases, dtype=pl.String))
    hashes = tokens.hashes[tokens.terms].tolist()
    return [tuple(hashes[start:end]) for start, end in pairwise(tokens.offsets.tolist())]


class _Table:
    """The words and pairs of all languages."""

    def __init__(self) -> None:
        self._bits, joined = defaultdict[int, int](int), set[str]()
        for language in (languages()[code] for code in codes()):
            words = language.plans
            names = spellings(entry for own in words.gatherings.values() for entry in own)
            months = set(spellings(language.tables.months)).intersection(names)
            dates = [f"{month} {day}{end}" for month in months for day in range(1, 32) for end in ["", *words.ordinals]]
            self._add_gatherings(_hashes(names), set(_hashes(spellings(words.weak))))
            self._add((cause[-1:] for cause in _hashes(spellings(words.causes)) if len(cause) <= 2), _CAUSE)
            self._add((pair for pair in _hashes(spellings(words.other_senses) + dates) if len(pair) == 2), _OTHER_SENSE)
            joined |= {name.replace(" ", "") for name in names}
        self.in_hashtags: list[str] = []  # without those that hold another, since each search first compiles them
        for name in sorted(joined, key=len):
            if not any(shorter in name for shorter in self.in_hashtags):
                self.in_hashtags.append(name)
        self._keys = np.array(sorted(self._bits), np.uint64)
        self._values = np.array([self._bits[key] for key in sorted(self._bits)], np.uint8)
        self._may_have = np.bincount(self._keys.astype(np.uint16), minlength=1 << 16) > 0

    def _add(self, phrases: Iterable[tuple[int, ...]], bit: int) -> None:
        for phrase in phrases:
            self._bits[phrase[0] if len(phrase) == 1 else (phrase[0] * _MIXER + phrase[1]) % 2**64] |= bit

    def _add_gatherings(self, phrases: list[tuple[int, ...]], weak: set[tuple[int, ...]]) -> None:
        self._add(weak, _WEAK)
        self._add((phrase for phrase in phrases if len(phrase) <= 2 and phrase not in weak), _GATHERING)
        for phrase in filter(lambda phrase: len(phrase) > 1, phrases):
            at = next((at for at, word in enumerate(phrase) if (word,) in weak), len(phrase) - 1)
            self._add([phrase[at : at + 1]], _ANCHOR)
            self._add([phrase[max(at - 1, 0) :][:2]], _PART)

    def look_up(self, keys: NDArray[np.uint64]) -> NDArray[np.uint8]:
        found, at = np.zeros(len(keys), np.uint8), np.flatnonzero(self._may_have.take(keys.astype(np.uint16)))
        rows = np.searchsorted(self._keys, keys[at]).clip(max=len(self._keys) - 1)
        found[at] = self._values[rows] * (self._keys[rows] == keys[at])
        return found


_table = cache(_Table)


def may_announce(tokens: Tokens) -> NDArray[np.intp]:
    """The texts with a phrase for a gathering, but for those like "in March", or "strikes" without a cause."""
    table = _table()
    of_terms = table.look_up(tokens.hashes)
    if len(tags := np.flatnonzero(tokens.kinds == HASHTAG)):
        letters = tokens.vocabulary.gather(tags).str.replace_all("_", "", literal=True)
        of_terms[tags] = letters.str.contains_any(table.in_hashtags).to_numpy() * _GATHERING
    at = np.flatnonzero((of_terms > 0)[tokens.terms])  # `take` would copy the terms, in twice the width
    rows, own = np.searchsorted(tokens.offsets, at, "right") - 1, of_terms[tokens.terms[at]]
    starts, ends = tokens.offsets[rows], tokens.offsets[rows + 1]

    def pair_ending(at: NDArray[np.intp]) -> NDArray[np.uint8]:
        first, second = (tokens.hashes[tokens.terms.take(at + step, mode="clip")] for step in (-1, 0))
        joined = (at > starts) & (at < ends) & (tokens.flags.take(at, mode="clip") & _PARTED == 0)
        return table.look_up(first * np.uint64(_MIXER) + second) * joined

    left, right = pair_ending(at), pair_ending(at + 1)
    has_cause = np.bincount(rows[own & _CAUSE > 0], minlength=len(tokens))[rows] > 0
    named = (own & _GATHERING > 0) | ((own & _WEAK > 0) & has_cause) | ((left | right) & (_GATHERING | _PART) > 0)
    named &= ((left | right) & _OTHER_SENSE == 0) | (left & _GATHERING > 0)  # "Women's March 3/8"
    return np.unique(rows[named & (at - starts < _FIRST_WORDS)])
