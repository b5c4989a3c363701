import io
import json
import logging
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.results import EXAMPLES, MARKS, NOTES, TOPICS, Results
from groundswell.pipeline.notify import notify, send_test
from groundswell.places import Locator, geocode
from groundswell.settings import load_settings
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox, Store

CLOCK = Clock()
MONDAY = CLOCK.period(date(2024, 5, 6))
YEARS_LATER = 2000


def alert(name, day, location="Ohio", terms=("flood", "river"), state="new", **more):
    facts = {"score": 9.0, "posts": 30, "authors": 25, "expected": 2.0, "p_value": 0.02, "examples": [1], **more}
    return {"id": name, "period": MONDAY + day, "locations": [location], "terms": list(terms), "state": state, **facts}


def forecast(day, probability, location="Ohio"):
    facts = {"topic": "flu", "lead": 1, "base_rate": 0.1, "reasons": ["More posts of fever"], "effects": [0.5]}
    return {"location": location, "period": MONDAY + day, "probability": probability, **facts}


def results(day, alerts=(), forecasts=(), **more):
    return Results(
        "Watch",
        datetime.now(UTC),
        CLOCK,
        last_scanned=None if day is None else MONDAY + day,
        topics=pl.DataFrame([{"topic": "flu", "unit": "day", "basis": "history", "is_list": True}], TOPICS),
        places=pl.DataFrame([{"location": "Ohio"}], schema.PLACES),
        alerts=pl.DataFrame(list(alerts), schema.ALERTS),
        forecasts=pl.DataFrame(list(forecasts), schema.FORECASTS),
        examples=pl.DataFrame([(1, "my own words", None)], EXAMPLES, orient="row"),
        **more,
    )


class Desk:
    """A workspace whose runs end with given results."""

    def __init__(self, folder, hook):
        self.folder, self.hook, self.report = folder, hook, folder / "report.html"
        self.report.write_text("<h1>The report</h1>", encoding="utf-8")
        self.configure()

    def configure(self, *urls, digest="never", top="", more=""):
        urls = json.dumps(urls or [self.hook.url]).replace('": ', '" = ')
        settings = f'{top}\n[notify]\nurls = {urls}\ndigest = "{digest}"\n{more}'
        (self.folder / "groundswell.toml").write_text(settings, encoding="utf-8")

    def run(self, day, alerts=(), forecasts=(), now=None, **more):
        """The messages that the webhook gets. `now` is a time, or days from Monday; by default late on `day`."""
        if not isinstance(now, datetime):
            now = CLOCK.start(MONDAY) + timedelta(day + 0.9 if now is None else now)
        self.hook.messages.clear()
        store = Store(self.folder / "store")
        with store.writing():
            failures = notify(
                load_settings(self.folder), results(day, alerts, forecasts, **more), self.report, store, now
            )
        self.troubles = failures
        return self.hook.messages

    def test(self, *alerts):
        store = Store(self.folder / "store")
        with store.writing():
            return send_test(load_settings(self.folder), results(0, alerts), self.report, store)


@pytest.fixture
def desk(tmp_path, hook):
    return Desk(tmp_path, hook)


def test_a_new_alert_is_sent_once_however_long_it_lasts(desk):
    alerts = [alert("a1", 0)]
    [message] = desk.run(0, alerts)
    assert message["title"] == "Watch: 1 new alert, Talk of flood and river in Ohio"
    assert "25 authors, against 2 expected" in message["message"]
    assert "my own words" not in message["message"]
    for day in (0, 1, 2, 30, 120):
        alerts += [alert("a1", day, terms=[f"word{day}"], state="continuing")] * bool(day)
        assert desk.run(day, alerts) == []


def test_an_alert_that_late_posts_change_is_not_sent_again(desk):
    assert len(desk.run(0, [alert("a1", 0)])) == 1
    assert desk.run(0, [alert("b2", 0, terms=["rain", "flood"])]) == []
    assert desk.run(1, [alert("c3", -1, terms=["rain"]), alert("c3", 0, terms=["boats"], state="continuing")]) == []


