"""A period's posts as weighted terms: all that scans need of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from groundswell.core.large import large_array, set_aside
from groundswell.core.schema import numbered
from groundswell.detect.protocol import Array, Summary
from groundswell.detect.terms import weights as kernels
from groundswell.detect.terms.groups import groups_of, ranges
from groundswell.detect.terms.weights import ONE
from groundswell.text import LINK, MENTION, Phrases, Tokens, utf8_bytes
from groundswell.text.kinds import THRESHOLD
from groundswell.text.languages import languages

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

UNPLACED = ""
PER_POST = ("ids", "authors", "seconds", "shares", "subkinds", "reports")  # these hold no positions in other arrays
PAST = (*PER_POST, "places", "bounds", "starts", "terms", "weights", "hashes", "platforms", "platform_names")
_POSTS_AT_ONCE = 500_000  # after which what was written for them is set aside
_MAX_TABLE_BITS = 25  # the table that counts copies has at most 2 ** this many slots


@dataclass(frozen=True)
class Uses:
    """Who used which terms where. Posts are sorted by place and then by author.

    Post i has `terms[starts[i]:starts[i + 1]]`, each once. Place j has the posts from `bounds[j]` to `bounds[j + 1]`.
    """

    places: Array  # sorted names
    bounds: Array
    starts: Array
    terms: Array  # positions in `hashes`
    weights: Array
    hashes: Array  # sorted
    spellings: Array  # UTF-8, each followed by a NUL
    ids: Array  # per post, as are all of `PER_POST`
    authors: Array
    seconds: Array
    shares: Array  # `ONE`, or less for a repost or a copy
    subkinds: Array  # positions in `SUBKINDS`, or -1
    reports: Array  # its share, times the probability that it reports a hazard
    platforms: Array  # positions in `platform_names`
    platform_names: Array
    topics: Array  # (topics, posts)
    topic_names: Array

    @classmethod
    def of(cls, summary: Summary) -> "Uses":
        return cls(*(summary[field.name] for field in fields(cls)))

    @classmethod
    def of_past(cls, summary: Summary) -> "Uses":
        """Without the spellings and the topics, which a revised summary lacks."""
        arrays = {name: summary[name] for name in PAST}
        topics = np.empty((0, len(arrays["ids"])), np.bool_)
        return cls(**arrays, spellings=np.empty(0, np.uint8), topics=topics, topic_names=np.empty(0, np.str_))

    @cached_property
    def place_of_post(self) -> Array:
        return np.repeat(np.arange(len(self.places), dtype=np.int32), np.diff(self.bounds))

    @cached_property
    def _spelling_ends(self) -> Array:
        return np.flatnonzero(self.spellings == 0)

    def spell(self, terms: Array) -> list[str]:
        ends, text = self._spelling_ends, self.spellings.data
        begins = np.where(terms > 0, ends[terms - 1] + 1, 0)
        return [str(text[begin:end], "utf-8") for begin, end in zip(begins.tolist(), ends[terms].tolist(), strict=True)]

    def uses_of(self, posts: Array) -> Array:
        """The positions in `terms` and `weights` of these posts' uses."""
        return ranges(self.starts[posts], self.starts[posts + 1] - self.starts[posts])


def summarise(periods: "PeriodPosts", topics: Mapping[str, Array], bounds: Sequence[int]) -> Iterator[Summary]:
    """The `Uses` of the posts from each bound to the next, with the `runs` of `count_copies` and their posts' ids.

    `revision` must know of every way in which posts affect each other.
    """
    posts, period_of = periods.posts, groups_of(np.diff(bounds))
    (locations, place), (sources, platform) = numbered(posts["location"]), numbered(posts["platform"])
    places, platform_names = np.array(locations, np.str_), np.array(sources, np.str_)
    authors, place = periods.authors().to_numpy(), period_of * len(places) + place
    order = np.argsort(authors, kind="stable")
    order = order[np.argsort(place[order].astype(np.min_scalar_type(place.max(initial=0))), kind="stable")]
    place, platform, authors = place[order], platform[order], authors[order]
    author_bounds = np.append(np.flatnonzero(first_of_authors(place, authors)), len(order))
    starts, terms, weights, shares, runs = _weighted_terms(periods, order, author_bounds, bounds)
    per_post = {
        "ids": posts["id"].to_numpy()[order],
        "authors": authors,
        "seconds": posts["time"].dt.epoch("s").to_numpy()[order],
        "shares": shares.astype(np.uint16),
        "subkinds": posts["subkind"].to_numpy()[order],
        "reports": (shares * posts["probability"].to_numpy()[order]).astype(np.uint16),
    }
    names = np.array(sorted(topics), np.str_)
    chosen = np.array([topics[name][order] for name in names], np.bool_).reshape(len(names), len(order))
    first_posts = np.flatnonzero(np.diff(place, prepend=-1))
    first_places = np.searchsorted(first_posts, bounds).tolist()
    vocabularies = _vocabularies(periods.terms, terms, starts[np.array(bounds)].tolist())
    for at, ((first, end), (hashes, spellings)) in enumerate(zip(pairwise(bounds), vocabularies, strict=True)):
        own, own_uses = first_posts[first_places[at] : first_places[at + 1]], slice(starts[first], starts[end])
        present = np.bincount(platform[first:end], minlength=len(platform_names)) > 0
        own_posts = {name: values[first:end] for name, values in per_post.items()}
        uses = Uses(
            places=places[place[own] - at * len(places)],
            bounds=np.append(own, end) - first,
            starts=starts[first : end + 1] - starts[first],
            terms=terms[own_uses],
            weights=weights[own_uses],
            hashes=hashes,
            spellings=spellings,
            **own_posts,
            platforms=(present.cumsum(dtype=np.int16) - 1)[platform[first:end]],
            platform_names=platform_names[present],
            topics=chosen[:, first:end],
            topic_names=names,
        )
        yield {**vars(uses), "runs": runs[at][:, 0], "run_ids": uses.ids[runs[at][:, 1]]}


