"""Reddit: the comments and submissions of its dumps."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from groundswell.sources.posts.records import REFUSED, Contents, Platform, Post, Record, unescape

_DELETED, _REMOVED = "[deleted]", "[removed]"  # by its author, and by a moderator


class _Meta(Record):
    """What Arctic Shift found when it fetched a record again, 36 hours later. The record keeps its first text."""

    was_deleted_later: bool | None = None  # by its author or a moderator
    was_initially_deleted: bool | None = None  # and is back, with its text restored
    is_edited: bool | None = None


class Item(Record):
    """A comment or a submission."""

    id: str
    created_utc: float | str
    author: str | None = None
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    subreddit: str | None = None
    parent_id: str | int | None = None
    link_id: str | None = None
    crosspost_parent: str | None = None
    edited: float | bool | str | None = None
    url: str | None = None
    is_self: bool | None = None
    permalink: str | None = None
    removed_by_category: str | None = None
    meta: _Meta | None = msgspec.field(name="_meta", default=None)


_NO_META = _Meta()


def recognises(record: dict[str, Any]) -> bool:
    """Whether a record is Reddit's, and not a table made from it."""
    keys = record.keys()
    placed = keys & {"subreddit", "link_id", "permalink"} and "location" not in keys
    return bool({"id", "created_utc"} <= keys and keys & {"body", "title"} and placed)


def extract(item: Item, contents: Contents) -> tuple[Post, ...]:
    """The item's post, unless it has no text left."""
    comment = item.title is None
    name = item.id if "_" in item.id else ("t1_" if comment else "t3_") + item.id
    body = item.body if comment else item.selftext
    meta = item.meta or _NO_META
    deleted_at_first = item.removed_by_category == "deleted" and not meta.was_initially_deleted
    if body == _DELETED or deleted_at_first or meta.was_deleted_later:
        contents.removals.append(("post", name))
        return ()
    text = None if body == _REMOVED else body
    if not comment:
        text = f"{item.title}\n{text}" if text else item.title
    if not text:
        return ()
    post = Post(name, item.created_utc, text, item.author, community=item.subreddit, url=item.permalink)
    if item.edited and isinstance(item.edited, float):
        post.edited = item.edited
    if meta.is_edited:  # these are no longer the author's words
        post.quoting = REFUSED
    if comment:
        post.reply_to = _parent(item)
    else:
        post.repost_of = item.crosspost_parent
        if item.url and not item.is_self and item.url.startswith("http"):
            post.links = (item.url,)
    return (post,)


def _parent(comment: Item) -> str | None:
    """The parent's full name. Some dumps give a comment's as a number, and leave out a submission's."""
    parent, thread = comment.parent_id, comment.link_id
    if isinstance(parent, str) and "_" in parent:
        return parent
    thread = thread and "t3_" + thread.removeprefix("t3_")
    if isinstance(parent, int):
        parent = np.base_repr(parent, 36).lower()
    return thread if not parent or f"t3_{parent}" == thread else f"t1_{parent}"


def _finish(posts: pl.DataFrame) -> pl.DataFrame:
    text, author = pl.col("text"), pl.col("author").replace(_DELETED, None)
    links = pl.col("links").list.eval(unescape(pl.element()))
    return posts.with_columns(unescape(text)).with_columns(
        author,
        handle=author,
        url=pl.when(pl.col("url").str.starts_with("/")).then("https://www.reddit.com" + pl.col("url")).otherwise("url"),
        links=pl.concat_list(links, text.str.extract_all(r"https?://[^\s\])>]*[^\s\])>.,;:!?]")),
        mentions=text.str.extract_all(r"(?-u:\b)u/[A-Za-z0-9_-]{3,20}").list.eval(pl.element().str.slice(2)),
    )


PLATFORM = Platform(
    "reddit",
    msgspec.json.Decoder(Item),
    extract,
    ("edited", "reply_to", "repost_of", "links", "community", "url", "quoting"),
    _finish,
)
