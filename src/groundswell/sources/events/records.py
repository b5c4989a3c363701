"""Event files, as one kind of table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from groundswell.core.schema import IS_POINT, conform
from groundswell.sources import TableOptions, open_table
from groundswell.sources.events import values
from groundswell.sources.events.delay import stated_delay
from groundswell.sources.events.periods import read_periods
from groundswell.sources.events.releases import mark_replaced, read_as_of
from groundswell.sources.events.sheet import PLACE_FIELDS, Sheet, python_warning
from groundswell.sources.events.snapshots import load_snapshots
from groundswell.sources.events.steps import STEPS
from groundswell.sources.events.versions import RECORDS, Events, Shape, without_repeats
from groundswell.sources.files import InputFile, Source, as_file
from groundswell.sources.layouts import PLAIN, Layout, check_fields, known_headers, layout_of
from groundswell.sources.streams import Content


def load_events(
    path: Source,
    options: TableOptions | None = None,
    columns: Mapping[str, str] = {},
    location: str | None = None,
    shape: Shape | None = None,
) -> Events:
    """Read an event file of any layout, in the order of its rows. `columns` and `location` are a topic's settings.

    A folder holds dated snapshots of one file. With the `shape` "status", a file must hold numbers.
    """
    check_fields(columns, "events")

    def load(file: Source, like: Events | None) -> Events:
        return _load_file(file, options, columns, location, shape, like)

    if not isinstance(path, InputFile) and (folder := Path(path).expanduser()).is_dir():
        return load_snapshots(folder, load)
    return load(path, None)


def _load_file(
    path: Source,
    options: TableOptions | None,
    columns: Mapping[str, str],
    location: str | None,
    shape: Shape | None,
    like: Events | None,
) -> Events:
    """`like` is another snapshot of the file, since a few rows may not show what kind of table it is."""
    table = open_table(path, options, [*known_headers("events"), *columns.values()])
    name, layout = layout_of(table, "events")
    if like and name == PLAIN and ((value := like.headers.get("value", "")) in table.columns or not value):
        columns = {"value": value, **columns}
    sheet = Sheet(table, layout, columns)
    _apply_layout(sheet, layout)
    read_periods(sheet)
    read_as_of(sheet)
    if not location:
        sheet.require(PLACE_FIELDS)
    for step in layout.steps:
        STEPS[step](sheet)
    sheet.skip_implausible_dates()
    _read_places(sheet, location)
    shape = values.read_outcomes(sheet, shape, like)
    if shape == "status":
        values.separate_series(sheet)
    mark_replaced(sheet, shape == "list")
    if "last_date" not in sheet:
        sheet.put(last_date=pl.col("date"))
    warnings: list[str] = []
    records = conform(sheet.finish(warnings.append), RECORDS)
    delay = layout.delay_days
    if layout.delay_key and table.format == "JSON":
        content = Content(as_file(path), (options or TableOptions()).encoding)
        if stated := stated_delay(content, layout.delay_key, warnings.append):
            delay = max(stated, delay or 0)
    events = Events(
        *(records, shape, None if name == PLAIN else name, delay, sheet.measure, layout.threshold, tuple(warnings)),
        *(layout.credit, sheet.zeros_omitted, sheet.headers),
    )
    return events.with_versions(without_repeats(records)) if "replaced" in sheet else events


def _apply_layout(sheet: Sheet, layout: Layout) -> None:
    for name, cell in layout.only.items():
        if (chosen := sheet.text(name) == cell).any():
            sheet.frame = sheet.frame.filter(chosen)
    for name, meanings in layout.replace.items():
        if name in sheet:
            sheet.put(**{name: sheet.text(name).replace({cell: word or None for cell, word in meanings.items()})})


def _read_places(sheet: Sheet, location: str | None) -> None:
    """`location` falls back on the other places named, then on the setting."""
    sheet.put(**{name: sheet.text(name) for name in values.PLACE})
    for name in (name for name in ("latitude", "longitude") if sheet.text(name).str.contains_any([*"NSEW"]).any()):
        sheet.put(
            **{name: sheet.text(name).str.replace(r"^([\d.]+)[ °]*[SW]$", "-$1").str.replace(r"(\d)[ °]*[NE]$", "$1")}
        )
    sheet.put(latitude=sheet.measurements("latitude"), longitude=sheet.measurements("longitude"))
    sheet.put(
        location=pl.coalesce(
            "location",
            "city",
            "state",
            "county",
            "country",
            pl.when(~IS_POINT.fill_null(False)).then(pl.lit(location, pl.String)),
        ),
        country=pl.col("country").fill_null(pl.lit(sheet.layout.country, pl.String)),
        latitude=pl.when(IS_POINT).then("latitude"),
        longitude=pl.when(IS_POINT).then("longitude"),
    )
    sheet.skip(pl.col("location").is_null() & pl.col("latitude").is_null(), "no location")


def read_events(
    path: Source,
    options: TableOptions | None = None,
    columns: Mapping[str, str] = {},
    location: str | None = None,
    versions: bool = False,
    **settings: Any,
) -> pl.DataFrame:
    """Read a list of events or a status table: a plain one, or that of a known publisher such as ACLED.

    Parameters
    ----------
    path : a CSV, Excel, Parquet or JSON file, which may be compressed; or a folder of its dated snapshots.
    columns : the names of columns that are not recognised, such as ``{"value": "weekly_rate"}``.
    location : the place of a file that names none.
    versions : give the rows that were revised or withdrawn too. Each held from its `as_of` until it was `replaced`.
    options, settings : `timezone`, `encoding`, `date_order`, `decimal` and `sheet`, as keywords or as `TableOptions`.

    Returns
    -------
    A row per record, with `location`, `date`, `event`, `value`, `type` and the other columns of `RECORDS`. A week is
    dated by its first day. Bad rows are left out, with a warning that gives their lines.
    """
    events = load_events(path, replace(options or TableOptions(), **settings), columns, location)
    for warning in events.warnings:
        python_warning(warning)
    return events.versions if versions else events.records
