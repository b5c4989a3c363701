"""The regional scan on simulated counts, beside the same scan without a map, which tests each place alone.

Places lie on a grid and differ widely in size. Counts swing from day to day, and follow a weekly cycle. Each planted
rise multiplies the counts of a block of 3 x 3 places on one day. It is found if a candidate that holds one of those
places beats a threshold which the untouched counts pass once in ten days.
"""

import argparse

import networkx as nx
import numpy as np
import polars as pl
from common import measure, show

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.regional import scan_regions

FIRST = 30  # the first day that is scanned


def scan(counts, neighbours):
    period, place = np.nonzero(counts)
    table = pl.DataFrame({"period": period, "location": place, "keyword": "flu", "count": counts[period, place]})
    coverage = pl.DataFrame({"period": range(len(counts)), "share": 1.0})
    arguments = (schema.conform(table, schema.COUNTS), None, coverage, neighbours, Clock(), range(FIRST, len(counts)))
    return measure(lambda: scan_regions(*arguments, "flu"))


def compare(side, days, rng):
    numbers = np.arange(side * side).reshape(side, side)
    edges = [(numbers[one], numbers[other]) for one, other in nx.grid_2d_graph(side, side).edges]
    grid = pl.DataFrame(np.array(edges), schema=["location", "neighbour"], orient="row").cast(pl.String)
    weekly = 1 + 0.2 * np.sin(2 * np.pi * np.arange(FIRST + days) / 7)
    means = weekly[:, None] * rng.lognormal(1, 1, side * side) * rng.gamma(25, 1 / 25, (FIRST + days, side * side))
    clean = rng.poisson(means)
    corners = {day: rng.integers(side - 2, size=2) for day in range(FIRST, FIRST + days, 2)}
    blocks = {day: numbers[row : row + 3, column : column + 3].ravel() for day, (row, column) in corners.items()}
    planted = {factor: clean.copy() for factor in (1.5, 2, 3)}
    for factor, counts in planted.items():
        for day, block in blocks.items():
            counts[day, block] += rng.poisson((factor - 1) * means[day, block])
    events = pl.DataFrame(
        {"period": list(blocks), "locations": [block.astype(str).tolist() for block in blocks.values()]}
    )
    for name, neighbours in {"with the map": grid, "each place alone": grid.clear()}.items():
        false_alarms = scan(clean, neighbours)[1]["score"].sort(descending=True)
        threshold = false_alarms[days // 10] if len(false_alarms) > days // 10 else 0
        row = {"places": side * side, "scan": name}
        for factor, counts in planted.items():
            seconds, found = scan(counts, neighbours)
            raised = found.filter(pl.col("score") > threshold).explode("locations")
            hits = raised.join(events.explode("locations"), on=["period", "locations"])
            row[f"found at x{factor}"] = hits["period"].n_unique() / len(blocks)
        yield {**row, "ms a day": 1000 * seconds / days}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="five times as many days")
    days, rng = 2000 if parser.parse_args().large else 400, np.random.default_rng(2014)
    show("Planted regional rises", [row for side in (18, 55) for row in compare(side, days, rng)])


if __name__ == "__main__":
    main()
