"""What is worth a message of its own: new alerts, high forecasts and quiet collectors."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import Any, Literal
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.core.files import fingerprint
from groundswell.core.kinds import HAZARDS, are_related
from groundswell.core.results import Results
from groundswell.output import episodes
from groundswell.output.alert_wording import Alert, evidence, headline
from groundswell.output.outlook import latest_forecasts, main_reason

_KEY_PLACES = 3


@dataclass(frozen=True)
class Item:
    """A piece of news. It is old news if the `keys` of an earlier item include one of its `nearby_keys`."""

    kind: Literal["alert", "forecast", "quiet"]
    subject: str
    line: str
    ends: datetime  # of the last period that it is about
    keys: frozenset[str]
    nearby_keys: frozenset[str]
    id: str | None = None
    own_key: str | None = None  # the key that no other alert has
    rule: str | None = None  # the rule that alone raised it


def old_news(items: Sequence[Item], keys: Set[str]) -> list[Item]:
    """The items that were sent before. An alert that is still there under its id cannot have turned into another."""
    unclaimed = keys - {key for item in items if item.own_key in keys for key in item.keys}
    return [item for item in items if item.own_key in keys or not item.nearby_keys.isdisjoint(unclaimed)]


def alert_items(results: Results, since: datetime) -> Iterator[Item]:
    """The alerts that reach past `since`, hazards first. An alert that was marked by an analyst is not sent."""
    clock = results.clock
    recent = episodes.episodes(results).filter(pl.col("last") >= clock.period(since), pl.col("mark").is_null())
    for alert in recent.sort(~episodes.COMES_FIRST, maintain_order=True).iter_rows(named=True):
        rows = results.alerts.filter(id=alert["id"]).sort("period")
        rule = alert["rule"] if rows["detector"].eq_missing("rule").all() else None
        keys, nearby_keys, own_key = _alert_keys(clock, rows)
        line, ends = alert_line(results, alert), clock.start(alert["last"] + 1)
        yield Item("alert", headline(alert), line, ends, keys, nearby_keys, alert["id"], own_key, rule)


def _alert_keys(clock: Clock, rows: pl.DataFrame) -> tuple[frozenset[str], frozenset[str], str]:
    """The `keys`, `nearby_keys` and `own_key` of the alert with these rows.

    Late posts can change an alert's id, terms and first period. So an alert is also known by each pair of a place
    and a term, in the same period or one beside it. A hazard is known only by pairs that were sent under its kind,
    and an alert that began as an unrelated kind is news again when it becomes one.
    """
    id, kinds = rows["id"][0], rows["kind"].drop_nulls()
    hazard = next((kind for kind in reversed(kinds) if kind in HAZARDS), None)
    own_key = id if hazard is None or are_related(hazard, kinds[0]) else f"{id} {hazard}"
    pairs = [
        ((row["topic"], *pair), row["period"])
        for row in rows.iter_rows(named=True)
        for pair in product(row["locations"][:_KEY_PLACES] or [""], map(words.unaccented, row["terms"] or [""]))
    ]
    own_pairs = [((*pair, hazard), period) for pair, period in pairs] if hazard else pairs
    return _keys(clock, pairs + own_pairs, id, own_key)[0], _keys(clock, own_pairs, own_key)[1], own_key


def alert_line(results: Results, alert: Alert) -> str:
    return f"{headline(alert)}. {evidence(alert, results.clock)} Alert {alert['id']}."


def forecast_items(results: Results, threshold: float) -> Iterator[Item]:
    """A forecast that stays above the threshold from one period to the next is one piece of news."""
    high = latest_forecasts(results).filter(pl.col("probability") > threshold).sort("probability", descending=True)
    for (topic, location), rows in high.group_by("topic", "location", maintain_order=True):
        clock, row = results.clock_of(topic), rows.row(0, named=True)
        subject = f"{words.name(topic)} in {words.name(location)} ({words.percent(row['probability'])})"
        keys = _keys(clock, [((topic, location), period) for period in rows["period"]])
        yield Item("forecast", subject, forecast_line(results, row), clock.start(row["period"] + 1), *keys)


def forecast_line(results: Results, row: Mapping[str, Any]) -> str:
    when = words.during(results.clock_of(row["topic"]), row["period"])
    main = main_reason(row)
    reason = f" Main reason: {words.plain(main, 200).rstrip('.')}." if main else ""
    return (
        f"{words.name(row['location'])}: {words.percent(row['probability'])} chance of {words.name(row['topic'])} "
        f"{when}, usually {words.percent(row['base_rate'])}.{reason}"
    )


def quiet_items(last_post_at: Mapping[str, datetime], now: datetime, timezone: str) -> Iterator[Item]:
    """One item for each quiet collector, however long its silence lasts."""
    for source, last in last_post_at.items():
        since = f"{last.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M %Z}"
        line = f"{source} has delivered no post since {since}. Check that its collector runs, and read its log."
        keys = frozenset([fingerprint(source, last.timestamp())])
        yield Item("quiet", source, line, now, keys, keys)


def _keys(clock: Clock, traits: list[tuple[Any, int]], *names: str) -> tuple[frozenset[str], frozenset[str]]:
    """Digests of each trait in its period, and of each in the periods around it too."""

    def digests(*shifts: int) -> frozenset[str]:
        near = {(trait, period + shift) for trait, period in traits for shift in shifts}
        return frozenset([*names, *(fingerprint(clock.unit, *each) for each in near)])

    return digests(0), digests(-1, 0, 1)
