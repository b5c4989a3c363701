"""How common each word is in each language, and how much each language speaks of each country."""

import numpy as np
import polars as pl
import wordfreq

from groundswell.places.lookup import COUNTRY, LANGUAGES, RARE
from groundswell.text import tokenise

_THOROUGH = ("en", "es", "pt")  # listed down to `RARE`; the others to a Zipf frequency of 3
_SPOKEN_AS = {"tl": "fil", "no": "nb", "ms": "id"}
_FOREIGN, _SECOND_LANGUAGE = -0.9, -0.5


def word_frequencies() -> pl.DataFrame:
    """`key` (a word's hash), `language` (its position) and `zipf`. Words that fold alike are added up."""
    lists = []
    for number, language in enumerate(LANGUAGES):
        bands = wordfreq.read_cBpack(
            wordfreq.available_languages("large" if language in _THOROUGH else "small")[language]
        )
        bands = bands[: round((9 - RARE) * 100)]  # a band for each hundredth of a power of ten
        words = pl.Series("word", [word for band in bands for word in band])
        uses = np.repeat(10 ** (9 - np.arange(len(bands)) / 100), [len(band) for band in bands]).astype(np.int64)
        lists.append(pl.DataFrame({"word": words, "uses": uses}).with_columns(language=pl.lit(number, pl.Int8)))
    listed = pl.concat(lists)
    tokens = tokenise(listed["word"])
    single = np.diff(tokens.offsets) == 1
    listed = listed.filter(single).with_columns(key=tokens.hashes[tokens.terms[tokens.offsets[:-1][single]]])
    return listed.group_by("key", "language").agg(zipf=pl.col("uses").sum().log10())


def language_reach(places: pl.DataFrame) -> pl.DataFrame:
    """A row per country: its `language` (or -1), and `reach`, which each language adds to the fame of its places.

    A small language has fewer places to speak of, so it speaks more of each.
    """
    countries = places.filter(kind=COUNTRY)
    reach, main = np.full((countries.height, len(LANGUAGES)), _FOREIGN, np.float32), np.full(countries.height, -1)
    for country, listed in enumerate(countries["languages"]):
        spoken = [_SPOKEN_AS.get(tag.split("-")[0], tag.split("-")[0]) for tag in listed.split(",")[:4]]
        known = [LANGUAGES.index(language) for language in spoken if language in LANGUAGES]
        reach[country, known] = _SECOND_LANGUAGE
        main[country] = known[0] if known else -1
    rows = np.flatnonzero(main >= 0)
    speakers = np.bincount(main[rows], countries["population"].to_numpy()[rows], len(LANGUAGES))
    reach[rows, main[rows]] = np.clip(0.6 * np.log10(5e8 / speakers[main[rows]]), 0, 1)
    return pl.DataFrame({"language": main.astype(np.int8), "reach": reach})
