"""A topic's event file, as the topic's settings read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import polars as pl

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.errors import InputError, suggestion
from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.words import listing
from groundswell.forecast import outcomes
from groundswell.forecast.topic import Topic
from groundswell.places import Locator
from groundswell.sources.events import Events

PERCENTILE = 90.0  # the default of the setting


@dataclass(frozen=True)
class TopicEvents:
    """`records` are those of the topic's types whose place was matched, with their `period` and `end`."""

    clock: Clock
    records: pl.DataFrame
    whole_file: pl.DataFrame  # of any type and place: it tells what a list covers
    is_list: bool
    report_delay: int
    percentile: float | None  # None where the outcomes do not depend on the training history
    definition: str  # a fingerprint of the settings that decide what is an event

    @property
    def locations(self) -> list[str]:
        return self.records["location"].unique().sort().to_list()

    @property
    def periods(self) -> range:
        """From the file's first record to its last."""
        first, last = self.whole_file.select(pl.col("period").min(), pl.col("end").max()).row(0)
        return range(first, last + 1)

    def outcomes(self, locations: list[str], trained_until: int) -> pl.DataFrame:
        """`OUTCOMES`. Percentiles are those of the records that end by period `trained_until`."""
        if self.is_list:
            cells = outcomes.of_list(self.records, locations, outcomes.covered_periods(self.whole_file, self.clock))
        elif self.percentile is None:
            cells = outcomes.of_status(self.records, self.clock)
        else:
            cells = outcomes.of_status(
                outcomes.above_percentile(self.records, self.percentile, trained_until), self.clock
            )
        return schema.conform(outcomes.settled(cells, self.whole_file, self.clock), outcomes.OUTCOMES)


def topic_events(
    topic: Topic, events: Events, locator: Locator, known_locations: Sequence[str]
) -> tuple[TopicEvents, list[Note]]:
    """Apply a topic's settings to its events, and match their places to locations. Raises `InputError`."""
    clock, notes = topic.clock, [topic.trouble(warning) for warning in events.warnings]
    records, is_list = events.records, events.shape == "list"
    if records.is_empty():
        raise InputError(f"{topic.events} holds no record. Add some, or remove topics.{topic.name}.events.")
    if not is_list and (weeks := outcomes.as_weeks(records, spread=topic.report_delay is None)) is not None:
        records = weeks
        weekday = weeks["date"][0].strftime("%A")
        if (clock.unit, weekday) != ("week", "Sunday"):
            text = f"{topic.events} is weekly: each record is read as a week from {weekday}, known after it."
            notes.append(topic.info(text))
    threshold, percentile = _limit(records, events, topic)
    records = outcomes.with_periods(records, clock)
    locations, unmatched = _match(topic, records, locator, known_locations)
    notes += locator.merging_notes(records, locations, str(topic.events), topic.name)
    records = records.with_columns(location=locations)
    chosen, absent_types = _of_types(topic, records)
    if events.measure == "count":
        chosen = outcomes.totals(chosen, records if events.zeros_omitted else None)
    elif not topic.types and events.has_several_series:
        series = records["type"].drop_nulls().unique().sort().to_list()
        raise InputError(
            f"{topic.events} holds several values for a place and date: {listing(list(map(repr, series)), 12)}. "
            f'Choose among them in the settings: topics.{topic.name}.types = ["{series[0]}"].'
        )
    if threshold is not None:
        chosen = chosen.with_columns(event=(pl.col("value") >= threshold).cast(pl.Int8))
    delay = topic.report_delay or ceil((events.delay_days or 0) / clock.days) or 1
    # Stores keep this fingerprint: a change to how it is made would set all their forecasts aside.
    types, reading = sorted({kind.lower() for kind in topic.types}), filter(None, [topic.columns.get("value")])
    definition = fingerprint(threshold, percentile, types, clock.timezone, *reading)
    found = TopicEvents(clock, chosen.drop_nulls("location"), records, is_list, delay, percentile, definition)
    return found, [*notes, *unmatched, *absent_types]


def _limit(records: pl.DataFrame, events: Events, topic: Topic) -> tuple[float | None, float | None]:
    """The threshold or else the percentile that makes events of values. Neither, if the records have outcomes."""
    has_values = events.shape == "status" and records["value"].is_not_null().any()
    if topic.threshold is not None or topic.percentile is not None:
        if not has_values:
            key = "threshold" if topic.percentile is None else "percentile"
            raise InputError(
                f"topics.{topic.name}.{key} needs a status table with a rate or a level, and {topic.events} has none. "
                f"Add a 'value' column, or remove {key}."
            )
    elif not has_values or records["event"].is_not_null().any():
        return None, None
    threshold = events.threshold if topic.threshold is None and topic.percentile is None else topic.threshold
    if threshold is None:
        return None, topic.percentile or PERCENTILE
    return float(threshold), None


def _of_types(topic: Topic, records: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    """A type that the file lacks is reported, and is an error if it lacks them all."""
    if not topic.types:
        return records, []
    wanted = [kind.lower() for kind in topic.types]
    chosen = records.filter(pl.any_horizontal(pl.col("type", "subtype").str.to_lowercase().is_in(wanted)))
    present = pl.concat([records["type"], records["subtype"]]).drop_nulls().unique().sort().to_list()
    absent = [kind for kind in topic.types if kind.lower() not in map(str.lower, present)]
    if not absent:
        return chosen, []
    found = f"Its types are: {listing(present, 12)}." if present else "It has no 'type' column."
    problem = f"topics.{topic.name}.types: {topic.events} has no event of type {absent[0]!r}. {found}"
    problem += suggestion(absent[0], present)
    if absent == topic.types:
        raise InputError(problem)
    return chosen, [topic.trouble(problem)]


def _match(topic: Topic, records: pl.DataFrame, locator: Locator, known: Sequence[str]) -> tuple[pl.Series, list[Note]]:
    """Each record's location, or null, and a note on the places that matched nothing."""
    matched = locator.match(records, known)
    unmatched = records.filter(matched.is_null())
    if unmatched.is_empty():
        return matched, []
    names = listing(unmatched["location"].fill_null("(unnamed)").unique().sort().to_list(), 5)
    none_matched = unmatched.height == records.height
    if locator.level == "as-given" and records["latitude"].is_null().all():
        text = f"No posts or counts are from these places of {topic.events}, so they are forecast without: {names}."
        return matched.fill_null(records["location"]), [topic.trouble(text) if none_matched else topic.info(text)]
    if none_matched:
        raise InputError(
            f"No place in {topic.events} ({names}) matches a location. "
            "Check places.level and places.countries, or spell the places as the posts do."
        )
    text = f"{unmatched.height:,} records of {topic.events} match no location and are left out: {names}."
    return matched, [topic.trouble(text)]
