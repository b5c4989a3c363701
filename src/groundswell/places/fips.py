"""FIPS codes, which number US states ("06") and counties ("06037")."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from groundswell.places.gazetteer import gazetteer, read_table
from groundswell.places.once import once

_SPELT_OUT = re.compile(r"FIPS (\d{1,2}|\d{4,5})", re.IGNORECASE)

# Set by judgement. Numbering 1, 2, 3 soon meets a number that no state has, and few ZIP codes are a county's.
_LEAST_STATES = 5  # numbers of one or two digits that are read as states where nothing else says "United States"
_LEAST_COUNTIES = 0.8  # of the longer numbers. Files have codes of their own for unknown and merged counties.


@once
def _places() -> dict[str, int]:
    return dict(read_table("fips").select("fips", "place").rows())


def _padded(digits: str) -> str:
    """With the leading zero that a spreadsheet drops. Some files write a state as its county 000."""
    return digits.zfill(2) if len(digits) <= 2 else digits.zfill(5).removesuffix("000")


def place_of(name: str) -> int:
    """The place of a name such as "FIPS 48201"; -1 for any other name."""
    match = _SPELT_OUT.fullmatch(name)
    return _places().get(_padded(match[1]), -1) if match else -1


@once
def _former() -> set[str]:
    return set(read_table("fips").filter(same=False)["fips"])


def is_former(name: str) -> bool:
    """Whether a name is the code of a county that is gone, so that `place_of` gives only its successor."""
    match = _SPELT_OUT.fullmatch(name)
    return bool(match and _padded(match[1]) in _former())


def hub_codes(places: Sequence[int]) -> list[str | None]:
    """Each place's code, as forecast hubs write it: "US" for the country. DC is a county only if most of them are."""
    rows = sorted(read_table("fips").filter("same").select("place", "fips").rows())
    as_states, as_counties = dict(reversed(rows)), dict(rows)
    counties = sum(len(as_states.get(place, "")) > 2 for place in places)
    codes = (as_counties if 2 * counties > len(places) else as_states) | {gazetteer().country_of_code["US"]: "US"}
    return [codes.get(place) for place in places]


def spelt_out(names: Sequence[str], countries: Collection[int], as_states: bool = False) -> list[str]:
    """The names of one table, with "FIPS " before its numbers if, taken together, they can only be such codes.

    `countries` are those that the names are known to be in, if any. `as_states` cuts a county's code to its state's.
    """
    numbers = {name: _padded(name) for name in names if re.fullmatch(r"[0-9]{1,2}|[0-9]{4,5}", name)}
    if not numbers or (countries and not gazetteer().inside(countries, np.array([_places()["72"]]))[0]):
        return list(names)
    short, long = ({code for name, code in numbers.items() if (len(name) > 2) == is_long} for is_long in (False, True))
    counties = bool(long) and len(long & _places().keys()) >= _LEAST_COUNTIES * len(long)
    states = short <= _places().keys() and (counties or bool(countries) or len(short) >= _LEAST_STATES)
    codes = {name: code for name, code in numbers.items() if (counties if len(name) > 2 else states)}
    return [f"FIPS {codes[name][: 2 if as_states else 5]}" if name in codes else name for name in names]
