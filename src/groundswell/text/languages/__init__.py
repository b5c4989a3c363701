"""The word lists of each language. Every TOML file in this folder is a language, named by its ISO 639-1 code."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from groundswell.core.errors import GroundswellError

_FOLDER = Path(__file__).parent


class TableWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    months: list[str] = []
    yes: list[str] = []
    no: list[str] = []
    within_date: list[str] = []
    totals: list[str] = []
    after_clock: list[str] = []
    headers: dict[str, list[str]] = {}


class MaskingWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    before_phone: list[str] = []
    after_street: list[str] = []
    after_capitalised_street: list[str] = []
    before_street: list[str] = []
    street_endings: list[str] = []
    after_house_number: list[str] = []
    not_in_street: list[str] = []
    before_other_number: list[str] = []
    units: list[str] = []


class KindWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sure: list[str] = []
    likely: list[str] = []
    weak: list[str] = []


class ContextWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    harm: list[str] = []
    witness: list[str] = []
    figurative: list[str] = []
    unreal: list[str] = []


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One file. The comments of en.toml say what belongs in each list."""

    stop_words: list[str] = []
    prefixes: list[str] = []
    kinds: dict[str, KindWords] = {}  # by subkind
    context: ContextWords = ContextWords()
    advert_words: list[str] = []
    starters: dict[str, dict[str, list[str]]] = {}  # by topic: its seeds, keywords and exclude
    places: dict[str, list[str]] = {}
    tables: TableWords = TableWords()
    masking: MaskingWords = MaskingWords()


@cache
def languages() -> Mapping[str, Language]:
    """Every language by its code, in alphabetical order."""
    return {path.stem: _read(path) for path in sorted(_FOLDER.glob("*.toml"))}


def table_words() -> list[TableWords]:
    return [language.tables for language in languages().values()]


def _read(path: Path) -> Language:
    try:
        return msgspec.convert(_as_lists(tomllib.loads(path.read_text(encoding="utf-8"))), Language)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise GroundswellError(f"{path} is not a valid language file: {error}") from None


def _as_lists(value: Any) -> Any:
    """A list is written as one string, which is quick to type and parse. Commas and line ends separate entries."""
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    if isinstance(value, str):
        return list(filter(None, map(str.strip, value.replace("\n", ",").split(","))))
    return value
