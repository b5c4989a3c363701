"""Everything that a run or a backtest found: what the outputs and the report are written from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime

import polars as pl

from groundswell.core import schema
from groundswell.core.clock import Clock, Unit
from groundswell.core.notes import Note
from groundswell.core.schema import declare

# `kind` is "trouble" (shown at the top of the report) or "info". `topic` is null for the whole workspace.
NOTES = declare({"text": pl.String, "kind": pl.String, "topic": pl.String})
# `basis` is a sentence on what the topic's forecasts rest on; it is null for a topic that is only watched.
# The other columns say what an event is, and are null for such a topic too.
TOPICS = declare(
    {
        "topic": pl.String,
        "unit": pl.String,
        "method": pl.String,
        "basis": pl.String,
        "leaves_out_text": pl.Boolean,  # validation tried the text, and kept it at no lead
        "file": pl.String,  # of its records
        "is_list": pl.Boolean,  # the records list events, which are counted, or whose `measure` is added up
        "types": schema.WORDS,  # those that count; empty for all
        "measure": pl.String,  # the header of the column of values; null without one
        "threshold": pl.Float64,  # an event is a value of at least this
        "percentile": pl.Float64,  # or one above this percentile of its location. Without either, the records say.
    }
)
# Every candidate, in the columns that decide whether it is an alert.
FOUND = declare(
    {
        name: dtype
        for name, dtype in schema.CANDIDATES.items()
        if name not in ("observed_history", "expected_history", "edges", "examples", "members")
    }
)
SHOWN_POSTS = 3  # the first of an alert's `examples` that may be quoted
# Masked text of those posts, for recent alerts. `url` is null unless links are kept.
EXAMPLES = declare({"id": pl.UInt64, "text": pl.String, "url": pl.String})
# An `irrelevant` alert is `right` too: it was true, but of no use. Earlier releases left the last two columns null.
# For each location and site, its `place` in the gazetteer or -1, and the names of that and the areas that hold it.
HOLDERS = declare({"name": pl.String, "place": pl.Int32, "holders": schema.WORDS})
MARKS = declare(
    {
        "id": pl.String,
        "right": pl.Boolean,
        "note": pl.String,
        "marked": schema.TIME,
        "irrelevant": pl.Boolean,
        "analyst": pl.String,
    }
)
# The share of each period, from the first to the last, whose posts arrived: 0 is a gap.
COVERAGE = declare({"period": pl.Int32, "share": pl.Float64})
# A row per input file, with the fields of `store.manifest.Input`.
INPUTS = declare(
    {
        "file": pl.String,
        "posts": pl.Int64,
        "skipped": pl.Int64,
        "example": pl.String,
        "copies": pl.Int64,
        "barred": pl.Int64,
        "notices": pl.Int64,
        "problem": pl.String,
    }
)
# The coming gatherings. `authors` announced one, the first of them on the day `since`, and `called_off` deny it.
CALENDAR = declare(
    {
        "date": pl.Date,
        "place": pl.String,
        "kinds": schema.WORDS,
        "authors": pl.Int64,
        "called_off": pl.Int64,
        "since": pl.Date,
        **schema.PLACES,
    }
)
# What happened in each topic's periods, where it is known.
OUTCOMES = declare(
    {"topic": pl.String, "location": pl.String, "period": pl.Int32, "event": pl.Int8, "value": pl.Float64}
)
TOPIC_KEYWORDS = declare({"topic": pl.String, **schema.KEYWORDS})

_MODEL = {"topic": pl.String, "method": pl.String, "lead": pl.Int32}
PREDICTIONS = declare(
    {
        **_MODEL,
        **{
            name: schema.FORECASTS[name]
            for name in ("location", "period", "probability", "event", "quantiles", "threshold", "value")
        },
    }
)
# The method "issued" scores the forecasts that daily runs made. `_low` and `_high` bound a 95% interval.
SCORES = declare(
    {
        **_MODEL,
        **dict.fromkeys(("auc", "auc_by_location", "average_precision", "brier", "log_loss"), pl.Float64),
        "rows": pl.Int64,
        "events": pl.Int64,
        "fit_seconds": pl.Float64,
        **dict.fromkeys(("auc_low", "auc_high", "brier_low", "brier_high", "onset_auc"), pl.Float64),
        # Of the values: the weighted interval score, and the shares that the central 50% and 95% intervals held.
        **dict.fromkeys(("wis", "coverage_50", "coverage_95"), pl.Float64),
    }
)
COUNTRY_SCORES = declare({"country": pl.String, **SCORES})  # for topics that span several
# At most 100 points a curve: "roc" (false, true positive rate), "pr" (recall, precision), "calibration" (said, seen).
CURVES = declare({**_MODEL, "curve": pl.String, "x": pl.Float64, "y": pl.Float64})
# `point` is a sentence, and `detail` has the figures that back it.
VERDICTS = declare({"topic": pl.String, "lead": pl.Int32, "point": pl.String, "detail": pl.String})
# What each topic's backtest rests on: its outcomes and its counts up to these periods, and their fingerprint. The row
# without a topic is for the detectors' known events. `outdated` is true while the data has another fingerprint.
TESTED = declare(
    {
        "topic": pl.String,
        "made": schema.TIME,
        "records_until": pl.Int32,
        "text_until": pl.Int32,
        "fingerprint": pl.String,
        "outdated": pl.Boolean,
    }
)
REFUSALS = declare({"topic": pl.String, "text": pl.String})  # what could not be scored, with the cause and a remedy
FEATURES = declare({**_MODEL, "location": pl.String, "feature": pl.String, "weight": pl.Float64})
DETECTION = declare(
    {
        "detector": pl.String,
        **dict.fromkeys(
            ("alerts_per_day", "precision", "recall", "forecast_share", "lead_days", "lag_days"), pl.Float64
        ),
    }
)


@dataclass
class Backtest:
    """The replay of the past. All its tables are empty before the first backtest."""

    predictions: pl.DataFrame = field(default_factory=PREDICTIONS.to_frame)
    scores: pl.DataFrame = field(default_factory=SCORES.to_frame)
    country_scores: pl.DataFrame = field(default_factory=COUNTRY_SCORES.to_frame)
    curves: pl.DataFrame = field(default_factory=CURVES.to_frame)
    verdicts: pl.DataFrame = field(default_factory=VERDICTS.to_frame)
    tested: pl.DataFrame = field(default_factory=TESTED.to_frame)
    refusals: pl.DataFrame = field(default_factory=REFUSALS.to_frame)
    features: pl.DataFrame = field(default_factory=FEATURES.to_frame)
    detection: pl.DataFrame = field(default_factory=DETECTION.to_frame)

    @classmethod
    def refused(cls, topic: str | None, text: str) -> "Backtest":
        """`topic` is None for the detectors."""
        return cls(refusals=pl.DataFrame([(topic, text)], REFUSALS, orient="row"))

    @classmethod
    def joined(cls, parts: Iterable["Backtest"]) -> "Backtest":
        parts = [cls(), *parts]
        return cls(**{table.name: pl.concat(getattr(part, table.name) for part in parts) for table in fields(cls)})


@dataclass
class Results:
    """Periods follow `clock`, but those of `forecasts`, `outcomes`, `keywords` and the backtest follow `clock_of`."""

    title: str
    made: datetime
    clock: Clock
    area: str = "All places"  # the name of the whole area, for alerts without locations
    simulated: bool = False
    last_scanned: int | None = None  # by the detector or the rules; None until either can raise an alert
    rules_only: bool = False  # the detector still lacks history, so only the rules can
    until: datetime | None = None  # after `run --until`: nothing from this time on is known
    indexed: str = ""  # the fingerprint of the periods' indexes in the cache
    scanned: list[int] = field(default_factory=list)  # the periods, by the detector or the regional scan
    failures: list[str] = field(default_factory=list)  # the outputs that could not be written
    notes: pl.DataFrame = field(default_factory=NOTES.to_frame)
    topics: pl.DataFrame = field(default_factory=TOPICS.to_frame)
    places: pl.DataFrame = field(default_factory=schema.PLACES.to_frame)  # the watched locations
    holders: pl.DataFrame = field(default_factory=HOLDERS.to_frame)
    candidates: pl.DataFrame = field(default_factory=FOUND.to_frame)
    alerts: pl.DataFrame = field(default_factory=schema.ALERTS.to_frame)
    examples: pl.DataFrame = field(default_factory=EXAMPLES.to_frame)
    marks: pl.DataFrame = field(default_factory=MARKS.to_frame)
    forecasts: pl.DataFrame = field(default_factory=schema.FORECASTS.to_frame)  # all that were ever issued
    outcomes: pl.DataFrame = field(default_factory=OUTCOMES.to_frame)
    keywords: pl.DataFrame = field(default_factory=TOPIC_KEYWORDS.to_frame)
    issued_scores: pl.DataFrame = field(default_factory=SCORES.to_frame)
    plans: pl.DataFrame | None = field(default_factory=CALENDAR.to_frame)  # None if they are not read
    volumes: pl.DataFrame = field(default_factory=schema.VOLUMES.to_frame)
    coverage: pl.DataFrame = field(default_factory=COVERAGE.to_frame)
    inputs: pl.DataFrame = field(default_factory=INPUTS.to_frame)
    backtest: Backtest = field(default_factory=Backtest)

    def with_notes(self, notes: Iterable[Note]) -> "Results":
        """The results with more notes, each of them once."""
        added = pl.DataFrame(list(notes), schema=NOTES, orient="row")
        return replace(self, notes=pl.concat([self.notes, added]).unique(maintain_order=True))

    def alert_places(self) -> pl.Expr:
        """The names in `holders` by which a row of `alerts` lies in a place: its locations and site, or the area's."""
        names = pl.concat_list(pl.col("locations").fill_null([]), "site").list.drop_nulls()
        return pl.when(names.list.len() > 0).then(names).otherwise(pl.lit([self.area])).alias("places")

    def areas(self) -> dict[str, list[str]]:
        """The `holders` of each location and site, and of the whole area."""
        return dict(self.holders.select("name", "holders").iter_rows())

    def clock_of(self, topic: str) -> Clock:
        units: dict[str, Unit] = dict(self.topics.select("topic", "unit").iter_rows())
        return Clock(units.get(topic, self.clock.unit), self.clock.timezone)
