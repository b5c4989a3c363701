"""The work on each period: its posts are tokenised and placed once, and all that later steps need is cached."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock
from groundswell.core.files import atomic, fingerprint
from groundswell.core.parallel import Item, Workers, runs_of
from groundswell.detect.protocol import Detector, Summary
from groundswell.pipeline import index, plans
from groundswell.pipeline.summaries import Revision, carry_over, crowd_record, revise_all, revised, save
from groundswell.places import Locator
from groundswell.places.crowd import Crowd
from groundswell.store import code_version
from groundswell.store.key import load_key
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline, within
from groundswell.text import Tokens
from groundswell.text.period import PeriodPosts, Placer
from groundswell.text.topic_text import Query

if TYPE_CHECKING:
    from groundswell.detect.muting import Muting

_POSTS_AT_ONCE = 3_000_000  # on this machine, periods are taken one by one where several would hold more together
_POSTS_IN_A_BATCH = 1000  # small periods are read, tokenised and placed together, up to this many posts


@dataclass(frozen=True)
class Recipe:
    """What is made of each period."""

    locator: Locator
    queries: Mapping[str, Query] = field(default_factory=dict)
    detectors: Mapping[str, Detector] = field(default_factory=dict)
    mute: Sequence[str] = ()
    muted_authors: Sequence[int] = ()  # those whose posts lack the handle that `mute` names
    plans_zone: str | None = None  # in which announced days are read; None if they are not


@dataclass(frozen=True)
class Entries:
    """Where a period's results are cached."""

    volumes: Path
    topics: dict[str, Path]
    summaries: dict[str, Path]
    muted: Path | None  # None if nothing is muted
    index: Path | None  # None by a clock that only topics have
    plans: Path | None  # None if they are not read

    @property
    def counts(self) -> list[Path]:
        return [self.volumes, *self.topics.values(), *filter(None, [self.muted])]


@dataclass(frozen=True)
class _Task:
    period: int
    files: list[str]
    span: tuple[int, int]
    entries: Entries


def summary_fingerprint(recipe: Recipe, detector: str) -> str:
    made_by = code_version("text", "places", "detect")
    return fingerprint(
        recipe.locator, recipe.queries, recipe.mute, recipe.muted_authors, recipe.detectors[detector], made_by
    )


def index_fingerprint(clock: Clock, recipe: Recipe) -> str:
    made_by = code_version("text", "places"), recipe.mute and code_version("detect"), index.LAYOUT
    return fingerprint(clock, recipe.locator, recipe.mute, recipe.muted_authors, made_by)


def plan(timeline: Timeline, recipe: Recipe) -> dict[int, Entries]:
    """The entries of every period that has posts, whether they exist yet or not."""
    cache, unit = timeline.store.cache, timeline.clock.unit
    placing = fingerprint(timeline.clock, recipe.locator, code_version("text", "places"))
    muting = fingerprint(placing, recipe.mute, recipe.muted_authors, recipe.mute and code_version("detect"))
    topics = {name: fingerprint(muting, query) for name, query in recipe.queries.items()}
    summaries = {name: summary_fingerprint(recipe, name) for name in recipe.detectors}
    announcing = fingerprint(muting, plans.Read._fields)
    indexed, planned = index_fingerprint(timeline.clock, recipe), {}
    for period in timeline.live:
        content, revision = timeline.entry_name(period), timeline.entry_name(period, holds_posts=False)
        planned[period] = Entries(
            cache.path(f"counts-{unit}", revision, placing),
            {name: cache.path(f"counts-{unit}", revision, topic) for name, topic in topics.items()},
            {name: cache.path(f"terms-{name}", content, own, ".npz") for name, own in summaries.items()},
            cache.path(f"counts-{unit}", revision, muting) if recipe.mute else None,
            cache.path(index.KIND, content, indexed, ".bin") if recipe.detectors else None,
            cache.path(plans.KIND, content, announcing, ".json") if recipe.plans_zone else None,
        )
    return planned


