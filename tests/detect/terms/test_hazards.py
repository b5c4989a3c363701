"""Reports of one kind, pooled over places and periods, and what used to hide them."""

from datetime import timedelta
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from detect.simulated import DAY, HOUR, NEIGHBOURS, PLACES, START, STORY, alerts, background, frame, scan, story
from scipy.stats import nbinom

from groundswell.core.kinds import HAZARDS
from groundswell.detect.alerts import raise_alerts
from groundswell.detect.locations import adjacency_of
from groundswell.detect.terms import pools
from groundswell.detect.terms.windows import WINDOWS

A, B, C = PLACES[:3]
QUAKE = ["Earthquake!", "Was that an aftershock", "Small tremor, did anyone feel that?", "Quake woke the baby"]
STORM = ["Tornado on the ground", "Severe thunderstorm overhead", "Funnel cloud spotted", "Huge hailstorm outside"]


def said(day, place, texts, length=1.0):
    days = day + length * (np.arange(len(texts)) + 0.5) / len(texts)
    return frame(days, texts, [f"{place}{day}{text}{n}" for n, text in enumerate(texts)], [place] * len(texts))


def best(*parts, **options):
    return scan(background(), *parts, **options)[0].sort("score").row(-1, named=True)


def test_posts_without_an_event_give_no_candidate():
    assert scan(background())[0].is_empty()


def test_witnesses_who_share_no_word_are_one_alert_of_their_kind():
    posts = said(22, A, QUAKE)
    (alert,) = alerts(background(), posts).iter_rows(named=True)
    assert (alert["kind"], alert["subkind"], alert["locations"]) == ("earthquake", "earthquake", [A])
    assert alert["authors"] == alert["posts"] == len(alert["examples"]) == alert["observed_history"][-1] == 4
    assert alert["first_post"] == posts["time"].min()
    assert len({"earthquake", "aftershock", "tremor", "quake"} & set(alert["terms"])) == 3


def test_a_cluster_and_the_reports_of_its_kind_are_one_stronger_alert():
    event = story(22, A, size=8).with_columns(pl.col("text") + " tornado")
    (alert,) = alerts(background(), event, said(22, A, STORM[1:])).iter_rows(named=True)
    assert (alert["subkind"], alert["authors"]) == ("tornado", 11)
    assert {"tornado", *STORY[:2]} <= set(alert["terms"])
    assert alert["score"] > best(event)["score"]


def test_a_hazard_spread_thinly_over_neighbours_is_one_alert():
    posts = [said(22, place, STORM[n % 2 : n % 2 + 2]) for n, place in enumerate(PLACES[3:7])]
    (alert,) = alerts(background(), *posts).iter_rows(named=True)
    assert (alert["kind"], sorted(alert["locations"]), alert["authors"]) == ("storm", PLACES[3:7], 8)
    assert alerts(background(), *posts, watch=PLACES[6:])["locations"].to_list() == [[PLACES[6]]]


def test_a_place_is_pooled_with_one_inside_it_more_readily_than_with_one_beside_it():
    posts = (
        said(22, A, ["Shots fired at the mall", "Active shooter downtown", "Heard gunfire"]),
        said(22, B, ["Gunshots!", "Man shot"]),
    )
    nested = NEIGHBOURS.with_columns(holds=(pl.col("location") == A) & (pl.col("neighbour") == B))
    assert best(*posts, neighbours=nested)["locations"] == [A, B]
    assert best(*posts, neighbours=nested)["score"] > best(*posts)["score"]


def test_reports_of_the_days_before_add_up():
    earlier, later = said(21, A, STORM[:2]), said(22, A, STORM[2:])
    found = scan(background(), earlier, later)[0].row(-1, named=True)
    assert (found["authors"], len(found["members"]), found["first_post"]) == (4, 4, earlier["time"].min())
    assert found["score"] > best(later)["score"]
    assert (found["pooled_hours"], best(later)["pooled_hours"]) == (48, None)


def test_the_first_report_is_not_an_ordinary_one_from_before_the_event():
    usual = [said(day, A, ["Car crash on the bridge", f"Another pileup near exit {day}"], 0.2) for day in range(23)]
    texts = [f"{word} multi vehicle crash" for word in ("huge", "awful", "deadly", "massive", "bad", "grim")]
    event = said(22.9, A, [*texts, *(f"pileup {word}" for word in STORY)], 0.05)
    assert best(*usual, event)["first_post"] == event["time"].min().replace(microsecond=0)


def test_a_kind_that_is_reported_daily_or_everywhere_is_no_local_event():
    daily = [said(day, A, QUAKE) for day in range(28)]
    assert alerts(background(), *daily).is_empty()
    everywhere = alerts(background(), *(said(22, place, ["Wildfire!", "Forest fire"]) for place in PLACES))
    assert everywhere["locations"].to_list() == [[]]


