"""Arrays with an item for each word of a large period. They lie in temporary files, so that they can be set aside."""

import mmap
import os
import tempfile
from contextlib import suppress
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LEAST_BYTES = 128 << 20  # a smaller array is not worth a file; by judgement

_mapped: WeakSet[mmap.mmap] = WeakSet()
_lock = Lock()


def large_array(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`. The array is in memory if it is small, or if the system cannot reserve a file for it."""
    n_bytes = int(size) * np.dtype(dtype).itemsize
    if n_bytes >= _LEAST_BYTES and hasattr(os, "posix_fallocate"):
        with suppress(OSError), tempfile.TemporaryFile() as file:
            os.posix_fallocate(file.fileno(), 0, n_bytes)  # or a full disk would kill the process at a later write
            data = mmap.mmap(file.fileno(), n_bytes)
            with _lock:
                _mapped.add(data)
            return np.frombuffer(data, dtype)
    return np.empty(size, dtype)


def large_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = large_array(len(array), array.dtype)
    copy[:] = array
    return copy


def set_aside() -> None:
    """Leave all large arrays to their files. They keep their values, and take memory again as far as they are used."""
    with _lock:
        for data in _mapped:
            data.madvise(mmap.MADV_DONTNEED)
