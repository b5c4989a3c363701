"""Lets the posts that make an ambiguous or minor name clear settle it for the other posts of their period.

A *use* is a post's mention of a name. It is clear if the text pins the name down ("Portland, Maine"), or if the post is
known to come from where a place of that name lies. The rest follow only where the clear uses agree, and where few of
the other uses speak against them.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.large import set_aside
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.mentions import Mentions, decide, pieces
from groundswell.places.search import Search

# What a use says: it is clear; it would be read as its `place` anyway; it means some place; it hardly means a place.
_CLEAR, _LIKELY, _UNSURE, _NO_PLACE = range(4)
USES = np.dtype(
    [
        *(("period", np.int32), ("row", np.int32), ("author", np.int64), ("name", np.int32), ("place", np.int32)),
        *(("says", np.int8), ("may_follow", np.bool_)),
    ]
)

# The numbers in this file were set by judgement, with the Reddit posts of benchmarks/geocoding.py in view.
_LEAST_AUTHORS = 3  # who make a name clear
_AGAINST = {_CLEAR: 20, _LIKELY: 3, _UNSURE: 1, _NO_PLACE: 2}  # the weight of an author who does not mean that place
_FOR = 10  # and of one who clearly does. It must be at least their sum.
_PINNED = 10.0  # the least factor by which the other names of a text must favour a sense, to make it clear
_SURE, _BEYOND_DOUBT = 0.65, 0.97  # chances of a sense: for a use to mean it, and to follow no crowd
_FROM_ITS_STATE, _FROM_ITS_TOWN = 80.0, 1000.0  # how much likelier a sense is in a post from there
_SETTLED = 300.0  # the same for a sense on which the crowd has settled

Mask = NDArray[np.bool_]


@dataclass
class Crowd:
    """What the placing of some posts is told about their crowd, and what it finds out.

    periods : a number for each post's period, if there are several. A post follows only those of its period.
    settled : what `settle` gave for the whole period, if the posts are only a part of it.
    uses : is set to the `USES` of the names that are settled, or could be if some posts were deleted.
    """

    periods: NDArray[np.integer] | None = None
    settled: pl.DataFrame | None = None
    uses: NDArray[np.void] = field(default_factory=lambda: np.empty(0, USES))


class TextReader:
    """Places the `wanted` posts by their text: first each by itself, and then with the crowd."""

    def __init__(self, search: Search, wanted: Mask, countries: tuple[int, ...], crowd: Crowd) -> None:
        self._search, self._countries, self._crowd = search, countries, crowd
        self._periods = np.zeros(len(wanted), np.int32) if crowd.periods is None else crowd.periods
        self.alone, uses = np.full(len(wanted), -1, np.int32), []
        for first, texts in pieces(search.texts):
            chosen = wanted[first : first + len(texts)]
            mentions, rows = Mentions(search, texts.where(chosen), countries), first + np.flatnonzero(chosen)
            places, chances = mentions.resolve()
            self.alone[rows] = decide(mentions, places, chances)
            clear = chances[:, 4] >= _PINNED
            state = gazetteer().state[self.alone[rows[mentions.texts]]]
            placed_by_another = (state >= 0) & (state != gazetteer().state[places])
            may_follow = ~clear & (chances[:, 2] < _BEYOND_DOUBT) & ~placed_by_another & mentions.is_place_name
            uses.append(self._as_uses(mentions, rows, places, chances, clear, may_follow))
        set_aside()
        self._uses = np.concatenate(uses)

    def _as_uses(
        self, mentions: Mentions, rows: NDArray, places: Ids, chances: NDArray, clear: Mask, may_follow: Mask
    ) -> NDArray[np.void]:
        sure, uses = chances[:, 1] >= _SURE, np.zeros(len(places), USES)
        if not len(uses):
            return uses
        is_place = (chances[:, 3] > 0.5) | mentions.used_as_place
        uses["row"], uses["name"], uses["place"] = rows[mentions.texts], mentions.entries, np.where(sure, places, -1)
        uses["says"] = np.select([sure & clear, sure, is_place], [_CLEAR, _LIKELY, _UNSURE], _NO_PLACE)
        uses["period"], uses["may_follow"] = self._periods[uses["row"]], may_follow
        return uses[chances[:, 3] > 0]  # not those that their spelling rules out, or that name a street

    def with_crowd(self, origins: Ids, authors: pl.Series) -> Ids:
        """The place of each post that follows the crowd, and -1 for the rest.

        `origins` are the places that coordinates, tags, communities and profiles gave.
        """
        followers, settled = self._uses[self._uses["may_follow"]], self._crowd.settled
        if settled is None and len(followers):
            self._crowd.uses = self._contested(followers["name"], origins, authors)
            settled = settle(self._crowd.uses) if len(self._crowd.uses) else None
        found = np.full(len(origins), -1, np.int32)
        if settled is None or settled.is_empty():
            return found
        keys, verdicts = _keys(settled), settled["place"].to_numpy()

        def meaning(asked: NDArray[np.int64]) -> Ids:
            at = np.minimum(np.searchsorted(keys, asked), len(keys) - 1)
            return np.where(keys[at] == asked, verdicts[at], -1)

        meant = meaning(_keys(followers))
        followers = followers[(meant >= 0) & (meant != followers["place"])]
        chosen = np.bincount(followers["row"], minlength=len(found)) > 0
        rows = np.flatnonzero(chosen)
        for first, texts in pieces(self._search.texts.where(chosen)):
            own, mentions = rows[first : first + len(texts)], Mentions(self._search, texts, self._countries)
            asked = _keys({"period": self._periods[own[mentions.texts]], "name": mentions.entries})
            may_follow = np.isin(
                _pairs(own[mentions.texts], mentions.entries), _pairs(followers["row"], followers["name"])
            )
            meant = np.where(may_follow, meaning(asked), -1)
            favour = np.where(mentions.places == meant[mentions.mention], np.float32(_SETTLED), np.float32(1))
            found[own] = decide(mentions, *mentions.resolve(favour))
        return found

    def _contested(self, names: NDArray[np.int32], origins: Ids, authors: pl.Series) -> NDArray[np.void]:
        """The uses of those of the names that enough posts make clear, and that another post might follow."""
        wanted = np.zeros(len(gazetteer().keys), np.bool_)
        wanted[names] = True
        has_origin = gazetteer().state[origins] >= 0
        by_origin = self._by_origin(wanted, origins, has_origin)
        # A post from a known state may still lack a town. It then has uses of both sorts, and votes with the second.
        own = self._uses[wanted[self._uses["name"]]]
        own["says"][has_origin[own["row"]] & (own["says"] != _CLEAR)] = _UNSURE
        uses = np.concatenate([own, *by_origin])
        keys = pl.Series(_keys(uses))
        clear, counts = np.unique(keys.to_numpy()[uses["says"] == _CLEAR], return_counts=True)
        contested = keys.is_in(pl.Series(clear[counts >= _LEAST_AUTHORS]).implode())
        uses = uses[(contested & keys.is_in(keys.filter(uses["may_follow"]).implode())).to_numpy()]
        numbers = authors.gather(uses["row"]).rank("dense").fill_null(0).to_numpy()
        uses["author"] = np.where(numbers > 0, numbers, -1 - uses["row"])  # each post without one is another person's
        return uses

    def _by_origin(self, wanted: Mask, origins: Ids, has_origin: Mask) -> list[NDArray[np.void]]:
        """The uses of the wanted names by posts with an origin, read with that as context."""
        uses = []
        for first, texts in pieces(self._search.texts) if has_origin.any() else ():
            rows = first + np.flatnonzero(chosen := has_origin[first : first + len(texts)])
            texts = texts.where(chosen)
            found = self._search.mentions(texts)
            chosen = np.bincount(found[0, wanted[found[3]]], minlength=len(texts)) > 0
            # No countries are preferred: a Texan who writes of Paris mostly means the one in France.
            mentions, rows = Mentions(self._search, texts.where(chosen), ()), rows[chosen]
            if not chosen.any():
                continue
            origin = origins[rows[mentions.texts]]
            in_state, in_town = _shared(origin[mentions.mention], mentions.places)
            favour = np.select([in_town, in_state], [_FROM_ITS_TOWN, _FROM_ITS_STATE], 1).astype(np.float32)
            places, chances = mentions.resolve(favour)
            # "Tyler" from a Texan is no town unless it is used as one, or the Texan is in Tyler.
            is_origin = gazetteer().holds(places, origin)
            clear = is_origin | (_shared(origin, places)[0] & mentions.used_as_place) | (chances[:, 4] >= _PINNED)
            alone = mentions.resolve()
            places, chances = np.where(clear, places, alone[0]), np.where(clear[:, None], chances, alone[1])
            own = self._as_uses(mentions, rows, places, chances, clear, np.zeros_like(clear))
            uses.append(own[wanted[own["name"]]])
        return uses


def _shared(origins: Ids, places: Ids) -> tuple[Mask, Mask]:
    """Whether each place lies in the state of the origin beside it, and whether in its city or county."""
    world = gazetteer()
    in_town = world.holds(world.city[origins], places) | world.holds(world.county[origins], places)
    return world.holds(world.state[origins], places), in_town


def _pairs(high: NDArray[np.integer], low: NDArray[np.integer]) -> NDArray[np.int64]:
    return high.astype(np.int64) << 32 | low


def _keys(uses: NDArray[np.void] | pl.DataFrame | dict[str, NDArray]) -> NDArray[np.int64]:
    """One number for each period and name."""
    return _pairs(np.asarray(uses["period"]), np.asarray(uses["name"]))


def settle(uses: NDArray[np.void]) -> pl.DataFrame:
    """The `place` that each `name` means in each `period`, where the `USES` settle it. It is sorted by both."""
    votes = pl.DataFrame({column: uses[column] for column in ("period", "name", "place", "says", "author")}).unique()
    name, weight = ["period", "name"], pl.col("says").replace_strict(_AGAINST, return_dtype=pl.Int64).sum()
    tally = votes.group_by(*name, "place").agg(clear=(pl.col("says") == _CLEAR).sum(), weight=weight)
    against = pl.col("weight").sum().over(name) - pl.col("weight")
    won = tally.filter(pl.col("clear") >= _LEAST_AUTHORS, _FOR * pl.col("clear") >= against)
    return won.select(*name, "place").sort(name)


def after_deletes(uses: NDArray[np.void], deleted: Mask) -> tuple[pl.DataFrame, Mask]:
    """What the other uses settle, and those of them whose posts may move because that differs from before."""
    before, after = settle(uses), settle(uses[~deleted])
    changed = pl.concat([before, after]).unique(keep="none")
    return after, np.isin(_keys(uses), _keys(changed)) & uses["may_follow"] & ~deleted
