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
    holders = np.searchsorted(np.cumsum(words_in_token), np.stack([first, last]), "right")
    first_word, last_word = search.texts.words[first], search.texts.words[last]
    before = np.where(forms & 1, affixes().before[search.affix[first_word]], 0)
    after = np.where(forms & 2, affixes().after[search.affix[last_word]], 0)
    offsets = np.stack(
        [search.offsets[first_word] + before, search.offsets[last_word] + search.sizes[last_word] - after]
    )
    start, end = character_spans(texts, rows, token_starts[holders], offsets)
    kept = ~_repeats(rows, places, words_in_token[holders[0]] > last - first + 1)
    return pl.DataFrame({"row": rows, "start": start, "end": end}).filter(kept), places[kept].astype(np.int32)


def _repeats(rows: NDArray[np.int64], places: NDArray[np.int64], in_longer_tag: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The names inside longer hashtags whose place the text has anyway: by itself, or in an earlier such hashtag.

    In "Lima is shaking #LimaQuake #PrayForLima" the hashtags label the subject, and Lima is named once.
    """
    order = np.argsort(in_longer_tag, kind="stable")
    repeats = in_longer_tag.copy()
    repeats[order[np.unique((rows << 32 | places)[order], return_index=True)[1]]] = False
    return repeats


def _names(mentions: Mentions, first_text: int) -> NDArray[np.int64]:
    """Five rows: the text, first word, last word, forms and place of the mentions that name a place."""
    places, chances = mentions.resolve()
    first_word = mentions.search.texts.offsets[first_text]
    columns = (mentions.texts + first_text, mentions.first + first_word, mentions.last + first_word)
    kept = (chances[:, 3] > _LEAST_CHANCE) & mentions.is_place_name & gazetteer().inside(mentions.countries, places)
    return np.stack([*columns, mentions.forms, places]).astype(np.int64)[:, kept]
