"""The whole of groundswell.toml."""

from typing import Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator, model_validator

from groundswell.core.clock import Clock
from groundswell.core.errors import suggestion
from groundswell.settings.base import Many, Section, listed
from groundswell.settings.detect import Detect, Rule
from groundswell.settings.inputs import Posts, Tables
from groundswell.settings.live import Collect, Notify
from groundswell.settings.places import Places
from groundswell.settings.topics import Backtest, Topic
from groundswell.sources import TableOptions


class Privacy(Section):
    """What is kept, and for how long."""

    retention_days: int | None = Field(None, gt=0, le=36_500)
    """Drop posts this many days older than the newest one, and collected posts at this age. Counts and alerts stay."""
    gatherings: bool = True
    """Read the day and place of announced gatherings, for the calendar and the forecasts."""


class Compute(Section):
    """Where the work is done."""

    scheduler: str | None = None
    """The address of a Dask scheduler whose workers share the workspace folder. Default: this machine."""
    threads: int | None = Field(None, gt=0, le=1024)
    """Tasks to run at once on this machine. Default: one for each core."""


class Settings(Section):
    """Keys above the first table."""

    title: str | None = None
    """The report's title. Default: the folder's name."""
    timezone: str = "UTC"
    """Where days begin, as an IANA name such as `America/New_York`."""
    period: Literal["hour", "day", "week"] = "day"
    """The period of alerts, and of the topics that set none. Weeks begin on Sunday."""
    run_every_hours: float | None = Field(None, gt=0, le=8760)
    """How often `run` is scheduled. `status --check` fails after half as long again. Default: a day, or a period."""
    simulated: bool = False
    """Say in every report that the data is simulated."""
    posts: Posts = Posts()
    tables: Tables = Tables()
    places: Places = Places()
    detect: Detect = Detect()
    rules: Many[Rule] = Field(default_factory=list)
    topics: dict[str, Topic] = Field(default_factory=dict)
    backtest: Backtest = Backtest()
    collect: Collect = Collect()
    notify: Notify = Notify()
    privacy: Privacy = Privacy()
    compute: Compute = Compute()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone.{suggestion(name, available_timezones())}") from None
        return name

    @model_validator(mode="after")
    def _topics_have_something_to_go_on(self) -> Self:
        for name, topic in self.topics.items():
            if not (topic.seeds or topic.keywords or topic.counts or topic.events):
                raise ValueError(f"topics.{name} needs at least one of seeds, keywords, counts and events.")
            for key in ("seeds", "keywords", "exclude"):
                if wordless := [entry for entry in listed(getattr(topic, key)) if not any(map(str.isalnum, entry))]:
                    raise ValueError(f"topics.{name}.{key}: {wordless[0]!r} holds no word, so no post can match it.")
        return self

    @property
    def clock(self) -> Clock:
        return Clock(self.period, self.timezone)

    def clock_of(self, topic: str) -> Clock:
        return Clock(self.topics[topic].period or self.period, self.timezone)

    @property
    def table_options(self) -> TableOptions:
        return TableOptions(timezone=self.timezone, **self.tables.model_dump())

    def side_files(self) -> list[str]:
        """The files named here that hold something other than posts."""
        names = [self.places.neighbours, *self.places.watched_files, self.backtest.events]
        names += [
            name for t in self.topics.values() for name in (t.counts, t.events, t.keywords) if isinstance(name, str)
        ]
        names += [series.file for topic in self.topics.values() for series in topic.series.values()]
        return [name for name in names if name]
