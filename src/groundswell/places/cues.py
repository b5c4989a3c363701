"""What the words and capitals around a name say about it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.gazetteer import positions
from groundswell.places.once import once
from groundswell.text import AFTER_PUNCTUATION, ALL_CAPS, CAPITAL, OPENS_SENTENCE, STOPWORDS, Tokens, tokenise
from groundswell.text.languages import languages

Numbers = NDArray[np.int32]

# A bit for each of a language's `places` lists that applies to running text, and one for the stop words.
_LISTS = ("before_place", "after_place", "before_person", "before_street", "after_street", "common_nouns")
_BEFORE_PLACE, _AFTER_PLACE, _BEFORE_PERSON, _BEFORE_STREET, _AFTER_STREET, _COMMON_NOUN, _STOP_WORD = (
    1 << bit for bit in range(len(_LISTS) + 1)
)


def cue_words(name: str) -> list[str]:
    """The words of one list, in all languages."""
    return sorted({word for language in languages().values() for word in language.places.get(name, [])})


@once
def _cue_table() -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """The sorted hashes of the cue words, and a bit for each list that holds them. The last item is for other words."""
    tokens = tokenise(pl.Series([" ".join(words) for words in (*map(cue_words, _LISTS), STOPWORDS)]))
    bits, order = np.zeros(len(tokens.hashes), np.uint8), np.argsort(tokens.hashes)
    np.bitwise_or.at(bits, tokens.terms, (1 << tokens.rows).astype(np.uint8))
    return tokens.hashes[order], np.append(bits[order], np.uint8(0))


def cue_bits(hashes: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """The lists of cues that hold each term."""
    known, bits = _cue_table()
    return bits[positions(known, hashes)]


class Surroundings:
    """The tokens of some mentions, and those on either side. Arrays have an item per mention."""

    def __init__(self, tokens: Tokens, bits: NDArray[np.uint8], texts: Numbers, first: Numbers, last: Numbers) -> None:
        following = np.minimum(last + 1, len(tokens.terms) - 1)
        self.flags, self._flags_before, self._flags_after = (tokens.flags[at] for at in (first, first - 1, following))
        self.opens_clause = self.flags & AFTER_PUNCTUATION > 0
        self.ends_clause = (last + 1 == tokens.offsets[texts + 1]) | (self._flags_after & AFTER_PUNCTUATION > 0)
        self.capital = (self.flags & tokens.flags[last] & CAPITAL) > 0
        self.all_caps = (self.flags & ALL_CAPS > 0) | (self.capital & (last > first))  # "LA", "L.A."
        self._phrase = last > first
        self._noun = (bits[tokens.terms[first]] & _COMMON_NOUN > 0) & ~self._phrase
        self.is_cue = bits[tokens.terms[last]] & _BEFORE_PLACE > 0  # "Southern" is a place, but not before another
        self._before = np.where(self.opens_clause, 0, bits[tokens.terms[first - 1]])
        self._after = np.where(self.ends_clause, 0, bits[tokens.terms[following]])

    @property
    def stands_out(self) -> NDArray[np.bool_]:
        """Whether the mention is in capitals, and the words beside it are not."""
        before, after = self._flags_before & ALL_CAPS > 0, self._flags_after & ALL_CAPS > 0
        return self.all_caps & ~(before & ~self.opens_clause) & ~(after & ~self.ends_clause)

    @property
    def names_street(self) -> NDArray[np.bool_]:
        """Whether the name is that of a street or the like, which is elsewhere: Michigan Avenue, Rua Bahia."""
        return (self._before & _BEFORE_STREET > 0) | (self._after & _AFTER_STREET > 0)

    @property
    def has_place_cue(self) -> NDArray[np.bool_]:
        return (self._before & _BEFORE_PLACE > 0) | (self._after & _AFTER_PLACE > 0)

    def evidence_against(self) -> NDArray[np.float64]:
        """By how many powers of ten the surroundings favour a common word or a person over a place.

        The weights were set by judgement, with the Reddit posts of benchmarks/geocoding.py in view.
        """
        mid_sentence = (self.flags & OPENS_SENTENCE == 0) & self.capital
        capital_before = (self._flags_before & (CAPITAL | OPENS_SENTENCE) == CAPITAL) & ~self.opens_clause
        capital_after = (self._flags_after & CAPITAL > 0) & ~self.ends_clause
        return (
            (0.7 + self._noun) * ~self.capital
            - 0.3 * (mid_sentence & self._phrase)
            - 0.4 * (mid_sentence & ~capital_before & ~capital_after)
            + 0.6 * (capital_before & (self._before & (_BEFORE_PLACE | _STOP_WORD) == 0))
            + 0.3 * (capital_after & (self._after & (_AFTER_PLACE | _STOP_WORD) == 0))
            - 0.9 * (self._before & _BEFORE_PLACE > 0)
            - 0.7 * (self._after & _AFTER_PLACE > 0)
            + 2.0 * (self._before & _BEFORE_PERSON > 0)
        )
