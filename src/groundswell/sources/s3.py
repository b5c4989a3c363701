"""Objects in S3, listed and streamed through obstore. AWS_* environment variables give keys, region and endpoint."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from groundswell.core.errors import InputError

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import S3Store

SCHEME = "s3://"
WILDCARD = re.compile(r"[*?[]")

_FIRST_BYTES, _RANGE_BYTES = 1 << 20, 16 << 20
_CONNECT_SECONDS = 4
_RETRY_SECONDS = 30  # obstore's own 3 minutes are too long to wait for a server that does not answer
_ODD_KEY = re.compile(r"(^|/)\.{0,2}/|/\.\.?$|[\x00-\x1f\x7f]")  # legal in S3, but refused by obstore
_NO_EXTRA = "Reading from S3 needs more libraries. Install groundswell with its `s3` extra."
_KEY_SOURCES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
)
_CAUSES = {
    "NoSuchBucket": "there is no such bucket",
    "403 Forbidden|InvalidAccessKeyId|SignatureDoesNotMatch": "access was refused. Check the AWS_* keys",
    "404 Not Found": "there is no such object or bucket",
    "412 Precondition": "it changed while it was read. Run the command again",
    "50[0234] [A-Z]": "the server is busy or failing, also after several tries. Run the command again later",
    "redirect|301 Moved": "the bucket is in another region. Set AWS_REGION",
    "error sending request": "the server cannot be reached. Check the network, AWS_REGION and AWS_ENDPOINT_URL",
}


class _Entry(NamedTuple):
    key: str
    size: int
    version: str


def list_objects(pattern: str) -> list[tuple[str, str, int]]:
    """The URL, stamp and size of the objects that a key, a prefix or a glob names."""
    bucket, key = _split(pattern)
    parts = [part for part in key.split("/") if part]
    with _explained(pattern):
        store = _store(bucket)
        if WILDCARD.search(key):
            entries = list(_walk(store, bucket, "", parts))
        elif not key or key.endswith("/"):
            entries = _list(store, bucket, "".join(f"{part}/" for part in parts), recursive=True)[0]
        else:
            try:
                entries = [_entry(store.head(key))]
            except FileNotFoundError:
                if not (entries := _list(store, bucket, f"{key}/", recursive=True)[0]):
                    raise
    return [
        (f"{SCHEME}{bucket}/{entry.key}", f"{entry.size}-{entry.version}", entry.size)
        for entry in entries
        if entry.size and _matches(entry.key.split("/"), parts)
    ]


def _walk(store: "S3Store", bucket: str, folder: str, parts: list[str]) -> Iterator[_Entry]:
    """At least the objects in a folder that a glob's parts name. Folders that cannot match are not listed."""
    if not parts or parts[0] == "**":
        yield from _list(store, bucket, folder, recursive=True)[0]
    elif parts[1:] and not WILDCARD.search(parts[0]):
        yield from _walk(store, bucket, f"{folder}{parts[0]}/", parts[1:])
    else:
        entries, folders = _list(store, bucket, folder, recursive=False)
        yield from entries
        for below in folders:
            if fnmatchcase(below[len(folder) : -1], parts[0]):
                yield from _walk(store, bucket, below, parts[1:])


def _list(store: "S3Store", bucket: str, folder: str, recursive: bool) -> tuple[list[_Entry], list[str]]:
    """The objects in a folder, and unless `recursive` its folders. A folder's name is empty or ends with a slash."""
    if not _ODD_KEY.search(folder):
        try:
            if recursive:
                return list(map(_entry, store.list(folder or None).collect())), []
            level = store.list_with_delimiter(folder or None)
            return list(map(_entry, level["objects"])), [f"{name}/" for name in level["common_prefixes"]]
        except Exception as error:
            if not re.search("empty path segment|illegal character sequence", str(error)):
                raise
    return _list_with_odd_keys(bucket, folder, recursive)


