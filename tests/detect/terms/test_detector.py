"""What raises an alert, and what must not."""

import pickle
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from detect.simulated import (
    DAY,
    HOUR,
    PLACES,
    START,
    STORY,
    WEEK,
    alerts,
    background,
    frame,
    periods,
    scan,
    story,
    summarise,
)
from polars.testing import assert_frame_equal

from groundswell.core.schema import CANDIDATES, stack
from groundswell.detect.alerts import raise_alerts
from groundswell.detect.terms import TermDetector, detector, summary

A, B, C = PLACES[:3]
SLOGAN = "Vote zeppelin now for mooring ropes and a taller steeple"


def since(day):
    return pl.col("time") >= START + timedelta(day)


def best_score(*parts, place=A):
    found = scan(background(), *parts)[0]
    return found.filter(pl.col("locations").list.contains(place))["score"].max()


def test_an_event_is_one_alert_that_says_what_it_is():
    event = story(22, A)
    (alert,) = alerts(background(), event).iter_rows(named=True)
    assert (alert["day"], alert["locations"], alert["topic"], alert["state"]) == (22, [A], None, "new")
    assert set(alert["terms"][:6]) == set(STORY)
    assert alert["authors"] == alert["posts"] == alert["observed_history"][-1] == 12
    assert alert["expected"] == alert["expected_history"][-1] < 1
    assert set(alert["observed_history"][:-1]) == {0}
    posts = periods(background(), event)[alert["period"]].posts
    assert posts.filter(pl.col("id").is_in(alert["examples"]))["text"].is_in(event["text"].implode()).sum() == 12
    assert (alert["kind"], alert["subkind"]) == ("other", None)
    assert alert["first_post"] == event["time"].min().replace(microsecond=0)
    assert set(alert["members"]) == set(alert["examples"])
    for edge in alert["edges"]:
        words = [word for word in (edge["one"], edge["other"]) if word != A]
        if set(words) <= set(STORY):
            assert edge["authors"] == sum(all(word in text for word in words) for text in event["text"])


def test_hashtags_and_links_are_terms_and_mentions_are_not():
    event = story(22, A, words=["#zeppelin", "https://news.example/a/1", "@mayor"])
    assert set(alerts(background(), event)["terms"].item()[:2]) == {"#zeppelin", "news.example"}
    assert not scan(background(), event)[0]["terms"].explode().str.contains("@").any()


@pytest.mark.parametrize(("link", "text"), [("reply_to", "oh no"), ("repost_of", "")])
def test_replies_and_reposts_add_evidence_but_less_than_witnesses(link, text):
    event = story(22, A, size=4).with_columns(id=pl.format("e{}", pl.int_range(4)))
    followers = frame(np.linspace(22.01, 22.99, 20), [text] * 20, [f"r{n}" for n in range(20)], [A] * 20)
    linked = followers.with_columns(pl.format("e{}", pl.int_range(20) % 4).alias(link))
    assert 1.5 * best_score(event, followers) < best_score(event, linked) < best_score(story(22, A, size=24))


def test_volume_and_timing_back_up_the_words():
    event, alone = story(22, A, size=8), best_score(story(22, A, size=8))
    bystanders = frame(np.linspace(22.01, 22.99, 25), ["oh no"] * 25, [f"b{n}" for n in range(25)], [A] * 25)
    assert best_score(event, bystanders) > alone + 1
    assert best_score(event.with_columns(time=pl.lit(START + timedelta(22.5)))) > alone + 1


def test_one_prolific_account_raises_nothing():
    posts = pl.concat(story(22, place, size=80) for place in PLACES).with_columns(author=pl.lit("loud"))
    assert alerts(background(), posts).is_empty()


def test_unknown_authors_are_not_one_person():
    assert alerts(background(), story(22, A).with_columns(author=pl.lit(None, pl.String)))["authors"].to_list() == [12]


@pytest.mark.parametrize("places", [[A] * 60, PLACES * 5])
@pytest.mark.parametrize(
    "text",
    [
        pl.lit(SLOGAN),
        pl.lit("The best zeppelin ever"),
        pl.format(f"@u{{}} {SLOGAN} {{}} https://t.example/{{}}", *[pl.int_range(60)] * 3),
        pl.format(f"{{}} {SLOGAN}", "text"),
        pl.format(f"{SLOGAN} #ballast {{}}", pl.col("text").str.head(5)),
    ],
)
def test_a_copy_and_paste_campaign_raises_nothing(text, places):
    campaign = story(22, A, size=60, each=0).with_columns(text=text, location=pl.Series(places))
    assert alerts(background(), campaign).is_empty()


