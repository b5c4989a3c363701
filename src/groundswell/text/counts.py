"""What a period's posts say about a topic, and how many there are."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.schema import VOLUMES, conform, stack
from groundswell.text import Phrases
from groundswell.text.expansion import TOP, expand
from groundswell.text.period import PeriodPosts
from groundswell.text.topic_text import TOPIC_TABLE, Query

_MIN_DYNAMIC_WORDS = 3  # that put a post without a static keyword into the topic; set by judgement

_phrases = lru_cache(maxsize=64)(Phrases)


@dataclass(frozen=True)
class TopicCounts:
    table: pl.DataFrame  # TOPIC_TABLE
    selected: NDArray[np.bool_]  # the posts that the expanded query selects


def count_volumes(period: PeriodPosts) -> pl.DataFrame:
    counts = period.posts.group_by("location", "placed_by").agg(posts=pl.len(), reposts=pl.count("repost_of"))
    return conform(counts.sort("location", "placed_by").with_columns(period=period.period), VOLUMES)


def count_topic(period: PeriodPosts, query: Query, unmuted: NDArray[np.bool_] | None = None) -> TopicCounts:
    """Posts in each location with each static keyword, and with any of the top k dynamic ones."""
    size, locations = len(period.tokens), period.posts["location"]
    counted = ~_phrases(query.exclude).any_in(period.tokens)
    static = _phrases(query.seeds + query.keywords)
    posts, phrases = static.find(period.tokens)
    if not len(posts):
        return TopicCounts(TOPIC_TABLE.to_frame(), np.zeros(size, np.bool_))
    hits = pl.DataFrame({"post": posts, "phrase": phrases}).filter(counted[posts]).unique()
    hits = hits.with_columns(keyword=pl.Series(static.names, dtype=pl.String).gather(hits["phrase"]))
    parts = {"static": _by_location(locations, hits["post"], keyword=hits["keyword"])}
    selected = np.bincount(hits["post"].to_numpy(), minlength=size) > 0
    if query.seeds:
        seeded = hits.filter(pl.col("keyword").is_in(_phrases(query.seeds).names))["post"].to_numpy()
        expansion = expand(period, np.bincount(seeded, minlength=size), counted)
        ranked = np.flatnonzero(expansion.best_rank)
        by_rank = _by_location(locations, ranked, k=expansion.best_rank[ranked])
        parts["dynamic"] = (
            by_rank.with_columns(k=pl.int_ranges("k", TOP + 1)).explode("k").group_by("location", "k").sum()
        )
        parts["keywords"] = expansion.keywords.rename({"rank": "k", "term": "keyword", "weight": "count"})
        selected |= expansion.n_words >= _MIN_DYNAMIC_WORDS
    parts["authors"] = _count_authors(period, selected if unmuted is None else selected & unmuted)
    tables = (
        conform(t.with_columns(period=period.period, part=pl.lit(name)), TOPIC_TABLE) for name, t in parts.items()
    )
    return TopicCounts(stack(tables, TOPIC_TABLE).sort("part", "country", "location", "k", "keyword"), selected)


def _count_authors(period: PeriodPosts, chosen: NDArray[np.bool_]) -> pl.DataFrame:
    """Per location, the distinct authors of these posts or their distinct wordings, whichever are fewer."""
    posts = period.posts.select("location", "text", author=period.authors()).filter(chosen).drop_nulls("location")
    wording = pl.col("text").str.slice(0, 120).str.replace_all(r"https?://\S+|[#@]\w+|[^\p{L}]", "").str.to_lowercase()
    distinct = posts.with_columns(wording).group_by("location").agg(pl.col("author", "text").n_unique())
    return distinct.select("location", count=pl.min_horizontal("author", "text"))


def _by_location(locations: pl.Series, posts: Any, **key: Any) -> pl.DataFrame:
    placed = pl.DataFrame({"location": locations.gather(posts), **key}).drop_nulls()
    return placed.group_by("location", *key).len("count")
