"""A model per country, since languages, seasons and weeks differ between them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.forecast.methods.protocol import CannotFit, Method, Model, Reason
from groundswell.forecast.panel import Floats, Horizon, Integers, Panel

LEAST_LOCATIONS, LEAST_EVENTS = 3, 30  # for a country to get its own model. Set by judgement.


@dataclass(frozen=True)
class CountryModel:
    name: str
    model: Model
    fitted: Integers  # the locations that it was fitted on
    serves: Integers  # those of them that it forecasts, by their position in `fitted`


@dataclass(frozen=True)
class ByCountry(Model):
    parts: tuple[CountryModel, ...]

    def _views(self, panel: Panel) -> Iterator[tuple[CountryModel, Panel, Integers]]:
        return ((part, panel.within(part.fitted), part.fitted[part.serves]) for part in self.parts)

    def predict(self, panel: Panel, steps: Integers) -> Floats:
        chances = np.empty((len(panel.locations), len(steps)))
        for part, view, served in self._views(panel):
            chances[served] = part.model.predict(view, steps)[part.serves]
        return chances

    def reasons(self, panel: Panel, step: int) -> list[list[Reason]]:
        reasons: dict[int, list[Reason]] = {}
        for part, view, served in self._views(panel):
            found = part.model.reasons(view, step)
            reasons |= {location: found[at] for location, at in zip(served, part.serves, strict=True)}
        return [reasons[location] for location in sorted(reasons)]

    def weights(self, panel: Panel) -> pl.DataFrame:
        return pl.concat(
            part.model.weights(view).filter(pl.col("location").is_in([panel.locations[at] for at in served]))
            for part, view, served in self._views(panel)
        )

    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.model.reads()))

    def basis(self) -> str:
        names: dict[str, list[str]] = {}
        for part in self.parts:
            names.setdefault(part.model.basis(), []).append(part.name)
        return " ".join(f"{', '.join(countries)}: {basis}" for basis, countries in names.items() if basis)


def fit_by_country(method: Method, panel: Panel, horizon: Horizon) -> Model:
    """Countries with too little data of their own, and locations without a country, get a model of all locations."""
    countries = np.array([country or "" for country in panel.countries])
    recorded, events = np.isfinite(panel.events).sum(axis=1) > 0, np.nansum(panel.events, axis=1)
    large = [
        country
        for country in np.unique(countries[countries != ""])
        if recorded[countries == country].sum() >= LEAST_LOCATIONS
        and events[countries == country].sum() >= LEAST_EVENTS
    ]
    if len(large) < 2:
        return method(panel, horizon)
    parts, rest = [], np.ones(len(countries), bool)
    for country in large:
        locations = np.flatnonzero(countries == country)
        try:
            model = method(panel.within(locations), horizon)
        except CannotFit:
            continue
        parts.append(CountryModel(str(country), model, locations, np.arange(len(locations))))
        rest[locations] = False
    if rest.any():
        parts.append(CountryModel("elsewhere", method(panel, horizon), np.arange(len(rest)), np.flatnonzero(rest)))
    return ByCountry(tuple(parts))
