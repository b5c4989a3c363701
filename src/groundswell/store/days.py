"""The files of one UTC day: writing new posts, and settling them among the stored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.files import atomic, unique_name
from groundswell.store import copies, stored_copies, tombstones
from groundswell.store.manifest import DAY, QUARTER, QUARTERS, Day
from groundswell.store.store import LINKS, Loss, scan_posts, write_table

MICROS = pl.col("time").dt.epoch("us")
NOT_NAMED = pl.DataFrame(schema={"row": pl.UInt32, "origin": pl.UInt64, "kind": pl.String})
_MOST_POSTS = 30_000  # in a file, all of which are written again when one is deleted. See benchmarks/deletes.py.
_SMALL, _MOST_SMALL = 10_000, 4  # a day with too many small files has them merged
_MERGED_AT_ONCE = 250_000
_WRITERS = 4  # threads, which mostly wait for Polars and for the disk; by judgement


def _filled(posts: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column for column in posts if column.null_count() < posts.height or column.name == "time"])


def _write(root: Path, posts: pl.DataFrame) -> dict[str, int]:
    if posts.is_empty():
        return {}
    files, n_files = {}, ceil(posts.height / _MOST_POSTS)
    for piece in posts.iter_slices(ceil(posts.height / n_files)):
        files[write_table(root, "posts", _filled(piece), f"{piece['time'][0].date()}-")] = piece.height
    return files


def stage(root: Path, posts: pl.DataFrame) -> dict[int, dict[str, int]]:
    """Write stored posts into a file for each of their days."""
    days = _filled(posts).with_columns(day=MICROS // DAY).partition_by("day", as_dict=True, include_key=False)
    with ThreadPoolExecutor(_WRITERS) as threads:
        return dict(zip((day for (day,) in days), threads.map(partial(_write, root), days.values()), strict=True))


@dataclass(frozen=True)
class Change:
    """What is to happen to a day."""

    root: Path
    number: int
    day: Day
    staged: dict[str, int] = field(default_factory=dict)
    tombstones: list[str] = field(default_factory=list)  # the files of all, which the staged posts are checked against
    cutoff: int = 0
    expired_before: int = 0
    read_before: frozenset[int] = frozenset()  # origins among the staged that have stored posts too
    copies: Mapping[str, pl.DataFrame] | None = None  # `stored_copies.find`, if that was done over several days
    recount: bool = False  # whether what tombstones and the cutoff remove changes past scans too
    named: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # `named_by_file`, for the stored files


@dataclass(frozen=True)
class Settled:
    day: Day
    ids: Path | None = None  # a file of the day's sorted ids, if it gained posts
    copies: Counter[int] = field(default_factory=Counter)  # dropped, by origin
    barred: Counter[int] = field(default_factory=Counter)  # staged posts that a tombstone or the cutoff kept out
    loss: Loss | None = None


def settle(change: Change) -> Settled:
    """The day without copies and without what is removed."""
    root, old = change.root, change.day
    files, found, dropped = {**old.files, **change.staged}, change.copies or {}, Counter[int]()
    tally = lru_cache(1)(partial(tally_of, root))  # mostly, the files stay as they are
    if change.staged:
        ids = tally(*files).ids
        found, dropped = stored_copies.within_day(root, list(old.files), list(change.staged), ids, change.read_before)
    named_in = dict(change.named)
    if change.staged and change.tombstones:
        posts = scan_posts(root, change.staged, row_index_name="row")
        named_in |= named_by_file(posts, tombstones.scan(root, change.tombstones), change.staged)
    kept, barred, noticed = dict[str, int](), Counter[int](), []
    gained = lost = beaten = False
    for name, rows in files.items():
        own, named = found.get(name, stored_copies.NONE), named_in.get(name, NOT_NAMED).vstack(_too_old(change, name))
        if own.is_empty() and named.is_empty():
            kept[name] = rows
            gained |= name in change.staged
            continue
        before = scan_posts(root, [name], row_index_name="row").collect()
        pieces = _write(root, tombstones.apply(stored_copies.apply(before.lazy(), own), named).drop("row").collect())
        kept |= pieces
        if name in change.staged:
            gained |= bool(pieces)
            barred.update(_barred(named, own))
        else:
            beaten |= own["is_copy"].any()
            lost |= not named.is_empty()
            noticed.append(
                before[named["row"], [*LINKS, "time"]].with_columns(removed=~named["kind"].is_in(tombstones.OF_PLACES))
            )
    if kept == old.files:
        return Settled(old, None, dropped, barred)
    kept = _compact(root, kept)
    day = recounted(change.number, old, kept, tally(*kept), change.expired_before)
    day = changed(day, counts=gained or beaten or (lost and change.recount), posts=lost)
    if not gained:
        only_notices = lost and day.revision == old.revision and change.cutoff <= change.number * DAY
        return Settled(day, None, dropped, barred, Loss(old.content, pl.concat(noticed)) if only_notices else None)
    path = root / "staging" / f"{day.content}.ids"
    with atomic(path, durable=False) as temporary:
        temporary.write_bytes(tally(*kept).ids.data)
    return Settled(day, path, dropped, barred)


def named_by_file(posts: pl.LazyFrame, named_by: pl.LazyFrame, files: Mapping[str, int]) -> dict[str, pl.DataFrame]:
    """The `row`, `origin` and `kind` of each post that a tombstone names, by file and with rows counted within it.

    The `row` of `posts` counts through all the `files`.
    """
    named = tombstones.hits(posts, named_by, "row", "origin")
    names, starts = list(files), np.cumsum([0, *files.values()])
    file = np.searchsorted(starts, named["row"].to_numpy(), "right") - 1
    named = named.with_columns((named["row"] - pl.Series(starts[file])).cast(pl.UInt32), file=file)
    return {names[at]: part for (at,), part in named.partition_by("file", as_dict=True, include_key=False).items()}


def _too_old(change: Change, name: str) -> pl.DataFrame:
    """The posts of a file from before the cutoff, in the form of `named_by_file`."""
    if change.cutoff <= change.number * DAY:
        return NOT_NAMED
    posts = scan_posts(change.root, [name], row_index_name="row")
    return posts.filter(MICROS.lt(change.cutoff)).select("row", "origin", kind=pl.lit("old")).collect()


def _barred(named: pl.DataFrame, found: pl.DataFrame) -> Iterable[int]:
    removed = (
        named.filter(~pl.col("kind").is_in(tombstones.OF_PLACES))
        .unique("row")
        .join(found.filter("is_copy"), "row", "anti")
    )
    return removed["origin"].fill_null(copies.COLLECTED)


def changed(day: Day, counts: bool, posts: bool = True) -> Day:
    """The day with new tokens: for what holds its posts, and also for what was counted in them."""
    content = unique_name() if posts or counts else day.content
    return replace(day, content=content, revision=unique_name() if counts else day.revision)


@dataclass(frozen=True)
class Edit:
    """Takes out the `removed` posts, and sets `columns` in the files that hold any of those or of the `edited`."""

    removed: pl.Expr = field(default_factory=lambda: pl.lit(False))
    columns: tuple[pl.Expr, ...] = ()
    edited: pl.Expr = field(default_factory=lambda: pl.lit(False))
    recount: bool = False  # whether past counts and scans are made again


def edit_day(task: tuple[Path, int, Day, int, Edit]) -> Day:
    root, number, day, expired_before, edit = task
    files: dict[str, int] = {}
    for name, rows in day.files.items():
        posts = scan_posts(root, [name])
        if posts.select((edit.removed | edit.edited).any()).collect().item():
            files |= _write(root, posts.remove(edit.removed).with_columns(edit.columns).collect())
        else:
            files[name] = rows
    if files == day.files:
        return day
    edited = recounted(number, day, files, tally_of(root, *files), expired_before)
    lost = sum(files.values()) < sum(day.files.values())
    return changed(edited, counts=lost and edit.recount, posts=lost)


def _compact(root: Path, files: dict[str, int]) -> dict[str, int]:
    small = [name for name, rows in files.items() if rows < _SMALL]
    if len(small) <= _MOST_SMALL:
        return files
    groups = np.cumsum([files[name] for name in small]) // _MERGED_AT_ONCE
    merged = {name: rows for name, rows in files.items() if rows >= _SMALL}
    for group in np.unique(groups):
        merged |= _write(root, scan_posts(root, np.array(small)[groups == group].tolist()).collect())
    return merged


class Tally(NamedTuple):
    """What one reading of a day's files tells."""

    ids: NDArray[np.uint64]  # sorted
    quarters: NDArray[np.int64]  # as in `Day`, as are the rest
    labelled: int
    authored: int
    most_by_one: int
    collected: int


def tally_of(root: Path, *files: str) -> Tally:
    posts = scan_posts(root, files).select("id", "time", "author", "location", "origin").collect()
    authors = np.sort(posts["author"].drop_nulls().to_numpy())
    author_bounds = np.flatnonzero(np.concatenate([[True], authors[1:] != authors[:-1], [True]]))
    return Tally(
        ids=np.sort(posts["id"].to_numpy()),
        quarters=np.bincount(posts["time"].to_physical().to_numpy() % DAY // QUARTER, minlength=QUARTERS),
        labelled=posts.height - posts["location"].null_count(),
        authored=len(authors),
        most_by_one=int(np.diff(author_bounds).max()) if len(authors) else 0,
        collected=posts["origin"].null_count(),
    )


def recounted(number: int, day: Day, files: dict[str, int], tally: Tally, expired_before: int) -> Day:
    """The day with these files, and the numbers of their posts."""
    expired = number * DAY + np.arange(QUARTERS) * QUARTER < expired_before
    return replace(
        day,
        files=files,
        quarters=np.where(expired, day.quarters, tally.quarters).tolist(),
        labelled=tally.labelled,
        authored=tally.authored,
        most_by_one=tally.most_by_one,
        collected=tally.collected,
    )
