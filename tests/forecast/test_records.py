from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from forecast.simulated import FIRST, day, simulate

from groundswell.core.errors import InputError
from groundswell.core.schema import COUNTS
from groundswell.places import Locator
from groundswell.text.topic_text import TopicText

WORLD = simulate(4, 150, level=-0.7)
LIST = WORLD.status_table().filter(event=1).drop("event")
BASE_RATE = f'test_from = {day(100)}\nmethods = ["base-rate"]'


def truth(backtest):
    return backtest.predictions.sort("location", "period")["event"].to_numpy().reshape(4, -1)


def test_types_filter_events_but_not_the_span_that_the_list_covers(study):
    riots = pl.DataFrame({"location": "place 00", "date": [day(-10), day(160)], "type": "Riots"})
    events = pl.concat([LIST.with_columns(type=pl.lit("Protests")), riots])
    found = study.run(events, None, 'types = "protests"').outcomes
    assert (found["period"].min(), found["period"].max()) == (FIRST - 10, FIRST + 160)
    assert found["event"].sum() == WORLD.events.sum()
    study.run(events, None, 'types = ["Protests", "Riot"]')
    assert study.said("Did you mean 'Riots'")
    with pytest.raises(InputError, match=r"topics\.unrest\.types.*Did you mean 'Protests'"):
        study.run(events, None, 'types = ["Protest"]')


def test_a_threshold_turns_values_into_events(study):
    found = study.backtest(WORLD.status_table(graded=True), None, "threshold = 0.5", BASE_RATE)
    assert np.array_equal(truth(found), WORLD.values[:, 100:] >= 0.5)
    with pytest.raises(InputError, match=r"topics\.unrest\.threshold needs"):
        study.run(WORLD.status_table(), None, "threshold = 2")


@pytest.mark.parametrize(("setting", "percentile"), [("", 90), ("percentile = 70", 70)])
def test_rates_are_compared_with_each_locations_training_history(study, setting, percentile):
    found = study.backtest(WORLD.status_table(graded=True).drop("event"), None, setting, BASE_RATE)
    limits = np.percentile(WORLD.values[:, :100], percentile, axis=1, keepdims=True)
    assert np.array_equal(truth(found), WORLD.values[:, 100:] > limits)


def test_contradictory_settings_are_refused(study):
    with pytest.raises(InputError, match="either threshold or percentile"):
        study.run(LIST, None, "threshold = 2\npercentile = 90")
    with pytest.raises(InputError, match="before test_from"):
        study.backtest(LIST, None, backtest="test_from = 2021-03-01\ntest_to = 2021-02-01")


def test_locations_without_a_usable_record_are_named_and_still_forecast(study):
    events = WORLD.status_table().with_columns(event=pl.when(pl.col("location") != "place 02").then("event"))
    assert study.run(events, WORLD.text()).forecasts.height == 4
    assert study.said("no usable record, so their forecasts borrow from the rest: place 02.")


def test_places_that_match_nothing_are_named(study):
    events = LIST.with_columns(pl.col("location").replace(WORLD.locations, ["Ohio", "Texas", "Utah", "Qqzzyx"]))
    assert study.run(events, None, locator=Locator("state")).locations == ["Ohio", "Texas", "Utah"]
    assert study.said("are in unknown or too wide places, and left out: Qqzzyx")
    with pytest.raises(InputError, match=r"No place in events\.csv"):
        study.run(events.filter(location="Qqzzyx"), None, locator=Locator("state"))


def test_cities_need_enough_posts_or_events_in_a_country_that_the_list_covers(study):
    events = pl.DataFrame({"location": ["Chicago"] * 20 + ["Denver"], "date": [day(3 * n) for n in range(21)]})
    mentions = [(FIRST + 50, city, "march", n) for city, n in (("Seattle", 40), ("Miami", 2), ("Berlin", 90))]
    covered = pl.DataFrame({"period": pl.Series(range(FIRST, FIRST + 61), dtype=pl.Int32), "share": 1.0})
    text = TopicText(pl.DataFrame(mentions, COUNTS, orient="row"), covered)
    assert study.run(events, text, locator=Locator("city")).locations == ["Chicago", "Seattle"]
    assert study.said("leave out 2 more")


def test_a_publishers_delay_hides_no_record_on_file_but_the_topics_own_does(study):
    saturdays = [day(6) + timedelta(weeks=n) for n in range(20)]
    fluview = pl.DataFrame(
        {
            "STATENAME": "Ohio",
            "ACTIVITY LEVEL": [f"Level {1 + n % 10}" for n in range(20)],
            "WEEKEND": [saturday.strftime("%b-%d-%Y") for saturday in saturdays],
            "WEEK": range(1, 21),
            "SEASON": "2020-21",
        }
    )
    usual = study.run(fluview, None)
    assert usual.outcomes["event"].sum() == 6 * 7
    assert usual.forecasts["period"].item() == FIRST + 139 + 1
    assert study.run(fluview, None, "report_delay = 2").forecasts["period"].max() == FIRST + 139 + 2


def test_a_topic_whose_cities_are_all_too_thin_says_so(study):
    events = pl.DataFrame({"location": ["Chicago", "Denver"], "date": [day(0), day(60)]})
    assert study.run(events, None, locator=Locator("city")).forecasts.is_empty()
    assert study.said("leave out 2 more")
    assert study.backtest(events, None, locator=Locator("city")).predictions.is_empty()


def test_regions_of_one_location_share_a_percentile(study):
    rates = WORLD.status_table(graded=True).drop("event")
    twice = pl.concat([rates, rates.with_columns(pl.col("value") * 5)])
    assert np.array_equal(
        truth(study.backtest(twice, None, "", BASE_RATE)), truth(study.backtest(rates, None, "", BASE_RATE))
    )
