"""Where the posts of something that was found in the whole area come from."""

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.clusters import ScanInput
from groundswell.detect.terms.groups import lists
from groundswell.detect.terms.summary import UNPLACED, is_independent

# Set by judgement. A cluster of the whole area is a region's if at most REGION_PLACES places, each at REGION_RATIO
# times the rate of the rest, have REGION_SHARE of its placed posts.
REGION_PLACES = 10
REGION_RATIO = 3.0
REGION_SHARE = 0.6
_FEW_PLACES = 3


def watched_names(current: ScanInput, groups: Array, places: Array, size: int) -> Array:
    """The names of each group's watched places, or None if it has none."""
    watched = current.watched[places]
    names = lists(groups[watched], current.uses.places[places[watched]].tolist(), size)
    names[np.bincount(groups[watched], minlength=size) == 0] = None
    return names


def regions_of(current: ScanInput, period_of: Array, group_of: Array, posts: Array) -> Array:
    """The watched places of each group of posts: empty if it is everywhere, None if it is in none of them."""
    stack, placed, size = current.stack, current.uses.places != UNPLACED, len(period_of)
    counted = is_independent(current.uses.shares[posts]) & placed[current.uses.place_of_post[posts]]
    groups, places, counts = _by_place(current, group_of[counted], posts[counted])
    sizes, inside = current.sizes * placed, np.bincount(groups, counts, size)
    all_posts = stack.totals(sizes)[period_of]

    # What the unwatched places talk about as much as the watched ones is no event of theirs.
    watched = np.bincount(groups, counts * current.watched[places], size)
    stands_out = _stands_out(watched, stack.totals(sizes * current.watched)[period_of], inside, all_posts)
    all_watched = stack.totals(~current.watched * ~stack.is_area * 1)[period_of] == 0
    is_shown = all_watched | (watched >= 2) & (stands_out | (2 * watched > inside))
    everywhere = np.fromiter(([] if shown else None for shown in is_shown.tolist()), object, size)

    high = _stands_out(counts, sizes[places], inside[groups], all_posts[groups])
    high &= counts >= np.maximum(3, counts[np.searchsorted(groups, groups)] / 8)
    n_high, in_high = np.bincount(groups, high, size), np.bincount(groups, counts * high, size)
    is_region = (n_high > 0) & (n_high <= REGION_PLACES) & (in_high >= REGION_SHARE * inside)
    return np.where(is_region, watched_names(current, groups[high], places[high], size), everywhere)


def regions_of_reports(current: ScanInput, period_of: Array, group_of: Array, posts: Array) -> Array:
    """As `regions_of`, which needs several posts in a place. A few reports from a few places are of those places."""
    (groups, places, _), size = _by_place(current, group_of, posts), len(period_of)
    unplaced = np.bincount(groups, current.uses.places[places] == UNPLACED, size)
    are_few = (np.bincount(groups, minlength=size) <= _FEW_PLACES) & (unplaced == 0)
    return np.where(
        are_few, watched_names(current, groups, places, size), regions_of(current, period_of, group_of, posts)
    )


def _by_place(current: ScanInput, group_of: Array, posts: Array) -> tuple[Array, Array, Array]:
    """A group, a place and its number of posts there: by group, and then the most first."""
    pairs, counts = np.unique(group_of << 32 | current.uses.place_of_post[posts], return_counts=True)
    order = np.lexsort((-counts, pairs >> 32))
    return pairs[order] >> 32, pairs[order] & 0xFFFFFFFF, counts[order]


def _stands_out(count: Array, size: Array, whole_count: Array, whole_size: Array) -> Array:
    return count * (whole_size - size) >= REGION_RATIO * (whole_count - count) * size
