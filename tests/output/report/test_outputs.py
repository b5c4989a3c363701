import csv
import json
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import shapely
from output.report.samples import MADE, STATES, sample, with_values

from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.output.files import write_outputs
from groundswell.output.sheets import write_csv
from groundswell.output.tables import alerts_table, forecasts_table

HEADERS = {
    "forecasts.csv": "topic,location,date,lead,issued,probability,base_rate,reasons,event,"
    "median,low_95,high_95,threshold,value\n",
    "alerts.csv": "id,date,topic,locations,terms,score,p_value,posts,authors,expected,state,detector,mark,note,"
    "kind,headline,site,latitude,longitude,first_post,rule\n",
    "keywords.csv": "topic,date,country,rank,term,weight",
    "backtest/predictions.csv": "topic,method,location,date,lead,probability,event,"
    "median,low_95,high_95,threshold,value\n",
    "backtest/scores.csv": "topic,method,lead,auc,auc_by_location,average_precision,brier,log_loss,rows,events,fit_sec",
    "backtest/detection.csv": "detector,alerts_per_day,precision,recall,forecast_share,lead_days,lag_days",
}


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert write_outputs(with_values(sample()), out) == []
    return out


@pytest.mark.parametrize("name", HEADERS)
def test_files_start_with_the_documented_columns(out, name):
    assert (out / name).read_text(encoding="utf-8").startswith(HEADERS[name])
    assert read(out / name)


def test_an_empty_workspace_still_has_every_file_with_its_header(tmp_path):
    write_outputs(Results("new", MADE, Clock()), tmp_path / "out")
    for name in ("forecasts.csv", "alerts.csv", "keywords.csv"):
        assert (tmp_path / "out" / name).read_text().startswith(HEADERS[name])
    assert json.loads((tmp_path / "out/alerts.geojson").read_text()) == {"type": "FeatureCollection", "features": []}
    assert not (tmp_path / "out/backtest").exists()


def test_a_run_can_leave_the_backtest_files_alone(tmp_path):
    write_outputs(sample(), tmp_path, backtest=False)
    assert not (tmp_path / "backtest").exists()


def test_lists_are_joined_by_semicolons(out):
    row = read(out / "forecasts.csv")[0]
    assert row["reasons"] == "posts about fever have doubled in Alaska;it is the season, as ever"
    assert datetime.fromisoformat(row["issued"]) == MADE


def test_an_alert_without_places_names_the_whole_area(out):
    assert [row["locations"] for row in read(out / "alerts.csv") if row["id"] == "news"] == ["United States"]


def test_an_undefined_score_is_an_empty_cell(out):
    assert {row["auc_by_location"] for row in read(out / "backtest/scores.csv")} == {""}


def test_later_periods_rewrite_no_row_of_alerts():
    today = sample()
    before = today.last_scanned - 1
    yesterday = replace(today, last_scanned=before, alerts=today.alerts.filter(pl.col("period") <= before))
    earlier = alerts_table(yesterday)
    assert alerts_table(today).head(earlier.height).equals(earlier)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", '"=1', "a;=1", "\r=1"])
def test_no_cell_is_a_formula_with_either_separator(tmp_path, text):
    write_csv(pl.DataFrame({"text": [text], "items": [[text, text]], "number": [-1.5]}), tmp_path / "t.csv")
    (row,) = read(tmp_path / "t.csv")
    cells = [*row["text"].split(";"), *row["items"].split(";")]
    assert not any(cell.strip(' \t\r"').startswith(tuple("=+-@")) for cell in cells)
    assert row["text"].replace("'", "") == text
    assert row["number"] == "-1.5"


@pytest.mark.parametrize(
    ("unit", "label"), [("day", "2024-03-10"), ("week", "2024-03-10"), ("hour", "2024-03-10T12:00:00-04:00")]
)
def test_periods_are_dated(tmp_path, unit, label):
    write_outputs(sample(unit), tmp_path)
    assert read(tmp_path / "alerts.csv")[-1]["date"] == label


