"""The site of an alert: the smallest place on which its posts agree."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from groundswell.core.schema import SITES
from groundswell.places.gazetteer import Ids, gazetteer
from groundswell.places.locator import Locator
from groundswell.places.lookup import COUNTRY, COUNTY, EARTH_RADIUS_KM, STATE, TOWN, unit_vectors
from groundswell.places.mentions import Mentions
from groundswell.places.search import Search
from groundswell.text import tokenise

# The numbers in this file were set by judgement.
_NEAR_KM = {COUNTRY: 1500, STATE: 700, COUNTY: 300, TOWN: 300}  # from a location's centre, to be just outside it
_SAME_STATE, _NEAR, _SAME_COUNTRY = 300.0, 10.0, 4.0  # how much likelier a sense is for lying so to a location
_SEVERAL = 2  # posts, for a place to be more than a stray mention
_LEAST_SHARE = 0.15  # of the alert's posts must name its site
_LEAST_SHARE_OUTSIDE = 1 / 3  # the same for a site outside its locations
_LEAD = 1.5  # the site's posts, as a multiple of those of any other place of its size
_BY_STATE = ("US", "CA", "AU")  # whose towns are named with their state even abroad, as many have namesakes

Naming = dict[int, set[int]]  # for each place, the texts that name it


def find_sites(
    texts: pl.Series, groups: ArrayLike, within: Sequence[Sequence[str]], locator: Locator, known: Sequence[str] = ()
) -> pl.DataFrame:
    """A row of `SITES` for each alert. No row depends on the order of the texts or on the other alerts.

    Parameters
    ----------
    texts, groups : text i belongs to alert `groups[i]`.
    within : each alert's locations, the strongest first. An alert of the whole area has none.
    known : the workspace's locations. As given, they tell whether "Georgia" is a state or a country.

    Returns
    -------
    Where the posts agree on no place, the site is the first location. It has no point if the gazetteer lacks it.
    """
    groups, locations = np.asarray(groups, np.int64), _location_ids(within, locator, known)
    search = Search(tokenise(texts.cast(pl.String)))
    mentions = Mentions(search, search.texts, ())
    sizes, context = np.bincount(groups, minlength=len(within)).tolist(), locations
    for _ in range(2):  # the site of the first reading is context for the second
        naming = _read(mentions, groups, context, locator._countries)
        sites = [_site(*alert) for alert in zip(naming, sizes, locations, strict=True)]
        context = [[*own, site] if site >= 0 else own for own, site in zip(locations, sites, strict=True)]
    return _described(np.array(sites, np.int32), locations, within, locator)


def _location_ids(within: Sequence[Sequence[str]], locator: Locator, known: Sequence[str]) -> list[list[int]]:
    """The places of each alert's locations, without those that the gazetteer lacks."""
    together = sorted(set(known) if locator.level == "as-given" else {label for own in within for label in own})
    ids = dict(zip(together, locator._ids(together).tolist(), strict=True))
    for label in {label for own in within for label in own} - ids.keys():
        ids[label] = int(locator._ids([label])[0])
    return [[ids[label] for label in own if ids[label] >= 0] for own in within]


def _near(locations: Ids, places: Ids) -> NDArray[np.bool_]:
    """Whether each place is within `_NEAR_KM` of the location beside it."""
    world = gazetteer()
    latitudes, longitudes = (world.places[axis].to_numpy() for axis in ("latitude", "longitude"))
    one, other = (unit_vectors(latitudes[ids], longitudes[ids]) for ids in (locations, places))
    reach = np.array([_NEAR_KM[kind] for kind in range(TOWN + 1)])[world.kind[locations]]
    return np.linalg.norm(one - other, axis=1) * EARTH_RADIUS_KM <= reach


def favour_near(places: Ids, alerts: NDArray[np.int64], context: list[list[int]], countries: Sequence[int]) -> NDArray:
    """How much likelier each sense is for the places that its alert is known to concern."""
    world = gazetteer()
    favour = np.where(bool(countries) & world.inside(countries, places), _SAME_COUNTRY, 1.0)
    pairs = [(alert, place) for alert, own in enumerate(context) for place in own]
    known = pl.DataFrame(pairs, {"alert": pl.Int64, "known": pl.Int32}, orient="row")
    senses, known_places = pl.DataFrame({"alert": alerts}).with_row_index().join(known, on="alert").drop("alert")
    one, other = known_places.to_numpy(), places[senses.to_numpy()]
    relations = [
        world.holds(world.state[one], other),
        (world.kind[one] > STATE) & _near(one, other),
        world.country[one] == world.country[other],
    ]
    np.maximum.at(favour, senses.to_numpy(), np.select(relations, [_SAME_STATE, _NEAR, _SAME_COUNTRY], 1.0))
    return favour.astype(np.float32)


