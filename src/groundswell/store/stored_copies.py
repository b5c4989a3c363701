"""Applies the rule for copies to the store's files."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.store import copies
from groundswell.store.store import scan_posts

# The rows of a file that change: a copy goes, and the post that stays learns where its copies came from.
NONE = pl.DataFrame(schema={"row": pl.UInt32, "is_copy": pl.Boolean, "other_origins": pl.List(pl.UInt64)})
Found = tuple[dict[str, pl.DataFrame], Counter[int]]  # those rows by file, and the number of copies by origin


def repeated(ids: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The values that a sorted array holds more than once."""
    return np.unique(ids[1:][ids[1:] == ids[:-1]])


def within_day(
    root: Path,
    stored: Sequence[str],
    staged: Sequence[str],
    sorted_ids: NDArray[np.uint64],
    read_before: Collection[int],
) -> Found:
    """The copies among a day's files. Rows that were corrected in a file `read_before` may have another id."""
    ids = repeated(sorted_ids)
    if not len(ids) and not (read_before and stored):
        return {}, Counter()
    suspects = pl.col("id").is_in(pl.Series(ids).implode())
    if read_before and stored:
        origins = pl.Series(list(read_before), dtype=pl.UInt64).implode()
        suspects |= copies.ORIGINS.list.eval(pl.element().is_in(origins)).list.any()
    incoming = pl.col("file") >= len(stored)
    rows = _facts(root, [*stored, *staged], suspects)
    return _find(rows.with_columns(incoming=incoming, source=pl.when(incoming).then("origin")), [*stored, *staged])


def across_days(root: Path, files: Sequence[str], ids: pl.Series) -> Found:
    """The copies among the posts with these ids, in files that are each settled within their day."""
    rows = _facts(root, files, pl.col("id").is_in(ids.implode()))
    return _find(rows.with_columns(incoming=False, source=pl.col("time").dt.date()), files)


def apply(posts: pl.LazyFrame, found: pl.DataFrame) -> pl.LazyFrame:
    """A file's posts, numbered by `row`, with the changes that were found for it."""
    if found.is_empty():
        return posts
    posts = posts.remove(pl.col("row").is_in(found.filter("is_copy")["row"].implode()))
    return posts.update(found.lazy().remove("is_copy").drop("is_copy"), on="row")


def _facts(root: Path, files: Sequence[str], chosen: pl.Expr) -> pl.DataFrame:
    return pl.concat(
        copies.facts(scan_posts(root, [name], row_index_name="row").filter(chosen), "row", pl.lit(at).alias("file"))
        for at, name in enumerate(files)
    ).collect()


def _find(rows: pl.DataFrame, files: Sequence[str]) -> Found:
    winner = copies.winners(rows)
    rows = rows.with_columns(pl.col("origin").fill_null(copies.COLLECTED), winner=winner).with_row_index("position")
    beaten = rows.filter(pl.col("winner") != pl.col("position"))
    brought = beaten.select("origins", position="winner").explode("origins").group_by("position").agg(new="origins")
    informed = rows.join(brought, "position").filter(pl.col("new").list.set_difference("origins").list.len() > 0)
    others = pl.col("origins").list.set_union("new").list.set_difference(pl.concat_list("origin"))
    changes = pl.concat(
        [
            beaten.select("file", "row", is_copy=True),
            informed.select("file", "row", is_copy=False, other_origins=others),
        ],
        how="diagonal",
    )
    # A copy counts for the file that was read later, whichever of the two rows stays.
    kept = rows[beaten["winner"]]
    later = beaten["origin"].zip_with(
        (beaten["reading"] >= kept["reading"]).fill_null(beaten["incoming"]), kept["origin"]
    )
    by_file = changes.partition_by("file", as_dict=True, include_key=False)
    return {files[at]: part for (at,), part in by_file.items()}, Counter(dict(later.value_counts().iter_rows()))
