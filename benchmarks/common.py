"""What the benchmarks share: the evaluation data, timing, and printing."""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ["GROUNDSWELL_DATA"]).resolve() if os.environ.get("GROUNDSWELL_DATA") else None
GROUNDSWELL = str(Path(sys.executable).with_name("groundswell"))

# A child's peak memory starts at its parent's, so a small process stands between the benchmark and what it measures.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(function):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def measure_process(argv, **options):
    """The seconds that a command takes, and its peak memory in MiB."""
    meter = [sys.executable, "-S", "-c", _METER, *map(str, argv)]
    seconds, peak = subprocess.run(meter, check=True, stdout=subprocess.PIPE, **options).stdout.split()
    return float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def command(folder, *arguments, **options):
    return measure_process([GROUNDSWELL, "-C", folder, *arguments], **options)


def show(title, rows):
    """Print dictionaries as a Markdown table."""
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns, *([_cell(row.get(name)) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for line in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)
