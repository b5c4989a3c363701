"""The work on each period: its posts are tokenised and placed once, and all that later steps need is cached."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.arrays import SUFFIX, save_arrays
from groundswell.core.clock import Clock
from groundswell.core.files import fingerprint
from groundswell.core.large import set_aside
from groundswell.core.parallel import Item, Workers, runs_of
from groundswell.detect.protocol import Detector
from groundswell.pipeline import index, plans
from groundswell.pipeline.history import in_windows, ready_periods
from groundswell.pipeline.summaries import Revision, carry_over, crowd_record, revise_all, revised, summarise_each
from groundswell.places import Locator
from groundswell.places.crowd import Crowd
from groundswell.store import code_version
from groundswell.store.cache import SMALL_TABLE, save_small_table
from groundswell.store.key import load_key
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline, within
from groundswell.text import Tokens
from groundswell.text.period import PeriodPosts, Placer
from groundswell.text.topic_text import Query

if TYPE_CHECKING:
    from groundswell.detect.muting import Muting

_POSTS_AT_ONCE = 3_000_000  # on this machine, periods are taken one by one where several would hold more together
# Small periods are read, tokenised, placed and counted together, so that each distinct word is looked up once.
# The sizes were set by judgement.
_POSTS_IN_A_BATCH, _POSTS_IN_A_LAST_BATCH, _PERIODS_IN_A_BATCH = 100_000, 8000, 100
_POSTS_IN_A_PIECE = 200_000  # a larger period is read in pieces, and its text is not kept

Mask = NDArray[np.bool_]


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
    posts: int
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
            cache.path(f"counts-{unit}", revision, placing, SMALL_TABLE),
            {name: cache.path(f"counts-{unit}", revision, topic, SMALL_TABLE) for name, topic in topics.items()},
            {name: cache.path(f"terms-{name}", content, own, SUFFIX) for name, own in summaries.items()},
            cache.path(f"counts-{unit}", revision, muting, SMALL_TABLE) if recipe.mute else None,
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
        scanned, latest = ready_periods(timeline.live, [], detector.window, detector.warm_up), timeline.live[-1:]
        needed[name] = in_windows(timeline.live, scanned + latest, detector.window)
        needed_again = in_windows(timeline.live, scanned[-1:] + latest, detector.window)
        _revise(timeline, recipe, carry_over(timeline, detector, paths, needed_again), workers)
        cache.keep_only(f"terms-{name}", (path if path.exists() else revised(path) for path in paths.values()))
    uncounted = {
        period: replace(own, summaries={name: own.summaries[name] for name in needed if period in needed[name]})
        for period, own in planned.items()
        if not all(map(Path.exists, filter(None, [*own.counts, own.index, own.plans])))
    }
    make(timeline, recipe, uncounted, workers)
    return planned


def _task(timeline: Timeline, period: int, entries: Entries) -> _Task:
    return _Task(period, timeline.files(period), timeline.span(period), timeline.posts[period], entries)


def _runs(tasks: list[Item], largest: int, workers: Workers) -> list[list[Item]]:
    crowded = largest * workers.count > _POSTS_AT_ONCE
    return runs_of(tasks, 1 if crowded and not workers.scheduler else 16 * workers.count)


def make(timeline: Timeline, recipe: Recipe, wanted: Mapping[int, Entries], workers: Workers) -> None:
    """Write those of these periods' entries that are missing."""
    if wanted:
        batches = [
            [_task(timeline, period, wanted[period]) for period in batch]
            for batch in batches_of(timeline.posts, wanted, workers)
        ]
        runs = _runs(batches, max(timeline.posts[period] for period in wanted), workers)
        workers.map(
            _summarise, [(timeline.store.root, recipe, run) for run in runs], f"Counting {timeline.clock.unit}s"
        )


