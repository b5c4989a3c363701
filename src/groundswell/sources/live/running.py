"""Keeps a feed connected until it is time to stop."""

import logging
import random
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any, Protocol

from groundswell.core.errors import GroundswellError, InputError
from groundswell.sources.live.bluesky import Jetstream
from groundswell.sources.live.mastodon import Mastodon
from groundswell.sources.live.network import Dropped, Refused
from groundswell.sources.live.recorder import Recorder, Recording
from groundswell.sources.live.rss import poll_feeds
from groundswell.sources.live.stopping import Stop, Stopped

log = logging.getLogger(__package__)

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 60.0


class Feed(Protocol):
    recorder: Recorder

    def resume(self, position: Any) -> None:
        """Go on from a position that was saved, by this release or an earlier one."""

    def close(self) -> None: ...

    def listen(self) -> None:
        """Record what one connection delivers, until `Dropped` or `Stopped` is raised."""


def run_feed(
    service: str,
    options: Mapping[str, Any],
    recording: Recording,
    url: str | None = None,
    seconds: float | None = None,
    until: Callable[[], bool] = lambda: False,
) -> str:
    """Collect until SIGTERM or SIGINT, for `seconds`, or until `until()` holds. Returns a sentence on what was written.

    A lost connection is retried without end. If the server was never reached, the end raises the last failure.
    """
    if seconds is not None and not seconds > 0:
        raise InputError(f"--seconds should be greater than 0, not {seconds:g}.")
    with Stop(seconds, until) as stop:
        return COLLECTORS[service](recording, stop, url, **options)


def _follow(connect: Callable[..., Feed], recording: Recording, stop: Stop, url: str | None, /, **options: Any) -> str:
    feed = connect(recording, stop, url, **options)
    with recording.inbox.claim(feed.recorder.source), closing(feed):
        if position := feed.recorder.resume():
            feed.resume(position)
        failure = _keep_listening(feed, stop)
    if failure and not feed.recorder.reached:
        raise GroundswellError(f"Nothing was collected. {failure}")
    return feed.recorder.summary()


def _keep_listening(feed: Feed, stop: Stop) -> Dropped | None:
    """Returns the last failure, if there was any."""
    recorder, failure, wait = feed.recorder, None, _FIRST_WAIT
    with suppress(Stopped):
        while True:
            seen = recorder.seen_in_all
            try:
                feed.listen()
            except Dropped as dropped:
                failure = dropped
            if isinstance(failure, Refused) and not recorder.reached:
                raise InputError(str(failure))
            recorder.save()
            wait = _FIRST_WAIT if recorder.seen_in_all > seen else min(2 * wait, _LONGEST_WAIT)
            pause = max(wait * random.uniform(0.5, 1), failure.wait if failure else 0)
            log.warning("%s Trying again in %.1f s.", failure, pause)
            stop.sleep(pause)
    recorder.save()
    return failure


# Each takes a `Recording`, a `Stop`, the URL given on the command line, and the keys of its `[collect.NAME]` settings.
COLLECTORS: dict[str, Callable[..., str]] = {
    "bluesky": partial(_follow, Jetstream),
    "mastodon": partial(_follow, Mastodon),
    "rss": poll_feeds,
}
