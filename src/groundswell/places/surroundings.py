"""What the words and capitals around a name say about it."""

import numpy as np
from numpy.typing import NDArray

from groundswell.places import cues
from groundswell.places.kernels import IN_HASHTAG
from groundswell.places.search import Search, Texts
from groundswell.text import AFTER_PUNCTUATION, ALL_CAPS, CAPITAL, OPENS_SENTENCE
from groundswell.text.kernels import HAS_APOSTROPHE

Numbers = NDArray[np.int32]
Mask = NDArray[np.bool_]


class Surroundings:
    """The words of some mentions, and those on either side. Arrays have an item per mention."""

    def __init__(self, search: Search, texts: Texts, found: Numbers, languages: Numbers) -> None:
        rows, first, last, _, forms = found
        following, bits = np.minimum(last + 1, len(texts.words) - 1), cues.cue_table().bits
        self.flags, self._flags_before, self._flags_after = (texts.flags[at] for at in (first, first - 1, following))
        self.opens_clause = self.flags & AFTER_PUNCTUATION > 0
        self.ends_clause = (last + 1 == texts.offsets[rows + 1]) | (self._flags_after & AFTER_PUNCTUATION > 0)
        self.capital = (self.flags & texts.flags[last] & CAPITAL) > 0
        self.all_caps = (self.flags & ALL_CAPS > 0) | (self.capital & (last > first))  # "LA", "L.A."
        self.has_apostrophe = (self.flags | texts.flags[last]) & HAS_APOSTROPHE > 0
        self.in_hashtag = self.flags & IN_HASHTAG > 0
        self.caseless = search.is_caseless[texts.words[first]]
        self._phrase = last > first

        own, before, after = (bits[search.cues[texts.words[at], 0], languages] for at in (last, first - 1, following))
        self._own = np.where(self._phrase, 0, bits[search.cues[texts.words[last], forms & 1], languages])
        self.is_stop_word = self._own & cues.STOP_WORD > 0
        self.is_cue = own & cues.BEFORE_PLACE > 0  # "Southern" is a place, but not before another
        self._before, self._after = np.where(self.opens_clause, 0, before), np.where(self.ends_clause, 0, after)
        of = np.flatnonzero((self._before & cues.AFTER_DIVISION > 0) & (self._flags_before & AFTER_PUNCTUATION == 0))
        division = bits[search.cues[texts.words[first[of] - 2], 0], languages[of]] & cues.DIVISION > 0
        self._before[of[division]] |= cues.BEFORE_PLACE  # "the town of Hope"

        # Japanese writes foreign words and names in katakana, so a name in it ends where the katakana does.
        katakana = search.is_katakana
        self.is_fragment = katakana[texts.words[first]] & katakana[texts.words[first - 1]] & ~self.opens_clause
        self.is_fragment |= katakana[texts.words[last]] & katakana[texts.words[following]] & ~self.ends_clause

    @property
    def stands_out(self) -> Mask:
        """Whether the mention is in capitals, and the words beside it are not."""
        before, after = self._flags_before & ALL_CAPS > 0, self._flags_after & ALL_CAPS > 0
        return self.all_caps & ~(before & ~self.opens_clause) & ~(after & ~self.ends_clause)

    @property
    def lower_case(self) -> Mask:
        """Whether the mention lacks a capital that a name would have. "d'Alger" and "#lagos" lack none."""
        return ~(self.capital | self.caseless | self.in_hashtag | self.has_apostrophe)

    @property
    def is_ordinary(self) -> Mask:
        """Whether a language file lists the word as one that mostly means something else, when written so."""
        is_noun = (self._own & (cues.COMMON_NOUN | cues.STOP_WORD) > 0) & (self.lower_case | self.caseless)
        return is_noun | (self._own & cues.ORDINARY_WORD > 0)

    @property
    def names_street(self) -> Mask:
        """Whether the name is that of a street or the like, which is elsewhere: Michigan Avenue, Rua Bahia."""
        return (self._before & cues.BEFORE_STREET > 0) | (self._after & cues.AFTER_STREET > 0)

    @property
    def names_team(self) -> Mask:
        return self._after & cues.AFTER_TEAM > 0

    @property
    def has_place_cue(self) -> Mask:
        return (self._before & cues.BEFORE_PLACE > 0) | (self._after & cues.AFTER_PLACE > 0)

    def evidence_against(self) -> NDArray[np.float64]:
        """By how many powers of ten the surroundings favour a common word or a person over a place.

        The weights were set by judgement, with the Reddit posts and half of the tweets of benchmarks/geocoding.py in
        view.
        """
        before, after = self._before, self._after
        mid_sentence = (self.flags & OPENS_SENTENCE == 0) & self.capital
        capital_before = (self._flags_before & (CAPITAL | OPENS_SENTENCE) == CAPITAL) & ~self.opens_clause
        capital_after = (self._flags_after & CAPITAL > 0) & ~self.ends_clause
        alone = mid_sentence & ~capital_before & ~capital_after
        cue_before = before & cues.BEFORE_PLACE > 0
        return (
            0.7 * self.lower_case
            - 0.3 * (mid_sentence & self._phrase)
            - 0.4 * (alone | self.in_hashtag | self.caseless)
            + 0.6 * (capital_before & (before & (cues.BEFORE_PLACE | cues.STOP_WORD) == 0))
            + 0.3 * (capital_after & (after & (cues.AFTER_PLACE | cues.STOP_WORD) == 0))
            - 0.9 * cue_before
            - 0.4 * (cue_before & alone)
            - 0.7 * (after & cues.AFTER_PLACE > 0)
            + 2.0 * (before & cues.BEFORE_PERSON > 0)
            + 1.0 * ((after & cues.AFTER_PERSON > 0) & ~cue_before)
        )
