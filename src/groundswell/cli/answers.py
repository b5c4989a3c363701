"""`alerts`, `show` and `search` in words. Whatever comes from posts is printed as one plain line."""

from datetime import date, datetime
from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.answers import Found, Story
from groundswell.core.results import Results
from groundswell.output.terminal import table

MOST_ALERTS, MOST_DATES, MOST_PLACES = 20, 14, 8


def _when(moment: date) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else moment.isoformat()


def _blocks(*blocks: list[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def replay_notice(results: Results) -> str:
    until = results.until and words.time_of(results.clock, results.until)
    return f"As of {until}. `groundswell run` returns to the present.\n\n" if until else ""


def alerts_text(alerts: list[dict[str, Any]], in_full: bool) -> str:
    shown = alerts if in_full else alerts[:MOST_ALERTS]
    rows = [(a["id"], _when(a["first_post"] or a["first"]), a["kind"], a["state"], a["mark"] or "") for a in shown]
    lines = table(("Id", "First report", "Kind", "State", "Mark"), rows, "<<<<<")
    width, headlines = max(map(len, lines), default=0), ["Alert", *(alert["headline"] for alert in shown)]
    lines = [f"{line:<{width}}  {words.plain(text, 100)}" for line, text in zip(lines, headlines, strict=False)]
    more = [f"And {len(alerts) - len(shown):,} earlier. --since DATE lists all from then on."]
    return _blocks(lines or ["No alerts."], more * (len(shown) < len(alerts)))


def _posts(posts: pl.DataFrame) -> list[str]:
    lines = []
    for time, location, text, url in posts.select("time", "location", "text", "url").iter_rows():
        lines += ["  ".join(map(words.plain, filter(None, [_when(time), location, url]))), f"    {words.plain(text)}"]
    return lines


def _withheld(posts: int) -> str:
    return f" {posts:,} of them may not be quoted, by an opt-out or by detect.examples." if posts else ""


def story_text(story: Story) -> str:
    alert = story.alert
    facts = {
        "Alert": f"{alert['headline']} ({alert['id']}, {alert['state']})",
        "First report": _when(alert["first_post"] or alert["first"]),
        "Places": "; ".join(alert["locations"]),
        "Terms": ", ".join(alert["terms"]),
        "Rule": alert["rule"],
        "Mark": ": ".join(filter(None, [alert["mark"], alert["note"]])),
    }
    rows = [
        (
            *(_when(row["date"]), words.places(row["locations"], 2)),
            *(words.figure(row[name], 0) for name in ("posts", "authors")),
            *(words.figure(row[name], 1) for name in ("expected", "score")),
        )
        for row in story.periods.iter_rows(named=True)
    ]
    return _blocks(
        [f"{label:<12}  {words.plain(value)}" for label, value in facts.items() if value],
        table(("Date", "Places", "Posts", "Authors", "Expected", "Score"), rows, "<<>>>>"),
        [f"The store holds {story.total:,} of its posts.{_withheld(story.withheld)}"],
        _posts(story.posts),
    )


def found_text(found: Found, offset: int) -> str:
    dates = found.by_date.filter(pl.col("posts") > 0)
    busiest = dates.sort("posts", "date").tail(MOST_DATES).sort("date")
    heading = "Date" if busiest.height == dates.height else f"Date (the busiest {MOST_DATES} of {dates.height:,})"
    places = [f"{words.name(name or 'unplaced')} ({posts:,})" for name, posts in found.by_place.iter_rows()]
    shown, listed = offset + found.posts.height, found.total - found.withheld
    return _blocks(
        [f"Found {words.count(found.total, 'post')}.{_withheld(found.withheld)}"],
        [f"By place: {words.listing(places, MOST_PLACES)}."] * bool(places),
        table((heading, "Posts"), [(_when(when), f"{posts:,}") for when, posts in busiest.iter_rows()], "<>"),
        _posts(found.posts),
        [f"{listed - shown:,} more are older. --offset {shown} lists the next."] * (shown < listed),
    )
