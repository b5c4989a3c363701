"""Posts from any table."""

import hashlib
from collections.abc import Callable, Iterator, Mapping

import polars as pl

from groundswell.sources.layouts import PLAIN, Layout, layouts
from groundswell.sources.posts import cells, table_times, twarc_csv
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.columns import Fields, candidates, choose, refuse_unreadable_times, require
from groundswell.sources.posts.records import checked_batch
from groundswell.sources.tables.rows import LINE, Rows
from groundswell.sources.tables.table import Table

_PADDED = r"^\d{15,}00$"  # a spreadsheet keeps 15 digits, and a float up to 17


def _without_retweet_prefix(posts: pl.DataFrame) -> pl.DataFrame:
    """A retweet's text is that of its original."""
    if "repost_of" not in posts:
        return posts
    original = pl.col("text").str.replace(r"^RT @\w+: ", "")
    return posts.with_columns(text=pl.when(pl.col("repost_of").is_null()).then("text").otherwise(original))


def _one_row_for_a_post(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.filter(pl.struct("id", "time", "text").is_first_distinct())


# The steps that layouts.toml may name. Each takes the posts, with the layout's other fields as text.
STEPS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "twarc_csv": twarc_csv.finish,
    "times_by_tweet_ids": table_times.correct_by_tweet_ids,
    "no_retweet_prefix": _without_retweet_prefix,
    "one_row_for_a_post": _one_row_for_a_post,
}


def _rows_with_fields(table: Table, layout: Layout, columns: Mapping[str, str]) -> Iterator[tuple[Rows, Fields]]:
    """The table's batches, each with the columns that hold its fields. Raises if it has no time or no text."""
    possible, fields = candidates(table, layout, columns), Fields()
    require(table, possible, columns)
    wanted = [column for sources in possible.values() for source in sources for column in source.columns]
    wanted += filter(None, [table.find(*table_times.DAY)])
    prose = [source.columns[0] for source in possible["text"] if not source.key]
    for rows in table.batches(wanted, prose):
        present = set(rows.frame.columns)
        if not present <= {*wanted, LINE}:  # later JSON records have brought new keys
            found = candidates(table, layout, columns).items()
            usable = {field: [s for s in sources if present.issuperset(s.columns)] for field, sources in found}
            possible = {field: sources for field, sources in usable.items() if sources}
            kept = {field: sources for field, sources in fields.items() if field not in layout.stated}
            fields = choose(table, layout, columns, possible, rows.frame) | kept
        elif not fields and rows.frame.height:
            fields = choose(table, layout, columns, possible, rows.frame)
        yield rows, fields or possible


def first_fields(table: Table, layout: Layout, columns: Mapping[str, str]) -> dict[str, str]:
    """The columns of each field, in words, as the first rows settle them."""
    batches = (fields for rows, fields in _rows_with_fields(table, layout, columns) if rows.frame.height)
    fields = next(batches, None) or candidates(table, layout, columns)
    return {field: " or ".join(map(str, sources)) for field, sources in fields.items()}


def read_table(table: Table, layout: Layout, columns: Mapping[str, str]) -> Iterator[tuple[Batch, int]]:
    """The table's posts, and the number of good records in each batch."""
    for number, (rows, fields) in enumerate(_rows_with_fields(table, layout, columns)):
        batch, good = _to_batch(table, layout, columns, rows, fields)
        if not number and not good and batch.skipped["reason"].str.contains("time").any():
            refuse_unreadable_times(table, fields)
        yield batch, good


def _to_batch(
    table: Table, layout: Layout, columns: Mapping[str, str], rows: Rows, fields: Fields
) -> tuple[Batch, int]:
    """The posts of some rows, and their number of good records."""
    posts, warnings = _to_posts(table, rows.frame, fields)
    if layout.platform == "table":  # a platform's own step unescapes its text
        posts = posts.with_columns(cells.plain_text(posts["text"]))
    if layout.steps:
        posts = posts.with_columns(_other_fields(rows.frame, layout, fields))
    for step in layout.steps:
        posts = STEPS[step](posts)
    batch = checked_batch(posts.with_columns(platform=pl.lit(layout.platform)), rows.skipped)
    batch.warnings = warnings + [
        f"{table.name} has no column {name!r}, which the settings name as its {field}."
        for field, name in columns.items()
        if name and not table.find(name, name.partition(".")[0], *name.split(" + "))
    ]
    left_out = rows.frame.height - posts.height
    return batch, batch.posts.height + left_out


def _other_fields(rows: pl.DataFrame, layout: Layout, fields: Fields) -> Iterator[pl.Expr]:
    """The fields that the layout has for its steps, as text. One that the table lacks is null."""
    for name in layout.columns.keys() - layouts("posts")[PLAIN].columns.keys():
        yield pl.lit(fields[name][0].cells(rows) if name in fields else None).cast(pl.String).alias(name)


