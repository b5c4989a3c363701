"""The one reader of tables: posts, events, counts and neighbours, in any form in which people save them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.schema import SKIPPED, stack
from groundswell.core.words import listing
from groundswell.sources import jsonl
from groundswell.sources.files import Source, as_file
from groundswell.sources.streams import BATCH_BYTES, Content
from groundswell.sources.tables import dates, numbers, zones
from groundswell.sources.tables.binary import PARQUET, WORKBOOKS, Parquet, Workbook
from groundswell.sources.tables.delimited import Delimited
from groundswell.sources.tables.json_table import JsonTable
from groundswell.sources.tables.options import DateOrder, DecimalMark, TableOptions
from groundswell.sources.tables.rows import LINE, Reader, Rows, spelling


class Table:
    """A table in a file. Its format is told from its content, and its headers are normalised by `header`.

    `times`, `dates` and `numbers` parse one of its columns, or part of one, which must keep the column's name. They
    give null for a cell that they cannot read. What a cell leaves open is settled by the rest of its column in the
    whole file, then by the options, and is otherwise an InputError.
    """

    def __init__(self, content: Content, options: TableOptions, expect: Iterable[str] = ()) -> None:
        self.name, self._options = content.name, options
        self._reader = _reader(content, options, {spelling(name) for name in expect})
        self._known_evidence: dict[tuple[str, object], pl.DataFrame] = {}
        self.format, self._is_small = self._reader.format, content.file.size < BATCH_BYTES
        self._edited_by_people = isinstance(self._reader, Delimited | Workbook)
        self._whole = pl.DataFrame()  # the rows that were read last, if they are all of the table

    @property
    def columns(self) -> list[str]:
        """The normalised headers."""
        return self._reader.columns

    def shown_columns(self) -> str:
        """The headers, for a message."""
        return listing([name[:40] for name in self.columns], 30) or "none"

    def find(self, *names: str) -> str | None:
        """The first of these that is a column, whatever its case, spaces and punctuation."""
        spellings = _by_spelling(tuple(self.columns))
        return next((spellings[key] for key in map(spelling, names) if key in spellings), None)

    def batches(self, columns: Sequence[str] | None = None, prose: Collection[str] = ()) -> Iterator[Rows]:
        """The rows that are not empty, in bounded pieces, with their line in `LINE`.

        Text is trimmed, and is null where that leaves nothing. The columns of `prose` may be empty.
        """
        batches = self._batches(self.columns if columns is None else columns, prose)
        first = list(islice(batches, 3 if self._is_small else 0))  # it has two if its last line has no end
        if 0 < len(first) < 3:
            self._whole = pl.concat([rows.frame for rows in first], how="diagonal_relaxed")
        while first:
            yield first.pop(0)
        yield from batches

    def read(self, columns: Sequence[str] | None = None) -> Rows:
        """All the batches together."""
        batches = list(self.batches(columns))
        empty = pl.DataFrame(schema={**dict.fromkeys(columns or self.columns, pl.String), LINE: pl.Int64})
        self._whole = pl.concat([rows.frame for rows in batches] or [empty], how="diagonal_relaxed")
        return Rows(self._whole, stack((rows.skipped for rows in batches), SKIPPED))

    def assume(self, **known: Any) -> None:
        """Take what is known of the tool that wrote the table in place of those options."""
        self._options = replace(self._options, **{name: value for name, value in known.items() if value})

    def times(self, cells: pl.Series, timezone: str | None = None) -> pl.Series:
        """Moments in UTC. One without an offset is in `timezone`, in UTC if its header says so, or in the options'."""
        timezone = timezone or ("UTC" if cells.name.endswith(("_utc", "_gmt")) else self._options.timezone)
        times = dates.parse_times(cells, timezone, partial(self._date_order, cells.name))
        if cells.dtype == pl.String and times.null_count() > cells.null_count():
            names = cells.filter(times.is_null()).str.extract(rf"(?i)\d:\d\d.* ({'|'.join(zones.AMBIGUOUS)})\b")
            if (name := names.max()) and str(name).lower() not in zones.zone_minutes(timezone):
                raise InputError(
                    f"{self._where(cells.name)}: several time zones are called {name!s}. "
                    'Name the one that is meant in the settings, such as timezone = "Asia/Kolkata".'
                )
        return times

    def clock_times(self, cells: pl.Series) -> pl.Series:
        """Like `times`, but the same whatever the options are. They serve to tell rows apart."""
        return dates.parse_times(cells, "UTC", partial(self._date_order, cells.name, "dmy"))

    def dates(self, cells: pl.Series) -> pl.Series:
        """Calendar dates as they are written, whatever time and offset follow."""
        return dates.parse_dates(cells, self._options.timezone, partial(self._date_order, cells.name))

    def numbers(self, cells: pl.Series, whole: bool = False) -> pl.Series:
        """Finite floats. In a column of `whole` numbers, 1,234 and 1.234 are both 1234."""
        return numbers.parse_numbers(cells, partial(self._decimal_mark, cells.name), whole)

    def _batches(self, columns: Sequence[str], prose: Collection[str] = ()) -> Iterator[Rows]:
        for rows in self._reader.batches(list(dict.fromkeys(columns))):
            text, labels = pl.selectors.string(), pl.selectors.string().exclude(prose)
            if self._edited_by_people:  # a name pasted from a web page has no-break spaces
                frame = rows.frame.with_columns(labels.str.replace_all("\xa0", " ", literal=True))
                frame = frame.with_columns(text.str.strip_chars(" \t\0")).filter(pl.any_horizontal(text != ""))
            else:  # a JSON record with none of the columns is not empty, but bad
                frame = rows.frame.with_columns(labels.str.strip_chars(" "))
            yield Rows(frame.with_columns(labels.replace("", None)), rows.skipped)

    def _date_order(self, column: str, setting: DateOrder | None = None) -> DateOrder:
        setting = setting or self._options.date_order
        return dates.settle_order(self._evidence(column, dates.doubtful_dates), setting, self._where(column))

    def _decimal_mark(self, column: str) -> DecimalMark:
        # A point is beyond doubt only where the writer kept the comma for something else.
        point = not isinstance(self._reader, Delimited) or self._reader.separator == ","
        evidence = self._evidence(column, numbers.marks_shown)
        return numbers.settle_mark(evidence, self._options.decimal, point, self._where(column))

    def _evidence(self, column: str, find: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
        """What `find` makes of a whole column. Only a large file has to be read again for it."""
        if (column, find) not in self._known_evidence:
            frames = [self._whole] if column in self._whole else (rows.frame for rows in self._batches([column]))
            self._known_evidence[column, find] = pl.concat(
                find(frame[column].cast(pl.String)) for frame in frames
            ).unique()
        return self._known_evidence[column, find]

    def _where(self, column: str) -> str:
        return f"{self.name}, column {column!r}"


@lru_cache(16)
def _by_spelling(columns: tuple[str, ...]) -> dict[str, str]:
    return {spelling(column): column for column in reversed(columns)}


def open_table(source: Source, options: TableOptions | None = None, expect: Iterable[str] = ()) -> Table:
    """The table in a file. `expect` lists column names that tell its header from a title, and its sheet from others."""
    options = options or TableOptions()
    return Table(Content(as_file(source), options.encoding), options, expect)


def is_binary(content: Content) -> bool:
    """Whether the content is a Parquet file or a workbook."""
    return content.magic.startswith((PARQUET, *WORKBOOKS))


def _reader(content: Content, options: TableOptions, expected: Collection[str]) -> Reader:
    if content.magic.startswith(PARQUET):
        return Parquet(content)
    if content.magic.startswith(WORKBOOKS):
        return Workbook(content, expected, options.sheet)
    return JsonTable(content) if jsonl.is_json(content) else Delimited(content, expected)
