"""What `show`, `search` and `why` give. Times are in the workspace's zone, and nothing names an author.

A table of posts has `time`, `location`, `kind`, the masked `text`, and the `url` where links are kept.
"""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl


def for_json(value: Any) -> Any:
    """Tables as lists of rows, and dates and times as ISO 8601 text."""
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    if isinstance(value, dict):
        return {name: for_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    return value.isoformat() if isinstance(value, date) else value


class _Answer:
    def as_json(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return for_json(vars(self))


@dataclass(frozen=True)
class Story(_Answer):
    alert: dict[str, Any]  # with the `locations` and `terms` of all its periods
    periods: pl.DataFrame  # its rows of `alerts.csv`
    posts: pl.DataFrame  # the earliest first
    total: int  # its posts that are still stored
    withheld: int  # those of them that may not be quoted


@dataclass(frozen=True)
class Found(_Answer):
    total: int
    withheld: int  # counted, but never listed
    posts: pl.DataFrame  # one page, the newest first
    by_date: pl.DataFrame  # `date` and `posts` for every period searched; null in a gap
    by_place: pl.DataFrame  # `location` and `posts`, the most first


@dataclass(frozen=True)
class Explanation(_Answer):
    place: str
    date: date
    word: str | None
    locations: list[str]  # those in the place
    reason: str  # see docs/desk.md
    sentences: list[str]  # the whole answer in words
    candidates: pl.DataFrame  # the strongest, each with its `score`, its `bar`, its `outcome` and its `alert`
    posts: int | None = None  # with the word or of the kind, or else all
    muted: int = 0  # of those
    authors: int | None = None  # of those that the detector counted
    expected: float | None = None
    score: float | None = None  # the strongest candidate's, or else that of the word or the kind by itself
    bar: float | None = None  # the score above which it would have been an alert
