"""Whether a table lists events or holds values, which column has the values, and which rows form a series."""

import re
from collections.abc import Sequence

import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.words import listing
from groundswell.sources.events.sheet import MISSING, RELEASE, Sheet
from groundswell.sources.events.versions import Events, Shape
from groundswell.text.languages import table_words

PLACE = ("location", "city", "county", "state", "country")

_TRUTH = {"1": 1, "1.0": 1, "1,0": 1, "0": 0, "0.0": 0, "0,0": 0}
_TRUTH |= {word: 1 for words in table_words() for word in words.yes}
_TRUTH |= {word: 0 for words in table_words() for word in words.no}
_TOTALS = [word for words in table_words() for word in words.totals]
_NOT_VALUES = re.compile(
    r"(^|_)(id|code|fips|iso|zip|index|row|year|month|day|week|season|population|pop)$|^(column|unnamed)_"
)
# Set by judgement.
_OF_AN_EVENT = re.compile(
    "fatalit|death|dead|killed|injur|wounded|casualt|victim|affected|displaced|arrest|damage|crowd|size|participant|attend"
)
_OF_A_LIST = {"title", "description", "event_type", "disaster_type", "event_date"}
_SPARSE = 0.1  # of its places and days have a row
NEARLY_ALL = 0.75
_FULL_BY_CHANCE = {"day": 30, "week": 8, "month": 8}  # a list may fill fewer cells than this with a row each
_MOST_SERIES = 20  # distinct cells of a column that tells series apart


class WhichValue(InputError):
    """Several columns could be a table's value."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = choices


def read_outcomes(sheet: Sheet, shape: Shape | None, like: Events | None) -> Shape:
    """Read `event` and `value`, and tell the shape unless it is given or the table is `like` another.

    Ones and zeros make a status table, and so does a row for every period. A list has a value only if one is named.
    """
    _read_events(sheet)
    layout, named = sheet.layout, "value" in sheet.named
    if layout.values and "value" not in sheet and not named:
        _take_value(sheet, sheet.value_choices())
    elif not layout.signature and "event" not in sheet and not named:
        _judge(sheet, shape)
    if shape == "status":
        _need_value(sheet)
    if like:
        shape, sheet.measure = like.shape, like.measure
    if "value" in sheet and "value" in sheet.headers:  # otherwise a step has made it
        whole = sheet.measure == "count" and not sheet.text("value").str.contains(r"\.(\d\d?|\d{4,})$").any()
        sheet.put(value=sheet.measurements("value", whole))
    if not shape:
        has_values = "value" in sheet and not (named and _lists_events(sheet))
        shape = "status" if "event" in sheet or has_values else "list"
    dates = like.records["date"] if like else sheet.frame["date"]
    if shape == "list":
        sheet.put(event=pl.lit(1))
    elif "value" in sheet and "last_date" not in sheet and step_of(dates) == "month":
        sheet.put(date=pl.col("date").dt.month_start(), last_date=pl.col("date").dt.month_end())
    return shape


def _need_value(sheet: Sheet) -> None:
    """For a table that must hold numbers, however few its rows. Those of a publisher's list are added up."""
    if sheet.layout.is_list:
        sheet.measure, sheet.zeros_omitted = "count", True
    if "value" not in sheet and "event" in sheet:
        sheet.put(value=pl.col("event"))
    elif "value" not in sheet:
        _take_value(sheet, [column.name for column in sheet.spare() if is_value(column)], is_full=False)


def _lists_events(sheet: Sheet) -> bool:
    """Whether a table whose value is named is plainly a list: its dates are irregular, and it speaks of events."""
    if sheet.layout.signature or "last_date" in sheet or sheet.frame.is_empty():
        return sheet.layout.is_list
    frame, dates = sheet.frame, sheet.frame["date"].unique()
    is_periodic = step_of(dates) in ("week", "month") or (len(dates) > 2 and dates.dt.weekday().n_unique() == 1)
    if is_periodic or (step_of(dates) and _full_cells(sheet) >= _least_full(sheet, "day")):
        return False
    if _OF_AN_EVENT.search(sheet.headers["value"]) or _OF_A_LIST.intersection(sheet.headers.values()):
        return not re.search("rate|per_|percent", sheet.headers["value"])
    cells = frame.n_unique(place_fields(sheet)) * frame.select(pl.max("date") - pl.min("date")).item().days
    return "type" in sheet and frame.height < _SPARSE * cells and (frame["value"] % 1 == 0).all()


def _least_full(sheet: Sheet, step: str) -> int:
    return _FULL_BY_CHANCE[step] if "type" in sheet or "title" in sheet else 3


def _read_events(sheet: Sheet) -> None:
    """An `event` column holds outcomes, or else words, which are types."""
    if "event" not in sheet:
        return
    written = sheet.text("event").str.to_lowercase().replace(dict.fromkeys(MISSING))
    truth = written.replace_strict(_TRUTH, default=None, return_dtype=pl.Int8)
    numeric = truth.is_not_null() | written.str.contains(r"^[-\d.,]+$")
    if 2 * numeric.sum() >= written.count():
        sheet.put(written=written, event=truth)
        sheet.skip(
            pl.col("written").is_not_null() & pl.col("event").is_null(), "event is '{}', not 1, 0 or empty", "written"
        )
    else:
        words = "title" if "type" in sheet else "type"
        sheet.put(**{words: sheet.text("event").fill_null(sheet.text(words))})
        sheet.drop("event")


