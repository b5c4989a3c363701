"""The versions within one table: when each row was published, and which later row replaces it."""

import polars as pl

from groundswell.sources.events.periods import first_day_of_week, mostly
from groundswell.sources.events.sheet import MISSING, RELEASE, Sheet
from groundswell.sources.events.values import NEARLY_ALL, is_value, place_fields, repeats

_EPIWEEK = r"^((?:19|20)\d\d)([0-5]\d)$"
_TO_NEXT_FRIDAY = "12d"  # from an epiweek's Sunday to the day on which the CDC publishes it


def read_as_of(sheet: Sheet) -> None:
    """Set `as_of`, and `RELEASE`. A header such as `issue` counts only if its cells are dates after the records'."""
    if "as_of" not in sheet:
        return
    cells, written = sheet.cells("as_of"), sheet.text("as_of")
    distinct = written.drop_nulls().unique()
    if mostly(distinct.str.contains(_EPIWEEK)):
        weeks = distinct.str.extract_groups(_EPIWEEK).struct.unnest().cast(pl.Int32).fill_null(0)
        sundays = pl.Series([first_day_of_week(year, week, "cdc") for year, week in weeks.rows()], dtype=pl.Date)
        days = written.replace_strict(distinct, sundays.dt.offset_by(_TO_NEXT_FRIDAY), default=None)
    else:
        days = sheet.table.dates(cells)
    is_certain = "as_of" in sheet.named or sheet.layout.signature or cells.name.replace("_", "").startswith("asof")
    dates = sheet.frame["date"]
    if not is_certain and not (
        mostly((days >= dates).fill_null(False).filter(written.is_not_null())) and (days > dates).any()
    ):
        sheet.drop("as_of")
        return
    if len(distinct) > 1 and not days.count():
        sheet.put(as_of=days, **{RELEASE: written.str.zfill(20).fill_null("").rank("dense")})
        sheet.warnings.append(f"{sheet.table.name}: {cells.name} holds no dates, so only the last versions are used.")
        return
    timed = distinct.str.contains(":", literal=True).any()
    moments = sheet.table.times(cells).dt.epoch("s").fill_null(0) if timed else 0
    release = days.to_physical().cast(pl.Int64).fill_null(-(2**20)) * 2**40 + moments  # by day, then by time
    sheet.put(written=written, as_of=days, **{RELEASE: release})
    if days.count() and days.null_count() > written.null_count():
        unreadable = pl.col("as_of").is_null() & ~pl.col("written").str.to_lowercase().is_in(MISSING)
        sheet.skip(unreadable, f"no readable date in its {sheet.headers['as_of']}, '{{}}'", "written")


def mark_replaced(sheet: Sheet, is_list: bool) -> None:
    """Set `replaced`: the rows of a record in one release give way to its rows in the next that has any."""
    if "as_of" not in sheet or sheet.frame.is_empty():
        return
    record = _events(sheet) if is_list else _cells(sheet)
    if record is None:
        return
    sheet.put(record=record)
    releases = sheet.frame.group_by("record", RELEASE).agg(pl.first("as_of")).sort("record", RELEASE)
    is_followed = (pl.col("record") == pl.col("record").shift(-1)).fill_null(False)
    releases = releases.with_columns(replaced=pl.when(is_followed).then(pl.col("as_of").shift(-1)))
    releases = releases.filter(~is_followed | pl.col("replaced").is_not_null()).drop("as_of")
    sheet.frame = sheet.frame.join(releases, ["record", RELEASE], maintain_order="left")


def _identity(sheet: Sheet, *fields: str) -> pl.DataFrame:
    fields = (*place_fields(sheet), "date", "time", "type", "subtype", *fields)
    return pl.DataFrame([_spelt_alike(sheet.frame[field]) for field in dict.fromkeys(fields) if field in sheet])


def _spelt_alike(cells: pl.Series) -> pl.Series:
    """A release that writes OHIO revises the rows of Ohio."""
    if cells.dtype != pl.String:
        return cells
    written = cells.unique()
    plain = written.str.normalize("NFKC").str.to_lowercase().str.strip_chars(".")
    return cells if plain.n_unique() == len(written) else cells.replace(written, plain)


def _cells(sheet: Sheet) -> pl.Series:
    """A number for each record of a status table. Labels that part the rows of one release, such as ages, count too."""
    rows = pl.DataFrame({"record": _identity(sheet).hash_rows(), RELEASE: sheet.frame[RELEASE]})
    if not repeats(rows, rows.columns):
        return rows["record"]
    labels = [cells for cells in sheet.spare() if not is_value(cells) and cells.name != sheet.headers.get("value")]
    labels += [sheet.text(field) for field in ("title", "latitude", "longitude")]
    labels = [cells.alias("label") for cells in labels if 1 < cells.n_unique() < rows.height]
    for cells in sorted(labels, key=lambda cells: (-rows.with_columns(cells).n_unique(), cells.n_unique())):
        if (parted := rows.with_columns(cells)).n_unique() > rows.n_unique():
            rows = rows.with_columns(record=parted.drop(RELEASE).hash_rows())
    return rows["record"]


def _events(sheet: Sheet) -> pl.Series | None:
    """A number for each event of a list: by its id, or by what it says if each release repeats the one before.

    Otherwise None, since every row is an event of its own.
    """
    if "id" not in sheet and (header := sheet.table.find("event_id", "id")):
        sheet.add("id", header)
        if header == "id" and NEARLY_ALL * sheet.frame.n_unique(["id", "date"]) > sheet.frame["id"].n_unique():
            sheet.drop("id")  # it names something that has many events, such as a place
    record = _identity(sheet, "title", "latitude", "longitude").hash_rows()
    if "id" in sheet:
        return sheet.text("id").fill_null(record.cast(pl.String))
    sizes = pl.DataFrame({"record": record, "n": sheet.frame[RELEASE].rank("dense")}).group_by("record", "n").len()
    repeated = sizes.join(sizes.with_columns(pl.col("n") + 1), sizes.columns, "semi").height
    return record if repeated >= NEARLY_ALL * sizes.filter(pl.col("n") < pl.max("n")).height else None