def _read(
    mentions: Mentions, groups: NDArray[np.int64], context: list[list[int]], countries: Sequence[int]
) -> list[Naming]:
    """The places that each alert's texts name.

    A name that would be no place without the context, such as "Hope", counts if several posts use it as a place.
    """
    naming: list[Naming] = [defaultdict(set) for _ in context]
    if not len(mentions.texts):
        return naming
    alerts = groups[mentions.texts]
    places, chances = mentions.resolve(favour_near(mentions.places, alerts[mentions.mention], context, countries))
    read = pl.DataFrame(
        {
            "alert": alerts,
            "text": mentions.texts,
            "place": places,
            "likely": chances[:, 1] > 0.5,
            "alone": mentions.resolve()[1][:, 3] > 0.5,
            "cued": mentions.used_as_place,
        }
    )
    cued = pl.col("text").filter(pl.col("cued") & pl.col("likely")).n_unique().over("alert", "place") >= _SEVERAL
    for alert, text, place in read.filter(cued | (pl.col("likely") & pl.col("alone")))[:, :3].rows():
        naming[alert][place].add(text)
    return naming


@cache
def _holders(place: int) -> tuple[int, ...]:
    """The place and the areas that hold it, from the smallest up."""
    return tuple(dict.fromkeys([place, *(area for area in gazetteer().areas[place, ::-1].tolist() if area >= 0)]))


def _site(naming: Naming, size: int, locations: list[int]) -> int:
    """The site of an alert of `size` texts, or -1."""
    if not locations:
        return _agreed(naming, size)
    first, anywhere = locations[0], _agreed(naming, size)
    inside = {place: texts for place, texts in naming.items() if set(locations) & set(_holders(place))}
    if anywhere >= 0 and _is_next_door(anywhere, locations):
        texts = _with_holders(naming)[anywhere]
        if len(texts) >= max(_SEVERAL, _LEAST_SHARE_OUTSIDE * size) and len(texts) > len(set().union(*inside.values())):
            return anywhere
    site = _agreed(inside, size)
    if site >= 0 and set(locations) & set(_holders(site)):
        return site
    named = _with_holders(inside)
    spread = sum(len(named.get(location, ())) >= _SEVERAL for location in locations) > 1
    return site if site >= 0 and spread and gazetteer().kind[site] != COUNTRY else first


def _is_next_door(place: int, locations: list[int]) -> bool:
    """Whether the place is near one of the locations, and neither lies in one nor holds one."""
    if set(locations) & set(_holders(place)) or any(place in _holders(location) for location in locations):
        return False
    return bool(_near(np.array(locations, np.int32), np.full(len(locations), place, np.int32)).any())


def _with_holders(naming: Naming) -> Naming:
    """For each place, the texts that name it or a place in it."""
    support: Naming = defaultdict(set)
    for place, texts in naming.items():
        for area in _holders(place):
            support[area] |= texts
    return support


def _agreed(naming: Naming, size: int) -> int:
    """The smallest place that enough texts name, and more than name only places elsewhere; or -1."""
    world, support = gazetteer(), _with_holders(naming)
    by_size = defaultdict(list)
    for place in support:
        is_district = world.kind[place] == TOWN and world.city[place] != place
        by_size[world.kind[place] + is_district].append(place)
    for rank in sorted(by_size, reverse=True):
        best, *others = sorted(by_size[rank], key=lambda place: (-len(support[place]), place))
        texts, holders = support[best], _holders(best)
        elsewhere = set().union(*(naming[place] for place in naming if place not in holders)) - texts
        least = max(
            min(_SEVERAL, size),
            _LEAST_SHARE * size,
            len(elsewhere) + 1,
            _LEAD * len(support[others[0]]) if others else 0,
            len(support[holders[1]]) / 2 if rank > TOWN else 0,  # a district must have half of its city's posts
        )
        if len(texts) >= least:
            return best
    return -1


def _described(
    sites: Ids, locations: list[list[int]], within: Sequence[Sequence[str]], locator: Locator
) -> pl.DataFrame:
    """A town or county is named with its state where the reader knows its country, and else with its country."""
    world = gazetteer()
    home = world.country[np.array([own[0] if own else -1 for own in locations], np.int32)]
    at_home = (world.country[sites] == home) & (locator.level != "country")
    at_home |= (len(locator._countries) == 1) & world.inside(locator._countries, sites)
    at_home |= (world.kind[sites] > STATE) & world.inside([world.country_of_code[c] for c in _BY_STATE], sites)
    holder = np.where(at_home & (world.state[sites] >= 0), world.state[sites], world.country[sites])
    name, holder_name = world.column("name", sites), world.column("name", holder)
    label = (name + ", " + holder_name).zip_with(name != holder_name, name)
    first = pl.Series([own[0] if own else None for own in within], dtype=pl.String)
    columns = (label.fill_null(first), world.column("latitude", sites), world.column("longitude", sites))
    return pl.DataFrame(dict(zip(SITES, (*columns, world.kind[sites] == TOWN), strict=True)), SITES)
