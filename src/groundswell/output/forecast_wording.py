"""How a forecast is worded, alike in the report, the terminal and messages."""

import math
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import PurePath
from typing import Any

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.core.schema import REMAINDER

Row = Mapping[str, Any]

_UNSTATED = 0.1  # of log-odds: the reasons leave out a remainder that is smaller


def event_of(results: Results, topic: str) -> str | None:
    """What counts as an event, such as "a weekly value of at least 500". None if the topic does not say."""
    row = next(results.topics.filter(topic=topic).drop_nulls("is_list").iter_rows(named=True), None)
    if row is None:
        return None
    unit, threshold, percentile = row["unit"], row["threshold"], row["percentile"]
    types = f" of type {words.listing(list(map(words.name, row['types'])), last=' or ')}" if row["types"] else ""
    file = words.name(PurePath(row["file"] or "its file").name)
    source = types or (f" of {file}" if row["file"] else "")
    within = f" in {'an' if unit == 'hour' else 'a'} {unit}"
    if percentile is not None:
        bar = f"above the place's {_ordinal(percentile)} percentile"
    elif threshold is not None:
        bar = f"of at least {threshold:,.10g}"
    elif row["is_list"]:
        return f"at least one record{source}{within}"
    else:
        return f"what {file} marks as one{types and f', in records{types}'}"
    if not row["is_list"]:
        every = {"week": "weekly ", "month": "monthly "}.get(unit, "")  # a day may lie in a longer record
        return f"a {every}value{types}{_column(row)} {bar}"
    if row["measure"]:
        return f"a total{_column(row)} {bar}{within}{types and f', over records{types}'}"
    if percentile is not None:
        return f"a number of records{source}{within} {bar}"
    return f"at least {'one record' if threshold == 1 else f'{threshold:,.10g} records'}{source}{within}"


def _column(topic: Row) -> str:
    return "" if (topic["measure"] or "value").lower() == "value" else f" ({words.name(topic['measure'])})"


def _ordinal(number: float) -> str:
    text = f"{number:g}"
    return text + ("th" if text[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th"))


def event_sentence(results: Results, topic: str, named: bool = False) -> str:
    event = event_of(results, topic)
    return f"An event{f' of {words.name(topic)}' if named else ''} is {event}." if event else ""


def quantity(results: Results, topic: str) -> str:
    """The name of what a topic's quantiles are of."""
    is_list, measure = results.topics.filter(topic=topic).select("is_list", "measure").row(0)
    return words.name(measure or ("number of records" if is_list else "value"))


def amount(value: float | None) -> str:
    """To three figures, but with every digit before the point."""
    if value is None:
        return words.MISSING
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):z.3g}"


def interval(forecast: Row) -> str:
    return f"{amount(forecast['low_95'])} to {amount(forecast['high_95'])}"


def ahead(leads: Iterable[int], unit: str) -> str:
    """Such as "1 week ahead" or "2 to 4 weeks ahead"."""
    leads = sorted(set(leads))
    parts = [f"for the {unit} just ended (a nowcast)"] if 0 in leads else []
    if later := [lead for lead in leads if lead]:
        first, last = later[0], later[-1]
        is_range = len(later) > 4 or 2 < len(later) == last - first + 1
        numbers = f"{first} to {last}" if is_range else words.listing(list(map(str, later)), 4)
        parts.append(f"{numbers} {unit}{'s' * (last > 1)} ahead")
    return " and ".join(parts)


def chance(results: Results, forecast: Row, of: str = "") -> str:
    """Such as "62% on 5 May 2024 (usually 5%), median value 620 (95% interval 310 to 1,100)"."""
    topic = forecast["topic"]
    when = words.during(results.clock_of(topic), forecast["period"])
    when += "" if forecast["lead"] else ", whose record has not arrived"
    text = f"{words.percent(forecast['probability'])}{of} {when} (usually {words.percent(forecast['base_rate'])})"
    if forecast["median"] is None:
        return text
    return f"{text}, median {quantity(results, topic)} {amount(forecast['median'])} (95% interval {interval(forecast)})"


def main_reason(forecast: Row) -> str | None:
    """The strongest reason in the direction in which the forecast differs from its usual rate; a remainder last."""
    sign = 1 if forecast["probability"] >= (forecast["base_rate"] or 0) else -1
    reasons = zip(forecast["reasons"] or (), forecast["effects"] or (), strict=False)
    ranked = [(not text.startswith(REMAINDER), sign * effect, text) for text, effect in reasons if sign * effect > 0]
    return words.plain(max(ranked)[-1], 200).rstrip(".") if ranked else None


def steps(forecast: Row) -> list[tuple[str, float | None]]:
    """Each reason, and the chance that it leads to from the usual rate.

    The chances are None where the effects do not lead to the forecast, as in those that an earlier release kept.
    """
    texts, effects = [words.plain(text, 200) for text in forecast["reasons"] or ()], forecast["effects"] or ()
    usual, end = forecast["base_rate"] or 0, forecast["probability"]
    if len(effects) == len(texts) > 0 and 0 < usual < 1 and 0 < end < 1:
        _, *between, last = accumulate(effects, initial=_log_odds(usual))
        if abs(last - _log_odds(end)) < _UNSTATED:
            chances = [*((1 + math.tanh(odds / 2)) / 2 for odds in between), end]
            return [(text, min(max(round(each, 4), 1e-4), 0.9999)) for text, each in zip(texts, chances, strict=True)]
    return [(text, None) for text in texts]


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))
