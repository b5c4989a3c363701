"""The files that the settings name besides posts. They are read first, so that a mistake in one changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core.files import fingerprint
from groundswell.core.notes import Note, trouble
from groundswell.forecast.outcomes import as_weeks
from groundswell.pipeline.folders import named_file
from groundswell.places.watching import Circle, Polygons, Watched
from groundswell.settings import Settings
from groundswell.settings.places import AreaFile, Near
from groundswell.settings.topics import Backtest, Topic
from groundswell.sources.events import Events, load_events, read_counts, read_keywords, read_neighbours
from groundswell.sources.events.versions import Shape
from groundswell.sources.polygons import read_polygons
from groundswell.text.topic_text import Query

_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Inputs:
    queries: dict[str, Query]  # of the topics that are counted in posts
    counts: dict[str, pl.DataFrame]  # of those that have a count file
    events: dict[str, Events]  # of those that are forecast
    series: dict[str, dict[str, Events]]  # of those too, by topic and name
    neighbours: pl.DataFrame | None
    watch: list[Watched]
    known_events: Events | None  # to score the detectors against
    notes: list[Note]

    @property
    def polygons_version(self) -> str:
        """Changes when the watched polygons do. Without any it is empty."""
        shapes = [shape.wkb_hex for area in self.watch if isinstance(area, Polygons) for shape in area.shapes]
        return fingerprint(shapes) if shapes else ""

    def before(self, until: datetime, timezone: str) -> "Inputs":
        """With the counts and records whose hour, day or week was over by then, in the versions of that day.

        A file with none is left out.
        """
        today, counts = until.astimezone(ZoneInfo(timezone)).date(), {}
        for name, table in self.counts.items():
            is_over = table["last_date"] < today if table["date"].dtype == pl.Date else table["date"] + _HOUR <= until
            if is_over.any():
                counts[name] = table.filter(is_over)
        series = {topic: _known(files, until, today) for topic, files in self.series.items()}
        return replace(self, counts=counts, events=_known(self.events, until, today), series=series)


def _known(files: dict[str, Events], until: datetime, today: date) -> dict[str, Events]:
    known = {}
    for name, file in files.items():
        file = file.known_on(today)
        weeks = as_weeks(file.versions, spread=False) if file.shape == "status" and file.records.height else None
        rows = file.versions if weeks is None else weeks
        is_over = (rows["time"] < until).fill_null(rows["last_date"] < today)
        known[name] = file.with_versions(file.versions.filter(is_over))
    return {name: file for name, file in known.items() if file.records.height}


def read_inputs(folder: Path, settings: Settings) -> Inputs:
    """A file of counts or events is parsed once, however many topics read it in the same way."""
    options, topics, warnings = settings.table_options, settings.topics, list[str]()
    count_files = dict.fromkeys(topic.counts for topic in topics.values() if topic.counts)
    counts = {file: read_counts(named_file(folder, file), options, warn=warnings.append) for file in count_files}

    @cache
    def read(file: str, columns: tuple[tuple[str, str], ...], location: str | None, shape: Shape | None) -> Events:
        return load_events(named_file(folder, file), options, dict(columns), location, shape)

    def events_of(section: Topic | Backtest) -> Events:
        return read(section.events, tuple(section.columns.items()), section.location, None)

    events = {name: events_of(topic) for name, topic in topics.items() if topic.events}
    series = {
        name: {
            key: read(s.file, tuple(s.columns.items()), s.location, "status") for key, s in topics[name].series.items()
        }
        for name in events
    }
    known: Topic | Backtest = settings.backtest
    if not known.columns and not known.location:
        known = next((topic for topic in topics.values() if topic.events == known.events), known)
    known_events = events_of(known) if known.events else None
    queries, neighbours = read_queries(folder, settings), own_neighbours(folder, settings, warnings.append)
    files = [*events.values(), *(file for named in series.values() for file in named.values()), known_events]
    credits = dict.fromkeys(file.credit for file in files if file and file.credit)
    return Inputs(
        queries=queries,
        counts={name: counts[topic.counts] for name, topic in topics.items() if topic.counts},
        events=events,
        series=series,
        neighbours=neighbours,
        watch=[_read_watched(folder, entry) for entry in settings.places.watch],
        known_events=known_events,
        notes=[*map(trouble, warnings), *(Note(f"Event data: {credit}") for credit in credits)],
    )


def own_neighbours(folder: Path, settings: Settings, warn: Callable[[str], None]) -> pl.DataFrame | None:
    """Those of the user's file, spelt as the locations are."""
    if not settings.places.neighbours:
        return None
    neighbours = read_neighbours(named_file(folder, settings.places.neighbours), settings.table_options, warn=warn)
    return neighbours.with_columns(pl.col(pl.String).str.normalize("NFC"))


def read_queries(folder: Path, settings: Settings) -> dict[str, Query]:
    """Those of the topics that are counted in posts."""
    queries = {name: read_query(folder, settings, name) for name, topic in settings.topics.items() if not topic.counts}
    return {name: query for name, query in queries.items() if query.seeds or query.keywords}


def _read_watched(folder: Path, entry: str | Near | AreaFile) -> Watched:
    if isinstance(entry, AreaFile):
        return Polygons(entry.file, read_polygons(named_file(folder, entry.file)))
    return Circle(entry.near, entry.km) if isinstance(entry, Near) else entry


def read_query(folder: Path, settings: Settings, name: str) -> Query:
    """A topic's words, with its file of keywords read."""
    topic = settings.topics[name]
    keywords = topic.keywords
    if isinstance(keywords, str):
        keywords = read_keywords(named_file(folder, keywords), settings.table_options)
    return Query(tuple(topic.seeds), tuple(keywords), tuple(topic.exclude))
