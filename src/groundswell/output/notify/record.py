"""What each destination has been sent."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import polars as pl

from groundswell.core.schema import TIME
from groundswell.store import Store

_NAME = "notifications"
_SCHEMA = pl.Schema({"destination": pl.String(), "mark": pl.String(), "time": TIME})  # `mark` holds the key
_MEMORY = timedelta(days=90)


class Record:
    """A time for each of a destination's keys. A key holds a digest, an alert's id or a size, never a text or a URL."""

    def __init__(self, store: Store, destination: str) -> None:
        self._store, self._destination = store, destination
        rows = store.kept(_NAME, _SCHEMA).filter(destination=destination)
        self.keys: dict[str, datetime] = dict(rows.select("mark", "time").iter_rows())
        self._saved = dict(self.keys)

    def add(self, keys: Iterable[str], now: datetime) -> None:
        self.keys = dict.fromkeys(keys, now) | self.keys

    def prune(self, needed: set[str], now: datetime) -> None:
        self.keys = {key: time for key, time in self.keys.items() if key in needed or now - time < _MEMORY}

    def commit(self) -> None:
        if self.keys != self._saved:
            others = self._store.kept(_NAME, _SCHEMA).filter(pl.col("destination") != self._destination)
            own = pl.DataFrame([(self._destination, *each) for each in self.keys.items()], _SCHEMA, orient="row")
            self._store.keep(_NAME, pl.concat([others, own]))
            self._store.commit()
            self._saved = dict(self.keys)


def all_keys(store: Store) -> set[str]:
    """Those of all destinations."""
    return set(store.kept(_NAME, _SCHEMA)["mark"])
