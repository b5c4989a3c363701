"""The track record: how good the forecasts and the alerts have been."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output.episodes import judgements
from groundswell.output.forecast_wording import ahead

BASELINE = "base-rate"
MOST_CURVES = 4


def own_method(results: Results, topic: str, tested: list[str]) -> str:
    """The topic's method, or if that was not tested, the first other than the baseline."""
    chosen = results.topics.filter(topic=topic)["method"].to_list()
    return min(tested, key=lambda method: (method not in chosen, method == BASELINE, method))


def backtest_status(tested: Mapping[str, Any], timezone: str) -> str:
    """When a row of `TESTED` was made, and whether it is outdated."""
    made = tested["made"].astimezone(ZoneInfo(timezone))
    subject = "the detectors" if tested["topic"] is None else words.name(tested["topic"])
    when = f"{made.day} {made:%b %Y, %H:%M}"
    if not tested["outdated"]:
        return f"The backtest of {subject} was made on {when}."
    return (
        f"The backtest of {subject}, made on {when}, is outdated: the data of its periods has changed since. "
        "Run `groundswell backtest` again."
    )


def trials(results: Results) -> list[dict[str, Any]]:
    """For each topic and lead: the verdicts, the scores from the best, and the curves of the main methods.

    Findings that are `shared` by all of a topic's leads are to be shown once.
    """
    backtest = results.backtest
    scores = pl.concat([backtest.scores, results.issued_scores], how="diagonal_relaxed")
    scores = scores.sort(
        "topic", "lead", pl.col("method").str.starts_with("issued"), -pl.col("auc"), "method", nulls_last=True
    )
    parts = scores.partition_by("topic", "lead", as_dict=True)
    findings = {(topic, lead): _findings(results, topic, lead) for topic, lead in parts}
    shared = {topic: _shared([own for (name, _), own in findings.items() if name == topic]) for topic, _ in parts}
    return [
        {
            "topic": topic,
            "lead": lead,
            "ahead": ahead([lead], results.clock_of(topic).unit),
            "shared": shared[topic],
            "findings": [finding for finding in findings[topic, lead] if finding not in shared[topic]],
            "scores": rows.to_dicts(),
            "value_scores": rows.filter(pl.col("wis").is_not_nan()).to_dicts(),
            "curves": _curves(results, topic, backtest.curves.filter(topic=topic, lead=lead), rows["method"].to_list()),
        }
        for (topic, lead), rows in parts.items()
    ]


def _shared(findings: list[list[tuple[str, str]]]) -> list[tuple[str, str]]:
    """Those that are the same at all of several leads."""
    return [finding for finding in findings[0] if len(findings) > 1 and all(finding in own for own in findings)]


def precision(results: Results) -> str | None:
    """A sentence on the alerts that analysts have judged, if there are any."""
    marks = judgements(results)["mark"]
    if marks.is_empty():
        return None
    right, irrelevant = (marks != "wrong").sum(), (marks == "irrelevant").sum()
    text = f"Alerts marked right: {right:,} of {marks.len():,} judged, a precision of {right / marks.len():.0%}."
    return text + (f" That includes {irrelevant:,} marked true but irrelevant." if irrelevant else "")


def detectors(results: Results) -> pl.DataFrame:
    """The detectors' scores, first each one's at the budget nearest to an alert a day, which is marked `typical`."""
    distance = pl.col("alerts_per_day").log().abs().rank("ordinal").over("detector")
    scores = results.backtest.detection.with_columns(typical=distance == 1)
    return scores.sort("typical", descending=True, maintain_order=True)


def detector_curves(results: Results) -> list[dict[str, Any]]:
    """Each detector's recall and precision as its budget grows."""
    scores = results.backtest.detection.fill_nan(None).drop_nulls(["recall", "precision"])
    return [
        {"name": rows["detector"][0], "points": rows.sort("alerts_per_day").select("recall", "precision").rows()}
        for rows in scores.partition_by("detector")
    ]


def _findings(results: Results, topic: str, lead: int) -> list[tuple[str, str]]:
    """The points and details of a backtest's verdict, after its status, which is a point only if it is outdated."""
    findings = results.backtest.verdicts.filter(topic=topic, lead=lead).select("point", "detail").rows()
    tested = results.backtest.tested.filter(topic=topic)
    if not findings or tested.is_empty():
        return findings
    status = backtest_status(tested.row(0, named=True), results.clock.timezone)
    return [(status, "") if tested["outdated"][0] else ("", status), *findings]


def _curves(results: Results, topic: str, curves: pl.DataFrame, ranked: list[str]) -> dict[str, list[dict]]:
    """By kind of curve, a line for the topic's method, the baseline and the best of the others."""
    drawn = set(curves["method"])
    tested = [method for method in ranked if method in drawn]
    if not tested:
        return {}
    own = own_method(results, topic, tested)
    methods = sorted(tested, key=lambda method: (method != own, method != BASELINE))[:MOST_CURVES]
    points = curves.select("curve", "method", pl.col("x", "y").fill_nan(None).round(3)).drop_nulls()
    return {
        kind: [
            {"name": method, "points": points.filter(curve=kind, method=method).select("x", "y").rows()}
            for method in methods
        ]
        for kind in ("roc", "pr", "calibration")
    }
