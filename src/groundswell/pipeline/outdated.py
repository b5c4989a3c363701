"""The step that marks the last backtest as outdated while the data that it rests on is no longer the same."""

from pathlib import Path
from typing import Any

import polars as pl

from groundswell.core.files import atomic
from groundswell.core.notes import Note, trouble
from groundswell.forecast.backtest.tested import known_events_fingerprint, topic_fingerprint
from groundswell.forecast.past import TopicPast
from groundswell.output.track_record import backtest_status
from groundswell.pipeline.folders import OUT
from groundswell.pipeline.inputs import Inputs
from groundswell.pipeline.saved import load_backtest, save_backtest
from groundswell.settings import Settings
from groundswell.store import Cache

_NOT_THE_LAST = (
    "These files are outdated: they are not those of the last backtest under the present settings and version. "
    "Run `groundswell backtest` again."
)


def mark_outdated(folder: Path, settings: Settings, inputs: Inputs, pasts: list[TopicPast], cache: Cache) -> list[Note]:
    """Mark it in the cache, from which the report takes it, and with a file beside its own in `out/backtest/`."""
    backtest, by_name = load_backtest(settings, cache), {past.topic.name: past for past in pasts}

    def fingerprint_now(row: dict[str, Any]) -> str:
        if row["topic"] is None:
            assert inputs.known_events
            events = known_events_fingerprint(inputs.known_events.records, settings.clock, row["records_until"])
            return events + inputs.polygons_version
        return topic_fingerprint(by_name[row["topic"]], row["records_until"], row["text_until"])

    outdated = [fingerprint_now(row) != row["fingerprint"] for row in backtest.tested.iter_rows(named=True)]
    if outdated != backtest.tested["outdated"].to_list():
        backtest.tested = backtest.tested.with_columns(outdated=pl.Series(outdated))
        save_backtest(backtest, settings, cache)
    texts = [
        backtest_status(row, settings.timezone) for row in backtest.tested.filter("outdated").iter_rows(named=True)
    ]
    _mark_files(folder / OUT / "backtest", texts if backtest.tested.height else [_NOT_THE_LAST])
    return [trouble(text) for text in texts]


def _mark_files(folder: Path, lines: list[str]) -> None:
    marker = folder / "OUTDATED.txt"
    if lines and any(folder.glob("*.csv")):
        with atomic(marker) as temporary:
            temporary.write_text("\n".join(lines) + "\n", encoding="utf-8")
    else:
        marker.unlink(missing_ok=True)
