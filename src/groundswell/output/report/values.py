"""What a place's chart of values shows: its latest records, its threshold, and the quantiles of the last round."""

from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output.forecast_wording import quantity
from groundswell.output.outlook import quantile

FAN = (0.025, 0.25, 0.5, 0.75, 0.975)
# Periods of records: three for each that is forecast, within these bounds. Set by eye, so that the fan has room.
LEAST_RECORDS, MOST_RECORDS = 26, 120


def value_charts(results: Results, latest: pl.DataFrame, numbers: dict[str, int], limit: int) -> dict[str, Any] | None:
    """Of one topic's `latest_forecasts`, for as many places as `limit` numbers allow, those with most risk first.

    A place has its `threshold`, the values `observed` from the first of the `dates`, and for each lead a row of `fan`:
    the position of its date, then the quantiles at `FAN`. Lead 0 would have the position `origin`.
    """
    latest = latest.drop_nulls("median").filter(pl.col("location").is_in(list(numbers)))
    if latest.is_empty():
        return None
    topic, origin, leads = latest["topic"][0], latest["period"][0] - latest["lead"][0], latest["lead"].unique().sort()
    records = min(max(LEAST_RECORDS, 3 * leads[-1]), MOST_RECORDS)
    periods = range(origin - records + 1, origin + leads[-1] + 1)
    names = latest["location"].unique(maintain_order=True).head(limit // (records + (1 + len(FAN)) * len(leads)))
    shown, at = pl.col("location").is_in(names.implode()), pl.col("period") - periods[0]
    charts: dict[str, dict[str, Any]] = {name: {"observed": [None] * records, "fan": []} for name in names}
    outcomes = results.outcomes.filter(
        shown, at.is_between(0, len(periods) - 1), pl.col("value").is_finite(), topic=topic
    )
    for name, position, value in outcomes.select("location", at, "value").iter_rows():
        observed = charts[name]["observed"]
        observed += [None] * (position + 1 - len(observed))
        observed[position] = _short(value)
    fans = (
        latest.filter(shown)
        .sort("lead")
        .select(
            "location", pl.col("threshold").fill_nan(None), at, *(quantile(level).alias(str(level)) for level in FAN)
        )
    )
    for name, threshold, position, *quantiles in fans.iter_rows():
        charts[name]["threshold"] = threshold
        charts[name]["fan"].append([position, *map(_short, quantiles)])
    return {
        "quantity": quantity(results, topic),
        "dates": [words.when(results.clock_of(topic), period) for period in periods],
        "origin": origin - periods[0],
        "places": {numbers[name]: chart for name, chart in charts.items()},
    }


def _short(value: float) -> float:
    """With few digits, to keep the page small."""
    return round(value) if abs(value) >= 100 or value == round(value) else float(f"{value:.3g}")