def test_other_alerts_are_not_mistaken_for_one_that_was_sent(desk):
    desk.run(0, [alert("a1", 0)])
    others = [alert("b2", 0, "Iowa"), alert("c3", 0, terms=["fire"]), alert("d4", 1, terms=["spill", "river"])]
    [message] = desk.run(1, [alert("a1", 0), *others])
    assert [name in message["message"] for name in ("a1", "b2", "c3", "d4")] == [False, True, True, True]


@pytest.mark.parametrize(("earlier", "sent"), [("other", 1), ("fire", 1), ("earthquake", 0)])
@pytest.mark.parametrize("name", ["b2", "a1"])
def test_a_hazard_is_not_taken_for_an_earlier_alert_of_another_kind(desk, earlier, sent, name):
    desk.run(0, [alert("a1", 0, terms=["shaking"], kind=earlier)])
    alerts = [alert(name, 1, terms=["shaking"], kind="earthquake")]
    alerts += [alert("a1", 0, terms=["shaking"], kind=earlier)] * (name == "a1")
    assert len(desk.run(1, alerts)) == sent
    assert desk.run(1, alerts) == []


def test_accents_do_not_make_an_alert_news_again(desk):
    desk.run(0, [alert("a1", 0, terms=["inundacion"], kind="flood")])
    assert desk.run(0, [alert("b2", 0, terms=["Inundación"], kind="flood")]) == []


@pytest.mark.parametrize("now", [9.9, YEARS_LATER])
def test_a_new_rule_sends_only_what_is_current(desk, now):
    desk.run(9, now=now)
    desk.configure(more="[[rules]]\nwords = 'hail'")
    alerts = [alert(f"a{day}", day, f"Place {day}", detector="rule", rule="hail") for day in range(10)]
    [message] = desk.run(9, alerts, now=now)
    assert "2 new alerts" in message["title"] and "a8" in message["message"] and "a9" in message["message"]
    [message] = desk.run(9, [*alerts, alert("late", 5, detector="rule", rule="hail")], now=now)
    assert "1 new alert" in message["title"]


def test_alerts_of_missed_runs_and_of_late_posts_are_sent_but_not_those_of_long_ago(desk):
    desk.run(0)
    [message] = desk.run(20, [alert("late", -2, "Iowa"), alert("missed", 3), alert("ancient", -40)])
    assert [name in message["message"] for name in ("late", "missed", "ancient")] == [True, True, False]


@pytest.mark.parametrize("empty_first", [False, True])
def test_the_first_run_over_an_archive_sends_no_backlog(desk, empty_first):
    if empty_first:
        desk.run(None, now=YEARS_LATER)
    archive = [alert(f"a{day}", day, terms=[f"word{day}"]) for day in range(-50, 1)]
    for _ in range(2):
        assert desk.run(0, archive, [forecast(1, 0.9)], now=YEARS_LATER) == []
    [message] = desk.run(1, [*archive, alert("next", 1)], now=YEARS_LATER)
    assert "1 new alert" in message["title"]


def test_a_new_destination_gets_only_what_is_current(desk, hook):
    alerts = [alert("old", -4), alert("fresh", 0, "Iowa")]
    desk.run(0, alerts)
    desk.configure(hook.url, f"{hook.url}/second")
    [message] = desk.run(0, alerts)
    assert (message["path"], message["title"]) == ("/second", "Watch: 1 new alert, Talk of flood and river in Iowa")


@pytest.mark.parametrize(
    ("setting", "chances"),
    [("", [0.11, 0.4, 0.6, 0.3, 0.1, 0.2]), ("forecast_above = 0.6", [0.55, 0.7, 0.8, 0.85, 0.2, 0.7])],
)
def test_a_forecast_is_sent_when_it_becomes_raised(desk, setting, chances):
    desk.configure(more=setting)
    issued, sent = [], []
    for day, probability in enumerate(chances):
        issued.append(forecast(day + 1, probability))
        sent.append(len(desk.run(day, forecasts=issued)))
        assert desk.run(day, forecasts=issued) == []
    assert sent == [0, 1, 0, 0, 0, 1]


def told_over(desk, rounds):
    """The items sent after each of some daily rounds, which have a chance for each lead from 1."""
    issued, told = [], []
    for day, chances in enumerate(rounds):
        issued += [forecast(day + lead, chance) | {"lead": lead} for lead, chance in enumerate(chances, 1)]
        told.append([item for message in desk.run(day, forecasts=issued) for item in message["items"]])
        assert desk.run(day, forecasts=issued) == []
    return told


