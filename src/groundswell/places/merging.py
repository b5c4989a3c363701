"""Finds the divisions of a file that its records' locations do not keep."""

import polars as pl

from groundswell.core.notes import Note
from groundswell.core.words import listing
from groundswell.places import fips, labels
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import COUNTRY, COUNTY, STATE, TOWN

_COLUMNS = {COUNTRY: "country", STATE: "state", COUNTY: "county", TOWN: "city"}
_MOST_NAMED = {True: 50, False: 10}  # in a note: divisions of the level's own size, and smaller places


def merging_notes(merges: pl.DataFrame, file: str, topic: str | None = None) -> list[Note]:
    """What `merged` found, in words. A division of the level's own size that is not kept is trouble."""
    notes = []
    for (same_size,), group in merges.group_by("same_size", maintain_order=True):
        pairs = [f"{division!r} under {location!r}" for division, location in group["division", "location"].rows()]
        text = (
            f"These {'divisions' if same_size else 'places'} of {file} are not kept apart, but counted under a location"
        )
        text += f": {listing(pairs, _MOST_NAMED[same_size])}."
        notes.append(Note(text, "trouble" if same_size else "info", topic))
    return notes


def merged(
    records: pl.DataFrame, matched: pl.Series, ids: Ids, kind: int | None, countries: tuple[int, ...]
) -> pl.DataFrame:
    """Each `division` that is not its `location`, or shares it with another, and its number of `records`; most first.

    `records` have the columns of `schema.PLACES`. `matched` and `ids` are the label and the place of their locations.
    A record's division is what it names of the level's `kind`, or as given of its location's, or else its own
    `location`. `same_size` is true for the former.
    """
    kinds = pl.lit(pl.Series(gazetteer().kind[ids]) if kind is None else kind)
    own = pl.coalesce(pl.when(kinds == number).then(column) for number, column in _COLUMNS.items())
    wider = pl.when((kinds > STATE) | own.is_null()).then("state"), pl.when(kinds != COUNTRY).then("country")
    found = records.select(
        division=pl.coalesce(own, "location"),
        within=pl.concat_str(wider, separator=", ", ignore_nulls=True),
        same_size=own.is_not_null(),
        location=matched,
        place=ids,
    )
    found = found.drop_nulls(["division", "location"]).group_by(pl.all()).len("records")
    division, names = pl.col("division"), found["division"].to_list()
    names = fips.spelt_out(names, countries)
    meant = [[] if fips.is_former(name) else found for name, found in zip(names, labels.senses(names), strict=True)]
    is_location = [place in (s.place for s in options) for place, options in zip(found["place"], meant, strict=True)]
    within = pl.when(pl.col("within") != "").then("within")
    namesakes = within.drop_nulls().n_unique().over("location", division) > 1
    found = found.with_columns(
        kept=pl.Series(is_location, dtype=pl.Boolean) | (_letters(division) == _letters(pl.col("location"))),
        division=pl.when(namesakes)
        .then(pl.concat_str(division, within, separator=", ", ignore_nulls=True))
        .otherwise(division),
    )
    shared = _letters(division).filter("kept").n_unique().over("location") > 1
    found = found.filter(~pl.col("kept") | shared)
    found = found.group_by("division", "location").agg(pl.col("same_size").any(), pl.col("records").sum())
    return found.sort("same_size", "records", "division", "location", descending=[True, True, False, False])


def _letters(name: pl.Expr) -> pl.Expr:
    """A name without its case, accents, spaces, punctuation and leading zeros."""
    return name.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"^0+|[^\p{L}\p{N}]", "")