def test_a_weekly_thread_raises_nothing_but_the_same_on_another_day_does():
    threads = [story(day, A, size=size) for day, size in zip((1, 8, 15, 22), (18, 22, 16, 21), strict=True)]
    assert alerts(background(), *threads).is_empty()
    assert alerts(background(), *threads[:3], story(20, A, size=30))["day"].to_list() == [20]


@pytest.mark.parametrize(
    "collected",
    [
        since(22) | (pl.int_range(pl.len()) % 5 == 0),
        ~since(22) | (pl.int_range(pl.len()) % 5 == 0),
        since(22) | (pl.col("location") != A) | (pl.int_range(pl.len()) % 8 == 0),
        since(22) | (pl.col("location") > C),
        ~since(22) | (pl.col("location") > C),
        since(22) | ~since(12) | (pl.col("location") > C),
        since(23) | ~since(19),
        ~since(22.1),
    ],
    ids=["more", "fewer", "more in one place", "new places", "lost places", "returning places", "gap", "unfinished"],
)
def test_a_change_in_collection_raises_nothing(collected):
    posts = background(per_day=1000).with_columns(text=pl.format("{} {}", "location", "text"))
    assert alerts(posts.filter(collected)).is_empty()


@pytest.mark.parametrize("collected", [since(9), since(22), ~since(22)], ids=["settling", "new", "lost"])
def test_a_platform_that_starts_or_stops_hides_no_event_and_is_none(collected):
    def speaking(posts, name):
        return posts.with_columns(platform=pl.lit(name), text=pl.col("text").str.replace_all("x", name))

    one, other = speaking(background(), "one"), speaking(background(per_day=1500, seed=1), "other").filter(collected)
    raised = alerts(one, other, speaking(story(23, A, size=20), "one"))
    assert raised.select("day", "locations").rows() == [(23, [A])]


def test_an_event_over_neighbours_and_days_keeps_one_id():
    event = [story(day, place, size=size) for day in (21, 22, 23) for place, size in ((B, 30), (A, 20), (C, 20))]
    other = story(22, PLACES[-1], words=[f"{word}y" for word in STORY])
    raised = alerts(background(), *event, other)
    assert raised["id"].n_unique() == 2
    days = raised.filter(pl.col("locations").list.first() == B)
    assert days.select("day", "state").rows() == [(21, "new"), (22, "continuing"), (23, "continuing")]
    assert sorted(days["locations"][0]) == [A, B, C]


def test_national_news_is_one_alert_for_the_whole_area():
    news = [story(22, place, size=3 + number % 5) for number, place in enumerate(PLACES)]
    assert alerts(background(), *news)["locations"].to_list() == [[]]
    assert alerts(background(), *news, watch=(A, B)).is_empty()
    assert alerts(background(), *news, watch=PLACES)["locations"].to_list() == [[]]


def test_unplaced_posts_count_for_the_whole_area():
    unplaced = background(seed=1).with_columns(location=pl.lit(None, pl.String))
    assert alerts(background(), unplaced, story(22, None, size=30))["locations"].to_list() == [[]]
    assert alerts(unplaced, story(22, None, size=30))["locations"].to_list() == [[]]
    assert alerts(background(), unplaced, story(22, None, size=30), story(22, A, size=10))["locations"].to_list() == [
        [A]
    ]


def test_a_single_place_has_alerts():
    assert alerts(background().filter(location=A), story(22, A))["locations"].to_list() == [[A]]


def test_places_outside_the_watch_give_no_candidates():
    parts = background(), story(22, A, size=40), story(24, C, words=[f"{word}y" for word in STORY])
    assert set(scan(*parts, watch=(C,))[0]["locations"].explode().drop_nulls()) == {C}
    assert alerts(*parts, watch=(C,))["day"].to_list() == [24]


def test_an_event_of_a_topic_is_one_alert_with_that_topic():
    event = story(22, A).with_columns(pl.col("text") + " airship")
    raised = alerts(background(), event, story(24, C, words=[f"{word}y" for word in STORY]), topics=["airship"])
    assert raised.select("day", "topic").rows() == [(22, "airship"), (24, None)]


