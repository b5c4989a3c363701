"""Compiles kernels on the other cores, before a first run gets to them.

Numba compiles one function at a time in each process. So when its cache lacks a kernel, helper processes go through
`kernels.json` and fill the cache. That list is only a hint: a kernel that it lacks is compiled when it is called.
"""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Condition, Thread
from typing import Any

from groundswell.core.jit import before_compiling
from groundswell.core.parallel import cores

LIST = Path(__file__).with_name("kernels.json")  # written by scripts/list_kernels.py
_MOST_HELPERS = 3  # each needs a second and 200 MiB to start, and the largest kernel takes a sixth of the time


@cache
def _signatures() -> dict[str, list[Any]]:
    """The kernels in the order of their first calls, with the types of their arguments."""
    return json.loads(LIST.read_bytes())


def _find(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)


def _numba_type(described: Any) -> Any:
    """A number is "int64", an array "uint8 1 C" or "uint8 1 C readonly", a tuple a list, a named one {class: list}."""
    from numba import types

    if isinstance(described, list):
        return types.BaseTuple.from_types([*map(_numba_type, described)])
    if isinstance(described, dict):
        [(name, fields)] = described.items()
        return types.BaseTuple.from_types([*map(_numba_type, fields)], _find(name))
    number, *array = described.split()
    item = types.boolean if number == "bool" else getattr(types, number)
    return types.Array(item, int(array[0]), array[1], readonly="readonly" in array) if array else item


def _compile(name: str) -> None:
    with suppress(Exception):  # the list is out of date, or the kernel's own call will raise this again
        for signature in _signatures()[name]:
            _find(name).dispatcher.compile(tuple(map(_numba_type, signature)))


class _Helpers:
    """Each listed kernel is taken once: by a helper, or by this process."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._left, self._with_helpers = list(_signatures()), set[str]()
        self._changed = Condition()
        self._threads: list[Thread] = []

    def before_compiling(self, name: str) -> None:
        """If a helper is compiling this kernel, compile later ones meanwhile."""
        with self._changed:
            self._left = [other for other in self._left if other != name]
        while len(self._threads) < self._count:
            self._threads.append(Thread(target=self._direct_helper))
            self._threads[-1].start()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: name not in self._with_helpers or self._left)
                if name not in self._with_helpers:
                    return
                later = self._left.pop(0)
            _compile(later)

    def _direct_helper(self) -> None:
        """The helper ends with its input, so also if this process is killed. Ctrl-C does not reach it."""
        with (
            suppress(OSError),
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                start_new_session=True,
            ) as helper,
        ):
            assert helper.stdin and helper.stdout
            name = ""
            try:
                while helper.stdout.readline() and (name := self._next_after(name)):
                    print(name, file=helper.stdin, flush=True)
            finally:
                self._next_after(name, take=False)

    def _next_after(self, done: str, take: bool = True) -> str:
        with self._changed:
            self._with_helpers.discard(done)
            self._changed.notify_all()
            if not (take and self._left):
                return ""
            self._with_helpers.add(name := self._left.pop(0))
            return name

    def stop(self) -> None:
        """Each helper finishes its kernel. If it were killed, the cache's index could point to outdated code."""
        with self._changed:
            self._left.clear()
        for thread in self._threads:
            thread.join()


@contextmanager
def compiling_ahead(threads: int | None = None, at_once: bool = False) -> Iterator[None]:
    """Within this block, the first kernel that is not in the cache starts the helpers. None outlasts the block.

    `at_once` looks for the first kernel now, for a caller that has other work to do before it needs any.
    """
    if before_compiling or not sys.executable or getattr(sys, "frozen", False):
        yield
        return
    helpers = _Helpers(min((threads or cores()) - 1, cores() - 1, _MOST_HELPERS))
    before_compiling.append(helpers.before_compiling)
    try:
        if at_once:
            _compile(next(iter(_signatures())))
        yield
    finally:
        before_compiling.remove(helpers.before_compiling)
        helpers.stop()


if __name__ == "__main__":
    gc.disable()
    # Numba would import this to look for BLAS, which no kernel calls.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    print("ready", flush=True)
    for line in sys.stdin:
        _compile(line.strip())
        print("ready", flush=True)
    os._exit(0)  # the run may be waiting, and there is nothing to clean up
