"""Features from past records: events at several time scales, and the level or rate behind them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.signals.series import carried, decayed, duration, means, periods, ratio, totals
from groundswell.forecast.signals.source import AREAS, Feature, Phrases, Source, in_each_area

# Chosen by validation on the training years of benchmarks/forecasts.py.
RECENT_DAYS = (2, 8, 32)  # half-lives
PRIOR_EVENTS = 1  # added to both the events seen and those expected
# Set by judgement. The fit to severity as a whole was validated on other flu seasons, and with `forecasts.py --weekly`.
USUAL_DAYS = 365  # a half-life
FRESH_DAYS = 28  # an older record no longer counts as the latest status
SEVERE_GRADE = 1.5  # the grade at which severity reaches 1
MOST_DISAGREEMENT = 0.5  # records whose value does not give their outcome, for each event

PHRASES = {
    "usual": ("this place has grown more prone to events", "this place has grown less prone to events"),
    **in_each_area(
        {
            "events": ("more recent events than usual", "fewer recent events than usual"),
            "trend": ("the trend of events is above usual", "the trend of events is below usual"),
            "value": ("reported values are above usual", "reported values are below usual"),
            "value trend": (
                "the trend of reported values is above usual",
                "the trend of reported values is below usual",
            ),
        }
    ),
}


def learn(panel: Panel) -> list[Source]:
    events, values = EventHistory(float(np.nanmean(panel.events)), record_length(panel)), ValueHistory.learn(panel)
    return [events, values] if values else [events]


def reported(cells: Floats, panel: Panel, horizon: Horizon) -> Floats:
    """Each record, once, at the first step whose forecast may know it; NaN at other steps."""
    locations, steps = np.nonzero(~np.isnan(cells) & (panel.ends + horizon.lag < panel.shape[1]))
    arrivals = np.full(panel.shape, np.nan)
    arrivals[locations, panel.ends[locations, steps] + horizon.lag] = cells[locations, steps]
    return arrivals


def last_status(panel: Panel, horizon: Horizon) -> Floats:
    """The latest outcome that each step's forecast may know, however old."""
    return carried(reported(panel.events, panel, horizon), panel.shape[1])


def record_length(panel: Panel) -> int:
    """The steps that a typical record spans."""
    locations, steps = np.nonzero(~np.isnan(panel.events))
    records = np.count_nonzero(np.diff(locations) | np.diff(panel.ends[locations, steps])) + 1
    return max(round(len(steps) / int(records)), 1)


@dataclass(frozen=True)
class EventHistory(Source):
    """Compares the events seen with those expected at the training `rate`."""

    reads = "history"

    rate: float
    record_length: int

    def phrases(self, panel: Panel, step: int) -> Phrases:
        return PHRASES

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        outcomes = reported(panel.events, panel, horizon)
        events, records = np.nan_to_num(outcomes), (~np.isnan(outcomes)).astype(np.float64)

        usual = periods(USUAL_DAYS, panel.clock)
        seen = decayed(events, usual)
        typical = decayed(records * np.nan_to_num(ratio(events.sum(axis=0), records.sum(axis=0))), usual)
        relative_rate = (seen + PRIOR_EVENTS) / (typical + PRIOR_EVENTS)
        odds = relative_rate * self.rate / (1 - np.minimum(relative_rate * self.rate, 0.98))
        yield Feature("usual rate here", "usual", 1.5 * np.log(odds * (1 - self.rate) / self.rate), limit=20)
        yield Feature("usual rate here, cautiously", "usual", np.log((seen + 10) / (typical + 10)))

        for days in RECENT_DAYS:
            half_life = periods(days, panel.clock)
            seen, expected = decayed(events, half_life), decayed(records, half_life) * odds / (1 + odds)
            in_areas = zip(AREAS, totals(seen, panel), totals(expected, panel), strict=True)
            for area, area_seen, area_expected in in_areas:
                excess = np.log((area_seen + PRIOR_EVENTS) / (area_expected + PRIOR_EVENTS))
                yield Feature(f"events {area} over {duration(days, panel.clock)}", f"events {area}", excess)

        fresh = max(round(periods(FRESH_DAYS, panel.clock)), self.record_length)
        for area, status in zip(AREAS, means(carried(outcomes, fresh), panel), strict=True):
            yield Feature(f"latest status {area}", f"events {area}", 2 * np.sqrt(status))

        quick, slow = (
            [decayed(series, periods(days, panel.clock)) for series in (events, records)] for days in (1, 12)
        )
        for area, *sums in zip(AREAS, *(totals(series, panel) for series in (*quick, *slow)), strict=True):
            trend = np.sqrt(ratio(sums[0], sums[1], 1e-9)) - np.sqrt(ratio(sums[2], sums[3]))
            yield Feature(f"trend of events {area}", f"trend {area}", 10 * trend)


