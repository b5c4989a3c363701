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
from groundswell.pipeline.details import read_details, with_details, with_location_as_site
from groundswell.pipeline.history import history
from groundswell.pipeline.rules import scoped_rules
from groundswell.pipeline.scans import Scans, final_scans, scan_posts, scan_rules, scan_topic
from groundswell.settings import Settings
from groundswell.store import kept_alerts, marks


@dataclass(frozen=True)
class Raised:
    """The alerts that the present posts and settings give, and all that has to outlive those posts."""

    post_scans: Scans
    rule_scans: Scans
    scanned: list[int]  # the periods, by the detector or the regional scan
    candidates: pl.DataFrame
    alerts: pl.DataFrame
    details: pl.DataFrame
    notes: list[Note]


@dataclass(frozen=True)
class Detected:
    alerts: pl.DataFrame
    examples: pl.DataFrame
    marks: pl.DataFrame
    last_scanned: int | None  # these two are as in `Results`
    rules_only: bool
    notes: list[Note]


def scan_and_raise(settings: Settings, counts: Counts, area: Area, workers: Workers) -> Raised:
    """Scan the posts and each topic's counts, raise alerts from all their candidates, and read those alerts' posts."""
    posts, timeline, wanted = counts.posts, counts.posts.timeline, settings.detect
    post_scans = scan_posts(posts, area, wanted.method, wanted.alerts_per_day, final_scans(timeline.store), workers)
    scans = Scans.joined([post_scans, *(scan_topic(counts, area, topic, workers) for topic in settings.topics)])
    rules, notes = scoped_rules(settings, area)
    rule_scans = scan_rules(posts, rules, final_scans(timeline.store, of_rules=True), workers)
    candidates = pl.concat([scans.candidates, rule_scans.candidates])
    alerts = raise_alerts(
        candidates, scans.periods, settings.clock, wanted.alerts_per_day, area.neighbours, wanted.kinds
    )
    details = read_details(timeline, alerts, area.locator, area.locator.describe(area.locations), workers)
    return Raised(post_scans, rule_scans, scans.periods, candidates, with_details(alerts, details), details, notes)


def detect(settings: Settings, counts: Counts, area: Area, raised: Raised, workers: Workers) -> Detected:
    """The raised alerts with those that were sent or marked before, and the posts to show."""
    clock, timeline, strays = settings.clock, counts.posts.timeline, counts.strays()
    store, scanned = timeline.store, sorted(set(raised.scanned) - strays)
    last_ranked = scanned[-1] if len(scanned) > ranking_periods(clock) else None
    ruled = set(timeline.live) - strays if settings.rules else set()
    last_scanned = max(ruled if last_ranked is None else {last_ranked, *ruled}, default=None)
    counted = as_counted(raised.alerts, store.manifest.total("authored"), store.manifest.posts)
    marks.take_in(store)
    alerts = kept_alerts.restore(store, counted, clock)
    judged = marks.current(store, alerts)
    alerts = mask_terms(alerts)  # those that an older version kept were not masked
    alerts = with_location_as_site(alerts, area.locator.describe(area.locations))
    if kept_alerts.keep(store, alerts, judged["id"], clock, last_scanned):
        store.commit()
    return Detected(
        alerts=alerts,
        examples=examples.look_up(timeline, alerts if settings.detect.examples else alerts.clear(), workers),
        marks=judged,
        last_scanned=last_scanned,
        rules_only=last_scanned != last_ranked,
        notes=raised.notes + _history_needed(counts, settings, len(scanned), last_ranked),
    )


def as_counted(alerts: pl.DataFrame, authored: int, posts: int) -> pl.DataFrame:
    """Where most posts have no author, each post was counted as one, and the alerts claim no number of authors."""
    return alerts if 2 * authored >= posts else alerts.with_columns(authors=pl.lit(None, ALERTS["authors"]))


def _history_needed(counts: Counts, settings: Settings, scanned: int, last_scanned: int | None) -> list[Note]:
    """Says how long it takes until the latest period can raise an alert."""
    posts, clock = counts.posts, counts.clock
    periods = sorted(set(posts.timeline.live) - counts.strays())
    periods = periods or counts.coverage().filter(pl.col("share") > 0)["period"].to_list()
    if not periods or (last_scanned is not None and last_scanned >= periods[-1]):
        return []
    detector = posts.recipe.detectors[settings.detect.method]
    but_rules = " other than the rules'" if settings.rules else ""
    past = history(periods, posts.restarts, detector.window)[periods[-1]]
    # The periods since the posts began, or began again after a long break or under a new filter.
    starts = [periods[0], *posts.restarts, *(b for a, b in pairwise(periods) if b - a > detector.window // 4)]
    elapsed = min(detector.window, periods[-1] - max(starts))
    if elapsed >= detector.warm_up and past * detector.window < detector.warm_up * elapsed:
        advice = "Add posts" if clock.unit == "week" else "Choose a longer `period`, or add posts"
        text = (
            f"There can be no alerts{but_rules}: only {past:,} of the last {count(elapsed, clock.unit)} had posts,"
            f" and the detector needs {detector.warm_up:,} in {detector.window:,}. {advice}."
        )
        return [trouble(text)]
    to_warm_up = detector.warm_up - past
    to_rank = ranking_periods(clock) - scanned
    missing = max(1, to_warm_up + max(0, to_rank) if to_warm_up > 0 else to_rank + 1)
    more = count(missing, "more week") if clock.unit == "week" else count(ceil(missing * clock.days), "more day")
    return [Note(f"Alerts{but_rules} need {more} of history, to learn what is ordinary.")]
