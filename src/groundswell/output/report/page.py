"""Lays out the report as one HTML file that loads nothing."""

import base64
import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
import polars as pl
from markupsafe import Markup

from groundswell.core import schema, words
from groundswell.core.results import Results
from groundswell.output import forecast_wording, track_record
from groundswell.output.episodes import latest_period
from groundswell.output.headlines import headlines, notes
from groundswell.output.outlook import latest_forecasts
from groundswell.output.report.cards import alert_cards
from groundswell.output.report.cartography import draw_map
from groundswell.output.report.health import health
from groundswell.output.report.size_limits import MOST_BYTES, SizeLimits
from groundswell.output.report.timeline import marked_sites, timeline
from groundswell.output.report.topics import topic_sections
from groundswell.store import code_version

STATIC = Path(__file__).with_name("static")
STYLES = ("base.css", "parts.css", "figures.css")
SCRIPTS = ("common.js", "charts.js", "figures.js", "tables.js", "map.js", "places.js", "start.js")


def render(results: Results) -> str:
    """The page. If long names or many topics make it too large to mail, it is laid out again with less in it."""
    limits = SizeLimits()
    while len((page := _lay_out(results, limits)).encode()) >= MOST_BYTES and limits.alerts > 10:
        limits = limits.halved()
    return page


def _lay_out(results: Results, limits: SizeLimits) -> str:
    script = static(SCRIPTS)
    return report_template().render(
        contents(results, limits),
        style=static(STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def contents(results: Results, limits: SizeLimits) -> dict[str, Any]:
    """The values that the templates lay out. The desk shows them too."""
    latest = latest_forecasts(results)
    places = _places(results, latest, limits.places)
    sites = marked_sites(results, places["location"].to_list(), limits)
    data = {
        "places": places["location"].to_list(),
        "countries": places["country"].to_list(),
        "sites": sites["site"].to_list(),
        "map": draw_map(places, sites),
        **timeline(results, places["location"].to_list(), latest, limits),
    }
    return dict(  # noqa: C408
        results=results,
        made=results.made.astimezone(ZoneInfo(results.clock.timezone)),
        scanned=latest_period(results),
        headlines=headlines(results),
        alerts=alert_cards(results, limits.alerts),
        topics=topic_sections(results, latest, limits.rows),
        trials=track_record.trials(results),
        detectors=track_record.detectors(results).to_dicts(),
        detector_curves=track_record.detector_curves(results),
        precision=track_record.precision(results),
        health=health(results),
        notes={kind: notes(results, kind) for kind in ("trouble", "info")},
        data=data,
    )


def _at_home(results: Results) -> pl.DataFrame:
    """The places outside countries with under 1% of the posts, so that stray mentions do not make a world map."""
    posts = results.volumes.group_by("location").agg(pl.sum("posts"))
    places = results.places.join(posts, on="location", how="left", maintain_order="left")
    return places.filter(pl.sum("posts").over("country") >= pl.sum("posts") / 100)


def _places(results: Results, latest: pl.DataFrame, limit: int) -> pl.DataFrame:
    """The places to draw, by name. Of too many, those with forecasts and recent alerts stay."""
    alerted = results.alerts.sort("period", descending=True).select(location=pl.col("locations").explode())
    names = pl.concat([rows.select("location") for rows in (latest, alerted, _at_home(results))]).drop_nulls()
    shown = names.unique(maintain_order=True).head(limit)
    return schema.conform(shown.join(results.places, on="location", how="left"), schema.PLACES).sort("location")


def static(names: tuple[str, ...]) -> Markup:
    return Markup("\n".join((STATIC / name).read_text(encoding="utf-8") for name in names))


@cache
def report_template() -> jinja2.Template:
    """With its parts compiled, which Jinja would leave until it is rendered."""
    environment = templates()
    return {name: environment.get_template(name) for name in environment.list_templates()}["report.html"]


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Kept beside Python's own bytecode, where that folder is writable. Compiling takes longer than rendering."""

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(f"{code_version()} {jinja2.__version__} {source}")

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


def templates(*more: jinja2.BaseLoader) -> jinja2.Environment:
    """The report's templates and their filters, with any others that build on them."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), *more]),
        bytecode_cache=_CompiledTemplates(str(Path(__file__).with_name("__pycache__"))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {name: getattr(words, name) for name in ("percent", "figure", "name", "plain", "listing")}
    environment.filters |= {"amount": forecast_wording.amount, "interval": forecast_wording.interval}
    environment.globals |= {"count": words.count, "when": words.when, "event_sentence": forecast_wording.event_sentence}
    return environment
