"""`run` remembers the versions of a file, whatever a user does to it."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from support import cli, configure

import groundswell as gs
from groundswell.pipeline.inputs import read_inputs
from groundswell.pipeline.versions import remember
from groundswell.settings import load_settings
from groundswell.sources.events.versions import CONTENT
from groundswell.store import Store

TOPIC = '[posts]\n[places]\nlevel = "as-given"\n[topics.flu]\nperiod = "week"\nmethod = "base-rate"\n'


def week(number):
    return date(2024, 1, 7) + timedelta(weeks=number)


def table(first=0, last=30, places=("Ohio",), base=100, **changes):
    """`w29=5` changes a week's value, and `w29=None` takes out its row."""
    rows = [(place, week(n), changes.get(f"w{n}", base + n)) for place in places for n in range(first, last)]
    return pl.DataFrame(rows, ["location", "date", "value"], orient="row").drop_nulls()


@pytest.fixture
def see(tmp_path):
    """Shows a table to the step in a week, and returns the events."""

    def see(rows, when, name="flu.csv", settings=""):
        rows.write_csv(tmp_path / name)
        configure(tmp_path, f'{TOPIC}events = "{name}"\n{settings}')
        settings, store = load_settings(tmp_path), Store(tmp_path / "store")
        read = read_inputs(tmp_path, settings)
        with store.writing():
            see.inputs = remember(tmp_path, settings, read, store, week(when))
            store.commit()
        see.kept, events = store.manifest.kept, see.inputs.events["flu"]
        assert events.records.select(CONTENT).equals(read.events["flu"].records.select(CONTENT))
        return events

    return see


def dated(events):
    return sorted(events.versions.drop_nulls("as_of").select("value", "as_of").rows())


def earlier(events):
    return events.earlier.select("value", "as_of", "replaced").sort("value").rows()


def test_newer_downloads_under_any_name(see):
    assert dated(see(table(), 30)) == []
    kept = see.kept
    see(table(), 31)
    assert see.kept == kept
    see(table(last=31, w29=5, w10=None), 32)
    events = see(table(last=32, w29=6, w10=None), 33, "flu (1).csv")
    assert earlier(events) == [(5, week(32), week(33)), (110, None, week(32)), (129, None, week(32))]
    assert dated(events) == [(5, week(32)), (6, week(33)), (130, week(32)), (131, week(33))]
    assert sorted(events.known_on(week(31)).records["value"]) == list(range(100, 130))
    assert len(see.kept) == 1


def test_more_history_and_places_were_known_all_along(see):
    see(table(first=10, w15=None), 30)
    assert dated(see(table(last=31, places=("Ohio", "Utah")), 31)) == [(130, week(31))] * 2
    assert len(dated(see(table(last=90, places=("Ohio", "Utah")), 90))) == 2 + 2 * 8


def test_a_typo_that_is_fixed_on_its_day_leaves_nothing(see):
    see(table(w3=9999), 30)
    assert see(table(), 30).versions.height == 30
    see(table(last=31, w3=7, w30=9999), 31)
    events = see(table(last=31), 31)
    assert (dated(events), earlier(events)) == ([(130, week(31))], [])


def test_the_latest_weeks_alone_withdraw_nothing(see):
    see(table(), 30)
    see(table(w2=5), 31)
    assert earlier(see(table(28, 32, w28=1, w29=2), 32)) == [(128, None, week(32)), (129, None, week(32))]
    assert "28 records" in see.inputs.notes[-1].text
    events = see(table(last=32, w2=5, w28=1, w29=2), 33)
    assert [row[0] for row in earlier(events)] == [102, 128, 129]
    assert events.records["as_of"].max() == week(32)


@pytest.mark.parametrize("other", [{}, {"name": "other.csv"}, {"settings": 'columns = { value = "value" }'}])
def test_other_records_start_afresh_and_lose_nothing(see, other):
    see(table(), 30)
    see(table(w29=5), 31)
    events = see(table(base=500), 32, **other)
    assert (dated(events), earlier(events)) == ([], [])
    assert earlier(see(table(w29=5), 33)) == [(129, None, week(31))]


def test_rows_keep_their_own_as_of(see):
    def issued(rows, **changes):
        return rows.with_columns(as_of=pl.col("value").replace_strict(changes.get("on", {}), default=week(30)))

    see(issued(table()), 40)
    events = see(issued(table(w29=5), on={5: week(33), 100: week(33)}), 40)
    assert earlier(events) == [(129, week(30), week(33))]
    assert events.records.filter(pl.col("as_of") != week(30))["value"].to_list() == [5]


def test_a_list_gains_late_reports_and_loses_wrong_ones(see):
    def protests(*days):
        return pl.DataFrame({"location": "Ohio", "date": [week(0) + timedelta(n) for n in days]})

    see(protests(0, 4, 9, 20), 3)
    events = see(protests(0, 9, 9, 12, 20, 27), 4)
    assert sorted(events.known_on(week(3)).records["date"]) == protests(0, 4, 9, 20)["date"].to_list()


def test_a_replay_has_the_versions_of_events_and_series(see):
    settings = 'series = { again = { file = "flu.csv" } }'
    see(table(), 30, settings=settings)
    see(table(last=31, w20=5), 31, settings=settings)
    then = see.inputs.before(datetime(2024, 8, 6, tzinfo=UTC), "UTC")
    for events in (then.events["flu"], then.series["flu"]["again"]):
        assert sorted(events.versions["value"]) == list(range(100, 130))


def test_only_a_run_stores_versions_and_a_new_snapshot_starts_one(tmp_path):
    def remembered():
        return [name for name in Store(tmp_path / "store").manifest.kept if name.startswith("versions/")]

    (tmp_path / "flu").mkdir()
    table().write_csv(tmp_path / "visits.csv")
    for last in (29, 30):
        table(last=last).write_csv(tmp_path / f"flu/{week(last)}.csv")
    assert "2 dated snapshots" in cli(tmp_path, "init", "flu", check=True).stdout
    assert load_settings(tmp_path).topics["flu"].events == "flu"
    configure(tmp_path, TOPIC + 'events = "flu"\nseries.visits.file = "visits.csv"')
    space = gs.Workspace(tmp_path)
    space.run(until=str(week(30)))
    space.status()
    assert not remembered()
    space.run()
    assert len(remembered()) == 1
    latest = space.forecasts()["date"].max()
    table(last=31).write_csv(tmp_path / f"flu/{week(31)}.csv")
    space.run()
    assert space.forecasts()["date"].max() == latest + timedelta(7)
