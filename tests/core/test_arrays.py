import numpy as np
import pytest

from groundswell.core.arrays import ArrayReader, DamagedError, load_arrays, save_arrays

ARRAYS = {
    "names": np.array(["Ohio", "", "武汉"]),
    "none": np.array([], np.str_),
    "no rows": np.zeros((0, 7), np.bool_),
    "column": np.arange(22, dtype=np.uint16).reshape(11, 2)[:, 1],
    "transposed": np.arange(6.0).reshape(2, 3).T,
    "records": np.array([(1, 2.5)], [("row", "i4"), ("weight", "f8")]),
    "large": np.arange(100_001),
}


def test_arrays_come_back_as_they_were(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    save_arrays(ARRAYS, one)
    save_arrays({"names": np.ones(3)}, other)
    with ArrayReader() as reader:
        for name in reversed(reader.names(one)):
            np.testing.assert_array_equal(reader.read(one, name), ARRAYS[name], strict=True)
            assert reader.read(other, "names").tolist() == [1, 1, 1]
    assert list(load_arrays(one)) == list(ARRAYS)


@pytest.mark.parametrize(
    "damage",
    [lambda d: b"", lambda d: bytes(len(d)), lambda d: d[:-9], lambda d: d[:4096] + bytes(512) + d[4608:]],
    ids=["empty", "zeros", "cut", "hole"],
)
def test_damage_is_noticed(tmp_path, damage):
    save_arrays(ARRAYS, path := tmp_path / "file")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DamagedError):
        load_arrays(path)
