"""Which candidates tell of one event: in neighbouring places, in several topics, and from period to period."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import polars as pl

LEADING = 2  # terms that name a candidate's subject
MAIN = 6  # terms beyond these may be a few authors' other concerns
LOCAL_SHARE = 1 / 2  # a place keeps its own alert if it scores this share of the whole area's

_ENDING = re.compile(r"^#|(?<=\w{3})(s|ing|ed)$")

Touching = Mapping[str, frozenset[str]]


@dataclass(slots=True)
class Signal:
    """What joining needs of a candidate."""

    row: int
    period: int
    topic: str | None
    detector: str
    locations: list[str]
    terms: list[str]
    score: float
    authors: int | None
    words: frozenset[str] = field(init=False)
    leading: frozenset[str] = field(init=False)
    wordless: bool = field(init=False)  # it tells of a rise in a topic or a place as a whole

    def __post_init__(self) -> None:
        words = [_ENDING.sub("", term) for term in self.terms]
        self.words, self.leading = frozenset(words[:MAIN]), frozenset(words[:LEADING])
        self.wordless = self.detector == "regional" or not words

    def covers(self, other: "Signal") -> bool:
        """Whether it has at least half as many authors."""
        return 2 * (self.authors or 0) >= (other.authors or 0)

    def shares_subject(self, other: "Signal") -> bool:
        """By their terms; or by their topic, where terms do not name the subject and the two are of a size."""
        if self.topic == other.topic and (self.wordless or other.wordless):
            return self.wordless == other.wordless or (self.covers(other) and other.covers(self))
        if self.words.isdisjoint(other.words):
            return False
        common = self.words & other.words
        return (
            len(common) > LEADING
            or common in (self.words, other.words)
            or not (common.isdisjoint(self.leading) or common.isdisjoint(other.leading))
        )


@dataclass(slots=True)
class Event:
    """The signals of one period that tell of one thing, strongest first. Its `thread` runs through the periods."""

    signals: list[Signal]
    thread: int = -1

    @property
    def head(self) -> Signal:
        """The signal that speaks for all: the best of the strongest's detector, with a place if that explains much."""
        peers = [signal for signal in self.signals if signal.detector == self.signals[0].detector]
        return max(peers, key=lambda signal: signal.score * (1 if signal.locations else LOCAL_SHARE))

    @property
    def locations(self) -> list[str]:
        head = self.head
        if not head.locations:
            return []
        return list(dict.fromkeys(place for signal in (head, *self.signals) for place in signal.locations))

    @property
    def topic(self) -> str | None:
        """The first topic that covers half the authors, or whose own counts raised the event."""
        head = self.head
        return head.topic or next(
            (signal.topic for signal in self.signals if signal.topic and signal.covers(head)), None
        )

    def admits(self, signal: Signal, around: Touching) -> bool:
        """Only its larger signals set an event's subject, lest small ones lead from one story to the next."""
        first = self.signals[0]
        on_subject = any(signal.shares_subject(other) and other.covers(first) for other in self.signals)
        # The whole area is near every place, which counts only if the event is first of all the whole area's.
        reach = (other for other in self.signals if other.locations or not first.locations or not signal.locations)
        return on_subject and any(_near(signal, other, around) for other in reach)


def touching(neighbours: pl.DataFrame | None) -> Touching:
    """Each location's neighbours, whichever way round they were listed."""
    if neighbours is None:
        return {}
    pairs = neighbours.select("location", "neighbour")
    both = pl.concat([pairs, pairs.select(location="neighbour", neighbour="location")])
    return {place: frozenset(others) for place, others in both.group_by("location").agg("neighbour").iter_rows()}


def _near(one: Signal, other: Signal, around: Touching) -> bool:
    if not one.locations or not other.locations:
        return one.detector == other.detector or one.locations == other.locations
    return any(
        place in other.locations or not around.get(place, frozenset()).isdisjoint(other.locations)
        for place in one.locations
    )


def _continues(later: Signal, earlier: Signal, around: Touching) -> bool:
    """A local event may become everyone's, but a national story does not make its local cases old news."""
    if not later.shares_subject(earlier) or not _near(later, earlier, around):
        return False
    if later.locations:
        return bool(earlier.locations)
    return not earlier.locations or len(later.words & earlier.words) > LEADING


def _join_period(signals: Iterable[Signal], around: Touching) -> list[Event]:
    events: list[Event] = []
    for signal in signals:
        joined = [event for event in events if event.admits(signal, around)]
        if not joined:
            events.append(Event([signal]))
            continue
        first, *others = joined
        first.signals.append(signal)
        for event in others:
            one, other = first.signals[0], event.signals[0]
            # A signal between two places unites their events, but a weak echo in the whole area does not.
            links = bool(signal.locations or not first.head.locations)
            if links and (one.shares_subject(other) or (signal.covers(one) and signal.covers(other))):
                first.signals += event.signals
                events.remove(event)
    return events


def join(signals: Iterable[Signal], around: Touching, patience: int) -> list[Event]:
    """Group signals, which come by period and then strongest first, into events.

    An event continues the thread of one in the same or a touching place, at most `patience` periods before.
    """
    events: list[Event] = []
    recent: deque[tuple[Signal, int]] = deque()  # the latest and strongest first
    for period, group in groupby(signals, attrgetter("period")):
        while recent and recent[-1][0].period < period - patience:
            recent.pop()
        today, taken = _join_period(group, around), set()
        for event in today:
            head = event.head
            threads = (thread for other, thread in recent if _continues(head, other, around) and thread not in taken)
            event.thread = next(threads, len(events))
            taken.add(event.thread)
            events.append(event)
        recent.extendleft((signal, event.thread) for event in reversed(today) for signal in event.signals)
    return events