def test_a_raised_later_lead_is_sent_once_as_it_nears_even_after_a_dip(desk):
    first, *later = told_over(desk, [[0.1, 0.1, 0.3, 0.4], [0.1, 0.3, 0.5, 0.4], [0.1] * 4, [0.45, 0.1, 0.1, 0.1]])
    assert [(item["lead"], item["raised_leads"]) for item in first] == [(4, [3, 4])]
    assert later == [[], [], []]


def test_a_forecast_is_sent_again_once_it_has_crept_far_above_what_was_sent(desk):
    told = told_over(desk, [[0.1, chance] for chance in (0.15, 0.22, 0.3, 0.4, 0.5, 0.6, 0.7)])
    sent = [(item["probability"], item.get("probability_before")) for items in told for item in items]
    assert sent == [(0.15, None), (0.4, 0.15), (0.7, 0.4)]


def test_a_later_lead_that_was_sent_does_not_hide_a_sudden_near_one(desk):
    told = told_over(desk, [[0.1, 0.1, 0.1, 0.1, 0.4], [0.3, 0.1, 0.1, 0.4, 0.1]])
    assert [[item["lead"] for item in items] for items in told] == [[5], [1]]


def test_a_message_says_what_the_event_is_and_how_many_and_sends_a_first_nowcast(desk):
    [message] = desk.run(0, forecasts=[forecast(0, 0.4) | {"lead": 0, "quantiles": list(range(23))}], now=2.5)
    assert (
        "- Ohio: 40% chance of flu on 6 May 2024, whose record has not arrived (usually 10%), median number of "
        "records 11 (95% interval 1 to 21). Raised for the day just ended (a nowcast). Main reason: More posts of "
        "fever.\nAn event of flu is at least one record in a day."
    ) in message["message"]


def test_a_forecast_that_is_high_as_usual_is_not_sent(desk):
    assert desk.run(0, forecasts=[{**forecast(1, 0.8), "base_rate": 0.8}]) == []
    assert len(desk.run(1, forecasts=[{**forecast(2, 0.4), "base_rate": 0.03}])) == 1


def marked(id, mark):
    return {
        "marks": pl.DataFrame(
            [{"id": id, "right": mark != "wrong", "irrelevant": mark == "irrelevant", "marked": datetime.now(UTC)}],
            MARKS,
        )
    }


def test_a_message_says_what_where_when_and_how_large_in_text_and_in_json(desk):
    desk.configure(more='desk_url = "https://desk.example.org/"')
    site = {"site": "Magna, Utah", "is_town": True, "latitude": 40.7, "longitude": -112.1}
    quake = alert("a1", 0, "Utah", kind="earthquake", first_post=datetime(2024, 5, 6, 13, 9, tzinfo=UTC), **site)
    [message] = desk.run(0, [quake], [forecast(1, 0.4)])
    link = "https://desk.example.org/alerts/a1"
    for text in ("Earthquake near Magna, Utah", "Kind: earthquake", "Site: Magna", "13:09", "25 authors", link):
        assert text in message["message"]
    assert str(desk.folder) not in json.dumps(message) and "my own words" not in json.dumps(message)
    raised, new = message["items"]
    assert (raised["type"], raised["location"], raised["probability"]) == ("forecast", "Ohio", 0.4)
    expected = {"type": "alert", "id": "a1", "kind": "earthquake", "site": "Magna, Utah", "latitude": 40.7, "size": 25}
    assert new.items() >= {**expected, "first_post": "2024-05-06T13:09:00+00:00", "url": link}.items()
    desk.configure()
    assert "groundswell show b2" in desk.run(0, [alert("b2", 0, "Iowa")])[0]["message"]


def test_an_update_is_sent_once_for_each_severalfold_growth(desk):
    told = [
        (n, message) for n in (2, 6, 11, 41, 41, 90, 130, 20) for message in desk.run(0, [alert("a1", 0, authors=n)])
    ]
    assert [n for n, _ in told] == [2, 41, 130]
    assert told[1][1]["title"] == "Watch: 1 update, Talk of flood and river in Ohio, from 2 to 41 authors"
    assert told[2][1]["items"][0].items() >= {"type": "update", "size_before": 41, "size": 130}.items()


