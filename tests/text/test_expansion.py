from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import groundswell as gs
from groundswell.core.schema import POSTS, conform
from groundswell.places import Locator
from groundswell.store.pseudonyms import pseudonymise
from groundswell.text.counts import count_topic
from groundswell.text.period import PeriodPosts
from groundswell.text.topic_text import Query, keywords_of
from tests.support import period_posts

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
KEY = bytes(16)


def frame(texts, **columns):
    ids = [str(number) for number in range(len(texts))]
    return pl.DataFrame({"id": ids, "time": NOON, "text": texts, "author": ids, "location": "Here"} | columns)


def period(posts):
    return PeriodPosts.prepare(0, pseudonymise(conform(posts, POSTS), KEY), Locator("as-given"))


def part(table, name, *columns):
    return table.filter(pl.col("part") == name).select(*columns, "count").rows()


def test_weights_and_dynamic_counts_are_the_papers_matrices():
    rng = np.random.default_rng(0)
    words = np.array(["flu", *(f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")])
    B = rng.random((400, len(words))) < 0.1
    B[:, 1:8] |= B[:, [0]] & (rng.random((400, 7)) < 0.6)
    parents = np.where(rng.random(400) < 0.3, (np.arange(400) + rng.integers(1, 400, 400)) % 400, -1)
    places = rng.choice(["North", "South"], 400)
    posts = frame([" ".join(words[row]) for row in B], reply_to=[str(p) for p in parents], location=places)
    table = count_topic(period(posts), Query(("flu",))).table

    R, B = np.zeros((400, 400)), B.astype(float)
    R[np.flatnonzero(parents >= 0), parents[parents >= 0]] = 1
    P = np.log(1 + 400 / B.sum(axis=0)) * (B.T @ B + B.T @ (R + R.T) @ B)[:, 0]
    top = [words.tolist().index(term) for term in keywords_of(table)["term"]]
    assert sorted(top) == list(range(8))
    assert keywords_of(table)["weight"].to_list() == pytest.approx(sorted(P[top], reverse=True))
    assert set(part(table, "dynamic", "location", "k")) == {
        (place, k, B[places == place][:, top[:k]].any(axis=1).sum())
        for place in ("North", "South")
        for k in range(1, 21)
    }


def test_a_word_of_the_replies_alone_is_found():
    texts = ["flu again", "the flu", "try tamiflu", "tamiflu helps", *["nice weather"] * 20]
    posts = frame(texts, reply_to=[None, None, "0", "1", *[None] * 20])
    assert gs.expand_query(posts, seeds=["flu"])["term"].to_list() == ["flu", "tamiflu"]
    assert gs.expand_query(posts.drop("reply_to").to_pandas(), seeds="flu")["term"].to_list() == ["flu"]


def test_one_author_makes_no_keyword():
    posts = frame(["flu buynow"] * 5 + ["flu"] + ["other"] * 20, author=["bot"] * 5 + [None] * 21)
    assert gs.expand_query(posts, seeds=["flu"])["term"].to_list() == ["flu"]


def test_static_counts_are_posts_with_the_phrase_and_no_excluded_one():
    texts = ["Sore throat, sore THROAT", "throat sore", "#Fiebre y sore throat", "bieber fever, sore throat", "fever"]
    query = Query((), ("sore throat", "fiébre", "fever"), ("Bieber Fever",))
    counts = count_topic(period(frame(texts)), query)
    assert part(counts.table, "static", "keyword") == [("fever", 1), ("fiebre", 1), ("sore throat", 2)]
    assert counts.selected.tolist() == [True, False, True, False, True]


def test_each_country_has_its_own_keywords():
    texts = ["flu fever"] * 3 + ["flu fiebre"] * 3 + ["other"] * 20
    posts = period(frame(texts))
    countries = pl.Series("country", ["US"] * 3 + ["MX"] * 3 + ["US", "MX"] * 10)
    table = count_topic(period_posts(0, posts.posts.with_columns(countries), posts.tokens), Query(("flu",))).table
    assert keywords_of(table)["country", "term"].rows() == [
        ("MX", "fiebre"),
        ("MX", "flu"),
        ("US", "fever"),
        ("US", "flu"),
    ]


@pytest.mark.parametrize(
    ("posts", "said"),
    [(pl.DataFrame({"text": ["a"]}), "'time'"), (pl.DataFrame({"time": ["x"], "text": ["a"]}), "Parse")],
)
def test_a_wrong_frame_is_explained(posts, said):
    with pytest.raises(gs.InputError, match=said):
        gs.expand_query(posts, ["flu"])


@pytest.mark.parametrize(
    ("seed", "text", "expected"),
    [("sismo", "Hay un sismo en México", {"sismo", "méxico"}), ("地震", "成都市，地震了", {"地震", "成都市"})],
)
def test_dynamic_keywords_are_whole_and_as_written(seed, text, expected):
    table = count_topic(period(frame([text] * 3 + ["nothing"] * 9)), Query((seed,))).table
    assert sorted(keywords_of(table)["term"]) == sorted(expected)
