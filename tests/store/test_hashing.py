import polars as pl
import pytest
from support import day, files_holding, stored, workspace

from groundswell.store.siphash import keyed_hashes

# From `openssl mac -macopt hexkey:000102030405060708090a0b0c0d0e0f -macopt size:16 SIPHASH`.
VECTORS = {
    "": "a3817f04ba25a8e66df67214c7550293",
    "abc": "bb96c3a813c9903e3325ef616045abb8",
    "abcdefgh": "8c93e201ac8e8396897e3133e447eda3",
    "abcdefghijklmnoé": "92972d635cc25129adc93a687e0aea5e",
}


def test_hashes_are_openssls():
    halves = [keyed_hashes(pl.Series([*VECTORS, None]), bytes(range(16)), half).to_list() for half in (0, 1)]
    assert [half.pop() for half in halves] == [None, None]
    digests = [(a.to_bytes(8, "little") + b.to_bytes(8, "little")).hex() for a, b in zip(*halves, strict=True)]
    assert digests == list(VECTORS.values())


@pytest.fixture
def talk(tmp_path):
    columns = {"id": ["zq1", "zq2"], "author": ["zqAna", "zqBo"], "reply_to": [None, "zq1"], "url": "http://x.org/zq"}
    workspace(tmp_path, pl.DataFrame({"time": [day(0), day(0.1)], "text": ["hello", "@zqana hi"], **columns})).run()
    return tmp_path


def test_no_name_is_stored_but_links_between_posts_hold(talk):
    assert files_holding(talk, "zq") == []
    first, second = stored(talk).sort("time").to_dicts()
    assert (second["reply_to"], second["mentions"], second["text"]) == (first["id"], [first["handle"]], "@user hi")


def test_the_store_is_its_owners_alone(talk):
    assert (talk / "store").stat().st_mode & 0o777 == 0o700
    assert (talk / "store/key").stat().st_mode & 0o777 == 0o600
