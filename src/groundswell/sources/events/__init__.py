"""Files of events, counts, neighbours and keywords."""

from typing import Literal

from groundswell.core.errors import InputError
from groundswell.sources import TableOptions, open_table
from groundswell.sources.events.records import load_events, read_events
from groundswell.sources.events.sheet import DATE_FIELDS, PLACE_FIELDS, WhichPlace, headers_of
from groundswell.sources.events.side_files import (
    COUNT_NAMES,
    NEIGHBOUR_NAMES,
    read_counts,
    read_keywords,
    read_neighbours,
)
from groundswell.sources.events.values import WhichValue
from groundswell.sources.events.versions import RECORDS, Events
from groundswell.sources.files import Source
from groundswell.sources.layouts import PLAIN, known_headers, layout_of, layouts
from groundswell.sources.tables import contents

__all__ = [
    "RECORDS",
    "Events",
    "WhichPlace",
    "WhichValue",
    "kind_of",
    "load_events",
    "read_counts",
    "read_events",
    "read_keywords",
    "read_neighbours",
]


def kind_of(path: Source, options: TableOptions | None = None) -> Literal["events", "counts", "neighbours"] | None:
    """What a file holds, by its header where that tells. None means posts, or nothing that can be read."""
    expected = [*known_headers("events"), *headers_of(COUNT_NAMES), *headers_of(NEIGHBOUR_NAMES)]
    try:
        table = open_table(path, options, expected)
    except InputError:
        return None
    name, layout = layout_of(table, "events")
    if name != PLAIN:
        return "events"
    has = {field for field, headers in COUNT_NAMES.items() if table.find(*headers)}
    if has >= {"location", "keyword", "count"} and has.intersection(DATE_FIELDS):
        return "counts"
    if all(table.find(*headers) for headers in NEIGHBOUR_NAMES.values()):
        return "neighbours"
    fields = {field for field, headers in layout.columns.items() if table.find(*headers)}
    of_posts = layouts("posts")[PLAIN].columns
    if layout_of(table, "posts")[0] != PLAIN or table.find(*of_posts["author"]):
        return None
    of_events = fields & {"event", "value", "count"} or table.find("event_type", "event_date", "disaster_type")
    placed, dated = fields.intersection(PLACE_FIELDS), fields.intersection(DATE_FIELDS)
    if table.find(*of_posts["text"]):
        return "events" if of_events and placed else None
    if of_events or (placed and dated):
        return "events"
    rows = contents.first_rows(table)  # without either, a table of posts still has words
    if placed and contents.time_columns(rows):
        return None if contents.prose_columns(rows.drop(contents.time_columns(rows))) else "events"
    return (
        "events"
        if dated and rows.width > 1 and not contents.prose_columns(rows) + contents.name_columns(rows)
        else None
    )
