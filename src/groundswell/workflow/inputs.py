"""The files that the settings name besides posts. They are read first, so that a mistake in one changes nothing."""

from dataclasses import dataclass

import polars as pl

from groundswell.errors import InputError
from groundswell.events import Events, load_events, read_counts, read_neighbours
from groundswell.features.topic_text import Query
from groundswell.job import Job
from groundswell.places import Locator


@dataclass(frozen=True)
class Inputs:
    queries: dict[str, Query]  # of the topics that are counted in posts
    counts: dict[str, pl.DataFrame]  # of those that have a count file
    neighbours: pl.DataFrame | None
    known_events: Events | None


def read_inputs(job: Job) -> Inputs:
    settings, options = job.settings, job.table_options
    neighbours, known = settings.places.neighbours, settings.backtest.events
    return Inputs(
        queries=queries(job),
        counts={name: read_counts(job.path(t.counts), options) for name, t in settings.topics.items() if t.counts},
        neighbours=read_neighbours(job.path(neighbours), options) if neighbours else None,
        known_events=load_events(job.path(known), options) if known else None,
    )


def queries(job: Job) -> dict[str, Query]:
    given = {name: job.query(name) for name, topic in job.settings.topics.items() if not topic.counts}
    return {name: query for name, query in given.items() if query.seeds or query.keywords}


def stamps(job: Job) -> list[object]:
    """What changes when one of the files does."""
    paths = [job.path(name) for name in job.settings.side_files()]
    return [path.exists() and (path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def locator_of(job: Job) -> Locator:
    """Locations are as given if most posts carry one, or without posts unless the events are all a publisher's."""
    places, manifest = job.settings.places, job.store.manifest
    level = places.level
    if level is None and manifest.posts:
        level = "as-given" if 2 * sum(day.labelled for day in manifest.days.values()) >= manifest.posts else "state"
    elif level is None:
        topics = job.settings.topics.values()
        published = (
            not t.counts and (not t.events or load_events(job.path(t.events), job.table_options).publisher)
            for t in topics
        )
        level = "state" if all(published) else "as-given"
    return Locator(level, tuple(places.countries), places.communities)


def check_watch(job: Job, locator: Locator) -> None:
    """Refuse a watched place that the gazetteer does not know. Labels that are taken as given may be anything."""
    if locator.level == "as-given":
        return
    for name in job.settings.places.watch:
        if all(
            Locator(level, locator.countries).match([name], [])[0] is None for level in ("city", "state", "country")
        ):
            raise InputError(f"places.watch: {name!r} is no place that the gazetteer knows. Check its spelling.")
