"""Reads names that are meant as places: a table's labels, an event's columns, the names in the settings."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from groundswell.core.errors import InputError, suggestion
from groundswell.places import fips
from groundswell.places.cues import cue_words
from groundswell.places.gazetteer import Ids, gazetteer, positions
from groundswell.places.lookup import COUNTRY, NAME, STATE, prefix_keys
from groundswell.places.once import once
from groundswell.text import tokenise

_ISO_CODE = re.compile(r"[A-Z]{2}-[A-Z0-9]{1,3}")

# Set by judgement: no benchmark measures labels.
_PLAUSIBLE = 1.5  # powers of ten by which a sense may be rarer than a name's likeliest
_COMMON = 0.8  # powers of ten by which a word may be more frequent than its place accounts for
_ISO_CODE_ZIPF = 5.0  # the expected frequency that is given to a full code, such as "US-OH" or "FIPS 39"


class Sense(NamedTuple):
    """A place that a label may mean."""

    place: int
    expected_zipf: float
    by_code: bool  # the label is only a code of the place, such as "CA"
    common: bool  # the label is mostly an ordinary word, such as "North"


@once
def _division_words() -> re.Pattern[str]:
    """Matches what "State of Kano" and "Kano State" have beside the name."""
    divisions, joiners = ("|".join(map(re.escape, cue_words(name))) for name in ("divisions", "after_division"))
    return re.compile(rf"^(?:{divisions})(?: (?:{joiners}))? | (?:{divisions})$", re.IGNORECASE)


def _senses_of_names(names: Collection[str]) -> dict[str, list[Sense]]:
    world = gazetteer()
    tokens = tokenise(pl.Series(list(names), dtype=pl.String))
    sizes = np.diff(tokens.offsets)
    keys = np.append(prefix_keys(tokens), np.uint64(0))[np.where(sizes > 0, tokens.offsets[1:] - 1, -1)]
    frequencies = world.highest_zipf(positions(world.word_keys, keys))
    found = {}
    for name, entry, zipf in zip(names, positions(world.keys, keys), frequencies, strict=True):
        span = slice(world.sense_starts[entry], world.sense_starts[entry + 1]) if entry >= 0 else slice(0)
        columns = (column[span].tolist() for column in (world.place, world.expected_zipf, world.style))
        numbered = any(map(str.isdigit, name))  # "Ward 3" is somewhere, but hardly the one meant
        found[name] = [
            Sense(place, expected, style != NAME, numbered or zipf > expected + _COMMON)
            for place, expected, style in zip(*columns, strict=True)
        ]
    if codes := [name for name in names if _ISO_CODE.fullmatch(name)]:
        for place, code in world.places.select("code").with_row_index().filter(pl.col("code").is_in(codes)).rows():
            found[code] = [Sense(place, _ISO_CODE_ZIPF, by_code=False, common=False)]
    for name in names:
        if (place := fips.place_of(name)) >= 0:
            found[name] = [Sense(place, _ISO_CODE_ZIPF, by_code=False, common=False)]
    return found


def senses(labels: Iterable[str]) -> list[list[Sense]]:
    """What each label may mean, likeliest first. In "Paris, Texas, US" each later part must hold the first."""
    labels = list(labels)
    parts = [[part.strip() for part in re.split(r"[,(]", label) if part.strip()] for label in labels]
    spaced = [label.rsplit(" ", 1) for label in labels]  # "Austin TX"
    names = {*labels, *(part for split in (*parts, *spaced) for part in split)}
    shortened = {name: _division_words().sub("", name) for name in names}
    known = _senses_of_names({*names, *shortened.values()})
    known = {name: known[name] or known[shortened[name]] for name in names}
    return [
        (_qualified([known[part] for part in split]) if len(split) > 1 else [])
        or known[label]
        or _qualified([known[part] for part in words])
        for label, split, words in zip(labels, parts, spaced, strict=True)
    ]


def _qualified(parts: list[list[Sense]]) -> list[Sense]:
    """The senses of the first part that lie in a sense of each later part."""
    kept = parts[0]
    for areas in parts[1:]:
        holders = {area.place for area in areas}
        kept = [s._replace(common=False) for s in kept if holders.intersection(gazetteer().areas[s.place].tolist())]
    return kept


def likeliest(options: Sequence[Sense], countries: Collection[int] = (), kind: int | None = None) -> int:
    """The best sense, or -1. One in `countries` goes first, then one of the `kind` wanted, unless it is obscure."""
    world = gazetteer()
    options = [sense for sense in options if world.country[sense.place] in countries] or options

    def score(sense: Sense) -> float:
        if world.kind[sense.place] != kind:
            return sense.expected_zipf
        return sense.expected_zipf + (2 * _PLAUSIBLE if sense.by_code else _PLAUSIBLE)

    return max(options, key=score).place if options else -1


def _inside(options: Sequence[Sense], countries: Collection[int]) -> list[Sense]:
    places = np.array([sense.place for sense in options], np.int32)
    return list(compress(options, gazetteer().inside(countries, places)))


def plausible(options: Sequence[Sense], countries: Collection[int]) -> list[int]:
    """The places that a label may well mean, whatever labels stand beside it: at most one in each country."""
    world = gazetteer()
    options = _inside(options, countries)
    top = max((sense.expected_zipf for sense in options), default=0)
    options = [s for s in options if s.expected_zipf >= top - _PLAUSIBLE and (countries or not s.common)]
    their_countries = dict.fromkeys(int(world.country[sense.place]) for sense in options)
    return [likeliest(options, [country], STATE) for country in their_countries]


def read_together(labels: Sequence[str], countries: Collection[int]) -> Ids:
    """The place of each label, given that they come from one table and are mostly of one country and kind."""
    world, options = gazetteer(), senses(fips.spelt_out(labels, countries))
    options = [_inside(found, countries) for found in options]
    votes = Counter(
        int(world.country[place])
        for found in options
        for place in plausible(found, countries)
        if world.kind[place] != COUNTRY
    )
    home = [country for country, count in votes.items() if count > len(labels) / 2]
    as_state = sum(any(world.kind[s.place] == STATE and world.country[s.place] in home for s in o) for o in options)
    as_country = sum(any(world.kind[s.place] == COUNTRY for s in found) for found in options)
    kind = None
    if as_country > max(as_state, len(labels) / 2):
        kind = COUNTRY
    elif as_state > len(labels) / 2:
        kind = STATE
    if sum(any(not s.common for s in found) for found in options) < len(labels) / 2:  # mostly not places
        return np.full(len(labels), -1, np.int32)
    if not countries:
        options = [[s for s in found if not s.common or world.country[s.place] in home] for found in options]
    likely = [[s for s in found if s.expected_zipf >= found[0].expected_zipf - 2 * _PLAUSIBLE] for found in options]
    places = np.array([likeliest(found, () if kind == COUNTRY else home, kind) for found in likely], np.int32)
    if kind is None and (world.kind[places] == STATE).any():  # beside Texas and Seattle, Washington is the state
        held = Counter(world.state[places].tolist())
        for at, found in enumerate(likely):
            states = (s.place for s in found if world.kind[s.place] == STATE)
            places[at] = next((s for s in states if held[s] > (world.state[places[at]] == s)), places[at])
    return places


def country_ids(names: Sequence[str]) -> tuple[int, ...]:
    """Countries by code or by name."""
    world, found = gazetteer(), []
    for name in names:
        number = world.country_of_code.get(name.strip().upper())
        if number is None:
            number = next((s.place for s in senses([name])[0] if world.kind[s.place] == COUNTRY), None)
        if number is None:
            hint = suggestion(name, world.countries["name"])
            raise InputError(f"countries: {name!r} is not a country. Give its name or a code such as 'US'.{hint}")
        found.append(number)
    return tuple(sorted(set(found)))
