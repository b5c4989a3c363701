"""`run --until` knows nothing later, and leaves nothing behind."""

import polars as pl
import pytest
from support import PLACES, cli, day, stream, workspace

import groundswell as gs
from groundswell.store import Store

SETTINGS = 'timezone = "Asia/Kolkata"\n[topics.flu]\nseeds = ["flu"]\nevents = "events.csv"\nmethod = "base-rate"\n'
THEN, LOCAL = day(22.45), "2024-01-23 16:18"


def prepared(folder, until, settings=""):
    posts = stream(days=27, per_day=100, events=((22, "Birch"), (25, "Elm"))).filter(pl.col("time") < until)
    space = workspace(folder, posts, SETTINGS + settings)
    events = [(PLACES[number % 3], day(number).date()) for number in range(-60, 27) if day(number + 1) < until]
    pl.DataFrame(events, ["location", "date"], orient="row").write_csv(folder / "events.csv")
    return space


def outputs(space):
    forecasts = pl.read_csv(space.folder / "out/forecasts.csv").drop("issued").rows()
    return forecasts, *((space.folder / "out" / name).read_text() for name in ("alerts.csv", "keywords.csv"))


def answers(space):
    asked = space.search("quake"), space.show(space.alerts()["id"][0]), space.why("Birch", "2024-01-23", "flu")
    return [answer.as_json() for answer in asked]


def test_a_replay_equals_a_workspace_that_ended_then(tmp_path, hook):
    early, whole = prepared(tmp_path / "early", THEN), prepared(tmp_path / "whole", day(99))
    space = prepared(tmp_path / "replayed", day(99), f'[notify]\nurls = ["{hook.url}"]')
    early.run()
    whole.run()
    assert 3 < early.show(early.alerts()["id"][0]).total < 25
    for is_first in (True, False):
        kept, sent = Store(space.folder / "store").manifest.kept, len(hook.messages)
        assert "replay as of 23 Jan 2024, 16:18" in cli(space.folder, "run", "--until", LOCAL, check=True).stdout
        assert outputs(space) == outputs(early)
        assert answers(space) == answers(early)
        assert cli(space.folder, "alerts").stdout.startswith("As of 23 Jan 2024, 16:18.")
        assert (Store(space.folder / "store").manifest.kept, len(hook.messages)) == (kept, sent)
        assert (space.status()["last_run"] is None) == is_first
        assert not (space.folder / "store/past").exists()
        space.run()
        assert outputs(space) == outputs(whole)
        assert answers(space) == answers(whole)


def test_a_replay_needs_posts_and_expires_none(tmp_path):
    posts = stream(days=30, per_day=20, events=())
    space = workspace(tmp_path, posts, "[privacy]\nretention_days = 25")
    with pytest.raises(gs.InputError, match="no post from before 1 Jan 2020"):
        space.run(until="2020-01-01")
    space.run(until=day(29.9))
    assert space.posts == posts.height
