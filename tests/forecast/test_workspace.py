"""Backtests and the bounds of the settings, in a whole workspace."""

import re
from dataclasses import replace

import polars as pl
import pytest
from forecast.simulated import day, simulate
from support import stream

import groundswell as gs
from groundswell.output.terminal import backtest_summary, run_summary

WORLD = simulate(4, 100, level=-0.7)


def topic(name, more=""):
    return f'[topics.{name}]\nevents = "{name}.csv"\n{more}\n'


def workspace(folder, settings):
    (folder / "groundswell.toml").write_text(settings)
    return gs.Workspace(folder)


def report(folder):
    return (folder / "out/report.html").read_text(encoding="utf-8")


def test_a_backtest_writes_what_it_could_score_and_then_fails(tmp_path):
    WORLD.status_table().write_csv(tmp_path / "long.csv")
    WORLD.until(2).status_table().write_csv(tmp_path / "short.csv")
    WORLD.status_table().filter(pl.col("date") > day(80)).write_csv(tmp_path / "unfitted.csv")
    space = workspace(tmp_path, topic("short") + topic("unfitted", "report_delay = 2") + topic("long"))
    with pytest.raises(gs.InputError) as error:
        space.backtest()
    short, unfitted = str(error.value).splitlines()
    assert "'short' cannot be scored" in short and "Add records" in short
    assert "'unfitted'" in unfitted
    scores = pl.read_csv(tmp_path / "out/backtest/scores.csv")
    assert scores.filter(method="default")["topic"].to_list() == ["long"]
    assert space.results.backtest.scores.height == scores.height
    assert "cannot be scored" in report(tmp_path)


def test_the_report_gives_one_answer_on_the_text(tmp_path):
    world = simulate(8, 180, signal=0)
    world.status_table().write_csv(tmp_path / "noise.csv")
    world.text().counts.with_columns(date=pl.col("period").cast(pl.Date)).drop("period").write_csv(
        tmp_path / "counts.csv"
    )
    space = workspace(tmp_path, topic("noise", 'counts = "counts.csv"') + '[backtest]\nrefit = "never"')
    space.run()
    assert "The text is left out" in report(tmp_path)
    space.backtest()
    assert "The text added nothing" in report(tmp_path)
    assert "The text is left out" not in report(tmp_path)


def test_detectors_that_cannot_be_scored_fail_the_backtest(tmp_path):
    (tmp_path / "known.csv").write_text("location,date\nElm,2021-01-03\n")
    with pytest.raises(gs.InputError, match="detectors cannot be scored"):
        workspace(tmp_path, '[backtest]\nevents = "known.csv"').backtest()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (topic("a", "lead = 100000000"), "topics.a.lead should be less than or equal to 1000, not 100000000"),
        (topic("a", f"lead = {list(range(1, 54))}"), "topics.a.lead: 53 leads are too many"),
        (topic("a", "report_delay = 10001"), "topics.a.report_delay should be less than or equal to 10000"),
        (topic("a", "refit = 9223372036854775807"), "topics.a.refit should be less than or equal to 10000"),
        (topic("a", "threshold = inf"), "topics.a.threshold should be a finite number"),
        ("[backtest]\nrefit = 10001", "backtest.refit should be less than or equal to 10000"),
        ("[backtest]\ntest_to = 9999-12-31", "backtest.test_to should be less than or equal to 2200-01-01"),
        ("[backtest]\ntest_from = 0001-01-01", "backtest.test_from should be greater than or equal to 1900-01-01"),
    ],
)
def test_absurd_numbers_are_refused_with_the_settings(tmp_path, settings, message):
    with pytest.raises(gs.InputError, match=message):
        workspace(tmp_path, settings)


def test_the_longest_lead_is_forecast(tmp_path):
    WORLD.status_table().write_csv(tmp_path / "a.csv")
    space = workspace(tmp_path, topic("a", "lead = [1, 1000]\nrefit = 10000"))
    space.run()
    assert set(space.forecasts()["lead"]) == {1, 1000}


def write_data(folder, world, shape):
    table = world.status_table(graded=True)
    tables = {"status": table, "rates": table.drop("event"), "list": table.filter(event=1).select("location", "date")}
    tables[shape].write_csv(folder / "a.csv")
    counts = world.text().counts.select("location", "keyword", "count", date=pl.col("period").cast(pl.Date))
    counts.write_csv(folder / "counts.csv")


def marks(space):
    """Whether the terminal, the report's opening and track record, and the files' folder call the backtest outdated."""
    space.run()
    opening, record = report(space.folder).split('<section id="record">')
    said = run_summary(space.results, space.report), opening, record.split("</section>")[0]
    return {
        *("is outdated" in " ".join(text.split()) for text in said),
        (space.folder / "out/backtest/OUTDATED.txt").exists(),
    }


@pytest.mark.parametrize("shape", ["status", "rates", "list"])
def test_a_backtest_is_outdated_by_revised_data_but_not_by_later_data(tmp_path, shape):
    write_data(tmp_path, WORLD.until(90), shape)
    space = workspace(tmp_path, topic("a", 'counts = "counts.csv"\nmethod = "base-rate"'))
    space.backtest()
    for text in (backtest_summary(space.results, space.report), report(tmp_path)):
        assert re.search(r"The backtest of a was made on \d+ \w+ 20\d\d", text)

    write_data(tmp_path, WORLD, shape)
    assert marks(space) == {False}
    write_data(tmp_path, WORLD.scrambled(100, 80), shape)
    assert marks(space) == {True}
    write_data(tmp_path, WORLD, shape)
    assert marks(space) == {False}
    write_data(tmp_path, replace(WORLD, counts=WORLD.counts + 1), shape)
    assert marks(space) == {True}
    space.backtest()
    assert marks(space) == {False}


@pytest.mark.parametrize("change", ["settings", "nothing to score"])
def test_files_that_the_last_backtest_did_not_write_are_marked(tmp_path, change):
    write_data(tmp_path, WORLD, "status")
    space = workspace(tmp_path, topic("a", 'method = "base-rate"'))
    space.backtest()
    if change == "settings":
        workspace(tmp_path, topic("a", 'method = "base-rate"\nthreshold = 2')).run()
    else:
        write_data(tmp_path, WORLD.until(2), "status")
        with pytest.raises(gs.InputError):
            space.backtest()
    assert "outdated" in (tmp_path / "out/backtest/OUTDATED.txt").read_text()
    assert "has an AUC" not in report(tmp_path)


def test_the_detectors_backtest_is_outdated_by_other_known_events(tmp_path):
    posts = stream(days=30)
    posts.write_parquet(tmp_path / "posts.parquet")
    last = posts["time"].max().date()
    (tmp_path / "known.csv").write_text(f"location,date\nElm,{last}\n")
    space = workspace(tmp_path, '[posts]\nfiles = ["posts.parquet"]\n[backtest]\nevents = "known.csv"')
    space.backtest()
    (tmp_path / "known.csv").write_text(f"location,date\nElm,{last}\nElm,2100-01-01\n")
    assert marks(space) == {False}
    (tmp_path / "known.csv").write_text(f"location,date\nAlder,{last}\n")
    assert marks(space) == {True}
