"""An alert is not over because the latest period is unfinished, or because of a post that is dated ahead."""

import json

import polars as pl
import pytest
from support import day, stream, workspace


def state_of_the_event(space):
    features = json.loads((space.folder / "out/alerts.geojson").read_text())["features"]
    return next(row["state_now"] for row in (feature["properties"] for feature in features) if "quake" in row["terms"])


@pytest.mark.parametrize("per_day", [30, 300])
@pytest.mark.parametrize("hours_ahead", [None, 40, 400])
def test_yesterdays_alert_is_over_only_after_a_day_of_posts(tmp_path, hook, per_day, hours_ahead):
    posts = stream(days=33, per_day=per_day, events=((30, "Birch"),))
    space = workspace(tmp_path, settings=f'[notify]\nurls = "{hook.url}"\ndigest = "never"')
    if hours_ahead:
        stray = posts.head(1).with_columns(id=pl.lit("stray"), time=day(31.3 + hours_ahead / 24))
        stray.write_parquet(tmp_path / "in/stray.parquet")
    for now, state in ((29.9, None), (31.3, "new"), (32.3, "over")):
        posts.filter(pl.col("time") < day(now)).write_parquet(tmp_path / "in/posts.parquet")
        space.run()
        assert space.results.last_scanned == space.results.clock.period(day(now))
        assert state is None or state_of_the_event(space) == state
    assert sum("quake" in message["message"] for message in hook.messages) == 1
