"""Loads kernels from Numba's disk cache without setting up its compiler, which takes longer than loading them all."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from groundswell.core.jit import before_compiling


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            if loaded := self._load_overload(sig, target_context):
                return loaded
        for listener in before_compiling.copy():
            listener(f"{self._py_func.__module__}.{self._py_func.__name__}")
        return super().load_overload(sig, target_context)


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = njit(**options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _Cache(function)
    return dispatcher
