"""The baselines by hand, and what holds for them and for NPHGS alike."""

import math
import pickle
import statistics

import polars as pl
import pytest
from detect.posts import ordinary, post, run
from polars.testing import assert_frame_equal

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.detect.alerts import raise_alerts
from groundswell.detect.baselines import BurstDetector, EarsDetector
from groundswell.detect.nphgs import NphgsDetector

each = pytest.mark.parametrize("kind", [EarsDetector, BurstDetector, NphgsDetector])


def crowd(day, city, size, text="weather"):
    return [post(f"{day}{city}{text}{n}", f"{city}{text}{n}", city, text) for n in range(size)]


def test_ears_counts_a_silent_day_as_zero_and_a_gap_as_nothing():
    sizes = {0: 99, 1: 4, 2: 6, 3: 0, 5: 5, 6: 7, 7: 3, 8: 20}
    days = {day: crowd(day, "Reno", size) + crowd(day, "Waco", 2) for day, size in sizes.items()}
    past = [4, 6, 0, 5, 7, 3]
    (found,) = run(EarsDetector(Clock()), days, [8]).rows(named=True)
    assert found["locations"] == ["Reno"]
    assert found["score"] == pytest.approx((20 - statistics.mean(past)) / statistics.stdev(past))
    assert run(EarsDetector(Clock(), ["Waco"]), days, [8]).is_empty()


def test_ears_by_the_hour_compares_with_the_same_hour():
    hours = {hour: crowd(hour, "Reno", 9 if hour % 24 == 0 else 1) for hour in range(0, 169, 12)}
    assert run(EarsDetector(Clock("hour")), hours, [168]).is_empty()


def test_a_burst_counts_authors_against_the_larger_of_two_rates():
    days = {day: crowd(day, "Reno", 10) + crowd(day, "Waco", 84) for day in range(8)}
    days[7] += crowd(7, "Reno", 6, "quake") + [post(f"again{n}", "Renoquake0", "Reno", "quake") for n in range(9)]
    best = run(BurstDetector(Clock()), days, [7]).row(0, named=True)
    expected = 16 * 6 / 100 + 0.05
    assert (best["locations"], best["terms"], best["posts"], best["authors"]) == (["Reno"], ["quake"], 15, 6)
    assert best["score"] == pytest.approx(6 * math.log(6 / expected) - 6 + expected)


@each
def test_results_do_not_depend_on_the_key_the_order_or_the_runs(kind):
    detector, days = kind(Clock()), {day: ordinary(day) for day in range(15) if day != 5}
    together = run(detector, days, [12, 14], topic="love")
    copy = pickle.loads(pickle.dumps(detector))
    apart = pl.concat(run(copy, days, [day], key=day, topic="love") for day in (12, 14))
    assert together.schema == schema.CANDIDATES
    assert set(together["topic"]) == {None, "love"}
    assert_frame_equal(together.drop("examples", "members"), apart.drop("examples", "members"), check_exact=True)


@each
def test_candidates_become_alerts_of_the_kind_that_their_terms_name(kind):
    days = {day: ordinary(day, 30) for day in range(24)}
    days[23] = [*days[23], *crowd(23, "Reno", 30, "earthquake")]
    scanned = list(range(14, 24))
    raised = raise_alerts(run(kind(Clock()), days, scanned), scanned, Clock(), 1).filter(period=23)
    assert ("other" if kind is EarsDetector else "earthquake") in raised["kind"]


@each
def test_a_scan_sees_nothing_beyond_its_window(kind):
    detector = kind(Clock())
    days = {day: ordinary(day, 30) for day in range(detector.window + 3)}
    inner = {day: days[day] for day in range(1, detector.window + 2)}
    assert_frame_equal(run(detector, days, [detector.window + 1]), run(detector, inner, [detector.window + 1]))


@each
def test_unplaced_posts_empty_texts_and_a_topic_without_posts(kind):
    days = {day: [post(f"{day}-{n}", None, None, f"word{day}x{n}" * (day % 2)) for n in range(30)] for day in range(14)}
    days[12] = []
    days[13] += crowd(13, None, 30, "awful quake")
    found = run(kind(Clock()), days, [11, 12, 13], topic="absent")
    assert found.sort("score").select("period", "topic", "locations").row(-1) == (13, None, [])
