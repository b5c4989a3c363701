"""What a file or a folder says was known on each day."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import groundswell as gs
from groundswell.sources.events import load_events


def day(number):
    return date(2024, 1, 6) + timedelta(number)


def values(events, on=None, column="value"):
    return sorted((events.known_on(day(on)) if on is not None else events).records[column])


def releases():
    """Weekly releases of two ages in two places. Values take few levels, so that some return to an earlier one."""
    rng = np.random.default_rng(0)
    rows = [
        (place, day(7 * week), age, int(rng.integers(3)), day(7 * release + 4))
        for release in range(10)
        for week in range(release + 1)
        for place in ("Ohio", "Utah")
        for age in ("young", "old")
    ]
    return pl.DataFrame(rows, ["location", "date", "age", "value", "as_of"], orient="row")


@pytest.mark.parametrize("header", ["value", "events"])
@pytest.mark.parametrize("form", ["releases", "changes", "folder"])
def test_each_day_has_the_rows_of_its_release(tmp_path, form, header):
    full, path = releases(), tmp_path / "records.csv"
    changed = pl.col("value").ne_missing(pl.col("value").shift().over("location", "date", "age"))
    table = (full.filter(changed) if form == "changes" else full).rename({"value": header})
    if header == "events":  # counts to be added, parted by a column that no field holds
        table = table.rename({"location": "country", "date": "week", "age": "disorder_type"})
    if form == "folder":
        path = tmp_path
        for (known,), rows in table.group_by("as_of"):
            rows.drop("as_of").write_csv(tmp_path / f"target_{known}.csv")
    else:
        table.sample(fraction=1, shuffle=True, seed=0).write_csv(path)
    events = load_events(path)
    assert (events.shape, events.measure) == ("status", "count" if header == "events" else None)
    assert events.known_on(day(3)).records.is_empty()
    assert events.versions.height <= full.filter(changed).height
    for (known,), rows in full.group_by("as_of"):
        for then in (events.known_on(known), events.known_on(known + timedelta(6))):
            columns = ["location", "date", "value"]
            assert sorted(then.records.select(columns).rows()) == sorted(rows.select(columns).rows())
            assert (then.earlier["replaced"] <= known).all()
    if header == "value":
        assert set(events.records["type"]) == {"young", "old"}


def test_a_repeat_is_dropped_and_a_label_of_the_release_makes_no_series(file):
    rows = ["1,2024-01-08,early", "1,2024-01-15,early", "2,2024-01-22T08:00,late", "3,2024-01-22T17:00,late"]
    path = file("location,date,value,Release Date,stage", *(f"Ohio,2024-01-06,{row}" for row in rows))
    assert gs.read_events(path).select("value", "as_of", "type").rows() == [(3, day(16), None)]
    found = gs.read_events(path, versions=True).select("value", "as_of", "replaced").rows()
    assert found == [(1, day(2), day(16)), (3, day(16), None)]


def test_versions_without_dates_leave_the_last(file):
    events = load_events(file("location,date,value,as_of", "Ohio,2024-01-06,1,9", "Ohio,2024-01-06,2,10"))
    assert events.versions.select("value", "as_of").rows() == [(2, None)]
    assert "holds no dates" in events.warnings[0]


def test_a_release_may_spell_a_place_in_another_case(file):
    path = file("location,date,value,as_of", "Ohio,2024-01-06,1,2024-01-08", "OHIO,2024-01-06,2,2024-01-15")
    assert values(load_events(path)) == [2]


@pytest.mark.parametrize(
    ("header", "cell", "known"),
    [
        ("issue", "202402", date(2024, 1, 19)),
        ("version", "2024-01-10", day(4)),
        ("issue", "wages", None),
        ("version", "2", None),
        ("release_date", "2024-01-06", None),
        ("as_of", "2024-01-06", day(0)),
    ],
)
def test_headers_of_as_of(file, header, cell, known):
    events = load_events(file(f"location,date,{header}", f"Ohio,2024-01-06,{cell}"))
    assert (events.records["as_of"].to_list(), events.warnings) == ([known], ())


def test_a_column_named_as_the_date_is_no_as_of_and_an_unreadable_one_is_reported(file):
    path = file("location,report_date", "Ohio,2024-01-06")
    assert load_events(path, columns={"date": "report_date"}).records["as_of"].to_list() == [None]
    events = load_events(file("location,date,as_of", "A,2024-01-06,2024-01-07", "B,2024-01-06,", "C,2024-01-06,soon"))
    assert events.records["as_of"].to_list() == [day(1), None]
    assert "'soon'" in events.warnings[0]


def test_lists(file):
    reported = ["Ohio,2024-01-06,2024-01-07", "Ohio,2024-01-06,2024-01-09", "Utah,2024-01-06,2024-01-08"]
    events = load_events(file("location,date,as_of", *reported))
    assert [values(events, on, "location") for on in (1, 3)] == [["Ohio"], ["Ohio", "Ohio", "Utah"]]
    by_place = (f"39,Ohio,{day(n)},{day(n + 1)}" for n in range(3))
    assert load_events(file("id,location,date,as_of", *by_place)).records.height == 3
    twice = [f"Ohio,2024-01-06,{day(known)}" for known in (1, 1, 8, 8)]
    assert values(load_events(file("location,date,as_of", *twice)), column="as_of") == [day(1), day(1)]
    revised = file(
        "event_id,location,date,killed,as_of", "a,Ohio,2024-01-06,1,2024-01-07", "a,Utah,2024-01-05,4,2024-01-09"
    )
    events = load_events(revised, columns={"value": "killed"})
    assert (events.shape, values(events, 1), values(events)) == ("list", [1], [4])


@pytest.mark.parametrize("state", ["stateName", "state"])
def test_fema_records_are_known_from_their_declaration(file, state):
    rows = [f"{known},{day(known)}T00:00:00.000Z,2024-01-06T00:00:00.000Z,Flood,OH" for known in (3, 40)]
    events = load_events(file(f"disasterNumber,declarationDate,incidentBeginDate,incidentType,{state}", *rows))
    assert [len(values(events, on, "date")) for on in (2, 3, 40)] == [0, 1, 2]


def test_a_snapshot_withdraws_only_what_its_dates_span(tmp_path, file):
    file("location,date", *(f"Ohio,{day(n)}" for n in (0, 2, 3, 3, 5)), name="20240112.csv")
    file("location,date", *(f"Ohio,{day(n)}" for n in (2, 3, 8)), name="events 2024-01-16.csv")
    file("How these were made", name="README.txt")
    events = load_events(tmp_path)
    assert values(events, column="date") == [day(n) for n in (0, 2, 3, 8)]
    assert events.earlier.select("date", "as_of", "replaced").rows() == [(day(n), day(6), day(10)) for n in (3, 5)]
    file("location,date", f"Utah,{day(0)}", name="2024-01-20.csv")
    file("location,date", f"Utah,{day(3)}", name="2024-01-21.csv")
    assert not load_events(tmp_path).warnings
    file("location,date", *(f"Iowa,{day(n)}" for n in range(9)), name="2024-01-22.csv")
    file("location,date", f"Utah,{day(0)}", f"Utah,{day(8)}", name="2024-01-23.csv")
    assert "2024-01-23.csv, and count as withdrawn" in load_events(tmp_path).warnings[0]


@pytest.mark.parametrize(
    ("names", "said"),
    [([], "holds no snapshot"), (["2024-13-01.csv"], "no date in its name"), (["a_2024-01-06", "20240106"], "both")],
)
def test_a_bad_folder_is_refused(tmp_path, file, names, said):
    for name in names:
        file("location,date", "Ohio,2024-01-01", name=name)
    with pytest.raises(gs.InputError, match=said):
        load_events(tmp_path)


@pytest.mark.parametrize(
    ("header", "row", "step", "shape"),
    [
        ("event_date,event_type,country,admin1,n", "{},Riots,Mali,Gao,2", 1, "list"),
        ("date_start,type_of_violence,country,n", "{},1,Mali,2", 7, "list"),
        ("date,location,title,n", "{},Gao,A march,2", 3, "list"),
        ("date,location,type,n", "{},Gao,riot,2", 20, "list"),
        ("date,location,deaths", "{},Gao,2", 3, "list"),
        ("date,location,deaths", "{},Gao,2", 1, "status"),
        ("date,location,deaths", "{},Gao,2", 14, "status"),
        ("date,location,type,n", "{},Gao,flu,2", 3, "status"),
        ("date,location,n", "{},Gao,2", 20, "status"),
    ],
)
def test_a_named_value_leaves_a_list_a_list(file, header, row, step, shape):
    path = file(header, *(row.format(day(n * step)) for n in range(12)))
    events = load_events(path, columns={"value": header.rpartition(",")[2]})
    assert (events.shape, values(events)) == (shape, [2] * 12)


def test_storm_damage_is_a_number(file):
    rows = [f"Hail,ADAMS,OHIO,01/06/2024,{damage}" for damage in ("0.00K", "2.5K", "1M")]
    events = load_events(file("event_type,cz_name,state,begin_date,damage", *rows), columns={"value": "damage"})
    assert (events.shape, values(events)) == ("list", [0, 2500, 1e6])


def test_a_series_is_never_a_list(file):
    for header in ("location,date,type,value", "location,date,note,anomaly"):
        events = load_events(file(header, "Ohio,2024-01-06,x,-1.5", "Ohio,2024-03-01,x,2"), shape="status")
        assert (events.shape, values(events)) == ("status", [-1.5, 2])
    with pytest.raises(gs.InputError, match="must hold a number"):
        load_events(file("location,date", "Ohio,2024-01-06"), shape="status")
