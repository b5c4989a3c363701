"""The few sentences with which the report, the terminal summary and the digest begin."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from groundswell.report import episodes, words
from groundswell.report.outlook import RAISED, nearest_forecasts
from groundswell.results import Results

MOST_NAMED = 3  # new alerts that get a sentence of their own, and places that a sentence names
MOST_TROUBLES = 4


@dataclass(frozen=True)
class Headline:
    """The point, then what backs it. `target` is the part of the page that says more."""

    kind: Literal["alert", "forecast", "trouble", "calm"]
    point: str
    detail: str = ""
    target: str = ""


def headlines(results: Results) -> list[str]:
    """What is new, where the risk is raised, and any trouble with the data, as lines of plain text."""
    return [f"{line.point} {line.detail}".strip() for line in opening(results)]


def opening(results: Results) -> list[Headline]:
    forecasts = [_forecast(results, topic, rows) for topic, rows in nearest_forecasts(results).items()]
    return [*_alerts(results, bool(forecasts)), *forecasts, *_troubles(results)]


def notes(results: Results, kind: str) -> list[str]:
    """The notes of one kind, each with its topic if it does not name it."""
    rows = results.notes.filter(pl.col("kind") == kind).select("topic", "text").unique(maintain_order=True)
    return [words.plain(f"{topic}: {text}" if topic and topic not in text else text) for topic, text in rows.rows()]


def _alerts(results: Results, has_forecasts: bool) -> list[Headline]:
    now = episodes.latest_period(results)
    if now is None:
        if has_forecasts and results.volumes.is_empty():
            return []
        return [Headline("calm", "No alerts yet.", "They start once there is enough history to compare with.", "data")]
    alerts = episodes.episodes(results)
    new = alerts.filter(state="new").to_dicts()
    lines = [_new_alert(results, alert) for alert in new[:MOST_NAMED]]
    if not new:
        lines.append(Headline("calm", f"No new alert {words.during(results.clock, now)}.", target="alerts"))
    if more := new[MOST_NAMED:]:
        lines.append(_several(results, "alert", f"{words.count(len(more), 'more new alert')}:", more))
    if going := alerts.filter(state="continuing").to_dicts():
        verb = "continues" if len(going) == 1 else "continue"
        lines.append(_several(results, "alert", f"{words.count(len(going), 'earlier alert')} {verb}:", going))
    periods = {"hour": 24, "day": 7, "week": 4}[results.clock.unit]
    ended = alerts.filter(pl.col("last") > now - periods, state="over").sort("score", descending=True).to_dicts()
    if ended:
        point = f"{words.count(len(ended), 'alert')} ended in the last {periods} {results.clock.unit}s:"
        lines.append(_several(results, "calm", point, ended))
    return lines


def _new_alert(results: Results, alert: episodes.Alert) -> Headline:
    point = f"New alert to check in {episodes.where(alert, results.area, 2)}: {episodes.about(alert)}."
    when = words.during(results.clock, alert["period"])
    detail = f"{when[0].upper()}{when[1:]}, {episodes.size(alert)}; {episodes.rarity(alert, results.clock)}."
    marked = f" Marked {alert['mark']}." if alert["mark"] else ""
    return Headline("alert", point, detail + marked, f"alert-{alert['id']}")


def _several(results: Results, kind: Literal["alert", "calm"], point: str, alerts: list[dict]) -> Headline:
    named = [f"{episodes.where(alert, results.area, 1)} ({episodes.about(alert, 2)})" for alert in alerts]
    return Headline(kind, point, f"{words.listing(named, MOST_NAMED)}.", "alerts")


def _forecast(results: Results, topic: str, rows: pl.DataFrame) -> Headline:
    subject = f"The chance of {words.name(topic)} {words.during(results.clock_of(topic), rows['period'][0])}"
    raised = rows.filter(RAISED)
    if raised.is_empty():
        highest = rows.sort("probability", descending=True, maintain_order=True).row(0, named=True)
        point = f"{subject} is nowhere clearly above usual."
        return Headline("calm", point, f"It is highest in {_chance(highest)}.", "forecasts")
    top = raised.head(MOST_NAMED).to_dicts()
    point = f"{subject} is above usual in {raised.height:,} of {words.count(rows.height, 'place')}."
    detail = f"Most at risk: {words.listing([_chance(row) for row in top])}."
    if reasons := top[0]["reasons"]:
        detail += f" Main reason in {words.name(top[0]['location'])}: {words.plain(reasons[0], 200).rstrip('.')}."
    return Headline("forecast", point, detail, "forecasts")


def _chance(row: dict) -> str:
    chance, usual = words.percent(row["probability"]), words.percent(row["base_rate"])
    return f"{words.name(row['location'])} ({chance}, usually {usual})"


def _troubles(results: Results) -> list[Headline]:
    troubles = notes(results, "trouble")
    lines = [Headline("trouble", "Check the data:", text, "data") for text in troubles[:MOST_TROUBLES]]
    if more := troubles[MOST_TROUBLES:]:
        lines.append(Headline("trouble", f"The report lists {words.count(len(more), 'more problem')}.", target="data"))
    return lines
