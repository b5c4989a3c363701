import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import groundswell as gs
from groundswell.places import mentions

NOWHERE = (None, None, None)


def found(text, kind="profile", countries=None):
    return gs.geocode([text], kind, countries).row(0)[:3]


@pytest.mark.parametrize(
    ("profile", "place"),
    [
        ("Philly", ("US", "Pennsylvania", "Philadelphia")),
        ("São Paulo, SP", ("BR", "São Paulo", "São Paulo")),
        ("sao paulo", ("BR", "São Paulo", "São Paulo")),
        ("Saint Louis", ("US", "Missouri", "St. Louis")),
        ("tulsa ok", ("US", "Oklahoma", "Tulsa")),
        ("Washington, D.C.", ("US", "District of Columbia", "Washington")),
        ("Washington, USA", ("US", "Washington", None)),
        ("Southern California", ("US", "California", None)),
        ("Maracay, Edo. Aragua", ("VE", "Aragua", "Maracay")),
        ("Zzyzxville, OR", ("US", "Oregon", None)),
        ("Paris, Nevada", ("US", "Nevada", None)),
        ("Brooklyn", ("US", "New York", "New York City")),
        ("Brasília", ("BR", "Distrito Federal", "Brasília")),
        ("München", ("DE", "Bayern", "Munich")),
        ("東京", ("JP", "Tokyo", "Tokyo")),
        ("Chicago / Miami", ("US", None, None)),
        *((text, NOWHERE) for text in ("Earth", "the best", "my room", "police", "he/him", "", None, "12345", "🌍")),
    ],
)
def test_profiles(profile, place):
    assert found(profile) == place


@pytest.mark.parametrize(
    ("text", "city"),
    [
        ("Enchente em São José dos Campos hoje", "São José dos Campos"),
        ("chuva forte no rio de janeiro", "Rio de Janeiro"),
        ("Apagón en San Cristóbal de las Casas", "San Cristóbal de las Casas"),
        ("Floods in Newcastle upon Tyne", "Newcastle upon Tyne"),
        ("Stau in Frankfurt am Main und kein Ende", "Frankfurt am Main"),
    ],
)
def test_long_names_with_particles_match_whole(text, city):
    assert found(text, "text")[2] == city


@pytest.mark.parametrize(
    ("text", "countries", "state"),
    [
        ("Snow in Portland", None, "Oregon"),
        ("Snow in Portland, ME", None, "Maine"),
        ("Snow in Portland or maybe not", None, "Oregon"),
        ("Maine has snow, and most of it is in Portland", None, "Maine"),
        ("Snow in London", None, "England"),
        ("Snow in London", ["US"], None),
        ("Snow in Birmingham", ["US"], "Alabama"),
        ("Protesta en Mérida", ["VE"], "Mérida"),
        ("Protesta en Mérida", ["Mexico"], "Yucatán"),
    ],
)
def test_a_shared_name_is_settled_by_context_and_then_by_population(text, countries, state):
    assert found(text, "text", countries)[1] == state


@pytest.mark.parametrize("kind", ["profile", "text"])
@pytest.mark.parametrize("text", ["in Parisé", "in éParis", "in Limão-cravo", "in Bostonite", "in Denver\u0327x"])
def test_a_fragment_of_a_word_is_no_place(text, kind):
    assert found(text, kind)[2] not in ("Paris", "Lima", "Boston", "Denver")


def test_accents_count_the_same_composed_or_not():
    assert found("Lluvia en Quere\u0301taro", "text") == found("Lluvia en Querétaro", "text") != NOWHERE


@pytest.mark.parametrize("kind", ["profile", "text"])
@pytest.mark.parametrize(
    ("name", "code"),
    [
        *(("Mexico", "MX"), ("México", "MX"), ("Brasil", "BR"), ("Lebanon", "LB"), ("Peru", "PE"), ("Jamaica", "JM")),
        *(("Cuba", "CU"), ("Panamá", "PA"), ("Guatemala", "GT"), ("Alemania", "DE"), ("USA", "US"), ("China", "CN")),
    ],
)
def test_a_country_is_not_a_smaller_namesake(name, code, kind):
    assert found(name, kind) == (code, None, None)


@pytest.mark.parametrize(
    "text",
    [
        "A normal day of reading on my mobile",
        "Thanks to Mr Jackson and Tyler Smith",
        "Crash on Michigan Avenue",
        "OK so IN the end it was ME",
        "Una victoria para la libertad y el progreso",
        "see @chicago and https://boston.example/denver",
    ],
)
def test_words_people_and_streets_are_no_places(text):
    assert found(text, "text") == NOWHERE


def test_hashtags_name_places():
    assert found("what a storm #LosAngeles", "text")[2] == "Los Angeles"


def test_places_outside_the_countries_are_not_returned():
    assert found("Toronto, Ontario", countries="US") == NOWHERE


def test_coordinates_are_those_of_the_smallest_place():
    city, state = gs.geocode(["Denver", "Colorado"]).select("latitude", "longitude").rows()
    assert city == pytest.approx((39.74, -104.98), abs=0.05)
    assert 37 < state[0] < 41 and -109 < state[1] < -102


@pytest.mark.parametrize("kind", ["profile", "text"])
def test_any_sequence_of_texts_is_accepted(kind):
    texts = ["Houston", None]
    expected = gs.geocode(texts, kind)
    for other in (
        pl.Series(texts),
        pd.Series(texts),
        np.array(texts),
        iter(texts),
        pl.Series(texts).cast(pl.Categorical),
    ):
        assert gs.geocode(other, kind).equals(expected)
    assert gs.geocode([], kind).schema == expected.schema


def test_wrong_arguments_are_explained():
    with pytest.raises(gs.InputError, match="Did you mean 'Venezuela'"):
        gs.geocode(["x"], countries=["Venzuela"])
    with pytest.raises(gs.InputError, match="kind"):
        gs.geocode(["x"], kind="tweet")


WORDS = ["in", "Portland", "ME", ",", "New", "York", "the", "St.", "Louis", "Ohio", "de", "San", "José", "#Lima", "\n"]
TEXTS = st.lists(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=8).map(" ".join), min_size=1, max_size=6
)


@given(TEXTS, st.sampled_from(["profile", "text"]))
def test_a_text_does_not_depend_on_the_others(texts, kind):
    assert gs.geocode(texts, kind).rows() == [gs.geocode([text], kind).row(0) for text in texts]


@given(texts=TEXTS)
def test_reading_in_pieces_changes_nothing(texts):
    whole = gs.geocode(texts, "text")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mentions, "_PIECE", 3)
        assert gs.geocode(texts, "text").equals(whole)


def test_real_posts_are_placed_in_the_state_of_their_community(data):
    posts = pl.read_parquet(data / "reddit/posts.parquet").sample(20_000, seed=2)
    states = gs.geocode(posts["text"], "text", ["US"])["state"]
    assert states.is_not_null().mean() >= 0.4
    assert (states == posts["state"]).mean() >= 0.9