def update(timeline: Timeline, recipe: Recipe, workers: Workers) -> dict[int, Entries]:
    """Make the entries of the periods whose counts or index are missing, and delete stale ones.

    A summary that no scan is likely to need is left out, as is one that lost posts and cannot be revised. A scan that
    does need it makes it.
    """
    planned, cache = plan(timeline, recipe), timeline.store.cache
    cache.keep_only(f"counts-{timeline.clock.unit}", (path for entries in planned.values() for path in entries.counts))
    if indexes := {period: entries.index for period, entries in planned.items() if entries.index}:
        index.carry_over(timeline, indexes, recipe.locator)
        cache.keep_only(index.KIND, indexes.values())
    if announcements := {period: entries.plans for period, entries in planned.items() if entries.plans}:
        plans.carry_over(timeline, announcements)
        cache.keep_only(plans.KIND, announcements.values())
    needed = {}
    for name, detector in recipe.detectors.items():
        paths = {period: entries.summaries[name] for period, entries in planned.items()}
        scanned, latest = _past_warm_up(timeline.live, detector), timeline.live[-1:]
        needed[name] = _in_windows(timeline.live, scanned + latest, detector.window)
        needed_again = _in_windows(timeline.live, scanned[-1:] + latest, detector.window)
        _revise(timeline, recipe, carry_over(timeline, detector, paths, needed_again), workers)
        cache.keep_only(f"terms-{name}", (path if path.exists() else revised(path) for path in paths.values()))
    uncounted = {
        period: replace(own, summaries={name: own.summaries[name] for name in needed if period in needed[name]})
        for period, own in planned.items()
        if not all(map(Path.exists, filter(None, [*own.counts, own.index, own.plans])))
    }
    make(timeline, recipe, uncounted, workers)
    return planned


def _past_warm_up(periods: list[int], detector: Detector) -> list[int]:
    """The periods that have enough others in their window to be scanned."""
    return [p for at, p in enumerate(periods) if at - bisect_left(periods, p - detector.window) >= detector.warm_up]


def _in_windows(periods: list[int], ends: list[int], window: int) -> set[int]:
    """The periods in the window of any of the `ends`, which ascend."""
    return {p for p in periods if (at := bisect_left(ends, p)) < len(ends) and ends[at] - p <= window}


def _task(timeline: Timeline, period: int, entries: Entries) -> _Task:
    return _Task(period, timeline.files(period), timeline.span(period), entries)


def _runs(tasks: list[Item], largest: int, workers: Workers) -> list[list[Item]]:
    crowded = largest * workers.count > _POSTS_AT_ONCE
    return runs_of(tasks, 1 if crowded and not workers.scheduler else 16 * workers.count)


def make(timeline: Timeline, recipe: Recipe, wanted: Mapping[int, Entries], workers: Workers) -> None:
    """Write those of these periods' entries that are missing."""
    if wanted:
        batches = [
            [_task(timeline, period, wanted[period]) for period in batch] for batch in _batches(timeline, wanted)
        ]
        runs = _runs(batches, max(timeline.posts[period] for period in wanted), workers)
        workers.map(
            _summarise, [(timeline.store.root, recipe, run) for run in runs], f"Counting {timeline.clock.unit}s"
        )


def _batches(timeline: Timeline, wanted: Collection[int]) -> list[list[int]]:
    """The wanted periods, each alone or with small ones that follow it with no other posts between them."""
    batches, space = list[list[int]](), 0
    for period, posts in timeline.posts.items():
        if period not in wanted:
            space = 0
            continue
        if posts > space:
            batches.append([])
            space = _POSTS_IN_A_BATCH
        batches[-1].append(period)
        space -= posts
    return batches


def _revise(timeline: Timeline, recipe: Recipe, revisions: list[Revision], workers: Workers) -> None:
    if revisions:
        root, largest = timeline.store.root, max(timeline.posts[revision.period] for revision in revisions)
        prepare = partial(_for_detectors, root, recipe)
        runs = _runs(revisions, largest, workers)
        workers.map(revise_all, [(root, prepare, run) for run in runs], "Applying deletes")


