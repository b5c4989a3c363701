"""Which columns of a table hold the fields of a post."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from groundswell.core.errors import InputError, suggestion
from groundswell.sources.layouts import Layout
from groundswell.sources.posts import cells
from groundswell.sources.tables import contents, dates
from groundswell.sources.tables.table import Table

_SAME_MOMENT = timedelta(hours=39)  # a date alone is up to 24 hours from its moment, and a zone 15 more
_OF_TWEETS = ("screen_name", "followers_count", "friends_count", "statuses_count", "retweet_count", "tweet_url")
# What people write in profiles, and nobody gives as a label. Model-written.
_INFORMAL = re.compile(
    r"(?i)\b(s?he|they) ?/ ?(her|him|they|them)\b|https?:|www\.|[\u2600-\u27bf\U0001f1e6-\U0001faff]"
    r"|\b(planet|(some|every|no|any)where|worldwide|internet|the (world|moon)|(in|on) (the|my|your))\b|^(earth|my .+)$"
)
# Set by judgement.
_INFORMAL_SHARE = 0.01  # of the distinct cells
_ROWS_FOR_A_LABEL = 10  # on average
_SAMPLE = 2000


@dataclass(frozen=True)
class Source:
    """A column, several whose cells are joined, or a key of the objects that are printed in one."""

    columns: tuple[str, ...]
    key: str | None = None

    def __str__(self) -> str:
        return " + ".join(self.columns) + (f".{self.key}" if self.key else "")

    def cells(self, rows: pl.DataFrame) -> pl.Series:
        if self.key:
            return cells.value_in_objects(rows[self.columns[0]], self.key)
        if len(self.columns) > 1:
            return rows.select(pl.concat_str(self.columns, separator=", ", ignore_nulls=True)).to_series()
        return rows[self.columns[0]]


Fields = dict[str, list[Source]]  # the likeliest first


def for_known_layout(table: Table, layout: Layout, columns: Mapping[str, str]) -> dict[str, str]:
    """The part of the setting `columns` that holds for a known tool's table. The rest is meant for other tables."""
    used = {source for sources in candidates(table, layout, {}).values() for source in sources}
    named = {field: source for field, name in columns.items() if (source := _source(table, name))}
    return {field: columns[field] for field, source in named.items() if source not in used or str(source) == field}


def candidates(table: Table, layout: Layout, columns: Mapping[str, str]) -> Fields:
    """By the headers alone. `columns` comes first, where the table has the column that it names."""
    named = {field: source for field, name in columns.items() if (source := _source(table, name))}
    fields = {}
    for field, names in layout.columns.items():
        found = (source for name in names if (source := _source(table, name)) and source not in named.values())
        if columns.get(field) != "" and (sources := [named[field]] if field in named else list(dict.fromkeys(found))):
            fields[field] = sources
    if "text" not in fields and "title" in fields:
        fields["text"] = fields.pop("title")
    return fields


def choose(table: Table, layout: Layout, columns: Mapping[str, str], fields: Fields, rows: pl.DataFrame) -> Fields:
    """Those of the candidates that the first rows bear out. Where the layout names several for a field, all stay."""
    chosen = {}
    for field, found in fields.items():
        sources = [source for source in found if not source.key or _may_hold_objects(rows[source.columns[0]])]
        if not (sources := found if field in ("time", "text") else sources):
            continue
        if field in layout.stated or len(sources) == 1:
            chosen[field] = sources
            continue
        filled = [source for source in sources if _is_filled(field, source.cells(rows))] or sources
        chosen[field] = [_best_time(table, filled, rows) if field == "time" else filled[0]]
    if "location" in chosen and "location" not in columns and _is_free_text(table, chosen["location"][0].cells(rows)):
        chosen["profile_location"] = chosen.get("profile_location", []) + chosen.pop("location")
    texts = [*chosen["text"], *chosen.get("title", [])]
    is_empty = rows.height > 1 and not any(_is_filled("text", source.cells(rows)) for source in texts)
    if is_empty and "text" not in columns and (prose := contents.prose_columns(contents.first_rows(table))):
        raise InputError(f"{table.name} has nothing in its column {str(texts[0])!r}. {_remedy({'text': prose[0]})}")
    return chosen


