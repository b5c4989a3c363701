"""The step that counts posts and topics' words, period by period. Scans and forecasts are made from its result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.results import TOPIC_KEYWORDS
from groundswell.core.schema import COUNTS, DYNAMIC_COUNTS, VOLUMES, stack
from groundswell.detect.protocol import Detector
from groundswell.pipeline import count_files, periods, plans
from groundswell.pipeline.inputs import Inputs
from groundswell.places import Locator
from groundswell.settings import Settings
from groundswell.sources.live.filters import changed_words
from groundswell.store import Store, authors, coverage
from groundswell.store.cache import load_small_table
from groundswell.store.retention import expired_name
from groundswell.store.timeline import Timeline
from groundswell.text import Phrases
from groundswell.text.topic_text import TOPIC_TABLE, Query, TopicText, keywords_of, part_of


@dataclass(frozen=True)
class PostCounts:
    """What the posts hold in the periods of one clock, the expired ones included."""

    timeline: Timeline
    recipe: periods.Recipe
    entries: dict[int, periods.Entries]
    coverage: pl.DataFrame  # COVERAGE
    restarts: list[int]  # of open detection; see `_restarts`
    topic_restarts: dict[str, list[int]]
    volumes: pl.DataFrame  # VOLUMES
    topics: dict[str, pl.DataFrame]  # TOPIC_TABLE
    filtered: bool  # the posts were collected by keyword, so their number says little about how much is posted

    @cached_property
    def coverage_without_strays(self) -> pl.DataFrame:
        """`coverage` up to the end of the posts, which a few that are dated ahead of the rest do not move."""
        return coverage.shares_of(self.timeline, strays=False)

    def totals(self, reposts: bool = True) -> pl.DataFrame | None:
        """Posts on any subject, by period and location; None where that is unknown."""
        if self.filtered:
            return None
        placed = self.volumes.drop_nulls("location")
        posts = pl.col("posts") if reposts else (pl.col("posts") - pl.col("reposts").fill_null(0)).clip(1)
        return placed.group_by("period", "location", maintain_order=True).agg(posts.sum())

    def coverage_of(self, topic: str) -> pl.DataFrame:
        """The periods with a topic's counts. A topic has none of the posts that expired before it was added."""
        first = min([self.timeline.first_live, *self.topics[topic]["period"].unique()])
        return self.coverage.filter(pl.col("share") > 0, pl.col("period") >= first)

    def text(self, topic: str) -> TopicText | None:
        """A topic's text since the last change of filter that bears on it."""
        if topic not in self.topics or not self.timeline.posts:
            return None
        comparable = pl.col("period") > max(self.topic_restarts[topic], default=-1)
        table, totals = self.topics[topic].filter(comparable), self.totals()
        return TopicText(
            counts=part_of(table, "static", COUNTS),
            coverage=self.coverage_of(topic).filter(comparable),
            dynamic=part_of(table, "dynamic", DYNAMIC_COUNTS) if self.recipe.queries[topic].seeds else None,
            volumes=None if totals is None else totals.filter(comparable),
        )


@dataclass(frozen=True)
class Counts:
    clock: Clock  # the workspace's
    by_clock: dict[Clock, PostCounts]  # the workspace's, and those of topics with another period
    from_files: dict[str, dict[Clock, TopicText]]  # for the topics with a count file
    keywords: pl.DataFrame  # TOPIC_KEYWORDS
    notes: list[Note]
    plan_posts: pl.DataFrame  # PLAN_POSTS, the expired ones included

    @property
    def posts(self) -> PostCounts:
        return self.by_clock[self.clock]

    def text(self, topic: str, clock: Clock) -> TopicText | None:
        if topic in self.from_files:
            return self.from_files[topic][clock]
        return self.by_clock[clock].text(topic) if clock in self.by_clock else None

    @cached_property
    def located_plans(self) -> pl.DataFrame:
        return plans.located(self.plan_posts, self.posts.recipe.locator, self.posts.volumes)

    def plans(self, clock: Clock) -> pl.DataFrame:
        """Announced gatherings by any clock: `period` (of the posts), `location`, `planned` and `authors`."""
        return plans.by_period(self.located_plans, clock)

    def locations(self) -> list[str]:
        """Those with posts or counts."""
        tables = [self.posts.volumes, *(texts[self.clock].counts for texts in self.from_files.values())]
        return pl.concat(table["location"].unique() for table in tables).drop_nulls().unique().sort().to_list()

    def strays(self) -> set[int]:
        """The periods after the end of the posts that still have a few."""
        return self.posts.timeline.posts.keys() - set(self.posts.coverage_without_strays["period"])

    def coverage(self) -> pl.DataFrame:
        """That of the posts, but for strays, or without them that of the first count file."""
        if self.posts.coverage.height or not self.from_files:
            return self.posts.coverage_without_strays
        rows = next(iter(self.from_files.values()))[self.clock].coverage
        if rows.is_empty():
            return rows
        every = pl.select(period=pl.int_range(rows["period"][0], rows["period"][-1] + 1, dtype=pl.Int32))
        return every.join(rows, "period", "left", maintain_order="left").fill_null(0)


