"""The kind of hazard that a text reports, judged by the entries of the language files that it holds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.errors import InputError
from groundswell.core.kinds import KINDS, OTHER, SUBKINDS
from groundswell.core.large import large_copy
from groundswell.text.kernels import STOP_WORD
from groundswell.text.kinds import entries, words
from groundswell.text.kinds.lexicon import Lexicon, lexicon
from groundswell.text.languages import languages
from groundswell.text.tokens import Tokens, tokenise

THRESHOLD = 0.5  # the probability from which a text has its subkind's kind

_KIND_OF = np.array([KINDS.index(subkind.kind) for subkind in SUBKINDS.values()] + [KINDS.index(OTHER)])


class Reading(NamedTuple):
    """What the word lists say of some texts."""

    subkind: NDArray[np.int8]  # per text: a position in SUBKINDS, even on weak evidence, or -1
    probability: NDArray[np.float32]  # per text: that it reports a hazard
    languages: NDArray[np.int64]  # per text: a bit for each language that it may be in, in the order of their codes
    flags: NDArray[np.uint8]  # per token: its flags, with STOP_WORD


def read(tokens: Tokens, lists: Lexicon | None = None) -> Reading:
    """Each text's result depends on that text alone."""
    lists, size = lists or lexicon(), len(tokens)
    found = words.find_words(tokens, lists.words)
    reading = Reading(
        np.empty(size, np.int8), np.empty(size, np.float32), np.empty(size, np.int64), large_copy(tokens.flags)
    )
    entries.read_texts(tokens.offsets, found, lists.entries, *reading)
    return reading


def classify_tokens(tokens: Tokens) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each text's `subkind` and `probability`, as in `Reading`."""
    return read(tokens)[:2]


def count_languages(tokens: Tokens) -> dict[str, int]:
    """How many texts may be in each language, by its code. A text without a stop word shows too little to count."""
    reading = read(tokens)
    bits = reading.languages[np.unique(tokens.rows[reading.flags & STOP_WORD > 0])]
    return {code: int((bits >> number & 1).sum()) for number, code in enumerate(languages())}


def kinds_named_by(phrase: str) -> frozenset[str]:
    """The kinds of which the whole phrase is an entry, at any level and in any language."""
    tokens, lists = tokenise(pl.Series([phrase])), lexicon()
    found = entries.whole_entries(words.find_words(tokens, lists.words), tokens.flags, lists.entries)
    return frozenset(KINDS[kind] for kind in _KIND_OF[lists.entries.subkind[found]]) - {OTHER}


def classify(texts: Iterable[str | None]) -> pl.DataFrame:
    """A row for each text: its `kind`, and the `probability` that it reports any hazard.

    The kind is `other` where the probability is below a half. A missing text counts as an empty one.
    """
    subkind, probability = classify_tokens(tokenise(_as_series(texts)))
    return pl.DataFrame({"kind": kinds_of(subkind, probability), "probability": probability})


def kinds_of(subkind: NDArray[np.int8], probability: NDArray[np.float32]) -> pl.Series:
    """The name of each text's kind, from those fields of its `Reading`."""
    return pl.Series(KINDS)[kind_numbers(subkind, probability)]


def kind_numbers(subkind: NDArray[np.int8], probability: NDArray[np.float32]) -> NDArray[np.intp]:
    """The same, as positions in `KINDS`."""
    return _KIND_OF[np.where(probability >= THRESHOLD, subkind, -1)]


def _as_series(texts: Iterable[str | None]) -> pl.Series:
    if isinstance(texts, pl.Series) and texts.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return texts.cast(pl.String)
    if isinstance(texts, str | bytes | dict) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(f"classify takes a list or a column of texts, not one {type(texts).__name__}.")
    items = texts.to_numpy(object, na_value=None).tolist() if hasattr(texts, "isna") else list(texts)  # type: ignore[attr-defined]
    for item in items:
        if not (item is None or isinstance(item, str)):
            raise InputError(f"classify takes texts, but one item is of the type {type(item).__name__}.")
    try:
        return pl.Series(items, dtype=pl.String)
    except UnicodeEncodeError:  # half of an emoji, as where a text was cut short
        return pl.Series([item and item.encode(errors="replace").decode() for item in items], dtype=pl.String)
