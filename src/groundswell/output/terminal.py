"""What the terminal shows after `run` and `backtest`: plain text that ends with the report's path."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import polars as pl
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output import episodes, track_record
from groundswell.output.alert_wording import first_report, headline
from groundswell.output.forecast_wording import amount, event_sentence, interval
from groundswell.output.headlines import headline_texts, notes
from groundswell.output.outlook import latest_forecasts, peaks

WIDTH = 100
MOST_ROWS = 5
FEW_PLACED = 0.1


def run_summary(results: Results, report_path: Path) -> str:
    """The headlines, the alerts that go on, the top forecasts and the notes."""
    blocks = [_sentences(headline_texts(results)), _alerts(results), _forecasts(results)]
    remarks = _sentences([*_intake(results), *notes(results, "info")], "Note: ")
    return _summary(results, [*blocks, remarks], report_path)


def backtest_summary(results: Results, report_path: Path) -> str:
    """The scores and the verdict of each topic and lead, the detectors' scores and the notes."""
    trials = track_record.trials(replace(results, issued_scores=results.issued_scores.clear()))
    blocks = []
    for topic, (first, *later) in groupby(trials, itemgetter("topic")):
        event = event_sentence(results, topic, named=True)
        blocks.append(_findings([(event, ""), *first["shared"]] if event else first["shared"]))
        for trial in (first, *later):
            blocks += [_scores(trial), _value_scores(trial), _findings(trial["findings"])]
    remarks = [
        *_sentences(notes(results, "trouble"), "Check the data: "),
        *_sentences(notes(results, "info"), "Note: "),
    ]
    return _summary(
        results, [*blocks, _detection(track_record.detectors(results).filter("typical")), remarks], report_path
    )


def _summary(results: Results, blocks: list[list[str]], report_path: Path) -> str:
    simulated = ["These results come from simulated data."] if results.simulated else []
    return "\n\n".join("\n".join(block) for block in [simulated, *blocks, [f"Report: {report_path}"]] if block)


def _sentences(sentences: Iterable[str], prefix: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    return [wrapper.fill(prefix + sentence) for sentence in sentences]


def _findings(findings: list[tuple[str, str]]) -> list[str]:
    return _sentences(words.plain(f"{point} {detail}") for point, detail in findings)


def dropped_sentences(copies: int, barred: int, notices: int) -> list[str]:
    """The rows of the files that were not stored."""
    sentences = []
    if copies:
        sentences.append(
            f"Dropped {words.count(copies, 'copy', 'copies')} of posts already read. Each post is stored once."
        )
    if barred:
        sentences.append(f"Left out {words.count(barred, 'deleted, forgotten or expired post')}.")
    if notices:
        sentences.append(f"Applied {words.count(notices, 'record')} of deleted or hidden posts and accounts.")
    return sentences


def _intake(results: Results) -> Iterator[str]:
    """What the report's part on the data shows, where it is too much to pass over."""
    damaged = results.inputs.filter(pl.col("skipped") > 0).sort(-pl.col("skipped").cast(pl.Int64), "file")
    if damaged.height:
        records, files = words.count(int(damaged["skipped"].sum()), "record"), words.count(damaged.height, "file")
        yield words.plain(f"Skipped {records} in {files}, such as {damaged['file'][0]}, {damaged['example'][0]}.")
    yield from dropped_sentences(*results.inputs.select("copies", "barred", "notices").sum().row(0))
    posts, placed = (int(rows["posts"].sum()) for rows in (results.volumes, results.volumes.drop_nulls("location")))
    if placed < FEW_PLACED * posts:
        yield (
            f"The share of posts with a place is {words.percent(placed / posts)}. To raise it, give them a `location` "
            "column, or set `countries`, `communities` or a coarser `level` under [places]."
        )


def _alerts(results: Results) -> list[str]:
    current = episodes.episodes(results).filter(pl.col("state") != "over", dismissed=False).head(MOST_ROWS)
    rows = [
        (headline(alert), first_report(alert, results.clock), alert["state"], alert["id"])
        for alert in current.iter_rows(named=True)
    ]
    return table(("Alert", "First report", "State", "Id"), rows, "<<<<")


def _forecasts(results: Results) -> list[str]:
    """The places most at risk, each at its lead with the most risk."""
    topics = peaks(latest_forecasts(results)).partition_by("topic")
    top = [row for rows in topics for row in rows.head(MOST_ROWS if len(topics) == 1 else 3).to_dicts()]
    columns = 7 if any(row["median"] is not None for row in top) else 5
    rows = [
        (
            *(row["topic"], row["location"], words.when(results.clock_of(row["topic"]), row["period"])),
            *(words.percent(row["probability"]), words.percent(row["base_rate"])),
            *(("", "") if row["median"] is None else (amount(row["median"]), interval(row))),
        )[:columns]
        for row in top
    ]
    heading = ("Topic", "Place", "When", "Chance", "Usual", "Median", "95% interval")
    return table(heading[:columns], rows, "<<<>>>>"[:columns])


def _scores(trial: dict) -> list[str]:
    columns = ("auc", "auc_by_location", "average_precision", "brier", "log_loss")
    rows = [(row["method"], *(words.figure(row[column]) for column in columns)) for row in trial["scores"]]
    title = f"{trial['topic']}, {trial['ahead'] if trial['lead'] else 'nowcast'}"
    heading = (title, "AUC", "Within places", "Avg. precision", "Brier", "Log loss")
    return table(heading, rows, "<>>>>>")


def _value_scores(trial: dict) -> list[str]:
    rows = [
        (row["method"], amount(row["wis"]), words.percent(row["coverage_50"]), words.percent(row["coverage_95"]))
        for row in trial["value_scores"]
    ]
    return table(("Of the values", "Weighted interval score", "In the 50% interval", "In the 95%"), rows, "<>>>")


def _detection(scores: pl.DataFrame) -> list[str]:
    rows = [
        (
            row["detector"],
            words.figure(row["alerts_per_day"], 2),
            *(words.percent(row[column]) for column in ("precision", "recall", "forecast_share")),
            *(words.figure(row[column], 1) for column in ("lead_days", "lag_days")),
        )
        for row in scores.iter_rows(named=True)
    ]
    return table(("Detector", "Alerts a day", "Precision", "Recall", "Foreseen", "Lead", "Lag"), rows, "<>>>>>>")


def table(heading: Sequence[str], rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Aligned lines, or none without rows. `sides` has "<" or ">" for each column."""
    if not rows:
        return []
    table = Table.grid(*(Column(justify="left" if side == "<" else "right") for side in sides), padding=(0, 2))
    for row in (heading, *rows):
        table.add_row(*(Text(words.plain(cell, 48)) for cell in row))
    console = Console(width=4 * WIDTH, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return [f"  {line.rstrip()}" for line in captured.get().splitlines()]
