"""What a scan takes and gives."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.nodes import Nodes
from groundswell.detect.terms.summary import Uses, is_independent


@dataclass(frozen=True)
class ScanInput:
    """A period to scan. Its `uses` also hold the earlier periods that are scanned together with it."""

    period: int
    start: int  # its first second
    period_seconds: int
    uses: Uses
    nodes: Nodes
    included: Array  # per post: false if its platform is left out
    watched: Array  # per place
    usable: Array  # per lag: whether that period is fit to compare with

    @cached_property
    def times(self) -> Array:
        """The seconds of the independent posts, ascending."""
        return np.sort(self.uses.seconds[is_independent(self.uses.shares)])

    @cached_property
    def sizes(self) -> Array:
        """Each place's number of independent posts."""
        return np.bincount(self.uses.place_of_post[is_independent(self.uses.shares)], minlength=len(self.uses.places))


@dataclass(frozen=True)
class Clusters:
    """Clusters and their posts. The posts of one author in one cluster are adjacent."""

    topic: str | None
    cluster_of: Array  # for each of `posts`
    posts: Array  # positions in `Uses`
    places: Array  # per cluster, as are the rest: where it was sought; the whole area is one more than the last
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
        cluster_of = rank[self.cluster_of]
        kept = np.argsort(cluster_of, kind="stable")[: np.count_nonzero(cluster_of < len(chosen))]
        columns = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[3:]}
        return replace(self, **columns, cluster_of=cluster_of[kept], posts=self.posts[kept])

    def terms(self, nodes: Nodes) -> Array:
        """Positions in `Uses.hashes`, as (clusters, terms) and padded with -1."""
        return np.where(self.nodes >= 0, nodes.terms[self.nodes], -1)
