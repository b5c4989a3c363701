"""The words of the language files that tell a place's name from other uses of it."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.gazetteer import gazetteer
from groundswell.places.index import index
from groundswell.places.lookup import LANGUAGES
from groundswell.places.once import once
from groundswell.text import tokenise
from groundswell.text.languages import languages
from groundswell.text.table import Table

# A bit for each of a language's `places` lists that applies to running text, and one for the stop words.
_LISTS = (
    *("before_place", "after_place", "before_person", "after_person", "before_street", "after_street"),
    *("after_team", "common_nouns", "ordinary_words", "divisions", "after_division"),
)
BEFORE_PLACE, AFTER_PLACE, BEFORE_PERSON, AFTER_PERSON, BEFORE_STREET, AFTER_STREET = (1 << bit for bit in range(6))
AFTER_TEAM, COMMON_NOUN, ORDINARY_WORD, DIVISION, AFTER_DIVISION, STOP_WORD = (
    1 << bit for bit in range(6, len(_LISTS) + 1)
)

_ORDINARY_ZIPF = 3.5  # from this frequency on, a word has a meaning of its own in a language; set by judgement


class CueTable(NamedTuple):
    """Arrays have a row for each of the `words`, and a last one for all others."""

    words: Table
    bits: NDArray[np.uint16]  # the lists that apply to the word, in a text in each of `LANGUAGES`
    comes_before_place: NDArray[np.bool_]  # in any language


def cue_words(name: str) -> list[str]:
    """The words of one list, in all languages."""
    return sorted({word for language in languages().values() for word in language.places.get(name, [])})


def language_number(code: str) -> int:
    """The position in `LANGUAGES` of a language file's code, or -1 if its word frequencies are not known."""
    code = "fil" if code == "tl" else code
    return LANGUAGES.index(code) if code in LANGUAGES else -1


@once
def cue_table() -> CueTable:
    """A cue applies in its own language, and wherever it is no ordinary word. English ones apply everywhere.

    So Turkish "il" is no cue in Italian, yet a text whose language was misjudged keeps most of its cues.
    """
    lists = [
        (word, 1 << bit, language_number(code), name.startswith("before"))
        for code, language in languages().items()
        for bit, name in enumerate((*_LISTS, "stop_words"))
        for word in (language.stop_words if name == "stop_words" else language.places.get(name, []))
    ]
    listed = pl.DataFrame(lists, ["word", "bit", "language", "before"], orient="row")
    tokens = tokenise(listed["word"])
    bit, language, before = (listed[column].to_numpy() for column in ("bit", "language", "before"))
    # Of a Chinese or Japanese word, the character next to the name counts.
    sizes, unspaced = np.diff(tokens.offsets), listed["word"].str.contains(r"^[\p{Han}\p{Hiragana}]+$").to_numpy()
    kept = (sizes == 1) | (unspaced & (bit & (BEFORE_PLACE | AFTER_PLACE) > 0))
    terms = tokens.terms[np.where(before, tokens.offsets[1:] - 1, tokens.offsets[:-1])[kept]]
    bit, language = bit[kept].astype(np.uint16), language[kept]

    applies = gazetteer().zipf[index().words.rows(tokens.hashes)[terms]] < 10 * _ORDINARY_ZIPF
    applies &= (bit & (STOP_WORD | COMMON_NOUN | ORDINARY_WORD) == 0)[:, None] | (language < 0)[:, None]
    applies |= (language[:, None] == np.arange(len(LANGUAGES))) | (language == LANGUAGES.index("en"))[:, None]
    bits = np.zeros((len(tokens.hashes) + 1, len(LANGUAGES)), np.uint16)
    np.bitwise_or.at(bits, terms, applies * bit[:, None])
    return CueTable(Table.of(tokens.hashes), bits, (bits & BEFORE_PLACE).max(axis=1) > 0)
