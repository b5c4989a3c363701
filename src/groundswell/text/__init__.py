"""Text as terms: one tokeniser serves keywords, query expansion, the detectors and the geocoder.

Names are imported on first use, so that the word lists can be read without loading NumPy and Polars.
"""

from typing import TYPE_CHECKING, Any

from groundswell.core.lazy import import_name

if TYPE_CHECKING:
    from groundswell.text.kernels import (
        AFTER_COMMA,
        AFTER_PUNCTUATION,
        ALL_CAPS,
        CAPITAL,
        HASHTAG,
        LINK,
        MENTION,
        OPENS_SENTENCE,
        STOP_WORD,
        WORD,
    )
    from groundswell.text.phrases import Phrases
    from groundswell.text.tokens import Tokens, tokenise, utf8_bytes

_HOMES = {
    **dict.fromkeys(["HASHTAG", "LINK", "MENTION", "WORD"], "kernels"),
    **dict.fromkeys(["AFTER_COMMA", "AFTER_PUNCTUATION", "ALL_CAPS", "CAPITAL", "OPENS_SENTENCE"], "kernels"),
    "STOP_WORD": "kernels",
    "Phrases": "phrases",
    **dict.fromkeys(["Tokens", "tokenise", "utf8_bytes"], "tokens"),
}
__all__ = [
    "AFTER_COMMA",
    "AFTER_PUNCTUATION",
    "ALL_CAPS",
    "CAPITAL",
    "HASHTAG",
    "LINK",
    "MENTION",
    "OPENS_SENTENCE",
    "STOP_WORD",
    "WORD",
    "Phrases",
    "Tokens",
    "tokenise",
    "utf8_bytes",
]


def __getattr__(name: str) -> Any:
    return import_name(__name__, _HOMES, name)
