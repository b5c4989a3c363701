"""The `[plans]` tables of the language files, prepared for searching."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product

from groundswell.core.words import unaccented
from groundswell.text.languages import languages

WORD = re.compile(r"\w+(?:'\w+)*")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unaccented(chr(code))
        self[code] = "'" if chr(code) in "'’" else plain if len(plain) == 1 else chr(code)
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """In lower case and without accents. Each character keeps its position."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def spellings(entries: Iterable[str]) -> list[str]:
    """Every folded phrase that the entries stand for: "rally/march for" is two."""
    choices = (product(*(word.split("/") for word in folded(entry).split())) for entry in entries)
    return [" ".join(words) for phrases in choices for words in phrases]


@cache
def codes() -> list[str]:
    """The languages that have the table. English, which wins a tie, is first."""
    return sorted((code for code, each in languages().items() if each.plans.gatherings), key=lambda code: code != "en")


@cache
def stop_words(code: str) -> frozenset[str]:
    return frozenset(map(folded, languages()[code].stop_words))


@cache
def _languages_of_words() -> dict[str, list[str]]:
    known = defaultdict(list)
    for code, language in languages().items():
        plans = language.plans
        listed = [
            *plans.weekdays,
            *plans.tomorrow,
            *plans.calls,
            *language.tables.months,
            *(entry for kind in plans.gatherings.values() for entry in kind),
        ]
        for word in stop_words(code).union(WORD.findall(folded(" ".join(listed)))):
            known[word].append(code)
    return known


def likeliest_languages(text: str) -> list[str]:
    """Those that know most words of a folded text, as far as they have the table."""
    known = _languages_of_words()
    votes = Counter(code for word in WORD.findall(text) for code in known.get(word, ()))
    most = max(votes.values(), default=0)
    return [code for code in codes() if votes[code] == most]
