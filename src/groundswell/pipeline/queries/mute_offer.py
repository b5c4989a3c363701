"""Finds the entries of `detect.mute` that would have silenced an alert, and what else they would have removed."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.core.errors import InputError
from groundswell.core.kinds import HAZARDS, KINDS
from groundswell.detect.muting import silenced_kinds
from groundswell.detect.protocol import Array
from groundswell.pipeline.index import Index, Phrase
from groundswell.pipeline.queries.alerts import members_of
from groundswell.pipeline.queries.snapshot import Snapshot
from groundswell.pipeline.queries.wanted import read_words

_MOST_TERMS, _MOST_ENTRIES = 10, 3  # that are tried, and that are offered together
_LEAST_GAIN = 0.2  # the share of its posts that one of several entries must add; less is mostly a stray word
ENOUGH = 0.75  # an alert that loses this share of its posts is taken to be silenced; set by judgement


@dataclass(frozen=True)
class MuteOffer:
    entries: list[str]  # empty if no term removes a fair share of its posts
    posts: int  # of the alert, that are stored and not muted yet
    removed: int  # of those
    other_posts: int  # that would be removed too, in the whole store
    hazards: dict[str, int]  # each kind of hazard that it would hide, and how many of them report it
    other_alerts: list[tuple[str, int, int]]  # the id, the posts lost and all the posts of each that loses half or more

    @property
    def is_enough(self) -> bool:
        return self.removed >= ENOUGH * self.posts > 0

    @property
    def setting(self) -> str:
        """The entries as a line of TOML."""
        return f"mute = {json.dumps(self.entries, ensure_ascii=False)}"


@dataclass(frozen=True)
class _Entry:
    text: str
    phrases: list[Phrase]  # its words, and then its domain if it is one
    kinds: list[int]

    def removes(self, index: Index) -> Array:
        """As `mute_posts` does: a link takes any post, and a phrase only those of its own kinds."""
        by_words = index.rows_with(self.phrases[:1]) & np.isin(index.kinds, self.kinds)
        return (by_words | index.rows_with(self.phrases[1:])) & ~index.muted


def mute_offer(snapshot: Snapshot, id: str) -> MuteOffer:
    rows = snapshot.results.alerts.filter(id=id).sort("score", descending=True)
    members, entries = members_of(snapshot, rows), _entries(snapshot, rows)
    indexes = {period: snapshot.index(period) for period in snapshot.periods}
    own = {
        period: np.isin(indexes[period].ids, posts["id"].to_numpy()) & ~indexes[period].muted
        for (period,), posts in members.group_by("period")
    }
    posts = sum(int(mask.sum()) for mask in own.values())
    takes = [np.concatenate([e.removes(indexes[period])[own[period]] for period in own]) for e in entries if posts]
    chosen = [
        entries[at] for at in _choose(takes, lambda at: sum(entries[at].removes(i).sum() for i in indexes.values()))
    ]

    removed, kinds, ids = 0, np.zeros(len(KINDS), np.int64), [np.empty(0, np.uint64)]
    for period, index in indexes.items() if chosen else ():
        gone = np.logical_or.reduce([entry.removes(index) for entry in chosen]) & (index.times < snapshot.end)
        ids.append(index.ids[gone])
        if period in own:
            removed, gone = removed + int((gone & own[period]).sum()), gone & ~own[period]
        kinds += np.bincount(index.kinds[gone], minlength=len(KINDS))
    hidden = {*np.flatnonzero(kinds).tolist(), *(kind for entry in chosen for kind in entry.kinds)}
    hazards = {KINDS[at]: int(kinds[at]) for at in sorted(hidden) if KINDS[at] in HAZARDS}
    texts = [entry.text for entry in chosen]
    others = _alerts_that_lose(snapshot.results.alerts.remove(id=id), pl.Series(np.concatenate(ids)))
    return MuteOffer(texts, posts, removed, int(kinds.sum()), hazards, others)


def _entries(snapshot: Snapshot, rows: pl.DataFrame) -> list[_Entry]:
    """The alert's strongest terms, but for those that are masked."""
    entries = []
    for term in rows["terms"].explode().drop_nulls().unique(maintain_order=True).head(_MOST_TERMS):
        with suppress(InputError):
            for phrases in read_words([term], snapshot.store)[:1]:
                entries.append(_Entry(term, phrases, [KINDS.index(kind) for kind in silenced_kinds(term)]))
    return entries


def _choose(takes: list[Array], cost: Callable[[int], int]) -> list[int]:
    """Of the entries that take enough of the alert's posts alone, the least costly. Else those that add most."""
    if enough := [at for at, taken in enumerate(takes) if taken.mean() >= ENOUGH]:
        return [min(enough, key=cost)]
    chosen, left = list[int](), np.ones(len(takes[0]) if takes else 0, np.bool_)
    while takes and len(chosen) < _MOST_ENTRIES and left.mean() > 1 - ENOUGH:
        best = int(np.argmax([(taken & left).sum() for taken in takes]))
        if (takes[best] & left).mean() < _LEAST_GAIN:
            break
        chosen.append(best)
        left &= ~takes[best]
    return chosen


def _alerts_that_lose(alerts: pl.DataFrame, removed: pl.Series) -> list[tuple[str, int, int]]:
    posts = alerts.select("id", post=pl.coalesce("members", "examples")).explode("post").drop_nulls().unique()
    losses = posts.group_by("id").agg(lost=pl.col("post").is_in(removed.implode()).sum(), posts=pl.len())
    return losses.filter(2 * pl.col("lost") >= pl.col("posts")).sort("id", descending=True).rows()
