"""The tables of other tools, and the general rules behind them. Each row is written by hand in the tool's layout."""

import csv
import io
from datetime import UTC, datetime

import pytest

import groundswell as gs
from groundswell.sources import describe

NOON = datetime(2021, 7, 14, 12, tzinfo=UTC)
EPOCH = 1_626_264_000
TWEET = str((EPOCH * 1000 + 250 - 1_288_834_974_657) << 22 | 12345)
TWITTER_TIME = "Wed Jul 14 12:00:00 +0000 2021"


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def row(cells):
    return dict(cell.split("=", 1) for cell in cells.split(" | "))


# A tool's name, a row of its table, and what is read of it besides the time and the text.
TOOLS = [
    (
        "twint",
        "id=5 | created_at=2021-07-14 17:30:00 India Standard Time | timezone=530 | user_id=7 | tweet=Hail | "
        "reply_to=[{'screen_name': 'bo'}] | place={'type': 'Point', 'coordinates': [19.1, 72.9]}",
        {"author": "7", "reply_to": None, "place": None, "latitude": 19.1, "longitude": 72.9},
    ),
    ("twint", "id=5 | date=2021-07-14 | time=05:00:00 | timezone=-0700 | user_id=7 | tweet=Hail", {}),
    ("twint", "id=5 | created_at=2021-07-14 20:00:00 CST | timezone=+0800 | user_id=7 | tweet=Hail", {}),
    ("twint", "id=5 | created_at=2021-07-14 05:00:00 PDT | timezone=-0800 | user_id=7 | tweet=Hail", {}),
    ("twint", f"id={TWEET} | date=2021-07-14 | time=05:00:00 | timezone=-0800 | user_id=7 | tweet=Hail", {}),
    ("twint", f"id=5 | created_at={EPOCH}000 | time=14:00:00 | timezone=CEST | user_id=7 | tweet=Hail", {}),
    (
        "snscrape",
        "date=2021-07-14 12:00:00+00:00 | rawContent=Hail | user={'username': 'Al', 'id': 7, 'location': \"L'Aquila\"}"
        " | coordinates=Coordinates(longitude=13.4, latitude=42.3) | place=Place(fullName='Rome, Lazio')",
        {"author": "7", "handle": "al", "profile_location": "L'Aquila", "latitude": 42.3, "place": "Rome, Lazio"},
    ),
    (
        "rtweet",
        "status_id=x5 | created_at=2021-07-14 12:00:00 | screen_name=al | text=Ha… | retweet_text=Hail | "
        'is_retweet=TRUE | retweet_status_id=x4 | location=Oslo | country_code=NA | hashtags=c("a", "b")',
        {
            "repost_of": "x4",
            "location": None,
            "profile_location": "Oslo",
            "place_country": None,
            "hashtags": ["a", "b"],
        },
    ),
    (
        "TAGS",
        f"id_str=1.41528E+18 | from_user=al | text=Hail | created_at={TWITTER_TIME} | time=14/07/2021 13:00:00 | "
        f"geo_coordinates=loc: 51.5,-0.1 | status_url=http://twitter.com/al/statuses/{TWEET}",
        {"id": TWEET, "author": "al", "longitude": -0.1},
    ),
    (
        "DMI-TCAT",
        "time=1.63E+09 | created_at=2021-07-14 12:00:00 | from_user_name=al | from_user_id=7 | "
        "text=Hail | location=Ede",
        {"author": "7", "location": None, "profile_location": "Ede"},
    ),
    (
        "tweet-harvest",
        f"created_at={TWITTER_TIME} | full_text=Hail | location=Bali | tweet_url= | user_id_str=7 | username=al",
        {"author": "7", "profile_location": "Bali"},
    ),
    (
        "twitwi",
        f"timestamp_utc={EPOCH} | local_time=2021-07-14T14:00:00 | user_screen_name=al | text=RT @bo: Hail | "
        "retweeted_id=4 | mentioned_names=bo|cy",
        {"repost_of": "4", "mentions": ["bo", "cy"]},
    ),
    (
        "NodeXL",
        "Vertex 1=al | Vertex 2=bo | ID=3 | Tweet=Hail | Tweet Date (UTC)=7/14/2021 12:00 | Imported ID='55",
        {"id": "55", "author": "al"},
    ),
    (
        "4CAT",
        f"id=5 | thread_id=5 | timestamp=2021-07-14 14:00:00 | unix_timestamp={EPOCH} | body=Hail | author=al | "
        "long_lat=4.9, 52.4",
        {"author": "al", "latitude": 52.4},
    ),
    (
        "CrowdTangle",
        "Account=Al | User Name=al | Followers at Posting=N/A | Post Created=2021-07-14 09:00:00 BRT | URL=u | "
        "Description=Hail",
        {"id": "u", "author": "al"},
    ),
    (
        "Meta Content Library",
        "id=5 | creation_time=2021-07-14T12:00:00+00:00 | post_owner.id=7 | surface.name=Town | text=Hail",
        {"author": "7", "community": "Town"},
    ),
    (
        "Meltwater",
        "Date=2021-07-14 | Time=21:00 | Title= | Hit Sentence=Hail | Author Handle=@al | City=Kobe | Country=Japan",
        {"handle": "al", "profile_location": "Kobe, Japan", "place": None},
    ),
    (
        "YouTube comments",
        "id=U.1 | publishedAt=2021-07-14 12:00:00 | authorName=Al | text=<b>Hail</b> | authorChannelId=C | isReplyTo=U",
        {"author": "C", "reply_to": "U"},
    ),
    (
        "weibo-search",
        "id=5 | user_id=7 | 微博正文=Hail | 发布时间=2021-07-14 20:00 | ip=河南",
        {"profile_location": "河南"},
    ),
    (
        "Telethon",
        "id=5 | peer_id=PeerChannel(channel_id=9) | date=2021-07-14 12:00:00+00:00 | message=Hail | from_id=",
        {"author": "9", "community": "9"},
    ),
    ("CSV", f"date=2021-07-14 | time=14:00 | unix_timestamp={EPOCH} | text=Hail", {}),
    ("CSV", "created_at=2021-07-14 21:00 | created=2011-01-01T00:00:00Z | text=Hail", {}),
    ("CSV", "date=2021-07-14 21:00:00 | time=21:00 | full_text= | text=Hail", {}),
    ("CSV", "date_utc=2021-07-14 12:00 | text=Hail | user={'id': 7, 'location': 'Goa'}", {"profile_location": "Goa"}),
]


