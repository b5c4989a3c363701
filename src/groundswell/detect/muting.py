"""Leaves out the posts that the user does not want alerts about."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.kinds import OTHER
from groundswell.core.schema import declare
from groundswell.store.authors import bare
from groundswell.store.siphash import keyed_hashes
from groundswell.text import LINK, Phrases, Tokens
from groundswell.text.kinds import classify, kinds_named_by
from groundswell.text.period import PeriodPosts

# Posts by `cause`, zeros omitted. "text" (a word or a link) and "author" removed them, and `entry` is the position in
# `mute`, where that is known. "hazard" is for the reports that were kept in spite of a muted word.
MUTED = declare({"cause": pl.String, "entry": pl.Int32, "posts": pl.Int64})


class Muting(NamedTuple):
    kept: NDArray[np.bool_]
    counts: pl.DataFrame  # MUTED


def mute_posts(period: PeriodPosts, mute: Sequence[str], key: bytes, authors: Sequence[int] = ()) -> Muting:
    """Which posts are left by the entries of `mute`, each of which may be a phrase, a link's domain or an author.

    A phrase removes no report of a hazard, unless it is that hazard's own word. `authors` are the hashes of further
    authors to mute.
    """
    posts, tokens = period.posts, period.tokens
    names = pl.Series(list(map(bare, mute)), dtype=pl.String)
    ids, handles = keyed_hashes(names, key), keyed_hashes(names.str.to_lowercase(), key)
    links = np.flatnonzero(tokens.kinds == LINK)
    muted = (
        posts["author"].is_in(pl.Series(authors, dtype=pl.UInt64).implode()).fill_null(False).to_numpy(writable=True)
    )
    counts: list[tuple[str, int | None, int]] = [("author", None, int(muted.sum()))]
    kinds, has_phrase = period.kinds(), np.zeros(posts.height, np.bool_)
    for number, entry in enumerate(map(str.strip, mute)):
        by_author = (posts["author"].eq_missing(ids[number]) | posts["handle"].eq_missing(handles[number])).to_numpy()
        by_text = _links_to(entry, tokens, links)
        if entry == names[number]:
            phrase, silenced = _phrase(entry)
            has_phrase |= (found := phrase.any_in(tokens))
            by_text |= found & kinds.is_in(silenced).to_numpy()
        counts += [("author", number, int(by_author.sum())), ("text", number, int((by_text & ~by_author).sum()))]
        muted |= by_author | by_text
    counts.append(("hazard", None, int((has_phrase & ~muted).sum())))
    return Muting(~muted, pl.DataFrame(counts, MUTED, orient="row").filter(pl.col("posts") > 0))


def silenced_kinds(entry: str) -> list[str]:
    return _phrase(entry)[1]


@lru_cache(1024)
def _phrase(entry: str) -> tuple[Phrases, list[str]]:
    """The entry as a phrase, and the kinds of post that it removes: those that it names or reports, and `other`."""
    return Phrases([entry]), [OTHER, *kinds_named_by(entry), *classify([entry])["kind"]]


def _links_to(entry: str, tokens: Tokens, links: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which texts link to the entry as a domain, or to one under it. `links` are the terms that are links."""
    domain = re.sub(r"^(https?://)?(www\.)?", "", entry.lower()).rstrip("/")
    matches = tokens.vocabulary.gather(links).str.contains(rf"(?i)^([^/]*\.)?{pl.escape_regex(domain)}([/:?]|$)")
    found = np.zeros(len(tokens), np.bool_)
    if matches.any():
        found[tokens.rows[np.isin(tokens.terms, links[matches.to_numpy()])]] = True
    return found
