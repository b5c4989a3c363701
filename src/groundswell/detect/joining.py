"""Joins the candidates of a period into events, across places, topics and detectors."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

import polars as pl

from groundswell.core.kinds import HAZARDS, OTHER, WIDE, are_related
from groundswell.detect.locations import Adjacency

RULE = "rule"  # in the column `detector`, for the candidates of standing rules

# All set by judgement.
LEADING_TERMS = 2  # a candidate's first terms, which name its subject
_SUBJECT_TERMS = 6  # later terms may be what a few of its authors wrote about other things
_LOCAL_SHARE = 1 / 2  # a place keeps its own alert if it scores this share of the whole area's
_TALK_FACTOR = 4  # talk with more than this many times a hazard's authors is another story
_SAME_ONSET = timedelta(hours=1)  # between the first reports of two kinds, for them to be of one event

_AFFIX = re.compile(r"^#|(?<=\w{3})(s|ing|ed)$")


@dataclass(slots=True)
class Candidate:
    """What joining needs of a row of `CANDIDATES`."""

    row: int
    period: int
    topic: str | None
    detector: str
    locations: list[str]
    terms: list[str]
    score: float
    authors: int | None
    kind: str | None
    rule: str | None
    first_post: datetime | None
    words: frozenset[str] = field(init=False)
    leading: frozenset[str] = field(init=False)
    is_general: bool = field(init=False)  # a rise in a whole topic or place, whose terms name no subject
    is_hazard: bool = field(init=False)

    def __post_init__(self) -> None:
        words = [_AFFIX.sub("", term) for term in self.terms]
        self.words, self.leading = frozenset(words[:_SUBJECT_TERMS]), frozenset(words[:LEADING_TERMS])
        self.is_hazard = self.kind in HAZARDS
        self.is_general = self.detector == "regional" or not (words or self.is_hazard)

    def has_half_the_authors_of(self, other: "Candidate") -> bool:
        return 2 * (self.authors or 0) >= (other.authors or 0)

    def has_related_kind(self, other: "Candidate") -> bool:
        return self.is_hazard and are_related(self.kind or OTHER, other.kind or OTHER)

    def shares_rule(self, other: "Candidate") -> bool:
        """Whether one rule raised both, and not for two unrelated hazards."""
        unrelated = self.is_hazard and other.is_hazard and not self.has_related_kind(other)
        return bool(self.rule) and self.rule == other.rule and not unrelated

    def shares_subject(self, other: "Candidate") -> bool:
        """Whether they have enough terms in common. If either is general, their topic and sizes decide."""
        if self.shares_rule(other):
            return True
        if self.is_hazard and other.is_hazard and not self.has_related_kind(other):
            return False
        if self.topic == other.topic and (self.is_general or other.is_general):
            similar_size = self.has_half_the_authors_of(other) and other.has_half_the_authors_of(self)
            return self.is_general == other.is_general or similar_size
        if self.words.isdisjoint(other.words):
            return False
        common = self.words & other.words
        return (
            len(common) > LEADING_TERMS
            or common in (self.words, other.words)
            or not (common.isdisjoint(self.leading) or common.isdisjoint(other.leading))
        )

    def is_near(self, other: "Candidate", adjacency: Adjacency) -> bool:
        if not self.locations or not other.locations:
            return self.is_general == other.is_general or self.locations == other.locations
        return any(
            place in other.locations or not adjacency.get(place, {}).keys().isdisjoint(other.locations)
            for place in self.locations
        )

    def shares_place(self, other: "Candidate", adjacency: Adjacency) -> bool:
        """Whether they have a location in common, or one has a location that lies in one of the other's."""
        return any(one == two or adjacency.get(one, {}).get(two) for one in self.locations for two in other.locations)

    def is_side_of(self, other: "Candidate", adjacency: Adjacency) -> bool:
        """Whether two hazards of any kinds are one event: they share many terms, or one and their beginning.

        Some witnesses take a blast for an earthquake, and an earthquake leaves reports of collapsed houses.
        """
        common = len(self.words & other.words)
        if not (common and self.is_hazard and other.is_hazard and self.shares_place(other, adjacency)):
            return False
        apart = abs(self.first_post - other.first_post) if self.first_post and other.first_post else timedelta()
        return common > LEADING_TERMS or timedelta() < apart <= _SAME_ONSET  # equal times are mere dates

    def is_talk_of(self, hazard: "Candidate", adjacency: Adjacency) -> bool:
        """Whether this has no kind, but leads with a hazard's term in its place, as pictures of the snow do."""
        if self.kind != OTHER or not hazard.is_hazard or hazard.is_general or self.leading.isdisjoint(hazard.words):
            return False
        if self.score > hazard.score:  # it would lose its rank
            return False
        return _TALK_FACTOR * (hazard.authors or 0) >= (self.authors or 0) and self.shares_place(hazard, adjacency)

    def is_same_hazard(self, other: "Candidate", adjacency: Adjacency) -> bool:
        """Whatever their terms: near reports of a kind that covers a wide area, or of a rule's kind."""
        one_event = (self.kind in WIDE and other.kind in WIDE) or bool(self.rule or other.rule)
        local = bool(self.locations and other.locations) and not (self.is_general or other.is_general)
        return one_event and local and self.has_related_kind(other) and self.is_near(other, adjacency)


