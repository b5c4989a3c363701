"""Offline, worldwide geocoding of posts, events and labels, on the GeoNames gazetteer."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl

from groundswell.core.errors import InputError
from groundswell.places.gazetteer import gazetteer
from groundswell.places.labels import country_ids
from groundswell.places.locator import PLACED, Locator
from groundswell.places.mentions import places_in_profiles, places_named
from groundswell.places.spans import names_in
from groundswell.text import tokenise

__all__ = ["PLACED", "Locator", "find_places", "geocode"]


def geocode(
    texts: Iterable[str | None], kind: Literal["profile", "text"] = "profile", countries: Iterable[str] | None = None
) -> pl.DataFrame:
    """The place that each text names.

    Parameters
    ----------
    texts : a list or a series of strings, which may be missing.
    kind : "profile" for the location field of a profile, "text" for running text such as a post.
    countries : names or ISO codes. Their places are preferred, and no others are returned.

    Returns
    -------
    A row per text: `country` (ISO alpha-2), `state`, `city`, and the `latitude` and `longitude` of the smallest of
    them. Each is null where the text leaves it unsure. A text's result does not depend on the other texts.
    """
    if kind not in ("profile", "text"):
        raise InputError(f"kind must be 'profile' or 'text', not {kind!r}.")
    texts, chosen, world = _as_series(texts), _country_ids(countries), gazetteer()
    found = places_in_profiles(texts, chosen) if kind == "profile" else places_named(tokenise(texts), chosen)
    return world.described(np.where(world.inside(chosen, found), found, -1))


def find_places(texts: Iterable[str | None], countries: Iterable[str] | None = None) -> pl.DataFrame:
    """Every place name in each text.

    Parameters
    ----------
    texts : a list or a series of strings, which may be missing.
    countries : names or ISO codes. Their places are preferred, and no others are returned.

    Returns
    -------
    A row per name, in reading order. `texts[row][start:end]` spells it. Its likeliest place lies in `country` (ISO
    alpha-2), `state`, `county` and `city`, each null where there is none, and has the `latitude` and `longitude`.
    A name inside a longer hashtag is left out if the text has its place anyway.
    A text's names do not depend on the other texts.
    """
    (spans, places), world = names_in(_as_series(texts), _country_ids(countries)), gazetteer()
    described = world.described_with_county(places)
    return spans.hstack(described.select("country", "state", "county", "city", "latitude", "longitude"))


def _as_series(texts: Iterable[str | None]) -> pl.Series:
    if isinstance(texts, pl.Series):
        return texts.cast(pl.String)
    return pl.Series([text if isinstance(text, str) else None for text in _as_list(texts)], dtype=pl.String)


def _country_ids(countries: Iterable[str] | None) -> tuple[int, ...]:
    return country_ids([] if countries is None else _as_list(countries))


def _as_list(items: Iterable) -> list:
    return [items] if isinstance(items, str) else list(items)
