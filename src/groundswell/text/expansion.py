"""Dynamic query expansion: the words that go with a topic's seeds in one period (Zhao et al. 2017, section 3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.core.schema import KEYWORDS, conform, stack
from groundswell.text import HASHTAG, STOP_WORD
from groundswell.text.masking import is_private
from groundswell.text.period import PeriodPosts
from groundswell.text.written import spellings

# Set by judgement.
TOP = 20  # dynamic words kept for each period and country
_MIN_AUTHORS = 2  # of a dynamic word
_MIN_RATE_RATIO = 2  # how much likelier than elsewhere a word must be in the posts around the seeds
_SPELLING_POSTS = 200  # that are read to spell the words as people do

Array = NDArray[Any]


@dataclass(frozen=True)
class Expansion:
    keywords: pl.DataFrame  # KEYWORDS
    best_rank: NDArray[np.int32]  # per post: the best rank among its words, or 0 if it has none of the top ones
    n_words: NDArray[np.int32]  # per post: how many of the top words it has


@kernel
def _tally(
    offsets: Array, terms: Array, flags: Array, rows: Array, groups: Array, weights: Array, totals: Array
) -> None:
    """Add each row's weight to its terms' totals, counting a term once among adjacent rows of one group.

    Here and in `_rank_posts`, stop words are skipped.
    """
    last = np.full(len(totals), -1, np.int64)
    for at, row in enumerate(rows):
        for token in range(offsets[row], offsets[row + 1]):
            term = terms[token]
            if not flags[token] & STOP_WORD and last[term] != groups[at]:
                totals[term] += weights[at]
                last[term] = groups[at]


@kernel
def _rank_posts(
    offsets: Array, terms: Array, flags: Array, rows: Array, ranks: Array, best_rank: Array, n_words: Array
) -> None:
    """Fill `best_rank` and `n_words` of `Expansion` for these rows. `ranks` is per term, and 0 outside the top."""
    for row in rows:
        seen = 0  # a bit for each rank
        for token in range(offsets[row], offsets[row + 1]):
            rank = ranks[terms[token]]
            if rank and not flags[token] & STOP_WORD and not seen >> rank & 1:
                seen |= 1 << rank
                n_words[row] += 1
                best_rank[row] = min(best_rank[row], rank) if best_rank[row] else rank


def expand(period: PeriodPosts, seeds: Array, counted: NDArray[np.bool_]) -> Expansion:
    """Rank words by `F (B'B + B'RB) P0` within each country. `seeds` is `B P0`: how many seeds each post holds.

    `R` links a reply and its parent both ways, and `F` is the logarithm of posts over posts with the word.
    """
    tokens, size = period.terms, len(period.terms)
    parent_of = period.rows_of(period.posts["reply_to"])
    replies = np.flatnonzero(parent_of >= 0)
    parents = parent_of[replies]
    seed_weights = seeds + np.bincount(replies, seeds[parents], size) + np.bincount(parents, seeds[replies], size)
    authors = period.authors().to_numpy().view(np.int64)
    best_rank, n_words, tables = np.zeros(size, np.int32), np.zeros(size, np.int32), []
    groups = period.posts.select("country").with_row_index("row").filter(counted).group_by("country").agg("row")
    for country, members in zip(groups["country"], groups["row"], strict=True):
        rows = members.to_numpy().astype(np.int64)
        if not seeds[rows].any():
            continue
        top = _top_terms(period, rows, seed_weights, authors)
        ranks = np.zeros(len(tokens.vocabulary), np.int32)
        ranks[top["number"].to_numpy()] = top["rank"].to_numpy()
        _rank_posts(tokens.offsets, tokens.terms, tokens.flags, rows, ranks, best_rank, n_words)
        top = _as_written(top, period.posts["text"].gather(rows[seed_weights[rows] > 0]))
        tables.append(conform(top.with_columns(period=period.period, country=pl.lit(country)), KEYWORDS))
    return Expansion(stack(tables, KEYWORDS).sort("country", "rank"), best_rank, n_words)


def _as_written(top: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The words as the texts spell them. Overlapping pairs of characters become one run, with the best one's rank."""
    sample = texts.sort().gather_every(len(texts) // _SPELLING_POSTS + 1)
    written = pl.Series("term", spellings(top["term"].to_list(), sample), pl.String)
    return top.with_columns(written).unique("term", keep="first", maintain_order=True)


def _top_terms(period: PeriodPosts, rows: Array, seed_weights: Array, authors: Array) -> pl.DataFrame:
    """The ranked words of one country's `rows`. A post is near the seeds if it, its parent or a reply has one."""
    tokens = period.terms

    def tally(chosen: Array, groups: Array, weights: Array | None = None) -> Array:
        totals = np.zeros(len(tokens.vocabulary))
        if weights is None:
            weights = np.ones(len(chosen))
        _tally(tokens.offsets, tokens.terms, tokens.flags, chosen, groups, weights, totals)
        return totals

    near = rows[seed_weights[rows] > 0]
    near = near[np.argsort(authors[near], kind="stable")]
    posts, nearby, n_authors = tally(rows, rows), tally(near, near), tally(near, authors[near])
    more_common = nearby * (len(rows) - len(near)) >= _MIN_RATE_RATIO * (posts - nearby) * len(near)
    numbers = np.flatnonzero((n_authors >= _MIN_AUTHORS) & more_common & (tokens.kinds <= HASHTAG))
    # One is added so that a word keeps a weight in posts that were all collected for it.
    weights = tally(near, near, seed_weights[near])[numbers] * np.log(1 + len(rows) / posts[numbers])
    words = pl.DataFrame({"number": numbers, "term": tokens.vocabulary.gather(numbers), "weight": weights})
    words = words.filter(~pl.col("term").str.contains("^[a-z]$"), ~is_private(pl.col("term")))
    return words.sort("weight", "term", descending=[True, False]).head(TOP).with_row_index("rank", offset=1)
