"""Scores forecasts against what happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from groundswell.core.schema import LEVELS
from groundswell.forecast.backtest import metrics
from groundswell.forecast.forecaster import Forecasts, as_known_for
from groundswell.forecast.panel import Floats, Horizon, Integers, Mask, Panel
from groundswell.forecast.signals.history import last_status, record_length
from groundswell.forecast.values.distribution import interval_score

LEAST_EVENTS = 3  # and as many cells without one, for chances to be judged. Set by judgement.


@dataclass(frozen=True)
class Truth:
    """The cells that are scored: their outcome and value, and the `last` outcome known at the time. NaN is none.

    The `Forecasts` that it scores have a row for each of these cells.
    """

    locations: Integers
    steps: Integers
    y: Floats
    values: Floats
    last: Floats
    overlap: int  # forecasts within this many steps use the same records

    @classmethod
    def at(
        cls, panel: Panel, horizon: Horizon, locations: Integers, steps: Integers, y: Floats, values: Floats
    ) -> "Truth":
        distinct, columns = np.unique(steps, return_inverse=True)
        last = np.hstack([last_status(view, horizon)[:, own] for view, own in as_known_for(panel, distinct, horizon)])
        return cls(locations, steps, y, values, last[locations, columns], horizon.lag + record_length(panel) - 1)

    def where(self, rows: Mask) -> "Truth":
        return Truth(
            self.locations[rows], self.steps[rows], self.y[rows], self.values[rows], self.last[rows], self.overlap
        )

    @property
    def has_both_outcomes(self) -> bool:
        return bool(LEAST_EVENTS <= self.y.sum() <= len(self.y) - LEAST_EVENTS)

    @cached_property
    def bootstrap(self) -> metrics.BlockBootstrap:
        return metrics.BlockBootstrap(self.steps, self.overlap)

    def onset_auc(self, chances: Floats) -> float:
        """The AUC where the last known status was quiet, so that an event is an onset."""
        return metrics.auc(self.y[self.last == 0], chances[self.last == 0])

    def interval_scores(self, forecasts: Forecasts) -> Floats:
        """NaN where a cell has no value or no quantiles."""
        return self.values * np.nan if forecasts.quantiles is None else interval_score(forecasts.quantiles, self.values)

    def value_scores(self, forecasts: Forecasts) -> dict[str, float]:
        errors = self.interval_scores(forecasts)
        if forecasts.quantiles is None or not (rows := ~np.isnan(errors)).any():
            return {}
        values, scores = self.values[rows], {"wis": float(errors[rows].mean())}
        for name, bounds in (("coverage_50", (0.25, 0.75)), ("coverage_95", (0.025, 0.975))):
            low, high = (forecasts.quantiles[rows, LEVELS.index(level)] for level in bounds)
            scores[name] = float(np.mean((low <= values) & (values <= high)))
        return scores

    def scores(self, forecasts: Forecasts) -> dict[str, float | None]:
        """The figures of `results.SCORES`; None where undefined."""
        y, chances = self.y, forecasts.chances
        scores = {
            "auc": metrics.auc(y, chances),
            "auc_by_location": metrics.auc_within(y, chances, self.locations),
            "average_precision": metrics.average_precision(y, chances),
            "brier": metrics.brier(y, chances),
            "log_loss": metrics.log_loss(y, chances),
            "onset_auc": self.onset_auc(chances),
            "rows": len(y),
            "events": int(y.sum()),
            **self.value_scores(forecasts),
        }
        scores["auc_low"], scores["auc_high"] = self.bootstrap.of_auc(y, chances)
        scores["brier_low"], scores["brier_high"] = self.bootstrap.of_mean((chances - y) ** 2)
        return {name: None if np.isnan(score) else score for name, score in scores.items()}

    def curves(self, chances: Floats) -> pl.DataFrame:
        curves = metrics.curves(self.y, chances).items()
        return pl.concat(pl.DataFrame({"curve": name, "x": x, "y": y}) for name, (x, y) in curves)
