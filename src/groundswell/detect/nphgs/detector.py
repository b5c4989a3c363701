"""Scans each period's graph, and describes its clusters as candidates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.graph.adjacency import from_edges
from groundswell.detect.graph.growth import best_grown
from groundswell.detect.locations import is_watched
from groundswell.detect.nphgs.network import FEATURES, build_network
from groundswell.detect.nphgs.pvalues import empirical_pvalues
from groundswell.detect.nphgs.sentiment import sentiment
from groundswell.detect.protocol import Summaries, Summary
from groundswell.detect.tabular import Tables, Window, poisson_log_ratio, scan_tables, summarise_tables
from groundswell.text.masking import without_paths
from groundswell.text.period import PeriodPosts

_MAX_TERMS, _MAX_EXAMPLES = 10, 5


@dataclass(frozen=True)
class NphgsDetector:
    """Finds connected sets of places, terms, posts and users that are each unusual against their past.

    A candidate's score is its Berk-Jones statistic. If `watch` names places, a candidate must hold one or be unplaced.
    """

    clock: Clock
    watch: Sequence[str] = ()
    candidates_per_day: int = 12
    reads_text: ClassVar[bool] = True

    @classmethod
    def create(cls, clock: Clock, alerts_per_day: float, watch: Sequence[str], neighbours: pl.DataFrame | None) -> Self:
        return cls(clock, watch, max(16, ceil(4 * alerts_per_day)))

    @property
    def window(self) -> int:
        return {"hour": 168, "day": 28, "week": 26}[self.clock.unit]

    @property
    def warm_up(self) -> int:
        return {"hour": 72, "day": 10, "week": 3}[self.clock.unit]

    def summarise(self, posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]]) -> Summary:
        with_sentiment = replace(posts, posts=posts.posts.with_columns(sentiment=sentiment(posts.posts)))
        return summarise_tables(with_sentiment, topics, partial(build_network, volume=posts.posts.height))

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        return scan_tables("nphgs", self.window, periods, summaries, self._find)

    def _find(self, window: Window) -> pl.DataFrame:
        nodes, edges = node_pvalues(window), window.now("edges")
        pvalues = np.ones(sum(table.height for table in nodes.values()))
        for table in nodes.values():
            pvalues[table["node"].to_numpy()] = table["p_value"].to_numpy()
        graph = from_edges(edges["one"].to_numpy(), edges["other"].to_numpy(), len(pvalues))
        nodes = {**nodes, **{name: _by_rise(nodes[name], window.stacked(name)) for name in ("places", "terms")}}
        rows = []
        for _ in range(max(round(self.candidates_per_day * self.clock.days), 3)):
            if not (best := best_grown(graph, pvalues)):
                break
            score, cluster = best
            pvalues[cluster] = 1
            row = _describe(cluster, nodes, edges)
            if row["terms"] and is_watched(row["locations"], self.watch):
                rows.append({**row, "score": score})
        return pl.DataFrame(rows, schema=schema.CANDIDATES)


def node_pvalues(window: Window) -> Tables:
    """The period's tables of nodes, with their p-values."""
    tables = {}
    for name, features in FEATURES.items():
        now = window.now(name)
        pvalues = empirical_pvalues(window.stacked(name), features, relative="volume" in now.columns)
        tables[name] = now.hstack(pvalues.head(now.height))
    return tables


def _by_rise(nodes: pl.DataFrame, observations: pl.DataFrame) -> pl.DataFrame:
    """The nodes by how much their posts rose. P-values would tie, as n periods give none below 1/n."""
    past = observations.filter(pl.col("lag") > 0)
    volume = past.unique("lag")["volume"].sum() + 1
    nodes = nodes.join(past.group_by("key").agg(before=pl.col("posts").sum()), on="key", how="left")
    posts, expected = pl.col("posts"), (pl.col("before").fill_null(0) + 1) / volume * pl.col("volume")
    rise = pl.when(posts > expected).then(poisson_log_ratio(posts, expected)).otherwise(0)
    return nodes.sort(-rise, "node")


def _describe(cluster: NDArray[np.int64], nodes: Tables, edges: pl.DataFrame) -> dict[str, Any]:
    """A cluster as a candidate. If it lacks posts, terms or places, it takes those that are linked to it."""
    members = pl.Series(cluster, dtype=pl.UInt32).implode()
    inside = {name: table.filter(pl.col("node").is_in(members)) for name, table in nodes.items()}
    touching = edges.filter(pl.col("other").is_in(members)).select(node="one")
    written = pl.col("author").is_not_null()
    posts = inside["posts"].filter(written)
    posts = posts if posts.height else nodes["posts"].filter(written).join(touching, on="node", how="semi")
    terms = inside["terms"] if inside["terms"].height else _terms_of(posts, nodes["terms"], edges)
    named = terms.select(without_paths(pl.col("key"))).to_series().unique(maintain_order=True)
    locations = inside["places"]["location"].drop_nulls().unique(maintain_order=True)
    return {
        "locations": locations.to_list() or _main_locations(posts["location"]),
        "terms": named.head(_MAX_TERMS).to_list(),
        "posts": posts.height,
        "authors": posts["author"].n_unique(),
        "members": posts["key"].head(schema.MOST_MEMBERS).to_list(),
        "examples": _examples(posts, terms.head(_MAX_TERMS), edges),
    }


def _examples(posts: pl.DataFrame, terms: pl.DataFrame, edges: pl.DataFrame) -> list[int]:
    """The ids of the posts that hold most of the terms."""
    counts = edges.filter(pl.col("other").is_in(terms["node"].implode())).group_by(node="one").len("n_terms")
    posts = posts.join(counts, on="node", how="left").sort(-pl.col("n_terms").cast(int).fill_null(0), "p_value", "node")
    return posts["key"].head(_MAX_EXAMPLES).to_list()


def _terms_of(posts: pl.DataFrame, terms: pl.DataFrame, edges: pl.DataFrame) -> pl.DataFrame:
    used = edges.filter(pl.col("one").is_in(posts["node"].implode()))["other"]
    return terms.filter(pl.col("node").is_in(used.implode()))


def _main_locations(locations: pl.Series) -> list[str]:
    """The fewest locations that hold most of the placed posts. Empty, for the whole area, if that takes over three."""
    counts = locations.drop_nulls().value_counts().sort(-pl.col("count").cast(int), "location")
    main = counts.filter(2 * (pl.col("count").cum_sum() - pl.col("count")) <= pl.col("count").sum())
    return main["location"].to_list() if main.height <= 3 else []
