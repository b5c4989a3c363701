"""A period's index in the cache: where each word occurs, and each post's time, location and kind."""

import mmap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.core.files import atomic, fingerprint
from groundswell.core.jit import kernel
from groundswell.core.schema import numbered
from groundswell.detect.protocol import Array
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline, within
from groundswell.text import HASHTAG, LINK, MENTION, Tokens
from groundswell.text.kinds import kind_numbers
from groundswell.text.masking import shown_terms
from groundswell.text.period import PeriodPosts, Placer
from groundswell.text.tokens import hashes_of

KIND = "index"  # of cache entry
_TYPES = {
    **{"ids": "<u8", "times": "<i8", "texts": "<u4", "places": "<i4", "kinds": "u1", "quotable": "?", "muted": "?"},
    **{"starts": "<u4", "place_names": "u1", "keys": "<u8", "bounds": "<u4", "positions": "<u4"},
}
_PER_POST = tuple(_TYPES)[:8]
LAYOUT = int(fingerprint(_TYPES)[:15], 16)

Phrase = Sequence[int]  # the `keys` of words that follow one another


@dataclass(frozen=True)
class Index:
    """The words of all posts are numbered in one sequence, with a gap after each post. It holds no author.

    The word `keys[k]` is at `positions[bounds[k]:bounds[k + 1]]`, ascending. A hashtag counts as its word, a link as
    the domain that outputs show, and a mention as nothing.
    """

    ids: Array  # per post, as are all up to `starts`
    times: Array  # in microseconds
    texts: Array  # their `DIGEST`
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
        """That of one period. `kept` is false for the muted posts."""
        return next(cls.of_each(period, kept))

    @classmethod
    def of_each(cls, periods: PeriodPosts, kept: Array | None) -> Iterator["Index"]:
        posts, tokens = periods.posts, periods.tokens
        ids, times, digests = (posts[name].to_physical().to_numpy() for name in ("id", "time", "digest"))
        kinds = kind_numbers(posts["subkind"].to_numpy(), posts["probability"].to_numpy()).astype(np.uint8)
        quotable, muted = posts["quoting"].is_null().to_numpy(), np.zeros(len(ids), np.bool_) if kept is None else ~kept
        (names, places), (keys, numbers) = numbered(posts["location"]), _keys(tokens)
        for first, end in pairwise(periods.bounds()):
            rows, offsets = slice(first, end), tokens.offsets[first : end + 1]
            own_places, place_names = _in_use(names, places[rows])
            starts = offsets[:-1] - offsets[0] + np.arange(end - first)
            per_post = (ids[rows], times[rows], digests[rows], own_places, kinds[rows], quotable[rows], muted[rows])
            yield cls(*per_post, starts, place_names, *_invert(offsets, tokens.terms, keys, numbers))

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
        places, place_names = _in_use(*numbered(locations.scatter(changed["row"], changed["location"])))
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


def _in_use(names: list[str], places: Array) -> tuple[Array, Array]:
    """The `places` and `place_names` of an `Index`."""
    used = np.bincount(places, minlength=len(names)) > 0
    spelt = "".join(names[at].replace("\0", " ") + "\0" for at in np.flatnonzero(used).tolist())
    return (np.cumsum(used, dtype=np.int32) - 1)[places], np.frombuffer(spelt.encode(), np.uint8)


def _keys(tokens: Tokens) -> tuple[Array, Array]:
    """The sorted keys, and the position of each term's among them. A mention has the position after the last."""
    keys, tags, links = tokens.hashes.copy(), *(np.flatnonzero(tokens.kinds == kind) for kind in (HASHTAG, LINK))
    keys[tags] = hashes_of(tokens.vocabulary[tags].str.slice(1))
    keys[links] = hashes_of(pl.select(shown_terms(pl.lit(tokens.vocabulary[links]))).to_series())
    listed, numbers = tokens.kinds != MENTION, np.empty(len(keys), np.int32)
    keys, numbers[listed] = np.unique(keys[listed], return_inverse=True)
    numbers[~listed] = len(keys)
    return keys, numbers


def _invert(offsets: Array, terms: Array, keys: Array, numbers: Array) -> tuple[Array, Array, Array]:
    """The `keys`, `bounds` and `positions` of an `Index`, for the texts with these `offsets`."""
    bounds, positions = np.zeros(len(keys) + 3, np.uint32), np.empty(offsets[-1] - offsets[0], np.uint32)
    _list_positions(offsets, terms, numbers, bounds, positions)
    used, end = np.flatnonzero(bounds[1:-2] > bounds[:-3]), bounds[len(keys)]
    return keys[used], np.append(bounds[used], end), positions[:end]


@kernel
def _list_positions(offsets: Array, terms: Array, numbers: Array, bounds: Array, positions: Array) -> None:
    """Sort the tokens' positions by their terms' `numbers`. `bounds` holds zeros, and gets where each number begins."""
    for at in range(offsets[0], offsets[len(offsets) - 1]):
        bounds[numbers[terms[at]] + 2] += 1
    for number in range(1, len(bounds)):
        bounds[number] += bounds[number - 1]
    for post in range(len(offsets) - 1):
        for at in range(offsets[post], offsets[post + 1]):
            slot = numbers[terms[at]] + 1
            positions[bounds[slot]] = at - offsets[0] + post
            bounds[slot] += 1


def carry_over(timeline: Timeline, paths: dict[int, Path], locator: Placer) -> None:
    """After a service's notices: take the deleted posts out of the indexes, and place those anew that lost a place."""
    for period, path, earlier, noticed in timeline.entries_before_losses(paths):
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
