"""Panels of values, straight from arrays."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from groundswell.core.clock import Clock
from groundswell.forecast.panel import Panel, Versions


def panel_of(values, unit="week", counts=None, **more):
    """`counts` are (locations, steps, keywords)."""
    locations, steps = values.shape
    counts = np.zeros((locations, steps, 0)) if counts is None else counts
    panel = Panel(
        Clock(unit),
        first=600,
        locations=tuple(map(str, range(locations))),
        countries=(None,) * locations,
        keywords=tuple(f"word {number}" for number in range(counts.shape[2])),
        static=sparse.csr_array(np.vstack(counts.transpose(1, 0, 2)) * 1.0),
        dynamic=None,
        covered=np.ones(steps, bool),
        events=values * 0.0,
        values=values * 1.0,
        ends=np.tile(np.arange(steps), (locations, 1)),
        neighbours=sparse.csr_array((locations, locations)),
    )
    return replace(panel, **more)


def wandering(rng, shape, keep=0.8):
    """An autoregression with standard normal steps."""
    series = rng.normal(size=shape)
    for step in range(1, shape[1]):
        series[:, step] += keep * series[:, step - 1]
    return series


def versions_of(*reports):
    """Each cell holds `reports[age]` at that age, and its present value afterwards."""
    where, when = np.indices(reports[0].shape).reshape(2, -1)
    rows = [
        (where, when, when + age if age else when * 0 - 99, when + age + 1, (report.ravel() > 0) * 1.0, report.ravel())
        for age, report in enumerate(reports)
    ]
    return Versions(*map(np.concatenate, zip(*rows, strict=True)))