@dataclass(slots=True)
class Event:
    """The candidates of one period that are about one thing: hazards, the rest, and then those of rules."""

    candidates: list[Candidate]

    @property
    def period(self) -> int:
        return self.candidates[0].period

    @property
    def ranked(self) -> list[Candidate]:
        """The candidates whose scores are the event's. A hazard is ranked among hazards, by those that report it."""
        first = self.candidates[0]
        return [one for one in self.candidates if not one.rule and (one.kind == OTHER) == (first.kind == OTHER)]

    @property
    def main(self) -> Candidate:
        """The candidate that the alert shows: the best of one detector's, preferring one with a place.

        That is the first's detector, unless the first is general and another that is half as large names a subject.
        """
        ranked = self.ranked or self.candidates
        specific = (one for one in ranked if not one.is_general and one.has_half_the_authors_of(ranked[0]))
        detector = next(specific, ranked[0]).detector
        peers = [one for one in ranked if one.detector == detector]
        return max(peers, key=lambda candidate: candidate.score * (1 if candidate.locations else _LOCAL_SHARE))

    @property
    def locations(self) -> list[str]:
        main = self.main
        if not main.locations:
            return []
        return list(dict.fromkeys(place for candidate in (main, *self.candidates) for place in candidate.locations))

    @property
    def topic(self) -> str | None:
        """The main candidate's topic, or else the first topic that has half as many authors."""
        main = self.main
        topics = (other.topic for other in self.candidates if other.topic and other.has_half_the_authors_of(main))
        return main.topic or next(topics, None)

    @property
    def first_post(self) -> datetime | None:
        """The main candidate's, or that of another which began just before it."""
        if (own := self.main.first_post) is None:
            return None
        return min(one.first_post for one in self.candidates if one.first_post and own - one.first_post <= _SAME_ONSET)

    @property
    def rule(self) -> str | None:
        return min((candidate.rule for candidate in self.candidates if candidate.rule), default=None)

    def accepts(self, candidate: Candidate, adjacency: Adjacency) -> bool:
        """Only an event's larger candidates set its subject, so that small ones cannot link unrelated events."""
        first = self.candidates[0]
        if candidate.is_talk_of(first, adjacency):
            return True
        if first.is_hazard and not (candidate.is_hazard or candidate.rule or first.has_half_the_authors_of(candidate)):
            return False  # a few reports of a hazard do not stand for a much larger story
        if candidate.is_same_hazard(first, adjacency) or candidate.is_side_of(first, adjacency):
            return True
        on_subject = any(
            candidate.shares_subject(other) and (other.has_half_the_authors_of(first) or other.rule)
            for other in self.candidates
        )
        # The whole area is near every place. For a local candidate, that counts only if the first is the whole area's.
        comparable = (
            other for other in self.candidates if other.locations or not first.locations or not candidate.locations
        )
        return on_subject and any(candidate.is_near(other, adjacency) for other in comparable)


def _join_period(candidates: Iterable[Candidate], adjacency: Adjacency) -> list[Event]:
    events: list[Event] = []
    for candidate in candidates:
        joined = [event for event in events if event.accepts(candidate, adjacency)]
        if not joined:
            events.append(Event([candidate]))
            continue
        first, *others = joined
        first.candidates.append(candidate)
        for event in others:
            one, other = first.candidates[0], event.candidates[0]
            # A candidate that fits several events unites them, unless it is the whole area's and the first is local.
            links = bool(candidate.locations or not first.main.locations)
            large = candidate.has_half_the_authors_of(one) and candidate.has_half_the_authors_of(other)
            fits = one.has_related_kind(other) or not (one.is_hazard or other.is_hazard)
            if links and fits and (one.shares_subject(other) or large):
                first.candidates += event.candidates
                events.remove(event)
    return events


def join(table: pl.DataFrame, adjacency: Adjacency) -> list[Event]:
    """Group `CANDIDATES` with a `row` into events. They come by period, and then in the order of `Event`."""
    columns = [column.name for column in fields(Candidate) if column.init]
    candidates = (Candidate(*row) for row in table.select(columns).iter_rows())
    return [event for _, group in groupby(candidates, attrgetter("period")) for event in _join_period(group, adjacency)]
