"""From any detector's candidates to alerts: shortlist them, join them into events, apply the budget, and give ids."""

from collections.abc import Collection, Sequence
from hashlib import blake2b

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.kinds import KINDS, OTHER
from groundswell.core.schema import ALERTS, MOST_MEMBERS, conform
from groundswell.detect.joining import LEADING_TERMS, RULE, Event, join
from groundswell.detect.locations import Adjacency, adjacency_of
from groundswell.detect.masking import mask_terms
from groundswell.detect.ranking import MIN_HISTORY, Rarity, rank_events, shortlist
from groundswell.detect.stories import number_stories

_MAX_TERMS = 10


def ranking_periods(clock: Clock) -> int:
    """How many periods must have been scanned, at most, before one can raise an alert."""
    return MIN_HISTORY[clock.unit]


def raise_alerts(
    candidates: pl.DataFrame,
    scanned: Sequence[int],
    clock: Clock,
    alerts_per_day: float,
    neighbours: pl.DataFrame | None = None,
    kinds: Collection[str] = KINDS,
) -> pl.DataFrame:
    """The `ALERTS` among the `CANDIDATES`: by period, then hazards first, and then strongest first.

    The budget is for the events of these `kinds` in the `scanned` periods. A standing rule's event is always raised.
    """
    candidates, adjacency = candidates.with_row_index("row"), adjacency_of(neighbours)
    events, stories = find_events(candidates, scanned, clock, alerts_per_day, adjacency)
    rarities = rank_events(events, stories, scanned, clock, alerts_per_day, kinds)
    raised = [at for at, event in enumerate(events) if event.rule or (at in rarities and rarities[at].is_within_budget)]
    # Stories are numbered anew, so that events too weak for an alert cannot link two alerts.
    events = [events[at] for at in raised]
    ranks = [rarities.get(at) for at in raised]
    return mask_terms(_tabulate(events, number_stories(events, adjacency, clock), ranks, candidates, clock))


def find_events(
    candidates: pl.DataFrame, scanned: Sequence[int], clock: Clock, alerts_per_day: float, adjacency: Adjacency
) -> tuple[list[Event], Sequence[int]]:
    """The events among candidates that have a `row`, and the number of the story by which each is ranked."""
    is_rule = pl.col("detector") == RULE
    detected = candidates.filter(~is_rule, pl.col("period").is_in(list(scanned)))
    names = (pl.col(name).list.join(";") for name in ("locations", "terms"))
    of_rules = candidates.filter(is_rule).sort(-pl.col("score"), "rule", *names)
    shortlisted = pl.concat([shortlist(detected, scanned, clock, alerts_per_day), of_rules])
    events = join(shortlisted.sort("period", maintain_order=True), adjacency)
    # Only by hour does a story have several events in a day.
    stories = number_stories(events, adjacency, clock) if clock.unit == "hour" else range(len(events))
    return events, stories


def _new_id(event: Event, clock: Clock, used: set[str]) -> str:
    """The date and a digest of the strongest place, which late posts seldom change, or else of the topic and a term."""
    main = event.main
    date = clock.label(main.period)[:10].replace("-", "")
    key = [date, *(main.locations[:1] or [main.topic or "", *main.terms[:1]])]
    while (name := f"{date}-{blake2b(repr(key).encode(), digest_size=3).hexdigest()}") in used:
        key.append("".join(main.terms[:1]))
    used.add(name)
    return name


def _terms(event: Event) -> list[str]:
    """The main candidate's, and the leading ones of others that share a term with it."""
    main = event.main
    related = (other for other in event.candidates if main.is_general or not main.words.isdisjoint(other.words))
    terms = dict.fromkeys([*main.terms, *(term for other in related for term in other.terms[:LEADING_TERMS])])
    return list(terms)[: max(_MAX_TERMS, len(main.terms))]


def _tabulate(
    events: Sequence[Event],
    stories: Sequence[int],
    rarities: Sequence[Rarity | None],
    candidates: pl.DataFrame,
    clock: Clock,
) -> pl.DataFrame:
    """A row for each event: its main candidate's, with the places, terms and posts of all its candidates."""
    ids: dict[int, str] = {}
    used: set[str] = set()
    rows = []
    for event, story, rarity in zip(events, stories, rarities, strict=True):
        state = "continuing" if story in ids else "new"
        if state == "new":
            ids[story] = _new_id(event, clock, used)
        about = (event.topic, event.locations, _terms(event), event.main.kind or OTHER, event.rule, event.first_post)
        rows.append((event.main.row, ids[story], state, *about, *(rarity or (None, None))[:2]))
    names = ("id", "state", "topic", "locations", "terms", "kind", "rule", "first_post", "p_value", "compared")
    alerts = pl.DataFrame(rows, schema={"row": pl.Int64, **{name: ALERTS[name] for name in names}}, orient="row")
    return conform(candidates[alerts["row"]].with_columns(*alerts, _members(events, candidates)), ALERTS)


def _members(events: Sequence[Event], candidates: pl.DataFrame) -> pl.Series:
    """Each event's posts. Those of a cluster of no kind that was joined to a hazard are mostly about other things."""
    rows = [[one.row for one in (event.main, *event.candidates) if one.rule or one in event.ranked] for event in events]
    parts = pl.DataFrame({"row": rows}, {"row": pl.List(pl.UInt32)}).with_row_index().explode("row").drop_nulls()
    members = pl.col("members").explode().drop_nulls().unique(maintain_order=True).head(MOST_MEMBERS)
    parts = parts.with_columns(candidates["members"].gather(parts["row"]))
    return parts.group_by("index").agg(members).sort("index")["members"]
