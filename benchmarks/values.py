"""The accuracy of forecasts of values, by the weighted interval score (WIS), and of nowcasts from searches.

python benchmarks/values.py              # the development series, on which the model's constants were chosen
python benchmarks/values.py --held-out   # also the 2024-25 season, which is not for choosing anything
"""

import argparse
from datetime import date, timedelta

import numpy as np
import polars as pl
from common import DATA, measure, show
from epiweeks import Week

import groundswell as gs
from groundswell.core.clock import Clock
from groundswell.core.schema import LEVELS, NEIGHBOURS
from groundswell.forecast.panel import Horizon
from groundswell.forecast.panels import build_panel
from groundswell.forecast.values.distribution import exceedance, interval_score
from groundswell.forecast.values.fitting import fit_values
from groundswell.text.topic_text import TopicText

CASE, LEADS, WEEKS = ["location", "date", "lead"], [1, 2, 3, 4], Clock("week")


def scored(forecasts, truth):
    cases = forecasts.sort("quantile").group_by(CASE).agg("value").join(truth, on=["location", "date"])
    quantiles, values = cases["value"].list.to_array(len(LEVELS)).to_numpy(), cases["truth"].to_numpy()
    held = (quantiles[:, 1] <= values) & (values <= quantiles[:, -2])
    return cases.select(*CASE, "truth", wis=interval_score(quantiles, values), held=held)


def admissions(year):
    """With the records as they were published each week."""
    records = pl.read_parquet(DATA / "flusight/admissions.parquet")
    truth = records.sort("as_of").group_by("location", "date").agg(truth=pl.last("value"))
    published = pl.read_parquet(DATA / "flusight/published.parquet").filter(
        pl.col("date").is_between(date(year, 7, 1), date(year + 1, 7, 1)), method="ensemble"
    )
    origins = published.select(pl.col("date") - pl.duration(weeks="lead"))["date"].unique()
    known = (records.filter(pl.col("as_of") <= origin) for origin in origins)
    seconds, ours = measure(lambda: pl.concat(gs.forecast_values(part, LEADS, LEVELS) for part in known))
    cases = scored(ours, truth).join(scored(published, truth), on=CASE)
    by_lead = cases.group_by("lead").agg(pl.sum("wis") / pl.sum("wis_right")).sort("lead")
    return {
        "season": f"{year}-{year % 100 + 1}",
        "WIS / ensemble's": cases["wis"].sum() / cases["wis_right"].sum(),
        **{f"lead {lead}": ratio for lead, ratio in by_lead.rows()},
        "95% held": cases["held"].mean(),
        "the ensemble's": cases["held_right"].mean(),
        "seconds a week": seconds / len(origins),
    }


def ilinet(column):
    table = pl.read_csv(DATA / "formats/events/ILINet.csv", skip_rows=1, null_values="X", infer_schema_length=None)
    dates = pl.Series([Week(*week).startdate() for week in table.select("YEAR", "WEEK").rows()])
    return table.select(location="REGION", date=dates, value=column).filter(table["TOTAL PATIENTS"] > 0)


def visits(column):
    """Every fourth week of seven winters, each from the three years before it."""
    records, parts = ilinet(column), []
    for year in range(2013, 2020):
        for origin in (Week(year, 43).startdate() + timedelta(weeks=weeks) for weeks in range(year % 4, 24, 4)):
            known = records.filter(pl.col("date").is_between(date(year - 3, 10, 1), origin))
            latest = known.filter(date=origin).select("location", latest="value")
            cases = scored(gs.forecast_values(known, LEADS, LEVELS), records.rename({"value": "truth"}))
            parts.append(cases.join(latest, on="location"))
    cases = pl.concat(parts)
    unchanged = (cases["truth"] - cases["latest"]).abs().sum()
    return {
        "ILINet": column,
        "WIS / error of no change": cases["wis"].sum() / unchanged,
        "95% held": cases["held"].mean(),
    }


