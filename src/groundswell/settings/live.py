"""Settings for collectors and notifications."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from groundswell.core.kinds import KINDS
from groundswell.settings.base import Many, Section, listed


class Bluesky(Section):
    """The collector of Bluesky's Jetstream, which needs no account."""

    url: str = "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents"
    """The endpoint. A path under `/xrpc/` speaks version 2, and `/subscribe` version 1."""
    timeout_seconds: float = Field(15, gt=0, le=86_400)
    """Connect again after this long without a frame."""
    profiles_url: str | None = None
    """The API that is asked whether authors hide from logged-out viewers. By default Bluesky's public one if the
    endpoint is Bluesky's own, and else none. `""` asks nobody. A post is not quoted while that is unknown."""
    profile_hours: float = Field(24, gt=0, le=720)
    """An author's choice is looked up again after this long at most."""


class Mastodon(Section):
    """The collector of a Mastodon server's public posts."""

    server: str | None = None
    """The server, such as `social.example`. Its feeds must be switched on."""
    hashtags: Many[str] = Field(default_factory=list)
    """Follow these hashtags in place of the public timeline."""
    local: bool = False
    """Collect only the server's own posts, not those that it receives from others."""
    token_variable: str = "MASTODON_TOKEN"
    """The environment variable with a user's token for `read:statuses`. Without a token the timelines are polled."""
    poll_seconds: float = Field(20, gt=0, le=86_400)
    """The wait between polls."""
    timeout_seconds: float = Field(300, gt=0, le=86_400)
    """Connect again after this long without an event in the stream."""
    reread_hours: float = Field(48, ge=1, le=720)
    """Posts are read again for this long after they were collected, to see deletes and edits."""

    @field_validator("hashtags")
    @classmethod
    def _bare(cls, hashtags: list[str]) -> list[str]:
        for hashtag in hashtags:
            if not re.fullmatch(r"#?[^\s#/?&,.]+", hashtag):
                raise ValueError(f"{hashtag!r} is not a hashtag. Give a list of single words.")
        return sorted({hashtag.removeprefix("#").lower() for hashtag in hashtags})


class Rss(Section):
    """The collector of RSS and Atom feeds."""

    feeds: list[str] | dict[str, str] = Field(default_factory=list)
    """The feeds' URLs, or a table of them by the names of their communities. `${NAME}` is read from the environment."""
    poll_seconds: float = Field(600, gt=0, le=86_400)
    """The wait between two polls of a feed."""
    timeout_seconds: float = Field(30, gt=0, le=3600)
    """A poll fails if the whole feed has not arrived after this long."""
    max_megabytes: float = Field(10, gt=0, le=250)
    """A poll fails if the feed is larger than this, before or after decompression."""
    backlog_days: float = Field(7, ge=0, le=20_000)
    """Items dated longer than this before a feed's first poll are left out."""

    @field_validator("feeds", mode="before")
    @classmethod
    def _urls(cls, feeds: Any) -> Any:
        urls = feeds.values() if isinstance(feeds, dict) else (feeds := listed(feeds))
        if not all(isinstance(url, str) for url in urls):  # pydantic's message would quote a URL and its secret
            raise ValueError('give a list of URLs, or a table such as { boston = "https://example.org/news.xml" }.')
        return feeds


class Collect(Section):
    """How live posts are collected."""

    keep: Literal["everything", "topics"] = "everything"
    """`topics` keeps the posts with a topic's seeds or keywords, and only counts the rest."""
    save_seconds: float = Field(10, gt=0, le=86_400)
    """How often a collector writes to the inbox."""
    quiet_minutes: float = Field(60, gt=0, le=525_600)
    """A collector that has seen no post for this long has gone quiet."""
    bluesky: Bluesky = Bluesky()
    mastodon: Mastodon = Mastodon()
    rss: Rss = Rss()


class Recipient(Section):
    """An item of `urls`: a URL alone, or a table, as `{ url = "${PAGER}", kinds = ["flood"], places = ["Texas"] }`."""

    url: str = Field(repr=False)
    """An Apprise URL. `${NAME}` is read from the environment."""
    kinds: Many[Literal[*KINDS, "forecast"]] = Field(default_factory=list)  # type: ignore[valid-type]
    """Send only alerts of these kinds, and forecasts only with `forecast` or for a topic so named. Default: all."""
    places: Many[str] = Field(default_factory=list)
    """Send only what has a location or its site in one of these places. Default: everywhere."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, entry: Any) -> Any:
        if not isinstance(entry, str | cls) and not (isinstance(entry, dict) and entry.get("url")):
            raise ValueError('give a URL in quotes, or a table such as { url = "${PAGER}", kinds = ["flood"] }.')
        return {"url": entry} if isinstance(entry, str) else entry


class Notify(Section):
    """Who is told what."""

    urls: Many[Recipient] = Field(default_factory=list)
    """Where messages go."""
    desk_url: str | None = None
    """The address at which readers reach `groundswell serve`. Messages link to each alert there."""
    alerts: bool = True
    """Send new alerts, and updates about those that have grown."""
    forecast_above: float = Field(0, ge=0, le=1)
    """Send a raised forecast only if its probability is also above this. 1 sends none."""
    digest: Literal["daily", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "never"] = (
        "monday"
    )
    """When to send a summary with the report attached, even if nothing happened."""
    digest_hour: int = Field(0, ge=0, le=23)
    """The digest goes out with the first run from this hour on, in the workspace's time zone."""

    @field_validator("desk_url")
    @classmethod
    def _address(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^\s/?#@<>]+(/[^\s?#@<>]*)?", url):
            raise ValueError('give an address such as "https://desk.example.org", without a password or a query.')
        return url.rstrip("/") if url else None
