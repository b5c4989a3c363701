"""The step that forecasts each topic with events."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import polars as pl

from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.results import OUTCOMES, SCORES, TOPICS
from groundswell.core.schema import FORECASTS, stack
from groundswell.forecast.past import TopicPast, locations_with_text
from groundswell.forecast.records import TopicEvents, series_cells, topic_events
from groundswell.forecast.topic import OtherSeries, Topic
from groundswell.pipeline.count import Counts
from groundswell.pipeline.inputs import Inputs
from groundswell.places import Locator
from groundswell.settings import Settings
from groundswell.store import Store
from groundswell.store.timeline import Timeline

if TYPE_CHECKING:
    from groundswell.forecast.issuing import TopicForecast


@dataclass(frozen=True)
class Forecasted:
    topics: pl.DataFrame
    forecasts: pl.DataFrame  # all that were ever issued
    outcomes: pl.DataFrame
    scores: pl.DataFrame
    locations: list[str]
    notes: list[Note]


def topic_of(settings: Settings, name: str) -> Topic:
    topic = settings.topics[name]
    given = topic.model_dump(exclude={"seeds", "keywords", "exclude", "counts", "period", "location", "series"})
    series = {key: OtherSeries(one.file, one.types, one.delay) for key, one in topic.series.items()}
    return Topic(name, settings.clock_of(name), **given, series=series)


def check_events(settings: Settings, inputs: Inputs, locator: Locator) -> None:
    """Raise what is wrong with a topic's events or series, before anything is stored."""
    for name in inputs.events:
        read_records(topic_of(settings, name), inputs, locator, [])


def topic_pasts(
    settings: Settings, inputs: Inputs, counts: Counts, locator: Locator
) -> tuple[list[TopicPast], list[Note]]:
    """The events, the series and the text of each topic that is forecast."""
    pasts, notes = [], []
    for name in inputs.events:
        topic = topic_of(settings, name)
        text, watch = counts.text(name, topic.clock), settings.places.watched_names
        events, series, about_records = read_records(topic, inputs, locator, locations_with_text(text))
        pasts.append(
            TopicPast(topic, events, text, locator, inputs.neighbours, watch, series, counts.plans(topic.clock))
        )
        notes += about_records
    return pasts, notes


def read_records(
    topic: Topic, inputs: Inputs, locator: Locator, known: list[str]
) -> tuple[TopicEvents, dict[str, pl.DataFrame], list[Note]]:
    """A topic's events, and the cells of each of its series."""
    events, notes = topic_events(topic, inputs.events[topic.name], locator, known)
    series = {}
    for name, file in inputs.series[topic.name].items():
        series[name], about_series = series_cells(topic, name, file, events, locator, known)
        notes += about_series
    return events, series, notes


def forecast(
    settings: Settings, pasts: list[TopicPast], store: Store, workers: Workers, until: datetime | None
) -> Forecasted:
    """Issue the forecasts, and commit them. `until` stands in for the present."""
    made = {}
    for past in pasts:
        from groundswell.forecast.issuing import forecast_topic  # the methods are slow to import

        label = f"Forecasting {past.topic.name}"
        workers.progress(label, 0, 1)
        last_post = max(Timeline(store, past.topic.clock).posts, default=None)
        made[past.topic.name] = forecast_topic(past, store, workers, last_post, until)
        workers.progress(label, 1, 1)
    store.commit()
    topics = {
        name: {"topic": name, "unit": settings.clock_of(name).unit, "method": topic.method}
        for name, topic in settings.topics.items()
    }
    described = {past.topic.name: _described(past, made[past.topic.name]) for past in pasts}
    return Forecasted(
        topics=pl.DataFrame([row | described.get(name, {}) for name, row in topics.items()], TOPICS),
        forecasts=stack((topic.forecasts for topic in made.values()), FORECASTS),
        outcomes=stack((topic.outcomes for topic in made.values()), OUTCOMES),
        scores=stack((topic.scores for topic in made.values()), SCORES),
        locations=[location for topic in made.values() for location in topic.locations],
        notes=[note for topic in made.values() for note in topic.notes],
    )


def _described(past: TopicPast, made: "TopicForecast") -> dict[str, Any]:
    """The columns of `TOPICS` that only a topic with events has."""
    of_records = {name: getattr(past.events, name) for name in ("is_list", "measure", "threshold", "percentile")}
    rests_on = {"basis": made.basis, "leaves_out_text": made.leaves_out_text}
    return {"file": past.topic.events, "types": past.topic.types, **of_records, **rests_on}
