"""A store as it was at an earlier time: a temporary copy, in which a run can do as it likes."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import polars as pl

from groundswell.core.clock import Clock, micros
from groundswell.core.schema import FORECASTS, SPANS
from groundswell.store import kept_alerts
from groundswell.store.days import Edit, edit_day
from groundswell.store.manifest import DAY
from groundswell.store.store import PAST, Store

_BY_PERIOD = "*/*@*"  # the cache's entries whose names say from which posts they were made


@contextmanager
def as_of(store: Store, until: datetime, clock: Clock) -> Iterator[Store]:
    """The caller holds the lock. `store` gains only the cache entries that were made from its own posts."""
    root = store.root / PAST
    entries = (path for path in store.cache.folder.glob("*/*") if path.parent.name not in ("backtest", "written"))
    try:
        _link([store.root / "key", *(store.root / name for name in store.manifest.files()), *entries], store.root, root)
        store.manifest.save(root / "manifest.json")
        past = Store(root)
        _cut(past, until, clock)
        yield past
        _link(past.cache.folder.glob(_BY_PERIOD), root, store.root)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _link(paths: Iterable[Path], source: Path, target: Path) -> None:
    """Files never change, so two stores can share them."""
    for path in paths:
        if not (copy := target / path.relative_to(source)).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(path, copy)
            except OSError:  # some file systems have no links
                shutil.copy(path, copy)


def _cut(store: Store, until: datetime, clock: Clock) -> None:
    manifest, last = store.manifest, micros(until) // DAY
    manifest.days = {number: day for number, day in manifest.days.items() if number <= last}
    if last in manifest.days:
        later = Edit(removed=pl.col("time") >= until, recount=True)
        manifest.set_day(last, edit_day((store.root, last, manifest.days[last], manifest.expired_before, later)))
    manifest.kept.pop(kept_alerts.NAME, None)  # they have grown since
    for name, file in list(manifest.kept.items()):
        if name.startswith("forecasts-"):
            issued = store.kept(name, FORECASTS).filter(pl.col("issued") < until)
            store.keep(name, issued.with_columns(event=None, value=None))
        elif name.startswith("expired/") and name.endswith("/posts"):
            table = pl.read_parquet(store.root / file, glob=False)
            store.keep(name, table.filter(pl.col("period") < clock.period(until)))
    spans = store.kept("coverage", SPANS).filter(pl.col("start") < until)
    start, end = pl.col("start"), pl.min_horizontal("end", until)
    share = ((end - start) / (pl.col("end") - start)).fill_nan(1)
    store.keep("coverage", spans.with_columns(end=end, heard=(pl.col("heard") * share).round()))
    store.commit()
