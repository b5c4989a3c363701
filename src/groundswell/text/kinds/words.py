"""Finds the word patterns of the language files in each distinct term, by a trie of their UTF-8 bytes.

A term is read as parts. A word is one part, and a link or a mention has none. A hashtag has a part for each Chinese
or Japanese character and for each known word that was joined in it.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.text.kernels import HAS_BREAKS, HASHTAG, MAX_TERM_BYTES, WORD
from groundswell.text.tokens import Tokens, utf8_bytes

Array = NDArray[Any]

ANY_LANGUAGE = -1
# The trie is a hash table with a row for each node: its parent and byte, and the patterns that end there.
_KEY, _WHOLE, _STEM = range(3)
_AT_START, _ANYWHERE = 0, 1  # its two roots
# Columns of `Found.parts`. The last three hold a bit for each language.
FIRST, TRAITS, KNOWN_IN, STOP_IN, STOP_WITH_APOSTROPHE_IN = range(5)
OPENS_SEARCH, OPENS_HAZARD, UNSPACED, IN_TAG = 1, 128, 2, 4  # traits of a part
# Traits of a word in a hashtag whose start or end no capital or underscore marks. A short one may be there by chance.
NO_START, NO_END, SHORT, LONG = 8, 16, 32, 64
_ZERO, _NINE = b"09"
_MIN_AFTER_PREFIX = 3  # bytes
_MAX_SHORT, _MIN_LONG = 3, 7  # letters, by judgement. A Korean syllable counts as two.


class Words(NamedTuple):
    """The word patterns. All but the trie have an item per pattern, and those in `_in` a bit for each language."""

    trie: Array
    size: Array  # in bytes
    opens: Array  # OPENS_SEARCH if an entry is sought from this word, and OPENS_HAZARD if one of a hazard or harm is
    known_in: Array
    stop_in: Array
    stop_with_apostrophe_in: Array
    prefix_in: Array


class Found(NamedTuple):
    """Term t has the parts from `first_part[t]` on, and part p the patterns from `parts[p, FIRST]` on."""

    terms: Array  # per token
    ways: Array  # per token with HAS_BREAKS, its term in place of that: one for each way to write a hashtag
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
    kinds, written = tokens.kinds, tokens.terms[np.flatnonzero(tokens.flags & HAS_BREAKS) if len(tokens.breaks) else []]
    distinct, way = np.unique(tokens.breaks, return_inverse=True)
    keys, numbers = np.unique(way * len(kinds) + written, return_inverse=True)
    ways, tags = (len(kinds) + numbers).astype(np.int32), keys % len(kinds)
    breaks = np.append(np.zeros(len(kinds), np.int64), distinct[keys // len(kinds)])
    vocabulary, kinds = pl.concat([tokens.vocabulary, tokens.vocabulary[tags]]), np.append(kinds, kinds[tags])
    data, ends = utf8_bytes(vocabulary)
    data = data.copy()  # writable like `spelling`, or the kernels would be compiled for both
    room = len(ends) + int(np.diff(ends, prepend=-1)[kinds == HASHTAG].sum()) + 1
    first_part, parts = np.empty(len(ends) + 1, np.int32), np.empty((room, 5), np.int64)
    scratch, spelling = np.empty((3, 2 * MAX_TERM_BYTES, 2), np.int64), np.empty(2 * MAX_TERM_BYTES, np.uint8)
    while True:
        found = Found(tokens.terms, ways, first_part, parts, np.empty((room, 2), np.int64))
        room = _find(data, ends, kinds, breaks, words, found, scratch, spelling)
        if room <= len(found.patterns):
            return found


@kernel(forceinline=True)
def _row(trie: Array, node: int, byte: int) -> int:
    """The row of a node's child, or the empty row where it would be."""
    key, mask = node * 256 + byte, len(trie) - 1
    row = (key * 0x9E3779B1 >> 16) & mask
    while trie[row, _KEY] != key and trie[row, _KEY] != -1:
        row = (row + 1) & mask
    return row


@kernel(forceinline=True)
def _insert(trie: Array, data: Array, ends: Array, roots: Array, columns: Array) -> None:
    start = 0
    for word in range(len(ends)):
        node = roots[word]
        for at in range(start, ends[word]):
            row = _row(trie, node, data[at])
            trie[row, _KEY], node = node * 256 + data[at], row
        trie[node, columns[word]], start = word, ends[word] + 1


@kernel(forceinline=True)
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


@kernel(forceinline=True)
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


@kernel(forceinline=True)
def _unstretch(data: Array, start: int, end: int, keep: int, spelling: Array) -> int:
    """Copy a word with `keep` letters in place of each run of three or more, and return its new size."""
    size = 0
    while start < end:
        width = 1 + (data[start] >= 0xC0) + (data[start] >= 0xE0) + (data[start] >= 0xF0)
        stop = start + width
        while stop < end and data[stop] == data[stop - width]:
            stop += 1
        run = (stop - start) // width
        for at in range(width * (keep if run > 2 and data[start] > _NINE else run)):
            spelling[size], size = data[start + at], size + 1
        start += run * width
    return size


