"""The table of a topic's issued forecasts. Each is settled and scored only under its own definition of an event."""

import polars as pl

_CELL = ["location", "period"]
_KEY = [*_CELL, "lead", "definition"]


def updated(kept: pl.DataFrame, new: pl.DataFrame, outcomes: pl.DataFrame, definition: str) -> pl.DataFrame:
    """The `FORECASTS` that were kept and the new ones, with the `OUTCOMES` under the present `definition`."""
    outcomes = outcomes.select(*_CELL, "event", "value", definition=pl.lit(definition))
    forecasts = _merged(_adopted(kept, outcomes, definition), new.with_columns(definition=pl.lit(definition)))
    return (
        forecasts.update(outcomes, on=[*_CELL, "definition"])
        .with_columns(set_aside=pl.col("definition").ne_missing(definition))
        .sort("period", "lead", "location", ~pl.col("set_aside"), "issued")
    )


def _adopted(kept: pl.DataFrame, outcomes: pl.DataFrame, definition: str) -> pl.DataFrame:
    """Forecasts that were stored without a definition take the present one, if their settled outcomes agree with it."""
    undefined = pl.col("definition").is_null()
    settled = kept.filter(undefined).drop_nulls("event")
    compared = settled.join(outcomes.drop_nulls("event"), on=_CELL, suffix="_now")
    if settled.height and (compared.is_empty() or (compared["event"] != compared["event_now"]).any()):
        return kept
    issued_again = pl.col("definition").eq_missing(definition).any().over(*_CELL, "lead")
    return kept.with_columns(
        definition=pl.when(undefined & ~issued_again).then(pl.lit(definition)).otherwise("definition")
    )


def _merged(kept: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A forecast that is made again replaces the earlier one, but keeps its time if its numbers have not changed."""
    changed = new.join(kept, on=[*_KEY, "probability", "base_rate", "quantiles"], how="anti", nulls_equal=True)
    others = kept.join(changed, on=_KEY, how="anti").update(new.select(*_KEY, "reasons", "effects"), on=_KEY)
    return pl.concat([others, changed])
