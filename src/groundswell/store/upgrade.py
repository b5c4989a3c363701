"""Brings a store of an earlier format up to the present one. Readers can use such a store as it is."""

import polars as pl

from groundswell.core.parallel import Workers
from groundswell.store import authors, tombstones
from groundswell.store.days import Edit, recounted, tally_of
from groundswell.store.key import checked_key, load_key
from groundswell.store.manifest import FORMAT
from groundswell.store.merge import edit_posts
from groundswell.store.store import Store


def upgrade(store: Store, workers: Workers) -> None:
    """From format 1. The caller holds the lock, and commits."""
    manifest = store.manifest
    manifest.key_check = checked_key(store.root, "")
    for number, day in manifest.days.items():
        manifest.days[number] = recounted(
            number, day, day.files, tally_of(store.root, *day.files), manifest.expired_before
        )
    # It took a placeholder such as "anonymous" for an author. One that was forgotten stays so, now as a handle.
    spellings = [spell(name) for name in authors.PLACEHOLDERS for spell in (str.lower, str.title, str.upper)]
    key = load_key(store.root)
    placeholders = pl.LazyFrame(
        {"as_author": authors.hashes(spellings, key), "hash": authors.hashes([name.lower() for name in spellings], key)}
    )
    forgotten = tombstones.scan(store.root, manifest.tombstones).filter(kind="author").select("until", as_author="hash")
    as_handles = (
        placeholders.join(forgotten, "as_author").select(pl.lit("handle").alias("kind"), "hash", "until").collect()
    )
    if as_handles.height:
        manifest.tombstones = tombstones.add(store.root, manifest.tombstones, as_handles)
    nobody = (pl.col("platform") == "table") & pl.col("author").is_in(
        authors.hashes(spellings, key).implode()
    ).fill_null(False)
    # Its collectors did not ask whether a post may be quoted.
    collected = pl.col("origin").is_null()
    columns = pl.when(~nobody).then("author"), pl.when(collected).then(pl.lit("unknown")).alias("quoting")
    edit_posts(store, Edit(columns=columns, edited=nobody | collected), workers)
    store.cache.clear("examples")
    # Format 1 took some different posts for copies, and did not record where copies came from. Read every file again.
    for entry in manifest.inputs.values():
        entry.stamp = ""
    manifest.format = FORMAT
