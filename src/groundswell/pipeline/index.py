"""A period's index in the cache: where each word occurs, and each post's time, location and kind."""

import mmap
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.core.files import atomic, fingerprint
from groundswell.core.jit import kernel
from groundswell.core.kinds import KINDS
from groundswell.detect.protocol import Array
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline, within
from groundswell.text import HASHTAG, LINK, MENTION, Tokens, utf8_bytes
from groundswell.text.kernels import hash_terms
from groundswell.text.masking import shown_terms
from groundswell.text.period import PeriodPosts, Placer

KIND = "index"  # of cache entry
_TYPES = {
    **{"ids": "<u8", "times": "<i8", "texts": "<u4", "places": "<i4", "kinds": "u1", "quotable": "?", "muted": "?"},
    **{"starts": "<u4", "place_names": "u1", "keys": "<u8", "bounds": "<u4", "positions": "<u4"},
}
_PER_POST = tuple(_TYPES)[:8]
LAYOUT = int(fingerprint(_TYPES)[:15], 16)

Phrase = Sequence[int]  # the `keys` of words that follow one another


def text_digest(texts: pl.Expr) -> pl.Expr:
    """Orders the posts of one moment, whatever the store's key."""
    return (texts.hash() % 2**32).cast(pl.UInt32)


def _keys_of(words: pl.Series) -> Array:
    """The key of each folded word or domain."""
    keys = np.empty(len(words), np.uint64)
    hash_terms(*utf8_bytes(words), keys)
    return keys


