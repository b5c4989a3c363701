"""Decides which of a polled feed's items are new or edited, and how much of the time between two polls was covered."""

import time
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from groundswell.core import clock
from groundswell.core.files import fingerprint
from groundswell.sources.live.recorder import SECOND, UNLIMITED, Recorder, Recording
from groundswell.sources.posts import rss
from groundswell.sources.posts.records import Post
from groundswell.sources.tables import dates

_DAY = 86_400 * SECOND
_REMEMBERED = 1000  # items that have left the feed, in case they return. The store drops any other copy.


class _Position(msgspec.Struct):
    """Times are this machine's, in microseconds."""

    earliest: int = 0  # items dated before this are left out
    polled: int = 0  # the last poll that succeeded
    rest_until: int = 0
    conditions: dict[str, str] = {}
    # For each item's id: the version of its text, and its time if it was kept. The last `listed` are in the feed.
    known: dict[str, tuple[str, int | None]] = {}
    listed: int = 0


class Items:
    """One feed's recorder, and what it remembers. Polls that are `outage_seconds` apart may have missed items."""

    def __init__(self, recording: Recording, source: str, backlog_days: float, outage_seconds: float) -> None:
        self._backlog, self._outage = int(backlog_days * _DAY), outage_seconds * SECOND
        self._timezone = recording.timezone
        self.position = _Position()
        self.recorder = Recorder(
            replace(recording, quiet_minutes=UNLIMITED),  # each failed poll is logged as it is
            source,
            rss.PLATFORM.parse,
            lambda: msgspec.to_builtins(self.position),
            longest_pause=UNLIMITED,
        )
        self.recorder.reached = True  # so that `status` lists a feed that has never answered

    def resume(self) -> None:
        self.position = msgspec.convert(self.recorder.resume() or {}, _Position)

    def take(self, items: list[Post] | None, conditions: dict[str, str]) -> None:
        """Record a poll that succeeded. Without `items`, the feed has not changed."""
        position, now = self.position, _now()
        position.earliest = position.earliest or now - self._backlog
        if items is not None:
            self._take_items(list({item.id: item for item in reversed(items) if item.text}.values()), now)
        self.recorder.extend_span(now)
        position.polled, position.conditions = now, conditions

    def _take_items(self, items: list[Post], now: int) -> None:
        position, recorder = self.position, self.recorder
        keys, times = [fingerprint(item.id) for item in items], self._times([item.time for item in items], now)
        edits = self._times([item.edited for item in items], now)
        after_outage = now - position.polled > self._outage  # or the first poll
        reaches_back = any(key in position.known for key in keys) or any(t and t <= position.polled for t in times)
        if not reaches_back and (after_outage or len(items) >= position.listed > 1):
            recorder.interrupt("the feed no longer lists what it had then")
        listed: dict[str, tuple[str, int | None]] = {}
        for item, key, moment, edited in zip(items, keys, times, edits, strict=True):
            version = fingerprint(item.text)[:8]
            if key in position.known:
                old_version, moment = position.known.pop(key)  # an edit may change the date, but not move the post
                if moment and version != old_version:
                    recorder.keep_change(_frame(item, moment, edited=now))
            elif moment is None and after_outage:
                recorder.left_out["without a date, of unknown age"] += 1
            elif (moment := min(moment or now, now)) < position.earliest:
                recorder.left_out["dated over collect.rss.backlog_days before collecting began"] += 1
                moment = None
            else:
                recorder.count()
                recorder.keep_post(_frame(item, moment, edited and min(edited, now)))
            listed[key] = version, moment
        if not reaches_back and (kept := [moment for _, moment in listed.values() if moment]):
            recorder.extend_span(max(min(kept), position.polled + 1))  # a feed is whole from its oldest item on
        position.known, position.listed = dict(list(position.known.items())[-_REMEMBERED:]) | listed, len(listed)

    def _times(self, written: list[Any], now: int) -> list[int | None]:
        """None for a date that cannot be read, or that is too far ahead for a wrong zone to explain."""
        if not any(written):
            return [None] * len(written)
        times = dates.parse_times(pl.Series(written, dtype=pl.String), self._timezone, lambda: "ymd").dt.epoch("us")
        return [moment if moment and 0 < moment < now + _DAY else None for moment in times]


def _now() -> int:
    return time.time_ns() // 1000


def _frame(item: Post, moment: int, edited: int | None) -> bytes:
    made, edit = (clock.moment(micros).isoformat() if micros else None for micros in (moment, edited))
    return msgspec.json.encode(msgspec.structs.replace(item, time=made, edited=edit))
