"""Times the outputs on invented results of two years, and the opening of the page in Chromium.

    python benchmarks/report.py [--locations 300 3000]

The baseline is Polars writing the same forecasts as a plain CSV file, unsorted and without dates or formula guards.
"""

import argparse
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from common import measure, show

from groundswell.core import results as tables
from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.output.files import write_outputs
from groundswell.output.report.page import render

MADE = datetime(2025, 1, 1, tzinfo=UTC)


def invent(locations, days):
    """A forecast for every town and day, and an alert a day."""
    rng = np.random.default_rng(0)
    now = Clock().period(MADE)
    names = [f"Town {number:04}" for number in range(locations)]
    points = {"latitude": rng.uniform(33, 46, locations), "longitude": rng.uniform(-118, -80, locations)}
    places = pl.DataFrame({"location": names, "city": names, "country": "US", **points})
    cells = pl.DataFrame({"period": range(now - days + 1, now + 1)}).join(places.select("location"), how="cross")
    chance = rng.beta(0.6, 8, cells.height)
    rise = pl.format("posts about fever are up {}% in a week", (pl.col("probability") * 400).cast(pl.Int32))
    forecasts = cells.with_columns(
        topic=pl.lit("flu"),
        lead=1,
        issued=MADE,
        probability=chance,
        base_rate=0.07,
        event=rng.random(cells.height) < chance,
    ).with_columns(reasons=pl.concat_list(rise, pl.lit("it is the season"), pl.lit("neighbours had events")))
    alerts = [_alert(rng, number, now - number, names) for number in range(days)]
    return tables.Results(
        "benchmark",
        MADE,
        Clock(),
        last_scanned=now,
        topics=pl.DataFrame([{"topic": "flu", "unit": "day", "basis": "Invented."}], tables.TOPICS),
        places=schema.conform(places, schema.PLACES),
        alerts=schema.conform(pl.DataFrame(alerts), schema.ALERTS),
        examples=schema.conform(
            pl.DataFrame({"id": range(3 * days), "text": "an invented post " * 16}), tables.EXAMPLES
        ),
        forecasts=schema.conform(forecasts, schema.FORECASTS),
        outcomes=schema.conform(forecasts, tables.OUTCOMES),
        volumes=schema.conform(cells.with_columns(posts=rng.poisson(20, cells.height)), schema.VOLUMES),
    )


def _alert(rng, number, period, names):
    terms = [f"word{term}" for term in rng.integers(9999, size=8)]
    return {
        "id": f"{number:08x}",
        "period": period,
        "locations": rng.choice(names, 2).tolist(),
        "terms": terms,
        "score": rng.uniform(10, 50),
        "authors": 20,
        "expected": 2.0,
        "observed_history": [*rng.poisson(2, 27).tolist(), 20],
        "expected_history": [2.0] * 28,
        "edges": [{"one": one, "other": other, "authors": 5} for one in terms[:3] for other in terms[3:]],
        "examples": [3 * number + post for post in range(3)],
        "p_value": rng.random(),
        "state": "new",
    }


def opening_seconds(page):
    """From the start of loading to the first frame after the script has run; None without Chromium."""
    if not (chromium := shutil.which("chromium")):
        return None
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        tab.goto(page.as_uri())
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
        return tab.evaluate(painted) / 1000


def run(locations, days):
    results = invent(locations, days)
    plain = results.forecasts.lazy().with_columns(pl.col("reasons").list.join(";"))
    with tempfile.TemporaryDirectory() as folder:
        page_seconds, _ = measure(lambda: render(results))
        seconds, _ = measure(lambda: write_outputs(results, Path(folder)))
        page = Path(folder) / "report.html"
        return {
            "locations": locations,
            "forecasts": results.forecasts.height,
            "page, s": page_seconds,
            "all outputs, s": seconds,
            "plain CSV alone, s": measure(lambda: plain.sink_csv(Path(folder) / "plain.csv"))[0],
            "page, MB": page.stat().st_size / 1e6,
            "opens in, s": opening_seconds(page),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locations", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--days", type=int, default=730)
    parser.add_argument("--large", action="store_true", help="also 10,000 locations")
    given = parser.parse_args()
    show("The report", [run(size, given.days) for size in given.locations + [10_000] * given.large])
