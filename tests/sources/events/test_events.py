import json
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import groundswell as gs
from groundswell.places import Locator
from groundswell.sources.events import RECORDS, load_events

ACLED = "EVENT_ID_CNTY,EVENT_DATE,YEAR,EVENT_TYPE,SUB_EVENT_TYPE,COUNTRY,ADMIN1,LOCATION,LATITUDE,LONGITUDE,TIMESTAMP"
ILINET = ("A TITLE", "REGION TYPE,REGION,YEAR,WEEK,% WEIGHTED ILI,%UNWEIGHTED ILI,TOTAL PATIENTS")
MARCH = [f"Ohio,2020-03-{day:02}" for day in range(1, 13)]


def acled(id, day, year=2023, revised=1):
    return f"{id},{day},{year},Protests,Peaceful protest,Mexico,Jalisco,Zapopan,20.72,-103.39,{revised}"


def test_a_plain_list(file):
    events = load_events(file("Location,Date,Type", "Ohio,2020-03-01,flood", "Utah,2020-03-02,"))
    assert (events.shape, events.publisher, events.warnings) == ("list", None, ())
    assert events.records.schema == RECORDS
    assert events.records.select("location", "date", "last_date", "time", "event", "type").rows() == [
        ("Ohio", date(2020, 3, 1), date(2020, 3, 1), None, 1, "flood"),
        ("Utah", date(2020, 3, 2), date(2020, 3, 2), None, 1, None),
    ]


def test_a_status_table_keeps_its_unknowns(file):
    rows = ["Ohio;01.03.2020;1;2,5", "Ohio;02.03.2020;no;NA", "Ohio;13.03.2020;;1,25", "Ohio;14.03.2020;7;1"]
    events = load_events(file("location;date;event;value", *rows))
    assert events.shape == "status"
    assert events.records.select("event", "value").rows() == [(1, 2.5), (0, None), (None, 1.25)]
    assert "line 5: event is '7'" in events.warnings[0]


def test_a_bad_value_does_not_cost_the_event(file):
    events = load_events(file("location,date,event,value", "Ohio,2020-03-01,1,#DIV/0!"))
    assert events.records.select("event", "value").rows() == [(1, None)]
    assert "line 2: '#DIV/0!'" in events.warnings[0]


def test_an_event_column_of_words_holds_types(file):
    events = load_events(file("location,date,event", "Ohio,2020-03-01,Protest"))
    assert (events.shape, events.records["type"][0]) == ("list", "Protest")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "json", "jsonl"])
def test_every_format_gives_the_same_records(tmp_path, suffix):
    table = pl.DataFrame({"location": [7, 8], "date": [date(2020, 3, 1)] * 2, "event": [True, None], "value": [0.5, 2]})
    table.write_csv(tmp_path / "events.csv")
    write = {"parquet": table.write_parquet, "xlsx": table.write_excel, "json": table.write_json}
    write.get(suffix, table.write_ndjson)(tmp_path / f"events.{suffix}")
    assert gs.read_events(tmp_path / f"events.{suffix}").equals(gs.read_events(tmp_path / "events.csv"))


@pytest.mark.parametrize(
    "lines", [("location,date", "Ohio,2020-03-01 14:00"), ("location,date,time", "Ohio,2020-03-01,14:00")]
)
def test_times_of_day_are_kept(file, lines):
    records = gs.read_events(file(*lines), timezone="America/New_York")
    assert records.select("date", "time").row(0) == (date(2020, 3, 1), datetime(2020, 3, 1, 19, tzinfo=UTC))


@pytest.mark.parametrize(
    "midnight", ["2020-03-01T00:00:00.000Z", "2020-03-01 00:00", "1583020800", "Mar 1 2020 12:00 AM"]
)
def test_midnight_is_a_plain_date_in_any_zone(file, midnight):
    records = gs.read_events(file("location,date", f"Ohio,{midnight}"), timezone="America/New_York")
    assert records.select("date", "time").row(0) == (date(2020, 3, 1), None)


def test_an_ambiguous_date_needs_a_setting(file):
    path = file("location,date", "Ohio,03/04/2020")
    with pytest.raises(gs.InputError, match="date_order"):
        gs.read_events(path)
    assert gs.read_events(path, date_order="dmy")["date"][0] == date(2020, 4, 3)


def test_acled_keeps_the_latest_revision_and_events_without_an_id(file):
    rows = [
        acled("M1", "17 May 2023", revised=10),
        acled("M1", "16 May 2023", revised=9),
        *[acled("", "18-May-23")] * 2,
    ]
    events = load_events(file(ACLED, *rows))
    assert (events.publisher, events.delay_days) == ("ACLED", 10)
    assert events.records["date"].dt.day().to_list() == [17, 18, 18]
    assert events.records.drop("county", "as_of", "replaced").row(0)[6:] == (
        "Protests",
        "Peaceful protest",
        None,
        "Mexico",
        "Jalisco",
        "Zapopan",
        20.72,
        -103.39,
    )


def test_identical_rows_of_a_list_stay_distinct(file):
    assert gs.read_events(file("location,date", *MARCH[:1] * 3)).height == 3


