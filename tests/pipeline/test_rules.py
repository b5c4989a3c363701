"""Standing rules, from the settings to the outputs and messages."""

import shutil

import polars as pl
import pytest
from support import configure, day, files_holding, stream, workspace

import groundswell as gs

STATES = dict(zip(["Alder", "Birch", "Cedar", "Elm"], ["Tennessee", "Kentucky", "Oregon", "Maine"], strict=True))
TORNADO = '[[rules]]\nwords = ["tornado"]\n'
REPORTS = ["Tornado on the ground in Cookeville", "Cookeville tornado took our roof", "A tornado just hit, stay safe"]


def chatter(days):
    return stream(days=days, per_day=40, events=()).with_columns(pl.col("location").replace(STATES))


def reports(when, location="Tennessee", texts=REPORTS, **more):
    names = [f"{when}-{location}-{text}" for text in texts]
    times = [day(when + number / 200) for number in range(len(texts))]
    return pl.DataFrame({"id": names, "time": times, "text": texts, "author": names, "location": location, **more})


def ruled(folder, settings, *added, days=3):
    posts = pl.concat([chatter(days), *added], how="diagonal")
    return workspace(folder, posts, settings).run().drop_nulls("rule")


@pytest.mark.parametrize("method", ["default", "nphgs"])
def test_a_rule_fires_from_the_first_post_and_once_for_an_event(tmp_path, hook, method):
    settings = f'detect.method = "{method}"\nnotify = {{urls = "{hook.url}", digest = "never"}}\n{TORNADO}'
    space = workspace(tmp_path, settings=settings)
    posts = pl.concat([chatter(4), reports(0.5), reports(1.2), reports(1.3, "Kentucky")])

    def run(now):
        posts.filter(pl.col("time") < day(now)).write_parquet(tmp_path / "in/posts.parquet")
        return space.run()

    assert run(0.4).is_empty()
    assert "Only the rules raise alerts so far" in space.report.read_text()
    first = run(0.6).row(0, named=True)
    assert first["headline"] == "Tornado near Cookeville, Tennessee"
    assert (first["rule"], first["kind"], first["terms"]) == ("tornado", "storm", ["tornado", "cookeville"])
    assert (first["authors"], first["score"], first["p_value"], first["first_post"]) == (3, 3, None, day(0.5))
    assert "took our roof" in space.report.read_text() and "No alerts yet" not in space.report.read_text()
    assert run(4)["id", "state"].rows() == [(first["id"], "new"), (first["id"], "continuing")]
    [message] = hook.messages
    assert "Tornado near Cookeville, Tennessee" in message["title"]


def test_a_rule_and_the_detector_raise_one_alert_for_one_event(tmp_path):
    texts = [f"tornado damage in cookeville {word}" for word in chatter(1)["text"]]
    ruled(tmp_path, TORNADO, reports(25.3, texts=texts), days=28)
    alerts = gs.Workspace(tmp_path).alerts().filter(pl.col("terms").list.contains("tornado"))
    assert alerts["rule", "detector"].rows() == [("tornado", "default")]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (TORNADO + "authors = 3", [["Tennessee"]]),
        (TORNADO + "authors = 4", []),
        (TORNADO + 'authors = 4\nplaces = ["Tennessee", "Oregon"]', [["Tennessee", "Oregon"]]),
        (TORNADO + 'authors = 5\nplaces = "United States"', [["Tennessee", "Oregon"]]),
        (TORNADO + 'places = "Maine"', []),
        ('places.watch = "Oregon"\n' + TORNADO, [["Oregon"]]),
        ('detect.mute = "tornado"\n' + TORNADO, []),
        ('detect.kinds = "fire"\n[[rules]]\nkinds = "storm"\nauthors = 3', [["Tennessee"]]),
        ('[[rules]]\nkinds = "storm"\nwords = "just hit"', [["Tennessee"]]),
        ('[[rules]]\nkinds = "fire"\nwords = "tornado"', []),
    ],
)
def test_what_a_rule_counts(tmp_path, settings, expected):
    alerts = ruled(tmp_path, settings, reports(1.5), reports(1.5, "Oregon", REPORTS[:2]))
    assert alerts["locations"].to_list() == expected


def test_one_kind_of_a_rule_does_not_swallow_another(tmp_path):
    quake = ["Big earthquake just now, everything is shaking"]
    added = reports(0.5), reports(1.5), reports(1.6, texts=quake), reports(2.5, texts=["Gas explosion, many injured"])
    alerts = ruled(tmp_path, '[[rules]]\nkinds = ["storm", "earthquake", "explosion"]', *added)
    assert alerts.filter(state="new")["kind"].to_list() == ["storm", "earthquake", "explosion"]


def test_reposts_and_further_posts_of_an_author_do_not_count(tmp_path):
    added = reports(1.5, author="one"), reports(1.6, repost_of="elsewhere")
    assert ruled(tmp_path, TORNADO, *added)["authors", "posts"].rows() == [(1, 3)]


def test_posts_without_a_place_meet_a_rule_without_places(tmp_path):
    unplaced = reports(1.5).with_columns(location=pl.lit(None, pl.String))
    assert ruled(tmp_path, TORNADO, unplaced)["locations", "authors"].rows() == [(["All places"], 3)]


@pytest.mark.parametrize(("hours", "authors"), [(3, [6]), (4, [])])
def test_by_hour_four_hours_count_together(tmp_path, hours, authors):
    added = reports(0.96), reports(0.96 + hours / 24)
    assert ruled(tmp_path, f'period = "hour"\n{TORNADO}authors = 4', *added, days=2)["authors"].to_list() == authors
    assert ("took our roof" in (tmp_path / "out/report.html").read_text()) == bool(authors)


def test_rule_alerts_and_their_sites_outlive_their_posts_and_the_cache(tmp_path):
    whole = ruled(tmp_path / "whole", TORNADO, reports(1.5), days=30)
    assert ruled(tmp_path, f"privacy.retention_days = 20\n{TORNADO}", reports(1.5), days=30).equals(whole)
    assert files_holding(tmp_path, "took our roof") == []
    shutil.rmtree(tmp_path / "store/derived")
    assert gs.Workspace(tmp_path).run().drop_nulls("rule").equals(whole)
    assert whole["site"].to_list() == ["Cookeville, Tennessee"]


def test_a_rule_can_be_added_and_taken_away(tmp_path):
    assert ruled(tmp_path, "", reports(1.5)).is_empty()
    assert not list(tmp_path.glob("store/derived/*/*rule*")) + list(tmp_path.glob("store/derived/*rule*/*"))
    for settings, alerts in ((TORNADO, 1), ("", 0)):
        configure(tmp_path, settings)
        assert gs.Workspace(tmp_path).run().height == alerts


def test_a_forgotten_author_no_longer_counts(tmp_path):
    ruled(tmp_path, TORNADO, added := reports(1.5))
    gs.Workspace(tmp_path).forget(author=added["author"][1])
    assert gs.Workspace(tmp_path).alerts()["authors"].to_list() == [2]
    assert files_holding(tmp_path, "roof") == []


def test_a_place_that_cannot_be_met_is_pointed_out(tmp_path):
    ruled(tmp_path, TORNADO + 'places = "Utah"')
    assert "for which there is no data" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(gs.InputError, match=r"rules.*'Tenesee'.*Tennessee"):
        ruled(tmp_path, f'places.level = "state"\n{TORNADO}places = "Tenesee"')
