"""What the words and capitals around a name say about it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.cache import once
from groundswell.places.gazetteer import positions
from groundswell.text import AFTER_PUNCTUATION, ALL_CAPS, CAPITAL, OPENS_SENTENCE, STOPWORDS, Tokens, tokenise

Numbers = NDArray[np.int32]

_BEFORE_PLACE = """
in near from around across outside downtown visiting north south east west northern southern eastern western central
greater metro upstate rural en desde cerca municipio estado edo em na perto cidade ciudad dans aus bei nach di
"""
_BEFORE_PERSON = (
    "mr mrs ms dr gov governor mayor sen senator rep president judge sr sra dra presidente senador diputado"
)
_AFTER_PLACE = """
area county city police pd mayor governor gov residents resident schools airport state metro region weather man woman
fire officials sheriff
"""
_BEFORE_STREET = "rua avenida av calle avda rue via praca plaza hotel"
_AFTER_STREET = "street st ave avenue road rd blvd boulevard drive dr lane ln hwy square post times style"

_ALSO_NOUNS = "turkey china guinea jersey buffalo phoenix boulder"  # too rare for their frequency to give them away

_CUES = (_BEFORE_PLACE, _BEFORE_PERSON, _AFTER_PLACE, _BEFORE_STREET, _AFTER_STREET, _ALSO_NOUNS, " ".join(STOPWORDS))
_PLACE_FOLLOWS, _PERSON_FOLLOWS, _PLACE_PRECEDES, _STREET_FOLLOWS, _STREET_PRECEDES, _NOUN, _FUNCTION_WORD = (
    1 << bit for bit in range(len(_CUES))
)


@once
def _cue_table() -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """The sorted hashes of the cue words, and a bit for each list that holds them. The last item is for other words."""
    tokens = tokenise(pl.Series(_CUES))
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
        self._noun, self._phrase = (bits[tokens.terms[first]] & _NOUN > 0) & (last == first), last > first
        self.is_cue = bits[tokens.terms[last]] & _PLACE_FOLLOWS > 0  # "Southern" is a place, but not before another
        self._before = bits[tokens.terms[first - 1]] * ~self.opens_clause
        self._after = bits[tokens.terms[following]] * ~self.ends_clause

    @property
    def stands_out(self) -> NDArray[np.bool_]:
        """Whether the mention is in capitals, and the words beside it are not."""
        before, after = self._flags_before & ALL_CAPS > 0, self._flags_after & ALL_CAPS > 0
        return self.all_caps & ~(before & ~self.opens_clause) & ~(after & ~self.ends_clause)

    @property
    def names_street(self) -> NDArray[np.bool_]:
        """Whether the name is that of a street or the like, which is elsewhere: Michigan Avenue, Rua Bahia."""
        return (self._before & _STREET_FOLLOWS > 0) | (self._after & _STREET_PRECEDES > 0)

    def doubt(self) -> NDArray[np.float64]:
        """By how many powers of ten the surroundings favour a common word or a person over a place."""
        inside = (self.flags & OPENS_SENTENCE == 0) & self.capital
        name_before = (self._flags_before & (CAPITAL | OPENS_SENTENCE) == CAPITAL) & ~self.opens_clause
        name_after = (self._flags_after & CAPITAL > 0) & ~self.ends_clause
        return (
            (0.7 + self._noun) * ~self.capital
            - 0.3 * (inside & self._phrase)
            - 0.4 * (inside & ~name_before & ~name_after)
            + 0.6 * (name_before & (self._before & (_PLACE_FOLLOWS | _FUNCTION_WORD) == 0))
            + 0.3 * (name_after & (self._after & (_PLACE_PRECEDES | _FUNCTION_WORD) == 0))
            - 0.9 * (self._before & _PLACE_FOLLOWS > 0)
            - 0.7 * (self._after & _PLACE_PRECEDES > 0)
            + 2.0 * (self._before & _PERSON_FOLLOWS > 0)
        )
