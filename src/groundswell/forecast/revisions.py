"""Corrects the newest records by how earlier ones were revised. A record's *age* is the steps since it ended."""

from dataclasses import replace

import numpy as np

from groundswell.forecast.panel import Floats, Integers, Mask, Panel
from groundswell.forecast.signals.series import periods, ratio

SETTLED_DAYS = 42  # later revisions are not foreseen; a list's late rows are, for twice as long
POOLED_DAYS, OWN_DAYS = 21, 56  # half-lives
PRIOR_RECORDS = 3.0
LARGEST = 0.7  # the most that one revision teaches, as a log ratio
PRIOR_EVENTS = 3.0


def corrected(panel: Panel, origin: int) -> Panel:
    """`panel` is `as_known(origin)`. Each record is corrected by older ones alone, so a delay may be applied later."""
    versions = panel.versions and panel.versions.before(origin)
    if versions is None or not len(versions.steps) or (panel.values is None and not panel.is_list):
        return panel
    present, earlier = (panel.events, versions.events) if panel.values is None else (panel.values, versions.values)
    # A table changes only with a release. In a list, a day without new rows tells as much as one with them.
    releases = np.arange(versions.until.min(), origin + 1) if panel.is_list else np.unique(versions.until)
    now = int(releases[-1])
    oldest = max(round(periods(SETTLED_DAYS * (1 + panel.is_list), panel.clock)), 4)
    start = max(int(releases[0]) - oldest, now - 12 * oldest, 0)
    window = np.s_[:, start : now + 1]
    ends, known = panel.ends[window], present[window]
    inside = (versions.steps >= start) & (versions.steps < start + known.shape[1])
    versions, earlier = versions.where(inside), earlier[inside]
    version_ends = panel.ends[versions.locations, versions.steps]

    def at_age(age: int) -> Floats:
        cells, held = known.copy(), (versions.since <= version_ends + age) & (version_ends + age < versions.until)
        cells[versions.locations[held], versions.steps[held] - start] = earlier[held]
        return cells

    settled, values, unknown = at_age(oldest), present.copy(), np.zeros(panel.shape, bool)
    for age in range(oldest - 1, -1, -1):
        newest, then = (ends + age == now) & ~np.isnan(known), at_age(age)
        taught = (ends + age < now) & np.isin(ends + age, releases) & ~np.isnan(then + settled)
        if not newest.any() or not taught.any():
            continue
        since = np.maximum(now - age - ends, 0) / periods(1, panel.clock)
        if panel.is_list:
            expected, share = _with_late_rows(known, then, settled, taught, since)
            unknown[window] |= newest & (known == 0) & (share < 0.5)
            settled[newest] = expected[newest]
        else:
            settled[newest] = _revised(known, then, settled, taught, since)[newest]
        values[window][newest] = settled[newest]

    events = panel.events
    if panel.values is not None and panel.thresholds is not None:
        changed = (np.abs(values - present) > 0) & ~np.isnan(events + panel.thresholds[:, None])
        reached = values if not panel.is_list else np.where(present > 0, values, 0)
        events = np.where(changed, reached >= panel.thresholds[:, None], events)
    values, events = (np.where(unknown, np.nan, cells) for cells in (values, events))
    return replace(panel, events=events, values=None if panel.values is None else values)


def _revised(known: Floats, then: Floats, settled: Floats, taught: Mask, days: Integers | Floats) -> Floats:
    """`known`, moved as the `taught` cells moved from `then` to `settled`, so many `days` ago.

    Values move by a ratio, or by a difference if they can be negative.
    """
    then, settled = np.where(taught, then, 0), np.where(taught, settled, 0)
    signed = min(then.min(), settled.min()) < 0
    if signed:
        changes, sizes = settled - then, taught * 1.0
    else:
        changes = np.clip(np.log((settled + 1e-12) / (then + 1e-12)), -LARGEST, LARGEST)
        sizes = np.sqrt(np.minimum(then, settled))
    recent, own = (sizes * 0.5 ** (days / half_life) for half_life in (POOLED_DAYS, OWN_DAYS))
    if not recent.any():
        return known
    pooled, longer = (np.sum(weights * changes) / weights.sum() for weights in (recent, own))
    prior = PRIOR_RECORDS * own.sum() / np.sum(taught * 0.5 ** (days / OWN_DAYS))
    shifts = pooled + np.sum(own * (changes - longer), axis=1, keepdims=True) / (own.sum(axis=1, keepdims=True) + prior)
    return known + shifts if signed else known * np.exp(shifts)


def _with_late_rows(
    known: Floats, then: Floats, settled: Floats, taught: Mask, days: Integers | Floats
) -> tuple[Floats, Floats]:
    """`known` with the rows still to come, by Benktander's method, and each location's share that has come."""
    weights = taught * 0.5 ** (days / (4 * OWN_DAYS))
    come, total = (np.nansum(weights * cells, axis=1, keepdims=True) for cells in (then, settled))
    prior = PRIOR_EVENTS * (np.mean(settled[taught & (settled > 0)]) if total.any() else 1)
    pooled = (come.sum() + 1e-9) / (total.sum() + 1e-9)
    share = (come + prior * pooled) / (total + prior)
    usual = np.nan_to_num(ratio(total, weights.sum(axis=1, keepdims=True)))
    late = np.maximum(1 - share, 0)
    return known * np.minimum(1 / np.maximum(share, 1e-9), 1) + late * (known + late * usual), share
