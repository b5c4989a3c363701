"""Says what the detector saw in a place on a day, and why that raised an alert or none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import polars as pl

from groundswell.core.answers import Explanation
from groundswell.core.arrays import ArrayReader
from groundswell.core.clock import micros, moment
from groundswell.core.errors import InputError
from groundswell.core.kinds import HAZARDS, KINDS, OTHER
from groundswell.core.schema import ALERTS, conform, declare
from groundswell.core.words import unaccented
from groundswell.detect.masking import mask_terms
from groundswell.detect.outcomes import Outcomes
from groundswell.detect.terms import describe
from groundswell.detect.terms.explain import FIGURES
from groundswell.detect.terms.search import MIN_SURPRISE
from groundswell.output.explanations import Facts, sentences
from groundswell.pipeline.inputs import own_neighbours
from groundswell.pipeline.queries.arguments import When, read_span
from groundswell.pipeline.queries.figures import explainer
from groundswell.pipeline.queries.search import Criteria
from groundswell.pipeline.queries.snapshot import Snapshot
from groundswell.pipeline.queries.wanted import read_words
from groundswell.text.kinds import kinds_named_by
from groundswell.text.masking import shown_terms

_MOST_CANDIDATES, _MOST_TERMS = 10, 3
_SHOWN_AUTHORS = 3  # a term that nobody asked for is named only if so many used it
_CANDIDATES = declare(
    {
        **{name: ALERTS[name] for name in ("period", "kind", "locations", "terms", "authors", "expected", "score")},
        **{"bar": pl.Float64, "outcome": pl.String, "alert": pl.String},
    }
)


@dataclass(frozen=True)
class _Question:
    snapshot: Snapshot
    locations: list[str]
    is_whole_area: bool
    periods: range
    word: str | None
    kind: str | None  # asked for in place of a word

    @cached_property
    def kinds(self) -> list[str]:
        """Those that the word names."""
        return [self.kind] if self.kind else sorted(kinds_named_by(self.word)) if self.word else []

    @cached_property
    def neighbours(self) -> pl.DataFrame:
        snapshot = self.snapshot
        given = own_neighbours(snapshot.folder, snapshot.settings, lambda _: None)
        return snapshot.locator.neighbours(snapshot.locations) if given is None else given

    @cached_property
    def outcomes(self) -> Outcomes:
        results, wanted = self.snapshot.results, self.snapshot.settings.detect
        known = results.candidates.filter(pl.col("period") < self.periods.stop)
        return Outcomes(known, results.scanned, results.clock, wanted.alerts_per_day, self.neighbours, wanted.kinds)

    def bar(self, period: int, detector: str, topic: str | None, kind: str | None) -> float | None:
        bar = self.outcomes.bar(period, detector, topic, kind)
        return max(bar, _least(kind)[0]) if bar is not None and detector == describe.NAME else bar

    def about(self, table: pl.DataFrame) -> pl.DataFrame:
        """The candidates or alerts of that time, place and word. The whole area's count if a word is given."""
        is_there = pl.col("locations").list.eval(pl.element().is_in(self.locations)).list.any()
        anywhere = self.is_whole_area or bool(
            self.locations and (self.word or self.locations == self.snapshot.locations)
        )
        is_there |= (pl.col("locations").list.len() == 0) & anywhere
        rows = table.filter(pl.col("period").is_in(self.periods), is_there)
        if not self.word:
            return rows
        wanted = set(unaccented(self.word).replace("#", "").split())
        named = [wanted <= {unaccented(term).lstrip("#") for term in terms or []} for terms in rows["terms"].to_list()]
        return rows.filter(pl.Series(named, dtype=pl.Boolean) | rows["kind"].fill_null(OTHER).is_in(self.kinds))

    def candidates(self) -> pl.DataFrame:
        """`_CANDIDATES`: those in alerts first, then hazards, and then the strongest."""
        results, bar = self.snapshot.results, cache(self.bar)
        known = results.candidates.filter(pl.col("period") < self.periods.stop).with_row_index("row")
        found, rows = self.about(known), list[dict[str, Any]]()
        for number, row in zip(found["row"], mask_terms(conform(found, ALERTS)).iter_rows(named=True), strict=True):
            outcome, main = self.outcomes.of(number, row["kind"])
            alert = main and results.alerts.filter(period=main.period, score=main.score)["id"].first()
            rows.append(row | {"outcome": outcome, "alert": alert})
        rows.sort(key=lambda row: (row["outcome"] != "alerted", not row["alert"], row["kind"] == OTHER, -row["score"]))
        # By hour, one event has a candidate in each of several periods.
        distinct: dict[object, dict[str, Any]] = {}
        for row in rows:
            distinct.setdefault((row["kind"], *row["locations"][:1], *row["terms"][:1], row["outcome"]), row)
        shown = [
            row | {"bar": None if row["rule"] else bar(row["period"], row["detector"], row["topic"], row["kind"])}
            for row in list(distinct.values())[:_MOST_CANDIDATES]
        ]
        return pl.DataFrame(shown, _CANDIDATES).with_columns(pl.col("kind").fill_null(OTHER))

    def posts(self) -> pl.DataFrame:
        """The `period` and `id` of the posts with the word, and whether each was `muted`."""
        snapshot, parts = (
            self.snapshot,
            [pl.DataFrame(schema={"id": pl.UInt64, "muted": pl.Boolean, "period": pl.Int32})],
        )
        wanted = read_words([self.word], snapshot.store) if self.word and not self.kind else []
        start, end = (micros(snapshot.clock.start(period)) for period in (self.periods.start, self.periods.stop))
        locations = None if self.is_whole_area else set(self.locations)
        criteria = Criteria(wanted, locations, self.kind, start, min(end, snapshot.end))
        for period, index, rows in criteria.discreet(snapshot).matches(snapshot):
            parts.append(pl.DataFrame({"id": index.ids[rows], "muted": index.muted[rows]}).with_columns(period=period))
        return pl.concat(parts)

    def figures(self, period: int) -> pl.DataFrame:
        """`FIGURES` of the word or the kind, or else of the terms that stood out most."""
        with ArrayReader() as reader:
            found = self.kind != OTHER and explainer(self.snapshot, period, self.locations, self.neighbours, reader)
            if not found:
                return FIGURES.to_frame()
            if self.kind:
                return found.of_kind(self.kind)
            terms = found.of_terms(self.word).with_columns(shown_terms(pl.col("term"))).drop_nulls()
        if self.word:
            return terms.head(1)
        return terms.filter(pl.col("authors") >= _SHOWN_AUTHORS, pl.col("score") >= MIN_SURPRISE).head(_MOST_TERMS)

    def obstacle(self) -> str | None:
        """What kept the detector from raising any alert there and then."""
        snapshot, results = self.snapshot, self.snapshot.results
        shares = results.coverage.filter(pl.col("period").is_in(self.periods))["share"]
        if shares.is_empty():
            return "not scanned"
        if not self.locations and not self.is_whole_area:
            return "no posts"
        if snapshot.settings.places.watch and set(results.places["location"]).isdisjoint(self.locations):
            return "unwatched"
        if not shares.sum():
            return "gap"
        if self.periods[-1] < snapshot.timeline.first_live:
            return "expired"
        scanned, wanted = set(results.scanned).intersection(self.periods), snapshot.settings.detect
        return (
            None if scanned and self.bar(max(scanned), wanted.method, None, wanted.kinds[0]) is not None else "warm-up"
        )


