"""Small invented results, with something in every table."""

from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from groundswell.core import results as tables
from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.results import Backtest, Results

MADE = datetime(2024, 3, 11, 12, tzinfo=UTC)
NOON = datetime(2024, 3, 10, 16, tzinfo=UTC)  # in New York, on the Sunday when clocks went forward
STATES = {
    "Alaska": (61.2, -149.9),
    "California": (36.0, -119.5),
    "Colorado": (39.5, -105.0),
    "Florida": (28.0, -81.8),
    "Georgia": (33.0, -83.9),
    "Hawaii": (21.3, -157.8),
    "Maine": (44.5, -69.6),
    "Ohio": (40.3, -82.8),
    "Texas": (31.0, -97.5),
    "Utah": (40.4, -111.8),
    "Washington": (47.4, -121.8),
}


def frame(columns, rows):
    return pl.DataFrame([{**dict.fromkeys(columns), **row} for row in rows], schema=columns)


def place(location, latitude=None, longitude=None, country=None, state=None, city=None):
    return dict(zip(schema.PLACES, (location, country, state, None, city, latitude, longitude), strict=True))


def alert(name, period, locations, terms, **more):
    return {
        "id": name,
        "period": period,
        "detector": "default",
        "locations": locations,
        "terms": terms,
        "score": 20.0,
        "posts": 34,
        "authors": 30,
        "expected": 2.2,
        "observed_history": [2.0, 1.0, None, 3.0, 2.0, 30.0],
        "expected_history": [2.0, 2.1, None, 2.0, 2.1, 2.2],
        "edges": [{"one": one, "other": term, "authors": 9} for term in terms for one in locations[:1]],
        "examples": [1, 2, 99],
        "p_value": 0.025,
        "compared": 39,
        "state": "new",
        **more,
    }


def sample(unit="day", boston="Boston", text="Gas leak on the corner, street closed", url="https://example.org/1"):
    """Boston has a new alert and the highest risk; Utah's alert continues; "Nowhere" has no coordinates."""
    clock = Clock(unit, "America/New_York")
    now = clock.period(NOON)
    places = [place(name, *point, "US", name) for name, point in STATES.items()]
    places += [place(boston, 42.36, -71.06, "US", "Massachusetts", "Boston"), place("Nowhere")]
    names = [row["location"] for row in places]
    leak = {"kind": "accident", "subkind": "leak", "site": boston, "first_post": NOON}
    moab = {"site": "Moab, Utah", "latitude": 38.57, "longitude": -109.55, "is_town": True, "first_post": NOON}
    quake = {"kind": "earthquake", "subkind": "earthquake"}
    alerts = [
        alert("leak", now, [boston], ["gas", "leak", "#evacuation", text[:20]], **leak),
        alert("quake", now - 1, ["Utah", "Colorado"], ["earthquake", "shaking"], score=90.0, **quake),
        alert("quake", now, ["Utah"], ["aftershock"], state="continuing", score=40.0, **quake, **moab),
        alert("news", now - 3, [], ["election"], topic="flu"),
        *(alert(f"old{n}", now - 30 - n, [name], [f"word{n}"], authors=10 + n) for n, name in enumerate(names)),
    ]
    chance = {**dict.fromkeys(names, 0.04), boston: 0.62, "Ohio": 0.3}
    forecasts = [
        {
            "topic": "flu",
            "location": name,
            "period": origin + lead,
            "lead": lead,
            "issued": MADE,
            "probability": chance[name] / lead if origin == now else 0.01,
            "base_rate": 0.05,
            "reasons": [f"posts about fever have doubled in {name}", "it is the season; as ever"],
            "effects": [0.7, 0.2],
        }
        for origin in (now - 1, now)
        for lead in (1, 2)
        for name in names
    ]
    past = range(now - 50, now - 1)
    outcomes = [
        {"topic": "flu", "location": name, "period": period, "event": int(name == "Texas" and period > now - 12)}
        for name in names
        for period in past
    ]
    keywords = [
        {"topic": "flu", "period": period, "country": "US", "rank": rank, "term": term, "weight": 1 / rank}
        for period in range(now - 9, now + 1)
        for rank, term in enumerate(["fever", "cough", text[:9]] if period % 2 else ["cough", "clinic"], 1)
    ]
    heard = [
        {"period": period, "share": float(period not in (now - 9, now - 8))} for period in range(now - 60, now + 1)
    ]
    volumes = [
        {"period": row["period"], "location": name, "placed_by": name and "profile", "posts": posts}
        for row in heard
        for name, posts in (("Ohio", 75), (None, 25))
        if row["share"]
    ]
    holders = {boston: ["Massachusetts", "United States"], "Moab, Utah": ["Moab", "Grand County", "Utah"]}
    return Results(
        title="flu-watch",
        made=MADE,
        clock=clock,
        area="United States",
        last_scanned=now,
        notes=frame(tables.NOTES, [{"kind": "trouble", "text": "The collector has gone quiet."}]),
        topics=frame(tables.TOPICS, [{"topic": "flu", "unit": unit, "method": "default", "basis": "From posts."}]),
        places=frame(schema.PLACES, places),
        holders=frame(tables.HOLDERS, [{"name": name, "place": -1, "holders": own} for name, own in holders.items()]),
        alerts=frame(schema.ALERTS, alerts),
        examples=frame(tables.EXAMPLES, [{"id": 1, "text": text, "url": url}, {"id": 2, "text": "Smells of gas"}]),
        marks=frame(tables.MARKS, [{"id": f"old{n}", "right": n > 0, "note": text, "marked": MADE} for n in range(4)]),
        forecasts=frame(schema.FORECASTS, forecasts),
        outcomes=frame(tables.OUTCOMES, outcomes),
        keywords=frame(tables.TOPIC_KEYWORDS, keywords),
        volumes=frame(schema.VOLUMES, volumes),
        coverage=frame(tables.COVERAGE, heard),
        inputs=frame(tables.INPUTS, [{"file": "posts.csv", "posts": 5900, "skipped": 2, "example": f"line 7: {text}"}]),
        backtest=_backtest(outcomes, boston),
    )


