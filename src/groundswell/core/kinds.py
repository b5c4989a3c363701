"""The kinds of event. Ten are hazards, and anything else is `other`."""

from typing import NamedTuple

OTHER = "other"
HAZARDS = ("earthquake", "flood", "storm", "fire", "explosion", "violence", "accident", "outage", "disease", "protest")
KINDS = (*HAZARDS, OTHER)

WIDE = frozenset({"earthquake", "flood", "storm", "outage", "disease", "protest"})  # one event may cover many places
# Pairs of kinds that witnesses of one event report side by side.
_RELATED = {
    frozenset(pair)
    for pair in (("storm", "flood"), ("explosion", "fire"), ("explosion", "violence"), ("explosion", "accident"))
}


def are_related(one: str, other: str) -> bool:
    """Whether reports of these two kinds may tell of one event."""
    return one == other or frozenset((one, other)) in _RELATED


class Subkind(NamedTuple):
    """A part of a kind that has its own words in the language files, and its own name in a headline."""

    kind: str
    title: str


SUBKINDS = {
    "earthquake": Subkind("earthquake", "Earthquake"),
    "tsunami": Subkind("earthquake", "Tsunami"),
    "eruption": Subkind("earthquake", "Volcanic eruption"),
    "flood": Subkind("flood", "Flooding"),
    "landslide": Subkind("flood", "Landslide"),
    "storm": Subkind("storm", "Storm"),
    "tornado": Subkind("storm", "Tornado"),
    "cyclone": Subkind("storm", "Tropical storm"),
    "snow": Subkind("storm", "Winter weather"),
    "heat": Subkind("storm", "Extreme heat"),
    "fire": Subkind("fire", "Fire"),
    "wildfire": Subkind("fire", "Wildfire"),
    "smoke": Subkind("fire", "Smoke"),
    "explosion": Subkind("explosion", "Explosion"),
    "bomb": Subkind("explosion", "Bomb"),
    "violence": Subkind("violence", "Violence"),
    "shooting": Subkind("violence", "Shooting"),
    "stabbing": Subkind("violence", "Stabbing"),
    "shelling": Subkind("violence", "Air strike or shelling"),
    "accident": Subkind("accident", "Accident"),
    "rail": Subkind("accident", "Rail accident"),
    "air": Subkind("accident", "Air accident"),
    "ship": Subkind("accident", "Shipping accident"),
    "collapse": Subkind("accident", "Collapse"),
    "leak": Subkind("accident", "Leak or spill"),
    "outage": Subkind("outage", "Outage"),
    "power": Subkind("outage", "Power outage"),
    "water": Subkind("outage", "Water supply problem"),
    "disease": Subkind("disease", "Disease"),
    "poisoning": Subkind("disease", "Poisoning"),
    "protest": Subkind("protest", "Protest"),
    "strike": Subkind("protest", "Strike"),
    "riot": Subkind("protest", "Unrest or curfew"),
}
