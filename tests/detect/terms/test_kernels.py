"""The detector's arithmetic against plain Python and SciPy."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from detect.simulated import DAY, PLACES, background, frame, periods, summarise
from scipy.stats import nbinom

from groundswell.detect.terms import TermDetector, search
from groundswell.detect.terms.history import read_history
from groundswell.detect.terms.summary import Uses, merge
from groundswell.detect.terms.weights import ONE
from groundswell.detect.terms.windows import WINDOWS


def uses_of(posts):
    return [Uses.of(summary) for summary in summarise(TermDetector(DAY), periods(posts)).values()]


def counts_of(uses):
    """Each (place, term)'s weight."""
    counts, words = Counter(), uses.spell(uses.terms)
    for post, place in enumerate(uses.places[uses.place_of_post].tolist()):
        for at in range(uses.starts[post], uses.starts[post + 1]):
            counts[place, words[at]] += int(uses.weights[at]) / ONE
    return counts


def weights_of(texts, authors):
    (uses,) = uses_of(frame([0] * len(texts), texts, authors, ["here"] * len(texts)))
    return {word: count for (_, word), count in counts_of(uses).items()}


@pytest.mark.parametrize(("seen", "expected", "shape"), [(6, 0.1, 50), (300, 40, 2), (3, 2.5, 10)])
def test_surprise_is_a_negative_binomial_likelihood_ratio(seen, expected, shape):
    raised, usual = (nbinom.logpmf(seen, shape, shape / (shape + mean)) for mean in (seen, expected))
    assert search.surprise(seen, expected, shape) == pytest.approx(raised - usual)
    assert search.surprise(expected, seen, shape) == 0


def test_an_author_counts_once_and_a_long_post_less():
    assert weights_of(["fog fog", "fog mist", "the fog"], ["a", "a", "b"]) == {"fog": 2, "mist": 1}
    assert set(weights_of([" ".join(f"w{n}" for n in range(24))], ["a"]).values()) == {0.5}


@pytest.mark.parametrize(("copies", "total"), [(1, 1), (2, 1), (7, 1), (40, 1), (300, 0)])
def test_copies_share_a_weight_but_short_posts_do_not(copies, total):
    texts = ["buy cheap magic beans", "Earthquake!", "there is a tornado over here"] * copies
    weights = weights_of(texts, list(map(str, range(len(texts)))))
    assert weights.get("beans", 0) == pytest.approx(total, abs=0.01)
    assert weights["earthquake"] == copies
    assert weights["tornado"] == pytest.approx(copies**0.75, rel=0.05)


def test_merged_periods_keep_every_use():
    parts = uses_of(background(days=3))
    assert counts_of(merge(parts)) == pytest.approx(sum(map(counts_of, parts), Counter()))


def test_history_matches_counting():
    posts = background(days=6).filter((pl.col("time").dt.day() != 9) | (pl.col("location") != PLACES[0]))
    summaries = summarise(TermDetector(DAY), periods(posts))
    first = min(summaries)
    del summaries[first + 1]
    _, (current,) = next(
        (excluded, list(own)) for excluded, own in TermDetector(DAY).inputs([first + 4, first + 5], summaries.get)
    )
    uses, nodes = current.uses, current.nodes
    history, (rows,) = read_history([current], replace(WINDOWS["day"], window=4), summaries.get, frozenset())
    counted = [counts_of(Uses.of(summaries[p])) if p in summaries else Counter() for p in range(first, first + 6)]
    assert np.count_nonzero(~current.stack.is_area[nodes.places]) > 20
    for place, word, row in zip(nodes.places, uses.spell(nodes.terms), rows, strict=True):
        stored, span = np.zeros(6), slice(history.starts[row], history.starts[row + 1])
        stored[history.columns[span]] = history.counts[span]
        names = PLACES if current.stack.is_area[place] else [uses.places[place]]
        assert stored == pytest.approx([sum(counts[name, word] for name in names) for counts in counted])
    assert history.volume[:, -1] == pytest.approx([counts.total() for counts in counted])


def score(order, users, expected):
    """A cluster's score, from the sets of each term's authors."""
    union = set().union(*(users[term] for term in order))
    own = 0
    for position, term in enumerate(order):
        likeness = max((len(users[term] & users[t]) / len(users[term] | users[t]) for t in order[:position]), default=0)
        own += search.surprise(len(users[term]), expected[term], 50.0) * (1 - likeness)
    together = search.surprise(len(union), expected[list(order)].sum(), 50.0)
    return (1 - search.OWN_WEIGHT) * together + search.OWN_WEIGHT * own - search.TERM_COST * (len(order) - 1)


def test_the_search_comes_close_to_the_best_subset():
    ratios = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        used = rng.random((30, 7)) < 0.03
        used[:8, :4] |= rng.random((8, 4)) < 0.6
        expected = np.r_[rng.uniform(0.02, 0.3, 4), np.ones(3)]
        users, authors = [set(np.flatnonzero(column)) for column in used.T], np.arange(30)
        terms, starts = np.nonzero(used)[1].astype(np.int32), np.r_[0, used.sum(axis=1).cumsum()]
        weights = np.full(len(terms), ONE, np.uint16)
        uses = SimpleNamespace(
            authors=authors.astype(np.uint64), starts=starts, terms=terms, weights=weights, hashes=range(7)
        )
        nodes = (np.array([0, 7]), np.arange(7), expected)
        found, _, labels = search.search(np.array([0, 30]), authors, uses, *nodes, np.array([50.0]), np.array([0, 1]))

        ranked = sorted(filter(users.__getitem__, range(7)), key=lambda t: -score([t], users, expected))
        best = max(score(subset, users, expected) for size in range(1, 8) for subset in combinations(ranked, size))
        assert found[0, 1] == np.count_nonzero(labels)
        ratios.append(found[0, 0] / best)
    assert max(ratios) < 1.05  # the score depends a little on the order of the terms
    assert min(ratios) > 0.8
    assert np.median(ratios) == pytest.approx(1, abs=0.01)
