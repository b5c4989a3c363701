"""The tasks that read files and the inbox, and write their posts by day. Nothing counts until it is committed."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.parallel import read_ahead
from groundswell.sources import InputFile, TableOptions
from groundswell.store import authors, days, tombstones
from groundswell.store.inbox import read_published
from groundswell.store.key import load_key
from groundswell.store.manifest import Input
from groundswell.store.origins import origin_of
from groundswell.store.pseudonyms import pseudonymise
from groundswell.store.repair import UNREADABLE

_BUFFER_BYTES, _BUFFER_BATCHES = 48 << 20, 500  # posts are written in lots, so that each of their days gets few files


@dataclass(frozen=True)
class Reading:
    root: Path
    number: int
    options: TableOptions
    columns: dict[str, str]
    keep_links: bool
    spare_core: bool  # there are fewer files than workers
    required: frozenset[str]  # the files that the settings name one by one. Any other may be set aside.


@dataclass
class Staged:
    """What a task wrote, and what it has yet to write."""

    root: Path
    files: dict[int, dict[str, int]] = field(default_factory=dict)
    removed: list[pl.DataFrame] = field(default_factory=list)
    handles: list[pl.DataFrame] = field(default_factory=list)
    spans: list[pl.DataFrame] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)
    waiting: list[pl.DataFrame] = field(default_factory=list)

    def add(self, posts: pl.DataFrame, removed: pl.DataFrame, handles: pl.DataFrame) -> None:
        self.handles.append(handles)
        self.waiting.append(posts)
        self.removed.append(removed)
        if len(self.waiting) > _BUFFER_BATCHES or sum(part.estimated_size() for part in self.waiting) > _BUFFER_BYTES:
            self.write()

    def write(self) -> "Staged":
        if self.waiting:
            for day, files in days.stage(self.root, pl.concat(self.waiting)).items():
                self.files.setdefault(day, {}).update(files)
        self.waiting = []
        return self


def stage_files(task: tuple[Reading, list[InputFile]]) -> Staged:
    reading, files = task
    staged = Staged(reading.root)
    for file in files:
        batches = len(staged.removed)
        try:
            staged.inputs[file.name] = _stage_file(file, reading, staged)
        except InputError as error:
            if file.name in reading.required:
                raise
            # What the system or a server refused is tried again. Bad content waits until the file changes.
            stamp = "" if isinstance(error.__cause__, OSError) or "://" in file.location else file.stamp
            set_aside = {file.name: Input(stamp, 0, 0, None, [], problem=str(error))}
            if len(staged.removed) > batches:  # some of its posts are mixed with the others'
                staged = stage_files((reading, [other for other in files if other != file]))
                staged.inputs |= set_aside
                return staged
            staged.inputs |= set_aside
    return staged.write()


def _stage_file(file: InputFile, reading: Reading, staged: Staged) -> Input:
    from groundswell.sources import read_batches  # a command that reads no file does without the readers

    key, entry = load_key(reading.root), Input(file.stamp, 0, 0, None, [])
    batches = read_batches(file, reading.options, reading.columns)
    for batch in read_ahead(batches) if reading.spare_core else batches:
        posts = pseudonymise(batch.posts, key, reading.keep_links).with_columns(
            origin=pl.lit(origin_of(file.name), pl.UInt64), reading=pl.lit(reading.number, pl.Int32)
        )
        staged.add(posts, tombstones.from_removals(batch.removals, key), authors.hashed_handles(batch.handles, key))
        entry.posts += batch.posts.height
        entry.notices += batch.removals.height
        entry.skipped += batch.skipped.height
        entry.warnings = list(dict.fromkeys([*entry.warnings, *batch.warnings]))
        if batch.skipped.height and not entry.example:
            entry.example = "line {}: {}".format(*batch.skipped.row(0))
    return entry


def stage_inbox(task: tuple[Reading, list[Path]]) -> Staged:
    """A damaged file stays where it is, and is reported in `inputs`."""
    reading, paths = task
    staged = Staged(reading.root)
    for path in paths:
        try:
            posts, removed, handles, spans = read_published(path)
        except UNREADABLE:
            problem = f"{path} is damaged, so its posts are lost. Delete it."
            staged.inputs[inbox_name(path)] = Input("", 0, 0, None, [], problem=problem)
            continue
        staged.add(posts if reading.keep_links else posts.with_columns(url=pl.lit(None, pl.String)), removed, handles)
        staged.spans.append(spans)
    return staged.write()


def inbox_name(path: Path) -> str:
    return "/".join(path.parts[-3:])
