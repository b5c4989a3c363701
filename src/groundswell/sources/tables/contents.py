"""What a column holds, judged by its first cells and not by its name."""

import polars as pl

from groundswell.sources.tables import dates
from groundswell.sources.tables.rows import LINE
from groundswell.sources.tables.table import Table

# Set by judgement.
_ROWS = 200
_MOST = 0.8  # of the cells that are filled
_PROSE_LETTERS = 15  # in a cell, on average


def first_rows(table: Table) -> pl.DataFrame:
    """The columns that have any text in the first rows."""
    rows = next((rows.frame for rows in table.batches() if rows.frame.height), pl.DataFrame()).head(_ROWS)
    columns = (cells for cells in rows if cells.name != LINE and not cells.dtype.is_nested())
    return pl.DataFrame([cells.cast(pl.String, strict=False) for cells in columns if cells.count()])


def time_columns(rows: pl.DataFrame) -> list[str]:
    """The columns of dates or times. Written ones come first, since a number may be anything else too."""
    found = []
    for cells in map(pl.Series.drop_nulls, rows):
        years = dates.parse_times(cells, "UTC", lambda: "dmy").fill_null(dates.parse_times(cells, "UTC", lambda: "mdy"))
        is_number = cells.cast(pl.Float64, strict=False).count() == len(cells)
        named_as_id = is_number and cells.name.endswith(("id", "id_str"))
        if years.dt.year().is_between(2000 if is_number else 1900, 2040).sum() >= _MOST * len(cells) > 0 == named_as_id:
            found.append((is_number, cells.name))
    return [name for _, name in sorted(found, key=lambda item: item[0])]


def prose_columns(rows: pl.DataFrame) -> list[str]:
    """The columns of sentences, the one with most words that differ from row to row first."""
    letters = {}
    for cells in rows:
        text = cells.drop_nulls().unique()
        text = text.filter(~text.str.contains(r"^[\[{<]|^https?:\S+$")).str.replace_all(r"[^\p{L}]", "")
        if len(text) and text.str.len_bytes().sum() >= _PROSE_LETTERS * len(text):
            letters[cells.name] = text.str.len_bytes().sum()
    return sorted(letters, key=lambda name: -letters[name])


def name_columns(rows: pl.DataFrame) -> list[str]:
    """The columns of short words, as the names of places are."""
    pattern = r"^\p{L}[\p{L}\p{M} .,'’()-]{1,40}$"
    return [cells.name for cells in rows if cells.str.contains(pattern).sum() >= _MOST * cells.count()]
