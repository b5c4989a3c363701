"""The scan of one period, from its nodes and their past to its best clusters."""

from dataclasses import dataclass

import numpy as np

from groundswell.detect.stream import search as kernels
from groundswell.detect.stream.expectation import by_lag, comparisons, expected_voices, usual_authors
from groundswell.detect.stream.history import History
from groundswell.detect.stream.nodes import Nodes
from groundswell.detect.stream.rhythm import Rhythm
from groundswell.detect.stream.summary import UNPLACED, Uses
from groundswell.detect.stream.weights import Array

CLUSTERS_IN_A_PLACE = 3
CLUSTERS_OVERALL = 8
VOLUME_SHAPE = 20.0
VOLUME_WEIGHT = 1.0
REACH = 2.0  # authors of a rise in volume that each voice of a cluster can account for


@dataclass(frozen=True)
class Present:
    """The latest periods as a scan sees them."""

    period: int
    uses: Uses
    nodes: Nodes
    heard: Array  # per post
    watched: Array  # per place
    usable: Array  # per lag: whether that period is fit to compare with


@dataclass(frozen=True)
class Clusters:
    """Clusters, best first, and the posts of their authors, sorted by cluster and then by author."""

    topic: str | None
    places: Array  # the whole area is one more than the last
    scores: Array
    voices: Array
    expected: Array
    nodes: Array  # (clusters, terms), padded with -1
    owners: Array  # per post, like the next
    posts: Array


def find_clusters(present: Present, history: History, rows: Array, rhythm: Rhythm, most: int) -> list[Clusters]:
    """The `most` best clusters of all posts, and of each topic's."""
    uses, nodes = present.uses, present.nodes
    places = history.place_rows(uses.places)
    mass, authors = (
        by_lag(table, history, places, present.period, rhythm) for table in (history.mass, history.authors)
    )
    sets = comparisons(rhythm, present.usable)
    expected = expected_voices(nodes, history, rows, mass, present.period, sets, rhythm)
    usual = usual_authors(nodes, authors, sets)
    settled = mass[:, rhythm.settled :] @ present.usable[rhythm.settled :] > 0
    eligible = present.heard & settled[uses.place_of_post]
    by_author = np.argsort(uses.authors)
    streams = [(None, eligible), *zip(uses.topic_names.tolist(), uses.topics & eligible, strict=True)]
    return [_search(present, topic, chosen, by_author, expected, usual, most) for topic, chosen in streams]


def _search(
    present: Present, topic: str | None, chosen: Array, by_author: Array, expected: Array, usual: Array, most: int
) -> Clusters:
    uses, nodes, area = present.uses, present.nodes, len(present.uses.places)
    local = np.flatnonzero(chosen)
    posts = np.concatenate([local, by_author[chosen[by_author]]])
    groups = np.append(np.searchsorted(local, uses.bounds), len(posts))
    depth = max(CLUSTERS_IN_A_PLACE, 2 * most // (np.count_nonzero(present.watched) + 1))
    limits = np.append(np.full(area, depth), max(depth, CLUSTERS_OVERALL))
    found, shown = np.zeros((area + 1, limits[-1], 3)), np.empty((area + 1, limits[-1], kernels.MOST_TERMS), np.int64)
    labels = np.zeros(len(posts), np.int32)
    text = (uses.authors, uses.starts, uses.terms, uses.weights, len(uses.hashes))
    kernels.search(groups, posts, *text, nodes.bounds, nodes.terms, expected, limits, found, shown, labels, kernels.P)

    members = np.flatnonzero(labels)
    owners = (np.searchsorted(groups, members, "right") - 1) * limits[-1] + labels[members] - 1
    posts, overall = posts[members], members >= groups[-2]
    found[area, ~_widespread(present, labels[members[overall]] - 1, posts[overall], limits[-1])] = 0
    place, cluster = np.nonzero(found[:, :, 0])
    scores, voices, ordinary = found[place, cluster].T
    scores = scores + _volume_evidence(nodes.authors[place], usual[place], voices)

    best = np.argsort(-scores, kind="stable")[:most]
    place, cluster = place[best], cluster[best]
    rank = np.full(found[:, :, 0].size, len(best))
    rank[place * limits[-1] + cluster] = np.arange(len(best))
    kept = np.argsort(rank[owners], kind="stable")[: np.count_nonzero(rank[owners] < len(best))]
    terms = np.where(shown[place, cluster] >= 0, shown[place, cluster] + nodes.bounds[place, None], -1)
    return Clusters(topic, place, scores[best], voices[best], ordinary[best], terms, rank[owners[kept]], posts[kept])


def _volume_evidence(authors: Array, usual: Array, voices: Array) -> Array:
    """The surprise at a place's number of authors, as far as its cluster accounts for it: volume alone scores nothing."""
    seen = np.minimum(authors, usual + REACH * voices)
    return VOLUME_WEIGHT * np.array([kernels.surprise(*pair, VOLUME_SHAPE) for pair in zip(seen, usual, strict=True)])


def _widespread(present: Present, clusters: Array, posts: Array, size: int) -> Array:
    """Which clusters of the whole area are not mostly one place's, and reach the watched places."""
    uses, placed = present.uses, present.uses.places != UNPLACED
    cells = clusters * len(uses.places) + uses.place_of_post[posts]
    counts = np.bincount(cells, minlength=size * len(uses.places)).reshape(size, -1)
    volume = np.diff(uses.bounds)
    inside, watched = counts[:, placed].sum(axis=1), present.watched & placed
    spread = 2 * counts[:, placed].max(axis=1, initial=0) <= counts.sum(axis=1)
    reaches = 2 * counts[:, watched].sum(axis=1) * volume[placed].sum() >= inside * volume[watched].sum()
    return spread & reaches & (watched.any() | present.watched.all())