def _vocabularies(tokens: Tokens, terms: Array, bounds: list[int]) -> Iterator[tuple[Array, Array]]:
    """The `hashes` and `spellings` of the `terms` from each bound to the next, which become positions in those."""
    by_hash, numbers = np.argsort(tokens.hashes), np.empty(len(tokens.hashes), np.int32)
    numbers[by_hash] = np.arange(len(by_hash))
    kernels.renumber(terms, numbers)
    parts = []
    for first, end in pairwise(bounds):
        used = np.zeros(len(numbers), np.bool_)
        used[terms[first:end]] = True
        own = used.nonzero()[0]
        numbers[own] = np.arange(len(own))
        kernels.renumber(terms[first:end], numbers)
        parts.append(by_hash[own])
    vocabulary, firsts = np.concatenate(parts), np.cumsum([0, *map(len, parts)])
    hashes, (letters, ends) = tokens.hashes[vocabulary], utf8_bytes(tokens.vocabulary.gather(vocabulary))
    first_letters = np.append(0, ends + 1)[firsts]
    return zip(np.split(hashes, firsts[1:-1]), np.split(letters, first_letters[1:-1]), strict=True)


def first_of_authors(groups: Array, authors: Array) -> Array:
    """A mask of each author's first post in each group, for posts that are sorted by group and author."""
    first = np.ones(len(groups), np.bool_)
    first[1:] = (groups[1:] != groups[:-1]) | (authors[1:] != authors[:-1])
    return first


def is_independent(shares: Array) -> Array:
    """Which posts show that somebody is active. One of many reposts or copies does not."""
    return shares >= ONE // 4


def _roles(tokens: Tokens) -> Array:
    """Mentions name people, and numbers are mostly dates and prices: neither says what an event is."""
    words = tokens.vocabulary
    roles = np.full(len(words), kernels.CONTENT, np.uint8)
    roles[words.str.contains(r"^([0-9]+|[a-z])$").to_numpy() | (tokens.kinds == MENTION)] = kernels.IGNORED
    roles[tokens.kinds == LINK] = kernels.LINK
    return roles


def _parents(period: "PeriodPosts", order: Array) -> tuple[Array, Array]:
    """For the posts in `order`: the position of the post that each repeats or answers (or -1), and the weight at which
    it takes that post's terms. Together, k replies and reposts add log(1 + k) weighted authors to a post.
    """
    targets = period.posts["repost_of"].fill_null(period.posts["reply_to"]).gather(order)
    if targets.null_count() == len(targets):
        return np.full(len(order), -1, np.int32), np.zeros(len(order), np.int32)
    periods = period.posts["period"].gather(order)
    rows, position = period.rows_of(targets, periods), np.empty(len(order), np.int32)
    position[order] = np.arange(len(order))
    weights = pl.DataFrame({"target": targets, "period": periods}).select(
        (ONE * pl.len().log1p() / pl.len()).over("target", "period").cast(pl.Int32)
    )
    return np.where(rows >= 0, position[rows], -1), weights.to_series().to_numpy(writable=True)


def _copies(starts: Array, n_content: Array, digests: Array, terms: Array, copied: Array, copies: Array) -> Array:
    """Calls `count_copies` for one period, and returns its repeated runs.

    A large period takes several passes, to bound the table's memory.
    """
    most_runs = int(np.maximum(n_content - kernels.RUN_LENGTH + 1, 1).sum())
    bits = int(1.5 * most_runs + 1).bit_length()
    slots, parts = 1 << min(bits, _MAX_TABLE_BITS), 1 << max(bits - _MAX_TABLE_BITS, 0)
    table = np.empty(slots, np.uint64), np.empty(slots, np.uint8), np.empty(slots, np.uint32)
    runs = np.empty((most_runs, 2), np.uint32)  # only the rows that are written take memory
    n_runs = kernels.count_copies(starts, n_content, digests, terms, parts, *table, copied, copies, runs)
    return runs[:n_runs]


@cache
def _advert_words() -> Phrases:
    return Phrases(word for language in languages().values() for word in language.advert_words)