def _for_detectors(root: Path, recipe: Recipe, period: int, stored: pl.DataFrame, crowd: Crowd) -> PeriodPosts:
    posts = PeriodPosts.prepare(period, stored, _BatchPlacer(recipe.locator, [], crowd))
    muting = muting_of(posts, root, recipe)
    return posts.where(muting.kept) if muting else posts


def load_period(root: Path, period: int, files: list[str], span: tuple[int, int], locator: Placer) -> PeriodPosts:
    return PeriodPosts.prepare(period, scan_posts(root, files).filter(within(span)).collect(), locator)


def muting_of(posts: PeriodPosts, root: Path, recipe: Recipe) -> "Muting | None":
    from groundswell.detect.muting import mute_posts

    return mute_posts(posts, recipe.mute, load_key(root), recipe.muted_authors) if recipe.mute else None


@dataclass(frozen=True)
class _BatchPlacer:
    """Places the posts of several periods at once. A post follows its author or the crowd only within its period."""

    locator: Locator
    starts: list[int]
    crowd: Crowd = field(default_factory=Crowd)

    def positions(self, posts: pl.DataFrame) -> NDArray[np.intp]:
        """That of each post's period in the batch."""
        return np.searchsorted(self.starts, posts["time"].to_physical().to_numpy(), "right") - 1

    def place(self, posts: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        if len(self.starts) > 1:
            self.crowd.periods = self.positions(posts)
            author = posts["author"].rank("dense").cast(pl.UInt64) * len(self.starts) + pl.Series(self.crowd.periods)
            posts = posts.with_columns(author=author.cast(pl.UInt64))
        return self.locator.place(posts, tokens, self.crowd)


def _summarise(work: tuple[Path, Recipe, list[list[_Task]]]) -> None:
    root, recipe, batches = work
    for batch in batches:
        _summarise_batch(root, recipe, batch)


def _summarise_batch(root: Path, recipe: Recipe, batch: list[_Task]) -> None:
    first = batch[0]
    files = list(dict.fromkeys(name for task in batch for name in task.files))
    placer = _BatchPlacer(recipe.locator, [task.span[0] for task in batch])
    together = load_period(root, first.period, files, (first.span[0], batch[-1].span[1]), placer)
    uses, positions = placer.crowd.uses, placer.positions(together.posts) if len(batch) > 1 else None
    for position, task in enumerate(batch):
        posts = together if positions is None else replace(together.where(positions == position), period=task.period)
        own = uses[uses["period"] == position]
        crowd = {} if recipe.locator.level == "as-given" else crowd_record(own, together.posts["id"])
        _write_entries(posts, root, recipe, task.entries, crowd)


def _write_entries(posts: PeriodPosts, root: Path, recipe: Recipe, entries: Entries, crowd: Summary) -> None:
    from groundswell.text.counts import count_topic, count_volumes

    muting = muting_of(posts, root, recipe)
    kept = muting.kept if muting else None
    topics = {name: count_topic(posts, query, kept) for name, query in recipe.queries.items()}
    tables = {entries.volumes: count_volumes(posts), **{entries.topics[name]: topics[name].table for name in topics}}
    if muting and entries.muted:
        tables[entries.muted] = muting.counts
    for path, table in tables.items():
        if not path.exists():
            with atomic(path, durable=False) as temporary:
                table.write_parquet(temporary, statistics=False)
    if entries.index and not entries.index.exists():
        index.Index.of(posts, kept).save(entries.index)
    if entries.plans and recipe.plans_zone and not entries.plans.exists():
        plans.save(plans.read_plans(posts, recipe.plans_zone, kept), entries.plans)
    selected = {name: topic.selected for name, topic in topics.items()}
    if not any(detector.reads_text for detector in recipe.detectors.values()):
        posts = replace(posts, posts=posts.posts.drop("text"))
    if kept is not None:
        posts, selected = posts.where(kept), {name: chosen[kept] for name, chosen in selected.items()}
    for name, path in entries.summaries.items():
        if not path.exists():
            save({**recipe.detectors[name].summarise(posts, selected), **crowd}, path)
