"""Which periods a list of events covers. A list has no row for a quiet period, so its own gaps must tell."""

from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from groundswell.core.clock import Clock

# Set by judgement.
LEAST_DATES = 5  # a list with fewer tells nothing of how long its silences last
RECENT_GAPS = 100
MEAN_GAPS = 5  # one silence in a hundred is longer than this many, if events come at random
SLACK = timedelta(1)  # a week or a month may lack this much, as when a publisher's weeks end on Fridays


@dataclass(frozen=True)
class ListSpan:
    """`recorded` are the periods that the records settle. A silence up to period `quiet_until` is nothing unusual.

    `quiet_until` is None for a list so short that any silence may be real, before it as well.
    """

    recorded: range
    quiet_until: int | None

    @classmethod
    def of(cls, records: pl.DataFrame, clock: Clock) -> "ListSpan":
        """`records` have their `period` and `end`."""
        first, last = records.select(pl.min("period"), pl.max("end")).row(0)
        if clock.days <= 1 or _names_whole_periods(records, clock):
            silence = _usual_silence(records["end"])
            return cls(range(first, last + 1), None if silence is None else last + silence)
        silence = _usual_silence(records["last_date"].cast(pl.Int32))
        first_day, last_day = records.select(pl.min("date"), pl.max("last_date")).row(0)
        stop = clock.period(last_day + SLACK + timedelta(1))
        if silence is None:
            return cls(range(first, stop), None)
        margin = timedelta(silence + 1) + SLACK
        return cls(range(max(first, clock.period(first_day - margin) + 1), stop), clock.period(last_day + margin) - 1)

    def covered(self, watched: range | None) -> range:
        """`recorded`, with those of the `watched` periods that may be taken as quiet."""
        if watched is None:
            return self.recorded
        if self.quiet_until is None:
            return range(min(self.recorded.start, watched.start), max(self.recorded.stop, watched.stop))
        return range(self.recorded.start, max(self.recorded.stop, min(self.quiet_until + 1, watched.stop)))


def _names_whole_periods(records: pl.DataFrame, clock: Clock) -> bool:
    dates = records["date"].unique()
    return (
        len(dates) >= LEAST_DATES and (dates.dt.weekday() if clock.unit == "week" else dates.dt.day()).n_unique() == 1
    )


def _usual_silence(moments: pl.Series) -> int | None:
    """The longest run of whole numbers without one of these that would not be surprising."""
    gaps = moments.unique().sort().diff().drop_nulls().tail(RECENT_GAPS).to_numpy() - 1
    return None if len(gaps) + 1 < LEAST_DATES else round(max(gaps.max(), MEAN_GAPS * gaps.mean()))
