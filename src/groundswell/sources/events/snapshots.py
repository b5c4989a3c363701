"""A folder of dated copies of one event file, read as its versions."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.words import listing
from groundswell.sources.events.versions import RECORDS, Events, followed_by, within_dates
from groundswell.sources.files import InputFile, list_files

_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def day_in_name(name: str) -> date | None:
    """The last date in a file's name, written as 2024-01-06 or 20240106."""
    for year, _, month, day in reversed(_DAY.findall(Path(name).name)):
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    return None


def list_snapshots(folder: Path) -> dict[date, InputFile]:
    """A folder's files by their dates, from the earliest."""
    snapshots: dict[date, InputFile] = {}
    for file in list_files([str(folder.resolve())], folder.resolve().parent):
        if not (day := day_in_name(file.name)):
            raise InputError(
                f"{file.name} has no date in its name. Name each snapshot by the day of its release, such as "
                "2024-01-06.csv, and move other files out of the folder."
            )
        if day in snapshots:
            raise InputError(f"{snapshots[day].name} and {file.name} are both snapshots of {day}. Keep one.")
        snapshots[day] = file
    if not snapshots:
        raise InputError(f"The folder {folder} holds no snapshot. Add files with names such as 2024-01-06.csv.")
    return dict(sorted(snapshots.items()))


def load_snapshots(folder: Path, load: Callable[[InputFile, Events | None], Events]) -> Events:
    """`load` reads a file, like another if one is given. The largest shows best what kind of table they all are."""
    snapshots = list_snapshots(folder)
    largest = max(snapshots.values(), key=lambda file: file.size)
    model, versions = load(largest, None), RECORDS.to_frame()
    warnings, shrunk = model.warnings, list[str]()
    for day, file in snapshots.items():
        events = model if file is largest else load(file, model)
        covered = within_dates(events.records)
        if versions.filter(covered, pl.col("replaced").is_null()).height > 2 * events.records.height:
            shrunk.append(file.name)
        versions = followed_by(versions, events.versions, day, covered)
        warnings = events.warnings or warnings  # a bad row is usually in every snapshot
    if shrunk:
        warnings += (
            f"Most earlier records of the same dates are missing from {listing(shrunk)}, and count as withdrawn.",
        )
    return replace(model, warnings=warnings).with_versions(versions)
