import os
from pathlib import Path

import numpy as np
import pytest

from groundswell.core import large

pytestmark = pytest.mark.skipif(not hasattr(os, "posix_fallocate"), reason="large arrays stay in memory here")


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_an_array_that_is_set_aside_leaves_memory_and_keeps_its_values(monkeypatch):
    monkeypatch.setattr(large, "_LEAST_BYTES", 1)
    values = np.arange(4_000_000)
    array = large.large_copy(values)
    before = resident_bytes()
    large.set_aside()
    assert before - resident_bytes() > values.nbytes / 2
    assert (array == values).all()


def test_without_room_for_a_file_the_array_is_in_memory(monkeypatch):
    def refuse(*given):
        raise OSError("No space left on device")

    monkeypatch.setattr(large, "_LEAST_BYTES", 1)
    monkeypatch.setattr(os, "posix_fallocate", refuse)
    array = large.large_copy(np.arange(5))
    assert array.flags.owndata
    assert array.tolist() == [0, 1, 2, 3, 4]
