"""Stores written by earlier releases open whole.

`released/format-1.tar.xz` is a workspace written by commit b80cbd5, with the CSV files of its last run. It has invented
posts from three kinds of table, a file of tweets and a Bluesky collector; a deleted tweet and a forgotten author;
three posts and a delete waiting in the inbox; marks, three rounds of forecasts, one sent message, and expired days.
`released/format-2.tar.xz` was written by commit b8de9ea, before alerts had kinds and sites. It has invented posts from
two tables; two marked alerts, one of them in the expired days; and five alerts sent in one message.
Never write either again with a later release.
"""

import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import day, stored

import groundswell as gs

POSTS, WAITING, DELETED = 1277, 3, 1
FORGOTTEN_AUTHOR = "a1020"


@pytest.fixture
def folder(request, tmp_path, monkeypatch, hook, set_clock):
    set_clock(day(51.9))  # collected posts expire by the clock
    monkeypatch.setenv("HOOK", hook.url)
    with tarfile.open(
        Path(__file__).with_name("released") / f"format-{getattr(request, 'param', 1)}.tar.xz"
    ) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def written(folder, name):
    return pl.read_csv(folder / "out" / name, infer_schema=False)


def test_status_reads_format_1(folder):
    status = gs.Workspace(folder).status()
    assert (status["posts"], status["inbox_files"], len(status["files"])) == (POSTS, 1, 6)
    assert (status["first"], status["last"]) == ("2024-01-22", "2024-02-21")


def test_a_run_on_format_1_loses_and_doubles_nothing(folder, hook):
    alerts, forecasts = written(folder, "alerts.csv"), written(folder, "forecasts.csv")
    for path in (folder / "in").iterdir():
        path.touch()  # as after a restore, every file is read again
    new = {"id": ["x1"], "time": [day(51.5)], "text": ["forgottenword"], "author": [FORGOTTEN_AUTHOR]}
    pl.DataFrame(new).write_csv(folder / "in/g.csv")

    gs.Workspace(folder).run()

    texts = stored(folder)["text"].to_list()
    assert len(texts) == POSTS + WAITING - DELETED
    assert sorted(text[-1] for text in texts if text.startswith("collected")) == list("1234567")
    assert stored(folder).drop_nulls("quoting")["text"].str.head(9).to_list() == ["collected"] * 7
    assert "ferry timetable changed" in texts
    assert not any("deletedword" in text or "forgottenword" in text for text in texts)

    marked = written(folder, "alerts.csv").drop_nulls("mark").select("locations", "mark", "note").rows()
    assert marked == [("Cedar", "wrong", "a drill"), ("Birch", "right", "confirmed by phone")]
    expired = pl.col("date") < "2024-01-22"
    assert alerts.filter(expired).height == 3
    assert_frame_equal(written(folder, "alerts.csv").filter(expired).select(alerts.columns), alerts.filter(expired))
    settled = pl.col("date") < "2024-02-22"
    assert forecasts.filter(settled).height == 8
    assert_frame_equal(
        written(folder, "forecasts.csv").filter(settled).select(forecasts.columns), forecasts.filter(settled)
    )
    assert not any("rubble" in message["message"] for message in hook.messages)  # it was sent before


def test_alerts_that_format_1_sent_or_marked_outlast_another_detector(folder):
    before = written(folder, "alerts.csv")
    told = before.filter(pl.col("mark").is_not_null() | pl.col("terms").str.contains("rubble"))
    settings = folder / "groundswell.toml"
    settings.write_text(settings.read_text().replace("[detect]", '[detect]\nmute = ["quake", "rubble", "sirens"]'))
    gs.Workspace(folder).run()
    assert told.height == 3
    assert_frame_equal(written(folder, "alerts.csv").join(told, "id", "semi").select(told.columns), told)


def test_a_file_that_format_1_read_can_be_taken_out(folder):
    rows = pl.read_csv(folder / "in/b-without-ids.csv").height
    assert gs.Workspace(folder).forget(file="in/b-without-ids.csv") == rows


@pytest.mark.parametrize("folder", [2], indirect=True)
def test_a_run_on_format_2_keeps_its_alerts_and_sends_none_again(folder, hook):
    before = written(folder, "alerts.csv")
    told = before.filter(pl.col("mark").is_not_null() | (pl.col("date") >= "2024-02-13"))
    space = gs.Workspace(folder)
    space.run()
    after = written(folder, "alerts.csv")
    assert (told.height, space.posts) == (7, 1284)
    assert_frame_equal(after.join(told, "id", "semi").select(told.columns), told)
    quakes = after.filter(pl.col("terms").str.contains("quake"))
    assert quakes["site", "kind"].rows() == [("Cedar", "other"), ("Birch", "other"), ("Elm", "other")]
    assert quakes["headline"][0] == "Talk of quake, shaking and sirens in Cedar"
    assert not any("rubble" in message["message"] for message in hook.messages)
    assert all(id in space.report.read_text() for id in told["id"])


def test_format_1_is_not_upgraded_under_another_key(folder):
    key = (folder / "store/key").read_text()
    (folder / "store/key").write_text("ab" * 16)
    with pytest.raises(gs.GroundswellError, match="not the key"):
        gs.Workspace(folder).ingest()
    (folder / "store/key").write_text(key)
    gs.Workspace(folder).ingest()
    assert stored(folder).height == POSTS + WAITING - DELETED