def require(table: Table, fields: Fields, columns: Mapping[str, str]) -> None:
    """Raise if the table has no time or no text, and suggest the columns whose cells look like them."""
    if missing := [field for field in ("time", "text") if field not in fields]:
        wanted, rows = [columns.get(field) or field for field in missing], contents.first_rows(table)
        times = contents.time_columns(rows)
        likely = {"time": times, "text": contents.prose_columns(rows.drop(times))}
        misspelt = suggestion(wanted[0], table.columns) if columns.get(missing[0]) else ""
        raise InputError(
            f"{table.name} has no column {' or '.join(map(repr, wanted))} (found: {table.shown_columns()}).{misspelt} "
            + _remedy({field: next(iter(likely[field]), "...") for field in missing})
        )


def refuse_unreadable_times(table: Table, fields: Fields) -> None:
    """For a table whose first times are all unreadable: raise if another column looks like the time."""
    taken = {column for source in fields["time"] for column in source.columns}
    if others := [column for column in contents.time_columns(contents.first_rows(table)) if column not in taken]:
        raise InputError(
            f"{table.name} has no times in its column '{fields['time'][0]}'. {_remedy({'time': others[0]})}"
        )


def _remedy(columns: Mapping[str, str]) -> str:
    example = ", ".join(f'{field} = "{column}"' for field, column in columns.items())
    return f"If it holds posts, name its columns in the settings: [posts] columns = {{ {example} }}."


def _source(table: Table, name: str) -> Source | None:
    if " + " in name:
        joined = tuple(filter(None, map(table.find, name.split(" + "))))
        return Source(joined) if joined else None
    if name and (column := table.find(name)):
        return Source((column,))
    outer, _, key = name.partition(".")
    return Source((column,), key) if key.isidentifier() and (column := table.find(outer)) else None


def _may_hold_objects(column: pl.Series) -> bool:
    return not column.count() or cells.holds_objects(column)


def _is_filled(field: str, column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.count() > 0
    return (column != "").any() and (field == "text" or not cells.holds_objects(column))


def _best_time(table: Table, sources: list[Source], rows: pl.DataFrame) -> Source:
    """The first, unless another tells the same moments with their zone. An account's or a download's time does not."""
    first, rows = sources[0], rows.head(20)
    if dates.are_exact(first.cells(rows)):
        return first
    for exact in (source for source in sources if dates.are_exact(source.cells(rows))):
        moments = table.clock_times(exact.cells(rows))
        readings = [
            dates.parse_times(source.cells(rows), "UTC", lambda order=order: order)  # type: ignore[misc]
            for source in sources
            if source != exact
            for order in ("dmy", "mdy")
        ]
        readings = [times for times in readings if times.count()][:2]
        if not readings or any(((times - moments).abs() <= _SAME_MOMENT).all() for times in readings):
            return exact
    return first


def _is_free_text(table: Table, column: pl.Series) -> bool:
    """Whether a `location` column holds what people wrote in their profiles. Labels are few, and seldom missing."""
    if column.dtype != pl.String:
        return False
    column = column.head(_SAMPLE)
    distinct = column.drop_nulls().unique()
    informal = sum(map(bool, map(_INFORMAL.search, distinct)))
    if informal >= max(2, _INFORMAL_SHARE * len(distinct)):
        return True
    if len(distinct) * _ROWS_FOR_A_LABEL <= column.count():
        return False
    lower_case = distinct.str.contains(r"^\p{Ll}").sum() / max(1, len(distinct))
    untidy = len(distinct) >= 20 and 0.05 <= lower_case <= 0.5 and distinct.str.contains(",").any()
    return bool(informal or untidy or table.find(*_OF_TWEETS))
