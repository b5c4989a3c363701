"""Every place name in some texts, with the characters that spell it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.places.affixes import affixes
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.mentions import Mentions, pieces
from groundswell.places.search import Search
from groundswell.text.tokens import character_spans, tokenise_with_starts

_LEAST_CHANCE = 0.5  # that a name means a place


def names_in(texts: pl.Series, countries: tuple[int, ...]) -> tuple[pl.DataFrame, Ids]:
    """The `row`, `start` and `end` of each name, in reading order, and its likeliest place."""
    tokens, token_starts = tokenise_with_starts(texts)
    search = Search(tokens)
    found = [_names(Mentions(search, part, countries), first) for first, part in pieces(search.texts)]
    rows, first, last, forms, places = np.concatenate(found, axis=1)

    # From words to the tokens that hold them, and to bytes within those.
    words_in_token = np.ones(len(tokens.terms), np.int64)
    words_in_token[search.tags] = search.tag_sizes
    ends = np.stack([first, last])
    holders, (first_word, last_word) = (
        np.searchsorted(np.cumsum(words_in_token), ends, "right"),
        search.texts.words[ends],
    )
    begin = (
        search.offsets[first_word] + np.append(affixes().before, 0)[np.where(forms & 1, search.affix[first_word], -1)]
    )
    dropped = np.append(affixes().after, 0)[np.where(forms & 2, search.affix[last_word], -1)]
    offsets = np.stack([begin, search.offsets[last_word] + search.sizes[last_word] - dropped])
    start, end = character_spans(texts, rows, token_starts[holders], offsets)
    return pl.DataFrame({"row": rows, "start": start, "end": end}), places.astype(np.int32)


def _names(mentions: Mentions, first_text: int) -> NDArray[np.int64]:
    """Five rows: the text, first word, last word, forms and place of the mentions that name a place."""
    places, chances = mentions.resolve()
    first_word = mentions.search.texts.offsets[first_text]
    columns = (mentions.texts + first_text, mentions.first + first_word, mentions.last + first_word)
    kept = (chances[:, 3] > _LEAST_CHANCE) & mentions.is_place_name & gazetteer().inside(mentions.countries, places)
    return np.stack([*columns, mentions.forms, places]).astype(np.int64)[:, kept]
