"""How many reports of each kind of hazard a place would have in ordinary times."""

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.groups import first_largest
from groundswell.detect.terms.history import Past
from groundswell.detect.terms.windows import Windows

# Chosen one by one with `benchmarks/hazards.py`, on its open half.
PRIOR_REPORTS = 2.0  # after this many past reports, a place's own rate weighs as much as the whole area's
FLOOR = 0.03  # added to every expectation
EVENT_PLACES = 3  # that are left out of a kind's rise elsewhere
# Up to SMALL_EXCESS unexpected authors of the earlier periods add to a pool. More were an event by themselves, and
# AFTERMATH times as many are expected to follow it.
SMALL_EXCESS, AFTERMATH = 3.0, 0.5

PRIOR_AUTHORS = 100  # no rate is taken from fewer; set by judgement


def report_rates(now: Array, current: ScanInput, past: Past) -> Array:
    """The ordinary weighted authors of each kind for each author of a place. Both it and `now` are (places, kinds).

    A kind is expected at its place's own rate, shrunk to the whole area's, or at its rate in another of the comparison
    sets if that is higher. The largest period is left out, so that one event is not expected again. The kind's rise
    in the other places is added.
    """
    kinds, area_of = past.by_set(past.kinds), current.stack.area_of
    totals = np.array([own.sum(axis=0, dtype=np.float64) for own in kinds])  # (sets, places, kinds)
    peaks = np.array([own.max(axis=0) for own in kinds])
    exposure = np.array([own.sum(axis=0) for own in past.by_set(past.authors)])[:, :, None]
    overall = (totals[0, area_of] + 1) / (exposure[0, area_of] + PRIOR_AUTHORS)
    rates = (totals - peaks + PRIOR_REPORTS) / (exposure + PRIOR_REPORTS / overall)
    return rates.max(axis=0) + _rise_elsewhere(current, now, totals[0], exposure[0])


def _rise_elsewhere(current: ScanInput, now: Array, before: Array, authors_before: Array) -> Array:
    """How far each kind's rate in the other places is above their past rate. The whole area has no others.

    The few places with the most unexpected reports are left out, since that is where the event may be.
    """
    stack, authors = current.stack, current.nodes.authors[:, None]
    excess = now - authors * before / np.maximum(authors_before, 1)
    excess[stack.areas] = -np.inf  # marks what is left out
    for rank in range(EVENT_PLACES):
        has_enough = rank < (stack.areas - stack.first_places) // 4
        np.put_along_axis(excess, first_largest(stack.period_of, excess)[has_enough], -np.inf, axis=0)

    def elsewhere(values: Array) -> Array:
        counted = values * (excess > -np.inf)
        return stack.totals(counted)[stack.period_of] - counted

    rate, usual = (
        elsewhere(one) / np.maximum(elsewhere(other), PRIOR_AUTHORS)
        for one, other in ((now, authors), (before, authors_before))
    )
    return np.maximum(rate - usual, 0) * ~stack.is_area[:, None]


def by_stretch(now: Array, authors: Array, past: Past, rates: Array, windows: Windows) -> tuple[Array, Array]:
    """The weighted authors and their expectation, as (places, kinds, stretches of `Windows.pooled`)."""
    # The authors whom an event brings are no reason to expect more reports.
    expected = rates * (authors - np.clip(now - rates * authors, 0, authors / 2)) + FLOOR
    seen, usual = [], []
    for length in windows.pooled:
        lags = slice(windows.span, length)
        usual.append(rates * past.authors[lags].sum(axis=0)[:, None])
        earlier = past.kinds[lags].sum(axis=0)
        seen.append(np.where(earlier <= usual[-1] + SMALL_EXCESS, earlier, 0))
    day_before = past.kinds[windows.aftermath : windows.aftermath + windows.span].sum(axis=0)
    expected += AFTERMATH * np.maximum(day_before - expected - SMALL_EXCESS, 0)
    return np.stack(seen, axis=-1) + now[:, :, None], np.stack(usual, axis=-1) + expected[:, :, None]
