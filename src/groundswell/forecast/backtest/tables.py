"""The replays of one topic and lead, as the tables of a `Backtest`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from groundswell.core import results, schema
from groundswell.forecast.backtest.replay import Replay, only_that_differs
from groundswell.forecast.backtest.scoring import Truth
from groundswell.forecast.backtest.verdict import Finding, verdict, worth_of
from groundswell.forecast.forecaster import Forecasts, Recipe
from groundswell.forecast.methods.countries import LEAST_LOCATIONS
from groundswell.forecast.panel import Floats, Horizon, Panel


@dataclass(frozen=True)
class Replayed:
    """`folds` holds each method's replays in order, which together cover `steps`. One method is "base-rate"."""

    topic: str
    panel: Panel
    horizon: Horizon
    steps: range
    folds: dict[str, list[Replay]]

    @property
    def outcomes(self) -> Floats:
        return self.panel.events[:, self.steps.start : self.steps.stop]

    @property
    def values(self) -> Floats:
        values = self.panel.values
        return self.outcomes * np.nan if values is None else values[:, self.steps.start : self.steps.stop]

    @cached_property
    def truth(self) -> Truth:
        known = ~np.isnan(self.outcomes)
        locations, offsets = np.nonzero(known)
        return Truth.at(
            self.panel, self.horizon, locations, offsets + self.steps.start, self.outcomes[known], self.values[known]
        )

    def scored(self, parts: Iterable[Forecasts]) -> Forecasts:
        """The forecasts of the cells of `truth`, from those of each fold."""
        return Forecasts.joined(list(parts)).where(~np.isnan(self.outcomes))

    def scored_method(self, method: str) -> Forecasts:
        return self.scored(fold.forecasts for fold in self.folds[method])

    def verdict(self, recipe: Recipe) -> list[Finding]:
        """On one method, and on each input that its replays tested."""
        own, simple, ours = self.folds[recipe.method], self.folds["base-rate"], self.scored_method(recipe.method)
        rules = {name: self.scored(fold.rules[name] for fold in simple) for name in simple[0].rules}
        findings = verdict(self.truth, recipe.method, ours, rules)
        for name in own[0].without:
            without = self.scored(fold.without[name] for fold in own)
            point, detail = worth_of(name, self.truth, ours, without, name != "text" or only_that_differs(recipe))
            if 0 < (kept := sum(name in fold.reads for fold in own)) < len(own):
                detail += f" Validation kept it in {kept} of {len(own)} fits"
                detail += ", the last among them." if name in own[-1].reads else ", but not in the last."
            findings.append(Finding(point, detail))
        return findings

    def tables(self, methods: Sequence[str], findings: Sequence[Finding]) -> results.Backtest:
        def stacked(table: Any, columns: Mapping[str, Any], methods: Sequence[str] = methods) -> pl.DataFrame:
            frames = (
                frame.with_columns(topic=pl.lit(self.topic), method=pl.lit(method), lead=self.horizon.lead)
                for method in methods
                for frame in table(method)
            )
            return schema.stack((schema.conform(frame, columns) for frame in frames), columns)

        return results.Backtest(
            predictions=stacked(self._predictions, results.PREDICTIONS),
            scores=stacked(self._scores, results.SCORES),
            country_scores=stacked(self._country_scores, results.COUNTRY_SCORES),
            curves=stacked(self._curves, results.CURVES, list(dict.fromkeys([*methods, "base-rate"]))),
            features=stacked(self._features, results.FEATURES),
            verdicts=pl.DataFrame(
                [(self.topic, self.horizon.lead, *finding) for finding in findings], results.VERDICTS, orient="row"
            ),
        )

    def _predictions(self, method: str) -> Iterator[pl.DataFrame]:
        locations, offsets = np.indices(self.outcomes.shape).reshape(2, -1)
        forecasts = Forecasts.joined([fold.forecasts for fold in self.folds[method]]).where(
            np.ones(self.outcomes.shape, bool)
        )
        columns = {
            "location": pl.Series(self.panel.locations).gather(locations),
            "period": self.panel.first + self.steps.start + offsets,
            "probability": forecasts.chances,
            "event": self.outcomes.ravel(),
            "quantiles": forecasts.quantiles,
            "threshold": None if self.panel.thresholds is None else self.panel.thresholds[locations],
            "value": self.values.ravel(),
        }
        yield pl.DataFrame(columns, nan_to_null=True)

    def _scores(self, method: str) -> Iterator[pl.DataFrame]:
        seconds = sum(fold.seconds for fold in self.folds[method])
        yield pl.DataFrame([{**self.truth.scores(self.scored_method(method)), "fit_seconds": seconds}])

    def _country_scores(self, method: str) -> Iterator[pl.DataFrame]:
        names, of_location, sizes = np.unique(
            [country or "" for country in self.panel.countries], return_inverse=True, return_counts=True
        )
        countries = np.flatnonzero((names != "") & (sizes >= LEAST_LOCATIONS))
        if len(countries) > 1:
            for country in countries:
                if (rows := of_location[self.truth.locations] == country).any():
                    scores = self.truth.where(rows).scores(self.scored_method(method).where(rows))
                    yield pl.DataFrame([{**scores, "country": str(names[country])}])

    def _curves(self, method: str) -> Iterator[pl.DataFrame]:
        if self.truth.has_both_outcomes:
            yield self.truth.curves(self.scored_method(method).chances)

    def _features(self, method: str) -> Iterator[pl.DataFrame]:
        if (weights := self.folds[method][-1].weights) is not None:
            yield weights.sort("location", -pl.col("weight").abs(), "feature")
