"""JSON records as a table. A nested object's keys become columns such as user_location."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl

from groundswell.sources import bad_records, jsonl, streams
from groundswell.sources.streams import Block, Content
from groundswell.sources.tables.rows import LINE, Rows, headers

Path = tuple[str, ...]  # the keys from a record down to a value

_SAMPLE = 1000  # records of a large block whose keys are looked at
_SMALL_BYTES = 2 << 20
_MAX_PATH = 4
_MAX_COLUMNS = 2000
_WRAPPERS = ("data", "results", "items", "records", "rows", "posts", "epidata", "Result")
_HALF_EMOJI = "\0"  # what Polars makes of a lone surrogate


class JsonTable:
    """Objects on lines, in an array, or in the one array that an API's answer wraps."""

    format = "JSON"

    def __init__(self, content: Content) -> None:
        self._content = content
        self._paths: dict[Path, None] = {}
        self._columns: list[str] = []
        self._wrapper = _wrapper(jsonl.sample(content))
        self._head = next((block.data for block in self._blocks(streams.HEAD_BYTES) if block.data.strip()), b"")
        self._note_keys(self._head)

    @property
    def columns(self) -> list[str]:
        """The keys seen so far. Later records may add to them."""
        if len(self._columns) != len(self._paths):
            self._columns = headers("_".join(path) for path in self._paths)
        return self._columns

    def batches(self, columns: Sequence[str]) -> Iterator[Rows]:
        known = set(self.columns)
        for block in self._blocks(streams.BATCH_BYTES):
            self._note_keys(block.data.removeprefix(self._head) if len(block.data) < _SMALL_BYTES else block.data)
            named = zip(self.columns, self._paths, strict=True)
            paths = {name: path for name, path in named if name in columns or name not in known}
            frame = _parse(block.data, block.numbers, paths)
            if frame is None:
                frame = self._parse_each_line(block, paths)
            yield Rows(frame, bad_records.as_frame(block.faults))

    def _parse_each_line(self, block: Block, paths: dict[str, Path]) -> pl.DataFrame:
        records = list(jsonl.decode(block.lines(), jsonl.OBJECT, block.faults))
        cells = [[number, *(_text(record, path) for path in paths.values())] for number, record in records]
        return pl.DataFrame(cells, {LINE: pl.Int64, **dict.fromkeys(paths, pl.String)}, orient="row")

    def _blocks(self, size: int) -> Iterator[Block]:
        for block in jsonl.blocks(self._content, size):
            if self._wrapper:
                pages = jsonl.decode(block.lines(), jsonl.OBJECT, block.faults)
                rows = [(number, row) for number, page in pages for row in page.get(self._wrapper) or []]
                data = msgspec.json.Encoder().encode_lines([row for _, row in rows])
                block = Block(data, [number for number, _ in rows], block.faults)
            yield block

    def _note_keys(self, data: bytes) -> None:
        """Note the keys of all records in a small block, and of evenly spread ones in a large block."""
        lines: Iterable[bytes]
        if len(data) < _SMALL_BYTES:
            lines = data.split(b"\n")
        else:
            starts = {0, *(data.find(b"\n", at) + 1 for at in range(0, len(data), len(data) // _SAMPLE))}
            lines = (data[start : data.find(b"\n", start)] for start in sorted(starts))
        flat = set()  # the keys of the records without nested objects, which are mostly the same
        for _, record in jsonl.decode(enumerate(lines), jsonl.OBJECT, []):
            if dict not in map(type, record.values()):
                if (keys := tuple(record)) in flat:
                    continue
                flat.add(keys)
            if len(self._paths) < _MAX_COLUMNS:
                self._paths.update(dict.fromkeys(_leaves(record)))


def _wrapper(records: list[dict[str, Any]]) -> str | None:
    """The key that holds the rows, where the records are an API's pages and not rows themselves."""
    first = records[0] if records else {}
    keys = [key for key, value in first.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(keys) != 1 or "text" in first:
        return None
    return keys[0] if keys[0] in _WRAPPERS or len(first) <= 2 else None


def _leaves(record: dict[str, Any], above: Path = ()) -> Iterator[Path]:
    for key, value in record.items():
        if isinstance(value, dict):
            if len(above) + 1 < _MAX_PATH:
                yield from _leaves(value, (*above, key))
        elif value is not None or not above:
            yield (*above, key)


def _parse(data: bytes, numbers: Sequence[int], paths: dict[str, Path]) -> pl.DataFrame | None:
    """The columns as text, if every line is a good record."""
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(data, schema=_schema(list(paths.values())))
        if frame.height == len(numbers):
            frame = frame.select(**{name: _column(path, frame.schema) for name, path in paths.items()})
            if not any(column.str.contains(_HALF_EMOJI, literal=True).any() for column in frame):
                return frame.with_columns(pl.Series(LINE, numbers, pl.Int64))
    return None


def _schema(paths: list[Path]) -> dict[str, Any]:
    below: dict[str, list[Path]] = {path[0]: [] for path in paths}
    for path in paths:
        if path[1:]:
            below[path[0]].append(path[1:])
    return {key: pl.Struct(_schema(rest)) if rest else pl.String for key, rest in below.items()}


def _column(path: Path, schema: pl.Schema) -> pl.Expr:
    column, dtype = pl.nth(schema.names().index(path[0])), schema[path[0]]
    for key in path[1:]:
        column, dtype = column.struct.field(key), dtype.to_schema()[key]  # type: ignore[attr-defined]
    return column if dtype == pl.String else pl.lit(None, pl.String)


def _text(value: Any, path: Path) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, dict) or value is None:
        return None
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