@kernel(forceinline=True)
def _worth(pattern_size: int, part_size: int) -> int:
    """Long patterns count most. Of equal ones, the part that leaves the least unread wins."""
    return MAX_TERM_BYTES * pattern_size * pattern_size + part_size


@kernel(forceinline=True)
def _split_tag(data: Array, start: int, end: int, breaks: int, words: Words, scratch: Array) -> None:
    """Choose the parts that are worth most together. `start` is at the #.

    `scratch[0]` gets, for each byte, the size of the part that would begin there, or 0, and its traits.
    """
    chosen, worth, found, size = scratch[0], scratch[1], scratch[2], end - start
    worth[size, 0], next_mark, run_end = 0, size, size
    for first in range(size - 1, 0, -1):
        best, last, node, letters, length = worth[first + 1, 0], first, np.int64(_AT_START), 0, 0
        if 0xE3 <= data[start + first] <= 0xE9:
            worth[first, 0], chosen[first, 0], chosen[first, 1] = worth[first + 3, 0] + 3, 3, 0
            next_mark = run_end = first
            continue
        opens_run = first == 1 or (first > 3 and 0xE3 <= data[start + first - 3] <= 0xE9)
        is_marked = opens_run or (first < 63 and breaks >> first & 1 > 0)
        for at in range(first, first if first == 2 else run_end):  # #carson is no C and arson
            byte = data[start + at]
            node = _row(words.trie, node, byte)
            if words.trie[node, _KEY] == -1:
                break
            letters += (byte & 0xC0 != 0x80) + (0xEA <= byte <= 0xED)
            is_short = letters <= _MAX_SHORT
            # A whole word may run over a mark only to the next one: #fire_season has no "fires".
            may_end = at < next_mark or at + 1 == run_end or (at < 62 and breaks >> at + 1 & 1 > 0)
            is_whole, is_stem = words.trie[node, _WHOLE] >= 0 and may_end, words.trie[node, _STEM] >= 0
            if letters > 1 and (is_whole or (is_stem and not is_short)):
                total = _worth((at + 1 - first) * (not is_short), at + 1 - first) + worth[at + 1, 0]
                if total > best:
                    best, last, length = total, at + 1, SHORT if is_short else LONG * (letters >= _MIN_LONG)
        for whole in range(is_marked + (opens_run and next_mark < run_end)):  # marked words may be short or inflected
            stop = run_end if whole else next_mark
            count = _match(data, start + first, start + stop, words, found, np.int64(0))
            for at in range(min(count, len(found))):
                total = _worth(words.size[found[at, 0]], next_mark - first - whole) + worth[stop, 0]
                if total >= best:
                    best, last, length = total, stop, 0
        has_end = last == run_end or (last < 63 and breaks >> last & 1 > 0) or _ZERO <= data[start + last] <= _NINE
        worth[first, 0], chosen[first, 0] = best, last - first
        chosen[first, 1] = IN_TAG | length | (0 if is_marked else NO_START) | (0 if has_end else NO_END)
        if is_marked:
            next_mark = first


@kernel(forceinline=True)
def _find(
    data: Array, ends: Array, kinds: Array, breaks: Array, words: Words, found: Found, scratch: Array, spelling: Array
) -> int:
    """Fill `found`. Returns the number of patterns, which may be more than it has room for."""
    _, _, first_part, parts, patterns = found
    part = count = np.int64(0)
    for term in range(len(ends)):
        first_part[term], is_tag = part, kinds[term] == HASHTAG
        origin = ends[term - 1] + 1 if term else 0
        if is_tag:
            _split_tag(data, origin, ends[term], breaks[term], words, scratch)
        start = origin + is_tag
        while start < ends[term] and (is_tag or kinds[term] == WORD):
            end, traits, first = ends[term], UNSPACED if 0xE3 <= data[start] <= 0xE9 else 0, count
            if is_tag:
                end, traits = start + scratch[0, start - origin, 0], traits | scratch[0, start - origin, 1]
            if end == start:
                start += 1
                continue
            count = as_written = _match(data, start, end, words, patterns, count)
            for keep in range(1, 3):
                size = _unstretch(data, start, end, keep, spelling)
                if size == end - start:
                    break
                count = _match(spelling, np.int64(0), size, words, patterns, count)
            known = stop = stop_with_apostrophe = 0
            for at in range(first, min(count, len(patterns))):
                word = patterns[at, 0]
                traits |= words.opens[word]
                if patterns[at, 1] == ANY_LANGUAGE and not traits & SHORT:
                    known |= words.known_in[word]
                    if not is_tag and at < as_written:
                        stop |= words.stop_in[word]
                        stop_with_apostrophe |= words.stop_with_apostrophe_in[word]
            parts[part, FIRST], parts[part, TRAITS], parts[part, KNOWN_IN] = first, traits, known
            parts[part, STOP_IN], parts[part, STOP_WITH_APOSTROPHE_IN] = stop, stop | stop_with_apostrophe
            part, start = part + 1, end
    first_part[len(ends)], parts[part, FIRST] = part, count
    return int(count)
