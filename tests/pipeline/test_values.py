from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import groundswell as gs


def records(dates=None, locations=("Ohio", "nowhere at all")):
    dates = [date(2023, 1, 4) + timedelta(weeks=week) for week in range(60)] if dates is None else dates
    rng = np.random.default_rng(0)
    return pl.concat(
        pl.DataFrame({"location": [name] * len(dates), "date": dates, "value": rng.poisson(100 * 10**at, len(dates))})
        for at, name in enumerate(locations)
    )


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (pl.date_range(date(2024, 1, 1), date(2024, 2, 28), eager=True), [date(2024, 2, 29), date(2024, 3, 2)]),
        (pl.date_range(date(2023, 1, 4), date(2024, 1, 3), "1w", eager=True), [date(2024, 1, 10), date(2024, 1, 24)]),
        (
            pl.date_range(date(2020, 1, 15), date(2023, 12, 15), "1mo", eager=True),
            [date(2024, 1, 15), date(2024, 3, 15)],
        ),
        (
            pl.date_range(date(2020, 1, 1), date(2024, 2, 1), "1mo", eager=True).dt.month_end(),
            [date(2024, 3, 31), date(2024, 5, 31)],
        ),
    ],
)
def test_forecasts_are_dated_as_the_records_are(dates, expected):
    found = gs.forecast_values(records(dates, (10, 9)), leads=[3, 1], quantiles=[0.5, 0.0001, 0.93])
    assert found.columns == ["location", "date", "lead", "quantile", "value"] and found.height == 12
    medians = found.filter(quantile=0.5)
    assert medians["date"].to_list() == expected * 2 and medians["location"].to_list() == [10, 10, 9, 9]
    assert medians["value"].to_list() == pytest.approx([100, 100, 1000, 1000], rel=0.12)


def test_the_order_of_rows_and_the_kind_of_frame_do_not_matter():
    found = gs.forecast_values(records())
    assert gs.forecast_values(records().sample(fraction=1, shuffle=True, seed=0).cast({"date": pl.String})).equals(
        found
    )
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(records().to_dict(as_series=False)).astype({"date": "datetime64[ns]"})
    assert gs.forecast_values(frame).cast({"date": pl.Date}).equals(found)


@pytest.mark.parametrize("days_late", [0, 5, 12])
def test_first_reports_that_run_short_are_corrected(days_late):
    final = records().with_columns(as_of=pl.col("date") + timedelta(7 + days_late))
    first = final.with_columns(pl.col("value") // 2, as_of=pl.col("as_of") - timedelta(7))
    known = pl.concat([first, final]).filter(pl.col("as_of") <= first["as_of"].max())
    found, ideal = (gs.forecast_values(table, 1, 0.5)["value"].to_list() for table in (known, records()))
    assert found == pytest.approx(ideal, rel=0.01)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (records().drop("value"), {}, "no column 'value'"),
        (records().clear(), {}, "at least one value"),
        (records().with_columns(value=pl.lit("many")), {}, "not numbers"),
        (records().with_columns(value=np.inf), {}, "infinite"),
        (records().with_columns(date=pl.lit("4/1/23")), {}, "'4/1/23', which is no date"),
        (records().with_columns(location=None), {}, "120 records have no location"),
        (records().with_columns(location=pl.lit("Ohio")), {}, "several values for Ohio on 2023-01-04"),
        (records().gather_every(2), {}, "14 days apart"),
        (records().head(1), {}, "only one"),
        (records(), {"leads": [0]}, "leads must"),
        (records(), {"leads": [1.5]}, "leads must"),
        (records(), {"quantiles": [50]}, "quantiles must"),
    ],
)
def test_wrong_input_is_explained(table, options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.forecast_values(table, **options)
