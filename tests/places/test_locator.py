import json
import pickle

import polars as pl
import pytest

import groundswell as gs
from groundswell.core import schema
from groundswell.places import PLACED, Locator
from groundswell.text import tokenise

DENVER = {"latitude": 39.74, "longitude": -104.99}


def place(locator, *rows):
    posts = schema.conform(pl.DataFrame([{"text": "", **row} for row in rows]), schema.STORED_POSTS)
    return locator.place(posts, tokenise(posts["text"]))


def placed(locator, *rows):
    return place(locator, *rows).select("location", "placed_by").rows()


def test_sources_are_tried_in_order():
    locator = Locator("state", communities={"r/Boston": "Boston, MA"})
    post = {**DENVER, "place": "Austin, TX", "community": "boston", "profile_location": "Ohio", "text": "Fire in Tampa"}
    rows = [dict(list(post.items())[start:]) for start in (0, 2, 3, 4, 5)]
    assert placed(locator, *rows) == [
        ("Colorado", "coordinates"),
        ("Texas", "place"),
        ("Massachusetts", "community"),
        ("Ohio", "profile"),
        ("Florida", "text"),
    ]


def test_a_post_with_nothing_to_go_by_is_kept_unplaced():
    rows = [{"text": "hello"}, {"latitude": 0.0, "longitude": 0.0}, {"latitude": 30.0, "longitude": -40.0}]
    assert place(Locator("city"), *rows).rows() == [(None, "no sign", None, None, None)] * 3


@pytest.mark.parametrize("level", ["as-given", "city", "county", "state", "country"])
def test_no_posts_and_no_labels(level):
    locator, posts = Locator(level), pl.DataFrame(schema=schema.STORED_POSTS)
    assert locator.place(posts, tokenise(posts["text"])).schema == PLACED
    assert locator.describe([]).schema == schema.PLACES
    assert locator.neighbours([]).schema == schema.NEIGHBOURS
    assert locator.match([], ["Ohio"]).is_empty()


def test_a_wider_area_confines_later_sources():
    rows = [{"profile_location": "Texas", "text": text} for text in ("Fire in Dallas", "Fire in Chicago")]
    assert place(Locator("city"), *rows).rows() == [
        ("Dallas", "text", "US", "Texas", "Dallas"),
        (None, "too wide", "US", "Texas", None),
    ]


def test_a_post_from_abroad_is_not_placed_by_its_text():
    rows = [{"latitude": 48.85, "longitude": 2.35}, {"place_country": "FR"}, {"profile_location": "Lyon"}]
    rows = [{**row, "text": "Fire in Dallas"} for row in rows]
    assert place(Locator("state", ["US"]), *rows).rows() == [(None, "abroad", None, None, None)] * 3


def test_a_tag_is_read_within_its_country():
    rows = [{"place": "Córdoba", "place_country": code} for code in ("ES", "AR")]
    assert place(Locator("state"), *rows)["state"].to_list() == ["Andalucía", "Córdoba"]


def test_other_posts_of_an_author_count_when_they_agree():
    texts = {1: ["in Dallas", "hello"], 2: ["in Dallas", "in Chicago", "hello"], None: ["in Dallas", "hello"]}
    rows = [{"author": author, "text": text} for author, said in texts.items() for text in said]
    result = placed(Locator("city"), *rows)
    assert [result[1], result[4], result[6]] == [("Dallas", "author"), (None, "no sign"), (None, "no sign")]
    assert placed(Locator("city"), *rows[::-1]) == result[::-1]


def test_as_given_takes_the_column_as_it_stands():
    assert placed(Locator("as-given"), {"location": "Ward 3", **DENVER}, DENVER) == [
        ("Ward 3", "as-given"),
        (None, "no label"),
    ]


def test_districts_roll_up_into_their_city():
    points = [(-23.55, -46.63), (-23.53, -46.45), (-23.65, -46.70), (-23.46, -46.53)]
    rows = [{"latitude": north, "longitude": east} for north, east in points]
    assert place(Locator("city"), *rows)["location"].to_list() == ["São Paulo"] * 3 + ["Guarulhos"]
    assert Locator("city").match(["Itaquera, Brazil", "Queens, NY"], []).to_list() == ["São Paulo", "New York City"]


def test_the_same_tweet_gets_the_same_place_in_every_layout(tmp_path):
    name, box, when = "Portland, ME", [-70.33, 43.63, -70.15, 43.73], "2021-03-01T10:00:00.000Z"
    tag = {"full_name": name, "country_code": "US", "place_type": "city"}
    tweet = {"id": "1", "created_at": when, "text": "hi", "author_id": "7"}
    layouts = {
        "v1.jsonl": {
            "id_str": "1",
            "created_at": "Mon Mar 01 10:00:00 +0000 2021",
            "text": "hi",
            "user": {"id_str": "7"},
            "place": tag,
        },
        "page.jsonl": {
            "data": [{**tweet, "geo": {"place_id": "p"}}],
            "includes": {"places": [{"id": "p", **tag, "geo": {"bbox": box}}]},
        },
        "flat.jsonl": {**tweet, "author": {"id": "7"}, "geo": {"place_id": "p", **tag, "geo": {"bbox": box}}},
    }
    for file, content in layouts.items():
        (tmp_path / file).write_text(json.dumps(content))
    columns = {
        **tweet,
        "author.username": "a",
        "referenced_tweets.retweeted.id": None,
        **{f"geo.{k}": v for k, v in tag.items()},
    }
    pl.DataFrame([columns]).write_csv(tmp_path / "twarc.csv")
    for file in tmp_path.iterdir():
        posts = gs.read_posts(file)
        assert Locator("city").place(posts, tokenise(posts["text"])).row(0)[:2] == ("Portland, Maine", "place"), file


