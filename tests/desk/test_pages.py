"""What the pages say."""

import re

import polars as pl
from support import configure

from groundswell.desk.memory import Memory
from groundswell.store import last_run


def listed(desk, **filters):
    return re.findall(r'<li id="alert-([\w-]+)"', desk.get("/", params=filters).text)


def test_the_queue_puts_unjudged_hazards_first_and_filters(desk, space):
    old, quake, parade = (space.ids[place] for place in ("Alder", "Birch", "Cedar"))
    assert listed(desk) == [quake, parade, old]
    desk.post(f"/alerts/{quake}/mark", data={"judgement": "wrong"})
    assert listed(desk) == [parade, old, quake]
    assert listed(desk, place="cedar") == listed(desk, since="2024-02-04") == listed(desk, state="new") == [parade]
    assert listed(desk, kind="earthquake") == listed(desk, state="wrong") == [quake]
    assert listed(desk, until="2024-02-03") == [old, quake] and listed(desk, until="2024-02-02") == [old]
    assert "0 of 1 judged" in desk.get("/record").text


def test_the_calendar_says_when_nothing_is_announced(desk):
    assert "No post announces a gathering" in desk.get("/calendar").text


def test_a_forgotten_post_leaves_the_desk_at_once(desk, space):
    path = f"/alerts/{space.ids['Birch']}"
    assert "shook my house" in desk.get(path).text
    space.forget(author="wBirch33-26")
    for answer in map(desk.get, (path, f"{path}/posts.csv", "/search?q=earthquake")):
        assert answer.status_code == 200 and "shook my house" not in answer.text
        assert answer.headers["cache-control"] == "no-store"


def test_a_failure_since_the_run_leads_the_queue(serve, space):
    last_run.record(space.folder / "store", ["The mail was refused."], [])
    desk = serve(space.folder)
    assert all("The mail was refused." in desk.get(path).text for path in ("/", "/health"))


def test_an_offer_says_what_muting_then_does(space):
    old, parade = space.ids["Alder"], space.ids["Cedar"]
    offer = Memory(space.folder).mute_offer(parade)
    assert offer.entries[0] in ("trombones", "confetti") and (offer.removed, offer.other_posts) == (20, 0)
    assert offer.is_enough and not offer.other_alerts

    memory = Memory(space.folder)
    results = memory.current().results
    results.alerts = results.alerts.with_columns(terms=pl.lit(["carnival"]))
    offer = memory.mute_offer(parade)
    assert (offer.removed, offer.other_posts, offer.hazards, offer.other_alerts) == (20, 11, {}, [(old, 10, 10)])
    configure(space.folder, f"[detect]\nalerts_per_day = 0.1\n{offer.setting}")
    assert {old, parade}.isdisjoint(space.run()["id"])
    assert 'Muted 31 posts for "carnival". Let through 1 report' in "".join(space.results.notes["text"])


def test_an_offer_warns_of_the_hazards_that_it_would_hide(desk, space):
    desk.post(f"/alerts/{space.ids['Birch']}/mark", data={"judgement": "irrelevant"})
    assert "hide real reports of earthquake" in desk.get(f"/alerts/{space.ids['Birch']}").text
