"""The step that writes `out/`, and knows whether it is up to date."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from groundswell.core.clock import Clock
from groundswell.core.files import UNFINISHED, atomic, fingerprint
from groundswell.core.notes import Note
from groundswell.core.results import Results
from groundswell.pipeline import saved
from groundswell.pipeline.folders import OUT, named_file
from groundswell.settings import Settings
from groundswell.store import Inbox, Store, code_version, marks

_OUTPUTS = ("alerts.csv", "forecasts.csv", "keywords.csv", "alerts.geojson", "forecasts.geojson", "report.html")
_PLANS = "plans.csv"  # unless `privacy.gatherings` is off


def outside_state(folder: Path, settings: Settings, store: Store, expiring: bool) -> str:
    """A fingerprint of all that the results depend on besides the store. Take it before reading any of that."""
    now, paths = datetime.now(UTC), [named_file(folder, name) for name in settings.side_files()]
    return fingerprint(
        settings.model_dump(exclude={"notify", "compute"}),
        [_stamp(path) for path in paths],
        # Forecasts go on by the clock when their sources stop, so a new period counts as a change.
        [settings.clock_of(name).period(now) for name, topic in settings.topics.items() if topic.events],
        list(Inbox(store.root).quiet(settings.collect.quiet_minutes, now)),
        settings.privacy.retention_days and expiring and Clock("day", settings.timezone).period(now),
        code_version(),
        folder.name,
    )


def _stamp(path: Path) -> object:
    """Changes with a file, or with any file in a folder."""
    if path.is_dir():
        return [(file.name, _stamp(file)) for file in sorted(path.iterdir())]
    return path.exists() and (path.stat().st_size, path.stat().st_mtime_ns)


def written_results(folder: Path, settings: Settings, store: Store, outside: str) -> Results | None:
    """The results that `out/` shows, if nothing has changed since."""
    if marks.waiting(store.root):
        return None
    names = (*_OUTPUTS, _PLANS) if settings.privacy.gatherings else _OUTPUTS
    if _receipt(store, outside).exists() and all((folder / OUT / name).exists() for name in names):
        return saved.load_results(settings, store.cache)
    return None


def write(
    results: Results, folder: Path, store: Store, outside: str, with_backtest: bool, expired: list[Note]
) -> Results:
    """Returns the results with the `failures` of writing them. What has `expired` is said only this once."""
    from groundswell.output.files import write_outputs  # the report's libraries are slow to import

    store.cache.clear("written")
    for leftover in (folder / OUT).rglob(UNFINISHED):
        leftover.unlink()
    failures = write_outputs(results.with_notes(expired), folder / OUT, backtest=with_backtest)
    saved.save_results(results, store.cache)
    if not failures:
        with atomic(_receipt(store, outside)) as temporary:
            temporary.touch()
    return replace(results.with_notes(expired), failures=failures)


def withdraw(folder: Path) -> None:
    """Delete the outputs that may show posts. One that cannot be deleted is reported when it is written again."""
    for name in (*_OUTPUTS, _PLANS):
        with suppress(OSError):
            (folder / OUT / name).unlink()


def _receipt(store: Store, outside: str) -> Path:
    """An empty cache entry, whose name says from what the outputs were written."""
    manifest = store.manifest
    contents = [day.content for day in manifest.days.values()]
    state = (contents, manifest.inputs, manifest.cutoff)
    kept = [manifest.kept.get(name) for name in ("coverage", "marks", "handles")]
    return store.cache.path("written", "from", fingerprint(state, kept, outside), "")
