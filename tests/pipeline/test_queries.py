"""`alerts`, `show` and `search`, against what the input's rows say by themselves."""

import json
import re
import shutil
import unicodedata
from datetime import date
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from support import WORDS, cli, configure, day, stream, workspace

import groundswell as gs
from groundswell.core.schema import POSTS, REMOVALS, conform
from groundswell.pipeline.queries import snapshot
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox, Store

ZONE = "America/Chicago"
SETTINGS = f'timezone = "{ZONE}"\n[places]\ncountries = ["US"]\n[posts]\nfiles = ["in/*"]\nkeep_links = true\n'
PLACES = {"Alder": "Texas", "Birch": "Houston", "Cedar": "Kansas", "Elm": "Arkansas"}
WRITTEN = [
    "Inundación en el barrio",
    "#INUNDACION otra vez",
    "東京で地震がありました",
    "地面が震えた",
    "Сильное ЗЕМЛЕТРЯСЕНИЕ",
    "زِلْزَال قوي",
    "the power outage again",
    "outage of power",
    "see https://news.example.org/a/b?by=ana or ana.bsky.social",
    "zebra @somebody, ana@example.com, 202-555-0143 \x1b[31m[bold]red[/bold]",
]


def collected(space, posts=None, deleted=()):
    removals = pl.DataFrame([("post", id, None) for id in deleted], REMOVALS, orient="row")
    batch = Batch(removals=removals) if posts is None else Batch(posts=conform(posts, POSTS))
    Inbox(space.folder / "store").publish("test", batch, None, None)


@pytest.fixture(scope="module")
def posts():
    posts = stream(days=24, per_day=120, events=((21, "Birch"), (22, "Birch"), (23, "Elm")))
    posts = posts.with_columns(pl.col("location").replace(PLACES), url=pl.format("https://example.net/{}", "id"))
    written = pl.DataFrame({"id": WRITTEN, "text": WRITTEN, "time": day(5.5), "location": "Kansas"})
    return pl.concat([posts.remove(pl.col("time").is_between(day(9), day(11))), written], how="diagonal")


@pytest.fixture(scope="module")
def space(posts, tmp_path_factory):
    space = workspace(tmp_path_factory.mktemp("queries"), posts, SETTINGS)
    space.run()
    return space


@pytest.fixture
def copy(space, tmp_path):
    return gs.Workspace(shutil.copytree(space.folder, tmp_path / "copy"))


def having(posts, *phrases):
    def plain(text):
        return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKD", text).lower()))

    return posts.filter(pl.Series([all(f" {p} " in f" {plain(text)} " for p in phrases) for text in posts["text"]]))


def houston(space):
    return space.alerts(place="Houston", kind="earthquake")["id"][0]


@pytest.mark.parametrize("words", [[], ["flu"], [WORDS[0], WORDS[1]], ["quake shaking"], ["nowhere"]])
@pytest.mark.parametrize(
    ("place", "inside"), [(None, list(PLACES.values())), ("TX", ["Texas", "Houston"]), ("kansas", ["Kansas"])]
)
def test_search_agrees_with_reading_every_post(space, posts, words, place, inside):
    local = pl.col("time").dt.convert_time_zone(ZONE)
    rows = having(posts, *words).filter(pl.col("location").is_in(inside), local.dt.date() >= date(2024, 1, 7))
    rows = rows.filter(local.dt.date() <= date(2024, 1, 23)).sort("time", descending=True)
    found = space.search(words, place, since="2024-01-07", until=date(2024, 1, 23), limit=7, offset=3)
    assert found.total == rows.height
    assert found.posts.drop("kind").equals(rows.select(local, "location", "text", "url")[3:10])
    assert dict(found.by_place.rows()) == dict(rows["location"].value_counts().rows())
    assert dict(found.by_date.filter(pl.col("posts") > 0).rows()) == dict(rows.group_by(local.dt.date()).len().rows())
    assert found.by_date.height == 17
    assert found.by_date.filter(pl.col("posts").is_null())["date"].to_list() == [date(2024, 1, 10)]


