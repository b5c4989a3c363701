"""The settings' standing rules as a detector, and the locations that each covers."""

from dataclasses import replace

from groundswell.core.notes import Note
from groundswell.detect.rules import Rule, RuleDetector, Scope
from groundswell.pipeline.area import Area, watched
from groundswell.settings import Settings


def rule_detector(settings: Settings) -> RuleDetector:
    """The detector that summarises the posts."""
    rules = (Rule(rule.name, tuple(rule.words), tuple(rule.kinds), rule.authors) for rule in settings.rules)
    return RuleDetector(settings.clock, tuple(rules))


def scoped_rules(settings: Settings, area: Area) -> tuple[RuleDetector, list[Note]]:
    """The detector that scans, and the notes on the rules' places."""
    scopes, notes = [], []
    for rule in settings.rules:
        if rule.places:
            locations, remarks = watched(area.locator, rule.places, area.locations, "rules.places")
            scopes.append(Scope(tuple(locations), together=True))
            notes += remarks
        else:
            scopes.append(Scope(tuple(area.watched) or None))
    return replace(rule_detector(settings), scopes=tuple(scopes)), notes
