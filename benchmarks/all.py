"""Every benchmark in turn, with its peak memory: uv run python benchmarks/all.py [NAME ...]

Each times its features on small and large inputs, beside a peer or a stated baseline, and has options of its own
(--help). Those that read the evaluation data find it through GROUNDSWELL_DATA.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from common import DATA, show

ANYWHERE = (
    *("job", "waits", "formats", "feeds", "geocoding", "collector", "solver", "solver_scaling"),
    *("forecasts_from_posts", "graph_scan", "regional_scan", "report", "desk", "scale", "deletes"),
)
ON_REAL_DATA = ("forecasts", "values", "sensitivity", "hazards", "detection", "detectors", "kinds")


def run(name):
    print(f"\n# {name}", flush=True)
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, Path(__file__).with_name(f"{name}.py")])
    _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"benchmark": name, "seconds": time.perf_counter() - start, "peak MiB": peak, "failed": "yes" * bool(status)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(ANYWHERE + ON_REAL_DATA)}")
    names = parser.parse_args().names or ANYWHERE + (ON_REAL_DATA if DATA else ())
    rows = [run(name) for name in names]
    show("All", rows)
    sys.exit(any(row["failed"] for row in rows))


if __name__ == "__main__":
    main()
