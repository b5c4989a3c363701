"""A topic's text and events as arrays. A *step* counts periods from the panel's first; a location is its position."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from groundswell.core.clock import Clock

if TYPE_CHECKING:
    from scipy import sparse

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Horizon:
    """The forecast for step `t` may know posts up to its *origin* `t - lead`, and the records that end by `t - lag`."""

    lead: int = 1
    report_delay: int = 1

    @property
    def lag(self) -> int:
        return self.lag_of(self.report_delay)

    def lag_of(self, delay: int) -> int:
        """The lag of numbers that arrive `delay` steps after their own. A nowcast knows those that lead 1 knows."""
        return max(self.lead, 1) + delay - 1 if delay else self.lead


@dataclass(frozen=True)
class Cells:
    """A table of some cells of a panel. Every field is a column."""

    locations: Integers
    steps: Integers

    def where(self, rows: Mask) -> Self:
        return replace(self, **{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    def within(self, locations: Integers) -> Self:
        """The rows of some locations, which are in order, numbered anew."""
        rows = self.where(np.isin(self.locations, locations))
        return replace(rows, locations=np.searchsorted(locations, rows.locations))


@dataclass(frozen=True)
class Versions(Cells):
    """What cells held before they took their present value, for the origins from `since` to before `until`.

    A cell's first row has a `since` before every origin. It is NaN, or zero in a list, if the record came later.
    """

    since: Integers
    until: Integers
    events: Floats
    values: Floats

    def at(self, origin: int) -> Self:
        return self.where((self.since <= origin) & (origin < self.until))

    def before(self, origin: int) -> Self:
        """Those that had been replaced by then."""
        return self.where(self.until <= origin)

    def put(self, present: Floats, column: Floats) -> Floats:
        """A copy of `present` in which these cells hold one of their columns."""
        cells, inside = present.copy(), self.steps < present.shape[1]
        cells[self.locations[inside], self.steps[inside]] = column[inside]
        return cells


@dataclass(frozen=True)
class Plans(Cells):
    """Announced gatherings: in the step `posted`, so many `authors` named a day in that cell."""

    posted: Integers
    authors: Floats


@dataclass(frozen=True)
class Series:
    """Other numbers, of any sign, as (locations, steps). Each stands at the last step of its record; NaN elsewhere."""

    name: str
    values: Floats
    delay: int
    versions: Versions | None = None

    def as_known(self, origin: int) -> "Series":
        if self.versions is None:
            return self
        then = self.versions.at(origin)
        return replace(self, values=then.put(self.values, then.values), versions=self.versions.before(origin))

    def known_for(self, step: int, horizon: Horizon, length: int) -> "Series":
        arrived = np.arange(length) <= step - horizon.lag_of(self.delay)
        return replace(self, values=np.where(arrived, self.values[:, :length], np.nan), versions=None)

    def within(self, locations: Integers) -> "Series":
        return replace(self, values=self.values[locations], versions=self.versions and self.versions.within(locations))


@dataclass(frozen=True)
class Panel:
    """What is known of a topic in `L` locations over `T` steps.

    Attributes
    ----------
    static : (T * L, keywords)
        Counts, scaled up where a period was partly covered. See `rows`.
    dynamic : (T * L, 20) or None
        Column `k - 1` counts the posts with any of the period's top `k` words. None without posts or seeds.
    covered : (T,)
        False where the text is unknown. The rows of such a step are empty, which does not mean zero.
    events, values : (L, T)
        The outcome (1 or 0) and the level or rate behind it; NaN where unknown. `values` is None without any.
    ends : (L, T)
        The last step of each cell's record: later than its own where a record spans several, as a week among days.
    neighbours : (L, L)
        Symmetric, with ones and an empty diagonal.
    versions : or None
        What `events` and `values` held earlier, where that is known. See `as_known`.
    thresholds : (L,) or None
        An event is a value of at least this; NaN where a location has none. None if events are defined otherwise.
    populations : (L,) or None
        NaN where unknown.
    is_list
        The records list events: `values` add them up, and a cell without any is zero.
    """

    clock: Clock
    first: int
    locations: tuple[str, ...]
    countries: tuple[str | None, ...]
    keywords: tuple[str, ...]
    static: "sparse.csr_array"
    dynamic: "sparse.csr_array | None"
    covered: Mask
    events: Floats
    values: Floats | None
    ends: Integers
    neighbours: "sparse.csr_array"
    versions: Versions | None = None
    thresholds: Floats | None = None
    populations: Floats | None = None
    series: tuple[Series, ...] = ()
    plans: Plans | None = None
    is_list: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.locations), len(self.covered)

    def rows(self, locations: Integers, steps: Integers) -> Integers:
        """The rows of `static` and `dynamic` that hold these cells."""
        return steps * len(self.locations) + locations

    def covered_at(self, steps: Integers) -> Mask:
        """`covered` for any steps, also those outside the panel."""
        return np.isin(steps, np.flatnonzero(self.covered))

    def labelled(self) -> tuple[Integers, Integers, Floats]:
        """The location, step and outcome of every cell whose outcome is known, sorted by location, then step."""
        locations, steps = np.nonzero(~np.isnan(self.events))
        return locations, steps, self.events[locations, steps].astype(np.float64)

    @property
    def is_revised(self) -> bool:
        """Whether what is known of a cell depends on the origin, beyond its delay."""
        return self.versions is not None or any(series.versions is not None for series in self.series)

    def announced(self, horizon: Horizon) -> Floats:
        """The authors who had announced a gathering in each cell by its forecast's origin, as (L, T)."""
        authors = np.zeros(self.shape)
        if plans := self.plans:
            plans = plans.where((plans.posted <= plans.steps - horizon.lead) & (plans.steps < self.shape[1]))
            np.add.at(authors, (plans.locations, plans.steps), plans.authors)
        return authors

    def as_known(self, origin: int) -> "Panel":
        """With the versions of records and series that held at `origin`. Delays are still to be applied."""
        panel = replace(self, series=tuple(series.as_known(origin) for series in self.series))
        if self.versions is None:
            return panel
        then = self.versions.at(origin)
        return replace(
            panel,
            events=then.put(self.events, then.events),
            values=None if self.values is None else then.put(self.values, then.values),
            versions=self.versions.before(origin),
        )

    def known_for(self, step: int, horizon: Horizon) -> "Panel":
        """Only what the forecast for `step` may know: the panel to train on. It ends at the origin."""
        then = self.as_known(step - horizon.lead)
        stop = int(np.clip(step - horizon.lead + 1, 0, len(self.covered)))
        cells = stop * len(self.locations)
        reported = self.ends[:, :stop] <= step - horizon.lag
        events = np.where(reported, then.events[:, :stop], np.nan)
        values = None if then.values is None else np.where(reported, then.values[:, :stop], np.nan)
        known = ~np.isnan(events) if values is None else ~np.isnan(events) | ~np.isnan(values)
        versions = then.versions and then.versions.where(then.versions.steps < stop)
        versions = versions and versions.where(reported[versions.locations, versions.steps])
        plans = self.plans and self.plans.where(self.plans.posted < stop)
        return replace(
            self,
            static=self.static[:cells],
            dynamic=None if self.dynamic is None else self.dynamic[:cells],
            covered=self.covered[:stop],
            events=events,
            values=None if values is None or np.isnan(values).all() else values,
            ends=np.where(known, self.ends[:, :stop], np.arange(stop, dtype=self.ends.dtype)),
            versions=versions if versions and len(versions.steps) else None,
            series=tuple(series.known_for(step, horizon, stop) for series in then.series),
            plans=plans if plans and len(plans.steps) else None,
        )

    def within(self, locations: Integers) -> "Panel":
        """The panel of some locations."""
        if np.array_equal(locations, np.arange(len(self.locations))):
            return self
        rows = self.rows(locations, np.arange(len(self.covered))[:, None]).ravel()
        return replace(
            self,
            locations=tuple(self.locations[at] for at in locations),
            countries=tuple(self.countries[at] for at in locations),
            static=self.static[rows],
            dynamic=None if self.dynamic is None else self.dynamic[rows],
            events=self.events[locations],
            values=None if self.values is None else self.values[locations],
            ends=self.ends[locations],
            neighbours=self.neighbours[locations][:, locations],
            versions=self.versions and self.versions.within(locations),
            thresholds=None if self.thresholds is None else self.thresholds[locations],
            populations=None if self.populations is None else self.populations[locations],
            series=tuple(series.within(locations) for series in self.series),
            plans=self.plans and self.plans.within(locations),
        )

    def with_keywords_of(self, training: "Panel") -> "Panel":
        """Without the keywords that `training` has no count of: that they will come up is not known yet."""
        columns = np.flatnonzero(np.bincount(training.static.indices))
        return replace(self, keywords=tuple(self.keywords[at] for at in columns), static=self.static[:, columns])
