"""Ranking, the budget and joining, on made-up candidates."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from detect.simulated import DAY, HOUR, NEIGHBOURS, PLACES, WEEK
from polars.testing import assert_frame_equal

import groundswell as gs
from groundswell.core.schema import ALERTS, CANDIDATES, conform
from groundswell.detect.alerts import raise_alerts, ranking_periods

A, B, C, D = PLACES[:4]


def noise(periods, each=40, detector="default", topic=None, scale=1.0, seed=0, kind=None):
    """Unrelated candidates with exponential scores."""
    rng, size = np.random.default_rng(seed), periods * each
    columns = {
        "period": np.repeat(np.arange(periods), each),
        "locations": [[f"{seed}-{n}"] for n in range(size)],
        "terms": [[f"{seed}-{n}"] for n in range(size)],
        "score": scale * rng.exponential(size=size),
    }
    return conform(pl.DataFrame({**columns, "detector": detector, "topic": topic, "kind": kind}), CANDIDATES)


def candidate(period, locations, terms, score=50.0, topic=None, detector="default", authors=10, **more):
    row = {"period": period, "locations": locations, "terms": terms.split(), "score": score, "authors": authors}
    return conform(pl.DataFrame([{**row, "topic": topic, "detector": detector, **more}]), CANDIDATES)


def strong(*candidates):
    raised = raise_alerts(pl.concat([noise(40), *candidates]), range(40), DAY, 1, NEIGHBOURS)
    return raised.filter(pl.col("score") > 20)


@pytest.mark.parametrize("budget", [0.2, 1, 10])
def test_the_budget_holds_over_pools_of_any_scale(budget):
    n = int(60 + 60 / budget)
    pools = [noise(n), noise(n, topic="flu", scale=0.1, seed=1), noise(n, 1, "regional", "flu", 100, seed=2)]
    raised = raise_alerts(pl.concat(pools), range(n), DAY, budget)
    assert raised.height / (n - ranking_periods(DAY)) == pytest.approx(budget, rel=0.25)
    assert raised.select("detector", "topic").n_unique() == 3


@pytest.mark.parametrize(("clock", "periods", "each"), [(HOUR, 1200, 2), (WEEK, 40, 100)])
def test_the_budget_is_per_day_whatever_the_period(clock, periods, each):
    raised = raise_alerts(noise(periods, each), range(periods), clock, 2)
    assert raised.height / ((periods - ranking_periods(clock)) * clock.days) == pytest.approx(2, rel=0.2)
    assert 0 < raised["period"].min() <= ranking_periods(clock) + 24 * (clock == HOUR)


def test_the_p_value_is_the_rank_among_earlier_periods():
    candidates = noise(60)
    best = candidates.group_by("period").agg(pl.col("score").max()).sort("period")["score"].to_numpy()
    raised = raise_alerts(candidates, range(60), DAY, 2)
    assert raised.height > 50
    for period, score, p_value in raised.select("period", "score", "p_value").rows():
        earlier = best[max(period - 56, 0) : period]
        assert p_value == pytest.approx((np.sum(earlier >= score) + 1) / (len(earlier) + 1))


@pytest.mark.parametrize(("clock", "cut"), [(DAY, 50), (HOUR, 131)])
def test_neither_later_periods_nor_the_order_of_rows_change_an_alert(clock, cut):
    candidates = pl.concat([noise(200, 5), noise(200, 2, topic="flu", seed=1)])
    whole = raise_alerts(candidates.sample(fraction=1, shuffle=True, seed=0), range(200), clock, 3)
    early = raise_alerts(candidates.filter(pl.col("period") < cut), range(cut), clock, 3)
    assert early.height
    assert_frame_equal(early, whole.filter(pl.col("period") < cut))


def test_a_new_event_loses_to_an_equal_earlier_score_and_beats_a_lower_one():
    past = [candidate(period, [A], f"word{period}", 10.0) for period in range(7)]
    for score, expected in ((10.0, []), (10.01, [1 / 8])):
        raised = raise_alerts(pl.concat([*past, candidate(7, [A], "new", score)]), range(8), DAY, 1)
        assert raised["p_value"].to_list() == expected


def test_open_detection_gets_twice_the_share_of_topics():
    raised = raise_alerts(pl.concat([noise(200, 10), noise(200, 10, topic="flu", seed=1)]), range(200), DAY, 3)
    assert raised["topic"].null_count() / raised["topic"].count() == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize("periods", [0, 3])
def test_too_little_history_gives_an_empty_table(periods):
    raised = raise_alerts(noise(3).filter(pl.col("period") < periods), range(periods), DAY, 1)
    assert (raised.height, raised.schema) == (0, ALERTS)


def test_neighbours_join_through_one_another_and_only_on_one_subject():
    raised = strong(
        candidate(30, [A], "quake felt", 90),
        candidate(30, [C], "#quakes shelves", 80),
        candidate(30, [B], "felt quake", 70),
        candidate(30, [D], "parade floats", 60),
        candidate(30, [PLACES[-1]], "quake felt", 50),
    )
    assert [sorted(places) for places in raised["locations"]] == [[A, B, C], [D], [PLACES[-1]]]
    assert raised["locations"][0][0] == A


@pytest.mark.parametrize(("local", "locations"), [(25, []), (70, [A])])
def test_the_whole_area_absorbs_only_weak_local_candidates(local, locations):
    assert strong(candidate(30, [], "eclipse", 90), candidate(30, [A], "eclipse", local))["locations"].to_list() == [
        locations
    ]


def test_a_region_and_its_topic_cluster_are_one_alert():
    raised = strong(
        candidate(30, [A], "fever school", topic="flu"), candidate(30, [B, C], "flu", 30, "flu", "regional")
    )
    assert raised.select("topic", pl.col("locations").list.sort()).rows() == [("flu", [A, B, C])]


def test_an_id_lasts_through_a_pause_and_no_longer():
    raised = strong(*(candidate(period, [A], "flood river") for period in (20, 21, 23, 30)))
    assert raised["state"].to_list() == ["new", "continuing", "continuing", "new"]
    assert raised["id"].n_unique() == 2


def test_an_id_survives_late_posts_and_two_events_of_one_place_differ():
    before, after = strong(candidate(30, [A], "flood river")), strong(candidate(30, [A], "levee flood", 60))
    assert before["id"].item() == after["id"].item()
    assert strong(candidate(30, [A], "flood river"), candidate(30, [A], "parade"))["id"].n_unique() == 2


def test_real_posts_keep_to_the_budget(data):
    posts = pl.read_parquet(data / "reddit/posts.parquet").drop("state")
    alerts = gs.detect_events(posts, alerts_per_day=1, timezone="America/New_York")
    assert 1 / 1.5 < alerts.height / (110 - 17) < 1.5


def test_a_small_candidate_does_not_tie_two_stories_together():
    raised = strong(
        candidate(30, [], "derby winner", 90, authors=80),
        candidate(30, [], "virus cases", 60, authors=50),
        candidate(30, [], "derby virus", 25, "flu", authors=4),
        candidate(30, [], "flu", 40, "flu", "regional", authors=60),
    )
    assert raised.filter(pl.col("terms").list.contains("winner")).select("topic", "score").rows() == [(None, 90)]
    assert raised.height == 3


def test_a_regional_rise_continues_whatever_its_keywords():
    days = [candidate(day, [A, B], words, 50, "flu", "regional") for day, words in ((30, "cough"), (31, "fever"))]
    assert strong(*days)["state"].to_list() == ["new", "continuing"]


def mixed(hazards=20):
    """Hazards, and events of no kind whose scores are far higher."""
    kinds = (noise(200, hazards, kind=kind, seed=seed) for seed, kind in enumerate(["flood", "fire"]))
    return pl.concat([*kinds, noise(200, kind="other", scale=100, seed=2)])


@pytest.mark.parametrize("budget", [0.5, 1, 4])
def test_hazards_come_first_and_the_rest_get_at_most_a_third(budget):
    raised = raise_alerts(mixed(), range(200), DAY, budget)
    assert raised.height / 193 == pytest.approx(budget, rel=0.15)
    assert 0.15 < (raised["kind"] == "other").mean() <= 1 / 3
    assert raised.equals(raised.sort("period", pl.col("kind") == "other", maintain_order=True))


def test_the_rest_do_not_take_what_hazards_leave():
    assert raise_alerts(mixed(hazards=0), range(200), DAY, 3).height / 193 < 1


@pytest.mark.parametrize("kinds", [["flood"], ["other"], ["fire", "other"]])
def test_chosen_kinds_have_the_whole_budget(kinds):
    raised = raise_alerts(mixed(), range(200), DAY, 2, kinds=kinds)
    assert sorted(set(raised["kind"])) == kinds
    assert raised.height / 193 == pytest.approx(2, rel=0.15)


def test_a_hazard_does_not_continue_a_story_of_another_kind():
    buskers = candidate(30, [A], "fire twirling", topic="hazards", kind="fire", authors=4)
    rise = candidate(30, [A], "hazards", 30, "hazards", "regional", authors=6, kind="other")
    quake = candidate(31, [A], "earthquake felt", topic="hazards", kind="earthquake", authors=6)
    assert strong(buskers, rise, quake).filter(period=31)["state"].to_list() == ["new"]


def test_a_small_story_does_not_take_in_a_much_larger_event_after_its_first_day():
    def states(*authors):
        days = [candidate(30 + n, [A], "quake", kind="earthquake", authors=size) for n, size in enumerate(authors)]
        return strong(*days)["state"].to_list()

    assert states(3, 40, 60) == ["new", "continuing", "continuing"]
    assert states(3, 3, 40) == ["new", "continuing", "new"]
    assert states(40, 9, 3, 3, 40)[-2:] == ["continuing", "new"]


def test_events_too_weak_for_an_alert_do_not_link_two_alerts():
    days = [candidate(day, [A], "flood river", 50 if day in (20, 30) else 2.5, kind="flood") for day in range(20, 31)]
    assert strong(*days)["state"].to_list() == ["new", "new"]


def test_two_shootings_on_two_days_are_two_alerts_and_a_storm_is_one():
    def ids(kind, *terms):
        return strong(*(candidate(30 + n, [A], own, kind=kind) for n, own in enumerate(terms)))["id"].n_unique()

    assert ids("violence", "shooting mall", "shooting school") == 2
    assert ids("violence", "shooting mall", "mall suspect shooting") == 1
    assert ids("storm", "tornado sirens", "hail") == 1


def rule(period, locations, authors=1):
    return candidate(period, locations, "tornado", authors, None, "rule", authors, kind="storm", rule="twisters")


def test_a_rule_fires_once_for_an_event_from_the_first_period_and_whatever_the_kinds():
    candidates = pl.concat([rule(0, [A]), rule(1, [A], 30), rule(1, [B]), rule(2, [B]), rule(9, [A])])
    raised = raise_alerts(candidates, [], DAY, 1, NEIGHBOURS, kinds=["flood"])
    assert raised["state"].to_list() == ["new", "continuing", "continuing", "new"]
    assert raised.select("rule", "p_value").unique().rows() == [("twisters", None)]


def test_a_rule_and_the_detector_raise_one_alert_for_one_event():
    raised = raise_alerts(
        pl.concat([noise(40), rule(29, [A]), rule(30, [A], 8), candidate(30, [A], "sirens roof", kind="storm")]),
        range(40),
        DAY,
        1,
    ).filter(kind="storm")
    assert raised.select("state", "detector", "rule").rows() == [
        ("new", "rule", "twisters"),
        ("continuing", "default", "twisters"),
    ]


def test_a_hazard_that_moves_on_to_another_place_is_new_there():
    days = [candidate(30 + n, places, "protest", kind="protest") for n, places in enumerate([[A], [A, B], [C]])]
    assert strong(*days)["state"].to_list() == ["new", "continuing", "new"]


@pytest.mark.parametrize(("minutes", "kinds"), [(2, ["explosion"]), (300, ["explosion", "earthquake"])])
def test_a_blast_that_some_take_for_an_earthquake_is_one_alert(minutes, kinds):
    time = DAY.start(30)
    blast = candidate(30, [A], "explosion shook", 90, kind="explosion", first_post=time)
    shaking = candidate(30, [A], "shook felt", kind="earthquake", first_post=time + timedelta(minutes=minutes))
    assert strong(blast, shaking)["kind"].to_list() == kinds


def test_a_rise_in_a_topic_does_not_swallow_a_later_hazard_that_was_a_small_part_of_it():
    rise = candidate(30, [A], "fire quake", 30, "hazards", "regional", authors=5, kind="earthquake")
    aside = candidate(30, [A], "quake fault", 9, "hazards", authors=2, kind="earthquake")
    quake = candidate(32, [A], "quake felt", 130, "hazards", authors=13, kind="earthquake")
    assert strong(rise, aside, quake)["state"].to_list() == ["new", "new"]


@pytest.mark.parametrize(("authors", "kinds"), [(25, ["storm"]), (90, ["storm", "other"])])
def test_talk_of_a_hazard_joins_it_unless_it_is_far_larger(authors, kinds):
    hazard = candidate(30, [A], "blizzard roads snow", kind="storm", authors=8, members=[1, 2])
    talk = candidate(30, [A], "snow blossoms", kind="other", authors=authors, members=[3])
    assert strong(hazard, talk)["kind"].to_list() == kinds
    assert strong(hazard, talk)["members"][0].to_list() == [1, 2]


def test_a_weak_hazard_does_not_hide_a_stronger_event_that_shares_its_terms():
    hazard = candidate(30, [A], "haircut covid", kind="disease", authors=4, score=7)
    event = candidate(30, [A], "haircut barber fined", kind="other", authors=10, score=40)
    assert strong(hazard, event).filter(kind="other")["score"].to_list() == [40]
