import polars as pl
import pytest

from groundswell.places import Locator
from groundswell.sources.events import load_events, read_counts

ACLED = """event_date,event_type,country,admin1,location,latitude,longitude
2024-01-01,Battles,Sudan,Abyei,Abyei,9.595,28.435
2024-01-02,Battles,Sudan,West Kordofan,En Nahud,12.69,28.42
2024-01-03,Battles,Sudan,North Kordofan,El Obeid,13.18,30.22
"""


def notes(locator, events, known=()):
    return locator.merging_notes(events, locator.match(events, known), "file")


@pytest.mark.parametrize("level", ["state", "as-given"])
def test_a_division_that_the_gazetteer_lacks_is_named(tmp_path, level):
    (tmp_path / "acled.csv").write_text(ACLED)
    (note,) = notes(Locator(level), load_events(tmp_path / "acled.csv").records, ["West Kordofan", "North Kordofan"])
    assert note.kind == "trouble" and note.text.endswith(": 'Abyei' under 'West Kordofan'.")


def test_divisions_that_are_kept_need_no_note():
    events = pl.DataFrame({"location": ["Toledo", "Akron", "Austin"], "state": ["OH", "OH", "Texas"]})
    assert notes(Locator("state"), events) == []
    assert notes(Locator("county"), ["48201", "17031"]) == []
    assert notes(Locator("as-given"), ["ward 3", "Ward 3", "Ward 4"], ["Ward 3"]) == []


@pytest.mark.parametrize(
    ("level", "events", "said"),
    [
        ("state", ["New York", "New York City"], "'New York City' under 'New York'"),
        ("state", ["OH", "Ohio"], "'OH' under 'Ohio' and 'Ohio' under 'Ohio'"),
        ("city", ["Queens, NY"], "'Queens, NY' under 'New York City'"),
        ("county", ["09003"], "'09003' under 'Capitol Planning Region, Connecticut'"),
        ("county", {"location": "x", "state": "Mombasa", "county": ["Likoni"]}, "'Likoni' under 'Mombasa'"),
        ("as-given", {"location": "Portland", "state": ["Maine", "Oregon"]}, "'Portland, Maine' under 'Portland'"),
    ],
)
def test_every_kind_of_merging_is_named(level, events, said):
    events = pl.DataFrame(events) if isinstance(events, dict) else events
    (note,) = notes(Locator(level), events, ["Portland"] if level == "as-given" else [])
    assert said in note.text


def test_files_keep_their_counties(tmp_path):
    (tmp_path / "events.csv").write_text("date,fips\n2024-01-01,6037\n")
    records = load_events(tmp_path / "events.csv").records
    assert Locator("county").match(records, []).to_list() == ["Los Angeles County, California"]
    (tmp_path / "counts.csv").write_text("date,state,county,keyword,count\n2024-01-01,Texas,Harris,flu,1\n")
    names = read_counts(tmp_path / "counts.csv")["location"]
    assert Locator("county").match(names, []).to_list() == ["Harris County, Texas"]