@dataclass(frozen=True)
class Index:
    """The words of all posts are numbered in one sequence, with a gap after each post. It holds no author.

    The word `keys[k]` is at `positions[bounds[k]:bounds[k + 1]]`, ascending. A hashtag counts as its word, a link as
    the domain that outputs show, and a mention as nothing.
    """

    ids: Array  # per post, as are all up to `starts`
    times: Array  # in microseconds
    texts: Array  # `text_digest`
    places: Array  # positions in `locations`
    kinds: Array  # positions in `KINDS`
    quotable: Array
    muted: Array
    starts: Array  # the position of its first word
    place_names: Array  # UTF-8, each followed by a NUL
    keys: Array  # sorted
    bounds: Array
    positions: Array

    @classmethod
    def of(cls, period: PeriodPosts, kept: Array | None) -> "Index":
        """`kept` is false for the muted posts."""
        posts, tokens = period.posts, period.tokens
        places, place_names = _numbered(posts["location"])
        return cls(
            posts["id"].to_numpy(),
            posts["time"].to_physical().to_numpy(),
            posts.select(text_digest(pl.col("text"))).to_series().to_numpy(),
            places,
            period.kinds().cast(pl.Enum(KINDS)).to_physical().to_numpy(),
            posts["quoting"].is_null().to_numpy(),
            np.zeros(posts.height, np.bool_) if kept is None else ~kept,
            tokens.offsets[:-1] + np.arange(posts.height),
            place_names,
            *_invert(tokens),
        )

    @cached_property
    def locations(self) -> list[str]:
        """The empty name stands for no location."""
        return self.place_names.tobytes().decode().split("\0")[:-1]

    def rows_with(self, phrases: Sequence[Phrase]) -> Array:
        """Which posts have any of these phrases."""
        found = np.zeros(len(self.ids), np.bool_)
        for phrase in phrases:
            firsts = (self._positions_of(key) - np.uint32(step) for step, key in enumerate(phrase))
            at = reduce(lambda one, other: np.intersect1d(one, other, assume_unique=True), firsts)
            found[np.searchsorted(self.starts, at, "right") - 1] = True
        return found

    def _positions_of(self, key: int) -> Array:
        first, last = (self.keys.searchsorted(np.uint64(key), side) for side in ("left", "right"))
        return self.positions[self.bounds[first] : self.bounds[last]]

    def rows_of(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Stored posts with their `row`, by their id and time."""
        own = pl.DataFrame({"id": self.ids, "time": self.times}).with_row_index("row")
        return own.join(posts.with_columns(pl.col("time").to_physical()), ["id", "time"])

    def placed_as(self, posts: pl.DataFrame) -> "Index":
        """With the `location` of these posts."""
        changed, locations = self.rows_of(posts), pl.Series(self.locations)[self.places]
        places, place_names = _numbered(locations.scatter(changed["row"], changed["location"]))
        return replace(self, places=places, place_names=place_names)

    def without(self, rows: Array) -> "Index":
        """Nothing is left of these posts but gaps in the sequence."""
        removed = np.bincount(rows, minlength=len(self.ids)) > 0
        ends = np.append(self.starts, max(self.positions.max(initial=0), self.starts[-1]) + 1)
        kept = np.repeat(np.append(False, ~removed), np.diff(ends, prepend=0))[self.positions]
        dropped = np.flatnonzero(~kept)
        bounds = self.bounds - np.searchsorted(dropped, self.bounds)
        used = np.diff(bounds) > 0
        words = {"keys": self.keys[used], "bounds": bounds[np.append(used, True)], "positions": self.positions[kept]}
        return replace(self, **words, **{name: getattr(self, name)[~removed] for name in _PER_POST})

    def save(self, path: Path) -> None:
        """The layout, the arrays' lengths and then the arrays, each padded to eight bytes."""
        arrays = [np.ascontiguousarray(getattr(self, field.name), _TYPES[field.name]) for field in fields(self)]
        with atomic(path, durable=False) as temporary, temporary.open("wb") as file:
            for array in (np.array([LAYOUT, *map(len, arrays)], "<i8"), *arrays):
                file.writelines([array.data, bytes(-array.nbytes % 8)])

    @classmethod
    def open(cls, path: Path) -> "Index | None":
        """Only the parts that are used will be read. A damaged file is deleted, and counts as missing."""
        try:
            with path.open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            layout, *lengths = np.frombuffer(data, "<i8", 1 + len(_TYPES)).tolist()
            arrays, at = {}, 8 + 8 * len(_TYPES)
            for (name, dtype), length in zip(_TYPES.items(), lengths if layout == LAYOUT else [], strict=True):
                arrays[name] = array = np.frombuffer(data, dtype, length, at)
                at += array.nbytes + -array.nbytes % 8
        except FileNotFoundError:
            return None
        except ValueError:
            path.unlink(missing_ok=True)
            return None
        return cls(**arrays)


def _numbered(locations: pl.Series) -> tuple[Array, Array]:
    """The `places` and `place_names` of an `Index`."""
    labels = locations.fill_null("")
    names = labels.unique().sort()
    return names.search_sorted(labels).to_numpy(), utf8_bytes(names.str.replace_all("\0", " "))[0]


def _invert(tokens: Tokens) -> tuple[Array, Array, Array]:
    """The `keys`, `bounds` and `positions` of an `Index`."""
    keys, uses = tokens.hashes.copy(), np.bincount(tokens.terms, minlength=len(tokens.hashes))
    uses[tokens.kinds == MENTION] = 0
    if len(tags := np.flatnonzero((tokens.kinds == HASHTAG) & (uses > 0))):
        keys[tags] = _keys_of(tokens.vocabulary.gather(tags).str.slice(1))
    if len(links := np.flatnonzero((tokens.kinds == LINK) & (uses > 0))):
        keys[links] = _keys_of(pl.select(shown_terms(pl.lit(tokens.vocabulary.gather(links)))).to_series())
    used, numbers = np.flatnonzero(uses), np.full(len(keys), -1, np.int32)
    keys, numbers[used] = np.unique(keys[used], return_inverse=True)
    bounds = np.append(0, np.cumsum(np.bincount(numbers[used], uses[used]).astype(np.int64)))
    positions = np.empty(bounds[-1], np.uint32)
    _list_positions(tokens.offsets, tokens.terms, numbers, bounds.copy(), positions)
    return keys, bounds, positions


@kernel
def _list_positions(offsets: Array, terms: Array, numbers: Array, ends: Array, positions: Array) -> None:
    """Add each token's position at the end of its key's list. `numbers` has each term's key, or -1."""
    for post in range(len(offsets) - 1):
        for at in range(offsets[post], offsets[post + 1]):
            number = numbers[terms[at]]
            if number >= 0:
                positions[ends[number]] = at + post
                ends[number] += 1


def carry_over(timeline: Timeline, paths: dict[int, Path], locator: Placer) -> None:
    """After a service's notices: take the deleted posts out of the indexes, and place those anew that lost a place."""
    for period, path in paths.items():
        if not (before := timeline.before_losses(period)):
            continue
        name, noticed = before
        earlier = path.with_name(path.name.replace(timeline.entry_name(period), name))
        if noticed.is_empty() and earlier.exists():  # they were for other periods of its days
            earlier.replace(path)
        elif index := Index.open(earlier):
            index = index.without(index.rows_of(noticed.filter("removed"))["row"].to_numpy())
            if len(authors := noticed.remove("removed")["author"]):
                posts = scan_posts(timeline.store.root, timeline.files(period)).filter(within(timeline.span(period)))
                theirs = posts.filter(pl.col("author").is_in(authors.implode())).collect()
                index = index.placed_as(PeriodPosts.prepare(period, theirs, locator).posts)
            if len(index.ids) == timeline.posts[period]:  # unless a post that stays has a deleted one's id and time
                index.save(path)
