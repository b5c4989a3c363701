"""Simulated background posts in a row of places, events to add to them, and the default detector run in memory."""

from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.alerts import raise_alerts
from groundswell.detect.terms import TermDetector
from groundswell.text import tokenise
from tests.support import period_posts

START = datetime(2024, 1, 7, tzinfo=UTC)
DAY, HOUR, WEEK = Clock("day"), Clock("hour"), Clock("week")
PLACES = [f"place{letter}" for letter in "abcdefghijkl"]
NEIGHBOURS = pl.DataFrame(list(pairwise(PLACES)), schema=["location", "neighbour"], orient="row").with_columns(
    holds=False
)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprt" for vowel in "aeiou"]
WORDS = np.array([f"{one}{two}x" for one in SYLLABLES for two in SYLLABLES])
ODDS = 1 / np.arange(10, len(WORDS) + 10)
STORY = ["zeppelin", "mooring", "tangled", "steeple", "ropes", "ballast"]

_SUMMARIES = {}  # by a period's content, since most tests share most periods of the background


def frame(days, texts, authors, places):
    times = [START + timedelta(float(day)) for day in days]
    columns = {"time": times, "text": texts, "author": authors, "location": places}
    return pl.DataFrame(columns, schema_overrides={"author": pl.String, "location": pl.String})


def fillers(rng, size, length=6):
    return rng.choice(WORDS, (size, length), p=ODDS / ODDS.sum()).tolist()


@cache
def background(days=28, per_day=360, seed=0):
    rng, size = np.random.default_rng(seed), days * per_day
    authors = rng.integers(0, 20_000, size)
    texts = [" ".join(words) for words in fillers(rng, size)]
    return frame(rng.random(size) * days, texts, [f"a{n}" for n in authors], [PLACES[n % len(PLACES)] for n in authors])


def story(day, place, size=12, words=STORY, length=1.0, each=3):
    """Posts by new authors, each with some of the words among others of their own."""
    name = f"{place}{day}{words[0]}"
    rng = np.random.default_rng(list(name.encode()))
    texts = [" ".join(rng.permutation([*own, *rng.choice(words, each, replace=False)])) for own in fillers(rng, size)]
    return frame(day + length * rng.random(size), texts, [f"{name}{n}" for n in range(size)], [place] * size)


def periods(*parts, clock=DAY, key=0):
    posts = pl.concat(parts, how="diagonal")
    numbers = pl.int_range(pl.len()).cast(pl.String)
    posts = posts.with_columns(id=pl.coalesce("id", numbers) if "id" in posts.columns else numbers)
    names = [name for name in schema.HASHED if name in posts.columns]
    posts = posts.with_columns(pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash(key)) for name in names)
    posts = schema.conform(posts, schema.STORED_POSTS).sample(fraction=1, shuffle=True, seed=key)
    groups = posts.with_columns(period=clock.of_times(pl.col("time"))).partition_by("period", as_dict=True)
    return {
        period: period_posts(period, groups[period,], tokenise(groups[period,]["text"])) for (period,) in sorted(groups)
    }


def summarise(detector, posts, topics=()):
    """A topic is a word, and selects the posts that have it."""
    return {
        period: detector.summarise(part, {word: part.posts["text"].str.contains(word).to_numpy() for word in topics})
        for period, part in posts.items()
    }


def scan(*parts, clock=DAY, key=0, watch=(), topics=(), neighbours=NEIGHBOURS):
    """The candidates, and the periods scanned."""
    detector = TermDetector(clock, watch, neighbours=neighbours)
    summaries = {}
    for period, part in periods(*parts, clock=clock, key=key).items():
        content = (part.posts.hash_rows().bitwise_xor(), *topics)
        if content not in _SUMMARIES:
            _SUMMARIES[content] = summarise(detector, {period: part}, topics)[period]
        summaries[period] = _SUMMARIES[content]
    ready = list(summaries)[detector.warm_up :]
    return schema.stack(detector.scan(ready, summaries.get), schema.CANDIDATES), ready


def alerts(*parts, clock=DAY, **options):
    """The alerts, with the `day` on which their period begins."""
    raised = raise_alerts(*scan(*parts, clock=clock, **options), clock, 2, NEIGHBOURS)
    return raised.with_columns(day=(pl.col("period") - clock.period(START)) * clock.days)