@pytest.mark.parametrize(("name", "cells", "expected"), TOOLS, ids=[tool[0] for tool in TOOLS])
def test_a_tools_row_in_a_workspace_of_another_zone(read, save, name, cells, expected):
    content, expected = table(row(cells)), {"time": NOON, "text": "Hail", **expected}
    assert describe(save(content)).format == name
    assert read(content, timezone="Asia/Tokyo").posts.select(*expected).to_dicts() == [expected]


def test_nested_json_of_tools(read):
    common = {"id": 5, "date": "2021-07-14T12:00:00+00:00"}
    retweet = {**common, "content": "RT @bo: Ha…", "outlinks": [], "retweetedTweet": {"id": 4, "content": "Hail"}}
    assert read([retweet]).posts.select("text", "repost_of").rows() == [("Hail", "4")]
    message = {**common, "message": "Hail", "peer_id": {"channel_id": 9}, "reply_to": None}
    reply = {**message, "id": 6, "from_id": {"user_id": 7}, "reply_to": {"reply_to_msg_id": 5}}
    assert read([message, reply]).posts.select("author", "reply_to").rows() == [("9", None), ("7", "5")]


def test_nodexl_has_a_row_for_each_person_named(read):
    edge = row("Vertex 1=al | Vertex 2=bo | Tweet=@bo @cy Hail | Tweet Date (UTC)=2021-07-14 12:00")
    assert read(table(edge, {**edge, "Vertex 2": "cy"})).posts.height == 1


