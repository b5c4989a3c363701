import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from groundswell.core.parallel import cores
from groundswell.pipeline.compiling import LIST

pytestmark = pytest.mark.skipif(cores() < 2 or os.name == "nt", reason="needs two cores, and waitpid")
_SCRIPT = """
import os, sys, time
from pathlib import Path
from groundswell.pipeline import compiling

names = list(compiling._signatures())[:2]
for other in list(compiling._signatures())[2:]:
    del compiling._signatures()[other]

def has_child():
    try:
        return os.waitpid(-1, os.WNOHANG) is not None
    except ChildProcessError:
        return False

with compiling.compiling_ahead(at_once=True):
    deadline = time.monotonic() + 120
    while len(list(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    compiling._compile(names[1])
print(*(len(compiling._find(name).dispatcher.stats.cache_misses) for name in names), has_child(), os.times()[2] > 0)
"""


def test_a_helper_fills_a_cold_cache_and_ends_and_a_warm_one_starts_none(tmp_path):
    def run():
        env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", _SCRIPT], env=env, check=True, capture_output=True, text=True)

    assert run().stdout.split() == ["1", "0", "False", "True"]
    assert run().stdout.split() == ["0", "0", "False", "False"]


def test_the_list_has_the_kernels_that_the_demo_calls():
    """In a new process, since some kernels only build a table that is then kept."""
    code = "import json, scripts.list_kernels as script; print(json.dumps(script.called_kernels()))"
    called = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert json.loads(called) == json.loads(LIST.read_bytes()), "run scripts/list_kernels.py"
