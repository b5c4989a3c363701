"""Alerts as an analyst thinks of them: one for each event, however many periods it lasted."""

import polars as pl

from groundswell.core.kinds import HAZARDS, OTHER
from groundswell.core.results import Results
from groundswell.core.schema import SITES

RECENT = {"hour": 24, "day": 7, "week": 4}  # periods for which an alert that is over is still pointed out
NEARLY_COMPLETE = 0.8  # the share of a period's posts that must follow an alert for it to be over; set by judgement

# Hazards, and what a rule asked for, are listed before other alerts.
COMES_FIRST = pl.col("kind").is_in(HAZARDS) | pl.col("rule").is_not_null()
# A row of `MARKS` in a word.
MARK = pl.when("irrelevant").then(pl.lit("irrelevant")).when("right").then(pl.lit("right")).otherwise(pl.lit("wrong"))


def latest_period(results: Results) -> int | None:
    """The last period that was searched for alerts. An alert dated after the end of the posts does not move it."""
    alerted = results.alerts["period"]
    if results.coverage.height:
        alerted = alerted.clip(upper_bound=max(results.coverage["period"]))
    return max([*alerted.top_k(1), *([] if results.last_scanned is None else [results.last_scanned])], default=None)


def _going_on_since(results: Results) -> int | None:
    """An alert is over if it has no row since this period: nearly a whole period's posts have followed it."""
    period, arrived = latest_period(results), 0.0
    shares = dict(results.coverage.iter_rows())
    while period is not None and (arrived := arrived + shares.get(period, 1)) < NEARLY_COMPLETE:
        period -= 1
    return period


def judgements(results: Results) -> pl.DataFrame:
    """The latest `mark` of each alert's `id`, and the latest `note` that was given."""
    latest = results.marks.sort("marked", maintain_order=True).group_by("id", maintain_order=True)
    return latest.agg(pl.col("note").drop_nulls().last(), mark=MARK.last())


def alert_rows(results: Results) -> pl.DataFrame:
    """The `ALERTS` by period, each with a `kind`, its alert's earliest `first_post` so far, its `mark` and `note`.

    A row whose posts name no town keeps the one that its alert had there. An alert is `dismissed` if
    its mark is any other than "right".
    """
    earliest = pl.col("first_post").cum_min().forward_fill().over("id")
    rows = results.alerts.sort("period", -pl.col("score"), "id").with_columns(earliest, pl.col("kind").fill_null(OTHER))
    towns = (
        pl.when("is_town").then(name).forward_fill().over("id", pl.col("locations").list.first()) for name in SITES
    )
    rows = rows.with_columns(pl.coalesce(town, name).alias(name) for town, name in zip(towns, SITES, strict=True))
    rows = rows.join(judgements(results), on="id", how="left", maintain_order="left")
    return rows.with_columns(dismissed=(pl.col("mark") != "right").fill_null(False))


def episodes(results: Results) -> pl.DataFrame:
    """A row per alert: those that go on, then the rest from the latest; and hazards, the new and the strongest first.

    The row is the latest of an alert that goes on, and the strongest of one that is over. It gains the alert's
    `first` and `last` periods, and its `state` is "new", "continuing" or "over". One that is `dismissed` is listed
    after the others of its last period.
    """
    since = pl.lit(_going_on_since(results), pl.Int32)
    first, last = pl.min("period").over("id"), pl.max("period").over("id")
    is_over = pl.col("last") < since
    order = pl.min_horizontal("last", since), ~pl.col("dismissed"), COMES_FIRST, pl.col("state") == "new", "score"
    return (
        alert_rows(results)
        .with_columns(pl.min("first_post").over("id"), first=first, last=last)
        .sort(~is_over & (pl.col("period") == pl.col("last")), "score", "period", descending=True, nulls_last=True)
        .unique("id", keep="first")
        .with_columns(state=pl.when(is_over).then(pl.lit("over")).otherwise("state"))
        .sort(*order, "id", descending=[*[True] * len(order), False], nulls_last=True)
    )
