"""The main job and its parts, through the command line and through Python: uv run python benchmarks/job.py

The baseline for a whole run only parses the posts and counts their words, with `json` and scikit-learn.
"""

import argparse
import json
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import streams
from common import command, measure, show
from sklearn.feature_extraction.text import CountVectorizer

import groundswell as gs
from groundswell.text import Phrases, tokenise
from groundswell.text.languages import languages

DAYS = 60


def count_words(folder):
    cells = defaultdict(list)
    for path in sorted((folder / "posts").iterdir()):
        with path.open(encoding="utf-8") as lines:
            for post in map(json.loads, lines):
                cells[post["location"], post["time"][:10]].append(post["text"])
    CountVectorizer(strip_accents="unicode").fit_transform(" ".join(texts) for texts in cells.values())


def expand_with_matrices(posts):
    """The paper's product of sparse matrices, day by day, without its reply term."""
    for _, day in posts.group_by(pl.col("time").dt.date()):
        vectorizer = CountVectorizer(binary=True, strip_accents="unicode")
        B = vectorizer.fit_transform(day["text"])
        weights = (B.T @ B[:, [vectorizer.vocabulary_.get("flu", 0)]]).toarray().ravel()
        np.argsort(-weights * np.log(1 + B.shape[0] / np.asarray(B.sum(axis=0)).ravel()))[:20]


def features(folder):
    """Each feature's seconds, peak MiB (for commands), and the seconds of its baseline."""

    def fresh():
        shutil.rmtree(folder / "store", ignore_errors=True)
        return folder

    posts = pl.concat(gs.read_posts(path) for path in sorted((folder / "posts").iterdir()))
    keywords = languages()["en"].starters["flu"]["keywords"]
    counter = CountVectorizer(vocabulary=keywords, strip_accents="unicode")
    script = measure(lambda: count_words(folder))[0]
    return {
        "run (command)": (*command(fresh(), "run"), script),
        "run (Python)": (measure(gs.Workspace(fresh()).run)[0], None, script),
        "ingest (command)": (*command(fresh(), "ingest"), None),
        "detect_events": (measure(lambda: gs.detect_events(posts))[0], None, script),
        "keyword counts": (
            measure(lambda: Phrases(keywords).find(tokenise(posts["text"])))[0],
            None,
            measure(lambda: counter.transform(posts["text"]))[0],
        ),
        "expand_query": (
            measure(lambda: gs.expand_query(posts, ["flu"]))[0],
            None,
            measure(lambda: expand_with_matrices(posts))[0],
        ),
    }


def adding_a_day(scratch, per_day):
    rows = []
    for days in (60, 365):
        folder = streams.write(scratch / f"days-{days}", per_day, range(days))
        command(folder, "run")
        seconds = [command(streams.write(folder, per_day, [day]), "run")[0] for day in range(days, days + 3)]
        rows.append({"days stored": days, "a new day, s": min(seconds), "nothing new, s": command(folder, "run")[0]})
    show(f"Adding a day of {per_day:,} posts", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=120_000, help="the small size; the large one is ten times that")
    size = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        features(streams.write(scratch / "warm", 200, range(30)))
        small, large = (features(streams.write(scratch / str(n), n // DAYS, range(DAYS))) for n in (size, 10 * size))
        show(
            f"{size:,} and {10 * size:,} posts",
            (
                {
                    "feature": feature,
                    "small, s": small[feature][0],
                    "large, s": seconds,
                    "growth": seconds / small[feature][0],
                    "peak MiB": peak,
                    "times the baseline, small": baseline and small[feature][2] / small[feature][0],
                    "large": baseline and baseline / seconds,
                }
                for feature, (seconds, peak, baseline) in large.items()
            ),
        )
        adding_a_day(scratch, size // 30)


if __name__ == "__main__":
    main()
