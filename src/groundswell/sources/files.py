"""Finding input files, here or in S3."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from groundswell.core.errors import InputError, suggestion
from groundswell.sources import s3

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload")
_NOT_DATA = (".md", ".toml", ".log", ".lock", ".crc", ".md5", ".sha256", ".py", ".sh", ".ini", ".db", ".pdf")
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp4")  # which archives keep beside their posts
# The files of a Twitter archive that hold tweets. Before 2018 there was one for each month.
ARCHIVED_TWEETS = re.compile(r"(^|/)(tweets?|community-tweet|deleted-tweets?)(-part\d+)?\.js$|/tweets/\d{4}_\d\d\.js$")


@dataclass(frozen=True)
class InputFile:
    """A file that any worker can open."""

    name: str  # what messages and the store call it: relative to the workspace where possible
    location: str  # an absolute path or an s3:// URL
    stamp: str  # changes when the content may have
    size: int

    def open(self) -> BufferedIOBase:
        """The file's bytes, from the start."""
        if self.location.startswith(s3.SCHEME):
            return s3.open_object(self.location)
        try:
            return Path(self.location).open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from error


Source = InputFile | str | os.PathLike[str]


def list_files(patterns: Iterable[str], folder: Path, skip: Iterable[str | Path] = ()) -> list[InputFile]:
    """The files that paths, globs, folders and s3:// URLs name, once each and sorted by name.

    Patterns and the folders to `skip` are relative to `folder`. A missing file is an error, but a glob or a folder
    may be empty. They pass over hidden files, unfinished downloads, and such files as READMEs and checksums.
    """
    folder = Path(folder).resolve()
    skipped = [(folder / path).resolve() for path in skip]
    files = {}
    for pattern in patterns:
        if pattern.startswith(s3.SCHEME):
            for url, stamp, size in s3.list_objects(pattern):
                if url == pattern or _is_data(url.rpartition("/")[2]):
                    files[url] = InputFile(url, url, stamp, size)
            continue
        for path in _expand(pattern, folder, skipped):
            name = path.relative_to(folder) if path.is_relative_to(folder) else path
            files[str(path.resolve())] = _local_file(path, name.as_posix())
    return sorted(files.values(), key=lambda file: file.name)


def as_file(source: Source) -> InputFile:
    """The one file that a path or URL names."""
    if isinstance(source, InputFile):
        return source
    name = os.fspath(source)
    if name.startswith(s3.SCHEME):
        return InputFile(name, name, "", 0)
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise _missing(name, path)
    return _local_file(path, name)


@contextmanager
def local_copy(stream: BufferedIOBase) -> Iterator[str]:
    """A path to what a stream holds, for formats that are read from their end. A plain file is not copied."""
    if isinstance(path := getattr(getattr(stream, "raw", None), "name", None), str):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="groundswell-") as scratch:
        copy = Path(scratch, "copy")
        with copy.open("wb") as target:
            shutil.copyfileobj(stream, target)
        yield str(copy)


def _expand(pattern: str, folder: Path, skipped: list[Path]) -> Iterator[Path]:
    path = Path(os.path.normpath(folder / Path(pattern).expanduser()))
    if path.is_file():
        yield path
        return
    if path.is_dir():
        matches = [path]
    elif s3.WILDCARD.search(pattern):
        found = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [Path(os.path.normpath(folder / match)) for match in found]
    elif pattern.endswith("/"):
        matches = []
    else:
        raise _missing(pattern, path)
    for match in matches:
        for file in _below(match) if match.is_dir() else [match]:
            if _is_data(file.name) and file.is_file() and not any(map(file.resolve().is_relative_to, skipped)):
                yield file


def _below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        if "Your archive.html" in names or {"account.js", "manifest.js"} <= {*names}:  # a Twitter archive
            folders[:], names = {"data"} & {*folders}, list(filter(ARCHIVED_TWEETS.search, names))
        yield from (Path(parent, name) for name in names)


def _is_data(name: str) -> bool:
    name = name.lower()
    return not name.startswith((".", "~$", "_success", "readme", "license")) and not name.endswith(
        _UNFINISHED + _NOT_DATA + _MEDIA
    )


def _local_file(path: Path, name: str) -> InputFile:
    status = path.stat()
    return InputFile(name, str(path), f"{status.st_size}-{status.st_mtime_ns}", status.st_size)


def _missing(name: str, path: Path) -> InputError:
    neighbours = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
    return InputError(f"{name} does not exist (looked in {path.parent}).{suggestion(path.name, neighbours)}")
