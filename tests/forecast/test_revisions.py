from dataclasses import replace

import numpy as np
import pytest
from forecast.arrays import panel_of, versions_of

from groundswell.forecast.revisions import corrected

FINAL = np.random.default_rng(0).uniform(50, 150, (6, 80))


def newest(panel, origin=70, count=3):
    return corrected(panel.as_known(origin), origin).values[:, origin + 1 - count : origin + 1]


@pytest.mark.parametrize("unit", ["day", "week", "month"])
@pytest.mark.parametrize("shares", [(0.2, 0.9), (1.3, 1.1)])
def test_steady_revisions_either_way_are_undone(unit, shares):
    panel = panel_of(FINAL, unit, versions=versions_of(*(share * FINAL for share in shares)))
    assert newest(panel) == pytest.approx(FINAL[:, 68:71])


def test_values_that_can_be_negative_move_by_a_difference():
    assert newest(panel_of(FINAL - 100, versions=versions_of(FINAL - 107))) == pytest.approx(FINAL[:, 68:71] - 100)


def test_each_place_is_corrected_mostly_by_its_own_revisions():
    shares = np.array([0.7, 1, 1, 1, 1, 1])[:, None]
    found = newest(panel_of(FINAL, versions=versions_of(shares * FINAL)), count=1)[:, 0] / FINAL[:, 70]
    assert 0.9 < found[0] < 1 and found[1:] == pytest.approx(1)


def test_it_follows_a_change_in_reporting():
    panel = panel_of(FINAL, versions=versions_of(np.where(np.arange(80) < 60, 0.7, 1) * FINAL))
    assert newest(panel, 59) == pytest.approx(FINAL[:, 57:60])
    assert newest(panel, 68) == pytest.approx(FINAL[:, 66:69], rel=0.03)


def test_one_large_revision_teaches_nothing():
    first = FINAL.copy()
    first[0, 68] /= 10
    assert newest(panel_of(FINAL, versions=versions_of(first))) == pytest.approx(FINAL[:, 68:71])


def test_events_follow_the_corrected_values():
    panel = panel_of(FINAL, versions=versions_of(0.6 * FINAL), thresholds=np.array([100] * 5 + [np.nan]))
    events = corrected(panel.as_known(70), 70).events[:, 70]
    assert events.tolist() == [*(FINAL[:5, 70] >= 100), panel.as_known(70).events[5, 70]]


@pytest.mark.parametrize("has_values", [True, False])
def test_a_lists_young_zeros_are_unknown(has_values):
    rng = np.random.default_rng(0)
    rows = rng.poisson(np.array([0.03, 0.06, 0.15, 0.06])[:, None, None], (4, 30, 200)).cumsum(axis=0) * 1.0
    panel = panel_of(rows[3], "day", versions=versions_of(*rows[:3]), events=(rows[3] > 0) * 1.0, is_list=True)
    then = (panel if has_values else replace(panel, values=None)).as_known(150)
    found = corrected(then, 150)
    assert np.array_equal(np.isnan(found.events[:, 149:151]), then.events[:, 149:151] == 0)
    assert np.array_equal(found.events[:, :149], then.events[:, :149])
    if has_values:
        assert np.array_equal(np.sign(found.values[:, 148] - then.values[:, 148]), then.events[:, 148])


def test_without_versions_nothing_changes():
    panel = panel_of(FINAL)
    assert corrected(panel, 70) is panel
