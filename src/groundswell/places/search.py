"""Reads tokens as words, and finds the runs of words that spell a name in the gazetteer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from groundswell.core.large import large_array, set_aside
from groundswell.places import kernels
from groundswell.places.affixes import affixes
from groundswell.places.cues import cue_table
from groundswell.places.index import index
from groundswell.places.lookup import KEY_FACTOR
from groundswell.text import HASHTAG, WORD, Tokens, utf8_bytes
from groundswell.text.kernels import HAS_BREAKS, MAX_TERM_BYTES

# Set by judgement.
_TOO_COMMON = 2.5  # a word so many powers of ten more common than expected of its likeliest place is a `COMMON_NAME`
_BASE_LEAD = 1.0  # powers of ten by which a base must be a likelier name than the word itself, to be read instead
_LISTED_ZIPF, _EVERYDAY_ZIPF = 3.0, 4.0  # from these frequencies on, a word is in a language, and common there

_NAME_OR_COMMON = kernels.IS_NAME | kernels.COMMON_NAME
_FIRST_CASELESS_BYTE = 0xD7  # Hebrew and all later scripts


@dataclass(frozen=True)
class Texts:
    """Like `Tokens`, but with each hashtag as its words. `words` are numbered as a `Search` has them."""

    offsets: NDArray[np.int64]
    words: NDArray[np.int32]
    flags: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def where(self, chosen: NDArray[np.bool_]) -> "Texts":
        if chosen.all():
            return self
        sizes = np.diff(self.offsets)
        kept = np.repeat(chosen, sizes)
        return Texts(np.append(0, np.cumsum(sizes[chosen])), self.words[kept], self.flags[kept])

    def between(self, first: int, end: int) -> "Texts":
        offsets = self.offsets[first : end + 1]
        span = slice(offsets[0], offsets[-1])
        return Texts(offsets - offsets[0], self.words[span], self.flags[span])


def _runs(starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """So many numbers from each start on, one run after another."""
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


class Search:
    """Some `texts`, and what the gazetteer knows of their words: the tokens' terms, and then the words of hashtags.

    Arrays have an item per word. Those with two columns are for its forms: as written, and its base, which is the word
    without an affix.

    Attributes
    ----------
    rows : (n, 2) the row of the gazetteer's `zipf`, or -1.
    cues : (n, 2) the row of `cue_table`, or -1.
    affix : what was taken off to get the base, as a position in `affixes`, or -1.
    sizes, offsets : the bytes of its spelling, and those before it in its hashtag.
    tags, tag_sizes : the tokens that are hashtags, and how many words each has.
    """

    def __init__(self, tokens: Tokens, profiles: bool = False) -> None:
        data, ends = utf8_bytes(tokens.vocabulary)
        starts = np.append(0, ends + 1)[:-1]
        data, starts, ends = self._split_hashtags(tokens, data, starts, ends)
        self.sizes, self.first_bytes = ends - starts, data[starts]
        self.letters = self.sizes // (1 + (self.first_bytes >= 0xC0) + (self.first_bytes >= 0xE0))
        self.is_caseless = self.first_bytes >= _FIRST_CASELESS_BYTE
        self.is_unspaced = (self.first_bytes >= kernels.UNSPACED[0]) & (self.first_bytes <= kernels.UNSPACED[1])
        self.is_katakana = _is_katakana(data, starts)

        known, n_terms = index(), len(tokens.hashes)
        written = np.append(tokens.hashes, np.empty(len(starts) - n_terms, np.uint64))
        kernels.hash_spellings(data, starts[n_terms:], ends[n_terms:], written[n_terms:])
        self._hashes, self._roles = np.zeros((len(starts), 2), np.uint64), np.zeros((len(starts), 2), np.uint8)
        self._entries, self.rows, self.cues = (np.full((len(starts), 2), -1, np.int32) for _ in range(3))
        is_word = np.append(tokens.kinds == WORD, np.ones(len(starts) - n_terms, np.bool_))
        words = np.flatnonzero(is_word)
        self._look_up(words, 0, written[words], profiles)

        # A word of the main languages is no inflected name: "parade" is not Turkish for "in Pará".
        words = words[(self.first_bytes[words] >= 0x80) | (known.main_zipf[self.rows[words, 0]] < _LISTED_ZIPF)]
        bases, used = np.empty(len(words), np.uint64), np.empty(len(words), np.int32)
        entry_scores, word_scores = known.base_scores
        tables = (affixes()[:3], tuple(known.entries), entry_scores, tuple(known.words), word_scores)
        kernels.find_bases(
            data, starts[words], ends[words], *tables, bases, used, np.empty(2 * MAX_TERM_BYTES, np.uint8)
        )
        self.affix = np.full(len(starts), -1, np.int32)
        self.affix[words] = used
        self._look_up(words[used >= 0], 1, bases[used >= 0], profiles)
        self._choose_forms(words[used >= 0])
        self._roles[:, 0] |= (self.sizes <= 3) * np.uint8(kernels.MAY_BE_ABBREVIATION)
        self._roles[:, 0] |= cue_table().comes_before_place[self.cues[:, 0]] * np.uint8(kernels.MAY_BE_CUE)

    def _look_up(self, words: NDArray[np.intp], form: int, hashes: NDArray[np.uint64], profiles: bool) -> None:
        known = index()
        entries, rows = known.entries.rows(hashes), known.words.rows(hashes)
        self._hashes[words, form], self._entries[words, form], self.rows[words, form] = hashes, entries, rows
        self.cues[words, form] = cue_table().words.rows(hashes)
        words, rows, entries = words[entries >= 0], rows[entries >= 0], entries[entries >= 0]
        roles, zipf = known.roles[entries], known.main_zipf[rows]
        if not profiles:
            expected = np.where(
                zipf < _EVERYDAY_ZIPF, known.likeliest_zipf[entries], known.likeliest_name_zipf[entries]
            )
            roles[(roles & kernels.IS_NAME > 0) & (zipf >= expected + _TOO_COMMON)] ^= _NAME_OR_COMMON
        self._roles[words, form] = roles

    def _choose_forms(self, words: NDArray[np.intp]) -> None:
        """Where a word and its base are both names, keep one. "Кирова" is a village, but mostly Kirov's genitive.

        In Latin script it is the word itself, as an affix there depends on the text's language.
        """
        is_name, likeliest = self._roles[words] & _NAME_OR_COMMON > 0, index().likeliest_zipf[self._entries[words]]
        base_leads = (self.first_bytes[words] >= 0x80) & (likeliest[:, 1] > likeliest[:, 0] + _BASE_LEAD)
        self._roles[words[base_leads], 0] &= kernels.BEGINS_NAME
        self._roles[words[is_name[:, 0] & ~base_leads], 1] &= kernels.BEGINS_NAME
        self._roles[words, 0] |= kernels.HAS_BASE

    def _split_hashtags(
        self, tokens: Tokens, data: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]:
        """Set `texts`, and add the spellings of the hashtags' words to those of the terms."""
        is_tag = tokens.kinds == HASHTAG
        self.tags = np.flatnonzero(is_tag[tokens.terms]) if is_tag.any() else np.empty(0, np.int64)

        # Each way of writing a hashtag is split once, in a copy of its spelling.
        terms, breaks = tokens.terms[self.tags], np.zeros(len(self.tags), np.int64)
        breaks[tokens.flags[self.tags] & HAS_BREAKS > 0] = tokens.breaks
        ways = tokens.hashes[terms] + breaks.view(np.uint64) * KEY_FACTOR
        _, examples, way = np.unique(ways, return_index=True, return_inverse=True)
        terms, breaks = terms[examples], breaks[examples]
        sizes = np.maximum(ends[terms] - starts[terms] - 1, 1)  # without the #, unless that is all
        copies, copy_ends = data[_runs(ends[terms] - sizes, sizes)], np.cumsum(sizes)
        cuts, known = np.zeros(len(copies), np.bool_), index()
        tables = (tuple(known.entries), tuple(known.words), known.word_costs)
        scratch = np.empty(MAX_TERM_BYTES + 8), np.empty(MAX_TERM_BYTES + 8, np.int64)
        kernels.cut_hashtags(copies, copy_ends - sizes, copy_ends, breaks, *tables, cuts, *scratch)
        word_starts = np.flatnonzero(cuts)
        firsts, counts = np.searchsorted(word_starts, copy_ends - sizes), np.searchsorted(word_starts, copy_ends)
        counts -= firsts
        self.offsets = np.append(np.zeros_like(starts), word_starts - np.repeat(copy_ends - sizes, counts) + 1)

        self.tag_sizes = counts[way]
        added = np.append(0, np.cumsum(self.tag_sizes - 1))
        words, flags = (large_array(len(tokens.terms) + added[-1], dtype) for dtype in (np.int32, np.uint8))
        firsts = firsts[way] + len(starts)
        kernels.expand_hashtags(tokens.terms, tokens.flags, is_tag, firsts, self.tag_sizes, words, flags)
        set_aside()
        self.texts = Texts(tokens.offsets + added[np.searchsorted(self.tags, tokens.offsets)], words, flags)
        bounds = len(data) + np.append(word_starts, len(copies))
        return np.append(data, copies), np.append(starts, bounds[:-1]), np.append(ends, bounds[1:])

    def mentions(self, texts: Texts) -> NDArray[np.int32]:
        """The five rows of `kernels.find_mentions`, for some of `self.texts`."""
        known, found = index(), np.empty((5, len(texts.words)), np.int32)
        words = (texts.offsets, texts.words, texts.flags, self._roles, self._hashes, self._entries)
        count = kernels.find_mentions(*words, tuple(known.entries), known.key_filter, known.roles, found)
        return found[:, :count].copy()


def _is_katakana(data: NDArray[np.uint8], starts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each spelling begins with a character from U+30A0 to U+30FF."""
    first, second, third = (data.take(starts + step, mode="clip") for step in range(3))
    return (first == 0xE3) & ((second == 0x83) | ((second == 0x82) & (third >= 0xA0)))
