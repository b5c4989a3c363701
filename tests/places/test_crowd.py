import numpy as np
import polars as pl
import pytest

from groundswell.core import schema
from groundswell.places import Locator
from groundswell.places.crowd import Crowd
from groundswell.text import tokenise

STATES = Locator("state", ["US"])
IN_MAGNA = {"latitude": 40.71, "longitude": -112.10}


def placed(rows, locator=STATES, periods=None):
    rows = [{"author": number, **row} for number, row in enumerate(rows)]
    posts = schema.conform(pl.DataFrame(rows, infer_schema_length=None), schema.STORED_POSTS)
    return locator.place(posts, tokenise(posts["text"]), Crowd(periods)).select("location", "placed_by").rows()


def saying(text, times=1, **columns):
    return [{"text": text, **columns}] * times


@pytest.mark.parametrize(
    ("clear", "unclear", "state"),
    [
        (saying("Tornado in Springfield, MO", 3), "Sirens in Springfield", "Missouri"),
        (saying("Illinois storms reach Springfield", 3), "Sirens in Springfield", "Illinois"),
        (saying("Sirens in Springfield", 3, profile_location="Oregon"), "Sirens in Springfield", "Oregon"),
        (saying("Magna is shaking", 3, **IN_MAGNA), "Magna is shaking", "Utah"),
        (saying("Snow in Portland, Maine", 5), "Snow in Portland", "Maine"),
    ],
)
def test_the_rest_follow_the_posts_that_make_a_name_clear(clear, unclear, state):
    assert placed(saying(unclear))[0][0] != state
    assert placed(saying(unclear, 10) + clear)[:10] == [(state, "crowd")] * 10


def test_the_crowd_names_the_town_too():
    posts = saying("Sirens in Springfield", 5) + saying("Tornado in Springfield, OH", 3)
    assert placed(posts, Locator("city", ["US"]))[0] == ("Springfield, Ohio", "crowd")


@pytest.mark.parametrize(
    ("others", "text", "times"),
    [
        (saying("Tornado in Springfield, MO", 2), "Sirens in Springfield", 5),
        (saying("Tornado in Springfield, MO", 9, author=99), "Sirens in Springfield", 5),
        (saying("Rain in Springfield, MO", 4) + saying("Rain in Springfield, IL", 3), "Sirens in Springfield", 5),
        (saying("Snow in Portland, Maine", 3), "Snow in Portland", 30),
        (saying("Tyler is so funny", 20, profile_location="Texas"), "Tyler is so funny", 5),
        (saying("Rain in Tyler, TX", 3), "Tyler is so funny", 30),
        (saying("Fire in Paris", 9, profile_location="Texas"), "Fire in Paris", 5),
    ],
)
def test_weak_evidence_moves_no_post(others, text, times):
    assert placed(saying(text, times) + others)[:times] == placed(saying(text)) * times


def test_a_post_that_is_clear_or_known_to_be_elsewhere_stays():
    own = saying("Rain in Springfield, IL") + saying("Sirens in Springfield", profile_location="Canada")
    assert placed(own + saying("Tornado in Springfield, MO", 9))[:2] == placed(own)


def test_a_post_follows_only_its_own_period_in_any_order():
    posts = saying("Tornado in Springfield, MO", 3) + saying("Sirens in Springfield", 2)
    periods, order = np.array([0, 0, 0, 0, 1]), np.random.default_rng(0).permutation(5)
    found = placed(posts, periods=periods)
    assert [location for location, _ in found[3:]] == ["Missouri", None]
    assert placed([posts[at] for at in order], periods=periods[order]) == [found[at] for at in order]
