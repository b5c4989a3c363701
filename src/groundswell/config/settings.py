"""The whole of groundswell.toml."""

from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, PositiveInt, field_validator

from groundswell.config.base import Section
from groundswell.config.detect import Detect
from groundswell.config.inputs import Posts, Tables
from groundswell.config.live import Collect, Notify
from groundswell.config.places import Places
from groundswell.config.topics import Backtest, Topic
from groundswell.errors import suggestion


class Privacy(Section):
    """What is kept, and for how long."""

    retention_days: PositiveInt | None = None
    """Drop posts this many days older than the newest one. Their topic counts, volumes and alerts stay."""


class Compute(Section):
    """Where the work is done."""

    scheduler: str | None = None
    """The address of a Dask scheduler whose workers share the workspace folder. Default: this machine."""
    threads: PositiveInt | None = None
    """Tasks to run at once on this machine. Default: one for each core."""


class Settings(Section):
    """Keys above the first table."""

    title: str | None = None
    """The report's title. Default: the folder's name."""
    timezone: str = "UTC"
    """Where days begin, as an IANA name such as `America/New_York`."""
    period: Literal["hour", "day", "week"] = "day"
    """The period of alerts, and of the topics that set none. Weeks begin on Sunday."""
    simulated: bool = False
    """Say in every report that the data is simulated."""
    posts: Posts = Posts()
    tables: Tables = Tables()
    places: Places = Places()
    detect: Detect = Detect()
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

    def side_files(self) -> list[str]:
        """The files named here that hold something other than posts."""
        names = [self.places.neighbours, self.backtest.events]
        names += [
            name for t in self.topics.values() for name in (t.counts, t.events, t.keywords) if isinstance(name, str)
        ]
        return [name for name in names if name]