def weekly_panel(records, counts):
    period = WEEKS.of_dates(pl.col("date"))
    counts = counts.group_by("location", "keyword", period=period).agg(pl.sum("count"))
    periods = range(counts["period"].min() + 1, counts["period"].max())  # the outer weeks may be partial
    text = TopicText(counts, pl.DataFrame({"period": pl.Series(periods, dtype=pl.Int32), "share": 1.0}))
    places = counts.select(pl.col("location").unique().sort(), country=None)
    outcomes = records.with_columns(period=period, end=period, event=0)
    return build_panel(WEEKS, periods, places, text, outcomes, pl.DataFrame(schema=NEIGHBOURS))


def searches(records, seed, useful):
    """Forty invented keywords for one state. All drift and have a season, and the `useful` ones follow its rate too."""
    rng = np.random.default_rng(seed)
    complete = records.filter(
        pl.len().over("location") == pl.col("date").n_unique(), pl.min("value").over("location") > 0
    )
    own = complete.filter(location=rng.choice(complete["location"].unique().sort())).sort("date").head(260)
    media, drift = rng.normal(0, 0.125, own.height), rng.normal(0, 0.04, (40, own.height))
    for week in range(1, own.height):
        media[week] += 0.6 * media[week - 1]
        drift[:, week] += 0.97 * drift[:, week - 1]
    loads = rng.uniform(0.2, 0.9, (40, 1)) * (np.arange(40) < useful)[:, None]
    season = rng.uniform(0, 0.4, (40, 1)) * np.sin(2 * np.pi * (np.arange(own.height) / 52 + rng.random((40, 1))))
    noise = rng.normal(0, rng.uniform(0.125, 0.5, (40, 1)), drift.shape)
    logs = loads * (np.log(own["value"].to_numpy()) + media) + drift + season + noise + rng.uniform(2, 5, (40, 1))
    words = (
        own.with_columns(keyword=pl.lit(str(word)), count=row) for word, row in enumerate(rng.poisson(np.exp(logs)))
    )
    return weekly_panel(own, pl.concat(words))


def nowcast_errors(panel, signals):
    """The WIS, and the Brier score of each location's 80th percentile, over the later half of the weeks."""
    horizon, start, stop = Horizon(lead=0), panel.shape[1] // 2, panel.shape[1]
    blocks = np.array_split(np.arange(start, stop), 6)
    models = (fit_values(panel.known_for(steps[0], horizon), horizon, signals) for steps in blocks)
    quantiles = np.hstack([model.quantiles(panel, steps, LEVELS) for model, steps in zip(models, blocks, strict=True)])
    values, thresholds = panel.values[:, start:], np.nanquantile(panel.values[:, :start], 0.8, axis=1, keepdims=True)
    misses = (exceedance(quantiles, thresholds) - (values >= thresholds))[~np.isnan(values)]
    return np.nanmean(interval_score(quantiles, values)), np.mean(misses**2)


def nowcasts():
    records, tweets = ilinet("%UNWEIGHTED ILI"), pl.read_parquet(DATA / "flu/counts.parquet")
    states = weekly_panel(records, tweets.filter(pl.col("location").is_in(records["location"].implode())))
    sets = {"tweets, all states": [states]}
    for useful in (8, 2, 0):
        sets[f"invented searches, {useful} of 40 useful"] = [searches(records, seed, useful) for seed in range(10)]
    for name, panels in sets.items():
        text, plain = (
            np.sum([nowcast_errors(one, ("calendar", *more)) for one in panels], axis=0) for more in (["text"], [])
        )
        yield {"text": name, **dict(zip(("WIS", "Brier"), text / plain, strict=True))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--held-out", action="store_true")
    given = parser.parse_args()
    if not DATA:
        parser.error("set GROUNDSWELL_DATA to the folder of evaluation data")
    show("Flu admissions in 50 states", map(admissions, (2023, 2024) if given.held_out else (2023,)))
    show("Visits for flu-like illness, 2013 to 2020", map(visits, ("ILITOTAL", "%UNWEIGHTED ILI")))
    show("Nowcasts of ILINet's rate: the error with text, as a share of that without", nowcasts())


if __name__ == "__main__":
    main()
