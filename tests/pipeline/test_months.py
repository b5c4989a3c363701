"""A topic's text by month, and from weekly and monthly count files."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from support import cli, stream, workspace

import groundswell as gs
from groundswell.core import words
from groundswell.core.clock import Clock
from groundswell.pipeline.count_files import as_text
from groundswell.pipeline.inputs import read_inputs
from groundswell.places import Locator
from groundswell.settings import load_settings
from groundswell.store import Store, retention
from groundswell.text.topic_text import TOPIC_TABLE

MONTH = Clock("month", "Asia/Kolkata")


def test_months_are_consecutive_and_called_by_their_first_day():
    firsts = [date(year, month, 1) for year in range(1968, 1973) for month in range(1, 13)]
    periods = pl.DataFrame({"day": firsts}).select(period=MONTH.of_dates(pl.col("day") + timedelta(27)))
    assert periods["period"].to_list() == list(range(-24, 36)) == [MONTH.period(day) for day in firsts]
    assert periods.select(MONTH.dates(pl.col("period")))["period"].to_list() == firsts
    assert [MONTH.label(period) for period in range(-24, 36)] == list(map(str, firsts))
    assert MONTH.start(1) == datetime(1970, 1, 31, 18, 30, tzinfo=UTC)
    assert (MONTH.period(MONTH.start(1)), words.during(MONTH, 1)) == (1, "in Feb 1970")


def counted(folder, header, dates, count, unit, until=None):
    (folder / "n.csv").write_text(
        "\n".join([f"location,{header},keyword,count", *(f"A,{d},flu,{count}" for d in dates)])
    )
    workspace(folder, settings='[topics.flu]\ncounts = "n.csv"')
    inputs, clock = read_inputs(folder, load_settings(folder)), Clock(unit)
    counts = (inputs.before(until, "UTC") if until else inputs).counts["flu"]
    text = as_text("flu", counts, Locator("as-given"), clock, Clock())[0][clock]
    rows = text.counts.join(text.coverage, "period").sort("period")
    return rows.select(clock.labels(pl.col("period")), pl.col("count", "share").round(2)).rows()


def every(step, first, number):
    return [date.fromisoformat(first) + timedelta(step * n) for n in range(number)]


def test_count_files_by_month(tmp_path):
    january, february = ("2024-01-01", 31, 1), ("2024-02-01", 29, 1)
    assert counted(tmp_path, "date", every(1, "2024-01-01", 60), 1, "month") == [january, february]
    weekly = counted(tmp_path, "week", every(7, "2023-12-31", 9), 7, "month")
    assert weekly == [january, february, ("2024-03-01", 6.2, 0.2)]
    for header, dates in [("month", ["2024-01", "2024-02"]), ("year,month", ["2024,1", "2024,2"])]:
        assert counted(tmp_path, header, dates, 5, "month") == [("2024-01-01", 5, 1), ("2024-02-01", 5, 1)]


@pytest.mark.parametrize(
    ("header", "first"),
    [("date", "2024-01-07"), ("Week", "2024-01-08"), ("date", "2024-01-13"), ("week_ending", "2024-01-14")],
)
def test_a_week_of_counts_is_known_once_it_is_over(tmp_path, header, first):
    found = counted(tmp_path, header, every(7, first, 6), 5, "week", until=datetime(2024, 2, 1, tzinfo=UTC))
    assert found == [(str(sunday), 5, 1) for sunday in every(7, "2024-01-07", 3)]


def test_posts_are_counted_and_expire_by_whole_months(tmp_path):
    posts = stream(days=70, per_day=20, events=()).with_columns(pl.col("text") + " zika")
    topic = '[privacy]\nretention_days = 25\n[topics.zika]\nkeywords = ["zika"]\nperiod = "month"\n'
    space = workspace(tmp_path, posts, topic)
    space.run()
    january = posts.filter(pl.col("time").dt.month() == 1).height
    kept = Store(tmp_path / "store").kept(retention.expired_name("topic/zika", "month"), TOPIC_TABLE)
    assert (space.posts, kept.filter(part="static")["count"].sum()) == (posts.height - january, january)
    with pytest.raises(gs.InputError, match="both week and month"):
        workspace(tmp_path, settings=topic + '[topics.b]\nseeds = "b"\nperiod = "week"').run()


def test_init_gives_monthly_files_the_month(tmp_path):
    rows = [f"Ohio,2023-{month:02}-01,{month}" for month in range(1, 13)]
    (tmp_path / "dengue.csv").write_text("\n".join(["location,date,value", *rows]))
    cli(tmp_path, "init", "dengue.csv", check=True)
    assert load_settings(tmp_path).topics["dengue"].period == "month"
