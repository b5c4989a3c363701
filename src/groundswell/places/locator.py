"""Gives posts, events and labels their locations, all at one level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.core.errors import InputError, suggestion
from groundswell.core.notes import Note
from groundswell.core.results import HOLDERS
from groundswell.core.words import listing
from groundswell.places import fips, labels, matching, merging, watching
from groundswell.places.crowd import Crowd
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.lookup import COUNTRY, COUNTY, STATE, TOWN
from groundswell.places.neighbours import adjacent
from groundswell.places.placing import community_keys, place_posts
from groundswell.text import Tokens

Level = Literal["as-given", "city", "county", "state", "country"]

PLACED = pl.Schema(dict.fromkeys(("location", "placed_by", "country", "state", "city"), pl.String))
_IS_BARE = pl.all_horizontal(pl.exclude("location").is_null())
_KINDS = {"as-given": None, "city": TOWN, "county": COUNTY, "state": STATE, "country": COUNTRY}


def _plain(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.replace(r"^0+(\d+)$", "$1")


@dataclass(frozen=True)
class Locator:
    """Names locations of one size. It holds settings alone, so it is cheap to pickle and safe to share.

    Parameters
    ----------
    level : "as-given", "city", "county", "state" or "country"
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
        return listing(names)

    def place(self, posts: pl.DataFrame, tokens: Tokens, crowd: Crowd | None = None) -> pl.DataFrame:
        """The `PLACED` columns for each of a period's posts, whose texts are `tokens`.

        A post without a location may still have a wider area, and its `placed_by` is the reason: "no sign", "too wide",
        "abroad" or "no label". As given, `country`, `state` and `city` are null.
        """
        if self.level == "as-given":
            placed, source = posts.select(pl.col("location").str.normalize("NFC")), pl.lit("as-given")
            reason = pl.lit("no label")
        else:
            world = gazetteer()
            found, sources = place_posts(
                posts, tokens, self.level, self._countries, self._communities, crowd or Crowd()
            )
            inside = world.inside(self._countries, found)
            placed = world.names(np.where(inside, found, -1))
            reason = pl.lit(pl.Series(["no sign", "abroad", "too wide"]).gather((found >= 0).astype(np.uint8) + inside))
            placed, source = placed.with_columns(location=self._labels(found)), pl.lit(sources)
        placed_by = pl.when(pl.col("location").is_not_null()).then(source).otherwise(reason)
        return schema.conform(placed.with_columns(placed_by=placed_by), PLACED)

    def describe(self, names: Iterable[str]) -> pl.DataFrame:
        """A row of `schema.PLACES` for each location. As-given labels are read together, as one table's."""
        names = list(names)
        world, ids = gazetteer(), self._ids(names)
        described = world.described_with_county(ids)
        return schema.conform(described.with_columns(location=pl.Series(names, dtype=pl.String)), schema.PLACES)

    def populations(self, names: Iterable[str]) -> pl.Series:
        """The people of each location, which is read as by `describe`; null where that is unknown."""
        return gazetteer().column("population", self._ids(list(names))).replace(0, None)

    def holders(self, locations: Sequence[str], sites: pl.DataFrame) -> pl.DataFrame:
        """`HOLDERS` of the locations, which are read as by `describe`, of the `schema.SITES` of alerts, and of `area`.

        The area's place is the smallest that holds all the locations.
        """
        world = gazetteer()
        points = world.places.select("name", "latitude", "longitude", id=pl.int_range(pl.len(), dtype=pl.Int32))
        sites = sites.select(*schema.SITES).remove(pl.col("site").is_in(locations))
        sites = sites.unique().join(points, ["latitude", "longitude"])
        sites = sites.filter(pl.col("site").str.starts_with(pl.col("name"))).group_by("site").agg(pl.min("id"))
        known, located = [*locations, *sites["site"]], self._ids(list(locations))
        ids = np.concatenate([located, sites["id"].to_numpy()])
        if self.area not in known:
            known, ids = [*known, self.area], np.append(ids, np.int32(self._holder_of(located[located >= 0])))
        names = [world.column("name", column).alias(str(n)) for n, column in enumerate([ids, *world.areas[ids].T])]
        holders = pl.select(pl.concat_list(names).list.drop_nulls().list.unique(maintain_order=True)).to_series()
        columns = {"name": known, "place": ids, "holders": holders}
        return pl.DataFrame(columns, HOLDERS).sort("name")

    def names_in(self, area: str, holders: pl.DataFrame) -> list[str]:
        """The names of `HOLDERS` that are the named place or lie in it. Raises InputError for an unknown place."""
        known, ids = holders["name"].to_list(), holders["place"].to_numpy()
        return watching.Scope(self.level, None, self._countries, known, ids).inside(area)

    def neighbours(self, names: Iterable[str]) -> pl.DataFrame:
        """`schema.NEIGHBOURS` among these locations, in both directions. No pair of names depends on the others."""
        names = sorted(set(names))
        if self.level == "as-given":
            senses = labels.senses(fips.spelt_out(names, self._countries))
            places = [labels.plausible(options, self._countries) for options in senses]
        else:
            places = [[place] for place in self._ids(names).tolist()]
        meant = pl.DataFrame({"location": names, "one": places}, {"location": pl.String, "one": pl.List(pl.Int32)})
        meant = meant.explode("one").drop_nulls()
        pairs = adjacent(meant["one"].to_numpy()).join(meant, on="one")
        pairs = pairs.join(meant.select(other="one", neighbour="location"), on="other")
        pairs = pairs.with_columns(holds=gazetteer().holds(pairs["one"].to_numpy(), pairs["other"].to_numpy()))
        pairs = pairs.filter(pl.col("location") != pl.col("neighbour"))
        return pairs.group_by("location", "neighbour").agg(pl.col("holds").any()).sort("location", "neighbour")

    def match(self, events: pl.DataFrame | pl.Series | list[str], known: Iterable[str]) -> pl.Series:
        """The location of each event or bare name; null where nothing matches.

        An event has a `location`, and may have the other columns of `schema.PLACES`. As given, the answer is the
        known label that it equals, or the smallest that holds it. Otherwise it may be a location that is not yet known.
        """
        events, known = matching.as_places(events), sorted(set(known))
        events = events.with_columns(pl.col("location").str.normalize("NFC"))  # as `place` spells labels
        if self.level == "as-given" and not known:
            return events["location"]
        distinct = events.unique(maintain_order=True)
        matched = self._same_label(distinct, known)
        rest = matched.is_null().arg_true()
        if len(rest):
            coded = matching.with_codes_spelt_out(distinct, self._countries, self.level in ("state", "country"))
            matched = matched.scatter(rest, self._by_gazetteer(coded[rest], known))
        answers = distinct.with_columns(matched=matched)
        joined = events.join(answers, on=events.columns, how="left", nulls_equal=True, maintain_order="left")
        return joined["matched"].rename("location")

    def merging_notes(
        self, events: pl.DataFrame | list[str], matched: pl.Series, file: str, topic: str | None = None
    ) -> list[Note]:
        """Which of a file's own divisions are lost in the locations that they were `matched` to."""
        names = matched.drop_nulls().unique().sort().to_list()
        ids = matched.replace_strict(names, self._ids(names), default=-1, return_dtype=pl.Int32).to_numpy()
        merges = merging.merged(matching.as_places(events), matched, ids, _KINDS[self.level], self._countries)
        return merging.merging_notes(merges, file, topic)

    def covers(self, areas: Iterable[watching.Watched], known: Sequence[str]) -> list[watching.Cover]:
        """The known locations in each area. Raises InputError for an unknown place, or one finer than the level."""
        scope = watching.Scope(self.level, _KINDS[self.level], self._countries, list(known), self._ids(list(known)))
        return [scope.cover(area) for area in areas]

    def _holder_of(self, places: Ids) -> int:
        """The smallest place that holds all of these, or the only country if there are none; else -1."""
        world = gazetteer()
        if not len(places):
            return self._countries[0] if len(self._countries) == 1 else -1
        options = (int(place) for place in (places[0], *world.areas[places[0], ::-1]) if place >= 0)
        return next((place for place in options if world.holds(np.full_like(places, place), places).all()), -1)

    def _same_label(self, events: pl.DataFrame, known: list[str]) -> pl.Series:
        """The known label that each event's `location` spells, but for case or a number's leading zeros."""
        spellings = dict(
            zip(pl.select(_plain(pl.lit(pl.Series(known, dtype=pl.String)))).to_series(), known, strict=True)
        )
        name = pl.col("location")
        if self.level == "as-given":  # a county's label goes before that of its state
            name = pl.when(pl.col("county").is_in(known), name == pl.col("state")).then("county").otherwise(name)
        recased = _plain(name).replace_strict(spellings, default=None, return_dtype=pl.String)
        same = pl.when(name.is_in(known)).then(name).otherwise(recased)
        if self.level != "as-given":  # a label has one meaning, and the other columns may say that it is not that one
            same = pl.when(_IS_BARE).then(same)
        return events.select(same).to_series()

    def _by_gazetteer(self, events: pl.DataFrame, known: list[str]) -> pl.Series:
        world, ids = gazetteer(), self._ids(known)
        likely = self._countries or tuple(np.unique(world.country[ids[ids >= 0]]).tolist())
        kind = _KINDS[self.level]
        if self.level == "as-given" and (world.kind[ids] == STATE).any():
            kind = STATE
        found = matching.places_of(events, self.level, likely, kind)
        if self.level != "as-given":
            labelled = self._ids(events["location"].fill_null("").to_list())
            is_label = world.inside(likely, labelled) & events.select(_IS_BARE).to_series().to_numpy()
            return self._labels(np.where(is_label, labelled, found))
        label_of = {place: label for place, label in zip(ids.tolist(), known, strict=True) if place >= 0}
        holders = np.column_stack([found, world.areas[found, ::-1]]).tolist()  # from the smallest up
        return pl.Series([next(filter(None, map(label_of.get, row)), None) for row in holders], dtype=pl.String)

    def _ids(self, names: list[str]) -> Ids:
        if self.level == "as-given":
            return labels.read_together(names, self._countries)
        world = gazetteer()
        all_labels = world.labels(self.level)
        ids = all_labels.is_in(names).arg_true().to_numpy().astype(np.int32)
        ids = ids[world.at_level(self.level, ids) == ids]
        labelled = dict(zip(all_labels.gather(ids), ids, strict=True))
        return np.array([labelled.get(name, -1) for name in names], np.int32)

    def _labels(self, ids: Ids) -> pl.Series:
        locations = gazetteer().locations(self.level, self._countries, ids)
        return gazetteer().labels(self.level).gather(pl.Series(locations).cast(pl.UInt32, strict=False))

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
        return dict(zip(community_keys(pl.Series(list(self.communities))), found, strict=True))
