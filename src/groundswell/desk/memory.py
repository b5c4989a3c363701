"""Keeps the last run's results in memory, with all that is made from them, until a run or a mark replaces them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

import polars as pl

from groundswell.core import words
from groundswell.core.errors import GroundswellError
from groundswell.core.files import fingerprint
from groundswell.core.results import Backtest, Results
from groundswell.output import episodes
from groundswell.output.headlines import notes
from groundswell.output.report.page import contents
from groundswell.output.report.size_limits import SizeLimits
from groundswell.output.report.timeline import timeline
from groundswell.pipeline.folders import STORE
from groundswell.pipeline.queries.mute_offer import MuteOffer, mute_offer
from groundswell.pipeline.saved import load_results
from groundswell.pipeline.workspace import Workspace
from groundswell.settings import load_settings
from groundswell.store import Cache, marks

_LOOK_SECONDS = 0.5  # between looks for a new run, which cost a few calls of `stat`
_STATUS_SECONDS = 30  # between checks of the sources and the scheduler, which list the whole store


class NoResults(GroundswellError):
    """No run has ended yet, or `forget` has withdrawn its results."""


@dataclass
class Run:
    results: Results

    @cached_property
    def report(self) -> dict[str, Any]:
        """The values of the report's templates, but for its alerts, of which the desk makes a page at a time."""
        return contents(self.results, replace(SizeLimits(), alerts=1))

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Each alert's position, hazards first. It does not change as they are judged."""
        ids = episodes.episodes(self.results).sort(~episodes.COMES_FIRST, maintain_order=True)["id"]
        return {id: rank for rank, id in enumerate(ids)}

    @cached_property
    def alert_map(self) -> dict[str, Any]:
        """The data of the report's map, without the forecasts."""
        data, bare = self.report["data"], replace(self.results, backtest=Backtest())
        return data | timeline(bare, data["places"], bare.forecasts.clear(), SizeLimits())


@dataclass
class Shown:
    """What the desk shows at one moment. `results` are the run's, with the marks that were made since."""

    run: Run
    results: Results
    status: dict[str, Any]  # of `Workspace.status`, or a part of it

    @cached_property
    def alerts(self) -> pl.DataFrame:
        """`episodes`, with the number of each one's `places`, whether it is `recent`, and its `group`.

        That is 0 for an unjudged hazard, 1 for another unjudged alert, and 2 once it is judged.
        """
        since = (episodes.latest_period(self.results) or 0) - episodes.RECENT[self.results.clock.unit]
        group = pl.when(pl.col("mark").is_not_null()).then(2).when(episodes.COMES_FIRST).then(0).otherwise(1)
        places = self.results.alerts.group_by("id").agg(places=pl.col("locations").explode().drop_nulls().n_unique())
        alerts = episodes.episodes(self.results).join(places, "id", maintain_order="left")
        return alerts.with_columns(group=group, recent=pl.col("last") > since)

    @cached_property
    def to_check(self) -> list[str]:
        """The ids of the recent alerts that nobody has judged."""
        return self.alerts.filter("recent", pl.col("mark").is_null())["id"].to_list()

    def to_check_after(self, id: str) -> list[str]:
        """The others, from the one that follows this alert round to the one before it."""
        ranks = self.run.ranks
        return sorted(set(self.to_check) - {id}, key=lambda other: (ranks[other] < ranks.get(id, 0), ranks[other]))

    @cached_property
    def judgements(self) -> dict[str, list[dict[str, Any]]]:
        """Each alert's marks, from the latest."""
        found: dict[str, list[dict[str, Any]]] = {}
        for mark in self.results.marks.with_columns(mark=episodes.MARK).reverse().iter_rows(named=True):
            found.setdefault(mark["id"], []).append(mark)
        return found

    @cached_property
    def late(self) -> list[str]:
        """What has gone wrong since the run, or with the runs themselves."""
        sources = [] if self.results.simulated or self.results.until else self.status["quiet"]
        quiet = [f"No recent posts have come from {words.listing(sources)}."] if sources else []
        return [text for text in [*self.status["failures"], *quiet] if text not in notes(self.results, "trouble")]

    @cached_property
    def troubles(self) -> list[str]:
        return [*self.late, *notes(self.results, "trouble")]

    @cached_property
    def version(self) -> str:
        """Tells an open page whether it is up to date."""
        return fingerprint(self.results.made, self.results.marks.height, self.late)


