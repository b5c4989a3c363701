"""The forecasts of a run. They are kept, and scored once the truth arrives."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from groundswell.core import results, schema
from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.words import count
from groundswell.forecast.basis import basis, leaves_out_text, refused
from groundswell.forecast.forecaster import Forecaster, Forecasts, Recipe
from groundswell.forecast.issued import updated
from groundswell.forecast.methods.default.fitting import LEAST_PERIODS
from groundswell.forecast.methods.saving import load_model
from groundswell.forecast.models import Request, ensure_model
from groundswell.forecast.origin import find_origin, late_records, true_horizons, with_latest_releases
from groundswell.forecast.panel import Horizon, Panel
from groundswell.forecast.past import TopicPast
from groundswell.forecast.schedule import cutoff_of
from groundswell.store import Cache, Store


@dataclass(frozen=True)
class TopicForecast:
    forecasts: pl.DataFrame  # schema.FORECASTS: all that were ever issued
    outcomes: pl.DataFrame  # results.OUTCOMES
    scores: pl.DataFrame  # results.SCORES, of the issued forecasts
    basis: str
    leaves_out_text: bool
    locations: list[str]
    notes: list[Note]


def forecast_topic(
    past: TopicPast, store: Store, workers: Workers, last_post: int | None = None, until: datetime | None = None
) -> TopicForecast:
    """Forecast each lead from the newest data, and keep the forecasts with the store's next commit.

    `last_post` is the last period with posts on any subject. `until` is the time that a replay takes for the present.
    """
    name, events, now = past.topic.name, past.events, until or datetime.now(UTC)
    today = events.clock.period(now)
    origin, origin_notes = find_origin(past, today, last_post)
    cutoff, last = cutoff_of(past, origin), max(origin + past.horizons[-1].lead, events.periods.stop - 1)
    watched = range(past.text_periods.start if past.text_periods else origin, origin + 2 - events.report_delay)
    panel, notes = past.panel(last, origin, cutoff + 1 - events.report_delay, watched)
    origin, cutoff = origin - panel.first, cutoff - panel.first
    panel = with_latest_releases(panel, origin, today - panel.first)
    notes += late_records(past, panel, origin)

    horizons = true_horizons(past, panel, origin, is_replay=until is not None)
    horizons = [h for h in horizons if _has_enough(past, panel.known_for(cutoff + h.lead, h))]
    panel = panel.with_keywords_of(panel.known_for(cutoff + 1, Horizon()))
    forecasters = _fitted(past, panel, horizons, cutoff, store.cache, workers)
    issued = schema.stack((_table(one, panel, origin + lead) for lead, one in forecasters.items()), schema.FORECASTS)
    troubles = [f"{refused(one)} Forecasts fall back on the base rate." for one in forecasters.values() if one.refusal]
    if not forecasters:
        troubles = [f"No forecasts yet: {past.topic.events} has too few usable records old enough to learn from."]
    notes += map(past.topic.trouble, troubles)

    table = "forecasts-" + fingerprint(name, events.clock.unit, past.locator.level)  # "New York" differs by level
    kept, outcomes = store.kept(table, schema.FORECASTS), _outcomes(past, panel)
    issued = issued.with_columns(topic=pl.lit(name), issued=now)
    forecasts = updated(kept, schema.conform(issued, schema.FORECASTS), outcomes, events.definition)
    if not forecasts.equals(kept):
        store.keep(table, forecasts)
    if set_aside := int(forecasts["set_aside"].sum()):
        text = (
            f"Set aside: {count(set_aside, 'forecast')} issued under another definition of an event. They stay in "
            "forecasts.csv with the outcomes that they had, and are not scored."
        )
        notes.append(past.topic.info(text))
    scores = _scores(past, panel, forecasts)
    rests_on = basis(forecasters, panel), leaves_out_text(forecasters.values(), panel)
    return TopicForecast(forecasts, outcomes, scores, *rests_on, list(panel.locations), [*origin_notes, *notes])


def _has_enough(past: TopicPast, training: Panel) -> bool:
    """A list begins and ends with an event, so a few records close together say nothing of how common events are."""
    is_short = past.events.is_list and past.events.list_span.quiet_until is None
    return bool(np.count_nonzero(~np.isnan(training.events).all(axis=0)) >= (LEAST_PERIODS if is_short else 1))


def _fitted(
    past: TopicPast, panel: Panel, horizons: list[Horizon], cutoff: int, cache: Cache, workers: Workers
) -> dict[int, Forecaster]:
    """By lead, trained at step `cutoff`."""
    topic, kind = past.topic, "models-" + fingerprint(past.topic.name)
    requests = [
        Request(cache, kind, Recipe(topic.method, tuple(topic.signals), h), panel.known_for(cutoff + h.lead, h))
        for h in horizons
    ]
    paths = workers.map(ensure_model, requests, f"Fitting {topic.name}")
    cache.keep_only(kind, paths)
    return {horizon.lead: load_model(path) for horizon, path in zip(horizons, paths, strict=True)}


def _table(forecaster: Forecaster, panel: Panel, step: int) -> pl.DataFrame:
    forecasts, usual = forecaster.forecast(panel, np.array([step])), forecaster.usual(panel, step)
    reasons = forecaster.reasons(panel, step, forecasts.chances[:, 0], usual)
    columns = {
        "location": panel.locations,
        "period": panel.first + step,
        "lead": forecaster.recipe.horizon.lead,
        "probability": forecasts.chances[:, 0],
        "base_rate": usual,
        "reasons": [[reason.text for reason in own] for own in reasons],
        "effects": [[float(reason.effect) for reason in own] for own in reasons],
        "quantiles": None if forecasts.quantiles is None else forecasts.quantiles[:, 0],
        "threshold": panel.thresholds,
    }
    return schema.conform(pl.DataFrame(columns, nan_to_null=True), schema.FORECASTS)


def _outcomes(past: TopicPast, panel: Panel) -> pl.DataFrame:
    """Those that the file settles. A list's silence at its end settles nothing until a later record confirms it."""
    values = np.full(panel.shape, np.nan) if panel.values is None else panel.values
    locations, steps = np.nonzero(~np.isnan(panel.events) | ~np.isnan(values))
    columns = {
        "topic": past.topic.name,
        "location": pl.Series(panel.locations, dtype=pl.String).gather(locations),
        "period": panel.first + steps,
        "event": panel.events[locations, steps],
        "value": values[locations, steps],
    }
    table = schema.conform(pl.DataFrame(columns, nan_to_null=True), results.OUTCOMES)
    return table.filter(pl.col("period").is_between(past.events.settled.start, past.events.settled.stop - 1))


