"""The last results and the last backtest in the cache, for readers and for a run with nothing new."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.files import atomic, fingerprint
from groundswell.core.results import Backtest, Results
from groundswell.settings import Settings
from groundswell.store import Cache


def _save(results: Results | Backtest, path: Path) -> None:
    """A `Results` is saved without its backtest, which changes less often and has an entry of its own."""
    plain = {}
    with atomic(path) as temporary, ZipFile(temporary, "w") as archive:
        for name, value in vars(results).items():
            if isinstance(value, pl.DataFrame):
                archive.writestr(name, value.write_ipc(None, compression="lz4").getvalue())
            elif not isinstance(value, Backtest):
                plain[name] = vars(value) if isinstance(value, Clock) else value
        archive.writestr("plain", json.dumps(plain, default=datetime.isoformat))


def _load(path: Path) -> dict[str, Any] | None:
    try:
        with ZipFile(path) as archive:
            tables = {name: pl.read_ipc(archive.read(name)) for name in archive.namelist() if name != "plain"}
            return {**tables, **json.loads(archive.read("plain"))}
    except FileNotFoundError:
        return None


def save_results(results: Results, cache: Cache) -> None:
    """Without the example posts, which must go as soon as they are deleted."""
    _save(replace(results, examples=results.examples.clear()), _results_path(cache))
    cache.keep_only("results", [_results_path(cache)])


def load_results(settings: Settings, cache: Cache) -> Results | None:
    """What the last run found, if it is still there. This takes no lock."""
    if (fields := _load(_results_path(cache))) is None:
        return None
    fields |= {"made": datetime.fromisoformat(fields["made"]), "clock": Clock(**fields["clock"])}
    fields["until"] = fields["until"] and datetime.fromisoformat(fields["until"])
    return Results(**fields, backtest=load_backtest(settings, cache))


def save_backtest(backtest: Backtest, settings: Settings, cache: Cache) -> None:
    _save(backtest, _backtest_path(settings, cache))
    cache.keep_only("backtest", [_backtest_path(settings, cache)])


def load_backtest(settings: Settings, cache: Cache) -> Backtest:
    return Backtest(**_load(_backtest_path(settings, cache)) or {})


# These names hold the tables' layout and not the code's version, so that the entries outlive most upgrades.
def _results_path(cache: Cache) -> Path:
    return cache.path("results", "last", _layout(Results("", datetime.min, Clock())), ".zip")


def _backtest_path(settings: Settings, cache: Cache) -> Path:
    tested = settings.model_dump(include={"timezone", "period", "places", "topics", "backtest"})
    return cache.path("backtest", "all", fingerprint(tested, _layout(Backtest())), ".zip")


def _layout(empty: Results | Backtest) -> str:
    return fingerprint({name: getattr(value, "schema", None) for name, value in vars(empty).items()})
