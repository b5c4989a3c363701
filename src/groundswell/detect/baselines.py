"""The two detectors in common use, which a backtest scores beside ours. Their constants are set by judgement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock
from groundswell.detect.protocol import Summaries, Summary
from groundswell.detect.tabular import Tables, Window, poisson_log_ratio, scan_tables, summarise_tables, term_uses
from groundswell.text.masking import without_paths
from groundswell.text.period import PeriodPosts

_MAX_CANDIDATES = 100  # in a period


def _strongest(scored: pl.DataFrame, watch: Sequence[str]) -> pl.DataFrame:
    """The watched places' rows, best first. Unplaced posts stand for the whole area only if no post has a place."""
    if scored["location"].null_count() < scored.height:
        scored = scored.filter(pl.col("location").is_in(list(watch)) if watch else pl.col("location").is_not_null())
    scored = scored.filter(pl.col("score") > 0).sort(-pl.col("score"), "location").head(_MAX_CANDIDATES)
    return scored.with_columns(locations=pl.concat_list("location").list.drop_nulls())


@dataclass(frozen=True)
class _Baseline:
    clock: Clock
    watch: Sequence[str] = ()
    reads_text: ClassVar[bool] = False

    @classmethod
    def create(cls, clock: Clock, alerts_per_day: float, watch: Sequence[str], neighbours: pl.DataFrame | None) -> Self:
        return cls(clock, watch)


class EarsDetector(_Baseline):
    """EARS C1: a place's posts, in standard deviations above its mean of the last seven days or weeks.

    By the hour, it compares with the same hour of the last seven days.
    """

    @property
    def window(self) -> int:
        return 7 * self._step

    @property
    def warm_up(self) -> int:
        return 5 * self._step

    @property
    def _step(self) -> int:
        return 24 if self.clock.unit == "hour" else 1

    def summarise(self, posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]]) -> Summary:
        return summarise_tables(posts, topics, _volumes)

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        return scan_tables("ears", self.window, periods, summaries, self._find)

    def _find(self, window: Window) -> pl.DataFrame:
        lags = [lag for lag in window.periods if lag and lag % self._step == 0]
        posts, count = pl.col("posts").cast(pl.Int64), max(len(lags), 2)
        past = window.stacked("places").filter(pl.col("lag").is_in(lags))
        past = past.group_by("location").agg(total=posts.sum(), squares=(posts * posts).sum())
        places = window.now("places").join(past, on="location", how="left", nulls_equal=True).fill_null(0)
        mean = pl.col("total") / count
        deviation = ((pl.col("squares") - count * mean**2) / (count - 1)).clip(0.25).sqrt()
        scored = places.with_columns(score=(posts - mean) / deviation, expected=mean * pl.col("authors") / posts)
        return _strongest(scored, self.watch)


def _volumes(posts: PeriodPosts) -> Tables:
    placed = posts.posts.select("location", author=posts.authors())
    return {"places": placed.group_by("location").agg(posts=pl.len(), authors=pl.n_unique("author"))}


class BurstDetector(_Baseline):
    """Each place's strongest single word, by the Poisson likelihood ratio of its authors.

    A word is expected at the larger of its past rate in the place and its rate everywhere in the same period.
    """

    @property
    def window(self) -> int:
        return {"hour": 168, "day": 28, "week": 12}[self.clock.unit]

    @property
    def warm_up(self) -> int:
        return {"hour": 72, "day": 7, "week": 3}[self.clock.unit]

    def summarise(self, posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]]) -> Summary:
        return summarise_tables(posts, topics, _words)

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        return scan_tables("burst", self.window, periods, summaries, self._find)

    def _find(self, window: Window) -> pl.DataFrame:
        authors, expected, earlier = pl.col("authors"), pl.col("expected"), pl.col("lag") > 0
        words, alone = window.now("words"), window.now("places").height == 1
        words = words.with_columns(
            volume=authors.sum().over("location"), everywhere=0 if alone else authors.sum().over("term") / authors.sum()
        ).filter(authors > 1)
        past = window.stacked("words").filter(earlier, pl.col("term").is_in(words["term"].implode()))
        before = window.stacked("places").filter(earlier).group_by("location").agg(before=pl.col("volume").sum())
        for totals in (past.group_by("location", "term").agg(earlier=authors.sum()), before):
            words = words.join(totals, on=totals.columns[:-1], how="left", nulls_equal=True).fill_null(0)
        rate = pl.max_horizontal("everywhere", pl.col("earlier") / (pl.col("before") + 1))
        scored = words.with_columns(expected=pl.col("volume") * rate + 0.05).filter(authors > expected)
        scored = scored.with_columns(score=poisson_log_ratio(authors, expected))
        best = scored.sort(-pl.col("score"), "term").unique("location", keep="first")
        return _strongest(best, self.watch).with_columns(terms=pl.concat_list(without_paths(pl.col("term"))))


def _words(posts: PeriodPosts) -> Tables:
    uses = term_uses(posts.terms)
    uses = uses.hstack(posts.posts.select("location", author=posts.authors())[uses["row"]])
    words = uses.group_by("location", "term", "token_kind").agg(posts=pl.len(), authors=pl.n_unique("author"))
    return {"words": words, "places": words.group_by("location").agg(volume=pl.col("authors").sum())}
