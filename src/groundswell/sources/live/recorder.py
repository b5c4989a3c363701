"""Gathers a feed's frames, and publishes them together with the span covered and the position reached."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

import polars as pl

from groundswell.core import clock
from groundswell.core.words import count
from groundswell.sources.live import filters
from groundswell.sources.live.matching import TopicFilter
from groundswell.sources.live.profiles import Profiles
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.records import UNKNOWN

log = logging.getLogger(__package__)

SECOND = 1_000_000
UNLIMITED = 1 << 62  # the longest pause of a feed that may be without posts for any time
_DAY = timedelta(days=1)
_MOST_BYTES = 2 << 20  # of frames in one piece
_REPORT_SECONDS = 3600
# A piece is held until its authors are looked up, while the feed is read on. These bound that.
_MOST_HELD, _HOLD_SECONDS, _HOLD_SECONDS_UNCONNECTED = 8, 30, 3
_LOOK_SECONDS = 0.02  # between looks at whether the answers have come


class Inbox(Protocol):
    """Where a collector writes. `store.Inbox` describes the methods."""

    def claim(self, source: str) -> AbstractContextManager[object]: ...

    def cursor(self, source: str) -> Any: ...

    def publish(
        self,
        source: str,
        batch: Batch,
        start: datetime | None,
        end: datetime | None,
        filter: str,
        posts_seen: int,
        cursor: Any,
    ) -> None: ...


@dataclass(frozen=True)
class Recording:
    """What all collectors are told: where to write, how often, and which posts."""

    inbox: Inbox
    save_seconds: float
    quiet_minutes: float
    topics: TopicFilter | None = None
    timezone: str = "UTC"  # of times that name none


@dataclass(frozen=True)
class _Piece:
    """What is published at once."""

    batch: Batch  # its posts have the further column `new`
    authors: list[str]
    start: datetime | None
    end: datetime | None
    posts_seen: int
    cursor: dict[str, Any]
    made_at: float


class Recorder:
    """Times are the server's, in microseconds.

    `position` returns where the feed would resume, as a fresh value that JSON holds. It must account for all that was
    counted. A feed that is without posts for longer than `longest_pause` is taken to be broken, and that time is left
    out of the coverage. `accounts` and `hashtags` are those to which the server narrows the feed.
    """

    def __init__(
        self,
        recording: Recording,
        source: str,
        parse: Callable[[list[bytes]], Batch],
        position: Callable[[], Any],
        longest_pause: int,
        accounts: Sequence[str] = (),
        hashtags: Sequence[str] = (),
        profiles: Profiles | None = None,
    ) -> None:
        self.source, self.longest_pause = source, longest_pause
        self.reached = False  # whether the server has answered as its service does
        self.since: int | None = None  # the first post ever seen
        self.seen_in_all = 0
        self.left_out = Counter[str]()  # posts, by the words that say which they are
        self._inbox, self._settings, self._topics = recording.inbox, recording, recording.topics
        self._parse, self._position, self._profiles = parse, position, profiles
        self._filter = filters.describe(accounts, hashtags, self._topics.words if self._topics else ())
        self._posts: list[bytes] = []
        self._changes: list[bytes] = []
        self._held: deque[_Piece] = deque()
        self._start: int | None = None
        self._end: int | None = None
        self._gap_began = 0
        self._saved: Any = None
        self._bytes = self._seen = self.written = self._unknown = 0
        self._saved_at = self._reported_at = self._advanced_at = self._looked_at = time.monotonic()

    def resume(self) -> Any:
        """The position that was saved last; None at first."""
        if not (cursor := self._inbox.cursor(self.source)):
            return None
        self.since = cursor["since"]
        self._start = self._end = cursor["until"]
        return cursor["position"]

    def keep_post(self, frame: bytes) -> None:
        """Keep a post that was not kept before."""
        self._posts.append(frame)
        self._bytes += len(frame)

    def keep_change(self, frame: bytes) -> None:
        """Keep any other frame, such as an edit or a delete."""
        self._changes.append(frame)
        self._bytes += len(frame)

    def count(self) -> None:
        """Call it exactly once for each post."""
        self._seen += 1
        self.seen_in_all += 1

    def extend_span(self, moment: int) -> None:
        """Extend the span to a post's time."""
        if self._end is not None and moment - self._end > self.longest_pause:
            self.interrupt("it delivered no posts")
        if self._end is not None:
            self._end = max(self._end, moment)
        elif moment > self._gap_began:  # a post that comes late does not end a gap
            self._start = self._end = moment
            self.since = self.since or moment

    def interrupt(self, reason: str) -> None:
        """Posts may be missing between the last one and the next."""
        if self._end is not None:
            self._close_piece()
            since, self._gap_began = f"{clock.moment(self._end):%Y-%m-%d %H:%M:%S}", self._end
            log.warning("%s has a gap from %s UTC: %s.", self.source, since, reason)
        self._start = self._end = None

    def save_if_due(self) -> None:
        """Never waits for a look-up."""
        now = time.monotonic()
        if self._bytes > _MOST_BYTES or now - self._saved_at > self._settings.save_seconds:
            self._close_piece()
        if self._held and now - self._looked_at > _LOOK_SECONDS:
            self._looked_at = now
            self._publish_held(_HOLD_SECONDS)

    def save(self) -> None:
        """Publish everything, after a short wait for look-ups."""
        self._close_piece()
        deadline = time.monotonic() + _HOLD_SECONDS_UNCONNECTED
        while self._held and time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            self._publish_held(_HOLD_SECONDS)
        self._publish_held(0)

    def _close_piece(self) -> None:
        cursor = {"position": self._position(), "since": self.since, "until": self._end}
        news = self._posts or self._changes or (self._profiles and self._profiles.has_news())
        if self.reached and (news or cursor != self._saved):
            batch, start, end, now = self._batch(), None, None, time.monotonic()
            if self._start is not None and self._end is not None and (self._seen or self._start < self._end):
                start, end, self._advanced_at = clock.moment(self._start), clock.moment(self._end), now
            authors = batch.posts["author"].unique().to_list() if self._profiles else []
            if self._profiles:
                self._profiles.ask(authors)
            self._held.append(_Piece(batch, authors, start, end, self._seen, cursor, now))
            self._posts, self._changes, self._bytes, self._seen = [], [], 0, 0
            self._start, self._saved = self._end, cursor
        self._publish_held(_HOLD_SECONDS)
        self._saved_at = time.monotonic()
        self._report()

    def _batch(self) -> Batch:
        new, changes = self._parse(self._posts), self._parse(self._changes)
        if (skipped := pl.concat([new.skipped, changes.skipped])).height:
            records = count(skipped.height, "record")
            log.warning("Skipped %s from %s. The first: %s.", records, self.source, skipped["reason"][0])
        if self.since:  # the edit of an old post would put a stray one on a day that was not collected
            changes.posts = changes.posts.remove(pl.col("time") < clock.moment(self.since) - _DAY)
        batch = Batch(
            pl.concat([new.posts.with_columns(new=True), changes.posts.with_columns(new=False)]),
            pl.concat([new.removals, changes.removals]),
            handles=pl.concat([new.handles, changes.handles]),
        )
        return self._topics.apply(batch) if self._topics else batch

    def _publish_held(self, longest_hold: float) -> None:
        while self._held:
            piece = self._held[0]
            may_wait = len(self._held) <= _MOST_HELD and time.monotonic() - piece.made_at < longest_hold
            if may_wait and self._profiles and self._profiles.pending(piece.authors):
                return
            self._publish(self._held.popleft())

    def _publish(self, piece: _Piece) -> None:
        offered = piece.batch.posts.filter("new").height
        batch = self._profiles.apply(piece.batch) if self._profiles else piece.batch
        new, batch.posts = batch.posts.filter("new"), batch.posts.drop("new")
        self._inbox.publish(self.source, batch, piece.start, piece.end, self._filter, piece.posts_seen, piece.cursor)
        self.written += new.height
        self._unknown += new.filter(quoting=UNKNOWN).height
        self.left_out["whose authors hide from logged-out viewers"] += offered - new.height

    def _report(self) -> None:
        quiet = 60 * self._settings.quiet_minutes
        if self._saved_at - self._advanced_at > quiet:
            log.warning("%s has delivered no post for %g minutes.", self.source, self._settings.quiet_minutes)
            self._advanced_at = self._saved_at
        if self._saved_at - self._reported_at > _REPORT_SECONDS:
            if self.seen_in_all or self.longest_pause < UNLIMITED:
                log.info(self.summary())
            self._reported_at = self._saved_at

    def summary(self) -> str:
        among = f", of about {self.seen_in_all:,} seen" if self._topics else ""
        sentences = [f"Wrote {count(self.written, 'post')} from {self.source} to the inbox{among}."]
        if not self.written and not self.seen_in_all:
            sentences = [f"{self.source} delivered no new posts. That time counts as a gap, not as a quiet spell."]
        if self._unknown:
            sentences.append(f"{self._unknown:,} will not be quoted, since the author's choice is unknown.")
        sentences += [f"Left out {count(posts, 'post')} {which}." for which, posts in self.left_out.items() if posts]
        return " ".join(sentences)
