"""Small streams of posts, and workspaces over them."""

import io
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest

import groundswell as gs
from groundswell.cli import main
from groundswell.store import Store
from groundswell.store.store import scan_posts
from groundswell.text.period import DIGEST, PeriodPosts

START = datetime(2024, 1, 1, tzinfo=UTC)
PLACES = ["Alder", "Birch", "Cedar", "Elm"]
WORDS = np.array([a + b + c for a in ("ba", "ki", "lo", "mu", "ze") for b in "dfgnprst" for c in "aeiouxy"] + ["flu"])
EVENT = ["quake", "shaking", "aftershock", "rubble", "sirens"]
SETTINGS = '[posts]\nfiles = ["in/*"]\n'
COMMAND = [str(Path(sys.executable).with_name("groundswell"))]


def stream(days=40, per_day=160, seed=0, events=((30, "Birch"),)):
    """Ordinary chatter, and 25 witnesses of an event on each given day."""
    rng = np.random.default_rng(seed)
    size = days * per_day
    rows = [
        (START + timedelta(when), " ".join(words), f"a{author}", PLACES[author % len(PLACES)])
        for when, words, author in zip(
            rng.random(size) * days, rng.choice(WORDS, (size, 7)), rng.integers(0, 3000, size), strict=True
        )
    ]
    for day, place in events:
        for witness in range(25):
            words = rng.permutation([*rng.choice(EVENT, 3, replace=False), *rng.choice(WORDS, 5)])
            rows.append((START + timedelta(day + 0.3 + witness / 100), " ".join(words), f"w{day}-{witness}", place))
    posts = pl.DataFrame(rows, schema=["time", "text", "author", "location"], orient="row").sort("time")
    return posts.select(pl.format("p{}", pl.int_range(pl.len())).alias("id"), pl.all())


def day(number):
    return START + timedelta(number)


def workspace(folder, posts=None, settings=""):
    (folder / "in").mkdir(parents=True, exist_ok=True)
    configure(folder, settings)
    if posts is not None:
        posts.write_parquet(folder / "in/first.parquet")
    return gs.Workspace(folder)


def configure(folder, settings):
    """Top-level keys go first in `settings`, as they do in the file."""
    (folder / "groundswell.toml").write_text(f"{settings}\n{'' if '[posts]' in settings else SETTINGS}", "utf-8")


def stored(folder):
    store = Store(folder / "store")
    return scan_posts(store.root, store.post_files()).collect()


def cli(folder, *arguments, check=False, input=""):
    """The command, run in this process. `COMMAND` starts another."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    streams = {"stdin": io.StringIO(input), "stdout": out, "stderr": err}
    with (
        mock.patch.multiple(sys, argv=["groundswell", "-C", str(folder), *map(str, arguments)], **streams),
        pytest.raises(SystemExit) as exit,
    ):
        main()
    done = subprocess.CompletedProcess(arguments, exit.value.code, *(s.buffer.getvalue().decode() for s in (out, err)))
    assert not (check and done.returncode), done.stderr
    return done


def files_holding(folder, word):
    """The files of the store and the outputs in which a word can be read, compressed or not."""

    def content(path):
        if path.suffix == ".parquet":
            return str(pl.read_parquet(path).rows()).encode()
        if path.suffix == ".zip":
            from zipfile import ZipFile

            with ZipFile(path) as archive:
                tables = [pl.read_ipc(archive.read(name)).rows() for name in archive.namelist() if name != "plain"]
            return str(tables).encode()
        return path.read_bytes()

    paths = [path for part in ("store", "out") for path in (folder / part).rglob("*") if path.is_file()]
    return [path.relative_to(folder).as_posix() for path in paths if word.encode() in content(path)]


def snapshot(folder):
    paths = [path for part in ("store", "out") for path in (folder / part).rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in paths if "lock" not in path.name}


def period_posts(period, posts, tokens):
    """One period's posts as detectors get them, from posts that are placed already."""
    return PeriodPosts.classified(posts.with_columns(DIGEST, period=pl.lit(period, pl.Int32)), tokens)
