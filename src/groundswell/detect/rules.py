"""Standing rules, as a detector that needs no history: enough authors have used a word, or reported a kind."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock
from groundswell.core.kinds import OTHER, SUBKINDS
from groundswell.core.schema import CANDIDATES, MOST_MEMBERS, TIME, TYPICAL_POSTS, WORDS, conform, declare, stack
from groundswell.core.words import unaccented
from groundswell.detect.joining import RULE
from groundswell.detect.protocol import Summaries, Summary
from groundswell.detect.tabular import table_as_bytes, table_from_bytes
from groundswell.text import HASHTAG, STOP_WORD, WORD, Phrases, Tokens
from groundswell.text.period import PeriodPosts

# All set by judgement.
_HOURS = 4  # whose authors are counted together, if periods are hours
_MAX_TERMS = 8
_SHARED_BY = 1 / 4  # of a candidate's authors, and two at least, must use a term for it to be listed

# A row for each rule, by its number, and each post that meets it. `words` are those of the rule that the post has.
_MATCHES = declare(
    {
        "row": pl.Int64,  # of the post; not saved
        "rule": pl.Int32,
        "id": pl.UInt64,
        "author": pl.UInt64,
        "time": TIME,
        "location": pl.String,
        "kind": pl.String,
        "subkind": pl.String,
        "words": WORDS,
        "terms": WORDS,
    }
)


@dataclass(frozen=True)
class Rule:
    name: str
    words: tuple[str, ...]
    kinds: tuple[str, ...]
    authors: int


@dataclass(frozen=True)
class Scope:
    """Where a rule's authors are counted."""

    locations: tuple[str, ...] | None = None  # None for everywhere, where the unplaced posts count as one more place
    together: bool = False  # else in each location by itself


@dataclass(frozen=True)
class RuleDetector:
    """A summary holds the matching posts of all places, so `scopes`, one for each rule, are needed only to scan."""

    reads_text: ClassVar[bool] = False
    warm_up: ClassVar[int] = 0

    clock: Clock
    rules: tuple[Rule, ...]
    scopes: tuple[Scope, ...] = ()

    @property
    def window(self) -> int:
        return _HOURS - 1 if self.clock.unit == "hour" else 0

    def summarise(self, posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]]) -> Summary:
        return next(self.summarise_each(posts, topics, [0, posts.posts.height]))

    def summarise_each(
        self, posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]], bounds: Sequence[int]
    ) -> Iterator[Summary]:
        matches = stack((_matches(posts, rule, number) for number, rule in enumerate(self.rules)), _MATCHES)
        matches = matches.sort("row", "rule")
        for first, end in pairwise(np.searchsorted(matches["row"].to_numpy(), bounds).tolist()):
            yield {"matches": table_as_bytes(matches[first:end].drop("row"))} if first < end else {}

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        rows = []
        for period in periods:
            if not summaries(period):
                continue
            recent = filter(None, map(summaries, range(period - self.window, period + 1)))
            matches = pl.concat(table_from_bytes(summary["matches"]) for summary in recent)
            counts = Counter(matches["rule"])
            rows += [
                {"period": period, **_candidate(rule, posts)}
                for number, (rule, scope) in enumerate(zip(self.rules, self.scopes, strict=True))
                if counts[number] >= rule.authors
                for posts in _groups(matches.filter(rule=number), rule, scope)
                if posts["author"].n_unique() >= rule.authors and (posts["time"] >= self.clock.start(period)).any()
            ]
        yield pl.DataFrame(rows, CANDIDATES)


def _matches(period: PeriodPosts, rule: Rule, number: int) -> pl.DataFrame:
    kinds = period.kinds()
    chosen = period.posts["repost_of"].is_null().to_numpy(writable=True)
    if rule.kinds:
        chosen &= kinds.is_in(rule.kinds).to_numpy()
    if rule.words:
        chosen &= Phrases(rule.words).any_in(period.tokens)
    if not chosen.any():
        return _MATCHES.to_frame()
    posts = period.where(chosen)
    has_word = {unaccented(word).strip(" #"): Phrases([word]).any_in(posts.tokens) for word in rule.words}
    words = [[word for word, has in has_word.items() if has[row]] for row in range(len(posts.tokens))]
    columns = {"kind": kinds.filter(chosen), "words": pl.Series(words, dtype=WORDS), "terms": _terms(posts.terms)}
    columns["row"] = pl.Series(np.flatnonzero(chosen))
    subkind = pl.col("subkind").replace_strict(dict(enumerate(SUBKINDS)), default=None, return_dtype=pl.String)
    return conform(posts.posts.with_columns(subkind, rule=number, author=posts.authors(), **columns), _MATCHES)


def _terms(tokens: Tokens) -> pl.Series:
    """Each post's distinct words and hashtags, without stop words."""
    names_a_subject = np.isin(tokens.kinds, (WORD, HASHTAG))[tokens.terms] & (tokens.flags & STOP_WORD == 0)
    uses = pl.DataFrame({"row": tokens.rows, "terms": tokens.vocabulary.gather(tokens.terms)})
    by_post = uses.filter(names_a_subject).group_by("row").agg(pl.col("terms").unique().sort())
    rows = pl.select(row=pl.int_range(len(tokens), dtype=pl.Int32))
    return rows.join(by_post, "row", "left", maintain_order="left")["terms"].fill_null([])


def _groups(matches: pl.DataFrame, rule: Rule, scope: Scope) -> list[pl.DataFrame]:
    """The sets of posts whose authors are counted together. Each of a rule's kinds is another event."""
    if scope.locations is not None:
        matches = matches.filter(pl.col("location").is_in(scope.locations))
    keys = ["rule", *([] if scope.together else ["location"]), *(["kind"] if rule.kinds else [])]
    return matches.sort(keys).partition_by(keys)


def _candidate(rule: Rule, posts: pl.DataFrame) -> dict[str, Any]:
    authors = posts["author"].n_unique()
    shared = list(_by_authors(posts, "terms", max(2, _SHARED_BY * authors)))
    kind = next(iter(_by_authors(posts.remove(kind=OTHER), "kind", authors / 2)), OTHER)
    subkind = None if kind == OTHER else _by_authors(posts.filter(kind=kind), "subkind")[0]
    terms = list(dict.fromkeys([*_by_authors(posts, "words"), *shared]))[:_MAX_TERMS]
    typical = posts.sort(
        pl.col("kind") != kind,
        -pl.col("terms").list.eval(pl.element().is_in(terms)).list.sum().cast(pl.Int32),
        "time",
        pl.col("terms").list.join(" "),
    )
    return {
        "detector": RULE,
        "rule": rule.name,
        "locations": _by_authors(posts, "location"),
        "terms": terms or [subkind],
        "score": float(authors),
        "posts": posts.height,
        "authors": authors,
        "edges": [],
        "examples": typical.unique("author", keep="first", maintain_order=True)["id"].head(TYPICAL_POSTS).to_list(),
        "members": posts.sort("time")["id"].head(MOST_MEMBERS).to_list(),
        "kind": kind,
        "subkind": subkind,
        "first_post": posts["time"].min(),
    }


def _by_authors(posts: pl.DataFrame, column: str, least: float = 1) -> list[str]:
    """The values of a column, or the items of its lists, that at least so many authors have, the commonest first."""
    values = posts.select("author", column)
    pairs = (values.explode(column) if _MATCHES[column] == WORDS else values).drop_nulls().unique()
    counts = Counter(pairs[column])
    return sorted((value for value in counts if counts[value] >= least), key=lambda value: (-counts[value], value))
