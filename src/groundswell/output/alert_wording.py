"""An alert in words: what happened, where and when, and how strong the signal is. None of it quotes a post."""

import re
from collections.abc import Mapping
from typing import Any

from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.core.kinds import OTHER, SUBKINDS

Alert = Mapping[str, Any]  # a row of `episodes` or `alert_rows`

_ENDING = re.compile(r"(?<=\w{3})(ing|[seiy]|(?<=e)[dr])+$")


def headline(alert: Alert) -> str:
    """Such as "Tornado near Jonesboro, Arkansas", or "Talk of parade, floats and beads in Louisiana"."""
    return f"{subject(alert)} {_where(alert)}"


def subject(alert: Alert) -> str:
    """The headline without the place."""
    if alert["detector"] == "regional":
        return f"Rise in posts about {words.name(alert['topic'])}"
    if alert["kind"] != OTHER:
        return SUBKINDS[alert["subkind"] or alert["kind"]].title
    terms: dict[str, str] = {}
    for term in alert["terms"] or []:
        terms.setdefault(_stem(term), words.name(term))
    place = set(map(_stem, re.findall(r"\w+", _where(alert))))
    named = [term for stem, term in terms.items() if stem not in place] or list(terms.values())
    return f"Talk of {words.listing(named[:3])}" if named else "Rise in posts"


def _stem(term: str) -> str:
    """What the forms of a word share, roughly. Two words that are taken for one only let the next term be named."""
    return _ENDING.sub("", re.sub(r"([a-z])\1", r"\1", words.unaccented(term).lstrip("#")))


def _where(alert: Alert) -> str:
    site, locations = alert["site"], alert["locations"] or []
    if site and alert["is_town"]:
        return f"{'in' if site in locations else 'near'} {words.name(site)}"
    if site and len(locations) <= 1:
        return f"in {words.name(site)}"
    if len(locations) > 1:  # their own commas would garble the list
        locations = list(dict.fromkeys(name.partition(",")[0] for name in locations))
    return f"in {words.places(locations, 2)}" if locations else "across the whole area"


def about(alert: Alert, limit: int = 4) -> str:
    """Its strongest terms. Reports of a hazard may share none, and a rise in a topic or a place may have none."""
    if not alert["terms"] and alert["kind"] != OTHER and alert["detector"] != "regional":
        return "reports in differing words"
    return ", ".join(words.name(term) for term in (alert["terms"] or [alert["topic"] or "more posts"])[:limit])


def first_report(alert: Alert, clock: Clock) -> str:
    """The time of its first post. An alert without posts has only its first period."""
    return words.time_of(clock, alert["first_post"]) if alert["first_post"] else words.when(clock, alert["first"])


def evidence(alert: Alert, clock: Clock) -> str:
    """Sentences on what follows a headline: the first report, the terms, the size and the rarity."""
    return f"First reported {first_report(alert, clock)}.{further_terms(alert)} {size(alert)}; {rarity(alert, clock)}."


def further_terms(alert: Alert) -> str:
    """A sentence with its terms, after a space; or nothing, if the headline has them all."""
    named = headline(alert).lower()
    return f" Terms: {about(alert, 5)}." if any(term.lower() not in named for term in alert["terms"] or []) else ""


def observed(alert: Alert) -> tuple[int, str]:
    """How many there were, and of what. Posts may have no authors, and a scan of keyword counts knows no posts."""
    if alert["authors"]:
        return alert["authors"], "author"
    return alert["posts"] or 0, "post" if alert["examples"] or not alert["topic"] else "mention"


def size(alert: Alert) -> str:
    """Such as "30 authors, against 2 expected"."""
    seen, expected = words.count(*observed(alert)), alert["expected"]
    if hours := alert["pooled_hours"]:
        seen += f" over {words.count(hours, 'hour') if hours % 24 else words.count(hours // 24, 'day')}"
    if expected is None:
        return seen
    return f"{seen}, against {'under 1' if expected < 0.95 else words.figure(expected, 0)} expected"


def rarity(alert: Alert, clock: Clock) -> str:
    """The p-value in words, such as "stronger than any in the 28 days compared", and the rule that it meets."""
    ranked = alert["p_value"] and _rank(alert["p_value"], alert["compared"], clock.unit)
    ruled = alert["rule"] and f'it meets the rule "{words.plain(alert["rule"], 100)}"'
    return "; ".join(filter(None, [ranked, ruled])) or "it could not be ranked against earlier signals"


def _rank(p_value: float, compared: int | None, unit: str) -> str:
    if compared is None:  # an earlier release kept it
        return f"about 1 ordinary {unit} in {1 / p_value:,.0f} has a signal this strong"
    periods = f"the {words.count(compared, unit)} compared"
    as_strong = round(p_value * (compared + 1)) - 1
    return f"{as_strong:,} of {periods} had a signal as strong" if as_strong else f"stronger than any in {periods}"
