"""What happens in the simulation. Arrays have a row per day and a column per state."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

FIRST_DAY = date(2025, 10, 13)
DAYS = 140
_FLU_REPORT_DELAY = 7


class State(NamedTuple):
    name: str
    code: str
    cities: tuple[str, ...]
    posts: int  # on an ordinary day
    protests: int  # in a hundred days


STATES = (
    State("Minnesota", "MN", ("Minneapolis", "Saint Paul", "Duluth"), 14, 6),
    State("Iowa", "IA", ("Des Moines", "Cedar Rapids", "Davenport"), 10, 2),
    State("Wisconsin", "WI", ("Milwaukee", "Madison", "Green Bay"), 14, 6),
    State("Missouri", "MO", ("St. Louis", "Kansas City", "Springfield"), 14, 4),
    State("Illinois", "IL", ("Chicago", "Peoria", "Rockford"), 23, 9),
    State("Michigan", "MI", ("Detroit", "Grand Rapids", "Lansing"), 19, 7),
    State("Indiana", "IN", ("Indianapolis", "Fort Wayne", "Evansville"), 15, 3),
    State("Tennessee", "TN", ("Nashville", "Memphis", "Knoxville"), 15, 4),
    State("Kentucky", "KY", ("Louisville", "Lexington", "Bowling Green"), 12, 3),
    State("Ohio", "OH", ("Columbus", "Cleveland", "Cincinnati", "Toledo"), 21, 6),
    State("North Carolina", "NC", ("Charlotte", "Raleigh", "Asheville"), 19, 5),
    State("West Virginia", "WV", ("Morgantown", "Huntington", "Wheeling"), 8, 2),
    State("Virginia", "VA", ("Richmond", "Norfolk", "Roanoke"), 17, 5),
    State("Pennsylvania", "PA", ("Philadelphia", "Pittsburgh", "Harrisburg"), 23, 8),
    State("Maryland", "MD", ("Baltimore", "Annapolis", "Frederick"), 14, 5),
    State("New York", "NY", ("Buffalo", "Albany", "Syracuse", "Brooklyn"), 28, 11),
)
COLUMN_OF_CITY = {city: column for column, state in enumerate(STATES) for city in state.cities}


class Incident(NamedTuple):
    """An event of a kind that no topic watches for."""

    day: int
    city: str
    kind: str
    posts: tuple[int, ...]  # on its day, and on those that follow

    @property
    def state(self) -> int:
        return COLUMN_OF_CITY[self.city]


INCIDENTS = (
    Incident(41, "Toledo", "water main break", (20, 7)),
    Incident(58, "Duluth", "blizzard", (22, 14, 4)),
    Incident(73, "Memphis", "earthquake", (30, 6)),
    Incident(92, "Baltimore", "power cut", (24,)),
    Incident(108, "Louisville", "flood", (14, 24, 12)),
    Incident(124, "Grand Rapids", "warehouse fire", (18,)),
    Incident(DAYS - 1, "Pittsburgh", "train derailment", (34,)),
)


# Protests after the last post, for the calendar: the day, the city, and the posts on each of the last days.
ANNOUNCED = ((DAYS + 3, "Madison", (1, 2)), (DAYS + 5, "Philadelphia", (2, 1, 1, 2)), (DAYS + 12, "Raleigh", (2,)))


class World:
    """Flu and protests. Both run a few days past the last post, since people talk of what is coming."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        rng = np.random.default_rng(seed)
        shape = (DAYS + 3, len(STATES))
        self.flu = _flu_waves(rng, *shape)
        weekday = np.array([0.8, 0.9, 0.9, 0.9, 1.1, 1.9, 0.5])[(np.arange(shape[0]) + FIRST_DAY.weekday()) % 7]
        chance = np.outer(weekday, [state.protests / 100 for state in STATES])
        self.protests = (rng.random(shape) < chance) * rng.lognormal(0, 0.45, shape)  # the size of each
        # Some protests come unannounced, and some calls come to nothing.
        self.calls = self.protests * (rng.random(shape) < 0.85) + 0.7 * (rng.random(shape) < 0.015)
        # A list is known only up to its last row, so the last day has a protest. One is called for the next.
        self.protests[DAYS - 1, COLUMN_OF_CITY["Madison"]] = 1.0
        self.protests[DAYS, COLUMN_OF_CITY["Chicago"]] = self.calls[DAYS, COLUMN_OF_CITY["Chicago"]] = 1.6

    def flu_table(self) -> pl.DataFrame:
        """The reports that have arrived by the last day."""
        known = self.flu[: DAYS + 1 - _FLU_REPORT_DELAY]
        return _rows(np.ones(known.shape, bool)).with_columns(event=(known > 0.5).ravel().astype(np.int8))

    def protest_list(self) -> pl.DataFrame:
        return _rows(self.protests[:DAYS] > 0)

    def known_events(self) -> pl.DataFrame:
        """The incidents and the largest protests."""
        incidents = pl.DataFrame(
            [(STATES[each.state].name, FIRST_DAY + timedelta(each.day), each.kind) for each in INCIDENTS],
            schema=["location", "date", "type"],
            orient="row",
        )
        protests = _rows(self.protests[:DAYS] > 1.5).with_columns(type=pl.lit("protest"))
        return pl.concat([incidents, protests]).sort("date", "location")


def _flu_waves(rng: np.random.Generator, days: int, states: int) -> NDArray[np.float64]:
    """Three waves that move from west to east, and spare some states. Above 0.5 is an outbreak."""
    shape = (3, 1, states)
    peaks = np.array([20, 68, 118]).reshape(3, 1, 1) + 1.5 * np.arange(states) + rng.normal(0, 7, shape)
    heights, widths = rng.uniform(0.3, 1.4, shape), rng.uniform(4, 7, shape)
    return (heights * np.exp(-0.5 * ((np.arange(days)[:, None] - peaks) / widths) ** 2)).sum(axis=0)


def _rows(chosen: NDArray[np.bool_]) -> pl.DataFrame:
    days, columns = np.nonzero(chosen)
    return pl.DataFrame(
        {"location": [STATES[column].name for column in columns], "date": np.datetime64(FIRST_DAY) + days}
    )
