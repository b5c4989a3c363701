"""Settings for topics and their backtests."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from groundswell.forecast.methods.registry import METHODS
from groundswell.forecast.signals.registry import SIGNALS
from groundswell.settings.base import Many, Section
from groundswell.sources.layouts import check_fields

if TYPE_CHECKING:
    Method = str
    Signal = str
else:
    Method = Literal[tuple(METHODS)]
    Signal = Literal[SIGNALS]

# Memory and time grow with each lead and with the longest, so a mistyped number is refused here.
MOST_LEADS = 52
Lead = Annotated[int, Field(ge=0, le=1000)]
Periods = Annotated[int, Field(gt=0, le=10_000)]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]


def _known_fields(columns: dict[str, str]) -> dict[str, str]:
    check_fields(columns, "events")
    return columns


Columns = Annotated[dict[str, str], AfterValidator(_known_fields)]


class Series(Section):
    """Other numbers by place and date, which a topic's forecasts may use."""

    file: str
    """A status table, or a folder of its dated snapshots."""
    delay: int = Field(1, ge=0, le=10_000)
    """A period's number arrives this many of the topic's periods after it."""
    columns: Columns = Field(default_factory=dict)
    """As a topic's, for this file."""
    location: str | None = None
    """As a topic's, for this file."""
    types: Many[str] = Field(default_factory=list)
    """As a topic's, for this file."""


class Topic(Section):
    """A kind of event to watch and forecast."""

    seeds: Many[str] = Field(default_factory=list)
    """The query that dynamic keywords grow from."""
    keywords: list[str] | str = Field(default_factory=list)
    """Static words and phrases: a list, or a file with one on each line."""
    exclude: Many[str] = Field(default_factory=list)
    """Posts with any of these words or phrases do not count."""
    counts: str | None = None
    """A table of `location,date,keyword,count`, in place of posts."""
    events: str | None = None
    """What happened: a file, or a folder of its dated snapshots. Without it the topic is watched but not forecast."""
    columns: Columns = Field(default_factory=dict)
    """Columns of the event file that are not recognised, such as `{ value = "weekly_rate" }`."""
    location: str | None = None
    """The place of an event file that names none."""
    types: Many[str] = Field(default_factory=list)
    """Only events of these types or subtypes count, such as `["Protests", "Riots"]`. Default: all."""
    threshold: float | None = None
    """A record is an event if its rate or level is at least this. Default: 8 for FluView levels; else `percentile`."""
    percentile: float | None = Field(None, gt=0, lt=100)
    """A record is an event if its rate exceeds this percentile of its location's training history. Default: 90."""
    period: Literal["hour", "day", "week", "month"] | None = None
    """The period of the forecasts. Default: the workspace's."""
    lead: Many[Lead] = Field(default_factory=lambda: [1], min_length=1)
    """Forecast this many periods ahead, up to 1,000; or a list of up to 52. 0 is a nowcast."""
    report_delay: Periods | None = None
    """An event's record arrives this many periods after it. Default: 1, or the publisher's usual delay."""
    series: dict[str, Series] = Field(default_factory=dict)
    """Other numbers, by name, such as `{ visits = { file = "nssp.csv", delay = 1 } }`."""
    signals: Many[Signal] = Field(default=list(SIGNALS), min_length=1)
    """What the default method may use."""
    method: Method = "default"
    """The forecasting method."""
    refit: Periods | None = None
    """`run` fits its model again after this many periods. Default: 24 hours, 7 days, 4 weeks or a month."""

    @field_validator("lead")
    @classmethod
    def _few_leads(cls, leads: list[int]) -> list[int]:
        if len(leads) > MOST_LEADS:
            raise ValueError(f"{len(leads):,} leads are too many, since each needs a model. List at most {MOST_LEADS}.")
        return leads

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.threshold is not None and self.percentile is not None:
            raise ValueError("set either threshold or percentile, not both.")
        return self


class Backtest(Section):
    """How the past is replayed."""

    test_from: Day | None = None
    """The first day to forecast. Default: the start of the last third of the periods with records and text."""
    test_to: Day | None = None
    """The last day to forecast. Default: the end of the data."""
    refit: Literal["never"] | Periods | None = None
    """Fit again after this many periods. Default: as `run` does."""
    methods: Many[Method] = Field(default_factory=list)
    """Default: each topic's own method, and `base-rate`."""
    events: str | None = None
    """A list of known events against which to score the detectors too."""
    columns: dict[str, str] = Field(default_factory=dict)
    """As a topic's, for that list. Default: those of a topic that names the same file."""
    location: str | None = None
    """As a topic's, for that list."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.test_from and self.test_to and self.test_to < self.test_from:
            raise ValueError(f"test_to ({self.test_to}) is before test_from ({self.test_from}). Swap them.")
        return self
