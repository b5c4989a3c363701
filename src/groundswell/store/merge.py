"""Brings staged posts and new tombstones into a store's manifest, day by day."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.core.parallel import Workers
from groundswell.store import stored_copies, tombstones
from groundswell.store.days import MICROS, Change, Edit, Settled, edit_day, named_by_file, settle
from groundswell.store.manifest import DAY, QUARTER, Day
from groundswell.store.store import LINKS, Store, scan_posts

_IDS_AT_ONCE, _FILES_AT_ONCE = 16_000_000, 100


@dataclass
class Merged:
    """The staged posts that were not stored, by origin."""

    copies: Counter[int] = field(default_factory=Counter)
    barred: Counter[int] = field(default_factory=Counter)  # deleted, forgotten, or older than the cutoff


def merge(
    store: Store,
    staged: Mapping[int, dict[str, int]],
    removed: pl.DataFrame,
    workers: Workers,
    recount: bool = False,
    read_before: frozenset[int] = frozenset(),
) -> Merged:
    """Apply staged files, new tombstones and the manifest's cutoff. The caller commits.

    `read_before` has the origins among the staged that were read at an earlier time too.
    """
    manifest, root = store.manifest, store.root
    touched = {*staged, *(number for number, day in manifest.days.items() if _straddles(store, number, day))}
    removed = _with_reposts(store, [name for files in staged.values() for name in files], removed)
    named: dict[str, pl.DataFrame] = {}
    if removed.height:
        manifest.tombstones = tombstones.add(root, manifest.tombstones, removed)
        files = {name: rows for day in manifest.days.values() for name, rows in day.files.items()}
        named = named_by_file(_suspects(store, removed), removed.lazy(), files)
        touched.update(number for number, day in manifest.days.items() if not named.keys().isdisjoint(day.files))
    changes = [
        Change(
            root,
            number,
            manifest.days.get(number, Day()),
            staged.get(number, {}),
            manifest.tombstones,
            manifest.cutoff,
            manifest.expired_before,
            read_before,
            recount=recount,
            named={name: named[name] for name in manifest.days.get(number, Day()).files if name in named},
        )
        for number in sorted(touched)
    ]
    merged, gained = Merged(), {}
    for number, settled in _settle(store, changes, workers).items():
        merged.copies += settled.copies
        merged.barred += settled.barred
        if settled.ids:
            gained[number] = settled.ids
    if gained:
        merged.copies += _settle_across_days(store, gained, workers)
    return merged


def edit_posts(store: Store, edit: Edit, workers: Workers) -> int:
    """Apply an edit to the stored posts, and return how many it removed. The caller commits."""
    numbers = with_days(store).filter(edit.removed | edit.edited).select("day").unique().collect()["day"]
    return edit_days(store, dict.fromkeys(numbers, edit), workers)


def edit_days(store: Store, edits: Mapping[int, Edit], workers: Workers) -> int:
    """`edit_posts`, with an edit for each day."""
    manifest, before = store.manifest, store.manifest.posts
    tasks = [(store.root, number, manifest.days[number], manifest.expired_before, edits[number]) for number in edits]
    for number, day in zip(edits, workers.map(edit_day, tasks, "Rewriting days"), strict=True):
        manifest.set_day(number, day)
    return before - manifest.posts


def _suspects(store: Store, removed: pl.DataFrame) -> pl.LazyFrame:
    """The few stored posts that these tombstones may name. Their `row` counts through all the files."""
    if not store.manifest.posts:
        return scan_posts(store.root, []).with_row_index("row")
    posts = scan_posts(store.root, store.post_files(), row_index_name="row").filter(tombstones.suspects(removed))
    return posts.select("row", "origin", "time", "handle", *LINKS).collect().lazy()


def _with_reposts(store: Store, staged: list[str], removed: pl.DataFrame) -> pl.DataFrame:
    """New tombstones, and those for the reposts of what is removed for its author."""
    found = [removed]
    if removed.height:
        found.append(tombstones.for_reposts(with_days(store), removed.lazy()))
    if staged and (removed.height or store.manifest.tombstones):
        known = pl.concat([tombstones.scan(store.root, store.manifest.tombstones), removed.lazy()])
        found.append(tombstones.for_reposts(scan_posts(store.root, staged), known))
    return pl.concat(found)


def _straddles(store: Store, number: int, day: Day) -> bool:
    """Whether a day may hold posts from before the cutoff."""
    return bool(day.files) and any(day.quarters[: max(0, (store.manifest.cutoff - number * DAY) // QUARTER)])


def with_days(store: Store) -> pl.LazyFrame:
    """All the stored posts, with the number of their `day`."""
    return scan_posts(store.root, store.post_files()).with_columns(day=MICROS // DAY)


def _settle(store: Store, changes: list[Change], workers: Workers) -> dict[int, Settled]:
    results = dict(
        zip((change.number for change in changes), workers.map(settle, changes, "Storing days"), strict=True)
    )
    for number, settled in results.items():
        store.manifest.set_day(number, settled.day)
        if settled.loss:
            store.losses[settled.day.content] = settled.loss
    return results


def _settle_across_days(store: Store, gained: dict[int, Path], workers: Workers) -> Counter[int]:
    """Keep one copy of each post that came with times in different days. Returns the copies by origin."""
    days, root = store.manifest.days, store.root
    others = [name for number, day in days.items() if number not in gained for name in day.files]
    parts = sum(sum(days[number].files.values()) for number in gained) // _IDS_AT_ONCE + 1
    searches = [(root, list(gained.values()), others, part, parts) for part in range(parts)]
    ids = pl.Series(np.concatenate(workers.map(_repeated_ids, searches, "Finding duplicates")), dtype=pl.UInt64)
    if ids.is_empty():
        return Counter()
    holding = with_days(store).filter(pl.col("id").is_in(ids.implode())).select("day").unique()
    numbers = holding.collect()["day"].sort().to_list()
    found, dropped = stored_copies.across_days(root, [name for number in numbers for name in days[number].files], ids)
    changes = [
        Change(root, number, days[number], expired_before=store.manifest.expired_before, copies=own)
        for number in numbers
        if (own := {name: rows for name, rows in found.items() if name in days[number].files})
    ]
    _settle(store, changes, workers)
    return dropped


def _repeated_ids(search: tuple[Path, list[Path], list[str], int, int]) -> np.ndarray:
    """Within one part of the range of ids, those that the days with new posts share with each other or the rest."""
    root, id_files, others, part, parts = search
    low, high = (np.uint64(bound) for bound in (2**64 * part // parts, 2**64 * (part + 1) // parts - 1))
    pieces = []
    for path in id_files:
        day = np.fromfile(path, np.uint64)
        pieces.append(day[day.searchsorted(low) : day.searchsorted(high, "right")].copy())
    ids = np.concatenate(pieces)
    ids.sort()
    found = [stored_copies.repeated(ids)]
    for first in range(0, len(others) if len(ids) else 0, _FILES_AT_ONCE):
        old = np.sort(scan_posts(root, others[first : first + _FILES_AT_ONCE]).select("id").collect()["id"].to_numpy())
        found.append(old[ids.take(ids.searchsorted(old), mode="clip") == old])
    return np.concatenate(found)
