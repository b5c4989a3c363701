"""What a workspace makes of tables that need a particular reading."""

import tomllib
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from support import stored

import groundswell as gs
from groundswell.cli.init import write_settings
from groundswell.core.clock import Clock
from groundswell.forecast.outcomes import as_weeks
from groundswell.forecast.records import topic_events
from groundswell.pipeline import count_files, ingest
from groundswell.pipeline.forecast import topic_of
from groundswell.pipeline.inputs import read_inputs
from groundswell.places import Locator
from groundswell.settings import validate
from groundswell.sources.layouts import PLAIN, layouts
from groundswell.sources.posts import cells, reading

SATURDAYS = [date(2023, 1, 7) + timedelta(weeks=week) for week in range(12)]


def initialised(folder, *lines):
    (folder / "f.csv").write_text("\n".join(lines) + "\n")
    said = write_settings(folder, ["f.csv"], [], [], "UTC")
    return said, validate(tomllib.loads((folder / "groundswell.toml").read_text()), "")


def events_of(folder, settings):
    (name,) = settings.topics
    events = read_inputs(folder, settings).events[name]
    return topic_events(topic_of(settings, name), events, Locator(settings.places.level or "state"), [])[0]


def test_weekly_counts_are_added_up_and_stay_weekly(tmp_path):
    rows = [f"{day},Kenya,Nairobi,Protests,{kind},2" for day in SATURDAYS for kind in ("Peaceful", "Dispersed")]
    rows += [f"{SATURDAYS[1]},Kenya,Mombasa,Riots,Mob,1", f"{SATURDAYS[2]},Kenya,Mombasa,Battles,Clash,7"]
    _, settings = initialised(tmp_path, "WEEK,COUNTRY,ADMIN1,EVENT_TYPE,SUB_EVENT_TYPE,EVENTS", *rows)
    events = events_of(tmp_path, settings)
    assert (settings.places.level, events.clock.unit, events.is_list) == ("state", "week", False)
    assert events.records["value"].to_list() == [0, 1, *[0] * 10, *[4] * 12]


def test_one_of_several_series_must_be_chosen(tmp_path):
    rows = [f"Malta,2023-W{week:02},{name},{week}" for week in range(1, 13) for name in ("ILI", "ARI")]
    said, settings = initialised(tmp_path, "countryname,yearweek,indicator,value", *rows)
    assert "several series: 'ARI' and 'ILI'" in said and settings.places.level == "country"
    assert events_of(tmp_path, settings).records.height == 12
    unchosen = validate({"topics": {"f": {"events": "f.csv"}}, "places": {"level": "country"}}, "")
    with pytest.raises(gs.InputError, match=r'topics\.f\.types = \["ARI"\]'):
        events_of(tmp_path, unchosen)


def test_init_asks_for_the_place_and_the_value(tmp_path):
    said, settings = initialised(tmp_path, "date,admitted,died", *(f"{day},5,1" for day in SATURDAYS))
    assert 'location = "..."' in said and "could be admitted and died" in said
    assert (settings.posts.files, settings.topics["f"].period) == ([], "week")
    answered = {"events": "f.csv", "location": "Ohio", "columns": {"value": "died"}}
    records = events_of(tmp_path, validate({"topics": {"f": answered}}, "")).records
    assert set(records["value"]) == {1} and "Ohio" in records["location"][0]


def test_init_shows_its_reading_of_posts(tmp_path):
    rows = ["2023-01-05 10:00,Hail &amp; wind,al,she/her", "2023-01-05 11:00,Rain,bo,planet earth"]
    said, settings = initialised(tmp_path, "created_at,body,user,location", *rows)
    assert "Columns: time = created_at; text = body; author = user; profile_location = location" in said
    assert "time = 2023-01-05 10:00:00+00:00; text = Hail & wind; author = al; profile_location = she/her" in said
    assert settings.places.level == "state"


def test_one_stray_date_leaves_weekly_rows_weekly():
    days = [*SATURDAYS, SATURDAYS[3] - timedelta(3)]
    counts = pl.DataFrame({"location": "Ohio", "date": days, "keyword": "flu", "count": 1.0})
    week = Clock("week")
    texts, _ = count_files.as_text(
        "flu", counts.with_columns(last_date=pl.col("date") + timedelta(6)), Locator("as-given"), week, week
    )
    assert set(texts[week].coverage["share"]) == {1}
    records = as_weeks(counts.with_columns(last_date="date", time=None, event=1), spread=False)
    assert records["last_date"].to_list() == [*SATURDAYS, SATURDAYS[3]]


def test_posts_that_an_earlier_release_misread_are_replaced(tmp_path, monkeypatch):
    rows = [f"{10**17 + 9 * n},2022-03-23,19:0{n}:00,-0700,7,RT @bo: Hail &amp; wind {n},4\n" for n in range(5)]
    (tmp_path / "t.csv").write_text("id,date,time,timezone,user_id,tweet,retweet_id\n" + "".join(rows))
    (tmp_path / "groundswell.toml").write_text('[posts]\nfiles = ["t.csv"]\n')
    with monkeypatch.context() as earlier:
        earlier.setattr(ingest, "_READERS", 1)
        earlier.setattr(reading, "layout_of", lambda table, kind: (PLAIN, layouts(kind)[PLAIN]))
        earlier.setattr(cells, "plain_text", lambda text: text)
        gs.Workspace(tmp_path).ingest()
    assert stored(tmp_path)["time"].min() == datetime(2022, 3, 23, 19, tzinfo=UTC)
    gs.Workspace(tmp_path).ingest()
    assert stored(tmp_path).sort("time").select("time", "text").rows() == [
        (datetime(2022, 3, 24, 2, n, tzinfo=UTC), f"Hail & wind {n}") for n in range(5)
    ]
