"""What a workspace holds and how its sources are doing. It takes no lock, so it answers during a run."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from groundswell.core.clock import moment
from groundswell.core.schema import VOLUMES, stack
from groundswell.pipeline import periods
from groundswell.pipeline.area import locator_for
from groundswell.pipeline.health import stopped_places
from groundswell.pipeline.ingest import inputs_table
from groundswell.places import Locator
from groundswell.settings import Settings
from groundswell.store import Inbox, Store, coverage, last_run
from groundswell.store.cache import load_small_table
from groundswell.store.key import checked_key
from groundswell.store.manifest import QUARTER
from groundswell.store.timeline import Timeline
from groundswell.text.counts import count_volumes

_RECENT_DAYS = 28
_MOST_TO_PLACE = 300_000  # posts that no run has placed yet
_REPLAY = timedelta(days=2)  # a collector that catches up may be this far behind
_THIN = 5  # posts a day


class _Reason(NamedTuple):
    meaning: str
    remedy: str


_REASONS = {  # by the `placed_by` of an unplaced post
    "no sign": _Reason(
        "no sure sign of a place", "It helps to set places.countries, and each feed's place in places.communities."
    ),
    "too wide": _Reason("only an area wider than the level", "Set a wider places.level."),
    "abroad": _Reason("outside places.countries", "Add their countries, if they are wanted."),
    "no label": _Reason(
        "no label, where labels are taken as given", 'Fill the `location` column, or set places.level = "state".'
    ),
    "unknown": _Reason("counted by an earlier release, which kept no reason", "Later posts will have one."),
}


def status(settings: Settings, root: Path) -> dict[str, Any]:
    """Plain values, as `status --json` prints them."""
    while True:
        store = Store(root)
        try:
            return _status(settings, store)
        except FileNotFoundError:
            if Store(root).manifest == store.manifest:  # otherwise a writer has committed meanwhile
                raise


def _status(settings: Settings, store: Store) -> dict[str, Any]:
    store.check()
    if store.manifest.days:
        checked_key(store.root, store.manifest.key_check)
    manifest, clock, inbox = store.manifest, settings.clock, Inbox(store.root)
    timeline, collectors = Timeline(store, clock), inbox.last_post_at()
    shares, live = coverage.shares_of(timeline), timeline.live
    quiet = list(inbox.quiet(settings.collect.quiet_minutes, datetime.now(UTC)))
    if settings.posts.files and not collectors and _is_behind(timeline):
        quiet.append("the post files")
    ended, waiting = last_run.ended(store.root), inbox.waiting()
    late_run = _late_run(settings, timeline, ended, waiting, len(collectors) > len(quiet))
    return {
        "posts": manifest.posts,
        "period": clock.unit,
        "first": clock.label(live[0]) if live else None,
        "last": clock.label(live[-1]) if live else None,
        "up_to": moment((timeline.quarters["quarter"][-1] + 1) * QUARTER).isoformat() if live else None,
        "gaps": [{"first": clock.label(first), "last": clock.label(last)} for first, last in coverage.gaps(shares)],
        "partly_heard": [
            {"date": clock.label(period), "share": share}
            for period, share in shares.filter(pl.col("share").is_between(0, 0.9, closed="none")).iter_rows()
        ],
        **_placement(locator_for(settings.places, manifest.labelled), timeline),
        "files": inputs_table(manifest.inputs).to_dicts(),
        **_size(store),
        "last_run": ended and ended.isoformat(timespec="seconds"),
        "failures": [
            *late_run,
            *last_run.failures(store.root),
            *inbox.damaged_states(),
        ],
        "quiet": quiet,
        "inbox_files": len(waiting),
        "collectors": [
            {"source": source, "last_heard": last.isoformat(timespec="seconds"), "quiet": source in quiet}
            for source, last in sorted(collectors.items())
        ],
    }


def _size(store: Store) -> dict[str, int]:
    """The bytes of the store and of its cache, and what a day has added to both of late."""
    total, cache = (sum(map(_bytes, folder.rglob("*"))) for folder in (store.root, store.cache.folder))
    days = [day for _, day in sorted(store.manifest.days.items()) if day.files]
    recent = days[-8:-1] or days  # the last day may have only begun
    posts_per_day = sum(sum(day.files.values()) for day in recent) / max(1, len(recent))
    return {
        "bytes": total,
        "cache_bytes": cache,
        "bytes_per_day": round(total * posts_per_day / max(1, store.manifest.posts)),
    }


def _bytes(path: Path) -> int:
    with suppress(FileNotFoundError):  # a writer has just replaced it
        return path.stat().st_size if path.is_file() else 0
    return 0


def _late_run(
    settings: Settings, timeline: Timeline, ended: datetime | None, waiting: list[Path], collecting: bool
) -> list[str]:
    """A sentence if `run` is overdue, by its own record or by the posts that wait for it."""
    now = datetime.now(UTC)
    due = now - 1.5 * timedelta(hours=settings.run_every_hours or 24 * max(1, timeline.clock.days))
    if ended and ended < due:
        return [f"No run has ended since {ended:%Y-%m-%d %H:%M} UTC. Check the scheduler and its log."]
    stored_until = timeline.clock.start(timeline.live[-1] + 1) if timeline.live else now
    if waiting and (waiting[0].stat().st_mtime < due.timestamp() or (collecting and stored_until < due - _REPLAY)):
        return [
            "Collected posts are waiting in the inbox, and no run has stored them. Check the scheduler and its log."
        ]
    return []


def _is_behind(timeline: Timeline) -> bool:
    """Whether a whole period has passed since the last post, or a day if that is longer."""
    due = timeline.clock.period(datetime.now(UTC) - timedelta(max(1, timeline.clock.days)))
    return not timeline.live or timeline.live[-1] < due


def _placement(locator: Locator, timeline: Timeline) -> dict[str, Any]:
    """How the recent posts were placed, and which locations have too few of them to show a local event."""
    volumes = _recent_volumes(locator, timeline) if timeline.live else VOLUMES.to_frame()
    way = pl.when(pl.col("location").is_not_null()).then("placed_by").otherwise(pl.lit("unplaced"))
    ways = volumes.group_by(way).agg(pl.col("posts").sum() / volumes["posts"].sum())
    days = volumes["period"].n_unique() * timeline.clock.days
    totals = volumes.drop_nulls("location").group_by("location").agg(pl.col("posts").sum())
    return {
        "locations": totals.height,
        "placed_by": dict(ways.sort("posts", "placed_by", descending=True).iter_rows()),
        "unplaced": _unplaced(volumes),
        "stopped_locations": [
            {"location": location, "last": timeline.clock.label(last)}
            for location, last in stopped_places(volumes, timeline.clock).iter_rows()
        ],
        "thin_locations": totals.filter(pl.col("posts") < _THIN * days)["location"].sort().to_list(),
    }


def _unplaced(volumes: pl.DataFrame) -> list[dict[str, Any]]:
    """The posts without a location by their reason, the commonest first."""
    reasons = volumes.filter(pl.col("location").is_null()).group_by(pl.col("placed_by").fill_null("unknown"))
    return [
        {"reason": reason, "posts": posts, "share": posts / volumes["posts"].sum(), **_REASONS[reason]._asdict()}
        for reason, posts in reasons.agg(pl.sum("posts")).sort(-pl.col("posts"), "placed_by").iter_rows()
    ]


def _recent_volumes(locator: Locator, timeline: Timeline) -> pl.DataFrame:
    tables, placed = [], 0
    planned = periods.plan(timeline, periods.Recipe(locator))
    for period in reversed(timeline.live[-round(_RECENT_DAYS / timeline.clock.days) :]):
        if planned[period].volumes.exists():
            tables.append(load_small_table(planned[period].volumes))
        elif placed < _MOST_TO_PLACE:
            posts = periods.load_periods(
                timeline.store.root, {period: timeline.span(period)}, timeline.files(period), locator
            )
            tables.append(count_volumes(posts))
            placed += timeline.posts[period]
    return stack(tables, VOLUMES)
