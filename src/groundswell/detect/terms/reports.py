"""Posts as evidence for each kind of hazard."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from groundswell.core.kinds import HAZARDS, SUBKINDS, are_related
from groundswell.detect.protocol import Array
from groundswell.detect.terms.stacks import Stack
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


def by_subkind(groups: Array, subkinds: Array, reports: Array, n_groups: int) -> Array:
    """The weight of each group's reports of each subkind, as (groups, subkinds)."""
    width = len(SUBKINDS) + 1
    return np.bincount(groups * width + subkinds + 1, reports, n_groups * width).reshape(-1, width)[:, 1:] / ONE


def main_subkinds(weights: Array, kinds: Array) -> Array:
    """The subkind of each group's kind that has the most weight, given `by_subkind`."""
    return np.where(KIND_OF[:-1] == kinds[:, None], weights, -1).argmax(axis=1)


@dataclass(frozen=True)
class Reports:
    """The included posts of a stack that may report a hazard, sorted by place and author."""

    posts: Array  # positions in the stack
    places: Array
    ids: Array
    authors: Array
    seconds: Array
    shares: Array
    subkinds: Array
    reports: Array

    @classmethod
    def of(cls, stack: Stack) -> "Reports":
        uses = stack.uses
        posts = np.flatnonzero(stack.included & (uses.reports > uses.shares // WEAKEST))
        return cls(posts, uses.place_of_post[posts], *(getattr(uses, field.name)[posts] for field in fields(cls)[2:]))

    @classmethod
    def joined(cls, parts: Sequence["Reports"]) -> "Reports":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, chosen: Array) -> "Reports":
        return Reports(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def by_kind(self, stack: Stack) -> Array:
        """The weighted authors of each kind, as (places, kinds)."""
        weights = weights_by_kind(self.subkinds, self.reports)
        counts = sum_by_author(self.places, self.authors, weights, len(stack.uses.places))
        counts[stack.areas] = stack.totals(counts)
        return counts

    def weights_for(self, kinds: Array | int) -> Array:
        """As `weights_by_kind`, for one kind each."""
        return (WEIGHT_FOR[KIND_OF[self.subkinds], kinds] * self.reports).astype(np.int32)

    def tell_of(self, kinds: Array | int) -> Array:
        """Which of them are likely enough to be about a kind to be shown as its posts."""
        weights = self.weights_for(kinds)
        return (self.subkinds >= 0) & (weights > 0) & (weights >= _MIN_SHOWN_WEIGHT * self.shares)
