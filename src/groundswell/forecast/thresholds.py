"""The value from which each location's records are events."""

import numpy as np
import polars as pl

LEAST_HISTORY = 10  # the records that a location needs for a percentile. Set by judgement.


def percentiles(history: pl.DataFrame, percentile: float) -> pl.DataFrame:
    """For each location with enough values, the `limit` that an event exceeds, and the least `threshold` that does."""
    value = pl.col("value")
    locations = history.drop_nulls("value").group_by("location")
    limits = locations.agg(
        pl.len(), limit=value.quantile(percentile / 100, "linear"), whole=(value == value.round()).all()
    )
    limits = limits.filter(pl.col("len") >= LEAST_HISTORY)
    just_above = pl.Series(np.nextafter(limits["limit"].to_numpy(), np.inf))
    return limits.select(
        "location", "limit", threshold=pl.when("whole").then(pl.col("limit").floor() + 1).otherwise(just_above)
    )


def explaining(history: pl.DataFrame, thresholds: pl.DataFrame) -> pl.DataFrame:
    """The `thresholds` (location, threshold) if they give the outcome of every cell so far; else none.

    They do not where a week is an event for one high day, or where the file's own outcomes follow another rule.
    """
    cells = history.join(thresholds, "location")
    differs = (cells["value"] >= cells["threshold"]) != (cells["event"] == 1)
    return thresholds.clear() if differs.any() else thresholds
