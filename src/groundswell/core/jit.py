"""Numba kernels. Numba itself is imported for the first call of one."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any

# `_nrt` off: counting references to arrays would take up to a third of the time of a kernel, and longer to compile.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class Kernel:
    """A serial function that releases the GIL, so that threads can run it side by side.

    It cannot allocate: its caller passes arrays for its results and scratch work. It uses the kernels and numbers
    of other modules only as `from module import name`, so that the cache notices when they change.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, _OPTIONS | options  # the names that Numba's inlining looks for

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)

    @cached_property
    def dispatcher(self) -> Any:
        """What Python calls."""
        from groundswell.core.kernel_cache import cached_dispatcher

        return cached_dispatcher(self.py_func, self.targetoptions)

    @cached_property
    def _numba_type_(self) -> Any:
        """What other kernels call. It becomes part of them, and needs no cache and no code to unpack Python objects."""
        from numba import njit, typeof

        options: dict[str, Any] = {**self.targetoptions, "no_cpython_wrapper": True}
        self._inner = njit(**options)(self.py_func)  # its type refers to it only weakly
        return typeof(self._inner)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Makes a function a `Kernel`. The options are those of `numba.njit`."""
    return Kernel(function, options) if function else partial(kernel, **options)


# Each is called with a kernel's module and name when the cache lacks it. The cache is then asked again.
before_compiling: list[Callable[[str], None]] = []
