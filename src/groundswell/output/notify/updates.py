"""Updates about alerts that have grown. A destination's record has a key for each size that it was told."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from groundswell.core import words
from groundswell.output.notify.news import Item

# An update takes both. Set by judgement: among a few authors, a threefold rise is common and tells little.
_FACTOR, _MORE = 3, 10
_SIZE = "size "  # begins such a key


def size_keys(items: Iterable[Item]) -> list[str]:
    return [f"{_subject(item)} {item.fields['size']}" for item in items if item.id]


def sizes_told(items: Iterable[Item], keys: Iterable[str]) -> dict[Item, int]:
    """The largest size on record of each alert that has one."""
    parts = (key.rpartition(" ") for key in keys if key.startswith(_SIZE))
    sizes = dict(sorted((subject, int(size)) for subject, _, size in parts))
    return {item: sizes[_subject(item)] for item in items if item.id and _subject(item) in sizes}


def updates(told: dict[Item, int]) -> Iterator[Item]:
    for item, before in told.items():
        if item.fields["size"] >= max(_FACTOR * before, before + _MORE):
            growth = f"from {before:,} to {words.count(item.fields['size'], item.fields['unit'])}"
            subject, line = f"{item.subject}, {growth}", f"Grown {growth}: {item.line}"
            yield replace(
                item, type="update", subject=subject, line=line, fields={**item.fields, "size_before": before}
            )


def _subject(item: Item) -> str:
    return f"{_SIZE}{item.own_key} {item.fields['unit']}"
