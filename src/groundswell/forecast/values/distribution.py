"""What follows from quantiles at `LEVELS`, along the last axis. Other arguments broadcast against the other axes."""

import numpy as np

from groundswell.core.schema import LEVELS
from groundswell.forecast.panel import Floats

_LEVELS = np.array(LEVELS)
_TAIL = 3  # a tail is exponential, through the outermost quantile and the one so many places within it


def is_whole(values: Floats) -> bool:
    return not (np.abs(values - np.round(values)) > 0).any()


def exceedance(quantiles: Floats, thresholds: Floats) -> Floats:
    """The probability of a value at or above the threshold; NaN where that is NaN.

    If all quantiles are whole, each stands for the numbers that round to it.
    """
    whole = is_whole(quantiles)
    cuts = np.ceil(thresholds) - 0.5 if whole else np.asarray(thresholds)
    cuts = np.broadcast_to(cuts, quantiles.shape[:-1])
    below = (quantiles < cuts[..., None]).sum(axis=-1)
    upper = np.clip(below, 1, len(LEVELS) - 1)
    low, high = (np.take_along_axis(quantiles, at[..., None], axis=-1)[..., 0] for at in (upper - 1, upper))
    # A quantile that equals the threshold counts as above it, so the share stays short of its level.
    share = np.clip((cuts - low) / np.where(high > low, high - low, 1), 0, 0.999)
    within = 1 - _LEVELS[upper - 1] - share * (_LEVELS[upper] - _LEVELS[upper - 1])

    def tail(outer: Floats, inner: Floats) -> Floats:
        width = np.maximum(np.abs(outer - inner), 0.5 if whole else 1e-12)
        return 0.999 * LEVELS[0] * (LEVELS[0] / LEVELS[_TAIL]) ** np.minimum(np.abs(cuts - outer) / width, 3)

    sure = 1 - tail(quantiles[..., 0], quantiles[..., _TAIL])
    rare = tail(quantiles[..., -1], quantiles[..., -1 - _TAIL])
    return np.select([np.isnan(cuts), below == 0, below == len(LEVELS)], [np.nan, sure, rare], within)


def agreeing(quantiles: Floats, thresholds: Floats, probabilities: Floats) -> Floats:
    """The nearest quantiles of which just those at levels above `1 - probability` reach the threshold.

    Whole quantiles stay whole. Those whose threshold or probability is NaN stay as they are.
    """
    thresholds, probabilities = np.asarray(thresholds)[..., None], np.asarray(probabilities)[..., None]
    if is_whole(quantiles):
        above, below = np.ceil(thresholds), np.ceil(thresholds) - 1
    else:  # the gap shows in four significant digits
        above, below = thresholds, thresholds - np.where(thresholds == 0, 1e-9, 1e-3 * np.abs(thresholds))
    reaches = 1 - probabilities < _LEVELS
    lowered = np.where(quantiles < thresholds, quantiles, below)
    moved = np.sort(np.where(reaches, np.maximum(quantiles, above), lowered), axis=-1)
    return np.where(np.isnan(thresholds + probabilities), quantiles, moved)


def interval_score(quantiles: Floats, truth: Floats) -> Floats:
    """The weighted interval score: twice the mean pinball loss, in the units of the values."""
    errors = np.asarray(truth)[..., None] - quantiles
    return 2 * np.maximum(_LEVELS * errors, (_LEVELS - 1) * errors).mean(axis=-1)