def batches_of(sizes: Mapping[int, int], wanted: Collection[int], workers: Workers) -> list[list[int]]:
    """The wanted periods, each alone or with small ones that follow it with no other posts between them."""
    left, batches, space = sum(sizes[period] for period in wanted), list[list[int]](), 0
    for period, posts in sizes.items():
        if period not in wanted:
            space = 0
            continue
        if posts > space or len(batches[-1]) == _PERIODS_IN_A_BATCH:
            batches.append([])
            # The last batches are smaller, so that the workers end at about one time.
            space = min(max(left // (2 * workers.count), _POSTS_IN_A_LAST_BATCH), _POSTS_IN_A_BATCH)
        batches[-1].append(period)
        space, left = space - posts, left - posts
    return batches


def _revise(timeline: Timeline, recipe: Recipe, revisions: list[Revision], workers: Workers) -> None:
    if revisions:
        root, largest = timeline.store.root, max(timeline.posts[revision.period] for revision in revisions)
        prepare = partial(_for_detectors, root, recipe)
        runs = _runs(revisions, largest, workers)
        workers.map(revise_all, [(root, prepare, run) for run in runs], "Applying deletes")


def _for_detectors(root: Path, recipe: Recipe, period: int, stored: pl.DataFrame, crowd: Crowd) -> PeriodPosts:
    posts = PeriodPosts.prepare(period, stored, BatchPlacer(recipe.locator, period, crowd))
    muting = muting_of(posts, root, recipe)
    return posts.where(muting.kept) if muting else posts


def load_periods(
    root: Path, spans: Mapping[int, tuple[int, int]], files: list[str], locator: Placer, pieces: int = 1
) -> PeriodPosts:
    """The posts of one period, or of several with no other posts between them. Only one can be read in `pieces`."""
    periods, starts = np.array(list(spans), np.int32), [start for start, _ in spans.values()]

    def read(files: list[str]) -> pl.DataFrame:
        posts = scan_posts(root, files).filter(within((starts[0], spans[periods[-1]][1]))).collect()
        at = np.searchsorted(starts, posts["time"].to_physical().to_numpy(), "right") - 1
        posts = posts.with_columns(period=periods[at])
        return posts if (at[1:] >= at[:-1]).all() else posts[np.argsort(at, kind="stable")]

    return PeriodPosts.from_pieces([partial(read, run) for run in runs_of(files, pieces) or [[]]], locator)


def muting_of(posts: PeriodPosts, root: Path, recipe: Recipe) -> "Muting | None":
    from groundswell.detect.muting import mute_posts

    return mute_posts(posts, recipe.mute, load_key(root), recipe.muted_authors) if recipe.mute else None


@dataclass(frozen=True)
class BatchPlacer:
    """Places the posts of several periods at once. A post follows its author or the crowd only within its period."""

    locator: Locator
    first: int  # the period that the crowd numbers 0
    crowd: Crowd = field(default_factory=Crowd)

    def place(self, posts: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        self.crowd.periods = posts["period"].to_numpy() - self.first
        author = pl.col("author") ^ pl.Series(self.crowd.periods, dtype=pl.UInt64)  # another hash in each period
        return self.locator.place(posts.with_columns(author), tokens, self.crowd)


def _summarise(work: tuple[Path, Recipe, list[list[_Task]]]) -> None:
    root, recipe, batches = work
    for batch in batches:
        _summarise_batch(root, recipe, batch)


def _summarise_batch(root: Path, recipe: Recipe, batch: list[_Task]) -> None:
    files = list(dict.fromkeys(name for task in batch for name in task.files))
    placer = BatchPlacer(recipe.locator, batch[0].period)
    reads_text = any(detector.reads_text for detector in recipe.detectors.values())
    pieces = 1 if reads_text else batch[0].posts // _POSTS_IN_A_PIECE + 1
    posts = load_periods(root, {task.period: task.span for task in batch}, files, placer, pieces)
    kept = _write_muted(posts, root, recipe, batch) if recipe.mute else None
    selected = _write_counts(posts, kept, recipe, batch)
    _write_indexes(posts, kept, batch)
    _write_plans(posts, kept, recipe, batch)
    set_aside()
    _write_summaries(posts, kept, selected, placer.crowd.uses, recipe, batch)


def _missing(path: Path | None) -> TypeGuard[Path]:
    return path is not None and not path.exists()


def _write_muted(posts: PeriodPosts, root: Path, recipe: Recipe, batch: list[_Task]) -> Mask:
    """Returns which posts are not muted."""
    kept = []
    for task, own in zip(batch, posts.split(), strict=True):
        if muting := muting_of(own, root, recipe):
            kept.append(muting.kept)
            if _missing(task.entries.muted):
                save_small_table(muting.counts, task.entries.muted)
    return np.concatenate(kept)


def _write_counts(posts: PeriodPosts, kept: Mask | None, recipe: Recipe, batch: list[_Task]) -> dict[str, Mask]:
    """Returns the posts of each topic."""
    from groundswell.text.counts import count_topic, count_volumes

    def write(table: pl.DataFrame, paths: list[Path]) -> None:
        ends = np.searchsorted(table["period"].to_numpy(), [task.period for task in batch], "right").tolist()
        for path, (first, end) in zip(paths, pairwise([0, *ends]), strict=True):
            if _missing(path):
                save_small_table(table.slice(first, end - first), path)

    write(count_volumes(posts), [task.entries.volumes for task in batch])
    topics = {name: count_topic(posts, query, kept) for name, query in recipe.queries.items()}
    for name, topic in topics.items():
        write(topic.table, [task.entries.topics[name] for task in batch])
    return {name: topic.selected for name, topic in topics.items()}


def _write_indexes(posts: PeriodPosts, kept: Mask | None, batch: list[_Task]) -> None:
    if any(_missing(task.entries.index) for task in batch):
        for task, made in zip(batch, index.Index.of_each(posts, kept), strict=True):
            if _missing(task.entries.index):
                made.save(task.entries.index)


def _write_plans(posts: PeriodPosts, kept: Mask | None, recipe: Recipe, batch: list[_Task]) -> None:
    paths = {task.period: task.entries.plans for task in batch if _missing(task.entries.plans)}
    if paths and recipe.plans_zone:
        read = plans.read_plans(posts, recipe.plans_zone, kept)
        for period, path in paths.items():
            plans.save([plan for plan in read if plan.period == period], path)


def _write_summaries(
    posts: PeriodPosts,
    kept: Mask | None,
    selected: dict[str, Mask],
    uses: NDArray[np.void],
    recipe: Recipe,
    batch: list[_Task],
) -> None:
    """`uses` are those of the crowd."""
    ids = posts.posts["id"].to_numpy()
    for name, detector in recipe.detectors.items():
        if not any(_missing(task.entries.summaries.get(name)) for task in batch):
            continue
        for task, summary in zip(batch, summarise_each(detector, posts, selected, kept), strict=True):
            if _missing(path := task.entries.summaries.get(name)):
                own = uses[uses["period"] == task.period - batch[0].period]
                save_arrays({**summary, **({} if recipe.locator.level == "as-given" else crowd_record(own, ids))}, path)
