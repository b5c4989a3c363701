"""The step that forecasts each topic with events."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.results import OUTCOMES, SCORES, TOPICS
from groundswell.core.schema import FORECASTS, conform, stack
from groundswell.forecast.past import TopicPast, locations_with_text
from groundswell.forecast.records import topic_events
from groundswell.forecast.topic import Topic
from groundswell.pipeline.count import Counts
from groundswell.pipeline.inputs import Inputs
from groundswell.places import Locator
from groundswell.settings import Settings
from groundswell.store import Store
from groundswell.store.timeline import Timeline


@dataclass(frozen=True)
class Forecasted:
    topics: pl.DataFrame
    forecasts: pl.DataFrame  # all that were ever issued
    outcomes: pl.DataFrame
    scores: pl.DataFrame
    locations: list[str]
    notes: list[Note]


def topic_of(settings: Settings, name: str) -> Topic:
    given = settings.topics[name].model_dump(
        exclude={"seeds", "keywords", "exclude", "counts", "period", "location", "series"}
    )
    return Topic(name, settings.clock_of(name), **given)


def check_events(settings: Settings, inputs: Inputs, locator: Locator) -> None:
    """Raise what is wrong with a topic's events, before anything is stored."""
    for name, events in inputs.events.items():
        topic_events(topic_of(settings, name), events, locator, [])


def topic_pasts(
    settings: Settings, inputs: Inputs, counts: Counts, locator: Locator
) -> tuple[list[TopicPast], list[Note]]:
    """The events and the text of each topic that is forecast."""
    pasts, notes = [], []
    for name, file in inputs.events.items():
        topic = topic_of(settings, name)
        text = counts.text(name, topic.clock)
        events, about_events = topic_events(topic, file, locator, locations_with_text(text))
        pasts.append(TopicPast(topic, events, text, locator, inputs.neighbours, settings.places.watched_names))
        notes += about_events
    return pasts, notes


def forecast(
    settings: Settings, pasts: list[TopicPast], store: Store, workers: Workers, now: datetime | None
) -> Forecasted:
    """Issue the forecasts, and commit them. `now` stands in for the present."""
    made = {}
    for past in pasts:
        from groundswell.forecast.issuing import forecast_topic  # the methods are slow to import

        label = f"Forecasting {past.topic.name}"
        workers.progress(label, 0, 1)
        last_post = max(Timeline(store, past.topic.clock).posts, default=None)
        made[past.topic.name] = forecast_topic(past, store, workers, last_post, now)
        workers.progress(label, 1, 1)
    store.commit()
    topics = [
        (name, settings.clock_of(name).unit, topic.method, made[name].basis if name in made else None)
        for name, topic in settings.topics.items()
    ]
    return Forecasted(
        topics=conform(pl.DataFrame(topics, schema=list(TOPICS)[:4], orient="row"), TOPICS),
        forecasts=stack((topic.forecasts for topic in made.values()), FORECASTS),
        outcomes=stack((topic.outcomes for topic in made.values()), OUTCOMES),
        scores=stack((topic.scores for topic in made.values()), SCORES),
        locations=[location for topic in made.values() for location in topic.locations],
        notes=[note for topic in made.values() for note in topic.notes],
    )
