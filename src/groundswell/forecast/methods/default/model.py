"""The fitted default: a linear model per location, and a second one with text where that validated better."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from groundswell.forecast.methods.default.reasons import against_usual, explain
from groundswell.forecast.methods.protocol import WEIGHTS, Model, Reason
from groundswell.forecast.methods.usual import usual_rates, usual_steps
from groundswell.forecast.panel import Floats, Horizon, Integers, Panel
from groundswell.forecast.signals.calendar import SEASON
from groundswell.forecast.signals.source import Feature, Phrases, Source
from groundswell.forecast.signals.text import TextIndex, fresh_text, led_by

LARGEST_MARGIN = 11.0  # no forecast is surer than about 1 in 60,000. Set by judgement.


def features_of(sources: tuple[Source, ...], panel: Panel, horizon: Horizon) -> Iterator[Feature]:
    for source in sources:
        yield from source.features(panel, horizon)


@dataclass(frozen=True)
class Linear:
    """Log-odds from the features of `sources`."""

    sources: tuple[Source, ...]
    names: tuple[str, ...]
    coef: Floats  # (locations, features): the common weights plus each location's deviations
    intercept: float
    own_intercepts: Floats  # (locations,)

    def effects(self, panel: Panel, horizon: Horizon, steps: Integers) -> dict[str, Floats]:
        """What each theme adds to the intercept, as (locations, steps)."""
        locations = np.arange(len(self.coef))[:, None]
        effects: dict[str, Floats] = defaultdict(lambda: np.zeros((len(locations), len(steps))))
        effects["place"] += self.own_intercepts[:, None]  # the same at every step, so it is never a reason
        for feature, weights in zip(features_of(self.sources, panel, horizon), self.coef.T, strict=True):
            effects[feature.theme] += weights[:, None] * feature.at(locations, steps)
        return effects

    def margin(self, panel: Panel, horizon: Horizon, steps: Integers) -> Floats:
        return sum(self.effects(panel, horizon, steps).values(), np.full(len(steps), self.intercept))


@dataclass(frozen=True)
class DefaultModel(Model):
    """`with_text` forecasts wherever there is recent text, and `without_text` through gaps."""

    horizon: Horizon
    without_text: Linear
    with_text: Linear | None
    remark: str  # why the text could not be tried

    def predict(self, panel: Panel, steps: Integers) -> Floats:
        margin = np.empty((len(panel.locations), len(steps)))
        fresh = fresh_text(panel, self.horizon)[steps] & (self.with_text is not None)
        for linear, chosen in ((self.with_text, fresh), (self.without_text, ~fresh)):
            if linear and chosen.any():
                margin[:, chosen] = linear.margin(panel, self.horizon, steps[chosen])
        return expit(np.clip(margin, -LARGEST_MARGIN, LARGEST_MARGIN))

    def reasons(self, panel: Panel, step: int) -> list[list[Reason]]:
        linear = self.with_text if self.with_text and fresh_text(panel, self.horizon)[step] else self.without_text
        known = panel.known_for(step, self.horizon)
        effects = linear.effects(panel, self.horizon, np.append(step, usual_steps(known, step)))
        effects[SEASON][:] = effects[SEASON][:, :1]
        by_theme = against_usual(effects, linear.intercept, usual_rates(known, np.array([step]))[:, 0])
        words = [source.columns for source in _weighted_text(linear) if source.columns is not None]
        phrases: Phrases = {}
        for source in linear.sources:
            phrases |= source.phrases(panel, step)
        endings = led_by(panel, step - self.horizon.lead, min(words, key=len, default=np.arange(0)))
        return explain(by_theme, phrases, endings)

    def weights(self, panel: Panel) -> pl.DataFrame:
        linear = self.with_text or self.without_text
        names, columns = [*linear.names, "own intercept"], [*linear.coef.T, linear.own_intercepts]
        for source in _weighted_text(linear):
            if source.columns is not None and len(source.columns) < len(panel.keywords):
                share = linear.coef[:, _columns_of(source, linear)].sum(axis=1) / len(source.columns)
                names += [panel.keywords[column] for column in source.columns]
                columns += [share] * len(source.columns)
        table = {
            "location": np.tile(panel.locations, len(names)),
            "feature": np.repeat(names, len(panel.locations)),
            "weight": np.concatenate(columns),
        }
        return pl.DataFrame(table, WEIGHTS).filter(pl.col("weight").abs() > 1e-4)

    def basis(self) -> str:
        return self.remark

    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(source.reads for source in (self.with_text or self.without_text).sources))


def _columns_of(source: TextIndex, linear: Linear) -> list[int]:
    return [column for column, name in enumerate(linear.names) if name.startswith(f"{source.name}:")]


def _weighted_text(linear: Linear) -> list[TextIndex]:
    """The indices of text that the model gives a weight above 0.01."""
    text = [source for source in linear.sources if isinstance(source, TextIndex)]
    return [source for source in text if linear.coef[:, _columns_of(source, linear)].max() > 0.01]
