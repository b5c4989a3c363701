"""Finds the word patterns of the language files in each distinct term, by a trie of their UTF-8 bytes.

A term is read as parts. A word is one part, and a link or a mention has none. A hashtag is split at its underscores,
around Chinese and Japanese characters, and into the known words that were joined in it.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.text.kernels import HASHTAG, MAX_TERM_BYTES, WORD
from groundswell.text.tokens import Tokens, utf8_bytes

Array = NDArray[Any]

ANY_LANGUAGE = -1
# The trie is a hash table with a row for each node: its parent and byte, and the patterns that end there.
_KEY, _WHOLE, _STEM = range(3)
_AT_START, _ANYWHERE = 0, 1  # its two roots
# Columns of `Found.parts`. The last four hold a bit for each language.
FIRST, TRAITS, KNOWN_IN, STOP_IN, STOP_WITH_APOSTROPHE_IN = range(5)
OPENS_SEARCH, UNSPACED, JOINED, NOT_LAST = 1, 2, 4, 8  # traits. The last two are of a word within a joined hashtag.
_UNDERSCORE, _ZERO, _NINE = b"_09"
_MIN_AFTER_PREFIX = 3  # bytes
_MIN_JOINED = 4  # letters of a word that is sought within a hashtag. A Korean syllable counts as two.


class Words(NamedTuple):
    """The word patterns. All but the trie have an item per pattern, and those in `_in` a bit for each language."""

    trie: Array
    opens_search: Array  # whether an entry is sought from this word
    known_in: Array
    stop_in: Array
    stop_with_apostrophe_in: Array
    prefix_in: Array


class Found(NamedTuple):
    """Term t has the parts from `first_part[t]` on, and part p the patterns from `parts[p, FIRST]` on."""

    first_part: Array
    parts: Array
    patterns: Array  # a row for each: the pattern, and the languages whose prefix it follows or ANY_LANGUAGE


def build_trie(letters: pl.Series, any_beginning: Array, any_ending: Array) -> Array:
    data, ends = utf8_bytes(letters)
    trie = np.full((1 << (len(data) + 2).bit_length(), 3), -1, np.int32)
    trie[[_AT_START, _ANYWHERE], _KEY] = -2
    _insert(trie, data, ends, np.where(any_beginning, _ANYWHERE, _AT_START), np.where(any_ending, _STEM, _WHOLE))
    return trie


def find_words(tokens: Tokens, words: Words) -> Found:
    data, ends = utf8_bytes(tokens.vocabulary)
    most_parts = len(ends) + int(np.diff(ends, prepend=-1)[tokens.kinds == HASHTAG].sum()) // 2 + 1
    first_part, parts = np.empty(len(ends) + 1, np.int32), np.empty((most_parts, 5), np.int64)
    scratch, room = np.empty((3, 2 * MAX_TERM_BYTES), np.int64), most_parts
    while True:
        found = Found(first_part, parts, np.empty((room, 2), np.int64))
        room = _find(data, ends, tokens.kinds, words, found, scratch)
        if room <= len(found.patterns):
            return found


@kernel(_nrt=False)
def _row(trie: Array, node: int, byte: int) -> int:
    """The row of a node's child, or the empty row where it would be."""
    key, mask = node * 256 + byte, len(trie) - 1
    row = (key * 0x9E3779B1 >> 16) & mask
    while trie[row, _KEY] != key and trie[row, _KEY] != -1:
        row = (row + 1) & mask
    return row


@kernel(_nrt=False)
def _insert(trie: Array, data: Array, ends: Array, roots: Array, columns: Array) -> None:
    start = 0
    for word in range(len(ends)):
        node = roots[word]
        for at in range(start, ends[word]):
            row = _row(trie, node, data[at])
            trie[row, _KEY], node = node * 256 + data[at], row
        trie[node, columns[word]], start = word, ends[word] + 1


@kernel(_nrt=False)
def _walk(trie: Array, node: int, data: Array, start: int, end: int, languages: int, found: Array, count: int) -> int:
    """Add the patterns below a root that fit these bytes to the `count` in `found`, while there is room."""
    for at in range(start, end):
        node = _row(trie, node, data[at])
        if trie[node, _KEY] == -1:
            break
        for column in range(_WHOLE if at == end - 1 else _STEM, _STEM + 1):
            if trie[node, column] >= 0:
                if count < len(found):
                    found[count, 0], found[count, 1] = trie[node, column], languages
                count += 1
    return count


