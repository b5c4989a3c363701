"""What the posts of each period say about a topic, and how many there are. Tables are sorted by period."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.large import set_aside
from groundswell.core.schema import VOLUMES, conform, stack
from groundswell.text import Phrases
from groundswell.text.expansion import TOP, expand
from groundswell.text.period import TEXT, PeriodPosts
from groundswell.text.topic_text import TOPIC_TABLE, Query

_MIN_DYNAMIC_WORDS = 3  # that put a post without a static keyword into the topic; set by judgement
# The letters that open a text, without its links, hashtags and mentions. Three passes are quicker than one.
_WORDING = (
    TEXT.str.slice(0, 120)
    .str.replace_all(r"https?://\S+|[#@]\w+", "")
    .str.replace_all(" ", "", literal=True)
    .str.replace_all(r"\P{L}+", "")
    .str.to_lowercase()
    .hash()
)

_phrases = lru_cache(maxsize=64)(Phrases)


@dataclass(frozen=True)
class TopicCounts:
    table: pl.DataFrame  # TOPIC_TABLE
    selected: NDArray[np.bool_]  # the posts that the expanded query selects


def count_volumes(period: PeriodPosts) -> pl.DataFrame:
    keys = ["period", "location", "placed_by"]
    return conform(period.posts.group_by(keys).agg(posts=pl.len(), reposts=pl.count("repost_of")).sort(keys), VOLUMES)


def count_topic(period: PeriodPosts, query: Query, unmuted: NDArray[np.bool_] | None = None) -> TopicCounts:
    """Posts in each location with each static keyword, and with any of the top k dynamic ones."""
    size, locations = len(period.tokens), period.posts.select("period", "location")
    counted = ~_phrases(query.exclude).any_in(period.tokens)
    static = _phrases(query.seeds + query.keywords)
    posts, phrases = static.find(period.tokens)
    if not len(posts):
        return TopicCounts(TOPIC_TABLE.to_frame(), np.zeros(size, np.bool_))
    set_aside()
    hits = pl.DataFrame({"post": posts, "phrase": phrases}).filter(counted[posts]).unique()
    hits = hits.with_columns(keyword=pl.Series(static.names, dtype=pl.String).gather(hits["phrase"]))
    parts = {"static": _by_location(locations, hits["post"], keyword=hits["keyword"])}
    selected = np.bincount(hits["post"].to_numpy(), minlength=size) > 0
    if query.seeds:
        seeded = hits.filter(pl.col("keyword").is_in(_phrases(query.seeds).names))["post"].to_numpy()
        expansion = expand(period, np.bincount(seeded, minlength=size), counted)
        ranked = np.flatnonzero(expansion.best_rank)
        parts["dynamic"] = _up_to_each_rank(_by_location(locations, ranked, k=expansion.best_rank[ranked]))
        parts["keywords"] = expansion.keywords.rename({"rank": "k", "term": "keyword", "weight": "count"})
        selected |= expansion.n_words >= _MIN_DYNAMIC_WORDS
    set_aside()
    parts["authors"] = _count_authors(period, selected if unmuted is None else selected & unmuted)
    tables = (conform(parts[name].with_columns(part=pl.lit(name)), TOPIC_TABLE) for name in sorted(parts))
    return TopicCounts(stack(tables, TOPIC_TABLE).sort("period", maintain_order=True), selected)


def _up_to_each_rank(by_rank: pl.DataFrame) -> pl.DataFrame:
    """From the posts whose best rank is `k` to those whose best rank is at most `k`."""
    following = pl.col("k").shift(-1, fill_value=TOP + 1).over("period", "location")
    totals = pl.col("count").cum_sum().over("period", "location")
    return by_rank.with_columns(totals, k=pl.int_ranges("k", following, dtype=pl.Int32)).explode("k")


def _count_authors(period: PeriodPosts, chosen: NDArray[np.bool_]) -> pl.DataFrame:
    """Per location, the distinct authors of these posts or their distinct wordings, whichever are fewer."""
    rows = np.flatnonzero(chosen & period.posts["location"].is_not_null().to_numpy())
    posts = period.posts.select("period", "location", author=period.authors())[rows]
    posts = posts.with_columns(text=period.texts(rows, _WORDING))
    distinct = posts.group_by("period", "location").agg(pl.col("author", "text").n_unique())
    return distinct.select("period", "location", count=pl.min_horizontal("author", "text")).sort("period", "location")


def _by_location(locations: pl.DataFrame, posts: Any, **key: Any) -> pl.DataFrame:
    keys = ["period", "location", *key]
    return locations[posts].with_columns(**key).drop_nulls().group_by(keys).len("count").sort(keys)
