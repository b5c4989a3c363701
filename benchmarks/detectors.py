"""The four detectors and chance, scored against listed events in the Reddit posts. Needs GROUNDSWELL_DATA."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import polars as pl
from common import DATA, GROUNDSWELL, measure_process, show

SETTINGS = """
timezone = "America/New_York"
[posts]
files = ["posts.parquet"]
[places]
level = "as-given"
[detect]
method = "{method}"
[backtest]
events = {events}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also score against the COVID-19 milestones")
    given = parser.parse_args()
    if DATA is None:
        sys.exit("Set GROUNDSWELL_DATA to the folder of evaluation data.")
    posts = pl.read_parquet(DATA / "reddit/posts.parquet", columns=["id", "time", "text", "author", "location"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        posts.write_parquet(folder / "posts.parquet")

        def command(verb, method="nphgs", events="local-events.csv"):
            settings = SETTINGS.format(method=method, events=json.dumps(str(DATA / "reddit" / events)))
            (folder / "groundswell.toml").write_text(settings, encoding="utf-8")
            return measure_process([GROUNDSWELL, "-C", folder, verb])

        command("ingest")
        runs = ((method, *command("run", method)) for method in ("default", "nphgs"))
        rows = [{"method": method, "seconds": seconds, "peak MiB": peak} for method, seconds, peak in runs]
        show(f"A first run over {posts.height:,} stored posts", rows)
        for events in ["local-events.csv", *["outbreak-events.csv"] * given.large]:
            command("backtest", events=events)
            show(events, pl.read_csv(folder / "out/backtest/detection.csv").iter_rows(named=True))


if __name__ == "__main__":
    main()
