"""Count files, lists of neighbours and lists of keywords."""

import re

import polars as pl

from groundswell.core.errors import InputError
from groundswell.sources import TableOptions, bad_records, header, open_table
from groundswell.sources.events.periods import SATURDAY, mostly, read_periods
from groundswell.sources.events.sheet import DATE_FIELDS, Names, Sheet, Warn, headers_of, python_warning
from groundswell.sources.events.values import step_of
from groundswell.sources.files import Source, as_file
from groundswell.sources.layouts import PLAIN, layouts, with_translations
from groundswell.sources.streams import HEAD_BYTES, Content
from groundswell.sources.tables.table import is_binary

_KEYWORD = with_translations("keyword", "keywords", "term", "word", "@keyword")
_KEYWORD_HEADER = {"keyword", "keywords", "term"}  # on a first line, any other word may be a keyword itself
_EVENT_NAMES = layouts("events")[PLAIN].columns
COUNT_NAMES: Names = {
    "location": (*_EVENT_NAMES["location"], "county_fips", "fips", "state", "state_fips", "county", "city", "country"),
    "county": ("county",),
    **{field: _EVENT_NAMES[field] for field in (*DATE_FIELDS, "clock")},
    "keyword": _KEYWORD,
    "count": ("count", "counts", "n", "posts", "tweets", "mentions", "frequency"),
}
NEIGHBOUR_NAMES: Names = {
    "location": COUNT_NAMES["location"],
    "neighbour": with_translations("neighbour", "neighbor", "@neighbour"),
}


def read_counts(path: Source, options: TableOptions | None = None, warn: Warn = python_warning) -> pl.DataFrame:
    """`location`, `date`, `keyword`, `count` and `last_date`, which is the last day of a row's week or month.

    `date` is a time in UTC where the file gives times of day.
    """
    sheet = Sheet(open_table(path, options, headers_of(COUNT_NAMES)), COUNT_NAMES)
    sheet.require("location", DATE_FIELDS, "keyword", "count")
    read_periods(sheet)
    sheet.skip_implausible_dates()
    counts = sheet.numbers("count", whole=True)
    if sheet.frame["count"].dtype == pl.String and (counts % 1 > 0).any():  # normalised, so 1.234 is no thousand
        counts = sheet.numbers("count")
    location = sheet.text("location")
    if "county" in sheet and header(sheet.headers["location"]) == "state":  # or the counties would be added up
        location = (sheet.text("county") + ", " + location).fill_null(location)
    sheet.put(location=location, keyword=sheet.text("keyword"), written=pl.col("count"), count=counts)
    sheet.skip(pl.col("count").fill_null(-1) < 0, "count '{}' is not a number of zero or more", "written")
    for field in ("location", "keyword"):
        sheet.skip(pl.col(field).is_null(), f"no {field}")
    frame = sheet.finish(warn)
    if frame.is_empty():
        raise InputError(f"{sheet.table.name} holds no counts. Add rows of location, date, keyword and count.")
    if "time" in sheet and frame["time"].count():
        return frame.select("location", pl.col("time").alias("date"), "keyword", "count", last_date="date")
    last = frame["last_date"] if "last_date" in sheet else _last_dates(frame["date"])
    return frame.select("location", "date", "keyword", "count", last_date=last)


def _last_dates(dates: pl.Series) -> pl.Series:
    """Among weekly dates, a Saturday closes its week and any other day opens it."""
    step = step_of(dates)
    if step == "week" and not mostly(dates.dt.weekday() == SATURDAY):
        return dates.dt.offset_by("6d")
    return dates.dt.month_end() if step == "month" else dates


def read_neighbours(path: Source, options: TableOptions | None = None, warn: Warn = python_warning) -> pl.DataFrame:
    """`schema.NEIGHBOURS`, sorted and in both directions. A row without a neighbour is an island."""
    sheet = Sheet(open_table(path, options, headers_of(NEIGHBOUR_NAMES)), NEIGHBOUR_NAMES)
    sheet.require(*NEIGHBOUR_NAMES)
    sheet.put(**{field: sheet.text(field) for field in NEIGHBOUR_NAMES})
    sheet.skip(pl.col("location").is_null(), "no location")
    pairs = sheet.finish(warn).filter(pl.col("location") != pl.col("neighbour")).select(*NEIGHBOUR_NAMES)
    pairs = pl.concat([pairs, pairs.select(location="neighbour", neighbour="location")]).unique().sort(pl.all())
    return pairs.with_columns(holds=False)


def read_keywords(path: Source, options: TableOptions | None = None) -> list[str]:
    """The distinct words and phrases of a file with one on each line, or of a table's `keyword` column.

    A line that begins with "# " is a comment; "#flu" is a hashtag.
    """
    content = Content(as_file(path), (options or TableOptions()).encoding)
    lines = [] if is_binary(content) else _lines(content)
    if is_binary(content) or _has_keyword_column(lines):
        sheet = Sheet(open_table(path, options, _KEYWORD), {"keyword": _KEYWORD})
        sheet.require("keyword")
        words = sheet.text("keyword").drop_nulls().to_list()
    else:
        words = [line.strip(' \t\xa0",;') for line in lines if not line.startswith("# ")]
    if not any(words):
        raise InputError(f"{content.name} holds no keyword. Write one word or phrase on each line.")
    return list(dict.fromkeys(filter(None, words)))


def _lines(content: Content) -> list[str]:
    try:
        return b"".join(content.chunks(HEAD_BYTES)).decode().splitlines()
    except UnicodeDecodeError as error:
        raise bad_records.unknown_encoding(content.name, f"it is {bad_records.NOT_UTF8}") from error


def _has_keyword_column(lines: list[str]) -> bool:
    first = next(filter(None, lines), "")
    return any(header(cell) in _KEYWORD_HEADER for cell in re.split("[,;\t]", first))
