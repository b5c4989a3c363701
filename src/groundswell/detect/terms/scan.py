"""The scan of one period, from its nodes and their past to its best clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import Clusters, ScanInput
from groundswell.detect.terms.describe import MIN_SCORE
from groundswell.detect.terms.evidence import activity_evidence, timing_evidence
from groundswell.detect.terms.expectation import expected_counts, growth_divisor, usual_authors
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.search import MAX_TERMS, MIN_SURPRISE, search, surprises
from groundswell.detect.terms.subjects import with_subjects
from groundswell.detect.terms.summary import UNPLACED, is_independent
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import Windows
from groundswell.text import tokenise

# Chosen together on planted events, as in `benchmarks/detection.py days`.
CLUSTERS_IN_A_PLACE = 3  # sought, at least
CLUSTERS_OVERALL = 6
# Negative binomial shapes. A smaller one allows more variation: the whole area has no other places to be compared with.
LOCAL_SHAPE = 50.0
OVERALL_SHAPE = 2.0

# Set by judgement. A cluster of the whole area is a region's if at most REGION_PLACES places, each at REGION_RATIO
# times the rate of the rest, have REGION_SHARE of its placed posts.
REGION_PLACES = 10
REGION_RATIO = 3.0
REGION_SHARE = 0.6
# A place without a past may be a new source with its own ordinary words, so a cluster needs this share of its posts.
NEW_PLACE_SHARE = 0.5


@dataclass(frozen=True)
class _SearchSetup:
    """What the searches of all topics share."""

    nodes: Array  # those that are above their expectation
    expected: Array
    shapes: Array  # per place
    limits: Array  # per place: clusters to look for
    by_author: Array  # the posts of the whole area, sorted by author


def find_clusters(current: ScanInput, past: Past, windows: Windows, max_clusters: int) -> Iterator[Clusters]:
    """The `max_clusters` best clusters of all posts, and then of each topic's."""
    uses, nodes = current.uses, current.nodes
    expected = expected_counts(nodes, past, windows)
    usual, divisor = (
        usual_authors(nodes, past.authors, past.sets),
        growth_divisor(nodes, past.authors, past.sets, windows),
    )
    has_past = past.volume[:, windows.new_for :] @ current.usable[windows.new_for :] > 0
    min_posts = np.where(has_past, 0, NEW_PLACE_SHARE * np.append(current.sizes, 0))
    by_author = np.argsort(uses.authors)
    shapes = np.append(np.full(len(uses.places), LOCAL_SHAPE), OVERALL_SHAPE)
    raised = np.flatnonzero(surprises(nodes.counts, expected, shapes[nodes.places]) >= MIN_SURPRISE)
    if not has_past.all():
        raised = raised[has_past[nodes.places[raised]] | ~_in_place_names(current, raised, ~has_past[:-1])]
    per_place = max(CLUSTERS_IN_A_PLACE, 2 * max_clusters // (int(current.watched.sum()) + 1))
    limits = np.append(np.full(len(uses.places), per_place), max(per_place, CLUSTERS_OVERALL))
    setup = _SearchSetup(raised, expected[raised], shapes, limits, by_author[has_past[uses.place_of_post[by_author]]])
    topics = zip(uses.topic_names.tolist(), uses.topics & current.included, strict=True)
    for topic, chosen in [(None, current.included), *topics]:
        found = _search(current, topic, chosen, setup)
        excess = found.weighted_authors - found.expected
        activity = activity_evidence(nodes.authors[found.places], usual[found.places], excess)
        timing = timing_evidence(current, found.cluster_of, found.posts, found.weighted_authors)
        # The other evidence can at most double the score of the terms.
        scores = (found.scores + np.minimum(activity + timing, found.scores)) / divisor
        large = np.bincount(found.cluster_of, minlength=len(scores)) >= min_posts[found.places]
        has_reports = np.bincount(found.cluster_of, uses.reports[found.posts], len(scores)) >= ONE
        eligible = large & (has_reports | (scores >= MIN_SCORE))
        ranked = np.argsort(-scores, kind="stable").tolist()
        best = [at for at in ranked if eligible[at] and found.locations[at] is not None][:max_clusters]
        yield with_subjects(current, replace(found, scores=scores).take(np.array(best, np.int64)))


def _in_place_names(current: ScanInput, nodes: Array, places: Array) -> Array:
    """Which nodes are a word in the name of one of these places. Every post placed by its text has such a word."""
    names = tokenise(pl.Series(current.uses.places[places].tolist(), dtype=pl.String))
    return np.isin(current.uses.hashes[current.nodes.terms[nodes]], names.hashes)


def _search(current: ScanInput, topic: str | None, chosen: Array, setup: _SearchSetup) -> Clusters:
    """The clusters of the chosen posts, in each place and in the whole area."""
    uses, area, per_place = current.uses, len(current.uses.places), setup.limits[-1]
    local = np.flatnonzero(chosen)
    posts = np.concatenate([local, setup.by_author[chosen[setup.by_author]]])
    groups = np.append(np.searchsorted(local, uses.bounds), len(posts))
    bounds, node_terms = np.searchsorted(setup.nodes, current.nodes.bounds), current.nodes.terms[setup.nodes]
    found, shown = np.zeros((area + 1, per_place, 3)), np.empty((area + 1, per_place, MAX_TERMS), np.int64)
    labels = np.zeros(len(posts), np.int32)
    text = (uses.authors, uses.starts, uses.terms, uses.weights, len(uses.hashes))
    search(groups, posts, *text, bounds, node_terms, setup.expected, setup.shapes, setup.limits, found, shown, labels)

    places, numbers = np.nonzero(found[:, :, 0])
    members = np.flatnonzero(labels)
    cluster_of = np.searchsorted(places, np.searchsorted(groups, members, "right") - 1) + labels[members] - 1
    posts, names, shown = posts[members], uses.places.tolist(), shown[places, numbers]
    locations = (
        [names[place]] if place < area else region_of(current, posts[cluster_of == at])
        for at, place in enumerate(places.tolist())
    )
    scores, weighted_authors, usual = found[places, numbers].T
    terms = np.where(shown >= 0, setup.nodes[shown + bounds[places, None]], -1)
    by_cluster = (places, np.fromiter(locations, object), scores, weighted_authors, usual, terms)
    return Clusters(topic, cluster_of, posts, *by_cluster, subkinds=np.full(len(scores), -1))


def region_of(current: ScanInput, posts: Array) -> list[str] | None:
    """The watched places of a cluster of the whole area: empty if it is everywhere, None if it is in none of them."""
    uses, placed = current.uses, current.uses.places != UNPLACED
    counts = np.bincount(uses.place_of_post[posts[is_independent(uses.shares[posts])]], minlength=len(placed)) * placed
    sizes = current.sizes * placed
    inside, all_posts = counts.sum(), sizes.sum()
    above = counts * (all_posts - sizes) >= REGION_RATIO * (inside - counts) * sizes
    high = np.flatnonzero(above & (counts >= max(3, counts.max() / 8)))
    if 0 < len(high) <= REGION_PLACES and counts[high].sum() >= REGION_SHARE * inside:
        high = high[np.argsort(-counts[high], kind="stable")]
        return uses.places[high[current.watched[high]]].tolist() or None
    if current.watched.all():
        return []
    # What the unwatched places talk about as much as the watched ones is no event of theirs.
    watched, watched_size = counts[current.watched].sum(), sizes[current.watched].sum()
    stands_out = watched * (all_posts - watched_size) >= REGION_RATIO * (inside - watched) * watched_size
    return [] if watched >= 2 and (stands_out or 2 * watched > inside) else None