def _to_posts(table: Table, rows: pl.DataFrame, fields: Fields) -> tuple[pl.DataFrame, list[str]]:
    """Cells as the fields of posts, with their `LINE` and the time as `written`, and any warnings."""
    of_posts = layouts("posts")[PLAIN].columns.keys() - {"time", "clock", "offset"}
    values = {field: _values(table, rows, field, fields) for field in fields if field in of_posts}
    values["time"], written = _times(table, rows, fields)
    frame = pl.DataFrame(
        {**values, "written": values["time"] if written.dtype.is_temporal() else written, LINE: rows[LINE]}
    )
    if "title" in values:
        title = pl.when(~pl.col("text").fill_null("").str.starts_with(pl.col("title"))).then("title")
        frame = frame.with_columns(
            text=pl.concat_str(title, "text", separator="\n", ignore_nulls=True).str.strip_chars()
        )
    for field, names in {"lat_lon": ("latitude", "longitude"), "lon_lat": ("longitude", "latitude")}.items():
        for name, part in zip(names, cells.point(values[field]), strict=True) if field in values else ():
            frame = frame.with_columns((frame[name].fill_null(part) if name in frame else part).alias(name))
    if "place_country" in values:  # NA is R's missing value, unless a place is named in Namibia
        named = pl.col("place").is_not_null() if "place" in values else pl.lit(False)
        frame = frame.with_columns(pl.when((pl.col("place_country") != "NA") | named).then("place_country"))
    rounded, warnings = pl.repeat(False, frame.height, eager=True), []
    if "id" in values and (rounded := _rounded(fields["id"][0].cells(rows), values["id"])).any() and "url" in values:
        whole = values["url"].str.extract(r"/status(?:es)?/(\d+)")
        frame = frame.with_columns(id=whole.zip_with(rounded & whole.is_not_null(), values["id"]))
        rounded &= whole.is_null()
    if rounded.any():
        warnings.append(
            f"The ids in {table.name} look rounded by a spreadsheet, so posts are told apart by their content. "
            "Deletes and replies will not find them. Export the column as text."
        )
    return _with_ids(table, frame, rounded, written), warnings


def _values(table: Table, rows: pl.DataFrame, field: str, fields: Fields) -> pl.Series:
    """Each row's value from the first of the field's columns that has one."""
    first, *others = fields[field]
    values = cells.convert(table, field, first.cells(rows))
    for source in others:
        lacking = values.is_in(["", "NA"]).fill_null(True) if field == "text" else values.is_null()
        if not lacking.any():
            break
        more = cells.convert(table, field, source.cells(rows))
        values = more.zip_with(lacking & more.is_not_null(), values)
    return values


def _times(table: Table, rows: pl.DataFrame, fields: Fields) -> tuple[pl.Series, pl.Series]:
    """The same for the time, which is also given as written."""
    clock, offsets = (fields[field][0].cells(rows) if field in fields else None for field in ("clock", "offset"))
    first, *others = fields["time"]
    written = table_times.written_time(table, rows, first.cells(rows), clock)
    times = table_times.moments(table, written, offsets)
    for source in others:
        if times.has_nulls():
            more = table_times.written_time(table, rows, source.cells(rows), clock)
            times = times.fill_null(table_times.moments(table, more, offsets))
    return times, written


def _rounded(column: pl.Series, ids: pl.Series) -> pl.Series:
    """Which ids have lost digits. Some true ids end in zeros, so that counts only if most do."""
    if column.dtype.is_float():
        return (column.fill_nan(None).abs() >= 2**53).fill_null(False)
    if not (ids.str.ends_with("00") | ids.str.contains("+", literal=True)).any():
        return pl.repeat(False, len(ids), eager=True)
    padded = ids.str.ends_with("00").sum() > max(1, len(ids) / 2)
    return ids.str.contains(f"{cells.SCIENTIFIC}|{_PADDED}" if padded else cells.SCIENTIFIC).fill_null(False)


def _with_ids(table: Table, frame: pl.DataFrame, rounded: pl.Series, written: pl.Series) -> pl.DataFrame:
    """A post without a usable id is known by its content, so that it is the same in any file, under any settings."""
    ids = frame["id"] if "id" in frame.columns else pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    rows = (ids.is_null() | rounded).arg_true()
    if not len(rows):
        return frame
    names = ("author", "location", "latitude", "longitude", "place", "text")
    parts = [pl.col(name).cast(pl.String).fill_null("") if name in frame.columns else pl.lit("") for name in names]
    written = written.gather(rows)
    time = table.clock_times(written).dt.epoch().cast(pl.String)
    time = (time.fill_null(written) if written.dtype == pl.String else time).fill_null("")
    contents = frame[rows].select(pl.concat_str(time, *parts, separator="\x1f"))
    digests = [hashlib.blake2b(item, digest_size=16).hexdigest() for item in contents.to_series().cast(pl.Binary)]
    kinds = pl.Series(dtype=pl.String).clear(frame.height).scatter(rows, "made")
    return frame.with_columns(id=ids.clone().scatter(rows, digests), id_kind=kinds)
