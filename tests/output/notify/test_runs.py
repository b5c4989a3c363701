from datetime import UTC, datetime

import polars as pl

import groundswell as gs
from groundswell.cli.demo.posts import simulate_posts
from groundswell.cli.demo.world import World


def test_runs_over_an_archive_a_new_day_and_its_late_posts_tell_of_an_incident_once(tmp_path, hook):
    settings = f'posts.files = "*.parquet"\nplaces.countries = "US"\nnotify = {{urls = "{hook.url}", digest = "never"}}'
    (tmp_path / "groundswell.toml").write_text(settings, encoding="utf-8")
    posts = simulate_posts(World()).with_columns(pl.col("time").dt.replace_time_zone("UTC"))
    posts = posts.filter(pl.col("time") >= datetime(2026, 1, 20, tzinfo=UTC))
    last_day, late = pl.col("time").dt.date() == pl.col("time").dt.date().max(), pl.col("id") % 3 == 0
    told = []
    for number, part in enumerate([~last_day, last_day & ~late, last_day & late]):
        posts.filter(part).write_parquet(tmp_path / f"{number}.parquet")
        alerts = gs.Workspace(tmp_path).run()
        assert alerts.height
        told.append([message["message"] for message in hook.messages])
        hook.messages.clear()
    assert told[0] == []
    assert ["Pennsylvania. First reported" in "".join(messages) for messages in told] == [False, True, False]
