"""Features from a topic's other series: their level, and their change since the topic's last record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.signals.history import FRESH_DAYS, record_length
from groundswell.forecast.signals.series import carried, delayed, means, periods, ratio
from groundswell.forecast.signals.source import Feature, Phrases, Source

LEAST_VALUES = 10  # set by judgement


def learn(panel: Panel) -> list[Source]:
    learnt = (OtherSeries.learn(panel, series.name, series.values) for series in panel.series)
    return [source for source in learnt if source]


@dataclass(frozen=True)
class OtherSeries(Source):
    """A series in standard deviations from each location's mean, so that its unit and sign do not matter.

    Attributes
    ----------
    floor : values well above this count by their logarithm. None for a series with negative values.
    spacing : the steps from one of its values to the next
    record_length : the steps that a record of the topic spans
    centres, spreads : by location; NaN where it has too few values
    change : the typical change from one value to the next
    """

    name: str
    floor: float | None
    spacing: int
    record_length: int
    centres: Floats
    spreads: Floats
    change: float = 1.0

    @property
    def reads(self) -> str:
        return f"series.{self.name}"

    @classmethod
    def learn(cls, panel: Panel, name: str, values: Floats) -> "OtherSeries | None":
        known = ~np.isnan(values)
        steps = np.flatnonzero(known.any(axis=0))
        if len(steps) < LEAST_VALUES or not np.ptp(values[known]):
            return None
        floor = None if values[known].min() < 0 else float(np.quantile(values[values > 0], 0.1))
        scaled, counts = _scaled(values, floor), known.sum(axis=1)
        centres = ratio(np.nansum(scaled, axis=1), counts, LEAST_VALUES - 1)
        variances = ratio(np.nansum((scaled - centres[:, None]) ** 2, axis=1), counts)
        spreads = np.sqrt(np.where(variances > 1e-12, variances, np.nan))
        spacing = int(np.median(np.diff(steps)))
        source = cls(name, floor, spacing, record_length(panel), centres, spreads)
        changes = np.diff(source._standard(values)[:, steps]).ravel()
        changes = changes[~np.isnan(changes)]
        return replace(source, change=float(np.sqrt(np.mean(changes**2)))) if changes.any() else None

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        (series,) = (series for series in panel.series if series.name == self.name)
        latest = carried(self._standard(series.values), max(round(periods(FRESH_DAYS, panel.clock)), self.spacing))
        lag = horizon.lag_of(series.delay)
        since = max(horizon.lag + self.record_length - 1, lag + self.spacing)
        level = delayed(latest, lag)
        change = (level - delayed(latest, since)) / (self.change * np.sqrt((since - lag) / self.spacing))
        for what, values in (("level", level), ("change", change)):
            here, _, everywhere = means(values, panel)
            yield Feature(f"{self.name} ({what} here)", self.reads, here, signed=True, limit=6)
            if len(panel.locations) > 1:
                yield Feature(f"{self.name} ({what} everywhere)", self.reads, everywhere, signed=True, limit=6)

    def phrases(self, panel: Panel, step: int) -> Phrases:
        return {
            self.reads: (f"the series “{self.name}” points to an event", f"the series “{self.name}” points to none")
        }

    def _standard(self, values: Floats) -> Floats:
        return (_scaled(values, self.floor) - self.centres[:, None]) / self.spreads[:, None]


def _scaled(values: Floats, floor: float | None) -> Floats:
    return values if floor is None else np.arcsinh(values / floor)
