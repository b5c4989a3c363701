"""What the map's slider and the places' charts run over: the latest periods of forecasts, outcomes and alerts."""

import base64
from datetime import timedelta
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.core.schema import NOT_SET_ASIDE
from groundswell.output import episodes
from groundswell.output.alert_wording import Alert, headline
from groundswell.output.forecast_wording import ahead, steps
from groundswell.output.outlook import RAISED
from groundswell.output.report.size_limits import MOST_PERIODS, SizeLimits
from groundswell.output.report.values import value_charts
from groundswell.output.track_record import own_method

RUN_UP = 90  # periods of outcomes to show even where there were no forecasts

# A cell is 16 bits: the outcome (0 unknown, 1 no event, 2 event) above 14 bits of probability in ten-thousandths.
NO_FORECAST = 0x3FFF


def marked_sites(results: Results, locations: list[str], limits: SizeLimits) -> pl.DataFrame:
    """The `site`, `longitude` and `latitude` of the alerts on the map, where that is none of the locations drawn."""
    sites = _latest_first(results).head(limits.alert_rings).select("site", "longitude", "latitude").drop_nulls()
    return sites.remove(pl.col("site").is_in(locations)).unique(maintain_order=True)


def _latest_first(results: Results) -> pl.DataFrame:
    return episodes.alert_rows(results).sort("period", episodes.COMES_FIRST, "score", "id", descending=True)


