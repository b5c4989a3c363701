"""Each topic's part of the page: its places most at risk, and how its dynamic keywords moved."""

from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output.outlook import RAISED

MOST_REASONS = 4
MOST_COUNTRIES = 12
KEYWORD_PERIODS = 28
KEYWORDS_NOW, KEYWORDS_PAST = 8, 4


def topic_sections(results: Results, latest: pl.DataFrame, limit: int) -> list[dict[str, Any]]:
    rows = max(1, limit // max(1, latest["topic"].n_unique()))
    return [
        {
            **topic,
            **_table(results, topic["topic"], latest.filter(topic=topic["topic"]), rows),
            "keywords": _keywords(results, topic["topic"]),
        }
        for topic in results.topics.sort(pl.col("basis").is_null(), maintain_order=True).iter_rows(named=True)
    ]


def _table(results: Results, topic: str, latest: pl.DataFrame, limit: int) -> dict[str, Any]:
    """A row per place, for the nearest period; `later` has each longer lead's chance, and whether that is raised."""
    if latest.is_empty():
        return {"rows": []}
    nearest, *others = rounds = latest.partition_by("lead")
    later = [
        {name: rest for name, *rest in other.select("location", "probability", raised=RAISED).rows()}
        for other in others
    ]
    areas = results.areas()
    shown = nearest.head(limit).with_columns(pl.col("reasons").list.head(MOST_REASONS), raised=RAISED)
    return {
        "dates": [words.when(results.clock_of(topic), rows["period"][0]) for rows in rounds],
        "rows": [
            {
                **row,
                "later": [chances.get(row["location"], (None, False)) for chances in later],
                "within": [row["location"], *areas.get(row["location"], [])],
            }
            for row in shown.to_dicts()
        ],
        "left_out": nearest.height - shown.height,
    }


def _keywords(results: Results, topic: str) -> list[dict[str, Any]]:
    """For each country, the ranks over time of its top keywords and of the main ones that have dropped out."""
    keywords = results.keywords.filter(topic=topic).filter(pl.col("period") > pl.max("period") - KEYWORD_PERIODS)
    if keywords.is_empty():
        return []
    first, last = keywords.select(first=pl.min("period"), last=pl.max("period")).row(0)
    periods = range(first, last + 1)
    dates = [words.when(results.clock_of(topic), period) for period in periods]
    ranked = keywords.with_columns(pl.col("rank").rank("dense").over("country", "period")).sort("country", "rank")
    countries = sorted(ranked.partition_by("country"), key=len, reverse=True)[:MOST_COUNTRIES]
    return [{"country": rows["country"][0], "dates": dates, "terms": _ranks(rows, periods)} for rows in countries]


def _ranks(keywords: pl.DataFrame, periods: range) -> list[tuple[str, list[int | None]]]:
    now = keywords.filter(pl.col("period") == pl.max("period"))["term"].head(KEYWORDS_NOW).to_list()
    past = keywords.filter(~pl.col("term").is_in(now)).group_by("term").agg(merit=(1 / pl.col("rank")).sum().round(6))
    terms = now + past.sort("merit", "term", descending=True)["term"].head(KEYWORDS_PAST).to_list()
    ranks = {(term, period): rank for term, period, rank in keywords.select("term", "period", "rank").iter_rows()}
    return [(words.name(term), [ranks.get((term, period)) for period in periods]) for term in terms]
