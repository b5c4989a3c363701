"""The step that reads new files and the inbox into the store, in one commit."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.files import fingerprint
from groundswell.core.parallel import Workers, runs_of
from groundswell.core.results import INPUTS
from groundswell.core.schema import SPANS, stack
from groundswell.pipeline.folders import OUT, STORE, named_file
from groundswell.pipeline.levels import mostly_labelled
from groundswell.pipeline.staging import Reading, Staged, inbox_name, stage_files, stage_inbox
from groundswell.settings import Settings
from groundswell.sources import InputFile, list_files
from groundswell.store import Inbox, Store, authors, coverage, tombstones
from groundswell.store.days import Edit
from groundswell.store.manifest import Input
from groundswell.store.merge import edit_posts, merge
from groundswell.store.origins import drop_earlier_reading, follow_renames, origin_of

_READERS = 2  # raised when a release reads files differently, so that those in a store are read again


@dataclass(frozen=True)
class Pending:
    """What is waiting to be stored."""

    files: list[InputFile] = field(default_factory=list)
    published: list[Path] = field(default_factory=list)
    read_with: str = ""
    required: frozenset[str] = frozenset()  # see `Reading`
    vanished: list[str] = field(default_factory=list)  # files that were read, and are no longer there
    gone: list[str] = field(default_factory=list)  # the same for files that were set aside

    def __bool__(self) -> bool:
        return bool(self.files or self.published or self.gone)


def reading_fingerprint(settings: Settings) -> str:
    return fingerprint(settings.table_options, settings.posts.columns, settings.posts.keep_links)


def find_pending(folder: Path, settings: Settings, store: Store) -> Pending:
    """The inbox, and the files that are new or changed; all of them if the readers or their settings have changed."""
    manifest, posts = store.manifest, settings.posts
    read_with = f"{reading_fingerprint(settings)}-{_READERS}"
    not_posts = [folder / STORE, folder / OUT, *(named_file(folder, name) for name in settings.side_files())]
    listed, published = list_files(posts.files, folder, not_posts), Inbox(store.root).waiting()
    stamps = {name: entry.stamp for name, entry in manifest.inputs.items() if read_with == manifest.read_with}
    named = {*posts.files, *(os.path.normpath(named_file(folder, name)) for name in posts.files)}
    present = {*(file.name for file in listed), *map(inbox_name, published)}
    return Pending(
        files=[file for file in listed if stamps.get(file.name) != file.stamp],
        published=published,
        read_with=read_with,
        required=frozenset(file.name for file in listed if file.location in named),
        vanished=[name for name, entry in manifest.inputs.items() if not entry.problem and name not in present],
        gone=[name for name, entry in manifest.inputs.items() if entry.problem and name not in present],
    )


def ingest(settings: Settings, pending: Pending, store: Store, workers: Workers) -> pl.DataFrame:
    """Returns `INPUTS` for the files that were read or set aside."""
    manifest = store.manifest
    if manifest.has_links != settings.posts.keep_links:
        _apply_keep_links(store, settings.posts.keep_links, workers)
    elif not pending:
        return INPUTS.to_frame()
    new_settings = bool(pending.files) and pending.read_with != manifest.read_with
    if pending.files:
        manifest.reading, manifest.read_with = manifest.reading + 1, pending.read_with
    parts = _stage(settings, pending, store, workers) if pending else []
    entries = {name: entry for part in parts for name, entry in part.inputs.items()}
    _refuse_if_nothing_is_readable(entries, parts, store)
    staged: dict[int, dict[str, int]] = defaultdict(dict)
    for part in parts:
        for day, written in part.files.items():
            staged[day] |= written

    new = {name: entry.posts for name, entry in entries.items() if name not in manifest.inputs}
    follow_renames(store, staged, new, pending.vanished, workers)
    read_before = {origin_of(name): name for name in entries if name in manifest.inputs and not entries[name].problem}
    if new_settings and read_before:
        same = {origin for origin, name in read_before.items() if manifest.inputs[name].stamp == entries[name].stamp}
        files = [name for written in staged.values() for name in written]
        drop_earlier_reading(store, files, read_before.keys() - same, same, workers)
    removed = stack((frame for part in parts for frame in part.removed), tombstones.TOMBSTONES)
    handles = stack((frame for part in parts for frame in part.handles), authors.HASHED_HANDLES)
    authors.add_handles(store, handles)
    removed = removed.vstack(authors.tombstones_for_owners(handles, tombstones.scan(store.root, manifest.tombstones)))
    merged = merge(store, staged, removed, workers, read_before=frozenset(read_before))
    for name, entry in entries.items():
        entry.copies, entry.barred = merged.copies[origin_of(name)], merged.barred[origin_of(name)]
    _record(entries, pending.gone, store)
    if manifest.posts and (manifest.labelled is None or (new_settings and read_before and not manifest.expired_with)):
        manifest.labelled = mostly_labelled(manifest.total("labelled"), manifest.posts)
    if pending.published:
        coverage.record(store, stack((frame for part in parts for frame in part.spans), SPANS))
        manifest.emptied = [path.name for path in pending.published if inbox_name(path) not in entries]
    store.commit()
    return inputs_table(entries)


def _stage(settings: Settings, pending: Pending, store: Store, workers: Workers) -> list[Staged]:
    posts, files, tasks = settings.posts, pending.files, workers.count
    options, number = settings.table_options, store.manifest.reading
    reading = Reading(
        store.root, number, options, posts.columns, posts.keep_links, len(files) < tasks, pending.required
    )
    return [
        *workers.map(stage_files, [(reading, run) for run in runs_of(files, 8 * tasks)], "Reading posts"),
        *workers.map(stage_inbox, [(reading, run) for run in runs_of(pending.published, tasks)], "Reading the inbox"),
    ]


def _refuse_if_nothing_is_readable(entries: dict[str, Input], parts: list[Staged], store: Store) -> None:
    """With no posts at all, an unreadable file is no stray: the settings are probably wrong for it."""
    problems = [entry.problem for entry in entries.values() if entry.problem]
    if problems and not store.manifest.days and not any(part.files for part in parts):
        raise InputError(problems[0])


def _record(entries: dict[str, Input], gone: list[str], store: Store) -> None:
    """A file that gave posts before it was set aside stays on the list, so that it can be forgotten."""
    inputs = store.manifest.inputs
    for name, entry in entries.items():
        inputs[name] = (
            replace(inputs[name], stamp=entry.stamp, problem=entry.problem)
            if entry.problem and name in inputs
            else entry
        )
    for name in gone:
        inputs[name].problem, inputs[name].stamp = None, ""
        if not inputs[name].posts:
            del inputs[name]


def _apply_keep_links(store: Store, keep_links: bool, workers: Workers) -> None:
    if not keep_links:
        no_url = pl.lit(None, pl.String).alias("url")
        edit_posts(store, Edit(columns=(no_url,), edited=pl.col("url").is_not_null()), workers)
        store.cache.clear("examples")
    store.manifest.has_links = keep_links


def inputs_table(inputs: dict[str, Input]) -> pl.DataFrame:
    rows = [{"file": name, **vars(entry)} for name, entry in sorted(inputs.items())]
    return pl.DataFrame([[row[column] for column in INPUTS] for row in rows], schema=INPUTS, orient="row")
