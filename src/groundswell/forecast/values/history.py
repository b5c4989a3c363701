"""What the records and the calendar tell of the cells that are forecast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.forecast.panel import Cells, Floats, Horizon, Integers, Panel
from groundswell.forecast.signals.calendar import YEAR
from groundswell.forecast.signals.series import carried, decayed, delayed, means, ratio
from groundswell.forecast.values.scale import Scale

# Set by judgement.
FRESH = 3  # so many records on, a location's last record no longer stands for its latest
HALF_LIVES = (2, 8, 52)  # in records
SMALL_COUNT = 20
HOLIDAY_DAYS = 5  # the width of the holidays, as a standard deviation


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
    """A row for each of some cells, in scores.

    Attributes
    ----------
    latest : the location's latest record; NaN if it has none yet
    made : the last step of that record
    missed : how many newer records should have come
    groups : by name, columns that tell how the value will differ from `latest`
    noise : columns that tell how large the error will be; none for sparse values, whose errors go by the centre alone
    """

    cells: Cells
    latest: Floats
    made: Integers
    missed: Floats
    groups: dict[str, list[Floats]]
    noise: list[Floats]


@dataclass(frozen=True)
class History:
    """`span` is the steps from one record to the next. `years` of records inform the season: 0 without the calendar."""

    scale: Scale
    span: int
    hours: bool
    weekdays: bool
    years: float

    @classmethod
    def learn(cls, training: Panel, calendar: bool) -> "History":
        records = by_end(training)
        span = spacing(records)
        days = span * training.clock.days
        years = np.count_nonzero(~np.isnan(records).all(axis=0)) * days / YEAR
        return cls(Scale.learn(records), span, calendar and days < 0.5, calendar and days < 3, calendar * float(years))

    def features(self, panel: Panel, horizon: Horizon, cells: Cells) -> Features:
        """Each movement is split into that of all locations together, which is *shared*, and the location's own."""
        scores, span = self.scale.scores(by_end(panel)), self.span
        where, newest = cells.locations, cells.steps - horizon.lag
        slow = [smoothed(scores, half_life * span) for half_life in HALF_LIVES]
        held = carried(scores, FRESH * span)
        level = np.where(np.isnan(held), slow[1], held)
        ends = np.maximum.accumulate(np.where(np.isnan(scores), -1, np.arange(panel.shape[1])), axis=1)
        made = np.nan_to_num(at(ends, where, newest), nan=-1).astype(np.int64)

        areas = list(means(level, panel))
        here, nearby, everywhere = (
            np.array([at(area, where, newest - back * span) for back in range(4)]) for area in areas
        )
        own, near, shared = (np.nan_to_num(-np.diff(area, axis=0)) for area in (here, nearby, everywhere))
        own, near, latest, overall = own - shared, near - shared, here[0], everywhere[0]
        shared_usual = [at(_overall(mean), where, newest) - overall for mean in slow]
        own_usual = [at(mean, where, newest) - latest - usual for mean, usual in zip(slow, shared_usual, strict=True)]
        # Near 1 where a count is so small that its changes are mostly chance.
        small = 1 / np.sqrt(1 + np.abs(self.scale.shares(latest)) * self.scale.sizes[where] / SMALL_COUNT)
        high = np.logaddexp(0, 2 * overall) / 2  # 0 while values are low, and their score when they are high
        groups = {
            "own change": [*own, own_usual[0], own[0] * small, own_usual[0] * small],
            "own level": [*own_usual[1:], latest - overall],
            "context": [*near[:2], nearby[0] - latest, own[0] * np.tanh(latest), (own[0] + own[1]) * np.tanh(latest)],
            "shared change": [*shared[:2], shared_usual[0]],
            "shared usual": shared_usual[1:],
            "shared level": [overall, high**2],
        }
        if self.weekdays:
            groups |= self._cycles(panel, cells, horizon.lag, scores - slow[2], at(slow[2], where, newest))
        if self.years >= 0.9:
            groups |= self._seasons(panel, cells, newest, high)
        if self.years >= 2:
            groups["own season"] = self._earlier_years(panel, cells, newest, level - areas[2], latest - overall)

        bends = np.abs(scores - 2 * delayed(level, span) + delayed(level, 2 * span))
        roughness = [np.nan_to_num(at(smoothed(bends, life * span), where, newest), nan=0.3) for life in (4, 26)]
        missed = (newest - made) / span
        noise = [
            *(latest, overall, at(slow[1], where, newest), small, np.log(self.scale.sizes[where])),
            *(np.log(size + 0.02) for size in roughness),
            np.log1p(missed),
            *groups.get("season", []),
        ]
        return Features(cells, latest, made, missed, groups, [] if self.scale.sparse else noise)

    def _cycles(
        self, panel: Panel, cells: Cells, lag: int, departures: Floats, usual: Floats
    ) -> dict[str, list[Floats]]:
        """The weekday and the hour, and how the location departed from its usual at the same time of earlier cycles."""
        dates = _dates(panel, cells.steps).dt
        cycles = list((dates.weekday().to_numpy() == np.arange(1, 8)[:, None]) - 1 / 7)
        cycles += _waves(dates.hour().to_numpy() / 24, 1, 2, 3) if self.hours else []
        own = [column * usual for column in cycles]
        for days in (7, 1)[: 1 + self.hours]:
            back = round(days / panel.clock.days)
            same = np.nan_to_num(
                at(departures, cells.locations, cells.steps - back * (np.arange(8)[:, None] - (-lag // back)))
            )
            own += [same[0], same.mean(axis=0)]
        return {"cycles": cycles, "own cycles": own}

    def _seasons(self, panel: Panel, cells: Cells, newest: Integers, high: Floats) -> dict[str, list[Floats]]:
        """The time of year, and the holidays at its end, which change both what happens and what is reported."""
        span, phase = self.span, _year_phase(panel, np.arange(-2 * self.span, panel.shape[1]))
        days = ((phase + 0.5) % 1 - 0.5) * YEAR  # after New Year

        def holidays(centre: float) -> Floats:
            near = np.exp(-0.5 * ((days - centre) / HOLIDAY_DAYS) ** 2)
            steps = np.array([cells.steps, newest, newest - span, newest - 2 * span])
            return -np.diff(near[np.maximum(steps + 2 * span, 0)], axis=0)

        season = _waves(phase[cells.steps + 2 * span], 1)
        return {
            "season": season,
            "holidays": list(holidays(-4)),
            "fine season": [*_waves(phase[cells.steps + 2 * span], 2), *(wave * high for wave in season)],
            "after holidays": list(holidays(8)[:2]),
        }

    def _earlier_years(self, panel: Panel, cells: Cells, newest: Integers, gaps: Floats, gap: Floats) -> list[Floats]:
        """How the `gaps` between each location and all stood and moved at this time of earlier years."""
        backs = np.round(np.arange(1, 6)[:, None] * YEAR / panel.clock.days + [-self.span, 0, self.span]).astype(int)

        def usual(steps: Integers) -> Floats:
            earlier = steps - backs.reshape(-1, 1)
            return _overall(at(gaps, cells.locations, np.where(earlier <= newest, earlier, -1)))

        then = usual(cells.steps)
        return [then - gap, then - usual(newest)]


def _overall(numbers: Floats) -> Floats:
    """The mean of the known numbers in each column."""
    return ratio(np.nansum(numbers, axis=0), np.sum(~np.isnan(numbers), axis=0))


def _dates(panel: Panel, steps: Integers) -> pl.Series:
    return pl.DataFrame({"period": panel.first + steps}).select(panel.clock.dates(pl.col("period"))).to_series()


def _year_phase(panel: Panel, steps: Integers) -> Floats:
    """The share of the year that has gone by the middle of each step."""
    return (_dates(panel, steps).dt.ordinal_day().to_numpy() - 1.5 + panel.clock.days / 2) / YEAR


def _waves(phase: Floats, *cycles: int) -> list[Floats]:
    return [wave(2 * np.pi * count * phase) for count in cycles for wave in (np.sin, np.cos)]
