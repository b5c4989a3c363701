"""Finds authors by the names that users give: an id, or a handle. The store holds only hashes of both."""

import re
from collections.abc import Sequence
from itertools import starmap

import polars as pl

from groundswell.core.schema import conform, declare
from groundswell.store.key import load_key
from groundswell.store.siphash import keyed_hashes
from groundswell.store.store import Store, scan_posts
from groundswell.store.tombstones import TOMBSTONES, scan

HASHED_HANDLES = declare({"author": pl.UInt64, "handle": pl.UInt64})
# What exports put in place of an author. Each such post counts as another person's.
PLACEHOLDERS = ("anonymous", "anon", "unknown", "redacted", "[redacted]", "deleted", "[removed]", "n/a", "-", "?")
BLUESKY_ADVICE = "Bluesky's stream names most authors by their DID alone, so give that, as in did:plc:abc123."
_LINK = re.compile(r"(?ai)(?:https?://)?(?:www\.)?((?:[a-z0-9-]+\.)+[a-z]{2,})(?:[/?][!-~]*)?")


def without_placeholders(posts: pl.DataFrame) -> pl.DataFrame:
    """`POSTS` in which a table's unknown author is null. The placeholder stays as the handle, for `forget`."""
    name = pl.col("author").str.to_lowercase()
    is_placeholder = (pl.col("platform") == "table") & name.is_in(PLACEHOLDERS)
    return posts.with_columns(
        author=pl.when(is_placeholder).then(None).otherwise("author"),
        handle=pl.col("handle").fill_null(pl.when(is_placeholder).then(name)),
    )


def hashes(names: Sequence[str], key: bytes) -> pl.Series:
    return keyed_hashes(pl.Series(names, dtype=pl.String), key)


def hashed_handles(handles: pl.DataFrame, key: bytes) -> pl.DataFrame:
    return pl.DataFrame({name: hashes(handles[name].to_list(), key) for name in HASHED_HANDLES})


def add_handles(store: Store, handles: pl.DataFrame) -> None:
    """Keep new `HASHED_HANDLES` with the next commit."""
    if handles.height:
        known = store.kept("handles", HASHED_HANDLES)
        if (new := handles.unique().join(known, HASHED_HANDLES.names(), "anti")).height:
            store.keep("handles", pl.concat([known, new]))


def bare(name: str) -> str:
    """A name without the sign that marks it as an account's."""
    return name.strip().removeprefix("@").removeprefix("/u/").removeprefix("u/")


def tombstones_for(store: Store, name: str) -> tuple[pl.DataFrame, bool]:
    """Tombstones for the author with this id or, if no post has that id, this handle; and whether anyone has it."""
    key, posts = load_key(store.root), scan_posts(store.root, store.post_files())
    ids, handle = hashes([name.strip(), bare(name)], key), hashes([bare(name).lower()], key)
    named, found = {"author": ids}, True
    if not posts.select(pl.col("author").is_in(ids.implode()).any()).collect().item():
        known = pl.concat([posts.select(HASHED_HANDLES.names()), store.kept("handles", HASHED_HANDLES).lazy()])
        owners = known.filter(pl.col("handle").is_in(handle.implode())).unique().collect()["author"]
        named, found = {"author": pl.concat([ids, owners.drop_nulls()]), "handle": handle}, len(owners) > 0
    rows = pl.concat(pl.DataFrame({"kind": kind, "hash": values}) for kind, values in named.items())
    return conform(rows.unique(), TOMBSTONES), found


def is_known(store: Store, name: str) -> bool:
    """Whether a name is that of a stored post's author, or of one who was forgotten."""
    named, found = tombstones_for(store, name)
    return (
        found or not scan(store.root, store.manifest.tombstones).join(named.lazy(), "hash", "semi").collect().is_empty()
    )


def tombstones_for_owners(handles: pl.DataFrame, tombstones: pl.LazyFrame) -> pl.DataFrame:
    """Tombstones for the authors who turn out to have a handle that was forgotten."""
    owners = handles.lazy().join(tombstones.filter(kind="handle"), left_on="handle", right_on="hash")
    return conform(owners.select(kind=pl.lit("author"), hash="author").unique().collect(), TOMBSTONES)


def owners(store: Store, names: Sequence[str]) -> tuple[int, ...]:
    """The hashes of the authors who are known to go by these handles, though their posts do not say so."""
    if not names or "handles" not in store.manifest.kept:
        return ()
    wanted = hashes([bare(name).lower() for name in names], load_key(store.root))
    return tuple(
        store.kept("handles", HASHED_HANDLES).filter(pl.col("handle").is_in(wanted.implode()))["author"].sort()
    )


def mask_own_domains(posts: pl.DataFrame, handles: pl.LazyFrame, key: bytes) -> pl.DataFrame:
    """A few stored posts, with a domain that is the author's handle shown as a mention. On Bluesky any can be."""
    known = set(handles.join(posts.lazy(), "author", "semi").collect().iter_rows())
    if not known:
        return posts

    def masked(author: int, text: str) -> str:
        return _LINK.sub(
            lambda link: "@user" if (author, hashes([link[1].lower()], key)[0]) in known else link[0], text
        )

    return posts.with_columns(
        text=pl.Series(list(starmap(masked, posts["author", "text"].iter_rows())), dtype=pl.String)
    )


def advice(store: Store) -> str:
    """What to give in place of a name that matches nobody."""
    if has_bluesky_posts(store):
        return BLUESKY_ADVICE
    return "Give the author's id or handle as the posts' files or the service spell it."


def has_bluesky_posts(store: Store) -> bool:
    return scan_posts(store.root, store.post_files()).select((pl.col("platform") == "bluesky").any()).collect().item()
