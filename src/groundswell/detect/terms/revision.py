"""Takes deleted posts out of a summary, by summarising again only the authors whose weights can change.

A post's weights depend on its author's other posts, on its copies (the posts that share a run of terms with it), on its
siblings (those with the same parent), and on its parent with that one's copies and siblings. `_reach` follows these.
A revised summary has only what a scan reads of its past: no spellings or topics.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from groundswell.core.jit import kernel
from groundswell.detect.protocol import Array, Remainder, Summary
from groundswell.detect.terms.summary import PAST, PER_POST
from groundswell.detect.terms.weights import MAX_COPIES, renumber

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts


def revise(summary: Summary, remainder: Remainder, summarise: Callable[["PeriodPosts"], Summary]) -> Summary | None:
    """See `Revising.revise`."""
    posts, removed = _Ties(remainder.posts), _Ties(remainder.noticed.filter("removed"))
    if _among(posts.ids, removed.ids).any():  # two tables gave one id to different posts, and only one of them went
        return None
    runs, run_ids = summary["runs"], summary["run_ids"]
    gone = _among(run_ids, removed.ids)
    lost_runs, runs, run_ids = runs[gone], runs[~gone], run_ids[~gone]
    authors, needed = _reach(posts, removed, _Ties(remainder.noticed).authors, lost_runs, runs, run_ids)
    old = {name: summary[name] for name in PAST}
    new = summarise(remainder.load(needed)) if needed.any() else _without_posts(old)
    return {**_replace_authors(old, new, authors), "runs": runs, "run_ids": run_ids}


class _Ties:
    """The hashes that tie posts to each other, per post. A post without an alias or a parent has 0 there."""

    def __init__(self, posts: pl.DataFrame) -> None:
        self.ids, self.aliases = posts["id"].to_numpy(), posts["alias"].fill_null(0).to_numpy()
        self.authors = posts["author"].fill_null(posts["id_check"]).fill_null(posts["id"]).to_numpy()
        self.parents = posts["repost_of"].fill_null(posts["reply_to"]).fill_null(0).to_numpy()


def _among(values: Array, *wanted: Array) -> Array:
    """As `np.isin`, but faster. 0 is never wanted."""
    hashes = np.concatenate(wanted)
    if not hashes.any():
        return np.zeros(len(values), np.bool_)
    return pl.Series(values).is_in(pl.Series(hashes[hashes != 0]).implode()).to_numpy()


def _reach(
    posts: _Ties, removed: _Ties, noticed_authors: Array, lost_runs: Array, runs: Array, run_ids: Array
) -> tuple[Array, Array]:
    """The authors whose uses can change, and a mask of the posts from which theirs can be weighed.

    Post `run_ids[i]` has the repeated run `runs[i]`. The removed posts had the `lost_runs`.
    """
    times_written = pl.len().over("run")
    written = pl.DataFrame({"run": runs, "id": run_ids})

    def with_runs(wanted: Array, kept: pl.Expr) -> Array:
        if not len(wanted):
            return np.zeros(len(posts.ids), np.bool_)
        rows = written.filter(pl.col("run").is_in(pl.Series(wanted).implode())).filter(kept)
        return _among(posts.ids, rows["id"].to_numpy())

    # Copies are counted only up to MAX_COPIES, so more than that change nothing and need not be read.
    copies = with_runs(lost_runs, times_written < MAX_COPIES)
    # A post's own weights change with its copies and its siblings, and it hands them on to its replies and reposts.
    changed = copies | _among(posts.parents, removed.parents)
    heirs = _among(posts.parents, removed.ids, removed.aliases, posts.ids[changed], posts.aliases[changed])
    authors = np.append(noticed_authors, posts.authors[changed | heirs])

    own = _among(posts.authors, authors)
    weighed = own | _among(posts.ids, posts.parents[own]) | _among(posts.aliases, posts.parents[own])
    first_few = pl.int_range(pl.len()).over("run") < MAX_COPIES
    their_copies = with_runs(runs[_among(run_ids, posts.ids[weighed])], first_few)
    return authors, weighed | their_copies | _among(posts.parents, posts.parents[weighed])


def _without_posts(summary: Summary) -> Summary:
    return {name: np.zeros(1, np.int64) if name in ("bounds", "starts") else summary[name][:0] for name in summary}


def _replace_authors(old: Summary, new: Summary, authors: Array) -> Summary:
    """The posts of `old`, but those of these authors as `new` has them."""
    places, old_places, new_places = _union(old["places"], new["places"])
    platform_names, old_platforms, new_platforms = _union(old["platform_names"], new["platform_names"])
    hashes, old_terms, new_terms = _union(old["hashes"], new["hashes"])

    # Posts are numbered through `old` and then `new`. `order` has those that stay, sorted by place and author.
    place = np.repeat(np.append(old_places, new_places), np.append(np.diff(old["bounds"]), np.diff(new["bounds"])))
    author, n_old = np.append(old["authors"], new["authors"]), len(old["authors"])
    kept = np.flatnonzero(~_among(old["authors"], authors))
    added = n_old + np.flatnonzero(_among(new["authors"], authors))
    positions = np.empty(len(added), np.int64)
    _find_positions(kept, added, place, author, positions)
    order = np.insert(kept, positions, added)

    starts = np.zeros(len(order) + 1, np.int64)
    np.cumsum(np.append(np.diff(old["starts"]), np.diff(new["starts"]))[order], out=starts[1:])
    terms, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint16)
    used = np.zeros(len(hashes), np.bool_)
    for part, numbers, posts in ((old, old_terms, order), (new, new_terms, order - n_old)):
        _copy_uses(posts, part["starts"], part["terms"], part["weights"], numbers, starts, terms, weights, used)
    renumber(terms, np.cumsum(used, dtype=np.int32) - 1)

    sizes = np.bincount(place[order], minlength=len(places))
    platforms = np.append(old_platforms[old["platforms"]], new_platforms[new["platforms"]])[order]
    present = np.bincount(platforms, minlength=len(platform_names)) > 0
    return {
        "places": places[sizes > 0],
        "bounds": np.append(0, np.cumsum(sizes[sizes > 0])),
        "starts": starts,
        "terms": terms,
        "weights": weights,
        "hashes": hashes[used],
        **{name: np.append(old[name], new[name])[order] for name in PER_POST},
        "platforms": (np.cumsum(present, dtype=np.int16) - 1)[platforms],
        "platform_names": platform_names[present],
    }


def _union(many: Array, few: Array) -> tuple[Array, Array, Array]:
    """The sorted union of two sorted arrays of distinct values, and the positions of each array's values in it."""
    extra = few[np.searchsorted(many, few) == np.searchsorted(many, few, "right")]
    before = np.searchsorted(many, extra)
    union = np.insert(many.astype(np.result_type(many, few), copy=False), before, extra)
    positions = np.delete(np.arange(len(union), dtype=np.int32), before + np.arange(len(extra)))
    return union, positions, np.searchsorted(union, few).astype(np.int32)


@kernel
def _find_positions(kept: Array, added: Array, place: Array, author: Array, positions: Array) -> None:
    """Where each added post belongs among the kept. Both are sorted by place and author."""
    at = 0
    for number, post in enumerate(added):
        while at < len(kept) and (place[kept[at]], author[kept[at]]) < (place[post], author[post]):
            at += 1
        positions[number] = at


@kernel
def _copy_uses(
    posts: Array,
    starts: Array,
    terms: Array,
    weights: Array,
    numbers: Array,
    new_starts: Array,
    new_terms: Array,
    new_weights: Array,
    used: Array,
) -> None:
    """Give new post i the uses of `posts[i]`, if there is such a post. Terms take their `numbers`, which are `used`."""
    for new_post, post in enumerate(posts):
        if 0 <= post < len(starts) - 1:
            end = np.uint64(new_starts[new_post])  # unsigned indices need no check for a negative one
            for at in range(np.uint64(starts[post]), np.uint64(starts[post + 1])):
                term = np.uint32(numbers[np.uint32(terms[at])])
                new_terms[end], new_weights[end], used[term] = term, weights[at], True
                end += np.uint64(1)
