"""The keywords behind a rise in a topic's authors."""

import polars as pl

from groundswell.core.schema import WORDS

_MAX_TERMS = 5


def rising_keywords(candidates: pl.DataFrame, counts: pl.DataFrame, periods: pl.Series, window: int) -> pl.Series:
    """For each candidate, the keywords of `COUNTS` that are furthest above their mean in its locations.

    The mean is over those of `periods` that lie in the `window` before. Where its posts have only dynamic keywords,
    it gets the period's most used keyword.
    """
    terms = []
    for period, locations in candidates.select("period", "locations").iter_rows():
        recent = counts.filter(pl.col("period").is_between(period - window, period))
        local = recent.filter(pl.col("location").is_in(locations)) if locations else recent
        earlier = max(1, periods.is_between(period - window, period - 1).sum())
        weight = pl.when(period=period).then(1).otherwise(-1 / earlier)
        risen = _largest(local.with_columns(pl.col("count") * weight))
        terms.append(risen[:_MAX_TERMS] or _largest(recent.filter(period=period))[:1])
    return pl.Series(terms, dtype=WORDS)


def _largest(counts: pl.DataFrame) -> list[str]:
    """The keywords with a sum above zero, the largest first."""
    sums = counts.group_by("keyword").agg(pl.sum("count").round(6)).filter(pl.col("count") > 0)
    return sums.sort(-pl.col("count"), "keyword")["keyword"].to_list()
