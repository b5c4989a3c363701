"""What became of a candidate, and the score that it needed. Both come from the ranking itself."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import inf, nextafter
from typing import NamedTuple

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.kinds import OTHER
from groundswell.detect.alerts import find_events
from groundswell.detect.joining import Candidate, Event
from groundswell.detect.locations import adjacency_of
from groundswell.detect.ranking import rank_events


class Outcome(NamedTuple):
    reason: str  # alerted, joined, unwanted kind, warm-up or below the bar
    main: Candidate | None  # the one that its alert shows, if it is part of any


class Outcomes:
    """The arguments are those of `raise_alerts`."""

    def __init__(
        self,
        candidates: pl.DataFrame,
        scanned: Sequence[int],
        clock: Clock,
        alerts_per_day: float,
        neighbours: pl.DataFrame | None,
        kinds: Collection[str],
    ) -> None:
        self._settings, self._kinds = (scanned, clock, alerts_per_day), kinds
        self._events, self._stories = find_events(
            candidates.with_row_index("row"), *self._settings, adjacency_of(neighbours)
        )
        self._rarities = rank_events(self._events, self._stories, *self._settings, kinds)
        self._event_of = {one.row: at for at, event in enumerate(self._events) for one in event.candidates}

    def of(self, row: int, kind: str | None) -> Outcome:
        """That of the candidate in this row."""
        at = self._event_of.get(row, -1)
        event, rarity = self._events[at] if at >= 0 else None, self._rarities.get(at)
        if event and (event.rule or (rarity and rarity.is_within_budget)):
            return Outcome("alerted" if event.main.row == row else "joined", event.main)
        if (kind or OTHER) not in self._kinds:
            return Outcome("unwanted kind", None)
        if event and all(one.row != row for one in event.ranked):
            return Outcome("joined", None)
        return Outcome("warm-up" if event and not rarity else "below the bar", None)

    def bar(self, period: int, detector: str, topic: str | None, kind: str | None) -> float | None:
        """The score above which such a candidate is an alert by itself. None if no score would do.

        The events of a period do not affect each other's ranks. So one is added just above each earlier score, and
        the weakest that is raised gives the bar.
        """
        earlier = [event for event in self._events if event.period <= period]
        rivals = (one for event in earlier for one in event.ranked if one.detector == detector)
        scores = sorted({0.0, *(one.score for one in rivals)})
        model = Candidate(-1, period, topic, detector, [], [], 0.0, None, kind, None, None)
        trials = [Event([replace(model, score=nextafter(score, inf))]) for score in scores]
        stories = [*self._stories[: len(earlier)], *range(len(earlier), len(earlier) + len(trials))]
        rarities = rank_events([*earlier, *trials], stories, *self._settings, self._kinds)
        raised = (at - len(earlier) for at, rarity in rarities.items() if rarity.is_within_budget)
        return min((scores[at] for at in raised if at >= 0), default=None)
