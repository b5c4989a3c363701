"""Clusters as `CANDIDATES`: their terms, counts, example posts, past and links."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import polars as pl

from groundswell.core.schema import CANDIDATES, MOST_MEMBERS, TIME, TYPICAL_POSTS, WORDS, conform
from groundswell.detect.kinds import kind_columns
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.groups import groups_of, lists, ranges, ranks
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.reports import KIND_OF
from groundswell.detect.terms.search import MAX_TERMS
from groundswell.detect.terms.subjects import match_terms
from groundswell.detect.terms.summary import first_of_authors, is_independent
from groundswell.detect.terms.windows import Windows
from groundswell.text import tokenise
from groundswell.text.kinds import classify_tokens
from groundswell.text.masking import without_paths

NAME = "default"  # in the column `detector`
_CHART_TERMS = 3  # leading terms, of which the chart shows the most used
_LINKED_TERMS = 7  # leading terms that have `edges`

# What a candidate needs, so that a quiet area stays quiet. Simulated posts without events give none that is so strong,
# and in small communities on Reddit most weaker ones were about nothing.
MIN_SCORE, MIN_AUTHORS = 12.0, 4
MIN_HAZARD_SCORE, MIN_HAZARD_AUTHORS = 6.0, 2

Columns = dict[str, Any]  # arrays with a row per candidate


def describe(current: ScanInput, clusters: Clusters, past: Past, windows: Windows) -> Columns:
    columns = describe_posts(current, clusters.cluster_of, clusters.posts, clusters.terms(current.nodes))
    columns["members"] = earliest(
        clusters.cluster_of, current.uses.ids[clusters.posts], current.uses.seconds[clusters.posts]
    )
    expected = clusters.expected * columns["authors"] / clusters.weighted_authors
    counts = _counts_by_lag(past, clusters, windows.shown + windows.span - 1)
    observed = np.ceil(np.max([chart(past, clusters.places, own, windows) for own in counts], axis=0))
    observed[:, -1] = columns["authors"]
    volume = chart(past, clusters.places, past.volume[:, clusters.places], windows)
    return columns | {
        "topic": np.full(len(expected), clusters.topic, object),
        "locations": clusters.locations,
        "subkind": clusters.subkinds,
        "score": clusters.scores,
        "expected": expected,
        "observed_history": observed,
        "expected_history": volume / current.nodes.volume[clusters.places, None] * expected[:, None],
    }


def describe_posts(
    current: ScanInput, cluster_of: Array, posts: Array, terms: Array, prefer_reports: bool = False
) -> Columns:
    """The columns that follow from each candidate's posts, which are sorted by candidate and author, and its terms."""
    uses, size = current.uses, len(terms)
    term_bits, relevance, text_hash = match_terms(current.stack, cluster_of, posts, terms)
    seconds, starts = uses.seconds[posts], np.searchsorted(cluster_of, np.arange(size))
    first = first_of_authors(cluster_of, uses.authors[posts])
    authors = np.bincount(cluster_of[first], minlength=size)
    together = _count_pairs(np.bitwise_or.reduceat(term_bits, np.flatnonzero(first)), np.cumsum(authors) - authors)
    period_of = current.stack.period_of[uses.place_of_post[posts[starts]]]

    relevance += prefer_reports * MAX_TERMS * uses.reports[posts].astype(np.int64)
    order = np.lexsort((text_hash, seconds, -relevance, cluster_of))
    order = order[np.sort(np.unique(np.cumsum(first)[order], return_index=True)[1])]  # each author's best post
    examples = np.minimum((np.cumsum(authors) - authors)[:, None] + np.arange(TYPICAL_POSTS), len(order) - 1)
    # A post with only a minor term may have used it by chance, before the event.
    is_typical = 3 * relevance >= np.maximum.reduceat(relevance, starts)[cluster_of]

    words = np.full(terms.shape, None)
    words[terms >= 0] = uses.spell(terms[terms >= 0])
    return {
        "period": current.stack.periods[period_of],
        "terms": words,
        "spare_terms": np.full(size, None),  # more words, of which those that name its kind are shown
        "posts": np.bincount(cluster_of, minlength=size),
        "authors": authors,
        "together": together,
        "examples": uses.ids[posts[order[examples]]],
        "n_examples": authors,
        "independent": np.bincount(cluster_of, is_independent(uses.shares[posts]), size),
        "pooled_hours": np.zeros(size, np.int64),
        "first_post": np.minimum.reduceat(np.where(is_typical, seconds, seconds.max()), starts),
        "is_current": np.maximum.reduceat(seconds, starts) >= current.starts[period_of],
    }


def earliest(groups: Array, ids: Array, seconds: Array) -> Array:
    """For each group, the ids of as many posts as a candidate may list. No group is empty."""
    order = np.lexsort((seconds, groups))
    order = order[ranks(groups[order]) < MOST_MEMBERS]
    return lists(groups[order], ids[order], groups.max() + 1)


def chart(past: Past, places: Array, by_lag: Array, windows: Windows) -> Array:
    """From values as (lags, candidates), a row of the periods that each shows: the earliest first, NaN in a gap."""
    total = np.sum([by_lag[lag : lag + windows.shown] for lag in range(windows.span)], axis=0, dtype=np.float64)
    return np.where(past.usable[: windows.shown, places], total, np.nan)[::-1].T


