"""Opening a store, and committing to it."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from groundswell.core.errors import GroundswellError
from groundswell.core.files import UNFINISHED, atomic, fingerprint, flush, unique_name
from groundswell.core.schema import STORED_POSTS, conform
from groundswell.store.cache import Cache
from groundswell.store.key import checked_key, load_key
from groundswell.store.manifest import COMMITTED, Manifest

LINKS = ("id", "id_check", "alias", "author", "reply_to", "repost_of")  # the columns that tie a post to others
PAST = "past"  # the folder of the copy in which `run --until` works
_ABANDONED_SECONDS = 60
_WHOLE_TOKENS, _SHORT = 9, 5  # a file's name has room for the tokens of a week's days, and the starts of a month's


def scan_posts(root: Path, files: Iterable[str], **options: Any) -> pl.LazyFrame:
    """The posts in files of the store, each of which leaves out its empty columns."""
    paths = [root / name for name in files]
    if not paths:
        return pl.LazyFrame(schema=STORED_POSTS)
    return pl.scan_parquet(paths, schema=STORED_POSTS, missing_columns="insert", glob=False, **options)


def write_table(root: Path, folder: str, table: pl.DataFrame, prefix: str = "") -> str:
    """Write a new file, which counts once a manifest lists it. Returns its path within the store."""
    name = f"{folder}/{prefix}{unique_name()}.parquet"
    with atomic(root / name) as temporary:
        table.write_parquet(temporary, compression_level=1, row_group_size=50_000)
    return name


@dataclass(frozen=True)
class Loss:
    """What a service's notices took from a day that changed in no other way."""

    content_before: str
    posts: pl.DataFrame  # their `LINKS`, their `time`, and whether each was `removed` or only lost its place


class Store:
    """Files never change. A commit replaces the manifest, then deletes the files that it does not list."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.cache = Cache(root / "derived")
        self._path = root / "manifest.json"
        self.manifest = Manifest.load(self._path)
        self.losses: dict[str, Loss] = {}  # those of this writer, by the content of the day after each

    @contextmanager
    def writing(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Be the one writer, after waiting for any other. What is not committed by the end is discarded.

        The cache's entries of posts that have changed are deleted by the end too. Until then they can be revised.
        """
        load_key(self.root)
        lock = FileLock(self.root / "lock", mode=0o600)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            self._reopen()
            try:
                yield
            finally:
                self._reopen()
        finally:
            lock.release()

    def _reopen(self) -> None:
        """Read the manifest anew. Nothing is deleted unless it is the latest, and all its files are there."""
        self.manifest = Manifest.load(self._path)
        key_check = checked_key(self.root, self.manifest.key_check)
        if not self._path.exists():
            self.manifest.key_check = key_check
            self.manifest.save(self._path)
        self.check()
        self.losses = {}
        shutil.rmtree(self.root / PAST, ignore_errors=True)  # a killed run may have left it
        self._sweep()
        self._sweep_cache()

    def check(self) -> None:
        """Refuse a manifest that does not belong with the files around it."""
        counted = [int(path.name.partition("-")[2]) for path in self.root.glob("commits-[0-9]*")]
        if max(counted, default=0) > self.manifest.commits and Manifest.load(self._path) == self.manifest:
            raise GroundswellError(
                f"{self._path} is older than the rest of the store, whose newer files it would discard. Put the latest"
                f" manifest back, or restore the whole folder. To discard them, delete {self.root}/commits-*."
            )
        for name in self.manifest.files():
            try:
                fault = None if (self.root / name).stat().st_size else "damaged"
            except FileNotFoundError:
                fault = "missing"
            if fault and Manifest.load(self._path) == self.manifest:
                raise GroundswellError(f"{self.root / name} is {fault}. Restore the whole store from a backup.")

    def post_files(self) -> list[str]:
        return [name for day in self.manifest.days.values() for name in day.files]

    def commit(self) -> None:
        for folder in COMMITTED:
            if (self.root / folder).exists():
                flush(self.root / folder)
        self.manifest.commits += 1
        self.manifest.save(self._path)
        # An empty file's name repeats the number, so that an older manifest is known as such.
        earlier = list(self.root.glob("commits-[0-9]*"))
        (self.root / f"commits-{self.manifest.commits}").touch()
        for path in earlier:
            path.unlink()
        self._sweep()

    def _sweep(self) -> None:
        listed = self.manifest.files()
        for folder in (*COMMITTED, "staging"):
            for path in (self.root / folder).glob("*"):
                if f"{folder}/{path.name}" not in listed:
                    path.unlink(missing_ok=True)
        for path in self.root.glob(UNFINISHED):
            path.unlink()
        for path in (self.root / "inbox").glob(UNFINISHED):
            with suppress(FileNotFoundError):  # its collector has just published it
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        for name in self.manifest.emptied:
            (self.root / "inbox" / name).unlink(missing_ok=True)

    def _sweep_cache(self) -> None:
        contents = {token for day in self.manifest.days.values() for token in (day.content, day.revision)}
        contents |= {token[:_SHORT] for token in contents}
        for path in self.cache.folder.glob("*/*"):
            sources = path.name.partition("@")[2].partition("-")[0]
            if path.match(UNFINISHED) or (sources and not contents.issuperset(sources.split("+"))):
                path.unlink(missing_ok=True)

    def kept(self, name: str, schema: Mapping[str, Any]) -> pl.DataFrame:
        """A table that cannot be rebuilt; empty if it was never kept."""
        file = self.manifest.kept.get(name)
        return conform(pl.read_parquet(self.root / file, glob=False) if file else pl.DataFrame(), schema)

    def keep(self, name: str, table: pl.DataFrame) -> None:
        """Replace a kept table with the next commit."""
        self.manifest.kept[name] = write_table(self.root, "kept", table)

    def entry_name(self, label: object, days: Iterable[int], holds_posts: bool = True) -> str:
        """A name for a cache entry that is made from these days' posts, and is deleted once any of them changes.

        One that holds only counts outlives a service's deletes.
        """
        entries = [self.manifest.days[day] for day in days]
        tokens = [day.content if holds_posts else day.revision for day in entries]
        if len(tokens) > _WHOLE_TOKENS:
            label, tokens = f"{label}_{fingerprint(tokens)[:12]}", [token[:_SHORT] for token in tokens]
        return f"{label}@{'+'.join(tokens)}"

    def before_losses(self, label: object, days: Iterable[int]) -> tuple[str, list[Loss]]:
        """The `entry_name` from before this writer's losses in these days, and those losses."""
        contents = [self.manifest.days[day].content for day in days]
        before = [self.losses[content].content_before if content in self.losses else content for content in contents]
        return f"{label}@{'+'.join(before)}", [self.losses[content] for content in contents if content in self.losses]
