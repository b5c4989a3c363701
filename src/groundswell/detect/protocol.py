"""What a detector of posts must provide."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.clock import Clock

if TYPE_CHECKING:
    from groundswell.text.period import PeriodPosts

Array = NDArray[Any]

# Plain arrays, without objects. A saved summary reads an array from disk each time that it is asked for one.
Summary = Mapping[str, Array]
Summaries = Callable[[int], Summary | None]  # by period; None for a gap


class Detector(Protocol):
    """Keeps no state: a scan depends only on its period and the `window` periods before it.

    It is pickled for workers, and its `repr` keys the cache, so that must show all that changes its results.
    """

    reads_text: ClassVar[bool]  # if not, the posts of a large period come without it

    @property
    def window(self) -> int:
        """How many periods a scan looks back."""

    @property
    def warm_up(self) -> int:
        """How many periods of the window must have posts for a scan to be made."""

    def summarise(self, posts: "PeriodPosts", topics: Mapping[str, NDArray[np.bool_]]) -> Summary:
        """All that scans need of one period. `topics` is true for the posts that each topic's query selects."""

    def scan(self, periods: Sequence[int], summaries: Summaries) -> Iterator[pl.DataFrame]:
        """The `CANDIDATES` by period, in any number of parts. Periods ascend, and each has a summary and a warm-up."""


class Registered(Detector, Protocol):
    """A detector that the registry makes by its name."""

    @classmethod
    def create(cls, clock: Clock, alerts_per_day: float, watch: Sequence[str], neighbours: pl.DataFrame | None) -> Self:
        """The detector for these settings. `watch` is empty for all locations, and `neighbours` is `NEIGHBOURS`."""


@runtime_checkable
class Batching(Protocol):
    """A detector that summarises several small periods at once. Any other is given them one by one."""

    def summarise_each(
        self, posts: "PeriodPosts", topics: Mapping[str, NDArray[np.bool_]], bounds: Sequence[int]
    ) -> Iterator[Summary]:
        """What `summarise` gives for the posts from each bound to the next, which are those of one period."""


@dataclass(frozen=True)
class Remainder:
    """A period after some of its posts were deleted or lost their place. Both tables include the muted posts.

    They have the columns `id`, `id_check`, `alias`, `author`, `reply_to` and `repost_of`.
    """

    posts: pl.DataFrame  # those that are left
    noticed: pl.DataFrame  # those that changed, and whether each was `removed`
    # The chosen rows of `posts`, without the muted. A post has its right place if all its author's are chosen.
    load: Callable[[NDArray[np.bool_]], "PeriodPosts"]


@runtime_checkable
class Revising(Protocol):
    """A detector that can take posts out of a summary. For any other, the period is summarised again."""

    @property
    def span(self) -> int:
        """How many periods a scan describes: its own and those just before. The rest of its window is its past."""

    def revise(self, summary: Summary, remainder: Remainder) -> Summary | None:
        """A summary that serves as a scan's past exactly as a new one would, and holds nothing of the removed posts.

        It can be revised again. None if the period has to be summarised again.
        """
