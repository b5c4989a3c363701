"""Fetches a feed within limits on size, time and redirects. Nothing shows its URL, which may hold a secret."""

import asyncio
import logging
import ssl
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address

import httpx

from groundswell.sources.live.network import USER_AGENT, Dropped, rest
from groundswell.sources.live.stopping import TICK

THREAD_NAME = "groundswell-rss"  # begins the name of each thread that fetches
_MOST_REDIRECTS = 5
_LONGEST_REST = 86_400
_HEADERS = {
    "User-Agent": f"{USER_AGENT} (feed reader)",
    "Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, text/xml;q=0.9, */*;q=0.1",
    "Accept-Encoding": "gzip",
}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True)
class Limits:
    seconds: float  # for the whole exchange
    size: int  # in bytes, before and after decompression


@dataclass(frozen=True)
class Answer:
    body: bytes | None  # None if the feed has not changed
    charset: str | None
    conditions: dict[str, str]  # the headers that ask next time whether it has


def web_address(text: str) -> httpx.URL | None:
    """The URL, if it is one of http or https."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and " " not in text and 0 < (url.port or 80) < 65_536:
            return url
    return None


def fetch(url: httpx.URL, conditions: dict[str, str], limits: Limits, cancelled: threading.Event) -> Answer:
    """Raises `Dropped` with the cause of any failure. Call it in a thread that has `THREAD_NAME`."""

    async def in_time() -> Answer:
        # httpx limits only each read, and so not a server that sends a byte now and then.
        request, deadline = asyncio.create_task(_get(url, conditions, limits.size)), time.monotonic() + limits.seconds
        while not (await asyncio.wait([request], timeout=TICK))[0]:
            if cancelled.is_set() or time.monotonic() > deadline:
                raise Dropped(f"It did not arrive within {limits.seconds:g} s.")
        return request.result()

    for name in ("httpx", "httpcore.http11"):
        logging.getLogger(name).addFilter(_is_of_another_thread)
    try:
        return asyncio.run(in_time())
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
        cause = str(error) if isinstance(error, httpx.ConnectError) else ""  # others may quote the server's words
        raise Dropped(f"The connection failed: {cause or type(error).__name__}.") from None


def _is_of_another_thread(record: logging.LogRecord) -> bool:
    return not (record.threadName or "").startswith(THREAD_NAME)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _get(url: httpx.URL, conditions: dict[str, str], most_bytes: int) -> Answer:
    async with httpx.AsyncClient(headers=_HEADERS, verify=_certificates(), timeout=None) as client:
        for _ in range(_MOST_REDIRECTS + 1):  # httpx would read the body of a redirect, whatever its size
            async with client.stream("GET", url, headers=conditions) as response:
                status, headers = response.status_code, response.headers
                if response.has_redirect_location:
                    url = redirected(url, headers["Location"])
                    continue
                if status == httpx.codes.NOT_MODIFIED and conditions:
                    return Answer(None, None, conditions)
                if not response.is_success:
                    raise Dropped(f"The server answered with HTTP {status}.", rest(headers, _LONGEST_REST))
                given = {ask: headers[name] for name, ask in _CONDITIONS.items() if name in headers}
                usable = {ask: value for ask, value in given.items() if value.isascii()}
                return Answer(await _body(response, most_bytes), response.charset_encoding, usable)
    raise Dropped(f"It redirects more than {_MOST_REDIRECTS} times.")


def redirected(url: httpx.URL, location: str) -> httpx.URL:
    """Where a redirect leads, if it may be followed."""
    target = web_address(str(url.join(location)))
    if not target:
        raise Dropped("It redirects to an address that is not http or https.")
    if _is_local(target.host) and not _is_local(url.host):
        raise Dropped("It redirects to a local address.")
    return target


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host.rstrip(".") or host.rstrip(".").endswith((".localhost", ".local", ".internal"))


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    """httpx would decompress without a limit. Some servers compress, and do not say so."""
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        if len(body) > most_bytes:
            break
    is_packed = body.startswith(b"\x1f\x8b") or response.headers.get("Content-Encoding") == "deflate"
    if is_packed and len(body) <= most_bytes:
        body[:] = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, most_bytes + 1)
    if len(body) > most_bytes:
        raise Dropped(f"It is larger than collect.rss.max_megabytes ({most_bytes / 1e6:g}).")
    return bytes(body)
