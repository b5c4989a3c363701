"""Floors on real data, to catch a broken default. The figures themselves come from the benchmarks."""

import polars as pl
import pytest

from groundswell.core import schema
from groundswell.text.topic_text import TopicText

DELAY, TEST = "report_delay = 14", "test_from = 2013-01-01"


@pytest.fixture(scope="module")
def flu(data):
    counts = pl.read_parquet(data / "flu/counts.parquet").rename({"date": "period"})
    return pl.read_parquet(data / "flu/events.parquet").drop("level"), schema.conform(counts, schema.COUNTS)


def text_of(counts):
    return TopicText(counts, counts.select(pl.col("period").unique(), share=1.0))


def test_flu_without_counts_rests_on_history_and_calendar(study, flu):
    found = study.backtest(flu[0], None, DELAY, TEST)
    assert found.scores.filter(method="default")["auc"].item() > 0.93
    assert "text" not in " ".join(found.verdicts["point"])


def test_flu_with_only_the_last_sixty_days_of_counts(study, flu):
    events, counts = flu
    text = text_of(counts.filter(pl.col("period") > pl.col("period").max() - 60))
    assert study.backtest(events, text, DELAY, TEST).predictions.equals(
        study.backtest(events, None, DELAY, TEST).predictions
    )
    found, without = (
        study.run(events, text, DELAY),
        study.run(events, text, DELAY + '\nsignals = ["history", "calendar"]'),
    )
    assert found.forecasts.height == 50
    assert found.basis.startswith("Forecasts rest on past records and the calendar.")
    assert found.forecasts["probability"].to_numpy() == pytest.approx(
        without.forecasts["probability"].to_numpy(), abs=0.05
    )
