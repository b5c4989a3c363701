"""The problems that the solver's benchmarks share."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy.sparse as sp
from common import DATA
from scipy.special import expit, logit


@dataclass(frozen=True)
class Rows:
    """A day's log counts in a location, and whether an event followed."""

    X: sp.csr_array
    y: np.ndarray
    task: np.ndarray
    day: np.ndarray

    def __getitem__(self, rows):
        return Rows(self.X[rows], self.y[rows], self.task[rows], self.day[rows])

    def __str__(self):
        return f"{self.X.shape[1]:,} features x {self.task.max() + 1:,} locations x {len(np.unique(self.day)):,} days"

    def with_both_outcomes(self):
        """The locations whose best intercept is finite, so that every solver faces the same objective."""
        kept = self[np.isin(self.task, np.intersect1d(self.task[self.y == 0], self.task[self.y == 1]))]
        return Rows(kept.X, kept.y, np.unique(kept.task, return_inverse=True)[1], kept.day)

    def table(self):
        """The estimator's X: the features, then the task."""
        return sp.hstack([self.X, self.task[:, None]], format="csr")


def simulated(features, locations, days, dynamic=0, density=0.05, seed=0):
    """Ten static features matter. The dynamic ones, if any, come last and are nested counts, of which one matters."""
    rng = np.random.default_rng(seed)
    shared = np.append(rng.uniform(0.5, 1.5, 10), np.zeros(features - 10))
    blocks, margins = [], []
    for _ in range(locations):
        block = sp.random_array((days, features), density=density, format="csr", rng=rng)
        block.data = np.log1p(rng.geometric(0.4, block.nnz))
        margin = block @ (shared * rng.normal(1, 0.5, features)) + logit(rng.uniform(0.03, 0.15))
        if dynamic:
            nested = np.log1p(rng.poisson(rng.gamma(0.3, 1, (days, dynamic))).cumsum(axis=1))
            block, margin = sp.hstack([block, nested], format="csr"), margin + nested[:, 4] - 1
        blocks.append(block)
        margins.append(margin)
    y = (rng.random(locations * days) < expit(np.concatenate(margins))).astype(float)
    return Rows(sp.vstack(blocks, format="csr"), y, *np.divmod(np.arange(len(y)), days))


def real(name):
    """One of the evaluation sets, such as "flu" or "unrest/venezuela"."""
    events = pl.read_parquet(DATA / name / "events.parquet").drop_nulls("event")
    counts = pl.read_parquet(DATA / name / "counts.parquet").with_columns(pl.col("date").dt.offset_by("1d"))
    events = events.join(counts, on="date", how="semi").sort("location", "date").with_row_index()
    cells = counts.join(events, on=["location", "date"])
    columns = cells["keyword"].rank("dense").to_numpy() - 1
    values = np.log1p(cells["count"].to_numpy().astype(float))
    X = sp.csr_array((values, (cells["index"].to_numpy(), columns)), shape=(events.height, columns.max() + 1))
    task = events["location"].rank("dense").to_numpy().astype(int) - 1
    return Rows(X, events["event"].to_numpy().astype(float), task, events["date"].to_numpy())
