"""The scan for terms, from the nodes and their past to each period's best clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.describe import MIN_SCORE
from groundswell.detect.terms.evidence import activity_evidence, timing_evidence
from groundswell.detect.terms.expectation import growth_divisors, raised_nodes, usual_authors
from groundswell.detect.terms.groups import bounds_of, groups_of, positions, ranks
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.regions import regions_of, watched_names
from groundswell.detect.terms.search import MIN_SURPRISE, search
from groundswell.detect.terms.subjects import with_subjects
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows
from groundswell.text import tokenise

# Chosen together on planted events, as in `benchmarks/detection.py days`.
CLUSTERS_IN_A_PLACE = 3  # sought, at least
CLUSTERS_OVERALL = 6
# Negative binomial shapes. A smaller one allows more variation: the whole area has no other places to be compared with.
LOCAL_SHAPE = 50.0
OVERALL_SHAPE = 2.0

# Set by judgement.
# A place without a past may be a new source with its own ordinary words, so a cluster needs this share of its posts.
NEW_PLACE_SHARE = 0.5


@dataclass(frozen=True)
class _SearchSetup:
    """What the searches of all topics share."""

    nodes: Array  # those that are above their expectation
    expected: Array
    shapes: Array  # per place
    limits: Array  # per place: clusters to look for
    posts: Array  # of each place, sorted by author. A whole area has those of its places that have a past.
    places: Array  # for each of those


def find_clusters(current: ScanInput, past: Past, windows: Windows, max_clusters: int) -> Iterator[Clusters]:
    """Each period's `max_clusters` best clusters of all posts, and then of each topic's."""
    stack, uses, nodes = current.stack, current.uses, current.nodes
    usual, divisors = usual_authors(current, past), growth_divisors(current, past, windows)[stack.period_of]
    has_past = (past.volume * past.usable)[windows.new_for :].any(axis=0)
    min_posts = np.where(has_past, 0, NEW_PLACE_SHARE * current.sizes)
    setup = _prepare(current, past, windows, has_past, max_clusters)
    topics = zip(uses.topic_names.tolist(), uses.topics & stack.included, strict=True)
    for topic, chosen in [(None, stack.included), *topics]:
        found = _search(current, topic, chosen, setup)
        activity = activity_evidence(
            nodes.authors[found.places], usual[found.places], found.weighted_authors - found.expected
        )
        # The other evidence can at most double the score of the terms.
        evidence = np.minimum(activity + timing_evidence(current, found), found.scores)
        scores = (found.scores + evidence) / divisors[found.places]
        large = np.bincount(found.cluster_of, minlength=len(scores)) >= min_posts[found.places]
        has_reports = np.bincount(found.cluster_of, uses.reports[found.posts], len(scores)) >= ONE
        ranked = np.lexsort((-scores, stack.period_of[found.places]))
        eligible = large & (has_reports | (scores >= MIN_SCORE))
        found = _located(current, replace(found, scores=scores).take(ranked[eligible[ranked]]))
        shown = np.flatnonzero([names is not None for names in found.locations])
        yield with_subjects(current, found.take(shown[ranks(stack.period_of[found.places[shown]]) < max_clusters]))


def _prepare(current: ScanInput, past: Past, windows: Windows, has_past: Array, max_clusters: int) -> _SearchSetup:
    stack, place_of_post = current.stack, current.uses.place_of_post
    shapes = np.where(stack.is_area, OVERALL_SHAPE, LOCAL_SHAPE)
    raised, expected = raised_nodes(current, past, windows, shapes, MIN_SURPRISE)
    if not has_past.all():
        kept = has_past[current.nodes.places[raised]] | ~_in_place_names(current, raised, np.flatnonzero(~has_past))
        raised, expected = raised[kept], expected[kept]
    per_place = np.maximum(CLUSTERS_IN_A_PLACE, 2 * max_clusters // (stack.totals(current.watched * 1) + 1))
    limits = np.maximum(per_place[stack.period_of], CLUSTERS_OVERALL * stack.is_area) * (
        current.watched | stack.is_area
    )

    posts, sizes = [], np.diff(current.uses.bounds)
    for area, first, last in zip(stack.areas, *current.uses.bounds[[stack.first_places, stack.areas]], strict=True):
        by_author = first + current.uses.authors[first:last].argsort()
        posts += [np.arange(first, last), by_author[has_past[place_of_post[by_author]]]]
        sizes[area] = len(posts[-1])
    return _SearchSetup(raised, expected, shapes, limits, np.concatenate(posts), groups_of(sizes))


def _in_place_names(current: ScanInput, nodes: Array, places: Array) -> Array:
    """Which nodes are a word in the name of one of these places, in its period.

    Every post placed by its text has such a word.
    """
    names, period_of = (
        tokenise(pl.Series(current.uses.places[places].tolist(), dtype=pl.String)),
        current.stack.period_of,
    )
    hashes = np.sort(names.hashes)
    words = period_of[places[names.rows]] << 32 | positions(hashes, names.hashes[names.terms])
    terms = positions(hashes, current.uses.hashes[current.nodes.terms[nodes]])
    return positions(np.sort(words), period_of[current.nodes.places[nodes]] << 32 | terms) >= 0


def _search(current: ScanInput, topic: str | None, chosen: Array, setup: _SearchSetup) -> Clusters:
    """The clusters of the chosen posts, in each place and each whole area. They have no `locations` yet."""
    uses, nodes, n_places = current.uses, current.nodes, len(setup.limits)
    posts, place_of = setup.posts[chosen[setup.posts]], setup.places[chosen[setup.posts]]
    bounds, slots = bounds_of(nodes.places[setup.nodes], n_places), np.append(0, np.cumsum(setup.limits))
    raised = bounds, nodes.terms[setup.nodes], setup.expected
    found, shown, labels = search(bounds_of(place_of, n_places), posts, uses, *raised, setup.shapes, slots)

    used, members = np.flatnonzero(found[:, 0]), np.flatnonzero(labels)
    places = np.searchsorted(slots, used, "right") - 1
    cluster_of = np.searchsorted(places, place_of[members]) + labels[members] - 1
    terms = np.where(shown[used] >= 0, setup.nodes[shown[used] + bounds[places, None]], -1)
    scores, weighted_authors, usual = found[used].T
    by_cluster = (places, np.full(len(used), None), scores, weighted_authors, usual, terms, np.full(len(used), -1))
    return Clusters(topic, cluster_of, posts[members], *by_cluster)


def _located(current: ScanInput, clusters: Clusters) -> Clusters:
    size, is_wide = len(clusters.places), current.stack.is_area[clusters.places]
    locations = watched_names(current, np.arange(size), clusters.places, size)
    wide = clusters.take(np.flatnonzero(is_wide))
    locations[is_wide] = regions_of(current, current.stack.period_of[wide.places], wide.cluster_of, wide.posts)
    return replace(clusters, locations=locations)
