"""The locations of `level = "county"`: second-level divisions, and what stands in for them where the data has none."""

import numpy as np
import polars as pl

from groundswell.places.lookup import COUNTY, STATE, TOWN, unit_vectors

# Set by judgement.
_DIVIDED = 0.5  # the share of a state's towns that must have a county, or else the state is one location
_METROPOLIS = 1_000_000  # a town this large with no county spans several, and is a location itself


def county_locations(places: pl.DataFrame) -> pl.Series:
    """The id of each place's location, or -1 for an area that holds several.

    A town with no county, in a state that has them, takes the county of its own name, or else that of the nearest town.
    """
    kind, county = pl.col("kind"), pl.col("county")
    places = places.select(
        *("kind", "name", "county", "population", "latitude", "longitude"),
        id=pl.int_range(pl.len(), dtype=pl.Int32),
        whole=pl.when(pl.col("state") >= 0).then("state").otherwise("country"),
        has_states=(pl.col("state") >= 0).any().over("country"),
    )
    divided = ((county >= 0).filter(kind == TOWN).mean().over("whole") >= _DIVIDED).fill_null(False)
    in_no_state = pl.col("has_states") & (kind.gather("whole") != STATE)
    namesakes = places.filter(kind=COUNTY).group_by("whole", "name").agg(namesake=pl.col("id").min())
    places = places.join(namesakes, on=["whole", "name"], how="left", maintain_order="left").with_columns(
        location=pl.when(in_no_state)
        .then(county)
        .when(~divided)
        .then("whole")
        .when((county >= 0) | (kind != TOWN))
        .then(county)
        .otherwise(pl.coalesce("namesake", pl.when(pl.col("population") >= _METROPOLIS).then("id")))
    )
    missing = places.filter(pl.col("location").is_null())
    known = places.filter(county >= 0, pl.col("whole").is_in(missing["whole"].implode()), kind=TOWN)
    return places["location"].scatter(missing["id"], known["county"].gather(_nearest(known, missing)))


def _nearest(known: pl.DataFrame, wanted: pl.DataFrame) -> np.ndarray:
    """For each wanted town, the row of the nearest known one with the same `whole`."""
    from scipy.spatial import KDTree  # slow to import

    def points(towns: pl.DataFrame) -> np.ndarray:
        on_sphere = unit_vectors(towns["latitude"].to_numpy(), towns["longitude"].to_numpy())
        return np.column_stack([on_sphere, 3.0 * towns["whole"].to_numpy()])  # further apart than any two on the sphere

    return KDTree(points(known), balanced_tree=False, compact_nodes=False).query(points(wanted))[1]


def county_labels(places: pl.DataFrame, locations: pl.Series) -> pl.Series:
    """A unique label for each place that is a location, such as "Harris County, Texas"; null for the others.

    A state or a country keeps its usual label. Where labels clash, the less populous add their country, then a number.
    """
    name, label = pl.col("name"), pl.col("label")
    state, country = pl.when(pl.col("state") >= 0).then(name.gather(pl.col("state").clip(0))), name.gather("country")
    within = pl.when(state != name).then(state).otherwise(country)
    is_part = pl.col("kind") > STATE
    named = places.with_row_index("id").with_columns(
        label=pl.when(is_part).then(pl.concat_str(name, within, separator=", ")).otherwise(label),
        longer=pl.concat_str(name, pl.when(is_part).then(state), country, separator=", ", ignore_nulls=True),
    )
    named = named.filter(pl.col("id") == locations).sort(is_part, -pl.col("population"), "id")
    for longer in (pl.col("longer"), pl.format("{} ({})", label, pl.int_range(1, pl.len() + 1).over(label))):
        named = named.with_columns(label=pl.when(label.is_first_distinct()).then(label).otherwise(longer))
    return pl.repeat(None, places.height, dtype=pl.String, eager=True).scatter(named["id"], named["label"])
