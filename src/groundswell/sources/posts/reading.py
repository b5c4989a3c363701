"""Posts from a file of any format."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.schema import SKIPPED
from groundswell.sources import bad_records, jsonl
from groundswell.sources.files import Source, as_file
from groundswell.sources.layouts import PLAIN, Layout, check_fields, known_headers, layout_of
from groundswell.sources.posts import (
    bluesky,
    mastodon,
    reddit,
    reddit_listing,
    rss,
    telegram,
    twitter_archive,
    twitter_notices,
    twitter_v1,
    twitter_v2,
)
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.columns import for_known_layout
from groundswell.sources.posts.records import Platform
from groundswell.sources.posts.table import first_fields, read_table
from groundswell.sources.streams import Content, SeveralFiles
from groundswell.sources.tables.options import TableOptions
from groundswell.sources.tables.table import Table, is_binary

_PLATFORMS = {
    "Twitter v1.1": twitter_v1,
    "Twitter v2": twitter_v2,
    "Bluesky": bluesky,
    "Mastodon": mastodon,
    "Reddit": reddit,
    "Reddit listing": reddit_listing,
    "Twitter archive": twitter_archive,
    "Twitter compliance": twitter_notices,
}


@dataclass(frozen=True)
class Description:
    """What a file is, judged from its start."""

    format: str
    is_posts: bool
    has_location: bool = False
    problem: str | None = None  # why it is not posts
    columns: tuple[str, ...] = ()  # a table's normalised headers
    fields: Mapping[str, str] = field(default_factory=dict)  # the columns that its fields are read from


@dataclass(frozen=True)
class _Opened:
    description: Description | Callable[[], Description]  # a table's takes its first rows, so it waits until asked
    batches: Iterator[tuple[Batch, int]]  # each with its number of good records


def describe(source: Source, options: TableOptions | None = None, columns: Mapping[str, str] = {}) -> Description:
    """Tell a file's format, and whether it holds posts."""
    file = as_file(source)
    try:
        description = _open(file, options or TableOptions(), columns).description
        return description() if callable(description) else description
    except InputError as error:
        return Description("unknown", False, problem=str(error))


def read_batches(
    source: Source, options: TableOptions | None = None, columns: Mapping[str, str] = {}
) -> Iterator[Batch]:
    """A file's posts, notices and skipped records, in bounded batches. Duplicates and deletes are left to the caller.

    `columns` names the column of a table that holds a field. A file that is mostly bad raises InputError, perhaps only
    after its last batch. Each warning comes once.
    """
    file = as_file(source)
    good, bad, first, warned = 0, 0, SKIPPED.to_frame(), set[str]()
    for batch, good_here in _open(file, options or TableOptions(), columns).batches:
        good, bad = good + good_here, bad + batch.skipped.height
        first = pl.concat([first, batch.skipped.head(3)]).head(3)
        if bad > bad_records.GIVE_UP_AFTER + 100 * good:
            break
        batch.warnings = [warning for warning in batch.warnings if warning not in warned]
        warned.update(batch.warnings)
        yield batch
    bad_records.refuse_if_mostly_bad(file.name, good, bad, first)


def _open(source: Source, options: TableOptions, columns: Mapping[str, str]) -> _Opened:
    check_fields(columns)
    content = Content(as_file(source), options.encoding)
    if found := _nested(content, options):
        return _Opened(Description(found[0], True), found[1])
    table = Table(content, options, [*known_headers("posts"), *columns.values()])
    name, layout = layout_of(table, "posts")
    if name == PLAIN:
        name = table.format
    else:
        columns = for_known_layout(table, layout, columns)
    return _Opened(partial(_describe_table, name, table, layout, columns), read_table(table, layout, columns))


def _describe_table(name: str, table: Table, layout: Layout, columns: Mapping[str, str]) -> Description:
    try:
        fields = first_fields(table, layout, columns)
    except InputError as error:
        return Description(name, False, problem=str(error), columns=tuple(table.columns))
    return Description(name, True, "location" in fields, columns=tuple(table.columns), fields=fields)


def _nested(content: Content, options: TableOptions) -> tuple[str, Iterator[tuple[Batch, int]]] | None:
    """The format and the batches of a file that is no table."""
    try:
        if is_binary(content):
            return None
    except SeveralFiles as error:
        if not twitter_archive.scripts_among(error.members):
            raise
        return "Twitter archive", twitter_archive.read_zip(content, error.members)
    if content.head.strip() in (b"", b"[]"):
        return "empty", iter(())
    if rss.is_feed(content.head):
        return "RSS or Atom", rss.read(content, options)
    if twitter_archive.is_script(content.head):
        return "Twitter archive", twitter_archive.read_script(content)
    if telegram.is_export(content.head):
        return "Telegram", telegram.read(content, options.timezone)
    if jsonl.is_json(content) and (found := _platform(content)):
        return found[0], found[1].read(content)
    return None


def _platform(content: Content) -> tuple[str, Platform[Any]] | None:
    """The platform that most of the first records are from."""
    records = jsonl.sample(content)
    votes = {name: sum(map(module.recognises, records)) for name, module in _PLATFORMS.items()}
    name = max(votes, key=votes.__getitem__)
    return (name, _PLATFORMS[name].PLATFORM) if votes[name] else None
