"""Telegram's export, Twitter's archive and compliance files, and Reddit's listings."""

import json
import shutil
from datetime import UTC, datetime

import pytest

import groundswell as gs
from groundswell.store import Store
from groundswell.store.store import scan_posts


def message(number, text="Smoke over the depot", **more):
    times = {"date": "2024-07-01T14:00:00", "date_unixtime": "1719835200"}
    return {"id": number, "type": "message", **times, "from": "Depot", "from_id": "channel7", "text": text, **more}


def chat(number, kind, *messages):
    return {"name": f"Chat {number}", "type": kind, "id": number, "messages": messages}


def test_a_telegram_chat(read):
    pieces = [
        "Fire ",
        {"type": "hashtag", "text": "#depot"},
        {"type": "text_link", "text": "!", "href": "https://a.example"},
    ]
    bold = {"type": "bold", "text": {"type": "plain", "text": "shut"}}
    rich = {"blocks": [{"text": {"type": "concat", "text": [{"text": "Road "}, bold]}}, {"text": {"text": "Stay in"}}]}
    messages = [
        message(1, type="service"),
        message(2, pieces, edited="2024-07-01T14:01:00", edited_unixtime="1719835260"),
        message(3, reply_to_message_id=2, from_id="user9", forwarded_from=None),
        message(4, "", photo="photos/1.jpg"),
        message(5, "", poll={"question": "Is it out?"}),
        message(6, "", rich_message=rich),
        {"type": "message"},
        message(8, type="other"),
    ]
    batch = read(json.dumps(chat(7, "public_channel", *messages), indent=1), timezone="Asia/Tokyo")
    posts = batch.posts
    assert posts["text"].to_list() == ["Fire #depot!", "Smoke over the depot", "Is it out?", "Road shut\nStay in"]
    assert set(posts["time"]) == {datetime(2024, 7, 1, 12, tzinfo=UTC)}
    assert posts["hashtags", "links", "community"].row(0) == (["depot"], ["https://a.example"], "Chat 7")
    assert posts["edited"][0].minute == 1
    assert posts["author", "reply_to"].row(1) == ("user9", posts["id"][0])
    assert posts["repost_of"].is_not_null().to_list() == [False, True, False, False]
    assert batch.skipped["line"].to_list() == [7, 8]


def test_a_telegram_account_gives_only_its_public_chats(read):
    chats = [
        chat(1, "personal_chat", message(1)),
        chat(2, "public_supergroup", message(1)),
        chat(3, "private_channel", message(1)),
    ]
    left = [chat(4, "public_channel", message(1))]
    batch = read(json.dumps({"about": "Telegram", "chats": {"list": chats}, "left_chats": {"list": left}}))
    assert batch.posts["community"].to_list() == ["Chat 2", "Chat 4"]
    assert batch.posts["id"].n_unique() == 2
    assert "Left out 2 messages" in batch.warnings[0]


def test_an_old_telegram_export_has_local_times_and_escapes_that_are_no_json(read):
    old = message(1, "a\x1bb \\x1B", from_id=12, edited="1970-01-01T01:00:00")
    del old["date_unixtime"]
    text = json.dumps(chat(7, "public_channel", old)).replace("\\u001b", "\\x1B")
    posts = read(text, timezone="Europe/Rome").posts
    assert posts["time", "text", "author", "edited"].row(0) == (
        datetime(2024, 7, 1, 12, tzinfo=UTC),
        old["text"],
        "12",
        None,
    )
    with pytest.raises(gs.InputError, match="cut off"):
        read(text[:-20])


def tweet(number, text="Hail &amp; wind", **more):
    fields = {"id_str": str(number), "id": str(number), "created_at": "Fri May 05 10:00:00 +0000 2023", "entities": {}}
    return {**fields, "full_text": text, **more}


def script(name, key, *records):
    return f"window.YTD.{name}.part0 = " + json.dumps(
        [{key: record} if key else record for record in records], indent=2
    )


@pytest.fixture
def archive(save):
    long = "The river has come over the lower road and into the yard, " * 6
    point = {"type": "Point", "coordinates": ["-70.25", "43.66"]}
    tweets = [tweet(1, coordinates=point), tweet(2, "RT @harbour: Ferry off"), tweet(3, long[:270] + "…"), tweet(4)]
    edit = tweet(5, "Hail only", edit_info={"edit": {"initialTweetId": "4"}})
    files = {
        "tweets": script("tweets", "tweet", *tweets, tweet(6)),
        "tweets-part1": script("tweets", "tweet", edit),
        "deleted-tweets": script("deleted_tweets", "tweet", tweet(6)),
        "twitter-circle-tweet": script("twitter_circle_tweet", "tweet", tweet(7)),
        "note-tweet": script(
            "note_tweet", "noteTweet", {"createdAt": "2023-05-05T10:00:00.000Z", "core": {"text": long}}
        ),
        "account": script("account", "account", {"accountId": "77", "username": "Owner"}),
        "profile": script("profile", "profile", {"description": {"location": "Maine"}}),
        "manifest": "window.__THAR_CONFIG = {}",
    }
    for name, text in files.items():
        save(text, f"archive/data/{name}.js")
    save("let a;", "archive/assets/js/main.js")
    return save("<html>", "archive/Your archive.html").parent


@pytest.mark.parametrize("zipped", [False, True])
def test_a_twitter_archive(archive, zipped):
    with pytest.warns(UserWarning, match="Dropped 1 copy"):
        posts = gs.read_posts(shutil.make_archive(archive, "zip", archive) if zipped else archive)
    assert posts["id"].to_list() == ["1", "2", "3", "4"]
    assert posts["text"].gather([0, 1, 3]).to_list() == ["Hail & wind", "Ferry off", "Hail only"]
    assert len(posts["text"][2]) > 300
    assert posts["repost_of"].is_not_null().to_list() == [False, True, False, False]
    assert set(posts["author", "handle", "profile_location"].rows()) == {("77", "owner", "Maine")}
    assert posts["latitude", "longitude"].row(0) == (43.66, -70.25)


