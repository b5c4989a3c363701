from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest
from detect.posts import ordinary, period_of, post, run
from scipy.stats import kstest

from groundswell.core.clock import Clock
from groundswell.detect.nphgs import NphgsDetector
from groundswell.detect.nphgs.cascades import cascades
from groundswell.detect.nphgs.detector import node_pvalues
from groundswell.detect.nphgs.network import FEATURES, build_network
from groundswell.detect.nphgs.pvalues import empirical_pvalues
from groundswell.detect.nphgs.sentiment import sentiment
from groundswell.detect.tabular import scan_tables


def network(rows):
    posts = period_of(0, rows)
    with_sentiment = replace(posts, posts=posts.posts.with_columns(sentiment=sentiment(posts.posts)))
    return build_network(with_sentiment, len(rows))


def test_the_graph_and_features_of_a_small_conversation():
    tables = network(
        [
            post("a", "ann", "Akron", "Awful #flood https://news.example/x", followers=50, following=7, alias="a2"),
            post("b", "bob", "Dayton", "b flood @ann", reply_to="a2", mentions=["@ann", "@zed"]),
            post("c", "cy", None, "c", reply_to="b"),
            post("d", "bob", None, "d", repost_of="a"),
            post("e", "cy", None, "e", repost_of="absent"),
        ]
    )
    posts, users = tables["posts"], tables["users"]
    assert posts.select("influence", "replies", "conversation", "repost_size", "repost_depth").rows() == [
        (50, 2, 2, 1, 1),
        (None, 1, 2, 0, 0),
        (None, 0, 2, 0, 0),
        *[(None, 0, 0, 0, 0)] * 2,
        (None, 0, 0, 1, 1),
    ]
    assert posts["sentiment"][0] > 0.4 > posts["sentiment"][2]
    assert users.select(FEATURES["users"]).rows() == [
        (1, 0, 50, 7, 1, 1, 2, 3),
        (2, 1, None, None, 0, 1, 1, 1),
        (2, 1, None, None, 0, 0, 0, 0),
        (0, 0, None, None, 1, 0, 0, 0),
    ]
    names = [
        *(f"post {name}" for name in "abcde?"),
        "ann",
        "bob",
        "cy",
        "zed",
        *tables["places"]["key"],
        *tables["terms"]["key"],
    ]
    graph = nx.relabel_nodes(nx.Graph(tables["edges"].rows()), dict(enumerate(names)))
    assert set(graph["post a"]) == {
        "ann",
        "post b",
        "post d",
        "city Akron, Ohio, US",
        "awful",
        "#flood",
        "news.example/x",
    }
    assert set(graph["bob"]) == {"post b", "post d", "ann", "zed"}
    assert set(graph["state Ohio, US"]) == {"city Akron, Ohio, US", "city Dayton, Ohio, US", "country US"}
    assert set(graph["post ?"]) == {"post e"}
    assert tables["places"]["location"].to_list() == ["Akron", "Dayton", None, None]


def test_what_a_source_lacks_is_null_and_unknown_authors_are_many():
    tables = network([post(name, None, "Elsewhere", "plain") for name in "ab"])
    assert tables["users"].select(FEATURES["users"]).rows() == [(1, *[None] * 7)] * 2
    assert tables["posts"].select(FEATURES["posts"]).rows() == [(None, 0, *[None] * 4)] * 2


def test_sentiment_is_left_out_for_other_languages():
    posts = pl.DataFrame({"text": ["I love it", "I hate it", "no hay luz"], "language": ["en-GB", None, "es"]})
    glad, angry, spanish = sentiment(posts)
    assert min(glad, angry) > 0.5
    assert spanish is None


def test_cascades_match_networkx():
    rng = np.random.default_rng(0)
    parents = np.array([rng.integers(-3, node) for node in range(80)]).clip(-1)
    forest, trees = nx.DiGraph(nx.empty_graph(80)), cascades(parents)
    forest.add_edges_from((parent, node) for node, parent in enumerate(parents) if parent >= 0)
    for node in forest:
        below = nx.single_source_shortest_path_length(forest, node)
        assert (trees.size[node], trees.depth[node]) == (len(below) - 1, max(below.values()))
        assert trees.root[node] == min(nx.ancestors(forest, node) | {node})


def test_posts_that_answer_each_other_do_not_hang():
    assert cascades(np.array([1, 0, -1])).size[2] == 0


def test_two_stages_by_hand():
    observations = pl.DataFrame({"kind": 0, "key": [1, 2, 3, 4], "x": [9, 5, 5, 1], "y": [None, 1, 2, 3]})
    # x ranks 1/4, 3/4, 3/4, 1 and y ranks -, 1, 2/3, 1/3: the smallest are 1/4, 3/4, 2/3, 1/3.
    assert empirical_pvalues(observations, ["x", "y"])["p_value"].to_list() == [0.25, 1, 0.75, 0.5]


def test_a_busy_node_is_compared_with_itself_and_a_new_one_with_its_kind():
    rows = [("busy", 100 + day) for day in range(12)] + [(f"new {posts}", posts) for posts in (50, 2, 1, 1)]
    observations = pl.DataFrame(rows, schema=["key", "posts"], orient="row").with_columns(kind=0)
    assert empirical_pvalues(observations, ["posts"])["p_value"].gather([0, 11, 12, 14]).to_list() == [
        1,
        1 / 12,
        0.25,
        1,
    ]


def test_p_values_are_uniform_on_ordinary_days():
    detector, seen = NphgsDetector(Clock()), []
    summaries = {day: detector.summarise(period_of(day, ordinary(day)), {}) for day in range(70)}

    def look(window):
        seen.append(node_pvalues(window))
        return pl.DataFrame({"score": [0.0]})

    list(scan_tables("nphgs", 14, range(14, 70), summaries.get, look))
    rng = np.random.default_rng(0)
    for family in FEATURES:
        nodes = pl.concat(tables[family] for tables in seen)
        assert kstest(rng.uniform(nodes["lower"], nodes["p_value"]), "uniform").statistic < 0.04, family
        for level in (0.01, 0.05, 0.15):
            assert (nodes["p_value"] <= level).mean() < 1.25 * level, family


def test_a_story_that_spreads_is_the_best_candidate():
    days = {day: list(ordinary(day)) for day in range(18)}
    days[16] += [post("story", "witness", "Waco", "terrible explosion #blast https://news.example/jane-doe")]
    days[16] += [
        post(f"echo{n}", f"new{n}", "Waco", "terrible explosion #blast https://news.example/jane-doe", reply_to="story")
        for n in range(40)
    ]
    found = run(NphgsDetector(Clock()), days, range(12, 18), topic="explosion")
    best = found.filter(pl.col("topic").is_null()).sort("score").row(-1, named=True)
    assert (best["period"], best["locations"][0]) == (16, "Waco")
    assert {"explosion", "#blast"} <= set(best["terms"][:3])
    assert "jane" not in "".join(best["terms"])
    assert best["authors"] >= 41
    assert len(best["examples"]) == 5


@pytest.mark.parametrize("watch", [["Reno"], ["Akron", "Waco"]])
def test_candidates_hold_a_watched_place(watch):
    found = run(NphgsDetector(Clock(), watch), {day: ordinary(day) for day in range(13)}, [11, 12])
    assert found.height
    assert all(not places or set(places) & set(watch) for places in found["locations"].to_list())
