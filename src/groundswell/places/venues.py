"""Where an announced gathering is: the place that its text names, or else the post's own."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.schema import PLACES, conform
from groundswell.places import labels
from groundswell.places.gazetteer import gazetteer
from groundswell.places.locator import Locator
from groundswell.places.lookup import COUNTRY
from groundswell.places.mentions import Mentions
from groundswell.places.search import Search
from groundswell.places.sites import favour_near
from groundswell.text import tokenise

_SURE = 0.8  # the chance of its sense that a name needs to move a gathering to another state; by judgement


def find_venues(
    texts: pl.Series, own: Sequence[str | None], locator: Locator
) -> tuple[pl.DataFrame, NDArray[np.bool_]]:
    """A row of `PLACES` for each text, given the location of its post, and whether it is outside the countries.

    Only a place that the text names is described, and only if it says more than the post's location. The `location`
    is then that of the named place, but as given it stays the post's. No row depends on the other texts.
    """
    world, search = gazetteer(), Search(tokenise(texts))
    mentions, named = Mentions(search, search.texts, locator._countries), np.full(len(texts), -1, np.int32)
    if len(mentions.texts):
        homes = [_senses(label, locator) for label in own]
        for row, place in _candidates(mentions, homes):
            if named[row] < 0 or world.holds(named[row], place):
                named[row] = place
        for row, home in enumerate(homes):
            if world.holds(np.full(len(home), named[row]), np.array(home, np.int32)).any():
                named[row] = -1
    location = pl.Series(own, dtype=pl.String)
    if locator.level != "as-given":
        location = locator._labels(named).zip_with(pl.Series(named >= 0), location)
    described = world.described_with_county(named).with_columns(location=location)
    return conform(described, PLACES), (named >= 0) & ~world.inside(locator._countries, named)


def _candidates(mentions: Mentions, homes: list[list[int]]) -> list[tuple[Any, Any]]:
    """The text and the place of each name that may be the venue: first those used as places, then those at home.

    A name counts if it is a place without the help of the post's location, or is used as one and lies within that.
    One that is far from the location must be both, and no country, since gatherings are often about other places.
    """
    world, rows = gazetteer(), mentions.texts
    favour = favour_near(mentions.places, rows[mentions.mention].astype(np.int64), homes, ())
    (places, chances), is_cued = mentions.resolve(favour), mentions.used_as_place
    alone, chances_alone = mentions.resolve()
    is_country, found = world.kind[places] == COUNTRY, []
    for at in np.flatnonzero(((chances[:, 1] > 0.5) | is_country) & (chances[:, 3] > 0.5) & mentions.is_place_name):
        home, place = np.array(homes[rows[at]], np.int32), places[at]
        is_clear = chances_alone[at, 3] > 0.5
        if is_at_home := world.holds(home, np.full_like(home, place)).any():
            counts = is_clear or is_cued[at]
        elif is_country[at]:
            counts = is_clear and is_cued[at] and not len(home)
        elif len(home) and world.state[place] not in world.state[home]:
            counts = chances_alone[at, 1] > _SURE and is_cued[at]
        else:
            counts = is_clear and (alone[at] == place or is_cued[at])
        if counts:
            found.append((not is_cued[at], not is_at_home, at))
    return [(rows[at], places[at]) for *_, at in sorted(found)]


@lru_cache(4096)
def _senses(label: str | None, locator: Locator) -> list[int]:
    """The places that a location may be, whatever the other locations are."""
    if label is None:
        return []
    if locator.level == "as-given":
        return labels.plausible(labels.senses([label])[0], locator._countries)
    return [place for place in locator._ids([label]).tolist() if place >= 0]
