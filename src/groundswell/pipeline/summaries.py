"""A detector's summaries in the cache: saving them, and taking out the posts that a service has deleted."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from groundswell.core.files import atomic
from groundswell.detect.protocol import Detector, Remainder, Revising, Summary
from groundswell.places import Locator
from groundswell.places.crowd import Crowd, after_deletes
from groundswell.places.search import Search
from groundswell.store.store import LINKS, scan_posts
from groundswell.store.timeline import Timeline, within

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

# NumPy parses an array's header with `ast`, which early releases of Python 3.11 and 3.12 cannot do on two threads.
_PARSING = Lock()
_READ_BYTES = 1 << 18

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


def save(summary: Summary, path: Path) -> None:
    with atomic(path, durable=False) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **summary)


def crowd_record(uses: NDArray[np.void], ids: pl.Series) -> Summary:
    """A period's `Crowd.uses` and the id of each one's post. They tell which other posts a delete can move."""
    users, uses = ids.gather(uses["row"]).to_numpy(), uses.copy()
    uses["period"] = 0
    return {_USES: uses, _USERS: users}


class SavedSummary(Mapping[str, NDArray[Any]]):
    """A summary on disk, from which an array is read each time that it is asked for."""

    def __init__(self, path: Path, opened: Callable[[Path], ZipFile]) -> None:
        self._path, self._opened = path, opened

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._opened(self._path).open(f"{name}.npy") as file:
            with _PARSING:
                npy.read_magic(file)
                shape, fortran_order, dtype = npy.read_array_header_1_0(file)
            array = np.empty(shape, dtype, "F" if fortran_order else "C")
            data = array.reshape(-1, order="A").view(np.uint8).data
            for start in range(0, len(data), _READ_BYTES):
                data[start : start + _READ_BYTES] = file.read(_READ_BYTES)
            return array

    def __iter__(self) -> Iterator[str]:
        names = (name.removesuffix(".npy") for name in self._opened(self._path).namelist())
        return (name for name in names if name not in (_USES, _USERS))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def revised(summary: Path) -> Path:
    """Where a summary is kept once posts were taken out of it. It then serves only as the past of later periods."""
    return summary.with_suffix(".past.npz")


def carry_over(
    timeline: Timeline, detector: Detector, paths: Mapping[int, Path], needed: Collection[int]
) -> list[Revision]:
    """After a service's notices: rename the summaries that they left as they were, and list the `needed` to revise."""
    revisions = []
    for period, path in paths.items():
        if not (before := timeline.before_losses(period)):
            continue
        name, noticed = before
        whole = path.with_name(path.name.replace(timeline.entry_name(period), name))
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
        with ZipFile(revision.earlier) as archive:
            summary = _revised_summary(root, prepare, revision, archive)
    except BadZipFile:  # a scan that needs it makes it again
        summary = None
    revision.earlier.unlink()
    if summary is not None:
        save(summary, revision.path)


def _revised_summary(root: Path, prepare: Prepare, revision: Revision, archive: ZipFile) -> Summary | None:
    earlier, noticed = SavedSummary(revision.earlier, lambda _: archive), revision.noticed
    posts = scan_posts(root, revision.files, row_index_name="row")
    links = posts.filter(within(revision.span)).select("row", *LINKS).collect()

    def read(chosen: NDArray[np.bool_]) -> pl.DataFrame:
        return posts.filter(pl.col("row").is_in(links["row"].filter(chosen).implode())).drop("row").collect()

    crowd, record = Crowd(), {}
    if f"{_USES}.npy" in archive.namelist():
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
