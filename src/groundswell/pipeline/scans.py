"""Scans the periods whose posts or window have changed, and caches their candidates."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from groundswell.core.arrays import ArrayReader
from groundswell.core.files import atomic, fingerprint
from groundswell.core.parallel import Workers, runs_of
from groundswell.core.schema import CANDIDATES, COUNTS, conform, stack
from groundswell.detect.joining import RULE
from groundswell.detect.kinds import with_kinds_of_terms
from groundswell.detect.protocol import Detector, Revising
from groundswell.detect.registry import make_detector
from groundswell.detect.rules import RuleDetector
from groundswell.pipeline.area import Area
from groundswell.pipeline.count import Counts, PostCounts
from groundswell.pipeline.history import ready_periods
from groundswell.pipeline.periods import make, summary_fingerprint
from groundswell.pipeline.summaries import SavedSummary, revised
from groundswell.store import Cache, Store, code_version
from groundswell.store.retention import expired_name
from groundswell.store.timeline import window_fingerprints
from groundswell.text import Phrases
from groundswell.text.topic_text import Query, part_of

_POSTS_IN_A_RUN = 1_000_000
_PERIODS = pl.Schema({"period": pl.Int32})


@dataclass(frozen=True)
class Scans:
    candidates: pl.DataFrame
    periods: list[int]  # all that were scanned, also those without a candidate

    @classmethod
    def joined(cls, scans: Sequence["Scans"]) -> "Scans":
        periods = {period for scan in scans for period in scan.periods}
        return cls(stack((scan.candidates for scan in scans), CANDIDATES), sorted(periods))


def _final_names(of_rules: bool) -> tuple[str, str]:
    prefix = "rule-" * of_rules
    return expired_name(f"{prefix}candidates", "posts"), expired_name(f"{prefix}scanned", "posts")


def final_scans(store: Store, *, of_rules: bool = False) -> Scans:
    """The detector's or the rules' scans that cannot be made again, since posts in their window have expired."""
    candidates, scanned = _final_names(of_rules)
    return Scans(store.kept(candidates, CANDIDATES), store.kept(scanned, _PERIODS)["period"].to_list())


def keep_scans(store: Store, scans: Scans, periods: list[int], first_live: int, *, of_rules: bool = False) -> None:
    """Make these periods the `final_scans`, with the next commit."""
    candidates, scanned = _final_names(of_rules)
    ids = pl.col("examples", "members")
    live_ids = pl.when(pl.col("period") >= first_live).then(ids).otherwise(ids.list.head(0))
    store.keep(candidates, scans.candidates.filter(pl.col("period").is_in(periods)).with_columns(live_ids))
    store.keep(scanned, pl.DataFrame({"period": periods}, schema=_PERIODS))


def scan_posts(
    posts: PostCounts, area: Area, name: str, alerts_per_day: float, final: Scans, workers: Workers
) -> Scans:
    """The candidates of one of the detectors for which the posts were summarised. `final` is not scanned again."""
    detector = make_detector(name, posts.timeline.clock, alerts_per_day, area.watched, area.neighbours)
    return _scan_summaries(posts, name, detector, posts.restarts, area.neighbours_version, final, workers)


def scan_rules(posts: PostCounts, detector: RuleDetector, final: Scans, workers: Workers) -> Scans:
    """The candidates of the standing rules. They compare with no baseline, so a change of filter restarts nothing."""
    if not detector.rules:
        return final
    return _scan_summaries(posts, RULE, detector, [], None, final, workers)


def _scan_summaries(
    posts: PostCounts,
    name: str,
    detector: Detector,
    restarts: list[int],
    neighbours_version: object,
    final: Scans,
    workers: Workers,
) -> Scans:
    timeline, entries = posts.timeline, posts.entries
    ready = sorted(set(ready_periods(timeline.live, restarts, detector.window, detector.warm_up)) - set(final.periods))
    settings = (detector, summary_fingerprint(posts.recipe, name), restarts, neighbours_version)
    wanted = window_fingerprints(timeline.revisions(), ready, detector.window, *settings)
    span = detector.span if isinstance(detector, Revising) else 1

    def scan(stale: list[int]) -> list[pl.DataFrame]:
        paths = {period: entries[period].summaries[name] for period in entries}
        only_past = paths.keys() - {period - lag for period in stale for lag in range(span)}
        paths |= {period: revised(paths[period]) for period in only_past if revised(paths[period]).exists()}
        # Each run reads its window anew, so only a long stretch is cut finer than the workers need.
        rounds = 1 + sum(timeline.posts[period] for period in stale) // (workers.count * _POSTS_IN_A_RUN)
        tasks = []
        for restart, run in _runs_between_restarts(stale, restarts, workers.count * min(rounds, 2)):
            first = max(restart + 1, run[0] - detector.window)
            tasks.append((detector, run, {p: paths[p] for p in range(first, run[-1] + 1) if p in paths}))
        missing = sorted({period for *_, needed in tasks for period, path in needed.items() if not path.exists()})
        make(timeline, posts.recipe, {period: entries[period] for period in missing}, workers)
        return workers.map(_scan, tasks[::-1], "Scanning")  # the full windows first, as they take longest

    return Scans.joined([final, Scans(_cached(timeline.store.cache, name, wanted, scan), ready)])


def _scan(task: tuple[Detector, list[int], dict[int, Path]]) -> pl.DataFrame:
    detector, periods, paths = task
    with ArrayReader() as reader:
        summaries = {period: SavedSummary(path, reader) for period, path in paths.items()}
        return stack(detector.scan(periods, summaries.get), CANDIDATES)


def scan_topic(counts: Counts, area: Area, topic: str, workers: Workers) -> Scans:
    """The candidates for a topic that rises across a region."""
    from groundswell.detect.regional import regional_warm_up, regional_window, scan_regions
    from groundswell.detect.regional.keywords import rising_keywords

    posts, clock, static = counts.posts, counts.clock, None
    if topic in posts.topics:
        authors = part_of(posts.topics[topic], "authors", COUNTS).with_columns(keyword=pl.lit(topic))
        static = part_of(posts.topics[topic], "static", COUNTS)
        coverage, restarts = posts.coverage_of(topic), posts.topic_restarts[topic]
        tables = [authors, posts.totals(reposts=False), coverage]  # a repost adds no wording, so no author
    elif text := counts.text(topic, clock):
        coverage, restarts = text.coverage, []
        tables = [text.counts, None, coverage]
    else:
        return Scans.joined([])
    window, periods = regional_window(clock), coverage["period"].to_list()
    ready = ready_periods(periods, restarts, window, regional_warm_up(clock))
    digests = [_digests(table) for table in (*tables, static) if table is not None]
    contents = {period: [digest.get(period) for digest in digests] for period in periods}
    settings = (clock, area.watched, area.neighbours_version, restarts, code_version("detect", "places"))

    def scan(stale: list[int]) -> list[pl.DataFrame]:
        tasks = []
        for restart, run in _runs_between_restarts(stale, restarts, workers.count):
            in_window = pl.col("period").is_between(max(restart + 1, run[0] - window), run[-1])
            parts = [None if table is None else table.filter(in_window) for table in tables]
            tasks.append((scan_regions, (*parts, area.neighbours, clock, run, topic, tuple(area.watched))))
        found = workers.map(_call, tasks, f"Scanning {topic}")
        if static is None:
            return found
        named = static.with_columns(pl.col("keyword").replace(_spellings(posts.recipe.queries[topic])))
        found = [rows.with_columns(terms=rising_keywords(rows, named, coverage["period"], window)) for rows in found]
        return list(map(with_kinds_of_terms, found))

    wanted = window_fingerprints(contents, ready, window, *settings)
    return Scans(_cached(posts.timeline.store.cache, f"topic-{fingerprint(topic)}", wanted, scan), ready)


def _spellings(query: Query) -> dict[str, str]:
    """How the settings spell each static keyword."""
    return {name: word.strip() for word in (*query.keywords, *query.seeds) for name in Phrases([word]).names}


def _runs_between_restarts(periods: list[int], restarts: list[int], count: int) -> Iterator[tuple[int, list[int]]]:
    """Runs of the periods that cross no restart, each with the last restart before it, or -1."""
    for number, restart in enumerate([-1, *restarts]):
        for run in runs_of([period for period in periods if bisect_right(restarts, period) == number], count):
            yield restart, run


def _call(task: tuple[Callable[..., pl.DataFrame], tuple[Any, ...]]) -> pl.DataFrame:
    return task[0](*task[1])


def _digests(table: pl.DataFrame) -> dict[int, int]:
    return dict(table.group_by("period").agg(digest=pl.struct(pl.all()).hash().bitwise_xor()).iter_rows())


def _cached(
    cache: Cache, name: str, wanted: dict[int, str], scan: Callable[[list[int]], list[pl.DataFrame]]
) -> pl.DataFrame:
    """The candidates of the wanted periods. One file holds them all, with each period's fingerprint."""
    path = cache.path("candidates", name, "all")
    known = dict(json.loads(pl.read_parquet_metadata(path)["periods"])) if path.exists() else {}
    valid = [period for period in wanted if known.get(period) == wanted[period]]
    old = [pl.read_parquet(path, glob=False).filter(pl.col("period").is_in(valid))] if valid else []
    stale = sorted(set(wanted) - set(valid))
    new = [conform(frame, CANDIDATES) for frame in scan(stale)] if stale else []
    candidates = stack([*old, *new], CANDIDATES).sort("period", maintain_order=True)
    if known != wanted:
        with atomic(path, durable=False) as temporary:
            candidates.write_parquet(temporary, metadata={"periods": json.dumps(list(wanted.items()))})
    return candidates
