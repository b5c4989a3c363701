"""Several periods in one set of arrays, since a call to NumPy costs more than a small period's arithmetic."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from groundswell.detect.protocol import Array
from groundswell.detect.terms.groups import groups_of
from groundswell.detect.terms.platforms import included_posts
from groundswell.detect.terms.summary import PER_POST, UNPLACED, Uses, first_of_authors, is_independent

Item = TypeVar("Item")

# The uses in a stack of several periods, at most. Larger stacks were no faster, and take more memory.
STACK_USES = 1_000_000


@dataclass(frozen=True)
class Stack:
    """Each period has places and terms of its own, which follow those of the period before.

    After a period's places comes its whole area, as one more place that has no name and no posts.
    """

    periods: Array
    areas: Array  # per period: the position of its whole area
    first_terms: Array  # per period, and then the number of all terms
    uses: Uses
    included: Array  # per post: false if its platform is left out

    @classmethod
    def of(cls, periods: Sequence[int], parts: Sequence[Uses], excluded: frozenset[str]) -> "Stack":
        def joined(name: str) -> Array:
            arrays = [getattr(part, name) for part in parts]
            return arrays[0] if len(parts) == 1 else np.concatenate(arrays, axis=-1)  # a large period is not copied

        def firsts(name: str) -> Array:
            return np.cumsum([0, *(len(getattr(part, name)) for part in parts)])

        def shifted(name: str, positions_in: str) -> Array:
            values = joined(name)
            if len(parts) > 1:
                values += np.repeat(firsts(positions_in)[:-1].astype(values.dtype), np.diff(firsts(name)))
            return values

        uses = Uses(
            places=np.insert(joined("places"), firsts("places")[1:], UNPLACED),
            bounds=np.append(shifted("bounds", "ids"), firsts("ids")[-1]),
            starts=np.delete(shifted("starts", "terms"), firsts("starts")[1:-1]),
            terms=shifted("terms", "hashes"),
            platforms=shifted("platforms", "platform_names"),
            **{
                name: joined(name) for name in ("weights", "hashes", "spellings", "platform_names", "topics", *PER_POST)
            },
            topic_names=parts[0].topic_names,
        )
        included = included_posts(uses.platform_names, uses.platforms, excluded)
        return cls(np.array(periods), firsts("bounds")[1:] - 1, firsts("hashes"), uses, included)

    @cached_property
    def period_of(self) -> Array:
        """Per place: a position in `periods`."""
        return groups_of(np.diff(self.areas, prepend=-1))

    @cached_property
    def area_of(self) -> Array:
        """Per place: its period's whole area."""
        return self.areas[self.period_of]

    @cached_property
    def is_area(self) -> Array:
        return self.area_of == np.arange(len(self.area_of))

    @cached_property
    def first_places(self) -> Array:
        return np.append(0, self.areas[:-1] + 1)

    def totals(self, values: Array) -> Array:
        """The sum of each period's rows, from values that have a row for each place."""
        return np.add.reduceat(values, self.first_places)

    def count_authors(self) -> Array:
        """Each place's distinct authors of included, independent posts. The whole area has their sum."""
        posts = np.flatnonzero(self.included & is_independent(self.uses.shares))
        places = self.uses.place_of_post[posts]
        counts = np.bincount(places[first_of_authors(places, self.uses.authors[posts])], minlength=len(self.area_of))
        counts[self.areas] = self.totals(counts)
        return counts.astype(np.float64)


def packed(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Runs of the items whose sizes sum to at most the limit. A larger item is by itself."""
    run, total = list[Item](), 0
    for item in items:
        if run and total + size(item) > limit:
            yield run
            run, total = [], 0
        run.append(item)
        if (total := total + size(item)) >= limit:  # before the next is loaded
            yield run
            run, total = [], 0
    if run:
        yield run