def test_wrong_settings_are_explained():
    with pytest.raises(gs.InputError, match=r"'Bostn'.*Did you mean 'Boston'"):
        Locator("city", communities={"boston": "Bostn"}).check()
    with pytest.raises(gs.InputError, match="not a country"):
        Locator("city", ["Ohio"]).check()


def test_a_locator_travels_light():
    locator = Locator("state", ["US", "mexico"], {"nyc": "NYC"})
    locator.check()
    assert len(pickle.dumps(locator)) < 1000
    assert pickle.loads(pickle.dumps(locator)) in {locator}
    assert (locator.area, Locator("city").area) == ("Mexico and United States", "All places")


def test_labels_as_given_are_read_together():
    def read(*labels):
        return Locator("as-given").describe(labels).select("country", "state", "city").rows()

    assert read("Georgia", "Washington", "New York", "Utah", "New York City", "Portland", "Ward 3") == [
        *(("US", state, None) for state in ("Georgia", "Washington", "New York", "Utah")),
        ("US", "New York", "New York City"),
        ("US", "Oregon", "Portland"),
        (None, None, None),
    ]
    assert read("Georgia", "Armenia", "Turkey")[0] == ("GE", None, None)
    assert read("Mérida", "Zulia", "Táchira")[0] == ("VE", "Mérida", None)
    assert read("CA", "TX", "IN", "NY", "DE")[::2] == [
        ("US", state, None) for state in ("California", "Indiana", "Delaware")
    ]


@pytest.mark.parametrize(
    "labels",
    [
        ["mexico_07", "mexico_08"],
        ["North", "South", "East", "West", "Central"],
        ["Alder", "Birch", "Cedar", "Elm"],
        ["1", "A", ""],
    ],
)
def test_labels_that_are_no_places_stay_unknown(labels):
    assert Locator("as-given").describe(labels)["country"].null_count() == len(labels)
    assert Locator("as-given").neighbours(labels).is_empty()


def test_neighbours_do_not_depend_on_the_other_labels():
    labels = ["Georgia", "Florida", "Armenia", "Miami", "Fort Lauderdale", "Oregon", "Washington", "Seattle", "Ward 3"]
    pairs = Locator("as-given").neighbours(labels).drop("holds").rows()
    assert [pair for pair in pairs if pair[0] < pair[1]] == [
        ("Armenia", "Georgia"),
        ("Florida", "Fort Lauderdale"),
        ("Florida", "Georgia"),
        ("Florida", "Miami"),
        ("Fort Lauderdale", "Miami"),
        ("Oregon", "Washington"),
        ("Seattle", "Washington"),
    ]
    for pair in pairs:
        assert sorted(Locator("as-given").neighbours(pair).drop("holds").rows()) == sorted([pair, pair[::-1]])


def test_a_state_holds_its_cities():
    pairs = Locator("as-given").neighbours(["Texas", "Houston", "Louisiana"])
    assert pairs.rows() == [
        ("Houston", "Texas", False),
        ("Louisiana", "Texas", False),
        ("Texas", "Houston", True),
        ("Texas", "Louisiana", False),
    ]


def test_states_are_neighbours_across_land_borders_only():
    pairs = Locator("state").neighbours(["Texas", "Tamaulipas", "Hawaii", "England", "Hauts-de-France", "Wales"])
    assert pairs["location"].to_list() == ["England", "Tamaulipas", "Texas", "Wales"]


def test_borders_agree_with_the_real_ones(data):
    real = pl.read_csv(data / "flu/neighbours.csv")
    truth = {frozenset(pair) for pair in real.rows()}
    ours = {frozenset(pair[:2]) for pair in Locator("state").neighbours([*real["location"], *real["neighbour"]]).rows()}
    assert ours == truth


def test_events_are_matched_by_name_code_or_coordinates():
    events = pl.DataFrame(
        [
            {"location": "ohio"},
            {"location": "OH"},
            {"location": "US-OH"},
            {"location": "Toledo, Ohio"},
            {"location": "Somewhere", **DENVER},
            {"location": "Mérida", "city": "Mérida", "country": "Venezuela"},
            {"location": "Springfield", "latitude": 39.8, "longitude": -89.65},
            {"location": "x", "state": "Kansas", "country": "USA", "latitude": 39.1, "longitude": -94.57},
            {"location": "y", "state": "Mexico", "country": "Mexico"},
            {"location": "Atlantis of the Deep"},
        ]
    )
    expected = ["Ohio"] * 4 + ["Colorado", "Mérida", "Illinois", "Kansas", "México", None]
    assert Locator("state").match(events, ["Ohio"]).to_list() == expected


def test_an_event_matches_the_smallest_given_label_that_holds_it():
    known = ["Massachusetts", "Boston", "Ward 3", "Utah"]
    names = ["Dorchester, MA", "Worcester, MA", "WARD 3", "UT", "Ohio"]
    assert Locator("as-given").match(names, known).to_list() == ["Boston", "Massachusetts", "Ward 3", "Utah", None]


def test_the_united_states_include_their_territories():
    locator = Locator("state", ["US"])
    assert locator.match(["Puerto Rico", "Guam", "Ohio"], []).to_list() == ["Puerto Rico", "Guam", "Ohio"]
    assert locator.area == "United States"
    assert Locator("state", ["MX"]).match(["Guam"], []).to_list() == [None]
