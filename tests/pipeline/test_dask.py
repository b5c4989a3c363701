"""A real scheduler and two worker processes on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pytest
from support import cli, day, workspace

import groundswell as gs
from groundswell.core.parallel import Workers

distributed = pytest.importorskip("distributed", reason="Dask is not installed (the `dask` extra)")

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
FORECAST = 'events = "events.csv"\n[backtest]\nrefit = 7\n'


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("dask")
    file = home / "scheduler.json"
    quiet = {"stderr": subprocess.DEVNULL, "cwd": home, "env": {**os.environ, "POLARS_MAX_THREADS": "1"}}
    processes = [subprocess.Popen([DASK, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", file], **quiet)]
    try:
        worker = [DASK, "worker", *LOOPBACK, "--scheduler-file", file, "--nthreads", "1", "--no-nanny"]
        processes += [subprocess.Popen(worker, **quiet) for _ in range(2)]
        deadline = time.monotonic() + 120
        while not (file.exists() and file.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("executor", ["scheduler", "Dask's", "threads"])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_no_task_outlasts_a_failure_or_ctrl_c(cluster, tmp_path, executor, error):
    def task(number):
        (tmp_path / f"{number}.began").touch()
        time.sleep(0.2 if number else 0.05)
        (tmp_path / f"{number}.ended").touch()
        if not number and error is ValueError:
            raise ValueError

    def press_ctrl_c(label, done, total):
        if done and error is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)

    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        if executor == "scheduler":
            given = None
        elif executor == "threads":
            given = stack.enter_context(ThreadPoolExecutor(2))
        else:
            given = stack.enter_context(distributed.Client(cluster[0], set_as_default=False)).get_executor(pure=False)
        workers = stack.enter_context(Workers(cluster[0], 2, given, press_ctrl_c))
        with pytest.raises(error):
            workers.map(task, range(40), "Working")
        began, ended = ({path.stem for path in tmp_path.glob(f"*.{state}")} for state in ("began", "ended"))
    assert began == ended
    assert 2 <= len(began) < 40


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster, tmp_path, posts, settings):
    address, workers = cluster
    events = pl.DataFrame(
        [(place, day(n).date()) for n in range(0, 45, 3) for place in ("Elm", "Alder")[: 1 + n % 2]],
        schema=["location", "date"],
        orient="row",
    )
    call = pl.when(pl.int_range(pl.len()) % 500 == 0).then(pl.format("Rally on March 1, {}", "text"))
    posts = posts.with_columns(text=call.otherwise("text"))
    for name, compute in (("local", ""), ("cluster", f'[compute]\nscheduler = "{address}"')):
        workspace(tmp_path / name, posts, settings + FORECAST + compute)
        events.write_csv(tmp_path / name / "events.csv")

    def kill_midway(label, done, total):
        if label.startswith("Counting") and done == total // 2:
            workers[0].kill()

    gs.Workspace(tmp_path / "local").backtest()
    gs.Workspace(tmp_path / "cluster", progress=kill_midway).backtest()
    assert workers[0].poll() is not None
    for name in ("alerts.csv", "keywords.csv", "plans.csv", "backtest/predictions.csv"):
        local, remote = ((tmp_path / where / "out" / name).read_text() for where in ("local", "cluster"))
        assert local == remote
        assert local.count("\n") > 2


def test_a_workers_complaint_about_input_reaches_the_user(cluster, tmp_path):
    space = workspace(tmp_path, settings=f'[compute]\nscheduler = "{cluster[0]}"')
    (tmp_path / "in/wrong.csv").write_text("colour,size\nred,3\n")
    with pytest.raises(gs.InputError, match=r"wrong\.csv"):
        space.run()


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, posts):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        workspace(tmp_path, posts, f'[compute]\nscheduler = "tcp://127.0.0.1:{closed.getsockname()[1]}"')
        done = cli(tmp_path, "run")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "no Dask scheduler answers" in done.stderr
