"""Which candidates tell of one event: in neighbouring places, in several topics, and from period to period."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import polars as pl

LEADING = 2  # terms that name a candidate's subject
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

    def __post_init__(self) -> None:
        words = [_ENDING.sub("", term) for term in self.terms]
        self.words, self.leading = frozenset(words), frozenset(words[:LEADING])

    def shares_subject(self, other: "Signal") -> bool:
        """By their terms, or by their topic where terms cannot be compared."""
        if self.topic == other.topic and (self.detector != other.detector or not self.words or not other.words):
            return True
        if self.words.isdisjoint(other.words):
            return False
        common = self.words & other.words
        return len(common) > LEADING or not (common.isdisjoint(self.leading) or common.isdisjoint(other.leading))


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
        covering = (s.topic for s in self.signals if s.topic and 2 * (s.authors or 0) >= (head.authors or 0))
        return head.topic or next(covering, None)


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
        joined = [
            event
            for event in events
            if any(signal.shares_subject(other) and _near(signal, other, around) for other in event.signals)
        ]
        if not joined:
            events.append(Event([signal]))
            continue
        first = joined[0]
        first.signals.append(signal)
        # A signal between two events unites them, but a weak echo in the whole area does not.
        for event in joined[1:] if signal.locations or not first.head.locations else ():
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
