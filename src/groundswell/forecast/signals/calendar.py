"""Features of the period that is forecast: its weekday, its hour and its time of year."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.signals.history import record_length
from groundswell.forecast.signals.source import Feature, Phrases, Source

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
YEAR = 365.25
SEASON = "time of year"  # this theme is part of what is usual, and so never a reason


def learn(panel: Panel) -> list[Source]:
    record_days = record_length(panel) * panel.clock.days
    days = np.count_nonzero(~np.isnan(panel.events).all(axis=0)) * panel.clock.days
    # These limits were set by judgement.
    calendar = Calendar(hours=record_days < 0.5, weekdays=record_days < 3, seasons=bool(days >= 0.9 * YEAR))
    return [calendar] if calendar.weekdays or calendar.seasons else []


@dataclass(frozen=True)
class Calendar(Source):
    """Each cycle is used if the records are short enough to show it. Seasons also need about a year of records."""

    reads = "calendar"

    hours: bool
    weekdays: bool
    seasons: bool

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        dates = pl.select(panel.clock.dates(pl.int_range(panel.first, panel.first + panel.shape[1]))).to_series().dt
        if self.hours:
            yield from _waves("time of day", dates.hour().to_numpy() / 24, (1, 0.7, 0.5))
        if self.weekdays:
            weekday = dates.weekday().to_numpy()
            for number, name in enumerate(WEEKDAYS, start=1):
                yield Feature(name, "weekday", (weekday == number) - 1 / 7, signed=True)
            yield Feature("weekend", "weekday", 2 * ((weekday > 5) - 2 / 7), signed=True)
        if self.seasons:
            # Scaled down, since the records hold only a few years. Chosen on flu seasons held out of training.
            yield from _waves(SEASON, dates.ordinal_day().to_numpy() / YEAR, (0.4, 0.12), optional=True)

    def phrases(self, panel: Panel, step: int) -> Phrases:
        weekday = WEEKDAYS[datetime.fromisoformat(panel.clock.label(panel.first + step)).weekday()]
        return {
            "weekday": (f"{weekday}s tend to have more events", f"{weekday}s tend to have fewer events"),
            "time of day": ("events are more common at this time of day", "events are less common at this time of day"),
        }


def _waves(theme: str, phase: Floats, sizes: tuple[float, ...], optional: bool = False) -> Iterator[Feature]:
    for cycles, size in enumerate(sizes, start=1):
        for wave in (np.sin, np.cos):
            name = f"{theme} ({wave.__name__} {cycles})"
            yield Feature(name, theme, size * wave(2 * np.pi * cycles * phase), signed=True, optional=optional)