def _judge(sheet: Sheet, shape: Shape | None) -> None:
    """Decide for a table of no known publisher and without outcomes."""
    if "value" in sheet and ("type" not in sheet or shape == "status"):
        return
    step, counts = step_of(sheet.frame["date"]), sheet.numbers("count", whole=True)
    cells, like_a_list = _full_cells(sheet) if step else 0, "type" in sheet or "title" in sheet
    if step and cells >= _least_full(sheet, step):
        if "value" in sheet:
            return
        spare = sheet.spare()
        numeric = [column.name for column in spare if is_value(column) and (column.n_unique() > 1 or not like_a_list)]
        if numeric:
            _take_value(sheet, numeric, not shape)
            return
        if cells >= _FULL_BY_CHANCE["day"] and spare.width and sheet.frame["location"].n_unique() > 1:
            _take_value(sheet, [], not shape)
    if counts.count() and ((counts == 0).any() or step in ("week", "month")):
        _take_value(sheet, [sheet.headers["count"]])
        sheet.measure, sheet.zeros_omitted = "count", not (counts == 0).any()
    else:
        sheet.drop("value")


def step_of(dates: pl.Series) -> str | None:
    """The period at which the dates mostly follow one another, if they do."""
    gaps = dates.unique().sort().diff().drop_nulls().dt.total_days()
    for name, (least, most) in {"day": (1, 1), "week": (7, 7), "month": (28, 31)}.items():
        if gaps.is_between(least, most).sum() >= max(2, NEARLY_ALL * len(gaps)):
            return name
    return None


def _full_cells(sheet: Sheet) -> int:
    """The number of places and dates with rows, if nearly all have some, and equally many at each place. Else 0."""
    frame, place = sheet.frame, place_fields(sheet)
    if frame.height < NEARLY_ALL / 2 * frame["location"].n_unique() * frame["date"].n_unique():
        return 0
    release = [RELEASE] if "as_of" in sheet and "title" not in sheet else []
    cells = frame.group_by(*place, "date", *release).len().group_by(*place, "date").agg(pl.max("len"))
    cells = cells.with_columns(step=pl.col("date").rank("dense"))
    places = cells.group_by(place).agg(
        span=pl.max("step") - pl.min("step") + 1, usual=pl.col("len").unique_counts().max()
    )
    whole = places.height * cells["date"].n_unique()
    full = cells.height >= max(NEARLY_ALL * int(places["span"].sum()), NEARLY_ALL / 2 * whole, 3 * places.height)
    return cells.height if full and places["usual"].sum() >= NEARLY_ALL * cells.height else 0


def place_fields(sheet: Sheet) -> list[str]:
    named = [field for field in PLACE if field == "location" or sheet.frame[field].count()]
    return named if sheet.frame["location"].count() else [*named, "latitude", "longitude"]


def is_value(cells: pl.Series) -> bool:
    text = cells.cast(pl.String, strict=False)
    filled = text.filter(~text.str.to_lowercase().is_in(MISSING))
    is_number = filled.str.contains(r"^[-+(]?[\d.,\s'’]*\d\)?([eE][-+]?\d+)?\s*%?$")
    return is_number.sum() >= NEARLY_ALL * len(filled) > 0 and not _NOT_VALUES.search(cells.name)


def _take_value(sheet: Sheet, choices: list[str], is_full: bool = True) -> None:
    if len(choices) != 1:
        cause = f"Its value could be {listing(choices, 12)}" if choices else "None of its columns holds numbers"
        remedy = f'Name one in the topic\'s settings: columns = {{ value = "{next(iter(choices), "...")}" }}.'
        raise WhichValue(
            f"{sheet.table.name} has a row for nearly every place and period, so it holds values, not events. {cause}. "
            f'{remedy} If every row is an event, write value = "".'
            if is_full
            else f"{sheet.table.name} must hold a number in each row. {cause}. {remedy}",
            choices,
        )
    sheet.add("value", choices[0])


def separate_series(sheet: Sheet) -> None:
    """Where a place and date has several values, in a release, keep the totals, and make types of the rest."""
    cell = [*place_fields(sheet), "date", *(["time"] if "time" in sheet else [])]
    release = [RELEASE] if "as_of" in sheet else []
    if "value" not in sheet or sheet.measure == "count" or not repeats(sheet.frame, [*cell, *release]):
        return
    most = sheet.frame.height if sheet.layout.signature else _MOST_SERIES
    labels = [*sheet.spare().select(pl.selectors.string()), sheet.text("type").alias("#type")]
    labels = [cells.alias(f"#{cells.name}") for cells in labels if 1 < cells.n_unique() <= most and not is_value(cells)]
    rows, names = sheet.frame.with_columns(labels), [cells.name for cells in labels]
    names = [  # a label that changes only between releases, such as "provisional", makes no series
        name
        for name in names
        if rows.n_unique([*cell, *release, name]) > rows.n_unique([*cell, *release])
        or (name == "##type" and rows.n_unique([*cell, name]) > rows.n_unique(cell))
    ]
    for name in names:
        is_total = pl.col(name).str.to_lowercase().is_in(_TOTALS).fill_null(False)
        rows = rows.filter(is_total | ~is_total.any().over(*cell, *(other for other in names if other != name)))
    kept: list[str] = []
    for name in names:  # a column that follows from the others would only lengthen the types
        if rows.n_unique([*cell, *kept, name]) > rows.n_unique([*cell, *kept]):
            kept.append(name)
    parts = [pl.when(~pl.col(name).str.to_lowercase().is_in(_TOTALS)).then(name) for name in kept]
    if parts:
        words = pl.concat_list(parts).list.drop_nulls().list.unique(maintain_order=True)
        rows = rows.with_columns(type=words.list.join(", ").replace("", "total"))
    sheet.frame = rows


def repeats(frame: pl.DataFrame, columns: Sequence[str]) -> bool:
    return frame.select(columns).hash_rows().n_unique() < frame.height
