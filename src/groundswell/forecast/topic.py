"""What the forecasts of a topic are asked to be."""

from dataclasses import dataclass

from groundswell.core.clock import Clock
from groundswell.core.notes import Note


@dataclass(frozen=True)
class OtherSeries:
    """The settings of these names, of one of a topic's `series`."""

    file: str
    types: list[str]
    delay: int


@dataclass(frozen=True)
class Topic:
    """The fields after `clock` are the settings of those names. `events` is the name of the event file."""

    name: str
    clock: Clock
    events: str
    columns: dict[str, str]
    types: list[str]
    threshold: float | None
    percentile: float | None
    lead: list[int]
    report_delay: int | None
    signals: list[str]
    method: str
    refit: int | None
    series: dict[str, OtherSeries]

    def info(self, text: str) -> Note:
        return Note(text, "info", self.name)

    def trouble(self, text: str) -> Note:
        return Note(text, "trouble", self.name)
