"""Delivers a message to one Apprise URL, and lets no part of that URL into an error."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from groundswell.core.errors import GroundswellError, InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_OVERFLOW = re.compile(r"[?&]overflow=", re.IGNORECASE)
_TIMEOUT = 300  # seconds for one message, with the pauses that Apprise makes between its parts
# Chat services read <!channel>, <url|label> and @everyone as commands. A zero-width space leaves them as text.
_COMMAND = re.compile(r"<(?=[^\s\d])|@(?=\S)")


class Message(NamedTuple):
    title: str
    body: str
    attachment: Path | None = None
    fields: dict[str, Any] | None = None  # which a webhook gets beside the text


@contextmanager
def _private_log(name: str) -> Iterator[None]:
    """A library's log quotes URLs. Have all of it for the result of a send, and none in the program's own log."""
    log = logging.getLogger(name)
    level, propagate = log.level, log.propagate
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        yield
    finally:
        log.setLevel(level)
        log.propagate = propagate


@dataclass(frozen=True)
class Destination:
    number: int  # its place in the settings, from 1
    setting: str = field(repr=False)

    def __str__(self) -> str:
        variable = _VARIABLE.fullmatch(self.setting)
        return f"URL {self.number} of notify.urls" + (f" ({variable[0]})" if variable else "")

    def url(self) -> str:
        if unset := [name for name in _VARIABLE.findall(self.setting) if not os.environ.get(name, "").strip()]:
            raise InputError(f"{self} needs the environment variable {unset[0]}, which is not set.")
        return _VARIABLE.sub(lambda variable: os.environ[variable[1]].strip(), self.setting)

    @_private_log("apprise")
    @_private_log("urllib3")
    def send(self, message: Message) -> None:
        """Raises `InputError` for a wrong URL, and `GroundswellError` when the delivery fails."""
        import apprise  # slow, and most runs have nothing to send
        from apprise.plugins.custom_json import NotifyJSON

        url = self.url()
        services = apprise.Apprise(asset=apprise.AppriseAsset(app_id="groundswell", app_desc="groundswell"))
        if not services.add(url) or len(services) != 1:
            examples = "mailtos://USER:PASSWORD@example.org, or jsons://example.org/path for a webhook"
            raise InputError(f"{self} is not one Apprise URL, such as {examples}.")
        if isinstance(webhook := services[0], NotifyJSON):  # it adds its extras to the JSON as they are
            webhook.payload_extras = (message.fields or {}) | webhook.payload_extras
        if services[0].overflow_mode == apprise.OverflowMode.UPSTREAM and not _OVERFLOW.search(url):
            services[0].overflow_mode = apprise.OverflowMode.SPLIT  # a service refuses what exceeds its limit
        attach = message.attachment if services[0].attachment_support else None
        with services.notify(
            title=_inert(message.title),
            body=_inert(message.body),
            body_format=apprise.NotifyFormat.TEXT,
            attach=str(attach) if attach else None,
            timeout=_TIMEOUT,
            log_level=logging.DEBUG,
        ) as result:
            if not result:
                raise GroundswellError(f"Could not send to {self}: {_hide(url, _cause(result))}.")


def _inert(text: str) -> str:
    return _COMMAND.sub("\\g<0>\u200b", text)


def _cause(result: Any) -> str:
    """Apprise warns that it failed. For a network error it gives the reason apart, at its debugging level."""
    said = [
        entry.message.rstrip(".")
        for entry in result.logs()
        if entry.level in ("WARNING", "ERROR") or entry.message.startswith("Socket Exception")
    ]
    return "; ".join(dict.fromkeys(said)) or "it did not answer in time"


def _hide(url: str, text: str) -> str:
    """The text without any of the URL's parts, since each service keeps its secret in another one."""
    values = re.sub(r"^\w+://|[?&][^=&]*=", "/", url)
    parts = {part for spelling in (values, unquote(values)) for part in re.split(r"[/:@,#\s]", spelling) if part}
    patterns = [re.escape(part) if len(part) > 3 else rf"\b{re.escape(part)}\b" for part in sorted(parts, key=len)]
    return re.sub("|".join(reversed(patterns)), "***", text, flags=re.IGNORECASE) if parts else text
