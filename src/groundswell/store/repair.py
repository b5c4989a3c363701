"""Looks for a damaged file once something has failed. Reading every file beforehand would slow every run."""

import json
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from groundswell.core.arrays import SUFFIX, load_arrays
from groundswell.core.errors import GroundswellError
from groundswell.store.cache import SMALL_TABLE, load_small_table
from groundswell.store.store import Store

UNREADABLE = (Exception, pl.exceptions.PanicException)  # what reading a damaged file may raise


def repair(store: Store) -> bool:
    """Delete the damaged entries of the cache, and return whether there were any. Raises for a file of the store."""
    damaged = [path for path in store.cache.folder.glob("*/[!.]*") if _is_damaged(path)]
    for path in damaged:
        path.unlink(missing_ok=True)
    if damaged:
        return True
    for name in store.manifest.files():
        if _is_damaged(store.root / name):
            raise GroundswellError(
                f"{store.root / name} is damaged. Restore it from a backup, or move {store.root} away and read the"
                " posts' files again."
            )
    return False


def _is_damaged(path: Path) -> bool:
    try:
        if path.suffix == ".parquet":
            pl.read_parquet(path.read_bytes())
        elif path.suffix == SMALL_TABLE:
            load_small_table(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == SUFFIX:
            load_arrays(path)
        elif path.suffix in (".zip", ".npz"):
            with ZipFile(path) as archive:
                return archive.testzip() is not None
    except FileNotFoundError:
        return False  # another command has replaced it
    except UNREADABLE:
        return True
    return False
