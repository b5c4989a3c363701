"""What must never be stored again: deleted posts, and withdrawn or forgotten authors."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from groundswell.core.schema import TIME, conform, declare
from groundswell.store.siphash import keyed_hashes
from groundswell.store.store import write_table

# A tombstone holds for posts made up to `until`, or for all where that is null.
TOMBSTONES = declare({"kind": pl.String, "hash": pl.UInt64, "until": TIME})
# The columns in which each kind is looked for. A repost holds its original's text, and goes with it.
_COLUMNS = {
    "post": ("id", "alias", "repost_of"),
    "reposts": ("repost_of",),
    "author": ("author",),
    "handle": ("handle",),
    "geo": ("author",),
    "post geo": ("id",),
}
OF_PLACES = ("geo", "post geo")  # the kinds that leave the post, and take its place
_GEO = ("latitude", "longitude", "place", "place_country")
_MOST_FILES = 8


def from_removals(removals: pl.DataFrame, key: bytes | None) -> pl.DataFrame:
    """Tombstones for a service's notices. An account may come back, so its later posts are stored again.

    Without a key they name posts as read, and `hash` holds the ids themselves.
    """
    until = pl.when(pl.col("kind") != "post").then(pl.col("time").fill_null(datetime.now(UTC)))
    named = removals.select("kind", hash="value", until=until)
    if key is None:
        return named
    return conform(named.with_columns(keyed_hashes(named["hash"], key)), TOMBSTONES)


def for_reposts(posts: pl.LazyFrame, tombstones: pl.LazyFrame) -> pl.DataFrame:
    """Tombstones for the reposts of those posts whose authors have one."""
    people = tombstones.filter(pl.col("kind").is_in(["author", "handle"]))
    return hits(posts, people, "id").select(kind=pl.lit("reposts"), hash="id", until=pl.lit(None, TIME)).unique()


def scan(root: Path, files: list[str]) -> pl.LazyFrame:
    return pl.scan_parquet([root / name for name in files], glob=False) if files else pl.LazyFrame(schema=TOMBSTONES)


def add(root: Path, files: list[str], tombstones: pl.DataFrame) -> list[str]:
    """The files of tombstones with one more. When they are many, the smaller half become one."""
    if len(files) < _MOST_FILES:
        return [*files, write_table(root, "tombstones", tombstones)]
    by_size = sorted(files, key=lambda name: (root / name).stat().st_size)
    merged = pl.concat([scan(root, by_size[: _MOST_FILES // 2]).collect(), tombstones]).unique()
    return [*by_size[_MOST_FILES // 2 :], write_table(root, "tombstones", merged)]


def hits(posts: pl.LazyFrame, tombstones: pl.LazyFrame, *carried: str) -> pl.DataFrame:
    """The `carried` columns of the posts that a tombstone names, with its `kind`."""
    kinds = tombstones.select(pl.col("kind").unique()).collect()["kind"]
    if kinds.is_empty():
        return posts.select(*carried, kind=pl.lit("")).clear().collect()
    found = [
        posts.select(*carried, "time", hash=column)
        .drop_nulls("hash")
        .join(tombstones.filter(pl.col("kind") == kind), on="hash")
        for kind in kinds
        for column in _COLUMNS[kind]
    ]
    holds = pl.col("until").is_null() | (pl.col("time") <= pl.col("until"))
    return pl.concat(found).filter(holds).select(*carried, "kind").unique().collect()


def suspects(tombstones: pl.DataFrame) -> pl.Expr:
    """True for every post that `hits` would find, and for few others. It takes one pass over the posts."""
    return pl.any_horizontal(
        pl.col(column).is_in(named["hash"].implode())
        for (kind,), named in tombstones.group_by("kind")
        for column in _COLUMNS[kind]
    )


def apply(posts: pl.LazyFrame, named: pl.DataFrame) -> pl.LazyFrame:
    """The posts without those that tombstones remove, or without their places. `named` is the `hits` of each `row`."""
    unplaced = pl.col("row").is_in(named.filter(pl.col("kind").is_in(OF_PLACES))["row"].implode())
    removed = pl.col("row").is_in(named.filter(~pl.col("kind").is_in(OF_PLACES))["row"].implode())
    return posts.filter(~removed).with_columns(pl.when(~unplaced).then(pl.col(*_GEO)))
