"""A workspace from Python: all that the commands do."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime
from functools import wraps
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import polars as pl

from groundswell.core.answers import Explanation, Found, Story
from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.parallel import Progress, Workers
from groundswell.core.results import Results
from groundswell.output.tables import alerts_table, forecasts_table, quantiles_table
from groundswell.pipeline.compiling import compiling_ahead
from groundswell.pipeline.folders import REPORT, STORE
from groundswell.pipeline.forget import Request, forget
from groundswell.pipeline.ingest import Pending, find_pending, ingest
from groundswell.pipeline.notify import send_test
from groundswell.pipeline.queries.arguments import When, read_span
from groundswell.pipeline.replay import replay
from groundswell.pipeline.run import run, update
from groundswell.pipeline.saved import load_results
from groundswell.pipeline.write import withdraw
from groundswell.settings import Settings, load_settings
from groundswell.store import Inbox, Store, marks
from groundswell.store.manifest import FORMAT
from groundswell.store.repair import UNREADABLE, repair

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Busy(GroundswellError):
    """Another command holds the store's lock."""


def _repairing(
    method: Callable[Concatenate["Workspace", Arguments], Result],
) -> Callable[Concatenate["Workspace", Arguments], Result]:
    """After a failure of unknown cause, rebuild a damaged cache and try again, or name the damaged file."""

    @wraps(method)
    def attempt(workspace: "Workspace", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(workspace, *args, **kwargs)
        except GroundswellError:
            raise
        except UNREADABLE:
            if not repair(Store(workspace.folder / STORE)):
                raise
        return method(workspace, *args, **kwargs)

    return attempt


class Workspace:
    """A folder with a `groundswell.toml`, which each call reads anew.

    Parameters
    ----------
    folder : path
    executor : concurrent.futures.Executor, optional
        Runs the tasks, in place of this machine's threads or the settings' Dask scheduler.
    progress : callable, optional
        Called with a step's label, the tasks done, and all its tasks.

    Attributes
    ----------
    results : Results or None
        All that the last `run` or `backtest` found.
    report : Path
        Where they write the report.
    """

    def __init__(
        self, folder: str | PathLike[str] = ".", *, executor: Executor | None = None, progress: Progress | None = None
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        load_settings(self.folder)
        self.report = self.folder / REPORT
        self.results: Results | None = None
        self._executor, self._progress = executor, progress

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    @property
    def posts(self) -> int:
        """How many posts are stored."""
        return Store(self.folder / STORE).manifest.posts

    @contextmanager
    def _writing(self, wait: bool = True) -> Iterator[tuple[Settings, Store, Workers]]:
        settings, store = load_settings(self.folder), Store(self.folder / STORE)
        workers = Workers(settings.compute.scheduler, settings.compute.threads, self._executor, self._progress)

        def on_wait() -> None:
            if not wait:
                raise _Busy(f"{self.folder} has no results until the command that runs there has ended.")
            workers.progress("Waiting for another command", 0, 1)

        with store.writing(on_wait), compiling_ahead(settings.compute.threads), workers:
            if store.manifest.format < FORMAT:
                from groundswell.pipeline.upgrade import upgrade_workspace

                upgrade_workspace(self.folder, settings, store, workers)
            yield settings, store, workers

    @_repairing
    def ingest(self) -> pl.DataFrame:
        """Store new posts. Returns a row for each file read, with the numbers of its posts, and any problem."""
        with self._writing() as (settings, store, workers):
            return ingest(settings, find_pending(self.folder, settings, store), store, workers)

    @_repairing
    def run(self, expire: bool = False, until: When | None = None) -> pl.DataFrame:
        """Ingest, scan, forecast, write the outputs and notify. Returns all alerts; `forecasts` has the forecasts.

        If an output cannot be written or a message cannot be sent, the rest is done, and `GroundswellError` is raised.
        `expire` lets retention drop posts after the newest ones have leapt ahead. With `until` it runs as if it were
        then: it writes the outputs, but sends, expires and records nothing.
        """
        if until and expire:
            raise InputError("A run with --until expires nothing. Leave out --expire.")
        with self._writing() as (settings, store, workers):
            if until:
                then = read_span(until, settings.timezone)[0]
                return alerts_table(self._finish(replay(self.folder, settings, store, workers, then)))
            return alerts_table(self._finish(run(self.folder, settings, store, workers, expire)))

    def _finish(self, results: Results) -> Results:
        self.results = results
        if results.failures:
            raise GroundswellError("\n".join(results.failures))
        return results

    @_repairing
    def backtest(self) -> pl.DataFrame:
        """Ingest, replay the past, and write the outputs. Returns the scores of each topic, method and lead.

        If a topic or the detectors cannot be scored, it raises `InputError` once the rest is written and in `results`.
        """
        self.results = None
        with self._writing() as (settings, store, workers):
            if not settings.backtest.events and not any(topic.events for topic in settings.topics.values()):
                raise InputError(
                    "There is nothing to backtest. Give a topic its `events` to score forecasts, or set `events` under"
                    " [backtest] to score the detectors."
                )
            pending = find_pending(self.folder, settings, store)
            results = self._finish(
                update(self.folder, settings, store, workers, pending, with_backtest=True, expiry="checked")
            )
        if refusals := results.backtest.refusals["text"].to_list():
            raise InputError("\n".join(refusals))
        return results.backtest.scores

    def alerts(self, place: str | None = None, kind: str | None = None, since: When | None = None) -> pl.DataFrame:
        """A row for each alert and period, as in `alerts.csv`. Like all that only reads, it waits for no other command.

        A place includes the places inside it, and an alert's site counts too.
        """
        if not (place or kind or since):
            return alerts_table(self.last_results())
        from groundswell.pipeline.queries.alerts import matching

        return self._answer(matching, place, kind, since)

    def show(self, id: str) -> Story:
        """An alert over all its periods and places, with all its posts in order of time."""
        from groundswell.pipeline.queries.alerts import show

        return self._answer(show, id)

    def search(
        self,
        words: str | Sequence[str] = "",
        place: str | None = None,
        kind: str | None = None,
        since: When | None = None,
        until: When | None = None,
        *,
        limit: int = 50,
        offset: int = 0,
    ) -> Found:
        """The posts with all these words: their counts, and a page of them from the newest back.

        Words in quotes are a phrase. A date as `until` includes that day.
        """
        from groundswell.pipeline.queries.search import search

        return self._answer(search, words, place, kind, since, until, limit, offset)

    def why(self, place: str, date: When, word: str | None = None) -> Explanation:
        """Why a word or a kind raised an alert there and then, or none. Without one, what stood out most."""
        from groundswell.pipeline.queries.why import why

        return self._answer(why, place, date, word)

    @_repairing
    def _answer(self, query: Callable[..., Result], *arguments: object) -> Result:
        """Ask again whenever another command has replaced files beneath the query."""
        from groundswell.pipeline.queries.snapshot import Snapshot

        while True:
            results, store = self.last_results(), Store(self.folder / STORE)
            try:
                return query(Snapshot(self.folder, load_settings(self.folder), results, store), *arguments)
            except GroundswellError:
                raise
            except UNREADABLE:
                if Store(store.root).manifest.commits == store.manifest.commits:
                    store.check()
                    raise

    def forecasts(self) -> pl.DataFrame:
        """Every forecast issued so far, as in `forecasts.csv`. It waits for no other command."""
        return forecasts_table(self.last_results())

    def quantiles(self, backtest: bool = False) -> pl.DataFrame:
        """The quantiles of the forecasts issued, or of the last backtest's: a row for each."""
        return quantiles_table(self.last_results(), backtest)

    @_repairing
    def last_results(self) -> Results:
        """All that the last run found, but for the example posts. Where the cache lacks it, it is made again."""
        if results := load_results(load_settings(self.folder), Store(self.folder / STORE).cache):
            return replace(results, marks=marks.latest(self.folder / STORE, results.alerts))
        with self._writing(wait=False) as (settings, store, workers):
            return update(self.folder, settings, store, workers, Pending())

    def collect(self, service: str, url: str | None = None, seconds: float | None = None) -> str:
        """Collect from `bluesky`, `mastodon` or `rss` for `seconds`, or until interrupted. Says what was written."""
        from groundswell.pipeline.collect import collect

        return collect(self.folder, service, url, seconds)

    @_repairing
    def status(self) -> dict[str, Any]:
        """What is stored, where the gaps are, and when each collector last saw a post."""
        from groundswell.pipeline.status import status

        return status(load_settings(self.folder), self.folder / STORE)

    def serve(self, port: int = 8000, host: str = "127.0.0.1", allow_hosts: str | Sequence[str] = ()) -> None:
        """Serve the desk until Ctrl+C. Port 0 takes any free one, and `allow_hosts` names a reverse proxy's hosts.

        With those, or on any address but loopback, the environment variable GROUNDSWELL_DESK_SECRET must be set.
        """
        from groundswell.desk.server import Desk

        with Desk(self.folder, host, port, [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts) as desk:
            with suppress(_Busy):
                if self.posts or self.report.exists():
                    self.last_results()  # they are made again if the cache has lost them
            desk.run()

    def mark(
        self, alert: str, right: bool | marks.Judgement, note: str | None = None, analyst: str | None = None
    ) -> None:
        """Record whether the alert with this id was right, or "irrelevant" though true. The alert then stays as it is.

        It waits for no other command. If one is running, the outputs show the mark by the next run.
        """
        judgement = right if isinstance(right, str) else "right" if right else "wrong"
        marks.record(self.folder / STORE, shown := self.last_results(), alert, judgement, note, analyst)
        if not shown.until:  # a replay goes on until the next run
            self._write_outputs_unless_busy()

    @_repairing
    def _write_outputs_unless_busy(self) -> None:
        with suppress(_Busy), self._writing(wait=False) as (settings, store, workers):
            self._finish(update(self.folder, settings, store, workers, Pending()))

    @_repairing
    def forget(
        self,
        author: str | None = None,
        before: date | None = None,
        file: str | PathLike[str] | None = None,
        *,
        dry_run: bool = False,
    ) -> int:
        """Remove an author's posts, all before a date, or those that only one file brought. Returns how many.

        With `dry_run`, they are only counted.
        """
        request = Request(
            author, before.date() if isinstance(before, datetime) else before, fspath(file) if file else None
        )
        request.check()
        with self._writing() as (settings, store, workers):
            pending = Pending(published=Inbox(store.root).waiting())
            if request.file and not all(entry.stamp for entry in store.manifest.inputs.values()):
                pending = find_pending(self.folder, settings, store)  # it is not known yet which posts files share
            ingest(settings, pending, store, workers)
            removed = forget(request, self.folder, settings.clock, store, workers)
            if dry_run:
                return removed
            withdraw(self.folder)
            for kind in ("candidates", "details", "results"):
                store.cache.clear(kind)
            store.commit()
            self.results = None
            try:
                if self.report.parent.exists():
                    self._finish(update(self.folder, settings, store, workers, Pending()))
            except GroundswellError as error:
                raise type(error)(
                    f"The posts are removed ({removed:,}). `run` will write the outputs again once this is mended:"
                    f" {error}"
                ) from None
        return removed

    @_repairing
    def send_digest(self) -> None:
        """Send a digest now, whatever the schedule."""
        with self._writing() as (settings, store, workers):
            send_test(settings, update(self.folder, settings, store, workers, Pending()), self.report, store)