def test_an_update_outlasts_a_failure_and_a_quieter_day_but_not_a_mark_of_wrong(desk, hook):
    desk.configure(f"{hook.url}/x")
    desk.run(0, [alert("a1", 0, authors=6)])
    grown = [alert("a1", 0, authors=41), alert("a1", 1, authors=9, state="continuing")]
    hook.down.add("/x")
    desk.run(1, grown)
    hook.down.clear()
    assert desk.run(1, grown, **marked("a1", "wrong")) == []
    [message] = desk.run(1, grown, **marked("a1", "right"))
    assert "Grown from 6 to 41 authors" in message["message"] and "41 authors on 6 May" in message["message"]


def sent(messages):
    return [item.get("id") or item["location"] for message in messages for item in message["items"]]


def test_each_url_chooses_kinds_and_places(desk, hook):
    rows = [
        alert("city", 0, "Houston", kind="flood"),
        alert("fire", 0, "Texas", kind="fire"),
        alert("next door", 0, "Arkansas", kind="flood"),
        alert("site", 0, "Oklahoma", kind="flood", site="Dallas, Texas", **point("Dallas, TX")),
    ]
    locations = ["Arkansas", "Houston", "Ohio", "Oklahoma", "Texas"]
    holders = Locator("as-given").holders(locations, pl.DataFrame(rows, schema.ALERTS))
    assert "Dallas County" in holders.filter(name="Dallas, Texas")["holders"][0]
    filters = [
        ({"places": "TX", "kinds": "flood"}, {"city", "site"}),
        ({"places": ["Harris County", "Kansas", "Ohio"]}, {"city", "Ohio"}),
        ({"kinds": ["fire", "forecast"]}, {"fire", "Ohio"}),
        ({"places": ["Texsa", "Arkansas"]}, {"next door"}),
    ]
    desk.configure(*({"url": f"{hook.url}/{n}", **chosen} for n, (chosen, _) in enumerate(filters)), digest="daily")
    messages = desk.run(0, rows, [forecast(1, 0.4)], holders=holders)
    assert [set(sent([message])) for message in messages] == [ids for _, ids in filters for _ in ("news", "digest")]
    [trouble] = desk.troubles
    assert "URL 4" in trouble and "'Texsa' is no place" in trouble


def test_of_the_whole_area_a_smaller_place_is_sent_hazards_but_no_talk(desk, hook):
    rows = [alert("talk", 0) | {"locations": []}, alert("flood", 0, kind="flood") | {"locations": []}]
    holders = Locator("as-given", ["US"]).holders(["Ohio", "Texas"], pl.DataFrame(rows, schema.ALERTS))
    desk.configure(*({"url": f"{hook.url}/{place}", "places": place} for place in ("Texas", "US")))
    messages = desk.run(0, rows, holders=holders, area="United States")
    assert [set(sent([message])) for message in messages] == [{"flood"}, {"flood", "talk"}]


def point(place):
    return geocode(place).select("latitude", "longitude").row(0, named=True)


def test_another_filter_sends_no_backlog_but_an_alert_that_turns_into_a_chosen_kind_is_sent(desk, hook):
    desk.configure({"url": hook.url, "kinds": "fire"})
    rows = [alert("a1", 0, kind="flood"), alert("b2", 0, "Iowa", kind="fire"), alert("c3", 0, "Utah", kind="explosion")]
    assert sent(desk.run(0, rows, [forecast(1, 0.4)])) == ["b2"]
    rows.append(alert("c3", 1, "Utah", kind="fire", state="continuing"))
    assert sent(desk.run(1, rows, [forecast(1, 0.4)])) == ["c3"]
    desk.configure()
    for new in (["d4"], []):
        assert sent(desk.run(1, [*rows, alert("d4", 1, "Maine")], [forecast(2, 0.4)])) == new


