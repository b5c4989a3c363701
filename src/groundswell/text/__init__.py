"""Text as terms: one tokeniser serves keywords, query expansion, the detectors and the geocoder."""

from groundswell.text.kernels import (
    AFTER_COMMA,
    AFTER_PUNCTUATION,
    ALL_CAPS,
    CAPITAL,
    HASHTAG,
    LINK,
    MENTION,
    OPENS_SENTENCE,
    WORD,
)
from groundswell.text.phrases import Phrases
from groundswell.text.stopwords import STOPWORDS, is_stopword
from groundswell.text.tokens import Tokens, tokenise, utf8_bytes

__all__ = [
    "AFTER_COMMA",
    "AFTER_PUNCTUATION",
    "ALL_CAPS",
    "CAPITAL",
    "HASHTAG",
    "LINK",
    "MENTION",
    "OPENS_SENTENCE",
    "STOPWORDS",
    "WORD",
    "Phrases",
    "Tokens",
    "is_stopword",
    "tokenise",
    "utf8_bytes",
]