@dataclass(frozen=True)
class ValueHistory(Source):
    """Grades each value from 0, at `floor`, to 1, at the point where the location's events begin."""

    reads = "history"

    floor: float
    thresholds: Floats
    typical: float  # the mean log grade in training

    @classmethod
    def learn(cls, panel: Panel) -> "ValueHistory | None":
        """None unless values come with outcomes, and say more than those."""
        if panel.values is None:
            return None
        known = ~np.isnan(panel.values) & ~np.isnan(panel.events)
        values, events = panel.values[known], panel.events[known]
        if not events.any() or not np.ptp(values) or np.array_equal(values, events):
            return None
        common = _threshold(values, events)
        thresholds = np.full(len(known), common)
        if np.mean((values >= common) != events) > 0.1 * events.mean():  # no one threshold explains the events
            for location in np.flatnonzero(known.any(axis=1)):
                own = known[location]
                thresholds[location] = _threshold(panel.values[location, own], panel.events[location, own])
        floor = min(float(values.min()), 0.0)
        thresholds = np.where(thresholds > floor, thresholds, floor + np.ptp(values))
        return cls(floor, thresholds, float(np.nanmean(cls(floor, thresholds, 0.0).log_grades(panel))))

    def phrases(self, panel: Panel, step: int) -> Phrases:
        return PHRASES

    def grades(self, panel: Panel) -> Floats:
        assert panel.values is not None
        return (panel.values - self.floor) / (self.thresholds[:, None] - self.floor)

    def log_grades(self, panel: Panel) -> Floats:
        return np.log(np.clip(self.grades(panel), 0.05, 4)) - self.typical

    def severity(self, panel: Panel) -> Floats | None:
        """A graded outcome from 0 to 1, in which near misses count too. None unless high values make the events."""
        grades = self.grades(panel)
        agree = ((grades >= 1) == panel.events) & ~np.isnan(grades)
        if np.count_nonzero(~agree & ~np.isnan(panel.events)) > MOST_DISAGREEMENT * np.nansum(panel.events):
            return None
        return np.where(agree, np.minimum(grades / SEVERE_GRADE, 1), panel.events)

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        logs = reported(self.log_grades(panel), panel, horizon)
        fresh = round(periods(FRESH_DAYS, panel.clock))
        latest = carried(logs, fresh)
        sums, records = np.nan_to_num(logs), (~np.isnan(logs)).astype(np.float64)
        recent, usual = (
            ratio(decayed(sums, periods(days, panel.clock)), decayed(records, periods(days, panel.clock)), 0.01)
            for days in (7, USUAL_DAYS)
        )
        grades = np.minimum(np.exp(latest + self.typical), 2) - np.exp(self.typical)
        yield Feature("latest value here, unlogged", "value here", 2 * grades)
        yield Feature(f"value here over {duration(7, panel.clock)}", "value here", recent)
        yield Feature("usual value here", "usual", usual - list(means(usual, panel))[-1])
        for weight, (area, level, trend) in enumerate(
            zip(AREAS, means(latest, panel), means(latest - recent, panel), strict=True), start=1
        ):
            yield Feature(f"latest value {area}", f"value {area}", level)
            yield Feature(f"trend of the value {area}", f"value trend {area}", 2 * weight * trend)


def _threshold(values: Floats, events: Floats) -> float:
    """The value that is reached as often as there are events; the largest if there are none."""
    return float(np.sort(values)[-max(int(events.sum()), 1)])