def _scores(past: TopicPast, panel: Panel, forecasts: pl.DataFrame) -> pl.DataFrame:
    positions = {location: position for position, location in enumerate(panel.locations)}
    settled = forecasts.drop_nulls("event").filter(
        ~pl.col("set_aside"),
        pl.col("location").is_in(list(positions)),
        (pl.col("period") - panel.first).is_between(0, panel.shape[1] - 1),
    )
    if settled.is_empty():
        return results.SCORES.to_frame()
    from groundswell.forecast.backtest.scoring import Truth  # scikit-learn takes a second to import

    rows, unknown = [], [np.nan] * len(schema.LEVELS)
    for (lead,), part in settled.sort("lead", maintain_order=True).group_by("lead", maintain_order=True):
        cells = part["location"].replace_strict(positions).to_numpy(), part["period"].to_numpy() - panel.first
        outcomes = part["event"].to_numpy().astype(float), part["value"].to_numpy()
        truth = Truth.at(panel, Horizon(lead, past.events.report_delay), *cells, *outcomes)
        quantiles = part["quantiles"].fill_null(unknown).list.to_array(len(unknown)).to_numpy()
        for method, issued in (
            ("issued", Forecasts(part["probability"].to_numpy(), quantiles)),
            ("issued base-rate", Forecasts(part["base_rate"].to_numpy())),
        ):
            rows.append({"topic": past.topic.name, "method": method, "lead": lead, **truth.scores(issued)})
    return pl.DataFrame(rows, results.SCORES)
