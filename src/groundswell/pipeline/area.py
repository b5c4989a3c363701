"""The locations of a workspace: their size, their neighbours, and which of them are watched."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from groundswell.core.errors import InputError, suggestion
from groundswell.core.notes import Note, trouble
from groundswell.pipeline.inputs import Inputs
from groundswell.pipeline.levels import default_level
from groundswell.places import Locator
from groundswell.places.watching import Watched
from groundswell.settings import Settings
from groundswell.settings.places import Places
from groundswell.sources import InputFile, describe
from groundswell.store.manifest import Manifest

NOWHERE = "(no location)"  # stands for a watched area without data, since an empty list would watch everything


@dataclass(frozen=True)
class Area:
    locator: Locator
    locations: list[str]  # those with posts or counts
    watched: list[str]  # those that may have alerts; empty for all
    neighbours: pl.DataFrame
    neighbours_version: object  # changes when the neighbours among known locations do
    notes: list[Note]


def locator_for(places: Places, labelled: bool | None) -> Locator:
    return Locator(places.level or default_level(labelled), tuple(places.countries), places.communities)


def workspace_locator(
    settings: Settings, manifest: Manifest, inputs: Inputs, incoming: Sequence[InputFile] = ()
) -> Locator:
    """The first posts stored settle the default level. Until then the `incoming` files do, or the topics' files."""
    labelled = manifest.labelled
    if labelled is None and not settings.places.level:
        if incoming:
            largest = max(incoming, key=lambda file: file.size)
            labelled = describe(largest, settings.table_options, settings.posts.columns).has_location
        else:
            labelled = bool(inputs.counts) or any(not events.publisher for events in inputs.events.values())
    return locator_for(settings.places, labelled)


def check_places(locator: Locator, watch: Sequence[Watched]) -> None:
    """Refuse a place that is unknown or finer than the level, as far as that shows without the data."""
    locator.check()
    watched(locator, watch, [])


def find_area(
    locator: Locator, locations: list[str], watch: Sequence[Watched], neighbours: pl.DataFrame | None
) -> Area:
    """`neighbours` are the user's, or None for the gazetteer's."""
    chosen, notes = watched(locator, watch, locations)
    fixed = neighbours is None and locator.level != "as-given"  # the gazetteer's hold whichever places have posts
    if neighbours is None:
        neighbours = locator.neighbours(locations)
    version = locator if fixed else neighbours.hash_rows().bitwise_xor()
    return Area(locator, locations, (chosen or [NOWHERE]) if watch else [], neighbours, version, notes)


def watched(
    locator: Locator, watch: Sequence[Watched], locations: list[str], key: str = "places.watch"
) -> tuple[list[str], list[Note]]:
    """Those of `locations` that lie in the areas of `watch`, the setting `key`; all if it is empty."""
    if not watch:
        return locations, []
    try:
        covers = locator.covers(watch, locations)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    notes = []
    for area, cover in zip(watch, covers, strict=True):
        notes += [Note(f"{key}: {remark}") for remark in cover.remarks]
        if locations and not cover.locations:
            hint = suggestion(area, locations) if isinstance(area, str) else ""
            notes.append(trouble(f"{key} names {area!r}, for which there is no data.{hint}"))
    return sorted({location for cover in covers for location in cover.locations}), notes