def test_by_hour_evidence_adds_up_and_habits_follow_the_time_of_day():
    habit = [f"{word}y" for word in STORY]
    mornings = [story(day + 7 / 24, C, size=8, words=habit, length=1 / 12) for day in range(8)]
    trickle = [story(6.5 + hour / 24, A, size=2, length=1 / 24) for hour in range(3)]
    evening = story(7 + 20 / 24, C, size=16, words=habit, length=1 / 24)
    raised = alerts(background(days=8, per_day=720), *mornings, *trickle, evening, clock=HOUR)
    firsts = raised.filter(pl.col("authors") > 3).unique("id", maintain_order=True, keep="first")
    assert firsts["locations"].to_list() == [[A], [C]]
    assert 6.5 < firsts["day"][0] < 6.5 + 2.5 / 24
    assert raised.filter(id=firsts["id"][0])["authors"].max() == 6


def test_by_week():
    raised = alerts(background(days=56, per_day=120), story(50, A, size=20, length=3), clock=WEEK)
    assert raised.select("day", "locations").rows() == [(49, [A])]


def test_daily_alerts_start_within_three_weeks():
    assert alerts(background(), story(17, A))["day"].to_list() == [17]


@pytest.fixture(scope="module")
def eventful():
    event = story(22, A).with_columns(id=pl.format("e{}", pl.int_range(12)))
    replies = story(22, A, words=["ouch"], each=1).with_columns(reply_to=pl.format("e{}", pl.int_range(12) % 3))
    talkers = story(23, B, size=30).with_columns(author=pl.format("t{}", pl.int_range(30) % 7))
    return pl.concat([background(), event, replies, talkers, event.drop("id").head(3)], how="diagonal")


def test_candidates_depend_on_neither_the_key_nor_the_order_of_rows(eventful):
    one, other = (scan(eventful, key=key, topics=["ropes"])[0].drop("examples", "members") for key in (0, 1))
    assert one.height > 5
    assert_frame_equal(one, other, check_exact=True)


@pytest.mark.parametrize("clock", [DAY, HOUR])
def test_candidates_do_not_depend_on_how_the_work_is_split(eventful, clock, monkeypatch):
    scanner = pickle.loads(pickle.dumps(TermDetector(clock)))
    posts = periods(eventful.filter(since(19), ~since(24)) if clock == HOUR else eventful, clock=clock)
    summaries = summarise(scanner, posts)
    ready = list(summaries)[scanner.warm_up :]
    whole = list(scanner.scan(ready, summaries.get))
    assert stack(whole, CANDIDATES)["period"].is_sorted()
    monkeypatch.setattr(detector, "BATCH_PERIODS", 3)
    monkeypatch.setattr(detector, "STACK_USES", 1)
    monkeypatch.setattr(summary, "_MAX_TABLE_BITS", 10)
    summaries = summarise(scanner, posts)
    pieces = [part for run in (ready[:1], ready[1:8], ready[8:]) for part in scanner.scan(run, summaries.get)]
    assert stack(whole, CANDIDATES).height
    assert_frame_equal(stack(whole, CANDIDATES), stack(pieces, CANDIDATES), check_exact=True)


def test_later_posts_change_no_earlier_alert(eventful):
    numbered = eventful.with_columns(pl.col("id").fill_null(pl.int_range(pl.len()).cast(pl.String)))
    early, late = (raise_alerts(*scan(posts), DAY, 2) for posts in (numbered.filter(~since(23)), numbered))
    assert early.height
    assert_frame_equal(early, late.filter(pl.col("period") < DAY.period(START) + 23), check_exact=True)


@pytest.mark.parametrize("texts", [[], [""], ["the and of", "@someone 12"]])
@pytest.mark.parametrize("clock", [DAY, HOUR])
def test_periods_without_terms_are_harmless(texts, clock):
    scanner, posts = TermDetector(clock), periods(background(days=4 if clock == HOUR else 14), clock=clock)
    last = list(posts)[-5:]
    blank = periods(frame([0] * 2, (texts * 2 or ["", ""])[:2], ["a", "b"], [A, None]), clock=clock).popitem()[1]
    posts |= dict.fromkeys(last, blank.where(np.arange(2) < len(texts)))
    (found,) = scanner.scan(last, summarise(scanner, posts, ["flu"]).get)
    assert found.is_empty()
    assert found.schema == CANDIDATES
