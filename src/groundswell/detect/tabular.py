"""Shared by the detectors whose summaries are tables. Each scans all posts, and then each topic's posts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core import schema
from groundswell.detect.kinds import with_kinds_of_terms
from groundswell.detect.protocol import Summaries, Summary
from groundswell.text import MENTION, STOP_WORD, Tokens
from groundswell.text.period import PeriodPosts

Tables = Mapping[str, pl.DataFrame]


def term_uses(tokens: Tokens) -> pl.DataFrame:
    """The `row` of a post, and the `term` and `token_kind` of each distinct word, hashtag and link that it has."""
    kept = (tokens.kinds != MENTION)[tokens.terms] & (tokens.flags & STOP_WORD == 0)
    uses = pl.DataFrame({"row": tokens.rows[kept], "number": tokens.terms[kept]}).unique()
    numbers = uses["number"].to_numpy()
    return uses.select("row", term=tokens.vocabulary.gather(numbers), token_kind=tokens.kinds[numbers])


def poisson_log_ratio(seen: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """The log-likelihood ratio of a count that is above its expectation."""
    return seen * (seen / expected).log() - seen + expected


def table_as_bytes(table: pl.DataFrame) -> NDArray[np.uint8]:
    """The bytes of an Arrow file. Its oldest format copies each text, so none of another period's can come along."""
    return np.frombuffer(
        table.write_ipc(None, compression="lz4", compat_level=pl.CompatLevel.oldest()).getvalue(), np.uint8
    )


def table_from_bytes(data: NDArray[np.uint8]) -> pl.DataFrame:
    return pl.read_ipc(data.tobytes())


def summarise_tables(
    posts: PeriodPosts, topics: Mapping[str, NDArray[np.bool_]], tabulate: Callable[[PeriodPosts], Tables]
) -> Summary:
    """The tables of all posts and of each topic's, as bytes."""
    summary: dict[str, NDArray[np.generic]] = {"topics": np.array(list(topics), np.str_)}
    for scope, chosen in enumerate([posts, *map(posts.where, topics.values())]):
        for name, table in tabulate(chosen).items():
            summary[f"{name}-{scope}"] = table_as_bytes(table)
    return summary


class _Period:
    """One period's tables, each read when it is first wanted."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._tables: dict[tuple[str, str | None], pl.DataFrame] = {}
        self.topics: list[str | None] = [None, *summary["topics"].tolist()]

    def table(self, name: str, topic: str | None) -> pl.DataFrame:
        if (name, topic) not in self._tables:
            self._tables[name, topic] = table_from_bytes(self._summary[f"{name}-{self.topics.index(topic)}"])
        return self._tables[name, topic]


@dataclass(frozen=True)
class Window:
    """The tables of a period, whose lag is 0, and of the periods before it that are not gaps."""

    periods: Mapping[int, _Period]  # by lag
    topic: str | None

    def now(self, name: str) -> pl.DataFrame:
        return self.periods[0].table(name, self.topic)

    def stacked(self, name: str) -> pl.DataFrame:
        """Every period's table, the latest first, with a column `lag`."""
        tables = [period.table(name, self.topic) for period in self.periods.values()]
        return pl.concat(tables).with_columns(lag=np.repeat(list(self.periods), [len(table) for table in tables]))


def scan_tables(
    name: str, window: int, periods: Sequence[int], summaries: Summaries, find: Callable[[Window], pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """`CANDIDATES`, from the columns that `find` gives for a period's posts and for each topic's.

    If it gives `terms`, they decide each candidate's kind.
    """
    found: list[pl.DataFrame] = []
    loaded: dict[int, _Period | None] = {}

    def load(period: int) -> _Period | None:
        summary = summaries(period)
        return None if summary is None else _Period(summary)

    for period in periods:
        loaded = {
            past: loaded[past] if past in loaded else load(past) for past in range(period, period - window - 1, -1)
        }
        by_lag = {period - past: tables for past, tables in loaded.items() if tables}
        for topic in by_lag[0].topics:
            rows = find(Window({lag: tables for lag, tables in by_lag.items() if topic in tables.topics}, topic))
            found.append(rows.with_columns(period=period, topic=pl.lit(topic, pl.String)))
    if found:
        table = schema.conform(
            pl.concat(found, how="vertical_relaxed", rechunk=True).with_columns(detector=pl.lit(name)),
            schema.CANDIDATES,
        )
        table = table.with_columns(
            pl.col("terms", "observed_history", "expected_history", "edges", "examples").fill_null([])
        )
        yield with_kinds_of_terms(table) if "terms" in found[0].columns else table
