"""The note on what `detect.mute` removed."""

import polars as pl

from groundswell.core import words
from groundswell.core.notes import Note
from groundswell.pipeline.count import PostCounts
from groundswell.store import authors
from groundswell.store.cache import load_small_table
from groundswell.text.masking import for_display

_MOST_NAMED = 30


def muted_notes(posts: PostCounts) -> list[Note]:
    """How many of the stored posts each entry removed. The entries that are accounts are counted together, unnamed."""
    mute, store = posts.recipe.mute, posts.timeline.store
    paths = [entries.muted for entries in posts.entries.values() if entries.muted]
    if not paths:
        return []
    counts = pl.concat(map(load_small_table, paths))
    removed, hazards = counts.remove(cause="hazard"), counts.filter(cause="hazard")["posts"].sum()
    accounts = set(counts.filter(cause="author")["entry"].drop_nulls())
    accounts |= {at for at, name in enumerate(mute) if posts.recipe.muted_authors and authors.owners(store, [name])}
    shown = for_display(pl.Series(mute, dtype=pl.String))
    names = {at: f'"{words.name(name)}"' for at, name in enumerate(shown) if at not in accounts}
    name = pl.col("entry").replace_strict(names, default="muted authors", return_dtype=pl.String)
    totals = removed.group_by(name).agg(pl.sum("posts")).sort(-pl.col("posts"), "entry")
    listed = words.listing([f"{words.count(number, 'post')} for {name}" for name, number in totals.rows()], _MOST_NAMED)
    text = f"Muted {listed or 'no post'}."
    if hazards:
        text += f" Let through {words.count(int(hazards), 'report')} of another hazard with a muted word."
    return [Note(text)]
