"""What is worth a message of its own: new alerts, raised forecasts and quiet collectors."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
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
from groundswell.output.alert_wording import Alert, evidence, headline, observed
from groundswell.output.forecast_wording import ahead, chance, event_of, main_reason
from groundswell.output.outlook import HOW_MANY, RISE, latest_forecasts

_KEY_PLACES = 3


@dataclass(frozen=True, eq=False)
class Item:
    """A piece of news. It is old news if the `keys` of an earlier item include one of its `nearby_keys`."""

    type: Literal["alert", "update", "forecast", "quiet"]
    subject: str
    line: str
    fields: Mapping[str, Any]  # for a webhook
    ends: datetime  # of the last period that it is about
    keys: frozenset[str]
    nearby_keys: frozenset[str]
    id: str | None = None
    own_key: str | None = None  # the key that no other alert has
    rule: str | None = None  # the rule that alone raised it
    kinds: Set[str] = field(default_factory=frozenset)  # that it has had, by which a destination may choose it
    places: Set[str] = field(default_factory=frozenset)  # its `Results.alert_places` so far; none if it is for everyone
    gravity: tuple[bool, float] = (False, 0)  # whether it is a hazard or meets a rule, and its highest score


def old_news(items: Sequence[Item], keys: Set[str]) -> list[Item]:
    """The items that were sent before. An alert that is still there under its id cannot have turned into another."""
    unclaimed = keys - {key for item in items if item.own_key in keys for key in item.keys}
    return [item for item in items if item.own_key in keys or not item.nearby_keys.isdisjoint(unclaimed)]


def alert_items(results: Results, first: int) -> Iterator[Item]:
    """The alerts that reach the period `first`, hazards first."""
    clock = results.clock
    recent = episodes.episodes(results).filter(pl.col("last") >= first)
    courses = episodes.alert_rows(results).join(recent, "id", "semi", maintain_order="left")
    for alert in recent.sort(~episodes.COMES_FIRST, maintain_order=True).iter_rows(named=True):
        rows = courses.filter(id=alert["id"])
        unit = observed(alert)[1]
        largest = max([alert, *rows.to_dicts()], key=lambda row: observed(row)[0] * (observed(row)[1] == unit))
        keys, nearby_keys, own_key = _alert_keys(clock, rows)
        places = set(rows.select(results.alert_places().explode())["places"])
        is_placed = rows["locations"].list.len().sum() or rows["site"].is_not_null().any()
        may_be_anywhere = not is_placed and rows["kind"].is_in(HAZARDS).any()
        yield Item(
            "alert",
            headline(alert),
            _alert_line(clock, alert, largest),
            _alert_fields(clock, alert, largest),
            clock.start(alert["last"] + 1),
            keys,
            nearby_keys,
            alert["id"],
            own_key,
            rule=alert["rule"] if rows["detector"].eq_missing("rule").all() else None,
            kinds=set(rows["kind"]),
            places=set() if may_be_anywhere else places,
            gravity=(rows.select(episodes.COMES_FIRST.any()).item(), rows.select(pl.max("score")).item()),
        )


def _alert_keys(clock: Clock, rows: pl.DataFrame) -> tuple[frozenset[str], frozenset[str], str]:
    """The `keys`, `nearby_keys` and `own_key` of the alert with these rows.

    Late posts can change an alert's id, terms and first period. So an alert is also known by each pair of a place
    and a term, in the same period or one beside it. A hazard is known only by pairs that were sent under its kind,
    and an alert that began as an unrelated kind is news again when it becomes one.
    """
    id, kinds = rows["id"][0], rows["kind"]
    hazard = next((kind for kind in reversed(kinds) if kind in HAZARDS), None)
    own_key = id if hazard is None or are_related(hazard, kinds[0]) else f"{id} {hazard}"
    pairs = [
        ((row["topic"], *pair), row["period"])
        for row in rows.iter_rows(named=True)
        for pair in product(row["locations"][:_KEY_PLACES] or [""], map(words.unaccented, row["terms"] or [""]))
    ]
    own_pairs = [((*pair, hazard), period) for pair, period in pairs] if hazard else pairs
    return _keys(clock, pairs + own_pairs, id, own_key)[0], _keys(clock, own_pairs, own_key)[1], own_key


def _alert_line(clock: Clock, alert: Alert, largest: Alert) -> str:
    """`largest` is the row of its period with most authors."""
    line = f"{headline(alert)}. {evidence(alert, clock)}"
    if largest is not alert:
        line += f" At its largest, {words.count(*observed(largest))} {words.during(clock, largest['period'])}."
    site = f" Site: {words.name(alert['site'])}." if alert["site"] else ""
    return f"{line} Kind: {alert['kind']}.{site}" + (f" Marked {alert['mark']}." if alert["mark"] else "")


def _alert_fields(clock: Clock, alert: Alert, largest: Alert) -> dict[str, Any]:
    copied = ("id", "kind", "site", "latitude", "longitude", "locations", "terms", "topic", "rule", "state", "mark")
    return {
        **{name: alert[name] for name in (*copied, "posts", "authors", "expected", "p_value")},
        "headline": headline(alert),
        "date": _local(clock.start(alert["period"]), clock.timezone),
        "first_post": alert["first_post"] and _local(alert["first_post"], clock.timezone),
        **dict(zip(("size", "unit"), observed(largest), strict=True)),
    }


def _local(moment: datetime, timezone: str) -> str:
    return moment.astimezone(ZoneInfo(timezone)).isoformat(timespec="seconds")


def forecast_items(results: Results, above: float = 0) -> Iterator[Item]:
    """The raised forecasts, the furthest above usual first.

    A place's raised leads that follow one another are one piece of news, which stays the same as their periods near.
    """
    latest = latest_forecasts(results).with_columns(raised=pl.col("raised") & (pl.col("probability") > above))
    latest = latest.with_columns(stretch=pl.col("raised").rle_id().over("topic", "location", order_by="lead"))
    raised = latest.filter("raised").sort(RISE, descending=True, maintain_order=True)
    events = {topic: event_of(results, topic) for topic in raised["topic"].unique()}
    for (topic, location, _), rows in raised.group_by("topic", "location", "stretch", maintain_order=True):
        clock, row, leads = results.clock_of(topic), rows.row(0, named=True), sorted(rows["lead"])
        subject = f"{words.name(topic)} in {words.name(location)} ({words.percent(row['probability'])})"
        copied = ("topic", "location", "lead", "probability", "base_rate", "reasons", *HOW_MANY, "threshold")
        fields = {name: row[name] for name in copied} | {"raised_leads": leads, "event_is": events[topic]}
        fields["date"] = _local(clock.start(row["period"]), clock.timezone)
        keys = _keys(clock, [((topic, location), period) for period in rows["period"]])
        line = f"{words.name(location)}: {chance(results, row, f' chance of {words.name(topic)}')}."
        line += f" Raised {ahead(leads, clock.unit)}." if leads != [1] else ""
        line += f" Main reason: {reason}." if (reason := main_reason(row)) else ""
        ends = clock.start(row["period"] - row["lead"] + max(1, *leads) + 1)  # a nowcast is news for the next period
        yield Item("forecast", subject, line, fields, ends, *keys, kinds={"forecast", topic}, places={location})


def quiet_items(last_post_at: Mapping[str, datetime], now: datetime, timezone: str) -> Iterator[Item]:
    """One item for each quiet collector, however long its silence lasts."""
    for source, last in last_post_at.items():
        since = f"{last.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M %Z}"
        line = f"{source} has delivered no post since {since}. Check that its collector runs, and read its log."
        keys = frozenset([fingerprint(source, last.timestamp())])
        yield Item("quiet", source, line, {"source": source, "since": _local(last, timezone)}, now, keys, keys)


def _keys(clock: Clock, traits: list[tuple[Any, int]], *names: str) -> tuple[frozenset[str], frozenset[str]]:
    """Digests of each trait in its period, and of each in the periods around it too."""

    def digests(*shifts: int) -> frozenset[str]:
        near = {(trait, period + shift) for trait, period in traits for shift in shifts}
        return frozenset([*names, *(fingerprint(clock.unit, *each) for each in near)])

    return digests(0), digests(-1, 0, 1)
