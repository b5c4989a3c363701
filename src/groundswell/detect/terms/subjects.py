"""What each cluster is about: the posts that have its terms, the terms that belong together, and its kind."""

from dataclasses import replace

import numpy as np

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.reports import KIND_OF, by_subkind, main_subkinds, sum_by_author, weights_by_kind
from groundswell.detect.terms.stacks import Stack
from groundswell.detect.terms.summary import Uses
from groundswell.detect.terms.weights import ONE
from groundswell.text.kinds import THRESHOLD

# Set by judgement.
_LEADING_TERMS = 2
_MIN_TOGETHER = 0.25  # the share of a term's posts that must have a leading term too
_MIN_HAZARD_SHARE = 0.35  # of a cluster's authors: the weight of those who report its kind
_MAX_FURTHER_SHARE = 0.25  # twice the kind's usual rate is needed too, since in an epidemic all subjects mention it


def with_subjects(current: ScanInput, clusters: Clusters) -> Clusters:
    """Clusters are grown from authors, who also post about other things. This leaves those posts and terms out.

    The posts must be sorted by cluster.
    """
    size = len(clusters.scores)
    if not size:
        return clusters
    bits = match_terms(current.stack, clusters.cluster_of, clusters.posts, clusters.terms(current.nodes))[0]
    ranks = np.arange(clusters.nodes.shape[1])
    has_term = (bits[:, None] >> ranks & 1).astype(np.int32)
    has_leading = bits[:, None] & ((1 << np.minimum(ranks, _LEADING_TERMS)) - 1) > 0
    starts = np.searchsorted(clusters.cluster_of, np.arange(size))
    together = np.add.reduceat(has_term * has_leading, starts) >= _MIN_TOGETHER * np.add.reduceat(has_term, starts)
    together[:, 0] = True
    on_subject = (has_term * together[clusters.cluster_of]).any(axis=1)
    cluster_of, posts = clusters.cluster_of[on_subject], clusters.posts[on_subject]
    nodes = np.take_along_axis(np.where(together, clusters.nodes, -1), np.argsort(~together, kind="stable"), axis=1)
    return replace(clusters, nodes=nodes, cluster_of=cluster_of, posts=posts)


def subkinds_of(uses: Uses, clusters: Clusters, rates: Array) -> Array:
    """Each cluster's subkind, or -1. `rates` are the usual reports for each author, as (places, kinds)."""
    cluster_of, posts, size = clusters.cluster_of, clusters.posts, len(clusters.scores)
    subkinds, reports = uses.subkinds[posts], uses.reports[posts]
    weights = np.column_stack([weights_by_kind(subkinds, reports), uses.shares[posts]])
    totals = sum_by_author(cluster_of, uses.authors[posts], weights, size)
    kinds = totals[:, :-1].argmax(axis=1)
    names_it = (KIND_OF[subkinds] == kinds[cluster_of]) & (reports >= THRESHOLD * uses.shares[posts])
    is_named = np.bincount(cluster_of, names_it * reports, size) >= ONE
    needed = _MIN_HAZARD_SHARE + np.minimum(2 * rates[clusters.places, kinds], _MAX_FURTHER_SHARE)
    is_hazard = is_named & (totals[:, :-1].max(axis=1) >= needed * totals[:, -1])
    return np.where(is_hazard, main_subkinds(by_subkind(cluster_of, subkinds, reports, size), kinds), -1)


def match_terms(stack: Stack, cluster_of: Array, posts: Array, terms: Array) -> Array:
    """Three rows, with an item per post: a bit for each of its cluster's `terms` that it has, their weight, and a hash.

    The hash orders equally relevant posts by their terms, which do not depend on the workspace's key.
    """
    uses, matched = stack.uses, np.zeros((3, len(posts)), np.int64)
    first_terms = stack.first_terms[stack.period_of[uses.place_of_post[posts]]]
    _match_terms(cluster_of, posts, first_terms, terms, uses.starts, uses.terms, uses.weights, *matched)
    return matched


@kernel
def _match_terms(
    cluster_of: Array,
    posts: Array,
    first_terms: Array,
    shown: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    term_bits: Array,
    relevance: Array,
    text_hash: Array,
) -> None:
    for member in range(len(posts)):
        for at in range(starts[posts[member]], starts[posts[member] + 1]):
            text_hash[member] = text_hash[member] * 31 + terms[at] - first_terms[member]
            for rank in range(shown.shape[1]):
                if shown[cluster_of[member], rank] == terms[at]:
                    term_bits[member] |= 1 << rank
                    relevance[member] += weights[at] * (shown.shape[1] + 2 - rank)
