"""What the readers of events, counts and neighbours share: finding columns, reading dates, skipping bad rows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.core.errors import InputError, suggestion
from groundswell.sources import LINE, Table, bad_records
from groundswell.sources.layouts import Layout
from groundswell.sources.tables import contents, dates

Warn = Callable[[str], None]
Names = Mapping[str, Sequence[str]]  # for each field, the headers that may hold it, the likeliest first

DATE_FIELDS = ("date", "week_start", "week_end", "week", "month", "day", "year")
PLACE_FIELDS = ("location", "city", "county", "state", "country", "latitude")
MISSING = ["x", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", ".", "?", "unknown"]

RELEASE = "#release"  # beside `as_of`: a number that orders the releases, also within a day

_ROW = "#row"
_EARLIEST = date(1900, 1, 2)


class WhichPlace(InputError):
    """A table names no place."""


def python_warning(message: str) -> None:
    """How trouble is reported unless the caller says otherwise."""
    warnings.warn(message, stacklevel=4)


def headers_of(names: Names) -> list[str]:
    """All the headers, for `open_table` to expect."""
    return [header for headers in names.values() for header in headers]


class Sheet:
    """A table's fields, under their own names in `frame`. It collects the rows that are bad, and why."""

    def __init__(self, table: Table, layout: Layout | Names, named: Mapping[str, str] | None = None) -> None:
        """`named` is the setting `columns`, for the files that have one."""
        if not table.columns:
            raise InputError(f"{table.name} is empty. It needs a header, and a row for each record.")
        self.table, self.named, self._has_setting = table, named or {}, named is not None
        self.layout = layout if isinstance(layout, Layout) else Layout({f: list(names) for f, names in layout.items()})
        self.measure, self.zeros_omitted = self.layout.measure, self.layout.zeros_omitted
        self.headers = self._find_headers()
        self._first_read = list(self.headers.values()) or table.columns[:1]
        rows = table.read(self._first_read)
        self.frame = _numbered(rows.frame).select(
            LINE, _ROW, **{field: pl.col(header) for field, header in self.headers.items()}
        )
        self._skipped, self.warnings = [rows.skipped], list[str]()

    def _find_headers(self) -> dict[str, str]:
        table, named = self.table, {field: self.table.find(name) for field, name in self.named.items() if name}
        for field in (field for field, header in named.items() if not header):
            raise InputError(
                f"{table.name} has no column {self.named[field]!r}, which the settings name as its {field} "
                f"(found: {table.shown_columns()}).{suggestion(self.named[field], table.columns)}"
            )
        unread = {*self.named}
        if unread.intersection(DATE_FIELDS[:-2]):  # the settings say how records are dated
            unread |= {"date", "week_start", "week_end"} | ({"week"} if "month" in named else set())
        found = {
            field: next((column for column in map(table.find, names) if column and column not in named.values()), None)
            for field, names in self.layout.columns.items()
            if field not in unread
        }
        if len(choices := self.value_choices()) == 1 and "value" not in unread:
            found["value"] = choices[0]
        return {field: header for field, header in (found | named).items() if header}

    def value_choices(self) -> list[str]:
        """The columns that the layout knows as possible values."""
        return list(dict.fromkeys(filter(None, map(self.table.find, self.layout.values))))

    def __contains__(self, field: str) -> bool:
        return field in self.frame.columns

    def require(self, *needs: str | tuple[str, ...]) -> None:
        """Raise unless each field, or one of each tuple of fields, is there."""
        options = [(need,) if isinstance(need, str) else need for need in needs]
        missing = [fields[0] for fields in options if not any(field in self for field in fields)]
        if missing:
            raise (WhichPlace if missing == ["location"] else InputError)(
                f"{self.table.name} has no column {' or '.join(map(repr, missing))} "
                f"(found: {self.table.shown_columns()}). {self._remedy(missing[0])}"
            )

    def _remedy(self, field: str) -> str:
        if not self._has_setting:
            return "Rename the columns that hold them."
        rows = contents.first_rows(self.table).drop(self.headers.values(), strict=False)
        likely = contents.time_columns(rows) if field == "date" else contents.name_columns(rows)
        remedy = f'Name it in the topic\'s settings: columns = {{ {field} = "{next(iter(likely), "...")}" }}.'
        if field == "date":
            return f"{remedy} A date in parts is named as year, month and day, or as year and week."
        return f'{remedy} If the file is about one place, name that instead: location = "...".'

    def spare(self) -> pl.DataFrame:
        """The columns that hold no field, for the rows that are left."""
        taken = {header for field, header in self.headers.items() if field != "count"}
        spare = [column for column in self.table.columns if column not in taken]
        return self._read(spare).drop(pl.selectors.nested()) if spare else pl.DataFrame()

    def add(self, field: str, header: str) -> None:
        """Take a spare column as a field."""
        self.headers[field] = header
        self.put(**{field: self._read([header])[header]})

    def _read(self, columns: Sequence[str]) -> pl.DataFrame:
        """With the fields' columns, so that the rows that are not empty include those that were read before."""
        rows = self.table.read([*self._first_read, *columns]).frame
        return self.frame.select(_ROW).join(_numbered(rows), _ROW, "left", maintain_order="left").select(columns)

    def drop(self, field: str) -> None:
        """Leave a field unread."""
        self.frame = self.frame.drop(field, strict=False)
        self.headers.pop(field, None)

    def put(self, **columns: pl.Expr | pl.Series) -> None:
        """Add or replace fields."""
        self.frame = self.frame.with_columns(**columns)

    def cells(self, field: str) -> pl.Series:
        """A field under its header's name, as the table's parsers need it."""
        return self.frame[field].alias(self.headers.get(field, field))

    def text(self, field: str) -> pl.Series:
        """A field as text; all null if the table lacks it."""
        if field not in self:
            return pl.Series(field, dtype=pl.String).clear(self.frame.height)
        cells = self.frame[field].cast(pl.String, strict=False)
        return cells.str.strip_suffix(".0") if self.frame[field].dtype.is_float() else cells

    def numbers(self, field: str, whole: bool = False) -> pl.Series:
        """A field as floats; null where it is missing or unreadable."""
        return self.table.numbers(self.cells(field), whole) if field in self else self.text(field).cast(pl.Float64)

    def measurements(self, field: str, whole: bool = False) -> pl.Series:
        """`numbers` that a row can do without. Cells that are neither a number nor a sign of none are reported."""
        values, written = self.numbers(field, whole), self.text(field)
        if values.null_count() == written.null_count():
            return values
        unreadable = (values.is_null() & ~written.str.to_lowercase().is_in(MISSING)).fill_null(False)
        if unreadable.any():
            cells = self.frame.select(line=LINE, reason=pl.format("'{}'", written.str.head(40))).filter(unreadable)
            where = f"{self.table.name}, column {self.headers[field]!r}"
            self.warnings.append(
                f"{where}: cells that are not numbers count as unknown ({bad_records.examples(cells)})."
            )
        return values

    def skip(self, bad: pl.Expr | pl.Series, reason: str, field: str | None = None) -> None:
        """Drop the bad rows. A `{}` in the reason stands for the row's `field`."""
        is_bad = self.frame.select(bad).to_series().fill_null(False)
        if is_bad.any():
            words = (
                pl.format(reason, pl.col(field).cast(pl.String).fill_null("").str.head(40)) if field else pl.lit(reason)
            )
            self._skipped.append(self.frame.filter(is_bad).select(line=LINE, reason=words))
            self.frame = self.frame.filter(~is_bad)

    def read_dates(self) -> None:
        """Parse `date`, and add `time` where the table gives times of day. Rows without a date are skipped."""
        cells = self.cells("date")
        if (
            "clock" in self
            and self.headers["clock"] != cells.name
            and self.text("clock").str.contains(r"^\d\d?:\d\d").any()
            and not dates.are_exact(cells.filter(~self.text("date").str.contains("T00:00:00")))
        ):
            days = self.table.dates(cells).cast(pl.String)
            cells = (days + " " + self.text("clock").fill_null("")).str.strip_chars().alias(cells.name)
        self.put(day=self.table.dates(cells), time=self._times(cells))
        self.skip(pl.col("day").is_null(), "no readable date in '{}'", "date")
        self.put(date=pl.col("day"))

    def _times(self, cells: pl.Series) -> pl.Expr | pl.Series:
        """Midnight throughout is how spreadsheets and databases write plain dates."""
        distinct = cells.drop_nulls().unique().cast(pl.String)
        clocks = distinct.str.extract(r"(?:^|[ T])(\d\d?:\d\d)").drop_nulls()
        epochs = distinct.str.contains(r"^\d{9,}(\.\d*)?$").any() and (self.table.times(cells).dt.hour() != 0).any()
        timed = epochs or (~clocks.str.contains("^(0?0|12):00$")).any() or clocks.n_unique() > 1
        return self.table.times(cells) if timed else pl.lit(None, schema.TIME)

    def skip_implausible_dates(self) -> None:
        """A slip of the year must not stretch the timeline, since every period within it counts as known."""
        self.skip(
            ~pl.col("date").is_between(_EARLIEST, date.today() + timedelta(5 * 366)), "implausible date {}", "date"
        )
        if self.frame.height >= 3:
            first, last = _plausible_span(self.frame["date"].to_physical().sort().to_numpy())
            self.skip(
                ~pl.col("date").to_physical().is_between(first, last), "date {} is far from all the others", "date"
            )

    def finish(self, warn: Warn) -> pl.DataFrame:
        """The good rows. Reports the bad ones, or refuses the file if they are the most."""
        skipped = schema.stack(self._skipped, schema.SKIPPED)
        bad_records.refuse_if_mostly_bad(self.table.name, self.frame.height, skipped.height, skipped)
        if skipped.height:
            warn(bad_records.summary(self.table.name, skipped))
        for warning in self.warnings:
            warn(warning)
        return self.frame


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """`_ROW` names a row, even where several JSON records begin on one line."""
    if not (rows[LINE].diff() == 0).any():
        return rows.with_columns((pl.col(LINE) * 2**24).alias(_ROW))
    on_line = pl.int_range(pl.len()) - pl.col(LINE).search_sorted(pl.col(LINE), "left")
    return rows.with_columns((pl.col(LINE) * 2**24 + on_line).alias(_ROW))


def _plausible_span(days: np.ndarray) -> tuple[int, int]:
    """Leave out the few sorted days at either end that lie years from the rest, and further than twice its span."""
    few = max(1, len(days) // 50)
    first, last = few, len(days) - 1 - few
    gaps = np.flatnonzero(np.diff(days) > max(2 * (days[last] - days[first]), 366 if len(days) >= 10 else 3660))
    before, after = gaps[gaps < first], gaps[gaps >= last]
    return days[before[-1] + 1 if len(before) else 0], days[after[0] if len(after) else -1]
