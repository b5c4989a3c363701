"""A hash table of terms, by their hashes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundswell.text import kernels


class Table(NamedTuple):
    """Distinct hashes, and an open-addressing table of their positions."""

    keys: NDArray[np.uint64]
    slots: NDArray[np.int32]

    @classmethod
    def of(cls, keys: NDArray[np.uint64], least_slots: int = 0) -> "Table":
        slots = np.full(1 << max(len(keys) * 3 // 2, least_slots).bit_length(), -1, np.int32)
        kernels.fill_slots(keys, slots)
        return cls(keys, slots)

    def rows(self, wanted: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The position of each hash, or -1. The result has the shape of `wanted`."""
        rows = np.empty(wanted.shape, np.int32)
        kernels.find_rows(self.keys, self.slots, wanted.reshape(-1), rows.reshape(-1))
        return rows