def tabulate(parts: Sequence[Columns]) -> pl.DataFrame:
    """`CANDIDATES` of those that are strong enough and have a post in the period itself, by period."""
    if not parts:
        return pl.DataFrame(schema=CANDIDATES)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    is_hazard = columns["subkind"] >= 0
    kept = columns.pop("is_current") & (columns["score"] >= np.where(is_hazard, MIN_HAZARD_SCORE, MIN_SCORE))
    kept &= columns["authors"] >= np.where(is_hazard, MIN_HAZARD_AUTHORS, MIN_AUTHORS)
    kept &= is_hazard | (columns.pop("independent") >= MIN_AUTHORS)  # a post that is much reposted is no event
    if not kept.any():
        return pl.DataFrame(schema=CANDIDATES)
    kept = np.flatnonzero(kept)[np.argsort(columns["period"][kept], kind="stable")]
    columns = {name: column[kept] for name, column in columns.items()}
    named = _naming(columns.pop("spare_terms"), columns["subkind"])
    words = pl.Series(columns.pop("terms").ravel().tolist(), dtype=pl.String)
    words = pl.select(without_paths(pl.lit(words))).to_series()
    labels = {
        "topic": pl.Series(columns["topic"].tolist(), dtype=pl.String),
        "locations": pl.Series(columns["locations"].tolist(), dtype=WORDS),
        "members": pl.Series(columns["members"].tolist(), dtype=CANDIDATES["members"]),
        **kind_columns(columns["subkind"]),
    }
    edges = _edges(columns.pop("together"), words, labels["locations"].list.first())
    frame = pl.DataFrame({**columns, **labels, "terms": words.reshape((-1, MAX_TERMS))}).with_row_index("row")
    frame = frame.join(edges, on="row", how="left", maintain_order="left").with_columns(
        pl.col("observed_history", "expected_history").arr.to_list().list.eval(pl.element().fill_nan(None)),
        pl.concat_list(pl.col("terms").arr.to_list(), named).list.drop_nulls().list.unique(maintain_order=True),
        pl.col("examples").arr.to_list().list.head(pl.col("n_examples")),
        pl.col("edges").fill_null([]),
        pl.col("pooled_hours").replace(0, None),
        (pl.col("first_post") * 1_000_000).cast(TIME),
        detector=pl.lit(NAME),
    )
    return conform(frame, CANDIDATES)


def _naming(words: Array, subkinds: Array) -> pl.Series:
    """The likeliest few of each candidate's words that name its kind by themselves."""
    table = pl.DataFrame({"word": pl.Series(words.tolist(), dtype=WORDS), "kind": KIND_OF[subkinds]}).with_row_index()
    own = table.explode("word").remove(pl.col("word").str.contains(r"\.")).drop_nulls()  # without links
    found, probabilities = classify_tokens(tokenise(own["word"]))
    own = own.with_columns(probability=probabilities).filter(own["kind"] == pl.Series(KIND_OF[found]))
    own = own.sort(-pl.col("probability"), "word").group_by("index").agg(pl.col("word").head(_CHART_TERMS))
    return table.select("index").join(own, "index", "left", maintain_order="left")["word"].fill_null([])


def _edges(together: Array, words: pl.Series, locations: pl.Series) -> pl.DataFrame:
    """Pairs of terms with several authors in common. A term's pair with itself stands for its link to the place."""
    row, one, other = np.nonzero(together > 1)
    names = pl.concat([words, locations])
    edges = pl.DataFrame(
        {
            "row": row.astype(np.uint32),
            "one": names.gather(np.where(one == other, len(words) + row, row * MAX_TERMS + one)),
            "other": names.gather(row * MAX_TERMS + other),
            "authors": together[row, one, other],
        }
    )
    edges = edges.filter(pl.col("one") != pl.col("other"))
    return edges.group_by("row").agg(edges=pl.struct("one", "other", "authors"))


def _count_pairs(term_bits: Array, starts: Array) -> Array:
    """The authors who used each pair of a cluster's terms, given each author's bits and each cluster's first author."""
    together = np.zeros((len(starts), _LINKED_TERMS, _LINKED_TERMS), np.int64)
    for one, other in combinations_with_replacement(range(_LINKED_TERMS), 2):
        together[:, one, other] = np.add.reduceat(term_bits >> one & term_bits >> other & 1, starts)
    return together


def _counts_by_lag(past: Past, clusters: Clusters, n_lags: int) -> Array:
    """The history of the clusters' leading terms, as (terms, lags, clusters)."""
    history, counts = past.history, np.zeros((_CHART_TERMS, n_lags, len(clusters.places)))
    for rank in range(_CHART_TERMS):
        rows = past.rows[clusters.nodes[:, rank]]
        lengths = (history.starts[rows + 1] - history.starts[rows]) * (clusters.nodes[:, rank] >= 0)
        cluster_of, at = groups_of(lengths), ranges(history.starts[rows], lengths)
        lags = past.columns[clusters.places][cluster_of] - history.columns[at]
        shown = (lags >= 0) & (lags < n_lags)
        counts[rank, lags[shown], cluster_of[shown]] = history.counts[at[shown]]
    return counts
