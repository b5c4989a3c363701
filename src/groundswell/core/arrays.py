"""A file of named arrays. Unlike NumPy's `.npz`, it takes only microseconds to read a small array from it.

It holds the length of its header, the header as JSON, and then each array, padded to whole words of eight bytes.
The header has each array's type, shape, position and checksum.
"""

import json
from collections.abc import Mapping
from io import BufferedReader, FileIO
from math import prod
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from groundswell.core.files import atomic

SUFFIX = ".arrays"
_WORD = 8
_BUFFER_BYTES = 1 << 17  # a file of this size is read or written in one call to the system


def save_arrays(arrays: Mapping[str, NDArray[Any]], path: Path) -> None:
    """A power cut may damage the file, which reading then notices."""
    header, parts, position = {}, list[memoryview | bytes](), 0
    for name, array in arrays.items():
        data = array.ravel().view(np.uint8)
        whole = len(data) - len(data) % _WORD
        words, last = data[:whole].view("<u8"), data[whole:].tobytes().ljust(_WORD, b"\0")
        checksum = (int(np.add.reduce(words)) + int.from_bytes(last, "little")) % 2**64
        header[name] = (dtype_to_descr(array.dtype), array.shape, position, checksum)
        parts += [words.data, last]
        position += whole + _WORD
    text = json.dumps(header).encode()
    with atomic(path, durable=False) as temporary, temporary.open("wb", _BUFFER_BYTES) as file:
        file.writelines([len(text).to_bytes(4, "little"), text, *parts])


class DamagedError(ValueError):
    """The file is not as it was saved."""


class ArrayReader:
    """Reads arrays from any number of files, and keeps the latest open. Use it in a `with` block, on one thread."""

    _path: Path | None = None
    _file: BufferedReader

    def __init__(self) -> None:
        self._in_use = WeakValueDictionary[tuple[Path, str], NDArray[Any]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._path:
            self._file.close()
            self._path = None

    def names(self, path: Path) -> list[str]:
        self._open(path)
        return list(self._header)

    def read(self, path: Path, name: str) -> NDArray[Any]:
        """An array that is still in use is not read again, so it must not be changed."""
        if (array := self._in_use.get((path, name))) is not None:
            return array
        self._open(path)
        kind, shape, position, checksum = self._header[name]
        dtype = descr_to_dtype(kind)
        words = np.empty(prod(shape) * dtype.itemsize // _WORD + 1, "<u8")
        self._file.seek(self._start + position)
        if self._file.readinto(words.data) != words.nbytes or int(np.add.reduce(words)) != checksum:
            raise DamagedError(path)
        self._in_use[path, name] = array = np.ndarray(shape, dtype, words.data)
        return array

    def _open(self, path: Path) -> None:
        if path is not self._path:
            self.__exit__()
            self._file, self._path = BufferedReader(FileIO(path), _BUFFER_BYTES), path
            length = int.from_bytes(self._file.read(4), "little")
            try:
                self._header, self._start = json.loads(self._file.read(length)), 4 + length
            except ValueError:
                self.__exit__()
                raise DamagedError(path) from None


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with ArrayReader() as reader:
        return {name: reader.read(path, name) for name in reader.names(path)}