@pytest.mark.parametrize(
    ("written", "zone"),
    [("17:30:00 IST", "Asia/Kolkata"), ("13:00:00 IST", "Europe/Dublin"), ("20:00:00 CST", "Asia/Shanghai"),
     ("15:00 AST", "Asia/Riyadh"), ("06:00:00 CST", "UTC"), ("22:00:00 AEST", "UTC")],
)  # fmt: skip
def test_an_abbreviation_is_read_as_the_workspace_uses_it(read, written, zone):
    assert read(f"time,text\n2021-07-14 {written},Hail\n", timezone=zone).posts["time"].to_list() == [NOON]


def test_an_ambiguous_abbreviation_names_the_setting(read):
    with pytest.raises(gs.InputError, match=r"called IST.*timezone ="):
        read("time,text\n2021-07-14 17:30:00 IST,Hail\n")


@pytest.mark.parametrize("written", ["1 day 5 hours ago", "1d 5h 3m", "2 days 4 hours 10 minutes", "1.63E+09"])
def test_no_date_is_invented(read, written):
    batch = read(f"time,text\n2021-07-14,a\n2021-07-15,b\n{written},c\n")
    assert (batch.posts.height, batch.skipped.height) == (2, 1)


def test_entities_and_tags_are_taken_out_once(read):
    texts = {"a &amp;amp; b": "a &amp; b", "<p>it&#x27;s</p><p>up</p>": "it's\nup", "1 <b 2> &c": "1 <b 2> &c"}
    texts["<U+0001F30A> &lt;b&gt;"] = "🌊 <b>"
    assert read(table(*({"time": EPOCH, "text": text} for text in texts))).posts["text"].to_list() == [*texts.values()]


@pytest.mark.parametrize(
    ("places", "other", "setting", "field"),
    [
        (["Ohio", "she/her", "planet earth"], "note", {}, "profile_location"),
        (["Ohio", "she/her", "planet earth"], "note", {"location": "location"}, "location"),
        (["Ohio", "Utah", "Lyon"], "screen_name", {}, "profile_location"),
        (["Ohio", "Utah"] * 10, "screen_name", {}, "location"),
        (["north_01", "Ward 3", "ohio"], "note", {}, "location"),
    ],
)
def test_free_text_is_no_label(read, places, other, setting, field):
    posts = read(table(*({"time": EPOCH, "text": "Hail", "location": p, other: "x"} for p in places)), setting).posts
    assert posts[field].to_list() == places
    assert posts["location"].count() + posts["profile_location"].count() == len(places)


def test_columns_are_suggested_by_their_content(read):
    content = "latitude,ref_id,sent,words\n41.2,1626264001,14 July 2021 12:00,Hail the size of eggs on the ring road\n"
    with pytest.raises(gs.InputError, match='time = "sent", text = "words"') as refusal:
        read(content)
    assert "Did you mean" not in str(refusal.value)
    with pytest.raises(gs.InputError, match=r"no times in its column 'time'.*time = \"sent\""):
        read("time,sent,text\n2 days ago,2021-07-14,Hail\n")
    with pytest.raises(gs.InputError, match=r"nothing in its column 'text'.*text = \"words\""):
        read("time,text,words\n" + "2021-07-14,,Hail the size of eggs on the ring road\n" * 2)


def test_the_setting_adds_to_a_tools_layout_but_does_not_upset_it(read):
    content = table(row(f"timestamp_utc={EPOCH} | user_screen_name=al | text=Hail | id=5 | district=North"))
    batch = read(content, {"location": "district", "author": "id", "text": "remark", "id": ""})
    assert (batch.posts.select("id", "author", "location").rows(), batch.warnings) == ([("5", "al", "North")], [])
