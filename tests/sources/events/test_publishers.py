"""Publishers' layouts, and the rule that values are not events. Each row is written by hand."""

from datetime import UTC, date, datetime, timedelta

import pytest

import groundswell as gs
from groundswell.sources.events import kind_of, load_events

SATURDAYS = [date(2023, 1, 7) + timedelta(weeks=week) for week in range(20)]
WEEK = {"date": date(2023, 1, 1), "last_date": date(2023, 1, 7)}
ISO_WEEK = {"date": date(2023, 1, 2), "last_date": date(2023, 1, 8)}

PUBLISHERS = [
    (
        "ACLED weekly counts",
        "WEEK,COUNTRY,ADMIN1,EVENT_TYPE,SUB_EVENT_TYPE,EVENTS\n07-January-2023,Mali,Gao,Battles,Armed clash,4",
        {"date": date(2023, 1, 7), "last_date": date(2023, 1, 13), "location": "Gao", "value": 4},
    ),
    (
        "ACLED monthly counts",
        "Country,Admin1,Admin1 Pcode,Month,Year,Events\nMali,Gao,ML07,February,2023,0",
        {"date": date(2023, 2, 1), "last_date": date(2023, 2, 28), "value": 0},
    ),
    (
        "UCDP GED",
        "type_of_violence,adm_1,country,region,date_start\n3,Gao region,Mali,Africa,2023-01-05 00:00:00.000",
        {"date": date(2023, 1, 5), "location": "Gao region", "type": "One-sided violence", "event": 1},
    ),
    (
        "Crowd Counting Consortium",
        "date,locality,state,resolved_locality,event_type,fips_code\n2023-01-05,Ponce,PR,Ponce,march,NA",
        {"city": "Ponce", "country": "PR", "county": None, "type": "march"},
    ),
    (
        "NOAA Storm Events",
        "BEGIN_DAY,BEGIN_TIME,STATE,YEAR,MONTH_NAME,EVENT_TYPE,CZ_TYPE,CZ_NAME,BEGIN_DATE_TIME,CZ_TIMEZONE\n"
        "3,1905,IOWA,1955,May,Hail,C,POLK,03-MAY-55 19:05:00,CST-6",
        {"date": date(1955, 5, 3), "time": datetime(1955, 5, 4, 1, 5, tzinfo=UTC), "state": "Iowa", "county": "Polk"},
    ),
    (
        "NOAA Storm Events",
        "CZ_NAME_STR,BEGIN_DATE,EVENT_TYPE,STATE_ABBR,CZ_TYPE\nLAKE SHORE (ZONE),01/05/2023,Blizzard,OH,Z",
        {"date": date(2023, 1, 5), "location": "OH", "county": None, "country": "US"},
    ),
    (
        "EM-DAT",
        "DisNo.,Disaster Type,Country,Region,Latitude,Longitude,Start Year,Start Month,Start Day\n"
        "1,Flood,Peru,Americas,9.5 S,77.5 W,2023,1,5",
        {"date": date(2023, 1, 5), "location": "Peru", "latitude": -9.5, "longitude": -77.5},
    ),
    ("WHO FluNet", "COUNTRY_AREA_TERRITORY,ISO_YEAR,ISO_WEEK,INF_A,INF_ALL\nPeru,2023,1,2,3", {**ISO_WEEK, "value": 3}),
    (
        "ECDC ERVISS",
        "countryname,yearweek,indicator,age,value\nMalta,2023-W01,ILI,0-4,9\nMalta,2023-W01,ILI,total,5",
        {**ISO_WEEK, "value": 5, "type": "ILI"},
    ),
    (
        "CDC NHSN",
        'Week Ending Date,Geographic aggregation,Total Influenza Admissions\n01/07/2023,USA,"12,345"',
        {**WEEK, "location": "United States", "value": 12345},
    ),
    (
        "CDC NSSP",
        "week_end,geography,county,percent_visits_influenza\n2023-01-07,Iowa,Polk,1\n2023-01-07,Iowa,All,2.5",
        {**WEEK, "location": "Iowa", "county": None, "value": 2.5},
    ),
    (
        "FluSight",
        "as_of,target_end_date,location,location_name,observation\n"
        "2023-01-21,2023-01-07,13,Georgia,9\n2023-01-14,2023-01-07,13,Georgia,7",
        {"location": "Georgia", "country": "US", "value": 9},
    ),
    ("FluSight", "date,location,location_name,value\n2023-01-07,GE,Georgia,9", {"country": None}),
    (
        "Delphi Epidata",
        "region,epiweek,issue,wili,ili\nia,202301,202305,2.5,2",
        {**WEEK, "location": "IA", "value": 2.5},
    ),
    ("Delphi Epidata", "geo_value,signal,time_value,value\nia,s,20230105,1", {"last_date": date(2023, 1, 5)}),
    ("Delphi Epidata", "geo_value,signal,time_value,value\nia,s,202301,1", WEEK),
    (
        "Infodengue",
        "SE,casos_est,casos,tweet,municipio_nome\n202301,9.5,8,0,Natal",
        {**WEEK, "value": 8, "country": "BR"},
    ),
    (None, "place,year,month,day\nOhio,2023,Jan,5", {"date": date(2023, 1, 5), "event": 1}),
    (None, "place,iso_year,iso_week,value\nOhio,2023,1,5", ISO_WEEK),
    (None, "place,date,value\nOhio,2023-W01,5", ISO_WEEK),
    (None, "place,week,value\nOhio,2023-01-07,5", WEEK),
    (None, "place,month,value\nOhio,2023-01,5", {"date": date(2023, 1, 1), "last_date": date(2023, 1, 31)}),
    (None, "place,year,week,value\nOhio,2015,53,5", {"date": date(2015, 12, 28)}),
    (None, "place,year,week,value\nOhio,2014,53,5", {"date": date(2014, 12, 28)}),
]


