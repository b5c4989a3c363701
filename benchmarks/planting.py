"""Small events planted in real posts."""

from datetime import timedelta

import numpy as np
import polars as pl

WORDS_OF_AN_EVENT = 8


def plant(posts, rng, sizes, hours, skip_days):
    """The posts with an event added for each of `sizes`, and the events: location, start, size and words.

    An event is told by `size` new authors within `hours` of a real post of its place, and every place and day is
    as likely. Each author adds two to four of the event's words, the first of them more often, to a short real post.
    """
    used = posts.select(word=pl.col("text").str.to_lowercase().str.extract_all(r"\p{L}{4,}").list.unique())
    counts = used["word"].explode().drop_nulls().value_counts()
    counts = counts.filter(pl.col("count").is_between(posts.height / 5000, posts.height / 200))
    vocabulary = counts.filter(pl.col("word").str.contains("^[a-z]+$"))["word"].sort().to_list()
    fillers = posts.filter(pl.col("text").str.len_chars() < 160)["text"]
    first, last = posts["time"].min() + timedelta(skip_days), posts["time"].max() - timedelta(hours=hours + 4)
    cells = posts.filter(pl.col("time").is_between(first, last)).sample(
        fraction=1, shuffle=True, seed=int(rng.integers(2**31))
    )
    cells = cells.filter(pl.struct("location", pl.col("time").dt.date()).is_first_distinct()).sort("id")
    odds = 1 / np.sqrt(np.arange(1, WORDS_OF_AN_EVENT + 1))
    added, events = [], []
    for size, cell in zip(sizes, cells[rng.permutation(cells.height)[: len(sizes)]].iter_rows(named=True), strict=True):
        words = rng.choice(vocabulary, WORDS_OF_AN_EVENT, replace=False)
        events.append({"location": cell["location"], "start": cell["time"], "size": size, "words": words.tolist()})
        for _ in range(size):
            text = fillers[int(rng.integers(len(fillers)))].split()
            for word in rng.choice(words, rng.integers(2, 5), replace=False, p=odds / odds.sum()):
                text.insert(rng.integers(len(text) + 1), word)
            name, time = f"planted{len(added)}", cell["time"] + timedelta(hours=hours * rng.random())
            added.append({**cell, "id": name, "author": name, "time": time, "text": " ".join(text)})
    return pl.concat([posts, pl.DataFrame(added, schema=posts.schema)]), pl.DataFrame(events)
