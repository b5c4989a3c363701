"""Tokens as the detectors count them. Chinese and Japanese have no spaces, so their characters are put together."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.large import large_copy, set_aside
from groundswell.text.kernels import JOINS_PREVIOUS, STOP_WORD, WORD
from groundswell.text.languages import languages
from groundswell.text.tokens import Tokens, hashes_of

Array = NDArray[Any]

_SPACED, _HAN, _KATAKANA, _HIRAGANA = range(4)
_SCRIPTS = {_HAN: r"^\p{Han}$", _KATAKANA: r"^[\p{Katakana}ー]$", _HIRAGANA: r"^\p{Hiragana}$"}
_LONGEST_RUN = 20  # katakana characters that are kept of a word


def as_terms(tokens: Tokens, flags: NDArray[np.uint8]) -> Tokens:
    """The tokens with these flags, which mark the stop words, and with longer terms in Chinese and Japanese.

    A Han character becomes the pair that it makes with the next, unless either is part of a function word. The first
    character of a run of katakana becomes the run. All other characters of these scripts, and hiragana, are flagged
    as stop words. So the result has a token for each of the given ones.
    """
    tokens = replace(tokens, flags=flags)
    script_of = _scripts(tokens.vocabulary)
    if not script_of.any():
        return tokens
    at = np.flatnonzero(script_of[tokens.terms])
    characters, script = tokens.terms[at], script_of[tokens.terms[at]]
    goes_on = np.zeros(len(at), np.bool_)  # whether the next token is of the same run
    goes_on[:-1] = (np.diff(at) == 1) & (np.diff(script) == 0) & (flags[at[1:]] & JOINS_PREVIOUS > 0)
    pairs, pair_numbers, pair_words = _pairs(tokens, characters, goes_on & (script == _HAN), flags[at] & STOP_WORD > 0)
    runs, run_numbers, run_words = _runs(tokens, characters, goes_on & (script == _KATAKANA))

    set_aside()
    terms, flags, words = large_copy(tokens.terms), large_copy(flags), pl.concat([pair_words, run_words]).rename("term")
    terms[at[pairs]] = len(tokens.vocabulary) + pair_numbers
    terms[at[runs]] = len(tokens.vocabulary) + len(pair_words) + run_numbers
    flags[at] |= STOP_WORD
    flags[at[np.concatenate([pairs, runs])]] ^= STOP_WORD
    kinds = np.append(tokens.kinds, np.full(len(words), WORD, np.uint8))
    vocabulary = pl.concat([tokens.vocabulary, words], rechunk=True)
    hashes = np.append(tokens.hashes, hashes_of(words))
    return replace(tokens, terms=terms, flags=flags, vocabulary=vocabulary, hashes=hashes, kinds=kinds)


def _scripts(vocabulary: pl.Series) -> NDArray[np.uint8]:
    scripts = np.zeros(len(vocabulary), np.uint8)
    if len(vocabulary) and str(vocabulary.max()) >= "\u3040":  # where hiragana begin
        single = np.flatnonzero(vocabulary.str.len_chars().to_numpy() == 1)
        characters = vocabulary.gather(single)
        for script, pattern in _SCRIPTS.items():
            scripts[single[characters.str.contains(pattern).to_numpy()]] = script
    return scripts


@cache
def _function_pairs() -> pl.Series:
    words = pl.Series([word for language in languages().values() for word in language.stop_words], dtype=pl.String)
    return words.filter(words.str.contains(r"^\p{Han}{2}$")).implode()


def _pairs(tokens: Tokens, characters: Array, goes_on: Array, is_stop: Array) -> tuple[Array, Array, pl.Series]:
    """Which characters open a pair, the number of each one's pair, and the pairs."""
    first, size = np.flatnonzero(goes_on), len(tokens.vocabulary)
    keys, numbers = np.unique(characters[first].astype(np.int64) * size + characters[first + 1], return_inverse=True)
    words = tokens.vocabulary.gather(keys // size) + tokens.vocabulary.gather(keys % size)
    function_words = first[words.is_in(_function_pairs()).to_numpy()[numbers]]
    is_stop[function_words] = is_stop[function_words + 1] = True
    kept = ~is_stop[first] & ~is_stop[first + 1]
    return first[kept], numbers[kept], words


def _runs(tokens: Tokens, characters: Array, goes_on: Array) -> tuple[Array, Array, pl.Series]:
    """Which characters open a run of several, the number of each one's word, and the words."""
    follows = np.roll(goes_on, 1)
    members = np.flatnonzero(goes_on | follows)
    table = pl.DataFrame({"run": np.cumsum(~follows[members]), "word": tokens.vocabulary.gather(characters[members])})
    runs = table.group_by("run", maintain_order=True).agg(pl.col("word").head(_LONGEST_RUN).str.join(""))["word"]
    return members[~follows[members]], runs.rank("dense").to_numpy().astype(np.int64) - 1, runs.unique().sort()
