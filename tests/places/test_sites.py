import random

import polars as pl
import pytest

from groundswell.places import Locator
from groundswell.places.sites import SITES, find_sites

STATES, CITIES, AS_GIVEN = Locator("state", ["US"]), Locator("city", ["US"]), Locator("as-given")
QUIET = ["so much wind", "stay safe everyone", "the sirens are going"]

CASES = [
    (["Tornado in Jonesboro", "Jonesboro mall is gone", *QUIET], ["Arkansas"], STATES, "Jonesboro, Arkansas"),
    (["Tornado in Jonesboro", "Jonesboro mall is gone", *QUIET], ["Georgia"], STATES, "Jonesboro, Georgia"),
    (["Flooding in Hope", "the road near Hope is shut", *QUIET], ["Arkansas"], STATES, "Hope, Arkansas"),
    (["Hope you are safe", "Hope it ends soon", *QUIET], ["Arkansas"], STATES, "Arkansas"),
    (["my aunt in Little Rock called", *QUIET], ["Arkansas"], STATES, "Arkansas"),
    (["Fire in Little Rock"], ["Arkansas"], STATES, "Little Rock, Arkansas"),
    (["Hail in Tulsa", "Hail in Lawton", "Hail in Enid"] * 2, ["Oklahoma"], STATES, "Oklahoma"),
    (["Quake in Magna", "Quake near Magna, Utah", *QUIET[:1]], ["Provo"], CITIES, "Magna, Utah"),
    (["Fires in Sydney", "Smoke over Sydney"], ["Boston"], CITIES, "Boston, Massachusetts"),
    (["Ice in Dallas", "Ice in Houston"] * 3, ["Dallas", "Houston"], CITIES, "Texas"),
    (["Ice in Texas"] * 3, ["Dallas", "Houston"], CITIES, "Dallas, Texas"),
    (["Blast in Beirut", "Beirut port is burning", "Pray for Lebanon"], [], STATES, "Beirut, Lebanon"),
    (["Storms in Tulsa", "Storms in Lawton", "Storms in Enid"], [], STATES, "Oklahoma"),
    (QUIET, [], STATES, None),
    ([], ["Ohio"], STATES, "Ohio"),
    (QUIET, ["Ward 3"], AS_GIVEN, "Ward 3"),
    (["Fire in Leeds", "Smoke all over Leeds"], ["Ward 3"], AS_GIVEN, "Leeds, United Kingdom"),
]


def sites(alerts, locator, **options):
    rows = [(text, group) for group, (texts, _) in enumerate(alerts) for text in texts]
    random.Random(0).shuffle(rows)
    texts = pl.Series([text for text, _ in rows], dtype=pl.String)
    return find_sites(texts, [group for _, group in rows], [within for _, within in alerts], locator, **options)


@pytest.mark.parametrize(("texts", "within", "locator", "site"), CASES)
def test_the_site_is_the_smallest_place_on_which_the_posts_agree(texts, within, locator, site):
    assert sites([(texts, within)], locator)["site"].to_list() == [site]


def test_a_site_has_the_gazetteers_point():
    town, state, unknown = sites([CASES[0][:2], (QUIET, ["Ohio"]), (QUIET, [])], STATES).rows()
    assert town[1:3] == pytest.approx((35.84, -90.70), abs=0.02) and town[3]
    assert 39 < state[1] < 42 and not state[3]
    assert unknown == (None, None, None, False)


def test_no_site_depends_on_the_other_alerts():
    alerts = [(texts, within) for texts, within, locator, _ in CASES if locator is STATES]
    assert sites(alerts, STATES).equals(pl.concat(sites([alert], STATES) for alert in alerts))


def test_the_other_locations_tell_what_a_label_means():
    found = sites([(QUIET, ["Georgia"])], AS_GIVEN, known=["Georgia", "Ohio", "Texas"])
    assert found["longitude"][0] < -80


def test_no_alerts_give_no_rows():
    assert sites([], STATES).schema == SITES
