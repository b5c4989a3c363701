"""The class of each character, and its folded form: in lower case and without accents."""

import unicodedata
from functools import cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from groundswell.text import kernels

_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA")  # scripts without spaces, where each character stands as a word
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
# Letters that people type for one another in Arabic, Persian and Hindi.
_INTERCHANGED = {"ة": "ه", "ى": "ي", "ی": "ي", "ک": "ك", "ٱ": "ا", "ە": "ه", "ँ": "ं"}
_PLAIN = str.maketrans(_STROKED | _INTERCHANGED)

_classes = np.zeros(0x110000, np.uint8)
_folds = np.zeros(0x110000, np.int64)  # the folded character's UTF-8 bytes, the first one lowest
_known = np.zeros(0x110000, np.bool_)
_lock = Lock()


def _is_accent(character: str) -> bool:
    """The marks that writers often leave out. Those of other scripts are vowels, and stay.

    They are the accents of Latin, Greek and Cyrillic; Arabic's short vowels, hamza and stretching; and Hindi's nukta.
    """
    return "\u0300" <= character <= "\u036f" or "\u064b" <= character <= "\u065f" or character in "\u0640\u0670\u093c"


@cache
def class_and_fold(character: str) -> tuple[int, str]:
    category = unicodedata.category(character)
    if character in ".!?\n…¿¡。！？؟।":
        return kernels.STOP, ""
    if character in "'’ʼ`´":
        return kernels.APOSTROPHE, ""
    if character.isspace() or character == "\u200b":
        return kernels.SPACE, ""
    if _is_accent(character) or category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return kernels.IGNORED, ""
    if category[0] != "L" and category not in ("Nd", "Mn", "Mc"):
        return kernels.OTHER, ""
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    kept = "".join(part for part in parts if not _is_accent(part) and unicodedata.category(part)[0] in "LNM")
    folded = unicodedata.normalize("NFC", kept).translate(_PLAIN)
    if not 0 < len(folded.encode()) < 8:
        folded = character
    if unicodedata.name(character, "").startswith(_UNSPACED):
        return kernels.UNSPACED, folded
    return {"Ll": kernels.LOWER, "Lu": kernels.UPPER, "Lt": kernels.UPPER}.get(category, kernels.CASELESS), folded


def tables_for(data: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The class and the folded form of each code point, filled in for at least those in the UTF-8 `data`."""
    seen = np.zeros_like(_known)
    seen[:128] = True
    kernels.code_points_in(data, seen)
    with _lock:
        for point in np.flatnonzero(seen > _known):
            _classes[point], folded = class_and_fold(chr(point))
            _folds[point], _known[point] = int.from_bytes(folded.encode(), "little"), True
    return _classes, _folds
