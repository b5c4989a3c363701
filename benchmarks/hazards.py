"""Real hazards in real streams: the default detector against keyword counts. Needs GROUNDSWELL_DATA.

The detector's constants were chosen on the *open* half: the Reddit posts of 2020, those of 2012 to November, Weibo's of
2021, and the tweets of seven crises. The rest is the *held* half.
"""

import argparse
import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
from common import DATA, show

import groundswell as gs

STREAMS = {  # the time zone, and the first day of the held half
    "reddit": ("America/New_York", date.max),
    "reddit-2013": ("America/New_York", date(2012, 12, 1)),
    "weibo": ("Asia/Shanghai", date(2022, 1, 1)),
}
OPEN_CRISES = "Glasgow|Savar|West_Texas|Australia|Alberta|Pablo|LA_airport"
# The records do not tell a storm from its floods, or a blast from an attack.
GROUP_OF = {"flood": "storm", "explosion": "accident", "violence": "accident"}
KEYWORDS = {
    "earthquake": ["quake", "aftershock", "tsunami", "震"],
    "storm": ["storm", "flood", "tornado", "hurricane", "typhoon", "cyclone", "blizzard"],
    "fire": [" fire ", " fires ", "wildfire", "bushfire", " smoke ", " haze "],
    "accident": ["accident", "explo", "bomb", "shooting", "shooter", "gunman", "crash", "derail", "collapse"],
    "outage": ["outage", "blackout", " boil "],
    "protest": ["protest", " rally "],
}
SKIP, PAST = timedelta(18), 28
PLANTED_EVENTS, PLANTED_POSTS = 50, 4


def detector(posts, zone, per_day):
    alerts = gs.detect_events(posts.drop("date"), alerts_per_day=per_day, timezone=zone)
    return alerts.select("date", group=pl.col("kind").replace(GROUP_OF), location=pl.col("locations").list.head(10))


def keyword_counts(posts, alerts):
    """The largest rises in a place's authors of each group of keywords, by the Poisson likelihood ratio."""
    words = " " + pl.col("text").str.to_lowercase().str.replace_all(r"\W", " ") + " "
    first = posts["date"].min()
    counts = pl.concat(
        posts.filter(words.str.contains_any(keywords))
        .group_by("location", "date")
        .agg(group=pl.lit(group), seen=pl.coalesce("author", "id").n_unique())
        for group, keywords in KEYWORDS.items()
    ).sort("date", "group", "location")
    seen, earlier = pl.col("seen"), pl.col("seen").rolling_sum_by("date", f"{PAST}d", closed="left")
    usual = (earlier.over("group", "location").fill_null(0) + 1) / (pl.col("date") - first).dt.total_days().clip(
        1, PAST
    )
    rises = counts.with_columns(score=pl.when(seen > usual).then(seen * (seen / usual).log() - seen + usual))
    rises = rises.filter(pl.col("date") >= first + SKIP).drop_nulls("score")
    return rises.top_k(alerts, by=["score", "date", "location"]).select("date", "group", pl.concat_list("location"))


def found(alerts, events, before, after):
    """How many events have an alert of their kind, near their date, and in one of their places if they have any."""
    events = events.with_row_index().with_columns(group=pl.col("kind").replace(GROUP_OF))
    pairs = events.join(alerts, on="group", suffix="_raised")
    places = pl.col("locations").str.split(";").list.set_intersection("location").list.len()
    delay = (pl.col("date_raised") - pl.col("date")).dt.total_days()
    return pairs.filter(delay.is_between(-before, after), places.fill_null(1) > 0)["index"].n_unique()


def compare(posts, zone, per_day, halves, before, after):
    days = posts.filter(pl.col("date") >= pl.col("date").min() + SKIP)["date"].n_unique()
    ours, theirs = detector(posts, zone, per_day), keyword_counts(posts, per_day * days)
    for half, events in halves.items():
        if events.height:
            counts = [found(alerts, events, before, after) for alerts in (ours, theirs)]
            figures = dict(zip(("groundswell", "keyword counts"), counts, strict=True))
            yield {"half": half, "events": events.height, **figures, "alerts a day": ours.height / days}


def read(name):
    posts = pl.read_parquet(DATA / name / "posts.parquet")
    posts = posts.with_columns(pl.lit(None, pl.String).alias(c) for c in ("author", "location") if c not in posts)
    day = pl.col("time").dt.convert_time_zone(STREAMS[name][0]).dt.date()
    return posts.select("id", "time", "text", "author", "location", date=day)


def listed():
    for name, (zone, held_from) in STREAMS.items():
        events = pl.read_csv(DATA / name / "hazards.csv", try_parse_dates=True).cast({"locations": pl.String})
        is_held = pl.col("date") >= held_from
        halves = {"open": events.remove(is_held), "held": events.filter(is_held)}
        yield from ({"stream": name, **row} for row in compare(read(name), zone, 1, halves, 1, 3))


def plant(posts, tweets, rng):
    """Move a few tweets of a crisis, without their hashtags, to three hours of a place and day with several posts."""
    days = posts.filter(pl.col("date") >= pl.col("date").min() + SKIP).group_by("location", "date")
    days = days.agg(pl.col("time").min(), pl.len()).filter(pl.col("len") >= 5).sort("location", "date")
    crises = tweets.with_columns(pl.col("text").str.replace_all(r"[#@]\w+|http\S+|^RT", "")).partition_by("event")
    events = days[rng.choice(days.height, PLANTED_EVENTS, replace=False)]
    added, kinds = [], []
    for number, day in enumerate(events.iter_rows(named=True)):
        crisis = crises[number % len(crises)].unique("text", maintain_order=True)
        kinds.append(crisis["kind"][0])
        for text in crisis["text"][rng.choice(crisis.height, PLANTED_POSTS, replace=False)]:
            name, time = f"planted{len(added)}", day["time"] + timedelta(hours=rng.uniform(0, 3))
            added.append({**day, "id": name, "author": name, "time": time, "text": text})
    events = events.select("date", kind=pl.Series(kinds), locations="location")
    return pl.concat([posts, pl.DataFrame(added, schema=posts.schema)]), events


def planted(rng):
    posts, tweets = read("reddit"), pl.read_parquet(DATA / "crises/posts.parquet").filter(language="en")
    is_open = pl.col("event").str.contains(OPEN_CRISES)
    for half, own in (("open", tweets.filter(is_open)), ("held", tweets.remove(is_open))):
        mixed, events = plant(posts, own, rng)
        yield from compare(mixed, STREAMS["reddit"][0], 2, {half: events}, 0, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=10)
    given = parser.parse_args()
    if DATA is None:
        sys.exit("Set GROUNDSWELL_DATA to the folder of evaluation data.")
    show("Recorded hazards found, at one alert a day", listed())
    show(
        "Four real tweets planted in the Reddit posts, at two alerts a day", planted(np.random.default_rng(given.seed))
    )


if __name__ == "__main__":
    main()
