"""Follows events from period to period. The events of one *story* are one alert, with one id."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from groundswell.core.clock import Clock
from groundswell.core.kinds import WIDE
from groundswell.detect.joining import LEADING_TERMS, Candidate, Event
from groundswell.detect.locations import Adjacency

# All set by judgement.
_MAX_PAUSE = {"hour": 12, "day": 2, "week": 1}  # periods after which an event starts a new story
# After its first day, a story does not take in an event with _LEAP_FACTOR times the most authors that it had in the
# last _LEAP_DAYS, and _LEAP_AUTHORS more.
_LEAP_FACTOR, _LEAP_DAYS, _LEAP_AUTHORS = 3, 3, 5


@dataclass(slots=True)
class _Story:
    number: int
    authors: dict[int, int]  # by period

    def is_too_small_for(self, later: Candidate, clock: Clock) -> bool:
        """A weak alert must not hide a later event, for which no message would then be sent."""
        if (later.period - min(self.authors)) * clock.days <= 1:
            return False
        since = later.period - max(1, round(_LEAP_DAYS / clock.days))
        most = max(self.authors.get(period, 0) for period in range(since, later.period))
        return (later.authors or 0) >= max(_LEAP_FACTOR * most, most + _LEAP_AUTHORS)


def number_stories(events: Sequence[Event], adjacency: Adjacency, clock: Clock) -> list[int]:
    """A number for the story of each event. `events` come by period, and then strongest first."""
    numbers: list[int] = []
    recent: deque[tuple[Candidate, _Story]] = deque()  # the latest and strongest first
    for period, group in groupby(events, attrgetter("period")):
        while recent and recent[-1][0].period < period - _MAX_PAUSE[clock.unit]:
            recent.pop()
        current: dict[int, tuple[Event, _Story]] = {}
        for event in group:
            main = event.main
            own = [main, *(candidate for candidate in event.candidates if candidate.rule)]
            stories = (
                story
                for earlier, story in recent
                if story.number not in current
                and any(_continues(later, earlier, adjacency, clock) for later in own)
                and not story.is_too_small_for(main, clock)
            )
            story = next(stories, _Story(len(numbers), {}))
            story.authors[period] = main.authors or 0
            current[story.number] = event, story
            numbers.append(story.number)
        recent.extendleft((one, story) for event, story in reversed(current.values()) for one in _told(event))
    return numbers


def _told(event: Event) -> list[Candidate]:
    """The candidates that a later event can continue. A hazard that the alert did not name has not been told."""
    main = event.main
    names_a_hazard = main.is_hazard and not main.is_general
    return [
        one
        for one in event.candidates
        if one is main or one.rule or not one.is_hazard or (names_a_hazard and one.has_related_kind(main))
    ]


def _continues(later: Candidate, earlier: Candidate, adjacency: Adjacency, clock: Clock) -> bool:
    """A story of the whole area may continue a local one, but a local story continues only a local one."""
    if later.shares_rule(earlier):
        return later.is_near(earlier, adjacency)
    if later.is_hazard and not (later.has_related_kind(earlier) and later.is_general == earlier.is_general):
        return False
    if not later.is_near(earlier, adjacency) or (later.locations and not earlier.locations):
        return False
    common = len(later.words & earlier.words)
    if earlier.locations and not later.locations:
        return common > LEADING_TERMS
    if not later.is_hazard or later.is_general:
        return later.shares_subject(earlier)
    if later.locations and not later.shares_place(earlier, adjacency):
        return False  # a hazard that has moved on is news where it is now
    # Two shootings share the word for it. One shooting has more words in common, or reports that were pooled.
    began_earlier = later.first_post is not None and clock.period(later.first_post) <= earlier.period
    is_pooled = began_earlier and (bool(later.locations) or later.kind in WIDE or common > 0)
    return common > 1 or is_pooled or later.is_same_hazard(earlier, adjacency)
