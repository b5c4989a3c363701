"""Updates about alerts and forecasts that have grown. A destination's record has keys for each size that it was told.

A forecast's size is its chance in thousandths.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from groundswell.core import words
from groundswell.output.notify.news import Item

# An update takes both. Set by judgement: among a few authors, a threefold rise is common and tells little.
_FACTOR, _MORE = 3, 10
_MORE_CHANCE = 0.15  # likewise for a forecast, whose odds must grow by the same factor
_SIZE = "size "  # begins such a key


def size_keys(items: Iterable[Item], told: Mapping[Item, int] | None = None) -> list[str]:
    """An item keeps the size that it was `told` with, also for the periods that a forecast has reached since."""
    return [
        f"{subject} {told[item] if told and item in told else _size(item)}"
        for item in items
        for subject in _subjects(item, item.keys)
    ]


def sizes_told(items: Iterable[Item], keys: Iterable[str]) -> dict[Item, int]:
    """The largest size on record of each item that has one."""
    parts = (key.rpartition(" ") for key in keys if key.startswith(_SIZE))
    sizes = dict(sorted((subject, int(size)) for subject, _, size in parts))
    return {
        item: max(own)
        for item in items
        if (own := [sizes[subject] for subject in _subjects(item, item.nearby_keys) if subject in sizes])
    }


def updates(told: dict[Item, int]) -> Iterator[Item]:
    for item, before in told.items():
        if item.type == "forecast":
            now, then = item.fields["probability"], before / 1000
            if now >= then + _MORE_CHANCE and now * (1 - then) >= _FACTOR * then * (1 - now):
                line = f"{item.line} Up from {words.percent(then)} before."
                yield replace(item, line=line, fields={**item.fields, "probability_before": then})
        elif _size(item) >= max(_FACTOR * before, before + _MORE):
            growth = f"from {before:,} to {words.count(_size(item), item.fields['unit'])}"
            subject, line = f"{item.subject}, {growth}", f"Grown {growth}: {item.line}"
            yield replace(
                item, type="update", subject=subject, line=line, fields={**item.fields, "size_before": before}
            )


def _size(item: Item) -> int:
    return round(1000 * item.fields["probability"]) if item.type == "forecast" else item.fields["size"]


def _subjects(item: Item, keys: Iterable[str]) -> list[str]:
    """What an item's size is kept under: an alert's own key, or these keys of a forecast."""
    if item.type == "forecast":
        return [_SIZE + key for key in keys]
    return [f"{_SIZE}{item.own_key} {item.fields['unit']}"] if item.id else []
