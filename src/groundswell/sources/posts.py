"""Posts from a file of any format."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from groundswell.errors import InputError
from groundswell.schema import POSTS, REMOVALS, SKIPPED, TIME, WORDS, stack
from groundswell.sources import bluesky, damage, jsonl, mastodon, plain, reddit, twarc_csv, twitter_v1, twitter_v2
from groundswell.sources.batch import Batch
from groundswell.sources.columns import check_fields
from groundswell.sources.files import Source, as_file, list_files
from groundswell.sources.options import TableOptions
from groundswell.sources.records import Platform
from groundswell.sources.streams import Content
from groundswell.sources.tables import Table, is_binary

# A table's ids may be mere row numbers, which another table uses for other posts.
_IDENTITY = pl.struct("id", pl.when(platform="table").then(pl.coalesce("author", "text")).alias("owner"))
_PLATFORMS = {
    "Twitter v1.1": twitter_v1,
    "Twitter v2": twitter_v2,
    "Bluesky": bluesky,
    "Mastodon": mastodon,
    "Reddit": reddit,
}


@dataclass(frozen=True)
class Description:
    """What a file is, judged from its start."""

    format: str
    is_posts: bool
    has_location: bool = False
    problem: str | None = None  # why it is not posts
    columns: tuple[str, ...] = ()  # a table's normalised headers


@dataclass(frozen=True)
class _Opened:
    description: Description
    batches: Iterator[tuple[Batch, int]]  # each with its number of sound records


def describe(source: Source, options: TableOptions | None = None, columns: Mapping[str, str] = {}) -> Description:
    """Tell a file's format, and whether it holds posts."""
    file = as_file(source)
    try:
        return _open(file, options or TableOptions(), columns).description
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
    for batch, sound in _open(file, options or TableOptions(), columns).batches:
        good, bad = good + sound, bad + batch.skipped.height
        first = pl.concat([first, batch.skipped.head(3)]).head(3)
        if bad > damage.HOPELESS + 100 * good:
            break
        batch.warnings = [warning for warning in batch.warnings if warning not in warned]
        warned.update(batch.warnings)
        yield batch
    damage.refuse_if_mostly_bad(file.name, good, bad, first)


def read_posts(path: str | os.PathLike[str], columns: Mapping[str, str] = {}, **options: Any) -> pl.DataFrame:
    """Read the posts of a file, a folder, a glob or an s3:// URL.

    Parameters
    ----------
    path
        Twitter, Bluesky, Mastodon or Reddit records, or any table, packed or not. The content tells the format.
    columns
        For a table, the names of columns that are not recognised, such as ``{"text": "remark"}``.
    **options
        `timezone` for times without an offset (default UTC), and the `[tables]` settings `encoding`, `date_order`,
        `decimal` and `sheet`.

    Returns
    -------
    A row per post, in order of time. Of several with one id the latest edit is kept, and posts that a notice deletes
    are left out. Ids and authors are not hashed. Records that had to be skipped draw a warning.
    """
    frames, removals = [], []
    for file in list_files([os.fspath(path)], Path.cwd()) or [as_file(path)]:
        batches = list(read_batches(file, TableOptions(**options), columns))
        skipped = stack((batch.skipped for batch in batches), SKIPPED)
        notes = [warning for batch in batches for warning in batch.warnings]
        for note in [*notes, damage.summary(file.name, skipped)] if skipped.height else notes:
            warnings.warn(note, stacklevel=2)
        frames.append(_latest(stack((batch.posts for batch in batches), POSTS), pl.col("id")))
        removals += [batch.removals for batch in batches]
    posts = _without(stack(frames, POSTS), stack(removals, REMOVALS))
    return (_latest(posts, _IDENTITY) if len(frames) > 1 else posts).sort("time", "id", "text")


def _open(source: Source, options: TableOptions, columns: Mapping[str, str]) -> _Opened:
    check_fields(columns)
    content = Content(as_file(source), options.encoding)
    if not is_binary(content) and content.head.strip() in (b"", b"[]"):
        return _Opened(Description("empty", True), iter(()))
    if not is_binary(content) and jsonl.is_json(content) and (found := _platform(content)):
        name, platform = found
        return _Opened(Description(name, True), platform.read(content))
    table = Table(content, options, plain.EXPECTED.union(columns.values()))
    if twarc_csv.recognises(table):
        description = Description("twarc-csv", True, "location" in table.columns, columns=tuple(table.columns))
        return _Opened(description, twarc_csv.read_table(table))
    try:
        fields = plain.require_fields(table, columns)
        description = Description(table.format, True, "location" in fields, columns=tuple(table.columns))
    except InputError as error:
        description = Description(table.format, False, problem=str(error), columns=tuple(table.columns))
    return _Opened(description, plain.read_table(table, columns))


def _platform(content: Content) -> tuple[str, Platform[Any]] | None:
    """The platform that most of the first records are from."""
    records = jsonl.sample(content)
    votes = {name: sum(map(module.recognises, records)) for name, module in _PLATFORMS.items()}
    name = max(votes, key=votes.__getitem__)
    return (name, _PLATFORMS[name].PLATFORM) if votes[name] else None


def _without(posts: pl.DataFrame, removals: pl.DataFrame) -> pl.DataFrame:
    def named(column: str, kind: str) -> pl.Expr:
        return pl.col(column).is_in(removals.filter(kind=kind)["value"].implode()).fill_null(False)

    if removals.is_empty():
        return posts
    gone = named("id", "post") | named("alias", "post") | named("repost_of", "post")
    withdrawn = removals.filter(kind="author").group_by("value").agg(pl.col("time").max())
    until = pl.col("author").replace_strict(*withdrawn, default=None, return_dtype=TIME)
    gone |= named("author", "author") & (pl.col("time") <= until).fill_null(True)
    geo = pl.col("latitude", "longitude", "place", "place_country")
    return posts.filter(~gone).with_columns(pl.when(~named("author", "geo")).then(geo))


def _latest(posts: pl.DataFrame, identity: pl.Expr) -> pl.DataFrame:
    """One row for each post: the latest edit, then the earliest time, whatever the order of the rows."""
    repeated = posts.select(identity.is_duplicated()).to_series()
    gaps = pl.sum_horizontal(pl.all().is_null())
    order = [-pl.col("edited").dt.epoch(), "time", gaps, pl.struct(pl.exclude(WORDS)).hash()]
    rivals = posts.filter(repeated).sort(order, nulls_last=True).filter(identity.is_first_distinct())
    return pl.concat([posts.filter(~repeated), rivals])