def _least(kind: str | None) -> tuple[float, int]:
    """The score and the authors that a candidate of the default detector needs."""
    if kind in HAZARDS:
        return describe.MIN_HAZARD_SCORE, describe.MIN_HAZARD_AUTHORS
    return describe.MIN_SCORE, describe.MIN_AUTHORS


def why(snapshot: Snapshot, place: str, when: When, word: str | None) -> Explanation:
    if not place.strip():
        raise InputError("Name a place, such as Texas or Houston.")
    clock, wanted, word = snapshot.clock, snapshot.settings.detect, (word or "").replace('"', "").strip() or None
    start, end = read_span(when, clock.timezone)
    periods = range(clock.period(start), clock.period(max(start, moment(micros(end) - 1))) + 1)
    asked = word.lower() if word and word.lower() in KINDS else None
    question = _Question(snapshot, snapshot.locations_in(place), snapshot.is_whole_area(place), periods, word, asked)
    posts, obstacle, candidates = question.posts(), question.obstacle(), question.candidates()
    alerts, holding = _alerts(question, posts["id"] if word else [])
    kind, counted = next(iter(question.kinds), OTHER), posts.remove("muted")
    period = max(counted["period"].mode(), default=periods[-1])

    figures, best = FIGURES.to_frame(), dict[str, Any]()
    if candidates.height:
        best = candidates.row(0, named=True)
    elif counted.height and not obstacle and (figures := question.figures(period)).height:
        best = figures.row(0, named=True) | {"bar": question.bar(period, wanted.method, None, kind)}

    if alerts or holding:
        reason = "joined" if not alerts or best.get("outcome") == "joined" else "alerted"
    elif obstacle:
        reason = obstacle
    elif 2 * counted.height < posts.height:
        reason = "muted"
    elif candidates.height:
        reason = best["outcome"]
    elif posts.is_empty():
        reason = "no posts"
    elif word and kind not in wanted.kinds:
        reason = "unwanted kind"
    elif best.get("authors", counted.height) < _least(kind)[1]:
        reason = "too few"
    else:
        reason = "below the bar" if best.get("score", 0) >= MIN_SURPRISE else "ordinary"
    facts = Facts(
        results=snapshot.results,
        place=place.strip(),
        periods=periods,
        word=word,
        is_kind=bool(asked),
        reason=reason,
        obstacle=obstacle,
        alerts=alerts or holding,
        posts=posts.height,
        muted=posts.height - counted.height,
        candidates=candidates,
        figures=figures.with_columns(period=period, bar=pl.lit(best.get("bar"), pl.Float64)),
        least_authors=_least(kind)[1],
    )
    return Explanation(
        facts.place,
        pl.select(clock.dates(pl.lit(periods[0]))).item(),
        word,
        question.locations,
        reason,
        sentences(facts),
        candidates.select(clock.dates(pl.col("period")).alias("date"), pl.exclude("period")),
        None if obstacle in ("not scanned", "gap", "expired") else facts.posts,
        facts.muted,
        *(best.get(name) for name in ("authors", "expected", "score", "bar")),
    )


def _alerts(question: _Question, posts: Sequence[int] | pl.Series) -> tuple[list[str], list[str]]:
    """The ids of the alerts that were asked about, and of those that hold most of these posts."""
    then = question.snapshot.results.alerts.filter(pl.col("period").is_in(question.periods))
    members = then.select("id", post=pl.coalesce("members", "examples")).explode("post").unique()
    held = members.filter(pl.col("post").is_in(pl.Series(posts, dtype=pl.UInt64).implode())).group_by("id").len()
    return sorted(set(question.about(then)["id"])), sorted(held.filter(2 * pl.col("len") > len(posts))["id"])
