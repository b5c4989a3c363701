import gc
import json
import os
import shutil
import sys
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright

# The tests run side by side, so threads within one would only wait for each other.
for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# Without bytecode, each process that a test starts would compile every library again. It is kept apart.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix = str(
        Path(__file__).parent.parent / ".pytest_cache/bytecode"
    )
    sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects need not be searched for garbage again and again


@pytest.fixture(scope="session")
def data():
    """The folder of evaluation data, which is not part of the project."""
    folder = os.environ.get("GROUNDSWELL_DATA")
    if not folder:
        pytest.skip("GROUNDSWELL_DATA does not name the evaluation data")
    return Path(folder).resolve()


@pytest.fixture
def hook(monkeypatch):
    """A webhook on loopback. Has the `messages` that it accepted, and refuses those for the paths in `down`."""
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


@pytest.fixture
def set_clock(monkeypatch):
    """Sets the time that retention and `status` take for the present."""

    def set_to(moment):
        stopped = type("datetime", (datetime,), {"now": classmethod(lambda _, zone: moment.astimezone(zone))})
        for module in ("expire", "status", "write"):
            monkeypatch.setattr(f"groundswell.pipeline.{module}.datetime", stopped)

    return set_to


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """The folder that `groundswell demo` has written, once for all the workers. Copy it before changing it."""
    from support import cli

    home = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    with FileLock(home / "demo.lock"):
        if not (home / "demo/out/report.html").exists():
            *_, report, desk = cli(home, "demo", check=True).stdout.splitlines()
            assert report.endswith(str(home / "demo/out/report.html")) and desk.endswith(f"{home / 'demo'} serve")
    return home / "demo"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the browser tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
