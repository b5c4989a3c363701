"""Places posts by the best evidence that each has."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from groundswell.places.coordinates import places_at
from groundswell.places.crowd import Crowd, TextReader
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.mentions import places_in_profiles
from groundswell.places.search import Search
from groundswell.text import Tokens

_SOURCES = ("coordinates", "place", "community", "profile", "text", "author")
_AGREEING = 2 / 3  # of an author's placed posts, for the rest to follow them; set by judgement


def place_posts(
    posts: pl.DataFrame,
    tokens: Tokens,
    level: str,
    countries: tuple[int, ...],
    communities: Mapping[str, int],
    crowd: Crowd,
) -> tuple[Ids, pl.Series]:
    """The smallest known place of each post, and the last source that was tried.

    The first source that names a place of the level, or any place abroad, decides. One that names only a wider area,
    such as "Texas" when cities are wanted, confines those after it. The crowd may also overrule the text.
    """
    world = gazetteer()
    found, last_tried = np.full(posts.height, -1, np.int32), np.zeros(posts.height, np.uint8)
    for number, source in enumerate(_SOURCES):
        rows = (found < 0) | (world.inside(countries, found) & (world.at_level(level, found) < 0))
        if not rows.any():
            break
        match source:
            case "coordinates":
                new = places_at(posts["latitude"].to_numpy(), posts["longitude"].to_numpy(), level)[rows]
            case "place":
                new = _tagged(posts.select("place", "place_country").filter(rows), countries)
            case "community":
                new = _looked_up(community_keys(posts["community"].filter(rows)), communities)
            case "profile":
                new = places_in_profiles(posts["profile_location"].filter(rows), countries)
            case "text":
                reader = TextReader(Search(tokens), rows, countries, crowd)
                followed, new = reader.with_crowd(found, posts["author"]), reader.alone[rows]
                locations = (world.locations(level, countries, places) for places in (followed, reader.alone))
                moved = (np.not_equal(*locations) & (world.at_level(level, followed) >= 0))[rows]
                moved &= (found[rows] < 0) | world.holds(found[rows], followed[rows])
                new = np.where(moved, followed[rows], new)
            case _:
                new = _of_authors(posts["author"], world.locations(level, countries, found))[rows]
        old = found[rows]
        found[rows], last_tried[rows] = np.where((old < 0) | world.holds(old, new), new, old), number
        if source == "text":
            last_tried[np.flatnonzero(rows)[moved]] = len(_SOURCES)
    return found, pl.Series([*_SOURCES, "crowd"]).gather(last_tried)


def community_keys(names: pl.Series) -> pl.Series:
    """Names in lower case and without "r/", so that "r/Boston" is "boston"."""
    return names.str.to_lowercase().str.replace("^/?r/", "")


def _looked_up(keys: pl.Series, places: Mapping[str, int]) -> Ids:
    return keys.replace_strict(dict(places), default=-1, return_dtype=pl.Int32).to_numpy()


def _tagged(tags: pl.DataFrame, countries: tuple[int, ...]) -> Ids:
    """A place tag is read like a profile, but its country is certain."""
    world, found = gazetteer(), np.full(tags.height, -1, np.int32)
    tags = tags.with_row_index().filter(pl.any_horizontal(pl.col("place", "place_country").is_not_null()))
    for (code,), group in tags.group_by(pl.col("place_country").str.to_uppercase()):
        country = world.country_of_code.get(code, -1)
        named = places_in_profiles(group["place"], (country,) if country >= 0 else countries)
        found[group["index"]] = np.where((country < 0) | (world.country[named] == country), named, country)
    return found


def _of_authors(authors: pl.Series, locations: Ids) -> Ids:
    """For each post, the location of most of its author's placed posts. Posts with no author get none."""
    posts = pl.DataFrame({"author": authors, "location": locations})
    counts = posts.drop_nulls().filter(pl.col("location") >= 0).group_by("author", "location").len()
    usual = counts.filter(pl.col("len") >= _AGREEING * pl.col("len").sum().over("author"))
    joined = posts.select("author").join(usual, on="author", how="left", maintain_order="left")
    return joined["location"].fill_null(-1).to_numpy()
