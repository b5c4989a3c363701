"""The wording of messages. They hold no example posts, since a message cannot be taken back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from groundswell.core import words
from groundswell.core.results import Results
from groundswell.output import episodes
from groundswell.output.forecast_wording import event_sentence
from groundswell.output.headlines import notes
from groundswell.output.notify.destination import Message
from groundswell.output.notify.news import Item
from groundswell.output.outlook import latest_forecasts

_MOST_ROWS = 10
_TYPES = {  # a heading, and a noun for the title
    "quiet": ("Collectors that have gone quiet", "quiet collector"),
    "alert": ("New alerts, for a person to check", "new alert"),
    "update": ("Alerts that have grown", "update"),
    "forecast": ("Raised forecasts", "raised forecast"),
}


@dataclass(frozen=True)
class Writer:
    results: Results
    report_path: Path
    desk_url: str | None

    def news(self, items: Sequence[Item]) -> Message:
        groups = {names: own for type, names in _TYPES.items() if (own := [i for i in items if i.type == type])}
        title = words.listing([words.count(len(group), noun) for (_, noun), group in groups.items()], len(_TYPES))
        first = next((item for item in items if item.id), items[0])
        title += f", {first.subject}" if len(items) == 1 else f": {first.subject}, and more"
        return self._message(title, [self._block(heading, group) for (heading, _), group in groups.items()], items)

    def digest(self, items: Sequence[Item], days: int, now: datetime) -> Message:
        """Trouble with the data, then hazards, raised forecasts and other alerts. The alerts are of `days` days."""
        results = self.results
        troubles = notes(results, "trouble")
        troubles += [item.line for item in items if item.type == "quiet" and item.subject not in "".join(troubles)]
        alerts = sorted((item for item in items if item.id), key=lambda item: item.gravity, reverse=True)
        standing = [item for item in alerts if item.fields["mark"] in (None, "right")]
        hazards, others = ([item for item in standing if item.gravity[0] == first] for first in (True, False))
        forecasts = [item for item in items if item.type == "forecast"]
        summary = self._summary(len(standing), len(alerts) - len(standing), days)
        if not forecasts and latest_forecasts(results).height:
            summary += " No raised forecast to tell of."
        blocks = [
            _list("Check the data", troubles),
            summary,
            self._block("Hazards and rules, the strongest first", hazards),
            self._block(_TYPES["forecast"][0], forecasts),
            self._block("Other alerts", others),
        ]
        leading = [item.subject for item in [*hazards, *forecasts, *others][:1]]
        day = f"digest of {now.astimezone(ZoneInfo(results.clock.timezone)):%Y-%m-%d}"
        title = ", ".join([day, *["check the data"] * bool(troubles), *leading])
        told = [*(item for item in items if item.type == "quiet"), *hazards, *forecasts, *others]
        return self._message(title, blocks, told, digest=True)._replace(attachment=self.report_path)

    def _summary(self, alerts: int, dismissed: int, days: int) -> str:
        if (latest := episodes.latest_period(self.results)) is None:
            return "No alerts yet. They start once there is enough history to compare with."
        found = words.count(alerts, "alert") if alerts else "No alert"
        text = f"{found} in the {days} days up to {words.when(self.results.clock, latest)}"
        text += f", leaving out {dismissed:,} marked wrong or irrelevant." if dismissed else "."
        return text + " Only the rules raise alerts so far." * self.results.rules_only

    def _link(self, item: Item) -> str | None:
        return f"{self.desk_url}/alerts/{item.id}" if self.desk_url and item.id else None

    def _block(self, heading: str, items: Sequence[Item]) -> str:
        pointers = (f"\n  {self._link(item) or f'groundswell show {item.id}'}" if item.id else "" for item in items)
        lines = _list(heading, [item.line + pointer for item, pointer in zip(items, pointers, strict=True)])
        topics = dict.fromkeys(item.fields["topic"] for item in items if item.type == "forecast")
        return "\n".join(filter(None, [lines, *(event_sentence(self.results, topic, named=True) for topic in topics)]))

    def _message(self, title: str, blocks: Sequence[str], items: Sequence[Item], digest: bool = False) -> Message:
        results = self.results
        simulated = "These results come from simulated data." if results.simulated else ""
        more = f"For more, run `groundswell serve` in the workspace, or open {self.report_path}"
        body = "\n\n".join(filter(None, [simulated, *blocks, f"Desk: {self.desk_url}" if self.desk_url else more]))
        fields: dict[str, Any] = {
            "workspace": results.title,
            "simulated": results.simulated,
            "digest": digest,
            "trouble": notes(results, "trouble"),
            "items": [{"type": item.type, **item.fields, "url": self._link(item)} for item in items],
        }
        return Message(words.plain(f"{words.name(results.title)}: {title}", 150), body, fields=fields)


def _list(heading: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_ROWS:,} more, at the desk and in the report."] if len(lines) > _MOST_ROWS else []
    return "\n".join([f"{heading}:", *(f"- {line}" for line in [*lines[:_MOST_ROWS], *more])]) if lines else ""
