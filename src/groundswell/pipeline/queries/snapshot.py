"""The last run's results beside the store as it is at one moment."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.core.clock import Clock, micros
from groundswell.core.errors import InputError, suggestion
from groundswell.core.kinds import KINDS
from groundswell.core.results import Results
from groundswell.core.schema import TIME
from groundswell.detect.protocol import Array
from groundswell.pipeline import index
from groundswell.pipeline.area import locator_for, workspace_locator
from groundswell.pipeline.index import Index
from groundswell.pipeline.inputs import read_inputs
from groundswell.pipeline.periods import Recipe, load_periods, muting_of
from groundswell.places import Locator, labels
from groundswell.settings import Settings
from groundswell.store import Store, authors
from groundswell.store.key import load_key
from groundswell.store.store import scan_posts
from groundswell.store.timeline import Timeline
from groundswell.text.masking import for_display
from groundswell.text.period import DIGEST, PeriodPosts

# Posts as an index lists them.
LISTED = pl.Schema(
    {
        **{"period": pl.Int32(), "id": pl.UInt64(), "time": TIME, "digest": pl.UInt32()},
        **{"location": pl.String(), "kind": pl.String(), "quotable": pl.Boolean()},
    }
)
_LONGEST_TEXT, LONGEST_PLACE = 2000, 200  # characters
_last_made: dict[tuple[Path, int], Index] = {}  # one index that the cache lacked, as today's is during a run


@dataclass(frozen=True)
class Snapshot:
    """Reading it raises an error if a commit has deleted one of its files. Take another then."""

    folder: Path
    settings: Settings
    results: Results
    store: Store

    @property
    def clock(self) -> Clock:
        return self.results.clock

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.store, self.clock)

    @cached_property
    def end(self) -> int:
        """Posts from this time on are unknown, after `run --until`."""
        return micros(self.results.until) if self.results.until else 2**62

    @cached_property
    def periods(self) -> list[int]:
        """Those with stored posts."""
        return [p for p in self.timeline.live if not self.results.until or self.timeline.span(p)[0] < self.end]

    @cached_property
    def locator(self) -> Locator:
        if self.store.manifest.labelled is not None:
            return locator_for(self.settings.places, self.store.manifest.labelled)
        return workspace_locator(self.settings, self.store.manifest, read_inputs(self.folder, self.settings))

    @cached_property
    def locations(self) -> list[str]:
        results = self.results
        columns = results.volumes["location"], results.places["location"], results.alerts["locations"].explode()
        return pl.concat(columns).drop_nulls().unique().sort().to_list()

    def is_whole_area(self, place: str) -> bool:
        """Whether it is the name that alerts of the whole area have. That area also holds the unplaced posts."""
        return place.strip().casefold() == self.results.area.casefold()

    def locations_in(self, place: str) -> list[str]:
        """Raises `InputError` for a place that is unknown, or smaller than the locations."""
        name = place.strip()[:LONGEST_PLACE]
        if self.is_whole_area(name):
            return self.locations
        try:
            inside = self.locator.covers([name], self.locations)[0].locations
        except InputError as error:
            raise InputError(str(error).replace(" watch all of ", " ask for all of ")) from None
        if not inside and not labels.senses([name])[0]:
            raise InputError(f"{name!r} is no known place.{suggestion(name, self.locations)}")
        return inside

    def prepared(self, period: int) -> tuple[PeriodPosts, Array | None]:
        """A period's posts as a run reads them, and which of them are not muted."""
        mute, (start, end) = tuple(self.settings.detect.mute), self.timeline.span(period)
        root, span = self.store.root, (start, min(end, self.end))
        posts = load_periods(root, {period: span}, self.timeline.files(period), self.locator)
        muting = muting_of(posts, root, Recipe(self.locator, mute=mute, muted_authors=authors.owners(self.store, mute)))
        return posts, muting.kept if muting else None

    def index(self, period: int) -> Index:
        """If the period's posts have changed since the last run, it is made in memory."""
        path = self.store.cache.path(index.KIND, self.timeline.entry_name(period), self.results.indexed, ".bin")
        if found := Index.open(path) or _last_made.get((path, self.end)):
            return found
        made = Index.of(*self.prepared(period))
        _last_made.clear()
        _last_made[path, self.end] = made
        return made

    def listed(self, period: int, index: Index, rows: Array) -> pl.DataFrame:
        """These rows of the period's index as `LISTED`."""
        columns = {
            "period": np.full(len(rows), period),
            "id": index.ids[rows],
            "time": index.times[rows],
            "digest": index.texts[rows],
            "location": pl.Series([name or None for name in index.locations], dtype=pl.String)[index.places[rows]],
            "kind": pl.Series(KINDS)[index.kinds[rows]],
            "quotable": index.quotable[rows] & self.settings.detect.examples,
        }
        return pl.DataFrame(columns).cast(LISTED)

    def quoted(self, listed: pl.DataFrame) -> pl.DataFrame:
        """The `LISTED` posts that may be quoted, in the same order, as users see them."""
        root, wanted = self.store.root, listed.filter("quotable").with_row_index()
        files = sorted({name for period in set(wanted["period"]) for name in self.timeline.files(period)})
        stored = scan_posts(root, files).filter(pl.col("id").is_in(wanted["id"].implode()))
        posts = stored.select("id", "time", "text", "author", "url", "quoting").collect()
        # Two tables may give different posts the same id and time.
        found = wanted.join(posts.filter(pl.col("quoting").is_null()), ["id", "time"])
        found = found.sort("index", pl.col("digest") != DIGEST)
        found = found.unique("index", keep="first", maintain_order=True)
        if handles := self.store.manifest.kept.get("handles"):
            found = authors.mask_own_domains(found, pl.scan_parquet(root / handles, glob=False), load_key(root))
        return found.select(
            pl.col("time").dt.convert_time_zone(self.clock.timezone),
            *("location", "kind", for_display(found["text"], _LONGEST_TEXT)),
            pl.when(self.settings.posts.keep_links).then("url"),
        )
