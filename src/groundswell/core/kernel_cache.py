"""Loads kernels from Numba's disk cache without setting up its compiler, which takes longer than loading them all."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from groundswell.core import jit


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


class _Cache(FunctionCache):
    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Numba notices changes to the kernel's own file alone. This adds its options and what it imports."""
        known = self._py_func.__globals__.values()
        files = {jit.__file__, *(inspect.getfile(value.py_func) for value in known if isinstance(value, jit.Kernel))}
        numbers = [str(value) for value in known if isinstance(value, Number)]
        return *super()._index_key(sig, codegen), *sorted(map(_digest, files)), *numbers

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            if loaded := self._load_overload(sig, target_context):
                return loaded
        for listener in jit.before_compiling.copy():
            listener(f"{self._py_func.__module__}.{self._py_func.__name__}")
        return super().load_overload(sig, target_context)


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = njit(**options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _Cache(function)
    return dispatcher
