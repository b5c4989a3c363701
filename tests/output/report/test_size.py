from dataclasses import replace

import polars as pl
from output.report.samples import alert, frame, place, sample, with_values

from groundswell.core import schema
from groundswell.output.report.page import render


def test_thousands_of_places_and_alerts_can_still_be_mailed():
    results = sample(text='"<>&' * 200)
    now = results.last_scanned
    names = [f"Town number {n}" for n in range(3000)]
    places = frame(schema.PLACES, [place(name, 30 + n % 17, -120 + n % 43, "US") for n, name in enumerate(names)])
    rounds = pl.DataFrame({"lead": [1, 2, 3]}).join(pl.DataFrame({"origin": [now - 730, now]}), how="cross")
    forecasts = (
        results.forecasts.head(1)
        .drop("location", "lead")
        .join(places.select("location").join(rounds, how="cross"), how="cross")
        .with_columns(period=pl.col("origin") + pl.col("lead"))
    )
    terms, history = [f"keyword{n}" for n in range(12)], {"observed_history": [12.5] * 200, "examples": [1, 1, 1]}
    alerts = [alert(f"{n:08}", now - n // 5, names[n : n + 30], terms, **history) for n in range(2500)]
    large = replace(
        results,
        places=places,
        forecasts=schema.conform(forecasts, schema.FORECASTS),
        alerts=frame(schema.ALERTS, alerts),
    )
    page = render(with_values(large))
    assert len(page.encode()) < 5_000_000
    assert "alerts.csv has them all" in page
    assert "more places" in page
