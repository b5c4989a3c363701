"""What the gazetteer's builder and its readers share. A change here may need a new build: see scripts/gazetteer."""

import numpy as np
from numpy.typing import NDArray

from groundswell.text import Tokens

COUNTRY, STATE, COUNTY, TOWN = range(4)  # kinds of place
# Styles of name. A code needs capitals, a qualifier must follow a place ("Austin, TX"), and a demonym is "Texans".
NAME, CODE, QUALIFIER, DEMONYM = range(4)

MAIN_LANGUAGES = ("en", "es", "pt")  # their word frequencies are known down to `RARE`
LANGUAGES = (  # all whose word frequencies are known, in the order of the tables' columns
    *MAIN_LANGUAGES,
    *("fr", "de", "it", "nl", "id", "tr", "ar", "ru", "uk", "pl", "fa", "hi", "ja", "ko", "zh"),
    *("fil", "vi", "sv", "da", "nb", "fi", "cs", "hu", "ro", "el", "he", "bn", "ur", "ta"),
)
US_TERRITORIES = ("AS", "GU", "MP", "PR", "VI")  # countries in the gazetteer, but agencies list them with the states
RARE = 2.0  # the Zipf frequency (log10 of uses in a billion words) assumed for a word that no list has
KEY_FACTOR = np.uint64(0x9E3779B97F4A7C15)
EARTH_RADIUS_KM = 6371.0


def prefix_keys(tokens: Tokens) -> NDArray[np.uint64]:
    """For each token, the key of its text's words up to and including it.

    That is the word's hash, plus `KEY_FACTOR` times the key of the words before it.
    """
    keys = tokens.hashes[tokens.terms]
    depth = np.arange(len(keys)) - tokens.offsets[tokens.rows]
    at = np.flatnonzero(depth)
    while len(at):
        first = depth[at] == depth[at].min()
        keys[at[first]] += keys[at[first] - 1] * KEY_FACTOR
        at = at[~first]
    return keys


def unit_vectors(latitudes: NDArray[np.float64], longitudes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points on the unit sphere, a row each. Short distances between them are in Earth radii."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
