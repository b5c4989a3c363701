"""WebSockets, HTTP, and one way to tell of every network failure."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from urllib.parse import SplitResult, urlsplit

import httpx
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from groundswell.core.errors import InputError
from groundswell.core.words import plain
from groundswell.sources.live.stopping import TICK, Stop

USER_AGENT = f"groundswell/{version('groundswell')}"
TIMEOUT = 10.0  # seconds to connect, or to wait for a page
_LONGEST_REST = 900.0


class Dropped(Exception):
    """The connection failed. The message gives the cause, and `wait` the seconds of rest that the server asked for."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(plain(cause, 500))
        self.wait = wait


class Refused(Dropped):
    """The server holds the request itself to be wrong."""


def address(url: str, default_scheme: str, example: str) -> SplitResult:
    """The parts of a server's URL or bare name."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"{default_scheme}://{url}")
        named = parts.hostname and parts.hostname.encode("idna") and not set(parts.netloc) & set(" @")
        if parts.scheme in ("ws", "wss", "http", "https") and named and parts.port != 0:
            return parts
    raise InputError(f"The server's address is not valid. Write it like {example}, without a user's name.")


def with_scheme(parts: SplitResult, family: str) -> SplitResult:
    """The same address for "ws" or "http", encrypted if it was."""
    return parts._replace(scheme=f"{family}s" if parts.scheme in ("wss", "https") else family)


def http_client(headers: Mapping[str, str] = {}) -> httpx.Client:
    logging.getLogger("httpx").addFilter(_names_nobody)
    return httpx.Client(headers={"User-Agent": USER_AGENT, **headers}, timeout=TIMEOUT)


def _names_nobody(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and those of look-ups hold the ids of authors and posts."""
    return not any(part in record.getMessage() for part in ("actor.getProfiles", "/api/v1/statuses"))


def failure(host: str, error: Exception) -> Dropped:
    return Dropped(f"The connection to {host} failed: {str(error) or type(error).__name__}.")


def bad_status(host: str, status: int, headers: Mapping[str, str], body: bytes, remedy: str) -> Dropped:
    """What an HTTP error means. Only a short body is quoted: a long one is a web page."""
    said = f": {body.decode(errors='replace').strip()}" if 0 < len(body) < 250 else ""
    cause = f"{host} answered with HTTP {status}{said.rstrip('.')}."
    if status < 500 and status not in (408, 425, 429):
        return Refused(f"{cause} {remedy}")
    return Dropped(cause, rest(headers))


def rest(headers: Mapping[str, str], longest: float = _LONGEST_REST) -> float:
    """The seconds to wait before the next request, by the server's own clock where it tells the time."""
    prefix = "X-RateLimit" if "X-RateLimit-Remaining" in headers else "RateLimit"  # Mastodon's, and Bluesky's
    spent = headers.get(f"{prefix}-Remaining") == "0"
    given = headers.get("Retry-After") or (headers.get(f"{prefix}-Reset") if spent else None)
    if given is None:
        return 0
    try:
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        moment = datetime.fromisoformat if given[:1].isdigit() else parsedate_to_datetime
        seconds = float(given) if given.isdigit() else (moment(given) - now).total_seconds()
        if given.isdigit() and seconds > 10**8:  # not a wait, but a Unix time
            seconds -= now.timestamp()
    except (ValueError, TypeError):
        return 60
    return min(max(seconds, 0), longest)


class Socket:
    """An open WebSocket."""

    def __init__(self, connection: ClientConnection, host: str) -> None:
        self._connection, self._host = connection, host

    def send(self, text: str) -> None:
        try:
            self._connection.send(text)
        except (OSError, WebSocketException) as error:
            raise failure(self._host, error) from None

    def frames(self, stop: Stop, timeout: float) -> Iterator[bytes | None]:
        """Each frame, and None for each tick without one. Silence for `timeout` seconds is a failure."""
        silent_since = None
        while True:
            stop.check()
            try:
                frame, silent_since = self._connection.recv(TICK, decode=False), None
            except TimeoutError:
                frame, silent_since = None, silent_since or time.monotonic() - TICK
                if time.monotonic() - silent_since > timeout:
                    raise Dropped(f"{self._host} has been silent for {timeout:g} s.") from None
            except (OSError, WebSocketException) as error:
                raise failure(self._host, error) from None
            yield frame


@contextmanager
def websocket(url: SplitResult, headers: Mapping[str, str], remedy: str) -> Iterator[Socket]:
    with ExitStack() as closing:
        try:
            connection = closing.enter_context(
                connect(
                    url.geturl(),
                    additional_headers=headers,
                    user_agent_header=USER_AGENT,
                    compression=None,
                    open_timeout=TIMEOUT,
                    close_timeout=TICK,
                    ping_timeout=None,  # an answer to a ping can wait behind a long replay
                    max_size=1 << 24,
                    max_queue=256,
                    logger=logging.Logger("websockets", logging.CRITICAL),  # its log would quote the token
                )
            )
        except InvalidStatus as error:
            answer = error.response
            raise bad_status(url.netloc, answer.status_code, answer.headers, bytes(answer.body), remedy) from None
        except (OSError, WebSocketException) as error:
            raise failure(url.netloc, error) from None
        yield Socket(connection, url.netloc)
