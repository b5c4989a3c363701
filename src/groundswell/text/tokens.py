"""The one tokeniser."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import kernels
from groundswell.text.characters import tables_for
from groundswell.text.hosts import ACCOUNT_HOSTS, PROFILE_HOSTS

_PIECE_BYTES = 1 << 18  # tokenised at a time, which bounds the memory set aside for the worst case
_ROWS_AT_ONCE = 100_000  # texts copied at a time
_HOSTS = np.array(
    [(int.from_bytes(host.encode()) % kernels.HOST_MODULUS, host in ACCOUNT_HOSTS) for host in PROFILE_HOSTS], np.int64
)


@dataclass(frozen=True)
class Tokens:
    """Texts as numbers. Text i is `terms[offsets[i]:offsets[i + 1]]`, in reading order and with repeats.

    A term's number holds within this object alone, and follows the order of the texts. Its hash is the same
    everywhere. Terms are spelt `word`, `#hashtag`, `@mention` and `host/path`, in lower case and
    without accents, except for a link's path.
    """

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]
    flags: NDArray[np.uint8]  # per token: its case, and the punctuation before it
    vocabulary: pl.Series  # per term, as are `hashes` and `kinds`
    hashes: NDArray[np.uint64]
    kinds: NDArray[np.uint8]
    breaks: NDArray[np.int64]  # per token with HAS_BREAKS: a bit for each byte of its term that begins a word

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        """The text of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))

    def where(self, chosen: NDArray[np.bool_]) -> "Tokens":
        """The chosen texts, with the same vocabulary."""
        lengths = np.diff(self.offsets)
        kept = np.repeat(chosen, lengths)
        offsets = np.concatenate([[0], np.cumsum(lengths[chosen])])
        breaks = self.breaks[kept[self.flags & kernels.HAS_BREAKS > 0]] if len(self.breaks) else self.breaks
        return replace(self, offsets=offsets, terms=self.terms[kept], flags=self.flags[kept], breaks=breaks)

    def lists(self) -> list[list[str]]:
        """Each text as its terms."""
        words = self.vocabulary.gather(self.terms).to_list()
        return [words[start:end] for start, end in zip(self.offsets, self.offsets[1:], strict=False)]


def utf8_bytes(texts: pl.Series) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The texts in one array, each followed by a NUL byte, and the position of each of those. Null reads as empty."""
    texts = texts.fill_null("")
    joined = pl.concat([texts, pl.Series([""])]).str.join("\0").cast(pl.Binary).item()
    return np.frombuffer(joined, np.uint8), np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64) - 1


def _at_least(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array, or a longer copy of it if it has fewer than `size` items."""
    if len(array) >= size:
        return array
    larger = np.empty(max(size, len(array) * 3 // 2), array.dtype)
    larger[: len(array)] = array
    return larger


def tokenise(texts: pl.Series) -> Tokens:
    """Split texts into words, hashtags, mentions and links, with case and accents folded.

    A word is a run of letters and digits. An apostrophe inside it is dropped, and so is a closing 's.
    So that no part of them is taken for a word, a mail address is the mention `@`, and NAME.bsky.social and
    x.com/NAME are links even without https://.
    """
    return _tokenise(texts, with_starts=False)[0]


def tokenise_with_starts(texts: pl.Series) -> tuple[Tokens, NDArray[np.int64]]:
    """The tokens, and the byte of `utf8_bytes(texts)` at which each begins."""
    return _tokenise(texts, with_starts=True)


def character_spans(
    texts: pl.Series, rows: NDArray[Any], starts: NDArray[np.int64], offsets: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Where parts of tokens lie in their texts, in characters.

    Span i is in text `rows[i]`. `starts[0, i]` and `starts[1, i]` are the starts of its first and last token, and
    `offsets[:, i]` the bytes of their terms at which it begins and ends. The result has the same shape.
    """
    data, ends = utf8_bytes(texts)
    classes, folds = tables_for(data)
    positions, counts = starts.copy(), np.empty(starts.shape, np.int64)
    kernels.skip_spelling(data, classes, folds, positions.reshape(-1), offsets.reshape(-1))
    kernels.skip_to_letter(data, classes, positions[0])
    for side in range(2):
        kernels.count_characters(data, np.append(0, ends + 1)[rows], positions[side], counts[side])
    return counts


def _tokenise(texts: pl.Series, with_starts: bool) -> tuple[Tokens, NDArray[np.int64]]:
    offsets, used = np.zeros(len(texts) + 1, np.int64), np.zeros(4, np.int64)
    starts, breaks, bytes_done = np.empty(0, np.int64), np.empty(0, np.int64), 0
    capacity = int(texts.str.len_bytes().sum()) // 4 + _PIECE_BYTES
    terms, flags = np.empty(capacity, np.int32), np.empty(capacity, np.uint8)
    slots, hashes = np.empty(0, np.int32), np.empty(0, np.uint64)
    kinds, spellings = np.empty(0, np.uint8), np.empty(0, np.uint8)
    for row in range(0, len(texts), _ROWS_AT_ONCE):
        data, ends = utf8_bytes(texts.slice(row, _ROWS_AT_ONCE))
        classes, folds = tables_for(data)
        first = start = 0
        while first < len(ends):
            last = max(first + 1, int(np.searchsorted(ends, start + _PIECE_BYTES)))
            piece = data[start : ends[last - 1] + 1]
            max_tokens = len(piece) // 2 + 1
            terms, flags = (_at_least(array, used[0] + max_tokens) for array in (terms, flags))
            hashes, kinds = (_at_least(array, used[1] + max_tokens) for array in (hashes, kinds))
            starts = _at_least(starts, with_starts * (used[0] + max_tokens))
            breaks = _at_least(breaks, used[3] + max_tokens)
            spellings = _at_least(spellings, used[2] + 5 * len(piece))
            if len(slots) <= max(used[1] + max_tokens, 2 * used[1]):
                slots = np.full(1 << int(2 * used[1] + max_tokens).bit_length(), -1, np.int32)
                kernels.fill_slots(hashes[: used[1]], slots)
            text = (piece, ends[first:last] - start, classes, folds, _HOSTS, offsets[row + first + 1 :])
            scratch = np.empty(2 * kernels.MAX_TERM_BYTES, np.uint8)
            kernels.split(*text, terms, flags, starts, breaks, slots, hashes, kinds, spellings, used, scratch)
            starts[offsets[row + first] : used[0]] += bytes_done
            first, start, bytes_done = last, start + len(piece), bytes_done + len(piece)
    tokens, n_terms, n_bytes, n_breaks = used
    vocabulary = pl.Series([spellings[:n_bytes].tobytes().decode()]).str.split("\n").item()[:n_terms].rename("term")
    hashes, kinds, breaks = hashes[:n_terms].copy(), kinds[:n_terms].copy(), breaks[:n_breaks].copy()
    return Tokens(offsets, terms[:tokens], flags[:tokens], vocabulary, hashes, kinds, breaks), starts[:tokens]
