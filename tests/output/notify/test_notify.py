import io
import logging
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from groundswell.core import schema
from groundswell.core.clock import Clock
from groundswell.core.errors import GroundswellError, InputError
from groundswell.core.results import EXAMPLES, TOPICS, Results
from groundswell.pipeline.notify import notify, send_test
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


def results(day, alerts=(), forecasts=()):
    return Results(
        "Watch",
        datetime.now(UTC),
        CLOCK,
        last_scanned=None if day is None else MONDAY + day,
        topics=pl.DataFrame([("flu", "day", "default", "history")], TOPICS, orient="row"),
        places=pl.DataFrame([{"location": "Ohio"}], schema.PLACES),
        alerts=pl.DataFrame(list(alerts), schema.ALERTS),
        forecasts=pl.DataFrame(list(forecasts), schema.FORECASTS),
        examples=pl.DataFrame([(1, "my own words", None)], EXAMPLES, orient="row"),
    )


class Desk:
    """A workspace whose runs end with given results."""

    def __init__(self, folder, hook):
        self.folder, self.hook, self.report = folder, hook, folder / "report.html"
        self.report.write_text("<h1>The report</h1>", encoding="utf-8")
        self.configure()

    def configure(self, *urls, digest="never", top="", more=""):
        urls = list(urls or [self.hook.url])
        settings = f'{top}\n[notify]\nurls = {urls}\ndigest = "{digest}"\n{more}'
        (self.folder / "groundswell.toml").write_text(settings, encoding="utf-8")

    def run(self, day, alerts=(), forecasts=(), now=None):
        """The messages that the webhook gets. `now` is a time, or days from Monday; by default late on `day`."""
        if not isinstance(now, datetime):
            now = CLOCK.start(MONDAY) + timedelta(day + 0.9 if now is None else now)
        self.hook.messages.clear()
        store = Store(self.folder / "store")
        with store.writing():
            failures = notify(load_settings(self.folder), results(day, alerts, forecasts), self.report, store, now)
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


def test_a_forecast_is_sent_when_it_rises_above_the_threshold(desk):
    desk.configure(more="forecast_above = 0.6")
    issued, sent = [], []
    for day, probability in enumerate([0.55, 0.7, 0.8, 0.9, 0.2, 0.7]):
        issued.append(forecast(day + 1, probability))
        sent.append(len(desk.run(day, forecasts=issued)))
        assert desk.run(day, forecasts=issued) == []
    assert sent == [0, 1, 0, 0, 0, 1]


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
        patch.setattr("groundswell.pipeline.notify.digest_message", lambda *_: 1 / 0)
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
    assert mail["Subject"] == "Watch: digest of 2024-05-06"
    body = mail.get_body().get_content()
    assert "river in São Paulo. New alert to check" in body
    assert "- Ohio: 40% chance of flu on 7 May 2024, usually 10%. Main reason: More posts of fever." in body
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
