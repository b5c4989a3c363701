"""Opens a workspace that an earlier release wrote."""

from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from groundswell.core.clock import Clock
from groundswell.core.errors import InputError
from groundswell.core.parallel import Workers
from groundswell.core.schema import ALERTS, conform
from groundswell.output.notify.record import all_keys
from groundswell.pipeline.folders import OUT
from groundswell.pipeline.ingest import reading_fingerprint
from groundswell.settings import Settings
from groundswell.sources import list_files, read_batches
from groundswell.sources.posts.batch import Batch
from groundswell.store import Store, kept_alerts, marks, upgrade
from groundswell.store.key import another_key, load_key
from groundswell.store.origins import origin_of
from groundswell.store.pseudonyms import pseudonymise
from groundswell.store.store import scan_posts


def upgrade_workspace(folder: Path, settings: Settings, store: Store, workers: Workers) -> None:
    """From format 1, which kept no alerts: those that were sent or marked are taken from its last results."""
    clock = settings.clock
    _refuse_another_key(folder, settings, store)
    upgrade.upgrade(store, workers)
    if ids := all_keys(store) | set(marks.current(store, ALERTS.to_frame())["id"]):
        alerts = _last_alerts(folder, clock, store)
        ids.update(marks.current(store, alerts)["id"])
        kept_alerts.keep(store, alerts, ids, clock, alerts.select(pl.max("period")).item())
    store.commit()


def _refuse_another_key(folder: Path, settings: Settings, store: Store) -> None:
    """Format 1 has no digest of its key. But under another, the posts of a file that it read get other ids."""
    manifest, post = store.manifest, ["time", "text", "location", "latitude", "longitude", "place"]
    with suppress(InputError):  # it is raised again when the files are read
        listed = list_files(settings.posts.files, folder)
        same_size = [
            file
            for file in listed
            if file.name in manifest.inputs and manifest.inputs[file.name].stamp.startswith(f"{file.size}-")
        ]
        for file in same_size[-1:] if reading_fingerprint(settings) == manifest.read_with else []:
            batch = next(read_batches(file, settings.table_options, settings.posts.columns), Batch())
            read = pseudonymise(batch.posts, load_key(store.root)).lazy().select("id", *post)
            stored = scan_posts(store.root, store.post_files()).filter(origin=pl.lit(origin_of(file.name), pl.UInt64))
            same_id = stored.join(read, post, nulls_equal=True).select(pl.col("id") == pl.col("id_right")).collect()
            if same_id.height and not same_id.to_series().any():
                raise another_key(store.root)


def _last_alerts(folder: Path, clock: Clock, store: Store) -> pl.DataFrame:
    """From the cache, which has their charts and examples too, or else from alerts.csv."""
    for path in store.cache.folder.glob("results/all-*.zip"):
        with suppress(BadZipFile), ZipFile(path) as archive:
            return conform(pl.read_ipc(archive.read("alerts")), ALERTS)
    path = folder / OUT / "alerts.csv"
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):  # it may have been edited or deleted
        rows = pl.read_csv(path, infer_schema=False, glob=False)
        time = pl.col("date").str.to_datetime(time_zone=clock.timezone)
        lists = pl.col("locations", "terms").str.split(";").fill_null([])
        return conform(rows.with_columns(lists, period=clock.of_times(time)), ALERTS)
    return ALERTS.to_frame()
