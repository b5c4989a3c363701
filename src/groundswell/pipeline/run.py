"""A run, as its steps in order. Each step takes what it needs, reuses what has not changed, and returns its notes."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core.notes import Note, trouble
from groundswell.core.parallel import Workers, meanwhile
from groundswell.core.results import FOUND, Results
from groundswell.core.words import time_of
from groundswell.pipeline import saved
from groundswell.pipeline.folders import REPORT
from groundswell.pipeline.ingest import Pending, find_pending, ingest, inputs_table
from groundswell.pipeline.notify import notify
from groundswell.pipeline.write import outside_state, write, written_results
from groundswell.settings import Settings
from groundswell.store import Store, last_run


def update(
    folder: Path,
    settings: Settings,
    store: Store,
    workers: Workers,
    pending: Pending,
    *,
    with_backtest: bool = False,
    expiry: Literal["none", "checked", "confirmed"] = "none",
    until: datetime | None = None,
) -> Results:
    """Ingest what is pending, count, detect, forecast, and write the outputs. The caller holds the store's lock.

    Only the commands that say what has expired ask for `expiry`. With `until`, the store is a copy that ends then.
    """
    outside = outside_state(folder, settings, store, expiring=expiry != "none")
    if not pending and not with_backtest and (results := written_results(folder, settings, store, outside)):
        return results

    # A run with nothing new does without these.
    from groundswell.detect.joining import RULE
    from groundswell.detect.registry import make_detector
    from groundswell.pipeline.area import Area, check_places, find_area, watched, workspace_locator
    from groundswell.pipeline.count import Counts, count
    from groundswell.pipeline.detect import Raised, detect, scan_and_raise
    from groundswell.pipeline.expire import check_retention, expire
    from groundswell.pipeline.forecast import check_events, forecast, topic_pasts
    from groundswell.pipeline.gatherings import calendar
    from groundswell.pipeline.health import silence_notes, store_notes
    from groundswell.pipeline.inputs import read_inputs
    from groundswell.pipeline.muted import muted_notes
    from groundswell.pipeline.outdated import mark_outdated
    from groundswell.pipeline.periods import index_fingerprint
    from groundswell.pipeline.rules import rule_detector
    from groundswell.pipeline.versions import remember

    # Check: a mistake in the settings or the side files stops the run before anything is stored.
    method, budget = settings.detect.method, settings.detect.alerts_per_day
    inputs, detector = read_inputs(folder, settings), make_detector(method, settings.clock, budget)
    inputs = remember(folder, settings, inputs, store, datetime.now(ZoneInfo(settings.timezone)).date())
    inputs = inputs.before(until, settings.timezone) if until else inputs
    names_places = inputs.watch or inputs.events or settings.rules or settings.places.communities
    locator = workspace_locator(settings, store.manifest, inputs, pending.files if names_places else ())
    check_places(locator, inputs.watch)
    watched(locator, [place for rule in settings.rules for place in rule.places], [], "rules.places")
    check_retention(settings, inputs.queries, locator.level, detector, store.manifest)
    check_events(settings, inputs, locator)

    # Ingest.
    with meanwhile(partial(_load_ahead, settings, pending)):
        ingest(settings, pending, store, workers)
    locator = workspace_locator(settings, store.manifest, inputs)

    # Count, scan and raise alerts. Old posts expire only after that, and it is then done again for what is left.
    detectors = {method: detector, **({RULE: rule_detector(settings)} if settings.rules else {})}

    def count_and_scan() -> tuple[Counts, Area, Raised]:
        counts = count(settings, inputs, locator, detectors, store, workers)
        area = find_area(locator, counts.locations(), inputs.watch, inputs.neighbours)
        return counts, area, scan_and_raise(settings, counts, area, workers)

    counts, area, raised = count_and_scan()
    expired = [] if expiry == "none" else expire(settings, counts, raised, workers, expiry == "confirmed")
    if expired:
        counts, area, raised = count_and_scan()
    notes = [*map(trouble, last_run.failed_sends(store.root)), *store_notes(settings, store)]
    notes += silence_notes(counts.posts.volumes, counts.coverage(), settings.clock, area.watched)
    notes += inputs.notes + area.notes + counts.notes + muted_notes(counts.posts)

    # Join the alerts to those on record.
    detected = detect(settings, counts, area, raised, workers)

    # Forecast.
    pasts, event_notes = topic_pasts(settings, inputs, counts, locator)
    forecasted = forecast(settings, pasts, store, workers, until)
    notes += detected.notes + event_notes + forecasted.notes
    if with_backtest:
        from groundswell.pipeline.backtest import backtest

        replayed, backtest_notes = backtest(settings, inputs, pasts, area, store, workers)
        saved.save_backtest(replayed, settings, store.cache)
        notes += backtest_notes
    if until:
        notes.insert(0, trouble(f"This is a replay as of {time_of(settings.clock, until)}. Nothing later is known."))
    else:
        notes += mark_outdated(folder, settings, inputs, pasts, store.cache)

    # Write.
    locations = sorted({*area.locations, *forecasted.locations})
    shown, unwatched_notes = watched(locator, inputs.watch, locations)
    places = locator.describe(locations).filter(pl.col("location").is_in(shown))
    plans, plan_notes = calendar(settings, counts, places if inputs.watch else None, until)
    results = Results(
        title=settings.title or folder.name,
        made=datetime.now(UTC),
        clock=settings.clock,
        area=locator.area,
        simulated=settings.simulated,
        last_scanned=detected.last_scanned,
        rules_only=detected.rules_only,
        until=until,
        candidates=raised.candidates.select(*FOUND),
        scanned=raised.scanned,
        indexed=index_fingerprint(settings.clock, counts.posts.recipe),
        topics=forecasted.topics,
        places=places,
        plans=plans,
        holders=locator.holders(locations, detected.alerts),
        alerts=detected.alerts,
        examples=detected.examples,
        marks=detected.marks,
        forecasts=forecasted.forecasts,
        outcomes=forecasted.outcomes,
        keywords=counts.keywords,
        issued_scores=forecasted.scores,
        volumes=counts.posts.volumes,
        coverage=counts.coverage(),
        inputs=inputs_table(store.manifest.inputs),
        backtest=saved.load_backtest(settings, store.cache),
    ).with_notes([*notes, *unwatched_notes, *plan_notes])
    return write(results, folder, store, outside, with_backtest, expired)


def _load_ahead(settings: Settings, pending: Pending) -> None:
    """What the steps after ingest would wait for, with a core idle."""
    from groundswell.output.report.page import report_template
    from groundswell.places.gazetteer import gazetteer
    from groundswell.places.index import index
    from groundswell.text.kinds.lexicon import lexicon

    gazetteer()
    report_template()
    if settings.topics:
        import_module("groundswell.detect.regional")
    if any(topic.events for topic in settings.topics.values()):
        import_module("groundswell.forecast.issuing")
    if pending:
        index()
        lexicon()


def run(folder: Path, settings: Settings, store: Store, workers: Workers, confirm_expiry: bool = False) -> Results:
    """`update`, and then notify. The results' `failures` include the messages that could not be sent."""
    pending = find_pending(folder, settings, store)
    results = update(folder, settings, store, workers, pending, expiry="confirmed" if confirm_expiry else "checked")
    failed_sends, shown = notify(settings, results, folder / REPORT, store), last_run.failed_sends(store.root)
    last_run.record(store.root, failed_sends, results.failures)
    if failed_sends != shown:  # the report is written before the messages that carry it, so it is written again
        store.cache.clear("written")
        said_once = map(Note._make, results.notes.filter(kind="info").iter_rows())
        results = update(folder, settings, store, workers, Pending(), expiry="checked").with_notes(said_once)
    return replace(results, failures=[*results.failures, *failed_sends])
