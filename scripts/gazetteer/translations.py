"""The names of countries and their divisions in other languages, from the Unicode CLDR."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
from rapidfuzz import fuzz, utils

from groundswell.places.lookup import LANGUAGES

CLDR_VERSION = "41"
_CLDR = Path("/usr/share/unicode/cldr/common")  # where Debian's unicode-cldr-core puts it
_ALIKE = 80  # per cent, for two spellings of one name
_TRANSLATED = (*LANGUAGES[: LANGUAGES.index("fil") + 1], "sw")  # the languages that have a file of word lists


def translated_names(places: pl.DataFrame) -> pl.DataFrame:
    """A row for each place's `id` and `name`, and whether that is the `english` one.

    ISO has given some divisions' codes to others since, as in Iran, so a division is known by its English name first.
    """
    names = _read().with_columns(nation=pl.col("code").str.head(2))
    coded = places.drop_nulls("code").select("id", "code", names=pl.concat_list("name", "aliases").list.drop_nulls())
    by_nation = coded.with_columns(nation=pl.col("code").str.head(2)).rows_by_key("nation")
    ids = {
        code: _bearer(code, name, by_nation.get(nation, []))
        for code, name, nation in names.filter("english").select("code", "name", "nation").rows()
    }
    place = pl.col("code").replace_strict(ids, default=None, return_dtype=pl.Int32)
    return names.select("name", "english", id=place).filter(pl.col("id") >= 0)


def _bearer(code: str, name: str, places: list[tuple[int, str, list[str]]]) -> int:
    """The place that has the code, unless its names are unlike this one and another division's are alike; or -1."""
    by_code = next((number for number, own, _ in places if own == code), -1)
    likeness = {
        number: max(fuzz.ratio(_plain(name), _plain(other)) for other in names)
        for number, own, names in places
        if "-" in own and "-" in code
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    if best is None or likeness.get(by_code, 0) >= _ALIKE or likeness[best] < _ALIKE:
        return by_code
    return best


@cache
def _plain(name: str) -> str:
    return utils.default_process(unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())


def _read() -> pl.DataFrame:
    """A row for each ISO 3166 `code` and `name`, and whether that is the `english` one."""
    definition = _CLDR / "dtd/ldml.dtd"
    if not definition.exists() or f'cldrVersion CDATA #FIXED "{CLDR_VERSION}"' not in definition.read_text("utf-8"):
        raise FileNotFoundError(f"{_CLDR} must hold CLDR {CLDR_VERSION}. On Debian 12: apt install unicode-cldr-core")
    rows = [
        (f"{code[:2]}-{code[2:]}".upper().rstrip("-"), re.sub(r"\s*[(（].*|[¹²³]", "", element.text), language == "en")
        for folder, tag in (("main", "territory"), ("subdivisions", "subdivision"))
        for language in _TRANSLATED
        if (path := _CLDR / folder / f"{language}.xml").exists()
        for element in ElementTree.parse(path).iter(tag)
        if (code := element.get("type")) and element.text
    ]
    return pl.DataFrame(rows, ["code", "name", "english"], orient="row").unique(maintain_order=True)
