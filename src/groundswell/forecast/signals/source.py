"""What a signal gives the default method: features, and the words for their effects."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from groundswell.forecast.panel import Floats, Horizon, Integers, Panel

# By theme: the reason to give when it raises the odds above the usual ones, and when it lowers them.
Phrases = dict[str, tuple[str, str]]
AREAS = {"here": "here", "nearby": "here and in neighbouring places", "everywhere": "across all places"}


@dataclass(frozen=True)
class Feature:
    """Values by the step that is forecast, as (locations, steps) or (steps,).

    Zero is the ordinary state, and NaN, which is unknown, counts as zero. Features share one penalty, so a larger scale
    lets a feature have a larger effect. The features' scales were chosen by validation on the training years of
    benchmarks/forecasts.py, and on flu records of other years.

    Attributes
    ----------
    theme : the features of one theme make one reason
    signed : its weight may be negative. Otherwise, more of it can only raise a forecast.
    optional : the model is fitted both with and without such features, and validation weighs the two
    limit : values level off towards this, so that one far beyond those of training has a bounded effect
    """

    name: str
    theme: str
    values: Floats
    signed: bool = False
    optional: bool = False
    limit: float = 3.0

    def at(self, locations: Integers, steps: Integers) -> Floats:
        values = self.values[steps] if self.values.ndim == 1 else self.values[locations, steps]
        return self.limit * np.tanh(np.nan_to_num(values) / self.limit)


@dataclass(frozen=True)
class Source(ABC):
    """What a signal has learnt from the training panel. It is saved, so its fields are as a `Model`'s."""

    @property
    @abstractmethod
    def reads(self) -> str:
        """The name of its signal, or of its series."""

    @abstractmethod
    def features(self, panel: Panel, horizon: Horizon) -> Iterator[Feature]:
        """The value at each step may use only what `horizon` allows the forecast of that step to know."""

    @abstractmethod
    def phrases(self, panel: Panel, step: int) -> Phrases:
        """The wording of its features' themes, in the forecast of `step`."""

    def severity(self, panel: Panel) -> Floats | None:
        """An outcome from 0 to 1 for each cell, if it has one that tells more than the events do."""
        return None


def in_each_area(phrases: Mapping[str, tuple[str, str]]) -> Phrases:
    """The themes "SUBJECT here", "SUBJECT nearby" and "SUBJECT everywhere", from the phrases of each subject."""
    return {
        f"{subject} {area}": (f"{raising} {where}", f"{lowering} {where}")
        for subject, (raising, lowering) in phrases.items()
        for area, where in AREAS.items()
    }
