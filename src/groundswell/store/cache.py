"""Results that can be computed again."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cache:
    """An entry's name holds the fingerprint of all that it depends on. Write it with `atomic`: it is valid if there."""

    folder: Path

    def path(self, kind: str, name: object, fingerprint: str, suffix: str = ".parquet") -> Path:
        return self.folder / kind / f"{name}-{fingerprint}{suffix}"

    def keep_only(self, kind: str, paths: Iterable[Path]) -> None:
        """Delete the other entries of this kind."""
        wanted = {path.name for path in paths}
        for path in (self.folder / kind).glob("*"):
            if path.name not in wanted:
                path.unlink(missing_ok=True)
