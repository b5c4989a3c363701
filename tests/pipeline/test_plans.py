from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import configure, day, stream, workspace

import groundswell as gs
from groundswell.core.clock import Clock
from groundswell.core.schema import POSTS, REMOVALS, conform
from groundswell.pipeline import count, periods, saved
from groundswell.settings import Settings
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox, Store

DAYS = Clock("day")
FIRST = DAYS.period(day(0))  # Monday 1 January 2024
SATURDAY = date(2024, 1, 13)
CHATTER = stream(days=11, per_day=6, events=()).with_columns(location=pl.lit("Michigan"))


def posts(*rows, **columns):
    """From the day of each, its author, its location and its text."""
    table = pl.DataFrame(rows, ["time", "author", "location", "text"], orient="row")
    times = [day(number + 0.5) + timedelta(minutes=at) for at, number in enumerate(table["time"])]
    return table.with_columns(time=pl.Series(times), id=pl.format("{}-{}", "author", "time"), **columns)


CALLS = posts(
    (7, "ann", "Michigan", "Rally at the Capitol this Saturday, hosted by @riverkeepers, https://example.org/rally"),
    (7, "ann", "Michigan", "Do come to the rally on January 13"),
    (8, "bob", "Michigan", "Protest in Lansing on Saturday, 12 Elm Street"),
    (8, "copier", "Michigan", "Protest in Lansing on Saturday, 12 Elm Street"),
    (9, "cat", "Austin", "Teachers strike on Friday"),
    (9, "dan", "Austin", "Vigil tonight at 8pm"),
)


def run(folder, *tables, settings=""):
    workspace(folder, pl.concat([CHATTER, *tables], how="diagonal_relaxed"), settings).run()
    return shown(folder)


def results(folder):
    return saved.load_results(Settings(), Store(folder / "store").cache)


def shown(folder):
    return results(folder).plans.select(pl.col("date").dt.day(), "place", "authors").rows()


@pytest.fixture
def counted(monkeypatch):
    """The `Counts` of each run."""
    made, original = [], count.count
    monkeypatch.setattr(count, "count", lambda *given: made.append(original(*given)) or made[-1])
    return made


def test_the_calendar_joins_posts_and_names_nobody(tmp_path):
    assert run(tmp_path, CALLS) == [(12, "Austin, Texas", 1), (13, "Lansing, Michigan", 2)]
    row = pl.read_csv(tmp_path / "out/plans.csv").row(1, named=True)
    assert (row["kinds"], row["since"], row["location"]) == ("rally;protest", "2024-01-08", "Michigan")
    report = (tmp_path / "out/report.html").read_text()
    assert "Lansing, Michigan" in report
    assert not [word for word in ("riverkeepers", "example.org", "Elm Street") if word in report]


def test_counts_by_any_clock_leave_out_reposts_and_copies(tmp_path, counted):
    reposts = posts(*((8, f"fan{n}", "Michigan", f"So true{'!' * n} no {n}: rally on Saturday") for n in range(5)))
    run(tmp_path, CALLS, reposts.with_columns(repost_of=pl.lit("bob-8")))
    days = counted[-1].plans(DAYS).with_columns(pl.col("period", "planned") - FIRST)
    assert days.rows() == [(7, "Michigan", 12, 1), (8, "Michigan", 12, 1), (9, "Austin", 9, 1), (9, "Austin", 11, 1)]
    week = Clock("week").period(SATURDAY)
    assert counted[-1].plans(Clock("week")).rows() == [(week, "Austin", week, 2), (week, "Michigan", week, 2)]


@pytest.mark.parametrize("settings", ["", 'period = "week"', '[places]\nlevel = "city"'])
def test_later_posts_change_no_earlier_row(tmp_path, counted, settings):
    later = posts(
        (10, "bob", "Lansing", "The rally on Saturday is cancelled"),
        (10, "eve", "Lansing", "Protest in Lansing on Saturday, 12 Elm Street"),
        (10, "cat", "Austin", "I live in Dallas, Texas"),
    )
    early = pl.concat([CHATTER.filter(pl.col("time") < day(10)), CALLS], how="diagonal")
    workspace(tmp_path / "early", early, settings).run()
    run(tmp_path / "late", CALLS, later, settings=settings)
    before, after = (counts.plans(DAYS) for counts in counted)
    assert 0 < before.height < after.height
    assert_frame_equal(before, after.filter(pl.col("period") < FIRST + 10))
    found = gs.find_plans(CALLS)
    assert_frame_equal(found, gs.find_plans(pl.concat([later, CALLS.reverse()])).head(found.height))


