"""Folded terms as people wrote them, to be shown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from groundswell.text import kernels
from groundswell.text.characters import class_and_fold

# A word or a hashtag, as the tokeniser reads it, in the letters of `_shape`.
_TERM = re.compile(
    r"(?<![as])(?:(?P<mention>@)|#)(?:[asu_~]|'(?=[as])(?!s(?![as])))+|[as](?:[as~]|'(?=[as])(?!s(?![as])))*"
)
_PAIR = re.compile("[\u3400-\u9fff\U00020000-\U000323af]{2}")
_INVISIBLE = re.compile("[\u00ad\u0640\u200d-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]|\u200c$|(?<=i)\u0307")


def as_written(terms: Sequence[str], texts: Iterable[str | None]) -> list[str]:
    """The terms as most of the texts spell them, in lower case, in order and without repeats.

    Pairs of Chinese or Japanese characters that overlap become one run, so the result may be shorter.
    """
    return list(dict.fromkeys(spellings(terms, texts)))


def spellings(terms: Sequence[str], texts: Iterable[str | None]) -> list[str]:
    """The same, with an item for each term. One that no text holds stays as it is."""
    present = [text for text in texts if text]
    pairs = [term for term in terms if _PAIR.fullmatch(term)]
    written = _usual_spellings(set(terms).difference(pairs), present) | _runs(pairs, present)
    return [written.get(term, term) for term in terms]


def _is_plain(text: str) -> bool:
    return text.isascii() and "'" not in text and "_" not in text


def _usual_spellings(terms: set[str], texts: list[str]) -> dict[str, str]:
    unusual = {chunk for text in texts if not _is_plain(text) for chunk in text.split() if not _is_plain(chunk)}
    varied = {term for chunk in unusual for term, written in _terms_in(chunk) if term != written} & terms
    if not varied:
        return {}
    uses = Counter(
        use for text in texts for use in {use for chunk in text.split() for use in _terms_in(chunk) if use[0] in varied}
    )
    return dict(sorted(uses, key=lambda use: (-uses[use], use), reverse=True))  # the last of a term's stays


@cache
def _shape(character: str) -> str:
    """A letter of a spaced script is a or s, and one of an unspaced script u. What the tokeniser skips is ~."""
    if character in "#@_":
        return character
    kind, folded = class_and_fold(character)
    if kind >= kernels.LOWER:
        return "s" if folded == "s" else "a"
    return {kernels.UNSPACED: "u", kernels.IGNORED: "~", kernels.APOSTROPHE: "'"}.get(kind, " ")


@lru_cache(maxsize=1 << 14)
def _terms_in(chunk: str) -> tuple[tuple[str, str], ...]:
    """Each word and hashtag of a text without spaces, folded and as written."""
    found = []
    for match in () if "://" in chunk else _TERM.finditer("".join(map(_shape, chunk))):
        if not match["mention"]:
            word = chunk[match.start() : match.end()]
            folded = "#" * word.startswith("#") + "".join(class_and_fold(character)[1] for character in word)
            written = unicodedata.normalize("NFKC", re.sub("[’ʼ`´]", "'", word)).lower()
            found.append((folded, _INVISIBLE.sub("", written).rstrip("_")))
    return tuple(found)


def _runs(pairs: list[str], texts: list[str]) -> dict[str, str]:
    """Each pair grown by the others, for as long as most of the texts with it hold the whole run."""
    grown: dict[str, str] = {}
    for pair in pairs:
        if pair in grown:
            continue
        holders, run, unused = [text for text in texts if pair in text], pair, set(pairs) - {pair}
        while True:
            longer = [(run + other[1], other) for other in unused if other[0] == run[-1]]
            longer += [(other[0] + run, other) for other in unused if other[1] == run[0]]
            shared = [(sum(one in text for text in holders), one, other) for one, other in longer]
            if not shared or 2 * max(shared)[0] <= len(holders):
                break
            _, run, used = max(shared)
            unused.remove(used)
        grown |= dict.fromkeys((other for other in pairs if other in run and len(run) > len(grown.get(other, ""))), run)
    return grown
