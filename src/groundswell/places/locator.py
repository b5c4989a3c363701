"""Puts posts, events and labels on one map."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell import schema
from groundswell.errors import InputError, suggestion
from groundswell.places import labels, matching
from groundswell.places.coordinates import places_at
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import COUNTRY, STATE, TOWN
from groundswell.places.mentions import places_in_profiles, places_named
from groundswell.places.neighbours import adjacent
from groundswell.text import Tokens

Level = Literal["as-given", "city", "state", "country"]
Mask = NDArray[np.bool_]

PLACED = pl.Schema(dict.fromkeys(("location", "placed_by", "country", "state", "city"), pl.String))
_KINDS = {"as-given": None, "city": TOWN, "state": STATE, "country": COUNTRY}
_AGREEING = 2 / 3  # of an author's placed posts, for the rest to follow them


@dataclass(frozen=True)
class Locator:
    """Names locations of one size. It holds settings alone, so it is cheap to pickle and safe to share.

    Parameters
    ----------
    level : "as-given", "city", "state" or "country"
    countries : names or ISO codes. Places elsewhere are no locations.
    communities : the place of each subreddit, server or feed, such as ``{"boston": "Boston, MA"}``.
    """

    level: Level
    countries: Sequence[str] = ()
    communities: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.level not in _KINDS:
            raise InputError(f"level must be one of {', '.join(_KINDS)}, not {self.level!r}.")
        object.__setattr__(self, "countries", tuple(self.countries))
        object.__setattr__(self, "communities", dict(self.communities))

    def check(self) -> None:
        """Raise InputError now for an unknown country or community place, rather than at first use."""
        _ = self._countries, self._communities

    @property
    def area(self) -> str:
        """A name for all locations together."""
        names = [gazetteer().countries["name"][number] for number in self._countries]
        if not 0 < len(names) <= 3:
            return "All places"
        return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    def place(self, posts: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """The `PLACED` columns for each of a period's posts, whose texts are `tokens`.

        The first source that names a location decides. One that names a wider area only, such as "Texas" when cities
        are wanted, confines those after it. As given, `country`, `state` and `city` are null.
        """
        if self.level == "as-given":
            given = posts.select(
                "location", placed_by=pl.when(pl.col("location").is_not_null()).then(pl.lit("as-given"))
            )
            return schema.conform(given, PLACED)
        world, inside = gazetteer(), gazetteer().mask(self._countries)
        found, source = np.full(posts.height, -1, np.int32), np.zeros(posts.height, np.uint8)
        sources: dict[str, Callable[[Mask], Ids]] = {
            "coordinates": lambda rows: places_at(
                *(posts[c].filter(rows).to_numpy() for c in ("latitude", "longitude"))
            ),
            "place": lambda rows: self._tagged(posts.select("place", "place_country").filter(rows)),
            "community": lambda rows: self._of_communities(posts["community"].filter(rows)),
            "profile": lambda rows: places_in_profiles(posts["profile_location"].filter(rows), self._countries),
            "text": lambda rows: places_named(tokens if rows.all() else tokens.where(rows), self._countries, False),
            "author": lambda rows: self._of_authors(posts["author"], self._locations(found))[rows],
        }
        for number, read in enumerate(sources.values()):
            rows = (found < 0) | (inside[world.country[found]] & (world.at_level(self.level, found) < 0))
            if rows.any():
                old, new = found[rows], read(rows)
                found[rows] = np.where((old < 0) | world.holds(old, new), new, old)
                source[rows] = number
        location = world.column("label", self._locations(found))
        placed_by = pl.Series(list(sources)).gather(source).set(location.is_null(), None)
        found[~inside[world.country[found]]] = -1
        return pl.DataFrame({"location": location, "placed_by": placed_by}).hstack(world.names(found))

    def describe(self, names: Iterable[str]) -> pl.DataFrame:
        """A row of `schema.PLACES` for each location. As-given labels are read in each other's light."""
        names = list(names)
        described = gazetteer().described(self._ids(names))
        return schema.conform(described.with_columns(location=pl.Series(names, dtype=pl.String)), schema.PLACES)

    def neighbours(self, names: Iterable[str]) -> pl.DataFrame:
        """`schema.NEIGHBOURS` among these locations, in both directions. No pair depends on the other locations."""
        names = sorted(set(names))
        if self.level == "as-given":
            places = [labels.plausible(options, self._countries) for options in labels.senses(names)]
        else:
            places = [[place] for place in self._ids(names).tolist()]
        meant = pl.DataFrame({"location": names, "one": places}, {"location": pl.String, "one": pl.List(pl.Int32)})
        meant = meant.explode("one").drop_nulls()
        pairs = adjacent(meant["one"].to_numpy()).join(meant, on="one")
        pairs = pairs.join(meant.select(other="one", neighbour="location"), on="other").select(*schema.NEIGHBOURS)
        return pairs.filter(pl.col("location") != pl.col("neighbour")).unique().sort(*schema.NEIGHBOURS)

    def match(self, events: pl.DataFrame | pl.Series | list[str], known: Iterable[str]) -> pl.Series:
        """The location of each event or bare name; null where nothing matches.

        An event has a `location`, and may have the other columns of `schema.PLACES`. As given, the answer is the
        known label that it equals, or the smallest that holds it. Otherwise it may be a location that is not yet known.
        """
        events, known = matching.as_places(events), sorted(set(known))
        if self.level == "as-given" and not known:
            return events["location"]
        distinct = events.unique(maintain_order=True)
        matched = self._same_label(distinct, known)
        rest = matched.is_null().arg_true()
        if len(rest):
            matched = matched.scatter(rest, self._by_gazetteer(distinct[rest], known))
        answers = distinct.with_columns(matched=matched)
        joined = events.join(answers, on=events.columns, how="left", nulls_equal=True, maintain_order="left")
        return joined["matched"].rename("location")

    def _same_label(self, events: pl.DataFrame, known: list[str]) -> pl.Series:
        """The known label that each event's `location` spells, but for case."""
        spellings = {label.lower(): label for label in known}
        name = pl.col("location")
        same = pl.when(name.is_in(known)).then(name)
        same = same.otherwise(name.str.to_lowercase().replace_strict(spellings, default=None, return_dtype=pl.String))
        if self.level != "as-given":  # a label has one meaning, and the other columns may say that it is not that one
            same = pl.when(pl.all_horizontal(pl.exclude("location").is_null())).then(same)
        return events.select(same).to_series()

    def _by_gazetteer(self, events: pl.DataFrame, known: list[str]) -> pl.Series:
        world, ids = gazetteer(), self._ids(known)
        likely = self._countries or tuple(np.unique(world.country[ids[ids >= 0]]).tolist())
        kind = _KINDS[self.level] if self.level != "as-given" else STATE if (world.kind[ids] == STATE).any() else None
        found = matching.places_of(events, likely, kind)
        if self.level != "as-given":
            return world.column("label", self._locations(found))
        label_of = {place: label for place, label in zip(ids.tolist(), known, strict=True) if place >= 0}
        holders = np.column_stack([found, world.areas[found, ::-1]]).tolist()  # from the smallest up
        return pl.Series([next(filter(None, map(label_of.get, row)), None) for row in holders], dtype=pl.String)

    def _ids(self, names: list[str]) -> Ids:
        if self.level == "as-given":
            return labels.read_together(names, self._countries)
        world = gazetteer()
        rows = world.places.select("label").with_row_index().filter(pl.col("label").is_in(names))
        ids = rows["index"].to_numpy().astype(np.int32)
        own = dict(
            zip(
                *(column[world.at_level(self.level, ids) == ids] for column in (rows["label"].to_numpy(), ids)),
                strict=True,
            )
        )
        return np.array([own.get(name, -1) for name in names], np.int32)

    def _locations(self, ids: Ids) -> Ids:
        world = gazetteer()
        return np.where(world.mask(self._countries)[world.country[ids]], world.at_level(self.level, ids), np.int32(-1))

    def _tagged(self, tags: pl.DataFrame) -> Ids:
        """A place tag is read like a profile, but its country is certain."""
        world, found = gazetteer(), np.full(tags.height, -1, np.int32)
        numbers = {code: number for number, code in enumerate(world.countries["code"])}
        tags = tags.with_row_index().filter(pl.any_horizontal(pl.col("place", "place_country").is_not_null()))
        for (code,), group in tags.group_by(pl.col("place_country").str.to_uppercase()):
            country = numbers.get(code, -1)
            named = places_in_profiles(group["place"], (country,) if country >= 0 else self._countries)
            found[group["index"]] = np.where((country < 0) | (world.country[named] == country), named, country)
        return found

    def _of_communities(self, communities: pl.Series) -> Ids:
        return (
            _community_keys(communities).replace_strict(self._communities, default=-1, return_dtype=pl.Int32).to_numpy()
        )

    @staticmethod
    def _of_authors(authors: pl.Series, locations: Ids) -> Ids:
        """For each post, the location of most of its author's placed posts."""
        posts = pl.DataFrame({"author": authors, "location": locations})
        counts = (
            posts.filter(pl.col("location") >= 0, pl.col("author").is_not_null()).group_by("author", "location").len()
        )
        usual = counts.filter(pl.col("len") >= _AGREEING * pl.col("len").sum().over("author"))
        return (
            posts.select("author")
            .join(usual, on="author", how="left", maintain_order="left")["location"]
            .fill_null(-1)
            .to_numpy()
        )

    @cached_property
    def _countries(self) -> tuple[int, ...]:
        return labels.country_ids(self.countries) if self.countries else ()

    @cached_property
    def _communities(self) -> dict[str, int]:
        if not self.communities:
            return {}
        found = [labels.likeliest(options, self._countries) for options in labels.senses(self.communities.values())]
        for (community, name), place in zip(self.communities.items(), found, strict=True):
            if place < 0:
                known = gazetteer().places.filter(pl.col("population") >= 100_000)["label"].drop_nulls()
                raise InputError(
                    f"communities: {name!r}, the place of {community!r}, is not in the gazetteer. "
                    f"Give a city, state or country, such as 'Boston, MA'.{suggestion(name, known)}"
                )
        return dict(zip(_community_keys(pl.Series(list(self.communities))), found, strict=True))


def _community_keys(names: pl.Series) -> pl.Series:
    return names.str.to_lowercase().str.replace("^/?r/", "")
