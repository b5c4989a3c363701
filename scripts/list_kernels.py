"""Lists the kernels that the demo calls, for compiling them ahead: uv run python scripts/list_kernels.py"""

import json
import tempfile
from pathlib import Path
from unittest import mock

from numba import typeof, types

from groundswell import Workspace
from groundswell.cli.demo import write_demo
from groundswell.core.jit import Kernel
from groundswell.pipeline.compiling import LIST


def describe(kind):
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}{'' if kind.mutable else ' readonly'}"
    if isinstance(kind, types.BaseNamedTuple):
        return {f"{kind.instance_class.__module__}.{kind.instance_class.__name__}": [*map(describe, kind)]}
    return [*map(describe, kind)] if isinstance(kind, types.BaseTuple) else str(kind)


def called_kernels():
    """Each kernel's signatures, in the order of the first calls."""
    found, call = {}, Kernel.__call__

    def record(kernel, *arguments):
        signatures = found.setdefault(f"{kernel.__module__}.{kernel.__name__}", [])
        if (signature := [describe(typeof(argument)) for argument in arguments]) not in signatures:
            signatures.append(signature)
        return call(kernel, *arguments)

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Kernel, "__call__", record):
        write_demo(Path(folder))
        with (Path(folder) / "groundswell.toml").open("a") as settings:
            settings.write("[compute]\nthreads = 1\n")
        Workspace(folder).backtest()
    return found


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(signatures)}" for name, signatures in called_kernels().items())
    LIST.write_text("{\n" + ",\n".join(lines) + "\n}\n")
