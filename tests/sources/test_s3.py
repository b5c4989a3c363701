"""Against a real S3 server, SeaweedFS, on loopback; and against a mock for what that server does not do."""

import gzip
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import polars as pl
import pytest

import groundswell as gs
from groundswell.sources import list_files

obstore = pytest.importorskip("obstore")

KEY, SECRET = "dummy-key", "dummy-secret"
PORT_OPTIONS = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The endpoint of a server with one bucket, and a client that fills it."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not installed")
    folder, ports = tmp_path_factory.mktemp("s3"), free_ports(len(PORT_OPTIONS))
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [user]}))
    command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=keys.json"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=32", "-volume.max=20"]
    command += ["-master.peers=none", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += [f"{option}={port}" for option, port in zip(PORT_OPTIONS, ports, strict=True)]
    endpoint = f"http://127.0.0.1:{ports[0]}"
    keys = {"access_key_id": KEY, "secret_access_key": SECRET, "region": "us-east-1"}
    store = obstore.store.S3Store("archive", endpoint=endpoint, client_options={"allow_http": True}, **keys)
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            wait_for(endpoint, process)
            store.put("README.md", b"An administrator's first upload makes the bucket.")
            yield endpoint, store
        finally:
            process.kill()


def wait_for(endpoint, process):
    deadline = time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return httpx.get(endpoint, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.05)
    return pytest.fail("SeaweedFS did not start")


def point_at(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    given = {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "REGION": "us-east-1"}
    for name, value in given.items():
        monkeypatch.setenv(f"AWS_{name}", value)


@pytest.fixture
def bucket(server, monkeypatch):
    point_at(server[0], monkeypatch)
    return server[1]


@pytest.fixture
def mock(monkeypatch):
    """Lists any `keys`, after answering `busy` requests with 503. Notes each listing's prefix and delimiter."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
            server.listed.append((prefix, delimiter))
            items = set()
            for key in (key for key in server.keys if key.startswith(prefix)):
                if delimiter and (end := key.find(delimiter, len(prefix))) >= 0:
                    items.add(f"<CommonPrefixes><Prefix>{key[: end + 1]}</Prefix></CommonPrefixes>")
                else:
                    facts = '<Size>1</Size><ETag>"e"</ETag><LastModified>2024-01-01T00:00:00.000Z</LastModified>'
                    items.add(f"<Contents><Key>{key}</Key>{facts}</Contents>")
            self.send_response(503 if len(server.listed) <= server.busy else 200)
            self.end_headers()
            self.wfile.write(f"<ListBucketResult>{''.join(sorted(items))}</ListBucketResult>".encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.listed, server.busy = [], [], 0
        point_at(f"http://127.0.0.1:{server.server_port}", monkeypatch)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def posts(start, count):
    rng = random.Random(start)
    rows = [(str(n), 1600000000 + 60 * n, rng.randbytes(100).hex(), "Ohio") for n in range(start, start + count)]
    return pl.DataFrame(rows, ["id", "time", "text", "location"], orient="row")


def test_keys_prefixes_and_globs(bucket, tmp_path):
    for key in ("l/a.csv", "l/b c.jsonl", "l/deep/c.csv", "l/_SUCCESS", "later/d.csv"):
        bucket.put(key, b"x")

    def keys(pattern):
        return [file.name.removeprefix("s3://archive/") for file in list_files([f"s3://archive/{pattern}"], tmp_path)]

    assert keys("l") == keys("l/") == ["l/a.csv", "l/b c.jsonl", "l/deep/c.csv"]
    assert keys("l/*.csv") == keys("l/a.csv") == ["l/a.csv"]
    assert keys("l*/**/*.csv") == ["l/a.csv", "l/deep/c.csv", "later/d.csv"]
    assert keys("empty/") == keys("l/*.zst") == []
    before = list_files(["s3://archive/l/a.csv"], tmp_path)
    bucket.put("l/a.csv", b"y")
    assert before[0].stamp != list_files(["s3://archive/l/a.csv"], tmp_path)[0].stamp


def test_objects_read_as_local_files_do(bucket, tmp_path):
    posts(0, 20_000).write_ndjson(tmp_path / "many ranges é.jsonl")
    posts(20_000, 50).write_parquet(tmp_path / "b.parquet")
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(posts(30_000, 50).write_csv().encode()))
    for path in tmp_path.iterdir():
        bucket.put(f"same/{path.name}", path)
    found = gs.read_posts("s3://archive/same")
    assert found.height == 20_100
    assert found.equals(gs.read_posts(tmp_path))


def test_an_object_that_changes_midway_is_not_spliced(bucket, tmp_path):
    bucket.put("changing", b"a" * 3_000_000)
    with list_files(["s3://archive/changing"], tmp_path)[0].open() as stream:
        stream.read(10)
        bucket.put("changing", b"b" * 3_000_000)
        with pytest.raises(gs.InputError, match="changed while it was read"):
            stream.read()


def test_a_workspace_ingests_only_what_is_new(bucket, tmp_path):
    (tmp_path / "groundswell.toml").write_text('[posts]\nfiles = ["s3://archive/daily/*.csv"]\n')
    workspace = gs.Workspace(tmp_path)
    bucket.put("daily/1.csv", posts(0, 30).write_csv().encode())
    assert workspace.ingest()["posts"].to_list() == [30]
    bucket.put("daily/2.csv", posts(30, 20).write_csv().encode())
    assert workspace.ingest()["posts"].to_list() == [20]
    assert workspace.ingest().is_empty()


@pytest.mark.parametrize(
    ("url", "message"), [("s3://missing/a/*.csv", "no such bucket"), ("s3://archive/missing.csv", "no such object")]
)
def test_what_is_missing_is_named(bucket, tmp_path, url, message):
    with pytest.raises(gs.InputError, match=message):
        list_files([url], tmp_path)


def test_wrong_keys_and_a_closed_port_are_told_apart(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    for url in ("s3://archive/", "s3://archive/README.md"):
        with pytest.raises(gs.InputError, match="access was refused"):
            list_files([url], tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr("groundswell.sources.s3._RETRY_SECONDS", 0.2)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(gs.InputError, match="cannot be reached"):
            list_files(["s3://archive/"], tmp_path)


def test_a_busy_server_is_asked_again_and_then_named(mock, tmp_path, monkeypatch):
    mock.keys, mock.busy = ["a.csv"], 5
    assert [file.name for file in list_files(["s3://archive/"], tmp_path)] == ["s3://archive/a.csv"]
    mock.busy = 100
    monkeypatch.setattr("groundswell.sources.s3._RETRY_SECONDS", 0.2)
    with pytest.raises(gs.InputError, match="busy or failing"):
        list_files(["s3://archive/"], tmp_path)


@pytest.mark.parametrize("odd", ["raw//b.csv", "raw/../b.csv", "raw/deep//b.csv"])
def test_an_odd_key_spoils_no_listing_and_is_named_when_read(mock, tmp_path, odd):
    mock.keys = ["raw/a.csv", "raw/z.csv"]
    plain = list_files(["s3://archive/raw/"], tmp_path)
    mock.keys.append(odd)
    assert list_files(["s3://archive/raw/*.csv"], tmp_path) == plain
    for pattern in ("raw/", "**/*.csv", "r*"):
        (added,) = set(list_files([f"s3://archive/{pattern}"], tmp_path)) ^ set(plain)
        assert added.name == f"s3://archive/{odd}"
    with pytest.raises(gs.InputError, match="Rename it"):
        added.open()


@pytest.mark.parametrize(
    ("pattern", "found", "listed"),
    [
        ("*.csv", "a.csv", [("", "/")]),
        ("2024-*/posts/*.csv", "2024-01/posts/b.csv", [("", "/"), ("2024-01/posts/", "/")]),
        ("2024-*/media", "2024-01/media/c.csv", [("", "/"), ("2024-01/", "/"), ("2024-01/media/", None)]),
        ("logs/**/*.csv", "logs/deep/d.csv", [("logs/", None)]),
    ],
)
def test_a_glob_lists_only_the_folders_that_can_match(mock, tmp_path, pattern, found, listed):
    mock.keys = ["a.csv", "2024-01/posts/b.csv", "2024-01/media/c.csv", "logs/deep/d.csv"]
    assert [file.name for file in list_files([f"s3://archive/{pattern}"], tmp_path)] == [f"s3://archive/{found}"]
    assert mock.listed == listed


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    with pytest.raises(gs.InputError, match="its `s3` extra"):
        list_files(["s3://archive/"], tmp_path)
