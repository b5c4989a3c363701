"""The kinds of event. Ten are hazards, and anything else is `other`."""

from typing import NamedTuple

OTHER = "other"
HAZARDS = ("earthquake", "flood", "storm", "fire", "explosion", "violence", "accident", "outage", "disease", "protest")
KINDS = (*HAZARDS, OTHER)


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
    "riot": Subkind("protest", "Riot"),
}
