"""Spells in Arabic the names that GeoNames has only in its romanisation (BGN/PCGN), which keeps every letter."""

import re
import unicodedata

_LETTERS = {
    **{"kh": "خ", "sh": "ش", "th": "ث", "dh": "ذ", "gh": "غ", "z̧": "ظ", "ḩ": "ح", "ş": "ص", "ḑ": "ض", "ţ": "ط"},
    **dict(zip("btjdrzsfqklmnhwy", "بتجدرزسفقكلمنهوي", strict=True)),
    **{"ā": "ا", "ī": "ي", "ū": "و", "á": "ى", "‘": "ع", "’": "ء", "a": "", "i": "", "u": ""},
}
_LETTER = re.compile(f"({'|'.join(_LETTERS)})\\1?")  # Arabic writes a doubled letter once
_ARTICLE = re.compile(r"a(?:l|[tdrzsnşḑţ]|[tds]h|z̧)")
_MARKS = re.compile("[āīūḩşḑţ‘]|(^| )a[ldrzsn] ")  # a name without any may be in another romanisation


def in_arabic(name: str) -> str | None:
    """None if the name is not in that romanisation."""
    name = unicodedata.normalize("NFC", name.lower())
    if not _MARKS.search(name) or _LETTER.sub("", name).strip(" "):
        return None
    return "".join("ال" if _ARTICLE.fullmatch(word) else _word(word) + " " for word in name.split()).strip()


def _word(word: str) -> str:
    stem = re.sub("a[ht]$", "", word.replace("īy", "y"))  # the feminine ending
    letters = _LETTER.sub(lambda letter: _LETTERS[letter[1]], stem)
    return ("ا" if word[0] in "aiu" else "") + letters + ("ة" if word.endswith(("ah", "at")) else "")
