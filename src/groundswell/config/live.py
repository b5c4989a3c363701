"""Settings for collectors and notifications."""

from pydantic import Field

from groundswell.config.base import Many, Section


class Collect(Section):
    """How live posts are collected."""

    quiet_minutes: float = Field(60, gt=0)
    """A collector that has heard no post for this long has gone quiet."""


class Notify(Section):
    """Who is told what."""

    urls: Many[str] = Field(default_factory=list)
    """Apprise URLs. `${NAME}` is read from the environment."""
