"""The kinds and places that a destination has chosen."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from groundswell.output.notify.news import Item


@dataclass(frozen=True)
class Choice:
    kinds: Set[str]  # empty for all
    names: Set[str] | None  # the locations and sites that lie in its places; None for all

    def takes(self, item: Item) -> bool:
        """News of no kind or of no place, such as a quiet collector, is for everyone."""
        return (not self.kinds or not item.kinds or not item.kinds.isdisjoint(self.kinds)) and (
            self.names is None or not item.places or not item.places.isdisjoint(self.names)
        )


def chosen(items: Iterable[Item], choices: list[Choice]) -> list[Item]:
    """The items that any of the choices takes."""
    return [item for item in items if any(choice.takes(item) for choice in choices)]
