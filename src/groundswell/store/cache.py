"""Results that can be computed again."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@cache
def code_version(*packages: str) -> str:
    """A digest of the source of these subpackages, or of all, so that no entry outlives the code that made it."""
    home, digest = Path(__file__).parent.parent, hashlib.blake2b(digest_size=8)
    for package in packages or ("",):
        for path in sorted((home / package).rglob("*")):
            if path.suffix in (".py", ".html", ".css", ".js"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Cache:
    """An entry's name holds the fingerprint of all that it depends on. Write it with `atomic`: it is valid if there."""

    folder: Path

    def path(self, kind: str, name: object, fingerprint: str, suffix: str = ".parquet") -> Path:
        return self.folder / kind / f"{name}-{fingerprint}{suffix}"

    def clear(self, pattern: str = "*", but: Iterable[str] = ()) -> None:
        """Delete every entry of the kinds that match."""
        for kind in {path.name for path in self.folder.glob(pattern)} - set(but):
            self.keep_only(kind, ())

    def keep_only(self, kind: str, paths: Iterable[Path]) -> None:
        """Delete the other entries of this kind."""
        wanted = {path.name for path in paths}
        for path in (self.folder / kind).glob("*"):
            if path.name not in wanted:
                path.unlink(missing_ok=True)
