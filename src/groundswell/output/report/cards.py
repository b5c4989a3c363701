"""What the page shows of each alert."""

import math
from typing import Any

from groundswell.core import words
from groundswell.core.results import SHOWN_POSTS, Results
from groundswell.output import alert_wording, episodes
from groundswell.output.alert_wording import Alert

MOST_EDGES = 30
MOST_NODES = 10
HISTORY = 56


def alert_cards(results: Results, limit: int) -> list[dict[str, Any]]:
    """The latest alerts, in the order of `episodes`."""
    examples = {post: (text, url) for post, text, url in results.examples.drop_nulls("text").iter_rows()}
    return [
        {
            **alert,
            "headline": alert_wording.headline(alert),
            "first_report": alert_wording.first_report(alert, results.clock),
            "began": alert["first_post"] or results.clock.start(alert["first"]),
            "about": alert_wording.about(alert),
            "when": words.span(results.clock, alert["first"], alert["last"]),
            "observed": alert_wording.observed(alert),
            "size": alert_wording.size(alert),
            "rarity": alert_wording.rarity(alert, results.clock),
            "examples": _examples(alert, examples),
            "history": _history(results, alert),
            "web": _web(alert),
        }
        for alert in episodes.episodes(results).head(limit).iter_rows(named=True)
    ]


def _examples(alert: Alert, stored: dict[int, tuple[str, str | None]]) -> list[dict[str, str | None]]:
    posts = [stored[post] for post in alert["examples"] or [] if post in stored]
    return [_example(text, url) for text, url in posts[:SHOWN_POSTS]]


def _example(text: str, url: str | None) -> dict[str, str | None]:
    """A link must lead to a web page: an address from a stranger could also be a script."""
    is_page = url is not None and url.startswith(("https://", "http://"))
    return {"text": words.plain(text, 300), "url": url if is_page else None}


def _history(results: Results, alert: Alert) -> dict[str, list] | None:
    observed, expected = (_tidy(alert[f"{series}_history"] or []) for series in ("observed", "expected"))
    if not observed:
        return None
    periods = range(alert["period"] - len(observed) + 1, alert["period"] + 1)
    return {"dates": [words.when(results.clock, p) for p in periods], "observed": observed, "expected": expected}


def _tidy(series: list[float | None]) -> list[float | None]:
    return [round(value, 1) if value is not None and math.isfinite(value) else None for value in series[-HISTORY:]]


def _web(alert: Alert) -> dict[str, list] | None:
    """The best connected terms and places as (name, is a place), and the edges between them, by node number."""
    nodes: dict[str, int] = {}
    edges = []
    for edge in sorted(alert["edges"] or [], key=lambda edge: -edge["authors"]):
        ends = (edge["one"], edge["other"])
        if len({*nodes, *ends}) <= MOST_NODES:
            edges.append([*(nodes.setdefault(end, len(nodes)) for end in ends), edge["authors"]])
    named = [(words.name(node), node in (alert["locations"] or [])) for node in nodes]
    return {"nodes": named, "edges": edges[:MOST_EDGES]} if edges else None
