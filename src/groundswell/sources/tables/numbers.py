"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and 2.5%."""

from collections.abc import Callable

import polars as pl

from groundswell.core.errors import InputError
from groundswell.sources.tables.options import DecimalMark

_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WRITTEN_WITH: dict[DecimalMark, str] = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}


def parse_numbers(cells: pl.Series, mark: Callable[[], DecimalMark], whole: bool = False) -> pl.Series:
    """Finite floats or null. `mark` is asked for the decimal mark only if a cell does not show it."""
    if cells.dtype != pl.String:
        values = cells.cast(pl.Float64, strict=False)
        return values.set(~values.is_finite().fill_null(True), None)
    if not cells.str.contains(r"[^0-9.-]|^-?[1-9]\d{0,2}\.\d{3}$|-$|\..*\.").any():  # as programs write them
        return parse_numbers(cells.cast(pl.Float64, strict=False), mark)
    text = _bare(cells)
    with_point = text.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    with_comma = text.str.replace_many({".": "", ",": "."}).cast(pl.Float64, strict=False)
    point, comma = (text.str.contains(pattern) for pattern in _WRITTEN_WITH.values())
    values = pl.select(pl.when(point).then(with_point).when(comma).then(with_comma)).to_series()
    either = text.str.contains(_EITHER).fill_null(False)
    if either.any():
        if whole:
            chosen = text.str.replace(r"[.,]", "").cast(pl.Float64, strict=False)
        else:
            chosen = with_point if mark() == "." else with_comma
        values = chosen.zip_with(either, values)
    return parse_numbers(values.alias(cells.name), mark)


def parse_degrees(cells: pl.Series) -> pl.Series:
    """Latitudes or longitudes, which are too small to have a thousands separator."""
    if cells.dtype == pl.String:
        cells = _bare(cells).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def marks_shown(cells: pl.Series) -> pl.DataFrame:
    """The decimal `mark` that some cells can only have, and the `doubtful` cells, which can have either."""
    text = _bare(cells)
    point, comma = (text.str.contains(pattern) for pattern in _WRITTEN_WITH.values())
    mark = pl.when(point & ~comma).then(pl.lit(".")).when(comma & ~point).then(pl.lit(","))
    return pl.select(mark=mark, doubtful=pl.when(text.str.contains(_EITHER)).then(text)).unique()


def settle_mark(found: pl.DataFrame, setting: DecimalMark | None, point_is_usual: bool, where: str) -> DecimalMark:
    """The decimal mark that a column's `marks_shown` prove, else the one that is set."""
    shown, doubtful = set(found["mark"].drop_nulls()), found["doubtful"]
    if len(shown) == 1:
        return shown.pop()
    if setting:
        return setting
    if point_is_usual and not shown and not doubtful.str.contains(",", literal=True).any():
        return "."
    raise InputError(
        f"{where}: {doubtful.min()!r} could have a decimal mark or a thousands separator. "
        'Say which is the decimal mark in the settings: [tables] decimal = "," or ".".'
    )


def _bare(cells: pl.Series) -> pl.Series:
    """Cells with only a sign, digits and marks. Accountants write -5 as (5) or 5-."""
    if not cells.str.contains(r"[^0-9.,+-]|-$").any():
        return cells
    text = cells.str.normalize("NFKC").str.replace_all(r"[−–]", "-").str.replace(r"\s*[%°]$", "").str.strip_chars()
    for _ in range(2):  # matches cannot overlap, so each pass joins every other group
        text = text.str.replace_all(r"(\d)[\s'’](\d{3})\b", "$1$2")
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
