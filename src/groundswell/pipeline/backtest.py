"""The step that replays the past: each topic's forecasts, and the detectors against a list of known events."""

import polars as pl

from groundswell.core import words
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.results import Backtest
from groundswell.detect.registry import DETECTORS, make_detector
from groundswell.detect.scoring import score_detectors
from groundswell.forecast.backtest.tested import tested_detectors
from groundswell.forecast.backtest.topic import Plan, backtest_topic
from groundswell.forecast.past import TopicPast
from groundswell.pipeline.area import Area
from groundswell.pipeline.count import count
from groundswell.pipeline.inputs import Inputs
from groundswell.pipeline.scans import Scans, final_scans, scan_posts
from groundswell.settings import Settings
from groundswell.store import Store


def backtest(
    settings: Settings, inputs: Inputs, pasts: list[TopicPast], area: Area, store: Store, workers: Workers
) -> tuple[Backtest, list[Note]]:
    plan = Plan(**settings.backtest.model_dump(exclude={"events", "columns", "location"}))
    parts = [backtest_topic(past, plan, workers) for past in pasts]
    if inputs.known_events:
        scans = _scan_with_all(settings, inputs, area, store, workers)
        scored, notes = _score_detectors(settings, scans, inputs.known_events.records, area)
        scored.tested = scored.tested.with_columns(pl.col("fingerprint") + inputs.polygons_version)
        parts.append((scored, notes))
    return Backtest.joined(tables for tables, _ in parts), [note for _, notes in parts for note in notes]


def _scan_with_all(settings: Settings, inputs: Inputs, area: Area, store: Store, workers: Workers) -> dict[str, Scans]:
    budget = settings.detect.alerts_per_day
    detectors = {name: make_detector(name, settings.clock, budget) for name in DETECTORS}
    posts = count(settings, inputs, area.locator, detectors, store, workers).posts
    final = {name: final_scans(store) if name == settings.detect.method else Scans.joined([]) for name in detectors}
    return {name: scan_posts(posts, area, name, budget, final[name], workers) for name in detectors}


def _score_detectors(
    settings: Settings, scans: dict[str, Scans], records: pl.DataFrame, area: Area
) -> tuple[Backtest, list[Note]]:
    clock, notes = settings.clock, list[Note]()
    scanned = sorted(set.intersection(*(set(scan.periods) for scan in scans.values())))
    if not scanned:
        text = "The detectors cannot be scored: too few periods have posts. Add posts, or remove backtest.events."
        return Backtest.refused(None, text), []
    events = records.filter(pl.col("event") == 1)
    matched = area.locator.match(events, area.locations)
    notes += area.locator.merging_notes(events, matched, str(settings.backtest.events))
    events = events.select(
        name="location",
        location=matched,
        period=pl.coalesce(clock.of_times(pl.col("time")), clock.of_dates(pl.col("date"))),
    )
    lost = events.filter(~pl.col("location").is_in(area.locations).fill_null(False))["name"].unique().sort()
    if len(lost):
        places = words.count(len(lost), "place")
        notes.append(Note(f"Left out of {settings.backtest.events}: {places} without posts, such as {lost[0]}."))
    locations = sorted(set(area.locations).intersection(area.watched or area.locations))
    events = events.filter(pl.col("location").is_in(locations)).drop("name")
    candidates = {name: scan.candidates.filter(pl.col("topic").is_null()) for name, scan in scans.items()}
    scores = score_detectors(candidates, scanned, events, locations, clock, area.neighbours)
    return Backtest(detection=scores, tested=tested_detectors(records, clock, scanned[-1])), notes
