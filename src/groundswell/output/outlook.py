"""The forecasts that still look ahead."""

import polars as pl

from groundswell.core.results import Results
from groundswell.core.schema import LEVELS, NOT_SET_ASIDE

RISE = pl.col("probability") - pl.col("base_rate").fill_null(0)

# The one rule for the report and for messages.
# Clearly above the usual rate: by a quarter of that rate or of its distance from 100%, and by two points, or by five
# where an event is usual anyway. Set by judgement.
_USUAL = pl.col("base_rate")
_LEAST_RISE = pl.when(_USUAL > 0.5).then(0.05).otherwise(0.02)
RAISED = pl.max_horizontal(_LEAST_RISE, pl.min_horizontal(_USUAL, 1 - _USUAL) / 4) <= RISE

_IN_DOUBT = (0.01, 0.9)  # beyond these chances, forecasts are ranked by how many to expect. Set by judgement.


def quantile(level: float) -> pl.Expr:
    return pl.col("quantiles").list.get(LEVELS.index(level), null_on_oob=True).fill_nan(None)


HOW_MANY = {"median": quantile(0.5), "low_95": quantile(0.025), "high_95": quantile(0.975)}


def latest_forecasts(results: Results) -> pl.DataFrame:
    """Each topic's last round of forecasts for the watched places, by risk whatever the lead.

    Those that are `raised` come first, the furthest above usual leading; then the rest, from the likeliest. They have
    the columns of `HOW_MANY` too.
    """
    origin = pl.col("period") - pl.col("lead")
    forecasts = results.forecasts.filter(NOT_SET_ASIDE)
    rounds = forecasts.group_by("topic").agg(origin.max().alias("origin"))
    rounds = rounds.join(results.topics.drop_nulls("basis"), on="topic", how="semi")
    latest = [(pl.col("topic") == topic) & (origin == last) for topic, last in rounds.iter_rows()]
    watched = pl.col("location").is_in(results.places["location"].implode())
    chance = pl.col("probability")
    risk = (pl.when(RAISED).then(RISE).otherwise(0), chance.clip(*_IN_DOUBT), pl.col("median"), chance)
    rows = forecasts.filter(pl.any_horizontal(False, *latest), watched).with_columns(raised=RAISED, **HOW_MANY)
    return rows.sort("topic", *(-part for part in risk), "lead", "location", nulls_last=True)


def peaks(latest: pl.DataFrame) -> pl.DataFrame:
    """Of `latest_forecasts`, each place's at the lead with the most risk."""
    return latest.unique(["topic", "location"], keep="first", maintain_order=True)
