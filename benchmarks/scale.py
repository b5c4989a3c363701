"""Time and memory on long and on crowded streams, and on Dask: uv run python benchmarks/scale.py [--large]

With --large it runs thirty million posts and a day of five million of 40 words each, and needs 20 GB of scratch space.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import streams
from common import GROUNDSWELL, measure_process, show


def run(folder, name, posts, **options):
    seconds, peak = measure_process([GROUNDSWELL, "-C", folder, "run"], **options)
    size = sum(path.stat().st_size for path in (folder / "store").rglob("*")) / 2**20
    return {
        "case": name,
        "posts": posts,
        "seconds": seconds,
        "s per million": 1e6 * seconds / posts,
        "peak MiB": peak,
        "store MiB": size,
    }


def long_stream(scratch, posts):
    folder = streams.write(scratch / "long", posts // 100, range(100), places=3000)
    row = run(folder, "100 days, 3,000 locations", posts)
    shutil.rmtree(folder)
    return row


def crowded_day(scratch, posts):
    """The day follows enough history for it to be scanned."""
    folder = streams.write(scratch / "crowded", posts // 50, range(21), places=3000, words=40)
    run(folder, "", 1)
    return run(
        streams.write(folder, posts, [21], places=3000, words=40), "one more day, 3,000 locations, 40 words", posts
    )


def cluster(scratch, posts):
    from distributed import LocalCluster

    os.environ["POLARS_MAX_THREADS"] = "1"
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
        ) as dask:
            compute = f'[compute]\nscheduler = "{dask.scheduler_address}"'
            run(streams.write(scratch / f"warm-{workers}", 200, range(40), settings=compute), "", 1)
            folder = streams.write(scratch / f"dask-{workers}", posts // 100, range(100), settings=compute)
            yield run(folder, f"Dask, {workers} workers of one thread", posts) | {"peak MiB": None}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", choices=["long", "crowded", "dask"])
    given = parser.parse_args()
    size = 30_000_000 if given.large else 3_000_000
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(streams.write(scratch / "warm", 200, range(30)), "", 1)
        if given.only in (None, "long"):
            show("A long stream", [long_stream(scratch, size // 10), long_stream(scratch, size)])
        if given.only in (None, "crowded"):
            show("A crowded day", [crowded_day(scratch, size // 6)])
        if given.only in (None, "dask"):
            show("A cluster on this machine", cluster(scratch, 3_000_000))


if __name__ == "__main__":
    main()
