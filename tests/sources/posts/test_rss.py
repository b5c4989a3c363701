from datetime import UTC, datetime
from xml.sax.saxutils import escape

import pytest

import groundswell as gs

DATE = "<pubDate>Tue, 02 Jul 2024 08:00:00 -0400</pubDate>"
NOON = datetime(2024, 7, 2, 12, tzinfo=UTC)


def rss(*items, site="harbour.example"):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0"><channel><title>Harbour Post</title><link>https://{site}/</link>{body}</channel></rss>'


def test_html_becomes_text(read):
    markup = (
        '<style>p{}</style><p>Tide &gt; 3&nbsp;m,\n<b>ris</b>ing</p><a href="https://a.example/?a=1&region=2">Map</a>'
    )
    item = f"<title>Quay &amp; pier</title><description>{escape(markup)}</description>{DATE}"
    posts = read(rss(item, f"<title>a &lt; b</title><author>d@harbour.example (Night desk)</author>{DATE}")).posts
    assert posts["text"].to_list() == ["Quay & pier\nTide > 3 m, rising\nMap", "a < b"]
    assert posts["author"].to_list() == ["Harbour Post", "Night desk"]
    assert posts["time", "community", "links"].row(0) == (NOON, "Harbour Post", ["https://a.example/?a=1&region=2"])


def test_atom_with_a_point_and_an_entry_from_reddit(read):
    footer = escape('Loud bang &#32; submitted by &#32; <a href="https://www.reddit.com/user/x"> /u/x </a> [link]')
    posts = read(f"""<?xml version="1.0"?><!-- <html> -->
        <feed xmlns="http://www.w3.org/2005/Atom" xmlns:georss="http://www.georss.org/georss"><title>Quakes</title>
        <entry><id>urn:q:1</id><title>M 4</title><summary>&lt;b&gt; is plain</summary>
        <updated>2024-07-02T12:00:00Z</updated>
        <georss:point>43.66 -70.25</georss:point></entry>
        <entry><id>t3_ab</id><title>Heard it?</title><author><name>/u/x</name></author>
        <content type="html">{footer}</content>
        <link href="https://www.reddit.com/r/maine/comments/ab/"/>
        <published>2024-07-02T12:00:00Z</published><updated>2024-07-03T12:00:00Z</updated></entry></feed>""").posts
    assert posts["id", "time", "text", "author", "community", "latitude"].rows() == [
        ("urn:q:1", NOON, "M 4\n<b> is plain", "Quakes", "Quakes", 43.66),
        ("t3_ab", NOON, "Heard it?\nLoud bang", "x", "maine", None),
    ]
    assert posts["edited"].is_null().to_list() == [True, False]


def test_ids_and_links_that_repeat_do_not_make_items_one(save):
    same_link = [f"<title>{title}</title><link>https://harbour.example/all</link>{DATE}" for title in "ab"]
    save(rss(f"<guid>1</guid><title>c</title>{DATE}", *same_link), "in/a")
    same_id = [f"<guid>2</guid><title>{t}</title><link>https://harbour.example/{t}</link>{DATE}" for t in "ef"]
    save(rss(*same_id), "in/d")
    save(rss(f"<guid>1</guid><title>d</title>{DATE}", site="other.example"), "in/b")
    assert sorted(gs.read_posts(save(rss(), "in/c").parent)["text"]) == list("abcdef")


def test_no_date_is_invented(read):
    local = "<title>a</title><pubDate>2024-07-02 14:00</pubDate>"
    batch = read(
        rss(local, local, "<title>b</title>", "<title>c</title><pubDate>soon</pubDate>"), timezone="Europe/Rome"
    )
    assert set(batch.posts["time"]) == {NOON}
    assert batch.skipped["line"].to_list() == [3, 4]


@pytest.mark.parametrize(
    ("declared", "encoding", "setting"),
    [("", "utf-8-sig", None), ("UTF-8", "utf-16", None), ("koi8-r", "koi8-r", "cp1252"), ("", "cp1251", "cp1251")],
)
def test_encodings(read, declared, encoding, setting):
    head = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    batch = read((head + rss(f"<title>Пожар</title>{DATE}")).encode(encoding), encoding=setting)
    assert (batch.posts["text"].to_list(), batch.warnings) == (["Пожар"], [])


def test_damage_is_reported(read):
    text = rss(*(f"<title>{title}</title>{DATE}" for title in ("a", "b & c", "d")))
    assert "not well-formed" in read(text).warnings[0]
    cut = read(text[:-30])
    assert (cut.posts["text"].to_list(), cut.skipped.rows()) == (["a", "b & c"], [(3, "the feed is cut off")])
    with pytest.raises(gs.InputError, match="entities"):
        read(f'<!DOCTYPE rss [\n<!ENTITY a "{"x" * 10_000}">\n]>' + rss(f"<title>{'&a;' * 2000}</title>"))
