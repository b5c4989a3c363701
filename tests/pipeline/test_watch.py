import json
from math import asin, cos, radians, sin, sqrt

import polars as pl
import pytest
from support import PLACES, cli, stream, workspace

import groundswell as gs
from groundswell.pipeline.area import find_area, watched
from groundswell.places import Locator
from groundswell.places.gazetteer import gazetteer
from groundswell.places.watching import Circle, Polygons
from groundswell.settings import validate
from groundswell.sources.polygons import read_polygons

LABELS = ["Austin", "Houston", "Louisiana", "Ohio", "Texas", "Utah", "Ward 3"]
CITIES = ["Houston", "Dallas", "Chicago", "Denver"]


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def feature(geometry):
    return {"type": "Feature", "properties": {}, "geometry": geometry}


HOUSTON, DALLAS, EAST_TEXAS = ring(-96, 29, -95, 30.3), ring(-97.1, 32.5, -96.4, 33.1), ring(-99, 28, -94.5, 33.5)


@pytest.fixture
def drawn(tmp_path):
    def read(content):
        (tmp_path / "area.geojson").write_text(content if isinstance(content, str) else json.dumps(content))
        return Polygons("area.geojson", read_polygons(tmp_path / "area.geojson"))

    return read


@pytest.mark.parametrize(
    ("level", "area", "locations", "expected"),
    [
        ("as-given", "Texas", LABELS, ["Austin", "Houston", "Texas"]),
        ("as-given", "Washington", [*CITIES, "Seattle", "Texas", "Washington"], ["Seattle", "Washington"]),
        ("as-given", "48", LABELS, ["Austin", "Houston", "Texas"]),
        ("as-given", "Harris County", LABELS, ["Houston"]),
        ("as-given", "ward 3", LABELS, ["Ward 3"]),
        ("as-given", "12", [*map(str, range(1, 20))], ["12"]),
        ("as-given", Circle("Houston", 50), LABELS, ["Houston"]),
        ("city", "Ohio", ["Dayton", "Ohio", "Dallas"], ["Dayton"]),
        ("city", "48201", CITIES, ["Houston"]),
        ("county", "Harris County", ["Harris County, Georgia", "Harris County, Texas"], ["Harris County, Texas"]),
        ("county", "NYC", ["Kings County, New York", "Erie County, New York"], ["Kings County, New York"]),
        ("state", "Washington, DC", ["District of Columbia", "Washington"], ["District of Columbia"]),
        ("state", "UK", ["England", "Uttarakhand"], ["England"]),
        ("state", "Mexico", ["Jalisco", "Texas"], ["Jalisco"]),
    ],
)
def test_an_area_covers_what_lies_inside(level, area, locations, expected):
    assert watched(Locator(level), [area], locations)[0] == expected


def test_a_circle_has_the_cities_within_its_radius():
    def km(north, east):
        a, b, across = radians(39.759), radians(north), radians(east + 84.192)
        return 2 * 6371 * asin(sqrt(sin((a - b) / 2) ** 2 + cos(a) * cos(b) * sin(across / 2) ** 2))

    near = gazetteer().places.filter(pl.col("city") >= 0, pl.col("latitude").is_between(38, 41)).drop_nulls("label")
    distances = {label: km(north, east) for label, north, east in near["label", "latitude", "longitude"].rows()}
    found = set(watched(Locator("city"), [Circle("Dayton, OH", 40)], list(distances))[0])
    assert len(found) > 30 and all((label in found) == (km < 40) for label, km in distances.items() if abs(km - 40) > 1)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (polygon(EAST_TEXAS), ["Dallas", "Houston"]),
        (feature(polygon(EAST_TEXAS, HOUSTON)), ["Dallas"]),
        ({"type": "MultiPolygon", "coordinates": [[HOUSTON], [DALLAS]]}, ["Dallas", "Houston"]),
        ({"type": "FeatureCollection", "features": [feature(polygon(HOUSTON[::-1]))]}, ["Houston"]),
        ({"type": "GeometryCollection", "geometries": [polygon([[*point, 12.0] for point in DALLAS])]}, ["Dallas"]),
        (polygon(ring(-95.365, 29.765, -95.364, 29.766)), ["Houston"]),  # it holds no town
    ],
)
def test_polygons(drawn, content, expected):
    assert watched(Locator("city"), [drawn(content)], CITIES)[0] == expected


