"""The one tokeniser."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.large import large_array
from groundswell.text import kernels
from groundswell.text.characters import tables_for
from groundswell.text.hosts import ACCOUNT_HOSTS, PROFILE_HOSTS
from groundswell.text.table import Table

_PIECE_BYTES = 1 << 18  # tokenised at a time, which bounds the memory set aside for the worst case
_ROWS_AT_ONCE = 10_000  # texts copied at a time
_EMPTY = pl.Series([""])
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

    def split(self, bounds: Sequence[int]) -> Iterator["Tokens"]:
        """The texts from each bound to the next, with a vocabulary of their own. The first bound is 0."""
        numbers, n_breaks = np.full(len(self.hashes), -1, np.int32), 0
        for first, end in pairwise(bounds):
            offsets = self.offsets[first : end + 1]
            terms, flags = self.terms[offsets[0] : offsets[-1]], self.flags[offsets[0] : offsets[-1]]
            new, old = np.empty_like(terms), np.empty_like(numbers)
            old = old[: kernels.renumber(terms, numbers, new, old)].astype(np.intp)
            breaks = self.breaks[n_breaks : n_breaks + np.count_nonzero(flags & kernels.HAS_BREAKS)]
            numbers[old], n_breaks = -1, n_breaks + len(breaks)
            yield Tokens(
                offsets - offsets[0], new, flags, self.vocabulary[old], self.hashes[old], self.kinds[old], breaks
            )

    def lists(self) -> list[list[str]]:
        """Each text as its terms."""
        words = self.vocabulary.gather(self.terms).to_list()
        return [words[start:end] for start, end in zip(self.offsets, self.offsets[1:], strict=False)]


def utf8_bytes(texts: pl.Series) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The texts in one array, each followed by a NUL byte, and the position of each of those. Null reads as empty."""
    texts = texts.fill_null("") if texts.null_count() else texts.cast(pl.String) if texts.is_empty() else texts
    joined = texts.clone().append(_EMPTY).str.join("\0").cast(pl.Binary).item()
    return np.frombuffer(joined, np.uint8), np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64) - 1


def hashes_of(words: pl.Series) -> NDArray[np.uint64]:
    """The hash of each folded word."""
    hashes = np.empty(len(words), np.uint64)
    kernels.hash_terms(*utf8_bytes(words), hashes)
    return hashes


def _at_least(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    """The array, or if it has fewer than `size` items a longer one with its `used` items. The rest takes no memory."""
    if len(array) >= size:
        return array
    larger = large_array(max(size, len(array) * 2), array.dtype)
    larger[:used] = array[:used]
    return larger


def tokenise(texts: pl.Series | Iterable[pl.Series]) -> Tokens:
    """Split texts into words, hashtags, mentions and links, with case and accents folded.

    A word is a run of letters and digits. An apostrophe inside it is dropped, and so is a closing 's.
    So that no part of them is taken for a word, a mail address is the mention `@`, and NAME.bsky.social and
    x.com/NAME are links even without https://.

    Several columns are read as one, and each is let go before the next is asked for.
    """
    return _tokenise([texts] if isinstance(texts, pl.Series) else texts, with_starts=False)[0]


def tokenise_with_starts(texts: pl.Series) -> tuple[Tokens, NDArray[np.int64]]:
    """The tokens, and the byte of `utf8_bytes(texts)` at which each begins."""
    return _tokenise([texts], with_starts=True)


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


def _pieces(texts: pl.Series) -> Iterator[tuple[NDArray[Any], ...]]:
    """Runs of whole texts: their bytes, the end of each, and the tables of their characters."""
    for row in range(0, len(texts), _ROWS_AT_ONCE):
        data, ends = utf8_bytes(texts.slice(row, _ROWS_AT_ONCE))
        tables, first, start = tables_for(data), 0, 0
        while first < len(ends):
            last = max(first + 1, int(np.searchsorted(ends, start + _PIECE_BYTES)))
            yield data[start : ends[last - 1] + 1], ends[first:last] - start, *tables
            first, start = last, ends[last - 1] + 1


def _tokenise(columns: Iterable[pl.Series], with_starts: bool) -> tuple[Tokens, NDArray[np.int64]]:
    offsets, used, bytes_done = [np.zeros(1, np.int64)], np.zeros(4, np.int64), 0
    terms, flags, starts, breaks = np.empty(0, np.int32), np.empty(0, np.uint8), *np.empty((2, 0), np.int64)
    slots, hashes, kinds, spellings = np.empty(0, np.int32), np.empty(0, np.uint64), *np.empty((2, 0), np.uint8)
    scratch = np.empty(2 * kernels.MAX_TERM_BYTES, np.uint8)
    for texts in columns:
        likely = used[0] + int(texts.str.len_bytes().cast(pl.Int64).sum()) // 4
        for data, ends, *tables in _pieces(texts):
            first, max_tokens = used[0], len(data) // 2 + 1
            terms, flags = (_at_least(array, first, max(likely, first + max_tokens)) for array in (terms, flags))
            hashes, kinds = (_at_least(array, used[1], used[1] + max_tokens) for array in (hashes, kinds))
            starts = _at_least(starts, first, with_starts * (first + max_tokens))
            breaks = _at_least(breaks, used[3], used[3] + max_tokens)
            spellings = _at_least(spellings, used[2], used[2] + 5 * len(data))
            if len(slots) <= max(used[1] + max_tokens, 2 * used[1]):
                slots = Table.of(hashes[: used[1]], int(2 * used[1] + max_tokens)).slots
            offsets.append(np.empty_like(ends))
            written = (offsets[-1], terms, flags, starts, breaks, slots, hashes, kinds, spellings, used, scratch)
            kernels.split(data, ends, *tables, _HOSTS, *written)
            starts[first : used[0]] += bytes_done
            bytes_done += len(data)
    count, n_terms, n_bytes, n_breaks = used
    vocabulary = pl.Series([str(spellings[:n_bytes].data, "utf-8")]).str.split("\n").item()[:n_terms].rename("term")
    per_term = (vocabulary, hashes[:n_terms].copy(), kinds[:n_terms].copy())
    tokens = Tokens(np.concatenate(offsets), terms[:count], flags[:count], *per_term, breaks[:n_breaks].copy())
    return tokens, starts[:count]
