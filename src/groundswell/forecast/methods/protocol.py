"""What a forecasting method is: a function from the known past to a `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import exp
from typing import NamedTuple

import polars as pl

from groundswell.forecast.panel import Floats, Horizon, Integers, Panel

WEIGHTS = pl.Schema({"location": pl.String, "feature": pl.String, "weight": pl.Float64})


class Reason(NamedTuple):
    """A phrase on what moved a forecast, and the `effect` of that on its log-odds: 0 for a remark that has none."""

    text: str
    effect: float

    @classmethod
    def of(cls, phrase: str, effect: float) -> "Reason":
        return cls(f"{phrase} (odds {'÷' if effect < 0 else '×'}{exp(abs(effect)):.1f})", effect)


class CannotFit(Exception):
    """The data does not allow this method. The message says why, as a clause: "it needs posts and seeds"."""


@dataclass(frozen=True)
class Model(ABC):
    """A fitted method.

    A subclass is a frozen dataclass whose fields are arrays, numbers, strings, None, a `Horizon`, other models, or
    tuples of those, so that it can be saved without pickle. The panels that it is given have the locations and
    keywords of the one that it was fitted on, and the same first period, but run on into the future: the
    model must read no further than its horizon allows.
    """

    @abstractmethod
    def predict(self, panel: Panel, steps: Integers) -> Floats:
        """The probability of an event, as (locations, steps). No NaN, also where the text is unknown."""

    @abstractmethod
    def reasons(self, panel: Panel, step: int) -> list[list[Reason]]:
        """For each location, up to four reasons, the strongest first."""

    @abstractmethod
    def weights(self, panel: Panel) -> pl.DataFrame:
        """The selected features of each location, as `WEIGHTS` without zeros."""

    @abstractmethod
    def basis(self) -> str:
        """A sentence on what the forecasts rest on. The default, which has `reads`, says only what it could not try."""

    def reads(self) -> tuple[str, ...]:
        """The signals that the default method kept, and "series.NAME" for each series."""
        return ()


# Takes `Panel.known_for` the first step to forecast, so all of it may be used. Raises `CannotFit`.
Method = Callable[[Panel, Horizon], Model]
