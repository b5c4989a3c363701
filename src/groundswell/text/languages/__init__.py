"""The word lists of each language. Every TOML file in this folder is a language, named by its ISO 639-1 code."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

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


class PlanWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    gatherings: dict[Literal["protest", "march", "rally", "strike", "vigil", "blockade"], list[str]] = {}
    weak: list[str] = []
    causes: list[str] = []
    other_senses: list[str] = []
    other_subjects: list[str] = []
    other_events: list[str] = []
    calls: list[str] = []
    future: list[str] = []
    past: list[str] = []
    past_endings: list[str] = []
    doubt: list[str] = []
    called_off: list[str] = []
    about: list[str] = []
    where: list[str] = []
    weekdays: list[str] = []
    short_weekdays: list[str] = []
    yesterday: list[str] = []
    today: list[str] = []
    tomorrow: list[str] = []
    day_after_tomorrow: list[str] = []
    this: list[str] = []
    next: list[str] = []
    last: list[str] = []
    next_week: list[str] = []
    on: list[str] = []
    before_day_number: list[str] = []
    before_ordinal: list[str] = []
    ordinals: list[str] = []
    not_days: list[str] = []
    named_after_days: list[str] = []
    not_the_day: list[str] = []
    before_hour: list[str] = []
    after_hour: list[str] = []
    times: list[str] = []
    date_orders: list[Literal["dm", "md"]] = []
    month_initials: bool = False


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
    plans: PlanWords = PlanWords()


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
