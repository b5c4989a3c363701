import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context

import numpy as np
import polars as pl
import pytest
from support import PLACES, WORDS, configure, day, stored, stream, workspace

import groundswell as gs
from groundswell.core.arrays import load_arrays
from groundswell.core.schema import REMOVALS, conform
from groundswell.pipeline import inputs, periods, scans
from groundswell.sources.events import load_events
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox, Store
from groundswell.store.cache import load_small_table
from groundswell.text import tokenise


def alerts_of(folder):
    return (folder / "out/alerts.csv").read_text()


def test_overlapping_shuffled_and_late_pieces_give_the_alerts_of_one_run(tmp_path, posts, settings, expected):
    space, late = workspace(tmp_path, settings=settings), np.random.default_rng(0).random(posts.height) < 0.02
    for number, piece in enumerate([posts.filter(~late)[:4000], posts.filter(~late)[3500:], posts.filter(late)]):
        piece.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / f"in/{number}.csv")
        space.run()
    assert alerts_of(tmp_path) == expected


def test_later_periods_rewrite_no_row(tmp_path, posts, settings, expected):
    workspace(tmp_path, posts.filter(pl.col("time") < day(35)), settings).run()
    assert set(alerts_of(tmp_path).splitlines()) < set(expected.splitlines())


@pytest.mark.parametrize("threads", [1, 5])
def test_threads_change_nothing(tmp_path, posts, settings, expected, threads):
    workspace(tmp_path, posts, f"{settings}[compute]\nthreads = {threads}").run()
    assert alerts_of(tmp_path) == expected


def test_any_executor_serves(tmp_path, posts, settings, expected):
    workspace(tmp_path, posts, settings)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        gs.Workspace(tmp_path, executor=executor).run()
    assert alerts_of(tmp_path) == expected


def test_a_new_day_is_all_that_is_counted_and_scanned(tmp_path, posts, settings, monkeypatch):
    space = workspace(tmp_path, posts.filter(pl.col("time") < day(44)), settings)
    space.run()
    loaded, scanned, load, scan = [], [], periods.load_periods, scans._scan
    monkeypatch.setattr(periods, "load_periods", lambda *given: loaded.extend(given[1]) or load(*given))
    monkeypatch.setattr(scans, "_scan", lambda task: scanned.extend(task[1]) or scan(task))
    posts.write_parquet(tmp_path / "in/again.parquet")
    space.run()
    assert loaded == scanned == [space.results.clock.period(day(44))]


def test_changed_settings_and_a_lost_cache_are_made_good(tmp_path, posts, settings, expected):
    space = workspace(tmp_path, posts, 'timezone = "Asia/Tokyo"\n[detect]\nmute = ["quake", "shaking", "rubble"]')
    assert not {"quake", "sirens"} & set(space.run()["terms"].explode())
    configure(tmp_path, settings)
    space.run()
    assert alerts_of(tmp_path) == expected
    shutil.rmtree(tmp_path / "store/derived")
    shutil.rmtree(tmp_path / "out")
    space.run()
    assert alerts_of(tmp_path) == expected


