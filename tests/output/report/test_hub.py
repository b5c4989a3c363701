"""Quantiles in the hubverse's layout."""

import re
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from output.report.samples import MADE, frame, sample, with_values

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.results import TOPICS, Backtest, Results
from groundswell.output import hub
from groundswell.output.files import write_outputs
from groundswell.output.tables import quantiles_table
from groundswell.places import Locator


def one_round(unit, last_ended, leads, locations=("Ohio",), **topic):
    topic = {"topic": "flu", "unit": unit, "basis": "From history.", "is_list": False, **topic}
    origin, quantiles = Clock(unit).period(last_ended), list(range(23))
    rows = [
        {"topic": topic["topic"], "location": name, "period": origin + lead, "lead": lead, "quantiles": quantiles}
        for name in locations
        for lead in leads
    ]
    holders = Locator("as-given", []).holders(locations, schema.ALERTS.to_frame())
    forecasts = frame(schema.FORECASTS, rows)
    return Results("", MADE, Clock(), topics=frame(TOPICS, [topic]), forecasts=forecasts, holders=holders)


def written(results, folder):
    hub.write_issued(results, folder)
    [path] = folder.glob("*/*")
    return path.relative_to(folder).as_posix(), pl.read_csv(path, infer_schema=False)


def test_a_week_is_dated_as_flusight_dates_a_submission_of_15_november_2023(tmp_path):
    name, rows = written(one_round("week", date(2023, 11, 11), range(5), types=["wk inc flu hosp"]), tmp_path)
    assert name == "groundswell-flu/2023-11-18-groundswell-flu.csv"
    assert (
        ",".join(rows.columns)
        == "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
    )
    assert rows.row(1)[:7] == ("2023-11-18", "wk inc flu hosp", "-1", "2023-11-11", "39", "quantile", "0.025")
    ends = {"-1": "2023-11-11", "0": "2023-11-18", "1": "2023-11-25", "2": "2023-12-02", "3": "2023-12-09"}
    assert dict(rows["horizon", "target_end_date"].rows()) == ends
    assert rows.height == 5 * 23 and rows["output_type_id"].str.len_chars().max() == 5


@pytest.mark.parametrize(
    ("unit", "dates"), [("day", ("2024-01-01", "2024-01-02")), ("month", ("2024-01-31", "2024-02-29"))]
)
def test_other_periods_are_dated_by_their_last_day(tmp_path, unit, dates):
    _, rows = written(one_round(unit, date(2023, 12, 31), [2]), tmp_path)
    assert rows["reference_date", "target_end_date"].row(0) == dates


def test_places_have_their_codes_and_other_text_stays_text(tmp_path):
    places = ["California", "District of Columbia", "Puerto Rico", "United States", "Harris County, Texas", "=1+1"]
    name, rows = written(one_round("week", date(2024, 1, 6), [1], places, topic="=../Grippe é-24"), tmp_path)
    assert set(rows["location"]) == {"06", "11", "72", "US", "48201", "'=1+1"}
    assert rows["target"][0] == "'=../Grippe é-24"
    assert re.fullmatch(r"(groundswell-\w{1,14})/2024-01-13-\1\.csv", name, re.ASCII)


def test_the_folders_hold_the_present_rounds_and_no_others(tmp_path):
    def files(results):
        assert write_outputs(results, tmp_path, backtest=False) == []
        return {path: (path.stat().st_ino, path.read_bytes()) for path in tmp_path.glob("**/model-output/*/*")}

    results = with_values(sample())
    first = files(results)
    assert len(first) == 2 + 49 and {path.parent.name for path in first} == {"groundswell-flu", "default-flu"}
    assert files(results) == first
    earlier = results.forecasts.filter(pl.col("period") - pl.col("lead") < results.last_scanned)
    replay = replace(results, forecasts=earlier.with_columns(pl.col("quantiles") + 1), backtest=Backtest())
    [(path, (_, content))] = files(replay).items()
    assert path.name == "2024-03-10-groundswell-flu.csv" and content != first[path][1]
    assert files(results)[path][1] == first[path][1]
    files(replace(results, topics=results.topics.clear()))
    assert not list(tmp_path.glob("**/model-output"))


def test_files_that_a_user_has_renamed_for_submission_stay(tmp_path):
    copies = [tmp_path / folder / "2024-03-10-team-model.csv" for folder in ("groundswell-flu", "team-model")]
    for copy in copies:
        copy.parent.mkdir()
        copy.touch()
    hub.write_issued(sample(), tmp_path)
    assert all(copy.exists() for copy in copies)


def test_a_large_backtest_is_written_as_parquet(tmp_path, monkeypatch):
    results = with_values(sample())
    hub.write_backtest(results, tmp_path)
    as_text = pl.read_csv(tmp_path / "*/*.csv", try_parse_dates=True)
    monkeypatch.setattr(hub, "_MOST_IN_CSV", 10)
    hub.write_backtest(results, tmp_path)
    assert pl.read_parquet(tmp_path / "*/*").rows() == as_text.rows()


def test_python_gets_a_row_for_each_quantile():
    results = with_values(sample())
    rows = quantiles_table(results).filter(location="Ohio", lead=2, quantile=0.975)
    assert rows["date", "value"].rows() == [(date(2024, 3, 11), 820), (date(2024, 3, 12), 820)]
    assert set(quantiles_table(results, backtest=True)["method"]) == {"default"}
    assert quantiles_table(sample()).is_empty()