def test_the_calendar_follows_until_watch_and_mutes(tmp_path):
    run(tmp_path, CALLS)
    gs.Workspace(tmp_path).run(until=day(8))
    assert shown(tmp_path) == [(13, "Michigan", 1)]
    assert run(tmp_path, CALLS, settings='[places]\nwatch = ["Texas"]') == [(12, "Austin, Texas", 1)]
    assert run(tmp_path, CALLS, settings='[detect]\nmute = ["@cat", "example.org", "@ann"]') == [
        (13, "Lansing, Michigan", 1)
    ]


def test_a_watched_town_is_told_of_a_gathering_in_its_whole_state(tmp_path):
    calls = posts((9, "a", None, "Teachers strike in Texas on Friday"), (9, "b", None, "Strike in Ohio on Friday"))
    town = posts((9, "c", None, "Lovely day in Houston, Texas"))
    assert run(tmp_path, calls, town, settings='[places]\nlevel = "city"\nwatch = ["Houston"]') == [(12, "Texas", 1)]


def test_a_gathering_that_is_called_off_stays_with_that_said(tmp_path):
    run(tmp_path, CALLS, posts((10, "eve", "Austin", "Friday's strike has been called off")))
    assert results(tmp_path).plans["called_off"].to_list() == [1, 0]
    assert "Called off, 1 says" in (tmp_path / "out/report.html").read_text()


def test_posts_that_may_not_be_quoted_count_but_reveal_nothing_alone(tmp_path):
    space = workspace(tmp_path, CHATTER)
    refused = pl.when(pl.col("author") != "ann").then(pl.lit("refused"))
    Inbox(tmp_path / "store").publish("test", Batch(conform(CALLS.with_columns(quoting=refused), POSTS)), None, None)
    space.run()
    assert shown(tmp_path) == [(13, "Lansing, Michigan", 2)]
    assert space.results.notes["text"].str.contains("leaves out 1 announced gathering").any()


def test_a_deleted_post_leaves_the_calendar_without_a_recount(tmp_path, monkeypatch):
    run(tmp_path, CALLS.with_columns(platform=pl.lit("bluesky")))
    notice = conform(pl.DataFrame({"kind": "post", "value": ["cat-9"]}), REMOVALS)
    Inbox(tmp_path / "store").publish("test", Batch(POSTS.to_frame(), removals=notice), None, None)
    monkeypatch.setattr(periods.plans, "read_plans", None)
    gs.Workspace(tmp_path).run()
    assert shown(tmp_path) == [(13, "Lansing, Michigan", 2)]
    monkeypatch.undo()
    gs.Workspace(tmp_path).forget(author="ann")
    gs.Workspace(tmp_path).run()
    assert shown(tmp_path) == [(13, "Lansing, Michigan", 1)]


def test_plans_outlive_their_posts_without_their_authors(tmp_path, counted):
    calls = posts((1, "ann", "Austin", "Rally on February 20"), (1, "bob", "Austin", "Big protest on Feb 20"))
    chatter = stream(days=40, per_day=6, events=()).with_columns(location=pl.lit("Michigan"))
    whole = run(tmp_path, calls, CALLS, chatter)
    before = counted[-1].plans(DAYS)
    configure(tmp_path, "[privacy]\nretention_days = 24")
    gs.Workspace(tmp_path).run()
    assert shown(tmp_path) == whole == [(20, "Austin, Texas", 2)]
    assert_frame_equal(counted[-1].plans(DAYS), before)
    assert counted[-1].plan_posts.select(pl.col("id").count(), pl.max("author")).row(0) == (0, 3)


def test_the_setting_turns_it_all_off(tmp_path, counted):
    run(tmp_path, CALLS)
    configure(tmp_path, "[privacy]\ngatherings = false")
    gs.Workspace(tmp_path).run()
    assert results(tmp_path).plans is None
    assert counted[-1].plans(DAYS).is_empty()
    assert not [*tmp_path.glob("out/plans.csv"), *tmp_path.glob("store/derived/plans/*")]
    assert "Lansing" not in (tmp_path / "out/report.html").read_text()
