"""The prefixes and endings that a name may have, from the language files."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.cues import language_number
from groundswell.places.once import once
from groundswell.text import tokenise
from groundswell.text.languages import languages

_ANY_LANGUAGE = -1  # as bits


class Affixes(NamedTuple):
    """Arrays have an item per affix, in the order of their groups.

    A prefix's group is its first byte, and an ending's is 256 plus its last byte.
    """

    spellings: NDArray[np.uint8]
    bounds: NDArray[np.int64]  # in `spellings`: where the affix begins, where its replacement does, and where that ends
    firsts: NDArray[np.int64]  # the first affix of each group
    languages: NDArray[np.int64]  # a bit for each of `LANGUAGES` in which it needs no apostrophe
    before: NDArray[np.int64]  # how many of a word's first bytes are no part of the name
    after: NDArray[np.int64]  # the same for its last bytes. Where a language declines names, endings are part of them.


@once
def affixes() -> Affixes:
    """Those in Latin script would turn words of other languages into names, so they are confined.

    Such an ending needs an apostrophe or a text in its language, and such a prefix needs an apostrophe.
    """
    listed = [
        (is_ending, *entry.partition(">")[::2], language_number(code))
        for code, language in languages().items()
        for is_ending, entries in enumerate((language.prefixes, language.places.get("endings", [])))
        for entry in (*entries, *(() if is_ending else language.places.get("prefixes", [])))
    ]
    parts = tokenise(pl.Series([part for _, *both, _ in listed for part in both], dtype=pl.String)).lists()
    folded, allowed = ["".join(terms).encode() for terms in parts], dict[tuple[int, bytes, bytes], int]()
    declining = {language for is_ending, _, replacement, language in listed if is_ending and replacement}
    part_of_name = set()
    for (is_ending, _, _, language), written, replacement in zip(listed, folded[::2], folded[1::2], strict=True):
        if written:
            rule = (256 + written[-1] if is_ending else written[0], written, replacement)
            own = 1 << language if is_ending and language >= 0 else 0
            allowed[rule] = allowed.get(rule, 0) | (own if written.isascii() else _ANY_LANGUAGE)
            if replacement or (is_ending and language in declining):
                part_of_name.add(rule)
    rules = sorted(allowed)
    groups = np.array([group for group, _, _ in rules], np.int64)
    sizes = np.array([(len(written), len(replacement)) for _, written, replacement in rules], np.int64).reshape(-1, 2)
    ends = np.cumsum(sizes).reshape(-1, 2)
    dropped = np.array([0 if rule in part_of_name else len(rule[1]) for rule in rules], np.int64)
    return Affixes(
        np.frombuffer(b"".join(written + replacement for _, written, replacement in rules), np.uint8),
        np.column_stack([ends[:, 0] - sizes[:, 0], ends]),
        np.searchsorted(groups, np.arange(513)),
        np.array([allowed[rule] for rule in rules], np.int64),
        np.where(groups < 256, dropped, 0),
        np.where(groups < 256, 0, dropped),
    )
