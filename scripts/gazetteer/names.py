"""Every name of every place, as an index that the tokeniser's hashes can search.

A table of names has a place's `id`, a `name`, its `style`, and its `rarity`: by how many powers of ten it is rarer than
the place's own name. A further kind of name is a function that returns such a table, called in `all_names`.
"""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from groundswell.places.lookup import CODE, COUNTRY, COUNTY, DEMONYM, NAME, QUALIFIER, RARE, STATE, TOWN, prefix_keys
from groundswell.text import tokenise
from scripts.gazetteer.arabic import in_arabic
from scripts.gazetteer.ranks import without_rank
from scripts.gazetteer.translations import translated_names

# The rarity of each kind of name.
_SPELLING, _UNRELATED, _NICKNAME, _SHORT_CODE, _RUN_TOGETHER = 0.5, 2.0, 0.3, 0.5, 0.5
_BORROWED = 1.0  # added for an alias that is another town's own name
_METROPOLIS = 4.0  # a town with this expected frequency overrides a country's alias: Brazil is "Brasilia" in Finnish
_LEAST_ADDED = 3.5  # the least expected frequency of a name in added_names.toml
_FAME = 0.7  # powers of ten by which a well-known town is named more often than others of its size

# A town's aliases count from this population on: in Latin script, and in a script that its country does not write.
_LATIN_PEOPLE, _FOREIGN_PEOPLE = 15_000, 50_000
_SCRIPTS = {  # and the languages that write them, as GeoNames lists a country's
    r"\p{Arabic}": "ar|fa|ur",
    r"\p{Cyrillic}": "ru|uk|be",
    r"\p{Han}": "zh|ja",
    r"\p{Hangul}": "ko",
    r"\p{Devanagari}": "hi|ne",
}

_CODED_COUNTRIES = ("US", "CA", "AU", "BR")  # their states go by their codes, also in running text
# Codes that are written in capitals for other reasons, and so count only after a town.
_AMBIGUOUS_CODES = "AC ACT AL AM AP AR DE ES GO HI ID IN MB MD ME MS NB NE NT OH OK ON OR PE PM PR RN SA SE TO"
# The first word of a name, and what people write for it.
_SHORT_FORMS = {"Saint": "St", "St.": "Saint", "Fort": "Ft", "Mount": "Mt", "Ciudad": "Cd", "Santa": "Sta"}

_name, _expected = pl.col("name"), pl.col("expected_zipf")


def all_names(places: pl.DataFrame) -> pl.DataFrame:
    """A table of names, with the `key` of each. `own`, `added`, `alias` and `translated` say whence a name is."""
    names = pl.concat([_own(places), _codes(places), _added(places), _aliases(places)], how="diagonal_relaxed")
    names = pl.concat([names, *_variants(names, places)], how="diagonal_relaxed").filter(_name.str.contains(r"\p{L}"))
    return with_keys(
        names.with_columns(_name.str.replace_all("[#@]", " "), pl.col("own", "alias", "translated").fill_null(False))
    )


def with_keys(names: pl.DataFrame) -> pl.DataFrame:
    tokens = tokenise(names["name"])
    return names.with_columns(key=prefix_keys(tokens)[tokens.offsets[1:] - 1]).filter(np.diff(tokens.offsets) > 0)


