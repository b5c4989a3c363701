import shutil
from contextlib import ExitStack
from threading import Thread

import httpx
import pytest
from desk.samples import POSTS
from filelock import FileLock
from support import day, workspace

import groundswell as gs
from groundswell.desk.access import SECRET_VARIABLE
from groundswell.desk.server import Desk


@pytest.fixture(scope="session")
def original(tmp_path_factory, worker_id):
    home = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    with FileLock(home / "desk.lock"):
        if not (home / "desk/out/report.html").exists():
            settings = '[detect]\nalerts_per_day = 0.1\n[posts]\nfiles = ["in/*"]\nkeep_links = true'
            workspace(home / "desk", POSTS.filter(POSTS["time"] < day(36)), settings).run()
    return home / "desk"


@pytest.fixture
def space(original, tmp_path):
    """A workspace after a run, with the `ids` of its alerts by their place."""
    space = gs.Workspace(shutil.copytree(original, tmp_path / "desk"))
    space.ids = {places[0]: id for places, id in space.alerts().sort("score")["locations", "id"].rows()}
    return space


@pytest.fixture
def serve(monkeypatch):
    """Starts a desk on loopback, and returns a client for it."""
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    with ExitStack() as stack:

        def start(folder, *allowed_hosts):
            desk = stack.enter_context(Desk(folder, "127.0.0.1", 0, allowed_hosts))
            thread = Thread(target=desk.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(desk.stop)
            client = httpx.Client(base_url=desk.url, trust_env=False, timeout=120)
            client.stop = desk.stop
            return stack.enter_context(client)

        yield start


@pytest.fixture
def desk(serve, space):
    return serve(space.folder)
