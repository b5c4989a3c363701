"""Results that can be computed again."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from groundswell.core.files import atomic

PACKAGE = Path(__file__).parent.parent
SMALL_TABLE = ".arrows"  # the suffix of an Arrow stream, which is written and read in a seventh of Parquet's time
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_LARGE_BYTES = 1 << 18


def save_small_table(table: pl.DataFrame, path: Path) -> None:
    with atomic(path, durable=False) as temporary:
        temporary.write_bytes(table.write_ipc_stream(None, compression="zstd").getvalue())


def load_small_table(path: Path) -> pl.DataFrame:
    if not (data := path.read_bytes()).endswith(_END_OF_STREAM):
        raise pl.exceptions.ComputeError(f"{path} is cut short")
    return pl.read_ipc_stream(data)


@cache
def code_version(*packages: str) -> str:
    """A digest of the code and data files of these subpackages, or of all, so that no entry outlives what made it.

    A large data file, such as the gazetteer, counts by its size and by its two ends, where archives keep checksums.
    """
    digest = hashlib.blake2b(digest_size=8)
    for package in packages or ("",):
        if not (PACKAGE / package / "__init__.py").exists():
            raise LookupError(f"groundswell has no package {package!r}, so its changes could not be noticed")
        digest.update(_digest(PACKAGE / package))
    return digest.hexdigest()


@cache
def _digest(folder: Path) -> bytes:
    digest = hashlib.blake2b(digest_size=8)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_file():
            size = entry.stat().st_size
            with open(entry, "rb") as file:  # noqa: PTH123
                digest.update(f"{entry.name} {size}".encode() + file.read(_LARGE_BYTES))
                file.seek(max(file.tell(), size - _LARGE_BYTES))
                digest.update(file.read())
        elif entry.is_dir() and entry.name != "__pycache__":
            digest.update(_digest(folder / entry.name))
    return digest.digest()


@dataclass(frozen=True)
class Cache:
    """An entry's name holds the fingerprint of all that it depends on. Write it with `atomic`: it is valid if there."""

    folder: Path

    def path(self, kind: str, name: object, fingerprint: str, suffix: str = ".parquet") -> Path:
        return self.folder / kind / f"{name}-{fingerprint}{suffix}"

    def clear(self, pattern: str = "*", but: Iterable[str] = ()) -> None:
        """Delete every entry of the kinds that match."""
        for kind in {path.name for path in self.folder.glob(pattern)} - set(but):
            self.keep_only(kind, ())

    def keep_only(self, kind: str, paths: Iterable[Path]) -> None:
        """Delete the other entries of this kind."""
        wanted = {path.name for path in paths}
        for path in (self.folder / kind).glob("*"):
            if path.name not in wanted:
                path.unlink(missing_ok=True)
