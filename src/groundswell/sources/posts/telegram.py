"""Telegram Desktop's JSON export of one chat or of a whole account. Only public channels and groups are read."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from groundswell.core.errors import InputError
from groundswell.core.words import count
from groundswell.sources import jsonl
from groundswell.sources.posts.batch import Batch
from groundswell.sources.posts.records import BadRecord, Contents, Platform, Post, Record
from groundswell.sources.streams import Content

_MOST_BYTES = 2 << 30  # an export is one JSON object, and is held in memory whole
_BATCH_MESSAGES = 50_000
_PUBLIC = ("public_channel", "public_supergroup")
_CHAT = re.compile(
    rb'"type"\s*:\s*"(?:(?:public|private)_(?:channel|group|supergroup)|(?:personal|bot)_chat|saved_messages)"'
)
_MESSAGE = re.compile(rb'"messages"\s*:\s*\[\s*\{[^{}]*"(?:date_unixtime|from_id|actor_id)"')
_ACCOUNT = re.compile(rb'\s*\{\s*"about"\s*:\s*"[^\n]*?Telegram')
_ESCAPE = re.compile(rb"\\(?:\\|x(?=[0-9A-F]{2}))")  # older versions write a control character as \x1B: no JSON


class _Piece(Record):
    type: str = ""
    text: str = ""
    href: str | None = None


class _Point(Record):
    latitude: float
    longitude: float


class _Poll(Record):
    question: str | list[str | _Piece] = ""


class _Message(Record):
    id: int | str
    type: str = "message"
    date: str | None = None  # on the clock of the computer that made the export
    date_unixtime: str | int | None = None  # older versions lack it
    edited: str | None = None
    edited_unixtime: str | int | None = None
    sender: str | None = msgspec.field(name="from", default=None)
    from_id: str | int | None = None
    forwarded_from: str | None = ""  # a name; null for a deleted account
    reply_to_message_id: int | None = None
    reply_to_peer_id: str | None = None
    text: str | list[str | _Piece] = ""
    rich_message: Any = None
    poll: _Poll | None = None
    location_information: _Point | None = None


class _Chat(Record):
    id: int | str | None = None
    name: str | None = None
    type: str | None = None
    messages: list[msgspec.Raw] = msgspec.field(default_factory=list)


class _Chats(Record):
    chats: list[_Chat] = msgspec.field(name="list", default_factory=list)


class _Export(_Chat):
    chats: _Chats | None = None
    left_chats: _Chats | None = None


def is_export(head: bytes) -> bool:
    """Whether a file that starts so is an export. That of an account may have a long list of contacts first."""
    if not head.lstrip().startswith(b"{"):
        return False
    return bool(_ACCOUNT.match(head) or (b'"messages"' in head and (_CHAT.search(head) or _MESSAGE.search(head))))


def read(content: Content, timezone: str) -> Iterator[tuple[Batch, int]]:
    """Batches, each with its number of good records. A message's line is its number among those that are read."""
    export, platform = _decode(content), replace(_PLATFORM, timezone=timezone)
    chats = [export, *(chat for group in (export.chats, export.left_chats) if group for chat in group.chats)]
    contents, number = Contents(), 1
    if private := sum(len(chat.messages) for chat in chats if chat.type not in _PUBLIC):
        contents.warnings.add(
            f"Left out {count(private, 'message')} of {content.name}: only public channels and groups are read."
        )
    for chat in (chat for chat in chats if chat.type in _PUBLIC):
        of_chat = replace(platform, extract=_ChatReader(chat).extract)
        for start in range(0, len(chat.messages), _BATCH_MESSAGES):
            messages = chat.messages[start : start + _BATCH_MESSAGES]
            of_chat.add_lines(enumerate(map(bytes, messages), number), contents)
            number += len(messages)
            if len(contents.posts) + len(contents.faults) >= _BATCH_MESSAGES:
                yield platform.batch(contents)
                contents = Contents()
    yield platform.batch(contents)


def _decode(content: Content) -> _Export:
    data = content.whole(_MOST_BYTES, "Export fewer chats, or a shorter time, at once.")
    try:
        try:
            return msgspec.json.decode(data, type=_Export)
        except msgspec.DecodeError:
            mended = _ESCAPE.sub(lambda escape: rb"\u00" if escape[0] == rb"\x" else escape[0], data)
            return msgspec.json.decode(mended, type=_Export)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{content.name} is a Telegram export that cannot be read: {jsonl.reason(error)}. Export it again."
        ) from None


class _ChatReader:
    """Messages are numbered from 1 in each chat, so their ids begin with the chat's."""

    def __init__(self, chat: _Chat) -> None:
        self._name, self._prefix = chat.name, f"telegram:{chat.id or chat.name}/"

    def extract(self, message: _Message, _: Contents) -> tuple[Post, ...]:
        if message.type != "message":
            if message.type not in ("service", "unsupported"):
                raise BadRecord("a message of an unknown type")
            return ()
        text, sender = message.text, message.from_id or message.sender
        post = Post(f"{self._prefix}{message.id}", message.date_unixtime or message.date, None, community=self._name)
        if not text:
            text = message.poll.question if message.poll else _rich_text(message.rich_message).strip()
        post.text = text if isinstance(text, str) else _joined(text, post)
        if not post.text:
            return ()
        post.author = str(sender) if sender else None
        if message.edited and not message.edited.startswith("1970"):  # which older versions write for "never"
            post.edited = message.edited_unixtime or message.edited
        if message.reply_to_message_id:
            peer = message.reply_to_peer_id
            prefix = f"telegram:{peer.removeprefix('channel')}/" if peer else self._prefix
            post.reply_to = f"{prefix}{message.reply_to_message_id}"
        if message.forwarded_from != "":  # the original's id is not exported, so one is made from its text
            post.repost_of = f"telegram:{message.forwarded_from}#{zlib.crc32(post.text.encode())}"
        if point := message.location_information:
            post.latitude, post.longitude = point.latitude, point.longitude
        return (post,)


def _joined(pieces: list[str | _Piece], post: Post) -> str:
    """The text of the pieces. Their hashtags, mentions and links are added to the post."""
    texts = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
            continue
        texts.append(piece.text)
        if piece.type == "hashtag":
            post.hashtags = (*post.hashtags, piece.text[1:])
        elif piece.type == "mention":
            post.mentions = (*post.mentions, piece.text[1:])
        elif link := piece.href or (piece.type == "link" and piece.text):
            post.links = (*post.links, link if "://" in link else f"https://{link}")
    return "".join(texts)


def _rich_text(node: Any, between: str = "\n") -> str:
    """The words of a rich message: blocks, which hold further blocks or nested pieces of text."""
    if isinstance(node, list):
        return between.join(map(_rich_text, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    keys = [key for key in ("title", "text", "blocks", "items", "rows", "cells", "caption") if key in node]
    return "\n".join(_rich_text(node[key], "" if key == "text" else "\n") for key in keys)


_PLATFORM = Platform(
    "telegram",
    msgspec.json.Decoder(_Message),
    _ChatReader(_Chat()).extract,
    ("edited", "reply_to", "repost_of", "mentions", "hashtags", "links", "latitude", "longitude", "community"),
)
