import gzip
import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import groundswell as gs
from groundswell.sources.live import fetching, items
from groundswell.sources.live.network import Dropped

NOW = datetime.now(UTC).replace(microsecond=0)


def item(number, hours=None, text=None, more=""):
    date = "" if hours is None else f"<pubDate>{format_datetime(NOW - timedelta(hours=hours))}</pubDate>"
    return f"<item><guid>n{number}</guid><title>{text or f'item {number}'}</title>{date}{more}</item>"


def feed(*items, title="Harbour Post"):
    head = f"<title>{title}</title><link>https://harbour.example/</link>"
    return f'<rss version="2.0"><channel>{head}{"".join(items)}</channel></rss>'.encode()


class Handler(BaseHTTPRequestHandler):
    """Each path has a list of answers, of which the last is repeated."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        asked, answers = self.server.asked[path], self.server.pages[path]
        answer = answers[min(len(asked), len(answers) - 1)]
        asked.append(self.headers)
        with suppress(OSError):
            if answer == "drip":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                for _ in range(200):
                    self.wfile.write(b"a")
                    time.sleep(0.05)
                return
            status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(workspace, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.pages, server.asked, server.url = {}, defaultdict(list), f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr("groundswell.sources.live.rss._PER_SECOND", 1000)

    def poll(pages, times=1, settings="", query="", until=None):
        """Until the first page was polled so many times."""
        server.pages, server.asked = pages, defaultdict(list)
        urls = [server.url + path + query for path in pages]
        workspace.configure(f"[collect.rss]\nfeeds = {urls}\npoll_seconds = 0.01\n{settings}")
        return workspace.collect("rss", None, until or (lambda: len(server.asked[next(iter(pages))]) > times), 20)

    server.poll = poll
    yield server
    server.shutdown()
    server.server_close()


def test_an_item_is_stored_once_through_restarts_edits_and_a_saved_file(site, workspace):
    first = feed(item(1, 3, more="<author>Night desk</author>"), item(2, 30))
    assert "Wrote 2 posts from 1 feed" in site.poll({"/a": [first]}, 2)
    assert "Wrote 1 post " in site.poll({"/a": [feed(item(3, 1), item(2, 0, "corrected"))]})
    (workspace.folder / "saved.xml").write_bytes(first)
    workspace.configure('[posts]\nfiles = ["saved.xml"]')
    posts = workspace.posts()
    assert posts["text"].to_list() == ["corrected", "item 1", "item 3"]
    assert posts["time"][0] == NOW - timedelta(hours=30)
    assert set(posts["community"]) == {"Harbour Post"}
    assert posts["author"][0] == posts["author"][2] != posts["author"][1]
    assert workspace.heard() == 3
    assert [start for start, _ in workspace.spans()] == [NOW - timedelta(hours=30)]


def test_requests_are_conditional_also_after_a_restart(site, workspace):
    headers = {"ETag": '"v1"', "Last-Modified": format_datetime(NOW, True), "Content-Encoding": "gzip"}
    site.poll({"/a": [(200, headers, gzip.compress(feed(item(1, 1)))), (304, {}, b"")]})
    before = gs.Workspace(workspace.folder).status()
    site.poll({"/a": [(304, {}, b"")]})
    asked = site.asked["/a"][0]
    assert (asked["If-None-Match"], asked["If-Modified-Since"]) == ('"v1"', headers["Last-Modified"])
    assert asked["User-Agent"].startswith("groundswell/")
    assert workspace.texts() == ["item 1"]
    assert len(workspace.spans()) == len(before["collectors"]) == 1


def test_old_and_undated_backlog_is_left_out_but_a_later_undated_item_is_dated_when_seen(site, workspace):
    backlog = [item(1, 2), item(2, 24 * 900), item(3), item(4, -24 * 30)]
    said = site.poll({"/a": [feed(*backlog), feed(item(5), item(2, 0, "old, edited"), *backlog[2:])]}, 2)
    assert "Left out 1 item dated over" in said
    assert "Left out 2 items without a date" in said
    posts = workspace.posts()
    assert posts["text"].to_list() == ["item 1", "item 5"]
    assert NOW <= posts["time"][1] <= datetime.now(UTC)
    assert gs.Workspace(workspace.folder).status()["gaps"] == []


@pytest.mark.parametrize(("still_listed", "spans"), [([item(1, 50)], 1), ([], 2)])
def test_an_outage_is_a_gap_unless_the_feed_reaches_back(site, workspace, monkeypatch, still_listed, spans):
    with monkeypatch.context() as earlier:
        earlier.setattr(items, "_now", lambda: int((time.time() - 48 * 3600) * 1e6))
        site.poll({"/a": [feed(item(1, 50))]})
    site.poll({"/a": [feed(item(2, 5), item(3), *still_listed)]})
    assert workspace.texts() == ["item 1", "item 2"]
    assert len(workspace.spans()) == spans


def test_bad_feeds_are_reported_and_stop_no_other_and_show_no_secret(site, workspace, caplog):
    secret = "token=very-private-word"
    bad = {
        "/gone": ((404, {}, secret.encode()), "HTTP 404"),
        "/page": (b"<html><p>Log in</p></html>", "neither RSS nor Atom"),
        "/cut": (feed(item(7, 1), item(8, 1))[:-40], "is cut off"),
        "/large": (feed(item(9, 1, "x" * 200_000)), "larger than"),
        "/packed": (gzip.compress(feed(item(9, 1, "x" * 200_000))), "larger than"),
        "/loop": ((302, {"Location": f"/loop?{secret}"}, b""), "more than 5 times"),
        "/file": ((302, {"Location": (workspace.folder / "groundswell.toml").as_uri()}, b""), "not http or https"),
        "/slow": ("drip", "within 1 s"),
    }
    good = feed(item(1, 1, more=f"<link>https://harbour.example/1?{secret}</link>"))
    pages = {"/good": [(301, {"Location": "/moved"}, b"")], "/moved": [good]}
    pages |= {path: [answer] for path, (answer, _) in bad.items()}
    settings = "max_megabytes = 0.1\ntimeout_seconds = 1\n[posts]\nkeep_links = true"
    with caplog.at_level(logging.DEBUG):
        reported = lambda: all(f"Feed {number} " in caplog.text for number in range(1, 11))  # noqa: E731
        said = site.poll(pages, settings=settings, query=f"?{secret}", until=reported)
    for number, (_, cause) in enumerate(bad.values(), 3):
        assert any(line.startswith(f"Feed {number} ") and cause in line for line in said.splitlines())
    assert workspace.texts() == ["item 1"]
    status = gs.Workspace(workspace.folder).status()
    assert len(status["collectors"]) == 10
    assert "very-private" not in f"{said}{caplog.text}{status}"
    assert not workspace.holds("very-private")


def test_retry_after_is_obeyed_also_after_a_restart(site):
    pages = {"/a": [feed(item(1, 1))], "/busy": [(429, {"Retry-After": "7200"}, b"")]}
    site.poll(pages, 5)
    assert len(site.asked["/busy"]) == 1
    assert "asked for a rest" in site.poll(pages, 2)
    assert not site.asked["/busy"]


def test_named_feeds_are_placed_and_only_the_topics_are_kept(site, workspace, monkeypatch):
    site.pages = {"/a": [feed(item(1, 1, "The flood is rising"), item(2, 1))]}
    monkeypatch.setenv("FEED", f"{site.url}/a")
    workspace.configure(
        '[collect]\nkeep = "topics"\n[collect.rss.feeds]\nharbour = "${FEED}"\n[topics.flood]\nseeds = ["flood"]\n'
        '[places]\nlevel = "state"\ncommunities = { harbour = "Maine" }'
    )
    assert "1 post from 1 feed to the inbox, of 2 seen" in gs.Workspace(workspace.folder).collect("rss", seconds=1)
    assert workspace.posts()["community"].to_list() == ["harbour"]
    assert workspace.heard() == 2


def test_it_is_an_error_if_no_feed_answers(site):
    with pytest.raises(gs.GroundswellError, match=r"Nothing was collected.*HTTP 503"):
        site.poll({"/a": [(503, {}, b"")]})


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ("[]", "Name some"),
        ('"news.xml?word"', "feed 1 is not valid"),
        ('"${UNSET_FEED}"', "UNSET_FEED"),
        ('[["word"]]', "list of"),
    ],
)
def test_bad_settings_are_refused(workspace, feeds, message):
    workspace.configure(f"[collect.rss]\nfeeds = {feeds}")
    with pytest.raises(gs.InputError, match=message) as error:
        workspace.collect("rss", None, lambda: True)
    assert "word" not in str(error.value)


def test_a_public_feed_may_not_redirect_to_this_machine(site):
    with pytest.raises(Dropped, match="local address"):
        fetching.redirected(httpx.URL("https://harbour.example/feed"), site.url)