def test_pages_and_kinds_add_up(space, posts):
    pages = pl.concat(space.search(kind="earthquake", limit=9, offset=at).posts for at in range(0, 99, 9))
    kinds = gs.classify(posts["text"])["kind"]
    assert 20 < pages.height < 99
    assert sorted(pages["text"]) == sorted(posts.filter(kinds == "earthquake")["text"])


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("inundacion", [0, 1]),
        ("#Inundación", [0, 1]),
        ("inunda", []),
        ("地震", [2]),
        ("землетрясение", [4]),
        ("زلزال", [5]),
        ("power outage", [6, 7]),
        ('"power outage"', [6]),
        ("news.example.org", [8]),
        ("ana", []),
        ("somebody", []),
    ],
)
def test_words_match_whole_in_any_case_and_script(space, words, rows):
    assert sorted(text[:3] for text in space.search(words).posts["text"]) == sorted(WRITTEN[row][:3] for row in rows)


@pytest.mark.parametrize(
    "words", ["@ana", "u/somebody", "ana.bsky.social", "x.com/ana", "ana@example.com", "202-555-0143", "0143 555"]
)
def test_a_person_cannot_be_searched_for(space, words):
    for ask in (lambda: space.search(words), lambda: space.why("Kansas", "2024-01-06", words)):
        with pytest.raises(gs.InputError, match="places, not people"):
            ask()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["search", "flu", "--place", "Huston, Texs"], "no known place"),
        (["alerts", "--place", "Arkansa"], "Did you mean 'Arkansas'"),
        (["alerts", "--kind", "flod"], "Did you mean 'flood'"),
        (["alerts", "--since", "last week"], "no date or time"),
        (["search", "--since", "2024-02-01", "--until", "2024-01-01"], "before it begins"),
        (["search", "--limit", "5000"], "from 0 to 1,000"),
        (["search", "!!"], "no letter or digit"),
        (["search", "long " * 100], "300 characters"),
        (["show", "20240122-000000"], "Did you mean '2024012"),
        (["why", "Texas", "2024-13-01"], "no date or time"),
    ],
)
def test_bad_input_is_explained(space, command, message):
    done = cli(space.folder, *command)
    assert done.returncode == 2
    assert message in done.stderr


def test_text_is_masked_and_harmless_in_the_terminal(space):
    shown = cli(space.folder, "search", "zebra", check=True).stdout
    assert "zebra @user, [address], [phone] [31m[bold]red[/bold]" in shown
    assert "\x1b" not in shown
    found = json.loads(cli(space.folder, "search", "zebra", "--json").stdout)
    assert (found["total"], list(found["posts"][0])) == (1, ["time", "location", "kind", "text", "url"])


def test_alerts_are_filtered_by_what_a_place_holds(space):
    def places(**filters):
        return set(space.alerts(**filters)["locations"].explode().drop_nulls())

    assert places() == places(place="United States") == {"Houston", "Arkansas"}
    assert places(place="Texas") == places(place="TX") == places(place="houston") == {"Houston"}
    assert places(place="Kansas") == places(kind="flood") == set()
    assert places(since="2024-01-24") == {"Arkansas"}
    assert houston(space) in cli(space.folder, "alerts", "--place", "TX").stdout


def test_the_whole_area_lies_only_in_a_place_that_holds_all_locations(posts, tmp_path):
    unplaced = pl.DataFrame({"id": ["z"], "text": "zebra escaped", "time": day(20.5), "author": "z"})
    posts = pl.concat([posts.filter(pl.col("time") > day(19)), unplaced], how="diagonal")
    space = workspace(tmp_path, posts, '[posts]\nfiles = ["in/*"]\n[[rules]]\nwords = ["zebra"]\n')
    ((area,),) = space.run()["locations"]
    assert [space.alerts(place=place).height for place in (area, "US", "Texas", "Dallas", "Peru")] == [1, 1, 0, 0, 0]
    assert f'data-places="{area}|United States"' in space.report.read_text()
    assert [space.search("zebra", place).total for place in (area, "Texas")] == [1, 0]
    answer = space.why(area, "2024-01-21", "zebra")
    assert (answer.reason, answer.posts) == ("alerted", 1)
    assert space.why("Peru", "2024-01-21", "zebra").reason == "no posts"


