"""Where an announced gathering is: the place that its text names, or else the post's own."""

from collections.abc import Sequence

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
        meant = {label: _senses(label, locator) for label in set(own)}
        homes = [meant[label] for label in own]
        favour = favour_near(mentions.places, mentions.texts[mentions.mention].astype(np.int64), homes, ())
        (places, chances), cued = mentions.resolve(favour), mentions.used_as_place
        is_place = (chances[:, 1] > 0.5) | (world.kind[places] == COUNTRY)
        is_place &= (cued | (mentions.resolve()[1][:, 3] > 0.5)) & (chances[:, 3] > 0.5) & mentions.is_place_name
        # The last one stands: a name that is used as a place, then the smallest place, then the first.
        for at in sorted(np.flatnonzero(is_place), key=lambda at: (cued[at], world.kind[places[at]], -at)):
            row, place = mentions.texts[at], places[at]
            home = np.array(homes[row], np.int32)
            at_home = world.country[place] in world.country[home] or (not len(home) and world.kind[place] != COUNTRY)
            if (cued[at] or at_home) and not world.holds(np.full_like(home, place), home).any():
                named[row] = place
    location = pl.Series(own, dtype=pl.String)
    if locator.level != "as-given":
        location = locator._labels(named).zip_with(pl.Series(named >= 0), location)
    described = world.described(named).with_columns(county=world.column("name", world.county[named]))
    return conform(described.with_columns(location=location), PLACES), (named >= 0) & ~world.inside(
        locator._countries, named
    )


def _senses(label: str | None, locator: Locator) -> list[int]:
    """The places that a location may be, whatever the other locations are."""
    if label is None:
        return []
    if locator.level == "as-given":
        return labels.plausible(labels.senses([label])[0], locator._countries)
    return [place for place in locator._ids([label]).tolist() if place >= 0]
