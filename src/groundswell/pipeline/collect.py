"""Collects a service's live posts into a workspace's inbox."""

from collections.abc import Callable
from pathlib import Path

from groundswell.core.errors import InputError, suggestion
from groundswell.pipeline.folders import STORE
from groundswell.pipeline.inputs import read_query
from groundswell.settings import load_settings
from groundswell.sources.live.matching import TopicFilter
from groundswell.sources.live.recorder import Recording
from groundswell.sources.live.running import COLLECTORS, run_feed
from groundswell.store import Inbox, Store


def collect(
    folder: Path,
    service: str,
    url: str | None = None,
    seconds: float | None = None,
    until: Callable[[], bool] = lambda: False,
) -> str:
    """`run_feed` with the workspace's settings."""
    if service not in COLLECTORS:
        choices = " or ".join(COLLECTORS)
        raise InputError(f"There is no collector {service!r}: choose {choices}.{suggestion(service, COLLECTORS)}")
    folder = folder.resolve()
    settings, store, topics = load_settings(folder), Store(folder / STORE), None
    if settings.collect.keep == "topics":
        queries = [read_query(folder, settings, topic) for topic in settings.topics]
        topics = TopicFilter(word for query in queries for word in (*query.seeds, *query.keywords))
    inbox = Inbox(store.root, settings.posts.keep_links)
    recording = Recording(
        inbox, settings.collect.save_seconds, settings.collect.quiet_minutes, topics, settings.timezone
    )
    return run_feed(service, getattr(settings.collect, service).model_dump(), recording, url, seconds, until)
