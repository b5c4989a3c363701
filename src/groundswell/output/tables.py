"""The results as users see them: dates in place of periods, and the documented columns first."""

from collections.abc import Callable

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.core.schema import LEVELS, NOT_SET_ASIDE
from groundswell.output.alert_wording import headline
from groundswell.output.episodes import alert_rows
from groundswell.output.outlook import HOW_MANY

# How a clock's periods are shown: `Clock.dates` for Python, `Clock.labels` for files.
Dating = Callable[[Clock, pl.Expr], pl.Expr]

_VALUES = (*HOW_MANY, "threshold", "value")


def alerts_table(results: Results, dating: Dating = Clock.dates) -> pl.DataFrame:
    """A row per alert and period, from the earliest. `state` is what it was in that period: new or continuing."""
    rows, locations = alert_rows(results), pl.col("locations")
    named = rows.select("detector", "topic", "kind", "subkind", "terms", "locations", "site", "is_town")
    return rows.select(
        "id",
        dating(results.clock, pl.col("period")).alias("date"),
        "topic",
        pl.when(locations.list.len() > 0).then(locations).otherwise(pl.lit([results.area])).alias("locations"),
        *("terms", "score", "p_value", "posts", "authors", "expected", "state", "detector", "mark", "note", "kind"),
        pl.Series("headline", list(map(headline, named.iter_rows(named=True))), pl.String),
        *("site", "latitude", "longitude"),
        pl.col("first_post").dt.convert_time_zone(results.clock.timezone),
        "rule",
    )


def forecasts_table(results: Results, dating: Dating = Clock.dates) -> pl.DataFrame:
    """Every forecast issued. `date` is the period forecast; `event` and `value` say what happened, once it is known."""
    forecasts = results.forecasts.with_columns(**HOW_MANY).drop("quantiles")
    return _dated(results, forecasts.sort("topic", "period", "lead", "location", "issued"), dating).select(
        "topic", "location", "date", "lead", "issued", "probability", "base_rate", "reasons", "event", *_VALUES
    )


def predictions_table(results: Results, dating: Dating = Clock.dates) -> pl.DataFrame:
    """The backtest's forecasts, with what happened."""
    predictions = results.backtest.predictions.with_columns(**HOW_MANY).drop("quantiles")
    return _dated(results, predictions, dating).select(
        "topic", "method", "location", "date", "lead", "probability", "event", *_VALUES
    )


def quantiles_table(results: Results, backtest: bool = False) -> pl.DataFrame:
    """A row for each quantile of the forecasts issued under the present definitions, or of the backtest's."""
    issued = results.forecasts.filter(NOT_SET_ASIDE)
    rows, models = (results.backtest.predictions, ["topic", "method"]) if backtest else (issued, ["topic"])
    rows = _dated(results, rows.drop_nulls("quantiles").sort(*models, "period", "lead", "location"), Clock.dates)
    return by_level(rows.select(*models, "location", "date", "lead", "quantiles"))


def by_level(forecasts: pl.DataFrame) -> pl.DataFrame:
    """With a row for each of the `quantiles`: its level as `quantile`, and its `value`."""
    levels = forecasts.with_columns(quantile=pl.lit(list(LEVELS)), value="quantiles").drop("quantiles")
    return levels.explode("quantile", "value")


def keywords_table(results: Results, dating: Dating = Clock.dates) -> pl.DataFrame:
    """Each period's dynamic keywords."""
    keywords = results.keywords.sort("topic", "period", "country", "rank")
    return _dated(results, keywords, dating).select("topic", "date", "country", "rank", "term", "weight")


def _dated(results: Results, rows: pl.DataFrame, dating: Dating) -> pl.DataFrame:
    """The rows with a `date`, by each topic's clock. Beside hours, a date becomes the time at which it begins."""
    periods = rows.select("topic", "period").unique()
    calendars = [
        part.with_columns(date=dating(results.clock_of(part["topic"][0]), pl.col("period")))
        for part in periods.partition_by("topic")
    ] or [periods.with_columns(date=dating(results.clock, pl.col("period")))]
    if any(part["date"].dtype == pl.Datetime for part in calendars):
        start = Clock("hour", results.clock.timezone)
        midnight = start.dates(start.of_dates(pl.col("date")))
        calendars = [part.with_columns(date=midnight) if part["date"].dtype == pl.Date else part for part in calendars]
    return rows.join(pl.concat(calendars), on=["topic", "period"], how="left", maintain_order="left")
