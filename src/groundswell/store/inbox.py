"""Where collectors leave their posts. They take no lock, and publish only whole files that are already hashed."""

import hashlib
import json
import secrets
import time
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from filelock import AcquireReturnProxy, FileLock, Timeout

from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.files import atomic, fingerprint, flush, unique_name
from groundswell.core.schema import SPANS, STORED_POSTS, conform
from groundswell.store import authors, tombstones
from groundswell.store.key import checked_key, load_key
from groundswell.store.manifest import DAY, FORMAT, Manifest
from groundswell.store.pseudonyms import pseudonymise

if TYPE_CHECKING:
    from groundswell.sources.posts.batch import Batch

RETIRED = 7  # days of silence
_NONCE_BYTES = 16


@dataclass(frozen=True)
class Inbox:
    """A file holds posts, tombstones and handles, and has the span in which they were collected as its metadata."""

    root: Path  # the store's
    keep_links: bool = False

    @property
    def folder(self) -> Path:
        return self.root / "inbox"

    def publish(
        self,
        source: str,
        batch: "Batch",
        start: datetime | None,
        end: datetime | None,
        filter: str = "",
        posts_seen: int = 0,
        cursor: Any = None,
    ) -> None:
        """Save a batch, and only then the cursor, which may be anything that JSON holds.

        A cursor may need the ids of posts, so it is written in a form that only the store's key makes readable.

        All of the source's posts from `start` to `end` were seen, `posts_seen` in number, and those that pass `filter`
        are in the batch. Without a span the batch adds nothing to the coverage.
        """
        key = load_key(self.root)
        rows = [pseudonymise(batch.posts, key, self.keep_links), tombstones.from_removals(batch.removals, key)]
        rows.append(authors.hashed_handles(batch.handles, key))
        spans = [[source, start.isoformat(), end.isoformat(), filter, posts_seen]] if start and end else []
        if spans or any(part.height for part in rows):
            with atomic(self.folder / f"{time.time_ns()}-{unique_name()}.parquet") as temporary:
                pl.concat(rows, how="diagonal").write_parquet(
                    temporary, metadata={"spans": json.dumps(spans), "format": str(FORMAT)}
                )
            flush(self.folder)
        state = self._state(source)
        if spans or posts_seen or batch.posts.height or not state["heard"]:
            state["heard"] = datetime.now().astimezone().isoformat()
        if cursor is not None:
            nonce = secrets.token_bytes(_NONCE_BYTES)
            state["cursor"] = None
            state["encrypted"] = b64encode(nonce + _cipher(json.dumps(cursor).encode(), key, nonce)).decode()
        with atomic(self._state_path(source)) as temporary:
            temporary.write_text(json.dumps(state), encoding="utf-8")

    def claim(self, source: str) -> AcquireReturnProxy:
        """A held lock on the source, since two collectors of it would count every post twice."""
        checked_key(self.root, Manifest.load(self.root / "manifest.json").key_check)
        try:
            return FileLock(self.folder / f"{fingerprint(source)}.lock", timeout=0, mode=0o600).acquire()
        except Timeout:
            raise InputError(
                f"A collector of {source} is already running in {self.root.parent}. Stop that one first."
            ) from None

    def cursor(self, source: str) -> Any:
        """Where the source's collector resumes; None at first."""
        state = self._state(source)
        if "encrypted" not in state:
            return state["cursor"]  # store format 1 wrote it as it is
        try:
            data = b64decode(state["encrypted"])
            return json.loads(_cipher(data[_NONCE_BYTES:], load_key(self.root), data[:_NONCE_BYTES]))
        except ValueError:
            raise GroundswellError(_damaged(self._state_path(source))) from None

    def last_post_at(self) -> dict[str, datetime]:
        """When each collector last saw a post, or polled with success; else when it first published.

        One that fell silent a week before the newest posts is taken to be retired.
        """
        states = filter(None, map(_read_state, sorted(self.folder.glob("*.json"))))
        times = {state["source"]: datetime.fromisoformat(state["heard"]).astimezone(UTC) for state in states}
        if not times:
            return times
        stored = max(Manifest.load(self.root / "manifest.json").days, default=0) * DAY / 1e6
        newest = max(min(stored, time.time()), *(last.timestamp() for last in times.values()))
        return {source: last for source, last in times.items() if newest - last.timestamp() < RETIRED * DAY / 1e6}

    def quiet(self, minutes: float, now: datetime) -> dict[str, datetime]:
        """The collectors that have seen no post for this long, and when they last did."""
        limit = now - timedelta(minutes=minutes)
        return {source: last for source, last in self.last_post_at().items() if last < limit}

    def damaged_states(self) -> list[str]:
        """A sentence on each collector's state that cannot be read."""
        return [_damaged(path) for path in sorted(self.folder.glob("*.json")) if not _read_state(path)]

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    def _state_path(self, source: str) -> Path:
        return self.folder / f"{fingerprint(source)}.json"

    def _state(self, source: str) -> dict[str, Any]:
        path = self._state_path(source)
        if not path.exists():
            return {"source": source, "cursor": None, "heard": None}
        if state := _read_state(path):
            return state
        raise GroundswellError(_damaged(path))


def _read_state(path: Path) -> dict[str, Any] | None:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        return None


def _damaged(path: Path) -> str:
    return f"{path} is damaged, or was written with another key. Delete it, and its collector starts from the present."


def _cipher(data: bytes, key: bytes, nonce: bytes) -> bytes:
    """Encrypts and decrypts, with SHAKE-256 as the key stream."""
    stream = hashlib.shake_256(key + nonce).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()


def read_published(path: Path) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The posts, tombstones, handles and spans in a file of the inbox."""
    rows, metadata = pl.read_parquet(path, glob=False), pl.read_parquet_metadata(path)
    if "format" not in metadata:  # the collectors of format 1 did not ask whether a post may be quoted
        rows = rows.with_columns(quoting=pl.lit("unknown"))
    spans = [
        (source, datetime.fromisoformat(start), datetime.fromisoformat(end), *rest)
        for source, start, end, *rest in json.loads(metadata["spans"])
    ]
    return (
        conform(rows.drop_nulls("id"), STORED_POSTS),
        conform(rows.drop_nulls("hash"), tombstones.TOMBSTONES),
        conform(rows.filter(pl.col("id").is_null(), pl.col("hash").is_null()), authors.HASHED_HANDLES),
        pl.DataFrame(spans, schema=SPANS, orient="row"),
    )
