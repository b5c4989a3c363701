"""What the records and the calendar tell of the cells that are forecast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.forecast.panel import Cells, Floats, Horizon, Integers, Panel
from groundswell.forecast.signals.calendar import YEAR
from groundswell.forecast.signals.series import carried, decayed, means, ratio
from groundswell.forecast.values.scale import Scale

FRESH = 3  # so many records on, a location's last record no longer stands for its latest
HALF_LIVES = (2, 8, 52)  # in records


def by_end(panel: Panel) -> Floats:
    """Each record's value once, at its last step."""
    if panel.values is None:
        return np.full(panel.shape, np.nan)
    return np.where(panel.ends == np.arange(panel.shape[1]), panel.values, np.nan)


def spacing(numbers: Floats) -> int:
    """The usual number of steps from one known number of a location to its next."""
    locations, steps = np.nonzero(~np.isnan(numbers))
    gaps = np.diff(steps)[np.diff(locations) == 0]
    return int(np.median(gaps)) if len(gaps) else 1


def smoothed(numbers: Floats, half_life: float) -> Floats:
    """The running mean of the known numbers, weighted to the recent ones."""
    return ratio(decayed(np.nan_to_num(numbers), half_life), decayed(~np.isnan(numbers) * 1.0, half_life), 1e-200)


def at(numbers: Floats, locations: Integers, steps: Integers) -> Floats:
    """Of (locations, steps) or (steps,). NaN before the first step."""
    inside = np.maximum(steps, 0)
    return np.where(steps < 0, np.nan, numbers[inside] if numbers.ndim == 1 else numbers[locations, inside])


@dataclass(frozen=True)
class Features:
    """A row for each cell, in scores.

    Attributes
    ----------
    latest : the location's latest record; NaN if it has none yet
    made : the last step of that record
    groups : columns that tell how the value will differ from `latest`, by name
    noise : columns that tell how large the error will be
    """

    latest: Floats
    made: Integers
    groups: dict[str, Floats]
    noise: Floats


@dataclass(frozen=True)
class History:
    """`span` is the steps from one record to the next. The flags say which cycles are used."""

    scale: Scale
    span: int
    hours: bool
    weekdays: bool
    seasons: bool

    @classmethod
    def learn(cls, training: Panel, calendar: bool) -> "History":
        records = by_end(training)
        span = spacing(records)
        days = span * training.clock.days
        years = np.count_nonzero(~np.isnan(records).all(axis=0)) * days / YEAR
        cycles = (days < 0.5, days < 3, years >= 0.9)
        return cls(Scale.learn(records, training.populations), span, *(calendar and bool(cycle) for cycle in cycles))

    def features(self, panel: Panel, horizon: Horizon, cells: Cells) -> Features:
        scores, span = self.scale.scores(by_end(panel)), self.span
        where, newest = cells.locations, cells.steps - horizon.lag
        slow = [smoothed(scores, half_life * span) for half_life in HALF_LIVES]
        held = carried(scores, FRESH * span)
        level = np.where(np.isnan(held), slow[1], held)
        ends = np.maximum.accumulate(np.where(np.isnan(scores), -1, np.arange(panel.shape[1])), axis=1)
        made = np.nan_to_num(at(ends, where, newest), nan=-1).astype(np.int64)
        latest = at(level, where, newest)

        def lags(numbers: Floats) -> Floats:
            return np.array([at(numbers, where, newest - back * span) for back in range(5)])

        here, nearby, everywhere = map(lags, means(level, panel))
        own, near, shared = (np.nan_to_num(-np.diff(area, axis=0)) for area in (here, nearby, everywhere))
        usual = [at(mean, where, newest) - latest for mean in slow]
        groups = {
            "own": [*own[:3], *usual[:2]],
            "shared": [*shared[:3], *near[:2], nearby[0] - latest, everywhere[0] - latest],
            "level": [latest, usual[2]],
        }
        groups["cycles"], groups["season"] = self._calendar(panel, cells.steps)
        if self.weekdays:
            week = round(7 / panel.clock.days)
            for cycle in (week, week // 7)[: 1 + self.hours]:
                back = cycle * (np.arange(4)[:, None] - (-horizon.lag // cycle))
                same = at(scores - slow[2], where, cells.steps - back)
                groups["cycles"] += [np.nan_to_num(same[0]), np.nan_to_num(same).mean(axis=0)]

        surprises = np.abs(scores[:, span:] - level[:, :-span])
        unrest = [
            at(smoothed(surprises, life * span), where, newest - span) if surprises.size else latest for life in (3, 26)
        ]
        noise = [
            latest,
            everywhere[0],
            latest + usual[1],
            np.abs(shared[0]),
            shared[0] + shared[1],
            *(np.log(np.nan_to_num(np.abs(size), nan=0.3) + 0.02) for size in unrest),
            np.log(self.scale.sizes[where]),
            np.log1p(np.minimum((newest - made) / span, 20)),
            *groups["season"][:2],
        ]
        columns = {name: np.nan_to_num(np.array(group).T) for name, group in groups.items() if group}
        return Features(latest, made, columns, np.nan_to_num(np.array(noise).T))

    def _calendar(self, panel: Panel, steps: Integers) -> tuple[list[Floats], list[Floats]]:
        """The columns of the short cycles, and those of the year."""
        dates = pl.select(panel.clock.dates(pl.lit(pl.Series(panel.first + steps)))).to_series().dt
        cycles = _waves(dates.hour().to_numpy() / 24, 3) if self.hours else []
        if self.weekdays:
            cycles += list((dates.weekday().to_numpy() == np.arange(1, 8)[:, None]) * 1.0)
        return cycles, _waves(dates.ordinal_day().to_numpy() / YEAR, 2) if self.seasons else []


def _waves(phase: Floats, count: int) -> list[Floats]:
    return [wave(2 * np.pi * cycles * phase) for cycles in range(1, count + 1) for wave in (np.sin, np.cos)]
