"""How long each command and each public function keeps a user waiting: uv run python benchmarks/waits.py

Each is timed in a new process, with its imports, on a small and a large input.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import streams
from common import GROUNDSWELL, command, measure_process, show

import groundswell as gs

DAYS = 60
_POSTS = "posts = pl.read_parquet('posts.parquet')"
_MODEL = "X, y, task = np.load('model.npz').values()"
_GRID = (
    "import scipy.sparse as sp; side = int(SIZE**0.5 / 4); line = sp.eye(side, k=1) + sp.eye(side, k=-1);"
    "p = np.random.default_rng(0).random(side**2); p[:side] /= 1000"
)
CALLS = {  # what prepares each, and the call
    "read_posts": ("", "gs.read_posts('workspace/posts')"),
    "read_events": ("", "gs.read_events('records.csv')"),
    "classify": (_POSTS, "gs.classify(posts['text'])"),
    "geocode": (_POSTS, "gs.geocode(posts['profile_location'])"),
    "find_places": (_POSTS, "gs.find_places(posts['text'])"),
    "find_plans": (_POSTS, "gs.find_plans(posts)"),
    "expand_query": (_POSTS, "gs.expand_query(posts, 'flu')"),
    "detect_events": (_POSTS, "gs.detect_events(posts)"),
    "forecast_values": ("records = pl.read_csv('records.csv', try_parse_dates=True)", "gs.forecast_values(records)"),
    "GraphScanner": (_GRID, "gs.GraphScanner(sp.kronsum(line, line)).scan(p)"),
    "MultiTaskLogisticRegression": (_MODEL, "gs.MultiTaskLogisticRegression(task_column=0).fit(np.c_[task, X], y)"),
    "multitask_path": (_MODEL, "gs.multitask_path(X, y, task, np.geomspace(0.01, 0.001, 10))"),
    "TimeBlockSplit": (_MODEL, "list(gs.TimeBlockSplit(np.arange(len(y)) // 10).split(X))"),
    "Workspace": ("", "gs.Workspace('workspace').alerts()"),
}


def serve(folder):
    """Until the desk says where it listens."""
    start = time.perf_counter()
    with subprocess.Popen([GROUNDSWELL, "-C", folder, "serve", "--port", "0"], stdout=subprocess.PIPE) as desk:
        assert desk.stdout.readline()
        seconds = time.perf_counter() - start
        desk.terminate()
    return seconds, None


def commands(folder, size):
    streams.write(folder, size // DAYS, range(DAYS))
    event = streams.posts(50, DAYS - 10, places=1, piece=99)
    event.with_columns(text="Big earthquake here " + pl.col("text")).write_ndjson(folder / "posts/event.jsonl")
    (empty := folder.with_name("empty")).mkdir()
    yield "--help", command(folder, "--help")
    yield "init", command(empty, "init", folder / "posts")
    yield "ingest", command(folder, "ingest")
    shutil.rmtree(folder / "store")
    yield "run, the first", command(folder, "run")
    yield "run, nothing new", command(folder, "run")
    yield "run, one new day", command(streams.write(folder, size // DAYS, [DAYS]), "run")
    alert, author = gs.Workspace(folder).alerts()["id"][0], streams.posts(size // DAYS, DAYS // 2)["author"][0]
    for arguments in (
        ["status"],
        ["alerts"],
        ["show", alert],
        ["search", "flu"],
        ["why", "Ward 1", "2025-02-20", "flu"],
        ["mark", alert, "right"],
        ["forget", "--author", author, "--yes"],
    ):
        yield arguments[0], command(folder, *arguments)
    yield "serve, until it listens", serve(folder)


def write_inputs(folder, size, demo):
    """Posts with the demo's words, a weekly record for every twenty posts, and a row of features for every ten."""
    rng, posts = np.random.default_rng(0), gs.read_posts(demo / "posts.csv")
    number = pl.int_range(pl.len()).cast(pl.String)
    posts = posts.select("time", "text", "author", "profile_location").sample(size, with_replacement=True, seed=0)
    posts.with_columns(id=number, text=pl.col("text") + " " + number).write_parquet(folder / "posts.parquet")
    places, weeks = max(size // 20 // 200, 1), np.datetime64("2020-01-04") + 7 * np.arange(200)
    values = rng.poisson(50 + 40 * np.sin(np.arange(200) / 8.3), (places, 200)).ravel()
    records = {"location": np.repeat([f"Ward {n}" for n in range(places)], 200), "date": np.tile(weeks, places)}
    pl.DataFrame({**records, "value": values}).write_csv(folder / "records.csv")
    X = rng.poisson(0.3, (size // 10, 100)).astype(float)
    np.savez(folder / "model.npz", X, rng.random(len(X)) < 0.1 + 0.2 * X[:, 0], np.arange(len(X)) % 10)


def waits(folder, size, demo):
    yield from commands(folder / "workspace", size)
    write_inputs(folder, size, demo)
    for name, (preparation, call) in CALLS.items():
        code = f"import groundswell as gs, numpy as np, polars as pl; SIZE = {size}\n{preparation}\n{call}"
        yield f"gs.{name}", measure_process([sys.executable, "-c", code], cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs=2, default=(12_000, 360_000), metavar=("SMALL", "LARGE"))
    sizes = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "kernels")
        demos = {"the very first": command(scratch, "demo", "first"), "another": command(scratch, "demo", "second")}
        show("The demo", ({"demo": name, "seconds": s, "peak MiB": peak} for name, (s, peak) in demos.items()))
        dict(waits(scratch / "compiling", sizes[0], scratch / "first"))
        small, large = (dict(waits(scratch / str(n), size, scratch / "first")) for n, size in enumerate(sizes))
        columns = ("", *(f"{size:,} posts, s" for size in sizes), "peak MiB")
        show("Waits", (dict(zip(columns, (name, small[name][0], *large[name]), strict=True)) for name in small))


if __name__ == "__main__":
    main()
