"""Corrects the newest records by how earlier ones were revised. A record's *age* is the steps since it ended."""

from dataclasses import replace

import numpy as np

from groundswell.forecast.panel import Floats, Integers, Panel
from groundswell.forecast.signals.series import periods, ratio

# Set by judgement, and tried on simulated revisions and on those of the development season of benchmarks/values.py.
SETTLED_DAYS = 42  # later revisions are not foreseen; a list's late rows are, for twice as long
LEAST_AGES = 4  # however long the periods are
MEMORY = 5  # older records teach nothing, in units of the time to settle
POOLED_DAYS, OWN_DAYS, LIST_DAYS = 21, 56, 224  # half-lives of what a revision teaches
PRIOR_RECORDS = PRIOR_EVENTS = 3  # the weight of all locations' revisions, beside a location's own
MIDDLE = (0.35, 0.5, 0.65)  # the mean of the quantiles at these levels is the typical revision


def corrected(panel: Panel, origin: int) -> Panel:
    """`panel` is `as_known(origin)`. Each record is corrected by older ones alone, so a delay may be applied later."""
    versions = panel.versions and panel.versions.before(origin)
    if versions is None or not len(versions.steps) or (panel.values is None and not panel.is_list):
        return panel
    present, earlier = (panel.events, versions.events) if panel.values is None else (panel.values, versions.values)
    # A table changes only with a release. In a list, a day without new rows tells as much as one with them.
    releases = np.arange(versions.until.min(), origin + 1) if panel.is_list else np.unique(versions.until)
    now, oldest = int(releases[-1]), max(round(periods(SETTLED_DAYS * (1 + panel.is_list), panel.clock)), LEAST_AGES)
    start = max(int(releases[0]) - oldest, now - MEMORY * oldest, 0)
    window = np.s_[:, start : max(now + 1, 0)]
    ages, known = now - panel.ends[window], present[window]
    inside = (versions.steps >= start) & (versions.steps < start + known.shape[1])
    versions, earlier = versions.where(inside), earlier[inside]
    ends = panel.ends[versions.locations, versions.steps]
    # The days since each earlier origin. One without a release teaches nothing, as if it were infinitely old.
    back = np.arange(now - start + 1)
    days = np.where((back > 0) & np.isin(now - back, releases), back / periods(1, panel.clock), np.inf)
    if panel.clock.days > 7:
        days = days * 7 / panel.clock.days  # a month then counts as a week, so that more than one release teaches

    def at_age(age: int) -> Floats:
        cells, held = known.copy(), (versions.since <= ends + age) & (ends + age < versions.until)
        cells[versions.locations[held], versions.steps[held] - start] = earlier[held]
        return cells

    # From old to young, so that records which have not settled teach by their own corrected value.
    settled, values = at_age(oldest), present.copy()
    for age in np.unique(ages[(ages >= 0) & (ages < oldest) & ~np.isnan(known)])[::-1]:
        newest, then = ages == age, at_age(age)
        ago = np.where(np.isnan(then + settled), np.inf, days[np.maximum(ages - age, 0)])
        cells = known[newest], np.nonzero(newest)[0], np.nan_to_num(then), np.nan_to_num(settled), ago
        if panel.is_list:
            settled[newest], values[window][newest] = _with_late_rows(*cells)
        else:
            settled[newest] = values[window][newest] = _revised(*cells)

    events = np.where(np.isnan(values) & ~np.isnan(present), np.nan, panel.events)
    if panel.values is None:
        return replace(panel, events=events)
    if panel.thresholds is not None:
        limits = panel.thresholds[:, None]
        changed = (np.abs(values - present) > 0) & ~np.isnan(events + limits)
        events = np.where(changed, values >= limits, events)
    return replace(panel, events=events, values=values)


def _revised(newest: Floats, where: Integers, then: Floats, settled: Floats, ago: Floats) -> Floats:
    """The `newest` values of the locations `where`, moved as cells moved from `then`, so many days `ago`, to `settled`.

    They move by a ratio, or by a difference if values can be negative.
    """
    then, settled = (np.where(np.isfinite(ago), cells, 0) for cells in (then, settled))
    signed = min(then.min(), settled.min()) < 0
    sizes = np.isfinite(ago) * (1.0 if signed else np.sqrt(np.minimum(then, settled)))
    if not sizes.any():
        return newest
    changes = settled - then if signed else np.log((settled + 1e-12) / (then + 1e-12))
    recent, own = (sizes * 0.5 ** (ago / half_life) for half_life in (POOLED_DAYS, OWN_DAYS))
    pooled, longer = (_typical(changes.reshape(1, -1), weights.reshape(1, -1)) for weights in (recent, own))
    trust = own.sum(axis=1) / (own.sum(axis=1) + PRIOR_RECORDS * sizes[sizes > 0].mean())
    shifts = pooled + trust * (_typical(changes, own) - longer)
    return newest + shifts[where] if signed else newest * np.exp(shifts[where])


def _typical(changes: Floats, weights: Floats) -> Floats:
    """Of each row. It ignores the largest revisions, which are rare and say little of the next."""
    return np.quantile(changes, MIDDLE, axis=1, weights=weights + 1e-12, method="inverted_cdf").mean(axis=0)


def _with_late_rows(
    newest: Floats, where: Integers, then: Floats, settled: Floats, ago: Floats
) -> tuple[Floats, Floats]:
    """Like `_revised`, for a list: the rows still to come are added, by Benktander's method.

    Returns the expected values, and the same but for zeros: they stay, or become unknown if most rows are to come.
    """
    weights = 0.5 ** (ago / LIST_DAYS)
    come, total = (np.sum(weights * cells, axis=1) for cells in (then, settled))
    if total.sum() <= 0:
        return newest, newest
    prior = PRIOR_EVENTS * max(np.sum(weights * settled**2) / total.sum(), 1)  # in events of a typical size
    share = ((come + prior * come.sum() / total.sum()) / (total + prior))[where]
    usual, late = np.nan_to_num(ratio(total, weights.sum(axis=1)))[where], np.maximum(1 - share, 0)
    expected = newest / np.maximum(share, 1) + late * (newest + late * usual)
    return expected, np.where(newest != 0, expected, np.where(share < 0.5, np.nan, 0))
