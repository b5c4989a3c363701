"""Posts as evidence for each kind of hazard."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from groundswell.core.kinds import HAZARDS, SUBKINDS, are_related
from groundswell.detect.protocol import Array
from groundswell.detect.terms.summary import first_of_authors
from groundswell.detect.terms.weights import ONE

# Chosen with `benchmarks/hazards.py`, on its open half.
RELATED_WEIGHT = 0.4  # of a report for a related kind, such as a flood's for a storm
UNNAMED_WEIGHT = 0.3  # of a report that names only victims or damage, for every kind
WEAKEST = 10  # a post is a report if it has over one chance in so many of being one

_MIN_SHOWN_WEIGHT = 0.3  # set by judgement

# The position in `HAZARDS` of each subkind's kind. The last item, for a post without a subkind, is one past the end.
KIND_OF = np.array([*(HAZARDS.index(subkind.kind) for subkind in SUBKINDS.values()), len(HAZARDS)])
# What a report of each kind, and then of none, weighs for each kind.
WEIGHT_FOR = np.array(
    [
        *([1.0 if one == other else RELATED_WEIGHT * are_related(one, other) for other in HAZARDS] for one in HAZARDS),
        [UNNAMED_WEIGHT] * len(HAZARDS),
    ]
)


def weights_by_kind(subkinds: Array, reports: Array) -> Array:
    """What each post weighs for each kind, as (posts, kinds). Integers, so that sums do not depend on the order."""
    return (WEIGHT_FOR[KIND_OF[subkinds]] * reports[:, None]).astype(np.int32)


def sum_by_author(groups: Array, authors: Array, weights: Array, n_groups: int) -> Array:
    """Each group's weighted authors, as (groups, columns of `weights`). An author weighs as their strongest post.

    The posts are sorted by group and author.
    """
    totals, firsts = np.zeros((n_groups, weights.shape[1])), np.flatnonzero(first_of_authors(groups, authors))
    if len(firsts):
        present, starts = np.unique(groups[firsts], return_index=True)
        totals[present] = np.add.reduceat(np.maximum.reduceat(weights, firsts), starts, dtype=np.int64) / ONE
    return totals


def by_subkind(subkinds: Array, reports: Array) -> Array:
    """The weight of these posts' reports of each subkind."""
    return np.bincount(subkinds + 1, reports, len(SUBKINDS) + 1)[1:] / ONE


def main_subkind(subkinds: Array, reports: Array, kind: int) -> int:
    """The subkind with the most weight among the posts of a kind."""
    return int(np.argmax(np.where(KIND_OF[:-1] == kind, by_subkind(subkinds, reports), -1)))


@dataclass(frozen=True)
class Reports:
    """The posts of a summary that may report a hazard, sorted by place and author."""

    place_names: Array
    posts: Array  # positions in the summary; this and the rest have an item per report
    places: Array
    ids: Array
    authors: Array
    seconds: Array
    shares: Array
    subkinds: Array
    reports: Array
    weights: Array  # (reports, kinds)

    @classmethod
    def of(cls, summary: Mapping[str, Array], included: Array) -> "Reports":
        posts = np.flatnonzero(included & (summary["reports"] > summary["shares"] // WEAKEST))
        ids, authors, seconds, shares, subkinds, reports = (summary[field.name][posts] for field in fields(cls)[3:-1])
        places, weights = np.searchsorted(summary["bounds"], posts, "right") - 1, weights_by_kind(subkinds, reports)
        return cls(summary["places"], posts, places, ids, authors, seconds, shares, subkinds, reports, weights)

    def by_kind(self) -> Array:
        """The weighted authors of each kind, as (places, kinds). The whole area is one more place."""
        counts = sum_by_author(self.places, self.authors, self.weights, len(self.place_names))
        return np.vstack([counts, counts.sum(axis=0)])

    def tell_of(self, kind: int) -> Array:
        """Which of them are likely enough to be about a kind to be shown as its posts."""
        return (self.subkinds >= 0) & (self.weights[:, kind] >= _MIN_SHOWN_WEIGHT * self.shares)

    def within(self, names: Array | None, kind: int) -> "Reports":
        """Those that count for a kind in these places, or anywhere."""
        chosen = self.weights[:, kind] > 0
        if names is not None:
            chosen &= (self.place_names[:, None] == names).any(axis=1)[self.places]
        return Reports(self.place_names, *(getattr(self, field.name)[chosen] for field in fields(self)[1:]))
