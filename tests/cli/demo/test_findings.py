"""The ordinary commands find what the simulation planted."""

from datetime import timedelta

import polars as pl

import groundswell as gs
from groundswell.cli.demo.world import ANNOUNCED, DAYS, FIRST_DAY, INCIDENTS, STATES


def test_each_incident_raises_an_alert_in_its_state_on_its_first_day(demo):
    alerts = gs.Workspace(demo).alerts()
    found = {(day, locations[0]) for day, locations in alerts.select("date", "locations").rows()}
    assert {(FIRST_DAY + timedelta(each.day), STATES[each.state].name) for each in INCIDENTS} <= found


def test_the_last_days_incident_is_named_with_its_town(demo):
    assert "Rail accident near Pittsburgh, Pennsylvania" in gs.Workspace(demo).alerts()["headline"]


def test_the_known_events_can_be_read(demo):
    known = gs.read_events(demo / "known-events.csv")
    assert set(known["location"]) <= {state.name for state in STATES}
    assert known.height > len(INCIDENTS)


def test_forecasts_beat_the_base_rate(demo):
    scores = pl.read_csv(demo / "out/backtest/scores.csv")
    default, base = (scores.filter(pl.col("method") == name).sort("topic") for name in ("default", "base-rate"))
    assert default["topic"].to_list() == ["flu", "protest"]
    assert (default["auc"] > base["auc"] + 0.1).all()


def test_the_announced_protests_are_in_the_calendar(demo):
    plans = pl.read_csv(demo / "out/plans.csv", try_parse_dates=True)
    called = [(DAYS, "Chicago"), *((day, city) for day, city, _ in ANNOUNCED)]
    states = {city: state.name for state in STATES for city in state.cities}
    assert {(FIRST_DAY + timedelta(day), states[city]) for day, city in called} <= set(plans["date", "location"].rows())
