"""What the page shows of each alert."""

import math
from itertools import zip_longest
from typing import Any

from groundswell.core import words
from groundswell.core.results import SHOWN_POSTS, Results
from groundswell.output import alert_wording, episodes
from groundswell.output.alert_wording import Alert
from groundswell.output.report.size_limits import MOST_PERIODS

MOST_EDGES = 30
MOST_NODES = 10
HISTORY = 56
MOST_STEPS = 24  # periods of an alert that are told one by one


def alert_cards(results: Results, limit: int) -> list[dict[str, Any]]:
    """The latest alerts, in the order of `episodes`."""
    examples = {post: (text, url) for post, text, url in results.examples.drop_nulls("text").iter_rows()}
    latest = episodes.episodes(results).head(limit)
    areas = results.areas()
    courses: dict[str, list[Alert]] = {id: [] for id in latest["id"]}
    rows = episodes.alert_rows(results).join(latest, "id", "semi", maintain_order="left")
    for row in rows.with_columns(results.alert_places()).iter_rows(named=True):
        courses[row["id"]].append(row)
    return [
        {
            **alert,
            **_whole(results, courses[alert["id"]], areas),
            "headline": alert_wording.headline(alert),
            "first_report": alert_wording.first_report(alert, results.clock),
            "began": alert["first_post"] or results.clock.start(alert["first"]),
            "about": alert_wording.about(alert),
            "when": words.span(results.clock, alert["first"], alert["last"]),
            "during": words.during(results.clock, alert["period"]),
            "observed": alert_wording.observed(alert),
            "size": alert_wording.size(alert),
            "rarity": alert_wording.rarity(alert, results.clock),
            "examples": _examples(alert, examples),
            "history": _history(results, alert, courses[alert["id"]]),
            "web": _web(alert),
        }
        for alert in latest.iter_rows(named=True)
    ]


def _whole(results: Results, rows: list[Alert], areas: dict[str, list[str]]) -> dict[str, Any]:
    """What all of an alert's periods hold: its locations, the places and words that find it, and its `story`.

    A long story keeps its first, its last and its strongest periods, and `untold` counts the rest.
    """
    seen_in = list(dict.fromkeys(location for row in rows for location in row["locations"] or []))
    named = [name for row in rows for name in row["places"]]
    told = sorted(rows, key=lambda row: (row is not rows[0] and row is not rows[-1], -row["score"]))[:MOST_STEPS]
    labels = ("id", "kind", "subkind", "topic", "mark")
    found_by = (
        text for row in told for text in (*map(row.get, labels), alert_wording.subject(row), *(row["terms"] or [])[:12])
    )
    story = [_step(results, row) for row in sorted(told, key=lambda row: row["period"])]
    return {
        "seen_in": seen_in,
        "within": list(dict.fromkeys(area for name in named for area in (name, *areas.get(name, [])))),
        "words": list(dict.fromkeys(word for text in found_by if text for word in words.plain(text, 200).split())),
        "story": story if len(rows) > 1 else [],
        "untold": len(rows) - len(told),
    }


def _step(results: Results, row: Alert) -> dict[str, str]:
    text = f"{alert_wording.headline(row)}: {alert_wording.size(row)}.{alert_wording.further_terms(row)}"
    return {"when": words.when(results.clock, row["period"]), "text": text}


def _examples(alert: Alert, stored: dict[int, tuple[str, str | None]]) -> list[dict[str, str | None]]:
    posts = [stored[post] for post in alert["examples"] or [] if post in stored]
    return [{"text": words.plain(text, 300), "url": words.web_link(url)} for text, url in posts[:SHOWN_POSTS]]


def _history(results: Results, alert: Alert, rows: list[Alert]) -> dict[str, list] | None:
    """Up to the alert's last period. Its periods have their own figures, and the lead-up those of the row shown."""
    figures: dict[int, tuple[float | None, float | None]] = {}
    for row, length in [(rows[-1], HISTORY), (alert, HISTORY), *((row, 1) for row in rows)]:
        observed, expected = (_tidy(row[f"{series}_history"] or [])[-length:] for series in ("observed", "expected"))
        figures |= enumerate(zip_longest(observed, expected), row["period"] - len(observed) + 1)
    if not figures:
        return None
    periods = range(max(min(figures), alert["first"] - HISTORY + 1, max(figures) - MOST_PERIODS), max(figures) + 1)
    seen, usual = zip(*(figures.get(period, (None, None)) for period in periods), strict=True)
    return {"dates": [words.when(results.clock, p) for p in periods], "observed": list(seen), "expected": list(usual)}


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
