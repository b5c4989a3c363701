"""Dynamic query expansion: the words that go with a topic's seeds in one period (Zhao et al. 2017, section 3)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.core.schema import KEYWORDS, conform
from groundswell.text import HASHTAG, STOP_WORD, Tokens
from groundswell.text.masking import is_private
from groundswell.text.period import PeriodPosts
from groundswell.text.written import spellings

# Set by judgement.
TOP = 20  # dynamic words kept for each period and country
_MIN_AUTHORS = 2  # of a dynamic word
_MIN_RATE_RATIO = 2  # how much likelier than elsewhere a word must be in the posts around the seeds
_SPELLING_POSTS = 200  # that are read to spell the words as people do

_POSTS, _NEARBY, _WEIGHT, _AUTHORS, _LAST_POST, _LAST_AUTHOR = range(6)  # what is tallied of a term

Array = NDArray[Any]


@dataclass(frozen=True)
class Expansion:
    keywords: pl.DataFrame  # KEYWORDS
    best_rank: NDArray[np.int32]  # per post: the best rank among its words, or 0 if it has none of the top ones
    n_words: NDArray[np.int32]  # per post: how many of the top words it has


@kernel
def _find_candidates(
    offsets: Array,
    terms: Array,
    flags: Array,
    rows: Array,
    bounds: Array,
    authors: Array,
    weights: Array,
    tallies: Array,
    seen: Array,
    found: Array,
) -> int:
    """Write each group's terms that go with the seeds: the group, the term, its posts and its weight. Returns how many.

    Group g has `rows[bounds[g]:bounds[g + 1]]`: first those with a weight, sorted by author. `tallies` holds zeros and
    `seen` is scratch space. Here and in `_rank_posts`, stop words are skipped.
    """
    count = 0
    for group in range(len(bounds) - 1):
        n_seen = n_near = author = 0
        for post in range(bounds[group] + 1, bounds[group + 1] + 1):  # from 1, as 0 stands for none
            row = rows[post - 1]
            weight = weights[row]
            n_near += weight > 0
            if weight and (not author or authors[row] != authors[rows[post - 2]]):
                author = post
            for token in range(offsets[row], offsets[row + 1]):
                term = terms[token]
                is_new = (flags[token] & STOP_WORD == 0) & (tallies[term, _LAST_POST] != post)
                tallies[term, _POSTS] += is_new
                tallies[term, _LAST_POST] = post if is_new else tallies[term, _LAST_POST]
                if weight and is_new:
                    if not tallies[term, _NEARBY]:
                        seen[n_seen], tallies[term, _POSTS], n_seen = term, 1, n_seen + 1
                    tallies[term, _NEARBY] += 1
                    tallies[term, _WEIGHT] += weight
                    tallies[term, _AUTHORS] += tallies[term, _LAST_AUTHOR] != author
                    tallies[term, _LAST_AUTHOR] = author
        n_others = bounds[group + 1] - bounds[group] - n_near
        for at in range(n_seen):
            term = seen[at]
            posts, nearby = tallies[term, _POSTS], tallies[term, _NEARBY]
            more_common = nearby * n_others >= _MIN_RATE_RATIO * (posts - nearby) * n_near
            if more_common and tallies[term, _AUTHORS] >= _MIN_AUTHORS:
                found[count, 0], found[count, 1], found[count, 2] = group, term, posts
                found[count, 3], count = tallies[term, _WEIGHT], count + 1
            tallies[term, _NEARBY] = tallies[term, _WEIGHT] = tallies[term, _AUTHORS] = 0
    return count


@kernel
def _rank_posts(
    offsets: Array, terms: Array, flags: Array, rows: Array, ranks: Array, best_rank: Array, n_words: Array
) -> None:
    """Fill `best_rank` and `n_words` of `Expansion` for these rows. `ranks` is per term, and 0 outside the top."""
    for at in range(len(rows)):
        row, seen = rows[at], 0  # a bit for each rank
        for token in range(offsets[row], offsets[row + 1]):
            rank = ranks[terms[token]]
            if rank and not flags[token] & STOP_WORD and not seen >> rank & 1:
                seen |= 1 << rank
                n_words[row] += 1
                if not 0 < best_rank[row] < rank:
                    best_rank[row] = rank


def expand(period: PeriodPosts, seeds: Array, counted: NDArray[np.bool_]) -> Expansion:
    """Rank words by `F (B'B + B'RB) P0` in each period and country. `seeds` is `B P0`: how many each post holds.

    `R` links a reply and its parent both ways, and `F` is the logarithm of posts over posts with the word.
    A post is near the seeds if it, its parent or a reply has one.
    """
    tokens, authors = period.terms, period.authors().to_numpy(writable=True)
    weights = _seed_weights(period, seeds)
    groups, rows, bounds = _grouped(period.posts, seeds, counted, weights > 0, authors)
    top = _top_terms(tokens, rows, bounds, authors, weights)

    best_rank, n_words, ranks = (
        np.zeros(len(tokens), np.int32),
        np.zeros(len(tokens), np.int32),
        np.zeros(len(tokens.kinds), np.uint8),
    )
    numbers, firsts = top["number"].to_numpy(), np.searchsorted(top["group"].to_numpy(), np.arange(len(bounds)))
    digests, samples = period.posts["digest"].to_numpy(), []
    for (start, stop), (first, end) in zip(pairwise(bounds), pairwise(firsts), strict=True):
        own, ranks[numbers[first:end]] = rows[start:stop], np.arange(1, end - first + 1)
        _rank_posts(tokens.offsets, tokens.terms, tokens.flags, own, ranks, best_rank, n_words)
        near, ranks[numbers[first:end]] = own[weights[own] > 0], 0
        samples.append(near[np.argsort(digests[near])][:: len(near) // _SPELLING_POSTS + 1].tolist())
    top = _as_written(top, firsts, period, samples)
    return Expansion(
        conform(top.with_columns(groups[top["group"]]), KEYWORDS).sort("period", "country", "rank"), best_rank, n_words
    )


def _seed_weights(period: PeriodPosts, seeds: Array) -> Array:
    """`(I + R) B P0`: the seeds of each post, its parent and its replies."""
    parent_of, weights = period.rows_of(period.posts["reply_to"], period.posts["period"]), seeds.astype(np.int32)
    replies = np.flatnonzero(parent_of >= 0)
    weights[replies] += seeds[parent_of[replies]]
    np.add.at(weights, parent_of[replies], seeds[replies])
    return weights


def _grouped(
    posts: pl.DataFrame, seeds: Array, counted: Array, is_near: Array, authors: Array
) -> tuple[pl.DataFrame, Array, Array]:
    """Each `period` and `country` with a seed, and the `rows` and `bounds` of `_find_candidates`."""
    table = posts.select("period", "country", seeded=seeds > 0).with_row_index("row").filter(counted)
    groups = table.group_by("period", "country").agg("row", pl.any("seeded")).filter("seeded")
    rows, sizes = groups["row"].explode().drop_nulls().to_numpy(), groups["row"].list.len().to_numpy()
    group = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
    near, others = np.flatnonzero(is_near[rows]), np.flatnonzero(~is_near[rows])
    order = np.append(near[np.argsort(authors[rows[near]])], others)
    order = order[np.argsort(group[order], kind="stable")]
    return groups.select("period", "country"), rows[order], np.append(0, np.cumsum(sizes, dtype=np.int64))


def _top_terms(tokens: Tokens, rows: Array, bounds: Array, authors: Array, weights: Array) -> pl.DataFrame:
    """Each group's ranked words, in order."""
    n_terms = len(tokens.kinds)
    scratch = np.zeros((n_terms, 6), np.int32), np.empty(n_terms, np.int32)
    found = np.empty((min(len(tokens.terms) // _MIN_AUTHORS, n_terms * len(bounds)), 4), np.int64)
    count = _find_candidates(
        tokens.offsets, tokens.terms, tokens.flags, rows, bounds, authors, weights, *scratch, found
    )
    group, number, posts, total = found[:count][tokens.kinds[found[:count, 1]] <= HASHTAG].T
    # One is added so that a word keeps a weight in posts that were all collected for it.
    weight = total * np.log(1 + np.diff(bounds)[group] / posts)
    words = pl.DataFrame({"group": group, "number": number, "term": tokens.vocabulary[number], "weight": weight})
    words = words.remove(pl.col("term").str.contains("^[a-z]$") | is_private(pl.col("term")))
    words = words.sort("group", "weight", "term", descending=[False, True, False])
    return words.with_columns(rank=pl.int_range(1, pl.len() + 1).over("group")).filter(pl.col("rank") <= TOP)


def _as_written(top: pl.DataFrame, firsts: Array, period: PeriodPosts, samples: list[list[int]]) -> pl.DataFrame:
    """The words as each group's sample of rows spells them.

    Overlapping pairs of characters become one run, with the best one's rank.
    """
    rows = sorted(row for sample in samples for row in sample)
    texts, terms = dict(zip(rows, period.texts(np.array(rows, np.int64)), strict=True)), top["term"].to_list()
    written = [
        word
        for (first, end), sample in zip(pairwise(firsts), samples, strict=True)
        for word in spellings(terms[first:end], map(texts.get, sample))
    ]
    top = top.with_columns(term=pl.Series(written, dtype=pl.String))
    return top.unique(["group", "term"], keep="first", maintain_order=True)
