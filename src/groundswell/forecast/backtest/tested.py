"""Fingerprints of the data that a backtest rests on. Data of later periods does not change them."""

import hashlib
from datetime import UTC, datetime

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.files import fingerprint
from groundswell.core.results import TESTED
from groundswell.forecast.outcomes import with_periods
from groundswell.forecast.past import TopicPast


def tested_topic(past: TopicPast, predictions: pl.DataFrame) -> pl.DataFrame:
    """The row of `TESTED` for a topic's backtest, given its `PREDICTIONS`."""
    records_until, text_until = predictions.select(
        records=pl.col("period").filter(pl.col("event").is_not_null()).max(),
        text=(pl.col("period") - pl.col("lead")).max(),
    ).row(0)
    if past.text and past.text_periods:
        last = past.text_periods[-1]
        finished = past.text.coverage.filter(pl.col("share") >= 1, period=last).height
        text_until = min(text_until, last if finished else last - 1)
    else:
        text_until = None
    return _row(past.topic.name, records_until, text_until, topic_fingerprint(past, records_until, text_until))


def tested_detectors(known_events: pl.DataFrame, clock: Clock, last_scanned: int) -> pl.DataFrame:
    return _row(None, last_scanned, None, known_events_fingerprint(known_events, clock, last_scanned))


def topic_fingerprint(past: TopicPast, records_until: int, text_until: int | None) -> str:
    outcomes = past.events.outcomes(past.events.locations, records_until)[0].drop_nulls("event")
    if past.events.is_list:  # a location that first turns up later adds earlier periods without an event
        outcomes = outcomes.filter(event=1)
    tables = [outcomes.filter(pl.col("period") <= records_until)]
    tables += [cells.filter(pl.col("period") <= records_until) for _, cells in sorted(past.series.items())]
    if past.text and text_until is not None:
        tables.append(past.text.counts.filter(pl.col("period") <= text_until))
    return fingerprint([_digest(table) for table in tables])


def known_events_fingerprint(records: pl.DataFrame, clock: Clock, until: int) -> str:
    events = with_periods(records, clock).filter(pl.col("period") <= until, event=1)
    return _digest(events.select("location", "latitude", "longitude", "period"))


def _digest(table: pl.DataFrame) -> str:
    return hashlib.blake2b(table.sort(table.columns).write_csv(float_precision=6).encode(), digest_size=10).hexdigest()


def _row(topic: str | None, records_until: int, text_until: int | None, digest: str) -> pl.DataFrame:
    return pl.DataFrame([(topic, datetime.now(UTC), records_until, text_until, digest, False)], TESTED, orient="row")
