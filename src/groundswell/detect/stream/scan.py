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
CLUSTERS_OVERALL = 6
# Negative binomial shapes. What the whole area talks about swings much more than a place does, given all the others.
LOCAL_SHAPE = 20.0
OVERALL_SHAPE = 2.0
REACH = 2.0  # authors of a rise in volume that each voice of a cluster can account for
# A cluster of the whole area is a region's if a few places, each well above the rest, have most of its placed posts.
REGION_PLACES = 10
REGION_RATIO = 3.0
REGION_SHARE = 0.6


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
    places: Array  # where each was sought; the whole area is one more than the last
    locations: list[list[str]]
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
    shapes = np.append(np.full(area, LOCAL_SHAPE), OVERALL_SHAPE)
    found, shown = np.zeros((area + 1, limits[-1], 3)), np.empty((area + 1, limits[-1], kernels.MOST_TERMS), np.int64)
    labels = np.zeros(len(posts), np.int32)
    text = (uses.authors, uses.starts, uses.terms, uses.weights, len(uses.hashes))
    kernels.search(groups, posts, *text, nodes.bounds, nodes.terms, expected, shapes, limits, found, shown, labels)

    members = np.flatnonzero(labels)
    owners, posts = (np.searchsorted(groups, members, "right") - 1) * limits[-1] + labels[members] - 1, posts[members]
    regions = {}
    for number in np.flatnonzero(found[area, :, 0]).tolist():
        regions[number] = _region(present, posts[owners == area * limits[-1] + number])
        found[area, number, 0] *= regions[number] is not None
    place, cluster = np.nonzero(found[:, :, 0])
    scores, voices, ordinary = found[place, cluster].T
    scores = scores + _volume_evidence(nodes.authors[place], usual[place], voices)

    best = np.argsort(-scores, kind="stable")[:most]
    place, cluster, names = place[best], cluster[best], uses.places.tolist()
    rank = np.full(found[:, :, 0].size, len(best))
    rank[place * limits[-1] + cluster] = np.arange(len(best))
    kept = np.argsort(rank[owners], kind="stable")[: np.count_nonzero(rank[owners] < len(best))]
    return Clusters(
        topic=topic,
        places=place,
        locations=[[names[at]] if at < area else regions[n] or [] for at, n in zip(place, cluster, strict=True)],
        scores=scores[best],
        voices=voices[best],
        expected=ordinary[best],
        nodes=np.where(shown[place, cluster] >= 0, shown[place, cluster] + nodes.bounds[place, None], -1),
        owners=rank[owners[kept]],
        posts=posts[kept],
    )


def _volume_evidence(authors: Array, usual: Array, voices: Array) -> Array:
    """The surprise at a place's number of authors, as far as its cluster accounts for it. Volume alone is nothing."""
    seen = np.minimum(authors, usual + REACH * voices)
    return np.array([kernels.surprise(*pair, LOCAL_SHAPE) for pair in zip(seen.tolist(), usual.tolist(), strict=True)])


def _region(present: Present, posts: Array) -> list[str] | None:
    """The watched places of a cluster of the whole area: none if it is everywhere, and None if it is elsewhere."""
    uses, placed = present.uses, present.uses.places != UNPLACED
    counts = np.bincount(uses.place_of_post[posts], minlength=len(placed)) * placed
    volume = np.diff(uses.bounds) * placed
    inside, everyone = counts.sum(), volume.sum()
    above = counts * (everyone - volume) >= REGION_RATIO * (inside - counts) * volume
    high = np.flatnonzero(above & (counts >= max(3, counts.max() / 8)))
    if 0 < len(high) <= REGION_PLACES and counts[high].sum() >= REGION_SHARE * inside:
        high = high[np.argsort(-counts[high], kind="stable")]
        return uses.places[high[present.watched[high]]].tolist() or None
    reaches = 2 * counts[present.watched].sum() * everyone >= inside * volume[present.watched].sum()
    return [] if reaches and present.watched.any() else None
