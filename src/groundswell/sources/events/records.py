"""Event files, as one kind of table."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from groundswell.core.schema import TIME, conform, declare
from groundswell.sources import TableOptions, open_table
from groundswell.sources.events.delay import stated_delay
from groundswell.sources.events.sheet import PLACE_FIELDS, Sheet, python_warning
from groundswell.sources.events.steps import STEPS
from groundswell.sources.files import Source, as_file
from groundswell.sources.layouts import PLAIN, known_headers, layout_of, layouts
from groundswell.sources.streams import Content

RECORDS = declare(
    {
        "location": pl.String,
        "date": pl.Date,
        "last_date": pl.Date,  # a week's Saturday; otherwise the same as `date`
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
    measure: Literal["rate", "level"] | None
    threshold: float | None  # the value from which the publisher speaks of an event
    warnings: tuple[str, ...]
    credit: str | None = None  # the attribution that the publisher asks for


def load_events(path: Source, options: TableOptions | None = None) -> Events:
    """Read an event file of any known layout, in the order of its rows."""
    table = open_table(path, options, known_headers("events"))
    name, layout = layout_of(table, "events")
    sheet = Sheet(table, layout.columns)
    for step in layout.steps or layouts("events")[PLAIN].steps:
        STEPS[step](sheet)
    sheet.require(PLACE_FIELDS)
    sheet.skip_implausible_dates()
    _read_places(sheet)
    shape: Literal["list", "status"] = "status" if "event" in sheet or "value" in sheet else "list"
    if shape == "list":
        sheet.put(event=pl.lit(1))
    if "last_date" not in sheet:
        sheet.put(last_date=pl.col("date"))
    warnings: list[str] = []
    records = conform(sheet.finish(warnings.append), RECORDS)
    publisher = None if name == PLAIN else name
    delay = layout.delay_days
    if layout.delay_key and table.format == "JSON":
        content = Content(as_file(path), (options or TableOptions()).encoding)
        if stated := stated_delay(content, layout.delay_key, warnings.append):
            delay = max(stated, delay or 0)
    return Events(records, shape, publisher, delay, layout.measure, layout.threshold, tuple(warnings), layout.credit)


def _read_places(sheet: Sheet) -> None:
    """`location` falls back on the other places named. Coordinates must be on the globe, and not (0, 0)."""
    sheet.put(**{field: sheet.text(field) for field in ("location", "city", "county", "state", "country")})
    north, east = sheet.measurements("latitude"), sheet.measurements("longitude")
    valid = (north.abs() <= 90) & (east.abs() <= 180) & ((north != 0) | (east != 0))
    sheet.put(
        location=pl.coalesce("location", "city", "state", "county", "country"),
        latitude=pl.when(valid).then(north),
        longitude=pl.when(valid).then(east),
    )
    sheet.skip(pl.col("location").is_null() & pl.col("latitude").is_null(), "no location")


def read_events(path: Source, options: TableOptions | None = None, **settings: Any) -> pl.DataFrame:
    """Read a list of events or a status table: ACLED, CDC ILINet or FluView, FEMA, Mercury, or a plain one.

    Parameters
    ----------
    path : a CSV, Excel, Parquet or JSON file, which may be compressed.
    options, settings : `timezone`, `encoding`, `date_order`, `decimal` and `sheet`, as keywords or as `TableOptions`.

    Returns
    -------
    A row per record, with `location`, `date`, `event`, `value`, `type` and the other columns of `RECORDS`. A week is
    dated by its Sunday. Bad rows are left out, with a warning that gives their lines.
    """
    events = load_events(path, replace(options or TableOptions(), **settings))
    for warning in events.warnings:
        python_warning(warning)
    return events.records