def test_the_digest_has_trouble_first_and_then_the_gravest(desk):
    desk.configure(digest="daily", more="alerts = false\nforecast_above = 1")
    rows = [
        alert("talk", 0, score=99.0),
        alert("small", 0, "Iowa", kind="fire"),
        alert("large", -1, "Utah", kind="earthquake", score=50.0),
        alert("false", 0, "Maine", kind="flood", score=80.0),
    ]
    notes = pl.DataFrame([("Posts have stopped in Ohio.", "trouble", None)], NOTES, orient="row")
    [digest] = desk.run(0, rows, [forecast(1, 0.4)], notes=notes, **marked("false", "irrelevant"))
    assert digest["title"] == "Watch: digest of 2024-05-06, check the data, Earthquake in Utah"
    order = ["Posts have stopped", "3 alerts in the 2 days", "Earthquake in", "Fire in", "40% chance", "Talk of"]
    assert sorted(order, key=digest["message"].index) == order
    assert "leaving out 1 marked" in digest["message"] and "Maine" not in digest["message"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ('urls = [{ url = "json://s3cret", kinds = "flod" }]', r"urls\[1\].kinds.*Did you mean 'flood'"),
        ('urls = [{ url = "json://s3cret", place = "Ohio" }]', "Did you mean 'places'"),
        ('urls = [{ kinds = "flood" }]', "give a URL"),
        ('desk_url = "https://me:s3cret@example.org"', "without a password"),
    ],
)
def test_a_mistake_in_the_settings_is_explained_without_the_url(tmp_path, line, error):
    (tmp_path / "groundswell.toml").write_text(f"[notify]\n{line}", encoding="utf-8")
    with pytest.raises(InputError, match=error) as raised:
        load_settings(tmp_path)
    assert "s3cret" not in str(raised.value)


def test_alerts_can_be_turned_off(desk):
    desk.configure(more="alerts = false")
    assert desk.run(0, [alert("a1", 0)]) == []


def test_a_failed_send_is_retried_for_that_destination_alone(desk, hook):
    desk.configure(f"{hook.url}/t0ps3cret", f"{hook.url}/up", digest="monday")
    hook.down.add("/t0ps3cret")
    assert [message["path"] for message in desk.run(0, [alert("a1", 0)])] == ["/up", "/up"]
    [trouble] = desk.troubles
    assert "URL 1" in trouble and "503" in trouble and "t0ps3cret" not in trouble
    desk.run(20, [alert("a1", 0)], now=2)
    hook.down.clear()
    assert [message["path"] for message in desk.run(20, [alert("a1", 0)], now=3)] == ["/t0ps3cret"] * 2
    assert desk.run(20, [alert("a1", 0)], now=3) == desk.troubles == []


def test_a_crash_after_one_send_does_not_repeat_it(desk, hook, monkeypatch):
    desk.configure(digest="daily")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("groundswell.pipeline.notify.Writer.digest", lambda *_: 1 / 0)
        desk.run(0, [alert("a1", 0)])
    assert len(hook.messages) == 1
    assert ["digest" in message["title"] for message in desk.run(0, [alert("a1", 0)])] == [True]


def test_a_quiet_collector_is_reported_once_for_each_silence(desk):
    for _ in range(2):
        Inbox(desk.folder / "store").publish("bluesky", Batch(), None, None, posts_seen=1)
        sent = [len(desk.run(0, now=datetime.now(UTC) + timedelta(minutes=minutes))) for minutes in (30, 90, 900)]
        assert sent == [0, 1, 0]


@pytest.mark.parametrize(
    ("digest", "expected"), [("daily", [0, *range(12, 240, 24)]), ("wednesday", [60, 228]), ("never", [])]
)
def test_digests_follow_the_local_clock_even_when_nothing_happened(desk, digest, expected):
    desk.configure(digest=digest, top='timezone = "America/New_York"', more="digest_hour = 7")
    assert [hour for hour in range(0, 240, 6) for _ in desk.run(0, now=hour / 24)] == expected


def test_a_mailed_digest_has_sentences_rows_and_the_report(desk, mailbox, monkeypatch):
    monkeypatch.setenv("ALERT_MAIL", mailbox.url)
    desk.configure("${ALERT_MAIL}", digest="daily", more="alerts = false\nforecast_above = 1")
    desk.run(0, [alert("a1", 0, "São Paulo")], [forecast(1, 0.4)])
    [mail] = mailbox.messages
    assert mail["Subject"] == "Watch: digest of 2024-05-06, flu in Ohio (40%)"
    body = mail.get_body().get_content()
    assert "river in São Paulo. First reported" in body
    assert "- Ohio: 40% chance of flu on 7 May 2024 (usually 10%). Main reason: More posts of fever." in body
    [report] = mail.iter_attachments()
    assert (report.get_filename(), report.get_content()) == ("report.html", "<h1>The report</h1>")


