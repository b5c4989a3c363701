"""Clusters as `CANDIDATES`: their terms, counts, example posts, past and links."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from groundswell.detect.stream.expectation import by_lag
from groundswell.detect.stream.history import History
from groundswell.detect.stream.rhythm import Rhythm
from groundswell.detect.stream.scan import Clusters, Present
from groundswell.detect.stream.search import MOST_TERMS
from groundswell.detect.stream.weights import Array
from groundswell.jit import kernel
from groundswell.schema import CANDIDATES, WORDS, conform

NAME = "default"
EXAMPLES = 3
TRACED = 3  # terms whose past is shown
DRAWN = 7  # terms whose links are
LEAST_AUTHORS = 3

Columns = dict[str, Any]  # arrays with a row per candidate


def describe(
    present: Present, clusters: Clusters, history: History, rows: Array, rhythm: Rhythm, start: int
) -> Columns:
    """The clusters that have several authors, and a post since the second `start`."""
    uses, size = present.uses, len(clusters.scores)
    terms = np.where(clusters.nodes >= 0, present.nodes.terms[clusters.nodes], -1)
    marks, merit, content = np.zeros((3, len(clusters.posts)), np.int64)
    _mark(clusters.owners, clusters.posts, uses.starts, uses.terms, uses.weights, terms, marks, merit, content)
    owners, posts = clusters.owners[marks > 0], clusters.posts[marks > 0]
    marks, merit, content = marks[marks > 0], merit[marks > 0], content[marks > 0]

    opens = np.ones(len(posts), np.bool_)  # an author's first post
    opens[1:] = (owners[1:] != owners[:-1]) | (uses.authors[posts[1:]] != uses.authors[posts[:-1]])
    authors = np.bincount(owners[opens], minlength=size)
    together = np.zeros((size, DRAWN, DRAWN), np.int64)
    _pair(owners[opens], np.bitwise_or.reduceat(marks, np.flatnonzero(opens)), together)

    order = np.lexsort((content, uses.seconds[posts], -merit, owners))
    order = order[np.sort(np.unique(np.cumsum(opens)[order], return_index=True)[1])]  # one for each author
    examples = np.minimum((np.cumsum(authors) - authors)[:, None] + np.arange(EXAMPLES), len(order) - 1)

    kept = (authors >= LEAST_AUTHORS) & (np.bincount(owners, uses.seconds[posts] >= start, size) > 0)
    expected = clusters.expected * authors / clusters.voices
    words = np.full(terms[kept].shape, None)
    words[terms[kept] >= 0] = [word.split("/")[0].split("?")[0] for word in uses.spell(terms[kept][terms[kept] >= 0])]
    observed, ordinary = _past(present, clusters, history, rows, rhythm)
    observed[:, -1] = authors
    return {
        "period": np.full(kept.sum(), present.period),
        "topic": np.full(kept.sum(), clusters.topic, object),
        "location": np.append(uses.places.astype(object), [None])[clusters.places[kept]],
        "locations": np.fromiter(clusters.locations, object, size)[kept],
        "terms": words,
        "score": clusters.scores[kept],
        "posts": np.bincount(owners, minlength=size)[kept],
        "authors": authors[kept],
        "expected": expected[kept],
        "observed_history": observed[kept],
        "expected_history": (ordinary * expected[:, None])[kept],
        "together": together[kept],
        "examples": uses.ids[posts[order[examples[kept]]]],
    }


def _past(present: Present, clusters: Clusters, history: History, rows: Array, rhythm: Rhythm) -> tuple[Array, Array]:
    """Up to the present: the voices of the most used of the leading terms, and the place's volume against today's."""
    lags = rhythm.shown + rhythm.span - 1
    counts = np.zeros((len(clusters.scores), TRACED, lags))
    traced = np.where(clusters.nodes >= 0, rows[clusters.nodes], -1)
    _trace(history.starts, history.columns, history.counts, traced, present.period - history.first, counts)
    places = history.place_rows(present.uses.places)[clusters.places]
    mass = by_lag(history.mass, history, places, present.period, rhythm)[:, :lags]
    voices, volume = (
        sum(table[..., lag : lag + rhythm.shown] for lag in range(rhythm.span)) for table in (counts, mass)
    )
    known = np.where(present.usable[: rhythm.shown], 1.0, np.nan)
    return (np.ceil(np.max(voices, axis=1)) * known)[:, ::-1], (
        volume * known / present.nodes.mass[clusters.places, None]
    )[:, ::-1]


def tabulate(parts: Sequence[Columns]) -> pl.DataFrame:
    if not any(len(part["score"]) for part in parts):
        return pl.DataFrame(schema=CANDIDATES)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    words = pl.Series(columns.pop("terms").ravel().tolist(), dtype=pl.String)
    labels = {name: pl.Series(columns.pop(name).tolist(), dtype=pl.String) for name in ("topic", "location")}
    edges = _edges(columns.pop("together"), words, labels["location"])
    labels["locations"] = pl.Series(columns.pop("locations").tolist(), dtype=WORDS)
    frame = pl.DataFrame({**columns, **labels, "terms": words.reshape((-1, MOST_TERMS))}).with_row_index("row")
    frame = frame.join(edges, on="row", how="left", maintain_order="left").with_columns(
        pl.col("observed_history", "expected_history").arr.to_list().list.eval(pl.element().fill_nan(None)),
        pl.col("terms").arr.to_list().list.drop_nulls().list.unique(maintain_order=True),
        pl.col("edges").fill_null([]),
        detector=pl.lit(NAME),
    )
    return conform(frame, CANDIDATES)


def _edges(together: Array, words: pl.Series, locations: pl.Series) -> pl.DataFrame:
    """Pairs of terms with several authors in common. A term's pair with itself stands for its link to the place."""
    row, one, other = np.nonzero(together > 1)
    names = pl.concat([words, locations])
    edges = pl.DataFrame(
        {
            "row": row.astype(np.uint32),
            "one": names.gather(np.where(one == other, len(words) + row, row * MOST_TERMS + one)),
            "other": names.gather(row * MOST_TERMS + other),
            "authors": together[row, one, other],
        }
    )
    edges = edges.filter(pl.col("one") != pl.col("other"))
    return edges.group_by("row").agg(edges=pl.struct("one", "other", "authors"))


