"""A run as it would have been at an earlier time. It replaces the outputs and the last results, and nothing else."""

from datetime import datetime
from pathlib import Path

from groundswell.core.clock import micros
from groundswell.core.errors import InputError
from groundswell.core.parallel import Workers
from groundswell.core.results import Results
from groundswell.core.words import time_of
from groundswell.pipeline.ingest import Pending, find_pending, ingest
from groundswell.pipeline.run import update
from groundswell.pipeline.saved import save_results
from groundswell.settings import Settings
from groundswell.store import Store
from groundswell.store.past import as_of


def replay(folder: Path, settings: Settings, store: Store, workers: Workers, until: datetime) -> Results:
    ingest(settings, find_pending(folder, settings, store), store, workers)
    with as_of(store, until, settings.clock) as past:
        if (store.manifest.posts and not past.manifest.posts) or micros(until) < store.manifest.expired_before:
            raise InputError(
                f"The store holds no post from before {time_of(settings.clock, until)}. Give --until a later time."
                " `groundswell status` says when the posts begin."
            )
        store.cache.clear("written")
        results = update(folder, settings, past, workers, Pending(), until=until)
    save_results(results, store.cache)
    return results