def test_a_date_that_contradicts_its_year_is_reported(file):
    with pytest.warns(UserWarning, match="line 4: date 2022-05-18 contradicts the year"):
        records = gs.read_events(
            file(ACLED, acled("a", "2023-05-16"), acled("b", "2023-05-17"), acled("c", "2022-05-18"))
        )
    assert records["date"].min() == date(2023, 5, 16)


@pytest.mark.parametrize(
    "slip", ["2002-03-05", "2202-03-05", "1970-01-01", "0202-03-05", "1899-12-30", "2020-02-30", "2022-03-05"]
)
def test_an_implausible_date_does_not_stretch_the_timeline(file, slip):
    events = load_events(file("location,date", *MARCH, f"Ohio,{slip}"))
    assert events.records["date"].to_list() == [date(2020, 3, day) for day in range(1, 13)]
    assert "line 14" in events.warnings[0]


def test_rare_events_years_apart_are_kept(file):
    assert (
        gs.read_events(file("location,date", *(f"Ohio,{year}-06-01" for year in (1995, 2003, 2004, 2005, 2012)))).height
        == 5
    )


@pytest.mark.parametrize("year", range(1990, 2026))
def test_weeks_begin_on_sunday_and_stay_seven_days_apart(tmp_path, year):
    path = tmp_path / "weeks.csv"
    rows = [f"States,Ohio,{y},{week},X,1.5,100" for y in (year, year + 1) for week in range(1, 54)]
    path.write_text("\n".join([*ILINET, *rows]))
    records = load_events(path).records
    fourth = date(year, 1, 4)
    assert records["date"][0] == fourth - timedelta(fourth.isoweekday() % 7)
    assert set(records["date"].diff().drop_nulls()) == {timedelta(7)}
    assert set(records["last_date"] - records["date"]) == {timedelta(6)}


def test_ilinet_without_patients_is_missing(file):
    rows = [
        "States,Ohio,2014,53,X,1.5,100",
        "States,Ohio,2015,1,X,0,0",
        "States,Puerto Rico,2015,2,X,X,X",
        "National,X,2015,2,2.5,2,9",
    ]
    events = load_events(file(*ILINET, *rows))
    assert (events.shape, events.measure, events.threshold, events.warnings) == ("status", "rate", None, ())
    assert events.records.select("location", "country", "date", "value").rows() == [
        ("Ohio", "US", date(2014, 12, 28), 1.5),
        ("Ohio", "US", date(2015, 1, 4), None),
        ("Puerto Rico", "PR", date(2015, 1, 11), None),
        ("United States", "US", date(2015, 1, 11), 2.5),
    ]


def test_a_row_without_its_state_is_not_the_nation(file):
    events = load_events(file(*ILINET, "States,Ohio,2015,1,X,1.5,100", "States,,2015,1,X,1.5,100"))
    assert events.records.height == 1 and "line 4: no location" in events.warnings[0]


def test_fluview_level_zero_is_missing(file):
    rows = ["Ohio,Level 12,Jan-03-2009,53,2008-09", "Ohio,Level 0,Jan-10-2009,1,2008-09"]
    events = load_events(file("STATENAME,ACTIVITY LEVEL,WEEKEND,WEEK,SEASON", *rows))
    assert events.threshold == 8
    assert events.records.select("date", "value").rows() == [(date(2008, 12, 28), 12), (date(2009, 1, 4), None)]


def test_fema_events_begin_with_the_incident(file):
    row = "2018-02-11T00:00:00.000Z,2018-02-07T00:00:00.000Z,Ohio,Flood"
    records = gs.read_events(
        file("declarationDate,incidentBeginDate,stateName,incidentType", row), timezone="America/Denver"
    )
    assert records.select("location", "date", "type").row(0) == ("Ohio", date(2018, 2, 7), "Flood")


def test_mercury(file):
    record = {"Event_ID": "1", "Event_Date": "2018-08-04", "Earliest_Reported_Date": "2018-08-06", "Country": "Jordan"}
    path = file(json.dumps([{**record, "State": "-", "City": "Irbid", "Latitude": 0, "Longitude": 0}]), name="gsr.json")
    assert gs.read_events(path).select("location", "date", "state", "latitude").row(0) == (
        "Irbid",
        date(2018, 8, 4),
        None,
        None,
    )


def test_files_that_cannot_be_events_are_refused(file):
    with pytest.raises(gs.InputError, match=r"table\.csv has no column 'date' \(found: location and when\)"):
        gs.read_events(file("location,when", "Ohio,2020-03-01"))
    with pytest.raises(gs.InputError, match="mostly unreadable"):
        gs.read_events(file("location,date", "Ohio,soon", "Utah,later", MARCH[0]))


def test_a_header_alone_is_an_empty_list(file):
    assert gs.read_events(file("location,date")).equals(RECORDS.to_frame())


@pytest.mark.parametrize(
    ("name", "rows", "missing"),
    [
        ("ILINet.csv", 26_273, 574),
        ("StateDatabySeason.csv", 10_527, 110),
        ("FemaWebDisasterDeclarations.csv", 399, 399),
        ("mercury_gsr.json", 25, 25),
    ],
)
def test_real_files_are_read_whole_and_matched(data, name, rows, missing):
    events = load_events(data / "formats/events" / name)
    assert (events.records.height, events.records["value"].null_count(), events.warnings) == (rows, missing, ())
    assert Locator("state").match(events.records, []).null_count() == 0
