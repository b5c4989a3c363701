"""Turns posts as read into posts as stored, in which whatever names a person is a keyed hash."""

import polars as pl

from groundswell.schema import HASHED, STORED_POSTS, conform
from groundswell.store.siphash import keyed_hashes
from groundswell.text.masking import mask_mentions, may_mention, mentions_in


def seal(posts: pl.DataFrame, key: bytes, keep_links: bool = False) -> pl.DataFrame:
    """`POSTS` to `STORED_POSTS`."""
    posts = posts.with_columns(pl.col("handle").fill_null(pl.col("author").str.to_lowercase()))
    rows = may_mention(posts["text"]).arg_true()
    naming = posts["text"].gather(rows)
    # A table's ids may be mere row numbers, which another table uses for other posts.
    identity = pl.concat_str("id", pl.coalesce("author", "text"), separator="\0")
    identities = posts.select(pl.when(pl.col("platform") == "table").then(identity).otherwise("id")).to_series()
    sealed = posts.with_columns(
        *(keyed_hashes(posts[name], key) for name in HASHED),
        id_check=keyed_hashes(identities, key, half=1),
        text=posts["text"].clone().scatter(rows, mask_mentions(naming)),
        mentions=_hashed_lists(posts["mentions"], key).fill_null(
            _spread(_hashed_lists(mentions_in(naming), key), rows, posts.height)
        ),
    )
    return conform(sealed if keep_links else sealed.drop("url"), STORED_POSTS)


def _hashed_lists(lists: pl.Series, key: bytes) -> pl.Series:
    rows = pl.DataFrame({"items": lists}).with_row_index().filter(pl.col("items").list.len() > 0).explode("items")
    hashed = rows.with_columns(keyed_hashes(rows["items"], key)).group_by("index").agg("items")
    spread = _spread(hashed["items"], hashed["index"], len(lists))
    return pl.select(pl.when(lists.is_not_null()).then(spread.fill_null([]))).to_series()


def _spread(values: pl.Series, rows: pl.Series, height: int) -> pl.Series:
    """A column that is null but for `values` at `rows`."""
    positions = pl.Series(dtype=pl.UInt32).clear(height).scatter(rows, pl.int_range(len(rows), eager=True))
    return values.gather(positions)
