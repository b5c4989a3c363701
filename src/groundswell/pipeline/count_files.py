"""A topic's text from a file of counts, in place of posts."""

from datetime import timedelta

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.notes import Note, trouble
from groundswell.core.results import COVERAGE
from groundswell.core.schema import COUNTS, conform
from groundswell.core.words import count, listing
from groundswell.places import Locator
from groundswell.sources.events.values import step_of
from groundswell.text.topic_text import TopicText


def as_text(
    topic: str, counts: pl.DataFrame, locator: Locator, own: Clock, other: Clock
) -> tuple[dict[Clock, TopicText], list[Note]]:
    """The text by the topic's `own` clock, for forecasts, and by the workspace's, for alerts."""
    counts, notes = counts.with_columns(pl.col("location").str.normalize("NFC")), []
    if locator.level != "as-given":
        names = counts["location"].unique().sort()
        labels = locator.match(names.to_list(), [])
        if unknown := names.filter(labels.is_null()).to_list():
            notes.append(
                trouble(
                    f"Counts in unknown or too wide places are left out: {listing(unknown, 10)}.",
                    topic,
                )
            )
        notes += locator.merging_notes(names.to_list(), labels, "the counts", topic)
        counts = counts.with_columns(pl.col("location").replace_strict(names, labels)).drop_nulls("location")
    texts = {clock: _by_period(counts, clock) for clock in {own, other}}
    if len(periods := texts[own].coverage["period"]):
        first, last = periods[0], periods[-1]
        missing = last - first + 1 - len(periods)
        gaps = f", with no row for {count(missing, own.unit)}, which are unknown" if missing else ""
        notes.append(Note(f"The counts cover {own.label(first)} to {own.label(last)}{gaps}.", topic=topic))
    return texts, notes


def _by_period(counts: pl.DataFrame, clock: Clock) -> TopicText:
    """Where a file's rows are finer than the clock, a period with some of them missing is covered in part.

    They are finer if periods usually have several dates. One stray date among weekly rows does not make them daily.
    A week or a month counts in the period of its last day, when it is known; a week among weeks in that of its middle.
    """
    date, last, period = pl.col("date"), pl.col("last_date"), pl.col("period")
    timed = counts.schema["date"] != pl.Date
    weekly = not timed and step_of(counts["date"]) == "week"
    day = last - timedelta(3) if weekly and clock.unit == "week" else last
    counts = counts.with_columns(period=clock.of_times(date) if timed else clock.of_dates(day))
    coverage = counts.group_by("period").agg(dates=date.n_unique()).sort("period")
    finer = coverage["dates"].sum() > 1.5 * coverage.height and (timed or clock.days > 1)
    days = (clock.dates(period + 1) - clock.dates(period)).dt.total_days() if clock.days > 1 else pl.lit(clock.days)
    whole = (days * (24 if timed else 1)).round() if finer else pl.lit(1)
    if weekly and clock.unit == "month":  # four or five weeks end in a month, so their sum is scaled to its days
        weekday = counts["last_date"].dt.weekday().mode().min()
        whole = (days + 6 - (weekday - clock.dates(period).dt.weekday()) % 7) // 7
        counts = counts.with_columns(pl.col("count") * days / (7 * whole))
    summed = counts.group_by("period", "location", "keyword", maintain_order=True).agg(pl.col("count").sum())
    return TopicText(
        conform(summed, COUNTS), conform(coverage.with_columns(share=(pl.col("dates") / whole).clip(0, 1)), COVERAGE)
    )
