"""A backtest in plain words. A difference is claimed only where its interval leaves no doubt of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from groundswell.core.words import count, listing
from groundswell.forecast.backtest import metrics
from groundswell.forecast.backtest.scoring import Truth
from groundswell.forecast.basis import named
from groundswell.forecast.forecaster import Forecasts
from groundswell.forecast.panel import Floats

# Set by judgement.
LEAST_DIFFERENCE = 0.01  # of the error, at the near end of its interval
LEAST_ONSET_GAIN = 0.02  # in AUC
GOOD_ONSET_AUC, MODERATE_ONSET_AUC = 0.8, 0.65
_RELATIONS = {
    "better": "better than {}",
    "worse": "worse than {}",
    "unclear": "not clearly different from {}",
    "too short": "not tested for long enough to be told from {}",
    "other is perfect": "no better than {}, which made no error",
}


class Finding(NamedTuple):
    """A sentence, and the figures that back it."""

    point: str
    detail: str


@dataclass(frozen=True)
class Comparison:
    """Two mean errors, and the 95% interval of `ours / theirs`, which is NaN where it cannot be estimated."""

    score: str
    ours: float
    theirs: float
    low: float
    high: float

    @classmethod
    def of_chances(cls, truth: Truth, ours: Forecasts, theirs: Forecasts) -> "Comparison":
        return cls._of("Brier score", truth, (ours.chances - truth.y) ** 2, (theirs.chances - truth.y) ** 2)

    @classmethod
    def of_values(cls, truth: Truth, ours: Forecasts, theirs: Forecasts) -> "Comparison | None":
        """On the cells that have a value and both forecasts. None without any."""
        one, other = truth.interval_scores(ours), truth.interval_scores(theirs)
        rows = ~np.isnan(one + other)
        return cls._of("Weighted interval score", truth.where(rows), one[rows], other[rows]) if rows.any() else None

    @classmethod
    def _of(cls, score: str, truth: Truth, ours: Floats, theirs: Floats) -> "Comparison":
        return cls(score, float(ours.mean()), float(theirs.mean()), *truth.bootstrap.of_ratio(ours, theirs))

    @property
    def outcome(self) -> Literal["better", "worse", "unclear", "too short", "other is perfect"]:
        if not self.theirs:
            return "other is perfect"
        if np.isnan(self.low):
            return "too short"
        if self.high < 1 - LEAST_DIFFERENCE:
            return "better"
        return "worse" if self.low > 1 + LEAST_DIFFERENCE else "unclear"

    def relation(self, other: str) -> str:
        return _RELATIONS[self.outcome].format(other)

    def figures(self) -> str:
        scores = f"{self.score} {_figure(self.ours)} against {_figure(self.theirs)}"
        if np.isnan(self.low) or not self.theirs or max(abs(self.low - 1), abs(self.high - 1)) < 5e-5:
            return f"{scores}."
        digits = 0 if self.high - self.low > 0.03 else 2  # a narrow interval would read "0% to 0%"
        if self.ours <= self.theirs:
            way, changes = "less", (1 - self.ours / self.theirs, 1 - self.high, 1 - self.low)
        else:
            way, changes = "more", (self.ours / self.theirs - 1, self.low - 1, self.high - 1)
        change, least, most = (f"{share:z.{digits}%}" for share in changes)
        return f"{scores}: {change} {way} error, 95% interval {least} to {most}."


def verdict(truth: Truth, method: str, ours: Forecasts, rules: Mapping[str, Forecasts]) -> list[Finding]:
    """Against the best of the simple rules: on events, on their onsets, and on values."""
    if truth.has_both_outcomes:
        findings = [_events(truth, method, ours, rules), _onsets(truth, ours, rules)]
    else:
        point = (
            f"{'Nearly every' if truth.y.mean() > 0.5 else 'Hardly any'} period had an event, so chances say little."
        )
        findings = [Finding(point, "Go by the forecast values, or set a threshold that is reached now and then.")]
    return findings + _values(truth, ours, rules)


def worth_of(name: str, truth: Truth, ours: Forecasts, without: Forecasts, only_that_differs: bool) -> Finding:
    """The one answer on what an input added. It follows the chances, unless only the values show a difference."""
    subject = named(name)[0].upper() + named(name)[1:]
    compared = [Comparison.of_chances(truth, ours, without)] if truth.has_both_outcomes else []
    compared += filter(None, [Comparison.of_values(truth, ours, without)])
    if all(one.ours == one.theirs for one in compared):
        return Finding(f"{subject} added nothing.", "Validation gave no reason to use it.")
    deciding = next((one for one in compared if one.outcome in ("better", "worse")), compared[0])
    figures = " ".join(one.figures() for one in compared)
    if not only_that_differs:
        return Finding(f"From text, forecasts were {compared[0].relation('history and calendar alone')}.", figures)
    effect = {"better": "helped", "worse": "did harm"}.get(deciding.outcome, "made no clear difference")
    return Finding(f"{subject} {effect}.", f"Against the same method without it: {figures}")


def versions_used(file: str, first_release: date | None, first_origin: date) -> Finding:
    """Whether the records were those of the time."""
    flatters = "If first reports are revised or come late, real forecasts will do worse than this."
    if first_release is None:
        remedy = "Give it an as_of column or dated snapshots; `run` also remembers each version that it sees."
        return Finding("The backtest had only revised records.", f"{file} has one version of each. {flatters} {remedy}")
    if first_release > first_origin:
        return Finding(f"Before {first_release}, the backtest had only revised records.", flatters)
    return Finding("The backtest used the records as they were published at the time.", "")


def _events(truth: Truth, method: str, ours: Forecasts, rules: Mapping[str, Forecasts]) -> Finding:
    briers = {name: metrics.brier(truth.y, rule.chances) for name, rule in rules.items()}
    best, *others = sorted(briers, key=briers.__getitem__)
    comparison = Comparison.of_chances(truth, ours, rules[best])
    aucs = (
        f"Its AUC is {metrics.auc(truth.y, ours.chances):.3f} against {metrics.auc(truth.y, rules[best].chances):.3f}"
    )
    if not np.isnan(within := metrics.auc_within(truth.y, ours.chances, truth.locations)):
        aucs += f", and {within:.3f} within locations"
    rest = listing([f"{_figure(briers[name])} for {name}" for name in others], len(others))
    return Finding(
        f"The {method} method was {comparison.relation(f'the best simple rule, {best}')}.",
        f"{comparison.figures()} {aucs}. The other rules' Brier scores: {rest}.",
    )


def _onsets(truth: Truth, ours: Forecasts, rules: Mapping[str, Forecasts]) -> Finding:
    auc = truth.onset_auc(ours.chances)
    if np.isnan(auc):
        return Finding("There were no onsets to foresee.", "Those are events where the last known status was quiet.")
    aucs = {name: truth.onset_auc(rule.chances) for name, rule in rules.items()}
    best = max(aucs, key=aucs.__getitem__)
    quality = "well" if auc >= GOOD_ONSET_AUC else "moderately well" if auc >= MODERATE_ONSET_AUC else "poorly"
    if auc < aucs[best] + LEAST_ONSET_GAIN:
        quality = "no better than a simple rule" if auc <= aucs[best] else "hardly better than a simple rule"
    onsets = count(int(truth.y[truth.last == 0].sum()), "event")
    return Finding(
        f"It foresaw onsets {quality}.",
        f"Where the last known status was quiet, its AUC over {onsets} is {auc:.3f}, "
        f"against {aucs[best]:.3f} for {best}.",
    )


def _values(truth: Truth, ours: Forecasts, rules: Mapping[str, Forecasts]) -> list[Finding]:
    compared = {name: one for name, rule in rules.items() if (one := Comparison.of_values(truth, ours, rule))}
    if not compared:
        return []
    best = min(compared, key=lambda name: compared[name].theirs / max(compared[name].ours, 1e-12))
    scores = truth.value_scores(ours)
    held = f"Its 50% and 95% intervals held {scores['coverage_50']:.0%} and {scores['coverage_95']:.0%} of the values."
    return [
        Finding(
            f"Its values were {compared[best].relation(f'the best simple rule, {best}')}.",
            f"{compared[best].figures()} {held}",
        )
    ]


def _figure(score: float) -> str:
    return f"{score:.4f}" if score < 1 else f"{score:,.2f}"
