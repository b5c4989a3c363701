"""A period's posts, tokenised and placed once for every use."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.large import set_aside
from groundswell.text import Tokens, tokenise
from groundswell.text.kinds import kinds_of, read
from groundswell.text.terms import as_terms

# Columns that nothing reads after tokenising, and after placing. Even when null, they take memory in a large period.
_READ = ("hashtags", "links", "url", "edited", "id_kind", "origin", "reading", "other_origins")
_PLACED_BY = ("latitude", "longitude", "place", "place_country", "profile_location", "community")

TEXT = pl.col("text")
DIGEST = (TEXT.hash() % 2**32).cast(pl.UInt32).alias("digest")  # orders posts, whatever the store's key

Piece = Callable[[], pl.DataFrame]  # reads some stored posts with their `period`, the same ones at each call


class Placer(Protocol):
    def place(self, posts: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """The columns that say where each post is."""


@dataclass(frozen=True)
class PeriodPosts:
    """The posts of one period, or of several small ones in their order. Detectors are given one at a time.

    A period's rows come in no particular order, and no result may depend on it or on the values of the hashes.

    `posts` has `period`, `digest` and most columns of `STORED_POSTS`, with `location` as derived (null for an
    unplaced post) and its `country`, `state` and `city` (null where unknown). `tokens` has a row for each post, and
    holds its hashtags and links whether they came in the text or beside it.

    `posts` also has `subkind`, a position in `SUBKINDS` or -1, and the `probability` that the post reports a hazard.
    The post is of its subkind's kind if that is at least a half.
    """

    posts: pl.DataFrame
    tokens: Tokens
    terms: Tokens  # the tokens with their stop words flagged, and with words and pairs in Chinese and Japanese
    pieces: Sequence[Piece] = ()  # from which the text is read again, if `posts` lacks it

    def where(self, chosen: NDArray[np.bool_]) -> "PeriodPosts":
        """The chosen posts, with the same vocabularies."""
        return PeriodPosts(self.posts.filter(chosen), self.tokens.where(chosen), self.terms.where(chosen))

    def bounds(self) -> list[int]:
        """The first row of each period, and then the number of rows."""
        periods = self.posts["period"].to_numpy()
        return [0, *(np.flatnonzero(periods[1:] != periods[:-1]) + 1).tolist(), len(periods)]

    def split(self) -> Iterator["PeriodPosts"]:
        """Each period's posts, with vocabularies of their own."""
        if len(bounds := self.bounds()) == 2:
            yield self
            return
        own_terms = None if self.terms.terms is self.tokens.terms else self.terms.split(bounds)
        for (first, end), tokens in zip(pairwise(bounds), self.tokens.split(bounds), strict=True):
            flags = self.terms.flags[self.terms.offsets[first] : self.terms.offsets[end]]
            terms = next(own_terms) if own_terms else replace(tokens, flags=flags)
            yield PeriodPosts(self.posts.slice(first, end - first), tokens, terms)

    def texts(self, rows: NDArray[np.integer], form: pl.Expr = TEXT) -> pl.Series:
        """The `text` of these rows, which ascend, or an expression of it."""
        parts, first = [], 0
        for read_piece in self.pieces or [lambda: self.posts]:
            texts = read_piece()["text"]
            own = rows[slice(*np.searchsorted(rows, [first, first + len(texts)]))] - first
            part, first = texts[own].to_frame().select(form).to_series(), first + len(texts)
            parts.append(part + "" if self.pieces and part.dtype == pl.String else part)  # a copy frees the piece
        return pl.concat(parts)

    def kinds(self) -> pl.Series:
        """The name of each post's kind."""
        return kinds_of(self.posts["subkind"].to_numpy(), self.posts["probability"].to_numpy())

    def authors(self) -> pl.Series:
        """A hash of each post's author. Each post without an author counts as another person's."""
        return self.posts.select(pl.coalesce("author", "id_check", "id")).to_series()

    def rows_of(self, ids: pl.Series, periods: pl.Series | None = None) -> NDArray[np.int32]:
        """The row of the post that each id or alias names, as `reply_to` and `repost_of` name a post's parent.

        It is -1 for a null, for a post that is not among these, and for an id that several posts have, as the posts
        of two tables may. With `periods`, each id is sought in its own period alone.
        """
        found = np.full(len(ids), -1, np.int32)
        if ids.null_count() == len(ids):
            return found
        asked = pl.DataFrame({"name": ids, "period": self.posts["period"][0] if periods is None else periods})
        asked = asked.with_columns(pl.col("period").cast(pl.Int32)).with_row_index("at").drop_nulls()
        rows, is_asked = self.posts.with_row_index("row"), pl.col("name").is_in(asked["name"].implode())
        named = pl.concat(rows.select("row", "period", name=column).filter(is_asked) for column in ("id", "alias"))
        pairs = asked.join(named.unique().unique(["name", "period"], keep="none"), ["name", "period"])
        found[pairs["at"].to_numpy()] = pairs["row"].to_numpy()
        return found

    @classmethod
    def prepare(cls, period: int, posts: pl.DataFrame, locator: Placer) -> "PeriodPosts":
        """Tokenise, place and classify one period's stored posts."""
        return cls.from_pieces([lambda: posts.with_columns(period=pl.lit(period, pl.Int32))], locator)

    @classmethod
    def from_pieces(cls, pieces: Sequence[Piece], locator: Placer) -> "PeriodPosts":
        """The same for posts that are read piece by piece. If there are several pieces, their text is not kept."""
        parts, again = [], pieces if len(pieces) > 1 else ()

        def texts_of(read_piece: Piece) -> pl.Series:
            posts = read_piece()
            parts.append(posts.with_columns(DIGEST).drop(*_READ, *(["text"] if again else [])))
            return _whole_text(posts)

        tokens = tokenise(map(texts_of, pieces))
        posts = pl.concat(parts)
        parts.clear()
        set_aside()
        posts = posts.drop(_PLACED_BY).with_columns(locator.place(posts, tokens))
        return cls.classified(posts, tokens, again)

    @classmethod
    def classified(cls, posts: pl.DataFrame, tokens: Tokens, pieces: Sequence[Piece] = ()) -> "PeriodPosts":
        """From posts that are placed and tokenised, and have their `period` and `digest`."""
        set_aside()
        reading = read(tokens)
        set_aside()
        posts = posts.with_columns(subkind=reading.subkind, probability=reading.probability)
        return cls(posts, tokens, as_terms(tokens, reading.flags), pieces)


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
