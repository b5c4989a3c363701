"""The forecasts of a run. They are kept, and scored once the truth arrives."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import polars as pl

from groundswell.core import results, schema
from groundswell.core.files import fingerprint
from groundswell.core.notes import Note
from groundswell.core.parallel import Workers
from groundswell.core.words import count
from groundswell.forecast.issued import updated
from groundswell.forecast.methods.base_rate import fit_base_rate
from groundswell.forecast.methods.saving import load_model
from groundswell.forecast.models import REFIT, Request, ensure_model
from groundswell.forecast.panel import Horizon, Integers, Panel
from groundswell.forecast.past import TopicPast
from groundswell.forecast.signals.history import record_length
from groundswell.store import Cache, Store

# Set by judgement.
LIVE_DAYS = 56  # a topic whose records end this close to today is forecast from today, and an older one from its end
SILENT_DAYS = 7  # after this long without text, forecasts of a live topic go on without it


@dataclass(frozen=True)
class TopicForecast:
    forecasts: pl.DataFrame  # schema.FORECASTS: all that were ever issued
    outcomes: pl.DataFrame  # results.OUTCOMES
    scores: pl.DataFrame  # results.SCORES, of the issued forecasts
    basis: str
    locations: list[str]
    notes: list[Note]


def forecast_topic(
    past: TopicPast, store: Store, workers: Workers, last_post: int | None = None, now: datetime | None = None
) -> TopicForecast:
    """Forecast each lead from the newest data, and keep the forecasts with the store's next commit.

    `last_post` is the last period with posts on any subject, which tells a topic without text what the date is.
    """
    name, now = past.topic.name, now or datetime.now(UTC)
    origin, origin_notes = _origin(past, past.events.clock.period(now), last_post)
    every = past.topic.refit or REFIT[past.events.clock.unit]
    cutoff = origin - origin % every
    if cutoff - past.events.periods.start < 8 * every:  # a short history needs every record
        cutoff = origin
    table = "forecasts-" + fingerprint(name, past.events.clock.unit, past.locator.level)  # "New York" differs by level
    kept = store.kept(table, schema.FORECASTS)
    last = max(origin + past.horizons[-1].lead, past.events.periods.stop - 1)
    panel, panel_notes = past.panel(last, origin, origin, cutoff + 1 - past.events.report_delay)

    issued, basis, notes = _issue(past, panel, origin - panel.first, cutoff - panel.first, store.cache, workers)
    outcomes = _outcomes(name, panel)
    issued = schema.conform(issued.with_columns(topic=pl.lit(name), issued=now), schema.FORECASTS)
    forecasts = updated(kept, issued, outcomes, past.events.definition)
    if not forecasts.equals(kept):
        store.keep(table, forecasts)
    notes = [*origin_notes, *panel_notes, *notes]
    if set_aside := int(forecasts["set_aside"].sum()):
        text = (
            f"Set aside: {count(set_aside, 'forecast')} issued under another definition of an event. They stay in "
            "forecasts.csv with the outcomes that they had, and are not scored."
        )
        notes.append(past.topic.info(text))
    return TopicForecast(forecasts, outcomes, _scores(past, panel, forecasts), basis, list(panel.locations), notes)


def _origin(past: TopicPast, today: int, last_post: int | None) -> tuple[int, list[Note]]:
    """The last period that is over, as far as the data tells: leads count from it."""
    clock, recorded = past.events.clock, past.events.periods.stop - 1
    live = today - recorded - past.events.report_delay <= LIVE_DAYS / clock.days
    if not past.text_periods:
        return today - 1 if live else max(recorded + past.events.report_delay - 1, last_post or recorded), []
    last_text = past.text_periods.stop - 1
    if live and min(today - 1, recorded) - last_text > SILENT_DAYS / clock.days:
        text = f"The text ends on {clock.label(last_text)}, so forecasts go on without it."
        return today - 1, [past.topic.trouble(text)]
    return last_text, []


def _issue(
    past: TopicPast, panel: Panel, origin: int, cutoff: int, cache: Cache, workers: Workers
) -> tuple[pl.DataFrame, str, list[Note]]:
    """The forecasts from step `origin`, by models trained at step `cutoff`, and what they rest on."""
    topic, notes = past.topic, _late_records(past, panel, origin)
    horizons = [_with_true_delay(panel, origin, horizon) for horizon in past.horizons]
    horizons = [h for h in horizons if not np.isnan(panel.known_for(cutoff + h.lead, h).events).all()]
    if not horizons:
        notes.append(topic.trouble(f"No forecasts yet: {topic.events} has no usable record old enough to learn from."))
        return pl.DataFrame(schema=schema.FORECASTS), "No forecasts yet, for lack of records.", notes
    panel = panel.with_keywords_of(panel.known_for(cutoff + 1, Horizon()))
    kind = "models-" + fingerprint(past.topic.name)
    requests = [
        Request(cache, kind, topic.method, tuple(topic.signals), h, panel.known_for(cutoff + h.lead, h))
        for h in horizons
    ]
    fitted = workers.map(ensure_model, requests, f"Fitting {past.topic.name}")
    cache.keep_only(kind, [path for path, _ in fitted])

    tables, bases = [], {}
    for horizon, (path, refusal) in zip(horizons, fitted, strict=True):
        model, step = load_model(path), origin + horizon.lead
        bases[horizon.lead] = model.basis()
        if refusal:
            why = f"The {topic.method} method cannot be fitted: {refusal}."
            notes.append(topic.trouble(f"{why} Forecasts fall back on the base rate."))
            bases[horizon.lead] += f" {why}"
        reasons = model.reasons(panel, step)
        forecasts = {
            "location": panel.locations,
            "probability": model.predict(panel, np.array([step]))[:, 0],
            "base_rate": fit_base_rate(panel.known_for(step, horizon), horizon).rates,
            "reasons": [[reason.text for reason in own] for own in reasons],
            "effects": [[reason.effect for reason in own] for own in reasons],
        }
        tables.append(pl.DataFrame(forecasts).with_columns(period=panel.first + step, lead=horizon.lead))
    if len(set(bases.values())) == 1:
        return pl.concat(tables), bases[horizons[0].lead], notes
    return pl.concat(tables), " ".join(f"Lead {lead}: {basis}" for lead, basis in bases.items()), notes


def _recorded(panel: Panel, origin: int, horizon: Horizon) -> Integers:
    """The last steps of the records that are known at `origin`, in order."""
    known = panel.known_for(origin + horizon.lead, horizon)
    return np.unique(known.ends[~np.isnan(known.events)])


def _late_records(past: TopicPast, panel: Panel, origin: int) -> list[Note]:
    horizon = past.horizons[0]
    recorded = _recorded(panel, origin, horizon)
    if not len(recorded) or recorded[-1] + record_length(panel) > origin + 1 - horizon.report_delay:
        return []
    text = (
        f"The last usable record is of {panel.clock.label(panel.first + recorded[-1])}, older than a report delay "
        f"of {horizon.report_delay} promises. Forecasts start from that record."
    )
    return [past.topic.trouble(text)]


def _with_true_delay(panel: Panel, origin: int, horizon: Horizon) -> Horizon:
    """The horizon, with a longer delay if the records are late, so that the model trusts them no more than it should.

    The delay doubles, and then grows by whole weeks, to at most the true one: no record is passed over or taken for
    much fresher than it is, and refits stay rare.
    """
    step, recorded = origin + horizon.lead, _recorded(panel, origin, horizon)
    if not len(recorded):
        return horizon
    due = int(recorded[-1]) + record_length(panel) - 1  # the next record ends after this
    late, week = int(min(step - due, np.ptp(recorded) / 4)), round(7 / panel.clock.days)
    doubled = horizon.lag * 2 ** int(np.log2(max(late / horizon.lag, 1)))
    delay = max(doubled, late // week * week)
    return replace(horizon, report_delay=delay) if delay > horizon.lag else horizon


def _outcomes(name: str, panel: Panel) -> pl.DataFrame:
    locations, steps, events = panel.labelled()
    labels = pl.Series(panel.locations, dtype=pl.String).gather(locations)
    table = pl.DataFrame({"location": labels, "period": panel.first + steps, "event": events})
    return schema.conform(table.with_columns(topic=pl.lit(name)), results.OUTCOMES)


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

    rows = []
    for (lead,), part in settled.sort("lead", maintain_order=True).group_by("lead", maintain_order=True):
        cells = part["location"].replace_strict(positions).to_numpy(), part["period"].to_numpy() - panel.first
        truth = Truth.at(panel, Horizon(lead, past.events.report_delay), *cells, part["event"].to_numpy().astype(float))
        for method, column in (("issued", "probability"), ("issued base-rate", "base_rate")):
            rows.append(
                {"topic": past.topic.name, "method": method, "lead": lead, **truth.scores(part[column].to_numpy())}
            )
    return pl.DataFrame(rows, results.SCORES)