@kernel(_nrt=False)
def _match(data: Array, start: int, end: int, words: Words, found: Array, count: int) -> int:
    """Add the patterns that fit one part: from its start, from within it, and after a prefix."""
    trie, node, everywhere = words.trie, np.int64(_AT_START), np.int64(ANY_LANGUAGE)
    count = _walk(trie, node, data, start, end, everywhere, found, count)
    for at in range(start, end):
        if data[at] & 0xC0 != 0x80:
            count = _walk(trie, np.int64(_ANYWHERE), data, at, end, everywhere, found, count)
    for at in range(start, end - _MIN_AFTER_PREFIX):
        node = _row(trie, node, data[at])
        if trie[node, _KEY] == -1:
            break
        word = trie[node, _WHOLE]
        if word >= 0 and words.prefix_in[word]:
            count = _walk(trie, np.int64(_AT_START), data, at + 1, end, words.prefix_in[word], found, count)
    return count


@kernel(_nrt=False)
def _split_joined(data: Array, start: int, end: int, trie: Array, worth: Array, size: Array) -> None:
    """Write the `size` of the known word at each byte, or 0. The words have the greatest sum of squared lengths."""
    worth[end - start] = 0
    for first in range(end - start - 1, -1, -1):
        worth[first], size[first], node, letters = worth[first + 1], 0, np.int64(_AT_START), 0
        for at in range(first, end - start):
            byte = data[start + at]
            node = _row(trie, node, byte)
            if trie[node, _KEY] == -1:
                break
            letters += (byte & 0xC0 != 0x80) + (0xEA <= byte <= 0xED)
            is_word = letters >= _MIN_JOINED and max(trie[node, _WHOLE], trie[node, _STEM]) >= 0
            if is_word and letters * letters + worth[at + 1] > worth[first]:
                worth[first], size[first] = letters * letters + worth[at + 1], at + 1 - first


@kernel(_nrt=False)
def _find(data: Array, ends: Array, kinds: Array, words: Words, found: Found, scratch: Array) -> int:
    """Fill `found`. Returns the number of patterns, which may be more than it has room for."""
    first_part, parts, patterns = found
    part = count = np.int64(0)
    for term in range(len(ends)):
        first_part[term], is_tag = part, kinds[term] == HASHTAG
        if kinds[term] != WORD and not is_tag:
            continue
        start = (ends[term - 1] + 1 if term else 0) + is_tag
        joined_start = joined_end = 0
        while start < ends[term]:
            end, traits, first = ends[term], UNSPACED if 0xE3 <= data[start] <= 0xE9 else 0, count
            if start < joined_end:
                end = start + scratch[1, start - joined_start]
                traits = JOINED | (NOT_LAST if end < joined_end and not _ZERO <= data[end] <= _NINE else 0)
            elif is_tag and traits:
                end = start + 3
            elif is_tag:
                end = start
                while end < ends[term] and data[end] != _UNDERSCORE and not 0xE3 <= data[end] <= 0xE9:
                    end += 1
            if end == start:
                start += 1
                continue
            count = _match(data, start, end, words, patterns, count)
            if is_tag and not traits and count == first:
                _split_joined(data, start, end, words.trie, scratch[0], scratch[1])
                joined_start, joined_end = start, end
                continue
            known = stop = stop_with_apostrophe = 0
            for at in range(first, min(count, len(patterns))):
                word = patterns[at, 0]
                traits |= OPENS_SEARCH * words.opens_search[word]
                if patterns[at, 1] == ANY_LANGUAGE:
                    known |= words.known_in[word]
                    if not is_tag:
                        stop |= words.stop_in[word]
                        stop_with_apostrophe |= words.stop_with_apostrophe_in[word]
            parts[part, FIRST], parts[part, TRAITS], parts[part, KNOWN_IN] = first, traits, known
            parts[part, STOP_IN], parts[part, STOP_WITH_APOSTROPHE_IN] = stop, stop | stop_with_apostrophe
            part, start = part + 1, end
    first_part[len(ends)], parts[part, FIRST] = part, count
    return int(count)
