"""Posts from files as a frame, without a workspace."""

import os
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from groundswell.core.parallel import cores
from groundswell.core.schema import POSTS, REMOVALS, SKIPPED, stack
from groundswell.core.words import count
from groundswell.sources import TableOptions, bad_records, list_files, read_batches
from groundswell.sources.files import as_file
from groundswell.store.authors import without_placeholders
from groundswell.store.copies import with_id_kinds
from groundswell.store.frames import without_copies, without_removed


def read_posts(path: str | os.PathLike[str], columns: Mapping[str, str] = {}, **options: Any) -> pl.DataFrame:
    """Read the posts of a file, a folder, a glob or an s3:// URL.

    Parameters
    ----------
    path
        A platform's records or export, a feed, or any table, packed or not. The content tells the format.
    columns
        For a table, the names of columns that are not recognised, such as ``{"text": "remark"}``.
    **options
        `timezone` for times without an offset (default UTC), and the `[tables]` settings `encoding`, `date_order`,
        `decimal` and `sheet`.

    Returns
    -------
    The posts that a workspace would store, in order of time, but with ids and authors as they are. Copies that were
    dropped and records that were skipped draw a warning.
    """
    files, frames, removals = list_files([os.fspath(path)], Path.cwd()) or [as_file(path)], [], []
    with ThreadPoolExecutor(cores()) as threads:
        read = list(threads.map(lambda file: list(read_batches(file, TableOptions(**options), columns)), files))
    for origin, (file, batches) in enumerate(zip(files, read, strict=True), 1):
        skipped = stack((batch.skipped for batch in batches), SKIPPED)
        notes = [warning for batch in batches for warning in batch.warnings]
        for note in [*notes, bad_records.summary(file.name, skipped)] if skipped.height else notes:
            warnings.warn(note, stacklevel=2)
        posts = stack((with_id_kinds(without_placeholders(batch.posts)) for batch in batches), POSTS)
        frames.append(posts.with_columns(origin=pl.lit(origin, pl.UInt64)))
        removals += [batch.removals for batch in batches]
    posts = _with_own_ids(distinct_posts(pl.concat(frames), stacklevel=3))
    return without_removed(posts, stack(removals, REMOVALS)).drop("origin", "id_kind").sort("time", "id", "text")


def distinct_posts(posts: pl.DataFrame, stacklevel: int) -> pl.DataFrame:
    """`without_copies`, with a warning that says how many there were."""
    distinct = without_copies(posts)
    if dropped := posts.height - distinct.height:
        warnings.warn(f"Dropped {count(dropped, 'copy', 'copies')} of other posts.", stacklevel=stacklevel)
    return distinct


def _with_own_ids(posts: pl.DataFrame) -> pl.DataFrame:
    """Equal rows were given one id by the reader. Number them, so that they stay different posts from here on."""
    if "made" not in posts["id_kind"]:
        return posts
    number = posts.select(pl.when(id_kind="made").then(pl.int_range(pl.len()).over("id"))).to_series()
    return posts.with_columns(id=pl.when(number > 0).then(pl.col("id") + "-" + number.cast(pl.String)).otherwise("id"))
