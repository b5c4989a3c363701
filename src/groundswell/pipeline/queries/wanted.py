"""Reads the words of a search, and refuses those that would single out a person."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from groundswell.core.errors import InputError
from groundswell.pipeline.index import Phrase
from groundswell.store import Store, authors
from groundswell.text import kernels, tokenise
from groundswell.text.characters import class_and_fold
from groundswell.text.masking import for_display

_LONGEST = 300  # characters
_PHONE_DIGITS = 7  # so many digits, apart from years, may be a phone number in pieces
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]{2,}")

Wanted = list[list[Phrase]]  # a post must have one phrase of each list


def read_words(words: str | Sequence[str], store: Store) -> Wanted:
    """Words in quotes are a phrase, as is an item of a list. A domain also finds the links to it."""
    text = words if isinstance(words, str) else " ".join(word if '"' in word else f'"{word}"' for word in words)
    if len(text) > _LONGEST:
        raise InputError(f"A search may have {_LONGEST} characters, and this one has {len(text):,}.")
    text = re.sub("[“”]", '"', text.encode(errors="replace").decode())
    parts = [part for found in re.findall(r'"([^"]*)"|([^\s"]+)', text) if (part := " ".join("".join(found).split()))]
    wanted: Wanted = []
    _refuse_a_person(parts, store)
    for part in parts:
        if not (terms := _terms(part)):
            raise InputError(f"{part!r} has no letter or digit. Only words can be searched for.")
        spellings = [[term.removeprefix("#") for term in terms], *([[part.lower()]] if _is_domain(part) else [])]
        wanted.append([list(map(_key, spelling)) for spelling in spellings])
    return wanted


def _terms(text: str) -> list[str]:
    """Plain words need only be folded, which spares a command the time that Numba takes to start."""
    classes, folded = zip(*((kernels.LOWER, " ") if one == " " else class_and_fold(one) for one in text), strict=True)
    if min(classes) >= kernels.LOWER and len("".join(folded).encode()) < kernels.MAX_TERM_BYTES:
        return "".join(folded).split()
    return tokenise(pl.Series([text])).lists()[0]


def _key(term: str) -> int:
    """Its key in an index, by the kernel's own code but without Numba."""
    data = np.frombuffer(term.encode(), np.uint8)
    with np.errstate(over="ignore"):
        return int(kernels.hash_term.py_func(data, len(data)))


def _is_domain(text: str) -> bool:
    return bool(_DOMAIN.fullmatch(text.lower()))


def _refuse_a_person(parts: list[str], store: Store) -> None:
    """What outputs would mask cannot be searched for. Nor can a domain that is a stored author's handle."""
    text = " ".join(parts)
    digits = len(re.findall(r"\d", re.sub(r"\b(19|20)\d\d\b", "", text)))
    if (
        re.search(r"[@＠]|(?i:\bdid:)", text)
        or digits >= _PHONE_DIGITS
        or for_display(pl.Series([text]))[0] != text
        or any(authors.is_known(store, name) for name in _DOMAIN.findall(text.lower()))
    ):
        raise InputError(
            "groundswell watches places, not people. It does not search for a handle, an account's domain, a whole"
            " link, a mail address, a phone number, a street address or coordinates. Search for words, or for a site"
            " such as example.org."
        )