def test_a_run_with_nothing_new_imports_no_numerical_library(tmp_path, posts, settings):
    workspace(tmp_path, posts, settings).run()
    script = (
        "import groundswell as gs, sys; print(len(gs.Workspace('.').run()) > 0, {'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "True set()"


def test_detect_events_agrees_with_a_workspace(tmp_path, posts):
    alerts = gs.detect_events(posts)
    assert alerts.drop("examples").equals(workspace(tmp_path, posts).run())
    assert any("quake" in text for text in alerts.sort("score")["examples"][-1])


def test_watch_keeps_alerts_to_its_places(tmp_path, posts):
    space = workspace(tmp_path, posts, '[places]\nwatch = ["birch", "Cedr"]')
    assert set(space.run()["locations"].explode()) - {"All places"} == {"Birch"}
    assert any("'Cedr'" in text and "'Cedar'?" in text for text in space.results.notes["text"])


def test_the_history_still_needed_is_counted_down_to_the_first_scan(tmp_path):
    posts, needed = stream(days=21, events=()), {}
    space = workspace(tmp_path)
    for days in (3, 10, 16, 19, 20, 21):
        posts.filter(pl.col("time") < day(days)).write_parquet(tmp_path / "in/posts.parquet")
        space.run()
        said = [text for text in space.results.notes["text"] if "more day" in text]
        assert bool(said) == (space.results.last_scanned is None)
        if said:
            needed[days] = int(said[0].split()[2])
    assert 21 not in needed
    assert len({days + more for days, more in needed.items()}) == 1


def test_a_services_deletes_cause_no_recount(tmp_path, posts, settings, monkeypatch):
    space = workspace(tmp_path, posts, settings)
    before = space.run()
    notices = conform(posts.gather_every(100).select(kind=pl.lit("post"), value="id"), REMOVALS)
    Inbox(tmp_path / "store").publish("test", Batch(removals=notices), None, None)
    with monkeypatch.context() as patch:
        patch.delattr(periods, "load_periods")
        assert space.run().equals(before)
    assert space.posts == posts.height - notices.height
    stream(days=46, seed=1, events=()).tail(100).write_csv(tmp_path / "in/next.csv")
    space.run()
    assert space.results.last_scanned == space.results.clock.period(day(45))


def notify(folder, posts=(), authors=(), places=()):
    kinds = {"post": posts, "author": authors, "geo": places}
    rows = [(kind, value, None) for kind, values in kinds.items() for value in values]
    Inbox(folder / "store").publish("test", Batch(removals=pl.DataFrame(rows, REMOVALS, orient="row")), None, None)


def tangled(days, per_day):
    """Posts with copies and replies, some of which have a place only through their author's other posts.

    The words get an ending, so that none is the name of a village.
    """
    posts, rng = stream(days, per_day, events=((days - 1, "Birch"),)), np.random.default_rng(1)
    near = np.maximum(np.arange(posts.height) - rng.integers(1, 4, posts.height), 0)

    def chance(share):
        return pl.Series(rng.random(posts.height) < share)

    towns = dict(zip(PLACES, cycle(["Boston, MA", "Denver, CO", "Seattle, WA"])))
    return posts.select(
        "id",
        "time",
        text=pl.when(chance(0.15))
        .then(pl.col("text").gather(near))
        .otherwise("text")
        .str.replace_all(r"\b(\w{4})\b", "${1}zq"),
        author=pl.when(chance(0.4)).then(pl.col("author").gather(near)).otherwise("author"),
        reply_to=pl.when(chance(0.2)).then(pl.col("id").gather(near)),
        place=pl.when(chance(0.7)).then(pl.col("location").replace(towns)),
    )


def candidates_of(folder, since):
    found = pl.read_parquet(folder / "store/derived/candidates/default-all.parquet").filter(pl.col("period") >= since)
    return found.drop("examples", "members").with_columns(pl.col("edges").list.sort())


@pytest.mark.parametrize(("unit", "days", "per_day"), [("day", 16, 300), ("hour", 5, 600)])
def test_after_deletes_a_new_day_alone_is_read_and_is_scanned_as_in_one_run(tmp_path, monkeypatch, unit, days, per_day):
    posts, loaded, load = tangled(days, per_day), [], periods.load_periods
    settings = f'period = "{unit}"\n[places]\nlevel = "state"\n[detect]\nmute = ["{WORDS[0]}zq"]\n'
    settings += '[topics.a]\nseeds = ["quake"]'
    past = posts.filter(pl.col("time") < day(days - 1))
    space, whole = workspace(tmp_path / "parts", past, settings), workspace(tmp_path / "whole", posts, settings)
    space.run()
    first_new = space.results.clock.period(day(days - 1))
    before = candidates_of(space.folder, 0)
    for turn in range(2):
        chosen = past.sample(120, seed=turn)
        for folder in (space.folder, whole.folder):
            notify(folder, chosen["id"][:80], chosen["author"][80:100], chosen["author"][100:])
        if turn:
            posts.filter(pl.col("time") >= day(days - 1)).write_parquet(space.folder / "in/new.parquet")
        with monkeypatch.context() as patch:
            patch.setattr(periods, "load_periods", lambda *given: loaded.extend(given[1]) or load(*given))
            space.run()
    whole.run()
    assert min(loaded) >= first_new - (3 if unit == "hour" else 0)  # four hours are scanned together
    assert candidates_of(space.folder, first_new).height
    assert candidates_of(space.folder, first_new).equals(candidates_of(whole.folder, first_new))
    assert candidates_of(space.folder, 0).filter(pl.col("period") < first_new).equals(before)

    past.head(1).with_columns(id=pl.lit("late"), text=pl.lit("late")).write_parquet(tmp_path / "late.parquet")
    for each in (space, whole):
        shutil.copy(tmp_path / "late.parquet", each.folder / "in")
        each.run()
    assert candidates_of(space.folder, 0).equals(candidates_of(whole.folder, 0))


@pytest.mark.parametrize("case", ["run", "ingest", "damaged"])
def test_no_summary_keeps_a_trace_of_a_deleted_post(tmp_path, case):
    posts = stream(days=12, per_day=20, events=())
    posts[100, "text"], posts[100, "location"] = "zqrare flood", "Zqtown"
    space, word = workspace(tmp_path, posts), tokenise(pl.Series(["zqrare"])).hashes[0]
    space.run()
    post = stored(tmp_path).filter(location="Zqtown")
    traces = [word.tobytes(), *post.select("id", "author").to_numpy()[0].view("S8"), "Zqtown".encode("utf-32-le")]

    def found():
        return {
            trace for path in tmp_path.glob("store/derived/terms-*/*") for trace in traces if trace in path.read_bytes()
        }

    assert found() == set(traces)
    if case == "damaged":
        for path in tmp_path.glob("store/derived/terms-*/*"):
            path.write_bytes(path.read_bytes()[:-100])
    notify(tmp_path, ["p100"])
    space.ingest() if case == "ingest" else space.run()
    assert found() == set()
    assert len(list(tmp_path.glob("store/derived/terms-*/*"))) == (12 if case == "run" else 11)


def test_deletes_are_found_in_any_file_of_a_day(tmp_path, monkeypatch):
    monkeypatch.setattr("groundswell.store.days._MOST_POSTS", 7)
    monkeypatch.setattr("groundswell.store.days._SMALL", 2)
    posts = stream(days=3, per_day=30, events=())
    notify(tmp_path, posts["id"][::5])
    space = workspace(tmp_path, posts)
    space.ingest()
    notify(tmp_path, posts["id"][::4])
    space.ingest()
    assert max(pl.read_parquet(path).height for path in tmp_path.glob("store/posts/*")) <= 7
    assert sorted(stored(tmp_path)["text"]) == sorted(text for n, text in enumerate(posts["text"]) if n % 5 and n % 4)


@pytest.mark.parametrize("large", [False, True], ids=["alone", "in pieces and files"])
def test_periods_give_the_same_together_as_otherwise(tmp_path, monkeypatch, large):
    posts, settings = tangled(12, 60), '[places]\nlevel = "state"\n[topics.a]\nseeds = ["quake"]'
    posts = posts.with_columns(pl.col("text").str.replace("zq ", "zq #BigQuake 地震了 "), pl.col("author").str.tail(2))
    monkeypatch.setattr("groundswell.store.days._MOST_POSTS", 15)
    space = workspace(tmp_path, posts, settings)

    def made():
        shutil.rmtree(tmp_path / "store/derived", ignore_errors=True)
        space.run()
        indexes = {path.name: path.read_bytes() for path in tmp_path.glob("store/derived/index/*")}
        counts = {path.name: load_small_table(path).rows() for path in tmp_path.glob("store/derived/counts-day/*")}
        return indexes, counts, candidates_of(tmp_path, 0).rows()

    together = made()
    monkeypatch.setattr(periods, "_POSTS_IN_A_BATCH", 0)
    if large:
        monkeypatch.setattr(periods, "_POSTS_IN_A_PIECE", 20)
        monkeypatch.setattr("groundswell.detect.terms.summary._POSTS_AT_ONCE", 7)
        monkeypatch.setattr("groundswell.core.large._LEAST_BYTES", 1)
    assert made() == together
    assert all(together)
    assert "author" in space.results.volumes["placed_by"]
    assert space.results.keywords.height


def test_a_stream_too_thin_to_scan_is_summarised_only_for_the_latest_window(tmp_path):
    posts = stream(days=40, per_day=2, events=())
    workspace(tmp_path, posts, 'period = "hour"').run()
    hours = posts["time"].dt.epoch("s") // 3600
    assert len(list(tmp_path.glob("store/derived/terms-*/*"))) == (hours.unique() >= hours.max() - 340).sum()


def test_the_default_level_stays_when_other_posts_become_the_most(tmp_path, posts):
    space = workspace(tmp_path, posts)
    space.run()
    stream(days=1, per_day=9000, seed=1, events=()).drop("location").write_csv(tmp_path / "in/bare.csv")
    assert ["Birch"] in space.run()["locations"].to_list()
    assert any("places.level" in text for text in space.results.notes["text"])


def test_witnesses_in_a_place_that_never_posted_raise_an_alert():
    alerts = gs.detect_events(stream(events=((30, "Nowhere"),)))
    assert alerts.sort("score").row(-1, named=True)["locations"] == ["Nowhere"]


def test_readers_get_the_last_runs_results_while_another_command_writes(tmp_path):
    space = workspace(tmp_path, stream(days=33, per_day=40))
    with Store(tmp_path / "store").writing(), pytest.raises(gs.GroundswellError, match="no results until"):
        space.alerts()
    alerts = space.run()
    stream(days=2, seed=1, events=()).write_csv(tmp_path / "in/more.csv")
    space.ingest()
    with Store(tmp_path / "store").writing():
        assert alerts.height
        assert gs.Workspace(tmp_path).alerts().equals(alerts)
        assert gs.Workspace(tmp_path).forecasts().is_empty()


def test_a_backtest_parses_an_event_file_once(tmp_path, monkeypatch):
    topics = "".join(f'[topics.{name}]\nevents = "events.csv"\nmethod = "base-rate"\n' for name in "ab")
    space, parsed = workspace(tmp_path, settings=topics), []
    (tmp_path / "events.csv").write_text("location,date\n" + "".join(f"Elm,{day(3 * n).date()}\n" for n in range(30)))
    monkeypatch.setattr(inputs, "load_events", lambda *given: parsed.append(given[0]) or load_events(*given))
    assert set(space.backtest()["topic"]) == {"a", "b"}
    assert parsed == [tmp_path / "events.csv"]


@pytest.mark.parametrize(
    ("texts", "before", "after"),
    [
        (["Hail in Springfield, MO"] * 4, "Missouri", "Missouri"),
        (["Hail in Springfield, MO"] * 3, "Missouri", None),
        (["Hail in Springfield, IL"] * 2 + ["Hail in Springfield, MO"] * 3, None, "Missouri"),
    ],
)
def test_a_delete_moves_the_posts_that_follow_the_crowd_as_one_run_would(tmp_path, monkeypatch, texts, before, after):
    posts = tangled(12, 60).with_columns(place=None)
    for row, text in enumerate([*texts, "Sirens in Springfield", "Wind in Springfield"], 300):
        posts[row, "text"], posts[row, "author"], posts[row, "time"] = text, f"witness{row}", posts[300, "time"]
    posts = posts.with_columns(
        pl.col("text") + pl.when(pl.int_range(pl.len()) < 250).then(pl.lit(" in Ohio")).otherwise(pl.lit(""))
    )
    posts = posts.with_columns(place=pl.when(pl.int_range(pl.len()) > 320).then(pl.lit("Ohio")))
    space, whole = (workspace(tmp_path / name, posts, '[places]\nlevel = "state"') for name in ("parts", "whole"))
    deleted = [posts[300, "id"], posts[len(texts) + 301, "id"]][: 1 + (before == after)]

    def summary(folder):
        name = space.results.clock.period(posts[300, "time"])
        (path,) = (path for path in folder.glob("store/derived/terms-default/*") if path.name.startswith(f"{name}"))
        arrays = load_arrays(path)
        return dict(zip(arrays["places"].tolist(), np.diff(arrays["bounds"]).tolist(), strict=True)), path.name

    space.run()
    assert summary(space.folder)[0].get("Missouri", 0) == texts.count("Hail in Springfield, MO") + 2 * bool(before)
    for each in (space, whole):
        notify(each.folder, deleted)
        each.run()
    (revised, name), (fresh, _) = summary(space.folder), summary(whole.folder)
    assert name.endswith(".past.arrays") and revised == fresh
    assert (revised["Missouri"] > texts[1:].count("Hail in Springfield, MO")) == bool(after)
