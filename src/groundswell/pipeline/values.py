"""Forecasts of values from a frame of records, without a workspace."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.errors import InputError
from groundswell.forecast.panel import Horizon, Panel
from groundswell.forecast.panels import build_panel
from groundswell.forecast.values.fitting import fit_values
from groundswell.forecast.versions import with_spans
from groundswell.places import Locator

_CELL = ("location", "date")


def forecast_values(
    records: Any, leads: int | Sequence[int] = (1, 2), quantiles: float | Sequence[float] = (0.025, 0.5, 0.975)
) -> pl.DataFrame:
    """Forecast each location's coming values, from the records of all.

    Parameters
    ----------
    records : Polars or pandas frame
        With `location`, `value` and daily, weekly or monthly `date`. A missing row or value is unknown, not zero.
        With `as_of`, the day from which a row was known, the newest values are corrected for their likely revision.
    leads : periods after the last date, from 1
    quantiles : levels between 0 and 1

    Returns
    -------
    A frame of `location`, `date`, `lead`, `quantile` and `value`.
    """
    leads, levels = _distinct(leads, Integral), _distinct(quantiles, Real)
    if not leads or leads[0] < 1:
        raise InputError("leads must be whole numbers from 1, such as [1, 2]: they count from the last date.")
    if not levels or not all(0 < level < 1 for level in levels):
        raise InputError("quantiles must lie between 0 and 1, such as [0.025, 0.5, 0.975].")
    given = records.collect() if isinstance(records, pl.LazyFrame) else pl.DataFrame(records)
    records = _checked(given)
    clock, coming = _calendar(records["date"].unique().sort(), leads[-1])
    panel = _panel(records, clock, leads[-1])
    last = panel.shape[1] - 1 - leads[-1]

    def forecast(lead: int) -> np.ndarray:
        model = fit_values(panel.known_for(last + lead, Horizon(lead)), Horizon(lead), ("history", "calendar"))
        return model.quantiles(panel.as_known(last), np.array([last + lead]), levels)

    values = np.concatenate([forecast(lead) for lead in leads], axis=1)
    where, when, level = np.indices(values.shape).reshape(3, -1)
    names = given["location"].unique()
    dates = coming.gather(np.array(leads)[when])
    if isinstance(kind := given.schema["date"], pl.Datetime):
        dates = dates.cast(pl.Datetime(kind.time_unit)).dt.replace_time_zone(kind.time_zone)
    return pl.DataFrame(
        {
            "location": names.gather(names.cast(pl.String).arg_sort()).gather(where),
            "date": dates,
            "lead": np.array(leads)[when],
            "quantile": np.array(levels, np.float64)[level],
            "value": values.ravel(),
        }
    )


def _distinct(given: Any, kind: type) -> list[Any]:
    """One number or several, in order; none if any is of another kind."""
    numbers = np.array(given, object).ravel().tolist()
    return sorted(set(numbers)) if all(isinstance(number, kind) for number in numbers) else []


def _checked(given: pl.DataFrame) -> pl.DataFrame:
    """Location, date, value and as_of, in their types. Each cell's versions are in order, and differ from the last."""
    if missing := [name for name in (*_CELL, "value") if name not in given.columns]:
        raise InputError(f"The records have no column {missing[0]!r} (found: {', '.join(given.columns)}). Rename it.")
    for name in _CELL:
        if given[name].has_nulls():
            raise InputError(f"{given[name].null_count():,} records have no {name}. Fill it in, or drop them.")
    if not given.schema["value"].is_numeric() and given["value"].count():
        raise InputError(f"The records' `value` holds {given.schema['value']}, not numbers. Convert it.")
    records = given.select(
        pl.col("location").cast(pl.String),
        date=_days(given["date"]),
        value=pl.col("value").cast(pl.Float64).fill_nan(None),
        as_of=_days(given["as_of"]) if "as_of" in given.columns else pl.lit(None, pl.Date),
    ).sort(*_CELL, "as_of")
    if not records["value"].count() or records["value"].is_infinite().any():
        raise InputError("The records need at least one value, and none that is infinite.")
    location, date, as_of, value = (
        pl.col(name).eq_missing(pl.col(name).shift()) for name in (*_CELL, "as_of", "value")
    )
    if (twice := records.filter(location & date & as_of & ~value)).height:
        raise InputError(
            f"The records hold several values for {twice['location'][0]} on {twice['date'][0]}. "
            "Add them up, or tell their versions apart by an `as_of` column."
        )
    return records.remove(location & date & value)


def _days(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Date, pl.Datetime, pl.Null):
        return column.dt.date() if column.dtype == pl.Datetime else column.cast(pl.Date)
    days = column.cast(pl.String).str.to_date("%Y-%m-%d", strict=False)
    if len(wrong := column.filter(days.is_null() & column.is_not_null())):
        raise InputError(f"The records' `{column.name}` holds {wrong[0]!r}, which is no date such as 2024-01-31.")
    return days


def _calendar(dates: pl.Series, leads: int) -> tuple[Clock, pl.Series]:
    """The clock of these sorted dates, and the date at each lead from 0."""
    gaps = dates.diff().dt.total_days().drop_nulls().to_numpy()
    nearest, month_ends = gaps.min(initial=999), (dates == dates.dt.month_end()).all()
    if nearest == 1:
        clock, unit = Clock("day"), "d"
    elif nearest == 7 and not (gaps % 7).any():
        clock, unit = Clock("week"), "w"
    elif 28 <= nearest <= 31 and (month_ends or dates.dt.day().n_unique() == 1):
        clock, unit = Clock("month"), "mo"
    else:
        found = f"the nearest two are {nearest} days apart" if len(gaps) else "there is only one"
        raise InputError(
            f"The dates must be daily, weekly on one weekday, or monthly on one day of the month; {found}."
        )
    coming = pl.concat([dates.tail(1).dt.offset_by(f"{lead}{unit}") for lead in range(leads + 1)])
    return clock, coming.dt.month_end() if month_ends and unit == "mo" else coming


def _panel(records: pl.DataFrame, clock: Clock, leads: int) -> Panel:
    # A release counts from the newest date that it holds, so that the newest records are always of one age.
    releases = (
        records.group_by("as_of").agg(newest=pl.max("date")).sort("as_of").with_columns(pl.col("newest").cum_max())
    )
    as_of = pl.col("as_of").replace_strict(releases["as_of"], releases["newest"], return_dtype=pl.Date)
    period = clock.of_dates(pl.col("date"))
    outcomes = records.with_columns(as_of=as_of, period=period, end=period, event=pl.lit(None, pl.Int8))
    outcomes = with_spans(outcomes.with_columns(replaced=pl.col("as_of").shift(-1).over(_CELL)), clock)
    names, locator = records["location"].unique().sort().to_list(), Locator("as-given")
    places = pl.DataFrame({"location": names, "country": None, "population": locator.populations(names)})
    first, last = outcomes.select(first=pl.min("period"), last=pl.max("period")).row(0)
    return build_panel(clock, range(first, last + leads + 1), places, None, outcomes, locator.neighbours(names))
