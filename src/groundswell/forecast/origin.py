"""Where a run's forecasts start from, given what is on file today."""

from dataclasses import replace

import numpy as np
import polars as pl

from groundswell.core.notes import Note
from groundswell.forecast.panel import Horizon, Panel, Versions
from groundswell.forecast.past import TopicPast
from groundswell.forecast.schedule import recorded_steps, with_true_delay
from groundswell.forecast.signals.history import record_length
from groundswell.forecast.versions import PRESENT

# Set by judgement.
LIVE_DAYS = 56  # a topic whose records end this close to today is forecast from today, and an older one from its end
SILENT_DAYS = 7  # after this long without text, forecasts of a live topic go on without it


def find_origin(past: TopicPast, today: int, last_post: int | None) -> tuple[int, list[Note]]:
    """The last period that is over, as far as the data tells: leads count from it.

    `last_post` is the last period with posts on any subject, which tells a topic without text what the date is.
    """
    events, recorded = past.events, past.events.settled.stop - 1
    clock, quiet_until = events.clock, events.list_span.quiet_until if events.is_list else None
    live = today - max(recorded, quiet_until or recorded) - events.report_delay <= max(LIVE_DAYS / clock.days, 3)
    if not past.text_periods:
        if not live:
            ends = [recorded + (past.topic.report_delay or 1) - 1, last_post or recorded, *_series_ends(past)]
            return min(max(ends), max(today - 1, recorded)), []
        is_over = clock.days > 1 and events.is_list and today in events.settled  # as on the Friday of an export
        return today if is_over else today - 1, []
    last_text = past.text_periods.stop - 1
    if live and min(today - 1, recorded) - last_text > max(SILENT_DAYS / clock.days, 1):
        text = f"The text ends on {clock.label(last_text)}, so forecasts go on without it."
        return today - 1, [past.topic.trouble(text)]
    return last_text, []


def with_latest_releases(panel: Panel, origin: int, today: int) -> Panel:
    """A run uses all that is on file, also what came out after step `origin`.

    Where that is a matter of days, all releases move up alike, so that the newest is corrected as its forerunners were.
    """

    def moved(versions: Versions | None) -> Versions | None:
        if versions is None or not len(versions.until):
            return versions
        late = int(versions.until.max()) - origin
        shift = late if 0 < late <= min(today - origin, max(SILENT_DAYS / panel.clock.days, 1)) else 0
        since, until = (np.minimum(steps - shift, origin) for steps in (versions.since, versions.until))
        return replace(versions, since=since, until=until).where(since < until)

    series = tuple(replace(series, versions=moved(series.versions)) for series in panel.series)
    return replace(panel, versions=moved(panel.versions), series=series)


def true_horizons(past: TopicPast, panel: Panel, origin: int, is_replay: bool) -> list[Horizon]:
    """With the delay that the records really have. A publisher's usual delay hides no record that has come sooner.

    A replay keeps that delay, since its file holds records that had not come yet.
    """
    horizons = past.horizons
    if past.topic.report_delay is None and not is_replay:
        on_file, allowed = (
            recorded_steps(panel, origin, horizon) for horizon in (Horizon(), Horizon(1, past.events.report_delay))
        )
        if len(on_file) > len(allowed):
            horizons = [replace(horizon, report_delay=1) for horizon in horizons]
    return [with_true_delay(panel, origin, horizon) for horizon in horizons]


def late_records(past: TopicPast, panel: Panel, origin: int) -> list[Note]:
    """Trouble if the records end too early, or a remark if a list's silence is taken as real."""
    delay, clock = past.events.report_delay, panel.clock
    recorded = recorded_steps(panel, origin, Horizon(1, delay))
    if not len(recorded):
        return []
    last = panel.first + int(recorded[-1])
    if recorded[-1] + record_length(panel) <= origin + 1 - delay:
        text = (
            f"The last usable record is of {clock.label(min(last, past.events.periods.stop - 1))}, older than a report "
            f"delay of {delay} promises. Forecasts start from that record."
        )
        return [past.topic.trouble(text)]
    if last >= past.events.periods.stop:
        text = (
            f"The last event in {past.topic.events} is of {clock.label(past.events.periods.stop - 1)}. The "
            f"{clock.unit}s since then count as quiet, since such a silence is not unusual for this list."
        )
        return [past.topic.info(text)]
    return []


def _series_ends(past: TopicPast) -> list[int]:
    """The origins at which each series' last number arrived."""
    return [
        last + max(past.topic.series[name].delay - 1, 0)
        for name, cells in past.series.items()
        if (last := cells.filter(PRESENT).drop_nulls("value").select(pl.max("end")).item()) is not None
    ]