@kernel
def _mark(
    owners: Array,
    posts: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    shown: Array,
    marks: Array,
    merit: Array,
    content: Array,
) -> None:
    """Set a bit for each of its cluster's terms that a post has, weigh those, and digest all its terms to break ties."""
    for member in range(len(posts)):
        for at in range(starts[posts[member]], starts[posts[member] + 1]):
            content[member] = content[member] * 31 + terms[at]
            for rank in range(shown.shape[1]):
                if shown[owners[member], rank] == terms[at]:
                    marks[member] |= 1 << rank
                    merit[member] += weights[at] * (shown.shape[1] + 2 - rank)


@kernel
def _pair(owners: Array, marks: Array, together: Array) -> None:
    for author in range(len(owners)):
        for one in range(together.shape[1]):
            for other in range(one, together.shape[1] if marks[author] >> one & 1 else 0):
                together[owners[author], one, other] += marks[author] >> other & 1


@kernel
def _trace(starts: Array, columns: Array, counts: Array, rows: Array, now: int, by_lag: Array) -> None:
    for cluster in range(by_lag.shape[0]):
        for rank in range(by_lag.shape[1]):
            row = rows[cluster, rank]
            for at in range(starts[row], starts[row + 1] if row >= 0 else 0):
                if 0 <= now - columns[at] < by_lag.shape[2]:
                    by_lag[cluster, rank, now - columns[at]] = counts[at]
