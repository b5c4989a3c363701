"""Event files, as one kind of table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from groundswell.core.schema import TIME, conform, declare
from groundswell.sources import TableOptions, open_table
from groundswell.sources.events import values
from groundswell.sources.events.delay import stated_delay
from groundswell.sources.events.periods import read_periods
from groundswell.sources.events.sheet import PLACE_FIELDS, Sheet, python_warning
from groundswell.sources.events.steps import STEPS
from groundswell.sources.files import Source, as_file
from groundswell.sources.layouts import PLAIN, Layout, Measure, check_fields, known_headers, layout_of
from groundswell.sources.streams import Content

RECORDS = declare(
    {
        "location": pl.String,
        "date": pl.Date,
        "last_date": pl.Date,  # of a week or a month; otherwise the same as `date`
        "time": TIME,  # null unless the file gives times of day
        "event": pl.Int8,  # 1 throughout a list; null where unknown, or where a threshold must decide
        "value": pl.Float64,
        "type": pl.String,
        "subtype": pl.String,
        "title": pl.String,
        "country": pl.String,
        "state": pl.String,
        "county": pl.String,  # a name or a FIPS code
        "city": pl.String,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
    }
)


@dataclass(frozen=True)
class Events:
    """An event file's `RECORDS`, and what is known of its publisher."""

    records: pl.DataFrame
    shape: Literal["list", "status"]
    publisher: str | None
    delay_days: int | None  # from a record's last day to its publication
    measure: Measure | None
    threshold: float | None  # the value from which the publisher speaks of an event
    warnings: tuple[str, ...]
    credit: str | None = None  # the attribution that the publisher asks for
    zeros_omitted: bool = False  # whether a place and period without a record has a count of 0
    headers: Mapping[str, str] = field(default_factory=dict)  # the column that each field was read from

    @property
    def has_several_series(self) -> bool:
        """Whether values of different types share a place and date, and can be neither added up nor averaged."""
        records, cell = self.records, ["location", "date"]
        if self.measure == "count" or records["event"].count() or not records.height:
            return False
        return records.n_unique([*cell, "type"]) > records.n_unique(cell)


def load_events(
    path: Source, options: TableOptions | None = None, columns: Mapping[str, str] = {}, location: str | None = None
) -> Events:
    """Read an event file of any layout, in the order of its rows. `columns` and `location` are a topic's settings."""
    check_fields(columns, "events")
    table = open_table(path, options, [*known_headers("events"), *columns.values()])
    name, layout = layout_of(table, "events")
    sheet = Sheet(table, layout, columns)
    _apply_layout(sheet, layout)
    read_periods(sheet)
    if not location:
        sheet.require(PLACE_FIELDS)
    for step in layout.steps:
        STEPS[step](sheet)
    sheet.skip_implausible_dates()
    _read_places(sheet, location)
    values.read_outcomes(sheet)
    values.separate_series(sheet)
    shape: Literal["list", "status"] = "status" if "event" in sheet or "value" in sheet else "list"
    if shape == "list":
        sheet.put(event=pl.lit(1))
    if "last_date" not in sheet:
        sheet.put(last_date=pl.col("date"))
    warnings: list[str] = []
    records = conform(sheet.finish(warnings.append), RECORDS)
    delay = layout.delay_days
    if layout.delay_key and table.format == "JSON":
        content = Content(as_file(path), (options or TableOptions()).encoding)
        if stated := stated_delay(content, layout.delay_key, warnings.append):
            delay = max(stated, delay or 0)
    return Events(
        *(records, shape, None if name == PLAIN else name, delay, sheet.measure, layout.threshold, tuple(warnings)),
        *(layout.credit, sheet.zeros_omitted, sheet.headers),
    )


def _apply_layout(sheet: Sheet, layout: Layout) -> None:
    for name, cell in layout.only.items():
        if (chosen := sheet.text(name) == cell).any():
            sheet.frame = sheet.frame.filter(chosen)
    for name, meanings in layout.replace.items():
        if name in sheet:
            sheet.put(**{name: sheet.text(name).replace({cell: word or None for cell, word in meanings.items()})})


def _read_places(sheet: Sheet, location: str | None) -> None:
    """`location` falls back on the other places named, then on the setting.

    Coordinates must be on the globe, and not (0, 0).
    """
    sheet.put(**{name: sheet.text(name) for name in values.PLACE})
    for name in (name for name in ("latitude", "longitude") if sheet.text(name).str.contains_any([*"NSEW"]).any()):
        sheet.put(
            **{name: sheet.text(name).str.replace(r"^([\d.]+)[ °]*[SW]$", "-$1").str.replace(r"(\d)[ °]*[NE]$", "$1")}
        )
    north, east = sheet.measurements("latitude"), sheet.measurements("longitude")
    valid = (north.abs() <= 90) & (east.abs() <= 180) & ((north != 0) | (east != 0))
    sheet.put(
        location=pl.coalesce(
            "location",
            "city",
            "state",
            "county",
            "country",
            pl.when(~valid.fill_null(False)).then(pl.lit(location, pl.String)),
        ),
        country=pl.col("country").fill_null(pl.lit(sheet.layout.country, pl.String)),
        latitude=pl.when(valid).then(north),
        longitude=pl.when(valid).then(east),
    )
    sheet.skip(pl.col("location").is_null() & pl.col("latitude").is_null(), "no location")


def read_events(
    path: Source,
    options: TableOptions | None = None,
    columns: Mapping[str, str] = {},
    location: str | None = None,
    **settings: Any,
) -> pl.DataFrame:
    """Read a list of events or a status table: a plain one, or that of a known publisher such as ACLED.

    Parameters
    ----------
    path : a CSV, Excel, Parquet or JSON file, which may be compressed.
    columns : the names of columns that are not recognised, such as ``{"value": "weekly_rate"}``.
    location : the place of a file that names none.
    options, settings : `timezone`, `encoding`, `date_order`, `decimal` and `sheet`, as keywords or as `TableOptions`.

    Returns
    -------
    A row per record, with `location`, `date`, `event`, `value`, `type` and the other columns of `RECORDS`. A week is
    dated by its first day. Bad rows are left out, with a warning that gives their lines.
    """
    events = load_events(path, replace(options or TableOptions(), **settings), columns, location)
    for warning in events.warnings:
        python_warning(warning)
    return events.records
