import json

import polars as pl
import pytest

from groundswell.sources import Batch, TableOptions, read_batches, streams


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text, or a list of JSON records and raw lines, and returns the path."""

    def save(content, name="input"):
        if isinstance(content, list):
            lines = (item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in content)
            content = "".join(line + "\n" for line in lines)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads such content as one batch."""

    def read(content, columns=None, **options):
        batches = list(read_batches(save(content), TableOptions(**options), columns or {}))
        frames = (pl.concat(getattr(batch, name) for batch in batches) for name in ("posts", "removals", "skipped"))
        return Batch(*frames, [warning for batch in batches for warning in batch.warnings])

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    """Cuts files every few hundred bytes, at places that respect neither characters nor records."""
    monkeypatch.setattr(streams, "PIECE_BYTES", 101)
    monkeypatch.setattr(streams, "BATCH_BYTES", 300)
