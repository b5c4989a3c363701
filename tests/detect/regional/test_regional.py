from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from detect.graphs import grid
from polars.testing import assert_frame_equal

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.regional import regional_warm_up, regional_window, scan_regions

NAMES = np.array([f"place {number:02}" for number in range(64)])
MAP = pl.DataFrame(NAMES[np.array(grid(8).edges)], schema=["location", "neighbour"], orient="row")
REGION = [18, 19, 26, 27, 28]
NOISE = 15  # no ordinary score reaches this


@dataclass
class World:
    """Mean counts, as periods x places x keywords, and all posts, as periods x places."""

    means: np.ndarray
    posts: np.ndarray | None = None

    def tables(self):
        drawn = np.random.default_rng(0).poisson(self.means)
        period, place, keyword = np.nonzero(drawn)
        columns = [period, NAMES[place], [f"word{number}" for number in keyword], drawn[drawn > 0]]
        counts = schema.conform(pl.DataFrame(dict(zip(schema.COUNTS, columns, strict=True))), schema.COUNTS)
        coverage = counts.select("period").unique().with_columns(share=1.0)
        if self.posts is None:
            return counts, None, coverage
        period, place = np.nonzero(self.posts)
        totals = pl.DataFrame({"period": period, "location": NAMES[place], "posts": self.posts[self.posts > 0]})
        return counts, totals, coverage

    def scan(self, neighbours=MAP, unit="day", **options):
        return scan_regions(*self.tables(), neighbours, Clock(unit), range(len(self.means)), "flu", **options)

    def strong(self, **options):
        return self.scan(**options).filter(pl.col("score") > NOISE)


def counted(keywords=3, periods=40):
    return World(np.full((periods, 64, keywords), 4.0))


def posted():
    return World(np.full((40, 64, 1), 8.0), np.full((40, 64), 200))


def test_a_rise_too_small_for_any_one_place_is_found_as_a_region():
    world = counted()
    world.means[30, 16:40] *= 1.7
    (region,) = world.strong().filter(pl.col("locations").list.len() > 0).rows(named=True)
    assert region["period"] == 30
    assert len(set(region["locations"]) & set(NAMES[16:40])) >= 16
    assert world.strong(neighbours=MAP.clear()).filter(pl.col("locations").list.len() > 0).is_empty()


def test_a_region_names_its_places_and_the_keyword_that_drives_it():
    world = counted()
    world.means[30, REGION, 1] *= 8
    world.means[30, 27, 1] *= 2
    (region,) = world.strong().rows(named=True)
    assert sorted(region["locations"]) == NAMES[REGION].tolist()
    assert (region["locations"][0], region["terms"], region["topic"]) == (NAMES[27], ["word1"], "flu")
    assert region["expected"] == pytest.approx(60, rel=0.15)
    assert region["observed_history"][-1] == region["posts"] > 200


@pytest.mark.parametrize("world", [counted(), counted(20), posted()], ids=["few keywords", "many", "posts"])
def test_a_rise_everywhere_is_one_candidate_for_the_whole_area(world):
    world.means[30, :, 0] *= 5
    assert world.strong().select("period", "locations", "terms").rows() == [(30, [], ["word0"])]


@pytest.mark.parametrize("places", [slice(None), REGION], ids=["everywhere", "in a region"])
def test_more_posts_on_every_subject_are_nothing(places):
    world = posted()
    world.means[30:, places] *= 4
    world.posts[30:, places] *= 4
    assert world.strong().is_empty()


def test_all_of_many_keywords_rising_alike_is_more_collection():
    world = counted(20)
    world.means[30:] *= 3
    assert world.strong().is_empty()


def test_a_fall_elsewhere_is_no_rise():
    world = counted()
    world.means[30, 8:] *= 0.1
    assert world.strong().is_empty()


def test_a_place_that_always_swings_raises_nothing():
    world = counted()
    world.means[:, 5] *= 30 * np.random.default_rng(0).gamma(4, 0.25, (40, 1))
    assert world.strong().is_empty()


@pytest.mark.parametrize("places", [slice(None), REGION], ids=["everywhere", "in a region"])
def test_a_weekly_habit_raises_nothing(places):
    world = counted()
    world.means[1::7, places] *= 4
    assert world.strong().is_empty()


def test_gaps_and_partly_collected_periods_raise_nothing_when_posts_return():
    world = counted()
    world.means[14:24] = 0
    world.means[24:32] /= 4
    counts, _, coverage = world.tables()
    coverage = coverage.with_columns(share=pl.when(pl.col("period").is_between(24, 31)).then(0.25).otherwise(1.0))
    found = scan_regions(counts, None, coverage, MAP, Clock(), range(40), "flu")
    assert (found["score"] < NOISE).all()
    found = scan_regions(
        counts.with_columns(pl.col("count") * (1 + 9 * (pl.col("period") == 24))),
        None,
        coverage,
        MAP,
        Clock(),
        range(40),
        "flu",
    )
    assert not found["period"].is_between(14, 23).any()
    assert found.filter(period=24)["observed_history"][0].null_count() == 10


def test_hours_follow_the_time_of_day():
    world = World(np.tile(np.repeat([1.0, 12.0], 12), 7)[:, None, None] * np.ones((1, 64, 1)))
    world.means[150, REGION] *= 12  # no more than an ordinary afternoon
    assert world.strong(unit="hour").select("period", pl.col("locations").list.len()).rows() == [(150, 5)]


@pytest.mark.parametrize("unit", ["day", "week"])
def test_a_period_depends_only_on_its_window(unit):
    world, clock = counted(periods=60), Clock(unit)
    world.means[10:55, 0] = 0  # a place with data only outside the window
    world.means[50, REGION] *= 3
    tables = [
        world.tables()[index].filter(pl.col("period").is_between(50 - regional_window(clock), 50)) for index in (0, 2)
    ]
    inner_map = MAP.filter(pl.col("location") != NAMES[0]).reverse()
    alone = scan_regions(tables[0].reverse(), None, tables[1], inner_map, clock, [50], "flu")
    whole = world.scan(unit=unit)
    assert alone.height
    assert_frame_equal(alone, whole.filter(period=50), check_exact=True)
    assert whole["period"].min() >= regional_warm_up(clock)


def test_only_regions_that_hold_a_watched_place_are_candidates():
    world = counted()
    world.means[30, REGION] *= 4
    assert world.strong(watch=[NAMES[18]]).height == 1
    assert world.strong(watch=[NAMES[63]]).is_empty()


def test_unplaced_counts_can_only_raise_the_whole_area():
    world = World(np.full((40, 1, 1), 20.0))
    world.means[30] *= 4
    counts, _, coverage = world.tables()
    unplaced = counts.with_columns(location=pl.lit(None, pl.String))
    found = scan_regions(unplaced, None, coverage, MAP.clear(), Clock(), range(40), "flu")
    assert found.filter(pl.col("score") > NOISE).select("period", "locations").rows() == [(30, [])]


def test_no_counts_give_an_empty_table():
    counts, _, coverage = counted().tables()
    for some, periods in ((counts.clear(), [30]), (counts, []), (counts, [500])):
        assert scan_regions(some, None, coverage, MAP, Clock(), periods, "flu").equals(
            pl.DataFrame(schema=schema.CANDIDATES)
        )