def _list_with_odd_keys(bucket: str, folder: str, recursive: bool) -> tuple[list[_Entry], list[str]]:
    """`_list` through botocore. obstore gives up a whole listing for one key such as a//b, and cannot skip it."""
    try:
        from botocore import UNSIGNED
        from botocore.config import Config
        from botocore.session import Session
    except ImportError:
        raise InputError(_NO_EXTRA) from None
    session = Session()
    session.set_config_variable("ec2_metadata_service_endpoint", os.environ.get("AWS_METADATA_ENDPOINT"))
    unsigned = _anonymous() or os.environ.get("AWS_SKIP_SIGNATURE", "").lower() in ("1", "true", "on", "yes", "y")
    config = Config(signature_version=UNSIGNED if unsigned else None, connect_timeout=_CONNECT_SECONDS)
    client = session.create_client("s3", os.environ.get("AWS_REGION"), endpoint_url=_endpoint(), config=config)
    level = {} if recursive else {"Delimiter": "/"}
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=folder, **level)
    found = pages.build_full_result()
    entries = [
        _Entry(item["Key"], item["Size"], str(item.get("ETag") or item["LastModified"]))
        for item in found.get("Contents", [])
    ]
    return entries, [item["Prefix"] for item in found.get("CommonPrefixes", [])]


def _entry(meta: "ObjectMeta") -> _Entry:
    return _Entry(meta["path"], meta["size"], str(meta["e_tag"] or meta["last_modified"]))


def open_object(url: str) -> io.BufferedReader:
    """An object as a file. It is fetched in ranges, so a pause in reading never outlasts a connection."""
    return io.BufferedReader(_Object(url), _RANGE_BYTES)


class _Object(io.RawIOBase):
    def __init__(self, url: str) -> None:
        bucket, self._key = _split(url)
        self._url, self._position = url, 0
        if _ODD_KEY.search(self._key):
            raise InputError(f"Cannot read {url}: its key has //, a part . or .., or a control character. Rename it.")
        with _explained(url):
            self._store = _store(bucket)
            self._meta = self._store.head(self._key)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        wanted = min(len(buffer), _FIRST_BYTES + self._position)  # many readers want only the start
        end = min(self._position + wanted, self._meta["size"])
        if end == self._position:
            return 0
        with _explained(self._url):
            version = self._meta["e_tag"] or "*"
            data = self._store.get(self._key, options={"range": (self._position, end), "if_match": version}).bytes()
        buffer[: len(data)] = memoryview(data)
        self._position += len(data)
        return len(data)


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    return bucket, key


def _matches(path: list[str], pattern: list[str]) -> bool:
    """Whether a glob names a path, or a folder above it. As on a disk, only ** crosses a slash."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or _matches(path[1:], pattern)
    return fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])


def _anonymous() -> bool:
    """Without keys a client would wait for an EC2 instance's metadata service, which most machines do not have."""
    return not any(os.environ.get(name) for name in (*_KEY_SOURCES, "AWS_METADATA_ENDPOINT"))


def _endpoint() -> str | None:
    return next(filter(None, map(os.environ.get, ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"))), None)


def _store(bucket: str) -> "S3Store":
    try:
        from obstore.store import S3Store
    except ImportError:
        raise InputError(_NO_EXTRA) from None
    return S3Store(
        bucket,
        config={"skip_signature": True} if _anonymous() else None,
        client_options={
            "allow_http": (_endpoint() or "").startswith("http://"),
            "connect_timeout": timedelta(seconds=_CONNECT_SECONDS),
            "timeout": timedelta(seconds=60),
        },
        retry_config={"retry_timeout": timedelta(seconds=_RETRY_SECONDS)},
    )


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # obstore's errors share no base class with those it maps to Python's own
        detail = str(error).partition("\n\nDebug source")[0]
        cause = next((cause for sign, cause in _CAUSES.items() if re.search(rf"\b({sign})", detail)), detail)
        raise InputError(f"Cannot read {url}: {cause}.") from error
