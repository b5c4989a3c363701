"""Who may use the desk: the host names that it answers to, and its secret."""

import hmac
import ipaddress
import os
import re
import socket
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from groundswell.core.errors import InputError
from groundswell.core.words import name

SECRET_VARIABLE = "GROUNDSWELL_DESK_SECRET"
SHORTEST_SECRET = 16  # characters; a random one of this length cannot be guessed, so attempts need no limit
SESSION_SECONDS = 7 * 86_400
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    is_local: bool  # whether it listens on loopback
    proxy_names: frozenset[str]
    own_names: frozenset[str]
    secret: bytes | None = field(repr=False)

    @classmethod
    def of(cls, host: str, allowed_hosts: Sequence[str]) -> "Access":
        """Refuses a desk that others could reach, directly or through a proxy, unless a secret is set."""
        if wrong := [entry for entry in allowed_hosts if not host_name(entry)]:
            raise InputError(f"{name(wrong[0])!r} is not a host name. Give it bare, such as desk.example.org.")
        is_local, secret = _is_loopback(host), os.environ.get(SECRET_VARIABLE, "")
        if (secret or allowed_hosts or not is_local) and len(secret) < SHORTEST_SECRET:
            raise InputError(
                f"A desk that others can reach needs a secret of at least {SHORTEST_SECRET} characters in the"
                f" environment variable {SECRET_VARIABLE}. Put TLS in front of it too, with a reverse proxy."
            )
        own = {host.lower()} if is_local else {host.lower(), socket.gethostname().lower()}
        return cls(is_local, frozenset(map(host_name, allowed_hosts)), frozenset(own), _bytes(secret) or None)

    def answers_to(self, host_header: str) -> bool:
        """Another site could point a name of its own at this machine, and then read the desk from a browser here."""
        host = host_name(host_header)
        is_named = host in self.own_names or host in self.proxy_names
        return bool(host) and (is_named or _is_loopback(host) or (not self.is_local and _address(host) is not None))

    def is_same_site(self, headers: Mapping[str, str]) -> bool:
        """Whether a write comes from one of the desk's own pages, or from a program that is no browser."""
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return False
        if "origin" not in headers:
            return True
        origin = headers["origin"].lower().partition("://")[2]
        return origin == headers.get("host", "").lower() or host_name(origin) in self.proxy_names

    def is_secret(self, given: str) -> bool:
        return hmac.compare_digest(self._signature(_bytes(given)), self._signature(self.secret or b""))

    def new_session(self) -> str:
        """A cookie's value that proves the secret without holding it. Changing the secret ends all sessions."""
        ends = str(int(time.time()) + SESSION_SECONDS)
        return f"{ends}.{self._signature(b'session ' + _bytes(ends))}"

    def admits(self, session: str, authorization: str) -> bool:
        if not self.secret or (authorization.startswith("Bearer ") and self.is_secret(authorization[7:])):
            return True
        ends, _, signature = session.partition(".")
        is_signed = hmac.compare_digest(_bytes(signature), _bytes(self._signature(b"session " + _bytes(ends))))
        return is_signed and int(ends) > time.time()

    def _signature(self, text: bytes) -> str:
        return hmac.digest(self.secret or b"", text, "sha256").hex()


def host_name(host_and_port: str) -> str:
    """The name or address in a Host header. Empty if that is malformed."""
    match = _HOST.fullmatch(host_and_port.lower())
    return match[1] or match[2] if match else ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