class Memory(Workspace):
    """A workspace whose queries read the results from memory. Posts are never kept, so a deleted one goes at once."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.root = self.folder / STORE
        self._cache, self._lock = Cache(self.root / "derived"), Lock()
        self._shown: Shown | None = None
        self._run_stamp: object = None
        self._marks_stamp: object = None
        self._status: dict[str, Any] = {"failures": [], "quiet": []}

    def current(self) -> Shown:
        """Never older than the files, since each call looks at them."""
        with self._lock:
            run_stamp = _stamp(sorted((self._cache.folder / "results").glob("*.zip")))
            marks_stamp = marks.waiting(self.root), _stamp([self.root / "manifest.json"])
            shown = self._shown if run_stamp == self._run_stamp else None
            if not shown or marks_stamp != self._marks_stamp or shown.status is not self._status:
                run = shown.run if shown else self._load_run()
                results = replace(run.results, marks=marks.latest(self.root, run.results.alerts))
                shown = self._shown = Shown(run, results, self._status)
                self._run_stamp, self._marks_stamp = run_stamp, marks_stamp
            return shown

    def last_results(self) -> Results:
        return self.current().results

    def mute_offer(self, id: str) -> MuteOffer:
        return self._answer(mute_offer, id)

    def _load_run(self) -> Run:
        if results := load_results(load_settings(self.folder), self._cache):
            return Run(results)
        raise NoResults("This page will open once `groundswell run` has ended.")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Meanwhile, prepare each new run's pages before they are asked for, and keep the status up to date."""
        stop = Event()
        thread = Thread(target=self._watch, args=(stop, self._prepare(None)), daemon=True)
        self._warm_up()
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(5)

    def _warm_up(self) -> None:
        """The first query of each sort loads kernels, word lists and the gazetteer, which takes seconds."""
        with suppress(GroundswellError):
            shown = self.current()
            for alert in shown.alerts.filter(pl.col("places") > 0).head(1).iter_rows(named=True):
                self.show(alert["id"])
                self.mute_offer(alert["id"])
                for place in (alert["locations"] or [])[:1]:
                    self.alerts(place)
                    self.why(place, shown.results.clock.start(alert["period"]), "the")

    def _watch(self, stop: Event, prepared: object) -> None:
        while not stop.wait(_LOOK_SECONDS):
            prepared = self._prepare(prepared)

    def _prepare(self, prepared: object) -> object:
        """Returns what was prepared, so that the next call can tell whether there is anything to do."""
        runs = [*(self._cache.folder / "results").glob("*.zip"), self.root / "last-run.json"]
        if (due := (_stamp(runs), time.monotonic() // _STATUS_SECONDS)) == prepared:
            return due
        try:
            if runs[:-1]:
                _ = self.current().run.alert_map
            self._status = self.status()
        except Exception as error:  # the desk must go on, and say so
            if not isinstance(error, GroundswellError):
                logging.getLogger(__name__).exception("The workspace could not be read")
            self._status = {"failures": [words.plain(f"The workspace could not be read: {error}")], "quiet": []}
        return due


def _stamp(paths: list[Path]) -> list[tuple[int, int] | None]:
    """Changes when one of the files is replaced."""

    def of(path: Path) -> tuple[int, int] | None:
        try:
            return (stat := path.stat()).st_ino, stat.st_mtime_ns
        except FileNotFoundError:
            return None

    return list(map(of, paths))
