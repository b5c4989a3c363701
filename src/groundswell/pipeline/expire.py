"""The step that drops old posts, and keeps what was counted and found in them."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from math import ceil

import polars as pl

from groundswell.core.clock import Clock, micros, moment
from groundswell.core.errors import InputError
from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.words import count
from groundswell.detect.protocol import Detector
from groundswell.pipeline import plans
from groundswell.pipeline.count import Counts
from groundswell.pipeline.details import EXPIRED_DETAILS
from groundswell.pipeline.detect import Raised
from groundswell.pipeline.history import ready_periods
from groundswell.pipeline.rules import rule_detector
from groundswell.pipeline.scans import keep_scans
from groundswell.settings import Settings
from groundswell.store import retention
from groundswell.store.manifest import Manifest
from groundswell.store.retention import expired_name
from groundswell.text.topic_text import Query

_SPARE_DAYS = 7  # beyond the detector's warm-up, so that a gap does not stop it and late posts still count
_LONGEST_LEAP, _LONGEST_BREAK = timedelta(days=30), timedelta(days=7)


def check_retention(
    settings: Settings, queries: Mapping[str, Query], level: str, detector: Detector, manifest: Manifest
) -> None:
    """Refuse a retention too short to detect anything, and settings under which expired counts would mean nothing."""
    days, least = settings.privacy.retention_days, ceil(detector.warm_up * settings.clock.days) + _SPARE_DAYS
    if days and days < least:
        raise InputError(
            f"privacy.retention_days is {days}, but the detector needs the posts of {least} days. Raise it."
        )
    if days and {"week", "month"} <= {settings.period, *(settings.clock_of(name).unit for name in queries)}:
        raise InputError(
            "privacy.retention_days drops whole periods, so posts cannot be counted by both week and month."
            " Give the monthly topics a workspace of their own, or remove the retention."
        )
    now = _counted_with(settings, queries, level)
    if changed := [key for key, value in manifest.expired_with.items() if now.get(key) != value]:
        calendar = Clock("day", settings.timezone)
        date = calendar.label(calendar.period(moment(manifest.expired_before)))
        raise InputError(
            f"{' and '.join(changed)} changed, but the posts before {date} have expired and cannot be counted again."
            f" Undo the change (a new topic may be added beside the old), or give up those counts and alerts with"
            f" `groundswell forget --before {date}`."
        )


def expire(settings: Settings, counts: Counts, raised: Raised, workers: Workers, confirmed: bool) -> list[Note]:
    """Drop the posts that are older than the retention allows. Returns a note on them if there were any.

    Posts from files age by the newest post, so that an archive can be studied. Collected posts age by the clock, and
    where they are the most, so do all. Unless `confirmed`, a leap of the newest post raises `InputError`.
    """
    store, days, now = counts.posts.timeline.store, settings.privacy.retention_days, datetime.now(UTC)
    manifest, stored = store.manifest, store.manifest.posts
    if not days or not stored:
        return []
    whole = max(Clock("day", settings.timezone), *counts.by_clock, key=lambda clock: clock.days)
    by_clock = 2 * manifest.total("collected") > stored
    newest = now if by_clock else min(now, retention.end_of_posts(manifest))
    cutoff, clock_cutoff = (whole.start(whole.period(end - timedelta(days))) for end in (newest, now))
    if counts.clock.period(cutoff) > counts.posts.timeline.live[0]:
        if not confirmed and manifest.total("collected") < stored:
            _refuse_a_leap(counts, days, newest, cutoff, by_clock)
        _expire_periods(settings, counts, raised, newest, cutoff, workers)
    from_all = stored - manifest.posts
    collected = retention.expire_collected(store, clock_cutoff, workers)
    if manifest.newest != micros(newest):
        manifest.newest, manifest.newest_at = micros(newest), micros(now)
    store.commit()
    expired = [(from_all, "post", cutoff), (collected, "collected post", clock_cutoff)]
    return [
        Note(f"Retention dropped {count(posts, noun)} from before {whole.label(whole.period(time))}.")
        for posts, noun, time in expired
        if posts
    ]


def _refuse_a_leap(counts: Counts, retention_days: int, newest: datetime, cutoff: datetime, by_clock: bool) -> None:
    """Raise if the posts have moved on much further than the time since they last did explains."""
    timeline, days = counts.posts.timeline, Clock("day", counts.clock.timezone)
    manifest = timeline.store.manifest
    if manifest.newest:
        before, elapsed = moment(manifest.newest), datetime.now(UTC) - moment(manifest.newest_at)
        leap, pause = newest - before, retention.longest_break(manifest, before, newest)
        refused = leap - elapsed > _LONGEST_LEAP or (not by_clock and pause - elapsed > _LONGEST_BREAK)
    else:
        leap = retention.longest_break(manifest, cutoff, newest)
        refused = leap > min(_LONGEST_LEAP, timedelta(retention_days / 2))
    if refused:
        posts = sum(timeline.posts[period] for period in timeline.live if period < counts.clock.period(cutoff))
        raise InputError(
            f"Retention would drop {posts:,} of {count(manifest.posts, 'post')}, since the newest ones leap"
            f" {leap.days:,} days ahead, to {days.label(days.period(newest))}. Nothing was dropped. If the new"
            " dates are wrong, take them out with `groundswell forget --file FILE`. If they are right, use"
            " `groundswell run --expire`."
        )


def _expire_periods(
    settings: Settings, counts: Counts, raised: Raised, newest: datetime, cutoff: datetime, workers: Workers
) -> None:
    posts, clock = counts.posts, counts.clock
    timeline, store, first = posts.timeline, posts.timeline.store, clock.period(cutoff)
    for each, counted in counts.by_clock.items():
        tables = {"volumes": counted.volumes, **{f"topic/{name}": table for name, table in counted.topics.items()}}
        for kind, table in tables.items():
            store.keep(expired_name(kind, each.unit), table.filter(pl.col("period") < each.period(cutoff)))
    detector, left = posts.recipe.detectors[settings.detect.method], [p for p in timeline.live if p >= first]
    repeatable = set(ready_periods(left, posts.restarts, detector.window, detector.warm_up))
    settled = min(first + detector.window, clock.period(newest - timedelta(_SPARE_DAYS)))
    scans, rule_scans = raised.post_scans, raised.rule_scans
    keep_scans(store, scans, [p for p in scans.periods if p < settled or p not in repeatable], first)
    reaches_expired = first + rule_detector(settings).window
    if rule_scans.periods:
        keep_scans(store, rule_scans, [p for p in rule_scans.periods if p < reaches_expired], first, of_rules=True)
    plans.keep(store, counts.plan_posts.filter(pl.col("period") < first), settings.timezone)
    store.keep(EXPIRED_DETAILS, raised.details.filter(pl.col("period") < first))
    store.manifest.expired_with = _counted_with(settings, posts.recipe.queries, posts.recipe.locator.level)
    retention.expire_before(store, cutoff, workers)


def _counted_with(settings: Settings, queries: Mapping[str, Query], level: str) -> dict[str, str]:
    """A fingerprint of each setting that gives the counts their meaning. Stores hold these, so they may not change."""
    values: dict[str, object] = {
        "timezone": settings.timezone,
        "period": settings.period,
        "detect.method": settings.detect.method,
        "places.level": level,
        "places.countries": sorted(settings.places.countries),
    }
    for name, query in queries.items():
        words = map(sorted, (query.seeds, query.keywords, query.exclude))
        values[f"topics.{name}"] = (*words, settings.clock_of(name).unit)
    return {key: fingerprint(value) for key, value in values.items()}
