"""What every kind of table has: a header somewhere near the top, and numbered rows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import polars as pl

from groundswell.core.schema import SKIPPED

LINE = "#line"  # no header is normalised to this
HEADER_ROWS = 50  # how far down the header may be


@dataclass
class Rows:
    """Part of a table, and the records within that part that could not be read."""

    frame: pl.DataFrame
    skipped: pl.DataFrame = field(default_factory=SKIPPED.to_frame)


class Reader(Protocol):
    """The reader of one format of table."""

    format: str

    @property
    def columns(self) -> list[str]:
        """The normalised names."""

    def batches(self, columns: Sequence[str]) -> Iterator[Rows]:
        """At least these columns, and `LINE`. In text, an empty cell is "" and one that a row lacks is null."""


def first_cell(cells: pl.Series) -> str:
    """The first cell that is filled, as text, or nothing."""
    filled = cells.drop_nulls() if cells.has_nulls() else cells
    return str(filled[0]) if len(filled) else ""


@lru_cache(4096)
def header(name: str) -> str:
    """A column's name in lower case, without accents, and with _ between its words."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return re.sub(r"[\W_]+", "_", plain.casefold()).strip("_")


@lru_cache(4096)
def spelling(name: str) -> str:
    """What createdAt, created_at and "Created At" have in common."""
    return header(name).replace("_", "")


def headers(names: Iterable[str | None]) -> list[str]:
    """Distinct normalised names. A repeated one is numbered from its second use."""
    found: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        base = unique = header(name or "") or f"column_{position}"
        count = 1
        while unique in found:
            count += 1
            unique = f"{base}_{count}"
        found[unique] = None
    return list(found)


def find_header(rows: Sequence[Sequence[str | None]], expected: Collection[str]) -> tuple[int, int]:
    """The header's position among the first rows, and how many of the expected spellings it has.

    It is the row with most of them. Failing that it is the first that is about as full as the rows of data.
    """
    filled = [[cell for cell in row if cell and cell.strip()] for row in rows[:HEADER_ROWS]]
    sizes = sorted(len(row) for row in filled if row)
    if not sizes:
        return 0, 0
    full = min(sizes[len(sizes) // 2], sizes[-1] * 0.75)
    known = [len({spelling(cell) for cell in row if len(cell) < 100}.intersection(expected)) for row in filled]
    first = next(index for index, row in enumerate(filled) if len(row) >= full and len(row) >= min(2, sizes[-1]))
    best = known.index(max(known))
    position = best if known[best] > max(1, known[first]) else first
    return position, known[position]
