"""Settings for detection."""

from typing import Literal, Self

from pydantic import Field, model_validator

from groundswell.core.kinds import HAZARDS, KINDS
from groundswell.core.words import listing
from groundswell.detect.registry import METHODS
from groundswell.settings.base import Many, Section


class Detect(Section):
    """How alerts are raised."""

    alerts_per_day: float = Field(1.0, gt=0, le=1000)
    """Alerts to expect on an ordinary day, over all places together."""
    method: Literal[METHODS] = "default"  # type: ignore[valid-type]
    """The detector."""
    kinds: Many[Literal[KINDS]] = Field(default_factory=lambda: list(KINDS), min_length=1)  # type: ignore[valid-type]
    """The kinds of event that the detector raises alerts about."""
    mute: Many[str] = Field(default_factory=list)
    """Words, phrases, hashtags, link domains and authors whose posts raise no alert. A word hides no other hazard."""
    examples: bool = True
    """Show a few posts with each alert, with handles, addresses and phone numbers masked."""


class Rule(Section):
    """A standing rule, which raises alerts from the first post on, outside the budget. There may be several."""

    words: Many[str] = Field(default_factory=list)
    """A post counts if it has one of these words, phrases or hashtags."""
    kinds: Many[Literal[HAZARDS]] = Field(default_factory=list)  # type: ignore[valid-type]
    """A post counts if it reports one of these kinds. With `words` too, it needs both."""
    places: Many[str] = Field(default_factory=list)
    """These places and those inside them, counted together. Default: each watched location by itself."""
    authors: int = Field(1, gt=0)
    """How many different authors it takes, in a period or, if periods are hours, in four."""

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not self.words and not self.kinds:
            raise ValueError('a rule needs words or kinds, such as words = ["tornado"] or kinds = ["flood"].')
        if wordless := [entry for entry in self.words if not any(map(str.isalnum, entry))]:
            raise ValueError(f"{wordless[0]!r} holds no word, so no post can match it.")
        return self

    @property
    def name(self) -> str:
        """Such as "tornado or twister in Tennessee"."""
        words, kinds, places = (listing(items, last=" or ") for items in (self.words, self.kinds, self.places))
        return " in ".join(filter(None, [" with ".join(filter(None, [kinds, words])), places]))
