"""`why` names the true cause, and its bar is the score at which an alert is really raised."""

import shutil

import polars as pl
import pytest
from support import EVENT, WORDS, cli, configure, day, stream, workspace

import groundswell as gs
from groundswell.core.clock import Clock
from groundswell.core.schema import CANDIDATES, conform
from groundswell.detect.alerts import raise_alerts
from groundswell.detect.outcomes import Outcomes


def said(place, number, texts):
    rows = [(f"{text}{at}", day(number + 0.1 + at / 7), text, f"{text}{at}", place) for at, text in enumerate(texts)]
    return pl.DataFrame(rows, ["id", "time", "text", "author", "location"], orient="row")


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    posts = stream(days=26, per_day=120, events=((12, "Cedar"), (23, "Birch")))
    posts = posts.remove(pl.col("time").is_between(day(20), day(21)))
    few = said("Elm", 24, [f"{WORDS[0]} {word}" for word in ("hat", "cup", "pen", "map", "jar")])
    space = workspace(tmp_path_factory.mktemp("why"), pl.concat([posts, few, said("Elm", 22, ["one zebra", "flood"])]))
    space.run()
    return space


@pytest.mark.parametrize(
    ("place", "number", "word", "reason"),
    [
        ("Birch", 23, None, "alerted"),
        ("Birch", 23, "earthquake", "alerted"),
        ("Birch", 23, "Rubble", "alerted"),
        ("Elm", 24, WORDS[0], "below the bar"),
        ("Elm", 22, "zebra", "too few"),
        ("Elm", 22, "flood", "too few"),
        ("Elm", 22, "giraffe", "no posts"),
        ("Alder", 22, "other", "ordinary"),
        ("Cedar", 12, "quake", "warm-up"),
        ("Cedar", 3, None, "warm-up"),
        ("Birch", 20, None, "gap"),
        ("Birch", 90, None, "not scanned"),
    ],
)
def test_the_cause_is_named(space, place, number, word, reason):
    assert space.why(place, day(number).date(), word).reason == reason


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (f"[detect]\nmute = {EVENT}", "muted"),
        ('[detect]\nkinds = ["flood"]', "unwanted kind"),
        ('[places]\nwatch = ["Elm"]', "unwatched"),
    ],
)
def test_a_setting_that_silenced_it_is_named(space, tmp_path, settings, reason):
    copy = gs.Workspace(shutil.copytree(space.folder, tmp_path / "copy"))
    configure(copy.folder, settings)
    assert copy.run().is_empty()
    assert copy.why("Birch", day(23).date(), "quake").reason == reason


def test_expired_posts_are_named(tmp_path):
    space = workspace(tmp_path, stream(days=30, per_day=30, events=()), "[privacy]\nretention_days = 25")
    space.run()
    assert space.why("Birch", day(1).date(), "flu").reason == "expired"


def test_the_figures_are_the_detectors(space, monkeypatch):
    alert, found = space.alerts().row(0, named=True), space.why("Birch", day(23).date())
    assert (found.authors, found.expected, found.score) == (alert["authors"], alert["expected"], alert["score"])
    assert alert["id"] in cli(space.folder, "why", "Birch", "2024-01-24").stdout
    weak = space.why("Elm", day(24).date(), WORDS[0])
    assert weak.candidates.is_empty()
    assert 5 <= weak.authors == weak.posts
    assert weak.score < weak.bar
    # A detector that keeps every cluster makes it a candidate, and says what it expected.
    for module in ("describe", "scan"):
        monkeypatch.setattr(f"groundswell.detect.terms.{module}.MIN_SCORE", 0.0)
    kept = gs.detect_events(gs.read_posts(space.folder / "in/first.parquet"), alerts_per_day=50)
    (own,) = kept.filter(pl.col("terms") == [str(WORDS[0])], date=day(24).date()).to_dicts()
    assert (own["authors"], own["expected"]) == (weak.authors, pytest.approx(weak.expected))


@pytest.mark.parametrize("kind", ["flood", "fire", "other"])
def test_the_bar_is_where_an_alert_begins(kind):
    def candidate(period, name, kind, score):
        return {
            "period": period,
            "detector": "default",
            "locations": [name],
            "terms": [name],
            "kind": kind,
            "score": score,
        }

    kinds = ["flood", "flood", "fire", "other"]
    past = [candidate(at // 4, f"p{at}", kinds[at % 4], 20.0 + at * 37 % 101) for at in range(120)]
    settings = range(31), Clock(), 1.0

    def with_one(score):
        return conform(pl.DataFrame([*past, candidate(30, "new", kind, score)]), CANDIDATES)

    bar = Outcomes(with_one(1.0), *settings, None, kinds).bar(30, "default", None, kind)
    for score, reason in ((bar - 0.01, "below the bar"), (bar + 0.01, "alerted")):
        assert (30 in raise_alerts(with_one(score), *settings)["period"]) == (reason == "alerted")
        assert Outcomes(with_one(score), *settings, None, kinds).of(120, kind).reason == reason
