"""RSS and Atom feeds. An item's id rests on the document alone, so that a saved feed agrees with a polled one."""

import codecs
import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from xml.sax import SAXException

import msgspec

from groundswell.core.errors import InputError
from groundswell.core.files import fingerprint
from groundswell.sources import bad_records
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.records import Contents, Platform, Post
from groundswell.sources.streams import Content
from groundswell.sources.tables.options import TableOptions

_MOST_BYTES = 256 << 20  # of a file, which is parsed whole
_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:\w+:)?([A-Za-z]+)", re.DOTALL)
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_ITEM_END = re.compile(rb"</(?:\w+:)?(?:item|entry)\s*>")
_DECLARED_ENTITY = re.compile(rb"""<!ENTITY\s[^"'<]*("[^"]*"|'[^']*')""")
_UNIVERSAL_ID = re.compile(r"https?://|tag:|urn:|yt:")  # any other id is unique only on its site
_ADDRESS = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#:]+)", re.IGNORECASE)
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BREAK = re.compile(r"</?(?:br|p|div|li|tr|td|th|dt|dd|h\d|blockquote|pre|figcaption)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_ENTITY = re.compile(r"&#?\w+;")  # without its semicolon, "&region=" in a link would be one too
_HREF = re.compile(r"""\bhref=["'](https?://[^"']+)""")
_MAIL_AND_NAME = re.compile(r"[^\s@]+@\S+ \((.+)\)")
_REDDIT_ID = re.compile(r"t[13]_[a-z0-9]+")
_REDDIT_FOOTER = re.compile(r"submitted by\s+(?:&#32;\s*)?<a href=")
_SUBREDDIT = re.compile(r"reddit\.com/r/(\w+)/")


class Malformed(Exception):
    """The bytes are no feed. The message completes "it ...", and quotes nothing."""


@dataclass(frozen=True)
class Document:
    """A feed as it was at one moment."""

    name: str | None
    items: list[Post]  # with their times as written, and their number in the feed as their line
    is_cut: bool
    flaw: str | None  # what had to be guessed


def is_feed(head: bytes) -> bool:
    """Whether a file that starts so is a feed."""
    if not head.lstrip().startswith(b"<"):
        return False
    return next((tag[1] for tag in _ROOT.finditer(head) if tag[1]), None) in (b"rss", b"feed", b"RDF")


def read(content: Content, options: TableOptions) -> Iterator[tuple[Batch, int]]:
    """A file's one batch, with its number of good records."""
    try:
        document = parse(content.whole(_MOST_BYTES, "Split it.", decoded=False), options.encoding)
    except Malformed as error:
        raise InputError(f"{content.name} cannot be read as a feed: it {error}. Fetch it again.") from None
    contents = Contents(document.items)
    if document.is_cut:
        contents.faults.append((len(document.items) + 1, "the feed is cut off"))
    if document.flaw:
        contents.warnings.add(f"{content.name} {document.flaw}, so some of its text may be misread.")
    yield replace(PLATFORM, timezone=options.timezone).batch(contents)


def parse(data: bytes, charset: str | None = None) -> Document:
    """`charset` is for bytes that are not UTF-8, and do not say what they are."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        charset = "utf-32" if data.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    elif bad_records.is_utf8(data) or re.match(rb"\s*<\?xml[^>]*encoding=.(?!(?i:utf-8))", data):
        charset = None
    if charset:
        with suppress(LookupError, UnicodeError):
            data = re.sub(r"^\s*<\?xml\s[^>]*>", "", data.decode(charset)).encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if not is_feed(data):
        raise Malformed("is neither RSS nor Atom")
    if max(map(len, _DECLARED_ENTITY.findall(data)), default=0) * data.count(b"&") > _MOST_BYTES >> 4:
        raise Malformed("declares entities that would make it too large")
    if is_cut := not _END.search(data):
        data = data[: max((end.end() for end in _ITEM_END.finditer(data)), default=0)]
    parsed = _parsed(data)
    problem, flaw = parsed.get("bozo_exception"), None
    if problem and not is_cut:
        flaw = "is not well-formed XML" if isinstance(problem, SAXException) else "is not in the encoding that it names"
    site = _host(parsed.feed.get("link"))
    title = _text(parsed.feed.get("title_detail"))
    name = site if not title or "://" in title else " ".join(title.split())  # an address may hold a secret
    uses = Counter([parsed.feed.get("link"), *(entry.get("link") for entry in parsed.entries)])
    ids = Counter(entry.get("id") for entry in parsed.entries)
    for entry in parsed.entries:
        if ids[entry.get("id")] > 1 and uses[entry.get("link")] == 1:  # different pages under one id
            entry["id"] = ""
    items = [_item(entry, site or name, name, uses) for entry in parsed.entries]
    for number, item in enumerate(items, 1):
        item.line, item.language = number, item.language or parsed.feed.get("language")
    return Document(name, items, is_cut, flaw)


def _parsed(data: bytes) -> Any:
    import feedparser

    try:  # it would try bytes, like text, as the name of a file
        return feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:  # on broken XML it raises errors of many kinds
        raise Malformed("is not well-formed XML") from error


def _item(entry: Any, site: str | None, feed: str | None, link_uses: Counter[str | None]) -> Post:
    fields = dict(entry)  # without feedparser's aliases, which give one date for the other
    published, updated, link = (
        fields.get("published") or fields.get("created"),
        fields.get("updated"),
        entry.get("link"),
    )
    body = fields.get("summary_detail") or {"value": fields.get("summary"), "type": "text/html"}
    if fields.get("content") and (not body["value"] or "summary_detail" not in fields):
        body = fields["content"][0]
    markup, guid, title = body["value"] or "", fields.get("id") or "", _text(fields.get("title_detail"))
    author = (
        fields.get("author_detail", {}).get("name") or fields.get("author") or fields.get("source", {}).get("title")
    )
    if named := _MAIL_AND_NAME.fullmatch(fields.get("author", "")):  # feedparser cuts long domains short
        author = named[1]
    post = Post(guid, published or updated or None, None, author or feed, community=feed)
    if _REDDIT_ID.fullmatch(guid) and (subreddit := _SUBREDDIT.search(link or "")):  # as Reddit's dumps have the post
        post.author, post.community = author and author.removeprefix("/u/"), subreddit[1]
        markup, title = _REDDIT_FOOTER.split(markup)[0], title if guid.startswith("t3_") else ""
    elif not guid and link and link_uses[link] == 1:
        post.id = link if _UNIVERSAL_ID.match(link) else f"rss:{site}/{link}"
    elif not _UNIVERSAL_ID.match(guid):
        post.id = f"rss:{site}/{guid or fingerprint(post.time, title or markup)}"
    text = _text({"value": markup, "type": body["type"]})
    post.text = (text if text.startswith(title) else f"{title}\n{text}".strip()) or None
    post.edited = updated if published and updated != published else None
    post.links = list(dict.fromkeys(map(_unescaped, _HREF.findall(markup))))
    post.url, post.language = link if _host(link) else None, body.get("language")
    with suppress(KeyError, TypeError, ValueError):
        where = fields.get("where") or {"type": "Point", "coordinates": (fields["geo_long"], fields["geo_lat"])}
        if where["type"] == "Point":
            post.longitude, post.latitude = map(float, where["coordinates"][:2])
    return post


def _host(url: str | None) -> str | None:
    return match[1].lower() if (match := _ADDRESS.match(url or "")) else None


def _text(element: Any) -> str:
    """An element's words, with a line for each paragraph."""
    text = element["value"] if element else ""
    if text and "html" in element["type"]:
        text = _unescaped(_TAG.sub("", _BREAK.sub("\n", " ".join(_UNSEEN.sub("", text).split()))))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0][:40]), text)


# A collector's frames are items as JSON.
PLATFORM = Platform(
    "rss",
    msgspec.json.Decoder(Post),
    lambda post, _: (post,),
    ("edited", "language", "links", "latitude", "longitude", "community", "url"),
)
