"""Forecasts and alerts as GeoJSON (RFC 7946). A place without coordinates has a null geometry."""

import json
from dataclasses import replace
from typing import Any

import polars as pl
import polars.selectors as cs

from groundswell.core.clock import Clock
from groundswell.core.results import Results
from groundswell.output.episodes import episodes
from groundswell.output.outlook import latest_forecasts
from groundswell.output.tables import alerts_table, forecasts_table


def forecasts_geojson(results: Results) -> str:
    """A point for each of the latest forecasts."""
    points = _points(results)
    rows = forecasts_table(replace(results, forecasts=latest_forecasts(results)), Clock.labels)
    rows = rows.with_columns(pl.col("issued").dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    return _collection(rows, "Point", [points.get(location) for location in rows["location"]])


def alerts_geojson(results: Results) -> str:
    """The points of each row of alerts.csv, with the alert's `state_now`: new, continuing or over."""
    points = _points(results)
    states = episodes(results).select("id", state_now="state")
    rows = alerts_table(results, Clock.labels).join(states, on="id", maintain_order="left")
    rows = rows.with_columns(pl.col("first_post").dt.to_string("%Y-%m-%dT%H:%M:%S%:z"))
    return _collection(rows, "MultiPoint", [_alert_points(row, points) for row in rows.iter_rows(named=True)])


def _alert_points(alert: dict[str, Any], points: dict[str, list[float]]) -> list[list[float]]:
    """Its site. If that is just one of its locations, or it has none, the other locations follow."""
    site = [] if alert["latitude"] is None else [[round(alert["longitude"], 5), round(alert["latitude"], 5)]]
    if site and alert["site"] not in alert["locations"]:
        return site
    others = [name for name in alert["locations"] if not site or name != alert["site"]]
    return site + [points[name] for name in others if name in points]


def _points(results: Results) -> dict[str, list[float]]:
    placed = results.places.select("location", pl.col("longitude", "latitude").round(5)).drop_nulls()
    return {location: point for location, *point in placed.iter_rows()}


def _collection(rows: pl.DataFrame, kind: str, coordinates: list[Any]) -> str:
    finite = rows.with_columns(pl.when(cs.float().is_finite()).then(cs.float()))
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": where} if where else None, "properties": row}
        for row, where in zip(finite.iter_rows(named=True), coordinates, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False) + "\n"
