"""How `groundswell init` shows its reading of a file: the columns that it took, and one row as read."""

from collections.abc import Mapping

import polars as pl

from groundswell.core.errors import InputError
from groundswell.sources import Description, InputFile, TableOptions, read_batches
from groundswell.sources.events import Events

_OF_PLACE = ("location", "latitude", "longitude", "lat_lon", "lon_lat", "place", "profile_location", "community")
_OF_POSTS = ("time", "clock", "offset", "title", "text", "author", *_OF_PLACE)
_OF_EVENTS = ("date", "last_date", "location", "county", "state", "country", "type", "value", "as_of")


def of_posts(file: InputFile, description: Description, options: TableOptions) -> list[str]:
    """A fault is shown too, and does not stop `init`, since the remedy may be a setting."""
    fields = {field: description.fields[field] for field in _OF_POSTS if field in description.fields}
    if fields.get("clock") == fields.get("time"):
        fields.pop("clock", None)
    lines = [_columns(fields)] if fields else []
    try:
        batch = next((batch for batch in read_batches(file, options) if batch.posts.height), None)
    except InputError as error:
        return [*lines, f"  {error}"]
    if batch:
        posts = batch.posts.head(200).with_columns(pl.col("time").dt.convert_time_zone(options.timezone))
        shown = [field for field in _OF_POSTS if field in posts.columns]
        lines += [_row(posts.select(shown)), *(f"  {warning}" for warning in batch.warnings)]
    return lines


def of_events(events: Events) -> list[str]:
    records = events.records.with_columns(pl.when(pl.col("last_date") > pl.col("date")).then("last_date"))
    shown = records.head(200).select(*_OF_EVENTS, *(["event"] if events.shape == "status" else []))
    return [_columns(events.headers), *([_row(shown)] if shown.height else []), *(f"  {w}" for w in events.warnings)]


def _columns(fields: Mapping[str, str]) -> str:
    return "  Columns: " + "; ".join(f"{field} = {column}" for field, column in fields.items())


def _row(rows: pl.DataFrame) -> str:
    """The first of the rows with most fields."""
    row = rows.row(rows.select(pl.sum_horizontal(pl.all().is_null()).arg_min()).item(), named=True)
    cells = ((field, " ".join(str(value).split())) for field, value in row.items() if value is not None)
    return "  A row as read: " + "; ".join(f"{field} = {cell[:60]}{'…' * (len(cell) > 60)}" for field, cell in cells)
