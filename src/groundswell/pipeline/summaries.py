"""A detector's summaries: making them, reading them, and taking out the posts that a service has deleted."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.arrays import SUFFIX, ArrayReader, DamagedError, save_arrays
from groundswell.detect.protocol import Batching, Detector, Remainder, Revising, Summary
from groundswell.places import Locator
from groundswell.places.crowd import Crowd, after_deletes
from groundswell.places.search import Search
from groundswell.store.store import LINKS, scan_posts
from groundswell.store.timeline import Timeline, within

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

_USES, _USERS = "crowd_uses", "crowd_ids"  # saved beside a summary's own arrays: see `crowd_record`

Prepare = Callable[[int, pl.DataFrame, Crowd], "PeriodPosts"]  # from a period's stored posts to those of detectors


@dataclass(frozen=True)
class Revision:
    detector: Revising
    period: int
    files: list[str]
    span: tuple[int, int]
    noticed: pl.DataFrame  # `Loss.posts`
    earlier: Path  # the summary from before the notices
    path: Path


def summarise_each(
    detector: Detector, posts: "PeriodPosts", topics: Mapping[str, NDArray[np.bool_]], kept: NDArray[np.bool_] | None
) -> Iterator[Summary]:
    """The summary of each period among the posts. `kept` is false for the muted ones."""
    bounds, chosen = posts.bounds(), np.ones(posts.posts.height, np.bool_) if kept is None else kept
    topics = {name: selected[chosen] for name, selected in topics.items()}
    kept_bounds = np.append(0, chosen.cumsum())[bounds].tolist()
    if isinstance(detector, Batching):
        yield from detector.summarise_each(posts if kept is None else posts.where(kept), topics, kept_bounds)
        return
    for own, rows, kept_rows in zip(posts.split(), pairwise(bounds), pairwise(kept_bounds), strict=True):
        own_topics = {name: selected[slice(*kept_rows)] for name, selected in topics.items()}
        yield detector.summarise(own if kept is None else own.where(kept[slice(*rows)]), own_topics)


def crowd_record(uses: NDArray[np.void], ids: NDArray[np.uint64]) -> Summary:
    """A period's `Crowd.uses` and the id of each one's post. They tell which other posts a delete can move."""
    users, uses = ids[uses["row"]], uses.copy()
    uses["period"] = 0
    return {_USES: uses, _USERS: users}


class SavedSummary(Mapping[str, NDArray[Any]]):
    """A summary on disk, from which an array is read each time that it is asked for."""

    def __init__(self, path: Path, reader: ArrayReader) -> None:
        self._path, self._reader = path, reader

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._reader.read(self._path, name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._reader.names(self._path) if name not in (_USES, _USERS))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def revised(summary: Path) -> Path:
    """Where a summary is kept once posts were taken out of it. It then serves only as the past of later periods."""
    return summary.with_suffix(f".past{SUFFIX}")


def carry_over(
    timeline: Timeline, detector: Detector, paths: Mapping[int, Path], needed: Collection[int]
) -> list[Revision]:
    """After a service's notices: rename the summaries that they left as they were, and list the `needed` to revise."""
    revisions = []
    for period, path, whole, noticed in timeline.entries_before_losses(paths):
        earlier = whole if whole.exists() else revised(whole)
        if not earlier.exists():
            continue
        if noticed.is_empty():  # they were for other periods of its days
            earlier.replace(path if earlier == whole else revised(path))
        elif isinstance(detector, Revising) and period in needed:
            files, span = timeline.files(period), timeline.span(period)
            revisions.append(Revision(detector, period, files, span, noticed, earlier, revised(path)))
    return revisions


def revise_all(work: tuple[Path, Prepare, list[Revision]]) -> None:
    root, prepare, revisions = work
    for revision in revisions:
        _revise(root, prepare, revision)


def _revise(root: Path, prepare: Prepare, revision: Revision) -> None:
    try:
        with ArrayReader() as reader:
            summary = _revised_summary(root, prepare, revision, reader)
    except DamagedError:  # a scan that needs it makes it again
        summary = None
    revision.earlier.unlink()
    if summary is not None:
        save_arrays(summary, revision.path)


def _revised_summary(root: Path, prepare: Prepare, revision: Revision, reader: ArrayReader) -> Summary | None:
    earlier, noticed = SavedSummary(revision.earlier, reader), revision.noticed
    posts = scan_posts(root, revision.files, row_index_name="row")
    links = posts.filter(within(revision.span)).select("row", *LINKS).collect()

    def read(chosen: NDArray[np.bool_]) -> pl.DataFrame:
        return posts.filter(pl.col("row").is_in(links["row"].filter(chosen).implode())).drop("row").collect()

    crowd, record = Crowd(), {}
    if _USES in reader.names(revision.earlier):
        unplaced = links["id"].is_in(noticed.filter(~pl.col("removed"))["id"].implode()).to_numpy()
        if unplaced.any() and _name_any_place(read(unplaced)):  # such a post may now say otherwise, or follow others
            return None
        uses, users = earlier[_USES], earlier[_USERS]
        deleted = np.isin(users, noticed.filter("removed")["id"].to_numpy())
        crowd.settled, may_move = after_deletes(uses, deleted)
        moved = links.filter(pl.col("id").is_in(pl.Series(users[may_move]).implode())).with_columns(removed=False)
        noticed, record = (
            pl.concat([noticed, moved.drop("row")], how="diagonal"),
            {_USES: uses[~deleted], _USERS: users[~deleted]},
        )

    def load(chosen: NDArray[np.bool_]) -> "PeriodPosts":
        return prepare(revision.period, read(chosen), crowd)

    summary = revision.detector.revise(earlier, Remainder(links, noticed, load))
    return None if summary is None else {**summary, **record}


def _name_any_place(stored: pl.DataFrame) -> bool:
    from groundswell.text.period import PeriodPosts

    search = Search(PeriodPosts.prepare(0, stored, Locator("as-given")).tokens)
    return search.mentions(search.texts).size > 0
