"""Turns what happens in the simulation into posts."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from groundswell.cli.demo import wording
from groundswell.cli.demo.world import ANNOUNCED, COLUMN_OF_CITY, DAYS, FIRST_DAY, INCIDENTS, STATES, State, World

_AUTHORS_PER_POST = 14  # a state's authors, for each post of its ordinary day
_REPLIES, _REPOSTS = 0.12, 0.05
_DAY = 86_400
_COLUMNS = {
    "id": pl.Int64,
    "time": pl.Int64,
    "text": pl.String,
    "author": pl.String,
    "profile_location": pl.String,
    "followers": pl.Int32,
    "reply_to": pl.Int64,
    "repost_of": pl.Int64,
}


class _Author(NamedTuple):
    name: str
    profile: str | None
    followers: int
    city: str


class _Talk(NamedTuple):
    """Posts on one subject, in one state on one day."""

    day: int
    state: int
    posts: int
    subject: wording.Subject
    slots: dict[str, list[str]]  # besides the common ones


class _Slots(dict[str, str]):
    """Fills a template: a slot that was given no value draws one."""

    def __init__(self, choices: dict[str, list[str]], random: Random) -> None:
        self._choices, self._random = choices, random

    def __missing__(self, slot: str) -> str:
        return self._random.choice(self._choices.get(slot) or wording.SLOTS[slot])


def simulate_posts(world: World) -> pl.DataFrame:
    """A table of posts in order of time, with replies and reposts."""
    random = Random(world.seed)
    authors = [[_author(state, n, random) for n in range(state.posts * _AUTHORS_PER_POST)] for state in STATES]
    rows: list[tuple] = []
    for talk in (*_daily_talk(world), *_event_talk(world), *_announcements()):
        _add_posts(rows, talk, authors[talk.state], random)
    start = int(datetime.combine(FIRST_DAY, time(), UTC).timestamp())
    posts = pl.DataFrame(dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True)), schema=_COLUMNS)
    return posts.with_columns(pl.from_epoch(pl.col("time") + start)).sort("time", "id")


def _author(state: State, number: int, random: Random) -> _Author:
    city = random.choice(state.cities)
    profiles = [f"{city}, {state.code}", f"{city}, {state.name}", state.name, f"{state.name}, USA"]
    vague = random.choice([None, None, "on the couch", "here and there"])
    profile = random.choices([*profiles, vague], [9, 3, 4, 2, 2])[0]
    return _Author(f"sim_{state.code.lower()}{number:03}", profile, int(random.lognormvariate(5, 1.2)), city)


def _daily_talk(world: World) -> Iterator[_Talk]:
    """Small talk grows over the months and at weekends. Symptoms come three days before clinics see the flu."""
    rng = np.random.default_rng([world.seed, 1])
    days = np.arange(DAYS)
    usual = np.outer((0.9 + 0.2 * days / DAYS) * np.where(days % 7 < 5, 0.95, 1.12), [state.posts for state in STATES])
    rates = (
        (wording.SMALL_TALK, 0.85 * usual),
        (wording.LOOKALIKES, 0.03 * usual),
        (wording.SYMPTOMS, usual * (0.015 + 0.14 * world.flu[3:])),
        (wording.FLU, usual * (0.005 + 0.10 * world.flu[:DAYS])),
    )
    for subject, rate in rates:
        for (day, state), posts in np.ndenumerate(rng.poisson(rate)):
            if posts:
                yield _Talk(day, state, int(posts), subject, {})


def _event_talk(world: World) -> Iterator[_Talk]:
    rng = np.random.default_rng([world.seed, 2])
    for day, state in np.argwhere(world.protests + world.calls).tolist():
        cause, tag = wording.CAUSES[rng.integers(len(wording.CAUSES))]
        fixed = {"cause": [cause], "tag": [tag], "city": [str(rng.choice(STATES[state].cities))]}
        weekday = wording.SLOTS["weekday"][day % 7]
        stages = (
            (2, wording.CALLS, 1.2 * world.calls[day, state], f"on {weekday}"),
            (1, wording.CALLS, 4 * world.calls[day, state], "tomorrow"),
            (0, wording.PROTEST, 4 * world.protests[day, state], "today"),
        )
        for before, subject, rate, when in stages:
            if 0 <= day - before < DAYS:
                yield _Talk(day - before, state, rng.poisson(rate), subject, {**fixed, "on_the_day": [when]})
    for incident in INCIDENTS:
        for day, posts in enumerate(incident.posts, incident.day):
            facts = {**wording.FACTS[incident.kind], "city": [incident.city]}
            yield _Talk(day, incident.state, posts, wording.INCIDENT, facts)


def _announcements() -> Iterator[_Talk]:
    for (day, city, posts), (cause, tag) in zip(ANNOUNCED, wording.CAUSES, strict=False):
        date, state = FIRST_DAY + timedelta(day), COLUMN_OF_CITY[city]
        slots = {"cause": [cause], "tag": [tag], "city": [city], "on_the_day": [f"on {date.month}/{date.day}"]}
        for written, count in enumerate(posts, DAYS - len(posts)):
            yield _Talk(written, state, count, wording.CALLS, slots)


def _add_posts(rows: list[tuple], talk: _Talk, authors: Sequence[_Author], random: Random) -> None:
    slots, midnight = _Slots(talk.slots, random), (talk.day + 1) * _DAY
    if "city" in talk.slots:
        authors = [author for author in authors if author.city in talk.slots["city"]]
    for _ in range(talk.posts):
        author = random.choice(authors)
        slots["city"] = author.city
        text = random.choice(talk.subject.posts).format_map(slots)
        text = text[0].upper() + text[1:]
        moment = midnight - 1 - int(random.triangular(0, _DAY, _DAY / 5))
        rows.append((number := len(rows) + 1, moment, text, *author[:3], None, None))
        if (draw := random.random()) < _REPLIES + _REPOSTS:
            other, later = random.choice(authors), random.randrange(moment, min(moment + 7200, midnight))
            if draw < _REPLIES:
                answer = f"@{author.name} {random.choice(talk.subject.replies).format_map(slots)}"
                rows.append((number + 1, later, answer, *other[:3], number, None))
            else:
                rows.append((number + 1, later, text, *other[:3], None, number))