def test_python_gets_real_dates_and_lists():
    results = sample()
    assert alerts_table(results).filter(id="quake").select("date", "locations", "state").rows() == [
        (date(2024, 3, 9), ["Utah", "Colorado"], "new"),
        (date(2024, 3, 10), ["Utah"], "continuing"),
    ]
    assert forecasts_table(results)["date"].max() == date(2024, 3, 12)
    assert results.backtest.scores["auc"].to_list() == [0.5, 0.961]


def test_each_topic_is_dated_by_its_own_clock(tmp_path):
    daily, hourly = sample(), sample("hour")
    fire = {name: getattr(hourly, name).with_columns(topic=pl.lit("fire")) for name in ("topics", "forecasts")}
    both = replace(daily, **{name: pl.concat([getattr(daily, name), rows]) for name, rows in fire.items()})
    midnight = datetime(2024, 3, 10, tzinfo=ZoneInfo("America/New_York"))
    firsts = dict(forecasts_table(both).group_by("topic").agg(pl.min("date")).iter_rows())
    assert firsts == {"flu": midnight, "fire": midnight + timedelta(hours=12)}
    write_outputs(both, tmp_path)
    assert {"2024-03-10", "2024-03-10T12:00:00-04:00"} <= {row["date"] for row in read(tmp_path / "forecasts.csv")}


def features(path):
    """Each feature's properties with its geometry as GEOS reads it."""
    text = path.read_text(encoding="utf-8")
    listed = json.loads(text, parse_constant=pytest.fail)["features"]
    return [(f["properties"], f["geometry"] and shapely.from_geojson(json.dumps(f))) for f in listed]


def test_geojson_holds_the_latest_forecasts_with_longitude_first(out):
    found = {(row["location"], row["lead"]): (row, point) for row, point in features(out / "forecasts.geojson")}
    row, point = found["Ohio", 1]
    assert (row["date"], row["probability"], (point.y, point.x)) == ("2024-03-11", 0.3, STATES["Ohio"])
    assert [row[name] for name in ("median", "low_95", "high_95", "threshold", "value")] == [620, 520, 720, 500, None]
    assert found["Nowhere", 2][1] is None
    assert len(found) == len(features(out / "forecasts.geojson")) == 26


def test_geojson_holds_every_alert_with_its_present_state(out):
    alerts = features(out / "alerts.geojson")
    assert [row["id"] for row, _ in alerts] == [row["id"] for row in read(out / "alerts.csv")]
    states = {row["id"]: row["state_now"] for row, _ in alerts}
    assert (states["leak"], states["quake"], states["news"]) == ("new", "continuing", "over")
    (_, states), (row, town) = (feature for feature in alerts if feature[0]["id"] == "quake")
    assert [(point.y, point.x) for point in states.geoms] == [STATES["Utah"], STATES["Colorado"]]
    assert [(point.y, point.x) for point in town.geoms] == [(38.57, -109.55)]
    assert (row["headline"], row["first_post"]) == ("Earthquake near Moab, Utah", "2024-03-10T12:00:00-04:00")


def test_the_order_of_rows_changes_no_output(out, tmp_path):
    results = with_values(sample())
    names = ("alerts", "forecasts", "outcomes", "places", "keywords", "volumes", "coverage", "examples")
    write_outputs(replace(results, **{name: getattr(results, name).reverse() for name in names}), tmp_path)
    for path in [*out.glob("*.*"), *out.glob("model-output/*/*")]:
        assert (tmp_path / path.relative_to(out)).read_bytes() == path.read_bytes(), path.name


@pytest.mark.parametrize(
    ("module", "heavy"), [("output.files", "numba scipy sklearn pandas"), ("output.terminal", "jinja2 numba")]
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, groundswell.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(heavy.split()) & set(loaded)
