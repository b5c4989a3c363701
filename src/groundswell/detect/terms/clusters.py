"""What a scan takes and gives."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.groups import bounds_of
from groundswell.detect.terms.nodes import Nodes
from groundswell.detect.terms.stacks import Stack
from groundswell.detect.terms.summary import Uses, is_independent

_SECONDS_BITS = 40  # that hold any date's second


@dataclass(frozen=True)
class ScanInput:
    """Periods to scan. Each one's uses also hold the earlier periods that are scanned together with it."""

    stack: Stack
    nodes: Nodes
    watched: Array  # per place; false for a whole area
    period_seconds: int
    starts: Array  # per period: its first second
    usable: Array  # (periods, lags): whether that period is fit to compare with

    @property
    def uses(self) -> Uses:
        return self.stack.uses

    @cached_property
    def sizes(self) -> Array:
        """Each place's number of independent posts."""
        return np.bincount(self.uses.place_of_post[is_independent(self.uses.shares)], minlength=len(self.uses.places))

    @cached_property
    def times(self) -> "Times":
        posts = is_independent(self.uses.shares)
        return Times(self.stack.period_of[self.uses.place_of_post[posts]], self.uses.seconds[posts], len(self.starts))


class Times:
    """When the independent posts of each period were written."""

    def __init__(self, period_of: Array, seconds: Array, n_periods: int) -> None:
        self._keys, self._bounds = np.sort((period_of << _SECONDS_BITS) + seconds), bounds_of(period_of, n_periods)
        self.counts = np.diff(self._bounds)  # per period, as is the next
        changes = np.append(False, (np.diff(self._keys) > 0) & (np.diff(period_of) == 0))[: len(period_of)]
        self.differ = np.bincount(period_of[changes], minlength=n_periods) > 0  # not if posts have only a date

    def earlier(self, period_of: Array, seconds: Array) -> Array:
        """How many posts of its period came before each second."""
        return np.searchsorted(self._keys, (period_of << _SECONDS_BITS) + seconds) - self._bounds[period_of]


@dataclass(frozen=True)
class Clusters:
    """Clusters and their posts. The posts of one author in one cluster are adjacent."""

    topic: str | None
    cluster_of: Array  # for each of `posts`
    posts: Array  # positions in `Uses`
    places: Array  # per cluster, as are the rest: where it was sought, which may be a whole area
    locations: Array  # lists of names: empty for the whole area, None where nothing is watched
    scores: Array
    weighted_authors: Array
    expected: Array
    nodes: Array  # (clusters, terms), padded with -1
    subkinds: Array  # positions in `SUBKINDS`; -1 for a cluster that is about no hazard

    def take(self, chosen: Array) -> "Clusters":
        """The chosen clusters in that order, with the posts sorted by cluster."""
        rank = np.full(len(self.scores), len(chosen))
        rank[chosen] = np.arange(len(chosen))
        kept = np.flatnonzero(rank[self.cluster_of] < len(chosen))
        kept = kept[np.argsort(rank[self.cluster_of[kept]], kind="stable")]
        columns = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[3:]}
        return replace(self, **columns, cluster_of=rank[self.cluster_of[kept]], posts=self.posts[kept])

    def terms(self, nodes: Nodes) -> Array:
        """Positions in `Uses.hashes`, as (clusters, terms) and padded with -1."""
        return np.where(self.nodes >= 0, nodes.terms[self.nodes], -1)
