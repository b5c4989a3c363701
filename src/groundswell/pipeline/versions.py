"""The step that remembers each version of the event and series files, so that a replay knows what was known when."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.words import count
from groundswell.pipeline.folders import named_file
from groundswell.pipeline.inputs import Inputs
from groundswell.settings import Settings
from groundswell.settings.topics import Series, Topic
from groundswell.sources.events.versions import CONTENT, RECORDS, Events, followed_by, within_dates
from groundswell.store import Store

_PREFIX = "versions/"
_KEPT = {**RECORDS, "seen": pl.Date}  # the day on which a row without an `as_of` was first read
# Both set by judgement.
_RECENT = timedelta(62)  # records this young may still be arriving or changing
_SAME_SOURCE = 1 / 3  # the share of their rows on which two versions of one file agree at least


def remember(folder: Path, settings: Settings, inputs: Inputs, store: Store, today: date) -> Inputs:
    """The inputs with the versions that earlier runs saw. What is new is kept with the store's next commit."""
    files: dict[str, tuple[str, Events]] = {}

    def listed(file: str, section: Topic | Series, events: Events) -> str:
        reading = sorted(section.columns.items()), section.location, events.shape, events.measure
        files[name := _PREFIX + fingerprint(file, *reading)] = file, events
        return name

    topics = settings.topics
    of_events = {name: listed(str(topics[name].events), topics[name], file) for name, file in inputs.events.items()}
    of_series = {
        name: {key: listed(series.file, series, named[key]) for key, series in topics[name].series.items()}
        for name, named in inputs.series.items()
    }
    found, notes = {name: events for name, (_, events) in files.items()}, list(inputs.notes)
    for name, (file, events) in files.items():
        if events.records.height and not named_file(folder, file).is_dir():  # a folder has its own versions
            notes += _find_memory(store, name, file, events, files)
            found[name], left_out = _with_memory(store, name, events, today)
            if left_out:
                text = (
                    f"{file} no longer reaches back to {count(left_out, 'record')} that it had, so they are not used."
                )
                notes.append(Note(f"{text} To keep using them, put each download in a folder of dated snapshots."))
    return replace(
        inputs,
        events={topic: found[name] for topic, name in of_events.items()},
        series={topic: {key: found[name] for key, name in names.items()} for topic, names in of_series.items()},
        notes=notes,
    )


def _find_memory(store: Store, name: str, file: str, events: Events, in_use: Collection[str]) -> list[Note]:
    """Put this file's versions under `name`. Those of other records are set aside, and a renamed file finds its own."""
    kept, notes = store.manifest.kept, []
    if name in kept:
        agreement, overlap = _agreement(store.kept(name, RECORDS), events.records)
        if agreement >= _SAME_SOURCE or overlap <= _RECENT:
            return []
        aside = kept.pop(name)
        kept[_PREFIX + aside] = aside
        notes = [Note(f"{file} now holds other records than before, so its earlier versions are set aside.")]
    unused = [other for other in kept if other.startswith(_PREFIX) and other not in in_use]
    agreements = {other: _agreement(store.kept(other, RECORDS), events.records)[0] for other in unused}
    if unused and agreements[best := max(sorted(unused), key=agreements.__getitem__)] >= _SAME_SOURCE:
        kept[name] = kept.pop(best)
    return notes


def _agreement(known: pl.DataFrame, records: pl.DataFrame) -> tuple[float, timedelta]:
    """The share of rows that are alike in the dates that both span, and that span. Zeros are alike in any two files."""
    telling = pl.col("value").ne_missing(0) & pl.col("event").ne_missing(0) & pl.col("replaced").is_null()
    shared = within_dates(known) & within_dates(records)
    old, new = (
        rows.filter(telling, shared).select("location", "date", "type", "value").unique() for rows in (known, records)
    )
    if old.is_empty() or new.is_empty():
        return 0, timedelta()
    alike = new.join(old, old.columns, "semi", nulls_equal=True).height
    return alike / min(old.height, new.height), new.select(pl.max("date") - pl.min("date")).item()


def _with_memory(store: Store, name: str, events: Events, today: date) -> tuple[Events, int]:
    """Also returns how many remembered records are older than the file's.

    Places and dates that the file no longer covers are neither withdrawn nor used. They wait in case they come back.
    """
    kept, read, as_of = store.kept(name, _KEPT), events.versions, pl.col("as_of")
    known = kept.filter(pl.col("seen").ne_missing(today))  # a correction on the same day replaces a first sight
    if not known["as_of"].count() and not read.select(_is_recent(events, today).any()).item():
        known = known.clear()  # a study of the past: an edit corrects the file, and is no publication
    series = _series(events)
    covered = within_dates(read) & series.is_in(read.select(series.unique()).to_series().implode())
    versions = followed_by(known.drop("seen"), read, today, covered, _is_history(known, events, today))
    first_seen = known.drop_nulls("seen").group_by(CONTENT).agg(pl.min("seen"))
    to_keep = versions.join(first_seen, CONTENT, "left", nulls_equal=True).with_columns(
        seen=pl.when(as_of.is_null()).then(pl.col("seen").fill_null(today))
    )
    if not to_keep.hash_rows().sort().equals(kept.hash_rows().sort()):
        store.keep(name, to_keep)
    older = versions.filter(pl.col("replaced").is_null(), pl.col("date") < read["date"].min())
    return events.with_versions(versions.filter(covered)), older.height


def _series(events: Events) -> pl.Expr:
    """A number for each place and type, such as a user adds to a download. A list names new towns all the time."""
    places = [pl.col("location", "county", "city")]
    if events.shape == "list":
        places = [pl.when(pl.col("country").is_null(), pl.col("state").is_null()).then("location")]
    return pl.struct(*places, "country", "state", "type").hash()


def _is_recent(events: Events, today: date) -> pl.Expr:
    return pl.col("last_date") >= today - _RECENT - timedelta(events.delay_days or 0)


def _is_history(known: pl.DataFrame, events: Events, today: date) -> pl.Expr:
    """True for rows that were public before the user added them: those of other places, and of other past dates."""
    if known.is_empty():
        return pl.lit(True)
    day, series = pl.col("date"), _series(events)
    firsts = known.group_by(series.alias("series")).agg(day.min())
    was_covered = (day >= series.replace_strict(*firsts, default=None)).fill_null(False)
    is_recent = _is_recent(events, today)
    is_late = was_covered & (is_recent | day.is_in(known["date"].unique().implode()))
    return ~pl.when(day > known["date"].max()).then(is_recent).otherwise(is_late)
