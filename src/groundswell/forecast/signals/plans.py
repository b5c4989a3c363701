"""Features from announced gatherings: how many people have named the place and the day that is forecast."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.signals.series import delayed
from groundswell.forecast.signals.source import Feature, Phrases, Source

# Set by judgement.
LEAST_SCORE = 2.0  # in standard errors
SCALE = 4.0  # large, since few cells have an announcement and their weight shares the penalty of all


def learn(panel: Panel) -> list[Source]:
    """Nothing, unless announced days had more events than their locations' others: gatherings do not foretell flu."""
    known = ~np.isnan(panel.events)
    announced = (_authors(panel, Horizon(lead=0)) > 0) & known
    rates = (np.nansum(panel.events, axis=1, keepdims=True) + 0.5) / (known.sum(axis=1, keepdims=True) + 1)
    excess, variance = np.sum((panel.events - rates)[announced]), np.sum(announced * rates * (1 - rates))
    return [Announcements()] if excess > LEAST_SCORE * np.sqrt(variance + 1) else []


@dataclass(frozen=True)
class Announcements(Source):
    reads = "plans"

    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        authors = _authors(panel, horizon)
        yield Feature("a gathering announced here", "plans here", SCALE * (authors > 0), limit=3 * SCALE)
        yield Feature("people who announced it", "plans here", SCALE * np.log(np.maximum(authors, 1)), limit=3 * SCALE)
        yield Feature("gatherings announced nearby", "plans nearby", np.log1p(panel.neighbours @ authors))

    def phrases(self, panel: Panel, step: int) -> Phrases:
        return {
            "plans here": ("posts announce a gathering here", "few or no posts announce a gathering here"),
            "plans nearby": ("posts announce gatherings nearby", "few or no posts announce gatherings nearby"),
        }


def _authors(panel: Panel, horizon: Horizon) -> Floats:
    """A day is named by its first hour, and the announcement holds for all of them."""
    authors = panel.announced(horizon)
    if panel.clock.unit != "hour":
        return authors
    sums = np.cumsum(authors, axis=1)
    return sums - delayed(sums, 24, 0)
