"""Analysts' judgements of alerts. None is ever changed or removed.

A new mark is a file of its own in `marks/`, with its alert as the analyst saw it, so that writing it takes no lock.
The next run moves both into the kept tables.
"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from groundswell.core.errors import GroundswellError, InputError, suggestion
from groundswell.core.files import atomic, flush, unique_name
from groundswell.core.results import MARKS, Results
from groundswell.core.schema import WORDS, conform, declare, stack
from groundswell.core.words import plain
from groundswell.store import Store, kept_alerts
from groundswell.store.kept_alerts import successor, term_digests

Judgement = Literal["right", "wrong", "irrelevant"]
LONGEST_NOTE, LONGEST_NAME = 2000, 60  # characters: what `words.plain` and `words.name` show

_NAME = "marks"
# In format 1 an alert could change its id after it was marked. Its period, places and terms' digests find it again.
_KEPT = declare({**MARKS, "period": pl.Int32, "locations": WORDS, "terms": WORDS})


def record(root: Path, shown: Results, id: str, judgement: str, note: str | None, analyst: str | None) -> None:
    """Add a mark of one of the alerts shown. It is on the disk when this returns, whatever else is running."""
    if judgement not in get_args(Judgement):
        raise InputError(f"An alert is right, wrong or irrelevant, not {plain(judgement, 30)!r}.")
    for what, text, longest in (("A note", note, LONGEST_NOTE), ("An analyst's name", analyst, LONGEST_NAME)):
        if len(text or "") > longest:
            raise InputError(f"{what} may have {longest:,} characters, and this has {len(text or ''):,}.")
    rows = shown.alerts.filter(pl.col("id") == id)
    if rows.is_empty():
        hint = suggestion(id, shown.alerts["id"].unique())
        raise InputError(f"There is no alert {id!r}.{hint} The ids are in the report and in out/alerts.csv.")
    alert = rows.sort("score").row(-1, named=True)
    mark = {
        **{name: alert[name] for name in ("id", "period", "locations")},
        "terms": term_digests(alert["terms"]),
        "right": judgement != "wrong",
        "irrelevant": judgement == "irrelevant",
        "note": note or None,
        "analyst": plain(analyst or "") or None,
        "marked": datetime.now(UTC),
    }
    kept = kept_alerts.as_kept(rows, shown.clock, shown.last_scanned).select(alert=pl.struct(pl.all()).implode())
    with atomic(root / _NAME / f"{unique_name()}.parquet") as temporary:
        pl.DataFrame([mark], _KEPT).hstack(kept).write_parquet(temporary)
    flush(root / _NAME)
    flush(root)


def waiting(root: Path) -> list[Path]:
    """The files of the marks that no run has taken in yet."""
    return sorted((root / _NAME).glob("*.parquet"))


def take_in(store: Store) -> None:
    """Move the waiting marks and their alerts into the kept tables, and commit. The caller holds the lock."""
    if not (paths := waiting(store.root)):
        return
    new = sorted(map(_read, paths), key=lambda mark: mark["marked"].item())
    store.keep(_NAME, _joined(store, new))
    kept_alerts.add(store, (mark["alert"].item().struct.unnest() for mark in new))
    store.commit()
    for path in paths:
        path.unlink()


def current(store: Store, alerts: pl.DataFrame) -> pl.DataFrame:
    """Every kept mark in order, under the id that its alert has now."""
    return _under_present_ids(store.kept(_NAME, _KEPT), alerts)


def latest(root: Path, alerts: pl.DataFrame) -> pl.DataFrame:
    """`current`, with the waiting marks too. This takes no lock."""
    new = []
    for path in waiting(root):  # before the manifest, which has a mark by the time that its file is deleted
        with suppress(FileNotFoundError):
            new.append(_read(path))
    while True:
        store = Store(root)
        try:
            return _under_present_ids(_joined(store, new), alerts)
        except FileNotFoundError:
            if Store(root).manifest.commits == store.manifest.commits:
                raise


def _read(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path.read_bytes())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise GroundswellError(f"{path} is damaged. It holds one mark: restore it, or delete it.") from None


def _joined(store: Store, new: list[pl.DataFrame]) -> pl.DataFrame:
    """A mark that is both kept and waiting, as it is after a kill, counts once."""
    marks = stack([store.kept(_NAME, _KEPT), *(conform(mark, _KEPT) for mark in new)], _KEPT)
    return marks.unique(list(MARKS), maintain_order=True).sort("marked", maintain_order=True)


def _under_present_ids(marks: pl.DataFrame, alerts: pl.DataFrame) -> pl.DataFrame:
    ids = set(alerts["id"])
    found = [
        id if id in ids else successor(period, locations, terms, None, alerts) or id
        for id, period, locations, terms in marks["id", "period", "locations", "terms"].iter_rows()
    ]
    return conform(marks.with_columns(id=pl.Series(found, dtype=pl.String)), MARKS)
