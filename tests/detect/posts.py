"""Simulated periods of posts, as detectors get them."""

import zlib
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.text import tokenise
from tests.support import period_posts

COLUMNS = {**schema.STORED_POSTS, **dict.fromkeys(("country", "state", "city"), pl.String)}
CITIES = {"Akron": "Ohio", "Dayton": "Ohio", "Austin": "Texas", "Waco": "Texas", "Reno": "Nevada"}
WORDS = [f"word{number}" for number in range(400)] + ["love", "awful", "good", "sad", "#tag", "https://news.example/a"]

_SUMMARIES = {}  # tests share many periods


def post(name, author, city, text, **fields):
    place = {"location": city, "city": city, "state": CITIES.get(city), "country": city and "US"}
    return {"id": name, "author": author, "handle": author and f"@{author}", "text": text, **place, **fields}


@cache
def ordinary(day, size=120):
    """A day like any other, with replies, reposts and mentions."""
    rng, rows = np.random.default_rng(day), []
    popularity = rng.zipf(1.3, (size, 6)) % len(WORDS)
    for number in range(size):
        author, earlier = int(rng.integers(150)), f"{day}-{rng.integers(-5, max(number, 1))}"
        link = {str(rng.choice(["reply_to", "repost_of"])): earlier} if rng.random() < 0.3 else {}
        text = " ".join(
            [*(WORDS[word] for word in popularity[number]), str(rng.choice(WORDS[-6:])), f"#tag{rng.integers(999)}"]
        )
        mentions = [f"@user{rng.integers(200)}"] if rng.random() < 0.2 else []
        city, followers = str(rng.choice(list(CITIES))), 10 * author + int(rng.integers(10))
        rows.append(
            post(f"{day}-{number}", f"user{author}", city, text, mentions=mentions, followers=followers, **link)
        )
    return tuple(rows)


def period_of(day, rows, key=0):
    """`key` changes the hashes and the order of the rows."""

    def hashed(value):
        return list(map(hashed, value)) if isinstance(value, list) else value and zlib.crc32(f"{value}{key}".encode())

    start = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(day)
    rows = [
        {**row, "time": start + timedelta(minutes=number // 4)}
        | {name: hashed(row.get(name)) for name in (*schema.HASHED, "mentions")}
        for number, row in enumerate(rows)
    ]
    posts = pl.DataFrame(rows, schema=COLUMNS).sample(fraction=1, shuffle=True, seed=key)
    return period_posts(day, posts, tokenise(posts["text"]))


def run(detector, days, periods, key=0, topic=None):
    """`days` maps periods to rows. `topic` is a word that selects a topic's posts."""
    summaries = {}
    for day, rows in days.items():
        content = (type(detector), day, repr(rows), key, topic)
        if content not in _SUMMARIES:
            posts = period_of(day, rows, key)
            topics = {topic: posts.posts["text"].str.contains(topic).to_numpy()} if topic else {}
            _SUMMARIES[content] = detector.summarise(posts, topics)
        summaries[day] = _SUMMARIES[content]
    return pl.concat(detector.scan(periods, summaries.get))
