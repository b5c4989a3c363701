"""A topic's past as a panel: which locations it covers, and what was known of them at a cutoff."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from groundswell.core import schema
from groundswell.core.notes import Note
from groundswell.core.words import listing
from groundswell.forecast.panel import Floats, Horizon, Panel
from groundswell.forecast.panels import build_panel, covered_text_periods
from groundswell.forecast.records import TopicEvents
from groundswell.forecast.topic import Topic
from groundswell.forecast.versions import holding_at
from groundswell.places import Locator
from groundswell.text.topic_text import TopicText

# Set by judgement.
LEAST_EVENTS, LEAST_MENTIONS = 3, 30  # for a city to be forecast: either will do
TEXT_BEFORE_DAYS = 365  # text from longer before the first record is not used


@dataclass(frozen=True)
class TopicPast:
    topic: Topic
    events: TopicEvents
    text: TopicText | None
    locator: Locator
    neighbours: pl.DataFrame | None = None  # None for the gazetteer's
    watch: Sequence[str] = ()
    series: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # `outcomes.OUTCOMES`
    plans: pl.DataFrame | None = None  # period, location, planned, authors

    @property
    def horizons(self) -> list[Horizon]:
        return [Horizon(lead, self.events.report_delay) for lead in sorted(set(self.topic.lead))]

    @property
    def text_periods(self) -> range:
        """From the first period with text to the last."""
        periods = covered_text_periods(self.text)["period"].sort()
        return range(periods[0], periods[-1] + 1) if len(periods) else range(0)

    def panel(
        self, last: int, origin: int, trained_until: int, watched: range | None = None
    ) -> tuple[Panel, list[Note]]:
        """The panel up to period `last`, of the cities that were worth a forecast at `origin`.

        `trained_until` and `watched` are those of `TopicEvents.outcomes`.
        """
        mentions = _mentions(self.text).filter(pl.col("period") <= origin)
        records = self.events.records.filter(
            pl.col("end") <= max(origin + 1 - self.events.report_delay, trained_until), holding_at(origin)
        )
        places, notes = self._places(mentions, records)
        locations = places["location"].to_list()
        outcomes, thresholds = self.events.outcomes(locations, trained_until, watched)
        places = places.join(thresholds, "location", "left", maintain_order="left")
        if outcomes["value"].count():
            places = places.with_columns(self.locator.populations(locations))
        if unrecorded := sorted(set(locations) - set(outcomes.drop_nulls("event")["location"].unique())):
            text = "These locations have no usable record, so their forecasts borrow from the rest"
            notes.append(self.topic.info(f"{text}: {listing(unrecorded, 5)}."))
        first = self.events.periods.start
        if self.text_periods:
            first = int(
                np.clip(self.text_periods.start, first - round(TEXT_BEFORE_DAYS / self.events.clock.days), first)
            )
        neighbours = self.locator.neighbours(locations) if self.neighbours is None else self.neighbours
        periods = range(min(first, last), last + 1)
        panel = build_panel(
            *(self.events.clock, periods, places, self.text, outcomes, neighbours),
            series={name: (cells, self.topic.series[name].delay) for name, cells in self.series.items()},
            plans=self.plans if "plans" in self.topic.signals else None,
            is_list=self.events.is_list,
        )
        return panel, notes

    def first_seen(self, panel: Panel) -> Floats | None:
        """For a list, the steps from which each location's first post and first event were known: (2, locations)."""
        if not self.events.is_list:
            return None
        locations = pl.DataFrame({"location": panel.locations})
        published = self.events.records.with_columns(period=pl.max_horizontal("period", "since"))
        firsts = [
            locations.join(
                table.group_by("location").agg(pl.col("period").min()), "location", "left", maintain_order="left"
            )
            for table in (_mentions(self.text), published)
        ]
        return np.nan_to_num([first["period"].to_numpy() - panel.first for first in firsts], nan=np.inf)

    def _places(self, mentions: pl.DataFrame, records: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
        labels = sorted({*locations_with_text(self.text), *self.events.locations})
        places = self.locator.describe(labels)
        if self.locator.level == "as-given":
            return places, []
        recorded = self.locator.describe(self.events.whole_file["location"].drop_nulls().unique().to_list())
        places = places.filter(pl.col("country").is_in(recorded["country"].implode()))
        if self.locator.level != "city":
            return places, []
        mentioned = mentions.group_by("location").agg(pl.col("count").sum()).filter(pl.col("count") >= LEAST_MENTIONS)
        with_events = records.group_by("location").agg(pl.col("end").n_unique()).filter(pl.col("end") >= LEAST_EVENTS)
        watched = self.locator.match(list(self.watch), labels).drop_nulls().to_list() if self.watch else []
        cities = places.filter(pl.col("location").is_in([*mentioned["location"], *with_events["location"], *watched]))
        if cities.height == places.height:
            return cities, []
        text = (
            f"Forecasts cover the {cities.height:,} cities with at least {LEAST_EVENTS} records or {LEAST_MENTIONS} "
            f"mentions of the topic in training, and leave out {places.height - cities.height:,} more."
        )
        return cities, [self.topic.info(text)]


def locations_with_text(text: TopicText | None) -> list[str]:
    return _mentions(text)["location"].unique().sort().to_list()


def _mentions(text: TopicText | None) -> pl.DataFrame:
    """Keyword counts by period and location, with a row for every location that has posts of any kind."""
    columns = {name: schema.COUNTS[name] for name in ("period", "location", "count")}
    tables = [] if text is None else [text.counts] if text.volumes is None else [text.counts, text.volumes]
    return schema.stack((schema.conform(table, columns) for table in tables), columns).drop_nulls("location")
