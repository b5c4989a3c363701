"""The cells of a table of posts, as the values of their fields."""

import html
import re
import sys

import polars as pl

from groundswell.sources.tables.numbers import parse_degrees
from groundswell.sources.tables.rows import first_cell
from groundswell.sources.tables.table import Table

SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+\d+$"

_OTHER_IDS = ("author", "reply_to", "repost_of")
_IDS = ("id", *_OTHER_IDS)
_LISTS = ("mentions", "hashtags", "links")
_LINK = r"""https?://[^\s;|"'\]]*[^\s;|"'\],]"""
_WORD = r"""[^\s;,|"'\[\]#@][^\s;,|"'\[\]#]*"""
_MISSING = ["[deleted]", "NA", "<NA>", "N/A", "#N/A", "NULL", "null", "None", "nan", "NaN", r"\N", "[]", "{}"]
_NO_POST = ["0", "-1", "False", "FALSE", "false"]
_OBJECT = r"""^(\[?\{['"]|[A-Z]\w+\(\w+=)"""  # as JSON or Python prints one
_POINT = r"(-?\d+\.\d+)[\s,|]+(-?\d+\.\d+)"
_MARKUP = r"<br\s*/?>|</(p|a|b|i|span|div)>"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}
_ESCAPE = re.compile(r"&#?\w+;|<U\+([0-9A-F]{4,8})>")  # the second is how R writes a character on Windows
_ESCAPES_IN_OBJECTS = {r"\n": "\n", r"\'": "'", r"\"": '"', "\\\\": "\\"}


def holds_objects(cells: pl.Series) -> bool:
    """Whether the cells are printed objects, judged by the first that is filled."""
    return cells.dtype == pl.String and bool(re.match(_OBJECT, first_cell(cells)))


def value_in_objects(cells: pl.Series, key: str) -> pl.Series:
    """What each printed object has under a key, such as 7 for `id` in {'id': 7} or User(id=7)."""
    if not holds_objects(cells):
        return pl.Series(cells.name, dtype=pl.String).clear(len(cells))
    value = cells.str.extract(rf"""['"( ]{key}(?:['"]: ?|=)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.+-]+)""")
    return value.str.strip_chars("'\"").str.replace_many(_ESCAPES_IN_OBJECTS, leftmost=True).replace("", None)


def convert(table: Table, field: str, cells: pl.Series) -> pl.Series:
    """The values of any field but the time. Cells that the field cannot have give null."""
    if cells.dtype == pl.List(pl.String) and field in _LISTS:
        cells = cells.list.join(" ")
    elif cells.dtype.is_nested() or cells.dtype == pl.Duration:
        cells = pl.Series(cells.name, dtype=pl.String).clear(len(cells))
    if field == "edited":
        return table.times(cells)
    if field in ("followers", "following"):
        return table.numbers(cells, whole=True)
    if field in ("latitude", "longitude"):
        return parse_degrees(cells)
    if field in _LISTS:
        return _items(cells, field)
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.Int128, strict=False) if field in _IDS else cells.fill_nan(None)
    text = cells.cast(pl.String, strict=False)
    if field in ("text", "title", "place_country", "lat_lon", "lon_lat"):
        return text
    if field in _IDS:
        text = _as_ids(text, field)
    if (missing := text.is_in(_MISSING + _NO_POST if field in ("reply_to", "repost_of") else _MISSING)).any():
        text = _without(text, missing)
    if holds_objects(text) or field == "place":
        text = _without(text, text.str.contains(_OBJECT))
    return text.str.strip_prefix("@") if field == "handle" else text


def point(cells: pl.Series) -> list[pl.Series]:
    """The two numbers of cells such as `[39.7, -84.1]` or `loc: 39.7,-84.1`."""
    return cells.str.extract_groups(_POINT).struct.unnest().cast(pl.Float64).get_columns()


def plain_text(text: pl.Series) -> pl.Series:
    """Text without HTML's tags and entities. A cell is taken for HTML only if it has a tag that nobody types."""
    rows = text.str.contains("[&<]").arg_true()
    if rows.is_empty():
        return text
    cells = text.gather(rows)
    if (marked := cells.str.contains(_MARKUP)).any():
        bare = cells.str.replace_all(r"<br\s*/?>|</p>", "\n").str.replace_all(r"</?[a-z][^>]*>", "").str.strip_chars()
        cells = bare.zip_with(marked, cells)
    rare = cells.str.replace_many(dict.fromkeys(_ENTITIES, "")).str.contains(_ESCAPE.pattern).arg_true()
    unescaped = pl.Series([_ESCAPE.sub(_unescape, cell) for cell in cells.gather(rare)], dtype=pl.String)
    return text.clone().scatter(rows, cells.str.replace_many(_ENTITIES).scatter(rare, unescaped))


def _unescape(found: re.Match[str]) -> str:
    if not found[1]:
        return html.unescape(found[0])
    code = int(found[1], 16)
    return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else found[0]


def _without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    return cells.set(unwanted.fill_null(False), None)


def _as_ids(text: pl.Series, field: str) -> pl.Series:
    if re.match(r"""=?['"]+\d""", first_cell(text)):  # guarded against spreadsheets
        text = text.str.strip_chars("='\"")
    if text.str.ends_with(".0").any():  # a column with gaps, through pandas
        text = text.str.replace(r"^(\d+)\.0$", "$1")
    if field in _OTHER_IDS and text.str.contains("+", literal=True).any():  # many authors round to one 1.2E+18
        text = _without(text, text.str.contains(SCIENTIFIC))
    return text


def _items(cells: pl.Series, field: str) -> pl.Series:
    """Lists, from text such as `a;b`, `#a #b`, `["a", "b"]` or R's `c("a", "b")`. Objects give null."""
    cells = cells.cast(pl.String)
    cells = _without(cells, cells.str.contains(r"\{|^\[\w+\(") | cells.is_in(_MISSING[:-2]))
    if cells.str.starts_with("c(").any():
        cells = cells.str.replace(r"^c\((.*)\)$", "$1")
    return cells.str.extract_all(_LINK if field == "links" else _WORD)
