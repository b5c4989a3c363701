"""The few sentences with which the report and the terminal summary begin."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output import episodes
from groundswell.output.alert_wording import Alert, evidence, headline
from groundswell.output.forecast_wording import ahead, chance, event_sentence, main_reason
from groundswell.output.outlook import latest_forecasts, peaks

MOST_NAMED = 3  # new alerts that get a sentence each, and alerts that one sentence names
MOST_TROUBLES = 4


@dataclass(frozen=True)
class Headline:
    """The point, then what backs it. `target` is the part of the page that says more."""

    kind: Literal["alert", "forecast", "trouble", "calm"]
    point: str
    detail: str = ""
    target: str = ""
    alerts: tuple[tuple[str, str], ...] = ()  # the id and the headline of each that the detail lists


def headline_texts(results: Results) -> list[str]:
    """What is new, where the risk is raised, and any trouble with the data, as lines of plain text."""
    return [f"{line.point} {line.detail}".strip() for line in headlines(results)]


def headlines(results: Results) -> list[Headline]:
    """Trouble with the posts or the messages comes first, since it says how far the rest can be trusted."""
    forecasts = [_forecast(results, rows) for rows in latest_forecasts(results).partition_by("topic")]
    general, of_topics = (
        _troubles(replace(results, notes=results.notes.filter(chosen)))
        for chosen in (pl.col("topic").is_null(), pl.col("topic").is_not_null())
    )
    now = episodes.latest_period(results)
    if now is None:
        waiting = Headline("calm", "No alerts yet.", "They start once there is enough history to compare with.", "data")
        events_only = forecasts and results.volumes.is_empty()
        return [*general, *([] if events_only else [waiting]), *forecasts, *of_topics]
    recent = episodes.episodes(results).filter(
        (pl.col("last") > now - episodes.RECENT[results.clock.unit]) | (pl.col("state") != "over")
    )
    alerts, dismissed = recent.remove("dismissed"), recent.filter("dismissed").to_dicts()
    point = f"{words.count(len(dismissed), 'alert')} marked wrong or irrelevant:"
    judged = [_several("calm", point, dismissed)] if dismissed else []
    return [*general, *_current(results, alerts, now), *forecasts, *_ended(results, alerts), *judged, *of_topics]


def notes(results: Results, kind: str) -> list[str]:
    """The notes of one kind, each with its topic if it does not name it."""
    rows = results.notes.filter(pl.col("kind") == kind).select("topic", "text").unique(maintain_order=True)
    return [
        words.plain(f"{text} (Topic: {topic})" if topic and topic not in text else text) for topic, text in rows.rows()
    ]


def _current(results: Results, alerts: pl.DataFrame, now: int) -> list[Headline]:
    new = alerts.filter(state="new").to_dicts()
    lines = [_one(results, "alert", "New alert to check", alert) for alert in new[:MOST_NAMED]]
    if not new:
        unfinished = " so far" if results.coverage.filter(pl.col("share") < 1, period=now).height else ""
        lines.append(Headline("calm", f"No new alert{unfinished} {words.during(results.clock, now)}.", "", "alerts"))
    if results.rules_only:
        waiting = "Other alerts start once there is enough history to compare with."
        lines.append(Headline("calm", "Only the rules raise alerts so far.", waiting, "data"))
    if more := new[MOST_NAMED:]:
        lines.append(_several("alert", f"{words.count(len(more), 'more new alert')}:", more))
    if going := alerts.filter(state="continuing").to_dicts():
        verb = "continues" if len(going) == 1 else "continue"
        lines.append(_several("alert", f"{words.count(len(going), 'earlier alert')} {verb}:", going))
    return lines


def _ended(results: Results, alerts: pl.DataFrame) -> list[Headline]:
    """The alerts that a reader who has been away has missed. On a quiet day the first gets its own sentence."""
    told = int("new" not in alerts["state"])
    periods = episodes.RECENT[results.clock.unit]
    recent = alerts.filter(state="over")
    ended = recent.sort(~episodes.COMES_FIRST, "p_value", -pl.col("score"), "id", nulls_last=True).to_dicts()
    lines = [_one(results, "calm", "Recent alert", alert) for alert in ended[:told]]
    if rest := ended[told:]:
        number = words.count(len(rest), "other alert" if lines else "alert")
        lines.append(_several("calm", f"{number} ended in the last {periods} {results.clock.unit}s:", rest))
    return lines


def _one(results: Results, kind: Literal["alert", "calm"], what: str, alert: Alert) -> Headline:
    marked = f" Marked {alert['mark']}." if alert["mark"] else ""
    detail = f"{what}. {evidence(alert, results.clock)}{marked}"
    return Headline(kind, f"{headline(alert)}.", detail, f"alert-{alert['id']}")


def _several(kind: Literal["alert", "calm"], point: str, alerts: list[dict]) -> Headline:
    named = tuple((alert["id"], headline(alert)) for alert in alerts)
    detail = words.listing([text for _, text in named], MOST_NAMED, "; ", "; and ")
    return Headline(kind, point, f"{detail}.", "alerts", named)


def _forecast(results: Results, latest: pl.DataFrame) -> Headline:
    """On all leads of one topic's `latest_forecasts`."""
    topic, raised = latest["topic"][0], latest.filter("raised")
    leads = ahead((raised if raised.height else latest)["lead"], results.clock_of(topic).unit)
    top = peaks(raised).head(2).to_dicts() or latest.head(1).to_dicts()
    names = [words.name(row["location"]) for row in top]
    chances = " ".join(f"{name}: {chance(results, row)}." for name, row in zip(names, top, strict=True))
    event = event_sentence(results, topic)
    if raised.is_empty():
        point = f"The chance of {words.name(topic)} is nowhere clearly above usual for the time of year, {leads}."
        return Headline("calm", point, f"{event} Most at risk is {chances}".strip(), "forecasts")
    point = f"Raised chance of {words.name(topic)} in {words.places(peaks(raised)['location'].to_list(), 2)}, {leads}."
    if reason := main_reason(top[0]):
        chances += f" Main reason{f' in {names[0]}' if len(top) > 1 else ''}: {reason}."
    return Headline("forecast", point, f"{event} {chances}".strip(), "forecasts")


def _troubles(results: Results) -> list[Headline]:
    troubles = notes(results, "trouble")
    lines = [Headline("trouble", "Check the data:", text, "data") for text in troubles[:MOST_TROUBLES]]
    if more := troubles[MOST_TROUBLES:]:
        lines.append(Headline("trouble", f"The report lists {words.count(len(more), 'more problem')}.", target="data"))
    return lines
