"""Judging takes no lock, and loses or doubles nothing."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from support import cli, configure, stream, workspace

import groundswell as gs
from groundswell.store import Store, marks

POSTS = stream(days=36, per_day=40, events=((30, "Birch"),))


@pytest.fixture
def space(tmp_path):
    space = workspace(tmp_path, POSTS)
    space.id = space.run().sort("score")["id"][-1]
    return space


def written(space):
    return pl.read_csv(space.folder / "out/alerts.csv").filter(id=space.id)["mark", "note", "authors"].rows()


def test_a_mark_made_during_a_run_shows_at_once_and_keeps_its_alert(space):
    with Store(space.folder / "store").writing():
        cli(space.folder, "mark", space.id, "irrelevant", "--note", "a drill", "--analyst", "night shift", check=True)
        assert space.alerts().filter(id=space.id)["mark"].to_list() == ["irrelevant"]
    configure(space.folder, '[detect]\nmute = ["quake", "rubble", "sirens", "shaking", "aftershock"]')
    space.run()
    assert written(space) == [("irrelevant", "a drill", 25)]
    assert space.results.marks["right", "analyst"].rows() == [(True, "night shift")]
    assert "1 marked true but irrelevant" in space.report.read_text()
    assert not marks.waiting(space.folder / "store")


def test_marks_made_side_by_side_with_runs_are_all_kept(space):
    def judge(number):
        gs.Workspace(space.folder).mark(space.id, number % 2 == 0, analyst=str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(judge, range(8)))
    space.run()
    assert sorted(space.results.marks["analyst"]) == list("01234567")


def test_a_kill_after_the_commit_does_not_double_a_mark(space, monkeypatch):
    root, unlink = space.folder / "store", Path.unlink
    marks.record(root, space.results, space.id, "wrong", None, None)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", lambda path, **options: path.parent.name == "marks" or unlink(path, **options))
        space.run()
    assert marks.waiting(root) and marks.latest(root, space.results.alerts).height == 1
    space.run()
    assert space.results.marks.height == 1 and written(space) == [("wrong", None, 25)]


def test_bad_marks_are_refused_and_a_damaged_one_is_named(space):
    for arguments in (("maybe",), (True, "x" * 2001), (True, None, "x" * 61)):
        with pytest.raises(gs.InputError):
            space.mark(space.id, *arguments)
    marks.record(space.folder / "store", space.results, space.id, "right", None, None)
    [path] = marks.waiting(space.folder / "store")
    path.write_bytes(b"torn")
    with pytest.raises(gs.GroundswellError, match=f"{path.name} is damaged"):
        space.run()
