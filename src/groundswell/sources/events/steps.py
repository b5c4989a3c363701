"""The steps that layouts.toml names for event files. They run once the rows are dated."""

from collections.abc import Callable

import polars as pl

from groundswell.sources.events.periods import skip_other_years
from groundswell.sources.events.sheet import RELEASE, Sheet
from groundswell.sources.tables.zones import zone_minutes

_TERRITORIES = {"AS": "Samoa", "GU": "Guam", "MP": "Mariana", "PR": "Puerto Rico", "VI": "Virgin Islands"}


def _in_united_states(sheet: Sheet) -> None:
    """The gazetteer has the territories as countries, and the codes of states in capitals."""
    for field in {"location", "state"}.intersection(sheet.frame.columns):
        short = (name for name in sheet.text(field).drop_nulls().unique() if len(name) == 2)
        if codes := {name: name.upper() for name in short if not name.isupper()}:
            sheet.put(**{field: sheet.text(field).replace(codes)})
    names = sheet.text("state").fill_null(sheet.text("location"))
    countries = {
        name: next((code for code, part in _TERRITORIES.items() if name == code or part in name.title()), "US")
        for name in names.drop_nulls().unique()
    }
    sheet.put(country=names.replace_strict(countries, default=None, return_dtype=pl.String))


def _in_united_states_by_code(sheet: Sheet) -> None:
    """Forecast hubs elsewhere have the same columns, but no FIPS codes."""
    if sheet.text("code").str.contains(r"^(\d+|US)$").all():
        _in_united_states(sheet)


def _keep_latest_revisions(sheet: Sheet) -> None:
    """A revised event is listed again under its id, with a later timestamp."""
    sheet.put(id=sheet.text("id"), revised=sheet.text("revised").str.zfill(20))
    event = ["id", RELEASE] if "as_of" in sheet else ["id"]
    latest = pl.col("revised").fill_null("").rank("ordinal").over(event) == pl.len().over(event)
    sheet.frame = sheet.frame.filter(pl.col("id").is_null() | latest)


def _read_ilinet_rates(sheet: Sheet) -> None:
    """The weighted rate where there is one. A week without patients has no rate."""
    national = sheet.text("scope").str.to_lowercase() == "national"
    rate = sheet.measurements("weighted").fill_null(sheet.measurements("unweighted"))
    sheet.put(
        location=pl.when(national).then(pl.lit("United States")).otherwise("location"),
        value=pl.when(sheet.numbers("patients", whole=True).ne_missing(0)).then(rate),
    )


def _read_fluview_levels(sheet: Sheet) -> None:
    """Level 0 means insufficient data."""
    sheet.put(value=sheet.text("level").str.extract(r"(\d+)").cast(pl.Float64).replace(0, None))


def _read_storm_details(sheet: Sheet) -> None:
    """A time of day is written as 1445, in a zone such as CST-6, and damage as 2.5K. A forecast zone is no county."""
    if "value" in sheet:
        sheet.put(value=sheet.text("value").str.replace_many(["K", "M", "B"], ["e3", "e6", "e9"]))
    zone = sheet.text("zone").str.to_lowercase()
    named = zone.replace_strict(zone_minutes("America/Puerto_Rico"), default=None, return_dtype=pl.Int64)  # for AST
    offset = (zone.str.extract(r"(-?\d+)$").cast(pl.Int64) * 60).fill_null(named)
    clock = sheet.text("hours_and_minutes").cast(pl.Int64, strict=False)
    since_midnight = pl.duration(minutes=pl.lit(clock // 100 * 60 + clock % 100 - offset))
    county = sheet.text("county").str.replace(r" CO\.$", "").str.to_titlecase()
    sheet.put(
        time=(pl.col("date").cast(pl.Datetime("us")) + since_midnight).dt.replace_time_zone("UTC"),
        county=pl.when(sheet.text("area_type").fill_null("C") == "C").then(county),
        state=sheet.text("state").str.to_titlecase(),
    )


def _drop_times_of_day(sheet: Sheet) -> None:
    sheet.put(time=pl.lit(None))


STEPS: dict[str, Callable[[Sheet], None]] = {
    "dates_in_their_year": skip_other_years,
    "no_times_of_day": _drop_times_of_day,
    "latest_revisions": _keep_latest_revisions,
    "united_states": _in_united_states,
    "united_states_by_code": _in_united_states_by_code,
    "ilinet_rates": _read_ilinet_rates,
    "fluview_levels": _read_fluview_levels,
    "storm_details": _read_storm_details,
}
