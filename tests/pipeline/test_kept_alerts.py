"""What a person was told or has judged stays on record."""

import polars as pl
import pytest
from support import configure, day, files_holding, stream, workspace

import groundswell as gs
from groundswell.core.clock import Clock
from groundswell.core.schema import ALERTS
from groundswell.store import Store, kept_alerts

POSTS = stream(days=36, per_day=40, events=((30, "Birch"),))
GENEROUS = "[detect]\nalerts_per_day = 2\n"


@pytest.mark.parametrize(
    "change",
    [
        "[detect]\nalerts_per_day = 0.01",
        '[detect]\nmute = ["quake", "rubble"]',
        '[detect]\nmethod = "nphgs"',
        'timezone = "Asia/Tokyo"',
    ],
)
def test_marked_alerts_stay_as_they_were(tmp_path, change):
    space = workspace(tmp_path, POSTS, GENEROUS)
    ids = space.run().sort("score")["id"].gather([0, -1])
    for id in ids:
        space.mark(id, right=True, note="seen")
    marked = space.alerts().filter(pl.col("id").is_in(ids.implode()))
    configure(tmp_path, change)
    again, instant = space.run().join(marked, ["id", "date"], "semi"), pl.col("first_post").dt.epoch()
    assert again.with_columns(instant).sort("id").equals(marked.with_columns(instant).sort("id"))
    assert all(id in space.report.read_text() for id in ids)


def test_a_sent_alert_grows_while_its_day_lasts_and_then_stays(tmp_path, hook):
    notify = f'[notify]\nurls = "{hook.url}"\ndigest = "never"\n'
    space = workspace(tmp_path, settings=notify)

    def authors_by(time):
        POSTS.filter(pl.col("time") < day(time)).write_parquet(tmp_path / "in/posts.parquet")
        return space.run().filter(pl.col("terms").list.contains("quake"))["authors"].to_list()

    assert authors_by(30) == []
    assert authors_by(30.395) == [10]
    assert authors_by(32) == [25]
    assert sum("quake" in message["message"] for message in hook.messages) == 1
    configure(tmp_path, notify + '[detect]\nmute = ["quake", "rubble", "sirens"]')
    assert authors_by(33) == [25]


def test_a_kept_alert_loses_the_posts_that_were_forgotten(tmp_path):
    posts = POSTS.with_columns(pl.col("text") + " zq" + pl.col("author") + "x")
    space = workspace(tmp_path, posts)
    space.mark(id := space.run().sort("score")["id"][-1], right=True)
    author = next(f"w30-{n}" for n in range(25) if f"zqw30-{n}x" in space.report.read_text())
    space.forget(author=author)
    assert files_holding(tmp_path, f"zq{author}x") == []
    assert space.alerts().filter(id=id)["authors", "mark"].row(0) == (25, "right")


def test_every_judgement_is_kept_and_the_latest_note_is_shown(tmp_path):
    space = workspace(tmp_path, POSTS)
    id = space.run()["id"][0]
    for right, note in ((True, "first"), (False, "second"), (True, None)):
        space.mark(id, right, note)
    assert gs.Workspace(tmp_path).alerts().filter(id=id)["mark", "note"].row(0) == ("right", "second")
    assert space.results.marks["right"].to_list() == [True, False, True]
    assert space.results.marks["marked"].n_unique() == 3


def test_an_alert_keeps_its_date_through_another_period(tmp_path):
    space = workspace(tmp_path, POSTS.filter(pl.col("time") < day(30.9)), 'timezone = "Etc/GMT-1"')
    space.mark(id := space.run().sort("score")["id"][-1], right=True)
    marked = space.alerts().filter(id=id)
    for period in ("week", "day"):
        configure(tmp_path, f'timezone = "Etc/GMT-1"\nperiod = "{period}"')
        assert id in space.run()["id"]
    assert space.alerts().filter(id=id).equals(marked)


def rows(id, kind, terms, period=100):
    facts = {"locations": ["Birch"], "score": 9.0, "posts": 5, "state": "new"}
    return pl.DataFrame([{"id": id, "period": period, "kind": kind, "terms": terms, **facts}], ALERTS)


@pytest.mark.parametrize(
    ("kept", "raised", "is_same"),
    [
        (("other", ["shaking"]), ("day-a", "earthquake", ["shaking"]), False),
        (("other", ["shaking"]), ("day-b", "earthquake", ["shaking"], 101), False),
        (("fire", ["smoke"]), ("day-a", "other", ["parade"]), False),
        (("flood", ["inundacion"]), ("day-b", "flood", ["Inundación"], 101), True),
        (("storm", ["rain"]), ("day-a", "flood", ["rain"]), True),
        ((None, ["shaking"]), ("day-a", "earthquake", ["shaking"]), True),
        ((None, ["shaking"]), ("day-b", "earthquake", ["shaking"]), True),
        ((None, ["shaking"]), ("day-b", "earthquake", ["shaking"], 101), False),
        ((None, ["parade"]), ("day-a", "earthquake", ["shaking"]), False),
    ],
)
def test_a_kept_alert_stands_only_for_its_own_event(tmp_path, kept, raised, is_same):
    store = Store(tmp_path)
    with store.writing():
        kept_alerts.keep(store, rows("day-a", *kept), ["day-a"], Clock(), 100)
        restored = kept_alerts.restore(store, rows(*raised), Clock())
    assert "day-a" in restored["id"]
    assert restored["id"].n_unique() == (1 if is_same else 2)
