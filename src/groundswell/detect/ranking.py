"""Ranks candidates and events against the recent past, and keeps those that fit the budget of alerts.

Hazards are ranked apart from the events of kind `other`, which get only a part of the budget. Scores are compared
only within a *source*: one detector's open detection, or all its topics. So any scale will do.
Periods are ranked in *blocks*, which are days, or weeks if the periods are. Each block is ranked against the blocks
before it, so nothing about a period depends on a later one.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.kinds import OTHER
from groundswell.detect.joining import Event
from groundswell.detect.protocol import Array

# All set by judgement. `benchmarks/detection.py budget` measures how well the budget is kept.
MIN_HISTORY = {"hour": 72, "day": 7, "week": 3}  # scanned periods before the first alert
_REFERENCE_BLOCKS = {"hour": 56, "day": 56, "week": 12}  # scanned blocks to rank against
# A candidate that is too weak for an alert may still add a place or a topic to one. So each source's shortlist holds
# _SHORTLIST_FACTOR * alerts_per_day + _SHORTLIST_EXTRA candidates a day.
_SHORTLIST_FACTOR, _SHORTLIST_EXTRA = 2, 4
_HOURS_OF_AN_EVENT = 4  # by hour, an event has about this many candidates, and the shortlist is longer by this factor
_TOPIC_RANK_FACTOR = 2  # multiplies ranks among topics, which thus get half of open detection's share of the budget
# Chosen with `benchmarks/hazards.py`, on its open half.
_OTHER_SHARE = 0.2  # of the budget. It stays under a third, although ranks against the past raise a few too many.
_OWN_KIND_WEIGHT = 3  # a stronger event of its own kind sets an event back by this many further ranks
_IS_OTHER = pl.col("kind").eq_missing(OTHER)  # a candidate without a kind is ranked with the hazards


class Rarity(NamedTuple):
    p_value: float
    compared: int  # periods
    is_within_budget: bool


class _Source(NamedTuple):
    detector: str
    is_open: bool

    @property
    def rank_factor(self) -> int:
        return 1 if self.is_open else _TOPIC_RANK_FACTOR


@dataclass(frozen=True)
class _Block:
    rows: slice
    reference: slice  # the rows that it is ranked against, which end where its own begin
    reference_blocks: tuple[int, int]  # the numbers of the first block of those, and of its own
    reference_periods: int
    has_history: bool  # enough for an alert


def _periods_in_a_block(clock: Clock) -> int:
    return 24 if clock.unit == "hour" else 1


def _blocks(periods: Array, scanned: Sequence[int], clock: Clock) -> Iterator[_Block]:
    """The blocks that have any of these rows. `periods` has each row's period, and ascends."""
    size = _periods_in_a_block(clock)
    numbers, lengths = np.unique(np.asarray(scanned, np.int64) // size, return_counts=True)
    scanned_before = np.cumsum(lengths) - lengths
    starts = np.append(np.searchsorted(periods // size, numbers), len(periods))
    for block in np.flatnonzero(np.diff(starts)).tolist():
        first = max(block - _REFERENCE_BLOCKS[clock.unit], 0)
        yield _Block(
            rows=slice(starts[block], starts[block + 1]),
            reference=slice(starts[first], starts[block]),
            reference_blocks=(numbers[first], numbers[block]),
            reference_periods=scanned_before[block] - scanned_before[first],
            has_history=scanned_before[block] + size > MIN_HISTORY[clock.unit],
        )


def _count_at_least(reference: Array, values: Array) -> Array:
    """How many of the reference values are at least as high as each value."""
    return len(reference) - np.searchsorted(np.sort(reference), values)


def shortlist(candidates: pl.DataFrame, scanned: Sequence[int], clock: Clock, alerts_per_day: float) -> pl.DataFrame:
    """The candidates that are worth joining into events, in the order that `join` wants. They need a `row`."""
    per_day = _SHORTLIST_FACTOR * alerts_per_day + _SHORTLIST_EXTRA
    repeats = _HOURS_OF_AN_EVENT if clock.unit == "hour" else 1
    scores_by_period = candidates.select("row", "period", "score", "detector", "topic", "kind").sort("period")
    kept = []
    for _, source in scores_by_period.group_by("detector", pl.col("topic").is_null(), _IS_OTHER, maintain_order=True):
        scores = source["score"].to_numpy()
        ranks, chosen = np.zeros(len(scores)), np.zeros(len(scores), np.bool_)
        for block in _blocks(source["period"].to_numpy(), scanned, clock):
            days = block.reference_periods * clock.days
            ranks[block.rows] = _count_at_least(scores[block.reference], scores[block.rows])
            chosen[block.rows] = ranks[block.rows] <= per_day * days * repeats
        kept.append(source.select("row", rank=ranks).filter(chosen))
    if not kept:
        return candidates
    table = candidates.join(pl.concat(kept), on="row").with_columns(pl.col("locations", "terms").fill_null([]))
    names = (pl.col(name).list.join(";") for name in ("locations", "terms"))
    return table.sort("period", _IS_OTHER, "rank", "detector", -pl.col("score"), "topic", *names).drop("rank")


def rank_events(
    events: Sequence[Event],
    stories: Sequence[int],
    scanned: Sequence[int],
    clock: Clock,
    alerts_per_day: float,
    kinds: Collection[str],
) -> dict[int, Rarity]:
    """The rarity of the events of these `kinds` that have enough history, by their positions.

    Events of kind `other` are within the budget if few enough of their like were stronger in the recent past. Hazards
    have all the budget that those left unspent. `events` come by period.
    """
    wanted = [at for at, event in enumerate(events) if any((one.kind or OTHER) in kinds for one in event.ranked)]
    periods = np.array([event.period for event in events], np.int64)
    # A story that has events in several hours of a day counts once. This is one number for each such pair.
    story_blocks = periods // _periods_in_a_block(clock) * len(events) + np.array(stories, np.int64)
    is_raised, rarities = np.zeros(len(events), np.bool_), {}
    other_share = 1.0 if set(kinds) == {OTHER} else _OTHER_SHARE
    for is_other, share in ((True, other_share), (False, 1.0)):
        own = np.array([at for at in wanted if (events[at].ranked[0].kind == OTHER) == is_other], np.int64)
        scores, spent_in = _best_scores([events[at] for at in own]), np.unique(story_blocks[is_raised]) // len(events)
        own_kinds = np.array([events[at].ranked[0].kind or OTHER for at in own])
        for block in _blocks(periods[own], scanned, clock):
            if not block.has_history:
                continue
            earlier, now = _strengths(scores, own_kinds, block)
            stronger_stories = _count_at_least(_group_maxima(earlier, story_blocks[own[block.reference]]), now)
            stronger_periods = _count_at_least(_group_maxima(earlier, periods[own[block.reference]]), now)
            spent = np.diff(np.searchsorted(spent_in, block.reference_blocks)).item()
            allowed = share * alerts_per_day * block.reference_periods * clock.days - spent
            is_raised[own[block.rows]] = stronger_stories < max(1, ceil(allowed - 0.5))
            for at, stronger in zip(own[block.rows].tolist(), stronger_periods.tolist(), strict=True):
                p_value = (stronger + 1) / (block.reference_periods + 1)
                rarities[at] = Rarity(p_value, int(block.reference_periods), bool(is_raised[at]))
    return rarities


def _best_scores(events: Sequence[Event]) -> dict[_Source, Array]:
    """Each event's best score in each source, or minus infinity where it has no candidate."""
    scores: dict[_Source, Array] = {}
    for at, event in enumerate(events):
        for candidate in event.ranked:
            source = _Source(candidate.detector, is_open=candidate.topic is None)
            if source not in scores:
                scores[source] = np.full(len(events), -np.inf)
            scores[source][at] = max(scores[source][at], candidate.score)
    return scores


def _strengths(scores: dict[_Source, Array], kinds: Array, block: _Block) -> tuple[Array, Array]:
    """The events of a block's reference, and its own, on one scale for all sources. Higher is stronger.

    In each of its sources, an event is ranked among the reference's. All these ranks are sorted by (rank times the
    source's factor, the source's name, the block's own events first), and an event takes its best position.
    Events of its own kind then count for more, so that one long story, such as an epidemic, leaves room for the rest.
    """
    n_earlier = block.reference.stop - block.reference.start
    entries = []
    for number, (source, all_scores) in enumerate(sorted(scores.items(), key=itemgetter(0))):
        own_scores = all_scores[block.reference.start : block.rows.stop]
        events = np.flatnonzero(own_scores > -np.inf)
        is_earlier = events < n_earlier
        ranks = _count_at_least(own_scores[:n_earlier], own_scores[events])
        ranks[~is_earlier] += 1  # an earlier event has counted itself already
        entries.append((events, ranks * source.rank_factor, np.full(len(events), number), is_earlier))
    events, ranks, tie_order, is_earlier = map(np.concatenate, zip(*entries, strict=True))
    best_first = events[np.lexsort((is_earlier, tie_order, ranks))]
    strengths = -np.unique(best_first, return_index=True)[1]
    kinds, stronger = kinds[block.reference.start : block.rows.stop], _count_at_least(strengths[:n_earlier], strengths)
    for kind in set(kinds.tolist()):
        own = kinds == kind
        stronger[own] += _OWN_KIND_WEIGHT * _count_at_least(strengths[:n_earlier][own[:n_earlier]], strengths[own])
    strengths = -np.argsort(np.lexsort((-strengths, stronger)))
    return strengths[:n_earlier], strengths[n_earlier:]


def _group_maxima(values: Array, groups: Array) -> Array:
    order = np.argsort(-values)
    return values[order[np.unique(groups[order], return_index=True)[1]]]
