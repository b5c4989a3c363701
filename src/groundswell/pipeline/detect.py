"""The step that turns counts into alerts."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import polars as pl

from groundswell.core.notes import Note, trouble
from groundswell.core.parallel import Workers
from groundswell.core.schema import ALERTS
from groundswell.core.words import count
from groundswell.detect.alerts import raise_alerts, ranking_periods
from groundswell.detect.masking import mask_terms
from groundswell.pipeline import examples
from groundswell.pipeline.area import Area
from groundswell.pipeline.count import Counts
from groundswell.pipeline.scans import Scans, history, scan_topic
from groundswell.settings import Settings
from groundswell.store import kept_alerts, marks


@dataclass(frozen=True)
class Detected:
    alerts: pl.DataFrame
    examples: pl.DataFrame
    marks: pl.DataFrame
    last_scanned: int | None  # None until there is enough history for an alert
    notes: list[Note]


def detect(settings: Settings, counts: Counts, area: Area, post_scans: Scans, workers: Workers) -> Detected:
    """Scan each topic's counts, and raise alerts from those candidates and the posts'."""
    clock, timeline = settings.clock, counts.posts.timeline
    store = timeline.store
    scans = Scans.joined([post_scans, *(scan_topic(counts, area, topic, workers) for topic in settings.topics)])
    alerts = ALERTS.to_frame()
    if scans.periods:
        alerts = raise_alerts(scans.candidates, scans.periods, clock, settings.detect.alerts_per_day, area.neighbours)
    scanned = sorted(set(scans.periods) - counts.strays())
    last_scanned = scanned[-1] if len(scanned) > ranking_periods(clock) else None
    alerts = kept_alerts.restore(
        store, as_counted(alerts, store.manifest.total("authored"), store.manifest.posts), clock
    )
    judged = marks.current(store, alerts)
    alerts = mask_terms(alerts)  # those that an older version kept were not masked
    if kept_alerts.keep(store, alerts, judged["id"], clock, last_scanned):
        store.commit()
    return Detected(
        alerts=alerts,
        examples=examples.look_up(timeline, alerts if settings.detect.examples else alerts.clear(), workers),
        marks=judged,
        last_scanned=last_scanned,
        notes=_history_needed(counts, settings.detect.method, len(scanned), last_scanned),
    )


def as_counted(alerts: pl.DataFrame, authored: int, posts: int) -> pl.DataFrame:
    """Where most posts have no author, each post was counted as one, and the alerts claim no number of authors."""
    return alerts if 2 * authored >= posts else alerts.with_columns(authors=pl.lit(None, ALERTS["authors"]))


def _history_needed(counts: Counts, method: str, scanned: int, last_scanned: int | None) -> list[Note]:
    """Says how long it takes until the latest period can raise an alert."""
    posts, clock = counts.posts, counts.clock
    periods = sorted(set(posts.timeline.live) - counts.strays())
    periods = periods or counts.coverage().filter(pl.col("share") > 0)["period"].to_list()
    if not periods or (last_scanned is not None and last_scanned >= periods[-1]):
        return []
    detector = posts.recipe.detectors[method]
    past = history(periods, posts.restarts, detector.window)[periods[-1]]
    # The periods since the posts began, or began again after a long break or under a new filter.
    starts = [periods[0], *posts.restarts, *(b for a, b in pairwise(periods) if b - a > detector.window // 4)]
    elapsed = min(detector.window, periods[-1] - max(starts))
    if elapsed >= detector.warm_up and past * detector.window < detector.warm_up * elapsed:
        advice = "Add posts" if clock.unit == "week" else "Choose a longer `period`, or add posts"
        text = (
            f"There can be no alerts: only {past:,} of the last {count(elapsed, clock.unit)} had posts, and the"
            f" detector needs {detector.warm_up:,} in {detector.window:,}. {advice}."
        )
        return [trouble(text)]
    to_warm_up = detector.warm_up - past
    to_rank = ranking_periods(clock) - scanned
    missing = max(1, to_warm_up + max(0, to_rank) if to_warm_up > 0 else to_rank + 1)
    more = count(missing, "more week") if clock.unit == "week" else count(ceil(missing * clock.days), "more day")
    return [Note(f"Alerts need {more} of history, to learn what is ordinary.")]
