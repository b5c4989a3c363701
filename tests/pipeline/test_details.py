"""What an alert's posts add to it: its site, the spelling of its terms, and the posts shown."""

import polars as pl
import pytest
from support import day, stream, workspace

import groundswell as gs
from groundswell.pipeline import details, examples

STATES = dict(zip(["Alder", "Birch", "Cedar", "Elm"], ["Texas", "Arkansas", "Oregon", "Maine"], strict=True))
POSTS = stream(days=33, per_day=40).with_columns(
    pl.col("location").replace(STATES),
    pl.when(pl.col("author").str.starts_with("w"))
    .then(pl.col("text").str.replace("sirens", "sirènes") + " in Jonesboro")
    .otherwise("text"),
)


def event(alerts):
    return alerts.filter(pl.col("terms").list.contains("quake")).row(0, named=True)


@pytest.mark.parametrize("shown", [True, False])
def test_an_alert_has_its_site_and_its_terms_as_written(tmp_path, shown):
    space = workspace(tmp_path, POSTS, f"detect.examples = {str(shown).lower()}")
    alert = event(space.run())
    assert alert["headline"] == "Earthquake near Jonesboro, Arkansas"
    assert (alert["latitude"], alert["longitude"]) == pytest.approx((35.84, -90.70), abs=0.05)
    assert "sirènes" in alert["terms"] and "sirènes" in str(event(space.results.alerts)["edges"])
    ids = event(space.results.alerts)["examples"]
    assert set(ids).intersection(space.results.examples["id"]) == set(ids[: 3 * shown])


def test_detect_events_gives_what_a_run_does(tmp_path):
    found = gs.detect_events(POSTS)
    assert found.drop("examples").equals(workspace(tmp_path, POSTS).run())
    assert len(event(found)["examples"]) == 3


def test_kinds_narrows_the_alerts(tmp_path):
    assert gs.detect_events(POSTS, kinds="earthquake")["kind"].unique().to_list() == ["earthquake"]
    assert workspace(tmp_path, POSTS, 'detect.kinds = ["flood"]').run().is_empty()


def test_a_later_run_reads_only_the_posts_of_new_alerts(tmp_path, monkeypatch):
    space = workspace(tmp_path, POSTS.filter(pl.col("time") < day(30)))
    space.run()
    read, details_from = [], details.details_from
    monkeypatch.setattr(details, "details_from", lambda *given: read.extend(given[1]["period"]) or details_from(*given))
    POSTS.filter(pl.col("time") >= day(30)).write_parquet(tmp_path / "in/more.parquet")
    space.run()
    assert min(read) == space.results.clock.period(day(30))


def test_posts_that_may_not_be_quoted_and_repeats_give_way_to_the_next():
    posts = pl.DataFrame({"id": range(6), "quoting": [None, None, None, None, "refused", None]}).cast({"id": pl.UInt64})
    posts = posts.with_columns(text=pl.Series([*"abccde"]))
    assert sorted(examples.quotable(posts, [[5, 4, 9, 3, 2, 1, 0]])["id"]) == [1, 3, 5]


def test_a_rise_in_a_topic_names_the_keywords_that_rose(tmp_path):
    posts = stream(days=33, per_day=200, events=())
    rise = posts.filter(pl.col("time").is_between(day(31), day(32)), location="Elm").head(30)
    words = (
        pl.when(pl.col("id").is_in(rise["id"].implode())).then(pl.col("text") + " fiebre altísima").otherwise("text")
    )
    space = workspace(tmp_path, posts.with_columns(text=words), 'topics.ill.keywords = ["flu", "Fiebre altísima"]')
    space.run()
    [path] = tmp_path.glob("store/derived/candidates/topic-*")
    strongest = pl.read_parquet(path).sort("score").row(-1, named=True)
    assert (strongest["locations"], strongest["terms"][0]) == (["Elm"], "Fiebre altísima")


def test_a_flood_of_reposts_hides_no_rise_in_a_topic(tmp_path):
    def rise(folder, *more):
        folder.mkdir()
        space = workspace(folder, pl.concat([POSTS, *more], how="diagonal"), '[topics.tremors]\nkeywords = ["quake"]')
        space.run()
        (path,) = folder.rglob("candidates/topic-*")
        return pl.read_parquet(path)["score"].max()

    witness = POSTS.filter(pl.col("text").str.contains("quake")).head(1)
    reposts = witness[[0] * 3000].with_columns(id=pl.format("r{}", pl.int_range(3000)), text=pl.lit("a cat"))
    reposts = reposts.with_columns(author="id", repost_of=pl.lit("cat"))
    assert rise(tmp_path / "flooded", reposts) == pytest.approx(rise(tmp_path / "plain"))
