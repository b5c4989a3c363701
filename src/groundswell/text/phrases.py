"""Finds given words and phrases in tokenised texts."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import kernels
from groundswell.text.table import Table
from groundswell.text.tokens import Tokens, hashes_of, tokenise


class Phrases:
    """Words and phrases, matched whole, ignoring case and accents. A word and its hashtag match each other."""

    def __init__(self, phrases: Iterable[str]) -> None:
        texts = tokenise(pl.Series(list(phrases), dtype=pl.String)).lists()
        split = sorted({tuple(word.removeprefix("#") for word in text) for text in texts if text})
        words = sorted({word for phrase in split for word in phrase})
        number = {word: position for position, word in enumerate(words)}
        spelt = pl.Series([*words, *(f"#{word}" for word in words)], dtype=pl.String)
        self._terms = Table.of(hashes_of(spelt), 8 * len(spelt))  # with few slots in use, most terms miss at once
        self._word_of_row = np.array([*number.values(), *number.values(), -1], np.int32)
        self.names = [" ".join(phrase) for phrase in split]
        self._starts = np.cumsum([0, *map(len, split)])
        self._sequence = np.array([number[word] for phrase in split for word in phrase], np.int64)
        self._firsts = np.searchsorted(self._sequence[self._starts[:-1]], np.arange(len(number) + 1))

    def find(self, tokens: Tokens) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The text and the phrase (its position in `names`) of every occurrence."""
        texts, phrases = np.empty((2, len(tokens)), np.int32)
        if not self.names:
            return texts[:0], phrases[:0]
        word_of_term = self._word_of_row[self._terms.rows(tokens.hashes)]
        search = (tokens.offsets, tokens.terms, word_of_term, self._firsts, self._starts, self._sequence)
        count = kernels.find_phrases(*search, texts, phrases)
        if count > len(texts):
            texts, phrases = np.empty((2, count), np.int32)
            kernels.find_phrases(*search, texts, phrases)
        return texts[:count], phrases[:count]

    def any_in(self, tokens: Tokens) -> NDArray[np.bool_]:
        """Which texts hold at least one of the phrases."""
        return np.bincount(self.find(tokens)[0], minlength=len(tokens)) > 0
