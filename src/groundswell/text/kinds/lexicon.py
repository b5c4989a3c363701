"""Compiles the language files into the arrays that the kernels read."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.kinds import SUBKINDS
from groundswell.text.kernels import HAS_APOSTROPHE
from groundswell.text.kinds.entries import FIGURATIVE, HARM, LIKELY, LISTS, SURE, Entries
from groundswell.text.kinds.words import OPENS_HAZARD, OPENS_SEARCH, Words, build_trie
from groundswell.text.languages import Language, languages
from groundswell.text.tokens import tokenise

Array = NDArray[Any]

# Entries are folded and split by the tokeniser itself. To pass through it, their signs become rare letters.
_STAR, _OR, _GAP = "ǂ", "ǀ", "ǁ"
_SIGNS = {"*": _STAR, "/": f" {_OR} ", "...": f" {_GAP} ", "…": f" {_GAP} "}
_SPLITS = re.compile(r"[\u3040-\u9fff'’-]")  # an alternative with one of these may be several tokens
_APOSTROPHE = re.compile("['’]")
_STOP, _PREFIX = len(LISTS), len(LISTS) + 1  # further roles
_GAP_WORDS, _GAP_CHARACTERS = 3, 4
_lock = Lock()


class Lexicon(NamedTuple):
    words: Words
    entries: Entries


def lexicon() -> Lexicon:
    """That of the shipped languages, compiled on first use."""
    with _lock:
        return _shipped()


@cache
def _shipped() -> Lexicon:
    return compile_lexicon(languages())


def _lists(language: Language) -> Iterator[tuple[int, int, list[str]]]:
    """The role, the subkind and the entries of each list."""
    yield _STOP, -1, language.stop_words
    yield _PREFIX, -1, language.prefixes
    for role, name in enumerate(LISTS):
        if hasattr(language.context, name):
            yield role, -1, getattr(language.context, name)
            continue
        for number, subkind in enumerate(SUBKINDS):
            if subkind in language.kinds:
                yield role, number, getattr(language.kinds[subkind], name)


def _spellings(slot: str) -> list[str]:
    """A text's apostrophe is dropped before a plain letter, and splits the word before an accent or a space."""
    if not _SPLITS.search(slot):
        return [slot]
    return list(dict.fromkeys(_APOSTROPHE.sub(joint, word) for word in slot.split("/") for joint in ("", " ")))


def _written_out(entries: list[str]) -> list[str]:
    """The entries, with one for each alternative where an alternative is several tokens."""
    if not _SPLITS.search("".join(entries)):
        return entries
    return [
        " ".join(words)
        for entry in entries
        for words in product(*map(_spellings, entry.replace("...", " ... ").split()))
    ]


def compile_lexicon(files: Mapping[str, Language]) -> Lexicon:
    """`files` has at most 62 languages, of which English is one."""
    lists = [
        (number, role, subkind, _written_out(entries) if role < _STOP else entries)
        for number, language in enumerate(files.values())
        for role, subkind, entries in _lists(language)
    ]
    lists.append((len(files) - 1, _PREFIX, -1, [""]))  # so that the last entry tells the number of languages
    sizes = [len(row[3]) for row in lists]
    language, role, subkind = (np.repeat([row[column] for row in lists], sizes) for column in range(3))
    texts = pl.Series([entry for row in lists for entry in row[3]], dtype=pl.String)
    tokens = tokenise(texts.str.replace_many(_SIGNS))
    spelt = tokens.vocabulary
    letters = spelt.str.strip_chars(_STAR)
    size = letters.str.len_bytes().to_numpy().astype(np.int64)

    # A use is one pattern in one slot of one entry.
    is_or, is_gap = ((spelt == sign).to_numpy()[tokens.terms] for sign in (_OR, _GAP))
    uses = np.flatnonzero(~is_or & ~is_gap & (size[tokens.terms] > 0))
    pattern, entry = tokens.terms[uses].astype(np.int64), tokens.rows[uses].astype(np.int64)
    opens_slot = ~is_or[uses - 1] | (np.diff(entry, prepend=-1) > 0)
    slot, first_choice = np.cumsum(opens_slot) - 1, np.append(np.flatnonzero(opens_slot), len(uses))
    entry_of_slot = entry[opens_slot]
    first_slot = np.searchsorted(entry_of_slot, np.arange(len(texts) + 1))
    is_unspaced = letters.str.contains("^[\u3040-\u9fff]").to_numpy()
    gap = (is_gap[uses - 1] * np.where(is_unspaced[pattern], _GAP_CHARACTERS, _GAP_WORDS))[opens_slot]

    def languages_of(chosen: Array) -> Array:
        bits = np.zeros(len(spelt), np.int64)
        np.bitwise_or.at(bits, pattern[chosen], 1 << language[entry[chosen]])
        return bits

    is_pattern = role[entry] < _STOP
    is_stop = (role[entry] == _STOP) & (np.diff(first_slot)[entry] == 1)
    has_apostrophe = tokens.flags[uses] & HAS_APOSTROPHE > 0
    stop_in = languages_of(is_stop & ~has_apostrophe)

    # An entry is sought from the slot that is likely to be filled least often.
    commonness = np.bincount(pattern, minlength=len(spelt)) * np.where(stop_in, 30, 1) / np.maximum(size, 1)
    rarest = np.lexsort((np.bincount(slot, commonness[pattern]), entry_of_slot))[first_slot[entry]]
    sought = np.flatnonzero(is_pattern & (slot == rarest))
    sought = sought[np.argsort(pattern[sought], kind="stable")]
    first_search = np.searchsorted(pattern[sought], np.arange(len(spelt) + 1))

    english = list(files).index("en")
    in_any_language = ((role == SURE) | ((language == english) & np.isin(role, (LIKELY, FIGURATIVE)))).astype(np.int64)
    is_lone_stem = spelt.str.ends_with(_STAR).to_numpy()[pattern] & (np.diff(first_slot)[entry] == 1)
    in_any_language[entry[is_lone_stem & (role[entry] == LIKELY)]] = 0  # massacre* also begins the French massacrer
    in_any_language[entry[letters.str.contains("[^\0-\u036f]").to_numpy()[pattern]]] = 2
    opens = OPENS_SEARCH * (np.diff(first_search) > 0)
    opens[pattern[sought[(role[entry[sought]] >= SURE) & (role[entry[sought]] <= HARM)]]] |= OPENS_HAZARD
    words = Words(
        build_trie(letters, spelt.str.starts_with(_STAR).to_numpy(), spelt.str.ends_with(_STAR).to_numpy()),
        size,
        opens,
        languages_of(is_pattern),
        stop_in,
        languages_of(is_stop & has_apostrophe),
        languages_of(role[entry] == _PREFIX),
    )
    slots = (first_search, slot[sought], first_choice, pattern, size, gap, entry_of_slot, first_slot)
    return Lexicon(words, Entries(english, *slots, language, in_any_language, role, subkind))
