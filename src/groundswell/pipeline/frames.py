"""Query expansion, detection and announced gatherings on a frame of posts, without a workspace."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any
from warnings import warn

import polars as pl

from groundswell.core.clock import Clock, localise
from groundswell.core.errors import InputError
from groundswell.core.kinds import KINDS
from groundswell.core.parallel import Result, Workers, runs_of
from groundswell.core.results import SHOWN_POSTS, Results
from groundswell.core.schema import CANDIDATES, PLACES, POSTS, conform, stack
from groundswell.detect.alerts import raise_alerts, ranking_periods
from groundswell.detect.muting import mute_posts
from groundswell.detect.protocol import Summary
from groundswell.detect.registry import make_detector
from groundswell.output.tables import alerts_table
from groundswell.pipeline.area import locator_for
from groundswell.pipeline.details import details_from, with_details, with_location_as_site
from groundswell.pipeline.detect import as_counted
from groundswell.pipeline.examples import quotable, shown, with_ids
from groundswell.pipeline.gatherings import with_gatherings
from groundswell.pipeline.history import ready_periods
from groundswell.pipeline.levels import mostly_labelled
from groundswell.pipeline.periods import BatchPlacer, batches_of
from groundswell.pipeline.plans import located, read_plans, with_venues
from groundswell.pipeline.reading import distinct_posts
from groundswell.pipeline.summaries import summarise_each
from groundswell.places import Locator
from groundswell.settings import Settings, validate
from groundswell.settings.base import listed
from groundswell.store.pseudonyms import pseudonymise
from groundswell.store.siphash import keyed_hashes
from groundswell.text.counts import count_topic
from groundswell.text.period import PeriodPosts
from groundswell.text.topic_text import TOPIC_TABLE, Query, keywords_of

_KEY = bytes(16)  # the hashes never leave this module


def expand_query(
    posts: Any,
    seeds: str | Sequence[str],
    *,
    exclude: str | Sequence[str] = (),
    period: str = "day",
    timezone: str = "UTC",
) -> pl.DataFrame:
    """Each period's dynamic keywords: the twenty words that go most with the seeds.

    Parameters
    ----------
    posts : Polars or pandas frame
        With `time` and `text`, and any other columns of `read_posts`. Replies and authors are used where given.
    seeds, exclude : words and phrases
        The query, and what keeps a post from counting.

    Returns
    -------
    A frame of `date`, `rank`, `term` and `weight`.
    """
    topic = {"seeds": listed(seeds), "exclude": listed(exclude)}
    settings = validate({"period": period, "timezone": timezone, "topics": {"query": topic}}, "expand_query")
    if not topic["seeds"]:
        raise InputError("expand_query needs at least one seed word.")
    clock, query = Clock(settings.period, timezone), Query(tuple(topic["seeds"]), (), tuple(topic["exclude"]))
    stored = _as_stored(posts, clock)
    with Workers() as workers:
        _, tables = _in_batches(
            lambda part: count_topic(part, query).table, stored, clock, Locator("as-given"), workers
        )
    keywords = keywords_of(stack(tables, TOPIC_TABLE))
    return keywords.select(clock.dates(pl.col("period")).alias("date"), "rank", "term", "weight")


def detect_events(
    posts: Any,
    *,
    alerts_per_day: float = 1,
    period: str = "day",
    timezone: str = "UTC",
    level: str | None = None,
    countries: str | Sequence[str] = (),
    kinds: str | Sequence[str] = KINDS,
    mute: str | Sequence[str] = (),
    method: str = "default",
) -> pl.DataFrame:
    """The alerts that `groundswell run` would raise on these posts. The keywords are the settings of those names.

    Parameters
    ----------
    posts : Polars or pandas frame
        With `time` and `text`, and any other columns of `read_posts`. Times without a zone are in `timezone`.

    Returns
    -------
    A row for each alert and period, with the columns of `alerts.csv` and a few `examples`.
    """
    detect = {"alerts_per_day": alerts_per_day, "kinds": listed(kinds), "mute": listed(mute), "method": method}
    places = {"level": level, "countries": listed(countries)}
    settings = validate({"period": period, "timezone": timezone, "detect": detect, "places": places}, "detect_events")
    clock = Clock(settings.period, timezone)
    stored = _as_stored(posts, clock)
    locator = locator_for(settings.places, mostly_labelled(stored["location"].count(), stored.height))
    candidates, scanned, locations, neighbours = _scan(stored, clock, locator, settings)
    alerts = raise_alerts(candidates, scanned, clock, alerts_per_day, neighbours, settings.detect.kinds)
    alerts = with_details(alerts, details_from(stored.lazy(), alerts, locator, locations))
    alerts = with_location_as_site(alerts, locator.describe(locations))
    alerts = as_counted(alerts, stored["author"].count(), stored.height)
    lists = alerts["examples"].to_list()
    examples = shown(quotable(stored.filter(with_ids(lists)), lists))
    texts = dict(examples.select("id", "text").iter_rows())
    table = alerts_table(Results("", datetime.now(UTC), clock, locator.area, alerts=alerts))
    by_row = {
        (id, score): [texts[post] for post in ids or [] if post in texts][:SHOWN_POSTS]
        for id, score, ids in alerts["id", "score", "examples"].iter_rows()
    }
    shown_posts = [by_row[row] for row in table["id", "score"].iter_rows()]
    return table.with_columns(examples=pl.Series(shown_posts, dtype=pl.List(pl.String)))


def find_plans(
    posts: Any, timezone: str = "UTC", *, level: str | None = None, countries: str | Sequence[str] = ()
) -> pl.DataFrame:
    """The posts that announce a protest, march, rally, strike, vigil or blockade for their own day or a later one.

    Parameters
    ----------
    posts : Polars or pandas frame
        With `time` and `text`, and any other columns of `read_posts`.
    timezone : in which the posts' days begin, and of times without a zone.
    level, countries : the settings of those names.

    Returns
    -------
    A row per post, in order of time: its `id` (null if it has none) and `time`, the `date` that it names, the `kind`,
    a number that the posts about one `gathering` share, and the `location`, `country`, `state`, `county`, `city`,
    `latitude` and `longitude` as far as they are known.
    """
    settings = validate(
        {"timezone": timezone, "places": {"level": level, "countries": listed(countries)}}, "find_plans"
    )
    days, frame = Clock("day", timezone), _as_frame(posts)
    stored = _as_stored(frame, days)
    locator = locator_for(settings.places, mostly_labelled(stored["location"].count(), stored.height))
    prepared = PeriodPosts.prepare(0, stored, locator)
    plans = with_venues(read_plans(prepared, timezone), locator).remove("called_off")
    day = {"period": days.of_times(pl.col("time"))}
    plans = with_gatherings(located(plans.with_columns(**day), locator, prepared.posts.select("location", **day)))
    ids = (frame["id"] if "id" in frame.columns else pl.Series("id", dtype=pl.String)).drop_nulls().unique()
    own_ids = pl.DataFrame({"id": ids, "hash": keyed_hashes(ids.cast(pl.String), _KEY)})
    plans = plans.rename({"id": "hash"}).join(own_ids, "hash", "left", maintain_order="left")
    return plans.select("id", pl.col("time").dt.convert_time_zone(timezone), "date", "kind", "gathering", *PLACES)


def _scan(
    stored: pl.DataFrame, clock: Clock, locator: Locator, settings: Settings
) -> tuple[pl.DataFrame, list[int], list[str], pl.DataFrame]:
    """The candidates, the periods scanned, the locations, and the neighbours among them."""
    detector = make_detector(settings.detect.method, clock, settings.detect.alerts_per_day)
    locations: set[str] = set()

    def summarise(posts: PeriodPosts) -> list[Summary]:
        mute = settings.detect.mute
        locations.update(posts.posts["location"].drop_nulls().unique())
        return list(summarise_each(detector, posts, {}, mute_posts(posts, mute, _KEY).kept if mute else None))

    with Workers() as workers:
        periods, batches = _in_batches(summarise, stored, clock, locator, workers)
        summaries = dict(zip(periods, chain(*batches), strict=True))
        ready = ready_periods(list(summaries), [], detector.window, detector.warm_up)
        neighbours = locator.neighbours(locations)
        detector = make_detector(settings.detect.method, clock, settings.detect.alerts_per_day, (), neighbours)
        runs = runs_of(ready, workers.count)
        scans = workers.map(lambda run: stack(detector.scan(run, summaries.get), CANDIDATES), runs, "Scanning")
        candidates = stack(scans, CANDIDATES)
    if len(ready) <= ranking_periods(clock):
        needed = detector.warm_up + ranking_periods(clock) + 1
        warn(f"Alerts need posts in {needed} {clock.unit}s, close together; these have {len(summaries)}.", stacklevel=3)
    return candidates, ready, sorted(locations), neighbours


def _as_frame(posts: Any) -> pl.DataFrame:
    return posts.collect() if isinstance(posts, pl.LazyFrame) else pl.DataFrame(posts)


def _as_stored(posts: Any, clock: Clock) -> pl.DataFrame:
    frame = _as_frame(posts)
    if missing := [name for name in ("time", "text") if name not in frame.columns]:
        raise InputError(f"The posts have no column {missing[0]!r} (found: {', '.join(frame.columns)}). Rename it.")
    kind, time = frame.schema["time"], pl.col("time")
    if kind not in (pl.Date, pl.Datetime):
        raise InputError(f"The posts' `time` holds {kind}, not times. Parse it, or read the file with read_posts.")
    if getattr(kind, "time_zone", None) is None:
        time = localise(time.cast(pl.Datetime("us")), clock.timezone)
    try:
        frame = conform(frame.with_columns(time.dt.convert_time_zone("UTC")), POSTS).drop_nulls(["time", "text"])
    except pl.exceptions.InvalidOperationError as error:
        raise InputError(f"A column of the posts has the wrong type. Drop it, or use read_posts. {error}") from None
    content = pl.struct("time", "text", "author", "location", "latitude", "longitude", "place").hash().cast(pl.String)
    frame = frame.with_columns(
        pl.col("id").fill_null(content),
        pl.col("platform").fill_null("table"),
        id_kind=pl.when(pl.col("id").is_null()).then(pl.lit("made")),
    )
    return distinct_posts(pseudonymise(frame, _KEY), stacklevel=4)


def _in_batches(
    use: Callable[[PeriodPosts], Result], posts: pl.DataFrame, clock: Clock, locator: Locator, workers: Workers
) -> tuple[list[int], list[Result]]:
    """The periods in order, and the result for each batch of them."""
    parts = posts.with_columns(period=clock.of_times(pl.col("time"))).partition_by("period", as_dict=True)
    sizes = {period: parts[period,].height for (period,) in sorted(parts)}

    def prepare_and_use(batch: list[int]) -> Result:
        together = pl.concat(parts[period,] for period in batch)
        return use(PeriodPosts.from_pieces([together.rechunk], BatchPlacer(locator, batch[0])))

    return list(sizes), workers.map(prepare_and_use, batches_of(sizes, sizes, workers), "Counting")