def index_names(
    names: pl.DataFrame, others: pl.DataFrame, places: pl.DataFrame, languages: pl.DataFrame, frequencies: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `entries` and `senses` tables. `others` has the `name` and `key` of phrases that are no places."""
    senses = _senses(names, places, languages, frequencies)
    tokens = tokenise(pl.concat([names["name"], others["name"]]))
    prefixes = pl.DataFrame({"key": np.delete(prefix_keys(tokens), tokens.offsets[1:] - 1), "continues": True}).unique()
    counted = senses.group_by("key").len().join(prefixes, on="key", how="full", coalesce=True)
    counted = counted.join(others.select("key", is_other=True).unique(), on="key", how="full", coalesce=True).sort(
        "key"
    )
    flags = pl.col("continues", "is_other").fill_null(False)
    entries = counted.select("key", flags, end=pl.col("len").fill_null(0).cum_sum())
    return entries, senses.drop("key")


def sample_names(names: pl.DataFrame) -> pl.DataFrame:
    """The `samples` table: a name for each character that names have, and every 500th name."""
    names = names.select("name", "key").unique().sort("name")
    characters = names.with_columns(character=_name.str.extract_all(".")).explode("character")
    first = characters.filter(pl.col("character").is_first_distinct()).drop("character")
    return pl.concat([first, names.gather_every(500)]).unique().sort("name")


def _rows(frame: pl.DataFrame, name: pl.Expr, rarity: float | pl.Expr, style: int | pl.Expr = NAME) -> pl.DataFrame:
    return frame.select("id", name=name, rarity=rarity, style=style)


def _own(places: pl.DataFrame) -> pl.DataFrame:
    return _rows(places, _name, 0.0).with_columns(own=True)


def _codes(places: pl.DataFrame) -> pl.DataFrame:
    """The ISO codes of countries and states."""
    countries, states = places.filter(kind=COUNTRY), places.filter(pl.col("code").str.contains("-[A-Z]+$"), kind=STATE)
    code, country = pl.col("code").str.slice(3), pl.col("code").str.head(2)
    customary = country.is_in(_CODED_COUNTRIES)
    alone = customary & ~code.is_in(_AMBIGUOUS_CODES.split())
    states = states.filter(code.str.len_chars() > 1)
    rarity = pl.when(customary).then(_SHORT_CODE).otherwise(_UNRELATED)
    of_states = _rows(states, code, rarity, pl.when(alone).then(CODE).otherwise(QUALIFIER))
    of_countries = [_rows(countries, pl.col(column), _UNRELATED, QUALIFIER) for column in ("code", "code3")]
    return pl.concat([of_states, *of_countries], how="diagonal_relaxed")


def _added(places: pl.DataFrame) -> pl.DataFrame:
    """The names in added_names.toml."""
    tables = tomllib.loads(Path(__file__).with_name("added_names.toml").read_text(encoding="utf-8"))
    rows = []
    for table, names_of in tables.items():
        for place, names in names_of.items():
            for name in names.split(", "):
                is_code = name.isascii() and name.isupper()
                style = {"qualifiers": QUALIFIER, "people": DEMONYM}.get(table, CODE if is_code else NAME)
                rows.append({"place": place, "name": name, "style": style, "known": table == "well_known"})
    listed = pl.DataFrame(rows)
    country = pl.col("code").gather(pl.col("country"))
    known = places.with_columns(place=pl.when(pl.col("kind") >= COUNTY).then(country + " " + _name).otherwise("code"))
    known = known.sort(pl.col("kind") != TOWN, "id").select("id", "place", _expected)
    if unknown := set(listed["place"]) - set(known["place"]):
        raise LookupError(f"added_names.toml has places that the sources lack: {sorted(unknown)}")
    listed = listed.join(known.unique("place", keep="first"), on="place", maintain_order="left")
    rarity = pl.min_horizontal(pl.when("known").then(-_FAME).otherwise(_NICKNAME), _expected - _LEAST_ADDED)
    return _rows(listed, _name, rarity, pl.col("style")).with_columns(added=True)


def _aliases(places: pl.DataFrame) -> pl.DataFrame:
    """GeoNames mixes other languages' names with former names, airport codes and machine transliterations."""
    translated = translated_names(places)
    places = places.with_columns(pl.col("languages").gather(pl.col("country")), proper="name").drop("name")
    columns = ("id", "kind", "population", "languages", "proper", "name", "english")
    translated = places.join(translated, "id", maintain_order="left")
    listed = places.with_columns(name="aliases", english=False).select(columns).explode("name")
    listed = pl.concat([translated.select(columns).sort(~pl.col("english"), maintain_order=True), listed])
    lacks_arabic = pl.col("languages").str.starts_with("ar") & ~_name.str.contains(r"\p{Arabic}").any().over("id")
    romanised = listed.filter(lacks_arabic).with_columns(name="proper").vstack(listed.filter(lacks_arabic).drop_nulls())
    listed = listed.vstack(romanised.with_columns(_name.map_elements(in_arabic, pl.String)))
    native = pl.any_horizontal(
        _name.str.contains(script) & pl.col("languages").str.contains(rf"^([^,]*,){{0,2}}({codes})\b")
        for script, codes in _SCRIPTS.items()
    )
    # Two characters of a foreign name in Chinese, or of any name in Korean, spell too many other things.
    rankless = listed.with_columns(name=without_rank(_name)).filter(native | (_name.str.len_chars() > 2))
    listed = pl.concat([listed, rankless]).unique(["id", "name"], keep="first", maintain_order=True)
    listed = listed.filter(_name.str.len_chars() > 1, _name != pl.col("proper"), ~_name.str.contains(r"^[a-z]|[,(\d]"))
    latin, capitals = _name.str.contains(r"\p{Latin}"), _name.str.contains(r"^[A-Z. ]+$")
    short = latin & (
        _name.str.count_matches(r"\p{Latin}") <= 3
    )  # folded, they are other languages' words: the US is "Mỹ"
    short |= _name.str.replace_all(r"\PL", "").str.len_chars() < 2
    short |= _name.str.contains(r"^\p{Hiragana}{1,4}$")  # these spell parts of Japanese words
    large = pl.col("population") >= pl.when(latin).then(_LATIN_PEOPLE).otherwise(_FOREIGN_PEOPLE)
    listed = listed.filter(~capitals & ~short & (large | native | (pl.col("kind") != TOWN)))
    plain = listed.select(pl.col("name", "proper").str.normalize("NFKD").str.replace_all(r"\p{M}", ""))
    likeness = cpdist(plain["name"].to_list(), plain["proper"].to_list(), scorer=Indel.normalized_similarity)
    is_part = pl.col("proper").str.contains(_name, literal=True)
    rarity = (
        pl.when((pl.col("kind") == COUNTRY) | ~latin)
        .then(0.0)
        .when((pl.col("kind") == STATE) | (pl.Series(likeness) >= 0.6) | is_part)
        .then(_SPELLING)
        .otherwise(_UNRELATED)
    )
    translated = listed.select(latin & ~is_part & ~pl.col("english")).to_series()
    return _rows(listed, _name, rarity).with_columns(alias=True, translated=translated)


def _variants(names: pl.DataFrame, places: pl.DataFrame) -> list[pl.DataFrame]:
    """Short forms ("Ft Worth"), names without their article or rank ("Zarqa"), and names run together ("NewYork")."""
    proper = names.filter(pl.col("own") | pl.col("added"), pl.col("style") == NAME)
    proper = proper.with_columns(places.select("population", "kind")[proper["id"]])
    first, rest = _name.str.extract(r"^(\S+?)[ -]"), _name.str.extract(r"^\S+?([ -].*)")
    large = proper.filter(pl.col("population") >= 30_000)
    of_several_words = large.filter(_name.str.contains("[ -]"))
    bare = _name.str.extract(r"^(?:The|A[lsztţnrdş]|El|Ash|Ciudad|Estado|Región|Heroica)(?: de)?[ -](.{4,})$")
    head = _name.str.extract(r"^(.{4,}?) (?:de|del|do|am|an der|upon|on|im) .{3,}|^(.{4,}?) \(")
    # Arabic is often typed without the space after a letter that joins no other.
    arabic = names.filter(_name.str.contains(r"^\p{Arabic}{2,}[ادذرزوة] \p{Arabic}{3,}\p{Cf}?$"))
    return [
        _rows(arabic, _name.str.replace(" ", ""), pl.col("rarity")).with_columns(alias=True),
        _rows(proper, first.replace_strict(_SHORT_FORMS, default=None) + rest, pl.col("rarity")),
        _rows(large, bare, pl.col("rarity") + _SPELLING).with_columns(alias=True),
        _rows(large.filter(kind=TOWN), head, pl.col("rarity") + _SPELLING).with_columns(alias=True),
        _rows(of_several_words, _name.str.replace_all(r"[ .-]", ""), pl.col("rarity") + _RUN_TOGETHER),
    ]


def _senses(
    names: pl.DataFrame, places: pl.DataFrame, languages: pl.DataFrame, frequencies: pl.DataFrame
) -> pl.DataFrame:
    """A row per name and place, sorted by `key` and then from the highest `expected_zipf` down."""
    of_places = places.select("kind", "country", "population", "state", "county", "expected_zipf")[names["id"]]
    names = names.with_columns(of_places).with_columns(language=languages["language"][of_places["country"]])
    names = names.join(frequencies, on=["key", "language"], how="left", maintain_order="left")
    # An alias that the locals use more than GeoNames' own choice is the real name: München, Lisboa.
    local = pl.col("zipf") > pl.when("own").then(pl.col("zipf").fill_null(RARE)).max().over("id")
    rival = pl.when("own", kind=TOWN).then(_expected).max().over("key").fill_null(0)  # the town whose own name it is
    names = names.filter(~(pl.col("alias") & (pl.col("kind") == COUNTRY) & (rival > _METROPOLIS)))
    borrowed = (rival > _expected - 1.5) & (pl.col("kind") != COUNTRY)
    rarity = (
        pl.when(~pl.col("alias"))
        .then("rarity")
        .when(local & ~borrowed & (pl.col("kind") != COUNTY) & (pl.col("zipf") < _expected + 1.5))
        .then(0.0)
        .otherwise(pl.col("rarity") + _BORROWED * borrowed)
    )
    names = names.with_columns(_expected - rarity)
    names = names.with_columns(pl.col("translated").all().over("key", "id"))
    names = names.sort("key", "id", "style", -_expected, "alias", "name")
    names = _lower_namesakes(names.unique(["key", "id"], keep="first", maintain_order=True))
    names = names.sort("key", -_expected, "id")
    return names.select("key", _expected.cast(pl.Float32), pl.col("style").cast(pl.Int8), "translated", place="id")


def _lower_namesakes(names: pl.DataFrame) -> pl.DataFrame:
    """Where an area shares a name with a town inside it, the name means the town if that holds much of its people."""
    towns = names.filter(~pl.col("alias") | ~_name.str.contains(r"\p{Latin}"), kind=TOWN)
    least_shares = {"country": 0.5, "state": 0.15, "county": 0.0}  # of the area's people that the town must have
    inside = pl.concat(
        towns.group_by("key", id=area).agg(town_zipf=_expected.max(), largest_area=pl.col("population").max() / share)
        for area, share in least_shares.items()
    )
    names = names.join(inside, on=["key", "id"], how="left")
    means_town = (pl.col("largest_area") >= pl.col("population")) & (pl.col("town_zipf") > _expected - 1)
    lowered = pl.min_horizontal(_expected, pl.col("town_zipf") - 0.7)
    names = names.with_columns(expected_zipf=pl.when(means_town).then(lowered).otherwise(_expected))
    # Otherwise a country's name means the country, whatever else bears it there.
    country_zipf = pl.when(~means_town.fill_null(False), kind=COUNTRY).then(_expected).max().over("key", "country")
    lowered = pl.min_horizontal(_expected, country_zipf - 1.2)
    return names.with_columns(expected_zipf=pl.when(pl.col("kind") != COUNTRY).then(lowered).otherwise(_expected))
