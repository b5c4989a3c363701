import os
import subprocess
import sys

_CALLER = """
from called import FACTOR, step
from groundswell.core.jit import kernel

@kernel
def result(number):
    return FACTOR * step(number)

print(result(1), len(result.dispatcher.stats.cache_hits), "numba.np.linalg" in __import__("sys").modules)
"""
_CALLED = """
from constant import FACTOR
from groundswell.core.jit import kernel

@kernel
def step(number):
    return number + {}
"""


def test_a_kernel_is_loaded_without_the_compiler_until_what_it_imports_changes(tmp_path):
    def run(added, factor):
        (tmp_path / "called.py").write_text(_CALLED.format(added))
        (tmp_path / "constant.py").write_text(f"FACTOR = {factor}")
        env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.split()

    (tmp_path / "caller.py").write_text(_CALLER)
    assert run(1, 10) == ["20", "0", "True"]
    assert run(1, 10) == ["20", "1", "False"]
    assert run(2, 10) == ["30", "0", "True"]
    assert run(2, 100) == ["300", "0", "True"]
