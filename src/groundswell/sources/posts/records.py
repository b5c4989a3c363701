"""From a platform's JSON records to a batch of posts. Each platform's module only says where its fields are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec
import polars as pl

from groundswell.core.schema import HANDLES, IS_POINT, POSTS, REMOVALS, TIME, conform
from groundswell.sources import bad_records, jsonl, streams
from groundswell.sources.bad_records import Fault
from groundswell.sources.posts.batch import Batch
from groundswell.sources.streams import Block, Content
from groundswell.sources.tables import dates
from groundswell.sources.tables.rows import LINE

R = TypeVar("R")

EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)  # later than the 1970 that a missing time often turns into
REFUSED, UNKNOWN = "refused", "unknown"  # the values of `POSTS.quoting`
_TIMES = ("time", "seen", "edited")
_MAX_AHEAD = timedelta(days=2)
_ENTITIES = {"&amp;#x200B;": "", "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}
_SAFE_TO_QUOTE = r"^[\d\s:/.,+TZ-]{1,40}( ?[A-Z]{2,5})?$"  # any other cell is not quoted: it may be someone's words


class Record(msgspec.Struct, gc=False):
    """Part of a platform's record. Only the declared fields are decoded, and others cost nothing."""


class Post(Record):
    """A post on its way into a frame. Times are as the platform writes them."""

    id: str
    time: str | float | None
    text: str | None
    author: str | None = None
    handle: str | None = None
    seen: str | int | None = None  # when the server had it
    edited: str | float | None = None
    alias: str | None = None
    language: str | None = None
    reply_to: str | None = None
    repost_of: str | None = None
    mentions: Sequence[str] = ()
    hashtags: Sequence[str] = ()
    links: Sequence[str] = ()
    followers: int | None = None
    following: int | None = None
    latitude: float | None = None
    longitude: float | None = None
    place: str | None = None
    place_country: str | None = None
    profile_location: str | None = None
    community: str | None = None
    url: str | None = None
    quoting: str | None = None
    line: int = 0


class BadRecord(Exception):
    """Valid JSON that is not what the platform sends."""


@dataclass
class Contents:
    """What records were found to hold."""

    posts: list[Post] = field(default_factory=list)
    without_post: int = 0  # the number of good records that hold none
    faults: list[Fault] = field(default_factory=list)
    removals: list[tuple[str, str]] = field(default_factory=list)
    withdrawals: list[tuple[str, str | int | None]] = field(default_factory=list)  # authors, each with the time
    hidden: set[str] = field(default_factory=set)  # the authors who hide, as far as the file has been read
    handles: set[tuple[str, str]] = field(default_factory=set)  # `HANDLES`
    warnings: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Platform(Generic[R]):
    """How to read one platform's records."""

    name: str
    decoder: msgspec.json.Decoder[R]
    extract: Callable[[R, Contents], Sequence[Post]]
    fields: tuple[str, ...]  # those of `Post` that it can fill, besides id, time, text and author
    finish: Callable[[pl.DataFrame], pl.DataFrame] = lambda posts: posts  # the work that is quicker on whole columns
    seen: datetime | None = None  # when the records arrived, if that is known
    timezone: str = "UTC"  # of times that name none

    def parse(self, lines: Iterable[str | bytes]) -> Batch:
        """The batch that a collector's frames hold."""
        contents = Contents()
        encoded = (line.encode(errors="replace") if isinstance(line, str) else line for line in lines)
        self.add_lines(enumerate(encoded, 1), contents)
        return self.batch(contents)[0]

    def read(self, content: Content) -> Iterator[tuple[Batch, int]]:
        """A file's batches, each with its number of good records."""
        return self.read_blocks(jsonl.blocks(content, streams.PIECE_BYTES))

    def read_blocks(self, blocks: Iterable[Block]) -> Iterator[tuple[Batch, int]]:
        """`read`, for records that are already cut out."""
        contents, size = Contents(), 0
        for block in blocks:
            contents.faults += block.faults
            self.add_lines(block.lines(), contents)
            size += len(block.data)
            if size >= 2 * streams.BATCH_BYTES or len(contents.faults) > bad_records.GIVE_UP_AFTER:
                yield self.batch(contents)
                contents, size = Contents(hidden=contents.hidden), 0
        yield self.batch(contents)

    def add_lines(self, lines: Iterable[tuple[int, bytes]], contents: Contents) -> None:
        """Add what numbered records hold."""
        extract, keep = self.extract, contents.posts.append
        for number, record in jsonl.decode(lines, self.decoder, contents.faults):
            try:
                posts = extract(record, contents)
            except BadRecord as error:
                contents.faults.append((number, str(error)))
            except (ValueError, RecursionError) as error:  # from JSON within the record
                contents.faults.append((number, jsonl.reason(error)))
            else:
                if not posts:
                    contents.without_post += 1
                for post in posts:
                    post.line = number
                    keep(post)

    def batch(self, contents: Contents) -> tuple[Batch, int]:
        """The contents as a batch, and its number of good records."""
        batch = checked_batch(self._frame(contents.posts), bad_records.as_frame(contents.faults))
        if contents.removals:
            batch.removals = conform(pl.DataFrame(contents.removals, ["kind", "value"], orient="row"), REMOVALS)
        if contents.withdrawals:
            authors, times = zip(*contents.withdrawals, strict=True)
            withdrawn = pl.DataFrame({"kind": "author", "value": authors, "time": _times(_series("time", list(times)))})
            batch.removals = pl.concat([batch.removals, withdrawn])
        if contents.handles:
            batch.handles = pl.DataFrame(sorted(contents.handles), HANDLES, orient="row")
        batch.warnings = sorted(contents.warnings)
        return batch, batch.posts.height + contents.without_post

    def _frame(self, posts: list[Post]) -> pl.DataFrame:
        names = ("id", "time", "text", "author", *self.fields)
        frame = pl.DataFrame(_series(name, list(map(attrgetter(name), posts))) for name in (*names, "line"))
        times = [_times(frame[name], self.timezone) for name in _TIMES if name in names]
        frame = frame.rename({"line": LINE}).with_columns(*times, written="time", platform=pl.lit(self.name))
        if "seen" in names:
            frame = frame.with_columns(time=pl.min_horizontal("time", "seen"))
        if self.seen:
            frame = frame.with_columns(pl.col("time", "edited").clip(upper_bound=self.seen.astimezone(UTC)))
        return self.finish(frame)