@pytest.mark.parametrize(("publisher", "content", "expected"), PUBLISHERS, ids=[str(case[0]) for case in PUBLISHERS])
def test_a_publishers_row(file, publisher, content, expected):
    events = load_events(path := file(content))
    assert (kind_of(path), events.publisher, events.warnings) == ("events", publisher, ())
    assert events.records.select(*expected).to_dicts() == [expected]


def weekly(header, cells):
    rows = (f"{place},{day},{cells(n)}" for place in ("Ohio", "Utah") for n, day in enumerate(SATURDAYS))
    return f"location,date,{header}", *rows


def test_a_row_for_every_week_holds_values(file):
    events = load_events(file(*weekly("row_id,admitted", lambda n: f"{n},{n % 3}")))
    assert (events.shape, events.records["event"].count()) == ("status", 0)
    assert events.records["value"].head(4).to_list() == [0, 1, 2, 0]


def test_titles_do_not_make_a_list_of_weekly_values(file):
    rows = (f"Peru,2019,{week},{week % 3},No Activity" for week in range(1, 12))
    assert gs.read_events(file("country,year,week,detected,title", *rows))["value"].head(3).to_list() == [1, 2, 0]


def test_of_several_values_the_user_names_one(file):
    path = file(*weekly("admitted,died", lambda n: f"{n},1"))
    with pytest.raises(gs.InputError, match=r'could be admitted and died.*columns = \{ value = "admitted" \}'):
        gs.read_events(path)
    assert set(gs.read_events(path, columns={"value": "Died"})["value"]) == {1}
    assert load_events(path, columns={"value": ""}).shape == "list"
    with pytest.raises(gs.InputError, match=r"no column 'dead'.*Did you mean 'died'"):
        gs.read_events(path, columns={"value": "dead"})


def test_a_row_for_every_week_is_no_list_even_without_numbers(file):
    with pytest.raises(gs.InputError, match="holds values, not events"):
        gs.read_events(file(*weekly("activity", lambda n: "No Activity")))


def test_a_list_with_numbers_stays_a_list(file):
    busy = [f"Ohio,2023-01-{day:02},{n}" for day in range(1, 29) for n in range(1 + day % 4)]
    sparse = [f"{place},{day},9" for place, day in zip("ABCDE" * 4, SATURDAYS, strict=True)]
    daily = file("location,date,type,injured", *(f"Ohio,2023-01-{day:02},rally,0" for day in range(1, 32)))
    assert load_events(daily).shape == "list"
    assert {load_events(file("location,date,injured", *rows)).shape for rows in (busy, sparse)} == {"list"}


def test_rows_of_several_series_get_types(file):
    rows = [f"Ohio,2023-01-07,{virus},{age},1" for virus in ("flu", "rsv") for age in ("Overall", "65+")]
    events = load_events(file("location,date,virus,age,rate", *rows))
    assert (events.records["type"].to_list(), events.has_several_series) == (["flu", "rsv"], True)


def test_the_remedies_work(file):
    path = file("latitude_of_office,seen,y,m,d", "41.5,14 March 2023,2023,3,15")
    with pytest.raises(gs.InputError, match=r'columns = \{ date = "seen" \}'):
        gs.read_events(path)
    with pytest.raises(gs.InputError, match=r'location = "\.\.\."'):
        gs.read_events(path, columns={"date": "seen"})
    records = gs.read_events(path, columns={"year": "y", "month": "m", "day": "d"}, location="Natal")
    assert records.select("location", "date").rows() == [("Natal", date(2023, 3, 15))]


def test_a_missing_day_is_not_the_first(file):
    events = load_events(file("place,year,month,day", "Ohio,2023,1,5", "Ohio,2023,2,"))
    assert events.records.height == 1 and "line 3: no readable year, month and day" in events.warnings[0]
