"""Quantiles in the hubverse's layout for model output: a folder for each model, with a file for each round.

Dates follow the CDC's FluSight hub. The `reference_date` is the last day of the period in which a forecast is made,
which is the one at lead 1. So the `horizon` is the lead less one, and for weeks both dates are Saturdays.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import polars as pl

from groundswell.core.files import atomic, fingerprint
from groundswell.core.results import Results
from groundswell.core.schema import NOT_SET_ASIDE
from groundswell.core.words import unaccented
from groundswell.output.sheets import write_csv
from groundswell.output.tables import by_level

_TEAM = "groundswell"  # of issued forecasts. A backtest has its methods in that place.
_INDEX = ".written.json"  # a fingerprint of each file, so that a run writes only the rounds that have changed
_MOST_IN_CSV = 100_000  # predictions of a backtest, which take 1.5 kB each. More are written as Parquet.


def write_issued(results: Results, folder: Path) -> None:
    forecasts = results.forecasts.filter(NOT_SET_ASIDE)
    _write(results, forecasts.with_columns(method=pl.lit(_TEAM)), folder, _TEAM, ".csv")


def write_backtest(results: Results, folder: Path) -> None:
    predictions = results.backtest.predictions
    suffix = ".csv" if predictions["quantiles"].count() <= _MOST_IN_CSV else ".parquet"
    _write(results, predictions, folder, "*", suffix)


def _write(results: Results, forecasts: pl.DataFrame, folder: Path, teams: str, suffix: str) -> None:
    """Leave in the folder the rounds of these forecasts and no others of the `teams`, which is a glob."""
    rounds = {name + suffix: rows for name, rows in _rounds(results, forecasts)}
    wanted = {name: str(rows.hash_rows().sum()) for name, rows in rounds.items()}
    own = (path for path in folder.glob(f"{teams}-*/????-??-??-*") if path.stem.endswith(path.parent.name))
    present, written = {path.relative_to(folder).as_posix() for path in own}, {}
    with suppress(FileNotFoundError, ValueError):
        written = json.loads((folder / _INDEX).read_bytes())
    if written == wanted and present == wanted.keys():
        return
    (folder / _INDEX).unlink(missing_ok=True)
    for name in present - wanted.keys():
        (folder / name).unlink()
    for name, rows in rounds.items():
        if name not in present or written.get(name) != wanted[name]:
            _write_round(rows, folder / name)
    if wanted:
        with atomic(folder / _INDEX) as temporary:
            temporary.write_text(json.dumps(wanted, sort_keys=True), encoding="utf-8")
    for empty in (*folder.glob("*-*/"), folder):
        with suppress(OSError):
            empty.rmdir()


def _write_round(rows: pl.DataFrame, path: Path) -> None:
    table = by_level(rows.sort("location", "horizon")).select(
        *("reference_date", "target", "horizon", "target_end_date", "location"),
        output_type=pl.lit("quantile"),
        output_type_id="quantile",
        value="value",
    )
    if path.suffix == ".csv":
        is_whole = (table["value"] % 1 == 0).all()  # a hub may read counts as integers, which "68.0" is not
        write_csv(table.cast({"value": pl.Int64}) if is_whole else table, path)
    else:
        with atomic(path) as temporary:
            table.write_parquet(temporary)


def _rounds(results: Results, forecasts: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """The path of each round's file, without a suffix, and its forecasts. Hubs have no rounds by the hour."""
    forecasts = forecasts.select("topic", "method", "location", "period", "lead", "quantiles").drop_nulls("quantiles")
    codes = _codes(results) if forecasts.height else {}
    for topic in results.topics.drop_nulls("basis").remove(unit="hour").iter_rows(named=True):
        clock, types = results.clock_of(topic["topic"]), topic["types"] or []
        rows = forecasts.filter(topic=topic["topic"]).select(
            "method",
            "quantiles",
            pl.col("location").replace(codes),
            reference_date=clock.dates(pl.col("period") - pl.col("lead") + 2) - timedelta(1),
            target=pl.lit(types[0] if len(types) == 1 and not topic["is_list"] else topic["topic"]),
            horizon=pl.col("lead") - 1,
            target_end_date=clock.dates(pl.col("period") + 1) - timedelta(1),
        )
        for (method, day), part in rows.partition_by("method", "reference_date", as_dict=True).items():
            model = f"{method.replace('-', '_')}-{_abbreviation(topic['topic'])}"
            yield f"{model}/{day}-{model}", part


def _abbreviation(topic: str) -> str:
    """A hub allows 14 letters, digits and underscores. Any other name ends in a digest, so that no two are alike."""
    if re.fullmatch(r"[a-z0-9_]{1,14}", topic):
        return topic
    return f"{re.sub(r'[^a-z0-9]+', '_', unaccented(topic))[:9]}_{fingerprint(topic)[:4]}"


def _codes(results: Results) -> dict[str, str]:
    """The code of each location that has one. Two labels of one place keep their names."""
    from groundswell.places.fips import hub_codes  # slow to import

    names = pl.concat([rows["location"].unique() for rows in (results.forecasts, results.backtest.predictions)])
    places = results.holders.filter(pl.col("name").is_in(names.implode())).filter(pl.col("place").is_unique())
    codes = hub_codes(places["place"].to_list())
    return {name: code for name, code in zip(places["name"], codes, strict=True) if code}