def unescape(text: pl.Expr) -> pl.Expr:
    """Text without the entities that Twitter and Reddit put in."""
    return text.str.replace_many(_ENTITIES, leftmost=True)


def checked_batch(frame: pl.DataFrame, skipped: pl.DataFrame) -> Batch:
    """The good posts, normalised, and the others added to `skipped`. The frame has `LINE` and `written`."""
    time, written = pl.col("time"), pl.col("written")
    is_good = time.is_between(EARLIEST, datetime.now(UTC) + _MAX_AHEAD) & pl.col("text").is_not_null()
    bad = frame.filter(~is_good.fill_null(False))
    if bad.height:
        cell = pl.col("written").cast(pl.String, strict=False)
        shown = (
            pl.when(cell.str.contains(_SAFE_TO_QUOTE))
            .then(pl.format("the time '{}'", cell))
            .otherwise(pl.lit("the time"))
        )
        reason = (
            pl.when(written.is_null())
            .then(pl.lit("no time"))
            .when(time.is_null())
            .then(pl.format("{} cannot be read", shown))
            .when(pl.col("text").is_null())
            .then(pl.lit("no text"))
            .otherwise(pl.format("{} is implausible", shown))
        )
        skipped = pl.concat([skipped, bad.select(line=LINE, reason=reason)]).sort("line", maintain_order=True)
        frame = frame.filter(is_good)
    if not {"latitude", "longitude"} <= set(frame.columns):
        frame = frame.drop("latitude", "longitude", strict=False)
    frame = frame.with_columns(**{name: value for name, value in _NORMALISED.items() if name in frame})
    return Batch(conform(frame, POSTS), skipped=skipped)


def _series(name: str, values: list[Any]) -> pl.Series:
    dtype = POSTS.get(name)
    if isinstance(dtype, pl.List):  # Polars takes Python's lists one at a time, but splits text all at once
        joined = pl.Series(name, ["\x1f".join(items) if items else None for items in values], pl.String)
        return joined.str.split("\x1f").fill_null(pl.lit([], dtype))
    if name in ("line", "followers", "following"):
        return pl.Series(name, values, pl.Int64, strict=False)
    if name in _TIMES and {*map(type, values)} <= {float, int, type(None)}:
        dtype = pl.Float64()
    return pl.Series(name, values, pl.Float64 if dtype == pl.Float64 else pl.String, strict=False)


def _times(written: pl.Series, timezone: str = "UTC") -> pl.Series:
    return dates.parse_times(written, timezone, lambda: "ymd").cast(TIME)


def _only(name: str, test: pl.Expr) -> pl.Expr:
    return pl.when(test).then(name)


_LANGUAGE = pl.col("language").str.to_lowercase().str.replace(r"[-_].*", "")
_NORMALISED = {
    "latitude": _only("latitude", IS_POINT),
    "longitude": _only("longitude", IS_POINT),
    "followers": _only("followers", pl.col("followers").is_between(0, 2**31 - 1)),
    "following": _only("following", pl.col("following").is_between(0, 2**31 - 1)),
    "handle": pl.col("handle").str.to_lowercase(),
    "mentions": pl.col("mentions").list.eval(pl.element().str.to_lowercase()),
    "language": pl.when(~_LANGUAGE.str.contains(r"^(und|zxx|art|q[a-t][a-z]|)$")).then(_LANGUAGE),  # not languages
    "place_country": pl.col("place_country").str.to_uppercase().str.extract("^([A-Z]{2})$"),
    "profile_location": pl.col("profile_location").str.strip_chars().replace("", None),
}