def test_show_has_all_the_posts_of_all_days(space, posts):
    story, witnesses = space.show(houston(space)), posts.filter(pl.col("author").str.contains("^w2[12]"))
    assert story.periods["date"].to_list() == [story.alert["first"], story.alert["last"]]
    assert story.posts["text"].to_list() == witnesses.sort("time")["text"].to_list()
    assert story.posts["time"][0] == witnesses["time"].min().astimezone(ZoneInfo(ZONE))
    assert json.loads(cli(space.folder, "show", houston(space), "--json").stdout) == story.as_json()
    assert cli(space.folder, "show", houston(space)).stdout.count("https://example.net/") == 50


def test_without_examples_there_are_only_counts(copy):
    configure(copy.folder, SETTINGS + "[detect]\nexamples = false")
    for found in (copy.search("quake"), copy.show(houston(copy))):
        assert found.total == found.withheld > 20
        assert found.posts.is_empty()


def test_an_opted_out_post_is_counted_but_gives_nothing_away(copy):
    before, id = copy.search("quake").total, houston(copy)
    post = {"id": "shy", "time": day(21.4), "text": "quake rubble shaking secretly", "author": "shy"}
    collected(copy, pl.DataFrame([post | {"location": "Houston", "platform": "table", "quoting": "refused"}]))
    copy.run()
    found, story = copy.search("quake", limit=1000), copy.show(id)
    assert (found.total, found.withheld, story.total, story.withheld) == (before + 1, 1, 51, 1)
    assert "secretly" not in json.dumps([found.as_json(), story.as_json()])
    assert copy.search("secretly").total == copy.search("quake secretly").total == 0
    assert copy.why("Houston", day(21.4), "secretly").posts == 0


def test_deleted_and_forgotten_posts_are_gone_at_once(copy, posts):
    id, witness = houston(copy), posts.filter(author="w21-3")["id"].item()
    collected(copy, deleted=[witness, WRITTEN[0], WRITTEN[4]])
    copy.run()
    revised = {path.name: path.stat().st_size for path in copy.folder.glob("store/derived/index/*")}
    answers = copy.search(limit=1000, until="2024-01-07").as_json(), copy.search('"power outage"').as_json()
    assert (copy.show(id).total, copy.search("inundacion").total, answers[1]["total"]) == (49, 1, 1)
    shutil.rmtree(copy.folder / "store/derived/index")
    assert answers == (copy.search(limit=1000, until="2024-01-07").as_json(), copy.search('"power outage"').as_json())
    copy.forget(author="w21-4")
    assert copy.show(id).total == 48
    remade = {path.name: path.stat().st_size for path in copy.folder.glob("store/derived/index/*")}
    assert all(revised.get(name, size) == size for name, size in remade.items())  # no word of them was left
    collected(copy, deleted=[WRITTEN[1]])
    copy.ingest()
    assert copy.search("inundacion").total == 0


def test_queries_wait_for_no_run_and_outlive_its_files(copy, posts, monkeypatch):
    with Store(copy.folder / "store").writing():
        assert copy.search("inundacion").total == 2
    scan, once = snapshot.scan_posts, [lambda: collected(copy, deleted=[WRITTEN[0]]) or copy.run()]
    monkeypatch.setattr(snapshot, "scan_posts", lambda *given: (once and once.pop()(), scan(*given))[1])
    assert copy.search("inundacion").posts["text"].to_list() == [WRITTEN[1]]
    for path in copy.folder.glob("store/derived/index/*"):
        path.write_bytes(path.read_bytes()[:200])
    assert copy.search().total == posts.height - 1
