"""The files under `out/`."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.files import atomic
from groundswell.core.notes import trouble
from groundswell.core.results import Results
from groundswell.output import hub
from groundswell.output.geojson import alerts_geojson, forecasts_geojson
from groundswell.output.report.page import render
from groundswell.output.sheets import write_csv
from groundswell.output.tables import alerts_table, forecasts_table, keywords_table, predictions_table


def write_outputs(results: Results, out: Path, *, backtest: bool = True) -> list[str]:
    """Replace each file atomically, and return a sentence for each that could not be. The report comes last, and
    shows those failures. With `backtest=False`, the tables under `backtest/` stay as they are.
    """
    failures = []

    def write(name: str, content: pl.DataFrame | str | Callable[[Results, Path], None]) -> None:
        try:
            if isinstance(content, str):
                _write_text(content, out / name)
            elif isinstance(content, pl.DataFrame):
                write_csv(content, out / name)
            else:
                content(results, out / name)
        except OSError as error:
            remedy = "If a program has it open, close that."
            failures.append(
                f"Could not write {out.name}/{name} ({error.strerror or error}), so it is out of date. {remedy}"
            )

    write("forecasts.csv", forecasts_table(results, Clock.labels))
    write("alerts.csv", alerts_table(results, Clock.labels))
    write("keywords.csv", keywords_table(results, Clock.labels))
    write("plans.csv", _write_plans)
    if backtest and (results.backtest.scores.height or results.backtest.detection.height):
        write("backtest/predictions.csv", predictions_table(results, Clock.labels))
        write("backtest/scores.csv", results.backtest.scores)
        write("backtest/scores_by_country.csv", results.backtest.country_scores)
        write("backtest/features.csv", results.backtest.features)
        write("backtest/detection.csv", results.backtest.detection)
    write("model-output", hub.write_issued)
    write("backtest/model-output", hub.write_backtest)
    write("forecasts.geojson", forecasts_geojson(results))
    write("alerts.geojson", alerts_geojson(results))
    write("report.html", render(results.with_notes(map(trouble, failures))))
    return failures


def _write_plans(results: Results, path: Path) -> None:
    if results.plans is None:
        path.unlink(missing_ok=True)
    else:
        write_csv(results.plans, path)


def _write_text(text: str, path: Path) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