def _is_witness(period: "PeriodPosts", order: Array, copied: Array) -> Array:
    """Which of the `copied` posts report a hazard, and sell nothing: they have no link, number to call or such word."""
    found = np.zeros(len(order), np.bool_)
    found[order[copied]] = True
    found &= period.posts["probability"].to_numpy() >= THRESHOLD
    if found.any():
        tokens = period.tokens.where(found)
        set_aside()
        is_contact = np.isin(tokens.kinds, (LINK, MENTION)) | tokens.vocabulary.str.contains("^[0-9]{3}").to_numpy()
        has_contact = np.bincount(tokens.rows[is_contact[tokens.terms]], minlength=len(tokens)) > 0
        found[np.flatnonzero(found)] = ~has_contact & ~_advert_words().any_in(tokens)
    return found[order]


def _weighted_terms(
    period: "PeriodPosts", order: Array, author_bounds: Array, bounds: Sequence[int]
) -> tuple[Array, Array, Array, Array, list[Array]]:
    """The `starts`, `terms`, `weights` and `shares` of `Uses` for the posts in `order`, and each period's runs."""
    tokens = period.terms
    capacity = int(np.minimum(np.diff(tokens.offsets), kernels.MAX_TERMS_READ).sum()) + 1
    starts, n_content, terms = (
        np.zeros(len(order) + 1, np.int64),
        np.zeros(len(order), np.int32),
        large_array(capacity, np.int32),
    )
    digests = np.zeros(len(order), np.uint64)
    text = (tokens.offsets, tokens.terms, tokens.flags, _roles(tokens), tokens.hashes)
    for first in range(0, len(order), _POSTS_AT_ONCE):
        some = order[first : first + _POSTS_AT_ONCE]
        kernels.read_terms(some, *text, starts[first:], n_content[first:], terms, digests[first:])
        set_aside()

    parents, inherited = _parents(period, order)
    reposts = period.posts["repost_of"].is_not_null().to_numpy()[order]
    n_content[reposts] = 0  # a repost is no copy, so the original keeps its weight
    use_shares, copied, runs = large_array(starts[-1], np.uint16), np.zeros(len(order), np.bool_), []
    use_shares[:] = 1
    for first, end in pairwise(bounds):
        runs.append(
            _copies(
                starts[first : end + 1], n_content[first:end], digests[first:end], terms, copied[first:end], use_shares
            )
        )
    set_aside()
    shares = np.where(reposts, inherited, ONE)
    kernels.share_copies(starts, n_content, _is_witness(period, order, copied), shares, use_shares)
    del n_content, digests

    capacity = starts[-1] + kernels.FULL_WEIGHT_TERMS * np.count_nonzero(parents >= 0)
    new_starts, new_terms, weights = (
        np.zeros_like(starts),
        large_array(capacity, np.int32),
        large_array(capacity, np.uint16),
    )
    by_term = np.full(len(tokens.hashes), -1), np.zeros(len(tokens.hashes), np.int64)
    for first in range(0, len(author_bounds) - 1, _POSTS_AT_ONCE):
        set_aside()
        some = author_bounds[first : first + _POSTS_AT_ONCE + 1]
        kernels.weigh(some, starts, terms, use_shares, parents, inherited, *by_term, new_starts, new_terms, weights)
    return new_starts, new_terms[: new_starts[-1]], weights[: new_starts[-1]], shares, runs


def merge(parts: Sequence[Uses]) -> Uses:
    """Several periods as one. An author's weights for a term may then sum to more than `ONE`."""
    if len(parts) == 1:
        return parts[0]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in parts])

    def renumbered(names: str, positions: str) -> tuple[Array, Array]:
        merged = np.unique(joined(names))
        moved = [np.searchsorted(merged, getattr(part, names))[getattr(part, positions)] for part in parts]
        return merged, np.concatenate(moved)

    places, place = renumbered("places", "place_of_post")
    platform_names, platforms = renumbered("platform_names", "platforms")
    hashes, terms = renumbered("hashes", "terms")
    order = np.lexsort((joined("authors"), place))
    starts, uses = _reordered(np.concatenate([np.diff(part.starts) for part in parts]), order)
    spellings = joined("spellings")
    firsts = np.unique(joined("hashes"), return_index=True)[1]
    letters = _reordered(np.diff(np.flatnonzero(spellings == 0), prepend=-1), firsts)[1]
    return Uses(
        places=places,
        bounds=np.searchsorted(place[order], np.arange(len(places) + 1)),
        starts=starts,
        terms=terms[uses].astype(np.int32),
        weights=joined("weights")[uses],
        hashes=hashes,
        spellings=spellings[letters],
        **{name: joined(name)[order] for name in PER_POST},
        platforms=platforms[order].astype(np.int16),
        platform_names=platform_names,
        topics=np.concatenate([part.topics for part in parts], axis=1)[:, order],
        topic_names=parts[0].topic_names,
    )


def _reordered(lengths: Array, order: Array) -> tuple[Array, Array]:
    """Take lists that lie end to end in a new order. Returns their new starts, and the old position of each item."""
    old = np.cumsum(lengths) - lengths
    return np.append(0, np.cumsum(lengths[order])), ranges(old[order], lengths[order])
