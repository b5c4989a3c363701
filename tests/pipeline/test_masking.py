"""Witnesses write what names or finds a person, and no output may show it."""

import re
import shutil

import numpy as np
import polars as pl
import pytest
from support import PLACES, day, workspace

import groundswell as gs
from groundswell.core.schema import POSTS, conform
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox

PLANTED = [
    "https://zqone.bsky.social",
    "zqtwo.bsky.social",
    "https://zqthree.substack.com/p/news",
    "zqfour.tumblr.com",
    "https://bsky.app/profile/zqfive.example",
    "instagram.com/zqsix",
    "zqseven.zqeight@zqmail.org",
    "zqnine@zqserver.social",
    "@zqten",
    "(202) 555-0143",
    "2025550187",
    "48213 Larch Street",
    "40.712845, -74.006013",
]
PRIVATE = re.compile(
    r"zq(one|two|three|four|five|six|seven|eight|nine|ten|mail|server)|(?<![\w.])(0143|2025550187|48213)\b|712845|006013"
)


@pytest.fixture(scope="module")
def planted(posts):
    """Each witness adds three of them, in any order, and the topic's seed."""
    rng = np.random.default_rng(0)
    added = pl.Series([" and ".join(rng.choice(PLANTED, 3, replace=False)) for _ in range(posts.height)])
    witness = pl.col("author").str.starts_with("w")
    return posts.with_columns(text=pl.when(witness).then(pl.col("text") + " flu " + added).otherwise("text"))


def test_no_file_and_no_message_names_a_person(tmp_path, planted, settings, hook):
    space = workspace(tmp_path, planted, f'{settings}events = "events.csv"\n[notify]\nurls = ["{hook.url}"]')
    events = [(place, day(n).date()) for n in range(0, 45, 3) for place in PLACES[: 1 + n % 2]]
    pl.DataFrame(events, ["location", "date"], orient="row").write_csv(tmp_path / "events.csv")
    space.backtest()
    space.send_digest()
    outputs = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").rglob("*") if path.is_file()}
    outputs["messages"] = str([(message["title"], message["message"]) for message in hook.messages])
    outputs["edges"] = str(space.results.alerts["edges"].to_list())
    assert {name: found[0] for name, text in outputs.items() if (found := PRIVATE.search(text))} == {}
    assert all("rubble" in outputs[name] for name in ("alerts.csv", "alerts.geojson", "keywords.csv", "report.html"))
    assert "Elm" in outputs["messages"]
    assert "[phone]" in outputs["report.html"]


@pytest.mark.parametrize("method", ["default", "nphgs"])
def test_no_detector_names_a_person(planted, method):
    alerts = gs.detect_events(planted.filter(pl.col("time") < day(31)), alerts_per_day=2, method=method)
    assert {"quake", "rubble", "sirens"} & set(alerts["terms"].explode())
    assert not PRIVATE.search(str(alerts["terms", "examples"].rows()))


def test_no_keyword_names_a_person(planted):
    terms = gs.expand_query(planted, "quake")["term"].to_list()
    assert "rubble" in terms
    assert not PRIVATE.search(" ".join(terms))


def test_what_an_older_version_kept_is_masked(tmp_path, posts, monkeypatch):
    witness = pl.col("author").str.starts_with("w")
    texts = pl.when(witness).then(pl.col("text") + " https://zqtwo.bsky.social").otherwise("text")
    space = workspace(tmp_path, posts.with_columns(text=texts))
    with monkeypatch.context() as older:
        older.setattr("groundswell.detect.masking.shown_terms", lambda terms: terms)
        space.mark(space.run().filter(pl.col("terms").list.contains("zqtwo.bsky.social"))["id"][0], right=True)
    shutil.rmtree(tmp_path / "store/derived")
    space.run()
    assert "zqtwo" not in space.report.read_text("utf-8")


def test_an_example_does_not_show_the_domain_that_is_its_authors_handle(tmp_path, posts):
    domain = pl.format("zq{}.example", pl.col("author").str.replace("-", "x"))  # no two share a word
    links = pl.format("{} see https://www.{}/about, {} and news.example", "text", domain, domain.str.to_uppercase())
    posts = posts.with_columns(text=pl.when(pl.col("author").str.starts_with("w")).then(links).otherwise("text"))
    batch = Batch(
        conform(posts.with_columns(platform=pl.lit("bluesky")), POSTS), handles=posts.select("author", handle=domain)
    )
    space = workspace(tmp_path)
    Inbox(tmp_path / "store").publish("test", batch, None, None)
    space.run()
    assert "see @user @user and news.example" in space.report.read_text("utf-8")
    assert "zqw" not in space.report.read_text("utf-8").lower()