def test_a_location_that_is_partly_inside_is_named():
    states = ["Illinois", "Michigan", "Ohio", "Texas"]
    found, (widened, grazed) = watched(Locator("state"), [Circle("Dayton, OH", 300)], states)
    assert found == ["Michigan", "Ohio"]
    assert "watched whole: 'Michigan'" in widened.text and "not watched: 'Illinois'" in grazed.text


@pytest.mark.parametrize(
    ("level", "area", "said"),
    [
        ("state", "Harris County", "Set places.level = \"county\", or watch all of 'Texas'"),
        ("county", "Houston", "Set places.level = \"city\", or watch all of 'Harris County, Texas'"),
        ("country", "Texas", 'level = "state"'),
        ("state", Circle("Dayton, OH", 40), 'Set places.level = "county"'),
        ("city", "Queens, NY", "watch all of 'New York City'"),
        ("as-given", "Dayton, OH", "Set places.level = \"city\", or watch all of 'Ohio'"),
        ("state", Circle("Daytn", 40), "Did you mean 'Dayton'"),
        ("state", "Bayern", "outside places.countries"),
    ],
)
def test_an_area_that_cannot_be_watched_is_refused_with_the_remedy(level, area, said):
    with pytest.raises(gs.InputError, match=f"^places.watch: .*{said}"):
        watched(Locator(level, ["US"]), [area], LABELS if level == "as-given" else [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "not GeoJSON"),
        ("<kml/>", "not GeoJSON"),
        ({"type": "FeatureCollection", "features": []}, "holds no polygon"),
        ({"type": "FeatureCollection", "features": [feature(polygon(DALLAS)), feature(None)]}, "feature 2 has no"),
        ({"type": "Point", "coordinates": [1, 2]}, "is a Point"),
        ({"type": "Topology"}, "has the type 'Topology'"),
        ({"type": "Polygon"}, "must be rings"),
        (polygon([["a", "b"]] * 4), "must be rings"),
        (polygon([[1, 1], [2, 2], [3, 3], [1, 1]]), "no area"),
        (polygon([point[::-1] for point in HOUSTON]), r"is no \[longitude, latitude\]"),
        (polygon(ring(-41, 30, -40, 31)), "longitude first"),
    ],
)
def test_a_bad_file_is_explained(drawn, content, said):
    with pytest.raises(gs.InputError, match=said):
        watched(Locator("city"), [drawn(content)], CITIES)


@pytest.mark.parametrize("entry", ["", True, {"near": "Dayton"}, {"near": "Dayton", "km": -1}, {"file": "a", "km": 1}])
def test_a_bad_setting_is_explained(entry):
    with pytest.raises(gs.InputError, match=r"places\.watch: (.* is no area|km should be)"):
        validate({"places": {"watch": [entry]}}, "settings")


@pytest.mark.parametrize("locations", [[], ["Ohio"]])
def test_an_area_without_data_watches_nothing(locations):
    area = find_area(Locator("state"), locations, ["Texas"], None)
    assert area.watched and "Ohio" not in area.watched


def city_posts():
    posts = stream(events=((30, "Alder"), (34, "Birch")))
    return posts.with_columns(profile_location=pl.col("location").replace(PLACES, CITIES)).drop("location")


def test_a_changed_file_is_news_to_a_run(tmp_path):
    space = workspace(tmp_path, city_posts(), '[places]\nlevel = "county"\nwatch = { file = "area.geojson" }')
    for corners, expected in ((HOUSTON, "Harris County, Texas"), (DALLAS, "Dallas County, Texas")):
        (tmp_path / "area.geojson").write_text(json.dumps(polygon(corners)))
        assert expected in space.run()["locations"].explode()
        assert space.results.places["location"].to_list() == [expected]


def test_detect_events_takes_the_county_level():
    assert "Harris County, Texas" in gs.detect_events(city_posts(), level="county")["locations"].explode()


def test_status_says_why_posts_are_unplaced(tmp_path):
    profiles = ["Houston, TX"] * 4 + ["Texas"] * 3 + ["Lyon, France"] * 2 + [None]
    posts = stream(days=1, per_day=10, events=()).select("id", "time", "text", profile_location=pl.Series(profiles))
    workspace(tmp_path, posts, '[places]\nlevel = "county"\ncountries = "US"').run()
    status = json.loads(cli(tmp_path, "status", "--json").stdout)
    assert status["placed_by"] == pytest.approx({"unplaced": 0.6, "profile": 0.4})
    assert [(part["reason"], part["posts"]) for part in status["unplaced"]] == [
        ("too wide", 3),
        ("abroad", 2),
        ("no sign", 1),
    ]
    assert "3 (30%): only an area wider than the level. Set a wider places.level." in cli(tmp_path, "status").stdout
