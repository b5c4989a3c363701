"""How a forecast is worded, alike in the report, the terminal and messages."""

import math
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from groundswell.core import words
from groundswell.core.results import Results

Row = Mapping[str, Any]

_ROUNDING = 0.05  # of log-odds: effects that miss their forecast by more were not measured from its usual rate


def event_of(results: Results, topic: str) -> str | None:
    """What counts as an event, such as "a weekly value of at least 500". None if the topic does not say."""
    row = next(results.topics.filter(topic=topic).drop_nulls("is_list").iter_rows(named=True), None)
    if row is None:
        return None
    unit, threshold, percentile = row["unit"], row["threshold"], row["percentile"]
    types = f" of type {words.listing(list(map(words.name, row['types'])), last=' or ')}" if row["types"] else ""
    within = f" in {'an' if unit == 'hour' else 'a'} {unit}"
    if percentile is not None:
        bar = f"above the place's {_ordinal(percentile)} percentile"
    elif threshold is not None:
        bar = f"of at least {threshold:,.10g}"
    elif row["is_list"]:
        return f"at least one record{types}{within}"
    else:
        return f"what {words.name(row['file'] or 'its file')} marks as one{types and f', in records{types}'}"
    if not row["is_list"]:
        every = {"week": "weekly ", "month": "monthly "}.get(unit, "")  # a day may lie in a longer record
        return f"a {every}value{types}{_column(row)} {bar}"
    if row["measure"]:
        return f"a total{_column(row)} {bar}{within}{types and f', over records{types}'}"
    if percentile is not None:
        return f"a number of records{types}{within} {bar}"
    return f"at least {'one record' if threshold == 1 else f'{threshold:,.10g} records'}{types}{within}"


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
    """Such as "62% on 5 May 2024 (usually 5%); value: median 620, 95% interval 310 to 1,100"."""
    topic = forecast["topic"]
    when = words.during(results.clock_of(topic), forecast["period"])
    when += "" if forecast["lead"] else ", whose record has not arrived"
    text = f"{words.percent(forecast['probability'])}{of} {when} (usually {words.percent(forecast['base_rate'])})"
    if forecast["median"] is None:
        return text
    median = f"{quantity(results, topic)}: median {amount(forecast['median'])}"
    return f"{text}; {median}, 95% interval {interval(forecast)}"


def main_reason(forecast: Row) -> str | None:
    """The strongest reason in the direction in which the forecast differs from its usual rate."""
    sign = 1 if forecast["probability"] >= (forecast["base_rate"] or 0) else -1
    reasons = zip(forecast["reasons"] or (), forecast["effects"] or (), strict=False)
    text, effect = max(reasons, key=lambda reason: sign * reason[1], default=("", 0))
    return words.plain(text, 200).rstrip(".") if sign * effect > 0 else None


def steps(forecast: Row) -> list[tuple[str, float | None]]:
    """Each reason, and the chance that it leads to from the usual rate.

    The chances are None where the effects do not lead to the forecast, as in those that an earlier release kept.
    """
    texts, effects = [words.plain(text, 200) for text in forecast["reasons"] or ()], forecast["effects"] or ()
    usual, end = forecast["base_rate"] or 0, forecast["probability"]
    if len(effects) == len(texts) > 0 and 0 < usual < 1 and 0 < end < 1:
        _, *between, last = accumulate(effects, initial=_log_odds(usual))
        if abs(last - _log_odds(end)) < _ROUNDING:
            chances = [*((1 + math.tanh(odds / 2)) / 2 for odds in between), end]
            return [(text, min(max(round(each, 4), 1e-4), 0.9999)) for text, each in zip(texts, chances, strict=True)]
    return [(text, None) for text in texts]


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))
