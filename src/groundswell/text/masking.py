"""Finds and hides the people named in a text: in what is stored, and in what is shown."""

import re

import polars as pl

from groundswell.text.hosts import ACCOUNT_HOSTS
from groundswell.text.numbers import mask_numbers

# Words that were left of mail addresses and handles while those were split into words.
_PROVIDERS = ("gmail", "hotmail", "protonmail", "icloud", "bsky", "substack", "tumblr", "blogspot")

_EDGE = r"(?-u:\b)"
# A handle has a letter, an underscore or three digits in a row, so "@4:59 pm" and "@5.30" are times.
_MENTION = r"(?:(?-u:\B)|(?-u:\b)RT)[@＠](?:\d[\d.@-]*)?(?:[^\W\d]|\d{3})(?:[\w.@-]*\w)?"
_REDDIT_USER = r"\bu/[A-Za-z0-9_-]{3,}"
_NAME = r"[\p{Latin}0-9_.+%\\-]+"  # not \w: Chinese has no spaces to end it
_MAIL_ADDRESS = rf"{_NAME}[@＠][\p{{Latin}}0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{{2,}}"
_SPELT_ADDRESS = (
    rf"{_NAME}(?i-u: ?[\[(]at[\])] ?[a-z0-9-]+(?:(?:\.| dot | ?[\[(]dot[\])] ?)[a-z]+)+"
    rf"| at [a-z0-9-]+(?: dot | ?[\[(]dot[\])] ?)(?:com|org|net|edu){_EDGE})"
)
_LINK = r"(?i)(?:https?://(?:www\.)?|\bwww\.)([^\s/?#)\]]+)[^\s)\]]*|\b((?:[\w-]+\.)+[a-z]{2,})/[^\s)\]]*"
_ACCOUNT_DOMAIN = rf"(?:[A-Za-z0-9_-]+\.)+((?i-u:{'|'.join(map(re.escape, ACCOUNT_HOSTS))})){_EDGE}"
# A number, which may be part of a phone number, an address or a position; a house number as in 221b; the end of a
# coordinate as in 40.7128n; and any term with a phone number in it.
_PRIVATE_TERM = r"^\d+$|^\d{2,}[a-d]$|^\d{3,}[new]$|^\d{2,}[1-9]s$|^[^.]*\d{7}[^.]*$|^@"


def may_mention(texts: pl.Series) -> pl.Series:
    """A quick test that is true for at least the texts with a mention."""
    return texts.str.contains("[@＠]|u/")


def mentions_in(texts: pl.Series) -> pl.Series:
    """The handles in each text, as the post schema spells them."""
    handles = texts.str.extract_all(f"{_MENTION}|{_REDDIT_USER}")
    return handles.list.eval(pl.element().str.replace("^((RT)?[@＠]|u/)", "").str.to_lowercase())


def mask_mentions(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(f"{_MENTION}|{_REDDIT_USER}", "@user")


def without_paths(terms: pl.Expr) -> pl.Expr:
    """Links as their domains, by which alerts are compared."""
    return terms.str.replace(r"[/?].*", "")


def is_private(terms: pl.Expr) -> pl.Expr:
    """Whether a term may be a handle, or part of a phone number, a street address or a position."""
    return terms.str.contains(_PRIVATE_TERM)


def shown_terms(terms: pl.Expr) -> pl.Expr:
    """Terms as outputs show them: a link as its domain, without the part that names an account. Null if private."""
    domains = without_paths(terms).str.replace(r"^.+@", "").str.replace(_ACCOUNT_DOMAIN, "${1}")
    return pl.when(~is_private(domains)).then(domains)


def shown_keywords(keywords: pl.DataFrame) -> pl.DataFrame:
    """`KEYWORDS` without private terms. Those of expired periods cannot be made again, and may hold any.

    There, the words of one address came from the same posts, so they have the very weight of its provider's name.
    """
    term = pl.col("term")
    is_provider = term.is_in(_PROVIDERS)
    return keywords.remove(is_private(term) | (~is_provider & is_provider.any().over("period", "country", "weight")))


def for_display(texts: pl.Series, length: int = 400) -> pl.Series:
    """Short texts without handles, mail addresses, phone and house numbers, coordinates, or the paths of links."""
    masked = texts.str.replace_all(r"(?i)(https?://)[^\s/@]+@", "${1}").str.replace_all(_LINK, "${1}${2}")
    masked = mask_mentions(masked).str.replace_all(f"{_MAIL_ADDRESS}|{_SPELT_ADDRESS}", "[address]")
    masked = masked.str.replace_all(_ACCOUNT_DOMAIN, "[user].${1}").str.replace_all(r"\s+", " ").str.strip_chars()
    starts = masked.str.head(4 * length)  # enough that the cut below falls before any number that is cut here
    masked = pl.Series(texts.name, [text and mask_numbers(text) for text in starts], pl.String)
    return masked.zip_with(masked.str.len_chars() <= length, masked.str.slice(0, length - 1) + "…")
