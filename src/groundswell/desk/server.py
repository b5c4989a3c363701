"""Puts the desk's pages together, and serves them."""

import errno
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.words import name
from groundswell.desk.access import SECRET_VARIABLE, Access
from groundswell.desk.guard import Guard, sign_in, with_headers
from groundswell.desk.memory import Memory, NoResults
from groundswell.desk.pages import alert, judging, queue, search, sections
from groundswell.desk.rendering import load_templates, problem, static_file

_ROUTES = [
    Route("/", queue.queue),
    Route("/alerts", queue.queue),
    Route("/alerts/{id}", alert.alert),
    Route("/alerts/{id}/posts.csv", alert.export),
    Route("/alerts/{id}/mark", judging.mark, methods=["POST"]),
    Route("/changes", judging.changes),
    Route("/search", search.search),
    Route("/why", search.why),
    Route("/forecasts", sections.forecasts),
    Route("/calendar", sections.calendar),
    Route("/record", sections.record),
    Route("/health", sections.health),
    Route("/sign-in", sign_in, methods=["GET", "POST"]),
    Route("/static/{name}", static_file),
]


class Desk:
    """A desk that listens from the moment that it is made, and answers while `run` does."""

    def __init__(self, folder: Path, host: str, port: int, allowed_hosts: Sequence[str] = ()) -> None:
        self._access, self._memory = Access.of(host, allowed_hosts), Memory(folder)
        self._socket = _listen(host, port)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        handlers = dict.fromkeys((HTTPException, GroundswellError, Exception), _explain)
        app = Starlette(routes=_ROUTES, middleware=[Middleware(Guard)], exception_handlers=handlers)
        app.router.redirect_slashes = False  # its redirects name a host, which behind a proxy is the wrong one
        app.state.access, app.state.memory = self._access, self._memory
        # No request is logged, since what an analyst searched for is not the machine's to keep.
        options = {"log_level": "warning", "access_log": False, "server_header": False, "proxy_headers": False}
        config = uvicorn.Config(app, ws="none", lifespan="off", timeout_graceful_shutdown=3, **options)  # type: ignore[arg-type]
        self._server = uvicorn.Server(config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def _greeting(self) -> str:
        lines = [f"The desk is at {self.url}/ (Ctrl+C stops it)."]
        if self._access.secret:
            lines.append(f"It asks for the secret in {SECRET_VARIABLE}.")
        if self._access.proxy_names or not self._access.is_local:
            lines.append("It does not encrypt: put TLS in front of it, with a reverse proxy named by --allow-host.")
        return "\n".join(lines)

    def run(self) -> None:
        """Until `stop`, Ctrl+C or SIGTERM."""
        with suppress(KeyboardInterrupt), self._memory.watching():
            load_templates()
            print(self._greeting(), flush=True)
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise GroundswellError(f"Port {port} is in use, perhaps by another desk. Choose one with --port.") from None
        raise InputError(f"The desk cannot listen on {name(host)}, port {port}: {error.strerror}.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer's body waits 40 ms for its head
    return listening


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        is_bare = error.detail == "Not Found"
        return problem(error.status_code, "The desk has no such page." if is_bare else error.detail)
    if isinstance(error, GroundswellError):
        return problem(
            400 if isinstance(error, InputError) else 503 if isinstance(error, NoResults) else 500, str(error)
        )
    # Starlette calls this outside the guard, and then has the error logged.
    return with_headers(problem(500, "This page failed. The output of `groundswell serve` says why."))
