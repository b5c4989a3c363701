"""Each topic's part of the page: its places most at risk, and how its dynamic keywords moved."""

from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output.forecast_wording import main_reason, quantity
from groundswell.output.outlook import peaks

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
    """A row per place, at its lead with the most risk. `leads` has its chance at each, and whether that is raised."""
    if latest.is_empty():
        return {"rows": []}
    clock, areas, places = results.clock_of(topic), results.areas(), peaks(latest)
    periods = dict(latest.select("lead", "period").unique().sort("lead").iter_rows())
    chances = {
        (name, lead): rest for name, lead, *rest in latest.select("location", "lead", "probability", "raised").rows()
    }
    return {
        "dates": {lead: words.when(clock, period) for lead, period in periods.items()},
        "span": words.span(clock, min(periods.values()), max(periods.values())),
        "quantity": quantity(results, topic) if latest["median"].count() else None,
        "rows": [
            {
                **row,
                "leads": [chances.get((row["location"], lead), (None, False)) for lead in periods],
                "main_reason": main_reason(row) or _only_reason(row),
                "within": [row["location"], *areas.get(row["location"], [])],
            }
            for row in places.head(limit).to_dicts()
        ],
        "left_out": max(0, places.height - limit),
    }


def _only_reason(forecast: dict[str, Any]) -> str | None:
    """The first reason of a forecast without effects: that nothing stands out, or what an earlier release kept."""
    return (
        words.plain(forecast["reasons"][0], 200) if forecast["reasons"] and not any(forecast["effects"] or ()) else None
    )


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
