"""A mail server and a webhook on loopback."""

import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class Mailbox:
    def __init__(self):
        self.messages, self.password = [], b"pa55/w0rd"

    def login(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == self.password, handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mailbox():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    box = Mailbox()
    box.url = f"mailto://sender:pa55%2Fw0rd@127.0.0.1:{port}?from=watch@example.org&to=desk@example.org&mode=insecure"
    server = Controller(box, "127.0.0.1", port, authenticator=box.login, auth_require_tls=False)
    server.start()
    yield box
    server.stop()


@pytest.fixture
def hook(monkeypatch):
    """Has the `messages` that it accepted, and refuses those for the paths in `down`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path not in server.down:
                server.messages.append({**message, "path": self.path})
            self.send_response(503 if self.path in server.down else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.down, server.url = [], set(), f"json://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
