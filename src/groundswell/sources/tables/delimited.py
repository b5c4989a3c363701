"""CSV and its relatives. Polars reads the blocks that are proper CSV, and Python's csv module reads the others."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from groundswell.sources import bad_records, streams
from groundswell.sources.bad_records import MAX_RECORD_BYTES, Fault
from groundswell.sources.streams import Content, count_lines
from groundswell.sources.tables.rows import HEADER_ROWS, LINE, Rows, find_header, headers

_SEPARATORS = ",;\t|"
_MANY_LINES = 100
_QUOTE, _FEED = ord('"'), ord("\n")
_ESCAPED_QUOTE = re.compile(r'\\"[^",;\t|\n]')  # which proper CSV never has
_BACKSLASH = re.compile(r'(\\["\\])|\\')

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


class Delimited:
    """Text with a separator between cells."""

    format = "CSV"

    def __init__(self, content: Content, expected: Collection[str]) -> None:
        if content.head[:256].count(b"\0") > 2 or b"\0" in content.head[:4]:
            raise bad_records.unknown_encoding(
                content.name, "it is no kind of table, or UTF-16 without a byte-order mark"
            )
        self._content = content
        text = io.StringIO(content.head.decode(errors="replace"), newline=None)
        separators = [mark for mark in _SEPARATORS if mark == "," or mark.encode() in content.head]
        trials = {separator: _try_header(text, separator, expected) for separator in separators}
        self.separator = max(trials, key=lambda separator: trials[separator][0])
        _, names, self._header_end = trials[self.separator]
        if not all(bad_records.is_utf8(line) for line in content.head.splitlines()[: self._header_end]):
            raise bad_records.unknown_encoding(content.name, f"its header is {bad_records.NOT_UTF8}")
        self.columns = headers(names)
        # Tab-separated exports often quote nothing, and then a quotation mark is part of the text.
        self._quoted = self.separator != "\t" or _quotes_cells(content.head)

    def batches(self, columns: Sequence[str]) -> Iterator[Rows]:
        number, rest = self._header_end + 1, b""
        for block in self._content.blocks(streams.BATCH_BYTES):
            above = max(0, self._header_end + 1 - block.numbers[0])
            data = block.data.replace(b"\r\n", b"\n") if b"\r" in block.data else block.data
            data = rest + b"".join(data.split(b"\n", above)[above:])
            rows, used = self._read_proper(data, number, columns) or self._read_any(data, number, columns, at_end=False)
            rest = data[used:]
            number += count_lines(data) - count_lines(rest)
            yield Rows(rows.frame, pl.concat([bad_records.as_frame(block.faults), rows.skipped]))
        if rest:
            yield self._read_any(rest, number, columns, at_end=True)[0]

    def _read_proper(self, data: bytes, number: int, columns: Sequence[str]) -> tuple[Rows, int] | None:
        """The whole records and their length in bytes, if each has every cell and proper quoting.

        Polars checks neither, and tells no line numbers. A character is outside quotes after an even number of them.
        """
        text, separator = np.frombuffer(data, np.uint8), ord(self.separator)
        feeds, separators = np.flatnonzero(text == _FEED), np.flatnonzero(text == separator)
        quotes = np.flatnonzero(text == _QUOTE) if self._quoted else feeds[:0]
        last_lines = np.flatnonzero(np.searchsorted(quotes, feeds) % 2 == 0)
        if not last_lines.size or len(data) - feeds[last_lines[-1]] > MAX_RECORD_BYTES:
            return None
        ends = feeds[last_lines]
        text, quotes = text[: ends[-1] + 1], quotes[quotes < ends[-1]]
        around_quotes = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
        if quotes.size:
            separators = separators[np.searchsorted(quotes, separators) % 2 == 0]
        widths = np.diff(np.searchsorted(separators, ends), prepend=0) + 1
        if (widths != len(self.columns)).any() or not np.isin(around_quotes, [separator, _FEED, _QUOTE]).all():
            return None
        try:
            frame = pl.read_csv(
                data[: len(text)],
                has_header=False,
                schema=dict.fromkeys(self.columns, pl.String),
                columns=sorted(map(self.columns.index, columns)),
                separator=self.separator,
                quote_char='"' if self._quoted else None,
                empty_string_is_null=False,
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.height != len(ends):
            return None
        lines = pl.Series(LINE, number + np.append(0, last_lines[:-1] + 1), pl.Int64)
        return Rows(frame.with_columns(lines)), len(text)

    def _read_any(self, data: bytes, number: int, columns: Sequence[str], at_end: bool) -> tuple[Rows, int]:
        """The same for any text. After a bad record, reading starts again on its second line: it may be cut off."""
        raw = io.BytesIO(data).readlines()
        if not bad_records.is_utf8(data):
            self._refuse_other_encoding(raw, number)
        lines = [line.decode(errors="surrogateescape") for line in raw]
        positions, width = [self.columns.index(name) for name in columns], len(self.columns)
        records: list[list[object]] = []
        faults: list[Fault] = []
        start = 0
        while start < len(lines):
            cells, end = self._record(lines, start)
            if cells is None and end == len(lines) and not at_end and sum(map(len, raw[start:])) < MAX_RECORD_BYTES:
                break
            if fault := _fault(cells, b"".join(raw[start:end]), width):
                faults.append((number + start, fault))
                end = end if cells and len(cells) == width else start + 1
            elif cells:
                records.append([*(cells[n] if n < len(cells) else None for n in positions), number + start])
            start = end
        frame = pl.DataFrame(records, {**dict.fromkeys(columns, pl.String), LINE: pl.Int64}, orient="row")
        return Rows(frame, bad_records.as_frame(faults)), sum(map(len, raw[:start]))

    def _refuse_other_encoding(self, lines: list[bytes], number: int) -> None:
        """Lines that are not UTF-8 are bad records if more lines show that the file is, or if one stands alone."""
        invalid = [n for n, line in enumerate(lines, number) if not bad_records.is_utf8(line)]
        known = {*lines, *io.BytesIO(self._content.head)}
        valid = sum(not line.isascii() and bad_records.is_utf8(line) for line in known)
        if len(invalid) > valid + (len(known) > _MANY_LINES):
            raise bad_records.unknown_encoding(self._content.name, f"line {invalid[0]} is {bad_records.NOT_UTF8}")

    def _record(self, lines: list[str], start: int) -> tuple[list[str] | None, int]:
        """The cells of the record that begins on a line, or None if its quoting is broken, and where it ends."""
        line = lines[start]
        if not self._quoted or '"' not in line:
            return line.rstrip("\n").split(self.separator) if line.strip() else [], start + 1
        cells, end = self._parse(_from(lines, start), start, strict=True)
        if cells is None and line.count('"') % 2 == 0:  # marks around part of a cell, or spaces after the closing one
            loose, _ = self._parse([line.rstrip("\n")], start)
            if loose and len(loose) == len(self.columns):
                cells, end = loose, start + 1
        if _escapes_quotes("".join(lines[start:end]), cells or [], len(self.columns)):
            # As Spark, MySQL and PHP write it. A backslash before any other character is text.
            escaped = (_BACKSLASH.sub(lambda found: found[1] or r"\\", line) for line in _from(lines, start))
            return self._parse(escaped, start, strict=True, escapechar="\\")
        return cells, end

    def _parse(self, lines: Iterable[str], start: int, **dialect: Any) -> tuple[list[str] | None, int]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, **dialect)
        with suppress(csv.Error):
            return next(reader), start + reader.line_num
        return None, start + reader.line_num


def _from(lines: list[str], start: int) -> Iterator[str]:
    return map(lines.__getitem__, range(start, len(lines)))


def _escapes_quotes(text: str, cells: list[str], width: int) -> bool:
    """Whether a record has a backslash before a quotation mark, and its `cells` show that it is no proper CSV."""
    if '\\"' not in text:
        return False
    undoubled = sum(cell.count('\\"') for cell in cells) > text.count('\\""')
    return undoubled or len(cells) != width or bool(_ESCAPED_QUOTE.search(text))


def _fault(cells: list[str] | None, raw: bytes, width: int) -> str | None:
    if cells is None:
        return "a quotation mark is not closed, or the record is cut off"
    if "".join(cells[width:]).strip():
        return f"{len(cells)} cells under a header of {width}"
    if 0 < len(cells) < width and not raw.endswith(b"\n"):
        return "cut off"
    try:
        raw.decode()
    except UnicodeDecodeError:
        return bad_records.NOT_UTF8
    return None


def _try_header(text: io.StringIO, separator: str, expected: Collection[str]) -> tuple[tuple[int, ...], list[str], int]:
    """How well a separator fits, the header that it gives, and the line on which that ends."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in reader:
            if row:
                rows.append(row)
                ends.append(reader.line_num)
            if len(rows) == 2 * HEADER_ROWS:
                break
    if not rows:
        return (0, 0, 0), [], 0
    position, known = find_header(rows, expected)
    names = rows[position]
    agreeing = Counter(map(len, rows[position:]))[len(names)] if len(names) > 1 else 0
    return (known, agreeing, len(names)), names, ends[position]


def _quotes_cells(head: bytes) -> bool:
    """Whether the cells that begin with a quotation mark are quoted as in CSV."""
    try:
        for _ in csv.reader(io.StringIO(head.decode(errors="replace"), newline=None), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "unexpected end" in str(error)
    return True
