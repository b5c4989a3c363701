"""How common each word is in each language, and how often each language names the places of each country."""

from pathlib import Path

import numpy as np
import polars as pl
import wordfreq

from groundswell.places.lookup import COUNTRY, LANGUAGES, MAIN_LANGUAGES, RARE
from groundswell.text import tokenise
from scripts.gazetteer.names import with_keys

_SPOKEN_AS = {"tl": "fil", "no": "nb", "ms": "id"}  # GeoNames' codes of languages, and wordfreq's
_FOREIGN, _SECOND_LANGUAGE = -0.9, -0.5  # the boosts of languages that are not a country's first
# The Zipf frequency from which a word is kept, though it is in no name. Such words tell a text's language, split its
# hashtags, and show that a word is no inflected name.
_EVERYDAY = {"en": 3.0} | dict.fromkeys(("ar", "pl", "tr"), 3.5)
_EVERYDAY |= dict.fromkeys(("es", "pt", "fr", "de", "it", "nl", "id", "fil", "hi"), 4.0)
_EVERYDAY |= dict.fromkeys(("ru", "uk", "fa", "ko", "ja", "zh"), 3.8)
_EVERYDAY_ELSEWHERE = 5.3
_UNSPACED = r"^[\p{Han}\p{Hiragana}\p{Katakana}ー]{2,}$"


def word_frequencies() -> pl.DataFrame:
    """`key`, `language` (its position) and `zipf`. Words that fold alike are added up.

    A Chinese or Japanese word of several characters has the key of a phrase, and its spelling as `unspaced`.
    """
    lists = []
    for number, language in enumerate(LANGUAGES):
        size = "large" if language in MAIN_LANGUAGES else "small"  # a small list ends at a Zipf frequency of 3
        bands = wordfreq.read_cBpack(wordfreq.available_languages(size)[language])
        bands = bands[: round((9 - RARE) * 100)]  # a band for each hundredth of a power of ten
        words = pl.Series("word", [word for band in bands for word in band])
        uses = np.repeat(10 ** (9 - np.arange(len(bands)) / 100), [len(band) for band in bands]).astype(np.int64)
        lists.append(pl.DataFrame({"word": words, "uses": uses}).with_columns(language=pl.lit(number, pl.Int8)))
    listed = pl.concat(lists)
    tokens = tokenise(listed["word"])
    single = np.diff(tokens.offsets) == 1
    listed = listed.with_columns(unspaced=pl.when(pl.col("word").str.contains(_UNSPACED)).then("word"))
    listed = with_keys(listed.filter(pl.Series(single) | pl.col("unspaced").is_not_null()).rename({"word": "name"}))
    return listed.group_by("key", "language").agg(pl.col("unspaced").min(), zipf=pl.col("uses").sum().log10())


def other_phrases(frequencies: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The `name` and `key` of phrases within which no place is to be found.

    They are those of other_names.txt, and Chinese and Japanese words, as nothing else tells where those end. A word
    that holds a more frequent name is left out: 北京大学 names Beijing, but 三明治, a sandwich, does not name Sanming.
    """
    lines = Path(__file__).with_name("other_names.txt").read_text(encoding="utf-8").splitlines()
    written = [name for line in lines if not line.startswith("#") for name in line.split(", ")]
    words = frequencies.drop_nulls("unspaced").group_by("key", name="unspaced").agg(pl.col("zipf").max())
    is_name = pl.col("key").is_in(names["key"].implode())
    of_names = dict(words.filter(is_name).select("name", "zipf").rows())
    unspaced = [
        word
        for word, zipf in words.filter(~is_name).select("name", "zipf").rows()
        if all(of_names.get(word[start:end], 0) < zipf + 0.5 for end in range(len(word) + 1) for start in range(end))
    ]
    return with_keys(pl.DataFrame({"name": written + sorted(unspaced)}))


def word_table(frequencies: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The `words` table: those that are everyday or part of a name."""
    least = pl.Series([_EVERYDAY.get(language, _EVERYDAY_ELSEWHERE) for language in LANGUAGES])
    everyday = frequencies.filter(pl.col("zipf") >= least[frequencies["language"]], pl.col("unspaced").is_null())
    wanted = pl.concat([everyday["key"], names["key"], pl.Series(tokenise(names["name"]).hashes)])
    kept = frequencies.filter(pl.col("key").is_in(wanted.implode()))
    keys, rows = np.unique(kept["key"].to_numpy(), return_inverse=True)
    table = np.full((len(keys), len(LANGUAGES)), 10 * RARE, np.uint8)
    table[rows, kept["language"].to_numpy()] = np.round(10 * kept["zipf"].to_numpy())
    return pl.DataFrame({"key": keys, "zipf": table})


def country_languages(places: pl.DataFrame) -> pl.DataFrame:
    """The `languages` table. A language with few speakers has few places of its own, and names each more often."""
    countries = places.filter(kind=COUNTRY)
    boost, main = np.full((countries.height, len(LANGUAGES)), _FOREIGN, np.float32), np.full(countries.height, -1)
    for country, listed in enumerate(countries["languages"]):
        spoken = [_SPOKEN_AS.get(tag.split("-")[0], tag.split("-")[0]) for tag in listed.split(",")[:4]]
        known = [LANGUAGES.index(language) for language in spoken if language in LANGUAGES]
        boost[country, known] = _SECOND_LANGUAGE
        main[country] = known[0] if known else -1
    rows = np.flatnonzero(main >= 0)
    speakers = np.bincount(main[rows], countries["population"].to_numpy()[rows], len(LANGUAGES))
    boost[rows, main[rows]] = np.clip(0.6 * np.log10(5e8 / speakers[main[rows]]), 0, 1)
    return pl.DataFrame({"language": main.astype(np.int8), "boost": boost})
