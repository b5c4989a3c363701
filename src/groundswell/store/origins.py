"""The posts of one input file: replacing them, following a new name, and taking them out."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from groundswell.core.files import fingerprint
from groundswell.core.parallel import Workers
from groundswell.store.copies import COLLECTED, ORIGINS, WIDEST_ZONE
from groundswell.store.days import Edit
from groundswell.store.merge import edit_days, edit_posts, with_days
from groundswell.store.store import Store, scan_posts


def origin_of(name: str) -> int:
    """What a stored post records of its file."""
    return int(fingerprint(name)[:16], 16)


def _among(origin: pl.Expr, origins: Collection[int]) -> pl.Expr:
    return origin.is_in(pl.Series(list(origins), dtype=pl.UInt64).implode())


def _brought_by(origins: Collection[int]) -> pl.Expr:
    return ORIGINS.list.eval(_among(pl.element(), origins)).list.any()


def drop_earlier_reading(
    store: Store, staged: Sequence[str], changed: Collection[int], unchanged: Collection[int], workers: Workers
) -> None:
    """Remove the stored rows of tables that have just been read again under other settings, into the `staged` files.

    Such a row may now have another id, time, author or place, so it is known by its text; or in an `unchanged` file by
    its id or its time. Each new row replaces at most one stored, so what a file gave before it was overwritten stays.
    """
    of_table = pl.col("platform") == "table"
    text = pl.col("text").str.replace_all(r"""&(amp|lt|gt|quot|#39);|[&<>"']""", "").hash()  # escaped or not
    key = pl.col("id_check") ^ pl.col("origin").fill_null(COLLECTED)  # tells a day's rows apart
    old = with_days(store).filter(of_table).select("day", "id", "time", "reading", text, key=key, origin=ORIGINS)
    old = old.explode("origin").filter(_among(pl.col("origin"), [*changed, *unchanged]))
    equal_rows_differ = pl.col("id_kind").eq_missing("made") & pl.col("author").is_null()
    new = scan_posts(store.root, staged).filter(of_table)
    new = new.filter(equal_rows_differ | pl.struct("origin", "id", "time", text).is_first_distinct())
    new_rows = new.select("origin", "id", "time", text).collect()
    # A file that has changed too may hold other days' posts now, and some texts recur.
    spans = (
        new_rows.lazy().group_by("origin").agg(first=pl.min("time") - WIDEST_ZONE, last=pl.max("time") + WIDEST_ZONE)
    )
    old = old.join(spans, "origin").filter(
        _among(pl.col("origin"), unchanged) | pl.col("time").is_between("first", "last")
    )
    old_rows, replaced = old.sort("reading", "time", descending=True).collect(), []
    for column in ("text", "id", "time"):
        pair = ["origin", column, "number"]
        old_rows, new_rows = (
            rows.with_columns(number=pl.int_range(pl.len()).over("origin", column)) for rows in (old_rows, new_rows)
        )
        replaced.append(old_rows.join(new_rows, pair, "semi"))
        old_rows, new_rows = (
            old_rows.join(new_rows, pair, "anti", maintain_order="left"),
            new_rows.join(old_rows, pair, "anti").filter(_among(pl.col("origin"), unchanged)),
        )
    by_day = pl.concat(replaced).partition_by("day", as_dict=True)
    edits = {day: Edit(key.is_in(rows["key"].implode()), recount=True) for (day,), rows in by_day.items()}
    edit_days(store, edits, workers)


def follow_renames(
    store: Store,
    staged: Mapping[int, Collection[str]],
    new: Mapping[str, int],
    vanished: Collection[str],
    workers: Workers,
) -> None:
    """Find the `new` files that are `vanished` ones under another name, and move their posts and records over.

    `new` has each file's number of posts. The file's places may have been corrected meanwhile.
    """
    inputs, sizes = store.manifest.inputs, set(new.values()) - {0}
    earlier = {origin_of(name): name for name in vanished if inputs[name].posts in sizes}
    if not earlier:
        return
    later, post = {origin_of(name): name for name in new}, pl.struct("time", "text").hash().alias("post")
    files = [name for number in staged if number in store.manifest.days for name in store.manifest.days[number].files]
    old = (
        scan_posts(store.root, files)
        .select(post, old=ORIGINS)
        .explode("old")
        .filter(_among(pl.col("old"), earlier))
        .unique()
    )
    rows = scan_posts(store.root, [name for names in staged.values() for name in names]).select(post, new="origin")
    rows = rows.filter(_among(pl.col("new"), later)).unique().with_columns(posts=pl.len().over("new"))
    shared = rows.join(old, "post").group_by("old", "new", "posts").len().filter(pl.col("len") >= 0.9 * pl.col("posts"))
    moves: dict[int, int] = {}
    for before, after in shared.select("old", "new").sort("old", "new").collect().iter_rows():
        if inputs[earlier[before]].posts == new[later[after]] and before not in moves and after not in moves.values():
            moves[before] = after
    if moves:
        old_origins, new_origins = (pl.Series(list(part), dtype=pl.UInt64) for part in (moves, moves.values()))
        columns = (
            pl.col("origin").replace(old_origins, new_origins),
            pl.col("other_origins").list.eval(pl.element().replace(old_origins, new_origins)),
        )
        edit_posts(store, Edit(columns=columns, edited=_brought_by(moves)), workers)
    for before, after in moves.items():
        inputs[later[after]] = inputs.pop(earlier[before])


def take_out(store: Store, name: str, workers: Workers) -> None:
    """Remove the posts that only this file brought, and its record. The caller commits."""
    origin, inputs = origin_of(name), store.manifest.inputs
    rest = ORIGINS.list.eval(pl.element().filter(pl.element() != pl.lit(origin, pl.UInt64)))
    # Posts that stay may be this file's version of them, so their other files are read again.
    shared = with_days(store).filter(pl.col("origin") == pl.lit(origin, pl.UInt64)).select(rest.explode().unique())
    others = set(shared.collect().to_series())
    for other, entry in inputs.items():
        if origin_of(other) in others:
            entry.stamp = ""
    columns = (
        pl.when(rest.list.first() != COLLECTED).then(rest.list.first()).alias("origin"),
        pl.when(rest.list.len() > 1).then(rest.list.slice(1)).alias("other_origins"),
    )
    edit_posts(store, Edit(rest.list.len() == 0, columns, _brought_by([origin]), recount=True), workers)
    del inputs[name]
