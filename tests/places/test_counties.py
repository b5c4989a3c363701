import numpy as np
import polars as pl
import pytest

from groundswell.core import schema
from groundswell.output.report.cartography import draw_map
from groundswell.places import Locator
from groundswell.places.gazetteer import gazetteer, read_table
from groundswell.places.lookup import COUNTY, TOWN
from groundswell.places.outlines import counties_at, county_outlines
from groundswell.text import tokenise

COUNTIES = Locator("county")
HARRIS, COOK = "Harris County, Texas", "Cook County, Illinois"


def placed(*rows):
    posts = schema.conform(pl.DataFrame([{"text": "", **row} for row in rows]), schema.STORED_POSTS)
    return COUNTIES.place(posts, tokenise(posts["text"]))["location"].to_list()


def test_every_town_has_a_location_whose_label_leads_back_to_it():
    world = gazetteer()
    locations = world.at_level("county", np.flatnonzero((world.kind == TOWN) & (world.state >= 0)))
    assert (locations >= 0).all()
    ids = np.unique(locations)
    labels = world.labels("county").gather(ids)
    assert len(ids) > 30_000 and labels.null_count() == 0 and labels.is_unique().all()
    assert COUNTIES.describe(labels[::100])["latitude"].equals(world.column("latitude", ids[::100]))
    assert COUNTIES.match(labels[::100], []).to_list() == labels[::100].to_list()


def test_every_source_gives_a_county():
    rows = [
        {"latitude": 29.76, "longitude": -95.37},
        {"place": "Houston, TX"},
        {"profile_location": "Harris County, TX"},
    ]
    rows += [{"text": text} for text in ("Fire in Houston", "Flooding in Harris County, Texas", "Fire in Texas")]
    assert placed(*rows) == [HARRIS] * 5 + [None]


def test_where_there_is_no_county_a_state_or_a_city_stands_in():
    names = ["Mombasa, Kenya", "Singapore", "Washington, DC", "New York City", "Berlin", "Lyon"]
    expected = ["Mombasa", "Singapore", "District of Columbia", "New York City, New York", "Berlin"]
    assert COUNTIES.match(names, []).to_list() == [*expected, "Rhône, Auvergne-Rhône-Alpes"]


def test_outlines_hold_the_towns_of_their_counties():
    towns = gazetteer().places.filter(pl.col("county").is_in(county_outlines()["place"].implode()), kind=TOWN)
    found = counties_at(towns["latitude"].to_numpy(), towns["longitude"].to_numpy())
    assert towns.height > 20_000 and (found == towns["county"].to_numpy()).mean() > 0.985


def test_a_point_far_from_any_town_has_its_county():
    assert placed({"latitude": 29.25, "longitude": -103.25}) == ["Brewster County, Texas"]  # Big Bend


def test_events_find_their_county():
    events = [
        {"location": "Texas", "state": "Texas", "county": "Harris"},
        {"location": "Harris County", "state": "TX"},
        {"location": "48201"},
        {"location": "Illinois", "state": "Illinois", "county": "Cook (County)"},
        {"location": "Evanston, IL"},
        {"location": "Oregon", "state": "Oregon", "county": "Washington"},
        {"location": "Texas"},
    ]
    expected = [HARRIS] * 3 + [COOK] * 2 + ["Washington County, Oregon", None]
    assert COUNTIES.match(pl.DataFrame(events), []).to_list() == expected


def test_neighbours_share_a_border():
    names = [COOK, "Lake County, Indiana", "Kane County, Illinois", "DeKalb County, Illinois"]
    pairs = COUNTIES.neighbours(names).filter(location=COOK)
    assert pairs["neighbour"].to_list() == ["Kane County, Illinois", "Lake County, Indiana"]
    french = COUNTIES.match(["Lyon", "Grenoble", "Lille"], [])
    assert set(COUNTIES.neighbours(french)["location"]) == set(french[:2])


def test_bordering_counties_are_near_each_other():
    """They are not if the table is older than the places' ids."""
    world, borders = gazetteer(), read_table("borders")
    one, other = (borders[end].to_numpy() for end in ("one", "other"))
    apart = (world.column("latitude", one) - world.column("latitude", other)).abs().filter(world.kind[one] == COUNTY)
    assert len(apart) > 50_000 and apart.median() < 0.2 and apart.quantile(0.99) < 2


def test_borders_agree_with_the_census_bureaus_list(data):
    lines = (data / "graphs/us-counties.edges").read_text().splitlines()
    outlined = set(county_outlines()["fips"])
    pairs = {frozenset(code.zfill(5) for code in line.split()) for line in lines}
    truth = {pair for pair in pairs if len(pair) == 2 and pair <= outlined}
    ours = {frozenset(row[:2]) for row in Locator("as-given").neighbours(set().union(*truth)).rows()}
    assert len(ours & truth) > 0.94 * len(truth) and len(ours - truth) <= 5


def test_the_map_outlines_us_counties_and_marks_others():
    def outlined(*names):
        (view,) = draw_map(COUNTIES.describe(COUNTIES.match(list(names), [])))["views"]
        return [len(spot) == 4 for spot in view["spots"]]

    assert outlined("Houston", "Dallas") == [True, True]
    assert outlined("Lyon") == [False]


@pytest.mark.parametrize(
    ("level", "codes", "expected"),
    [
        ("county", ["06037", "6037", "11001"], ["Los Angeles County, California"] * 2 + ["District of Columbia"]),
        ("county", ["72127", "48201"], ["San Juan, Puerto Rico", HARRIS]),
        ("state", ["48201", "6003", "39000"], ["Texas", "California", "Ohio"]),
        ("state", ["1", "02", "6", "39", "72"], ["Alabama", "Alaska", "California", "Ohio", "Puerto Rico"]),
        ("state", ["FIPS 6"], ["California"]),
        ("state", ["1", "2"], [None] * 2),
        ("state", [*"1234567"], [None] * 7),
        ("county", ["48201", "48202", "48204", "90210"], [None] * 4),  # ZIP codes
    ],
)
def test_numbers_are_fips_codes_where_they_can_be_nothing_else(level, codes, expected):
    assert Locator(level).match(codes, []).to_list() == expected


def test_countries_settle_whether_a_number_is_a_code():
    assert Locator("state", ["US"]).match(["6"], []).to_list() == ["California"]
    assert Locator("state", ["MX"]).match(["48201"], []).to_list() == [None]


def test_labels_as_given_may_be_codes():
    given, labels = Locator("as-given"), ["17031", "17089", "6037"]
    assert given.describe(labels)["county"].to_list() == ["Cook County", "Kane County", "Los Angeles County"]
    assert given.neighbours(labels)["location"].to_list() == ["17031", "17089"]
    assert given.match(["06003"], ["6003"]).to_list() == ["6003"]  # a county that the gazetteer lacks
    assert given.match(["Chicago", "06037", "17089"], labels).to_list() == ["17031", "6037", "17089"]