def test_a_few_reports_from_most_of_a_small_area_name_their_places():
    posts = [said(22, place, texts) for place, texts in ((A, STORM[:2]), (C, STORM[2:3]), (PLACES[4], STORM[3:]))]
    raised = alerts(background().filter(pl.col("location") <= PLACES[4]), *posts)
    assert raised["locations"].to_list() == [[A, C, PLACES[4]]]


def test_two_kinds_in_one_place_are_two_alerts():
    protest = ["Protest downtown", "Protesters block the bridge", "Huge demonstration, protesters everywhere"]
    assert sorted(alerts(background(), said(22, A, QUAKE), said(22, A, protest))["kind"]) == ["earthquake", "protest"]


def test_by_hour_a_hazard_is_one_story():
    raised = alerts(background(days=8, per_day=720), said(7.25, A, QUAKE * 2, 0.2), clock=HOUR)
    assert raised["id"].n_unique() == 1 < raised.height
    assert raised["day"].min() < 7.25 + 3 / 24


@pytest.mark.parametrize("more", ["", " Whole house shook here, dishes rattled and the dog ran off"])
def test_forty_witnesses_who_write_the_same_sentence_are_an_event(more):
    raised = alerts(background(), said(22, A, [f"Did anyone else feel that earthquake?{more}"] * 40))
    assert raised.select("kind", "authors").rows() == [("earthquake", 40)]


@pytest.mark.parametrize(
    "advert",
    [
        "Tornado damage? Acme roofing gives free estimates, fast repairs and friendly local crews",
        "Tornado damage? Ring 555 0199",
        "Flood damage? Call Acme",
        "Earthquake kits on sale now",
        "Kits para terremoto con descuento",
        "Tornado shelters on sale https://shop.example/a",
    ],
)
def test_a_pasted_advert_that_names_a_hazard_raises_nothing(advert):
    assert raise_alerts(*scan(background(), said(22, A, [advert] * 40)), DAY, 2).is_empty()


def test_one_account_is_no_event():
    assert alerts(background(), said(22, A, STORM * 3).with_columns(author=pl.lit("one"))).is_empty()


@pytest.mark.parametrize("event", [said(22, A, QUAKE), story(22, A, size=10)], ids=["hazard", "other"])
@pytest.mark.parametrize("place", [A, C])
def test_a_flood_of_reposts_hides_nothing(event, place):
    size = 20_000
    cat = frame(np.linspace(22, 22.99, size), ["my cat"] * size, [f"c{n}" for n in range(size)], [place] * size)
    cat = cat.with_columns(id=pl.format("cat{}", pl.int_range(size)))
    cat = cat.with_columns(repost_of=pl.when(pl.int_range(size) > 0).then(pl.lit("cat0")))
    found = scan(background(), event, cat)[0]
    assert "cat" not in found["terms"].explode()
    assert found["score"].max() == pytest.approx(best(event)["score"], rel=0.15)


def test_half_of_a_few_prolific_sources_turning_to_one_story_is_an_event():
    posts = background(per_day=1200).with_columns(
        author=pl.format("channel{}", pl.int_range(pl.len()) % 24), location=pl.lit(None, pl.String)
    )
    event = story(22, None, size=13).with_columns(author=pl.format("channel{}", pl.int_range(13)))
    raised = raise_alerts(*scan(posts, event), DAY, 1)
    assert raised.select(pl.col("period") - DAY.period(START), "authors").rows() == [(22, 13)]


def test_another_subject_of_the_same_authors_is_left_out():
    event = story(22, A, size=16)
    voting = event.head(6).with_columns(pl.col("time") - timedelta(minutes=1), text=pl.lit("ballots"))
    (alert,) = alerts(background(), event, voting).iter_rows(named=True)
    assert ("ballots" in alert["terms"], alert["posts"]) == (False, 16)


def test_a_pool_comes_close_to_the_best_connected_set_of_places():
    def score(counts, places):
        seen, usual = np.sum([counts[place] for place in places], axis=0)
        shape = pools.LOCAL_SHAPE
        raised, ordinary = (nbinom.logpmf(seen, shape, shape / (shape + mean)) for mean in (seen, usual))
        return raised - ordinary - pools.WIDE_COST * (len(places) - 1)

    def links(place):
        return [(PLACES.index(name), nested) for name, nested in adjacency_of(NEIGHBOURS)[PLACES[place]].items()]

    ratios = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        counts = {place: (int(rng.integers(1, 5)), rng.uniform(0.05, 0.9)) for place in range(8)}
        search = (counts, cache(links), WINDOWS["week"])
        alone = (pools.Pool(HAZARDS.index("storm"), [at], 1, *counts[at], score(counts, [at])) for at in counts)
        grown = max((pools._grow(seed, *search) for seed in alone), key=lambda pool: pool.score)
        assert grown.score == pytest.approx(score(counts, grown.places))
        ratios.append(grown.score / max(score(counts, range(*ends)) for ends in combinations(range(9), 2)))
    assert 0.8 < min(ratios) <= max(ratios) <= 1 + 1e-9
    assert np.median(ratios) == pytest.approx(1)
