"""When models are fitted, and for which delay. `run` and the backtest both follow this."""

from dataclasses import replace

import numpy as np

from groundswell.forecast.panel import Horizon, Integers, Panel
from groundswell.forecast.past import TopicPast
from groundswell.forecast.signals.history import record_length

REFIT = {"hour": 24, "day": 7, "week": 4, "month": 1}  # the default of the setting. Set by judgement.
SHORT_HISTORY = 8  # spans between fits: a shorter history needs every record. Set by judgement.


def cutoff_of(past: TopicPast, origin: int) -> int:
    """The last period that the model for the forecasts from period `origin` is trained on."""
    every = past.topic.refit or REFIT[past.events.clock.unit]
    cutoff = origin - origin % every
    return origin if cutoff - past.events.periods.start < SHORT_HISTORY * every else cutoff


def recorded_steps(panel: Panel, origin: int, horizon: Horizon) -> Integers:
    """The last steps of the records that are known at step `origin`, in order."""
    ends = panel.ends[~np.isnan(panel.as_known(origin).events)]
    steps = np.flatnonzero(np.bincount(ends))
    return steps[steps <= origin + horizon.lead - horizon.lag]


def with_true_delay(panel: Panel, origin: int, horizon: Horizon) -> Horizon:
    """The horizon, with a longer delay if the records are late, so that the model trusts them no more than it should.

    The delay doubles, and then grows by whole weeks, to at most the true one: no record is passed over or taken for
    much fresher than it is, and refits stay rare.
    """
    recorded = recorded_steps(panel, origin, horizon)
    if not len(recorded):
        return horizon
    due = int(recorded[-1]) + record_length(panel.as_known(origin)) - 1  # the next record ends after this
    late = int(min(origin + min(horizon.lead, 1) - due, np.ptp(recorded) / 4))
    week = max(round(7 / panel.clock.days), 1)
    doubled = horizon.report_delay * 2 ** int(np.log2(max(late / horizon.report_delay, 1)))
    return replace(horizon, report_delay=max(doubled, late // week * week))