def timeline(results: Results, locations: list[str], latest: pl.DataFrame, limits: SizeLimits) -> dict[str, Any]:
    """The `alerts` to mark, and a track for each topic that has forecasts, or else one for the alerts alone."""
    numbers = {location: number for number, location in enumerate(locations)}
    sites = {site: number for number, site in enumerate(marked_sites(results, locations, limits).iter_rows())}
    alerts = _latest_first(results)
    cut = alerts["period"][limits.alert_rings] if alerts.height > limits.alert_rings else None
    whole_since = None if cut is None else cut + 1  # the slider goes back only as far as every alert is marked
    models = pl.concat([rows.select("topic", "lead").unique() for rows in (latest, results.backtest.predictions)])
    leads = dict(models.group_by("topic").agg(pl.col("lead").unique().sort()).sort("topic").iter_rows())
    length = int(np.clip(limits.cells // max(1, len(locations) * sum(map(len, leads.values()))), 1, MOST_PERIODS))
    reasons, values = (limit // max(1, len(leads)) for limit in (limits.reasons, limits.values))
    tracks = []
    for topic, own in leads.items():
        last_round = latest.filter(topic=topic)
        explained = _explained(results, last_round, topic, reasons)
        tracks.append(
            _topic_track(results, topic, own, numbers, length, whole_since, explained)
            | {"raised": _raised(last_round, numbers, results.clock_of(topic).unit)}
            | {"values": value_charts(results, last_round, numbers, values)}
        )
    now = episodes.latest_period(results)
    if not tracks and now is not None:
        first = max(now - MOST_PERIODS + 1, whole_since or alerts.select(pl.min("period")).item() or now)
        tracks = [{"topic": None, **_frames(results, results.clock, range(min(first, now), now + 1)), "leads": []}]
    marks = [_mark(results, row, numbers, sites) for row in alerts.head(limits.alert_rings).iter_rows(named=True)]
    return {"tracks": tracks, "alerts": marks, "recent": episodes.RECENT[results.clock.unit]}


def _explained(results: Results, latest: pl.DataFrame, topic: str, limit: int) -> pl.DataFrame:
    """A topic's forecasts whose reasons the page holds: the latest round by place, the raised, the most recent."""
    issued = results.forecasts.lazy().with_row_index().filter(NOT_SET_ASIDE, topic=topic)
    order = [RAISED, pl.col("period"), pl.col("probability"), pl.col("lead"), pl.col("location")]
    best = issued.top_k(limit, by=order).sort(order, descending=True).select("index").collect()["index"]
    by_place = latest.sort(pl.int_range(pl.len()).min().over("location"), maintain_order=True)
    rows = pl.concat([by_place.select(results.forecasts.columns), results.forecasts[best]])
    return rows.unique(["location", "period", "lead"], keep="first", maintain_order=True).head(limit)


def _raised(latest: pl.DataFrame, numbers: dict[str, int], unit: str) -> dict[int, str]:
    """For each place that is raised in a topic's last round, the leads at which it is, in words."""
    leads = latest.filter("raised").group_by("location", maintain_order=True).agg("lead")
    return {numbers[location]: ahead(own, unit) for location, own in leads.iter_rows() if location in numbers}


def _mark(results: Results, alert: Alert, numbers: dict[str, int], sites: dict[tuple, int]) -> dict[str, Any]:
    locations = alert["locations"] or [alert["site"]]
    return {
        "id": alert["id"],
        "period": alert["period"],
        "when": words.when(results.clock, alert["period"]),
        "text": headline(alert),
        "dismissed": alert["dismissed"] and alert["mark"],
        "site": sites.get((alert["site"], alert["longitude"], alert["latitude"])),
        "places": [numbers[location] for location in locations if location in numbers][:40],
    }


def _topic_track(
    results: Results,
    topic: str,
    leads: list[int],
    numbers: dict[str, int],
    length: int,
    whole_since: int | None,
    explained: pl.DataFrame,
) -> dict[str, Any]:
    """A layer's `why` has, by frame and place, the usual rate and then the `steps` from it.

    `latest` is the layer and the frame of the first of the `explained` forecasts, which leads the topic's table.
    The other forecasts of its round are at the frame `origin` plus their `lead`.
    """
    clock = results.clock_of(topic)
    forecasts = _forecasts(results, topic)
    first, last = forecasts.select(first=pl.min("period"), last=pl.max("period")).collect().row(0)
    outcomes = results.outcomes.lazy().filter(topic=topic)
    if (earliest := outcomes.select(pl.min("period")).collect().item()) is not None:
        first = min(first, max(earliest, last - RUN_UP))
    if (now := episodes.latest_period(results)) is not None:
        since = whole_since or results.alerts.select(pl.min("period")).item() or now
        alerted, scanned = (clock.period(results.clock.start(period)) for period in (since, now))
        first, last = alerted if whole_since else min(first, alerted), max(last, scanned)
    periods = range(min(last, max(first, last - length + 1)), last + 1)

    known = pl.concat([rows.select("location", "period", value=pl.col("event") + 1) for rows in (forecasts, outcomes)])
    happened = _grid(known, periods, numbers, 0) << 14
    chances = forecasts.with_columns(value=(pl.col("probability").fill_nan(None) * 10_000).round().clip(1, 9_999))
    layers = [
        {
            "lead": lead,
            "ahead": ahead([lead], clock.unit),
            "cells": _encode(happened | _grid(chances.filter(lead=lead), periods, numbers, NO_FORECAST)),
            "why": {
                f"{row['period'] - periods[0]} {numbers[row['location']]}": [
                    row["base_rate"] and round(row["base_rate"], 4),
                    *steps(row),
                ]
                for row in explained.filter(lead=lead).iter_rows(named=True)
                if row["period"] in periods and row["location"] in numbers
            },
        }
        for lead in leads
    ]
    shown = explained.filter(pl.col("lead").is_in(leads), pl.col("period").is_between(periods[0], last))
    lead, period = (
        shown["lead", "period"].row(0)
        if shown.height
        else (leads[0], forecasts.select(pl.max("period")).collect().item())
    )
    latest = leads.index(lead), max(0, period - periods[0])
    frames = _frames(results, clock, periods)
    return {
        "topic": topic,
        "label": words.name(topic),
        **frames,
        "leads": layers,
        "latest": latest,
        "origin": period - lead - periods[0],
    }


def _forecasts(results: Results, topic: str) -> pl.LazyFrame:
    """The backtest's predictions by the topic's method, and after them, so that they prevail, those issued."""
    columns = ("location", "period", "lead", "probability", "event")
    predictions = results.backtest.predictions.lazy().filter(topic=topic)
    tested = predictions.select(pl.col("method").unique()).collect()["method"].to_list()
    replayed = predictions.filter(method=own_method(results, topic, tested)) if tested else predictions
    issued = results.forecasts.lazy().filter(NOT_SET_ASIDE, topic=topic)
    return pl.concat([replayed.select(columns), issued.select(columns)])


def _frames(results: Results, clock: Clock, periods: range) -> dict[str, Any]:
    """Each period's date, and the first and last of the alerts' periods that go with it. The future has the latest.

    `arrived` is the share of a period's posts, or None if that is nearly all or no posts were due.
    """
    now, shares = episodes.latest_period(results) or 0, dict(results.coverage.iter_rows())
    starts = [clock.start(period) for period in (*periods, periods.stop)]
    spans = [
        (results.clock.period(start), results.clock.period(end - timedelta(seconds=1)))
        for start, end in pairwise(starts)
    ]
    known = ([shares[period] for period in range(first, last + 1) if period in shares] for first, last in spans)
    return {
        "dates": [words.when(clock, period) for period in periods],
        "spans": [(min(now, first), min(now, last)) for first, last in spans],
        "arrived": [round(fmean(own), 4) if own and fmean(own) < episodes.NEARLY_COMPLETE else None for own in known],
    }


def _grid(rows: pl.LazyFrame, periods: range, numbers: dict[str, int], missing: int) -> np.ndarray:
    """The rows' `value` by period and place."""
    cells = rows.filter(pl.col("period").is_between(periods[0], periods[-1])).select(
        pl.col("period") - periods[0],
        pl.col("location").replace_strict(numbers, default=None, return_dtype=pl.Int32),
        pl.col("value").cast(pl.Int32),
    )
    period, place, value = cells.drop_nulls().collect().to_numpy().T
    grid = np.full((len(periods), len(numbers)), missing, "<u2")
    grid[period, place] = value
    return grid


def _encode(grid: np.ndarray) -> str:
    return base64.b64encode(grid.tobytes()).decode()
