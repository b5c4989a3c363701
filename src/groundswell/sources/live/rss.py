"""Polls RSS and Atom feeds. Each is a source of its own, with its own coverage, and its failure stops no other."""

import logging
import os
import re
import threading
import time
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.files import fingerprint
from groundswell.core.words import count, plain
from groundswell.sources.live.fetching import THREAD_NAME, Answer, Limits, fetch, web_address
from groundswell.sources.live.items import Items
from groundswell.sources.live.network import Dropped
from groundswell.sources.live.pacing import Pace
from groundswell.sources.live.recorder import SECOND, Recording
from groundswell.sources.live.stopping import TICK, Stop, Stopped
from groundswell.sources.posts import rss
from groundswell.sources.posts.records import Post

log = logging.getLogger(__package__)

# All set by judgement.
_THREADS = 16
_BURST, _PER_SECOND = 10, 1  # requests to one host
_MOST_DOUBLINGS = 3  # of the wait after failures in a row
_OUTAGE_POLLS, _OUTAGE_SECONDS = 3, 3600  # a pause longer than both is an outage
_SHORTEST_SECRET = 12  # characters of a part of a query, with its key
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Options:
    """The `[collect.rss]` settings."""

    feeds: list[str] | dict[str, str]
    poll_seconds: float
    timeout_seconds: float
    max_megabytes: float
    backlog_days: float


class _Feed:
    """One URL: when it is due, and what its answers hold."""

    def __init__(self, number: int, name: str | None, setting: str, recording: Recording, options: Options) -> None:
        for variable in _VARIABLE.findall(setting):
            if not os.environ.get(variable):
                raise InputError(f"Feed {number} needs the environment variable {variable}. Set it.")
        if not (url := web_address(_VARIABLE.sub(lambda match: os.environ[match[1]], setting).strip())):
            raise InputError(f"The address of feed {number} is not valid. Write it like https://example.org/news.xml.")
        self.url, self._name, self._options = url, name, options
        self._secrets = [part for part in url.query.decode().split("&") if len(part) >= _SHORTEST_SECRET]
        self._secrets += [os.environ[variable] for variable in _VARIABLE.findall(setting)]
        self.source = f"rss:{url.host}#{fingerprint(setting)[:6]}"
        self._label = f"Feed {number} ({self.source})"
        outage = max(_OUTAGE_POLLS * options.poll_seconds, _OUTAGE_SECONDS)
        self.items = Items(recording, self.source, options.backlog_days, outage)
        self.request: Future[Answer] | None = None
        self.due, self.answered, self._failures = 0.0, False, 0
        self.failure: str | None = None  # of the last poll

    def resume(self) -> None:
        self.items.resume()
        if (wait := self.items.position.rest_until / SECOND - time.time()) > 0:
            self._fail(Dropped("The server has asked for a rest.", wait), least=0)

    def finish(self, request: Future[Answer]) -> None:
        """Record the outcome of a poll."""
        try:
            answer = request.result()
            items = None if answer.body is None else self._items_in(answer.body, answer.charset)
            self.items.take(items, answer.conditions)
        except Dropped as error:
            self._fail(error, self._options.poll_seconds * 2 ** min(self._failures, _MOST_DOUBLINGS))
        except InputError as error:  # its dates need a setting
            self._fail(Dropped(str(error)), self._options.poll_seconds)
        else:
            self.answered, self.failure, self._failures = True, None, 0
            self.due = time.monotonic() + self._options.poll_seconds
        self.items.recorder.save()

    def _items_in(self, body: bytes, charset: str | None) -> list[Post]:
        try:
            document = rss.parse(body, charset)
        except rss.Malformed as error:
            raise Dropped(f"It {error}.") from None
        if document.is_cut or (document.flaw and not document.items):
            raise Dropped(f"It {document.flaw or 'is cut off'}.")
        for item in document.items:
            item.author = item.author or document.name or self.url.host
            item.community = self._name or item.community or self.url.host
            item.url = item.url if item.url and self._is_harmless(item.url) else None
            item.links = list(filter(self._is_harmless, item.links))
        if not self.answered and document.items:
            log.info("%s is the community %r.", self._label, plain(document.items[0].community or "", 200))
        if not self.answered and document.flaw:
            log.warning("%s %s, so some of its text may be misread.", self._label, document.flaw)
        return document.items

    def _is_harmless(self, link: str) -> bool:
        """A private feed may repeat its secret in its links."""
        return not any(secret in link for secret in self._secrets)

    def _fail(self, error: Dropped, least: float) -> None:
        wait = max(error.wait, least)
        self.due, self._failures, self.failure = time.monotonic() + wait, self._failures + 1, f"{self._label}: {error}"
        if error.wait:
            self.items.position.rest_until = int((time.time() + error.wait) * SECOND)
        log.warning("%s Trying again in %.1f s.", self.failure, wait)


def poll_feeds(recording: Recording, stop: Stop, given_url: str | None, **settings: Any) -> str:
    """Poll until it is time to stop, and say what was written. If no feed ever answered, raise their failures."""
    options = Options(**settings)
    feeds = _feeds(recording, options, given_url)
    with ExitStack() as closing:
        for feed in feeds:
            closing.enter_context(recording.inbox.claim(feed.source))
            feed.resume()
        threads, cancelled = closing.enter_context(ThreadPoolExecutor(_THREADS, THREAD_NAME)), threading.Event()
        closing.callback(cancelled.set)
        limits = Limits(options.timeout_seconds, int(options.max_megabytes * 1e6))
        paces = defaultdict[str, Pace](lambda: Pace(_BURST, _PER_SECOND))
        with suppress(Stopped):
            while True:
                for feed in sorted(feeds, key=lambda feed: feed.due):
                    if feed.request and feed.request.done():
                        feed.finish(feed.request)
                        feed.request = None
                        stop.check()
                    elif not feed.request and feed.due <= time.monotonic() and not paces[feed.url.host].wait():
                        paces[feed.url.host].note_call()
                        conditions = feed.items.position.conditions
                        feed.request = threads.submit(fetch, feed.url, conditions, limits, cancelled)
                stop.sleep(min(TICK, options.poll_seconds))
    return _summary(feeds)


def _feeds(recording: Recording, options: Options, given_url: str | None) -> list[_Feed]:
    listed = options.feeds
    names = {url: name for name, url in listed.items()} if isinstance(listed, dict) else dict.fromkeys(listed)
    urls = [given_url] if given_url else list(listed.values() if isinstance(listed, dict) else listed)
    if not urls:
        raise InputError('Name some feeds: feeds = ["https://example.org/news.xml"] under [collect.rss], or --url.')
    return [_Feed(urls.index(url) + 1, names.get(url), url, recording, options) for url in dict.fromkeys(urls)]


def _summary(feeds: list[_Feed]) -> str:
    answered = [feed.items.recorder for feed in feeds if feed.answered]
    failures = [feed.failure for feed in feeds if feed.failure]
    if not answered:
        raise GroundswellError(" ".join(["Nothing was collected.", *(failures or ["No feed answered in time."])]))
    written, seen = sum(one.written for one in answered), sum(one.seen_in_all for one in answered)
    among = f", of {seen:,} seen" if seen > written else ""
    lines = [f"Wrote {count(written, 'post')} from {count(len(answered), 'feed')} to the inbox{among}."]
    for which in sorted({which for one in answered for which in +one.left_out}):
        lines.append(f"Left out {count(sum(one.left_out[which] for one in answered), 'item')} {which}.")
    return "\n".join([*lines, *failures])