def test_names_and_terms_stay_text(desk, hook, mailbox):
    desk.configure(hook.url, mailbox.url)
    [message] = desk.run(0, [alert("a1", 0, "<b>Ohio</b>\r\nBcc: x@example.org", ["<!channel>", "@everyone"])])
    [mail] = mailbox.messages
    assert [part.get_content_type() for part in mail.walk()] == ["text/plain"]
    assert "Bcc" not in mail
    assert "<b>Ohio</b>" in mail.get_content().replace("\u200b", "")
    assert not any(command in message["title"] + message["message"] for command in ("<!", "@everyone", "<b"))


def test_no_secret_or_term_is_shown_or_kept(desk, mailbox, capfd):
    desk.configure(mailbox.url)
    mailbox.password = b"another"
    desk.run(0, [alert("a1", 0)])
    assert "Authentication credentials invalid" in desk.troubles[0]
    mailbox.password = b"pa55/w0rd"
    shown = desk.troubles[0]
    desk.run(0, [alert("a1", 0)])
    assert len(mailbox.messages) == 1
    kept = {
        name: str(pl.read_parquet(desk.folder / "store" / file).rows())
        for name, file in Store(desk.folder / "store").manifest.kept.items()
    }
    seen = shown + str(capfd.readouterr()) + kept["notifications"]
    assert not any(secret in seen + kept["alerts"] for secret in ("pa55", "w0rd", "sender"))
    assert "flood" not in seen


def test_a_program_that_logs_everything_logs_no_url(desk, hook):
    desk.configure(f"{hook.url}/t0ps3cret")
    hook.down.add("/t0ps3cret")
    root, log = logging.getLogger(), io.StringIO()
    handler, level = logging.StreamHandler(log), root.level
    root.addHandler(handler)
    root.setLevel(logging.DEBUG)
    try:
        desk.run(0, [alert("a1", 0)])
    finally:
        root.removeHandler(handler)
        root.setLevel(level)
    assert desk.troubles
    assert "t0ps3cret" not in log.getvalue()


def test_a_missing_variable_is_trouble_at_once_and_loses_nothing(desk, hook, monkeypatch):
    monkeypatch.delenv("HOOK", raising=False)
    desk.configure("${HOOK}")
    desk.run(0)
    assert "HOOK, which is not set" in desk.troubles[0]
    desk.run(1, [alert("a1", 1)])
    monkeypatch.setenv("HOOK", hook.url)
    assert len(desk.run(9, [alert("a1", 1)])) == 1


def test_the_test_digest_goes_now_and_is_not_recorded(desk, hook):
    desk.configure(digest="daily")
    assert desk.test(alert("a1", 0)) == "Sent a digest to URL 1 of notify.urls."
    assert "digest" in hook.messages[0]["title"]
    assert len(desk.run(0, [alert("a1", 0)])) == 2


def test_the_test_digest_explains_each_failure_and_still_reaches_the_rest(desk, hook):
    hook.down.add("/down")
    desk.configure("nonsense://t0ps3cret", f"{hook.url}/down", hook.url)
    with pytest.raises(InputError, match=r"URL 1 .* not one Apprise URL.*\n.*URL 2") as error:
        desk.test()
    assert "t0ps3cret" not in str(error.value)
    assert len(hook.messages) == 1
    desk.configure(f"{hook.url}/down")
    with pytest.raises(GroundswellError, match="503"):
        desk.test()
    (desk.folder / "groundswell.toml").write_text("")
    with pytest.raises(InputError, match="nobody to notify"):
        desk.test()


def test_a_run_with_nothing_to_send_loads_nothing_slow_and_writes_nothing(desk):
    desk.run(0, [alert("a1", 0)])
    manifest = (desk.folder / "store/manifest.json").read_bytes()
    desk.run(0, [alert("a1", 0)], now=0.95)
    assert (desk.folder / "store/manifest.json").read_bytes() == manifest
    code = "import sys, groundswell.pipeline.notify; sys.exit(bool({'apprise', 'numba', 'httpx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
