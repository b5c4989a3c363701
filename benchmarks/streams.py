"""Simulated streams of posts with the statistics of real ones: words, places and authors all follow Zipf's law."""

from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

START = datetime(2025, 1, 1, tzinfo=UTC)
SETTINGS = '[posts]\nfiles = ["posts/"]\n[topics.flu]\nseeds = ["flu", "influenza"]\n'
_VOCABULARY, _WORDS, _AT_ONCE = 500_000, 18, 250_000


@cache
def vocabulary():
    rng = np.random.default_rng(0)
    syllables = np.array([a + b for a in "bcdfghklmnprstvz" for b in ["a", "e", "i", "o", "u", "é", "an", "or"]])
    sizes = np.minimum(1 + np.log10(np.arange(_VOCABULARY) + 1).astype(int) * 2 // 3, 4)
    words = ["".join(row[:size]) for row, size in zip(rng.choice(syllables, (_VOCABULARY, 4)), sizes, strict=True)]
    words[300], words[5000] = "flu", "influenza"
    return pl.Series([f"#{word}" if rank % 50 == 49 else word for rank, word in enumerate(words)])


def _zipf(rng, size, most):
    return (most ** rng.random(size)).astype(np.int64) - 1


def posts(size, day=0, places=300, piece=0, words=_WORDS):
    """Posts of one day, `words` long on average. One in ten answers another."""
    rng = np.random.default_rng([day, piece])
    rows = np.repeat(np.arange(size), 1 + rng.poisson(words - 1, size))
    drawn = pl.DataFrame({"row": rows, "text": vocabulary().gather(_zipf(rng, len(rows), _VOCABULARY))})
    texts = drawn.set_sorted("row").group_by("row", maintain_order=True).agg("text")["text"].list.join(" ")
    authors = rng.integers(0, 4 * max(size, 1000), size) + 10**7 * rng.integers(0, 8, size)
    table = pl.DataFrame({"text": texts, "author": authors, "seconds": np.sort(rng.random(size)) * 86_400})
    name = pl.lit(f"{day}-{piece}-")
    return table.select(
        id=name + pl.int_range(size).cast(pl.String),
        time=pl.lit(START + timedelta(day)) + pl.duration(seconds=pl.col("seconds").cast(pl.Int64)),
        text="text",
        author=pl.format("u{}", "author"),
        location=pl.format("Ward {}", pl.Series(_zipf(rng, size, places + 1))),
        reply_to=pl.when(pl.Series(rng.random(size) < 0.1)).then(
            name + pl.Series(rng.permutation(size)).cast(pl.String)
        ),
    )


def write(folder, per_day, days, places=300, settings="", words=_WORDS):
    """A workspace with a JSON Lines file for each of the given days."""
    (folder / "posts").mkdir(parents=True, exist_ok=True)
    (folder / "groundswell.toml").write_text(SETTINGS + settings)
    for day in days:
        with (folder / f"posts/{day:04}.jsonl").open("wb") as file:
            for piece, start in enumerate(range(0, per_day, _AT_ONCE)):
                posts(min(_AT_ONCE, per_day - start), day, places, piece, words).write_ndjson(file)
    return folder
