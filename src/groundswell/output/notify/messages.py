"""The wording of messages. They hold no example posts, since a message cannot be taken back."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output import episodes
from groundswell.output.headlines import headline_texts
from groundswell.output.notify.destination import Message
from groundswell.output.notify.news import Item, alert_line, forecast_line
from groundswell.output.outlook import nearest_forecasts

_MOST_ROWS = 10
_TOP_FORECASTS = 3
_KINDS = {  # a heading, and a noun for the title
    "quiet": ("Collectors that have gone quiet", "quiet collector"),
    "alert": ("New alerts, for a person to check", "new alert"),
    "forecast": ("Forecasts above the threshold", "high forecast"),
}


def news_message(results: Results, items: Sequence[Item], report_path: Path) -> Message:
    groups = {names: of_kind for kind, names in _KINDS.items() if (of_kind := [i for i in items if i.kind == kind])}
    title = words.listing([words.count(len(group), noun) for (_, noun), group in groups.items()])
    if len(items) == 1:
        title += f", {items[0].subject}"
    blocks = [_block(heading, [item.line for item in group]) for (heading, _), group in groups.items()]
    return _message(results, title, blocks, report_path)


def digest_alerts(results: Results, days: int) -> pl.DataFrame:
    """The alerts of the last `days` days of posts, hazards and the strongest first."""
    since = (episodes.latest_period(results) or 0) - days / results.clock.days
    recent = episodes.episodes(results).filter(pl.col("last") > since)
    return recent.sort(episodes.COMES_FIRST, "score", "id", descending=True)


def digest_message(results: Results, quiet: Sequence[Item], days: int, report_path: Path, now: datetime) -> Message:
    """The headlines, then the alerts of the last `days` days of posts and the top forecasts."""
    alerts = digest_alerts(results, days)
    blocks = [
        "\n".join(headline_texts(results)),
        _block(_KINDS["quiet"][0], [item.line for item in quiet]),
        _block("Recent alerts, hazards first", [alert_line(results, alert) for alert in alerts.to_dicts()]),
        *(
            _block(
                f"Top forecasts of {words.name(topic)}",
                [forecast_line(results, row) for row in rows.head(_TOP_FORECASTS).to_dicts()],
            )
            for topic, rows in nearest_forecasts(results).items()
        ),
    ]
    title = f"digest of {now.astimezone(ZoneInfo(results.clock.timezone)):%Y-%m-%d}"
    return _message(results, title, blocks, report_path)._replace(attachment=report_path)


def _block(heading: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_ROWS:,} more in the report."] if len(lines) > _MOST_ROWS else []
    return "\n".join([f"{heading}:", *(f"- {line}" for line in [*lines[:_MOST_ROWS], *more])]) if lines else ""


def _message(results: Results, title: str, blocks: Sequence[str], report_path: Path) -> Message:
    simulated = "These results come from simulated data." if results.simulated else ""
    body = "\n\n".join(filter(None, [simulated, *blocks, f"Report: {report_path}"]))
    return Message(words.plain(f"{words.name(results.title)}: {title}", 150), body)
