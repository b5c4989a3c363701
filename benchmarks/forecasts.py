"""Forecast accuracy on the flu and unrest data: the default beside its baselines, or the paper's methods.

python benchmarks/forecasts.py            # the default, with and without text
python benchmarks/forecasts.py --paper    # every method that counts allow, beside the paper's Table 2
python benchmarks/forecasts.py --weekly   # weekly CDC rates of other years, with no text
python benchmarks/forecasts.py --revised  # admissions as they were published, against the same once revised
"""

import argparse
import json
import tempfile
from pathlib import Path

import polars as pl
from common import DATA, GROUNDSWELL, measure_process, show

# Zhao et al., "Feature Constrained Multi-Task Learning Models for Spatiotemporal Event Forecasting", Table 2 (AUC).
SETS = ("flu", "venezuela", "mexico", "brazil", "paraguay")
TABLE_2 = {
    "lasso-k": (0.682, 0.559, 0.499, 0.451, 0.566),
    "lasso": (0.650, 0.607, 0.575, 0.477, 0.624),
    "rmtfl-k": (0.740, 0.650, 0.615, 0.430, 0.661),
    "rmtfl": (0.750, 0.789, 0.683, 0.605, 0.801),
    "cmtfl-i": (0.764, 0.736, 0.672, 0.605, 0.804),
    "cmtfl-ii": (0.769, 0.758, 0.693, 0.652, 0.823),
    "cmtfl-iii": (0.804, 0.801, 0.702, 0.651, 0.815),
}
SIGNALS = {"all": ["text", "history", "calendar"], "no text": ["history", "calendar"], "text alone": ["text"]}
FIGURES = ("auc", "auc_low", "auc_high", "auc_by_location", "onset_auc", "brier", "log_loss")


def backtest(folder, settings):
    """The scores of a backtest, each with the seconds and the memory of the whole command."""
    (folder / "groundswell.toml").write_text(settings, encoding="utf-8")
    seconds, peak = measure_process([GROUNDSWELL, "-C", folder, "backtest"])
    return pl.read_csv(folder / "out/backtest/scores.csv").with_columns(seconds=seconds, MiB=peak)


def by_method(scores):
    return {row["method"]: row for row in scores.iter_rows(named=True)}


def figures(score, names=(*FIGURES, "seconds", "MiB")):
    return {name: f"{score[name]:.4f}" if name in ("brier", "log_loss") else score[name] for name in names}


def on_counts(name, methods, signals="all", graded=False):
    source = DATA / ("flu" if name == "flu" else f"unrest/{name}")
    with tempfile.TemporaryDirectory() as folder:
        value = [pl.col("level").alias("value")] if graded else []
        events = pl.read_parquet(source / "events.parquet").select("location", "date", "event", *value)
        events.write_parquet(Path(folder, "events.parquet"))
        settings = f"""
            [places]
            neighbours = '{source / "neighbours.csv"}'
            [topics.{name}]
            counts = '{source / "counts.parquet"}'
            events = "events.parquet"
            report_delay = {14 if name == "flu" else 1}
            signals = {json.dumps(SIGNALS[signals])}
            [backtest]
            test_from = {"2013-01-01" if name == "flu" else "2014-02-01"}
            refit = "never"
            methods = {json.dumps(methods)}
        """
        return by_method(backtest(Path(folder), settings))


def default_rows(sets):
    for name in sets:
        runs = [("all", False), ("no text", False), ("text alone", False), ("all", True), ("no text", True)]
        for signals, graded in runs if name == "flu" else runs[:1]:
            scores = on_counts(name, ["default", "base-rate"], signals, graded)
            yield {"data": name, "forecast": f"default, {signals}" + ", graded" * graded, **figures(scores["default"])}
        yield {"data": name, "forecast": "base-rate", **figures(scores["base-rate"], FIGURES)}


def paper_rows(name):
    for method, score in on_counts(name, [*TABLE_2, "base-rate", "default"], "text alone").items():
        published = TABLE_2[method][SETS.index(name)] if method in TABLE_2 else None
        comparable = name == "flu" and method.endswith("-k")
        paper = published and f"{published:.3f}{'' if comparable else '*'}"
        yield {"method": method, "paper": paper, **figures(score, ("auc", "auc_by_location", "brier", "fit_seconds"))}
    yield {"method": "whole command", "fit_seconds": score["seconds"], "MiB": score["MiB"]}


def weekly_rows():
    for period, leads in (("week", (1, 2, 4)), ("day", (1,))):
        for lead in leads:
            with tempfile.TemporaryDirectory() as folder:
                settings = f"""
                    [topics.flu]
                    events = '{DATA / "formats/events/ILINet.csv"}'
                    period = "{period}"
                    lead = {lead}
                    [backtest]
                    test_from = 2016-10-02
                    refit = "never"
                """
                for method, score in by_method(backtest(Path(folder), settings)).items():
                    yield {"period": period, "lead": lead, "method": method, **figures(score, FIGURES)}


def revised_rows():
    releases = pl.read_parquet(DATA / "flusight/admissions.parquet")
    final = releases.sort("as_of").unique(["location", "date"], keep="last").drop("as_of")
    for name, records in (("as published", releases), ("revised", final)):
        with tempfile.TemporaryDirectory() as folder:
            records.write_parquet(Path(folder, "admissions.parquet"))
            settings = """
                [topics.flu]
                events = "admissions.parquet"
                period = "week"
                [backtest]
                test_from = 2024-11-17
            """
            for method, score in by_method(backtest(Path(folder), settings)).items():
                yield {"records": name, "method": method, **figures(score, ("auc", "brier", "wis", "coverage_95"))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS, help=f"some of {', '.join(SETS)}")
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--weekly", action="store_true")
    parser.add_argument("--revised", action="store_true")
    given = parser.parse_args()
    if not DATA:
        parser.error("set GROUNDSWELL_DATA to the folder of evaluation data")
    if given.paper:
        for name in given.sets:
            show(f"{name}, from text alone", paper_rows(name))
        print("\n* Not comparable: the paper used dynamic keywords too, or other places and years.")
    elif given.revised:
        show("Flu admissions above each state's 90th percentile, a week ahead, in 2024-25", revised_rows())
    elif given.weekly:
        show("ILINet above each region's 90th percentile, trained on 2010-2016", weekly_rows())
    else:
        show("The default method", default_rows(given.sets))


if __name__ == "__main__":
    main()
