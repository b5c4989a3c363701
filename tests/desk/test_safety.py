"""Who is answered, what is refused, and what the command says."""

import io
import signal
import socket
import subprocess
import time

import httpx
import polars as pl
import pytest
from desk.samples import FORMULA
from support import COMMAND, cli, workspace

from groundswell.desk.access import SECRET_VARIABLE, SESSION_SECONDS, Access
from groundswell.store import marks

SECRET = "a long secret with é"


def test_only_its_own_host_names_are_answered(desk):
    for host in ("localhost:1", "127.0.0.1", "[::1]:80", "LOCALHOST"):
        assert desk.get("/", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1@other.example", "192.0.2.1", "localhost/x"):
        answer = desk.get("/", headers={"Host": host})
        assert answer.status_code == 400 and "--allow-host" in answer.text and "Birch" not in answer.text


def test_writes_from_other_sites_are_refused(desk, space):
    path, form = f"/alerts/{space.ids['Birch']}/mark", {"judgement": "right"}
    foreign = [{"Origin": origin} for origin in ("https://other.example", "null", "http://127.0.0.1:1")]
    for headers in (*foreign, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}):
        assert desk.post(path, data=form, headers=headers).status_code == 403
    assert desk.get(path, params=form).status_code == 405
    assert not marks.waiting(space.folder / "store")
    for back in ("//other.example", "/\\other.example", "https://other.example", "/\t/other.example"):
        answer = desk.post(path, data=form | {"back": back}, headers={"Origin": str(desk.base_url)})
        assert answer.headers["location"].startswith("/#alert-")


def test_bad_input_gets_a_clear_page_under_the_policy(desk, space):
    alert = f"/alerts/{space.ids['Birch']}"
    pages = [
        ("/alerts/nothing", 404, "no alert &#39;nothing"),
        ("/alerts/%3Cb%3E%00/posts.csv", 404, "no alert &#39;&lt;b&gt;"),
        ("/static/..%2Fserver.py", 404, "no such page"),
        (f"{alert}?page=0", 400, "A page is a number"),
        ("/?since=2024-13-45", 400, "is no date"),
        ("/?until=9999-12-31", 400, "is no date"),
        ("/?state=odd", 400, "The states are"),
        ("/?kind=tornado", 400, "is no kind"),
        ("/?place=Zzyzxq", 400, "no place that the gazetteer knows"),
        ("/search?q=@someone", 400, "places, not people"),
        ("/search?q=(((", 400, "no letter or digit"),
        ("/search?q=a&page=201", 400, "from 1 to 200"),
        ("/search?q=" + "a" * 201, 400, "200 characters"),
        ("/search?q=" + "a" * 5000, 414, "too long"),
    ]
    answers = [(desk.get(path), status, text) for path, status, text in pages]
    forms = [({}, 400, "right, wrong or"), ({"judgement": "right", "note": "x" * 2001}, 400, "2,000 characters")]
    forms.append(({"judgement": "right", "note": "x" * 40_000}, 413, "too large"))
    answers += [(desk.post(f"{alert}/mark", data=form), status, text) for form, status, text in forms]
    for answer, status, text in answers:
        assert answer.status_code == status and text in answer.text, answer.url
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert not marks.waiting(space.folder / "store")


def test_the_export_has_every_post_and_no_formula_or_author(desk, space):
    posts = pl.read_csv(io.BytesIO(desk.get(f"/alerts/{space.ids['Birch']}/posts.csv").content))
    assert posts.columns == ["time", "location", "kind", "text", "url"]
    assert posts.height == 27 and posts["time"].is_sorted() and f"'{FORMULA}" in posts["text"]


def test_a_secret_guards_every_page(serve, space, monkeypatch, capfd):
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    desk, alert = serve(space.folder, "desk.example.org"), f"/alerts/{space.ids['Birch']}"
    for path in ("/", alert, f"{alert}/posts.csv", "/changes", "/search?q=earthquake", "/static/..%2F"):
        assert (answer := desk.get(path)).status_code in (401, 404) and "Birch" not in answer.text
    assert desk.post(f"{alert}/mark", data={"judgement": "right"}).status_code == 401
    assert desk.post("/sign-in", data={"secret": SECRET[:-1]}).status_code == 401
    assert desk.get("/", headers={"Cookie": "groundswell_session=99999999999.00"}).status_code == 401
    assert desk.get("/", headers={"Authorization": f"Bearer {SECRET}".encode("latin-1")}).status_code == 200

    proxied = {"Host": "desk.example.org", "Origin": "https://desk.example.org"}
    answer = desk.post("/sign-in", data={"secret": SECRET, "wanted": alert}, headers=proxied)
    cookie = answer.headers["set-cookie"]
    assert answer.headers["location"] == alert and "Secure" in cookie and "HttpOnly" in cookie
    assert "Birch" in desk.get(alert, headers={**proxied, "Cookie": cookie.partition(";")[0]}).text
    printed = "".join(capfd.readouterr())
    assert "TLS" in printed and "a long secret" not in printed + cookie


def test_a_session_ends_with_its_time_or_its_secret(monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    session = (access := Access.of("127.0.0.1", [])).new_session()
    assert access.admits(session, "")
    monkeypatch.setenv(SECRET_VARIABLE, SECRET + "!")
    assert not Access.of("127.0.0.1", []).admits(session, "")
    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not access.admits(session, "")


@pytest.mark.parametrize("secret", ["", "short"])
@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", "desk.example.org")])
def test_a_desk_that_others_could_reach_does_not_start_without_a_secret(tmp_path, monkeypatch, option, secret):
    monkeypatch.setenv(SECRET_VARIABLE, secret)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    done = cli(workspace(tmp_path).folder, "serve", *option)
    assert done.returncode == 2 and SECRET_VARIABLE in done.stderr and "TLS" in done.stderr


def test_the_command_serves_until_it_is_interrupted_and_names_a_port_in_use(tmp_path, monkeypatch):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    command = [*COMMAND, "-C", workspace(tmp_path).folder, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = httpx.URL(process.stdout.readline().split()[4])
            assert url.host == "127.0.0.1" and "groundswell run" in httpx.get(url, trust_env=False).text
            second = cli(tmp_path, "serve", "--port", url.port)
            assert second.returncode == 1 and f"Port {url.port} is in use" in second.stderr
            process.send_signal(signal.SIGINT)
            assert (process.wait(20), process.stderr.read()) == (0, "")
        finally:
            process.kill()
