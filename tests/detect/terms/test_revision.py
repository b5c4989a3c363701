"""A summary from which posts were taken out, against one made without them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from detect.simulated import DAY, PLACES, WORDS, frame, periods

from groundswell.detect.protocol import Remainder
from groundswell.detect.terms import TermDetector
from groundswell.detect.terms.summary import PER_POST
from groundswell.pipeline.summaries import summarise_each
from groundswell.text import tokenise
from tests.support import period_posts

DETECTOR = TermDetector(DAY)


def tangled(rng, size=400):
    """Posts with whole and partial copies, replies, reposts, aliases, repeated ids and authors of several posts."""
    words = np.append(WORDS[:300], ["flood", "storm", "the", "https://example.org/a"] * 4)
    phrases = [" ".join(rng.choice(words, rng.integers(2, 7))) + " of the" * (n % 2) for n in range(40)]
    pieces = [*phrases[:3] * 3, *phrases, *[""] * 100]
    texts = [" ".join([*rng.choice(pieces, 2), *rng.choice(words, rng.integers(0, 5))]) for _ in range(size)]
    places = rng.choice([*PLACES[:3] * 60, *PLACES, None], size).tolist()

    def some(share, prefixes, most):
        return [f"{rng.choice(prefixes)}{rng.integers(most)}" if rng.random() < share else None for _ in range(size)]

    posts = frame(np.zeros(size), texts, some(0.9, ["a"], size), places).with_columns(
        id=pl.Series([f"p{n % (size - 6)}" for n in range(size)]),
        alias=pl.Series([f"q{n}" if n % 3 else None for n in range(size)]),
        reply_to=pl.Series(some(0.25, ["p", "q"], size // 2)),
        repost_of=pl.Series(some(0.1, ["p", "q"], size // 8)),
        platform=pl.Series(rng.choice(["one"] * 200 + ["rare"], size)),
    )
    return next(iter(periods(posts).values())).posts


def prepared(posts):
    return period_posts(0, posts, tokenise(posts["text"]))


def as_past(summary):
    """All that a scan reads of an earlier period. An author's posts in a place may come in any order."""
    uses = list(zip(summary["hashes"][summary["terms"]].tolist(), summary["weights"].tolist(), strict=True))
    places = np.repeat(summary["places"], np.diff(summary["bounds"])).tolist()
    writers = list(zip(places, summary["authors"].tolist(), strict=True))
    platforms, starts = summary["platform_names"][summary["platforms"]].tolist(), summary["starts"]
    rest = list(zip(*(summary[name].tolist() for name in PER_POST), strict=True))
    posts = sorted((writers[n], platforms[n], rest[n], uses[starts[n] : starts[n + 1]]) for n in range(len(places)))
    names = [summary[name].tolist() for name in ("places", "platform_names", "hashes")]
    return writers, posts, names


def revised(summary, left, noticed, loaded):
    def load(chosen):
        loaded.append(chosen.mean())
        return prepared(left.filter(chosen))

    return DETECTOR.revise(summary, Remainder(left, noticed, load))


@pytest.mark.parametrize("seed", range(6))
def test_repeated_revisions_equal_summaries_from_scratch(seed):
    rng, loaded, refused = np.random.default_rng(seed), [], 0
    posts = tangled(rng)
    summary = DETECTOR.summarise(prepared(posts), {})
    for count in rng.choice([1, 1, 2, 3, 12], 30):
        rows = rng.choice(posts.height, count, replace=False)
        removed, moved = (np.isin(np.arange(posts.height), part) for part in (rows[: count // 3 * 2 + 1], rows))
        noticed = posts.with_columns(removed=removed).filter(moved)
        posts = posts.with_columns(location=pl.when(~pl.Series(moved)).then("location")).filter(~removed)
        summary, fresh = revised(summary, posts, noticed, loaded), DETECTOR.summarise(prepared(posts), {})
        if summary is None:
            assert posts["id"].is_in(noticed.filter("removed")["id"].implode()).any()
            summary, refused = fresh, refused + 1
        assert as_past(summary) == as_past(fresh)
        assert set(summary["run_ids"]) <= set(posts["id"])
    assert refused < 8
    assert np.median(loaded) < 0.5


def test_the_last_post_can_go():
    posts = tangled(np.random.default_rng(0)).head(1)
    summary = revised(DETECTOR.summarise(prepared(posts), {}), posts.clear(), posts.with_columns(removed=True), [])
    assert as_past(summary) == ([], [], [[], [], []])


@pytest.mark.parametrize("muting", [False, True])
def test_periods_summarised_together_are_as_each_alone(muting):
    rng = np.random.default_rng(0)
    days = [tangled(rng, size) for size in (200, 16, 300)]
    days.append(days[0])  # copies and parents in another period do not count
    period = np.repeat(np.arange(4, dtype=np.int32), [day.height for day in days])
    together = prepared(pl.concat(days))
    together = replace(together, posts=together.posts.with_columns(period=period))
    topic, kept = rng.random(len(period)) < 0.3, (period != 1) & (rng.random(len(period)) < 0.9) | (not muting)
    found = summarise_each(DETECTOR, together, {"flu": topic}, kept if muting else None)
    for number, (day, summary) in enumerate(zip(days, found, strict=True)):
        own = period == number
        alone = DETECTOR.summarise(prepared(day).where(kept[own]), {"flu": topic[own & kept]})
        assert summary.keys() == alone.keys()
        for name in alone.keys() - {"runs"}:  # their numbers are arbitrary
            np.testing.assert_array_equal(summary[name], alone[name], err_msg=name)