def test_what_is_not_public_in_an_archive_is_not_read(archive):
    with pytest.raises(gs.InputError, match="no public tweets"):
        gs.read_posts(archive / "data/twitter-circle-tweet.js")
    history = script("protected_history", "protectedHistory", {"protectedAt": "2023-01-01", "action": "Protect"})
    (archive / "data/protected-history.js").write_text(history)
    with pytest.warns(UserWarning, match="protected"):
        assert gs.read_posts(archive / "data/tweets.js").is_empty()


def test_older_and_converted_archives(read):
    monthly = {"id_str": "1", "text": "Hail & wind", "created_at": "2023-05-05 10:00:00 +0000", "user": {"id_str": "7"}}
    forms = [script("tweet", None, tweet(1)), json.dumps([{"tweet": tweet(1)}])]
    for text in [*forms, "Grailbird.data.tweets_2023_05 = \n" + json.dumps([monthly])]:
        batch = read(text)
        assert batch.posts["id", "time", "text"].rows() == [("1", datetime(2023, 5, 5, 10, tzinfo=UTC), "Hail & wind")]
        assert bool(batch.warnings) == (text in forms)


GONE, AUTHOR, WHEN = "1650000000000000001", "4000001", "2023-06-01T00:00:00.000Z"


@pytest.mark.parametrize(
    ("notice", "posts", "points"),
    [
        ({"id": GONE, "action": "delete", "created_at": WHEN, "redacted_at": WHEN, "reason": "deleted"}, 1, 1),
        ({"id": AUTHOR, "action": "delete", "created_at": WHEN, "reason": "protected"}, 1, 1),
        ({"id": GONE, "action": "delete", "created_at": WHEN, "reason": "scrub_geo"}, 2, 1),
        ({"id": GONE, "action": "rehydrate", "created_at": WHEN, "reason": "tweet_edited"}, 2, 2),
        ({"data": {"drop": {"tweet": {"id": GONE}, "event_at": WHEN}}}, 1, 1),
        ({"data": {"user_suspend": {"user": {"id": AUTHOR}, "event_at": WHEN}}}, 1, 1),
        ({"data": {"user_protect": {"user": {"id": AUTHOR}, "event_at": "2020-01-01T00:00:00Z"}}}, 2, 2),
        ({"data": {"scrub_geo": {"user": {"id": AUTHOR}, "event_at": WHEN}}}, 2, 1),
        ({"data": {"withheld": {"tweet": {"id": GONE}, "withheld_in_countries": ["XY"]}}}, 2, 2),
        ({"user_delete": {"id": int(AUTHOR), "timestamp_ms": "1700000000000"}}, 1, 1),
        ({"user_unprotect": {"id": int(AUTHOR), "timestamp_ms": "1700000000000"}}, 2, 2),
    ],
)
def test_compliance_files_remove_the_tweets_of_other_files(save, notice, posts, points):
    point = {"coordinates": [-70.25, 43.66]}
    save([tweet(n, user={"id_str": user}, coordinates=point) for n, user in [(GONE, AUTHOR), (AUTHOR, "8")]], "in/a")
    found = gs.read_posts(save([notice], "in/b").parent)
    assert (found.height, found["latitude"].count()) == (posts, points)
    assert AUTHOR in found["id"]


def test_a_later_compliance_file_takes_a_stored_tweets_place(save):
    folder = save('[posts]\nfiles = ["in/"]', "groundswell.toml").parent
    save([tweet(n, user={"id_str": AUTHOR}, coordinates={"coordinates": [-70, 43]}) for n in (GONE, 5)], "in/a")
    gs.Workspace(folder).ingest()
    save([{"id": GONE, "action": "delete", "reason": "scrub_geo"}], "in/b")
    gs.Workspace(folder).ingest()
    store = Store(folder / "store")
    assert scan_posts(store.root, store.post_files()).collect()["latitude"].sort().to_list() == [None, 43]


def thing(kind, name, **fields):
    return {"kind": kind, "data": {"id": name, "created_utc": 1.7e9, "subreddit": "maine", "author": "a", **fields}}


def listing(*things):
    return {"kind": "Listing", "data": {"after": None, "children": things}}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_reddit_post_with_its_comments(read, indent):
    more = {"kind": "more", "data": {"id": "z", "children": ["z"]}}
    reply = thing("t1", "c", body="Still &amp; dark", parent_id="t1_b", replies="")
    comments = listing(thing("t1", "b", body="[deleted]", parent_id="t3_a", replies=listing(reply, more)), more)
    others = [thing("t4", "m", body="a private message"), thing("t5", "s", title="a subreddit")]
    private = thing("t3", "p", title="members only", subreddit_type="private")
    batch = read(json.dumps([listing(thing("t3", "a", title="Power out"), *others, private), comments], indent=indent))
    assert batch.posts["id", "text", "reply_to"].rows() == [
        ("t3_a", "Power out", None),
        ("t1_c", "Still & dark", "t1_b"),
    ]
    assert batch.removals["value"].to_list() == ["t1_b"]
    assert batch.skipped.is_empty()
    assert "private" in batch.warnings[0]


def test_reddits_other_answers(read):
    comment = thing("t1", "b", body="Dark here")
    for answer in (comment, {"data": [comment["data"]]}, {"json": {"data": {"things": [comment]}}}):
        assert read([answer]).posts["id", "community"].rows() == [("t1_b", "maine")]