def count(
    settings: Settings,
    inputs: Inputs,
    locator: Locator,
    detectors: Mapping[str, Detector],
    store: Store,
    workers: Workers,
) -> Counts:
    """Count the periods that are not in the cache, and summarise them for these detectors."""
    clock, mute = settings.clock, tuple(settings.detect.mute)
    zone = settings.timezone if settings.privacy.gatherings else None
    recipes = {clock: periods.Recipe(locator, inputs.queries, detectors, mute, authors.owners(store, mute), zone)}
    for other in {settings.clock_of(name) for name in inputs.queries} - {clock}:
        queries = {name: query for name, query in inputs.queries.items() if settings.clock_of(name) == other}
        recipes[other] = periods.Recipe(locator, queries)
    filtered = settings.posts.filtered or bool(coverage.filtered_sources(store))
    by_clock = {each: _count_posts(Timeline(store, each), recipes[each], filtered, workers) for each in recipes}
    store.cache.clear("counts-*", but=(f"counts-{each.unit}" for each in recipes))

    from_files, notes = {}, []
    for name, table in inputs.counts.items():
        from_files[name], about_file = count_files.as_text(name, table, locator, settings.clock_of(name), clock)
        notes += about_file
    keywords = (
        keywords_of(by_clock[settings.clock_of(name)].topics[name]).select(pl.lit(name).alias("topic"), pl.all())
        for name in inputs.queries
    )
    notes += _filter_notes(by_clock[clock])
    if zone:
        paths = [entry.plans for entry in by_clock[clock].entries.values() if entry.plans]
        announced = plans.gather(store, paths, locator)
    else:
        announced = plans.PLAN_POSTS.to_frame()
        store.cache.clear(plans.KIND)
    return Counts(clock, by_clock, from_files, stack(keywords, TOPIC_KEYWORDS), notes, announced)


def _count_posts(timeline: Timeline, recipe: periods.Recipe, filtered: bool, workers: Workers) -> PostCounts:
    store, clock = timeline.store, timeline.clock
    entries = periods.update(timeline, recipe, workers)

    def gather(kind: str, schema: pl.Schema, paths: Iterable[Path]) -> pl.DataFrame:
        kept = store.kept(expired_name(kind, clock.unit), schema)
        return pl.concat([kept, *map(load_small_table, paths)], rechunk=True)

    volumes = gather("volumes", VOLUMES, (entry.volumes for entry in entries.values()))
    topics = {
        name: gather(f"topic/{name}", TOPIC_TABLE, (entry.topics[name] for entry in entries.values()))
        for name in recipe.queries
    }
    restarts = _restarts(coverage.filter_changes(store, clock), recipe.queries)
    return PostCounts(timeline, recipe, entries, coverage.shares_of(timeline), *restarts, volumes, topics, filtered)


def _restarts(
    changes: list[tuple[int, str, str]], queries: Mapping[str, Query]
) -> tuple[list[int], dict[str, list[int]]]:
    """The periods before which nothing is a baseline: for open detection, and for each topic.

    Any change of filter moves the share of every term, so open detection starts again. A topic counts only its own
    words, and starts again if one of them was added or removed, or if the feed changed as a whole.
    """
    changed = [(period, changed_words(before, after)) for period, before, after in changes]
    changed = [(period, changing) for period, changing in changed if changing != set()]
    by_topic = {
        name: sorted({period for period, changing in changed if changing is None or _shares_a_word(query, changing)})
        for name, query in queries.items()
    }
    return sorted({period for period, _ in changed}), by_topic


def _shares_a_word(query: Query, others: Iterable[str]) -> bool:
    return not set(Phrases([*query.seeds, *query.keywords]).names).isdisjoint(Phrases(others).names)


def _filter_notes(posts: PostCounts) -> list[Note]:
    notes = []
    if posts.filtered:
        text = (
            "These posts were collected by keyword. They cannot show an event that is told in other words,"
            " or a topic's share of all that people post."
        )
        notes.append(Note(text))
    if posts.restarts:
        date = posts.timeline.clock.label(posts.restarts[-1])
        topics = [name for name, restarts in posts.topic_restarts.items() if posts.restarts[-1] in restarts]
        affected = words.listing(["open detection", *topics])
        notes.append(Note(f"A collector's filter changed on {date}, so the baselines of {affected} start again there."))
    return notes
