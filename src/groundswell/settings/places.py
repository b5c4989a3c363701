"""Settings for places."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from groundswell.settings.base import Many, Section


@dataclass(frozen=True)
class Near:
    near: str
    km: float


@dataclass(frozen=True)
class AreaFile:
    file: str


def _watched(entry: Any) -> Any:
    match entry:
        case Near() | AreaFile():
            return entry
        case str() | int() if str(entry).strip() and not isinstance(entry, bool):  # a number is a FIPS code or a label
            return str(entry)
        case {"file": str(file), **rest} if file and not rest:
            return AreaFile(file)
        case {"near": str(near), "km": km, **rest} if not rest:
            if isinstance(km, bool) or not isinstance(km, int | float) or not 0 < km <= 20_000:
                raise ValueError(f"km should be a number above 0 and up to 20000, not {km!r}.")
            return Near(near, km)
    raise ValueError(
        f'{entry!r} is no area. Give a place, {{ near = "Dayton, OH", km = 40 }} or {{ file = "sites.geojson" }}.'
    )


class Places(Section):
    """How posts and events are put on the map."""

    level: Literal["as-given", "city", "county", "state", "country"] | None = None
    """The size of a location. Default: `as-given` for count files and posts with a `location` column, else `state`."""
    countries: Many[str] = Field(default_factory=list)
    """Narrows the gazetteer to these countries."""
    watch: Many[Annotated[str | Near | AreaFile, BeforeValidator(_watched)]] = Field(default_factory=list)
    """Alerts, their budget and the report cover all that lies in these [areas](watching.md#choose-the-area).
    All locations train."""
    neighbours: str | None = None
    """A table of `location,neighbour`. Default: from the gazetteer."""
    communities: dict[str, str] = Field(default_factory=dict)
    """The place of each subreddit, server or feed, such as `{ boston = "Boston, MA" }`."""

    @property
    def watched_names(self) -> list[str]:
        return [entry for entry in self.watch if isinstance(entry, str)]

    @property
    def watched_files(self) -> list[str]:
        return [entry.file for entry in self.watch if isinstance(entry, AreaFile)]
