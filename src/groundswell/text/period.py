"""A period's posts, tokenised and placed once for every use."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text import Tokens, tokenise
from groundswell.text.kinds import kinds_of, read
from groundswell.text.terms import as_terms

# Columns that nothing reads after tokenising and placing. Even when null, they take memory in a large period.
_DROPPED = (
    *("hashtags", "links", "latitude", "longitude", "place", "place_country", "profile_location", "community"),
    *("url", "edited", "id_kind", "origin", "reading", "other_origins"),
)


class Placer(Protocol):
    def place(self, posts: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """The columns that say where each post is."""


@dataclass(frozen=True)
class PeriodPosts:
    """Rows come in no particular order, and no result may depend on it or on the values of the hashes.

    `posts` has most columns of `STORED_POSTS`, with `location` as derived (null for an unplaced post) and its
    `country`, `state` and `city` (null where unknown). `tokens` has a row for each post, and holds its hashtags and
    links whether they came in the text or beside it.

    `posts` also has `subkind`, a position in `SUBKINDS` or -1, and the `probability` that the post reports a hazard.
    The post is of its subkind's kind if that is at least a half.
    """

    period: int
    posts: pl.DataFrame
    tokens: Tokens
    terms: Tokens  # the tokens with their stop words flagged, and with words and pairs in Chinese and Japanese

    def where(self, chosen: NDArray[np.bool_]) -> "PeriodPosts":
        """The chosen posts, with the same vocabularies."""
        return PeriodPosts(self.period, self.posts.filter(chosen), self.tokens.where(chosen), self.terms.where(chosen))

    def kinds(self) -> pl.Series:
        """The name of each post's kind."""
        return kinds_of(self.posts["subkind"].to_numpy(), self.posts["probability"].to_numpy())

    def authors(self) -> pl.Series:
        """A hash of each post's author. Each post without an author counts as another person's."""
        return self.posts.select(pl.coalesce("author", "id_check", "id")).to_series()

    def rows_of(self, ids: pl.Series) -> NDArray[np.int32]:
        """The row of the post that each id or alias names, as `reply_to` and `repost_of` name a post's parent.

        It is -1 for a null, for a post that is not among these, and for an id that several posts have, as the posts
        of two tables may.
        """
        if ids.null_count() == len(ids):
            return np.full(len(ids), -1, np.int32)
        rows = self.posts.select("id", "alias", row=pl.int_range(pl.len(), dtype=pl.Int32))
        named = pl.concat(rows.select("row", name=column) for column in ("id", "alias")).drop_nulls().unique()
        found = ids.to_frame("name").join(named.unique("name", keep="none"), "name", "left", maintain_order="left")
        return found["row"].fill_null(-1).to_numpy(writable=True)

    @classmethod
    def prepare(cls, period: int, posts: pl.DataFrame, locator: Placer) -> "PeriodPosts":
        """Tokenise, place and classify stored posts."""
        tokens = tokenise(_whole_text(posts))
        return cls.classified(period, posts.drop(_DROPPED).with_columns(locator.place(posts, tokens)), tokens)

    @classmethod
    def classified(cls, period: int, posts: pl.DataFrame, tokens: Tokens) -> "PeriodPosts":
        """Placed and tokenised posts, with `subkind` and `probability` added."""
        reading = read(tokens)
        posts = posts.with_columns(subkind=reading.subkind, probability=reading.probability)
        return cls(period, posts, tokens, as_terms(tokens, reading.flags))


def _whole_text(posts: pl.DataFrame) -> pl.Series:
    """The text with the hashtags and links that came beside it. Those links replace the text's shortened ones."""
    text = pl.col("text")
    if posts["links"].list.len().sum():
        full = text.str.replace_all(r"https?://\S+", "") + "\n" + pl.col("links").list.join(" ")
        text = pl.when(pl.col("links").list.len() > 0).then(full).otherwise(text)
    if posts["hashtags"].list.len().sum():
        tagged = text + "\n#" + pl.col("hashtags").list.join(" #")
        text = pl.when(pl.col("hashtags").list.len() > 0).then(tagged).otherwise(text)
    return posts.select(text).to_series()
