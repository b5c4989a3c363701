"""A topic's event file, as the topic's settings read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import ceil
from typing import NamedTuple

import polars as pl

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.errors import InputError, suggestion
from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.words import listing
from groundswell.forecast import outcomes, thresholds
from groundswell.forecast.listed import ListSpan
from groundswell.forecast.topic import Topic
from groundswell.forecast.versions import ALWAYS, PRESENT, holding_at, with_spans
from groundswell.places import Locator
from groundswell.sources.events import Events

PERCENTILE = 90.0  # the default of the setting


@dataclass(frozen=True)
class TopicEvents:
    """`records` are the versions of those of the topic's types whose place was matched, with `period` and `end`."""

    clock: Clock
    records: pl.DataFrame
    whole_file: pl.DataFrame  # of any type and place: it tells what a list covers
    is_list: bool
    measure: str | None  # the header of the column of values
    report_delay: int
    threshold: float | None
    percentile: float | None
    definition: str  # a fingerprint of the settings that decide what is an event

    @property
    def locations(self) -> list[str]:
        return self.records["location"].unique().sort().to_list()

    @property
    def periods(self) -> range:
        """From the file's first record to its last."""
        first, last = self.whole_file.filter(PRESENT).select(pl.min("period"), pl.max("end")).row(0)
        return range(first, last + 1)

    @cached_property
    def list_span(self) -> ListSpan:
        return ListSpan.of(self.whole_file.filter(PRESENT), self.clock)

    @property
    def settled(self) -> range:
        """The periods whose outcomes the file settles."""
        if self.is_list:
            return self.list_span.recorded
        return outcomes.finished_periods(self.whole_file.filter(PRESENT), self.clock)

    @property
    def first_release(self) -> date | None:
        """The day before which nothing tells what was known. None if the file has a single version."""
        first, is_revised = self.whole_file.select(pl.min("as_of"), (pl.col("since") > ALWAYS).any()).row(0)
        return first if is_revised else None

    def outcomes(
        self, locations: list[str], trained_until: int, watched: range | None = None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """`OUTCOMES`, and the `threshold` of each location whose events are high values.

        Thresholds are learnt from the records that end by period `trained_until`, as they were when the last of those
        was due. A list may be taken as quiet in the `watched` periods.
        """
        in_training = (pl.col("end") <= trained_until) & holding_at(trained_until + self.report_delay - 1)
        if self.is_list:
            covered = outcomes.with_ends(self.list_span.covered(watched), self.whole_file, self.clock)
            rows = outcomes.of_list(self.records, locations, covered, self.measure is not None)
        else:
            rows = self.records if self.percentile is None else outcomes.averaged(self.records)
        value, limits = pl.col("value"), pl.DataFrame({"location": locations}, {"location": pl.String})
        if self.percentile is not None:
            limits = thresholds.percentiles(rows.filter(in_training), self.percentile)
            rows = rows.join(limits, "location", "left").with_columns(event=(value > pl.col("limit")).cast(pl.Int8))
        elif self.threshold is not None:
            limits = limits.with_columns(threshold=self.threshold)
            rows = rows.with_columns(event=(value >= self.threshold).cast(pl.Int8))
        elif self.is_list:
            limits = limits.with_columns(threshold=pl.lit(None if self.measure else 1, pl.Float64))
        else:
            least = rows.filter(in_training, event=1)["value"].min()
            limits = limits.with_columns(threshold=pl.lit(least, pl.Float64))
        cells = rows if self.is_list else outcomes.of_status(rows).filter(pl.col("period") < self.settled.stop)
        cells = schema.conform(cells, outcomes.OUTCOMES)
        return cells, thresholds.explaining(cells.filter(in_training), limits.select("location", "threshold"))


def topic_events(
    topic: Topic, events: Events, locator: Locator, known_locations: Sequence[str]
) -> tuple[TopicEvents, list[Note]]:
    """Apply a topic's settings to its events, and match their places to locations. Raises `InputError`."""
    file, clock = _File(f"topics.{topic.name}", "events", topic.events, topic.types), topic.clock
    chosen, whole, notes = _read(topic, file, events, locator, known_locations)
    threshold, percentile = _limit(whole, events, topic)
    delay = topic.report_delay or ceil((events.delay_days or 0) / clock.days) or 1
    # Stores keep this fingerprint: a change to how it is made would set all their forecasts aside.
    types, reading = sorted({kind.lower() for kind in topic.types}), filter(None, [topic.columns.get("value")])
    definition = fingerprint(threshold, percentile, types, clock.timezone, *reading)
    measure = events.headers.get("value", "value") if whole["value"].count() else None
    is_list = events.shape == "list"
    return TopicEvents(clock, chosen, whole, is_list, measure, delay, threshold, percentile, definition), notes


def series_cells(
    topic: Topic, name: str, series: Events, events: TopicEvents, locator: Locator, known_locations: Sequence[str]
) -> tuple[pl.DataFrame, list[Note]]:
    """One of a topic's other series, as `OUTCOMES`. Raises `InputError`."""
    setting = topic.series[name]
    file = _File(f"topics.{topic.name}.series.{name}", "file", setting.file, setting.types)
    # A week that ends later than the topic's own would tell of days that are still to be forecast.
    overhang = events.whole_file.select(outcomes.overhang(topic.clock).max()).item() if topic.clock.days > 1 else 0
    locations = sorted({*known_locations, *events.locations})
    chosen, whole, notes = _read(topic, file, series, locator, locations, max(overhang or 0, 0))
    if not chosen["location"].is_in(locations).any():
        raise InputError(
            f"{file.key}: no place in {file.name} is one of the topic's, such as {listing(locations, 3)}. "
            "Spell the places as its events do."
        )
    cells = outcomes.of_status(chosen).filter(pl.col("period") < outcomes.finished_periods(whole, topic.clock).stop)
    return schema.conform(cells, outcomes.OUTCOMES), notes


class _File(NamedTuple):
    """A file of records, with the settings that name it."""

    key: str
    setting: str
    name: str
    types: Sequence[str]


def _read(
    topic: Topic, file: _File, events: Events, locator: Locator, known: Sequence[str], most_overhang: int = 3
) -> tuple[pl.DataFrame, pl.DataFrame, list[Note]]:
    """The versions of the records that count, those of all records, and notes."""
    clock, notes = topic.clock, [topic.trouble(warning) for warning in events.warnings]
    if events.records.is_empty():
        raise InputError(f"{file.name} holds no record. Add some, or remove {file.key}.{file.setting}.")
    records, is_status = events.versions, events.shape == "status"
    if is_status and (weeks := outcomes.as_weeks(records, spread=topic.report_delay is None)) is not None:
        records = weeks
        weekday = weeks["date"][0].strftime("%A")
        if (clock.unit, weekday) != ("week", "Sunday"):
            text = f"{file.name} is weekly: each record is read as a week from {weekday}, known after it."
            notes.append(topic.info(text))
    records = with_spans(outcomes.with_periods(records, clock), clock)
    if is_status:
        records = outcomes.with_whole_weeks(records, clock, most_overhang)
    locations, unmatched = _match(topic, file, records, locator, known)
    notes += locator.merging_notes(records, locations, file.name, topic.name)
    records = records.with_columns(location=locations)
    chosen, absent_types = _of_types(topic, file, records)
    if is_status and events.measure == "count":
        chosen = outcomes.totals(chosen, records if events.zeros_omitted else None)
    elif is_status and not file.types and events.has_several_series:
        series = records["type"].drop_nulls().unique().sort().to_list()
        raise InputError(
            f"{file.name} holds several values for a place and date: {listing(list(map(repr, series)), 12)}. "
            f'Choose among them in the settings: {file.key}.types = ["{series[0]}"].'
        )
    return chosen.drop_nulls("location"), records, [*notes, *unmatched, *absent_types]


def _limit(records: pl.DataFrame, events: Events, topic: Topic) -> tuple[float | None, float | None]:
    """The threshold or else the percentile that makes events of values. Neither, if the records have outcomes."""
    has_values = events.shape == "list" or records["value"].is_not_null().any()
    if topic.threshold is not None or topic.percentile is not None:
        if not has_values:
            key = "threshold" if topic.percentile is None else "percentile"
            raise InputError(
                f"topics.{topic.name}.{key} needs values or a list of events, and {topic.events} has only outcomes. "
                f"Add a 'value' column, or remove {key}."
            )
    elif not has_values or records["event"].is_not_null().any():
        return None, None
    threshold = events.threshold if topic.threshold is None and topic.percentile is None else topic.threshold
    if threshold is None:
        return None, topic.percentile or PERCENTILE
    return float(threshold), None


def _of_types(topic: Topic, file: _File, records: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    """A type that the file lacks is reported, and is an error if it lacks them all."""
    if not file.types:
        return records, []
    wanted = [kind.lower() for kind in file.types]
    chosen = records.filter(pl.any_horizontal(pl.col("type", "subtype").str.to_lowercase().is_in(wanted)))
    present = pl.concat([records["type"], records["subtype"]]).drop_nulls().unique().sort().to_list()
    absent = [kind for kind in file.types if kind.lower() not in map(str.lower, present)]
    if not absent:
        return chosen, []
    found = f"Its types are: {listing(present, 12)}." if present else "It has no 'type' column."
    problem = f"{file.key}.types: {file.name} has no event of type {absent[0]!r}. {found}"
    problem += suggestion(absent[0], present)
    if absent == file.types:
        raise InputError(problem)
    return chosen, [topic.trouble(problem)]


def _match(
    topic: Topic, file: _File, records: pl.DataFrame, locator: Locator, known: Sequence[str]
) -> tuple[pl.Series, list[Note]]:
    """Each record's location, or null, and a note on the places that matched nothing."""
    matched = locator.match(records, known)
    unmatched = records.filter(matched.is_null())
    if unmatched.is_empty():
        return matched, []
    names = listing(unmatched["location"].fill_null("(unnamed)").unique().sort().to_list(), 5)
    none_matched = unmatched.height == records.height
    if locator.level == "as-given" and records["latitude"].is_null().all():
        text = f"No posts or counts are from these places of {file.name}, so they are forecast without: {names}."
        return matched.fill_null(records["location"]), [topic.trouble(text) if none_matched else topic.info(text)]
    if none_matched:
        raise InputError(
            f"No place in {file.name} ({names}) matches a location. "
            "Check that places.level is no finer than they are, and places.countries, or spell them as the posts do."
        )
    text = f"{unmatched.height:,} records of {file.name} are in unknown or too wide places, and left out: {names}."
    return matched, [topic.trouble(text)]
