"""The answer of `why` in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.output.alert_wording import headline
from groundswell.output.episodes import alert_rows

_MOSTLY_COVERED = 0.8  # a lesser share of a period's posts is pointed out; set by judgement
_REASONS = {
    "not scanned": "That date was not scanned: {known}.",
    "unwatched": "{place} is not watched: it lies outside places.watch.",
    "gap": "No posts arrived then. That is a gap, in which nothing could be found.",
    "expired": "The posts of that time have expired, so only its candidates are left to judge by.",
    "warm-up": "That was in the warm-up: the detector had too little history to know what is ordinary.",
    "no posts": "The store has no such post.",
    "muted": "Most of these posts were muted.",
    "unwanted kind": "Its kind is not among detect.kinds.",
    "too few": "Too few authors wrote of it: an alert needs at least {least}. Copies of one text count little.",
    "ordinary": "The posts did not stand out from those of an ordinary {unit}.",
    "below the bar": "It stayed below the bar, which detect.alerts_per_day and the recent past set. A standing rule"
    " would raise it whatever its score.",
    "joined": "It was joined to another candidate, which raised no alert.",
    "alerted": "It would be an alert under the present settings. Run again to see it.",
}
_OUTCOMES = {
    "alerted": "It is an alert",
    "joined": "It was joined to another candidate",
    "unwanted kind": "Its kind is not wanted",
    "warm-up": "It fell in the warm-up",
    "below the bar": "It stayed below the bar",
}


@dataclass(frozen=True)
class Facts:
    results: Results
    place: str
    periods: range
    word: str | None
    is_kind: bool
    reason: str
    obstacle: str | None  # the reason for which no alert at all could be raised
    alerts: list[str]
    posts: int
    muted: int
    candidates: pl.DataFrame
    figures: pl.DataFrame  # where there is no candidate: a `term`, with its `authors`, `expected`, `score` and `bar`
    least_authors: int


def sentences(facts: Facts) -> list[str]:
    """The verdict, and then what it rests on."""
    return [words.plain(sentence) for sentence in (_verdict(facts), *_evidence(facts))]


def _verdict(facts: Facts) -> str:
    results, clock = facts.results, facts.results.clock
    if facts.alerts:
        rows = alert_rows(results).filter(pl.col("id").is_in(facts.alerts), pl.col("period").is_in(facts.periods))
        rows = rows.unique("id", keep="first", maintain_order=True)
        named = words.listing([f"{headline(row)} ({row['id']})" for row in rows.iter_rows(named=True)], comma="; ")
        return f"{'It was joined into another alert' if facts.reason == 'joined' else 'There was an alert'}: {named}."
    covered = results.coverage["period"]
    known = (
        f"the last run covers {words.span(clock, covered[0], covered[-1])}" if len(covered) else "there are no posts"
    )
    reason = _REASONS[facts.reason].format(known=known, place=facts.place, least=facts.least_authors, unit=clock.unit)
    return f"No alert. {reason}"


def _evidence(facts: Facts) -> Iterator[str]:
    clock, periods = facts.results.clock, facts.periods
    if facts.obstacle == "no posts":
        yield f"No post was ever placed in {facts.place}."
    elif facts.obstacle not in ("not scanned", "gap", "expired"):
        about = f" of the kind {facts.word}" if facts.is_kind else f' with "{facts.word}"' if facts.word else ""
        named = clock if len(periods) == 1 else Clock("day", clock.timezone)
        when = words.during(named, named.period(clock.start(periods[0])))
        muted = f" Of those, detect.mute removed {facts.muted:,}." if facts.muted else ""
        yield f"{facts.place} had {words.count(facts.posts, 'post')}{about} {when}.{muted}"
    shares = facts.results.coverage.filter(pl.col("period").is_in(periods))["share"]
    if 0 < (share := float(shares.sum()) / len(periods)) < _MOSTLY_COVERED:
        yield f"Only {words.percent(share)} of that time's posts had arrived."
    for row in facts.candidates.iter_rows(named=True):
        where = words.places(row["locations"], 2) if row["locations"] else "the whole area"
        terms = ", ".join(map(words.name, row["terms"][:4])) or "more posts"
        outcome = _OUTCOMES[row["outcome"]] + (f" ({row['alert']})" if row["alert"] else "")
        yield f"Candidate of the kind {row['kind']} in {where} ({terms}): {_figures(row, facts)} {outcome}."
    for row in facts.figures.iter_rows(named=True):
        what = f"Reports of the kind {row['term']}" if facts.is_kind else f'"{words.name(row["term"])}" by itself'
        yield f"{what}: {_figures(row, facts)}"


def _figures(row: dict[str, Any], facts: Facts) -> str:
    hour = f" in the hours up to {words.when(facts.results.clock, row['period'] + 1)}" if len(facts.periods) > 1 else ""
    expected = "" if row["expected"] is None else f", against {words.figure(row['expected'], 1)} expected"
    authors = "" if row["authors"] is None else f"{words.count(row['authors'], 'author')}{hour}{expected}; "
    bar = "" if row["bar"] is None else f", where the bar was {words.figure(row['bar'], 1)}"
    return f"{authors}a score of {words.figure(row['score'], 1)}{bar}."