def with_values(results):
    """Values that rise to 490 by the last record. The median is 620 at lead 1, and each level's step is 10."""
    steps = pl.lit([10.0 * (step - 11) for step in range(len(schema.LEVELS))])
    quantiles = steps + 520 + 100 * pl.col("lead")
    value = 510.0 + 10 * (pl.col("period") - results.last_scanned)
    backtest = replace(
        results.backtest,
        predictions=results.backtest.predictions.with_columns(
            quantiles=pl.when(method="default").then(quantiles), value=value
        ),
        scores=results.backtest.scores.with_columns(
            wis=pl.when(method="default").then(41.26), coverage_50=0.52, coverage_95=0.93
        ),
    )
    return replace(
        results,
        topics=results.topics.with_columns(is_list=False, measure=pl.lit("value"), threshold=500.0),
        forecasts=results.forecasts.with_columns(quantiles=quantiles, threshold=500.0),
        outcomes=results.outcomes.with_columns(value=value),
        backtest=backtest,
    )


def _backtest(outcomes, boston):
    models = [{"topic": "flu", "method": method, "lead": 1} for method in ("base-rate", "default")]
    chances = {"base-rate": (0.05, 0.05), "default": (0.03, 0.8)}
    predictions = [{**row, **m, "probability": chances[m["method"]][row["event"]]} for m in models for row in outcomes]
    scores = [
        {**model, "auc": auc, "auc_by_location": float("nan"), "brier": 0.04, "rows": 637, "events": 10}
        for model, auc in zip(models, (0.5, 0.961), strict=True)
    ]
    curves = [
        {**model, "curve": curve, "x": x, "y": x**power}
        for model, power in zip(models, (1, 0.2), strict=True)
        for curve in ("roc", "pr", "calibration")
        for x in (0.0, 0.1, 0.5, 1.0)
    ]
    return Backtest(
        predictions=frame(tables.PREDICTIONS, predictions),
        scores=frame(tables.SCORES, scores),
        curves=frame(tables.CURVES, curves),
        verdicts=frame(tables.VERDICTS, [{"topic": "flu", "lead": 1, "point": "The text helped.", "detail": "By 5%."}]),
        features=frame(tables.FEATURES, [{**models[1], "location": boston, "feature": "fever", "weight": -0.5}]),
        detection=frame(tables.DETECTION, [{"detector": "default", "alerts_per_day": 1.0, "recall": 0.5}]),
    )
