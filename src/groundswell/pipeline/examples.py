"""The posts shown with recent alerts. They are looked up in the store, so a deleted post is shown no more."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.files import atomic, fingerprint
from groundswell.core.parallel import Workers, runs_of
from groundswell.core.results import EXAMPLES, SHOWN_POSTS
from groundswell.core.schema import stack
from groundswell.store import code_version
from groundswell.store.authors import mask_own_domains
from groundswell.store.key import load_key
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline
from groundswell.text.masking import for_display

_PERIODS = 90  # the latest that have alerts


def by_period_of_posts(alerts: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Each row of the alerts once for every `period` that may hold its `examples`: from its first post's to its own."""
    first = pl.min_horizontal(clock.of_times(pl.col("first_post")), "period")
    rows = alerts.filter(pl.col("examples").list.len() > 0)
    return rows.with_columns(period=pl.int_ranges(first, pl.col("period") + 1, dtype=pl.Int32)).explode("period")


def look_up(timeline: Timeline, alerts: pl.DataFrame, workers: Workers) -> pl.DataFrame:
    """`EXAMPLES` for the alerts."""
    store, wanted = timeline.store, by_period_of_posts(alerts, timeline.clock)
    by_period = wanted.filter(pl.col("period").is_in(timeline.live)).group_by("period").agg("examples").sort("period")
    tasks = []
    for period, lists in by_period.tail(_PERIODS).iter_rows():
        made_from = fingerprint(sorted(lists), code_version("text"))
        path = store.cache.path("examples", timeline.entry_name(period), made_from)
        if (earlier := timeline.before_losses(period)) and set().union(*lists).isdisjoint(earlier[1]["id"]):
            with suppress(FileNotFoundError):
                store.cache.path("examples", earlier[0], made_from).replace(path)
        tasks.append((path, timeline.files(period), timeline.span(period), lists))
    store.cache.keep_only("examples", (path for path, *_ in tasks))
    if missing := [task for task in tasks if not task[0].exists()]:
        handles = store.manifest.kept.get("handles")
        workers.map(_fetch, [(store.root, handles, run) for run in runs_of(missing, workers.count)], "Finding examples")
    examples = stack([pl.read_parquet([path for path, *_ in tasks], glob=False)] if tasks else [], EXAMPLES)
    return examples.unique("id", keep="none", maintain_order=True)


def with_ids(lists: Iterable[list[int] | None]) -> pl.Expr:
    """True for the stored posts that any of these lists of `examples` names."""
    return pl.col("id").is_in(pl.Series([id for ids in lists for id in ids or []], dtype=pl.UInt64).implode())


def quotable(posts: pl.DataFrame, lists: Iterable[list[int] | None]) -> pl.DataFrame:
    """The first few stored posts of each list of `examples` that may be quoted, no two with one text."""
    uses = Counter(posts["id"].filter(allowed := posts["quoting"].is_null()))  # two tables may share an id
    rows = enumerate(zip(posts["id"], posts["text"], allowed, strict=True))
    known = {id: (row, text) for row, (id, text, is_allowed) in rows if is_allowed and uses[id] == 1}
    chosen = set[int]()
    for ids in lists:
        first_with_text: dict[str, int] = {}
        for row, text in filter(None, map(known.get, ids or [])):
            first_with_text.setdefault(text, row)
        chosen.update(list(first_with_text.values())[:SHOWN_POSTS])
    return posts[sorted(chosen)] if chosen else posts.clear()


def shown(posts: pl.DataFrame) -> pl.DataFrame:
    """`quotable` posts as `EXAMPLES`."""
    posts = posts.sort("time", "text")
    return posts.select("id", for_display(posts["text"]), "url")


def _fetch(work: tuple[Path, str | None, list[tuple[Path, list[str], tuple[int, int], list[list[int]]]]]) -> None:
    root, handles, tasks = work
    files = dict.fromkeys(name for _, own, _, _ in tasks for name in own)
    posts = scan_posts(root, files).filter(with_ids(ids for *_, lists in tasks for ids in lists))
    stored = posts.select("id", "time", "text", "author", "url", "quoting").collect().sort("time")
    spans = np.searchsorted(stored["time"].to_physical().to_numpy(), [span for _, _, span, _ in tasks]).tolist()
    parts = [quotable(stored[first:last], lists) for (first, last), (*_, lists) in zip(spans, tasks, strict=True)]
    found = pl.concat(parts)
    if handles:
        found = mask_own_domains(found, pl.scan_parquet(root / handles, glob=False), load_key(root))
    examples, ends = shown(found), accumulate(map(len, parts), initial=0)  # the periods ascend, and so do the times
    for (path, *_), (first, last) in zip(tasks, pairwise(ends), strict=True):
        with atomic(path, durable=False) as temporary:
            examples[first:last].write_parquet(temporary, statistics=False)
