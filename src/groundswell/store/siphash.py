"""SipHash-2-4 with 128 bits of output, for whole columns. A call to hashlib for each post would take longer than
reading it, and Polars' own hashes are neither keyed nor stable between its releases."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.core.jit import kernel
from groundswell.text import utf8_bytes

U = np.uint64
_PER_WORD, _AT_END = np.int64(2), np.int64(4)  # rounds. Numba would compile `_rounds` for each plain number.


@kernel(forceinline=True)
def _rounds(count: np.int64, a: U, b: U, c: U, d: U) -> tuple[U, U, U, U]:
    for _ in range(count):
        a, c = a + b, c + d
        b, d = (b << U(13) | b >> U(51)) ^ a, (d << U(16) | d >> U(48)) ^ c
        a, c = (a << U(32) | a >> U(32)) + d, c + b
        b, d = (b << U(17) | b >> U(47)) ^ c, (d << U(21) | d >> U(43)) ^ a
        c = c << U(32) | c >> U(32)
    return a, b, c, d


@kernel
def _hash_all(data: NDArray[np.uint8], ends: NDArray[np.int64], key: NDArray[U], out: NDArray[U]) -> None:
    start = 0
    for row in range(len(ends)):
        end = ends[row]
        a, b = key[0] ^ U(0x736F6D6570736575), key[1] ^ U(0x646F72616E646F6D) ^ U(0xEE)
        c, d = key[0] ^ U(0x6C7967656E657261), key[1] ^ U(0x7465646279746573)
        for at in range(start, end + 1, 8):
            word = U(end - start) << U(56) if at + 8 > end else U(0)
            for byte in range(end - at if at + 8 > end else 8):
                word |= U(data[at + byte]) << U(8 * byte)
            a, b, c, d = _rounds(_PER_WORD, a, b, c, d ^ word)
            a ^= word
        a, b, c, d = _rounds(_AT_END, a, b, c ^ U(0xEE), d)
        out[0, row] = a ^ b ^ c ^ d
        a, b, c, d = _rounds(_AT_END, a, b ^ U(0xDD), c, d)
        out[1, row] = a ^ b ^ c ^ d
        start = end + 1


def keyed_hashes(values: pl.Series, key: bytes, half: int = 0) -> pl.Series:
    """The first or second 64 bits of each string's hash under a 16-byte key. Null stays null."""
    if values.null_count() == len(values):
        return pl.Series(values.name, dtype=pl.UInt64).clear(len(values))
    out = np.empty((2, len(values)), U)
    _hash_all(*utf8_bytes(values), np.frombuffer(key, "<u8"), out)
    return pl.Series(values.name, out[half]).set(values.is_null(), None)
