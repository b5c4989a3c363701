"""The forecasts that still look ahead."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from groundswell.core.results import Results

RISE = pl.col("probability") - pl.col("base_rate").fill_null(0)

# The one rule for the report and for messages.
# Clearly above the usual rate: by two points, and by a quarter of that rate or of its distance from 100%.
RAISED = pl.max_horizontal(0.02, pl.min_horizontal("base_rate", 1 - pl.col("base_rate")) / 4) <= RISE


def main_reason(forecast: Mapping[str, Any]) -> str | None:
    """The strongest of a forecast's reasons that raise its odds."""
    reasons = zip(forecast["reasons"] or (), forecast["effects"] or (), strict=False)
    return next((text for text, effect in reasons if effect > 0), None)


def latest_forecasts(results: Results) -> pl.DataFrame:
    """Each topic's last round of forecasts at every lead for the watched places, by risk.

    The places that are `RAISED` come first, the furthest above usual leading; then the rest, from the likeliest.
    """
    origin = pl.col("period") - pl.col("lead")
    forecasts = results.forecasts.filter(~pl.col("set_aside").fill_null(False))
    rounds = forecasts.group_by("topic").agg(origin.max().alias("origin"))
    rounds = rounds.join(results.topics.drop_nulls("basis"), on="topic", how="semi")
    latest = [(pl.col("topic") == topic) & (origin == last) for topic, last in rounds.iter_rows()]
    watched = pl.col("location").is_in(results.places["location"].implode())
    return forecasts.filter(pl.any_horizontal(False, *latest), watched).sort(
        "topic", "lead", -pl.when(RAISED).then(RISE).otherwise(0), -pl.col("probability"), "location"
    )


def nearest_forecasts(results: Results) -> dict[str, pl.DataFrame]:
    """By topic, the `latest_forecasts` at its shortest lead."""
    nearest = latest_forecasts(results).filter(pl.col("lead") == pl.min("lead").over("topic"))
    return {rows["topic"][0]: rows for rows in nearest.partition_by("topic")}
